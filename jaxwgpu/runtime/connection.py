"""A wgpu device with all that lives on it, which is all that goes when the device is lost."""

from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from weakref import ref

import numpy as np
import wgpu

from jaxwgpu.errors import Error
from jaxwgpu.ir.plan import Plan
from jaxwgpu.runtime import buffers, native, process, transfer
from jaxwgpu.runtime.adapters import Adapter
from jaxwgpu.runtime.buffers import BufferSpec, Pool, Span, padded
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.memory import Memory
from jaxwgpu.runtime.native import Queue
from jaxwgpu.runtime.pipelines import Pipelines
from jaxwgpu.runtime.recordings import Recordings
from jaxwgpu.runtime.transfer import Bus

CLOCK_FEATURE = "timestamp-query"


class Connection:
    """A wgpu device, its queue and its caches. `Device.run` lends it to one thread at a time."""

    def __init__(self, adapter: Adapter, features: set[str], memory: Memory) -> None:
        try:
            self.gpu = gpu = adapter._handle.request_device_sync(required_features=sorted(features))
        except RuntimeError as error:
            raise Error(
                f"{adapter} would not open. If its memory is full, close other programs; if its "
                f"driver was reset, restart Python. Or choose another adapter.\n{error}"
            ) from error
        self._features = features
        self.queue = Queue(gpu, is_software=adapter.kind == "software")
        self.pipelines = Pipelines(gpu, self.queue, has_threads=adapter.api != "OpenGL")
        self.pool, self.recordings = Pool(gpu, memory.claim), Recordings()
        self.bus = Bus(gpu, self.queue, self.pool)
        self.stopwatch = _Stopwatch(gpu) if CLOCK_FEATURE in features else None
        process.never_free(self)

    def close(self) -> None:
        """Give back the memory of a lost device."""
        self.bus.abandon_deliveries()
        self.pool.clear()
        self.pipelines.clear()
        self.recordings = Recordings()
        self.gpu.destroy()

    def free_memory(self) -> None:
        self.pool.clear()
        self.queue.drain()

    def kinds(self, plan: Plan, *, keeps_outputs: bool = False) -> dict[int, BufferSpec]:
        """What to lease for each of the plan's buffers. Those that the host uses may be mapped."""
        sizes = {k: padded(plan.buffers[k].nbytes) for k in plan.held}
        usages = dict.fromkeys(sizes, buffers.DEVICE_ONLY)
        if buffers.UNIFIED_FEATURE in self._features and not plan.on_host:
            mapped = dict.fromkeys(plan.inputs, buffers.UNIFIED_INPUT)
            for_outputs = buffers.DEVICE_ONLY if keeps_outputs else buffers.UNIFIED_OUTPUT
            mapped |= dict.fromkeys(plan.outputs, for_outputs)
            usages |= {k: mapped[k] for k in mapped if sizes.get(k, 0) > transfer.SMALL_BYTES}
        return {k: self.pool.kind(usages[k], sizes[k]) for k in sizes}

    @contextmanager
    def lease(self, plan: Plan, without: Container[int]) -> Iterator[dict[int, Span]]:
        """Lend a span of GPU memory for each of the plan's buffers, except those in `without`."""
        wanted = {k: kind for k, kind in self.kinds(plan).items() if k not in without}
        with self.pool.lease(wanted) as leased:
            yield spans_of(plan, leased)

    def seconds(self, tally: Tally) -> float:
        """The time in kernels, or an upper bound on it if the GPU has no clock."""
        clock = self.stopwatch
        return sum(map(clock.seconds, tally.stamps)) if clock else tally.host_seconds


def spans_of(plan: Plan, held: Mapping[int, wgpu.GPUBuffer]) -> dict[int, Span]:
    """The span of each of a plan's buffers whose memory is among those `held`."""
    homes = ((k, plan.homes.get(k, k)) for k in plan.used)
    return {k: Span(ref(held[x]), padded(plan.buffers[k].nbytes)) for k, x in homes if x in held}


class _Stopwatch:
    """Times compute passes by the GPU's clock."""

    def __init__(self, gpu: wgpu.GPUDevice) -> None:
        self._queries = gpu.create_query_set(type="timestamp", count=2)
        usage = wgpu.BufferUsage.QUERY_RESOLVE | wgpu.BufferUsage.COPY_SRC
        self._resolved = gpu.create_buffer(size=16, usage=usage)
        self._seconds_per_tick = native.seconds_per_tick(gpu)

    def stamps(self, *, starts: bool, stops: bool) -> Any:
        """The `timestamp_writes` of a pass that starts the clock, stops it, or does both."""
        indices = {"beginning_of_pass_write_index": 0} if starts else {}
        indices |= {"end_of_pass_write_index": 1} if stops else {}
        return {"query_set": self._queries, **indices} if indices else None

    def resolve(self, encoder: wgpu.GPUCommandEncoder) -> tuple[wgpu.GPUBuffer, np.ndarray]:
        """Encode a read of the clock. Returns a buffer, and the array to download it into."""
        encoder.resolve_query_set(self._queries, 0, 2, self._resolved, 0)
        return self._resolved, np.zeros(16, np.uint8)

    def seconds(self, stamps: np.ndarray) -> float:
        started, stopped = stamps.view(np.int64)
        return max(0, int(stopped - started)) * self._seconds_per_tick
