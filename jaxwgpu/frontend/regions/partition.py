"""Partition a flat jaxpr into regions for the GPU, and the stretches of XLA between them.

An equation's level counts the times that a reduction's result must reach XLA before it can run.
Each level has at most one region, so a function takes as few callbacks as it can. Parts alternate:
part `2 * level` is XLA's, and the next is the level's region.

    a = exp(x).sum(1)          region:  a = exp(x).sum(1); c = x.max()
    b = svd(a)            ->   XLA:     b = svd(a)
    c = x.max()                region:  d = (b * c).sum()
    d = (b * c).sum()
"""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, NamedTuple

from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal, Var

from jaxwgpu.frontend.bodies import closed, starts_region
from jaxwgpu.frontend.flatten import Flat, assemble, run_in_xla, variables
from jaxwgpu.frontend.graph import Graph, Test
from jaxwgpu.frontend.regions.masks import mask_variables
from jaxwgpu.frontend.rules import rule_of
from jaxwgpu.frontend.rules.common import size_of

# A later region repeats this many equations in a row, at most, to keep a value off the bus.
MAX_REPEATED = 32
# An array of this many elements crosses the bus in no time.
SMALL_ARRAY = 2**12

Runner = Callable[[ClosedJaxpr, Sequence[Any]], Sequence[Any]]
"""Runs a body on its operands."""


class Part(NamedTuple):
    """A region, or a stretch of equations for XLA."""

    body: ClosedJaxpr
    is_region: bool


def run_parts(
    flat: Flat, parts: Sequence[Part], run_region: Runner, operands: Sequence[Any]
) -> list[Any]:
    """Run the parts in order, and return the results of `flat`."""
    values = dict(zip(flat.jaxpr.invars, [*flat.consts, *operands], strict=True))
    for part in parts:
        args = [values[var] for var in part.body.jaxpr.invars]
        results = (run_region if part.is_region else run_in_xla)(part.body, args)
        pairs = zip(part.body.jaxpr.outvars, results, strict=True)
        values.update((atom, result) for atom, result in pairs if isinstance(atom, Var))
    return [atom.val if isinstance(atom, Literal) else values[atom] for atom in flat.jaxpr.outvars]


def donations_by_part(
    flat: Flat, parts: Sequence[Part], donated: Mapping[int, int]
) -> list[dict[int, int]]:
    """For each part, the results that may take an operand's buffer, as no later part needs it."""
    operands, results = flat.jaxpr.invars[len(flat.consts) :], flat.jaxpr.outvars
    returned = set(variables(results))
    pairs = {id(results[k]): operands[x] for k, x in donated.items() if operands[x] not in returned}
    last = {var: (n, k) for n, x in enumerate(parts) for k, var in enumerate(x.body.jaxpr.invars)}
    found: list[dict[int, int]] = [{} for _ in parts]
    for number, part in enumerate(parts):
        for position, result in enumerate(part.body.jaxpr.outvars):
            user, operand = last.get(pairs.get(id(result)), (None, 0))
            if user == number:
                found[number][position] = operand
    return found


class _Node:
    """An equation, and what partitioning learns of it."""

    def __init__(self, eqn: JaxprEqn, sources: list["_Node"], fuses: bool, is_seed: bool) -> None:
        self.eqn, self.sources, self.fuses = eqn, sources, fuses
        self.is_view = fuses and rule_of(eqn).only_moves
        """Whether it only rearranges what XLA has. Whoever needs it does that."""
        self.is_view &= all(source.is_view or not source.fuses for source in sources)
        self.level = max((s.level + (s.follows_seed and not fuses) for s in sources), default=0)
        self.follows_seed = fuses and (
            is_seed or any(s.follows_seed and s.level == self.level for s in sources)
        )
        """Whether it holds or follows a reduction on its level."""
        self.in_region = False
        self.is_repeatable = False
        """Whether a later region that needs it computes it again."""


Nodes = dict[JaxprEqn, _Node]


def partition(
    graph: Graph,
    seeds: Test = starts_region,
    once: Container[JaxprEqn] = (),
    places: Mapping[Var, bool] | None = None,
) -> list[Part]:
    """The parts, in order. Regions grow from `seeds`, and none repeats an equation in `once`.

    In a direct call, `places` says of each argument whether it is on the GPU.
    """
    nodes: Nodes = {}
    last_effect = 0
    for eqn in graph.eqns:
        sources = [nodes[graph.makers[v]] for v in variables(eqn.invars) if v in graph.makers]
        nodes[eqn] = node = _Node(eqn, sources, graph.fuses(eqn), seeds(eqn))
        if eqn.effects:
            last_effect = node.level = max(last_effect, node.level)
    early = _needed_by_xla(graph, nodes)
    _grow_regions(graph, nodes, early)
    if places is not None:
        _add_to_regions(_results_to_keep(graph, nodes, early, places), nodes, early)
    _mark_repeatable(graph, nodes, once)
    return _parts(graph, nodes)


def repeated(parts: Sequence[Part]) -> set[JaxprEqn]:
    """The arithmetic that more than one part does."""
    every = [eqn for part in parts for eqn in part.body.jaxpr.eqns] if parts[1:] else []
    masks = mask_variables(every)
    counts = Counter(e for e in every if not rule_of(e).only_moves and masks.isdisjoint(e.outvars))
    return {eqn for eqn, count in counts.items() if count > 1}


def _users(graph: Graph, nodes: Nodes, node: _Node) -> list[_Node]:
    return [nodes[user] for var in node.eqn.outvars for user in graph.users[var]]


