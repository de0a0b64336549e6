"""Run a plan: upload what the device lacks, dispatch its kernels, download the results."""

import time
from collections.abc import Sequence

import numpy as np

from jaxwgpu.errors import TooLargeError, UnsupportedError, format_bytes
from jaxwgpu.ir.nodes import Program, extent
from jaxwgpu.runtime import debug
from jaxwgpu.runtime.buffers import padded
from jaxwgpu.runtime.counters import count, is_profiling
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.schedule.limits import MOST_POSITIONS
from jaxwgpu.schedule.plan import Plan
from jaxwgpu.wgsl.emit import Shader, emit_plan


class Executable:
    """A program whose shaders are compiled. Any thread may call it."""

    def __init__(
        self, name: str, program: Program, shaders: Sequence[Shader], device: Device
    ) -> None:
        self._name, self._program, self._shaders, self._device = name, program, shaders, device
        self._sizes = {k: padded(program.buffers[k].nbytes) for s in shaders for k in s.buffers}
        self._logs_timings = debug.level() >= debug.TIMINGS
        with device.exclusive():
            for shader in shaders:
                device.pipelines.get(shader)

    def __call__(self, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        """Fill `outputs`. All arrays are C-contiguous; `inputs` are only read, and not kept."""
        started, device = time.perf_counter(), self._device
        is_watched = is_profiling() or self._logs_timings
        hosts = dict(zip(self._program.inputs, map(as_bytes, inputs), strict=True))
        with device.exclusive():
            buffers = {
                k: kept for k, host in hosts.items() if (kept := device.residents.find(host))
            }
            missing = [k for k in self._sizes if k not in buffers]
            with device.pool.lease([self._sizes[k] for k in missing]) as leased:
                buffers.update(zip(missing, leased, strict=True))
                uploads = [k for k in missing if k in hosts]
                for k in uploads:
                    device.bus.upload(hosts[k], buffers[k])
                results = zip(self._program.outputs, outputs, strict=True)
                wanted = [(buffers[k], as_bytes(output)) for k, output in results]
                dispatches = [
                    (shader, tuple((buffers[k], self._sizes[k]) for k in shader.buffers))
                    for shader in self._shaders
                ]
                seconds = device.run(dispatches, wanted, timed=is_watched)
        if is_watched:
            up, down = sum(hosts[k].nbytes for k in uploads), sum(out.nbytes for out in outputs)
            self._report(up, down, seconds, time.perf_counter() - started)

    def _report(self, up: int, down: int, device_seconds: float, seconds: float) -> None:
        count(
            self._device.adapter,
            callbacks=1,
            dispatches=len(self._shaders),
            bytes_uploaded=up,
            bytes_downloaded=down,
            device_seconds=device_seconds,
        )
        if self._logs_timings:
            debug.log(
                f"{self._name}: {seconds * 1e3:.3f} ms, kernels {device_seconds * 1e3:.3f} ms, "
                f"dispatches {len(self._shaders)}, up {format_bytes(up)}, down {format_bytes(down)}"
            )


def require_fit(name: str, program: Program, device: Device, memory_limit: int | None) -> None:
    device.require_dtypes(program.register_dtypes)
    bindings = max(len(kernel.buffers) for kernel in program.kernels)
    if bindings > device.limits.bindings:
        raise UnsupportedError(
            f"{name} needs {bindings} arrays in one kernel, and {device.adapter} binds "
            f"{device.limits.bindings}. Use operands of fewer dtypes."
        )
    used = {k for kernel in program.kernels for k in kernel.buffers}
    sizes = [program.buffers[k].nbytes for k in used]
    device.require_binding(max(sizes))
    # Operands that each fit can still broadcast to more than a 32-bit counter holds.
    longest = max(extent(kernel.columns) for kernel in program.kernels)
    if longest > MOST_POSITIONS:
        raise TooLargeError(
            f"{name} reduces {longest:,} elements to one, and the limit is {MOST_POSITIONS:,}. "
            "Reduce one axis at a time."
        )
    if memory_limit is not None and sum(sizes) > memory_limit:
        raise TooLargeError(
            f"{name} needs {sum(sizes):,} bytes of GPU memory, and memory_limit is "
            f"{memory_limit:,}. Raise the limit, or work on smaller pieces."
        )


def compile_plan(name: str, plan: Plan, device: Device, memory_limit: int | None) -> Executable:
    """Everything that can be refused is refused here: a callback's exceptions lose their type."""
    require_fit(name, plan.program, device, memory_limit)
    shaders = emit_plan(plan, device.limits)
    if debug.level() >= debug.PROGRAMS:
        debug.log(f"program for {name} on {device.adapter}\n{plan}")
    if debug.level() >= debug.WGSL:
        for number, shader in enumerate(shaders):
            debug.log(f"WGSL of kernel {number} of {name}\n{shader.source}")
    return Executable(name, plan.program, shaders, device)
