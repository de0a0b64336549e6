"""Time compute passes by the GPU's own clock."""

from typing import Any

import numpy as np
import wgpu

from jaxwgpu.runtime import native

FEATURE = "timestamp-query"


class Stopwatch:
    """Only the holder of the device's lock may call this."""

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
        """What to download, and then give to `seconds`."""
        encoder.resolve_query_set(self._queries, 0, 2, self._resolved, 0)
        return self._resolved, np.zeros(16, np.uint8)

    def seconds(self, stamps: np.ndarray) -> float:
        started, stopped = stamps.view(np.int64)
        return max(0, int(stopped - started)) * self._seconds_per_tick
