"""The rules for JAX's elementwise primitives."""

import math
from collections.abc import Callable

from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.rule import Rule, dtype_of, refuse, wrapping
from jaxwgpu.ir import maths
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.tensors import Tensor, apply, fence, select


def _op(name: str) -> Rule:
    return lambda _, *args: apply(name, *args)


def _not_equal(_: JaxprEqn, x: Tensor, y: Tensor) -> Tensor:
    return apply("is_nan", x) if x is y and x.dtype.kind in "fc" else ~apply("eq", x, y)


def _round(eqn: JaxprEqn, x: Tensor) -> Tensor:
    is_to_even = eqn.params["rounding_method"].name == "TO_NEAREST_EVEN"
    return apply("round", x) if is_to_even else refuse(eqn)


def _shift(eqn: JaxprEqn, x: Tensor, by: Tensor) -> Tensor:
    return maths.shift(eqn.primitive.name, x, by, 8 * dtype_of(eqn.outvars[0]).itemsize)


def _of_floats(function: Callable[..., Tensor]) -> Rule:
    def rule(eqn: JaxprEqn, x: Tensor, *others: Tensor) -> Tensor:
        if x.dtype.kind != "f":
            return refuse(eqn)
        return function(x, *(cast(other, x.dtype) for other in others))

    return rule


def _select_n(_: JaxprEqn, which: Tensor, *cases: Tensor) -> Tensor:
    result = cases[0]
    for number, case in enumerate(cases[1:], 1):
        is_chosen = which if which.dtype.kind == "b" else apply("eq", which, number)
        result = select(is_chosen, case, result)
    return result


_ARITHMETIC: dict[str, Rule] = {
    **{name: _op(name) for name in ("add", "mul", "neg", "abs", "not")},
    "add_any": _op("add"),
    "sub": lambda _, x, y: maths.subtract(x, y),
    "div": lambda _, x, y: maths.divide(x, y),
    "rem": lambda eqn, x, y: maths.remainder(x, y) if x.dtype.kind in "iu" else refuse(eqn),
    **dict.fromkeys(("shift_left", "shift_right_logical", "shift_right_arithmetic"), _shift),
    "square": lambda _, x: x * x,
    "integer_pow": lambda eqn, x: maths.integer_power(x, eqn.params["y"]),
}

ELEMENTWISE: dict[str, Rule] = {
    **{name: wrapping(rule) for name, rule in _ARITHMETIC.items()},
    **{name: _op(name) for name in ("max", "min", "exp", "log", "log1p", "sqrt", "is_finite")},
    **{name: _op(name) for name in ("and", "or", "xor", "eq", "lt", "le", "real", "imag", "conj")},
    "complex": lambda eqn, x, y: apply("complex", x, y) if x.dtype.itemsize == 4 else refuse(eqn),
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
}
