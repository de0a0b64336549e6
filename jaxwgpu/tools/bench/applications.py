"""Whole applications, as their tutorials write them: a jitted step, called from a Python loop.

Each maker takes `full` and returns `(step, state, constants, batch)`, to be run as

    state, result = step(state, constants, batch)

again and again. `state` is fed back, `constants` (weights, a data set) never change, `batch` comes
from the host at each step as a loader's would, and the small `result` is read at each step.
The full size is for a GPU; the other is for checking answers on a software adapter.
Do not rewrite one to suit the compiler.
"""

# Flax's `apply` may return a pair, and NumPy's operators take JAX's arrays.
# pyright: reportArgumentType=false, reportOperatorIssue=false, reportAssignmentType=false

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxwgpu.tools.bench.case import Function
from jaxwgpu.tools.bench.programs import distances, labels, noise

Application = tuple[Function, Any, Any, Any]
Maker = Callable[[bool], Application]
Stepped = tuple[Any, Any]

APPLICATIONS: dict[str, Maker] = {}


def application(make: Maker) -> Maker:
    APPLICATIONS[make.__name__] = make
    return make


def training(
    loss: Function, parameters: Any, optimiser: optax.GradientTransformation
) -> tuple[Function, Any]:
    """The usual step, for `loss(parameters, key, constants, batch)`, and its first state."""

    def step(state: Any, constants: Any, batch: Any) -> Stepped:
        parameters, moments, key = state
        key, used = jax.random.split(key)
        value, gradients = jax.value_and_grad(loss)(parameters, used, constants, batch)
        updates, moments = optimiser.update(gradients, moments, parameters)
        return (optax.apply_updates(parameters, updates), moments, key), value

    return step, (parameters, optimiser.init(parameters), jax.random.key(0))


def initial(model: nn.Module, *inputs: Any) -> Any:
    """Weights of the usual scale, without the time that the model's own initialisers take."""
    shapes, tree = jax.tree.flatten_with_path(
        jax.eval_shape(model.init, jax.random.key(0), *inputs)
    )

    def value(seed: int, path: Any, leaf: Any) -> np.ndarray:
        if leaf.ndim == 1:
            return np.full(leaf.shape, path[-1].key in ("scale", "var"), "f4")
        return noise(*leaf.shape, seed=seed) / np.float32(np.sqrt(leaf.size / leaf.shape[-1]))

    return tree.unflatten(value(seed, *pair) for seed, pair in enumerate(shapes))


# Language


class Transformer(nn.Module):
    words: int
    width: int
    layers: int
    heads: int
    dropout: float = 0.0

    @nn.compact
    def __call__(self, tokens: Array) -> Array:
        embed = nn.Embed(self.words, self.width)
        x = embed(tokens) + nn.Embed(tokens.shape[1], self.width)(jnp.arange(tokens.shape[1]))
        drop = nn.Dropout(self.dropout, deterministic=not self.has_rng("dropout"))
        for _ in range(self.layers):
            attend = nn.MultiHeadDotProductAttention(self.heads)
            x += drop(attend(nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens)))
            x += drop(nn.Dense(self.width)(nn.gelu(nn.Dense(4 * self.width)(nn.LayerNorm()(x)))))
        return embed.attend(nn.LayerNorm()(x))


@application
def gpt_training(full: bool) -> Application:
    """11 million parameters, the size of the well-known character model."""
    size, length, width, layers = (32, 256, 384, 6) if full else (2, 16, 24, 2)
    model, text = Transformer(65, width, layers, 6, 0.1), labels(size * (length + 1), 65)
    text = text.reshape(size, -1)

    def loss(parameters: Any, key: Array, _: Any, text: Array) -> Array:
        logits = model.apply(parameters, text[:, :-1], rngs={"dropout": key})
        return optax.softmax_cross_entropy_with_integer_labels(logits, text[:, 1:]).mean()

    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(3e-4))
    return *training(loss, initial(model, text[:, :-1]), optimiser), None, text


