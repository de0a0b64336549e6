"""A sum of exponentials in one pass, kept as `exp(peak) * total` so that it cannot overflow."""

import math
from typing import NamedTuple

import numpy as np

from jaxwgpu.ir.reducer import Reducer, State
from jaxwgpu.ir.tensors import Tensor, apply, fence, select


class ExpSum(NamedTuple):
    peak: Tensor
    """The largest element."""
    total: Tensor
    """The sum of `exp(x - peak)`, in which an infinite peak's own term counts as 1.
    It is NaN if any element is."""


def _lift(x: Tensor) -> State:
    # Drivers turn a choice of the larger into `max`, which drops NaN, so the total carries it.
    return [x, select(apply("is_nan", x), x, 1)]


def _merge(a: State, b: State) -> State:
    (peak_a, total_a), (peak_b, total_b) = a, b
    b_leads = apply("quick_lt", peak_a, peak_b)
    high, low = select(b_leads, peak_b, peak_a), select(b_leads, peak_a, peak_b)
    # Equal infinities must give 0, not NaN. Fast-math would fold a float comparison away.
    bits = np.dtype(f"u{high.dtype.itemsize}")
    gap = select(apply("eq", peak_a.bitcast(bits), peak_b.bitcast(bits)), 0, fence(low - high))
    leading, trailing = select(b_leads, total_b, total_a), select(b_leads, total_a, total_b)
    return [high, leading + trailing * apply("exp", gap)]


EXP_SUM = Reducer(
    "exp_sum",
    identity=lambda _: [-math.inf, 0],
    lift=_lift,
    merge=_merge,
    finish=lambda state, _: ExpSum(*state),
)
