"""Cases of `fuse` on single functions: layer norm, work over all pairs, and matrix products."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxwgpu.tools.bench import data
from jaxwgpu.tools.bench.case import Arrays, Case, Check, Shape, check_slices, with_gradient
from jaxwgpu.tools.bench.programs import distances

_EPSILON = 1e-6
# Points repeat after this many, so that the answers over all pairs take no time.
_DISTINCT_POINTS = 251

# Of the products, this one suits any tile. People meet the others, which do not.
SQUARE = "square"
# The batch, rows, contraction and columns for a gibibyte, where 0 leaves the axis out, and which
# of the operands are stored transposed.
_PRODUCTS = {
    SQUARE: (0, 4096, 4096, 4096, ""),
    "medium": (0, 1024, 1024, 1024, ""),
    "left transposed": (0, 2048, 2048, 2048, "a"),
    "right transposed": (0, 2048, 2048, 2048, "b"),
    "both transposed": (0, 2048, 2048, 2048, "ab"),
    "decimal": (0, 3000, 1000, 2000, ""),
    "odd": (0, 2047, 2049, 2051, ""),
    "odd transposed": (0, 1531, 3001, 1277, "ab"),
    "just over a tile": (0, 16385, 513, 129, ""),
    "dense layer": (0, 4096, 784, 1024, ""),
    "dense layer's weights": (0, 784, 4096, 1024, "a"),
    "vocabulary": (0, 256, 768, 50257, "b"),
    "8 rows": (0, 8, 4096, 11008, "b"),
    "64 rows": (0, 64, 8192, 8192, ""),
    "10 classes": (0, 2**20, 256, 10, ""),
    "10 classes' weights": (0, 256, 2**20, 10, "a"),
    "tall": (0, 2**18, 64, 64, ""),
    "tall and odd": (0, 100_003, 301, 50, ""),
    "block of vectors": (0, 8192, 8192, 16, ""),
    "rotation": (0, 2**22, 3, 3, "b"),
    "points": (0, 4096, 3, 4096, "b"),
    "low rank": (0, 4096, 16, 4096, ""),
    "centres": (0, 65536, 32, 256, "b"),
    "Gram": (0, 512, 2**17, 512, "a"),
    "narrow Gram": (0, 20, 2**22, 20, "a"),
    "long rows": (0, 64, 2**20, 64, "b"),
    "scores": (48, 512, 64, 512, "b"),
    "values": (32, 1024, 1024, 64, ""),
    "patches": (384, 197, 64, 197, "b"),
    "experts": (8, 512, 1024, 2048, ""),
    "batched Gram": (1024, 32, 1000, 32, "a"),
    "batched 32": (16384, 32, 32, 32, ""),
    "batched 8": (2**17, 8, 8, 8, ""),
    "batched 3": (2**18, 3, 3, 3, ""),
    "batched vector": (4096, 128, 128, 1, ""),
    "matrix-vector": (0, 8192, 8192, 0, ""),
    "tall matrix-vector": (0, 2**22, 20, 0, ""),
    "vector-matrix": (0, 0, 8192, 8192, ""),
    "vector-tall matrix": (0, 0, 2**20, 100, ""),
    "dot": (0, 0, 2**25, 0, ""),
}


def _logits(x: Any, y: Any, h: Any) -> Any:
    return -distances(x, y) / h


# Each takes two sets of points and a bandwidth.
_OVER_PAIRS = {
    "gaussian": lambda x, y, h: jnp.exp(_logits(x, y, h)).sum(1),
    "logsumexp": lambda x, y, h: jax.nn.logsumexp(_logits(x, y, h), axis=1),
    "argmin": lambda x, y, _: distances(x, y).argmin(1),
}


def layer_norm(x: jax.Array, scale: jax.Array, bias: jax.Array) -> jax.Array:
    """Normalises each row, by Flax's formula."""
    mean = x.mean(-1, keepdims=True)
    variance = jnp.maximum(0, jnp.square(x).mean(-1, keepdims=True) - jnp.square(mean))
    return (x - mean) * (jax.lax.rsqrt(variance + _EPSILON) * scale) + bias


def fused_cases(nbytes: int) -> Iterator[Case]:
    """Yields layer norm and work over all pairs. With a gibibyte, a side has 32,768 points."""
    shape = data.matrix_shape(nbytes)
    for suffix, gradient in {"": 0, " gradient in x": 1, " gradient in all": 3}.items():
        shapes = (shape, shape[1:], shape[1:]) + (shape,) * bool(gradient)
        axes = (0, 1) if gradient == 3 else (1,)  # The gradient in the scale needs every row.
        yield Case(
            f"layer norm{suffix}",
            "layer_norm",
            with_gradient(layer_norm, gradient),
            partial(data.arrays, shapes),
            check_slices([axes, (0,), (0,), axes], axes),
            measures=("kernel",) if gradient else Case.measures,
            peers=["xla-cuda"] if gradient else ["xla-cpu", "xla-cuda"],
            shapes=shapes,
            nbytes=4 * math.prod(shape) * (3 if gradient else 2),
        )
    for features, op, gradient in itertools.product((3, 64), ("gaussian", "logsumexp"), (0, 2)):
        # XLA stores all pairs, of every feature. Its CUDA compiler stalls on forward passes.
        peers = ["xla-cpu"] + ["xla-cuda"] * (op == "logsumexp" and gradient > 0)
        peers = peers if features == 3 else []
        yield pairs_case("pairs", op, math.isqrt(nbytes), features, gradient, peers=peers)


