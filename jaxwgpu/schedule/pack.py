"""Fit a kernel to the device's bindings, by copying its smallest operands into shared buffers."""

from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.graph import relocate
from jaxwgpu.ir.nodes import Affine, Axis, Kernel, Load, Store
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.target import Target


def pack_operands(kernel: Kernel, buffers: Buffers, target: Target) -> tuple[list[Kernel], Kernel]:
    """The copies to run first, and the kernel that reads them."""
    excess = len(kernel.buffers) - target.bindings
    packed: list[int] = []
    for buffer in sorted(kernel.reads - kernel.writes, key=lambda k: (buffers[k].nbytes, k)):
        if len(packed) - len({buffers[k].dtype for k in packed}) < excess:
            packed.append(buffer)
    places = dict(zip(packed, buffers.new_shared([buffers[k] for k in packed]), strict=True))

    copies = []
    for source, (packed, offset) in places.items():
        axis = Axis("element", buffers[source].size)
        load = Load(source, Affine.of(axis), register_dtype(buffers[source].dtype))
        copies.append(
            Kernel(tuple(load.at.axes), (), (load,), (Store(packed, load.at + offset, 0),))
        )
    return copies, relocate(kernel, places)
