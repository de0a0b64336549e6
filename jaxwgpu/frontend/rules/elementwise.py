"""The rules for JAX's elementwise primitives."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.rules.common import (
    Rule,
    Translation,
    dtype_of,
    refuse,
    same_dimensions,
    wrapping,
)
from jaxwgpu.ir import bitwise, complexes, maths
from jaxwgpu.ir.casts import cast, narrow
from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.tensors import Tensor, apply, fence, select


def _op(eqn: JaxprEqn, *args: Tensor) -> Tensor:
    """The op that has the primitive's name."""
    lacks_kernel = OPS[eqn.primitive.name].is_32_bit and args[0].dtype.itemsize > 4
    return refuse(eqn) if lacks_kernel else apply(eqn.primitive.name, *args)


def _of_floats(function: Callable[..., Tensor]) -> Translation:
    def translation(eqn: JaxprEqn, x: Tensor, *others: Tensor) -> Tensor:
        if x.dtype.kind != "f":
            return refuse(eqn)
        return function(x, *(cast(other, x.dtype) for other in others))

    return translation


def _of_bits(function: Callable[[Tensor, int], Tensor]) -> Translation:
    return lambda eqn, x: function(x, 8 * dtype_of(eqn.outvars[0]).itemsize)


def _in_total_order(name: str) -> Translation:
    return lambda _, x, y: apply(name, bitwise.total_order(x), bitwise.total_order(y))


def _is_half(dtype: np.dtype) -> bool:
    """Whether it is a 16-bit float, whose register has another layout and loses a NaN's bits."""
    return register_dtype(dtype).kind == "f" and dtype.itemsize == 2


def _multiply(eqn: JaxprEqn, x: Tensor, y: Tensor) -> Tensor:
    if eqn.params.get("out_dtype") is not None:
        x, y = (cast(z, dtype_of(eqn.outvars[0])) for z in (x, y))
    return x * y


def _remainder(eqn: JaxprEqn, x: Tensor, y: Tensor) -> Tensor:
    if x.dtype.kind in "iu":
        return maths.remainder(x, y)
    return apply("remainder", x, y) if x.dtype.itemsize == 4 else refuse(eqn)


def _exp(eqn: JaxprEqn, x: Tensor) -> Tensor:
    if x.dtype.kind == "c":
        return complexes.exp(x)
    accuracy = eqn.params.get("accuracy")
    is_default = accuracy is None or getattr(accuracy, "name", "") == "DEFAULT"
    return apply("exp" if is_default else "precise_exp", x)


def _not_equal(_: JaxprEqn, x: Tensor, y: Tensor) -> Tensor:
    return apply("is_nan", x) if x is y and x.dtype.kind in "fc" else ~apply("eq", x, y)


def _round(eqn: JaxprEqn, x: Tensor) -> Tensor:
    is_to_even = eqn.params["rounding_method"].name == "TO_NEAREST_EVEN"
    return apply("round", x) if is_to_even else maths.round_away(x)


def _shift(eqn: JaxprEqn, x: Tensor, by: Tensor) -> Tensor:
    return bitwise.shift(eqn.primitive.name, x, by, 8 * dtype_of(eqn.outvars[0]).itemsize)


def _bitcast(eqn: JaxprEqn, x: Tensor) -> Tensor:
    old, new = dtype_of(eqn.invars[0]), dtype_of(eqn.outvars[0])
    if _is_half(new) and old == "uint16":  # As random numbers are made.
        return apply(f"{new}_of_bits", x)
    if old.itemsize != new.itemsize or _is_half(old) or _is_half(new):
        return refuse(eqn)
    return narrow(x.bitcast(register_dtype(new)), new)


def _next_after(eqn: JaxprEqn, x: Tensor, towards: Tensor) -> Tensor:
    return refuse(eqn) if _is_half(dtype_of(eqn.outvars[0])) else bitwise.next_after(x, towards)


def _reduce_precision(eqn: JaxprEqn, x: Tensor) -> Tensor:
    dtype = dtype_of(eqn.outvars[0])
    exponent_bits, mantissa_bits = eqn.params["exponent_bits"], eqn.params["mantissa_bits"]
    if exponent_bits >= jnp.finfo(dtype).nexp and mantissa_bits >= jnp.finfo(dtype).nmant:
        return fence(narrow(x, dtype))
    if _is_half(dtype):
        return refuse(eqn)
    return bitwise.reduce_precision(x, exponent_bits, mantissa_bits)


