"""Count what calls do, for `profile`."""

import copy
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from jaxwgpu.runtime.adapters import Adapter
from jaxwgpu.runtime.history import FETCHES, Crossing, History, Phase, Record
from jaxwgpu.runtime.progress import Progress


@dataclass(eq=False)
class Counters:
    """What jaxwgpu did, on every thread, while a `profile` block was open."""

    callbacks: int = 0
    dispatches: int = 0
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0
    pipelines_compiled: int = 0
    device_seconds: float = 0.0
    """Time in kernels, by the GPU's clock where the adapter has one."""
    adapter: Adapter | None = field(default=None, repr=False)
    """The adapter that did the latest of this work, or that `fuse` chose not to use."""


@dataclass
class Tally:
    """What one call has done so far."""

    is_timed: bool
    dispatches: int = 0
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0
    device_seconds: float = 0.0
    stamps: list[np.ndarray] = field(default_factory=list)
    """Pairs of readings of the GPU's clock, which arrive with the results."""
    host_seconds: float = 0.0
    """Spent submitting and waiting, for a GPU that has no clock."""
    began: float = 0.0
    first_submit: float = 0.0
    last_submit: float = 0.0
    ended: float = 0.0
    """These four times are by the host's clock, while the call holds the device."""
    is_streamed: bool = False
    progress: Progress | None = None

    def as_record(self, name: str) -> Record:
        """This call's phases, from the host's times of submits and the GPU's time in kernels."""
        seconds, before = self.ended - self.began, self.first_submit - self.began
        after = seconds - before
        if self.is_streamed:
            sending, kernels = self.last_submit - self.began, Phase(before, after)
            download = kernels
        else:
            sending, kernels = before, Phase(before, min(self.device_seconds, after))
            download = Phase(before + kernels.seconds, after - kernels.seconds)
        return Record(
            name,
            calls=1,
            streamed=int(self.is_streamed),
            seconds=seconds,
            device_seconds=self.device_seconds,
            bytes_uploaded=self.bytes_uploaded,
            bytes_downloaded=self.bytes_downloaded,
            phases=(Phase(0, sending if self.bytes_uploaded else 0), kernels, download),
        )


_lock = threading.Lock()
_open: list[tuple[Counters, History]] = []
_unused: list[Adapter] = []


def note_unused(adapter: Adapter) -> None:
    """Remember an adapter that `fuse` chose not to use, since no call will report it later."""
    _unused[:] = [adapter]
    count(adapter)


@contextmanager
def recording(counters: Counters, history: History, *, may_offload: bool) -> Iterator[None]:
    """Add every call, on any thread, to `counters` and `history` while the block is open."""
    with _lock:
        counters.adapter = _unused[0] if _unused and may_offload else None
        _open.append((counters, history))
    try:
        yield
    finally:
        with _lock:
            _open.remove((counters, history))


def snapshot(history: History) -> History:
    """A copy of `history`, which other threads' calls leave alone."""
    with _lock:
        return copy.deepcopy(history)


def is_profiling() -> bool:
    return bool(_open)


def count(adapter: Adapter | None = None, **amounts: float) -> None:
    """Add `amounts`, named as the fields of `Counters`, to every open profile."""
    with _lock:
        for counters, _ in _open:
            counters.adapter = adapter or counters.adapter
            for name, amount in amounts.items():
                setattr(counters, name, getattr(counters, name) + amount)


def record(call: Record, crossings: Sequence[Crossing]) -> None:
    with _lock:
        for _, history in _open:
            history.add(call, crossings)


@contextmanager
def note_fetch(arrays: Sequence[np.ndarray]) -> Iterator[None]:
    """Add to every open profile that the block downloads these arrays, outside any call."""
    started = time.perf_counter()
    yield
    if is_profiling():
        seconds, nbytes = time.perf_counter() - started, sum(x.nbytes for x in arrays)
        count(bytes_downloaded=nbytes)
        phases = Phase(0, 0), Phase(0, 0), Phase(0, seconds)
        record(Record(FETCHES, 1, 0, seconds, 0, 0, nbytes, phases), [])
