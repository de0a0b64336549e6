"""Find the values whose last bit cannot show in any result, so that a cheaper form may give them.

exp(-d / h)                 `exp` rounds its argument again as it changes base
(g / h * d).sum()           each term is rounded again, and then so is their sum
sqrt(log(d / d.min()))      a quotient just below 1 gives NaN, so this one must be exact
"""

from collections.abc import Callable, Set

from jax.extend.core import JaxprEqn, Var

from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.rules.movement import MOVEMENT

# These pass an error of one bit on as it is.
_TRANSPARENT = {*MOVEMENT, "neg", "select_n", "mul", "add_any"}


def inexact_anyway(graph: Graph, shifts: set[JaxprEqn]) -> set[Var]:
    """The values that lead only to exponentials, or only to sums of products of wide values.

    `shifts` are the maxima that are subtracted before an exponential.
    """
    exponents = _leading_only_to(
        graph, lambda eqn: eqn.primitive.name == "exp" or eqn in shifts, {"add", "sub"}
    )
    terms = _leading_only_to(graph, lambda eqn: eqn.primitive.name == "reduce_sum")

    def is_summed_product(eqn: JaxprEqn) -> bool:
        has_wide_factors = len(graph.wide.intersection(variables(eqn.invars))) == 2
        return eqn.primitive.name == "mul" and has_wide_factors and eqn.outvars[0] in terms

    return exponents | _leading_only_to(graph, is_summed_product)


def _leading_only_to(
    graph: Graph, is_end: Callable[[JaxprEqn], bool], also_through: Set[str] = frozenset()
) -> set[Var]:
    """The values whose every use is an end, or reaches only ends through transparent equations."""
    through, used_otherwise = _TRANSPARENT | also_through, set(graph.results)
    for eqn in reversed(graph.eqns):
        passes_on = eqn.primitive.name in through and used_otherwise.isdisjoint(eqn.outvars)
        if not (passes_on or is_end(eqn)):
            used_otherwise.update(variables(eqn.invars))
    return graph.makers.keys() - used_otherwise
