"""All the arrays that a device holds: finding them, fetching them, and freeing their memory."""

import itertools
import weakref
from collections import deque
from collections.abc import Callable, Container, Iterable, Sequence

import numpy as np
import wgpu

from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import note_fetch
from jaxwgpu.runtime.host import address, aligned_bytes, touch_pages
from jaxwgpu.runtime.resident import Origin, Resident
from jaxwgpu.runtime.transfer import SMALL_BYTES

# A loan is dropped after this many calls without it. Few loops make more callbacks in one step.
MAX_IDLE_CALLS = 16
# Up to this size, an array takes less time to cross the bus than a submit does.
SMALL_RESULT_BYTES = 2**16
# Results that may never be read get no more of the host's memory than this.
MAX_PREPARED_BYTES = 2**26


class _ResultRef(weakref.ref[Resident]):
    """A weak reference to a result, whose page goes back to the pool when it dies."""

    __slots__ = ()


class _Export:
    """The base of a NumPy view of a resident's host copy. It keeps the resident alive."""

    def __init__(self, resident: Resident, host: np.ndarray) -> None:
        self._resident, self.__array_interface__ = resident, host.__array_interface__


class Residents:
    """A device's arrays. A method that takes a `Connection` needs the device's lock."""

    def __init__(self, binding_bytes: int) -> None:
        self._binding_bytes = binding_bytes
        self._pages: dict[weakref.ref[Resident], list[wgpu.GPUBuffer]] = {}
        """Pages outlive their resident: it may die on any thread, and they need the lock."""
        self._orphans: deque[weakref.ref[Resident]] = deque()
        self._exported = weakref.WeakValueDictionary[tuple[int, int], Resident]()
        self._loans: dict[tuple[bytes, int], tuple[Resident, int]] = {}
        """By ticket and size, each with the number of the latest callback that wanted it."""
        self._loan_calls = itertools.count()
        self.clock = itertools.count(1)

    def new(self, nbytes: int) -> Resident:
        """A resident with no copy yet."""
        resident = Resident(nbytes, self._binding_bytes, [], None, 0)
        # A callback written in Python would swallow a Ctrl-C that landed in it.
        self._pages[weakref.ref(resident, self._orphans.append)] = resident.pages
        return resident

    def results(
        self, sizes: Iterable[int], pages: Iterable[wgpu.GPUBuffer], origin: Origin
    ) -> list[Resident]:
        """The results of one call. Each page goes back to the pool after its result."""
        most, now, on_death = self._binding_bytes, next(self.clock), self._orphans.append
        results, tracked = [], self._pages
        for nbytes, page in zip(sizes, pages, strict=True):
            results.append(resident := Resident(nbytes, most, [page], origin, now))
            tracked[_ResultRef(resident, on_death)] = resident.pages
        return results

    def _on_device(self) -> list[Resident]:
        found = (ref() for ref, pages in self._pages.copy().items() if pages)
        return [resident for resident in found if resident]

    def nbytes(self, *, evictable: bool) -> int:
        """The bytes on the device that may move to the host, or those that may not."""
        return sum(x.nbytes for x in self._on_device() if x.is_evictable == evictable)

    def export(self, resident: Resident) -> np.ndarray:
        """A view of its host copy. While that memory lives, `find` gives the resident for it."""
        assert resident.host is not None
        self._exported[address(resident.host), resident.nbytes] = resident
        return np.asarray(_Export(resident, resident.host))

    def find(self, host: np.ndarray) -> Resident | None:
        return self._exported.get((address(host), host.nbytes)) if self._exported else None

    def has_one_of(self, nbytes: int) -> bool:
        """Whether an array of this size is `put`."""
        return any(x.nbytes == nbytes and not x.is_evictable for x in self._on_device())

    def lend(self, wanted: Sequence[tuple[bytes, int]], room: int) -> list[Resident]:
        """A loan for each (ticket, size) of a callback. Every one asks, and a new loan is empty.

        Nothing says when a loop has ended, so copies go when others need the room, or after a few
        calls that had no use for them.
        """
        if not (wanted or self._loans):
            return []
        call, known = next(self._loan_calls), self._loans
        loans = {key: known[key][0] if key in known else self.new(key[1]) for key in wanted}
        latest, kept = {key: (loan, call) for key, loan in loans.items()}, {}
        for key, (loan, last_call) in (latest | known | latest).items():
            loan.is_evictable = False
            if call - last_call <= MAX_IDLE_CALLS and (room := room - key[1]) >= 0:
                kept[key] = loan, last_call
        self._loans = kept
        return [loans[key] for key in wanted]

    def read(self, connection: Connection, resident: Resident) -> np.ndarray:
        """Its host copy, fetched if need be."""
        origin = resident.origin
        if origin and origin.delivery and resident.nbytes <= SMALL_RESULT_BYTES:
            if origin.will_be_read and not origin.delivery.is_settled:
                self._prepare_host_buffers(connection, origin, resident)
            connection.bus.settle(origin.delivery)  # It may be on its way.
        if resident.host is None:
            resident.require_a_copy()
            if origin and origin.delivery and not origin.delivery.is_settled:
                self._prepare_host_buffers(connection, origin, resident)
            # Who reads a second result of a call is likely to read them all, as a checkpoint does.
            is_second = origin and origin.fetches == 1
            siblings = [x for x in self._on_device() if x.origin is origin] if is_second else []
            small = (x for x in siblings if x.nbytes <= SMALL_RESULT_BYTES)
            self._fetch(connection, list({resident, *small}))
            if origin:
                origin.fetches += 1
                origin.large_fetches += resident.nbytes > SMALL_BYTES
        assert resident.host is not None
        return resident.host

    def _prepare_host_buffers(
        self, connection: Connection, origin: Origin, first: Resident
    ) -> None:
        """Spend the wait for a call on host memory for its results, whose pages are slow to get."""
        if origin.host_buffers is not None or first.nbytes > MAX_PREPARED_BYTES:
            return
        siblings = (x for x in self._on_device() if x.origin is origin and x is not first)
        large = [first, *(x for x in siblings if x.nbytes > SMALL_BYTES)]
        totals = itertools.accumulate(x.nbytes for x in large)
        chosen = (x for x, total in zip(large, totals, strict=True) if total <= MAX_PREPARED_BYTES)
        origin.host_buffers = weakref.WeakKeyDictionary(
            {x: aligned_bytes(x.nbytes) for x in chosen}
        )
        connection.queue.while_busy(touch_pages(origin.host_buffers.values()))

    def _fetch(self, connection: Connection, residents: Sequence[Resident]) -> None:
        """Give each a host copy. Only a result can lack one, and that is a single page."""
        if not (lacking := [x for x in residents if x.host is None]):
            return
        wanted = [(x.pages[0], _host_buffer_for(x)) for x in lacking]
        with note_fetch([host for _, host in wanted]):
            connection.bus.download(wanted)
        for resident, (_, host) in zip(lacking, wanted, strict=True):
            resident.receive(host)

    def fetch_all(self, connection: Connection) -> None:
        self._fetch(connection, [x for x in self._on_device() if x.is_evictable])

    def evict(
        self, connection: Connection, wanted: Callable[[int], int], spared: Container[Resident] = ()
    ) -> int:
        """Move to the host the arrays that were used longest ago, and return their bytes.

        `wanted` takes the bytes that could be moved, and gives how many should be.
        """
        candidates = [x for x in self._on_device() if x.is_evictable and x not in spared]
        least, victims, freed = wanted(sum(x.nbytes for x in candidates)), [], 0
        for resident in sorted(candidates, key=lambda x: x.last_use) if least > 0 else ():
            victims.append(resident)
            if (freed := freed + resident.nbytes) >= least:
                break
        self._fetch(connection, victims)
        for resident in victims:
            _destroy(resident.pages)
        return freed

    def free_orphans(self, connection: Connection) -> None:
        """Take back the memory of the arrays that have died."""
        reusable, orphans, forget = [], self._orphans, self._pages.pop
        while orphans:
            if not (pages := forget(ref := orphans.popleft(), None)):
                continue
            if type(ref) is _ResultRef:
                reusable.append(pages.pop())
            else:
                _destroy(pages)
        connection.pool.give(reusable)

    def destroy_all(self) -> None:
        """Destroy the copies on a lost device. The caller must hold its lock."""
        self._loans = {}
        for pages in self._pages.copy().values():
            _destroy(pages)


def _host_buffer_for(resident: Resident) -> np.ndarray:
    host_buffers = resident.origin and resident.origin.host_buffers
    return (
        host_buffers.pop(resident)
        if host_buffers and resident in host_buffers
        else aligned_bytes(resident.nbytes)
    )


def _destroy(pages: list[wgpu.GPUBuffer]) -> None:
    doomed, pages[:] = pages[:], []  # Ctrl-C must not leave a part of an array.
    for page in doomed:
        page.destroy()
