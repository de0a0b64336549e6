"""Variance in one pass, by merging (count, mean, sum of squared deviations) pairwise.

The mean is kept as `pivot + offset`, where the pivot is one of the elements. Differences of
means are then accurate to the data's spread, however far from zero the data lie.
"""

import math
from typing import NamedTuple

import numpy as np

from jaxwgpu.ir.dtypes import F32
from jaxwgpu.ir.reducer import Reducer, State
from jaxwgpu.ir.tensors import Tensor, apply, constant, fence, select

# Elements are scaled by this, so that no difference of finite ones overflows. A mean that is
# not finite then always comes from an element that is not.
_SHRINK = 0.25


class Moments(NamedTuple):
    size: Tensor
    squares: Tensor
    """The sum of squared deviations from the mean; NaN if any element is not finite."""


def _lift(x: Tensor) -> State:
    if x.dtype.kind in "iu":
        # A large integer's low bits would be rounded away, so they start the offset.
        is_large = x > 2**24 if x.dtype.kind == "u" else (x > 2**24) | (x < -(2**24))
        low = select(is_large, x & 0xFF, 0)
        pivot, offset = (x - low).astype(F32), low.astype(F32) * _SHRINK
    else:
        pivot = x if x.dtype.kind == "f" else x.astype(F32)
        offset = constant(0, pivot.dtype)
    return [constant(1, pivot.dtype), pivot * _SHRINK, offset, constant(0, pivot.dtype)]


def _merge(a: State, b: State) -> State:
    (count_a, pivot_a, offset_a, squares_a), (count_b, pivot_b, offset_b, squares_b) = a, b
    has_a, has_b = apply("quick_lt", 0, count_a), apply("quick_lt", 0, count_b)
    count = count_a + count_b
    pivot = select(has_a, pivot_a, pivot_b)
    gap = select(has_b, fence(pivot_b - pivot) + (offset_b - offset_a), 0)
    shift = gap * apply("quick_div", count_b, select(has_b, count, 1))
    return [count, pivot, offset_a + shift, squares_a + squares_b + shift * (gap * count_a)]


def _finish(state: State, _: np.dtype) -> Moments:
    count, pivot, offset, squares = state
    is_finite = apply("is_finite", pivot) & apply("is_finite", offset)
    return Moments(count, select(is_finite, squares * _SHRINK**-2, math.nan))


MOMENTS = Reducer("moments", lambda _: [0, 0, 0, 0], _lift, _merge, _finish)
