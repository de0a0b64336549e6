"""Maxima, minima and where they are. WGSL's float `max` drops NaN, so integer keys stand in."""

import functools
from functools import partial

import numpy as np

from jaxwgpu.ir.dtypes import same_width
from jaxwgpu.ir.reducer import Reducer, State
from jaxwgpu.ir.tensors import Tensor, apply, select

_ORDERED_KINDS = "biuf"


def _flip_negatives(bits: Tensor) -> Tensor:
    """Turn sign and magnitude into two's complement order, or back."""
    limits = np.iinfo(bits.dtype)
    return bits ^ ((bits >> (limits.bits - 1)) & limits.max)


def _nan_rotation(op: str, dtype: np.dtype) -> int:
    """NaNs sort beyond both infinities. Adding this wraps the losing end round to win too."""
    nans = 2 ** int(np.finfo(dtype).nmant) - 1
    return -nans if op == "max" else nans


def _to_key(op: str, x: Tensor) -> Tensor:
    if x.dtype.kind != "f":
        return x
    return _flip_negatives(x.bitcast(same_width("i", x.dtype))) + _nan_rotation(op, x.dtype)


def _from_key(op: str, key: Tensor, dtype: np.dtype) -> Tensor:
    if dtype.kind != "f":
        return key
    return _flip_negatives(key - _nan_rotation(op, dtype)).bitcast(dtype)


def _losing_key(op: str, dtype: np.dtype) -> int:
    if dtype.kind == "b":
        return op == "min"
    return np.iinfo(dtype).min if op == "max" else np.iinfo(dtype).max


def _extreme(op: str) -> Reducer:
    return Reducer(
        op,
        identity=lambda state: [_losing_key(op, state[0].dtype)],
        lift=lambda x: [_to_key(op, x)],
        merge=lambda a, b: [apply(op, a[0], b[0])],
        finish=lambda state, dtype: [_from_key(op, state[0], dtype)],
        kinds=_ORDERED_KINDS,
    )


def _tying_key(op: str, x: Tensor) -> Tensor:
    """A key under which the two zeros are equal, and so are all NaNs."""
    if x.dtype.kind != "f":
        return x
    bits, nans = x.bitcast(same_width("i", x.dtype)), _nan_rotation(op, x.dtype)
    limits = np.iinfo(bits.dtype)
    # Negative keys move up by one, onto +0. All NaNs are then rotated to the winning end, and cut off.
    key = _flip_negatives(bits) - (bits >> (limits.bits - 1)) + (nans - (op == "max"))
    if op == "max":
        return apply("min", key, limits.max + 2 * nans)
    return apply("max", key, limits.min + 2 * nans)


def _first_extreme(op: str) -> Reducer:
    """Takes elements and their indices, and gives the lowest index of an extreme one."""

    def merge(a: State, b: State) -> State:
        (key_a, index_a), (key_b, index_b) = a, b
        is_beyond = key_b > key_a if op == "max" else key_b < key_a
        b_wins = is_beyond | (apply("eq", key_a, key_b) & (index_b < index_a))
        return [select(b_wins, key_b, key_a), select(b_wins, index_b, index_a)]

    def merge_many(*states: State) -> State:
        keys, indices = zip(*states, strict=True)
        best, never = functools.reduce(partial(apply, op), keys), np.iinfo(indices[0].dtype).max
        tied = (select(apply("eq", key, best), index, never) for key, index in states)
        return [best, functools.reduce(partial(apply, "min"), tied)]

    return Reducer(
        f"arg{op}",
        identity=lambda state: [_losing_key(op, state[0].dtype), np.iinfo(state[1].dtype).max],
        lift=lambda x, index: [_tying_key(op, x), index],
        merge=merge,
        merge_many=merge_many,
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
