"""Move bytes over the bus.

Large arrays go in chunks through mapped buffers: threads fill or drain some while the GPU copies
another. That is several times as fast as wgpu's `write_buffer` and `read_buffer`. Where the host
and the GPU share their memory, kernels use the mapped buffer itself.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import wgpu

from jaxwgpu.runtime.buffers import READBACK, UPLOAD, Pool, is_mappable, padded
from jaxwgpu.runtime.host import Strided, advise_huge_pages, copy_in_background, touch_pages
from jaxwgpu.runtime.native import COUNT_BYTES, Queue
from jaxwgpu.runtime.overlap import Job, overlap

# Up to this size, sharing the call's one submit beats a mapped buffer's extra ones.
SMALL_BYTES = 2**20
# Large enough to hide the cost of a map and a submit, small enough to start overlapping soon.
MAX_CHUNK_BYTES = 64 * 2**20
MIN_CHUNK_BYTES = 8 * 2**20

Wanted = Sequence[tuple[wgpu.GPUBuffer, np.ndarray]]
"""Device buffers, each with the host bytes that should receive its start."""


def chunk_bytes(nbytes: int) -> int:
    """The size of the chunks in which an array of `nbytes` moves."""
    return min(max(1 << (nbytes // 8).bit_length(), MIN_CHUNK_BYTES), MAX_CHUNK_BYTES)


def staging_bytes(nbytes: int) -> int:
    """About the most that is mapped while this much moves one way."""
    return min(nbytes + nbytes // 8, 3 * chunk_bytes(nbytes)) if nbytes > SMALL_BYTES else 0


def _chunks(
    host: np.ndarray, buffer: wgpu.GPUBuffer
) -> Iterator[tuple[Strided, wgpu.GPUBuffer, int]]:
    step = host.size if is_mappable(buffer) else chunk_bytes(host.size)
    for start in range(0, host.size, step):
        yield Strided(host, start, (min(step, host.size - start),), (1,)), buffer, start


class Bus:
    """Makes every transfer and submit. Only the holder of the device's lock may use it."""

    def __init__(self, gpu: wgpu.GPUDevice, queue: Queue, pool: Pool) -> None:
        self._gpu, self._queue, self._pool = gpu, queue, pool

    def upload(self, source: np.ndarray, target: wgpu.GPUBuffer) -> None:
        """Upload all of `source`. A small one arrives only with the next submit."""
        if source.size <= SMALL_BYTES:
            words = np.pad(source, (0, -source.size % 4)) if source.size % 4 else source
            self._gpu.queue.write_buffer(target, 0, words)
        else:
            overlap(self.send(*chunk) for chunk in _chunks(source, target))

    def submit(self, encoder: wgpu.GPUCommandEncoder, wanted: Wanted = ()) -> None:
        """Run `encoder`, which has its pass, and fetch results, the small ones in that submit."""
        small = [pair for pair in wanted if pair[1].size <= SMALL_BYTES]
        large = [(target, source) for source, target in wanted if target.size > SMALL_BYTES]
        with self._submitted(encoder, small):
            for target, _ in large:
                advise_huge_pages(target)
            if large:
                self._queue.while_busy(touch_pages(target for target, _ in large))
        overlap(self.fetch(*chunk) for pair in large for chunk in _chunks(*pair))

    def flush(self) -> None:
        """Raise unless every upload so far has arrived. Small ones wait for a submit."""
        encoder = self._gpu.create_command_encoder()
        self._queue.compute(encoder)
        self._queue.submit(encoder)
        self._queue.prove()

    def send(self, source: Strided, target: wgpu.GPUBuffer, at: int = 0) -> Job:
        """Upload `source` into `target` at byte `at`. Submits after the second step see it."""
        nbytes = padded(source.nbytes)
        with self._staged(UPLOAD, target, nbytes) as stage:
            view = self._queue.view(self._queue.request(stage, nbytes, for_writing=True))
            yield from copy_in_background(source.beside(view))
            self._queue.unmap(stage)
            self._copy(stage, 0, target, at, nbytes)
            yield  # The GPU is still reading the stage, so nobody else should wait for it yet.

    def fetch(self, target: Strided, source: wgpu.GPUBuffer, at: int = 0) -> Job:
        """Download from `source` at byte `at` in three steps. The first sees earlier submits."""
        nbytes = padded(target.nbytes)
        with self._staged(READBACK, source, nbytes) as stage:
            self._copy(source, at, stage, 0, nbytes)
            mapping = self._queue.request(stage, nbytes)
            yield
            view = self._queue.view(mapping)
            yield from copy_in_background((host, staged) for staged, host in target.beside(view))
            self._queue.unmap(stage)

    @contextmanager
    def _staged(self, usage: int, buffer: wgpu.GPUBuffer, nbytes: int) -> Iterator[wgpu.GPUBuffer]:
        """Lend a buffer that the host can map: `buffer` itself if it can be, or else a stage."""
        with self._pool.lease([] if is_mappable(buffer) else [(usage, nbytes)]) as leased:
            yield leased[0] if leased else buffer

    @contextmanager
    def _submitted(self, encoder: wgpu.GPUCommandEncoder, wanted: Wanted) -> Iterator[None]:
        """Submit `encoder`, run the block while the GPU works, and then download `wanted`."""
        if not wanted:
            yield self._queue.submit(encoder)
            return
        total = COUNT_BYTES + sum(padded(target.size) for _, target in wanted)
        with self._pool.lease([(READBACK, total)]) as (stage,):
            starts = [COUNT_BYTES]
            for source, target in wanted:
                encoder.copy_buffer_to_buffer(source, 0, stage, starts[-1], padded(target.size))
                starts.append(starts[-1] + padded(target.size))
            yield self._queue.submit(encoder, stage)
            view = self._queue.view(self._queue.request(stage, total))
            self._queue.compare(view)
            for start, (_, target) in zip(starts, wanted, strict=False):
                target[:] = view[start : start + target.size]
            self._queue.unmap(stage)

    def _copy(
        self, source: wgpu.GPUBuffer, start: int, target: wgpu.GPUBuffer, at: int, nbytes: int
    ) -> None:
        if source is not target:
            encoder = self._gpu.create_command_encoder()
            self._queue.compute(encoder)
            encoder.copy_buffer_to_buffer(source, start, target, at, nbytes)
            self._queue.submit(encoder)
