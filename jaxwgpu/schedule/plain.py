"""The kind of kernel that takes whatever no other does: a map, or a reduction of what it loads."""

from collections.abc import Sequence

from jaxwgpu.ir.nodes import Kernel
from jaxwgpu.ir.plan import Dispatch
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import detach, split
from jaxwgpu.schedule.target import Target
from jaxwgpu.schedule.transposes import transpose_operands
from jaxwgpu.schedule.tuning import choose_parts, choose_tiling, stores_badly


def tile_plain(kernel: Kernel, buffers: Buffers, target: Target) -> Sequence[Dispatch | Kernel]:
    """Tile any kernel, unless it would read or store so badly that two kernels are faster."""
    if pieces := transpose_operands(kernel, buffers):
        return pieces
    tiling = choose_tiling(kernel, buffers, target)
    if stores_badly(kernel, tiling, buffers):
        return detach(kernel, buffers)
    return split(kernel, tiling, choose_parts(kernel, tiling, target), buffers, target)
