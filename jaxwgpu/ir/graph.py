"""Building, rewriting and querying the flat node list of a kernel."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from jaxwgpu.ir.nodes import Affine, Apply, Axis, Field, Index, Kernel, Load, Node, Reduce, Store


class Graph:
    """A growing list of nodes in which equal nodes are one."""

    def __init__(self) -> None:
        self._positions: dict[Node, int] = {}

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(self._positions)

    def add(self, node: Node) -> int:
        return self._positions.setdefault(node, len(self._positions))

    def fields(self, reduce: Reduce) -> list[int]:
        of = self.add(reduce)
        return [self.add(Field(of, k, dtype)) for k, dtype in enumerate(reduce.monoid.dtypes)]

    def copy(
        self,
        nodes: Sequence[Node],
        roots: Iterable[int],
        swap: Callable[[int], int | None] = lambda _: None,
    ) -> dict[int, int]:
        """Add what `roots` need of `nodes`, and return the new position of each.

        `swap` may answer with a node of this graph to stand in for one of `nodes`.
        """
        moved: dict[int, int] = {}
        for position in needed(nodes, roots):
            swapped = swap(position)
            moved[position] = (
                self.add(_relink(nodes[position], moved)) if swapped is None else swapped
            )
        return moved

    def copy_stores(
        self, kernel: Kernel, swap: Callable[[int], int | None] = lambda _: None
    ) -> tuple[Store, ...]:
        moved = self.copy(kernel.nodes, (store.value for store in kernel.stores), swap)
        return tuple(replace(store, value=moved[store.value]) for store in kernel.stores)


def operands(node: Node) -> tuple[int, ...]:
    if isinstance(node, Apply | Reduce):
        return node.args
    return (node.of,) if isinstance(node, Field) else ()


def _relink(node: Node, moved: Mapping[int, int]) -> Node:
    if isinstance(node, Apply | Reduce):
        return replace(node, args=tuple(moved[arg] for arg in node.args))
    return replace(node, of=moved[node.of]) if isinstance(node, Field) else node


def needed(nodes: Sequence[Node], roots: Iterable[int], *, past_fields: bool = True) -> list[int]:
    """The positions that `roots` are computed from, themselves included, in order."""
    live = set(roots)
    for position in reversed(range(len(nodes))):
        if position in live and (past_fields or not isinstance(nodes[position], Field)):
            live.update(operands(nodes[position]))
    return sorted(live)


def prune(kernel: Kernel) -> Kernel:
    graph = Graph()
    stores = graph.copy_stores(kernel)
    return replace(kernel, nodes=graph.nodes, stores=stores)


def substitute(kernel: Kernel, mapping: Mapping[Axis, Affine]) -> Kernel:
    """Rewrite every position in the kernel. The caller sets `rows` and `columns` to match."""
    nodes = tuple(
        replace(node, at=node.at.substitute(mapping)) if isinstance(node, Load | Index) else node
        for node in kernel.nodes
    )
    stores = tuple(replace(store, at=store.at.substitute(mapping)) for store in kernel.stores)
    return replace(kernel, nodes=nodes, stores=stores)


def free_axes(kernel: Kernel) -> list[frozenset[Axis]]:
    """For each node, the axes along which its value changes."""
    per_row = frozenset(kernel.rows) | ({kernel.parts.axis} if kernel.parts else set())
    free: list[frozenset[Axis]] = []
    for node in kernel.nodes:
        if isinstance(node, Load | Index):
            free.append(node.at.axes)
        elif isinstance(node, Reduce):
            free.append(per_row)
        else:
            free.append(frozenset().union(*(free[arg] for arg in operands(node))))
    return free


def sweeps(kernel: Kernel) -> list[dict[int, Reduce]]:
    """The kernel's reductions by position, grouped so that each needs only earlier groups."""
    depths: list[int] = []
    groups: list[dict[int, Reduce]] = []
    for position, node in enumerate(kernel.nodes):
        depth = max((depths[arg] for arg in operands(node)), default=0)
        if isinstance(node, Reduce):
            if depth == len(groups):
                groups.append({})
            groups[depth][position] = node
            depth += 1
        depths.append(depth)
    return groups


def column_stores(kernel: Kernel) -> tuple[Store, ...]:
    """The stores that happen for every column, not once for a row."""
    return tuple(store for store in kernel.stores if store.at.axes & set(kernel.columns))


def count_sweeps(kernel: Kernel) -> int:
    """How many times the kernel passes over its columns."""
    return len(sweeps(kernel)) + bool(column_stores(kernel))
