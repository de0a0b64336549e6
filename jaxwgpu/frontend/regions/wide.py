"""Find the wide values of a jaxpr: those larger than every array that they are computed from.

Here that decides what a later region computes again, instead of taking it over the bus.
`schedule/placement.py` asks the same of tensors, to decide what a kernel stores.
"""

import math
from collections.abc import Iterable

from jax.extend.core import JaxprEqn, Var

from jaxwgpu.frontend.bodies import holds_reduction
from jaxwgpu.frontend.flatten import Atom, variables
from jaxwgpu.schedule.placement import MAX_ROW


def size_of(atom: Atom) -> int:
    return getattr(atom.aval, "size", 0)


def _makes_an_array(eqn: JaxprEqn) -> bool:
    """Joining or padding arrays makes nothing wide, and nor does taking rows from a table."""
    if eqn.primitive.name == "gather":
        return math.prod(eqn.params["slice_sizes"]) <= MAX_ROW
    return eqn.primitive.name in ("concatenate", "pad")


def wide_variables(eqns: Iterable[JaxprEqn]) -> set[Var]:
    """Give only the equations that fuse. What any other makes counts as an array."""
    reaches: dict[Var, int] = {}  # The size of the largest array that each comes from.
    wide: set[Var] = set()
    for eqn in eqns:
        operands = variables(eqn.invars)
        reach = max((reaches.get(var, size_of(var)) for var in operands), default=1)
        if eqn.primitive.name == "iota":
            reach = eqn.params["shape"][eqn.params["dimension"]]
        if _makes_an_array(eqn) and wide.isdisjoint(operands):
            continue
        for var in eqn.outvars:
            if size_of(var) > reach:
                wide.add(var)
            if var in wide or not holds_reduction(eqn):
                reaches[var] = reach
    return wide
