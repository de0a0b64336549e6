"""Conversions between any two dtypes, with XLA's rules."""

import numpy as np

from jaxwgpu.ir.dtypes import F32, from_bits, register_dtype, same_width
from jaxwgpu.ir.ops import narrowing_op
from jaxwgpu.ir.tensors import Constant, Elementwise, Input, Tensor, apply, constant, fence, select


def cast(x: Tensor, dtype: np.dtype) -> Tensor:
    """The value that `x` has as a `dtype`, in that dtype's register.

    Integers wrap. Floats round to nearest, or truncate and saturate to integers, NaN to zero.
    """
    register = register_dtype(dtype)
    if register.kind in "iu" and x.dtype.kind in "fc":
        return _saturate(_convert(x, F32) if x.dtype.kind == "c" else x, dtype)
    return narrow(_convert(x, register), dtype)


def narrow(x: Tensor, dtype: np.dtype) -> Tensor:
    """Wrap or round `x` as storing it in a `dtype` and loading it again would."""
    return x if dtype == x.dtype else apply(narrowing_op(dtype), x)


def before_store(x: Tensor, dtype: np.dtype) -> Tensor:
    """`x` without a last narrowing that the store will repeat."""
    return x.args[0] if isinstance(x, Elementwise) and x.op == narrowing_op(dtype) else x


def _convert(x: Tensor, register: np.dtype) -> Tensor:
    if x.dtype == register:
        return x
    if isinstance(x, Constant) and x.dtype.kind != "c":
        # Python's numbers are 64-bit in JAX's x64 mode, and must not need a 64-bit adapter.
        with np.errstate(over="ignore"):
            value = from_bits(x.const.bits, x.dtype).astype(register)
        return constant(value, register, opaque=x.const.opaque).broadcast_to(x.shape)
    if x.dtype.kind == "c":
        real = _convert(apply("real", x), register)
        return real | _convert(apply("imag", x), register) if register.kind == "b" else real
    if register.kind == "c":
        return apply("complex", _convert(x, F32), 0)
    if register.kind == "b" and x.dtype.kind == "f":
        return apply("abs", x).bitcast(same_width("u", x.dtype)) > 0
    if x.dtype.kind + register.kind in ("iu", "ui"):
        # The width changes first, so that a negative number keeps its sign bits.
        return _convert(x, same_width(x.dtype.kind, register)).bitcast(register)
    converted = apply("convert", x, dtype=register)
    # Drivers turn `float(flag) * x` into a choice of `x` or 0, which loses a NaN, even if the flag
    # was an integer on the way. They also drop a narrowing that is widened again.
    is_loaded_integer = isinstance(x, Input) and x.dtype.kind in "iu"
    return converted if is_loaded_integer else fence(converted)


def _saturate(x: Tensor, dtype: np.dtype) -> Tensor:
    limits = np.iinfo(dtype)
    too_low, too_high = x < float(limits.min), ~(x < float(limits.max + 1))
    inside = apply("convert", select(too_low | too_high, 0, x), dtype=register_dtype(dtype))
    clamped = select(too_high, limits.max, select(too_low, limits.min, inside))
    return select(apply("is_nan", x), 0, clamped)
