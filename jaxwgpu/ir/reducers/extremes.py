"""Maxima, minima and where they are. WGSL's float `max` drops NaN, so integer keys stand in."""

from functools import partial, reduce

import numpy as np

from jaxwgpu.ir.bitwise import flip_negatives
from jaxwgpu.ir.dtypes import nan_count, same_width
from jaxwgpu.ir.reducer import Reducer, State
from jaxwgpu.ir.tensors import Tensor, apply, select

_ORDERED_KINDS = "biuf"


def _nan_rotation(op: str, dtype: np.dtype) -> int:
    """What to add to a key so that all NaNs win. Without it they sort beyond both infinities."""
    return -nan_count(dtype) if op == "max" else nan_count(dtype)


def _losing_key(op: str, dtype: np.dtype) -> int:
    if dtype.kind == "b":
        return op == "min"
    return np.iinfo(dtype).min if op == "max" else np.iinfo(dtype).max


def _extreme(op: str) -> Reducer:
    def to_key(x: Tensor) -> Tensor:
        return flip_negatives(x.bitcast(same_width("i", x.dtype))) + _nan_rotation(op, x.dtype)

    def from_key(key: Tensor, dtype: np.dtype) -> Tensor:
        return flip_negatives(key - _nan_rotation(op, dtype)).bitcast(dtype)

    return Reducer(
        op,
        identity=lambda state: [_losing_key(op, state[0].dtype)],
        lift=lambda x: [to_key(x) if x.dtype.kind == "f" else x],
        merge=lambda a, b: [apply(op, a[0], b[0])],
        finish=lambda state, dtype: [from_key(state[0], dtype)] if dtype.kind == "f" else state,
        kinds=_ORDERED_KINDS,
    )


def _first_extreme(op: str) -> Reducer:
    """The reducer that takes elements and their indices, and gives the first extreme's index.

    A float's key is unsigned, and no other is. The two zeros have one key, and all NaNs tie.
    """

    def lift(x: Tensor, index: Tensor) -> State:
        if x.dtype.kind == "u":
            return [(x ^ 2 ** (8 * x.dtype.itemsize - 1)).bitcast(same_width("i", x.dtype)), index]
        if x.dtype.kind != "f":
            return [x, index]
        bits, nans = x.bitcast(same_width("i", x.dtype)), _nan_rotation(op, x.dtype)
        limits = np.iinfo(bits.dtype)
        # Negative keys move up by one, onto +0. NaNs are then rotated to the winning end.
        moved = flip_negatives(bits) - (bits >> (limits.bits - 1))
        rotation = (limits.min + nans - (op == "max")) % 2**limits.bits
        return [moved.bitcast(same_width("u", x.dtype)) + rotation, index]

    def tied(key: Tensor) -> Tensor:
        """The worst key that ties with this."""
        if key.dtype.kind != "u":
            return key
        nans, most = 2 * nan_count(key.dtype), np.iinfo(key.dtype).max
        return apply("min", key, most - nans) if op == "max" else apply("max", key, nans)

    def merge(*states: State) -> State:
        keys, indices = zip(*states, strict=True)
        best = tied(reduce(partial(apply, op), keys))
        never = np.iinfo(indices[0].dtype).max
        found = (select(key < best if op == "max" else key > best, never, at) for key, at in states)
        return [best, reduce(partial(apply, "min"), found)]

    return Reducer(
        f"arg{op}",
        identity=lambda state: [_losing_key(op, state[0].dtype), np.iinfo(state[1].dtype).max],
        lift=lift,
        merge=merge,
        merge_many=merge,
        finish=lambda state, _: state[1:],
        kinds=_ORDERED_KINDS,
    )


def _lift_bounds(x: Tensor, counts: Tensor | None = None) -> State:
    most = float(np.finfo(x.dtype).max)
    return [x, x] if counts is None else [select(counts, x, most), select(counts, x, -most)]


# The least and the greatest, at a fraction of the cost, but only if every element is finite.
BOUNDS = Reducer(
    "bounds",
    identity=lambda state: [np.finfo(state[0].dtype).max, np.finfo(state[0].dtype).min],
    lift=_lift_bounds,
    merge=lambda a, b: [apply("quick_min", a[0], b[0]), apply("quick_max", a[1], b[1])],
    kinds="f",
)
MAX, MIN = _extreme("max"), _extreme("min")
ARGMAX, ARGMIN = _first_extreme("max"), _first_extreme("min")
