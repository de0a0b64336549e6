"""The shape sweep: kernels on the shapes that users have, which are seldom friendly."""

import math

import jax.numpy as jnp

from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.data import Shape
from jaxwgpu.tools.bench.sampled import SampledCase, kept_shape

N = -1
"""The dimension that grows to fill the size."""

_IMAGES = (N, 224, 224, 3)

# A shape, its reduced axes, and what to run on it in float32 and in bfloat16. ' marks a gradient.
_REDUCTIONS: list[tuple[Shape, Shape, str, str]] = [
    # Trailing axes.
    ((N, 2), (1,), "sum var", "max"),
    ((N, 3), (1,), "max logsumexp var'", "sum"),
    ((N, 8), (1,), "sum softmax softmax'", "softmax"),
    ((N, 33), (1,), "var softmax max'", "logsumexp max'"),
    ((N, 127), (1,), "sum logsumexp logsumexp'", "var softmax softmax'"),
    ((N, 1025), (1,), "max softmax softmax' var'", "sum"),
    ((N, 5001), (1,), "var softmax logsumexp'", "max var'"),
    ((N, 32768), (1,), "softmax softmax'", ""),
    ((N, 50257), (1,), "", "softmax logsumexp logsumexp'"),
    ((N, 65537), (1,), "sum logsumexp softmax", ""),
    ((N, 262144), (1,), "softmax softmax'", "softmax"),
    ((N, 1000003), (1,), "var max'", ""),
    # Everything.
    ((N, 5001), (0, 1), "sum logsumexp var'", "var"),
    # Leading axes.
    ((2, N), (0,), "sum", ""),
    ((3, N), (0,), "var softmax", ""),
    ((127, N), (0,), "max logsumexp'", "sum"),
    ((1025, N), (0,), "var softmax softmax'", "softmax"),
    ((N, 1025), (0,), "sum max'", "logsumexp"),
    ((N, 33), (0,), "logsumexp", "max"),
    # Middle axes.
    ((N, 8, 127), (1,), "sum softmax", ""),
    ((N, 1025, 3), (1,), "max", "var"),
    ((N, 127, 64), (1,), "logsumexp var'", ""),
    # Axes that are not adjacent.
    ((N, 64, 56, 56), (0, 2, 3), "var var'", "sum"),
    ((33, N, 127), (0, 2), "max logsumexp", ""),
    ((N, 33, 8, 5), (1, 3), "sum", ""),
    # Images: per channel, per channel of each image, and per pixel.
    (_IMAGES, (0, 1, 2), "mean var var'", "max"),
    (_IMAGES, (1, 2), "max", ""),
    (_IMAGES, (3,), "mean softmax", "var"),
]
# A shape, the shape that is broadcast to it, and the dtypes.
_ADDITIONS: list[tuple[Shape, Shape, str]] = [
    ((N, 1025), (1025,), "float32 bfloat16"),
    ((N, 1025), (N, 1), "float32"),
    ((N, 1025), (), "float32 bfloat16"),
    ((N, 33), (N, 1), "bfloat16"),
    (_IMAGES, (3,), "float32"),
]


def sweep_cases(nbytes: int) -> list[Case]:
    """Each case's main input is a quarter of `nbytes`, or just over."""
    found: list[Case] = []
    for template, axes, *ops_by_dtype in _REDUCTIONS:
        for dtype, ops in zip(("float32", "bfloat16"), ops_by_dtype, strict=True):
            (shape,) = _filled([template], dtype, nbytes)
            layout = f"{_text(template)} over {','.join(map(str, axes))}{_suffix(dtype)}"
            found += [_reduction(op, layout, shape, axes, dtype) for op in ops.split()]
    for template, other, dtypes in _ADDITIONS:
        for dtype in dtypes.split():
            name = f"sweep add {_text(template)} + {_text(other)}{_suffix(dtype)}"
            found.append(
                SampledCase(name, "add", _filled([template, other], dtype, nbytes), dtype=dtype)
            )
    return found


def _reduction(op: str, layout: str, shape: Shape, axes: Shape, dtype: str) -> Case:
    if not op.endswith("'"):
        return SampledCase(f"sweep {op} {layout}", op, (shape,), dtype=dtype, axes=axes)
    op = op.removesuffix("'")
    shapes = shape, shape if op == "softmax" else kept_shape(shape, axes)
    return SampledCase(
        f"sweep {op} gradient {layout}", op, shapes, dtype=dtype, gradient=1, axes=axes
    )


def _filled(templates: list[Shape], dtype: str, nbytes: int) -> tuple[Shape, ...]:
    fixed = math.prod(length for length in templates[0] if length != N)
    free = math.ceil(nbytes / (4 * jnp.dtype(dtype).itemsize * fixed))
    return tuple(tuple(free if length == N else length for length in own) for own in templates)


def _text(template: Shape) -> str:
    return f"({', '.join('N' if length == N else str(length) for length in template)})"


def _suffix(dtype: str) -> str:
    return "" if dtype == "float32" else f" {dtype}"
