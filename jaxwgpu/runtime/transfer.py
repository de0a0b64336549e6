"""Move bytes over the bus.

Large arrays go through a ring of mapped buffers: threads fill or drain some while the GPU
copies another. That is several times as fast as wgpu's `write_buffer` and `read_buffer`.
"""

from collections.abc import Sequence

import numpy as np
import wgpu

from jaxwgpu.runtime.buffers import READBACK, UPLOAD, Pool, padded
from jaxwgpu.runtime.host import Copies, advise_huge_pages
from jaxwgpu.runtime.native import Timeline

# Up to this size, sharing the call's one submit beats the ring's extra ones.
SMALL_BYTES = 2**20
# Large enough to hide the cost of a map and a submit, small enough to start overlapping soon.
MOST_CHUNK_BYTES = 64 * 2**20
LEAST_CHUNK_BYTES = 8 * 2**20
# One buffer with the GPU, one with the threads, and one queued so that they never sleep.
RING = 3

Wanted = Sequence[tuple[wgpu.GPUBuffer, np.ndarray]]
"""Device buffers, each with the host bytes that should receive its start."""


def _chunks(nbytes: int) -> list[slice]:
    step = min(max(1 << (nbytes // 8).bit_length(), LEAST_CHUNK_BYTES), MOST_CHUNK_BYTES)
    return [slice(start, min(start + step, nbytes)) for start in range(0, nbytes, step)]


def _length(chunk: slice) -> int:
    return padded(chunk.stop - chunk.start)


def _ring_sizes(chunks: Sequence[slice]) -> list[int]:
    return [_length(chunks[0])] * min(RING, len(chunks))


class Bus:
    """Owns every submit. Only the holder of the device's lock may call this."""

    def __init__(self, gpu: wgpu.GPUDevice, *, is_software: bool) -> None:
        self._gpu = gpu
        self._timeline = Timeline(gpu, spins=not is_software)
        self._uploads = Pool(gpu, UPLOAD)
        self._readbacks = Pool(gpu, READBACK)

    def upload(self, source: np.ndarray, target: wgpu.GPUBuffer) -> None:
        if source.size <= SMALL_BYTES:
            words = np.pad(source, (0, -source.size % 4)) if source.size % 4 else source
            self._gpu.queue.write_buffer(target, 0, words)
            return
        chunks = _chunks(source.size)
        with self._uploads.lease(_ring_sizes(chunks)) as ring, Copies() as copies:

            def begin_filling(k: int) -> None:
                view = self._timeline.map(ring[k % RING], _length(chunks[k]))
                copies.begin(view, source[chunks[k]])

            for k in range(min(RING - 1, len(chunks))):
                begin_filling(k)
            for k, chunk in enumerate(chunks):
                copies.finish_oldest()
                self._timeline.unmap(ring[k % RING])
                # A map waits for all submitted work, so it comes before this chunk's copy.
                if k + RING - 1 < len(chunks):
                    begin_filling(k + RING - 1)
                self._copy(ring[k % RING], 0, target, chunk.start, _length(chunk))

    def submit(self, encoder: wgpu.GPUCommandEncoder, wanted: Wanted) -> None:
        """Run what `encoder` holds and fetch the results, the small ones in the same submit."""
        small = [pair for pair in wanted if pair[1].size <= SMALL_BYTES]
        if small:
            self._submit_with_readback(encoder, small)
        else:
            self._timeline.submit(encoder)
        for source, target in wanted:
            if target.size > SMALL_BYTES:
                self._download(source, target)

    def _submit_with_readback(self, encoder: wgpu.GPUCommandEncoder, wanted: Wanted) -> None:
        total = sum(padded(target.size) for _, target in wanted)
        with self._readbacks.lease([total]) as (stage,):
            starts = [0]
            for source, target in wanted:
                encoder.copy_buffer_to_buffer(source, 0, stage, starts[-1], padded(target.size))
                starts.append(starts[-1] + padded(target.size))
            self._timeline.submit(encoder)
            view = self._timeline.map(stage, total)
            for start, (_, target) in zip(starts, wanted, strict=False):
                target[:] = view[start : start + target.size]
            self._timeline.unmap(stage)

    def _download(self, source: wgpu.GPUBuffer, target: np.ndarray) -> None:
        advise_huge_pages(target)
        chunks = _chunks(target.size)
        with self._readbacks.lease(_ring_sizes(chunks)) as ring, Copies() as copies:
            for k in range(len(chunks) + RING):
                stage = ring[k % len(ring)]
                if k >= RING:
                    copies.finish_oldest()
                    self._timeline.unmap(ring[(k - RING) % len(ring)])
                if k < len(chunks):
                    self._copy(source, chunks[k].start, stage, 0, _length(chunks[k]))
                    view = self._timeline.map(stage, _length(chunks[k]))
                    copies.begin(target[chunks[k]], view)

    def _copy(
        self, source: wgpu.GPUBuffer, start: int, target: wgpu.GPUBuffer, at: int, nbytes: int
    ) -> None:
        encoder = self._gpu.create_command_encoder()
        encoder.copy_buffer_to_buffer(source, start, target, at, nbytes)
        self._timeline.submit(encoder)
