"""The kind of kernel that takes whatever no other does: a map, or a reduction of what it loads."""

from collections import defaultdict
from dataclasses import replace

from jaxwgpu.ir.graph import (
    column_stores,
    early_stores,
    following_reductions,
    free_axes,
    needed,
    prune,
)
from jaxwgpu.ir.nodes import Apply, Axis, Kernel, Load, Loop, Node, Reduce, extent
from jaxwgpu.ir.ops import narrowing_op
from jaxwgpu.schedule.layout import fastest_axis, main_access
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.slabs import Slab
from jaxwgpu.schedule.split import Pieces, split
from jaxwgpu.schedule.target import Target
from jaxwgpu.schedule.tuning import choose_parts, choose_tiling, stores_badly

# Fewer strided loads than this take less time than a dispatch that transposes them.
MIN_LOADS = 2**24
# The kernel is this many times as large as the copies, which therefore take next to nothing.
MIN_REUSE = 16


def tile_plain(kernel: Kernel, buffers: Buffers, target: Target) -> Pieces:
    """Tile any kernel, unless it would read or store so badly that two kernels are faster."""
    if pieces := _transpose_operands(kernel, buffers):
        return pieces
    tiling = choose_tiling(kernel, buffers, target)
    if stores_badly(kernel, tiling, buffers):
        is_early = early_stores(kernel) == column_stores(kernel)
        return (_store_first if is_early else _reduce_first)(kernel, buffers)
    return split(kernel, tiling, choose_parts(kernel, tiling, target), buffers, target)


def _transpose_operands(kernel: Kernel, buffers: Buffers) -> list[Kernel] | None:
    """A copy of small operands in the order of reading, and the kernel that reads it, if faster.

    In `d[i, j] = sum(f(x[i, e], y[j, e]))`, unrolled over `e`, neighbouring threads take
    neighbouring `j`. Each of their loads of `y` would touch a line of the cache for each thread.
    """
    all_axes = kernel.rows + kernel.columns
    elements = extent(all_axes)
    if elements * len(kernel.loads) < MIN_LOADS or not all_axes:
        return None
    fastest = fastest_axis(kernel, buffers)
    is_innermost = fastest in kernel.columns or not kernel.columns
    if not is_innermost or main_access(kernel, buffers).at.axes != set(all_axes):
        return None
    strided: dict[tuple[Axis, ...], dict[int, Load]] = defaultdict(dict)
    for position, node in enumerate(kernel.nodes):
        if not isinstance(node, Load):
            continue
        if abs(node.at.stride(fastest)) > 1 and node.at.axes < set(all_axes):
            strided[tuple(axis for axis in all_axes if axis in node.at.axes)][position] = node
    for axes, loads in strided.items():
        if elements >= max(MIN_LOADS / len(loads), MIN_REUSE * len(loads) * extent(axes)):
            slab = Slab(axes, {position: load.dtype for position, load in loads.items()})
            return slab.stored_for(kernel, buffers)
    return None


def _store_first(kernel: Kernel, buffers: Buffers) -> list[Kernel]:
    """A map that stores for every column, and a kernel that loads those values to reduce them.

    So a simulation's step is computed once, and not again for its norm.
    """
    per_column, axes = column_stores(kernel), kernel.rows + kernel.columns
    free = free_axes(kernel)
    loads: dict[Node, Load] = {}
    for store in per_column:
        value, dtype = kernel.nodes[store.value], buffers[store.buffer].dtype
        if isinstance(value, Apply) and free[store.value] == set(axes):
            if dtype != value.dtype:  # The store rounds it, or wraps it.
                value = Apply(narrowing_op(dtype), (store.value,), value.dtype)
            loads[value] = Load(store.buffer, store.at, value.dtype)
    per_row = tuple(store for store in kernel.stores if store not in per_column)
    nodes = tuple(loads.get(node, node) for node in kernel.nodes)
    mapping = Kernel(axes, (), kernel.nodes, per_column)
    return [prune(mapping), prune(replace(kernel, nodes=nodes, stores=per_row))]


def _reduce_first(kernel: Kernel, buffers: Buffers) -> list[Kernel]:
    """A kernel that only reduces, and a map that loads its results and stores for every column."""
    per_column, nodes = column_stores(kernel), kernel.nodes
    follows_reduction = following_reductions(kernel)
    dtypes = {
        position: node.dtype
        for position, (node, axes) in enumerate(zip(nodes, free_axes(kernel), strict=True))
        if follows_reduction[position]
        and axes <= set(kernel.rows)
        and not isinstance(node, Reduce | Loop)
    }
    passed = [k for k in needed(nodes, (s.value for s in per_column), dtypes) if k in dtypes]
    slab = Slab(kernel.rows, {k: dtypes[k] for k in passed})
    places = buffers.new_fields(extent(kernel.rows), list(slab.values.values()))
    per_row = tuple(store for store in kernel.stores if store not in per_column)
    reducing = prune(replace(kernel, stores=per_row + slab.stores(places)))
    mapping = Kernel(kernel.rows + kernel.columns, (), nodes, per_column)
    return [reducing, slab.consumer(mapping, places)]
