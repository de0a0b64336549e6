"""Host memory: viewing arrays as bytes, and copying them as fast as the machine allows."""

import ctypes
import functools
import mmap
import os
import sys
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Self

import numpy as np

from jaxwgpu.ir.nodes import ceil_div

# One core copies a few GB/s; about a dozen saturate the memory controller.
COPY_THREADS = min(12, os.cpu_count() or 1)
# Below this, waking a thread takes longer than the copy.
BYTES_PER_THREAD = 2**20
_HUGE_PAGE = 2 * 2**20


def as_bytes(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def address(array: np.ndarray) -> int:
    return array.ctypes.data


@functools.cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(COPY_THREADS, thread_name_prefix="jaxwgpu-copy")


class Copies:
    """Copies that run in the background, and are waited for in the order that they began."""

    def __init__(self) -> None:
        self._pending: deque[list[Future[None]]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # The caller is about to unmap or destroy the memory that they use.
        wait([piece for pieces in self._pending for piece in pieces])

    def begin(self, target: np.ndarray, source: np.ndarray) -> None:
        """Copy as many bytes as the shorter of the two holds."""
        nbytes = min(target.size, source.size)
        step = max(ceil_div(nbytes, COPY_THREADS), BYTES_PER_THREAD)
        self._pending.append([])
        for start in range(0, nbytes, step):
            piece = slice(start, min(start + step, nbytes))
            try:
                self._pending[-1].append(_workers().submit(np.copyto, target[piece], source[piece]))
            except RuntimeError:  # The interpreter is exiting, and the workers have stopped.
                np.copyto(target[piece], source[piece])

    def finish_oldest(self) -> None:
        for piece in self._pending[0]:
            piece.result()
        self._pending.popleft()


def advise_huge_pages(array: np.ndarray) -> None:
    """XLA's large results are untouched pages, and faulting in small ones takes as long as the
    download itself."""
    if sys.platform == "linux" and array.nbytes >= 4 * _HUGE_PAGE:
        skipped = -address(array) % _HUGE_PAGE
        length = (array.nbytes - skipped) // _HUGE_PAGE * _HUGE_PAGE
        start = ctypes.c_void_p(address(array) + skipped)
        ctypes.CDLL(None).madvise(start, ctypes.c_size_t(length), mmap.MADV_HUGEPAGE)
