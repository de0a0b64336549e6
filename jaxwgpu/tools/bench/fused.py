"""The benchmark's cases for `fuse`: ordinary JAX code, and its answers in float64."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw
from jaxwgpu.tools.bench.cases import ROW_LENGTH, Case, ends_and_middle
from jaxwgpu.tools.bench.data import Shape
from jaxwgpu.tools.bench.programs import noise
from jaxwgpu.tools.selftest.compare import softmax64

_EPSILON = 1e-6
# Points repeat after this many, so that the answers over all pairs take no time.
_DISTINCT_POINTS = 251


def _logits(x: Any, y: Any, h: Any) -> Any:
    return -((x[:, None] - y[None]) ** 2).sum(-1) / h


def gaussian(x: jax.Array, y: jax.Array, h: jax.Array) -> jax.Array:
    return jnp.exp(_logits(x, y, h)).sum(1)


def logsumexp(x: jax.Array, y: jax.Array, h: jax.Array) -> jax.Array:
    return jax.nn.logsumexp(_logits(x, y, h), axis=1)


def argmin(x: jax.Array, y: jax.Array, _: jax.Array) -> jax.Array:
    return ((x[:, None] - y[None]) ** 2).sum(-1).argmin(1)


def attention(q: jax.Array, k: jax.Array, v: jax.Array) -> Any:
    """The program `attention_gradient`, at any length."""

    def loss(q: jax.Array, k: jax.Array, v: jax.Array) -> jax.Array:
        scores = jnp.einsum("hqd,hkd->hqk", q, k) / 8
        scores = jnp.where(jnp.tri(q.shape[1], dtype=bool), scores, -jnp.inf)
        return ((jax.nn.softmax(scores) @ v) ** 2).sum()

    return jax.value_and_grad(loss, (0, 1, 2))(q, k, v)


def layer_norm(x: jax.Array, scale: jax.Array, bias: jax.Array) -> jax.Array:
    """By Flax's formula."""
    mean = x.mean(-1, keepdims=True)
    variance = jnp.maximum(0, jnp.square(x).mean(-1, keepdims=True) - jnp.square(mean))
    return (x - mean) * (jax.lax.rsqrt(variance + _EPSILON) * scale) + bias


_FUNCTIONS = {f.__name__: f for f in (gaussian, logsumexp, argmin, attention, layer_norm)}


class FusedCase(Case):
    def in_jaxwgpu(self) -> Callable[..., Any]:
        return self._transformed(jw.fuse(_FUNCTIONS[self.op]))

    def in_jax(self) -> Callable[..., Any]:
        return self._transformed(_FUNCTIONS[self.op])


class LayerNormCase(FusedCase):
    @property
    def is_kernel_only(self) -> bool:
        return self.gradient > 0

    @property
    def nbytes(self) -> int:
        return math.prod(self.shapes[0]) * 4 * (3 if self.gradient else 2)

    def suits(self, peer: str) -> bool:
        return peer == "xla-cuda" or (peer == "xla-cpu" and not self.gradient)

    def expected_sample(self) -> Iterable[np.ndarray]:
        x, scale, bias, *cotangents = self.inputs()
        mean = x.mean(1, np.float64, keepdims=True)
        squares = np.einsum("ij,ij->i", x, x, dtype=np.float64)[:, None] / x.shape[1]
        gain = (squares - mean**2 + _EPSILON) ** -0.5
        rows, columns = (functools.partial(ends_and_middle, axis=axis) for axis in (0, 1))
        normal = (rows(x) - rows(mean)) * rows(gain)
        if not self.gradient:
            return [np.ravel(normal * scale + bias)]
        (g,) = cotangents
        pull = rows(g) * scale.astype(np.float64)
        pull -= pull.mean(1, keepdims=True) + normal * (pull * normal).mean(1, keepdims=True)
        of_scale = (columns(g) * (columns(x) - mean) * gain).sum(0)
        return [np.ravel(pull * rows(gain)), of_scale, columns(g).sum(0, np.float64)][
            : self.gradient
        ]


@functools.lru_cache(4)
def _points(shape: Shape, seed: int) -> np.ndarray:
    distinct = np.random.default_rng(seed).standard_normal(
        (_DISTINCT_POINTS, *shape[1:]), np.float32
    )
    return np.resize(distinct, shape) if shape else np.array(0, np.float32)


