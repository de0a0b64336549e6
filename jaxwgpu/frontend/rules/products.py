"""The rule for `dot_general`: a sum over a product of tensors.

Expanding it in the jaxpr would meet what is meant for a user's own multiplications: halves would be
rounded after each term, and a mask would hide `NaN * 0` in a product of matrices. In XLA it does so
only in a dot of two vectors, or a batch of those, and where nothing is summed.
"""

import math
from collections.abc import Sequence

import jax
import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.rules.common import Rule, dtype_of, largest_size, shape_of, size_of
from jaxwgpu.frontend.rules.xla_work import Work
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.products import masked_product
from jaxwgpu.ir.reducers import SUM
from jaxwgpu.ir.tensors import Tensor

# XLA shares a vector times a matrix among its cores by columns, so a narrow one has a single core.
COLUMNS_PER_CORE = 128

_PRESETS = jax.lax.DotAlgorithmPreset
# Each with the format that it rounds operands to. The others sum in halves, or in several passes.
_OUR_ALGORITHMS = {
    _PRESETS.DEFAULT: None,
    _PRESETS.F32_F32_F32: None,
    _PRESETS.BF16_BF16_F32: np.dtype(jax.numpy.bfloat16),
    _PRESETS.F16_F16_F32: np.dtype(np.float16),
}


def _dot_general(eqn: JaxprEqn, x: Tensor, y: Tensor) -> Tensor:
    precision = eqn.params["precision"]
    is_algorithm = isinstance(precision, jax.lax.DotAlgorithm | jax.lax.DotAlgorithmPreset)
    if is_algorithm and precision not in _OUR_ALGORITHMS:
        raise UnsupportedError(f"jaxwgpu has no kernel for a product by the algorithm {precision}.")
    (x_summed, y_summed), (x_batch, y_batch) = eqn.params["dimension_numbers"]
    x_free, y_free = len(x.shape) - len(x_batch + x_summed), len(y.shape) - len(y_batch + y_summed)
    working = working_dtype(eqn)
    if isinstance(precision, _PRESETS) and (half := _OUR_ALGORITHMS[precision]) is not None:
        x, y, working = cast(x, half), cast(y, half), register_dtype(half)
    left = _aligned(cast(x, working), x_batch, x_summed, after=y_free)
    right = _aligned(cast(y, working), y_batch, y_summed, before=x_free)
    shape = shape_of(eqn.outvars[0])
    lengths, rank = tuple(shape_of(eqn.invars[0])[dim] for dim in x_summed), len(shape)
    may_mask = math.prod(shape[len(x_batch) :]) == 1 or math.prod(lengths) == 1
    masked = masked_product(left, right) if may_mask else None
    terms = left * right if masked is None else masked
    kept = terms.shape[:rank]
    (total,) = SUM(terms.broadcast_to(kept + lengths), dims=range(rank, len(terms.shape)))
    return as_result(eqn, total.reshape(kept))


def as_result(eqn: JaxprEqn, total: Tensor) -> Tensor:
    """The sums in the result's dtype. A half is rounded only by whoever stores or uses it."""
    dtype = dtype_of(eqn.outvars[0])
    return cast(total, dtype if total.dtype.kind in "biu" else register_dtype(dtype))


def working_dtype(eqn: JaxprEqn) -> np.dtype:
    """The dtype of the terms. As in XLA, mixed operands take the result's, and no float narrows."""
    (left, right), result = map(dtype_of, eqn.invars), dtype_of(eqn.outvars[0])
    given, wanted = register_dtype(left), register_dtype(result)
    if left != right:
        return result
    is_narrowing = given.kind == wanted.kind == "f" and given.itemsize > wanted.itemsize
    return given if is_narrowing else wanted


def _aligned(
    x: Tensor, batch: Sequence[int], summed: Sequence[int], before: int = 0, after: int = 0
) -> Tensor:
    """`x` as (batch, free, summed), with ones where the other operand's free dimensions go."""
    free = [dim for dim in range(len(x.shape)) if dim not in (*batch, *summed)]
    sizes = [[x.shape[dim] for dim in dims] for dims in (batch, free, summed)]
    shape = (*sizes[0], *[1] * before, *sizes[1], *[1] * after, *sizes[2])
    return x.transpose([*batch, *free, *summed]).reshape(shape)


def summed_length(eqn: JaxprEqn) -> int:
    """The number of terms in each element of a `dot_general`'s result."""
    (summed, _), _ = eqn.params["dimension_numbers"]
    return math.prod(shape_of(eqn.invars[0])[dim] for dim in summed)


def _is_no_larger_than_an_operand(eqn: JaxprEqn) -> bool:
    """Whether it sums something, and is no product of all pairs, which a kernel might repeat."""
    return summed_length(eqn) > 1 and size_of(eqn.outvars[0]) <= max(map(size_of, eqn.invars))


def _product_work(eqn: JaxprEqn) -> Work:
    """The work on its terms or, for a thin product, the wait for memory."""
    terms = Work("product", size_of(eqn.outvars[0]) * summed_length(eqn))
    waiting = Work("reduction", largest_size(eqn))
    side = max(range(2), key=lambda k: size_of(eqn.invars[k]))
    summed, shape = eqn.params["dimension_numbers"][0][side], shape_of(eqn.invars[side])
    if len(shape) == 2 and tuple(summed) == (0,) and size_of(eqn.outvars[0]) == shape[1]:
        waiting = waiting._replace(most_cores=max(1, shape[1] / COLUMNS_PER_CORE))
    return max(terms, waiting, key=Work.seconds)


# `sharding/layouts.py` lays a product out, since it may move its smaller arrays between devices.
PRODUCTS = {
    "dot_general": Rule(
        _dot_general,
        starts_region=True,
        xla_work=_product_work,
        stores_results=_is_no_larger_than_an_operand,
    )
}
