"""Count what calls do, for `profile`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from jaxwgpu.runtime.adapters import Adapter


@dataclass(eq=False)
class Profile:
    """What jaxwgpu did, on every thread, while a `profile` block was open."""

    callbacks: int = 0
    dispatches: int = 0
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0
    pipelines_compiled: int = 0
    device_seconds: float = 0.0
    """Time in kernels, by the GPU's clock where the adapter has one."""
    adapter: Adapter | None = field(default=None, repr=False)
    """The adapter that did the latest of this work."""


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


_lock = threading.Lock()
_open: list[Profile] = []


@contextmanager
def profile() -> Iterator[Profile]:
    """Count callbacks, dispatches, bytes over the bus, compilations and kernel time.

    JAX runs calls in the background, so wait for results inside the block.

    >>> with jw.profile() as counted:
    ...     _ = jw.sum(jnp.ones(1000)).block_until_ready()
    >>> counted.callbacks, counted.bytes_uploaded, counted.bytes_downloaded
    (1, 4000, 4)
    """
    counters = Profile()
    with _lock:
        _open.append(counters)
    try:
        yield counters
    finally:
        with _lock:
            _open.remove(counters)


def is_profiling() -> bool:
    return bool(_open)


def count(adapter: Adapter | None = None, **amounts: float) -> None:
    with _lock:
        for counters in _open:
            counters.adapter = adapter or counters.adapter
            for name, amount in amounts.items():
                setattr(counters, name, getattr(counters, name) + amount)
