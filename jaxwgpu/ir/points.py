"""Follow a symbolic index into a tensor, and tell where an integer is only a sum of coordinates.

So `s[arange(n), arange(n)]` is a strided load, however JAX wrapped and joined its indices.
"""

import functools
from collections.abc import Sequence

import numpy as np

from jaxwgpu.ir.dtypes import from_bits
from jaxwgpu.ir.nodes import Affine
from jaxwgpu.ir.tensors import Constant, Elementwise, Iota, Reshape, Slice, Tensor, View, Windows

Point = tuple[Affine, ...]

# JAX's indexing takes about fifteen steps from an `iota` to a position.
MAX_DEPTH = 40


def follow(source: Tensor, index: Sequence[Affine]) -> Point:
    """Where a broadcast reads `source`: the end of `index`, with 0 wherever its size is 1."""
    trailing = zip(index[len(index) - len(source.shape) :], source.shape, strict=True)
    return tuple(at if size > 1 else Affine() for at, size in trailing)


def source_point(view: View | Slice | Windows | Reshape, index: Point) -> Point | None:
    """Where in its source a view reads `index`. None if a reshape joins or splits dimensions."""
    source = view.source
    if isinstance(view, View):
        return follow(source, [index[dim] for dim in view.dims])
    if isinstance(view, Slice):
        moves = zip(index, view.steps, view.starts, strict=True)
        return follow(source, [at * step + start for at, step, start in moves])
    if isinstance(view, Windows):
        sums = zip(view.starts, view.steps, strict=True)
        return follow(
            source,
            [sum(map(Affine.__mul__, index, steps), Affine((), start)) for start, steps in sums],
        )
    if [n for n in view.shape if n > 1] != [n for n in source.shape if n > 1]:
        return None
    long = [at for at, size in zip(index, view.shape, strict=True) if size > 1]
    return tuple(long.pop(0) if size > 1 else Affine() for size in source.shape)


def affine_at(tensor: Tensor, index: Point) -> Affine | None:
    """The value of `tensor` at `index`, if that is affine. A boolean's is 0 or 1."""

    @functools.cache
    def value(x: Tensor, index: Point, depth: int) -> Affine | None:
        if x.dtype.kind not in "biu" or depth == MAX_DEPTH:
            return None
        found = None
        if isinstance(x, Constant):
            found = Affine((), int(from_bits(x.const.bits, x.dtype)))
        elif isinstance(x, Iota):
            found = index[x.dim]
        elif isinstance(x, View | Slice | Reshape):
            inner = source_point(x, index)
            found = None if inner is None else value(x.source, inner, depth + 1)
        elif isinstance(x, Elementwise):
            args = (value(arg, follow(arg, index), depth + 1) for arg in x.args)
            if (first := next(args)) is not None:
                found = _applied(x.op, first, *args)
        return found if found is not None and _fits(found, x.dtype) else None

    return value(tensor, index, 0)


def _fits(at: Affine, dtype: np.dtype) -> bool:
    low, high = at.bounds
    if dtype.kind == "b":
        return low == high and low in (0, 1)
    return np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max


def _applied(op: str, x: Affine, *rest: Affine | None) -> Affine | None:
    """The result of `op` on affine operands, or None if that is not affine."""
    if op == "select":
        return rest[1 - x.offset]
    if not rest:
        return x if op in ("convert", "bitcast") else None
    if (y := rest[0]) is None:
        return None
    low, high = (x + y * -1).bounds
    match op:
        case "add" | "sub":
            return x + y * (1 if op == "add" else -1)
        case "mul" if not (x.terms and y.terms):
            return x * y.offset if x.terms else y * x.offset
        case "min" | "max" if high <= 0 or low >= 0:
            return x if (high <= 0) == (op == "min") else y
        case "lt" if high < 0 or low >= 0:
            return Affine((), int(high < 0))
        case "eq" if low == high:
            return Affine((), int(low == 0))
        case "and" if not (x.terms or y.terms):
            return Affine((), x.offset & y.offset)
    return None
