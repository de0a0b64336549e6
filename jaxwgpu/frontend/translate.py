"""Translate a jaxpr to tensors, one equation at a time.

Broadcasts are put off: a tensor keeps size 1 along dimensions in which it does not change,
until a rule needs its full shape.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax.extend.core import Jaxpr, JaxprEqn, Literal

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.ir.dtypes import STORAGE, register_dtype
from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.reducers import MAX, MIN, SUM
from jaxwgpu.ir.tensors import Shape, Tensor, apply, constant, fence, select

Rule = Callable[..., Tensor | Sequence[Tensor]]
"""Takes the equation, then its operands."""


def translate(jaxpr: Jaxpr, *arguments: Tensor) -> list[Tensor]:
    values: dict[Any, Tensor] = dict(zip(jaxpr.invars, arguments, strict=True))

    def read(atom: Any) -> Tensor:
        return _literal(atom) if isinstance(atom, Literal) else values[atom]

    for eqn in jaxpr.eqns:
        if eqn.primitive.name not in RULES:
            raise UnsupportedError(f"jaxwgpu has no kernel for `{eqn.primitive.name}`.")
        results = RULES[eqn.primitive.name](eqn, *map(read, eqn.invars))
        results = [results] if isinstance(results, Tensor) else results
        for var, result in zip(eqn.outvars, results, strict=True):
            values[var] = result.reshape(
                (1,) * (len(_shape(var)) - len(result.shape)) + result.shape
            )
    return [read(atom) for atom in jaxpr.outvars]


def register_dtype_of(dtype: Any) -> np.dtype:
    if dtype not in STORAGE:
        raise UnsupportedError(f"jaxwgpu has no kernels for {dtype}. Convert to float32.")
    return register_dtype(dtype)


def _shape(atom: Any) -> Shape:
    return atom.aval.shape


def _literal(literal: Any) -> Tensor:
    return constant(literal.val, register_dtype_of(literal.aval.dtype), opaque=True)


def _op(name: str, *, swapped: bool = False) -> Rule:
    return lambda _, *args: apply(name, *(reversed(args) if swapped else args))


def _integer_pow(eqn: JaxprEqn, x: Tensor) -> Tensor:
    exponent = eqn.params["y"]
    power = x if exponent else constant(1, x.dtype)
    for bit in bin(abs(exponent))[3:]:
        power = power * power * x if bit == "1" else power * power
    return 1 / power if exponent < 0 else power


def _select_n(_: JaxprEqn, which: Tensor, *cases: Tensor) -> Tensor:
    result = cases[0]
    for number, case in enumerate(cases[1:], 1):
        result = select(
            which if which.dtype.kind == "b" else apply("eq", which, number), case, result
        )
    return result


def _broadcast_in_dim(eqn: JaxprEqn, x: Tensor) -> Tensor:
    sizes = dict(zip(eqn.params["broadcast_dimensions"], x.shape, strict=True))
    return x.reshape(tuple(sizes.get(dim, 1) for dim in range(len(eqn.params["shape"]))))


def _reshape(eqn: JaxprEqn, x: Tensor) -> Tensor:
    before, after = _shape(eqn.invars[0]), _shape(eqn.outvars[0])
    if order := eqn.params.get("dimensions") if eqn.primitive.name == "reshape" else None:
        return x.broadcast_to(before).transpose(order).reshape(after)
    if [size for size in before if size != 1] == [size for size in after if size != 1]:
        sizes = (size for size, full in zip(x.shape, before, strict=True) if full != 1)
        return x.reshape(tuple(1 if full == 1 else next(sizes) for full in after))
    return x.broadcast_to(before).reshape(after) if math.prod(x.shape) != 1 else x.reshape(())


def _reduction(reducer: Reducer[Tensor]) -> Rule:
    def rule(eqn: JaxprEqn, x: Tensor) -> Tensor:
        axes, full = eqn.params["axes"], _shape(eqn.invars[0])
        shape = tuple(full[dim] if dim in axes else size for dim, size in enumerate(x.shape))
        kept = tuple(size for dim, size in enumerate(shape) if dim not in axes)
        return reducer(x.broadcast_to(shape), axes).reshape(kept)

    return rule


def _call(eqn: JaxprEqn, *args: Tensor) -> list[Tensor]:
    body = eqn.params["jaxpr"]
    if body.consts:
        raise UnsupportedError("jaxwgpu has no kernel for a call that holds constant arrays.")
    return translate(body.jaxpr, *args)


RULES: dict[str, Rule] = {
    **{name: _op(name) for name in ("add", "mul", "div", "neg", "max", "min", "exp")},
    **{name: _op(name) for name in ("sqrt", "and", "or", "xor", "not", "is_finite")},
    **{name: _op(name) for name in ("eq", "lt", "le")},
    "add_any": _op("add"),
    # Drivers would fold `x - x` to 0 even for infinity, and regroup a difference that cancels.
    "sub": lambda _, x, y: fence(fence(x) - y),
    "gt": _op("lt", swapped=True),
    "ge": _op("le", swapped=True),
    "ne": lambda _, x, y: ~apply("eq", x, y),
    "square": lambda _, x: x * x,
    "integer_pow": _integer_pow,
    "select_n": _select_n,
    "convert_element_type": lambda eqn, x: x.astype(register_dtype_of(eqn.params["new_dtype"])),
    **dict.fromkeys(("copy", "stop_gradient", "pvary"), lambda _, x: x),
    "broadcast_in_dim": _broadcast_in_dim,
    "reshape": _reshape,
    "squeeze": _reshape,
    "transpose": lambda eqn, x: x.transpose(eqn.params["permutation"]),
    "reduce_sum": _reduction(SUM),
    "reduce_max": _reduction(MAX),
    "reduce_min": _reduction(MIN),
    "reduce_or": _reduction(MAX),
    "reduce_and": _reduction(MIN),
    "jit": _call,
}
