"""A pool of GPU buffers, since making one costs more than a small call does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import wgpu

from jaxwgpu.errors import OutOfMemoryError, format_bytes
from jaxwgpu.ir.nodes import round_up

DEVICE_ONLY = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
UPLOAD = wgpu.BufferUsage.MAP_WRITE | wgpu.BufferUsage.COPY_SRC
READBACK = wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.COPY_DST
# With this feature, kernels can use memory that the host maps. On a discrete card that is slow.
UNIFIED_FEATURE = "mappable-primary-buffers"
# Memory that the host may write can be write-combined, and so very slow for it to read.
UNIFIED_INPUT = DEVICE_ONLY | wgpu.BufferUsage.MAP_WRITE
UNIFIED_OUTPUT = DEVICE_ONLY | wgpu.BufferUsage.MAP_READ

# Half of a small laptop card. A discrete card may give more, if this many times as much is free.
DEFAULT_MEMORY_LIMIT, HEADROOM = 2**30, 1.25
# The pool keeps what the last call used, and this much more of each usage.
SPARE_BYTES = 128 * 2**20
SPARE_BUFFERS = 96


class Span(NamedTuple):
    """The bytes of a buffer that a shader may see."""

    buffer: wgpu.GPUBuffer
    nbytes: int
    offset: int = 0


def is_mappable(buffer: wgpu.GPUBuffer) -> bool:
    return buffer.usage in (UNIFIED_INPUT, UNIFIED_OUTPUT)


def padded(nbytes: int) -> int:
    """Round up to a multiple of 16, as copies move whole words and kernels load whole vectors."""
    return round_up(nbytes, 16)


def allocate(gpu: wgpu.GPUDevice, nbytes: int, usage: int) -> wgpu.GPUBuffer:
    try:
        return gpu.create_buffer(size=nbytes, usage=usage)
    except wgpu.GPUError as error:
        raise OutOfMemoryError(f"a buffer of {format_bytes(nbytes)}") from error


class Pool:
    """Idle buffers, kept for reuse. Only the holder of the device's lock may use it."""

    def __init__(self, gpu: wgpu.GPUDevice) -> None:
        self._gpu = gpu
        self._largest = gpu.limits["max-buffer-size"] // 16 * 16
        self._idle: list[wgpu.GPUBuffer] = []
        """The most recently used first."""
        self.begin_call(None)

    def begin_call(self, memory_limit: int | None) -> None:
        self._memory_limit = memory_limit
        self._leased_bytes = self._peak_bytes = 0
        self._used: set[wgpu.GPUBuffer] = set()

    @contextmanager
    def lease(self, wanted: Sequence[tuple[int, int]]) -> Iterator[list[wgpu.GPUBuffer]]:
        """Lend a buffer for each (usage, least size). It holds whatever its last user left."""
        kinds = [(usage, self._capacity(size)) for usage, size in wanted]
        found = [self._take(*kind) for kind in kinds]
        buffers, nbytes = [], sum(capacity for _, capacity in kinds)
        self._leased_bytes += nbytes
        self._peak_bytes = max(self._peak_bytes, self._leased_bytes)
        try:
            for buffer, (usage, capacity) in zip(found, kinds, strict=True):
                if buffer is None:
                    self.trim(usage)
                buffers.append(buffer or allocate(self._gpu, capacity, usage))
            yield buffers
        except BaseException:
            # One may still be mapped, and submitting a mapped buffer aborts the process.
            for buffer in filter(None, {*found, *buffers}):
                buffer.destroy()
            raise
        finally:
            self._leased_bytes -= nbytes
        self._idle[:0] = buffers
        self._used.update(buffers)

    def trim(self, usage: int) -> None:
        """Destroy idle buffers to make room for more. What this call has used stays if it can, or a
        stream whose pieces differ would make its buffers anew on every call."""
        stale = [idle for idle in self._idle if idle.usage == usage and idle not in self._used]
        while _total(stale) > SPARE_BYTES:
            self._destroy(stale.pop())
        most = self._memory_limit or DEFAULT_MEMORY_LIMIT
        if self._peak_bytes > most:  # The card was found to have that much to spare.
            most = self._peak_bytes * HEADROOM
        while self._idle and (
            len(self._idle) > SPARE_BUFFERS or _total(self._idle) + self._leased_bytes > most
        ):
            self._destroy(self._idle[-1])

    def clear(self) -> None:
        while self._idle:
            self._destroy(self._idle[-1])

    def _destroy(self, buffer: wgpu.GPUBuffer) -> None:
        self._idle.remove(buffer)
        self._used.discard(buffer)
        buffer.destroy()

    def _capacity(self, nbytes: int) -> int:
        """Round up by at most an eighth, so that similar sizes share buffers."""
        step = max(256, 1 << max(nbytes.bit_length() - 4, 0))
        return min(round_up(nbytes, step), self._largest)

    def _take(self, usage: int, capacity: int) -> wgpu.GPUBuffer | None:
        for position, buffer in enumerate(self._idle):
            if buffer.size == capacity and buffer.usage == usage:
                return self._idle.pop(position)
        return None


def _total(buffers: Sequence[wgpu.GPUBuffer]) -> int:
    return sum(buffer.size for buffer in buffers)