def keops_cases(nbytes: int) -> Iterator[Case]:
    """Yields work over all pairs beside KeOps: with a gibibyte, 131,072 x 3 and 32,768 x 64."""
    # KeOps waits for each kernel, so only whole calls are timed alike for both.
    fields: Any = dict(measures=("kernel", "resident"), peers=["keops"])
    for count, features in ((4 * math.isqrt(nbytes), 3), (math.isqrt(nbytes), 64)):
        for op in _OVER_PAIRS:
            for gradient in (0,) if op == "argmin" else (0, 2):
                yield pairs_case("keops", op, count, features, gradient, **fields)


def pairs_case(
    prefix: str, op: str, count: int, features: int, gradient: int, **fields: Any
) -> Case:
    """Returns the case of `op` over all pairs of `count` points a side."""
    shapes = ((count, features), (count, features), ()) + ((count,),) * bool(gradient)

    def points(shape: Shape, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        return np.resize(rng.standard_normal((_DISTINCT_POINTS, *shape[1:]), np.float32), shape)

    bandwidth = np.array(features / 4, np.float32)
    return Case(
        f"{prefix} {op}{' gradient' * bool(gradient)} ({count:,} x {features})",
        op,
        with_gradient(_OVER_PAIRS[op], gradient),
        lambda: [points(shape, seed) if shape else bandwidth for seed, shape in enumerate(shapes)],
        Check(_answers_over_pairs),
        shapes=shapes,
        gradient=gradient,
        **fields,
    )


def _answers_over_pairs(case: Case) -> Arrays:
    """Returns the results in float64, from the distinct points and how often each occurs."""
    x, y, h, *cotangents = (a.astype(np.float64) for a in case.inputs())
    distinct = np.arange(len(x)) % _DISTINCT_POINTS
    counts = np.bincount(distinct)
    x, y = x[: len(counts)], y[: len(counts)]
    weights = np.exp(_logits(x, y, h))
    if case.op == "argmin":
        return [weights.argmax(1)[distinct]]
    totals = weights @ counts
    if not case.gradient:
        return [(totals if case.op == "gaussian" else np.log(totals))[distinct]]
    g = cotangents[0][: len(counts)] / (1 if case.op == "gaussian" else totals)
    pulls = (g[:, None] * weights)[..., None] * (x[:, None] - y[None]) * (2 / h)
    of_x, of_y = -np.einsum("ijk,j->ik", pulls, counts), np.einsum("ijk,i->jk", pulls, counts)
    return [of_x[distinct], of_y[distinct]]


def _multiply(transposed: str, a: Any, b: Any) -> Any:
    """Returns the product, in JAX and in PyTorch alike."""
    return (a.mT if "a" in transposed else a) @ (b.mT if "b" in transposed else b)


def product_cases(nbytes: int) -> Iterator[Case]:
    """Yields the products. For a quarter of the bytes, the longest axis is halved three times."""
    for label, (*lengths, transposed) in _PRODUCTS.items():
        for _ in range(round(1.5 * math.log2(2**30 / nbytes))):
            longest = max(lengths)
            lengths[lengths.index(longest)] = longest // 2 | longest % 2  # Odd ones stay odd.
        shapes, texts, contracted = [], [], []
        for name, letters in {"a": "mk", "b": "kn"}.items():
            stored = "b" + (letters[::-1] if name in transposed else letters)
            axes = {letter: n for letter in stored if (n := lengths["bmkn".index(letter)])}
            shapes.append(tuple(axes.values()))
            texts.append(f"({', '.join(map(str, shapes[-1]))})" + ".mT" * (name in transposed))
            contracted.append((list(axes).index("k"),))
        batch, m, k, n = (max(1, length) for length in lengths)
        yield Case(
            f"products {label} {' @ '.join(texts)}",
            label,
            partial(_multiply, transposed),
            # Centred, since long sums of positive terms are all alike, whether right or wrong.
            partial(data.arrays, tuple(shapes), shift=-0.5),
            check_slices(contracted),
            measures=("kernel",),
            peers=["torch"],
            shapes=tuple(shapes),
            nbytes=4 * batch * (m * k + k * n + m * n),
            flops=2 * batch * m * k * n,
        )
