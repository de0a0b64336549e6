"""An open adapter, with everything that lives on it and the lock that guards it all."""

import os
import threading
import time
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import wgpu

from jaxwgpu.errors import Error, TooLargeError, UnsupportedError, format_bytes
from jaxwgpu.ir.dtypes import STORAGE
from jaxwgpu.ir.nodes import Program
from jaxwgpu.runtime import buffers, stopwatch, transfer
from jaxwgpu.runtime.adapters import Adapter, choose_adapter
from jaxwgpu.runtime.buffers import Pool, Span, allocate, padded
from jaxwgpu.runtime.counters import Tally, count
from jaxwgpu.runtime.host import as_bytes, physical_memory
from jaxwgpu.runtime.pipelines import Pipelines
from jaxwgpu.runtime.resident import Resident, Residents
from jaxwgpu.runtime.transfer import Bus, Wanted
from jaxwgpu.schedule.limits import MOST_POSITIONS, Limits
from jaxwgpu.wgsl.emit import Shader

# The slowest adapter of each kind does this many instructions in about half a second.
_SUBMIT_WORK = {"discrete": 2**38, "software": 2**29}


class Device:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        useful = {stopwatch.FEATURE}.union(*(storage.features for storage in STORAGE.values()))
        if adapter.kind in ("integrated", "software"):
            useful.add(buffers.UNIFIED_FEATURE)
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
        self.pool = Pool(self.gpu)
        self.bus = Bus(self.gpu, self.pool, is_software=self.limits.software)
        self.residents = Residents()
        self._stopwatch = (
            stopwatch.Stopwatch(self.gpu) if stopwatch.FEATURE in self.features else None
        )
        self._lock = threading.Lock()
        self._process = os.getpid()

    @contextmanager
    def exclusive(self, memory_limit: int | None = None) -> Iterator[None]:
        """Hold the device. On OpenGL, two threads in it at once can abort the process."""
        if os.getpid() != self._process:
            raise Error(
                "A forked process cannot use its parent's GPU. "
                'Start workers with multiprocessing.get_context("spawn").'
            )
        with self._lock:
            self.residents.destroy_orphans()
            self.pool.begin_call(memory_limit)
            yield

    @contextmanager
    def lease(self, program: Program, without: Container[int]) -> Iterator[dict[int, Span]]:
        """Room for the program's buffers. The caller holds the device."""
        sizes = {k: padded(program.buffers[k].nbytes) for k in program.used if k not in without}
        is_unified = buffers.UNIFIED_FEATURE in self.features
        crossing = {*program.inputs, *program.outputs} if is_unified else ()
        direct = [k for k in sizes if k in crossing and sizes[k] > transfer.SMALL_BYTES]
        others = [k for k in sizes if k not in direct]
        with (
            self.pool.lease(buffers.STORAGE, [sizes[k] for k in others]) as ordinary,
            self.pool.lease(buffers.UNIFIED, [sizes[k] for k in direct]) as mapped,
        ):
            leased = zip(others + direct, ordinary + mapped, strict=True)
            yield {k: Span(buffer, sizes[k]) for k, buffer in leased}

    def dispatch(
        self,
        encoder: wgpu.GPUCommandEncoder,
        shaders: Sequence[Shader],
        spans: Mapping[int, Span],
        tally: Tally,
        wanted: Wanted | None,
    ) -> Wanted:
        """Submit what `encoder` holds and then `shaders`, and wait for `wanted`.

        With None, wait for nothing, and return the clock's readings for the caller to fetch.
        """
        started, clock = time.perf_counter(), self._stopwatch if tally.is_timed else None
        batches = self._batches(shaders)
        for batch in batches:
            if batch is not batches[0]:
                self.bus.submit(encoder)
                encoder = self.gpu.create_command_encoder()
            ends = dict(starts=batch is batches[0], stops=batch is batches[-1])
            compute = encoder.begin_compute_pass(timestamp_writes=clock and clock.stamps(**ends))
            for shader in batch:
                bound = tuple(spans[k] for k in shader.buffers)
                compute.set_pipeline(self.pipelines.get(shader).handle)
                compute.set_bind_group(0, self.pipelines.bind(shader, bound))
                compute.dispatch_workgroups(*shader.grid)
            compute.end()
        readings = [clock.resolve(encoder)] if clock else []
        self.bus.submit(encoder, [] if wanted is None else [*wanted, *readings])
        tally.dispatches += len(shaders)
        tally.stamps += [stamps for _, stamps in readings]
        tally.host_seconds += time.perf_counter() - started
        return readings

    def seconds(self, tally: Tally) -> float:
        """The time in kernels, or an upper bound on it if the GPU has no clock."""
        clock = self._stopwatch
        return sum(map(clock.seconds, tally.stamps)) if clock else tally.host_seconds

    def _batches(self, shaders: Sequence[Shader]) -> list[list[Shader]]:
        """Group dispatches into submits that are too short for a watchdog to notice."""
        batches: list[list[Shader]] = [[]]
        work = 0
        for shader in shaders:
            if work and work + shader.work > self.limits.submit_work:
                batches.append([])
                work = 0
            batches[-1].append(shader)
            work += shader.work
        return batches

    def require_dtypes(self, dtypes: Iterable[np.dtype]) -> None:
        for dtype in sorted(dtypes, key=str):
            if lacking := STORAGE[dtype].features - self.features:
                raise UnsupportedError(
                    f"{self.adapter} cannot compute in {dtype}: it lacks "
                    f"{' and '.join(sorted(lacking))}. Use a 32-bit dtype, or a Vulkan adapter."
                )

    def can_spare(self, nbytes: int) -> bool:
        """Whether this is a discrete card with twice as much free. OpenGL promises any amount."""
        is_truthful = self.adapter.kind == "discrete" and self.adapter.api != "OpenGL"
        return is_truthful and self.has_room(2 * nbytes)

    def has_room(self, nbytes: int) -> bool:
        """WebGPU tells this only by trial."""
        try:
            with self.exclusive():
                self._pages(nbytes).destroy()
        except TooLargeError:
            return False
        return True

    def keep(self, nbytes: int, make_host: Callable[[], np.ndarray]) -> np.ndarray:
        """Upload an array, made once there is room, and use that copy while its memory lives."""
        with self.exclusive():
            resident = self._pages(nbytes)
            try:
                host = make_host()
                for number, page in enumerate(resident.pages):
                    start = number * resident.page_bytes
                    self.bus.upload(as_bytes(host)[start : start + resident.page_bytes], page)
            except BaseException:
                resident.destroy()
                raise
            self.residents.add(host, resident)
        count(self.adapter, bytes_uploaded=nbytes)
        return host

    def _pages(self, nbytes: int) -> Resident:
        """Past one binding, pages are a power of two, as a stream's windows mostly are."""
        most = self.limits.binding_bytes
        step = most if nbytes <= most else 1 << (most.bit_length() - 1)
        resident = Resident([], step, nbytes)
        self.pool.trim(buffers.STORAGE)
        try:
            # An adapter that uses the host's memory is promised more of it than there is.
            if self.adapter.kind != "discrete" and 2 * nbytes > physical_memory():
                raise TooLargeError
            for start in range(0, nbytes, step):
                resident.pages.append(
                    allocate(self.gpu, padded(min(step, nbytes - start)), buffers.STORAGE)
                )
        except TooLargeError:
            resident.destroy()
            raise TooLargeError(
                f"{self.adapter} has no room for {format_bytes(nbytes)}. Drop other arrays made by "
                "jaxwgpu.put, or pass this one without `put`: calls then stream it from the host."
            ) from None
        return resident


_lock = threading.Lock()
_devices: dict[Adapter, Device] = {}


def open_device(wanted: int | str | None) -> Device:
    """Never call this in a callback: a software adapter would inherit XLA's flush-to-zero."""
    adapter = choose_adapter(wanted)
    with _lock:
        if adapter not in _devices:
            _devices[adapter] = Device(adapter)
        return _devices[adapter]
