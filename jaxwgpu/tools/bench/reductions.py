"""Cases of the named functions, such as `jw.sum`: on friendly shapes, awkward ones, and by size."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw
from jaxwgpu.errors import format_bytes
from jaxwgpu.tools.bench import data
from jaxwgpu.tools.bench.case import Case, Check, Shape, check_slices, with_gradient

_REDUCTIONS = ("sum", "mean", "min", "max", "var", "std")
_LAYOUTS = {"all": None, "rows": 1, "columns": 0}
_NARROW_TOLERANCES = {"bfloat16": 2e-2, "float16": 4e-3, "int8": Case.tolerance}

N = -1
"""The dimension that grows to fill the size."""

_IMAGES = (N, 224, 224, 3)

# A shape, its reduced axes, and what to run on it in float32 and in bfloat16. ' marks a gradient.
_SWEPT_REDUCTIONS: list[tuple[Shape, Shape, str, str]] = [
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
_SWEPT_ADDITIONS: list[tuple[Shape, Shape, str]] = [
    ((N, 1025), (1025,), "float32 bfloat16"),
    ((N, 1025), (N, 1), "float32"),
    ((N, 1025), (), "float32 bfloat16"),
    ((N, 33), (N, 1), "bfloat16"),
    (_IMAGES, (3,), "float32"),
]


def _case(
    name: str,
    op: str,
    shapes: tuple[Shape, ...],
    axis: int | Shape | None = None,
    dtype: str = "float32",
    gradient: int = 0,
    **fields: Any,
) -> Case:
    """Returns a case of `jw.<op>`. For a gradient, it adds the cotangent to `shapes`."""
    keywords = {} if op == "add" else {"axis": axis}
    every_axis = range(0 if op == "add" else len(shapes[0]))
    axes = tuple(every_axis if axis is None else np.atleast_1d(axis))
    result_axes = axes if op == "softmax" else ()
    result = tuple(n for k, n in enumerate(shapes[0]) if k not in axes or k in result_axes)
    # The gradient of `max` is zero but at the peak, which a sample would miss.
    view = partial(np.cumsum, dtype=np.float64) if gradient and op == "max" else np.ravel
    check = check_slices([axes, result_axes], axes if gradient else result_axes, view)
    if gradient:
        shapes, result = (*shapes, result), shapes[0]
    if axis is None and op != "add":
        check = _check_statistics(op, data.PERIOD)
    in_jax = _describe if op == "describe" else getattr(jnp, op, None) or getattr(jax.nn, op)
    return Case(
        name,
        op,
        with_gradient(partial(in_jax, **keywords), gradient),
        partial(data.arrays, shapes, dtype),
        check,
        ours=with_gradient(partial(getattr(jw, op), **keywords), gradient),
        shapes=shapes,
        dtype=dtype,
        axis=axis,
        gradient=gradient,
        nbytes=sum(map(math.prod, [*shapes, result])) * jnp.dtype(dtype).itemsize,
        **fields,
    )


def _describe(x: jax.Array, axis: int | None) -> tuple[jax.Array, ...]:
    return tuple(getattr(jnp, op)(x, axis) for op in _REDUCTIONS)


def _check_statistics(op: str, period: int, drift: float = 0) -> Check:
    """Returns the check for a reduction of all of an array that has this period."""

    def expected(case: Case) -> list[np.ndarray]:
        answers = data.statistics(data.period(case.dtype, 0)[:period], case.shapes[0], drift)
        return [answers[name] for name in (_REDUCTIONS if op == "describe" else [op])]

    return Check(expected)


def copy_case(nbytes: int) -> Case:
    """Returns a kernel that reads and writes each byte once. Its speed is the others' ceiling."""
    return _case("copy", "add", (data.matrix_shape(nbytes), ()), measures=("kernel",))


