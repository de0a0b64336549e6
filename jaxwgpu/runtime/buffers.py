"""A pool of GPU buffers, since making one costs more than a small call does."""

import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import wgpu

from jaxwgpu.errors import OutOfMemoryError
from jaxwgpu.ir.nodes import round_up

DEVICE_ONLY = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
UPLOAD = wgpu.BufferUsage.MAP_WRITE | wgpu.BufferUsage.COPY_SRC
READBACK = wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.COPY_DST
# With this feature, kernels can use memory that the host maps. On a discrete card that is slow.
UNIFIED_FEATURE = "mappable-primary-buffers"
# Memory that the host may write can be write-combined, and so very slow for it to read.
UNIFIED_INPUT = DEVICE_ONLY | wgpu.BufferUsage.MAP_WRITE
UNIFIED_OUTPUT = DEVICE_ONLY | wgpu.BufferUsage.MAP_READ

# Idle buffers may hold this much, or this many times what a recent call used.
IDLE_BYTES, HEADROOM = 2**30, 1.25
# The pool keeps what so many of the latest calls used, and this much more.
RECENT_CALLS = 8
SPARE_BYTES = 128 * 2**20
SPARE_BUFFERS = 96
# A size is rounded up by an eighth at most, and past this many bytes by a sixty-fourth.
MAX_WASTED_BYTES = 2**20
# A loop's result goes round this few buffers: one is read, one is written, and two are awaited.
MAX_FAVOURITES = 4

BufferSpec = tuple[int, int]
"""A buffer's usage and size."""
SpillMemory = defaultdict[int, list[np.ndarray]]
"""Arrays on the host that hold nothing, by their sizes."""
Favourites = dict[int, list[int]]
"""For each of a plan's buffers, the ids of those that it lately had. Their bind groups exist."""


class Span(NamedTuple):
    """The bytes of a buffer that a shader may see. Bind groups are cached by it, so it is weak."""

    reference: weakref.ref[wgpu.GPUBuffer]
    nbytes: int
    offset: int = 0

    @property
    def buffer(self) -> wgpu.GPUBuffer:
        buffer = self.reference()
        assert buffer
        return buffer


def is_mappable(buffer: wgpu.GPUBuffer) -> bool:
    return buffer.usage in (UNIFIED_INPUT, UNIFIED_OUTPUT)


def padded(nbytes: int) -> int:
    """Round up to a multiple of 16, as copies move whole words and kernels load whole vectors."""
    return round_up(nbytes, 16)


def allocate(gpu: wgpu.GPUDevice, nbytes: int, usage: int) -> wgpu.GPUBuffer:
    try:
        return gpu.create_buffer(size=nbytes, usage=usage)
    except wgpu.GPUError as error:
        raise OutOfMemoryError(nbytes) from error


