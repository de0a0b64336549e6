"""Translate a region of a user's code, so that it means what it does in plain JAX.

Our own formulas keep halves in float32. A user's equations round them, one by one. And whatever
is compared must have the same bits in every kernel that computes it, or `x == x.max()` could be
false everywhere.
"""

from collections.abc import Sequence

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.bodies import called_body, holds_reduction
from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.regions.wide import size_of, wide_variables
from jaxwgpu.frontend.rules.common import dtype_of
from jaxwgpu.frontend.rules.movement import MOVEMENT
from jaxwgpu.frontend.translate import translate, translate_equation
from jaxwgpu.ir.casts import before_store, narrow
from jaxwgpu.ir.pinning import pin
from jaxwgpu.ir.tensors import Tensor, apply, fence, unfenced

# One bit of an operand can change these results by a whole step.
_ABRUPT = {
    *("eq", "ne", "lt", "le", "gt", "ge", "eq_to", "lt_to", "le_to"),
    *("sign", "floor", "ceil", "round", "rem"),
    *("reduce_max", "reduce_min", "jaxwgpu_reducer", "bitcast_convert_type"),
}
_EXACT = {*MOVEMENT, "select_n", "neg", "max", "min", "reduce_max", "reduce_min"}


def translate_region(
    body: ClosedJaxpr, *arguments: Tensor, whole: Jaxpr | None = None
) -> list[Tensor]:
    """Give the `whole` that `body` was cut from, if its other parts compute the same values."""
    eqns = (whole or body.jaxpr).eqns
    wide, shifts = wide_variables(eqns), _exponent_shifts(eqns)
    abrupt = list(filter(_is_abrupt, eqns))
    pinned = _leading_to(abrupt, eqns, wide)
    inexact = wide - _leading_to([eqn for eqn in abrupt if id(eqn) not in shifts], eqns, wide)

    def each(eqn: JaxprEqn, *args: Tensor) -> Sequence[Tensor]:
        is_pinned = not pinned.isdisjoint(eqn.outvars)
        if _squares_a_difference(eqn, args):
            args = tuple(map(unfenced, args))
        if eqn.outvars[0] in inexact and _divides_by_fewer(eqn, args):
            results = [args[0] * fence(apply("div", 1, args[1]))]
        else:
            results = translate_equation(eqn, *args)
        if eqn.primitive.name in _EXACT:
            return results
        results = pin(results, args) if is_pinned else results
        return [_rounded(x, var) for x, var in zip(results, eqn.outvars, strict=True)]

    return translate(body, *arguments, each=each)


def _divides_by_fewer(eqn: JaxprEqn, args: Sequence[Tensor]) -> bool:
    """One reciprocal then serves many quotients, as it does in XLA."""
    return eqn.primitive.name == "div" and args[1].dtype.kind == "f" and args[1].size < args[0].size


def _squares_a_difference(eqn: JaxprEqn, args: Sequence[Tensor]) -> bool:
    """A driver can regroup nothing there, so the innermost step of a distance needs no fence."""
    name = eqn.primitive.name
    is_square = name == "square" or (name == "integer_pow" and eqn.params["y"] == 2)
    return is_square and getattr(unfenced(args[0]), "op", None) == "sub"


def _exponent_shifts(eqns: Sequence[JaxprEqn]) -> set[int]:
    """The ids of maxima that keep an `exp` from overflowing. Their last bit cancels."""
    exponents = {
        var for eqn in eqns if eqn.primitive.name == "exp" for var in variables(eqn.invars)
    }
    subtractions = (e for e in eqns if e.primitive.name == "sub" and e.outvars[0] in exponents)
    shifted = {var for eqn in subtractions for var in variables(eqn.invars[:1])}
    maxima = (eqn for eqn in eqns if eqn.primitive.name == "reduce_max")
    return {id(eqn) for eqn in maxima if not shifted.isdisjoint(variables(eqn.invars))}


def _rounded(x: Tensor, var: Var) -> Tensor:
    return narrow(before_store(x, dtype_of(var)), dtype_of(var)) if x.dtype.kind == "f" else x


def _is_abrupt(eqn: JaxprEqn) -> bool:
    if (body := called_body(eqn)) is not None:
        return any(map(_is_abrupt, body.jaxpr.eqns))
    if eqn.primitive.name == "convert_element_type":
        return dtype_of(eqn.outvars[0]).kind in "biu"
    return eqn.primitive.name in _ABRUPT


def _leading_to(ends: Sequence[JaxprEqn], eqns: Sequence[JaxprEqn], wide: set[Var]) -> set[Var]:
    """What `ends` are computed from, as far back as reductions that are computed only once."""
    pinned = {var for eqn in ends for var in variables(eqn.invars)}
    for eqn in reversed(eqns):
        if holds_reduction(eqn):
            largest = max(map(size_of, eqn.invars), default=0)
            pinned -= {v for v in eqn.outvars if v not in wide and size_of(v) < largest}
        if not pinned.isdisjoint(eqn.outvars):
            pinned.update(variables(eqn.invars))
    return pinned
