"""Host memory: viewing arrays as bytes, and copying them as fast as the machine allows."""

import ctypes
import functools
import mmap
import os
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

# One core copies about 8 GB/s; a handful saturate the memory controller.
COPY_THREADS = min(8, os.cpu_count() or 1)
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


def copy_bytes(target: np.ndarray, source: np.ndarray) -> None:
    pieces = max(1, min(COPY_THREADS, source.size // BYTES_PER_THREAD))
    step = -(-source.size // pieces)
    copies = []
    try:
        for start in range(step, source.size, step):
            pair = target[start : start + step], source[start : start + step]
            try:
                copies.append(_workers().submit(np.copyto, *pair))
            except RuntimeError:  # The interpreter is exiting, and the workers have stopped.
                np.copyto(*pair)
        np.copyto(target[:step], source[:step])
    finally:
        # The caller is about to unmap the memory that they use.
        wait(copies)
    for copy in copies:
        copy.result()


def advise_huge_pages(array: np.ndarray) -> None:
    """XLA's large results are untouched pages, and faulting in small ones takes as long as the
    download itself."""
    if sys.platform == "linux" and array.nbytes >= 4 * _HUGE_PAGE:
        skipped = -address(array) % _HUGE_PAGE
        length = (array.nbytes - skipped) // _HUGE_PAGE * _HUGE_PAGE
        start = ctypes.c_void_p(address(array) + skipped)
        ctypes.CDLL(None).madvise(start, ctypes.c_size_t(length), mmap.MADV_HUGEPAGE)
