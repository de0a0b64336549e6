"""Building, rewriting and querying the flat node list of a kernel."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from jaxwgpu.ir.nodes import (
    Affine,
    Apply,
    Argument,
    Axis,
    Const,
    Field,
    Index,
    Kernel,
    Load,
    Lookup,
    Loop,
    Monoid,
    Node,
    Reduce,
    ReduceByKey,
    Rowwise,
    Store,
)

Access = TypeVar("Access", bound=Load | Lookup | Store)
_LEAVES = (Load, Const, Index, Argument)


class Graph:
    """A growing list of nodes in which equal nodes are one."""

    def __init__(self, distinct_nodes: Iterable[Node] = ()) -> None:
        self._positions = {node: position for position, node in enumerate(distinct_nodes)}

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(self._positions)

    def add(self, node: Node) -> int:
        """Add the node unless an equal one is there, and return its position."""
        return self._positions.setdefault(node, len(self._positions))

    def fields(self, reduce: Reduce | Loop) -> list[int]:
        """Add a reduction, and return the position of each field of its result."""
        of = self.add(reduce)
        return [self.add(Field(of, k, dtype)) for k, dtype in enumerate(reduce.monoid.dtypes)]

    def fields_at(self, position: int) -> list[int]:
        """The positions of the fields of the reduction that is at `position`."""
        reduce = self.nodes[position]
        assert isinstance(reduce, Reduce | Loop)
        return self.fields(reduce)

    def copy(
        self,
        nodes: Sequence[Node],
        roots: Iterable[int],
        swap: Callable[[int], int | None] = lambda _: None,
        known: Container[int] = (),
    ) -> dict[int, int]:
        """Add what `roots` need of `nodes`, and return the new position of each.

        `swap` may answer with a node of this graph to stand in for one of `nodes`. It must for
        those that are `known`, whose operands are not added.
        """
        moved: dict[int, int] = {}
        for position in needed(nodes, roots, known):
            swapped = swap(position)
            moved[position] = (
                self.add(_relink(nodes[position], moved)) if swapped is None else swapped
            )
        return moved

    def merge(self, monoid: Monoid, left: Sequence[int], right: Sequence[int]) -> list[int]:
        """Add the arithmetic that merges two states."""

        def swap(position: int) -> int | None:
            node = monoid.nodes[position]
            return [*left, *right][node.position] if isinstance(node, Argument) else None

        moved = self.copy(monoid.nodes, monoid.results, swap)
        return [moved[result] for result in monoid.results]

    def copy_stores(
        self, kernel: Kernel, swap: Callable[[int], int | None] = lambda _: None
    ) -> tuple[Store, ...]:
        """`copy` what the kernel's stores need, and return them as stores of this graph."""
        moved = self.copy(kernel.nodes, (store.value for store in kernel.stores), swap)
        return tuple(Store(store.buffer, store.at, moved[store.value]) for store in kernel.stores)


def side_by_side(monoids: Sequence[Monoid]) -> Monoid:
    """The monoid whose state is those of all of these, one after another."""
    graph, identity = Graph(), tuple(const for monoid in monoids for const in monoid.identity)
    left, right = (
        iter(
            [graph.add(Argument(side * len(identity) + k, x.dtype)) for k, x in enumerate(identity)]
        )
        for side in range(2)
    )
    results: list[int] = []
    for monoid in monoids:
        states = ([next(side) for _ in monoid.identity] for side in (left, right))
        results += graph.merge(monoid, *states)
    return Monoid(monoids[0].name, identity, graph.nodes, tuple(results))


def operands(node: Node) -> tuple[int, ...]:
    """The positions of the nodes that this one is directly computed from."""
    if isinstance(node, Apply):
        return node.args
    if isinstance(node, _LEAVES):
        return ()
    if isinstance(node, Field):
        return (node.of,)
    if isinstance(node, Lookup):
        return (node.index,)
    if isinstance(node, Loop) and node.limit is not None:
        return *node.args, node.limit
    return (*node.args, node.key) if isinstance(node, ReduceByKey) else node.args


def _relink(node: Node, moved: Mapping[int, int]) -> Node:
    """The same node, for a graph in which its operands have moved."""
    old = operands(node)
    if not old or (new := tuple([moved[arg] for arg in old])) == old:
        return node
    if isinstance(node, Apply):
        return Apply(node.op, new, node.dtype)
    if isinstance(node, Field):
        return Field(new[0], node.position, node.dtype)
    if isinstance(node, Lookup):
        return replace(node, index=new[0])
    if isinstance(node, ReduceByKey):
        return replace(node, args=new[:-1], key=new[-1])
    if isinstance(node, Loop) and node.limit is not None:
        return replace(node, args=new[:-1], limit=new[-1])
    return replace(node, args=new)


