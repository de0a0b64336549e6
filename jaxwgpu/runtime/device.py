"""An open adapter, with everything that lives on it and the lock that guards it all."""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from jaxwgpu.errors import Error, TooLargeError, UnsupportedError, format_bytes
from jaxwgpu.ir.dtypes import STORAGE
from jaxwgpu.runtime import buffers, stopwatch
from jaxwgpu.runtime.adapters import Adapter, choose_adapter
from jaxwgpu.runtime.buffers import Pool, allocate, padded
from jaxwgpu.runtime.counters import count
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.runtime.pipelines import Bound, Pipelines
from jaxwgpu.runtime.resident import Residents
from jaxwgpu.runtime.transfer import Bus, Wanted
from jaxwgpu.schedule.limits import MOST_POSITIONS, Limits
from jaxwgpu.wgsl.emit import Shader

# The slowest adapter of each kind does this many instructions in about half a second.
_SUBMIT_WORK = {"discrete": 2**38, "software": 2**29}

Dispatch = tuple[Shader, Bound]


class Device:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        useful = {stopwatch.FEATURE}.union(*(storage.features for storage in STORAGE.values()))
        self.features = adapter._handle.features & useful
        self.gpu = adapter._handle.request_device_sync(required_features=sorted(self.features))
        offered = self.gpu.limits
        binding_bytes = min(
            offered["max-storage-buffer-binding-size"],
            offered["max-buffer-size"],
            MOST_POSITIONS,
        )
        self.limits = Limits(
            binding_bytes=binding_bytes // 16 * 16,
            bindings=offered["max-storage-buffers-per-shader-stage"],
            submit_work=_SUBMIT_WORK.get(adapter.kind, Limits.submit_work),
            software=adapter.kind == "software",
        )
        self.pipelines = Pipelines(self.gpu)
        self.pool = Pool(self.gpu, buffers.STORAGE)
        self.bus = Bus(self.gpu, is_software=self.limits.software)
        self.residents = Residents()
        self._stopwatch = (
            stopwatch.Stopwatch(self.gpu) if stopwatch.FEATURE in self.features else None
        )
        self._lock = threading.Lock()
        self._process = os.getpid()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Hold the device. On OpenGL, two threads in it at once can abort the process."""
        if os.getpid() != self._process:
            raise Error(
                "A forked process cannot use its parent's GPU. "
                'Start workers with multiprocessing.get_context("spawn").'
            )
        with self._lock:
            self.residents.destroy_orphans()
            yield

    def run(self, dispatches: Sequence[Dispatch], wanted: Wanted, *, timed: bool) -> float:
        """Dispatch and download. Returns the kernels' seconds if `timed` and the GPU has a
        clock, or else an upper bound on them. The caller holds the device."""
        started, clock = time.perf_counter(), self._stopwatch if timed else None
        batches = self._batches(dispatches)
        for batch in batches:
            is_first, is_last = batch is batches[0], batch is batches[-1]
            encoder = self.gpu.create_command_encoder()
            stamps = clock.stamps(starts=is_first, stops=is_last) if clock else None
            compute = encoder.begin_compute_pass(timestamp_writes=stamps)
            for shader, bound in batch:
                compute.set_pipeline(self.pipelines.get(shader).handle)
                compute.set_bind_group(0, self.pipelines.bind(shader, bound))
                compute.dispatch_workgroups(*shader.grid)
            compute.end()
            if is_last:
                self.bus.submit(encoder, [*wanted, clock.resolve(encoder)] if clock else wanted)
            else:
                self.bus.submit(encoder, [])
        return clock.seconds if clock else time.perf_counter() - started

    def _batches(self, dispatches: Sequence[Dispatch]) -> list[list[Dispatch]]:
        """Group dispatches into submits that are too short for a watchdog to notice."""
        batches: list[list[Dispatch]] = [[]]
        work = 0
        for shader, bound in dispatches:
            if work and work + shader.work > self.limits.submit_work:
                batches.append([])
                work = 0
            batches[-1].append((shader, bound))
            work += shader.work
        return batches

    def require_dtypes(self, dtypes: Iterable[np.dtype]) -> None:
        for dtype in sorted(dtypes, key=str):
            if lacking := STORAGE[dtype].features - self.features:
                raise UnsupportedError(
                    f"{self.adapter} cannot compute in {dtype}: it lacks "
                    f"{' and '.join(sorted(lacking))}. Use a 32-bit dtype, or a Vulkan adapter."
                )

    def require_binding(self, nbytes: int) -> None:
        if nbytes > self.limits.binding_bytes:
            raise TooLargeError(
                f"An array of {nbytes:,} bytes is larger than the "
                f"{format_bytes(self.limits.binding_bytes)} that {self.adapter} can bind. "
                'Work on smaller pieces, or use jaxwgpu.options(backend="xla") for this call.'
            )

    def keep(self, host: np.ndarray) -> None:
        """Upload `host`, and use that copy for as long as its memory lives."""
        with self.exclusive():
            self.pool.trim()
            buffer = allocate(self.gpu, padded(host.nbytes), buffers.STORAGE)
            try:
                self.bus.upload(as_bytes(host), buffer)
            except BaseException:
                buffer.destroy()
                raise
            self.residents.add(host, buffer)
        count(self.adapter, bytes_uploaded=host.nbytes)


_lock = threading.Lock()
_devices: dict[Adapter, Device] = {}


def open_device(wanted: int | str | None) -> Device:
    """Never call this in a callback: a software adapter would inherit XLA's flush-to-zero."""
    adapter = choose_adapter(wanted)
    with _lock:
        if adapter not in _devices:
            _devices[adapter] = Device(adapter)
        return _devices[adapter]
