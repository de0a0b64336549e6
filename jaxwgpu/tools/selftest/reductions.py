"""Each reducer at its awkward values, and each way of laying a reduction over the GPU."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw
from jaxwgpu.tools.selftest.compare import Axes, Check, Comparison, noise, softmax64

INF, NAN = np.inf, np.nan
_REFERENCES = {"softmax": softmax64, "logsumexp": np.logaddexp.reduce}
# The sums here are of whole numbers, so that one element lost among millions shows.
_EXACT = ("sum", "max", "min")


def together(x: Any, axis: Axes, *names: str, rtol: float = 2e-5) -> Iterator[Comparison]:
    """Check the named reductions in one call, which compiles faster than a call for each."""
    results = jw.fuse(lambda x: [getattr(jw, name)(x, axis) for name in names])(x)
    wide = np.asarray(x).astype(np.complex128 if x.dtype.kind == "c" else np.float64)
    for name, actual in zip(names, results, strict=True):
        expected = (_REFERENCES.get(name) or getattr(np, name))(wide, axis)
        label = f"{name} of {x.dtype}{list(x.shape)} over axis {axis}"
        yield Comparison(label, actual, expected, rtol=0 if name in _EXACT else rtol)


def _each_row(x: np.ndarray, *names: str) -> Iterator[Comparison]:
    """Check reductions of rows so short that a fault can show the row."""
    for name, whole in zip(names, together(x, 1, *names), strict=True):
        each_result = tuple(range(1, np.ndim(whole.expected)))
        yield replace(whole, label=name, operands=[np.expand_dims(c, each_result) for c in x.T])


def whole_numbers(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    return np.random.default_rng(0).integers(1, 8, shape, np.int8).astype(dtype)


def layout(shape: tuple[int, ...], axis: Axes, *names: str, dtype: Any = np.float32) -> Check:
    rtol = 2**-7 if dtype == jnp.bfloat16 else 2e-5
    return lambda: together(whole_numbers(shape, dtype), axis, *names, rtol=rtol)


def non_finite(dtype: type = np.float32) -> Iterator[Comparison]:
    rows = [[4, NAN, -2], [-NAN, 1, 2], [1, 2, NAN], [INF, NAN, -INF], [INF, 2, 3], [-INF, 2, 3]]
    rows += [[INF, -INF, 1], [-INF] * 3, [INF] * 3, [0, INF, 1], [1000, 999, -1000], [2, 2, 2]]
    x = np.array(rows, dtype)
    yield from _each_row(x, "sum", "mean", "max", "min", "argmax", "argmin", "std", "prod")
    yield from _each_row(x, "softmax", "logsumexp")


def non_finite_across_threads() -> Iterator[Comparison]:
    x = whole_numbers((4, 300))
    x[0, 299], x[1, 130], x[2, 7], x[3, :200] = NAN, INF, -INF, -INF
    return together(x, 1, "sum", "max", "var", "logsumexp")


def extreme_ranges() -> Iterator[Comparison]:
    yield from together(noise(4099) + 2**20, None, "var")
    yield from _each_row(np.array([[1e30, 1e30, 1e-30], [1e-30, 1e-30, 1e30]], "f4"), "prod")
    huge = [[1e19, -1e19, 1e19], [3e38, 3e38, -3e38], [3e38] * 3]
    yield from _each_row(np.array(huge, "f4"), "mean", "var", "std")
    yield from together(whole_numbers((300,), np.int32) + 2**29, None, "var")


def integers(dtype: type) -> Iterator[Comparison]:
    names = ("add", "multiply", "maximum", "minimum", "bitwise_and", "bitwise_or", "bitwise_xor")

    @jw.fuse
    def reduced(x: Any) -> list[Any]:
        return [getattr(jnp, name).reduce(x, axis=1) for name in names]

    limits = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(limits.min, limits.max, (7, 3), dtype)
    for name, actual in zip(names, reduced(x), strict=True):
        expected = getattr(np, name).reduce(x, 1, x.dtype)
        yield Comparison(name, actual, expected, operands=list(x.T))


def booleans() -> Iterator[Comparison]:
    return together(noise(3, 37) > 1.5, 0, "sum", "any", "all")


def complex_numbers() -> Iterator[Comparison]:
    x = whole_numbers((2, 5, 11))
    return together((x[0] + 1j * x[1]).astype(np.complex64), 0, "sum", "prod", "var")


def packed(dtype: Any) -> Iterator[Comparison]:
    """Check rows of odd length, so that threads store to parts of the same word."""
    x = np.random.default_rng(0).integers(-128, 128, (67, 3)).astype(dtype)
    x = noise(67, 3) > 1.5 if x.dtype == bool else x

    def marked(x: Any, where: Any) -> list[Any]:
        return [x.max(1), where(x == x.min(1, keepdims=True), x.max(1, keepdims=True), x)]

    results = jw.fuse(lambda x: marked(x, jnp.where))(x)
    for actual, expected in zip(results, marked(x, np.where), strict=True):
        yield Comparison(f"{x.dtype}{list(expected.shape)}", actual, expected)


def mixed_widths() -> Iterator[Comparison]:
    """Check threads that take two or four elements, of which narrow ones lie in parts of a word."""
    flags = np.arange(100_002) % 4 == 3
    for dtype in (np.float16, np.int16, np.complex64):
        x = flags.astype(dtype)
        found, kept = jw.fuse(lambda x, y: (x == x.real.max(), y * x.real.max()))(x, flags)
        yield Comparison(f"{x.dtype} == its maximum", found, flags)
        yield Comparison(f"{x.dtype} chosen by bools", kept, flags)


def broadcasts() -> Iterator[Comparison]:
    for dtype, shape in ((np.int8, (33, 35)), (np.float16, (33, 40))):
        x = whole_numbers(shape, dtype)
        yield Comparison(f"add of {x.dtype}", jw.add(x, x[0]), x + x[0])
    x = whole_numbers((33, 35))
    yield Comparison("add of a slice", jw.fuse(lambda x: jw.add(x[:, ::2], 1))(x), x[:, ::2] + 1)
