"""Find the equations that have kernels, but are better done on the host."""

from collections.abc import Iterable, Iterator

from jax.extend.core import JaxprEqn, Var

from jaxwgpu.frontend.bodies import MAX_PIECES, holds_reduction, runs_as_control, starts_region
from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.regions.partition import SMALL_ARRAY
from jaxwgpu.frontend.rules import rule_of
from jaxwgpu.frontend.rules.common import Atom, largest_size, size_of
from jaxwgpu.frontend.rules.indexing import GATHERS
from jaxwgpu.frontend.rules.movement import TICKETED
from jaxwgpu.frontend.rules.scatters import SCATTERS

# An array of this many elements takes about as long to cross the bus as a callback does...
LARGE_TABLE = 2**19
# ...so it should not, if no more than one in this many of them is read or written.
SPARSE = 8
# Every thread would repeat these equations on scalars, and a driver would compile them slowly.
MAX_SCALAR_WORK = 128

_JOINS = ("concatenate", "stack")


def host_equations(graph: Graph, resident: Iterable[Var], *, with_slices: bool) -> set[JaxprEqn]:
    """The equations that have kernels, but are cheaper on the host."""
    slices, scatters = small_parts(graph) if with_slices else (), _sparse_scatters(graph, resident)
    return {*_long_joins(graph), *slices, *scatters, *_long_scalar_work(graph)}


def _long_scalar_work(graph: Graph) -> list[JaxprEqn]:
    """The equations on scalars before all the arrays or after them, if there are very many."""
    on_scalars = {
        eqn
        for eqn in graph.eqns
        if largest_size(eqn) == 1 and not (holds_reduction(eqn) or runs_as_control(eqn))
    }
    after_arrays = set[Var]()
    for eqn in graph.eqns:
        if eqn not in on_scalars or not after_arrays.isdisjoint(variables(eqn.invars)):
            after_arrays.update(eqn.outvars)
    between = after_arrays & graph.leading_to(lambda eqn: eqn not in on_scalars)
    found = [eqn for eqn in on_scalars if between.isdisjoint(eqn.outvars)]
    return found if len(found) > MAX_SCALAR_WORK else []


def _long_joins(graph: Graph) -> list[JaxprEqn]:
    """The joins of many arrays, unless one is wide, since XLA would have to store that."""
    joins = [e for e in graph.eqns if e.primitive.name in _JOINS and len(e.invars) > MAX_PIECES]
    return [eqn for eqn in joins if graph.wide.isdisjoint(variables(eqn.invars))]


def _is_sparse(part: Atom, table: Atom) -> bool:
    return size_of(table) >= max(LARGE_TABLE, SPARSE * size_of(part))


def takes_little(eqn: JaxprEqn) -> bool:
    """Whether it takes a small part of a large array."""
    if eqn.primitive.name == "slice":
        return size_of(eqn.invars[0]) > max(SMALL_ARRAY, 2 * size_of(eqn.outvars[0]))
    return eqn.primitive.name in GATHERS and _is_sparse(eqn.outvars[0], eqn.invars[0])


def small_parts(graph: Graph) -> list[JaxprEqn]:
    """The slices and gathers, such as a minibatch, of arrays that the GPU needs no more of."""
    if not (small := set(filter(takes_little, graph.eqns))):
        return []
    reduced = graph.leading_to(starts_region)
    roots: dict[Atom, Atom] = {}  # The array that each is a view of.
    on_device: set[Atom] = set()
    for eqn in filter(graph.fuses, graph.eqns):
        arrays = [roots.get(var, var) for var in variables(eqn.invars)]
        if eqn in small:
            arrays = arrays[1:]
        elif rule_of(eqn).only_moves and (len(arrays) == 1 or eqn.primitive.name == TICKETED):
            roots.update(dict.fromkeys(eqn.outvars, arrays[0]))
            continue
        on_device.update(eqn.outvars)
        if starts_region(eqn) or not reduced.isdisjoint(eqn.outvars):
            on_device.update(arrays)
    return [eqn for eqn in small if roots.get(eqn.invars[0], eqn.invars[0]) not in on_device]


def _sparse_scatters(graph: Graph, resident: Iterable[Var]) -> Iterator[JaxprEqn]:
    """The small scatters into host arrays that no reduction follows. XLA does them in place."""
    if not any(eqn.primitive.name in SCATTERS for eqn in graph.eqns):
        return
    reduced, on_gpu = graph.leading_to(starts_region), set(resident)
    for eqn in filter(graph.fuses, graph.eqns):
        is_scatter = eqn.primitive.name in SCATTERS
        if on_gpu.intersection(variables(eqn.invars[:1] if is_scatter else eqn.invars)):
            on_gpu.update(eqn.outvars)
        elif is_scatter:
            table, updates = eqn.invars[0], eqn.invars[1 + eqn.primitive.name.startswith("scatter")]
            is_fresh = graph.maker(table, "broadcast_in_dim")
            if _is_sparse(updates, table) and not is_fresh and reduced.isdisjoint(eqn.outvars):
                yield eqn
