"""Division by a divisor that many quotients share, in a few instructions for each.

`x * (1 / d)` would round twice, so `d / d` could be less than 1. Here the reciprocal has two words,
whose sum is exact to 2**-40, and the quotient is rounded once (Brisebarre, Muller and Raina):

    x / d = x * high + x * low

Both words have the sign of `d`, so an infinite `x` stays so, and a larger `x` never gives less.
"""

import numpy as np

from jaxwgpu.ir.dtypes import F32, U32, same_width, to_bits
from jaxwgpu.ir.maths import known_value
from jaxwgpu.ir.tensors import Tensor, apply, constant, fence, select

# A divisor within this many powers of two of overflow or underflow is moved away by as many.
_SCALED_BITS = 32
# The high word lies this many units in the last place below the hardware's reciprocal, which may
# be 2.5 too large.
_MARGIN_ULPS = 3
# Without a fused multiply-add, `d * high` may be rounded down by half a unit. This much more in the
# low word then brings `d / d` back to 1.
_LOW_WORD_BIAS = 1 + 2.0**-16


def reciprocal_scale(divisor: Tensor) -> Tensor:
    """A power of two, usually 1, that keeps `divisor` and its reciprocal far from underflow."""
    dtype, huge = divisor.dtype, _huge(divisor.dtype)
    size = apply("abs", divisor).bitcast(same_width("u", dtype))
    upwards = select(size < to_bits(1 / huge, dtype), 2.0**_SCALED_BITS, constant(1, dtype))
    return select(size > to_bits(huge, dtype), 2.0**-_SCALED_BITS, upwards)


def _huge(dtype: np.dtype) -> float:
    return 2.0 ** (int(np.finfo(dtype).maxexp) - _SCALED_BITS)


def divide_roughly(x: Tensor, divisor: Tensor, *, is_pinned: bool) -> Tensor:
    """`x / divisor` in float32 with two roundings, at any magnitude.

    If it `is_pinned`, it has the same bits in every kernel.
    """
    if _is_moderate_constant(divisor):
        product = x * fence(apply("div", 1, divisor))
        return fence(product) if is_pinned else product
    scale = reciprocal_scale(divisor)
    product = x * fence(apply("div", 1, fence(divisor * scale)))
    # Adding -0 also keeps a driver from scaling the reciprocal first, and is free in a fused add.
    return (fence(product) if is_pinned else product + constant(-0.0, F32, opaque=True)) * scale


def _is_moderate_constant(divisor: Tensor) -> bool:
    known = known_value(divisor)
    return known is not None and bool(1 / _huge(F32) < abs(known) < _huge(F32))


def divide_by_shared(x: Tensor, divisor: Tensor) -> Tensor:
    """`x / divisor` in float32, with nearly all the work done once for each divisor."""
    if _is_moderate_constant(divisor):
        is_power_of_two = abs(np.frexp(known_value(divisor) or 0)[0]) == 0.5
        if is_power_of_two:
            return divide_roughly(x, divisor, is_pinned=False)
        return _times_two_words(x, divisor)
    scale = reciprocal_scale(divisor)
    return _times_two_words(x, fence(divisor * scale)) * scale


def _times_two_words(x: Tensor, divisor: Tensor) -> Tensor:
    """`x` times the two-word reciprocal of a `divisor` that is far from overflow and underflow."""
    rough = fence(apply("reciprocal", divisor))
    is_ordinary = apply("is_finite", rough) & apply("is_finite", divisor)
    high = select(is_ordinary, (rough.bitcast(U32) - _MARGIN_ULPS).bitcast(F32), rough)
    # `1 - high * divisor` from halves, whose products are exact with or without a fused add.
    shortfall = constant(1, F32)
    for high_half in _halves(high):
        for divisor_half in _halves(divisor):
            shortfall = fence(shortfall - high_half * divisor_half)
    low = select(is_ordinary, fence(shortfall * _LOW_WORD_BIAS) * rough, rough)
    return x * high + fence(x * low)


def _halves(x: Tensor) -> tuple[Tensor, Tensor]:
    """The leading twelve bits of a float32, and the rest."""
    head = (x.bitcast(U32) & 0xFFFFF000).bitcast(F32)
    return head, fence(x - head)
