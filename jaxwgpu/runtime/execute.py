"""Run a plan whole: upload what the device lacks, dispatch its kernels, download the results."""

from collections.abc import Mapping, Sequence

import numpy as np

from jaxwgpu.ir.flow import Feed, Steps, leaves, nested
from jaxwgpu.ir.plan import Plan
from jaxwgpu.ir.text import plan_text
from jaxwgpu.runtime import debug
from jaxwgpu.runtime.buffers import Span, padded
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.launch import Launcher, work_of
from jaxwgpu.runtime.resident import Resident
from jaxwgpu.wgsl.emit import emit_steps


def compile_shaders(name: str, plan: Plan, device: Device) -> Steps:
    """Generate and compile a plan's shaders, and return its steps with those as leaves."""
    steps = emit_steps(plan, device.target)
    shaders = leaves(steps)
    if debug.level() >= debug.PROGRAMS:
        debug.log(f"program for {name} on {device.adapter}\n{plan_text(plan)}")
    if debug.level() >= debug.WGSL:
        for number, source in enumerate(dict.fromkeys(shader.source for shader in shaders)):
            debug.log(f"WGSL of kernel {number} of {name}\n{source}")
    device.run(lambda connection: connection.pipelines.add(shaders))
    return steps


class Executable:
    """A plan whose shaders are compiled."""

    def __init__(self, name: str, plan: Plan, device: Device) -> None:
        self._plan = plan
        self._steps = compile_shaders(name, plan, device)
        self.work = work_of(self._steps, device.target)
        self._fed = {leaf.source for leaf, _ in nested(plan.steps) if isinstance(leaf, Feed)}

    def __call__(
        self,
        connection: Connection,
        inputs: Sequence[np.ndarray],
        outputs: Sequence[np.ndarray],
        residents: Mapping[int, Resident],
        tally: Tally,
    ) -> None:
        """Run the plan on `inputs`, and fill `outputs`. Both are given as bytes."""
        plan = self._plan
        used = ((k, resident) for k, resident in residents.items() if k in plan.used)
        kept = {k: Span(resident.pages[0], padded(resident.nbytes)) for k, resident in used}
        fed = {}
        with connection.lease(plan, without=kept) as spans:
            for k, host in zip(plan.inputs, inputs, strict=True):
                if k in self._fed:
                    fed[k] = host.view(f"u{plan.buffers[k].dtype.itemsize}")
                if k in spans:
                    connection.bus.upload(host, spans[k].buffer)
                    tally.bytes_uploaded += host.size
            results = (spans[k].buffer for k in plan.outputs)
            wanted = list(zip(results, outputs, strict=True))
            encoder = connection.gpu.create_command_encoder()
            Launcher(connection, encoder, spans | kept, tally, fed).launch(self._steps, wanted)
        tally.bytes_downloaded += sum(host.size for host in outputs)
