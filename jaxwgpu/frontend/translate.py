"""Translate a jaxpr to tensors, one equation at a time.

Broadcasts are put off: a tensor keeps size 1 along dimensions in which it does not change,
until a rule needs its full shape. Arithmetic on halves stays in float32; only an explicit
conversion rounds.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.ir import maths
from jaxwgpu.ir.casts import cast, narrow
from jaxwgpu.ir.dtypes import U32, register_dtype
from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.reducers import MAX, MIN, SUM
from jaxwgpu.ir.tensors import Iota, Shape, Tensor, apply, constant, fence, select

Rule = Callable[..., Tensor | Sequence[Tensor]]
"""Takes the equation, then its operands."""


def translate(closed: ClosedJaxpr, *arguments: Tensor) -> list[Tensor]:
    jaxpr = closed.jaxpr
    values: dict[Any, Tensor] = dict(zip(jaxpr.invars, arguments, strict=True))
    values.update(zip(jaxpr.constvars, map(_scalar, jaxpr.constvars, closed.consts), strict=True))

    def read(atom: Any) -> Tensor:
        return _scalar(atom, atom.val) if isinstance(atom, Literal) else values[atom]

    for eqn in jaxpr.eqns:
        results = RULES.get(eqn.primitive.name, _refuse)(eqn, *map(read, eqn.invars))
        results = [results] if isinstance(results, Tensor) else results
        for var, result in zip(eqn.outvars, results, strict=True):
            leading = (1,) * (len(_shape(var)) - len(result.shape))
            values[var] = result.reshape(leading + result.shape)
    return [read(atom) for atom in jaxpr.outvars]


def _refuse(eqn: JaxprEqn, *_: Tensor) -> Tensor:
    raise UnsupportedError(f"jaxwgpu has no kernel for `{eqn.primitive.name}`.")


def _shape(atom: Any) -> Shape:
    return atom.aval.shape


def _dtype(atom: Any) -> np.dtype:
    return atom.aval.dtype


def _scalar(atom: Any, value: object) -> Tensor:
    if _shape(atom):
        raise UnsupportedError("jaxwgpu has no kernel for a function that closes over an array.")
    return constant(value, register_dtype(_dtype(atom)), opaque=True)


def _op(name: str) -> Rule:
    return lambda _, *args: apply(name, *args)


def _wrapping(rule: Rule) -> Rule:
    """Arithmetic that may leave the range of a narrow integer."""

    def wrapped(eqn: JaxprEqn, *args: Tensor) -> Tensor:
        result = rule(eqn, *args)
        assert isinstance(result, Tensor)
        return narrow(result, _dtype(eqn.outvars[0])) if result.dtype.kind in "iu" else result

    return wrapped


def _not_equal(_: JaxprEqn, x: Tensor, y: Tensor) -> Tensor:
    return apply("is_nan", x) if x is y and x.dtype.kind in "fc" else ~apply("eq", x, y)


def _round(eqn: JaxprEqn, x: Tensor) -> Tensor:
    is_to_even = eqn.params["rounding_method"].name == "TO_NEAREST_EVEN"
    return apply("round", x) if is_to_even else _refuse(eqn)


def _shift(eqn: JaxprEqn, x: Tensor, by: Tensor) -> Tensor:
    return maths.shift(eqn.primitive.name, x, by, 8 * _dtype(eqn.outvars[0]).itemsize)


def _of_floats(function: Callable[..., Tensor]) -> Rule:
    def rule(eqn: JaxprEqn, x: Tensor, *others: Tensor) -> Tensor:
        if x.dtype.kind != "f":
            return _refuse(eqn)
        return function(x, *(cast(other, x.dtype) for other in others))

    return rule


def _select_n(_: JaxprEqn, which: Tensor, *cases: Tensor) -> Tensor:
    result = cases[0]
    for number, case in enumerate(cases[1:], 1):
        is_chosen = which if which.dtype.kind == "b" else apply("eq", which, number)
        result = select(is_chosen, case, result)
    return result


def _iota(eqn: JaxprEqn) -> Tensor:
    along = eqn.params["dimension"]
    shape = tuple(size if dim == along else 1 for dim, size in enumerate(eqn.params["shape"]))
    return cast(Iota(shape, U32, along), eqn.params["dtype"])


def _broadcast_in_dim(eqn: JaxprEqn, x: Tensor) -> Tensor:
    sizes = dict(zip(eqn.params["broadcast_dimensions"], x.shape, strict=True))
    return x.reshape(tuple(sizes.get(dim, 1) for dim in range(len(eqn.params["shape"]))))


def _reshape(eqn: JaxprEqn, x: Tensor) -> Tensor:
    before, after = _shape(eqn.invars[0]), _shape(eqn.outvars[0])
    if eqn.primitive.name == "reshape" and eqn.params["dimensions"]:
        return x.broadcast_to(before).transpose(eqn.params["dimensions"]).reshape(after)
    if [size for size in before if size != 1] == [size for size in after if size != 1]:
        sizes = (size for size, full in zip(x.shape, before, strict=True) if full != 1)
        return x.reshape(tuple(1 if full == 1 else next(sizes) for full in after))
    return x.reshape(()) if x.size == 1 else x.broadcast_to(before).reshape(after)


def _reduce(eqn: JaxprEqn, reducer: Reducer, operands: Sequence[Tensor]) -> Sequence[Tensor]:
    axes = eqn.params["axes"]
    full = np.broadcast_shapes(*map(_shape, eqn.invars))
    compact = np.broadcast_shapes(*(x.shape for x in operands))
    shape = tuple(full[dim] if dim in axes else size for dim, size in enumerate(compact))
    return reducer(*(x.broadcast_to(shape) for x in operands), dims=axes)


def _lax_reduction(reducer: Reducer) -> Rule:
    def rule(eqn: JaxprEqn, x: Tensor) -> Tensor:
        (result,), axes = _reduce(eqn, reducer, [x]), eqn.params["axes"]
        return result.reshape(tuple(n for dim, n in enumerate(result.shape) if dim not in axes))

    return rule


_ARITHMETIC: dict[str, Rule] = {
    **{name: _op(name) for name in ("add", "mul", "neg", "abs", "not")},
    "add_any": _op("add"),
    "sub": lambda _, x, y: maths.subtract(x, y),
    "div": lambda _, x, y: maths.divide(x, y),
    "rem": lambda eqn, x, y: maths.remainder(x, y) if x.dtype.kind in "iu" else _refuse(eqn),
    **dict.fromkeys(("shift_left", "shift_right_logical", "shift_right_arithmetic"), _shift),
    "square": lambda _, x: x * x,
    "integer_pow": lambda eqn, x: maths.integer_power(x, eqn.params["y"]),
    "reduce_sum": _lax_reduction(SUM),
}

RULES: dict[str, Rule] = {
    **{name: _wrapping(rule) for name, rule in _ARITHMETIC.items()},
    **{name: _op(name) for name in ("max", "min", "exp", "log", "log1p", "sqrt", "is_finite")},
    **{name: _op(name) for name in ("and", "or", "xor", "eq", "lt", "le", "real", "imag", "conj")},
    "complex": lambda eqn, x, y: apply("complex", x, y) if x.dtype.itemsize == 4 else _refuse(eqn),
    "gt": lambda _, x, y: apply("lt", y, x),
    "ge": lambda _, x, y: apply("le", y, x),
    "ne": _not_equal,
    **{
        name: _of_floats(getattr(maths, name))
        for name in ("floor", "ceil", "expm1", "tanh", "atanh")
    },
    "pow": _of_floats(maths.power),
    "exp2": _of_floats(lambda x: apply("exp", x * math.log(2))),
    "logistic": _of_floats(lambda x: apply("div", 1, apply("exp", apply("neg", x)) + 1)),
    "rsqrt": _of_floats(lambda x: apply("div", 1, apply("sqrt", x))),
    "one_minus_square": _of_floats(lambda x: fence(apply("sub", 1, x)) * fence(x + 1)),
    "sign": lambda _, x: maths.sign(x),
    "round": _round,
    "clamp": lambda _, low, x, high: apply("min", apply("max", x, low), high),
    "select_n": _select_n,
    "convert_element_type": lambda eqn, x: cast(x, eqn.params["new_dtype"]),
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