def _needed_by_xla(graph: Graph, nodes: Nodes) -> set[_Node]:
    """The equations that XLA runs, and those that it needs before their level's region."""
    early: set[_Node] = set()
    for node in reversed(nodes.values()):
        users = _users(graph, nodes, node)
        if not node.fuses or any(user in early and user.level == node.level for user in users):
            early.add(node)
    return early


def _grow_regions(graph: Graph, nodes: Nodes, early: Container[_Node]) -> None:
    """Mark all that is connected to a reduction, and that XLA does not need before it."""
    frontier = [node for node in nodes.values() if node.follows_seed]
    while frontier:
        node = frontier.pop()
        if not (node.in_region or node in early or node.is_view):
            node.in_region = True
            neighbours = node.sources + _users(graph, nodes, node)
            frontier += [other for other in neighbours if other.level == node.level]


class _Largest(NamedTuple):
    """The sizes of the largest arrays on each side that a value is computed from."""

    on_gpu: int = 0
    on_host: int = 0


def _results_to_keep(
    graph: Graph, nodes: Nodes, early: Container[_Node], places: Mapping[Var, bool]
) -> set[_Node]:
    """The equations whose results are better made on the GPU, even if they touch no reduction.

    That is so if they mostly take arrays that are there. It is also so if they take next to nothing
    and a region runs anyway, as for a step's counter, which then need not go through XLA.
    """

    def array(var: Var, *, is_on_gpu: bool) -> _Largest:
        return _Largest(on_gpu=size_of(var)) if is_on_gpu else _Largest(on_host=size_of(var))

    levels_with_regions = {node.level for node in nodes.values() if node.in_region}
    largest, found = {var: array(var, is_on_gpu=there) for var, there in places.items()}, set()
    for eqn, node in nodes.items():
        operands = (largest.get(var, _Largest()) for var in variables(eqn.invars))
        taken = _Largest(*map(max, zip(_Largest(), _Largest(), *operands, strict=True)))
        is_placed = node.in_region or (node in early and not node.is_view)
        for var in eqn.outvars:
            largest[var] = array(var, is_on_gpu=node.in_region) if is_placed else taken
        is_result = node not in early and not graph.results.isdisjoint(eqn.outvars)
        is_near = taken.on_host <= max(taken.on_gpu, SMALL_ARRAY)
        if is_result and is_near and (taken.on_gpu or node.level in levels_with_regions):
            found.add(node)
    return found


def _add_to_regions(joining: set[_Node], nodes: Nodes, early: Container[_Node]) -> None:
    """Mark these, what they are computed from on their level, and what follows any of that."""
    for node in reversed(nodes.values()):
        if node in joining and not node.in_region:
            beside = (x for x in node.sources if x.level == node.level)
            joining.update(x for x in beside if not (x in early or x.is_view))
    for node in nodes.values():
        if node in joining or any(x in joining and x.level == node.level for x in node.sources):
            joining.add(node)
            node.in_region, node.is_view = True, False


def _mark_repeatable(graph: Graph, nodes: Nodes, once: Container[JaxprEqn]) -> None:
    """Mark what is wide, and what takes little more over the bus if it is computed again."""
    origins: dict[Var, tuple[frozenset[Var], int]] = {}
    for eqn, node in nodes.items():
        if not node.fuses or eqn in once:
            continue
        known = [origins.get(var, (frozenset({var}), 0)) for var in variables(eqn.invars)]
        depth = 1 + max((depth for _, depth in known), default=0)
        is_short = depth <= MAX_REPEATED
        leaves = frozenset[Var]().union(*(leaves for leaves, _ in known if is_short))
        is_cheap = is_short and 2 * sum(map(size_of, leaves)) <= 3 * min(map(size_of, eqn.outvars))
        is_wide = not graph.wide.isdisjoint(eqn.outvars)
        node.is_repeatable = is_wide or (is_cheap and not starts_region(eqn))
        if node.is_repeatable:
            origins.update(dict.fromkeys(eqn.outvars, (leaves, depth)))
    # XLA rounds otherwise than a GPU, so what it computes, no region computes again.
    for node in reversed(nodes.values()):
        if not node.in_region and (
            not graph.results.isdisjoint(node.eqn.outvars)
            or any(not (u.in_region or u.is_repeatable) for u in _users(graph, nodes, node))
        ):
            node.is_repeatable = False


def _parts(graph: Graph, nodes: Nodes) -> list[Part]:
    """The parts. From the last to the first, each takes what gives later ones their operands."""
    members: dict[int, list[JaxprEqn]] = {}
    for eqn, node in nodes.items():
        members.setdefault(2 * node.level + node.in_region, []).append(eqn)
    masks = mask_variables(filter(graph.fuses, graph.eqns))
    wanted, parts = set(graph.results), []
    for number in sorted(members, reverse=True):
        is_region, belonging = number % 2 == 1, set(members[number])
        results = [var for eqn in members[number] for var in eqn.outvars if var in wanted]
        frontier = [nodes[e] for e in belonging if e.effects or not wanted.isdisjoint(e.outvars)]
        taken: set[JaxprEqn] = set()
        while frontier:
            node = frontier.pop()
            is_repeated = is_region and (node.is_view or node.is_repeatable)
            is_mask = not masks.isdisjoint(node.eqn.outvars)
            if node.eqn not in taken and (node.eqn in belonging or is_repeated or is_mask):
                taken.add(node.eqn)
                frontier += node.sources
        eqns = sorted(taken, key=graph.positions.__getitem__)
        used = dict.fromkeys(var for eqn in eqns for var in variables(eqn.invars))
        operands = [var for var in used if graph.makers.get(var) not in taken]
        wanted.update(operands)
        if eqns:
            parts.append(Part(closed(assemble(graph.jaxpr, operands, eqns, results)), is_region))
    return parts[::-1]
