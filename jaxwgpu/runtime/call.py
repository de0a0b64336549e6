"""What a host callback runs."""

import functools
import time
from collections.abc import Sequence

import numpy as np

from jaxwgpu.errors import format_bytes
from jaxwgpu.ir.tensors import Computation
from jaxwgpu.runtime import debug
from jaxwgpu.runtime.counters import Tally, count, is_profiling
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.execute import Executable
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.runtime.route import WORTH_OVERLAPPING, Router
from jaxwgpu.runtime.stream import Streamer
from jaxwgpu.schedule.plan import Plan


class Call:
    """Any thread may call it. How it runs depends on which inputs the device already holds."""

    def __init__(
        self, name: str, computation: Computation, device: Device, memory_limit: int | None
    ) -> None:
        self._name, self._device, self._memory_limit = name, device, memory_limit
        self._router = Router(name, computation, device, memory_limit)
        self._logs_timings = debug.level() >= debug.TIMINGS
        self._compiled: dict[int, Executable | Streamer] = {}
        self._runner = functools.cache(self._compile)
        self.inputs = self._router.program.inputs
        """The positions of the operands that it needs."""
        if self._router.program.nbytes < WORTH_OVERLAPPING:
            self._runner(frozenset())

    def _compile(self, resident: frozenset[int]) -> Executable | Streamer:
        route = self._router.choose(resident)
        if id(route) not in self._compiled:
            self._compiled[id(route)] = (
                Executable(self._name, route, self._device)
                if isinstance(route, Plan)
                else Streamer(self._name, route, self._device)
            )
        return self._compiled[id(route)]

    def __call__(self, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        """Fill `outputs`. All arrays are C-contiguous; `inputs` are only read, and not kept."""
        started, device = time.perf_counter(), self._device
        tally = Tally(is_timed=is_profiling() or self._logs_timings)
        hosts = list(map(as_bytes, inputs))
        found = zip(self.inputs, map(device.residents.find, hosts), strict=True)
        residents = {k: resident for k, resident in found if resident}
        run = self._runner(frozenset(residents))
        with device.exclusive(self._memory_limit):
            run(hosts, list(map(as_bytes, outputs)), residents, tally)
        if tally.is_timed:
            self._report(tally, time.perf_counter() - started)

    def _report(self, tally: Tally, seconds: float) -> None:
        up, down, kernels = (
            tally.bytes_uploaded,
            tally.bytes_downloaded,
            self._device.seconds(tally),
        )
        count(
            self._device.adapter,
            callbacks=1,
            dispatches=tally.dispatches,
            bytes_uploaded=up,
            bytes_downloaded=down,
            device_seconds=kernels,
        )
        if self._logs_timings:
            debug.log(
                f"{self._name}: {seconds * 1e3:.3f} ms, kernels {kernels * 1e3:.3f} ms, "
                f"dispatches {tally.dispatches}, up {format_bytes(up)}, down {format_bytes(down)}"
            )
