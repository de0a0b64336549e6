"""Train a classifier of handwritten digits under `jw.fuse`, and the same one under `jax.jit`.

The data are the UCI optical digits (E. Alpaydin and C. Kaynak), as scikit-learn ships them.
"""

import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from sklearn.datasets import load_digits

import jaxwgpu as jw

HIDDEN, CLASSES, STEPS, RATE = 64, 10, 150, 0.5
Parameters = dict[str, jax.Array]


def predict(parameters: Parameters, images: jax.Array) -> jax.Array:
    """One hidden layer with layer normalisation, in plain JAX. It gives log-probabilities."""
    hidden = jnp.tanh(jax.nn.standardize(images @ parameters["w1"] + parameters["b1"]))
    return jax.nn.log_softmax(hidden @ parameters["w2"] + parameters["b2"])


def loss(parameters: Parameters, images: jax.Array, labels: jax.Array) -> jax.Array:
    return -(predict(parameters, images) * jax.nn.one_hot(labels, CLASSES)).sum(-1).mean()


def step(parameters: Parameters, images: jax.Array, labels: jax.Array) -> Parameters:
    slopes = jax.grad(loss)(parameters, images, labels)
    return jax.tree.map(lambda value, slope: value - RATE * slope, parameters, slopes)


def train(compiler: Callable[..., Any], images: jax.Array, labels: jax.Array) -> Parameters:
    first, second = jax.random.split(jax.random.key(0))
    parameters = {
        "w1": jax.random.normal(first, (images.shape[1], HIDDEN)) / 8,
        "b1": jnp.zeros(HIDDEN),
        "w2": jax.random.normal(second, (HIDDEN, CLASSES)) / 8,
        "b2": jnp.zeros(CLASSES),
    }
    compiled = compiler(step)
    for _ in range(STEPS):
        parameters = compiled(parameters, images, labels)
    return jax.block_until_ready(parameters)


def main() -> None:
    pixels, digits = map(np.asarray, load_digits(return_X_y=True))
    order = np.random.default_rng(0).permutation(len(digits))
    images, labels = jnp.asarray(pixels[order] / 16, jnp.float32), jnp.asarray(digits[order])
    held_out = len(labels) // 5

    print(f"Training on {len(labels) - held_out} digits for {STEPS} steps...", flush=True)
    started = time.perf_counter()
    with jw.options(fallback="error"), jw.profile() as counted:
        trained = train(jw.fuse, jw.put(images[held_out:]), jw.put(labels[held_out:]))
        ours = np.exp(jw.fuse(predict)(trained, images[:held_out]))
    seconds = time.perf_counter() - started
    plain = np.exp(predict(train(jax.jit, images[held_out:], labels[held_out:]), images[:held_out]))

    accuracy, plain_accuracy = (np.mean(p.argmax(-1) == labels[:held_out]) for p in (ours, plain))
    print(f"Adapter: {counted.adapter}")
    print(f"Held-out accuracy: {accuracy:.2%} (plain JAX: {plain_accuracy:.2%})")
    print(f"Largest difference from plain JAX's probabilities: {abs(ours - plain).max():.1e}")
    print(
        f"GPU dispatches: {counted.dispatches}, from {counted.callbacks} calls, in {seconds:.1f} s"
    )


if __name__ == "__main__":
    main()
