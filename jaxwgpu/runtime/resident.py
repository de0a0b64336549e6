"""Device copies of host arrays, found again by the host memory's address."""

import operator
import weakref
from collections import deque
from typing import NamedTuple

import numpy as np
import wgpu

from jaxwgpu.ir.nodes import round_up
from jaxwgpu.runtime.buffers import Span, padded
from jaxwgpu.runtime.host import Strided, address

# WebGPU's alignments, of a binding and of a copy.
BINDING_ALIGNMENT, COPY_ALIGNMENT = 256, 4


class Resident(NamedTuple):
    """An array's copy on the device. One that is larger than a binding has several pages."""

    pages: list[wgpu.GPUBuffer]
    page_bytes: int
    nbytes: int

    def destroy(self) -> None:
        for page in self.pages:
            page.destroy()

    def span(self, part: Strided) -> Span | None:
        """Where a shader can read `part` in place."""
        start = part.start * part.array.itemsize
        page, offset = divmod(start, self.page_bytes)
        is_inside = (
            0 <= start <= self.nbytes - part.nbytes and offset + part.nbytes <= self.page_bytes
        )
        if part.shape[1:] or offset % BINDING_ALIGNMENT or not is_inside:
            return None
        return Span(self.pages[page], padded(part.nbytes), offset)

    def gather(
        self, part: Strided, target: wgpu.GPUBuffer, encoder: wgpu.GPUCommandEncoder
    ) -> None:
        """Copy `part` within the device. Its runs must start on words."""
        (*counts, length), (*steps, _), width = part.shape, part.strides, part.array.itemsize
        length, end = round_up(length * width, COPY_ALIGNMENT), padded(self.nbytes)
        for number, run in enumerate(np.ndindex(*counts)):
            first = (part.start + sum(map(operator.mul, run, steps))) * width
            start, stop = max(first, 0), min(first + length, end)
            while start < stop:
                page, offset = divmod(start, self.page_bytes)
                nbytes = min(stop - start, self.page_bytes - offset)
                at = number * length + start - first
                encoder.copy_buffer_to_buffer(self.pages[page], offset, target, at, nbytes)
                start += nbytes


class Residents:
    def __init__(self) -> None:
        self._copies: dict[tuple[int, int], Resident] = {}
        self._orphans: deque[Resident] = deque()

    def __len__(self) -> int:
        return len(self._copies)

    def add(self, host: np.ndarray, resident: Resident) -> None:
        """Remember `resident` while the memory of `host` lives. That memory must never change."""
        key = address(host), host.nbytes
        self._copies[key] = resident
        owner = host if host.base is None else host.base
        weakref.finalize(owner, self._forget, key).atexit = False

    def find(self, host: np.ndarray) -> Resident | None:
        return self._copies.get((address(host), host.nbytes)) if self._copies else None

    def _forget(self, key: tuple[int, int]) -> None:
        # This runs on any thread at any moment, so it must not touch the device.
        self._orphans.append(self._copies.pop(key))

    def destroy_orphans(self) -> None:
        """Only the holder of the device's lock may call this."""
        while self._orphans:
            self._orphans.popleft().destroy()
