"""Run a plan whole: upload what the device lacks, dispatch its kernels, download the results."""

from collections.abc import Mapping, Sequence

import numpy as np

from jaxwgpu.runtime import debug
from jaxwgpu.runtime.buffers import Span, padded
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.resident import Resident
from jaxwgpu.schedule.plan import Plan
from jaxwgpu.wgsl.emit import Shader, emit_plan


def compile_shaders(name: str, plan: Plan, device: Device) -> list[Shader]:
    shaders = emit_plan(plan, device.limits)
    if debug.level() >= debug.PROGRAMS:
        debug.log(f"program for {name} on {device.adapter}\n{plan}")
    if debug.level() >= debug.WGSL:
        for number, source in enumerate(dict.fromkeys(shader.source for shader in shaders)):
            debug.log(f"WGSL of kernel {number} of {name}\n{source}")
    with device.exclusive():
        for shader in shaders:
            device.pipelines.get(shader)
    return shaders


class Executable:
    """A plan whose shaders are compiled."""

    def __init__(self, name: str, plan: Plan, device: Device) -> None:
        self._program, self._device = plan.program, device
        self._shaders = compile_shaders(name, plan, device)

    def __call__(
        self,
        inputs: Sequence[np.ndarray],
        outputs: Sequence[np.ndarray],
        residents: Mapping[int, Resident],
        tally: Tally,
    ) -> None:
        """Only the holder of the device's lock may call this. Arrays are given as bytes."""
        device, program = self._device, self._program
        kept = {k: Span(own.pages[0], padded(own.nbytes)) for k, own in residents.items()}
        with device.lease(program, without=kept) as spans:
            for k, host in zip(program.inputs, inputs, strict=True):
                if k not in kept:
                    device.bus.upload(host, spans[k].buffer)
                    tally.bytes_uploaded += host.size
            wanted = [
                (spans[k].buffer, host) for k, host in zip(program.outputs, outputs, strict=True)
            ]
            encoder = device.gpu.create_command_encoder()
            device.dispatch(encoder, self._shaders, spans | kept, tally, wanted)
        tally.bytes_downloaded += sum(host.size for host in outputs)
