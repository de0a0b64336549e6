"""Move bytes over the bus.

Large arrays go in chunks through mapped buffers: threads fill or drain some while the GPU copies
another. That is several times as fast as wgpu's `write_buffer` and `read_buffer`. Where the host
and the GPU share their memory, kernels use the mapped buffer itself.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
import wgpu

from jaxwgpu.errors import OutOfMemoryError
from jaxwgpu.runtime.buffers import READBACK, UPLOAD, Pool, allocate, is_mappable, padded
from jaxwgpu.runtime.host import Strided, advise_huge_pages, copy_in_background, touch_pages
from jaxwgpu.runtime.native import COUNT_BYTES, Mapping, Queue
from jaxwgpu.runtime.overlap import Job, overlap

# Up to this size, sharing the call's one submit beats a mapped buffer's extra ones.
SMALL_BYTES = 2**20
# Large enough to hide the cost of a map and a submit, small enough to start overlapping soon.
MAX_CHUNK_BYTES = 64 * 2**20
MIN_CHUNK_BYTES = 8 * 2**20
# A smaller transfer has fewer threads, and less to overlap. At this size it runs at half speed.
HALF_SPEED_BYTES = 48 * 2**20

Wanted = Sequence[tuple[wgpu.GPUBuffer, np.ndarray]]
"""Device buffers, each with the host bytes that should receive its start."""


@dataclass(eq=False)
class Delivery:
    """The end of a call that nobody has waited for, and the small results that come with it."""

    wanted: Wanted
    on_arrival: Callable[[], None]
    mapping: Mapping
    count: int
    """What the device must have counted by then."""
    is_settled: bool = False


def chunk_bytes(nbytes: int) -> int:
    """The size of the chunks in which an array of `nbytes` moves."""
    return min(max(1 << (nbytes // 8).bit_length(), MIN_CHUNK_BYTES), MAX_CHUNK_BYTES)


def bus_seconds(nbytes: float, full_speed: float) -> float:
    """About how long a transfer takes."""
    return (nbytes + math.sqrt(nbytes * HALF_SPEED_BYTES)) / full_speed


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
        self._queue, self._pool = queue, pool
        self._last_staging = allocate(gpu, SMALL_BYTES, READBACK)
        # Chunks are powers of two, and without this could fill wgpu's block of such memory exactly.
        # It would then make and free another block, of 64 MiB or more, for each small upload.
        self._spacer = allocate(gpu, COUNT_BYTES, UPLOAD)
        self._under_way: deque[Delivery] = deque()

    def upload(self, source: np.ndarray, target: wgpu.GPUBuffer) -> None:
        """Upload all of `source`. A small one arrives only with the next submit."""
        if source.size <= SMALL_BYTES:
            words = np.pad(source, (0, -source.size % 4)) if source.size % 4 else source
            self._queue.write(target, words)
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

    def download(self, wanted: Wanted) -> None:
        """Fetch from buffers, and raise unless all that was submitted or uploaded before ran."""
        encoder = self._queue.new_encoder()
        self._queue.compute(encoder)
        try:
            self.submit(encoder, wanted)
        except OutOfMemoryError:  # Results must be able to leave a device that is full.
            for source, target in wanted:
                self._download_slowly(source, target)
        self._queue.prove()

    def _download_slowly(self, source: wgpu.GPUBuffer, target: np.ndarray) -> None:
        staging = self._last_staging
        with suppress(wgpu.GPUError):  # Only an exception leaves it mapped.
            self._queue.unmap(staging)
        for at in range(0, target.size, staging.size):
            part = target[at : at + staging.size]
            self._copy(source, at, staging, 0, padded(part.size))
            part[:] = self._queue.view(self._queue.request(staging, padded(part.size)))[: part.size]
            self._queue.unmap(staging)

    def post(
        self, encoder: wgpu.GPUCommandEncoder, wanted: Wanted, on_arrival: Callable[[], None]
    ) -> Delivery:
        """Run `encoder`, and return at once. `settle` fills `wanted`, and calls `on_arrival`."""
        with self._pool.lease({0: self._pool.kind(READBACK, _staged_bytes(wanted))}) as leased:
            mapping = self._submit_with_staging(encoder, wanted, leased[0])
            self._under_way.append(Delivery(wanted, on_arrival, mapping, self._queue.count))
            del leased[0]
        return self._under_way[-1]

    def reserve_staging(self, sizes: Iterable[int]) -> None:
        """Allocate the buffer that brings back results of these sizes, before any input is
        overwritten. A timed call has 16 more bytes, of timestamps."""
        nbytes = COUNT_BYTES + sum(map(padded, sizes))
        with self._pool.lease({k: self._pool.kind(READBACK, nbytes + k) for k in (0, 16)}):
            pass

    def settle(self, last: Delivery | None = None, *, but_for: int = 0) -> None:
        """Wait for the deliveries under way, up to `last`, or else but for the latest few."""
        while len(self._under_way) > but_for and not (last and last.is_settled):
            delivery = self._under_way[0]
            self._receive(delivery.mapping, delivery.count, delivery.wanted)
            delivery.on_arrival()
            self._under_way.popleft()
            self._pool.give([delivery.mapping.buffer])
            _close(delivery)

    def has_arrived(self, delivery: Delivery) -> bool:
        return delivery not in self._under_way or self._queue.is_done(delivery.mapping)

    def abandon_deliveries(self) -> None:
        """Give up those under way. Their results are still on the device, unless that is lost."""
        while self._under_way:
            delivery = self._under_way.popleft()
            delivery.mapping.buffer.destroy()
            _close(delivery)

    def send(self, source: Strided, target: wgpu.GPUBuffer, at: int = 0) -> Job:
        """Upload `source` into `target` at byte `at`. Submits after the second step see it."""
        nbytes = padded(source.nbytes)
        with self._staged(UPLOAD, target, nbytes) as staging:
            view = self._queue.view(self._queue.request(staging, nbytes, for_writing=True))
            yield from copy_in_background(source.beside(view))
            self._queue.unmap(staging)
            self._copy(staging, 0, target, at, nbytes)
            yield  # The GPU is still reading the buffer, so nobody else should wait for it yet.

    def fetch(self, target: Strided, source: wgpu.GPUBuffer, at: int = 0) -> Job:
        """Download from `source` at byte `at` in three steps. The first sees earlier submits."""
        nbytes = padded(target.nbytes)
        with self._staged(READBACK, source, nbytes) as staging:
            self._copy(source, at, staging, 0, nbytes)
            mapping = self._queue.request(staging, nbytes)
            yield
            view = self._queue.view(mapping)
            yield from copy_in_background((host, staged) for staged, host in target.beside(view))
            self._queue.unmap(staging)

    @contextmanager
    def _staged(self, usage: int, buffer: wgpu.GPUBuffer, nbytes: int) -> Iterator[wgpu.GPUBuffer]:
        """Lend a buffer that the host can map: `buffer` itself, or else a staging buffer."""
        wanted = {} if is_mappable(buffer) else {0: self._pool.kind(usage, nbytes)}
        with self._pool.lease(wanted) as leased:
            yield leased.get(0, buffer)

    @contextmanager
    def _submitted(self, encoder: wgpu.GPUCommandEncoder, wanted: Wanted) -> Iterator[None]:
        """Submit `encoder`, run the block while the GPU works, and then download `wanted`."""
        if not wanted:
            yield self._queue.submit(encoder)
            return
        with self._pool.lease({0: self._pool.kind(READBACK, _staged_bytes(wanted))}) as leased:
            mapping, count = (
                self._submit_with_staging(encoder, wanted, leased[0]),
                self._queue.count,
            )
            yield
            self._receive(mapping, count, wanted)

    def _submit_with_staging(
        self, encoder: wgpu.GPUCommandEncoder, wanted: Wanted, staging: wgpu.GPUBuffer
    ) -> Mapping:
        at = COUNT_BYTES
        for source, target in wanted:
            self._queue.copy(encoder, source, staging, at, nbytes := padded(target.size))
            at += nbytes
        self._queue.submit(encoder, staging)
        return self._queue.request(staging, at)

    def _receive(self, mapping: Mapping, count: int, wanted: Wanted) -> None:
        view, at = self._queue.view(mapping), COUNT_BYTES
        self._queue.compare(view, count)
        for _, target in wanted:
            target[:] = view[at : at + target.size]
            at += padded(target.size)
        self._queue.unmap(mapping.buffer)

    def _copy(
        self, source: wgpu.GPUBuffer, start: int, target: wgpu.GPUBuffer, at: int, nbytes: int
    ) -> None:
        if source is not target:
            encoder = self._queue.new_encoder()
            self._queue.compute(encoder)
            encoder.copy_buffer_to_buffer(source, start, target, at, nbytes)
            self._queue.submit(encoder)


def _staged_bytes(wanted: Wanted) -> int:
    return COUNT_BYTES + sum(padded(target.size) for _, target in wanted)


def _close(delivery: Delivery) -> None:
    """Mark it settled, and drop its buffers: results refer to it, and may die on any thread."""
    delivery.is_settled = True
    del delivery.wanted, delivery.on_arrival, delivery.mapping