@application
def text_generation(full: bool) -> Application:
    """One token of a model the size of GPT-2, with a cache of keys and values."""
    words, width, layers, heads, room = (50257, 768, 12, 12, 1024) if full else (99, 24, 2, 2, 40)
    shapes = {"qkv": (1, 3), "out": (1, 1), "up": (1, 4), "down": (4, 1)}
    blocks = [
        {k: 0.02 * noise(a * width, b * width, seed=i) for k, (a, b) in shapes.items()}
        for i in range(layers)
    ]

    def step(state: Any, weights: Any, _: Any) -> Stepped:
        token, at, caches, key = state
        embedding, positions, blocks = weights
        x, updated = embedding[token] + positions[at], []
        for w, (keys, values) in zip(blocks, caches, strict=True):
            q, k, v = (jax.nn.standardize(x) @ w["qkv"]).reshape(3, heads, -1)
            keys, values = keys.at[:, at].set(k), values.at[:, at].set(v)
            scores = jnp.einsum("hd,htd->ht", q, keys) / np.sqrt(q.shape[-1])
            shares = jax.nn.softmax(jnp.where(jnp.arange(room) <= at, scores, -jnp.inf))
            x += jnp.einsum("ht,htd->hd", shares, values).ravel() @ w["out"]
            x += jax.nn.gelu(jax.nn.standardize(x) @ w["up"]) @ w["down"]
            updated.append((keys, values))
        key, used = jax.random.split(key)
        logits, likely = jax.lax.top_k(embedding @ jax.nn.standardize(x), 40)
        token = likely[jax.random.categorical(used, logits)]
        return (token, (at + 1) % room, updated, key), token

    caches = [tuple(np.zeros((2, heads, room, width // heads), "f4")) for _ in range(layers)]
    weights = 0.02 * noise(words, width), 0.02 * noise(room, width, seed=1), blocks
    return step, (np.int32(7), np.int32(0), caches, jax.random.key(0)), weights, None


# Images


class ResNet(nn.Module):
    widths: tuple[int, ...]
    classes: int
    large_images: bool

    @nn.compact
    def __call__(self, x: Array, train: bool = False) -> Array:
        def layer(x: Array, width: int, size: int = 3, stride: int = 1) -> Array:
            x = nn.Conv(width, (size, size), stride, use_bias=False)(x)
            return nn.BatchNorm(use_running_average=not train)(x)

        if self.large_images:
            x = nn.max_pool(nn.relu(layer(x, self.widths[0], 7, 2)), (3, 3), (2, 2), "SAME")
        else:
            x = nn.relu(layer(x, self.widths[0]))
        for width in self.widths:
            stride = 1 if width == x.shape[-1] else 2
            y = layer(nn.relu(layer(x, width, 3, stride)), width)
            x = nn.relu(y + (x if stride == 1 else layer(x, width, 1, stride)))
        return nn.Dense(self.classes)(x.mean((1, 2)))


RESNET_18 = (64, 64, 128, 128, 256, 256, 512, 512)


@application
def resnet_training(full: bool) -> Application:
    """ResNet-18 on images of CIFAR's size."""
    size, side, widths = (128, 32, RESNET_18) if full else (4, 8, (6, 12))
    model, optimiser = ResNet(widths, 10, False), optax.sgd(0.01, momentum=0.9)
    images = noise(size, side, side, 3)

    def loss(parameters: Any, statistics: Any, images: Array, truth: Array) -> tuple[Array, Any]:
        variables = {"params": parameters, "batch_stats": statistics}
        logits, changed = model.apply(variables, images, train=True, mutable="batch_stats")
        value = optax.softmax_cross_entropy_with_integer_labels(logits, truth).mean()
        return value, changed["batch_stats"]

    def step(state: Any, _: Any, batch: Any) -> Stepped:
        parameters, statistics, moments = state
        differentiated = jax.value_and_grad(loss, has_aux=True)
        (value, statistics), gradients = differentiated(parameters, statistics, *batch)
        updates, moments = optimiser.update(gradients, moments)
        return (optax.apply_updates(parameters, updates), statistics, moments), value

    first = initial(model, images)
    state = first["params"], first["batch_stats"], optimiser.init(first["params"])
    return step, state, None, (images, labels(size, 10))


@application
def resnet_inference(full: bool) -> Application:
    """ResNet-18 on photographs of ImageNet's size."""
    size, side, widths = (32, 224, RESNET_18) if full else (2, 20, (6, 12))
    model = ResNet(widths, 1000, True)
    pixels = labels(size * side * side * 3, 256).astype("u1").reshape(size, side, side, 3)

    def step(state: Any, weights: Any, pixels: Array) -> Stepped:
        return state, jax.lax.top_k(jax.nn.softmax(model.apply(weights, pixels / 127.5 - 1)), 5)[0]

    return step, (), initial(model, pixels.astype("f4")), pixels


class UNet(nn.Module):
    width: int

    @nn.compact
    def __call__(self, x: Array, time: Array) -> Array:
        def block(x: Array, width: int) -> Array:
            for _ in range(2):
                x = nn.silu(nn.GroupNorm(4)(nn.Conv(width, (3, 3))(x)) + nn.Dense(width)(time))
            return x

        skips = []
        for scale in (1, 2):
            skips.append(block(x, scale * self.width))
            x = nn.avg_pool(skips[-1], (2, 2), (2, 2))
        x = block(x, 4 * self.width)
        for skip in reversed(skips):
            x = nn.ConvTranspose(skip.shape[-1], (2, 2), (2, 2))(x)
            x = block(jnp.concatenate([x, skip], -1), skip.shape[-1])
        return nn.Conv(3, (1, 1))(x)


@application
def diffusion_sampling(full: bool) -> Application:
    size, side, width = (16, 64, 64) if full else (1, 8, 4)
    model, x = UNet(width), noise(size, side, side, 3)

    def step(state: Any, weights: Any, time: Array) -> Stepped:
        x, key = state
        key, used = jax.random.split(key)
        x -= 0.02 * model.apply(weights, x, jnp.sin(time * jnp.arange(32)))
        x = 0.99 * x + 0.05 * jax.random.normal(used, x.shape)
        return (x, key), x.std()

    return step, (x, jax.random.key(0)), initial(model, x, noise(32)), np.float32(0.3)


@application
def deconvolution(full: bool) -> Application:
    """A Richardson-Lucy step, with a blur of 15 by 15."""
    side = 2048 if full else 40
    image, blur = 1 + abs(noise(side, side)), abs(noise(15, 15)) / 180

    def step(estimate: Array, constants: Any, _: Any) -> Stepped:
        image, blur = constants
        ratio = image / jax.scipy.signal.convolve2d(estimate, blur, "same")
        estimate *= jax.scipy.signal.convolve2d(ratio, blur[::-1, ::-1], "same")
        return estimate, estimate.mean()

    return step, image.copy(), (image, blur), None


# Simulation


@application
def wave_equation(full: bool) -> Application:
    """Twenty steps of a stencil for each frame, of which one sensor is read. No reduction."""
    side = 2048 if full else 48

    def step(state: Any, speed: Array, _: Any) -> Stepped:
        def advance(_: Any, fields: Any) -> tuple[Array, Array]:
            before, u = fields
            around = sum(jnp.roll(u, shift, axis) for shift in (1, -1) for axis in (0, 1))
            return u, (2 * u - before + speed * (around - 4 * u)).at[0].set(0)

        state = jax.lax.fori_loop(0, 20, advance, state)
        return state, state[1][side // 2, 5]

    return step, (noise(side, side),) * 2, 0.2 + 0.01 * noise(side, side, seed=1), None


@application
def turbulence(full: bool) -> Application:
    """A Runge-Kutta step of two-dimensional flow, by FFTs."""
    side = 1024 if full else 32
    kx, ky = np.meshgrid(np.fft.rfftfreq(side, 1 / side), np.fft.fftfreq(side, 1 / side))

    def step(w: Array, waves: Array, _: Any) -> Stepped:
        kx, ky = waves
        k2 = kx**2 + ky**2

        def rate(w: Array) -> Array:
            stream = w / jnp.maximum(k2, 1)
            u, v, dx, dy = (
                jnp.fft.irfft2(1j * a) for a in (ky * stream, -kx * stream, kx * w, ky * w)
            )
            return -jnp.fft.rfft2(u * dx + v * dy) * (k2 < (side / 3) ** 2) - 1e-4 * k2 * w

        a = rate(w)
        b = rate(w + 5e-4 * a)
        c = rate(w + 5e-4 * b)
        w += 1e-3 / 6 * (a + 2 * b + 2 * c + rate(w + 1e-3 * c))
        return w, (abs(w) ** 2).mean()

    return step, np.fft.rfft2(noise(side, side)).astype("c8"), np.float32([kx, ky]), None


@application
def physics_informed(full: bool) -> Application:
    """A network fitted to Poisson's equation, through second derivatives."""
    points, width = (16384, 128) if full else (50, 8)
    model = nn.Sequential(
        [*(f for _ in range(4) for f in (nn.Dense(width), jnp.tanh)), nn.Dense(1)]
    )

    def loss(parameters: Any, key: Array, *_: Any) -> Array:
        def residual(x: Array) -> Array:
            curvature = jax.hessian(lambda x: model.apply(parameters, x)[0])(x)
            return jnp.trace(curvature) + jnp.sin(x).prod()

        return (jax.vmap(residual)(jax.random.uniform(key, (points, 2))) ** 2).mean()

    return *training(loss, initial(model, noise(2)), optax.adam(1e-3)), None, None


# Statistics and graphs


@application
def gaussian_process(full: bool) -> Application:
    """A step on the exact marginal likelihood, by Cholesky's factorisation."""
    n = 4096 if full else 70

    def loss(parameters: Any, _: Any, data: Any, __: Any) -> Array:
        x, y = data
        scales, (signal, floor) = jax.tree.map(jnp.exp, parameters)
        kernel = signal * jnp.exp(-distances(x / scales, x / scales) / 2) + floor * jnp.eye(n)
        root = jnp.linalg.cholesky(kernel)
        return (
            y @ jax.scipy.linalg.cho_solve((root, True), y) / 2 + jnp.log(root.diagonal()).sum()
        ) / n

    first = np.zeros(8, "f4"), np.zeros(2, "f4")
    return *training(loss, first, optax.adam(0.01)), (noise(n, 8), noise(n)), None


@application
def kalman_filters(full: bool) -> Application:
    """Many small filters at once, each with a solve."""
    n = 2**17 if full else 60
    move = np.eye(6, dtype="f4") + 0.1 * np.eye(6, k=3, dtype="f4")
    see = np.eye(3, 6, dtype="f4")

    def update(mean: Array, covariance: Array, seen: Array) -> Stepped:
        mean, covariance = move @ mean, move @ covariance @ move.T + 0.01 * jnp.eye(6)
        spread, surprise = see @ covariance @ see.T + 0.1 * jnp.eye(3), seen - see @ mean
        gain = jnp.linalg.solve(spread, see @ covariance).T
        fit = jax.scipy.stats.multivariate_normal.logpdf(surprise, jnp.zeros(3), spread)
        return (mean + gain @ surprise, covariance - gain @ spread @ gain.T), fit

    def step(state: tuple[Array, Array], _: Any, seen: Array) -> Stepped:
        state, fits = jax.vmap(update)(*state, seen)
        return state, fits.mean()

    return step, (noise(n, 6), np.tile(np.eye(6, dtype="f4"), (n, 1, 1))), None, noise(n, 3)


@application
def graph_network(full: bool) -> Application:
    """Three rounds of messages on a graph the size of the arXiv citation benchmark."""
    nodes, edges, width = (169_343, 1_166_243, 128) if full else (90, 400, 8)

    def loss(weights: Any, _: Any, graph: Any, __: Any) -> Array:
        x, (senders, receivers), truth = graph
        degree = jnp.maximum(jnp.bincount(receivers, length=nodes), 1)[:, None]
        for own, theirs in weights[:-1]:
            heard = jax.ops.segment_sum(x[senders], receivers, nodes) / degree
            x = jax.nn.relu(x @ own + heard @ theirs)
        return optax.softmax_cross_entropy_with_integer_labels(x @ weights[-1], truth).mean()

    weights = [tuple(noise(2, width, width, seed=i) / 12) for i in range(3)] + [
        noise(width, 40) / 12
    ]
    graph = noise(nodes, width), labels(2 * edges, nodes).reshape(2, -1), labels(nodes, 40)
    return *training(loss, weights, optax.adam(1e-3)), graph, None
