"""The rules for sorts and `top_k`."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.rules.common import Rule, all_but, dtype_of, largest_size, refuse, shape_of
from jaxwgpu.frontend.rules.indexing import require_indexable
from jaxwgpu.frontend.rules.xla_work import Work
from jaxwgpu.ir import orders
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.sorting import key_of, tying_keys, value_of
from jaxwgpu.ir.tensors import Sorted, Tensor, coordinate, gather, replaced

# In XLA a core sorts whole rows, and this many elements or more.
SORT_SHARE = 2**15


def _at_full_length(eqn: JaxprEqn, dim: int, operands: Sequence[Tensor]) -> tuple[Tensor, ...]:
    length = shape_of(eqn.invars[0])[dim]
    require_indexable(length, "sort {} elements")
    shape = replaced(np.broadcast_shapes(*(x.shape for x in operands)), dim, length)
    return tuple(x.broadcast_to(shape) for x in operands)


def _sort(eqn: JaxprEqn, *operands: Tensor) -> Sequence[Tensor]:
    dim, keys, is_stable = (eqn.params[name] for name in ("dimension", "num_keys", "is_stable"))
    args = _at_full_length(eqn, dim, operands)
    if any(x.dtype.kind == "V" for x in args[:keys]):
        return [refuse(eqn)]
    if args[0].shape[dim] == 1:
        return args
    return [Sorted(x.shape, x.dtype, args, k, dim, keys, is_stable) for k, x in enumerate(args)]


def _top_k(eqn: JaxprEqn, x: Tensor) -> Sequence[Tensor]:
    """The largest and their indices. Unlike in a sort, -0 is below 0, and -NaN is the least."""
    dim, key = eqn.params["axis"], ~key_of(x) if x.dtype.kind != "c" else refuse(eqn)
    words = _at_full_length(eqn, dim, [key, coordinate(shape_of(eqn.invars[0]), dim)])
    key, index = orders.first(words, dim, eqn.params["k"])
    return value_of(~key, x.dtype), cast(index, dtype_of(eqn.outvars[1]))


def _approx_top_k(eqn: JaxprEqn, x: Tensor) -> Sequence[Tensor]:
    """The exact extremes and their indices, as XLA gives on a CPU."""
    dim = eqn.params["reduction_dimension"] % len(x.shape)
    (key,), count = tying_keys(x), shape_of(eqn.outvars[0])[dim]
    key = ~key if eqn.params["is_max_k"] else key
    words = _at_full_length(eqn, dim, [key, coordinate(shape_of(eqn.invars[0]), dim)])
    _, index = orders.first(words, dim, count)
    places = [index if d == dim else coordinate(index.shape, d) for d in range(len(x.shape))]
    return gather(x, places), cast(index, dtype_of(eqn.outvars[1]))


def _sort_work(eqn: JaxprEqn) -> Work:
    size, length = largest_size(eqn), max(1, shape_of(eqn.invars[0])[eqn.params["dimension"]])
    return Work("sort", size * math.log2(length), max(1, size / max(length, SORT_SHARE)))


_ordering = partial(
    Rule,
    starts_region=True,
    xla_work=lambda eqn: Work("top_k", largest_size(eqn), most_cores=1),
    needs_whole_operand=True,
    is_exact=True,
)
ORDERINGS = {
    "sort": _ordering(_sort, xla_work=_sort_work, destinations=all_but("dimension")),
    "top_k": _ordering(_top_k, destinations=all_but("axis")),
    "approx_top_k": _ordering(_approx_top_k, destinations=all_but("reduction_dimension")),
}
