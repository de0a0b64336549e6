"""Find the values whose last bit cannot show in any result, so that a cheaper form may give them.

exp(-d / h)                 `exp` rounds its argument again as it changes base
(g / h * d).sum()           each term is rounded again, and then so is their sum
sqrt(log(d / d.min()))      a quotient just below 1 gives NaN, so this one must be exact
"""

from collections.abc import Callable, Set

from jax.extend.core import Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.rules.movement import MOVEMENT

# These pass an error of one bit on as it is.
_TRANSPARENT = {*MOVEMENT, "neg", "select_n", "mul", "add_any"}


def inexact_anyway(jaxpr: Jaxpr, wide: set[Var], shifts: set[int]) -> set[Var]:
    """The values that lead only to exponentials, or only to sums of products with `wide` values.

    `shifts` are the ids of the maxima that are subtracted before an exponential.
    """
    exponents = _leading_only_to(
        jaxpr, lambda eqn: eqn.primitive.name == "exp" or id(eqn) in shifts, {"add", "sub"}
    )
    terms = _leading_only_to(jaxpr, lambda eqn: eqn.primitive.name == "reduce_sum")

    def is_summed_product(eqn: JaxprEqn) -> bool:
        has_wide_factors = len(wide.intersection(variables(eqn.invars))) == 2
        return eqn.primitive.name == "mul" and has_wide_factors and eqn.outvars[0] in terms

    return exponents | _leading_only_to(jaxpr, is_summed_product)


def _leading_only_to(
    jaxpr: Jaxpr, is_end: Callable[[JaxprEqn], bool], also_through: Set[str] = frozenset()
) -> set[Var]:
    """The values whose every use is an end, or reaches only ends through transparent equations."""
    through, used_otherwise = _TRANSPARENT | also_through, set(variables(jaxpr.outvars))
    for eqn in reversed(jaxpr.eqns):
        passes_on = eqn.primitive.name in through and used_otherwise.isdisjoint(eqn.outvars)
        if not (passes_on or is_end(eqn)):
            used_otherwise.update(variables(eqn.invars))
    return {var for eqn in jaxpr.eqns for var in eqn.outvars} - used_otherwise
