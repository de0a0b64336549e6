"""Functions of complex numbers, from their parts."""

import math

from jaxwgpu.ir.tensors import Tensor, apply, constant, fence, select


def parts(z: Tensor) -> tuple[Tensor, Tensor]:
    return apply("real", z), apply("imag", z)


def divide(x: Tensor, y: Tensor) -> Tensor:
    """`x / y`. The divisor is scaled first, so that its square neither overflows nor underflows."""
    (a, b), (c, d) = parts(x), parts(y)
    size = apply("max", apply("abs", c), apply("abs", d))
    p, q = (_scaled(part, size) for part in (c, d))
    is_real, norm = apply("eq", d, 0), c * p + d * q
    real = select(is_real, a / c, (a * p + b * q) / norm)
    return apply("complex", real, select(is_real, b / c, (b * p - a * q) / norm))


def _scaled(part: Tensor, size: Tensor) -> Tensor:
    """`part / size`, but ±1 for an infinite part, so that a finite number over an infinity is 0."""
    sign = select(part < 0, -1, constant(1, part.dtype))
    return select(apply("eq", apply("abs", part), math.inf), sign, part / size)


def absolute(z: Tensor) -> Tensor:
    """`abs(z)`. Scaling by a power of two keeps the squares in range, and `abs(5 + 12j)` exact."""
    a, b = (apply("abs", part) for part in parts(z))
    size, one = apply("max", a, b), constant(1, a.dtype)
    is_large, is_small = size > 2.0**40, size < 2.0**-40
    scale = select(is_large, 2.0**-80, select(is_small, 2.0**80, one))
    back = select(is_large, 2.0**80, select(is_small, 2.0**-80, one))
    p, q = fence(a * scale), fence(b * scale)
    is_infinite = apply("eq", a, math.inf) | apply("eq", b, math.inf)
    return select(is_infinite, math.inf, apply("sqrt", p * p + q * q) * back)


def sign(z: Tensor) -> Tensor:
    size = absolute(z)
    return select(apply("eq", size, 0), z, apply("complex", *(part / size for part in parts(z))))


def exp(z: Tensor) -> Tensor:
    """`exp(z)`. A magnitude that overflows is applied in two halves, since a part may still fit."""
    a, b = parts(z)
    is_large = a > 88
    first = apply("precise_exp", select(is_large, a * 0.5, a))
    second = select(is_large, first, 1)
    real, imaginary = (fence(first * apply(name, b)) * second for name in ("cos", "sin"))
    return apply("complex", real, select(apply("eq", b, 0), b, imaginary))
