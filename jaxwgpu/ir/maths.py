"""Elementwise functions that are made of several ops, with XLA's rules at the edges."""

import math

from jaxwgpu.ir.dtypes import same_width
from jaxwgpu.ir.tensors import Tensor, apply, constant, fence, select


def subtract(x: Tensor, y: Tensor) -> Tensor:
    # Drivers would fold `x - x` to 0 even for infinity, fuse a product into the difference on
    # one side only, and regroup a difference that cancels.
    return fence(fence(x) - fence(y))


def divide(x: Tensor, y: Tensor) -> Tensor:
    """Integers truncate, and dividing one by zero sets all its bits."""
    if x.dtype.kind == "f":
        return x / y
    if x.dtype.kind == "c":
        return _divide_complex(x, y)
    quotient = (_magnitude(x) / _magnitude(y)).bitcast(x.dtype)
    signed = select((x < 0) ^ (y < 0), apply("neg", quotient), quotient)
    return select(apply("eq", y, 0), ~constant(0, x.dtype), signed)


def remainder(x: Tensor, y: Tensor) -> Tensor:
    """Of integers, with the sign of `x`. Some drivers get `%` of negative numbers wrong."""
    rest = apply("rem", _magnitude(x), _magnitude(y)).bitcast(x.dtype)
    return select(apply("eq", y, 0), x, select(x < 0, apply("neg", rest), rest))


def sign(x: Tensor) -> Tensor:
    positive = select(x > 0, 1, x)
    return positive if x.dtype.kind == "u" else select(x < 0, -1, positive)


def integer_power(x: Tensor, exponent: int) -> Tensor:
    result = x if exponent else constant(1, x.dtype)
    for bit in bin(abs(exponent))[3:]:
        result = result * result * x if bit == "1" else result * result
    return divide(constant(1, x.dtype), result) if exponent < 0 else result


def shift(op: str, x: Tensor, by: Tensor, bits: int) -> Tensor:
    """Of an integer of `bits` bits. Hardware takes the count modulo the width; XLA does not."""
    unsigned = same_width("u", x.dtype)
    is_inside = by.bitcast(unsigned) < bits
    if op == "shift_right_arithmetic":
        spare = 8 * x.dtype.itemsize - bits
        extended = (x << spare).bitcast(same_width("i", x.dtype)) >> spare
        return (extended >> select(is_inside, by, bits - 1).bitcast(extended.dtype)).bitcast(
            x.dtype
        )
    own, count = x.bitcast(unsigned) & (2**bits - 1), by.bitcast(unsigned)
    return select(is_inside, own << count if op == "shift_left" else own >> count, 0).bitcast(
        x.dtype
    )


def floor(x: Tensor) -> Tensor:
    nearest = apply("round", x)
    return select(nearest > x, nearest - 1, nearest)


def ceil(x: Tensor) -> Tensor:
    nearest = apply("round", x)
    return _with_sign(x, select(nearest < x, nearest + 1, nearest))


def expm1(x: Tensor) -> Tensor:
    """Near zero, the ratio undoes the error of `exp`."""
    grown = fence(apply("exp", x))
    gain = fence(grown - 1)
    near_zero = select(apply("eq", gain, 0), x, gain * (x / apply("log", grown)))
    return select(apply("abs", x) < 1, near_zero, gain)


def tanh(x: Tensor) -> Tensor:
    loss = expm1(apply("abs", x) * -2)
    return _with_sign(x, loss / (loss + 2))


def atanh(x: Tensor) -> Tensor:
    size = apply("abs", x)
    return _with_sign(x, apply("log1p", size * 2 / fence(apply("sub", 1, size))) * 0.5)


def power(x: Tensor, y: Tensor) -> Tensor:
    """Of floats. The built-in is wrong for negative bases and for 0 to the 0."""
    size = apply("abs", x)
    is_one = apply("eq", y, 0) | apply("eq", size, 1) & ~apply("is_nan", y) | apply("eq", x, 1)
    result = select(is_one, 1, apply("exp", y * apply("log", size)))
    is_whole = apply("eq", floor(y), y)
    is_odd = is_whole & ~apply("eq", floor(y * 0.5), y * 0.5)
    is_undefined = (x < 0) & apply("is_finite", x) & ~is_whole
    return select(is_undefined, math.nan, select(is_odd, _with_sign(x, result), result))


def _with_sign(of: Tensor, size: Tensor) -> Tensor:
    bits = same_width("u", size.dtype)
    sign_bit = of.bitcast(bits) ^ apply("abs", of).bitcast(bits)
    return (apply("abs", size).bitcast(bits) | sign_bit).bitcast(size.dtype)


def _magnitude(x: Tensor) -> Tensor:
    return apply("abs", x).bitcast(same_width("u", x.dtype)) if x.dtype.kind == "i" else x


def _divide_complex(x: Tensor, y: Tensor) -> Tensor:
    """The divisor is scaled first, so that its square neither overflows nor underflows."""
    (a, b), (c, d) = ((apply("real", z), apply("imag", z)) for z in (x, y))
    size = apply("max", apply("abs", c), apply("abs", d))
    p, q = c / size, d / size
    is_real, norm = apply("eq", d, 0), c * p + d * q
    real = select(is_real, a / c, (a * p + b * q) / norm)
    return apply("complex", real, select(is_real, b / c, (b * p - a * q) / norm))
