"""More applications, in the form of `applications.py`, whose steps hold loops or many lookups."""

# Flax's `apply` may return a pair, and NumPy's operators take JAX's arrays.
# pyright: reportArgumentType=false, reportOperatorIssue=false, reportAssignmentType=false

import itertools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxwgpu.tools.bench.applications import Application, Stepped, application, initial, training
from jaxwgpu.tools.bench.programs import labels, noise

cross_entropy = optax.softmax_cross_entropy_with_integer_labels


def perceptron(*widths: int) -> list[dict[str, np.ndarray]]:
    return [
        {"w": noise(a, b, seed=a + b) / np.float32(a**0.5), "b": np.zeros(b, "f4")}
        for a, b in itertools.pairwise(widths)
    ]


def perceive(layers: Any, x: Array, activation: Any = jnp.tanh) -> Array:
    for layer in layers[:-1]:
        x = activation(x @ layer["w"] + layer["b"])
    return x @ layers[-1]["w"] + layers[-1]["b"]


@application
def lstm_training(full: bool) -> Application:
    """A language model of two LSTM layers."""
    size, length, width, words = (64, 128, 512, 10_000) if full else (2, 5, 8, 20)

    class Model(nn.Module):
        @nn.compact
        def __call__(self, tokens: Array) -> Array:
            x = nn.Embed(words, width)(tokens)
            for _ in range(2):
                x = nn.RNN(nn.OptimizedLSTMCell(width))(x)
            return nn.Dense(words)(x)

    def loss(parameters: Any, _key: Array, _: Any, text: Array) -> Array:
        return cross_entropy(Model().apply(parameters, text[:, :-1]), text[:, 1:]).mean()

    text = labels(size * (length + 1), words).reshape(size, -1)
    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.sgd(1.0, momentum=0.9))
    return *training(loss, initial(Model(), text[:, :-1]), optimiser), None, text


