"""The rules for JAX's primitives that reduce."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.errors import TooLargeError
from jaxwgpu.frontend.rules.common import Destinations, Rule, dtype_of, shape_of, wrapping
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.reducers import AND, ARGMAX, ARGMIN, FLOAT_PRODUCT, MAX, MIN, OR, PRODUCT, SUM, XOR
from jaxwgpu.ir.tensors import Elementwise, Tensor, constant, coordinate


def _reduce(eqn: JaxprEqn, reducer: Reducer, operands: Sequence[Tensor]) -> Sequence[Tensor]:
    axes = eqn.params["axes"]
    full = np.broadcast_shapes(*map(shape_of, eqn.invars))
    compact = np.broadcast_shapes(*(x.shape for x in operands))
    shape = tuple(full[dim] if dim in axes else size for dim, size in enumerate(compact))
    return reducer(*(x.broadcast_to(shape) for x in operands), dims=axes)


def without_axes(x: Tensor, axes: Sequence[int]) -> Tensor:
    return x.reshape(tuple(size for dim, size in enumerate(x.shape) if dim not in axes))


def _lax_reduction(eqn: JaxprEqn, *operands: Tensor, by: Reducer) -> Tensor:
    (result,) = _reduce(eqn, by, operands)
    return without_axes(result, eqn.params["axes"])


def _sum(eqn: JaxprEqn, x: Tensor) -> Tensor:
    """The sum. As in XLA it starts from +0, so negative zeros do not add up to one."""
    total = _lax_reduction(eqn, x, by=SUM)
    is_square = isinstance(x, Elementwise) and x.op == "mul" and x.args[0] is x.args[1]
    is_single = all(shape_of(eqn.invars[0])[axis] == 1 for axis in eqn.params["axes"])
    if is_single or x.dtype.kind not in "fc" or (is_square and x.dtype.kind == "f"):
        return total
    return total + constant(0, x.dtype, opaque=True)


def _product(eqn: JaxprEqn, x: Tensor) -> Tensor:
    return _lax_reduction(eqn, x, by=FLOAT_PRODUCT if x.dtype.kind == "f" else PRODUCT)


def _index(eqn: JaxprEqn, x: Tensor, by: Reducer) -> Tensor:
    (axis,) = eqn.params["axes"]
    shape, dtype = shape_of(eqn.invars[0]), dtype_of(eqn.outvars[0])
    if dtype.itemsize >= 4:  # Whoever asks for fewer bits knows that they wrap.
        require_index_fits(shape[axis], dtype)
    return cast(_lax_reduction(eqn, x, coordinate(shape, axis), by=by), dtype)


def require_index_fits(length: int, dtype: np.dtype) -> None:
    if length - 1 > np.iinfo(dtype).max:
        raise TooLargeError(
            f"An index among {length:,} elements may not fit {dtype}. Use jax.enable_x64()."
        )


def _kept_dimensions(eqn: JaxprEqn, position: int) -> Destinations:
    axes, dims = eqn.params["axes"], range(len(shape_of(eqn.invars[position])))
    keeps_rank = len(shape_of(eqn.outvars[0])) == len(dims)
    kept = dims if keeps_rank else [dim for dim in dims if dim not in axes]
    return [None if dim in axes else kept.index(dim) for dim in dims]


_reducing = partial(Rule, starts_region=True, destinations=_kept_dimensions)
REDUCTIONS = {
    "reduce_sum": _reducing(wrapping(_sum)),
    "reduce_prod": _reducing(wrapping(_product)),
    "reduce_max": _reducing(partial(_lax_reduction, by=MAX), is_exact=True, is_discontinuous=True),
    "reduce_min": _reducing(partial(_lax_reduction, by=MIN), is_exact=True, is_discontinuous=True),
    "reduce_or": _reducing(partial(_lax_reduction, by=OR)),
    "reduce_and": _reducing(partial(_lax_reduction, by=AND)),
    "reduce_xor": _reducing(partial(_lax_reduction, by=XOR)),
    "argmax": _reducing(partial(_index, by=ARGMAX), xla_work="search"),
    "argmin": _reducing(partial(_index, by=ARGMIN), xla_work="search"),
    "jaxwgpu_reducer": _reducing(
        lambda eqn, *args: _reduce(eqn, eqn.params["reducer"], args), is_discontinuous=True
    ),
}
