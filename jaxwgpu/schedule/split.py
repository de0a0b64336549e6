"""Split a kernel's columns over many workgroups, and merge their partial states afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from jaxwgpu.ir.graph import Graph, column_stores, count_sweeps, prune, sweeps
from jaxwgpu.ir.nodes import (
    Affine,
    Axis,
    Field,
    Kernel,
    Load,
    Parts,
    Reduce,
    Store,
    ceil_div,
    extent,
)
from jaxwgpu.schedule.scratch import Buffers

Stored = Mapping[int, Sequence[Load]]
"""For each reduction, by position, the loads that fetch its state's fields."""


def split(
    kernel: Kernel, length: int, buffers: Buffers, *, rows_fastest: bool
) -> tuple[Kernel, list[Kernel]]:
    """A kernel that reduces runs of `length` columns, and the kernels that finish the work.

    Only the first sweep is split; the caller splits what remains in its turn.
    """
    reduces = sweeps(kernel)[0]
    part = Axis("part", ceil_div(extent(kernel.columns), length))
    layout = (part, *kernel.rows) if rows_fastest else (*kernel.rows, part)

    graph = Graph()
    moved = graph.copy(kernel.nodes, reduces)
    states = {
        position: graph.fields(replace(reduce, args=tuple(moved[arg] for arg in reduce.args)))
        for position, reduce in reduces.items()
    }
    stores, partials = _store_states(reduces, states, layout, buffers)
    first = replace(kernel, nodes=graph.nodes, stores=stores, parts=Parts(part, length))

    graph = Graph()
    states = {
        position: graph.fields(replace(reduce, args=tuple(map(graph.add, partials[position]))))
        for position, reduce in reduces.items()
    }
    if count_sweeps(kernel) == 1:
        return first, [replace(_with_states(kernel, graph, states), columns=(part,))]
    stores, totals = _store_states(reduces, states, kernel.rows, buffers)
    second = Kernel(kernel.rows, (part,), graph.nodes, stores)

    graph = Graph()
    states = {position: list(map(graph.add, loads)) for position, loads in totals.items()}
    rest = _with_states(kernel, graph, states)
    return first, [second, *([rest] if sweeps(rest) else _as_maps(rest))]


def _store_states(
    reduces: Mapping[int, Reduce],
    states: Mapping[int, Sequence[int]],
    layout: Sequence[Axis],
    buffers: Buffers,
) -> tuple[tuple[Store, ...], Stored]:
    fields = [
        (position, value, dtype)
        for position, reduce in reduces.items()
        for value, dtype in zip(states[position], reduce.monoid.dtypes, strict=True)
    ]
    places = buffers.new_fields(extent(layout), [dtype for _, _, dtype in fields])
    stores: list[Store] = []
    loads: dict[int, list[Load]] = {position: [] for position in reduces}
    for (position, value, dtype), (buffer, offset) in zip(fields, places, strict=True):
        at = Affine.dense(layout) + offset
        stores.append(Store(buffer, at, value))
        loads[position].append(Load(buffer, at, dtype))
    return tuple(stores), loads


def _with_states(kernel: Kernel, graph: Graph, states: Mapping[int, Sequence[int]]) -> Kernel:
    """The kernel with the results of some reductions replaced by nodes of `graph`."""

    def swap(position: int) -> int | None:
        node = kernel.nodes[position]
        if isinstance(node, Field) and node.of in states:
            return states[node.of][node.position]
        return None

    stores = graph.copy_stores(kernel, swap)
    return prune(replace(kernel, nodes=graph.nodes, stores=stores))


def _as_maps(kernel: Kernel) -> list[Kernel]:
    """With no reduction left, every element is independent of the others."""
    per_column = column_stores(kernel)
    per_row = tuple(store for store in kernel.stores if store not in per_column)
    return [
        prune(Kernel(rows, (), kernel.nodes, stores))
        for rows, stores in ((kernel.rows, per_row), (kernel.rows + kernel.columns, per_column))
        if stores
    ]
