"""Elementwise functions that are made of several ops, with XLA's rules at the edges."""

import math

import numpy as np

from jaxwgpu.ir import complexes
from jaxwgpu.ir.dtypes import from_bits, same_width
from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.tensors import (
    Constant,
    Elementwise,
    Reshape,
    Tensor,
    View,
    apply,
    constant,
    fence,
    select,
)


def add(x: Tensor, y: Tensor) -> Tensor:
    # Drivers would fold `x + -x` to 0 even for infinity. Other sums pay nothing for this.
    x, y = (fence(z) if isinstance(z, Elementwise) and z.op == "neg" else z for z in (x, y))
    return x + y


def subtract(x: Tensor, y: Tensor) -> Tensor:
    # Drivers would fold `x - x` to 0 even for infinity, fuse a product into the difference on
    # one side only, and regroup a difference that cancels.
    if x is y and x.dtype.kind == "c":
        return apply("complex", *(subtract(part, part) for part in complexes.parts(x)))
    return fence(fence(x) - apply("other_fence", y)) if x.dtype.kind == "f" else x - y


def divide(x: Tensor, y: Tensor) -> Tensor:
    """`x / y`. Integers truncate, and dividing one by zero sets all its bits."""
    if x.dtype.kind == "f":
        return x / y
    if x.dtype.kind == "c":
        return complexes.divide(x, y)
    quotient = (_magnitude(x) / _magnitude(y)).bitcast(x.dtype)
    signed = select((x < 0) ^ (y < 0), apply("neg", quotient), quotient)
    return select(apply("eq", y, 0), ~constant(0, x.dtype), signed)


def remainder(x: Tensor, y: Tensor) -> Tensor:
    """`x % y` of integers, with the sign of `x`. Some drivers get `%` of negatives wrong."""
    rest = apply("rem", _magnitude(x), _magnitude(y)).bitcast(x.dtype)
    return select(apply("eq", y, 0), x, select(x < 0, apply("neg", rest), rest))


def absolute(x: Tensor) -> Tensor:
    return complexes.absolute(x) if x.dtype.kind == "c" else apply("abs", x)


def sign(x: Tensor) -> Tensor:
    if x.dtype.kind == "c":
        return complexes.sign(x)
    positive = select(x > 0, 1, x)
    return positive if x.dtype.kind == "u" else select(x < 0, -1, positive)


def round_away(x: Tensor) -> Tensor:
    """Round to the nearest whole number, with ties away from zero."""
    size = apply("abs", x)
    whole = fence(apply("floor", size))
    return _with_sign(x, select(apply("quick_lt", size - whole, 0.5), whole, whole + 1))


def logistic(x: Tensor) -> Tensor:
    # A reciprocal is enough: where it underflows, so does the result.
    return apply("quick_div", 1, apply("exp", apply("neg", x)) + 1)


def asinh(x: Tensor) -> Tensor:
    size = apply("abs", x)
    square = size * size
    return _with_sign(x, _log_of_twice(size, size + square / (apply("sqrt", square + 1) + 1)))


def acosh(x: Tensor) -> Tensor:
    excess = fence(x - 1)
    result = _log_of_twice(x, excess + apply("sqrt", excess * (x + 1)))
    return select(x < 1, math.nan, result)


def atanh(x: Tensor) -> Tensor:
    size = apply("abs", x)
    return _with_sign(x, apply("log1p", size * 2 / fence(apply("sub", 1, size))) * 0.5)


def polynomial(x: Tensor, *coefficients: Tensor) -> Tensor:
    """Evaluate a polynomial at `x`. Its coefficients run from the constant term up."""
    result = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        result = result * x + coefficient
    return result


def integer_power(x: Tensor, exponent: int) -> Tensor:
    result = x if exponent else constant(1, x.dtype)
    for bit in bin(abs(exponent))[3:]:
        result = result * result * x if bit == "1" else result * result
    return divide(constant(1, x.dtype), result) if exponent < 0 else result


def power(x: Tensor, y: Tensor) -> Tensor:
    """`x ** y` of floats. The commonest literal exponents take a few instructions, not 100."""
    exponent = known_value(y)
    if exponent is None or float(exponent) not in _SHORT_EXPONENTS:
        return apply("exp2", y) if known_value(x) == 2 else apply("pow", x, y)
    # Unlike a root, a power takes -0.0 and -inf for positive.
    base = select(apply("eq", x, -math.inf), math.inf, select(apply("eq", x, 0), 0, x))
    if exponent in (-0.5, -1.5):
        return integer_power(apply("rsqrt", base), int(-2 * exponent))
    has_root, whole = exponent % 1 != 0, int(abs(exponent))
    factor = base if has_root else x
    # The reciprocal comes first, since a power may underflow where its inverse fits.
    factor = fence(apply("div", 1, factor)) if exponent < 0 else factor
    if not has_root:
        return integer_power(factor, whole)
    root = apply("rsqrt" if exponent < 0 else "sqrt", base)
    return integer_power(factor, whole) * root if whole else root


_SHORT_EXPONENTS = (-2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4)


def known_value(x: Tensor, depth: int = 6) -> np.ndarray | None:
    """The value of every element, if a few ops on constants give it, as a derivative's `y - 1`."""
    if isinstance(x, Constant):
        return from_bits(x.const.bits, x.dtype)
    if isinstance(x, View | Reshape):
        return known_value(x.source, depth)
    if not isinstance(x, Elementwise) or depth == 0:
        return None
    args = [known_value(arg, depth - 1) for arg in x.args]
    if any(arg is None for arg in args):
        return None
    with np.errstate(all="ignore"):
        return OPS[x.op].evaluate(args, x.dtype)


def _log_of_twice(x: Tensor, excess: Tensor) -> Tensor:
    """`log(1 + excess)`, which tends to `log(2 x)`. That serves where `excess` would overflow."""
    is_huge = x > 2.0**60
    logarithm = apply("log1p", select(is_huge, x, excess))
    return logarithm + select(is_huge, constant(math.log(2), x.dtype), 0)


def _with_sign(of: Tensor, size: Tensor) -> Tensor:
    bits = same_width("u", size.dtype)
    sign_bit = of.bitcast(bits) ^ apply("abs", of).bitcast(bits)
    return (apply("abs", size).bitcast(bits) | sign_bit).bitcast(size.dtype)


def _magnitude(x: Tensor) -> Tensor:
    return apply("abs", x).bitcast(same_width("u", x.dtype)) if x.dtype.kind == "i" else x
