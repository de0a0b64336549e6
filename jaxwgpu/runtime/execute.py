"""Run a plan whole: upload what the device lacks, dispatch its kernels, download the results."""

from collections.abc import Mapping, Sequence

import numpy as np

from jaxwgpu.ir.plan import Plan
from jaxwgpu.ir.text import plan_text
from jaxwgpu.runtime import debug
from jaxwgpu.runtime.buffers import Span, padded
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.resident import Resident
from jaxwgpu.wgsl.emit import Shader, emit_plan


def compile_shaders(name: str, plan: Plan, device: Device) -> list[Shader]:
    shaders = emit_plan(plan, device.limits)
    if debug.level() >= debug.PROGRAMS:
        debug.log(f"program for {name} on {device.adapter}\n{plan_text(plan)}")
    if debug.level() >= debug.WGSL:
        for number, source in enumerate(dict.fromkeys(shader.source for shader in shaders)):
            debug.log(f"WGSL of kernel {number} of {name}\n{source}")
    device.run(lambda connection: connection.pipelines.add(shaders))
    return shaders


class Executable:
    """A plan whose shaders are compiled."""

    def __init__(self, name: str, plan: Plan, device: Device) -> None:
        self._plan = plan
        self._shaders = compile_shaders(name, plan, device)
        self.work = sum(shader.work for shader in self._shaders)

    def __call__(
        self,
        connection: Connection,
        inputs: Sequence[np.ndarray],
        outputs: Sequence[np.ndarray],
        residents: Mapping[int, Resident],
        tally: Tally,
    ) -> None:
        """Arrays are given as bytes."""
        plan = self._plan
        kept = {k: Span(own.pages[0], padded(own.nbytes)) for k, own in residents.items()}
        with connection.lease(plan, without=kept) as spans:
            for k, host in zip(plan.inputs, inputs, strict=True):
                if k not in kept:
                    connection.bus.upload(host, spans[k].buffer)
                    tally.bytes_uploaded += host.size
            wanted = [
                (spans[k].buffer, host) for k, host in zip(plan.outputs, outputs, strict=True)
            ]
            encoder = connection.gpu.create_command_encoder()
            connection.dispatch(encoder, self._shaders, spans | kept, tally, wanted)
        tally.bytes_downloaded += sum(host.size for host in outputs)
