"""Find the wide values of a jaxpr: those larger than every array that they are computed from.

Here that decides what a later region computes again, instead of taking it over the bus.
`schedule/placement.py` asks the same of tensors, to decide what a kernel stores.
"""

import math
from collections.abc import Iterable, Mapping

from jax.extend.core import JaxprEqn, Var

from jaxwgpu.frontend.bodies import holds_reduction, runs_as_control
from jaxwgpu.frontend.flatten import Atom, variables
from jaxwgpu.frontend.options import Options
from jaxwgpu.schedule.placement import MAX_ROW

# A value this many times as large as its sources is worth moving into a loop, or out of one.
VERY_WIDE = 8
# Unless it has this many elements, XLA may as well store it. See `is_worth_repeating`.
LARGE = 2**24


def size_of(atom: Atom) -> int:
    return getattr(atom.aval, "size", 0)


def is_worth_repeating(var: Var, options: Options) -> bool:
    """Whether several regions should each compute a wide value.

    Those must then all run on the GPU. One may compare it with another's result, and XLA would
    round it otherwise.
    """
    return options.offloads_always or size_of(var) >= LARGE


def _makes_an_array(eqn: JaxprEqn) -> bool:
    """Joining or padding arrays makes nothing wide, and nor does taking rows from a table."""
    if eqn.primitive.name == "gather":
        return math.prod(eqn.params["slice_sizes"]) <= MAX_ROW
    return eqn.primitive.name in ("concatenate", "pad")


def wide_variables(eqns: Iterable[JaxprEqn], times: int = 1) -> set[Var]:
    """Give only the equations that fuse. What any other makes counts as an array."""
    return {var for var, reach in reaches_of(eqns, {}).items() if size_of(var) > times * reach}


def reaches_of(eqns: Iterable[JaxprEqn], given: Mapping[Var, int]) -> dict[Var, int]:
    """For each value that is no array itself, the size of the largest that it comes from."""
    reaches = dict(given)
    for eqn in eqns:
        operands = variables(eqn.invars)
        reach = max((reaches.get(var, size_of(var)) for var in operands), default=1)
        if eqn.primitive.name == "iota":
            reach = eqn.params["shape"][eqn.params["dimension"]]
        is_wide = any(size_of(var) > reaches.get(var, math.inf) for var in operands)
        if runs_as_control(eqn) or (_makes_an_array(eqn) and not is_wide):
            continue
        for var in eqn.outvars:
            if size_of(var) > reach or not holds_reduction(eqn):
                reaches[var] = reach
    return reaches
