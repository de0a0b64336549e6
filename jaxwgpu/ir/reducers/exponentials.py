"""A weighted sum of exponentials in one pass, kept as `exp(peak) * total` so it cannot overflow.

The results are the largest element of any weight, and that total. Where the peak is not finite,
the total is the plain sum of exponentials: zero, infinite or NaN.
"""

import functools
import math
import operator

import numpy as np

from jaxwgpu.ir.dtypes import same_width
from jaxwgpu.ir.reducer import Reducer, State
from jaxwgpu.ir.tensors import Tensor, apply, fence, select


def _lift(x: Tensor, weight: Tensor | None = None) -> State:
    # Drivers turn a choice of the larger into `max`, which drops NaN, so the total carries it.
    if weight is None:
        return [x, select(apply("is_nan", x), x, 1)]
    x = select(apply("eq", weight, 0), -math.inf, x)
    # Infinite terms of opposite signs must make NaN, not cancel.
    return [x, select(x < math.inf, weight, x * weight)]


def _merge(a: State, b: State) -> State:
    (peak_a, total_a), (peak_b, total_b) = a, b
    b_leads = apply("quick_lt", peak_a, peak_b)
    high, low = select(b_leads, peak_b, peak_a), select(b_leads, peak_a, peak_b)
    # Equal infinities must give 0, not NaN. Fast-math would fold a float comparison away.
    bits = same_width("u", high.dtype)
    gap = select(apply("eq", peak_a.bitcast(bits), peak_b.bitcast(bits)), 0, fence(low - high))
    leading, trailing = select(b_leads, total_b, total_a), select(b_leads, total_a, total_b)
    return [high, leading + trailing * apply("decay", gap)]


def _merge_many(*states: State) -> State:
    """Merge any number of states. Each total is rescaled once, with no choice between two."""
    peaks = [state[0] for state in states]
    peak = functools.reduce(functools.partial(apply, "quick_max"), peaks)
    base = select(apply("is_finite", peak), peak, float(np.finfo(peak.dtype).max))
    terms = (total * apply("decay", fence(x - base)) for x, total in states)
    return [peak, functools.reduce(operator.add, terms)]


def _finish(state: State, _: np.dtype) -> State:
    peak, total = state
    return [peak, select(apply("is_finite", peak), total, total * fence(apply("exp", peak)))]


EXP_SUM = Reducer(
    "exp_sum", lambda _: [-math.inf, 0], _lift, _merge, _finish, kinds="f", merge_many=_merge_many
)
