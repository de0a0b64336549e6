"""Rough counts of the instructions that a kernel takes."""

import itertools
from collections.abc import Sequence

from jaxwgpu.ir.graph import count_sweeps, free_axes, inserts
from jaxwgpu.ir.nodes import (
    Apply,
    Index,
    Kernel,
    Load,
    Lookup,
    Loop,
    Node,
    Prefix,
    Reduce,
    Sort,
    extent,
)
from jaxwgpu.ir.ops import OPS
from jaxwgpu.schedule.target import SOFTWARE_ITERATIONS, Target

# Most GPUs that have 64-bit floats at all run them this much slower.
_FLOAT64_FACTOR = 32
# A sort merges each element about this many times, and a prefix this many.
SORT_MERGES, PREFIX_MERGES = 32, 6
# An atomic on device memory takes as long as this many instructions.
ATOMIC_COST = 400


def node_cost(node: Node) -> int:
    if isinstance(node, Reduce | Loop):
        merge = sum(map(node_cost, node.monoid.nodes))
        return merge * {Sort: SORT_MERGES, Prefix: PREFIX_MERGES}.get(type(node), 1)
    if isinstance(node, Apply):
        return OPS[node.op].cost * (_FLOAT64_FACTOR if node.dtype == "float64" else 1)
    return isinstance(node, Load | Lookup | Index)


def node_costs(kernel: Kernel) -> Sequence[int]:
    """For each node, the cost of its value at one row and column, in all of a loop's turns."""
    own = {*kernel.results, *kernel.columns, *([kernel.parts.axis] if kernel.parts else [])}
    return [
        node_cost(node) * extent(node.axes if isinstance(node, Loop) else axes - own)
        for node, axes in zip(kernel.nodes, free_axes(kernel), strict=True)
    ]


def element_cost(kernel: Kernel) -> int:
    """The cost of one row and column."""
    rows = set(kernel.results)
    costs = zip(kernel.nodes, node_costs(kernel), free_axes(kernel), strict=True)
    each_sweep = sum(
        cost
        for node, cost, axes in costs
        if isinstance(node, Reduce) or not kernel.columns or axes - rows
    )
    if inserts(kernel):  # Most elements take only a test.
        each_sweep -= sum(node_cost(x) * 15 // 16 for x in kernel.nodes if isinstance(x, Reduce))
    # A row that stays in registers is computed once.
    return (1 if kernel.rowwise else max(1, count_sweeps(kernel))) * max(1, each_sweep)


def loop_iterations(kernel: Kernel) -> int:
    """Those that a thread spends in the kernel's `Loop`s, for each step over its columns."""
    sizes = ([axis.size for axis in loop.axes] for loop in kernel.loops)
    return sum(sum(itertools.accumulate(own, int.__mul__)) for own in sizes)


def finishes_its_loops(kernel: Kernel, target: Target) -> bool:
    """Whether one step fits the budget, less a little for the skeleton and for leaving loops."""
    overhead = 16 + 4 * len(kernel.loops)
    return not target.software or loop_iterations(kernel) + overhead <= SOFTWARE_ITERATIONS
