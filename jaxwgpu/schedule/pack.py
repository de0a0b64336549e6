"""Fit a kernel to the device's bindings, by copying its smallest operands into shared buffers."""

from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.graph import relocate
from jaxwgpu.ir.nodes import Affine, Axis, Kernel, Load, Store
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.target import Target


def pack_operands(kernel: Kernel, buffers: Buffers, target: Target) -> tuple[list[Kernel], Kernel]:
    """The copies to run first, and the kernel that reads them."""
    excess = len(kernel.buffers) - target.bindings
    if excess <= 0:
        return [], kernel
    packed: list[int] = []
    for buffer in sorted(kernel.reads - kernel.writes, key=lambda k: (buffers[k].nbytes, k)):
        bindings_saved = len(packed) - len({buffers[k].dtype for k in packed})
        if bindings_saved < excess:
            packed.append(buffer)
    places = dict(zip(packed, buffers.new_shared([buffers[k] for k in packed]), strict=True))

    copies = []
    for source, (shared, offset) in places.items():
        at = Affine.of(Axis("element", buffers[source].size))
        load = Load(source, at, register_dtype(buffers[source].dtype))
        copies.append(Kernel(tuple(at.axes), (), (load,), (Store(shared, at + offset, 0),)))
    return copies, relocate(kernel, places)