def _select_n(_: JaxprEqn, which: Tensor, *cases: Tensor) -> Tensor:
    """The case that `which` names, or the nearest if that is out of range, as in XLA."""
    if (known := maths.known_value(which)) is not None:
        return cases[min(max(int(known), 0), len(cases) - 1)]
    result = cases[0]
    for before, case in enumerate(cases[1:]):
        result = select(which if which.dtype.kind == "b" else which > before, case, result)
    return result


_ARITHMETIC: dict[str, Translation] = {
    **dict.fromkeys(("neg", "not"), _op),
    **dict.fromkeys(("add", "add_any"), lambda _, x, y: maths.add(x, y)),
    "sub": lambda _, x, y: maths.subtract(x, y),
    "mul": _multiply,
    "div": lambda _, x, y: maths.divide(x, y),
    "rem": _remainder,
    "abs": lambda _, x: maths.absolute(x),
    **dict.fromkeys(("shift_left", "shift_right_logical", "shift_right_arithmetic"), _shift),
    "square": lambda _, x: x * x,
    "integer_pow": lambda eqn, x: maths.integer_power(x, eqn.params["y"]),
    "polynomial": lambda _, *args: maths.polynomial(*args),
    "fmuladd": lambda _, x, y, z: x * y + z,
}

_SAME_NAME = (
    *("max", "min", "floor", "ceil", "is_finite", "and", "or", "xor", "eq", "lt", "le"),
    *("sqrt", "rsqrt", "cbrt", "exp2", "expm1", "log", "log2", "log1p"),
    *("erf", "erfc", "erf_inv", "lgamma", "digamma", "bessel_i0e", "bessel_i1e"),
    *("sinpi", "cospi"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
    *("real", "imag", "conj"),
)

_TRANSLATIONS: dict[str, Translation] = {
    **{name: wrapping(translation) for name, translation in _ARITHMETIC.items()},
    **dict.fromkeys(_SAME_NAME, _op),
    "complex": lambda eqn, x, y: apply("complex", x, y) if x.dtype.itemsize == 4 else refuse(eqn),
    "gt": lambda _, x, y: apply("lt", y, x),
    "ge": lambda _, x, y: apply("le", y, x),
    "ne": _not_equal,
    **{f"{name}_to": _in_total_order(name) for name in ("eq", "lt", "le")},
    **{name: _of_floats(getattr(maths, name)) for name in ("asinh", "acosh", "atanh", "logistic")},
    "exp": _exp,
    "pow": _of_floats(maths.power),
    "one_minus_square": _of_floats(lambda x: fence(apply("sub", 1, x)) * fence(x + 1)),
    "sign": lambda _, x: maths.sign(x),
    "round": _round,
    "clamp": lambda _, low, x, high: apply("min", apply("max", x, low), high),
    "select_n": _select_n,
    "population_count": _of_bits(bitwise.count_ones),
    "clz": _of_bits(bitwise.count_leading_zeros),
    "nextafter": _next_after,
    "reduce_precision": _reduce_precision,
    "bitcast_convert_type": _bitcast,
    "convert_element_type": lambda eqn, x: cast(x, eqn.params["new_dtype"]),
    "name": lambda _, x: x,
    "optimization_barrier": lambda eqn, x, *more: refuse(eqn) if more else apply("keep", x),
}
_EXACT = ("select_n", "neg", "max", "min")
_DISCONTINUOUS = (
    *("eq", "ne", "lt", "le", "gt", "ge", "eq_to", "lt_to", "le_to"),
    *("sign", "floor", "ceil", "round", "rem", "bitcast_convert_type"),
)
_VECTOR_FUNCTIONS = (
    *("exp", "exp2", "log", "tanh", "logistic", "div", "sqrt", "rsqrt", "erf", "sin", "cos"),
)
_SCALAR_FUNCTIONS = (
    *("pow", "log1p", "expm1", "cbrt", "rem", "erfc", "erf_inv", "lgamma", "digamma"),
    *("tan", "asin", "acos", "atan", "atan2", "sinh", "cosh"),
)
_XLA_WORK = dict.fromkeys(_VECTOR_FUNCTIONS, "vector function")
_XLA_WORK |= dict.fromkeys(_SCALAR_FUNCTIONS, "scalar function")

ELEMENTWISE = {
    name: Rule(
        translation,
        xla_work=_XLA_WORK.get(name, "arithmetic"),
        is_fused_by_xla=True,
        destinations=same_dimensions,
        is_exact=name in _EXACT,
        is_discontinuous=name in _DISCONTINUOUS,
    )
    for name, translation in _TRANSLATIONS.items()
}