@application
def bfloat16_transformer(full: bool) -> Application:
    """Rotary positions, shared keys and gated layers, under `scan` and `checkpoint`."""
    size, length, width, layers, words = (16, 512, 512, 8, 8192) if full else (2, 8, 32, 2, 30)
    depth = width // 8
    shapes = {"q": (4, 4), "k": (4, 1), "v": (4, 1), "out": (4, 4)}
    shapes |= {"gate": (4, 12), "up": (4, 12), "down": (12, 4)}
    blocks = {
        name: 0.02 * noise(layers, a * width // 4, b * width // 4, seed=seed)
        for seed, (name, (a, b)) in enumerate(shapes.items())
    }

    def normalised(x: Array) -> Array:
        wide = x.astype("float32")
        return (wide * jax.lax.rsqrt((wide**2).mean(-1, keepdims=True) + 1e-6)).astype(x.dtype)

    def rotated(x: Array) -> Array:
        angles = jnp.arange(length)[:, None, None] * 1e4 ** (-jnp.arange(0, depth, 2) / depth)
        (a, b), cos, sin = jnp.split(x, 2, -1), jnp.cos(angles), jnp.sin(angles)
        return jnp.concatenate([a * cos - b * sin, a * sin + b * cos], -1).astype(x.dtype)

    @jax.checkpoint  # pyright: ignore[reportPrivateImportUsage]
    def block(x: Array, w: Any) -> Stepped:
        q, k, v = ((normalised(x) @ w[name]).reshape(size, length, -1, depth) for name in "qkv")
        mixed = jax.nn.dot_product_attention(rotated(q), rotated(k), v, is_causal=True)
        x += mixed.reshape(x.shape) @ w["out"]
        h = normalised(x)
        return x + (jax.nn.silu(h @ w["gate"]) * (h @ w["up"])) @ w["down"], None

    def loss(parameters: Any, _key: Array, _: Any, text: Array) -> Array:
        halves = jax.tree.map(lambda w: w.astype("bfloat16"), parameters)
        x, _ = jax.lax.scan(block, halves["embedding"][text[:, :-1]], halves["blocks"])
        logits = (normalised(x) @ halves["embedding"].T).astype("float32")
        return cross_entropy(logits, text[:, 1:]).mean()

    parameters = {"embedding": 0.02 * noise(words, width), "blocks": blocks}
    text = labels(size * (length + 1), words).reshape(size, -1)
    return *training(loss, parameters, optax.sgd(0.01, momentum=0.9)), None, text


@application
def policy_gradient(full: bool) -> Application:
    """One round of PPO: many pendulums are swung, and then shuffled into minibatches."""
    worlds, horizon, width, parts = (4096, 64, 256, 8) if full else (4, 4, 8, 2)
    optimiser = optax.sgd(1e-3, momentum=0.9)

    def judge(nets: Any, x: Array) -> tuple[Array, Array]:
        seen = jnp.stack([jnp.cos(x[..., 0]), jnp.sin(x[..., 0]), x[..., 1]], -1)
        return perceive(nets["actor"], seen)[..., 0], perceive(nets["critic"], seen)[..., 0]

    def loss(nets: Any, x: Array, action: Array, old: Array, gain: Array, target: Array) -> Array:
        mean, value = judge(nets, x)
        ratio, gain = jnp.exp(-((action - mean) ** 2) / 2 - old), jax.nn.standardize(gain)
        clipped = jnp.minimum(ratio * gain, ratio.clip(0.8, 1.2) * gain)
        return ((value - target) ** 2 / 2 - clipped).mean()

    def learn(carry: Any, minibatch: Any) -> Stepped:
        value, gradients = jax.value_and_grad(loss)(carry[0], *minibatch)
        updates, moments = optimiser.update(gradients, carry[1])
        return (optax.apply_updates(carry[0], updates), moments), value

    def step(state: Any, *_: Any) -> Stepped:
        nets, moments, x, key = state
        key, acting, shuffling = jax.random.split(key, 3)

        def act(x: Array, key: Array) -> Stepped:
            (mean, value), jitter = judge(nets, x), jax.random.normal(key, (worlds,))
            speed = (x[:, 1] + 0.75 * jnp.sin(x[:, 0]) + 0.15 * (mean + jitter)).clip(-8, 8)
            after, reward = jnp.stack([x[:, 0] + 0.05 * speed, speed], 1), jnp.cos(x[:, 0]) / 10
            return after, (x, mean + jitter, -(jitter**2) / 2, value, reward)

        def look_back(carry: Any, seen: Any) -> Stepped:
            gain = seen[1] + 0.99 * carry[1] - seen[0] + 0.94 * carry[0]
            return (gain, seen[0]), gain

        x, (*taken, values, rewards) = jax.lax.scan(act, x, jax.random.split(acting, horizon))
        last = jnp.zeros(worlds), judge(nets, x)[1]
        gains = jax.lax.scan(look_back, last, (values, rewards), reverse=True)[1]
        order = jax.random.permutation(shuffling, horizon * worlds).reshape(parts, -1)
        minibatches = [a.reshape(-1, *a.shape[2:])[order] for a in (*taken, gains, gains + values)]
        (nets, moments), losses = jax.lax.scan(learn, (nets, moments), minibatches)
        return (nets, moments, x, key), losses.mean()

    nets = {name: perceptron(3, width, width, 1) for name in ("actor", "critic")}
    return step, (nets, optimiser.init(nets), noise(worlds, 2), jax.random.key(0)), None, None


@application
def radiance_field(full: bool) -> Application:
    """A scene in hashed grids of eight resolutions, fitted by rendering rays."""
    rays, samples, levels, slots = (4096, 64, 8, 2**17) if full else (6, 5, 2, 64)
    corners = np.array(list(itertools.product((0, 1), repeat=3)), "u4")
    primes = np.array([1, 2654435761, 805459861], "u4")

    def encode(table: Array, resolution: Array, x: Array) -> Array:
        within, cell = jnp.modf(x * resolution)
        mixed = (cell.astype("uint32")[..., None, :] + corners) * primes
        shares = jnp.where(corners, within[..., None, :], 1 - within[..., None, :]).prod(-1)
        found = table[(mixed[..., 0] ^ mixed[..., 1] ^ mixed[..., 2]) % slots]
        return (shares[..., None] * found).sum(-2)

    def loss(scene: Any, key: Array, _: Any, batch: Array) -> Array:
        starts, ends, colours = batch
        along = (jnp.arange(samples) + jax.random.uniform(key, (rays, samples))) / samples
        x = starts[:, None] + along[..., None] * (ends - starts)[:, None]
        resolutions = 16 * 1.5 ** jnp.arange(levels)
        features = jax.vmap(encode, (0, 0, None), -2)(scene["tables"], resolutions, x)
        raw = perceive(scene["net"], features.reshape(rays, samples, -1), jax.nn.softplus)
        depth = jax.nn.softplus(raw[..., 0]) / samples
        shares = -jnp.expm1(-depth) * jnp.exp(depth - depth.cumsum(1))
        return (((shares[..., None] * jax.nn.sigmoid(raw[..., 1:])).sum(1) - colours) ** 2).mean()

    scene = {"tables": 0.1 * noise(levels, slots, 2), "net": perceptron(2 * levels, 64, 64, 4)}
    batch = np.asarray(jax.nn.sigmoid(noise(3, rays, 3)))
    return *training(loss, scene, optax.sgd(0.1, momentum=0.9)), None, batch


@application
def molecular_dynamics(full: bool) -> Application:
    """Twenty steps of a Lennard-Jones crystal, with forces by `grad` over lists of neighbours."""
    side = 48 if full else 5
    cells = np.indices((side,) * 3).reshape(3, -1).T
    shifts = [s for s in itertools.product(range(-2, 3), repeat=3) if 0 < np.dot(s, s) <= 5]
    lists = np.ravel_multi_index((cells[:, None] + shifts).T, (side,) * 3, "wrap").T.astype("i4")
    box = 1.1 * side

    def energy(x: Array, lists: Array) -> Array:
        gaps = x[:, None] - x[lists]
        squares = ((gaps - box * jnp.round(gaps / box)) ** 2).sum(-1)
        return 2 * jnp.where(squares < 9, squares**-6 - squares**-3, 0).sum()

    def step(state: Any, lists: Array, _: Any) -> Stepped:
        def leap(_: Any, state: Any) -> Stepped:
            speeds = state[1] - 0.005 * jax.grad(energy)(state[0], lists)
            return state[0] + 0.005 * speeds, speeds

        state = jax.lax.fori_loop(0, 20, leap, state)
        return state, energy(state[0], lists) / len(lists)

    return step, ((1.1 * cells).astype("f4"), 0.3 * noise(side**3, 3)), lists, None
