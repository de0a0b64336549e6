"""Translate a region of a user's code, so that it means what it does in plain JAX.

Our own formulas keep halves in float32. A user's equations round them, one by one. And whatever
is compared must have the same bits in every kernel that computes it, or `x == x.max()` could be
false everywhere.

The scores of a softmax need less. They are fenced from the sum that makes each onwards, but that
sum is left as the serial chain that it is, since a fence in it would cost as much as the chain.
"""

from collections.abc import Sequence

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.bodies import called_body, holds_reduction, runs_as_control
from jaxwgpu.frontend.flatten import Atom, variables
from jaxwgpu.frontend.regions.last_bits import inexact_anyway
from jaxwgpu.frontend.regions.one_pass import OnePass, find_exp_sums
from jaxwgpu.frontend.regions.wide import size_of, wide_variables
from jaxwgpu.frontend.rules.common import dtype_of
from jaxwgpu.frontend.rules.control import translate_control
from jaxwgpu.frontend.rules.indexing import GATHERS
from jaxwgpu.frontend.rules.movement import MOVEMENT
from jaxwgpu.frontend.rules.ordering import ORDERINGS
from jaxwgpu.frontend.translate import scalar, translate, translate_equation
from jaxwgpu.ir import maths
from jaxwgpu.ir.casts import before_store, narrow
from jaxwgpu.ir.dtypes import F32
from jaxwgpu.ir.pinning import pin
from jaxwgpu.ir.products import multiply
from jaxwgpu.ir.quotients import divide_by_shared, divide_roughly
from jaxwgpu.ir.sorting import resolve
from jaxwgpu.ir.tensors import Elementwise, Tensor, apply, fence, unfenced

# One bit of an operand can change these results by a whole step.
_ABRUPT = {
    *("eq", "ne", "lt", "le", "gt", "ge", "eq_to", "lt_to", "le_to"),
    *("sign", "floor", "ceil", "round", "rem"),
    *("reduce_max", "reduce_min", "jaxwgpu_reducer", "bitcast_convert_type"),
    *("scatter-max", "scatter-min", "cummax", "cummin", "reduce_window_max", "reduce_window_min"),
}
_SCALINGS = ("mul", "exp")
_CHAINS = ("reduce_sum", "dot_general")
_EXACT = {*MOVEMENT, *GATHERS, "select_n", "neg", "max", "min", "reduce_max", "reduce_min"}
_EXACT |= {*ORDERINGS, "cummax", "cummin", "reduce_window_max", "reduce_window_min"}
_EXACT |= {"scatter", "scatter-max", "scatter-min", "dynamic_update_slice"}


