"""Elementwise functions that are made of several ops, with XLA's rules at the edges."""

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
    """With the sign of `x`. Some drivers get `%` of negative numbers wrong."""
    rest = apply("rem", _magnitude(x), _magnitude(y)).bitcast(x.dtype)
    return select(apply("eq", y, 0), x, select(x < 0, apply("neg", rest), rest))


def sign(x: Tensor) -> Tensor:
    positive = select(x > 0, 1, x)
    return positive if x.dtype.kind == "u" else select(x < 0, -1, positive)


def integer_power(x: Tensor, exponent: int) -> Tensor:
    power = x if exponent else constant(1, x.dtype)
    for bit in bin(abs(exponent))[3:]:
        power = power * power * x if bit == "1" else power * power
    return divide(constant(1, x.dtype), power) if exponent < 0 else power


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
