"""Elementwise functions of the bits of numbers. `bits` is the width of an integer as stored."""

import math

import numpy as np

from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import U32, same_width
from jaxwgpu.ir.tensors import Tensor, apply, select


def shift(op: str, x: Tensor, by: Tensor, bits: int) -> Tensor:
    """`x` shifted by `op`. Hardware takes the count modulo the width; XLA does not."""
    unsigned = same_width("u", x.dtype)
    is_inside = by.bitcast(unsigned) < bits
    if op == "shift_right_arithmetic":
        spare = 8 * x.dtype.itemsize - bits
        extended = (x << spare).bitcast(same_width("i", x.dtype)) >> spare
        count = select(is_inside, by, bits - 1).bitcast(extended.dtype)
        return (extended >> count).bitcast(x.dtype)
    pattern, count = x.bitcast(unsigned) & (2**bits - 1), by.bitcast(unsigned)
    shifted = pattern << count if op == "shift_left" else pattern >> count
    return select(is_inside, shifted, 0).bitcast(x.dtype)


def count_ones(x: Tensor, bits: int) -> Tensor:
    low, *high = (apply("count_ones", word) for word in _words(x, bits))
    return cast(low + high[0] if high else low, x.dtype)


def count_leading_zeros(x: Tensor, bits: int) -> Tensor:
    low, *high = (apply("bit_length", word) for word in _words(x, bits))
    length = select(high[0] > 0, high[0] + 32, low) if high else low
    return cast(apply("sub", bits, length), x.dtype)


def flip_negatives(bits: Tensor) -> Tensor:
    """Turn signed integers from sign and magnitude into two's complement order, or back."""
    limits = np.iinfo(bits.dtype)
    return bits ^ ((bits >> (limits.bits - 1)) & limits.max)


def total_order(x: Tensor) -> Tensor:
    """Integers that order as floats do in a sort: -NaN, -inf, ..., -0.0, 0.0, ..., inf, NaN."""
    if x.dtype.kind != "f":
        return x
    signed = x.bitcast(same_width("i", x.dtype))
    return select(signed < 0, signed ^ np.iinfo(signed.dtype).max, signed)


def next_after(x: Tensor, towards: Tensor) -> Tensor:
    """The next float after `x`, found on bits: a comparison may take a subnormal for zero."""
    unsigned = same_width("u", x.dtype)
    bits, other = x.bitcast(unsigned), towards.bitcast(unsigned)
    size, other_size = (apply("abs", z).bitcast(unsigned) for z in (x, towards))
    shrinks = (other_size < size) | ~apply("eq", bits ^ size, other ^ other_size)
    moved = select(size > 0, select(shrinks, bits - 1, bits + 1), (other ^ other_size) | 1)
    is_there = apply("eq", bits, other) | apply("eq", size | other_size, 0)
    result = select(is_there, other, moved).bitcast(x.dtype)
    return select(apply("is_nan", x) | apply("is_nan", towards), math.nan, result)


def reduce_precision(x: Tensor, exponent_bits: int, mantissa_bits: int) -> Tensor:
    """Round to a smaller format, with ties to even and no subnormal numbers."""
    target, unsigned = np.finfo(x.dtype), same_width("u", x.dtype)
    size = apply("abs", x).bitcast(unsigned)
    sign_bit = x.bitcast(unsigned) ^ size
    if (spare := target.nmant - mantissa_bits) > 0:
        size = (size + ((size >> spare) & 1) + (2 ** (spare - 1) - 1)) >> spare << spare
    if exponent_bits < target.nexp:
        field, bias, most = size >> target.nmant, target.maxexp - 1, 2 ** (exponent_bits - 1) - 1
        size = select(field > bias - most, size, 0)
        size = select(field > bias + most, (2 * bias + 1) << target.nmant, size)
    return select(apply("is_nan", x), x, (size | sign_bit).bitcast(x.dtype))


def _words(x: Tensor, bits: int) -> list[Tensor]:
    """The 32-bit words of `x`, lowest first, without a narrow integer's extended sign."""
    unsigned = x.bitcast(same_width("u", x.dtype))
    if bits == 64:
        return [cast(unsigned, U32), cast(unsigned >> 32, U32)]
    return [unsigned & (2**bits - 1)]
