"""Reshape kernels that do far more work than they read: those over all pairs of two sets."""

from dataclasses import replace

from jaxwgpu.ir.graph import Graph, column_stores, free_axes, state_dtypes, substitute
from jaxwgpu.ir.nodes import (
    Affine,
    Apply,
    Axis,
    Buffer,
    Index,
    Kernel,
    Node,
    Reduce,
    ceil_div,
    extent,
)
from jaxwgpu.schedule.blocks import find_product
from jaxwgpu.schedule.cost import node_costs
from jaxwgpu.schedule.layout import footprints
from jaxwgpu.schedule.merge import MAX_STATES
from jaxwgpu.schedule.product import MAX_FEATURES, MAX_THIN_SIDE, reduces_plainly
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import peel
from jaxwgpu.schedule.target import MAX_POSITIONS, Target
from jaxwgpu.schedule.tuning import WAVE

# An axis no longer than this is more likely to count components or features than points.
MAX_SMALL_AXIS = 512


def reuse(kernel: Kernel) -> float:
    """How many rows and columns there are for each element of the largest access."""
    if not kernel.columns or column_stores(kernel):
        return 1
    axes = {*kernel.rows, *kernel.columns}
    indices = [node.at for node in kernel.nodes if isinstance(node, Index)]
    spans = [extent(access.at.axes & axes) for access in footprints(kernel)]
    spans += [axis.size for at in indices for axis in at.axes & axes]
    return extent(axes) / max(*spans, 1)


def rearrange(kernel: Kernel, buffers: Buffers, target: Target) -> list[Kernel] | None:
    """Kernels that do the same work in a better shape, if there is one."""
    if not reduces_plainly(kernel) or reuse(kernel) <= 1:
        return None
    if axes := _crossing_columns(kernel, buffers):
        return peel(kernel, axes, buffers)
    most = MAX_STATES // len(state_dtypes(kernel))
    if most > 1 and (axis := _axis_to_unroll(kernel, target)):
        return unroll(kernel, axis, ceil_div(axis.size, ceil_div(axis.size, most)))
    return None


def _axis_to_unroll(kernel: Kernel, target: Target) -> Axis | None:
    """A row axis along which each thread should take several steps, if there is one.

    Many features are better as a side of a product, for which a loop is stored in slabs.
    """
    if not kernel.loops and _is_many_small_products(kernel, target):
        return None
    axis = _feature_axis(kernel)
    if axis and axis.size <= (MAX_THIN_SIDE if kernel.loops else MAX_FEATURES):
        return axis
    if kernel.loops:
        return None
    axis = axis or _thin_axis(kernel)
    return axis if axis and not find_product(kernel, target) else None


def _is_many_small_products(kernel: Kernel, target: Target) -> bool:
    """Whether it is a stack of products with no long side, as the gradient of a mixture is."""
    is_small = len(kernel.rows) > 2 and all(axis.size <= MAX_SMALL_AXIS for axis in kernel.rows)
    return is_small and find_product(kernel, target) is not None


def _crossing_columns(kernel: Kernel, buffers: list[Buffer]) -> tuple[Axis, ...]:
    """The column axes that should become rows: those that form pairs with the longest one.

    A state for each of their steps must take only linear memory. A few rows, such as bandwidths,
    may each have that much. So may rows too long to count along.
    """
    longest, *others = sorted(kernel.columns, key=lambda axis: -axis.size)
    room = max(longest.size, *(buffers[k].size for k in kernel.buffers))
    if extent(kernel.rows) >= WAVE and extent(kernel.columns) <= MAX_POSITIONS:
        room //= extent(kernel.rows)
    chosen: list[Axis] = []
    for axis in others:
        with_axis = [load.at.axes for load in kernel.loads if axis in load.at.axes]
        crosses = not with_axis or any(longest not in axes for axes in with_axis)
        if crosses and extent(chosen) * axis.size <= room:
            chosen.append(axis)
    return tuple(chosen)


def _feature_axis(kernel: Kernel) -> Axis | None:
    """A row axis along which most of the work for a pair, such as its distance, is the same."""
    rows, columns = set(kernel.rows), set(kernel.columns)
    costs = zip(kernel.nodes, free_axes(kernel), node_costs(kernel), strict=True)
    per_pair = [
        (axes, cost)
        for node, axes, cost in costs
        if isinstance(node, Reduce) or (axes & rows and axes & columns and not _is_masking(node))
    ]
    for axis in sorted(kernel.rows, key=lambda axis: axis.size)[:-1]:
        shared = sum(cost for axes, cost in per_pair if axis not in axes)
        if 2 * shared >= sum(cost for _, cost in per_pair):
            return axis
    return None


def _is_masking(node: Node) -> bool:
    """Whether it tests a position or applies such a test, as at the edges of a convolution."""
    return isinstance(node, Index) or (
        isinstance(node, Apply) and (node.dtype == "bool" or node.op == "select")
    )


def _thin_axis(kernel: Kernel) -> Axis | None:
    """A row axis too short for a side of a product, along which the largest load is the same."""
    largest = max((load.at.axes for load in kernel.loads), key=extent, default=frozenset())
    thin = [axis for axis in kernel.rows if axis.size <= MAX_THIN_SIDE and axis not in largest]
    return thin[0] if thin and kernel.rows[1:] and largest >= set(kernel.columns) else None


def unroll(kernel: Kernel, axis: Axis, width: int) -> list[Kernel]:
    """Give each row `width` steps along `axis`. What they have in common becomes one node."""
    count, left_over = divmod(axis.size, width)
    others = tuple(row for row in kernel.rows if row != axis)

    def unrolled(blocks: Axis, steps: range) -> Kernel:
        graph, first = Graph(), Affine.of(blocks) * width
        copies = (substitute(kernel, {axis: first + step}) for step in steps)
        stores = tuple(store for copy in copies for store in graph.copy_stores(copy))
        return replace(kernel, rows=(*first.axes, *others), nodes=graph.nodes, stores=stores)

    whole = unrolled(Axis("block", count), range(width))
    if not left_over:
        return [whole]
    return [whole, unrolled(Axis("block", 1), range(count * width, axis.size))]
