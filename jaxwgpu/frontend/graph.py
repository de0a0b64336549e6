"""An index of a flat jaxpr: what makes and uses each value, and which values are wide.

A value is *wide* if it is larger than every array that it is computed from, as the distances
between all pairs of points are. Its *reach* is the size of the largest of those arrays. Width
decides what a later region computes again, instead of taking it over the bus.
`schedule/placement.py` asks the same of tensors, to decide what a kernel stores.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from jax.extend.core import Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.bodies import holds_reduction, runs_as_control
from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.rules import rule_of
from jaxwgpu.frontend.rules.common import Atom, size_of
from jaxwgpu.schedule.placement import MAX_ROW

# A value this many times as large as its sources is worth moving into a loop, or out of one.
VERY_WIDE = 8

Test = Callable[[JaxprEqn], bool]


class Graph:
    """`fuses` says which equations can join a region. What any other makes counts as an array.

    So does each argument, unless its reach is `given`.
    """

    def __init__(
        self, jaxpr: Jaxpr, fuses: Test = lambda _: True, given: Mapping[Var, int] | None = None
    ) -> None:
        self.jaxpr, self.eqns, self.fuses, self._given = jaxpr, jaxpr.eqns, fuses, given or {}
        self.results = set(variables(jaxpr.outvars))

    @cached_property
    def makers(self) -> dict[Var, JaxprEqn]:
        return {var: eqn for eqn in self.eqns for var in eqn.outvars}

    @cached_property
    def users(self) -> dict[Var, list[JaxprEqn]]:
        """The equations that take each value, once for each time that they do."""
        users = defaultdict(list)
        for eqn in self.eqns:
            for var in variables(eqn.invars):
                users[var].append(eqn)
        return users

    @cached_property
    def positions(self) -> dict[JaxprEqn, int]:
        return {eqn: position for position, eqn in enumerate(self.eqns)}

    def maker(self, atom: Atom, name: str) -> JaxprEqn | None:
        """The equation that makes `atom`, if its primitive has this name."""
        eqn = self.makers.get(atom) if isinstance(atom, Var) else None
        return eqn if eqn and eqn.primitive.name == name else None

    def ancestors(
        self, atoms: Iterable[Atom], through: Callable[[Var, JaxprEqn], bool] = lambda *_: True
    ) -> set[Var]:
        """`atoms` and what they are computed from, `through` only some values and their makers."""
        found, unread = set[Var](), variables(atoms)
        while unread:
            if (var := unread.pop()) not in found:
                found.add(var)
                if (eqn := self.makers.get(var)) and through(var, eqn):
                    unread += variables(eqn.invars)
        return found

    def leading_to(self, is_end: Test) -> set[Var]:
        """The values that some of the equations take, and all that those are computed from."""
        return self.ancestors(atom for eqn in self.eqns if is_end(eqn) for atom in eqn.invars)

    @cached_property
    def wide(self) -> set[Var]:
        return {var for var, reach in self.reaches.items() if size_of(var) > reach}

    @cached_property
    def very_wide(self) -> set[Var]:
        return {var for var, reach in self.reaches.items() if size_of(var) > VERY_WIDE * reach}

    @cached_property
    def reaches(self) -> dict[Var, int]:
        """The reach of each value that is no array itself."""
        reaches = dict(self._given)
        for eqn in filter(self.fuses, self.eqns):
            operands = variables(eqn.invars)
            reach = max((reaches.get(var) or size_of(var) for var in operands), default=1)
            if eqn.primitive.name == "iota":
                reach = eqn.params["shape"][eqn.params["dimension"]]
            if (
                rule_of(eqn).makes_arrays
                or runs_as_control(eqn)
                or (
                    _makes_an_array(eqn)
                    and all(size_of(var) <= reaches.get(var, math.inf) for var in operands)
                )
            ):
                continue
            for var in eqn.outvars:
                if size_of(var) > reach or not holds_reduction(eqn):
                    reaches[var] = reach
        return reaches


def _makes_an_array(eqn: JaxprEqn) -> bool:
    """Whether it joins, pads or convolves arrays, or takes rows from a table, so is not wide."""
    if eqn.primitive.name == "gather":
        return math.prod(eqn.params["slice_sizes"]) <= MAX_ROW
    return eqn.primitive.name in ("concatenate", "pad", "conv_general_dilated")
