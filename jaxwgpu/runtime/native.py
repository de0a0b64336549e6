"""The few things that wgpu's public API lacks or does slowly. Its private names stay here."""

from typing import Any

import numpy as np
import wgpu


def map_for_reading(buffer: wgpu.GPUBuffer, nbytes: int) -> np.ndarray:
    """Wait for the copy into `buffer` that was just submitted, and view what it wrote."""
    # Plain "READ" would submit an empty command buffer first, in case nothing had been.
    buffer.map_sync("READ_NOSYNC", 0, nbytes)
    return np.asarray(buffer.read_mapped(0, nbytes, copy=False))


def writable_view(buffer: wgpu.GPUBuffer, nbytes: int) -> np.ndarray | None:
    """A mapped buffer's memory, which threads can fill at once. `write_mapped` holds the GIL."""
    get_range = getattr(buffer, "_experimental_get_mapped_range", None)
    return np.frombuffer(get_range(0, nbytes), np.uint8) if get_range else None


def seconds_per_tick(device: wgpu.GPUDevice) -> float:
    """The unit of timestamps. It is a nanosecond on NVIDIA, but not on AMD or Intel."""
    from wgpu.backends.wgpu_native._ffi import lib

    library: Any = lib
    return library.wgpuQueueGetTimestampPeriod(device.queue._internal) * 1e-9
