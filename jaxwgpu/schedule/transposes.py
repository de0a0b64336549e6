"""Copy small operands into the order in which a large kernel's threads read them.

In `d[i, j] = sum(f(x[i, e], y[j, e]))`, unrolled over `e`, neighbouring threads take neighbouring
`j`. Each of their loads of `y` would touch a line of the cache for each thread.
"""

from collections import defaultdict

from jaxwgpu.ir.nodes import Axis, Kernel, Load, extent
from jaxwgpu.schedule.layout import fastest_axis, main_access
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.slabs import Slab

# Fewer strided loads than this take less time than another dispatch does.
MIN_LOADS = 2**24
# The kernel is this many times as large as the copies, which therefore take next to nothing.
MIN_REUSE = 16


def transpose_operands(kernel: Kernel, buffers: Buffers) -> list[Kernel] | None:
    """The copy, and the kernel that reads it, if they are faster than the kernel as it is."""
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