def friendly_cases(nbytes: int) -> Iterator[Case]:
    """Yields each function on a matrix of about `nbytes`."""

    def friendly(name: str, op: str, axis: int | None, dtype: str, *others: Shape) -> Case:
        shapes = data.matrix_shape(nbytes, dtype), *others
        in_torch = op in ("sum", "max", "min") if dtype == "int8" else op != "describe"
        peers = ["xla-cuda"] + ["torch"] * in_torch
        if dtype == "float32":
            peers += ["xla-cpu"] + ["tinygrad"] * (op in ("sum", "var", "softmax", "add"))
            return _case(name, op, shapes, axis, peers=peers)
        # The bus takes as long for a gibibyte of any dtype, so it is timed only for float32.
        fields: Any = dict(measures=("kernel",), peers=peers, tolerance=_NARROW_TOLERANCES[dtype])
        return _case(f"{name} {dtype}", op, shapes, axis, dtype, **fields)

    for op, layout in itertools.product((*_REDUCTIONS, "describe"), _LAYOUTS):
        yield friendly(f"{op} {layout}", op, _LAYOUTS[layout], "float32")
    yield friendly("softmax rows", "softmax", 1, "float32")
    yield friendly("softmax columns", "softmax", 0, "float32")
    yield friendly("add", "add", None, "float32", data.matrix_shape(nbytes))
    yield friendly("add a row", "add", None, "float32", (data.ROW_LENGTH,))
    for dtype, op, layout in itertools.product(_NARROW_TOLERANCES, _REDUCTIONS, _LAYOUTS):
        yield friendly(f"{op} {layout}", op, _LAYOUTS[layout], dtype)


def sweep_cases(nbytes: int) -> Iterator[Case]:
    """Yields kernels on the shapes that users have. A main input is a quarter of `nbytes`."""

    def swept(name: str, op: str, templates: list[Shape], dtype: str, **fields: Any) -> Case:
        fixed = math.prod(length for length in templates[0] if length != N)
        free = math.ceil(nbytes / (4 * jnp.dtype(dtype).itemsize * fixed))
        shapes = tuple(tuple(free if n == N else n for n in template) for template in templates)
        if dtype == "bfloat16":
            name += " bfloat16"
            # Peers round between steps: a bfloat16 logsumexp near 10 moves its gradient by 6%.
            fields["tolerance"] = 0.1 if fields.get("gradient") else 3e-2
        fields |= dict(dtype=dtype, measures=("kernel",), peers=("xla-cuda", "torch"))
        return _case(f"sweep {name}", op, shapes, **fields)

    for template, axes, *ops_by_dtype in _SWEPT_REDUCTIONS:
        layout = f"{_text(template)} over {','.join(map(str, axes))}"
        axis = axes if axes[1:] else axes[0]
        for dtype, ops in zip(("float32", "bfloat16"), ops_by_dtype, strict=True):
            for op in ops.split():
                name, gradient = op.replace("'", " gradient") + f" {layout}", op.count("'")
                yield swept(name, op.rstrip("'"), [template], dtype, axis=axis, gradient=gradient)
    for template, other, dtypes in _SWEPT_ADDITIONS:
        for dtype in dtypes.split():
            yield swept(f"add {_text(template)} + {_text(other)}", "add", [template, other], dtype)


def _text(template: Shape) -> str:
    return f"({', '.join('N' if length == N else str(length) for length in template)})"


def size_cases(nbytes: int) -> Iterator[Case]:
    """Yields whole calls on four rows or more, from 1 KiB to four times `nbytes`."""
    sizes = [1024]
    while sizes[-1] < 4 * nbytes:
        sizes.append(4 * min(sizes[-1], nbytes))
    for size in sizes:
        length = min(data.ROW_LENGTH, size // 16)
        for op in ("sum", "var", "softmax"):
            name, shape = f"size {format_bytes(size)} {op} of rows", (size // (4 * length), length)
            yield _case(name, op, (shape,), 1, measures=("resident", "host"), peers=["xla-cpu"])


def streamed_case(nbytes: int, times: int) -> Case:
    """Returns `var` of several `times` as much as its `memory_limit` of `nbytes`.

    The data drift in 101 steps or more, so that a lost or repeated chunk changes the answer.
    """
    rows, length = data.matrix_shape(nbytes)
    shape, size = (times * rows, length), times * rows * length
    period = min(data.PERIOD, size // 101)
    return replace(
        _case(f"large var of {format_bytes(4 * size)}", "var", (shape,)),
        inputs=lambda: [data.repeated(data.period("float32", 0)[:period], shape, period / size)],
        check=_check_statistics("var", period, period / size),
        options={"memory_limit": nbytes},
    )
