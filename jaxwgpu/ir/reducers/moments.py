"""The sum of squared deviations in one pass, by merging counts, means and such sums pairwise.

The mean is kept as `pivot + offset`, where the pivot is one of the elements. Differences of
means are then accurate to the data's spread, however far from zero the data lie.

Squares span twice a float's range. Where they may overflow, a second sum has them in a huge unit.
"""

import math
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import same_width
from jaxwgpu.ir.reducer import Reducer, State
from jaxwgpu.ir.tensors import Tensor, apply, constant, fence, select

# Elements are scaled by this, so that no difference of finite ones overflows. A mean that is
# not finite then always comes from an element that is not.
SHRINK = 0.25


def huge_unit(dtype: np.dtype) -> float:
    """A unit in which the squares of 2**48 of the largest deviations add up to a finite number."""
    return 2.0 ** (int(np.finfo(dtype).maxexp) * 3 // 4)


def _lift(x: Tensor, counts: Tensor | None = None) -> State:
    """The state (count, pivot, offset, squares). `x` must be zero where `counts` is false."""
    dtype = same_width("f", x.dtype)
    zero, one = constant(0, dtype), constant(1, dtype)
    pivot, offset = x, zero
    if x.dtype != dtype:
        # A large integer's low bits would be rounded away, so they start the offset.
        exact = 2 ** (int(np.finfo(dtype).nmant) + 1)
        is_large = x > exact if x.dtype.kind == "u" else (x > exact) | (x < -exact)
        low = select(is_large, x & (256**dtype.itemsize // exact - 1), 0)
        pivot, offset = cast(x - low, dtype), cast(low, dtype) * SHRINK
    return [one if counts is None else select(counts, one, zero), pivot * SHRINK, offset, zero]


def _lift_wide(x: Tensor, counts: Tensor | None = None) -> State:
    count, pivot, offset, zero = _lift(x, counts)
    # Without the fence, drivers take a difference first and shrink it afterwards.
    return [count, fence(pivot), offset, zero, zero]


def _merge(a: State, b: State) -> State:
    """Merge two states by Chan's formula. A fifth field is the sum in the huge unit."""
    (count_a, pivot_a, offset_a, squares_a), (count_b, pivot_b, offset_b, squares_b) = a[:4], b[:4]
    has_a, has_b = apply("quick_lt", 0, count_a), apply("quick_lt", 0, count_b)
    count = count_a + count_b
    pivot = select(has_a, pivot_a, pivot_b)
    gap = select(has_b, fence(pivot_b - pivot) + (offset_b - offset_a), 0)
    share = apply("quick_div", count_b, select(has_b, count, 1))
    shift = gap * share
    state = [count, pivot, offset_a + shift, squares_a + squares_b + shift * (gap * count_a)]
    if a[4:]:
        small_gap = fence(gap * (1 / huge_unit(gap.dtype)))
        state.append(a[4] + b[4] + small_gap * small_gap * (share * count_a))
    return state


def _finish(state: State, _dtype: np.dtype) -> State:
    _, pivot, offset, *sums = state
    is_finite = apply("is_finite", pivot + offset)
    return [select(is_finite, squares * SHRINK**-2, math.nan) for squares in sums]


SQUARED_DEVIATIONS = Reducer(
    "squared_deviations", lambda _: [0, 0, 0, 0], _lift, _merge, _finish, kinds="iuf"
)
# It gives the sum as it is, and then in the huge unit.
WIDE_SQUARED_DEVIATIONS = replace(
    SQUARED_DEVIATIONS,
    name="wide_squared_deviations",
    identity=lambda _: [0] * 5,
    lift=_lift_wide,
)
# For shards to merge: the count, the pivot and offset as shrunk, and the finished sums.
MOMENTS = replace(
    WIDE_SQUARED_DEVIATIONS,
    name="moments",
    finish=lambda state, dtype: [*state[:3], *_finish(state, dtype)],
)
