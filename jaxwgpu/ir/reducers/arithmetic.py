"""Sums and products. Their accuracy comes from the schedule: short serial runs, then a tree."""

from dataclasses import replace

import numpy as np

from jaxwgpu.ir.dtypes import same_width
from jaxwgpu.ir.reducer import Reducer, State, unfinished
from jaxwgpu.ir.tensors import Tensor, apply, fence, select

SUM = Reducer("sum", lambda _: [0], lambda x: [x], lambda a, b: [a[0] + b[0]])
PRODUCT = Reducer(
    "product", lambda _: [1], lambda x: [x], lambda a, b: [a[0] * b[0]], is_repeatable=True
)

# No kernel adds up more elements than the inverse of this, so their scaled sum cannot overflow.
SUM_SCALE = 2.0**-48
# Without the fence, drivers take the factor out of the sum.
SCALED_SUM = replace(SUM, name="scaled_sum", lift=lambda x: [fence(x * SUM_SCALE)], kinds="f")

# Far beyond any float's range, yet two of them add up without wrapping.
MAX_EXPONENT = 2**29


def _format(dtype: np.dtype) -> tuple[int, int]:
    """The bits in a float's mantissa, and the bias of its exponent."""
    return int(np.finfo(dtype).nmant), int(np.finfo(dtype).maxexp) - 1


def _clamp(x: Tensor, most: int) -> Tensor:
    return apply("min", apply("max", x, -most), most)


def _split_exponent(x: Tensor) -> State:
    """`x` as a mantissa in [1, 2) and a power of two. Zero, infinity and NaN stay whole."""
    mantissa, bias = _format(x.dtype)
    bits = x.bitcast(same_width("i", x.dtype))
    field = (bits >> mantissa) & (2 * bias + 1)
    exponent = select((field > 0) & (field < 2 * bias + 1), field - bias, 0)
    return [(bits - (exponent << mantissa)).bitcast(x.dtype), exponent]


def _multiply_split(a: State, b: State) -> State:
    mantissa, carry = _split_exponent(a[0] * b[0])
    return [mantissa, _clamp(a[1] + b[1] + carry, MAX_EXPONENT)]


def _join_exponent(state: State, dtype: np.dtype) -> State:
    mantissa, bias = _format(dtype)
    exponent = _clamp(state[1], 2 * (bias - 1))
    # In two halves, so that each factor is a normal number.
    low, high = (
        ((half + bias) << mantissa).bitcast(dtype) for half in (exponent >> 1, (exponent + 1) >> 1)
    )
    return [fence(state[0] * low) * high]


# The exponent is a separate integer, so no order of merging overflows on the way.
FLOAT_PRODUCT = Reducer(
    "float_product", lambda _: [1, 0], _split_exponent, _multiply_split, _join_exponent, kinds="f"
)
# For shards to merge: the mantissa and the exponent.
SPLIT_PRODUCT = replace(FLOAT_PRODUCT, name="split_product", finish=unfinished)