def translate_region(
    body: ClosedJaxpr, *arguments: Tensor, whole: Jaxpr | None = None
) -> list[Tensor]:
    """Give the `whole` that `body` was cut from, if its other parts compute the same values."""
    eqns = (whole or body.jaxpr).eqns
    wide, shifts, sums = wide_variables(eqns), _exponent_shifts(eqns), find_exp_sums(body.jaxpr)
    compared = [eqn for eqn in eqns if _is_abrupt(eqn) and id(eqn) not in shifts]
    pinned, scores = _leading_to(compared, eqns, wide), set[Var]()
    once = {id(own.peak) for own in sums if own.is_alone and not own.is_weighted}
    for peak in (eqn for eqn in eqns if id(eqn) in shifts - once):
        size = size_of(peak.invars[0])
        scores.update(var for var in _leading_to([peak], eqns, wide) if size_of(var) <= size)
    rough = inexact_anyway(whole or body.jaxpr, wide, shifts)
    one_pass, seen = OnePass(sums), dict[Var, Tensor]()

    def read(atom: Atom) -> Tensor:
        return seen[atom] if isinstance(atom, Var) else scalar(atom, atom.val)

    def each(eqn: JaxprEqn, *args: Tensor) -> Sequence[Tensor]:
        seen.update((x, arg) for x, arg in zip(eqn.invars, args, strict=True) if isinstance(x, Var))
        if runs_as_control(eqn):
            return translate_control(eqn, args, translate_region)
        result = eqn.outvars[0]
        is_free = result in wide and result not in pinned
        if eqn.primitive.name in (_SCALINGS if is_free else ()) or _is_square(eqn):
            args = tuple(map(_bare_difference, args))
        if is_free and result not in scores and eqn.primitive.name == "mul":
            args = _doubling_the_smaller(*args)
        if (found := one_pass(eqn, read)) is not None:
            results = [found]
        elif is_free and _divides_by_fewer(eqn, args):
            x, divisor = _bare_difference(args[0]), args[1]
            if result in rough:
                return [_rounded(divide_roughly(x, divisor, is_pinned=result in scores), result)]
            results = [divide_by_shared(x, divisor)]
        elif is_free and (divisor := _inverted(eqn, args)) is not None:
            results = [fence(apply("reciprocal", fence(divisor)))]
        elif _multiplies_floats(eqn, args):
            results = [multiply(*args)]
        else:
            results = translate_equation(eqn, *args)
        if eqn.primitive.name in _EXACT:
            return results
        if result in scores and result not in pinned and eqn.primitive.name in _CHAINS:
            results = list(map(fence, results))
        elif not (pinned.isdisjoint(eqn.outvars) and scores.isdisjoint(eqn.outvars)):
            results = pin(results, list(seen.values()) if found is not None else args)
        return [_rounded(x, var) for x, var in zip(results, eqn.outvars, strict=True)]

    return resolve(translate(body, *arguments, each=each))


def _multiplies_floats(eqn: JaxprEqn, args: Sequence[Tensor]) -> bool:
    is_plain = eqn.primitive.name == "mul" and eqn.params.get("out_dtype") is None
    return is_plain and args[0].dtype.kind in "fc"


def _divides_by_fewer(eqn: JaxprEqn, args: Sequence[Tensor]) -> bool:
    """Whether one divisor serves many quotients."""
    return eqn.primitive.name == "div" and args[1].dtype == F32 and args[1].size < args[0].size


def _inverted(eqn: JaxprEqn, args: Sequence[Tensor]) -> Tensor | None:
    """What it is the reciprocal of, if anything. The hardware's is a twentieth of a division."""
    if not args or args[-1].dtype != F32:
        return None
    if eqn.primitive.name == "integer_pow" and eqn.params["y"] < 0:
        return maths.integer_power(args[0], -eqn.params["y"])
    is_reciprocal = eqn.primitive.name == "div" and maths.known_value(args[0]) == 1
    return args[1] if is_reciprocal and args[0].size == 1 else None


def _is_square(eqn: JaxprEqn) -> bool:
    name = eqn.primitive.name
    return name == "square" or (name == "integer_pow" and eqn.params["y"] == 2)


def _bare_difference(x: Tensor) -> Tensor:
    """A driver can regroup nothing in a difference that is multiplied, so it needs no fence."""
    return unfenced(x) if getattr(unfenced(x), "op", None) == "sub" else x


def _doubling_the_smaller(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """A distance's gradient is `weight * (2 * difference)`, and has fewer weights."""
    small, large = sorted((x, y), key=lambda z: z.size)
    if small.size < large.size and isinstance(large, Elementwise) and large.op == "mul":
        factor, rest = large.args
        if factor.dtype.kind == "f" and maths.known_value(factor) == 2 and factor.size == 1:
            return small * factor, rest
    return x, y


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
        if runs_as_control(eqn):
            pinned -= set(eqn.outvars)
        elif holds_reduction(eqn):
            largest = max(map(size_of, eqn.invars), default=0)
            pinned -= {v for v in eqn.outvars if v not in wide and size_of(v) < largest}
        if not pinned.isdisjoint(eqn.outvars):
            pinned.update(variables(eqn.invars))
    return pinned
