"""An open adapter: its limits, the arrays kept on it, and the lock that guards its connection."""

import atexit
import functools
import os
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

import numpy as np

from jaxwgpu.errors import (
    DeviceLostError,
    Error,
    OutOfMemoryError,
    TooLargeError,
    UnsupportedError,
    format_bytes,
)
from jaxwgpu.ir.dtypes import STORAGE
from jaxwgpu.runtime import buffers, interrupts, process
from jaxwgpu.runtime.adapters import Adapter, choose_adapter, require_compute
from jaxwgpu.runtime.connection import CLOCK_FEATURE, Connection
from jaxwgpu.runtime.counters import count
from jaxwgpu.runtime.host import aligned_bytes, spare_memory
from jaxwgpu.runtime.memory import LEAST_BYTES, Memory
from jaxwgpu.runtime.resident import Resident
from jaxwgpu.runtime.residents import Residents
from jaxwgpu.schedule.target import MAX_POSITIONS, SLOW_GPU, SOFTWARE, Target

# A product may have half of a discrete card's 256. Others have fewer, or compile slowly.
_REGISTERS = {"integrated": 64, "other": 64, "D3D12": 64, "software": 16}
# A slab this large fills the largest card, and suits a small one.
_SCRATCH_BYTES = {"discrete": 2**28}
# Every GPU has this much, and a workgroup that took more would leave a core to itself.
_MAX_WORKGROUP_BYTES = 32 * 2**10
# Metal has 31 slots for buffers, which our two uniforms and wgpu's table of lengths share.
_METAL_BINDINGS = 28
# A function that is traced sooner than this may well have no use for a GPU.
_OPENING_DELAY_SECONDS = 0.1

T = TypeVar("T")