class Pool:
    """Idle buffers, kept for reuse. Only the holder of the device's lock may use it."""

    def __init__(self, gpu: wgpu.GPUDevice, claim: Callable[[int], None]) -> None:
        """`claim` raises if the card has no room for so many more bytes."""
        self._gpu, self._claim = gpu, claim
        self._largest = gpu.limits["max-buffer-size"] // 16 * 16
        self._idle = defaultdict[BufferSpec, dict[int, tuple[wgpu.GPUBuffer, int]]](dict)
        """By their ids, each with the number of the call that gave it back."""
        self._calls = self._idle_bytes = self._leased_bytes = 0
        self._peaks = deque([0], RECENT_CALLS)
        self._memory_limit: int | None = None
        self._spill_memory: tuple[SpillMemory, int] = defaultdict(list), 0

    @property
    def idle_bytes(self) -> int:
        return self._idle_bytes

    def allocate(self, usage: int, nbytes: int) -> wgpu.GPUBuffer:
        """A new buffer. One that the host can map is in the host's memory, and not the card's."""
        if usage == DEVICE_ONLY:
            self._claim(nbytes)
        return allocate(self._gpu, nbytes, usage)

    def begin_call(self, memory_limit: int | None) -> None:
        """Count a call that runs kernels. What the latest few have not used may then go."""
        self._memory_limit, self._calls = memory_limit, self._calls + 1
        self._peaks.append(0)
        if self._spill_memory[0] and self._spill_memory[1] <= self._calls - RECENT_CALLS:
            self.swap_spill_memory()

    def swap_spill_memory(self) -> tuple[SpillMemory, SpillMemory]:
        """The host memory that the last paged call has left, and where this one leaves its own.

        Fresh pages would take several times as long as the download that fills them.
        """
        old, _ = self._spill_memory
        self._spill_memory = defaultdict(list), self._calls
        return old, self._spill_memory[0]

    def kind(self, usage: int, nbytes: int) -> BufferSpec:
        """The kind to ask for. Its size is a little more, so that similar sizes share."""
        eighth = 1 << max(nbytes.bit_length() - 4, 0)
        step = max(256, min(eighth, MAX_WASTED_BYTES), eighth // 8)
        return usage, min(round_up(nbytes, step), self._largest)

    @contextmanager
    def lease(
        self, wanted: Mapping[int, BufferSpec], favourites: Favourites | None = None
    ) -> Iterator[dict[int, wgpu.GPUBuffer]]:
        """Lend buffers, which hold whatever their last users left. Pop one to keep it."""
        leased, nbytes = {}, sum([size for _, size in wanted.values()])
        self._leased_bytes += nbytes
        self._peaks[-1] = max(self._peaks[-1], self._leased_bytes)
        try:
            self._take(wanted, {} if favourites is None else favourites, leased)
            yield leased
        except BaseException:
            # One may still be mapped, and submitting a mapped buffer aborts the process.
            for buffer in leased.values():
                buffer.destroy()
            raise
        finally:
            self._leased_bytes -= nbytes
        self.give(leased.values())

    def _take(
        self,
        wanted: Mapping[int, BufferSpec],
        favourites: Favourites,
        taken: dict[int, wgpu.GPUBuffer],
    ) -> None:
        """Fill `taken`, where possible with a buffer that the same position had lately.

        Other positions' favourites are left alone, so that recorded submits can be replayed.
        """
        for k, kind in wanted.items():
            idle = self._idle[kind]
            for identity in favourites.get(k, ()):
                if identity in idle:
                    taken[k], _ = idle.pop(identity)
                    self._idle_bytes -= kind[1]
                    break
        others = [k for k in wanted if k not in taken]
        spoken_for = {x for some in favourites.values() for x in some} if others else ()
        for k in others:
            idle = self._idle[wanted[k]]
            if identity := next((x for x in reversed(idle) if x not in spoken_for), None):
                taken[k], _ = idle.pop(identity)
                self._idle_bytes -= wanted[k][1]
        if lacking := [k for k in others if k not in taken]:
            self.trim()
        for k in lacking:
            taken[k] = self.allocate(*wanted[k])
        for k in others:
            favourites[k] = [id(taken[k]), *favourites.get(k, ())][:MAX_FAVOURITES]

    def give(self, buffers: Iterable[wgpu.GPUBuffer]) -> None:
        idle, call = self._idle, self._calls
        for buffer in buffers:
            idle[buffer.usage, size := buffer.size][id(buffer)] = buffer, call
            self._idle_bytes += size

    def end_call(self) -> None:
        if self._idle_bytes > self._most_bytes():
            self.trim()

    def _most_bytes(self) -> float:
        most, peak = self._memory_limit or IDLE_BYTES, max(self._peaks)
        if self._memory_limit:
            peak = self._peaks[-1]
        # The card was found to have that much to spare.
        return peak * HEADROOM if peak > most else most

    def trim(self) -> None:
        """Destroy idle buffers, the oldest first, to make room for more."""
        idle, most = self.idle(), self._most_bytes()
        stale = [buffer for buffer, call in idle if call <= self._calls - RECENT_CALLS]
        stale_bytes = sum(buffer.size for buffer in stale)
        for number, (buffer, _) in enumerate(idle):
            is_spare = stale_bytes <= SPARE_BYTES and len(stale) - number <= SPARE_BUFFERS
            if is_spare and self._idle_bytes + self._leased_bytes <= most:
                break
            stale_bytes -= buffer.size
            self._destroy(buffer)

    def idle(self) -> list[tuple[wgpu.GPUBuffer, int]]:
        """Each idle buffer with the number of its last call, the oldest first."""
        every = (entry for of_a_kind in self._idle.values() for entry in of_a_kind.values())
        return sorted(every, key=lambda entry: entry[1])

    def clear(self) -> None:
        for buffer, _ in self.idle():
            self._destroy(buffer)
        self._idle_bytes = 0

    def _destroy(self, buffer: wgpu.GPUBuffer) -> None:
        kind = buffer.usage, buffer.size
        del self._idle[kind][id(buffer)]
        if not self._idle[kind]:
            del self._idle[kind]
        self._idle_bytes -= buffer.size
        buffer.destroy()
