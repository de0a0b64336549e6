"""Find the equations that have kernels, but are better done on the host."""

from collections.abc import Callable, Iterator, Sequence

from jax.extend.core import Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.bodies import MAX_PIECES, holds_reduction, runs_as_control
from jaxwgpu.frontend.flatten import Atom, variables
from jaxwgpu.frontend.regions.wide import size_of, wide_variables
from jaxwgpu.frontend.rules.indexing import GATHERS
from jaxwgpu.frontend.rules.movement import MOVEMENT, TICKETED
from jaxwgpu.frontend.rules.scatters import SCATTERS

# An array of this many elements takes about as long to cross the bus as a callback does...
LARGE_TABLE = 2**19
# ...so it should not, if no more than one in this many of them is read or written.
SPARSE = 8
# One this small crosses in no time.
SMALL_TABLE = 2**12
# Every thread would repeat these equations on scalars, and a driver would compile them slowly.
MAX_SCALAR_WORK = 128

_JOINS = ("concatenate", "stack")


def host_work(jaxpr: Jaxpr, fuses: Callable[[JaxprEqn], bool], *, with_slices: bool) -> set[int]:
    """Their ids."""
    eqns = jaxpr.eqns
    slices = small_parts(eqns, fuses) if with_slices else ()
    found = (*_long_joins(eqns, fuses), *slices, *_sparse_scatters(eqns))
    return set(map(id, (*found, *_long_scalar_work(eqns))))


def _long_scalar_work(eqns: Sequence[JaxprEqn]) -> list[JaxprEqn]:
    """That which comes before all the arrays, or after them, as a density's constant does."""
    late: set[Var] = set()  # What follows from an array...
    early: set[Var] = set()  # ...and what leads to one.
    scalar = {id(e) for e in eqns if max(map(size_of, (*e.invars, *e.outvars)), default=0) == 1}
    scalar -= {
        id(eqn)
        for eqn in eqns
        if id(eqn) in scalar and (holds_reduction(eqn) or runs_as_control(eqn))
    }
    for eqn in eqns:
        if id(eqn) not in scalar or not late.isdisjoint(variables(eqn.invars)):
            late.update(eqn.outvars)
    for eqn in reversed(eqns):
        if id(eqn) not in scalar or not early.isdisjoint(eqn.outvars):
            early.update(variables(eqn.invars))
    between = late & early
    found = [eqn for eqn in eqns if id(eqn) in scalar and between.isdisjoint(eqn.outvars)]
    return found if len(found) > MAX_SCALAR_WORK else []


def _long_joins(eqns: Sequence[JaxprEqn], fuses: Callable[[JaxprEqn], bool]) -> list[JaxprEqn]:
    """XLA could only store a piece that is wide."""
    joins = [e for e in eqns if e.primitive.name in _JOINS and len(e.invars) > MAX_PIECES]
    wide = wide_variables(filter(fuses, eqns)) if joins else set()
    return [eqn for eqn in joins if wide.isdisjoint(variables(eqn.invars))]


def _is_sparse(part: Atom, table: Atom) -> bool:
    return size_of(table) >= max(LARGE_TABLE, SPARSE * size_of(part))


def takes_little(eqn: JaxprEqn) -> bool:
    if eqn.primitive.name == "slice":
        return size_of(eqn.invars[0]) > max(SMALL_TABLE, 2 * size_of(eqn.outvars[0]))
    return eqn.primitive.name in GATHERS and _is_sparse(eqn.outvars[0], eqn.invars[0])


def small_parts(eqns: Sequence[JaxprEqn], fuses: Callable[[JaxprEqn], bool]) -> list[JaxprEqn]:
    """Those of an array of the host's that no reduction needs otherwise, as a minibatch is."""
    if not (small := {id(eqn): eqn for eqn in eqns if takes_little(eqn)}):
        return []
    reduced = _reduced(eqns)
    roots: dict[Atom, Atom] = {}  # The array that each is a view of.
    on_device: set[Atom] = set()
    for eqn in filter(fuses, eqns):
        own = [roots.get(var, var) for var in variables(eqn.invars)]
        if id(eqn) in small:
            own = own[1:]
        elif eqn.primitive.name in MOVEMENT and (len(own) == 1 or eqn.primitive.name == TICKETED):
            roots.update(dict.fromkeys(eqn.outvars, own[0]))
            continue
        on_device.update(eqn.outvars)
        if holds_reduction(eqn) or not reduced.isdisjoint(eqn.outvars):
            on_device.update(own)
    return [e for e in small.values() if roots.get(e.invars[0], e.invars[0]) not in on_device]


def _reduced(eqns: Sequence[JaxprEqn]) -> set[Var]:
    """The values that lead to a reduction."""
    reduced: set[Var] = set()
    for eqn in reversed(eqns):
        if holds_reduction(eqn) or not reduced.isdisjoint(eqn.outvars):
            reduced.update(variables(eqn.invars))
    return reduced


def _sparse_scatters(eqns: Sequence[JaxprEqn]) -> Iterator[JaxprEqn]:
    """Those into an array that exists, which no reduction follows. XLA makes them in place."""
    scatters = [eqn for eqn in eqns if eqn.primitive.name in SCATTERS]
    fresh = {eqn.outvars[0] for eqn in eqns if eqn.primitive.name == "broadcast_in_dim"}
    reduced = _reduced(eqns) if scatters else set()
    for eqn in scatters:
        table, updates = eqn.invars[0], eqn.invars[1 + eqn.primitive.name.startswith("scatter")]
        if _is_sparse(updates, table) and table not in fresh and reduced.isdisjoint(eqn.outvars):
            yield eqn
