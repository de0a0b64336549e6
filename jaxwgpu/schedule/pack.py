"""Fit a kernel to the device's bindings, by copying its smallest operands into shared buffers."""

from dataclasses import replace

from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.nodes import Affine, Axis, Kernel, Load, Store
from jaxwgpu.schedule.limits import Limits
from jaxwgpu.schedule.scratch import Buffers


def pack_operands(kernel: Kernel, buffers: Buffers, limits: Limits) -> tuple[list[Kernel], Kernel]:
    """The copies to run first, and the kernel that reads them."""
    excess = len(kernel.buffers) - limits.bindings
    packed: list[int] = []
    for buffer in sorted(kernel.reads, key=lambda k: (buffers[k].nbytes, k)):
        if len(packed) - len({buffers[k].dtype for k in packed}) < excess:
            packed.append(buffer)
    places = dict(zip(packed, buffers.new_shared([buffers[k] for k in packed]), strict=True))

    copies = []
    for source, (target, offset) in places.items():
        axis = Axis("element", buffers[source].size)
        load = Load(source, Affine.of(axis), register_dtype(buffers[source].dtype))
        copies.append(
            Kernel(tuple(load.at.axes), (), (load,), (Store(target, load.at + offset, 0),))
        )
    nodes = tuple(
        replace(node, buffer=places[node.buffer][0], at=node.at + places[node.buffer][1])
        if isinstance(node, Load) and node.buffer in places
        else node
        for node in kernel.nodes
    )
    return copies, replace(kernel, nodes=nodes)
