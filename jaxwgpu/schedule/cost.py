"""Rough counts of the instructions that a kernel takes."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from jaxwgpu.ir.graph import count_sweeps, free_axes, inserts
from jaxwgpu.ir.nodes import (
    Apply,
    Elimination,
    Index,
    Kernel,
    Load,
    Lookup,
    Loop,
    Node,
    Prefix,
    Reduce,
    Routine,
    Sort,
    ceil_div,
    extent,
)
from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.tiling import Tiling
from jaxwgpu.schedule.target import SOFTWARE_ITERATIONS, Target

# Most GPUs that have 64-bit floats at all run them this much slower.
_FLOAT64_FACTOR = 32
# A sort merges each element about this many times, and a prefix this many.
SORT_MERGES, PREFIX_MERGES = 32, 6
# The instructions for each element of an FFT, and for each in one step of an elimination.
FOURIER_COST, ELIMINATION_STEP = 100, 8


class Workgroups(NamedTuple):
    """The workgroups of a dispatch. There are `tiles` of them for each of the kernel's runs."""

    kernel: Kernel
    """The dispatch's kernel, with `parts` wherever its columns are cut into runs."""
    tiles: int
    work: int
    """How many instructions each takes."""


def node_cost(node: Node) -> int:
    """The instructions for one value of a node, or for one element of a reduction."""
    if isinstance(node, Routine):
        return ELIMINATION_STEP * node.width if isinstance(node, Elimination) else FOURIER_COST
    if isinstance(node, Reduce | Loop):
        merge = sum(map(node_cost, node.monoid.nodes))
        return merge * {Sort: SORT_MERGES, Prefix: PREFIX_MERGES}.get(type(node), 1)
    if isinstance(node, Apply):
        return OPS[node.op].cost * (_FLOAT64_FACTOR if node.dtype == "float64" else 1)
    return isinstance(node, Load | Lookup | Index)


def node_costs(kernel: Kernel) -> Sequence[int]:
    """For each node, the cost of its value at one row and column, in all of a loop's turns."""
    outer = {*kernel.results, *kernel.columns, *([kernel.parts.axis] if kernel.parts else [])}
    steps = functools.cache(lambda axes: math.ceil(kernel.usual_extent(axes)))
    return [
        node_cost(node) * steps(node.axes if isinstance(node, Loop) else axes - outer)
        for node, axes in zip(kernel.nodes, free_axes(kernel), strict=True)
    ]


def element_cost(kernel: Kernel) -> int:
    """The instructions that the kernel takes for one row and column, in all its sweeps."""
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


def count_tiles(kernel: Kernel, tiling: Tiling) -> int:
    """How many workgroups cover the rows."""
    fixed = len(kernel.rows) - tiling.staging.row_axes if tiling.staging else 0
    return extent(kernel.rows[:fixed]) * ceil_div(extent(kernel.rows[fixed:]), tiling.rows.span)


def row_workgroups(kernel: Kernel, tiling: Tiling) -> Workgroups:
    """The workgroups of a kernel in which each takes some rows, and one run of their columns."""
    tiles, columns = count_tiles(kernel, tiling), min(kernel.run_length, extent(kernel.columns))
    rows = tiling.rows.span  # Threads past the end take as long as the others.
    return Workgroups(kernel, tiles, rows * columns * element_cost(kernel))


def loop_iterations(kernel: Kernel) -> int:
    """How many iterations a thread spends in the kernel's `Loop`s, in one step over its columns."""
    shapes = ([axis.size for axis in loop.axes] for loop in kernel.loops)
    return sum(sum(itertools.accumulate(shape, int.__mul__)) for shape in shapes)


def finishes_its_loops(kernel: Kernel, target: Target) -> bool:
    """Whether the device lets a thread run all the iterations of one step over its columns."""
    overhead = 16 + 4 * len(kernel.loops)  # For the skeleton, and for leaving loops.
    return not target.software or loop_iterations(kernel) + overhead <= SOFTWARE_ITERATIONS
