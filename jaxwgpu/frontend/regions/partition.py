"""Partition a flat jaxpr into regions for the GPU, and the stretches of XLA between them.

An equation's level counts the times that a reduction's result must reach XLA before it can run.
Each level has at most one region, so a function takes as few callbacks as it can. Parts alternate:
part `2 * level` is XLA's, and the next is the level's region.

    a = exp(x).sum(1)          region:  a = exp(x).sum(1); c = x.max()
    b = fft(a)            ->   XLA:     b = fft(a)
    c = x.max()                region:  d = (b * c).sum()
    d = (b * c).sum()
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal, Var

from jaxwgpu.frontend.bodies import closed, holds_reduction
from jaxwgpu.frontend.flatten import Flat, assemble, run_in_xla, variables
from jaxwgpu.frontend.regions.masks import mask_variables
from jaxwgpu.frontend.regions.wide import size_of, wide_variables
from jaxwgpu.frontend.rules.movement import MOVEMENT

# A later region repeats this many equations in a row, at most, to keep a value off the bus.
MAX_REPEATED = 32

Runner = Callable[[ClosedJaxpr, Sequence[Any]], Sequence[Any]]
"""Runs a body on its operands."""


@dataclass(frozen=True)
class Part:
    body: ClosedJaxpr
    is_region: bool
    must_agree: bool = False
    """Whether another region computes one of its values too, so that both must run on the GPU."""


def run_parts(
    flat: Flat, parts: Sequence[Part], run_region: Runner, operands: Sequence[Any]
) -> list[Any]:
    values = dict(zip(flat.jaxpr.invars, [*flat.consts, *operands], strict=True))
    for part in parts:
        own = [values[var] for var in part.body.jaxpr.invars]
        results = (run_region if part.is_region else run_in_xla)(part.body, own)
        values.update(zip(part.body.jaxpr.outvars, results, strict=True))
    return [atom.val if isinstance(atom, Literal) else values[atom] for atom in flat.jaxpr.outvars]


class _Node:
    """An equation, and what partitioning learns of it."""

    def __init__(self, eqn: JaxprEqn, sources: list["_Node"], fuses: bool, is_seed: bool) -> None:
        self.eqn, self.sources = eqn, sources
        is_view = eqn.primitive.name in MOVEMENT and all(s.is_view or not s.fuses for s in sources)
        self.fuses = fuses
        self.is_view = self.fuses and is_view
        """Whether it only rearranges what XLA has. Whoever needs it does that."""
        self.level = max((s.level + (s.is_hot and not self.fuses) for s in sources), default=0)
        self.is_hot = self.fuses and (
            is_seed or any(s.is_hot and s.level == self.level for s in sources)
        )
        """Whether it holds or follows a reduction on its level."""
        self.in_region = False
        self.is_repeatable = False
        """Whether a later region that needs it computes it again."""


Users = dict[_Node, list[_Node]]


def partition(
    jaxpr: Jaxpr,
    fuses: Callable[[JaxprEqn], bool],
    seeds: Callable[[JaxprEqn], bool] = holds_reduction,
    once: Container[int] = (),
) -> list[Part]:
    """Regions grow from the equations that `seeds` chooses. Ids in `once` are not repeated."""
    nodes: list[_Node] = []
    makers: dict[Var, _Node] = {}
    # Kept apart from the nodes, which would otherwise form cycles and outlive a dropped function.
    users: Users = defaultdict(list)
    last_effect = 0
    for eqn in jaxpr.eqns:
        sources = [makers[var] for var in variables(eqn.invars) if var in makers]
        node = _Node(eqn, sources, fuses(eqn), seeds(eqn))
        if eqn.effects:
            last_effect = node.level = max(last_effect, node.level)
        for source in node.sources:
            users[source].append(node)
        makers.update(dict.fromkeys(eqn.outvars, node))
        nodes.append(node)
    _grow_regions(nodes, users)
    _mark_repeatable(nodes, users, set(variables(jaxpr.outvars)), once)
    return _parts(jaxpr, nodes, makers)


def repeated(parts: Sequence[Part]) -> list[JaxprEqn]:
    """The arithmetic that more than one part does."""
    every = [eqn for part in parts for eqn in part.body.jaxpr.eqns]
    masks = mask_variables(every)
    eqns = [e for e in every if e.primitive.name not in MOVEMENT and masks.isdisjoint(e.outvars)]
    counts = Counter(map(id, eqns))
    return [eqn for eqn in eqns if counts[id(eqn)] > 1]


def _grow_regions(nodes: Sequence[_Node], users: Users) -> None:
    """A region is all that is connected to a reduction, and that XLA does not need before it."""
    early: set[_Node] = set()
    for node in reversed(nodes):
        if not node.fuses or any(u in early and u.level == node.level for u in users[node]):
            early.add(node)
    frontier = [node for node in nodes if node.is_hot]
    while frontier:
        node = frontier.pop()
        if not (node.in_region or node in early or node.is_view):
            node.in_region = True
            frontier += [other for other in node.sources + users[node] if other.level == node.level]


def _mark_repeatable(
    nodes: Sequence[_Node], users: Users, outputs: set[Var], once: Container[int]
) -> None:
    """A value is repeatable if it is wide, or if little more crosses the bus for it that way."""
    wide = wide_variables(node.eqn for node in nodes if node.fuses)
    origins: dict[Var, tuple[frozenset[Var], int]] = {}
    for node in filter(lambda node: node.fuses and id(node.eqn) not in once, nodes):
        own = [origins.get(var, (frozenset({var}), 0)) for var in variables(node.eqn.invars)]
        leaves = frozenset[Var]().union(*(leaves for leaves, _ in own))
        depth = 1 + max((depth for _, depth in own), default=0)
        is_cheap = 2 * sum(map(size_of, leaves)) <= 3 * min(map(size_of, node.eqn.outvars))
        node.is_repeatable = not wide.isdisjoint(node.eqn.outvars) or (
            is_cheap and depth <= MAX_REPEATED and not holds_reduction(node.eqn)
        )
        if node.is_repeatable:
            origins.update(dict.fromkeys(node.eqn.outvars, (leaves, depth)))
    # XLA rounds otherwise than a GPU, so what it computes, no region computes again.
    for node in reversed(nodes):
        if not node.in_region and (
            not outputs.isdisjoint(node.eqn.outvars)
            or any(not (user.in_region or user.is_repeatable) for user in users[node])
        ):
            node.is_repeatable = False


def _parts(jaxpr: Jaxpr, nodes: Sequence[_Node], makers: dict[Var, _Node]) -> list[Part]:
    """From the last part to the first, each takes the equations for what later ones want of it."""
    order = {node: position for position, node in enumerate(nodes)}
    owned: dict[int, list[_Node]] = {}
    for node in nodes:
        owned.setdefault(2 * node.level + node.in_region, []).append(node)
    masks = mask_variables(node.eqn for node in nodes if node.fuses)
    wanted, parts = set(variables(jaxpr.outvars)), []
    for number in sorted(owned, reverse=True):
        own, is_region = set(owned[number]), number % 2 == 1
        results = [var for node in owned[number] for var in node.eqn.outvars if var in wanted]
        frontier = [makers[var] for var in results] + [node for node in own if node.eqn.effects]
        taken: set[_Node] = set()
        while frontier:
            node = frontier.pop()
            is_repeated = is_region and (node.is_view or node.is_repeatable)
            is_mask = not masks.isdisjoint(node.eqn.outvars)
            if node not in taken and (node in own or is_repeated or is_mask):
                taken.add(node)
                frontier += node.sources
        eqns = [node.eqn for node in sorted(taken, key=order.__getitem__)]
        used = dict.fromkeys(var for eqn in eqns for var in variables(eqn.invars))
        operands = [var for var in used if makers.get(var) not in taken]
        wanted.update(operands)
        if eqns:
            parts.append(Part(closed(assemble(jaxpr, operands, eqns, results)), is_region))
    return parts[::-1]
