"""Split a kernel's columns over many workgroups, and merge their partial states afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from jaxwgpu.ir.flow import Repeat
from jaxwgpu.ir.graph import (
    Graph,
    column_stores,
    count_sweeps,
    early_stores,
    operands,
    prune,
    state_dtypes,
    sweeps,
)
from jaxwgpu.ir.nodes import Affine, Axis, Field, Kernel, Load, Parts, Reduce, Store, extent
from jaxwgpu.ir.plan import Dispatch
from jaxwgpu.ir.tiling import Tiling
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.target import Target

Pieces = Sequence[Dispatch | Kernel | Repeat]
"""What runs in a kernel's place. The kernels among them are tiled in their turn."""
Stored = Mapping[int, Sequence[Load]]
"""For each reduction, by position, the loads that fetch its state's fields."""


def split(
    kernel: Kernel, tiling: Tiling, parts: Parts | None, buffers: Buffers, target: Target
) -> Pieces:
    """A dispatch that reduces each of any `parts` by itself, and the kernels that finish the work.

    Only the first sweep is split; the caller splits what remains in its turn. An array that is both
    reduced and stored, as a simulation's state is, is stored on the way.
    """
    if not parts:
        return [Dispatch(kernel, tiling)]
    left = (parts.axis,) if parts.axis.size > 1 else ()
    if not left and kernel.shortlist and stores_its_states(kernel):  # Too large to copy.
        return [Dispatch(replace(kernel, parts=parts), tiling)]
    layout = left + kernel.rows if tiling.rows_fastest else kernel.rows + left
    has_room = len(kernel.buffers) + len(set(state_dtypes(kernel))) <= target.bindings
    early = early_stores(kernel) if has_room else ()
    late = replace(kernel, stores=tuple(store for store in kernel.stores if store not in early))
    first, rest = in_two_stages(late, left, layout, buffers)
    graph = Graph()
    stores = graph.copy_stores(first) + graph.copy_stores(replace(kernel, stores=early))
    return [Dispatch(replace(first, nodes=graph.nodes, stores=stores, parts=parts), tiling), *rest]


def stores_its_states(kernel: Kernel) -> bool:
    """Whether the kernel stores exactly the fields of its first sweep's states, in order."""
    reduces = sweeps(kernel)[0].items()
    fields = [(at, k) for at, reduce in reduces for k in range(len(reduce.monoid.dtypes))]
    stored = (kernel.nodes[store.value] for store in kernel.stores)
    return fields == [isinstance(x, Field) and (x.of, x.position) for x in stored]


def peel(kernel: Kernel, axes: tuple[Axis, ...], buffers: Buffers) -> list[Kernel]:
    """A kernel that has the column `axes` as rows, and the kernels that then reduce over them."""
    first, rest = in_two_stages(kernel, axes, kernel.rows + axes, buffers)
    columns = tuple(axis for axis in kernel.columns if axis not in axes)
    return [replace(first, rows=kernel.rows + axes, columns=columns), *rest]


def in_two_stages(
    kernel: Kernel, left: tuple[Axis, ...], layout: Sequence[Axis], buffers: Buffers
) -> tuple[Kernel, list[Kernel]]:
    """A first stage that stores its first sweep's states, and the kernels that finish the work.

    The states lie in the order of `layout`. Those along the axes `left` are still to be merged.
    """
    reduces = sweeps(kernel)[0]
    graph = Graph()
    moved = graph.copy(kernel.nodes, reduces)
    states = {position: graph.fields_at(moved[position]) for position in reduces}
    stores, partials = _store_states(reduces, states, layout, buffers)
    first = replace(kernel, nodes=graph.nodes, stores=stores)
    kernel = replace(kernel, rows=kernel.results)

    merging: list[Kernel] = []
    if left:
        graph = Graph()
        states = {
            position: graph.fields(Reduce(reduce.monoid, tuple(map(graph.add, partials[position]))))
            for position, reduce in reduces.items()
        }
        if count_sweeps(kernel) == 1:
            return first, [replace(_with_states(kernel, graph, states), columns=left)]
        stores, partials = _store_states(reduces, states, kernel.rows, buffers)
        merging.append(Kernel(kernel.rows, left, graph.nodes, stores))

    graph = Graph()
    states = {position: list(map(graph.add, loads)) for position, loads in partials.items()}
    rest = _with_states(kernel, graph, states)
    return first, [*merging, *([rest] if sweeps(rest) else _as_maps(rest))]


def accumulating(first: Kernel) -> Kernel:
    """A first stage that merges its states into those that are already stored."""
    graph = Graph()
    stores = graph.copy_stores(first)
    nodes, merged = graph.nodes, []
    for position, reduce in sweeps(replace(first, nodes=nodes))[0].items():
        state = [store for store in stores if operands(nodes[store.value]) == (position,)]
        fields = zip(state, reduce.monoid.dtypes, strict=True)
        earlier = [graph.add(Load(store.buffer, store.at, dtype)) for store, dtype in fields]
        values = graph.merge(reduce.monoid, earlier, [store.value for store in state])
        merged += [replace(store, value=value) for store, value in zip(state, values, strict=True)]
    return replace(first, nodes=graph.nodes, stores=tuple(merged))


def storing_identities(first: Kernel) -> Kernel:
    """A kernel that writes the state of no elements wherever a first stage stores its states."""
    graph = Graph()
    consts = [const for reduce in sweeps(first)[0].values() for const in reduce.monoid.identity]
    pairs = zip(first.stores, consts, strict=True)
    stores = tuple(replace(store, value=graph.add(const)) for store, const in pairs)
    return Kernel(first.results, (), graph.nodes, stores)


def _store_states(
    reduces: Mapping[int, Reduce],
    states: Mapping[int, Sequence[int]],
    layout: Sequence[Axis],
    buffers: Buffers,
) -> tuple[tuple[Store, ...], Stored]:
    """Stores that put the `states` in new buffers, and the loads that read them back."""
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
    """A kernel with no reduction left, as one map over its rows and one over all its elements."""
    per_column = column_stores(kernel)
    per_row = tuple(store for store in kernel.stores if store not in per_column)
    return [
        prune(Kernel(rows, (), kernel.nodes, stores))
        for rows, stores in ((kernel.rows, per_row), (kernel.rows + kernel.columns, per_column))
        if stores
    ]