class PairsCase(FusedCase):
    def inputs(self) -> list[np.ndarray]:
        x, y, _, *cotangents = (_points(shape, seed) for seed, shape in enumerate(self.shapes))
        return [x, y, np.array(x.shape[1] / 4, np.float32), *cotangents]

    @property
    def nbytes(self) -> None:
        """Arithmetic is the limit here, not memory."""

    def suits(self, peer: str) -> bool:
        """XLA stores all pairs, of every feature. Its CUDA compiler stalls on forward passes."""
        peers = ["xla-cpu", *["xla-cuda"] * (self.op == "logsumexp" and self.gradient > 0)]
        return self.shapes[0][1] == 3 and peer in peers

    def expected_sample(self) -> Iterable[np.ndarray]:
        x, y, h, *cotangents = (a.astype(np.float64) for a in self.inputs())
        kinds = np.arange(len(x)) % _DISTINCT_POINTS
        counts, shown = np.bincount(kinds), ends_and_middle(kinds, 0)
        x, y = x[: len(counts)], y[: len(counts)]
        weights = np.exp(_logits(x, y, h))
        if self.op == "argmin":
            return [weights.argmax(1)[shown]]
        totals = weights @ counts
        if not self.gradient:
            return [totals[shown] if self.op == "gaussian" else np.log(totals[shown])]
        g = cotangents[0][: len(counts)] / (1 if self.op == "gaussian" else totals)
        pulls = (g[:, None] * weights)[..., None] * (x[:, None] - y[None]) * (2 / h)
        of_x, of_y = -np.einsum("ijk,j->ik", pulls, counts), np.einsum("ijk,i->jk", pulls, counts)
        return [of_x[shown].ravel(), of_y[shown].ravel()]


class KeopsCase(PairsCase):
    @property
    def measures(self) -> tuple[str, ...]:
        """KeOps waits for each kernel, so only whole calls are timed alike for both."""
        return "kernel", "resident"

    def suits(self, peer: str) -> bool:
        return peer == "keops"


class AttentionCase(FusedCase):
    """Checked on rows of the gradient in q, and on the last key, which only one query sees."""

    def inputs(self) -> list[np.ndarray]:
        return [noise(*shape, seed=seed) for seed, shape in enumerate(self.shapes)]

    @property
    def _rows(self) -> list[tuple[int, int]]:
        heads, length, _ = self.shapes[0]
        return [(0, 1), (1, length // 3), (2, length // 2), (heads - 1, length - 1)]

    def sample(self, results: Sequence[np.ndarray]) -> list[list[float]]:
        _, of_q, of_k, of_v = results
        return [
            row.tolist() for row in (*(of_q[at] for at in self._rows), of_k[-1, -1], of_v[-1, -1])
        ]

    def expected_sample(self) -> Iterable[np.ndarray]:
        inputs = self.inputs()

        def gradients(head: int, row: int) -> list[np.ndarray]:
            """Of this row's loss, in its own query, key and value."""
            q, k, v = (x[head, : row + 1].astype(np.float64) for x in inputs)
            weights = softmax64(k @ q[-1] / 8, 0)
            out = weights @ v
            of_scores = weights * ((v - out) @ (2 * out)) / 8
            return [of_scores @ k, of_scores[-1] * q[-1], weights[-1] * 2 * out]

        *others, last = (gradients(*at) for at in self._rows)
        return [*(own[0] for own in others), *last]


def _pairs(
    prefix: str, op: str, count: int, features: int, kind: type[Case] = PairsCase
) -> list[Case]:
    shapes, size = ((count, features), (count, features), ()), f"({count:,} x {features})"
    forward = kind(f"{prefix} {op} {size}", op, shapes)
    gradient = kind(f"{prefix} {op} gradient {size}", op, (*shapes, (count,)), gradient=2)
    return [forward] if op == "argmin" else [forward, gradient]


def fused_cases(nbytes: int) -> list[Case]:
    """With a gibibyte, there are 32,768 points on each side."""
    shape = max(1, nbytes // (4 * ROW_LENGTH)), ROW_LENGTH
    shapes = (shape, shape[1:], shape[1:])
    return [
        LayerNormCase("layer norm", "layer_norm", shapes),
        LayerNormCase("layer norm gradient in x", "layer_norm", (*shapes, shape), gradient=1),
        LayerNormCase("layer norm gradient in all", "layer_norm", (*shapes, shape), gradient=3),
        *(
            case
            for features in (3, 64)
            for op in ("gaussian", "logsumexp")
            for case in _pairs("pairs", op, math.isqrt(nbytes), features)
        ),
    ]


def keops_cases(nbytes: int) -> list[Case]:
    """With a gibibyte, there are 131,072 points of 3 features, or 32,768 of 64."""
    return [
        case
        for times, features in ((4, 3), (1, 64))
        for op in ("gaussian", "logsumexp", "argmin")
        for case in _pairs("keops", op, times * math.isqrt(nbytes), features, KeopsCase)
    ]


def large_cases(nbytes: int) -> list[Case]:
    """With a gibibyte, there are a million points on each side, and 131,072 tokens."""
    length = max(8, nbytes // 2**13)
    return [
        *_pairs("large", "gaussian", max(1, 10**6 * nbytes // 2**30), 3),
        AttentionCase(
            f"large attention gradient (4 x {length:,} x 64)", "attention", ((4, length, 64),) * 3
        ),
    ]