class Device:
    """An open adapter. It outlives each `Connection`, which it replaces after a loss."""

    def __init__(self, adapter: Adapter) -> None:
        require_compute(adapter)
        self.adapter = adapter
        useful = {feature for storage in STORAGE.values() for feature in storage.features}
        if adapter.api != "Metal":  # Its timestamps are stale in the submit that writes them.
            useful.add(CLOCK_FEATURE)
        if adapter.kind in ("integrated", "software"):
            useful.add(buffers.UNIFIED_FEATURE)
        self.features = adapter._handle.features & useful
        offered = adapter._handle.limits
        largest = min(offered["max-storage-buffer-binding-size"], offered["max-buffer-size"])
        most_bindings = _METAL_BINDINGS if adapter.api == "Metal" else MAX_POSITIONS
        workgroup_bytes = offered["max-compute-workgroup-storage-size"]
        self.target = Target(
            binding_bytes=min(largest, MAX_POSITIONS) // 16 * 16,
            bindings=min(offered["max-storage-buffers-per-shader-stage"], most_bindings),
            software=adapter.kind == "software",
            workgroup_bytes=min(workgroup_bytes, _MAX_WORKGROUP_BYTES),
            compiles_slowly=adapter.kind == "software" or adapter.api == "D3D12",
            registers=min(_REGISTERS.get(key, 128) for key in (adapter.kind, adapter.api)),
            scratch_bytes=_SCRATCH_BYTES.get(adapter.kind, Target.scratch_bytes),
            speeds=SOFTWARE if adapter.kind == "software" else SLOW_GPU,
        )
        self.residents, self.memory = Residents(self.target.binding_bytes), Memory(adapter)
        process.never_free(self)
        self._lock = threading.RLock()
        self._is_busy = False
        # A software adapter's threads inherit flush-to-zero from one of XLA's, but not from this.
        self._opener = ThreadPoolExecutor(1, thread_name_prefix="jaxwgpu-open")
        self._connection: Connection | None = self._connect()

    def _connect(self) -> Connection:
        connect = functools.partial(Connection, self.adapter, self.features, self.memory)
        with suppress(RuntimeError):  # The interpreter is exiting, and the thread has stopped.
            connect = self._opener.submit(connect).result
        return connect()

    def run(self, work: Callable[[Connection], T]) -> T:
        """Lend `work` the device. On OpenGL, two threads in it at once can abort the process.

        A signal's handler may raise anywhere in here. In a context manager written in Python,
        that could leave the lock held.
        """
        process.refuse_if_forked()
        watch = interrupts.Watch()
        with self._lock:
            if self._is_busy:
                raise Error(
                    "A signal handler called jaxwgpu in the middle of a call. "
                    "Let the handler set a flag or raise, and call jaxwgpu afterwards."
                )
            try:
                self._is_busy = True
                connection = self._connection = self._connection or self._connect()
                if connection.queue.was_cut_short:
                    connection.bus.abandon_deliveries()
                connection.queue.begin_call(watch.check)
                self.residents.free_orphans(connection)
                result = work(connection)
                connection.pool.end_call()
                connection.queue.end_call()
                return result
            except BaseException as error:
                _release_frames(error)
                self._drop_if_lost(error)
                raise
            finally:
                self._is_busy = False

    def _drop_if_lost(self, error: BaseException) -> None:
        """If the device is lost, close its connection, and raise `DeviceLostError` for `error`."""
        if self._connection and self._connection.queue.is_lost():
            self.residents.destroy_all()
            self._connection.close()
            self._connection = None
            if isinstance(error, Exception):
                guess = "its driver reset it, or it ran out of memory"
                raise DeviceLostError(
                    f"The device on {self.adapter} was lost: "
                    f"{error if isinstance(error, DeviceLostError) else guess}. Call again, which "
                    "opens a new one. `put` arrays still work, but results that were not yet read "
                    "are gone. If this keeps happening, set a lower memory_limit."
                ) from error

    def require_dtypes(self, dtypes: Iterable[np.dtype]) -> None:
        for dtype in sorted(dtypes, key=str):
            if lacking := STORAGE[dtype].features - self.features:
                raise UnsupportedError(
                    f"{self.adapter} cannot compute in {dtype}: it lacks "
                    f"{' and '.join(sorted(lacking))}. Use a 32-bit dtype, or a Vulkan adapter."
                )

    def room_beside(self, operand_bytes: int) -> int | None:
        """The bytes that a call can have beside its operands on the device, or None if unknown.

        Old results make way for it. Operands are first taken to be `put` arrays, which do not.
        """
        if (free := self.memory.free()) is None:
            return None
        free += self._connection.pool.idle_bytes if self._connection else 0
        if self.memory.is_own:
            free = max(free + self.residents.nbytes(evictable=True), LEAST_BYTES)
            return free - max(0, operand_bytes - self.residents.nbytes(evictable=False))
        return max(free, LEAST_BYTES)

    def has_room(self, nbytes: int) -> bool:
        """Whether `put` would take this much."""
        if not self._host_has_room(nbytes):
            return False
        return not self.memory.is_own or nbytes <= (self.room_beside(0) or 0)

    def _host_has_room(self, nbytes: int) -> bool:
        copies = 1 if self.memory.is_own else 2
        return copies * nbytes <= spare_memory(held=copies * self.residents.nbytes(evictable=False))

    def run_making_room(
        self, work: Callable[[Connection], T], spared: Iterable[Resident] = ()
    ) -> T:
        """`run`, and while memory is lacking, free idle buffers and then ever more old results."""
        wanted = 0

        def make_room(connection: Connection) -> int:
            freed = self.residents.evict(connection, lambda _: wanted, set(spared))
            connection.free_memory()
            return freed

        while True:
            try:
                return self.run(work)
            except OutOfMemoryError as refusal:
                if not self.run(make_room) and wanted:
                    raise
                wanted = max(2 * wanted, refusal.nbytes)

    def put(self, arrays: Sequence[tuple[int, Callable[[np.ndarray], None]]]) -> list[Resident]:
        """Upload arrays to stay. Each is a size, and what fills its host copy once it fits."""
        total = sum(nbytes for nbytes, _ in arrays)
        residents = [self.residents.new(nbytes) for nbytes, _ in arrays]

        def upload(connection: Connection) -> None:
            self._require_host_room(connection, sum(x.nbytes for x in residents if not x.pages))
            connection.pool.trim()
            for resident, (nbytes, fill) in zip(residents, arrays, strict=True):
                if not resident.pages:
                    with resident.new_pages(connection) as pages:
                        fill(host := aligned_bytes(nbytes))
                        resident.receive(host)
                        resident.is_evictable = False
                        resident.upload(connection, host, pages)
            connection.bus.download([])

        try:
            self.run_making_room(upload)
        except OutOfMemoryError:
            residents.clear()  # The traceback would keep them.
            raise TooLargeError(
                f"{self.adapter} has no room for {format_bytes(total)}. Drop other arrays made by "
                "jaxwgpu.put, or pass this one without `put`: calls then stream it from the host."
            ) from None
        count(self.adapter, bytes_uploaded=total)
        return residents

    def _require_host_room(self, connection: Connection, nbytes: int) -> None:
        if self._host_has_room(nbytes):
            return
        connection.free_memory()
        if not self._host_has_room(nbytes):
            also = "" if self.memory.is_own else ", where the GPU's copy may take as much again"
            held = format_bytes(self.residents.nbytes(evictable=False))
            raise TooLargeError(
                f"The host has no room for {format_bytes(nbytes)}. jaxwgpu.put keeps a copy "
                f"there{also}, and its arrays already hold {held}. "
                "Drop some, or pass this one without `put`: calls then stream it."
            )

    def read(self, resident: Resident) -> np.ndarray:
        """The host's copy of an array, which is fetched the first time."""
        if resident.host is not None:
            return resident.host
        return self.run(lambda connection: self.residents.read(connection, resident))

    def wait_for(self, resident: Resident) -> None:
        """Return when the call that makes an array has ended. Raise if the array is lost."""
        delivery = resident.origin and resident.origin.delivery
        if delivery and not delivery.is_settled:
            self.run(lambda connection: connection.bus.settle(delivery))
        resident.require_a_copy()

    def is_ready(self, resident: Resident) -> bool:
        delivery = resident.origin and resident.origin.delivery
        return not delivery or self.run(lambda connection: connection.bus.has_arrived(delivery))


