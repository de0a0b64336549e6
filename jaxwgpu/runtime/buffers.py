"""Pools of GPU buffers, since making one costs more than a small call does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import wgpu

from jaxwgpu.errors import TooLargeError, format_bytes
from jaxwgpu.ir.nodes import round_up

STORAGE = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
UPLOAD = wgpu.BufferUsage.MAP_WRITE | wgpu.BufferUsage.COPY_SRC
READBACK = wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.COPY_DST
# With this feature, kernels can use memory that the host maps. On a discrete card that is slow.
UNIFIED_FEATURE = "mappable-primary-buffers"
UNIFIED = STORAGE | wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.MAP_WRITE

# A pool keeps what the last call used, and this much more.
SPARE_BYTES = 128 * 2**20
SPARE_BUFFERS = 64


class Span(NamedTuple):
    """The bytes of a buffer that a shader may see."""

    buffer: wgpu.GPUBuffer
    nbytes: int
    offset: int = 0


def is_mappable(buffer: wgpu.GPUBuffer) -> bool:
    return buffer.usage == UNIFIED


def padded(nbytes: int) -> int:
    """Copies move whole words and kernels load whole vectors, so sizes are multiples of 16."""
    return round_up(nbytes, 16)


def allocate(gpu: wgpu.GPUDevice, nbytes: int, usage: int) -> wgpu.GPUBuffer:
    try:
        return gpu.create_buffer(size=nbytes, usage=usage)
    except wgpu.GPUError as error:
        raise TooLargeError(
            f"The GPU has no room for {format_bytes(nbytes)} more. "
            "Drop arrays made by jaxwgpu.put, or work on smaller pieces."
        ) from error


class Pool:
    """Buffers of one usage. Only the holder of the device's lock may call this."""

    def __init__(self, gpu: wgpu.GPUDevice, usage: int) -> None:
        self._gpu, self._usage = gpu, usage
        self._largest = gpu.limits["max-buffer-size"] // 16 * 16
        self.spare_bytes = SPARE_BYTES
        self._idle: list[wgpu.GPUBuffer] = []

    @property
    def idle_bytes(self) -> int:
        return sum(buffer.size for buffer in self._idle)

    @contextmanager
    def lease(self, sizes: Sequence[int]) -> Iterator[list[wgpu.GPUBuffer]]:
        """Buffers of at least these sizes, holding whatever their last user left."""
        capacities = [self._capacity(size) for size in sizes]
        found = [self._take(capacity) for capacity in capacities]
        buffers = []
        try:
            if None in found:
                self.trim()
            for buffer, capacity in zip(found, capacities, strict=True):
                buffers.append(buffer or allocate(self._gpu, capacity, self._usage))
            yield buffers
        except BaseException:
            # One may still be mapped, and submitting a mapped buffer aborts the process.
            for buffer in filter(None, {*found, *buffers}):
                buffer.destroy()
            raise
        self._idle[:0] = buffers

    def trim(self) -> None:
        while len(self._idle) > SPARE_BUFFERS or self.idle_bytes > self.spare_bytes:
            self._idle.pop().destroy()

    def _capacity(self, nbytes: int) -> int:
        """Round up by at most an eighth, so that similar sizes share buffers."""
        step = max(256, 1 << max(nbytes.bit_length() - 4, 0))
        return min(round_up(nbytes, step), self._largest)

    def _take(self, capacity: int) -> wgpu.GPUBuffer | None:
        for position, buffer in enumerate(self._idle):
            if buffer.size == capacity:
                return self._idle.pop(position)
        return None
