"""Maxima and minima. WGSL's float `max` drops NaN, so floats are compared as integer keys."""

import numpy as np

from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.tensors import Tensor, apply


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
    bits = x.bitcast(np.dtype(f"i{x.dtype.itemsize}"))
    return _flip_negatives(bits) + _nan_rotation(op, x.dtype)


def _from_key(op: str, key: Tensor, dtype: np.dtype) -> Tensor:
    if dtype.kind != "f":
        return key
    return _flip_negatives(key - _nan_rotation(op, dtype)).bitcast(dtype)


def _losing_key(op: str, dtype: np.dtype) -> int:
    if dtype.kind == "b":
        return op == "min"
    return np.iinfo(dtype).min if op == "max" else np.iinfo(dtype).max


def _extreme(op: str) -> Reducer[Tensor]:
    return Reducer(
        op,
        identity=lambda dtype: [_losing_key(op, dtype)],
        lift=lambda x: [_to_key(op, x)],
        merge=lambda a, b: [apply(op, a[0], b[0])],
        finish=lambda state, dtype: _from_key(op, state[0], dtype),
    )


MAX = _extreme("max")
MIN = _extreme("min")
