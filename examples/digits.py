"""Train a classifier of handwritten digits through jaxwgpu, and the same one in plain JAX.

The data are the UCI optical digits (E. Alpaydin and C. Kaynak), as scikit-learn ships them.
"""

import functools
import time
from types import SimpleNamespace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from sklearn.datasets import load_digits

import jaxwgpu as jw

HIDDEN, CLASSES, STEPS, RATE = 64, 10, 150, 0.5
PLAIN_JAX = SimpleNamespace(
    add=jnp.add, mean=jnp.mean, std=jnp.std, sum=jnp.sum, softmax=jax.nn.softmax
)
Parameters = dict[str, jax.Array]


def predict(ops: Any, parameters: Parameters, images: jax.Array) -> jax.Array:
    """One hidden layer with layer normalisation. `ops` is jaxwgpu or plain JAX."""
    hidden = ops.add(images @ parameters["w1"], parameters["b1"])
    mean, std = ops.mean(hidden, -1, keepdims=True), ops.std(hidden, -1, keepdims=True)
    hidden = jnp.tanh((hidden - mean) / (std + 1e-5))
    return ops.softmax(ops.add(hidden @ parameters["w2"], parameters["b2"]))


def loss(ops: Any, parameters: Parameters, images: jax.Array, labels: jax.Array) -> jax.Array:
    right = ops.sum(predict(ops, parameters, images) * jax.nn.one_hot(labels, CLASSES), -1)
    return -ops.mean(jnp.log(right))


def train(ops: Any, images: jax.Array, labels: jax.Array) -> Parameters:
    @jax.jit
    def step(parameters: Parameters, images: jax.Array, labels: jax.Array) -> Parameters:
        slopes = jax.grad(functools.partial(loss, ops))(parameters, images, labels)
        return jax.tree.map(lambda value, slope: value - RATE * slope, parameters, slopes)

    first, second = jax.random.split(jax.random.key(0))
    parameters = {
        "w1": jax.random.normal(first, (images.shape[1], HIDDEN)) / 8,
        "b1": jnp.zeros(HIDDEN),
        "w2": jax.random.normal(second, (HIDDEN, CLASSES)) / 8,
        "b2": jnp.zeros(CLASSES),
    }
    for _ in range(STEPS):
        parameters = step(parameters, images, labels)
    return jax.block_until_ready(parameters)


def main() -> None:
    pixels, digits = map(np.asarray, load_digits(return_X_y=True))
    order = np.random.default_rng(0).permutation(len(digits))
    images, labels = jnp.asarray(pixels[order] / 16, jnp.float32), jnp.asarray(digits[order])
    held_out = len(labels) // 5

    print(f"Training on {len(labels) - held_out} digits for {STEPS} steps...", flush=True)
    started = time.perf_counter()
    with jw.options(fallback="error"), jw.profile() as counted:
        ours = predict(jw, train(jw, images[held_out:], labels[held_out:]), images[:held_out])
        ours.block_until_ready()
    seconds = time.perf_counter() - started
    plain = predict(
        PLAIN_JAX, train(PLAIN_JAX, images[held_out:], labels[held_out:]), images[:held_out]
    )

    accuracy, plain_accuracy = (np.mean(p.argmax(-1) == labels[:held_out]) for p in (ours, plain))
    print(f"Adapter: {counted.adapter}")
    print(f"Held-out accuracy: {accuracy:.2%} (plain JAX: {plain_accuracy:.2%})")
    print(f"Largest difference from plain JAX's probabilities: {abs(ours - plain).max():.1e}")
    print(f"GPU dispatches: {counted.dispatches} in {seconds:.1f} s")


if __name__ == "__main__":
    main()
