"""Host memory: viewing arrays as bytes, and copying them as fast as the machine allows."""

import ctypes
import functools
import math
import mmap
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np
import psutil
from numpy.lib.stride_tricks import as_strided

from jaxwgpu.errors import TooLargeError, format_bytes
from jaxwgpu.ir.nodes import ceil_div
from jaxwgpu.runtime.overlap import Job

# One core copies a few GB/s; about a dozen saturate the memory controller.
COPY_THREADS = min(12, os.cpu_count() or 1)
# Waking a thread takes about as long as copying this much.
HELPER_BYTES = 4 * 2**20
# Each share takes the GIL, which threads queue for, so shares are few and large.
MIN_SHARE_BYTES = 2**20
MAX_SHARE_BYTES = 8 * 2**20
SHARES = 4
# Of the host's memory, this share is left available, and arrays made by `put` hold at most this.
MIN_AVAILABLE_SHARE, MAX_HELD_SHARE = 1 / 20, 3 / 4
_HUGE_PAGE, _TOUCHED_BYTES = 2 * 2**20, 2**18
_XLA_ALIGNMENT = 64


def as_bytes(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def address(array: np.ndarray) -> int:
    return array.ctypes.data


def aligned_bytes(nbytes: int) -> np.ndarray:
    """New memory that XLA can adopt without copying it."""
    try:
        memory = np.empty(nbytes + _XLA_ALIGNMENT, np.uint8)
    except MemoryError:
        raise TooLargeError(f"The host has no room for {format_bytes(nbytes)}.") from None
    start = -address(memory) % _XLA_ALIGNMENT
    return memory[start : start + nbytes]


def aligned_copy(host: np.ndarray) -> np.ndarray:
    """A copy of these bytes that XLA can adopt."""
    copy = aligned_bytes(host.size)
    copy[:] = host
    return copy


def spare_memory(held: int = 0) -> int:
    """How many more bytes we may take, beside those `held`.

    What is held may have been compressed or swapped out, and its memory be called available.
    """
    memory = psutil.virtual_memory()
    available = memory.available - MIN_AVAILABLE_SHARE * memory.total
    return max(0, int(min(available, MAX_HELD_SHARE * memory.total - held)))


@functools.cache
def _helpers() -> SimpleQueue[Callable[[], None]]:
    """A queue that the copying threads serve. Ctrl-C can leave an executor's locks held."""
    tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            tasks.get()()

    with suppress(RuntimeError):  # The interpreter is exiting, so callers copy alone.
        for _ in range(COPY_THREADS):
            threading.Thread(target=serve, name="jaxwgpu-copy", daemon=True).start()
    return tasks


class Strided(NamedTuple):
    """Some elements of a flat array. Those that lie outside it are left out of every copy."""

    array: np.ndarray
    start: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements. They are positive, and the last is 1."""

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.array.itemsize

    @property
    def touches_array(self) -> bool:
        reach = sum((size - 1) * step for size, step in zip(self.shape, self.strides, strict=True))
        return -reach <= self.start < self.array.size

    def beside(self, dense: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Pairs of views of equal shape: of `dense`, which packs these elements, and of `array`."""
        return self._pairs(dense[: self.nbytes].view(self.array.dtype).reshape(self.shape))

    def _pairs(self, dense: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        array, start, (count, *inner), (step, *steps) = self
        reach = 1 + sum((size - 1) * stride for size, stride in zip(inner, steps, strict=True))

        def first_from(position: int) -> int:
            return min(max(ceil_div(position - start, step), 0), count)

        low, high = first_from(0), first_from(array.size - reach + 1)
        if low < high:
            strides = [stride * array.itemsize for stride in self.strides]
            strided = as_strided(array[start + low * step :], (high - low, *inner), strides)
            yield dense[low:high], strided
        starts_outside = range(first_from(1 - reach), low)
        ends_outside = range(max(low, high), first_from(array.size))
        for k in (*starts_outside, *ends_outside):
            edge = Strided(array, start + k * step, tuple(inner), tuple(steps))
            yield from edge._pairs(dense[k])


def copy_in_background(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> Job:
    """Copy each (target, source) on several threads. One step starts, and the second finishes.

    The caller then takes what shares are left, so it never waits for a thread to wake.
    """
    shares = deque(share for pair in pairs for share in _shares(*pair))
    wished = sum(target.nbytes for target, _ in shares) // HELPER_BYTES
    at_work = [threading.Lock() for _ in range(min(wished, len(shares), COPY_THREADS))]
    failures: list[Exception] = []

    def take_shares() -> None:
        with suppress(IndexError):
            while True:
                np.copyto(*shares.popleft())

    def assist(lock: threading.Lock) -> None:
        with lock:
            try:
                take_shares()
            except Exception as error:
                failures.append(error)

    def dismiss_helpers() -> None:
        shares.clear()
        while at_work:
            with at_work[-1]:
                at_work.pop()

    try:
        for lock in at_work:
            _helpers().put(functools.partial(assist, lock))
        yield
        take_shares()
        dismiss_helpers()
    finally:
        while at_work:  # The caller is about to free their memory, so a further Ctrl-C must wait.
            with suppress(KeyboardInterrupt):
                dismiss_helpers()
    if failures:
        raise failures[0]


def _shares(target: np.ndarray, source: np.ndarray) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    count = min(SHARES, target.nbytes // MIN_SHARE_BYTES)
    count = max(count, ceil_div(target.nbytes, MAX_SHARE_BYTES))
    axis = next((dim for dim, size in enumerate(target.shape) if size >= 4 * count), -1)
    target, source = target.swapaxes(0, axis), source.swapaxes(0, axis)
    step = ceil_div(len(target), count)
    return [(target[k : k + step], source[k : k + step]) for k in range(0, len(target), step)]


def touch_pages(arrays: Iterable[np.ndarray]) -> Job:
    """Fault in the pages of results, a few at each step. That takes longer than filling them."""
    for array in arrays:
        for start in range(0, array.size, _TOUCHED_BYTES):
            array[start : start + _TOUCHED_BYTES : mmap.PAGESIZE] = 0
            yield


def advise_huge_pages(array: np.ndarray) -> None:
    """Ask Linux to back `array` with huge pages. XLA's large results are untouched, and faulting in
    small pages takes as long as the download itself."""
    if sys.platform == "linux" and array.nbytes >= 4 * _HUGE_PAGE:
        skipped = -address(array) % _HUGE_PAGE
        length = (array.nbytes - skipped) // _HUGE_PAGE * _HUGE_PAGE
        start = ctypes.c_void_p(address(array) + skipped)
        ctypes.CDLL(None).madvise(start, ctypes.c_size_t(length), mmap.MADV_HUGEPAGE)