def _release_frames(error: BaseException | None) -> None:
    """Clear a traceback's frames, whose wgpu objects must not be left to die outside the lock."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__cause__


_lock = threading.Lock()
_devices: dict[Adapter, Device] = {}


def _on_each_open_device(work: Callable[[Device, Connection], None]) -> None:
    for device in list(_devices.values()):
        with suppress(Error):  # It shows when a result is read.
            if device._connection:
                device.run(functools.partial(work, device))


# Registered now, it runs after the handlers of the program that imports us.
@atexit.register
def _finish_calls_under_way() -> None:
    process.begin_exit()
    _on_each_open_device(lambda _, connection: connection.queue.drain())


def _fetch_results() -> None:
    """Give every result a host copy before a fork, since the child cannot use the GPU."""
    _on_each_open_device(lambda device, connection: device.residents.fetch_all(connection))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_fetch_results)


def open_device(wanted: int | str | None) -> Device:
    """The `Device` of an adapter, opened on first use. Never call this in a callback: a software
    adapter would inherit XLA's flush-to-zero."""
    adapter = choose_adapter(wanted)
    interrupts.listen()
    return _device_of(adapter)


def _device_of(adapter: Adapter) -> Device:
    with _lock:
        if adapter not in _devices:
            _devices[adapter] = Device(adapter)
        return _devices[adapter]


@contextmanager
def opening_meanwhile(wanted: int | str | None) -> Iterator[None]:
    """Open the first device on another thread if this block lasts, as tracing a model does.

    A driver can take a second or two to load. Whoever needs the device reports any failure.
    """

    def load() -> None:
        with suppress(Error):
            _device_of(choose_adapter(wanted)).memory.total()

    timer = threading.Timer(_OPENING_DELAY_SECONDS, load)
    if not _devices:
        with suppress(RuntimeError):  # The interpreter is exiting.
            timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