def needed(nodes: Sequence[Node], roots: Iterable[int], known: Container[int] = ()) -> list[int]:
    """The positions that `roots` are computed from, themselves included, in order.

    The search stops at positions that are `known`.
    """
    live = set(roots)
    for position in range(max(live, default=-1), -1, -1):
        if position in live and position not in known:
            live.update(operands(nodes[position]))
    return sorted(live)


def prune(kernel: Kernel) -> Kernel:
    """The kernel without repeated nodes, or any that no store needs."""
    graph = Graph()
    stores = graph.copy_stores(kernel)
    return replace(kernel, nodes=graph.nodes, stores=stores)


def substitute(kernel: Kernel, mapping: Mapping[Axis, Affine]) -> Kernel:
    """Rewrite every position in the kernel. The caller sets `rows` and `columns` to match."""
    nodes = tuple(
        replace(node, at=node.at.substitute(mapping))
        if isinstance(node, (Load, Lookup, Index))
        else node
        for node in kernel.nodes
    )
    stores = tuple(
        Store(x.buffer, x.at.substitute(mapping), x.value, x.index) for x in kernel.stores
    )
    return replace(kernel, nodes=nodes, stores=stores)


def relocate(kernel: Kernel, places: Mapping[int, tuple[int, int | Affine]]) -> Kernel:
    """Move some buffers' contents, each to an offset in another buffer."""

    def moved(access: Access) -> Access:
        if access.buffer not in places:
            return access
        buffer, offset = places[access.buffer]
        return replace(access, buffer=buffer, at=access.at + offset)

    nodes = tuple(moved(x) if isinstance(x, (Load, Lookup)) else x for x in kernel.nodes)
    return replace(kernel, nodes=nodes, stores=tuple(map(moved, kernel.stores)))


def free_axes(kernel: Kernel) -> list[frozenset[Axis]]:
    """For each node, the axes along which its value changes."""
    per_row = frozenset(kernel.results) | (
        Affine.of(kernel.parts.axis).axes if kernel.parts else set()
    )
    free: list[frozenset[Axis]] = []
    for node in kernel.nodes:
        if isinstance(node, (Load, Index)):
            free.append(node.at.axes)
        elif isinstance(node, Lookup):
            free.append(node.at.axes | free[node.index])
        elif isinstance(node, Reduce):
            free.append(per_row.union(kernel.columns) if isinstance(node, Rowwise) else per_row)
        else:
            axes: frozenset[Axis] = frozenset()
            for arg in operands(node):
                axes |= free[arg]
            free.append(axes - set(node.axes) if isinstance(node, Loop) else axes)
    return free


def sweeps(kernel: Kernel) -> list[dict[int, Reduce]]:
    """The kernel's reductions by position, grouped so that each needs only earlier groups.

    A `Rowwise` reduction is a group by itself.
    """
    if not kernel.reductions:
        return []
    depths: list[int] = []
    groups: dict[tuple[int, int], dict[int, Reduce]] = {}
    for position, node in enumerate(kernel.nodes):
        depth = 0
        for arg in operands(node):
            depth = max(depth, depths[arg])
        if isinstance(node, Reduce):
            groups.setdefault((depth, position * isinstance(node, Rowwise)), {})[position] = node
            depth += 1
        depths.append(depth)
    return [groups[key] for key in sorted(groups)]


def inserts(kernel: Kernel) -> bool:
    """Whether the kernel makes a shortlist from single elements, and not from whole lists."""
    if not (reduce := kernel.shortlist) or not (shortlist := reduce.monoid.shortlist):
        return False
    return kernel.nodes[reduce.args[shortlist.last]] == reduce.monoid.identity[shortlist.last]


def state_dtypes(kernel: Kernel) -> list[np.dtype]:
    """The dtype of every field of every reduction."""
    return [dtype for reduce in kernel.reductions for dtype in reduce.monoid.dtypes]


def column_stores(kernel: Kernel) -> tuple[Store, ...]:
    """The stores that happen for every column, not once for a row."""
    return tuple(store for store in kernel.stores if not store.at.axes.isdisjoint(kernel.columns))


def following_reductions(kernel: Kernel) -> list[bool]:
    """For each node, whether it is a reduction or is computed from one."""
    follows: list[bool] = []
    for node in kernel.nodes:
        follows.append(isinstance(node, Reduce) or any(follows[arg] for arg in operands(node)))
    return follows


def early_stores(kernel: Kernel) -> tuple[Store, ...]:
    """The stores for every column that need no reduction's result."""
    stores = column_stores(kernel)
    follows = following_reductions(kernel) if stores else []
    return tuple(store for store in stores if not follows[store.value])


def count_sweeps(kernel: Kernel) -> int:
    """How many times the kernel passes over its columns."""
    return len(sweeps(kernel)) + bool(column_stores(kernel))
