"""Device copies of host arrays, found again by the host memory's address."""

import itertools
import operator
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import wgpu

from jaxwgpu.errors import OutOfMemoryError
from jaxwgpu.ir.nodes import round_up
from jaxwgpu.runtime.buffers import DEVICE_ONLY, Span, allocate, padded
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.host import Strided, address, as_bytes

# WebGPU's alignments, of a binding and of a copy.
BINDING_ALIGNMENT, COPY_ALIGNMENT = 256, 4
# A loan is dropped after this many calls without it. Few loops make more callbacks in one step.
MAX_IDLE_CALLS = 16


class Resident:
    """An array's copy on the device. Only the holder of the device's lock may call this."""

    def __init__(self, nbytes: int, binding_bytes: int) -> None:
        self.nbytes = nbytes
        # Past one binding, pages are a power of two, as a stream's windows mostly are.
        fits = nbytes <= binding_bytes
        self.page_bytes = binding_bytes if fits else 1 << (binding_bytes.bit_length() - 1)
        self.pages: list[wgpu.GPUBuffer] = []
        """Set only when they hold the whole array. A call uploads it again if they are gone."""

    @contextmanager
    def new_pages(self, connection: Connection) -> Iterator[list[wgpu.GPUBuffer]]:
        """Allocate room for the array. It is freed unless the block assigns it to `self.pages`."""
        connection.pool.trim(DEVICE_ONLY)
        pages: list[wgpu.GPUBuffer] = []
        try:
            for start in range(0, self.nbytes, self.page_bytes):
                nbytes = padded(min(self.page_bytes, self.nbytes - start))
                pages.append(allocate(connection.gpu, nbytes, DEVICE_ONLY))
            yield pages
        finally:
            while pages and pages is not self.pages:
                pages.pop().destroy()

    def fill(self, connection: Connection, make_host: Callable[[], np.ndarray]) -> np.ndarray:
        """Make room, and only then make the array, upload it and return it."""
        try:
            return self._fill(connection, make_host)
        except OutOfMemoryError:
            connection.free_memory()
        return self._fill(connection, make_host)

    def _fill(self, connection: Connection, make_host: Callable[[], np.ndarray]) -> np.ndarray:
        with self.new_pages(connection) as pages:
            host = make_host()
            for number, page in enumerate(pages):
                start = number * self.page_bytes
                connection.bus.upload(as_bytes(host)[start : start + self.page_bytes], page)
            connection.bus.flush()
            self.pages = pages
        return host

    def destroy(self) -> None:
        pages, self.pages = self.pages, []
        while pages:
            pages.pop().destroy()

    def span(self, part: Strided) -> Span | None:
        """The span at which a shader can read `part` in place, or None if it must be copied."""
        start = part.start * part.array.itemsize
        page, offset = divmod(start, self.page_bytes)
        is_inside = 0 <= start <= self.nbytes - part.nbytes
        is_in_one_page = offset + part.nbytes <= self.page_bytes
        if part.shape[1:] or offset % BINDING_ALIGNMENT or not (is_inside and is_in_one_page):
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


@dataclass(eq=False)
class Loan:
    """A copy that calls share by a ticket. It is freed once no call or `Residents` refers to it."""

    resident: Resident
    last_call: int = 0


class Residents:
    """A device's copies of `put` arrays, found by address, and its loans, found by ticket."""

    def __init__(self) -> None:
        self._copies: dict[tuple[int, int], Resident] = {}
        # Ctrl-C can cut `_forget` short, and another array then be given the same address.
        self._owners = weakref.WeakValueDictionary[tuple[int, int], Any]()
        self._orphans: deque[Resident] = deque()
        self._loans: dict[tuple[bytes, int], Loan] = {}
        self._calls = itertools.count()

    @property
    def nbytes(self) -> int:
        return sum(copy.nbytes for copy in self._copies.copy().values() if copy.pages)

    def add(self, host: np.ndarray, resident: Resident) -> None:
        """Remember `resident` while the memory of `host` lives. That memory must never change."""
        key = address(host), host.nbytes
        self._copies[key] = resident
        self._owners[key] = owner = host if host.base is None else host.base
        weakref.finalize(owner, self._forget, key).atexit = False

    def find(self, host: np.ndarray) -> Resident | None:
        if self._copies and (key := (address(host), host.nbytes)) in self._owners:
            return self._copies.get(key)
        return None

    def lend(
        self, wanted: Sequence[tuple[bytes, int]], room: int, binding_bytes: int
    ) -> list[Loan]:
        """A loan for each (ticket, size) of a call. Every call asks, and a new loan is empty.

        Nothing says when a loop has ended, so copies go when others need the room, or after a few
        calls that had no use for them.
        """
        if not (wanted or self._loans):
            return []
        call, known = next(self._calls), self._loans
        loans = [known.get(key) or self._new_loan(key[1], binding_bytes) for key in wanted]
        for loan in loans:
            loan.last_call = call
        kept = {}
        for key, loan in (dict(zip(wanted, loans, strict=True)) | known).items():
            if call - loan.last_call <= MAX_IDLE_CALLS and (room := room - key[1]) >= 0:
                kept[key] = loan
        self._loans = kept
        return loans

    def _new_loan(self, nbytes: int, binding_bytes: int) -> Loan:
        loan = Loan(Resident(nbytes, binding_bytes))
        weakref.finalize(loan, self._orphans.append, loan.resident).atexit = False
        return loan

    def has_one_of(self, nbytes: int) -> bool:
        return any(size == nbytes for _, size in self._copies.copy())

    def _forget(self, key: tuple[int, int]) -> None:
        # This runs on any thread at any moment, so it must not touch the device.
        self._orphans.append(self._copies.pop(key))

    def destroy_orphans(self) -> None:
        """Destroy the copies of dead arrays and loans. The caller must hold the device's lock."""
        while self._orphans:
            self._orphans.popleft().destroy()

    def destroy_all(self) -> None:
        """Destroy every copy. The caller must hold the device's lock."""
        loans, self._loans = self._loans.values(), {}
        for resident in (*self._copies.copy().values(), *(loan.resident for loan in loans)):
            resident.destroy()
        self.destroy_orphans()
