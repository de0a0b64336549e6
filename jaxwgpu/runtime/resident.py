"""An array's bytes, of which the device has a copy, or the host, or both. They never change."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from weakref import WeakKeyDictionary, ref

import numpy as np
import wgpu

from jaxwgpu.errors import DeviceLostError
from jaxwgpu.ir.nodes import round_up
from jaxwgpu.runtime.buffers import DEVICE_ONLY, Span, padded
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.host import Strided
from jaxwgpu.runtime.transfer import Delivery

# WebGPU's alignments, of a binding and of a copy.
BINDING_ALIGNMENT, COPY_ALIGNMENT = 256, 4


@dataclass(eq=False)
class Origin:
    """What the results of one call share."""

    will_be_read: bool = False
    """Whether the host fetched large results of the call before, and so probably will of this."""
    delivery: Delivery | None = None
    fetches: int = 0
    large_fetches: int = 0
    host_buffers: "WeakKeyDictionary[Resident, np.ndarray] | None" = None
    """Host memory that is ready for some of them."""


class Resident:
    """An array's copies, on the GPU and the host. `pages` changes only under the device's lock."""

    # A step makes one for each leaf of its state, so what is usual is left to the class.
    host: np.ndarray | None = None
    is_evictable = True
    is_shared = False
    """Whether several arrays have these bytes, so that donating one must not change them."""
    is_overwritten = False
    """Whether a call that it was donated to took the device's copy."""

    def __init__(
        self,
        nbytes: int,
        binding_bytes: int,
        pages: list[wgpu.GPUBuffer],
        origin: Origin | None,
        last_use: int,
    ) -> None:
        self.nbytes, self._binding_bytes = nbytes, binding_bytes
        self.origin, self.last_use = origin, last_use
        self.pages = pages
        """The device's copy, or empty. It is always the same list, which `Residents` frees."""

    @property
    def page_bytes(self) -> int:
        """Past one binding, pages are a power of two, as a stream's windows mostly are."""
        most = self._binding_bytes
        return most if self.nbytes <= most else 1 << (most.bit_length() - 1)

    def receive(self, host: np.ndarray) -> None:
        """Take `host` as the host's copy, unless there is one. Arrays may already view that."""
        if self.host is None:
            host.flags.writeable = False
            self.host = host

    def require_a_copy(self) -> None:
        """Raise if neither side has the bytes."""
        if self.pages or self.host is not None:
            return
        if self.is_overwritten:
            raise RuntimeError("Array has been deleted: it was donated to a call.")
        raise DeviceLostError(
            "This result was only on the GPU, and the device was lost before it was read. Compute "
            "it again from arrays that the host has, such as a checkpoint or what was `put`."
        )

    @contextmanager
    def new_pages(self, connection: Connection) -> Iterator[list[wgpu.GPUBuffer]]:
        """Allocate room for the array. It is freed unless the block moves it to `self.pages`."""
        pages: list[wgpu.GPUBuffer] = []
        try:
            for start in range(0, self.nbytes, self.page_bytes):
                nbytes = padded(min(self.page_bytes, self.nbytes - start))
                pages.append(connection.pool.allocate(DEVICE_ONLY, nbytes))
            yield pages
        finally:
            while pages and pages != self.pages:
                pages.pop().destroy()

    def upload(self, connection: Connection, host: np.ndarray, pages: list[wgpu.GPUBuffer]) -> None:
        """Make new `pages` the device's copy of `host`. A small one goes with the next submit."""
        for number, page in enumerate(pages):
            connection.bus.upload(host[number * self.page_bytes :][: self.page_bytes], page)
        self.pages[:] = pages

    def span(self, part: Strided) -> Span | None:
        """The span at which a shader can read `part` in place, or None if it must be copied."""
        start = part.start * part.array.itemsize
        page, offset = divmod(start, self.page_bytes)
        is_inside = 0 <= start <= self.nbytes - part.nbytes
        is_in_one_page = offset + part.nbytes <= self.page_bytes
        if part.shape[1:] or offset % BINDING_ALIGNMENT or not (is_inside and is_in_one_page):
            return None
        return Span(ref(self.pages[page]), padded(part.nbytes), offset)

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
