"""Translate a jaxpr to tensors, one equation at a time.

Broadcasts are put off: a tensor keeps size 1 along dimensions in which it does not change,
until a rule needs its full shape. Arithmetic on halves stays in float32; only an explicit
conversion rounds.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.elementwise import ELEMENTWISE
from jaxwgpu.frontend.rule import Rule, dtype_of, refuse, shape_of, wrapping
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import U32, register_dtype
from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.reducers import MAX, MIN, SUM
from jaxwgpu.ir.tensors import Iota, Tensor, constant


def translate(closed: ClosedJaxpr, *arguments: Tensor) -> list[Tensor]:
    jaxpr = closed.jaxpr
    values: dict[Any, Tensor] = dict(zip(jaxpr.invars, arguments, strict=True))
    values.update(zip(jaxpr.constvars, map(_scalar, jaxpr.constvars, closed.consts), strict=True))

    def read(atom: Any) -> Tensor:
        return _scalar(atom, atom.val) if isinstance(atom, Literal) else values[atom]

    for eqn in jaxpr.eqns:
        results = RULES.get(eqn.primitive.name, refuse)(eqn, *map(read, eqn.invars))
        results = [results] if isinstance(results, Tensor) else results
        for var, result in zip(eqn.outvars, results, strict=True):
            leading = (1,) * (len(shape_of(var)) - len(result.shape))
            values[var] = result.reshape(leading + result.shape)
    return [read(atom) for atom in jaxpr.outvars]


def _scalar(atom: Any, value: object) -> Tensor:
    if shape_of(atom):
        raise UnsupportedError("jaxwgpu has no kernel for a function that closes over an array.")
    return constant(value, register_dtype(dtype_of(atom)), opaque=True)


def _iota(eqn: JaxprEqn) -> Tensor:
    along = eqn.params["dimension"]
    shape = tuple(size if dim == along else 1 for dim, size in enumerate(eqn.params["shape"]))
    return cast(Iota(shape, U32, along), eqn.params["dtype"])


def _broadcast_in_dim(eqn: JaxprEqn, x: Tensor) -> Tensor:
    sizes = dict(zip(eqn.params["broadcast_dimensions"], x.shape, strict=True))
    return x.reshape(tuple(sizes.get(dim, 1) for dim in range(len(eqn.params["shape"]))))


def _reshape(eqn: JaxprEqn, x: Tensor) -> Tensor:
    before, after = shape_of(eqn.invars[0]), shape_of(eqn.outvars[0])
    if eqn.primitive.name == "reshape" and eqn.params["dimensions"]:
        return x.broadcast_to(before).transpose(eqn.params["dimensions"]).reshape(after)
    if [size for size in before if size != 1] == [size for size in after if size != 1]:
        sizes = (size for size, full in zip(x.shape, before, strict=True) if full != 1)
        return x.reshape(tuple(1 if full == 1 else next(sizes) for full in after))
    return x.reshape(()) if x.size == 1 else x.broadcast_to(before).reshape(after)


def _reduce(eqn: JaxprEqn, reducer: Reducer, operands: Sequence[Tensor]) -> Sequence[Tensor]:
    axes = eqn.params["axes"]
    full = np.broadcast_shapes(*map(shape_of, eqn.invars))
    compact = np.broadcast_shapes(*(x.shape for x in operands))
    shape = tuple(full[dim] if dim in axes else size for dim, size in enumerate(compact))
    return reducer(*(x.broadcast_to(shape) for x in operands), dims=axes)


def _lax_reduction(reducer: Reducer) -> Rule:
    def rule(eqn: JaxprEqn, x: Tensor) -> Tensor:
        (result,), axes = _reduce(eqn, reducer, [x]), eqn.params["axes"]
        return result.reshape(tuple(n for dim, n in enumerate(result.shape) if dim not in axes))

    return rule


RULES: dict[str, Rule] = {
    **ELEMENTWISE,
    "reduce_sum": wrapping(_lax_reduction(SUM)),
    **dict.fromkeys(("copy", "stop_gradient", "pvary"), lambda _, x: x),
    "iota": _iota,
    "broadcast_in_dim": _broadcast_in_dim,
    "reshape": _reshape,
    "squeeze": _reshape,
    "transpose": lambda eqn, x: x.transpose(eqn.params["permutation"]),
    "reduce_max": _lax_reduction(MAX),
    "reduce_min": _lax_reduction(MIN),
    "reduce_or": _lax_reduction(MAX),
    "reduce_and": _lax_reduction(MIN),
    "jaxwgpu_reducer": lambda eqn, *args: _reduce(eqn, eqn.params["reducer"], args),
    "jit": lambda eqn, *args: translate(eqn.params["jaxpr"], *args),
    "custom_jvp_call": lambda eqn, *args: translate(eqn.params["call_jaxpr"], *args),
}
