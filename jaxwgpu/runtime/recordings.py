"""Remember the submits of a plan on one set of buffers, so that a loop's step only replays them.

WebGPU cannot submit a command buffer twice. But finding a dispatch's bind group, and following the
plan's loops, takes the host as long as encoding it does.
"""

from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from jaxwgpu.runtime.native import Launch

# All recordings together hold no more than this. Each launch takes about 100 bytes.
MAX_RECORDINGS, MAX_RECORDED_LAUNCHES = 256, 2**17


class Batch(NamedTuple):
    """The dispatches of one submit."""

    launches: list[Launch]
    counts: np.ndarray | None
    """A row for each set of loop counters that they use."""
    seconds: float


Recording = list[Batch]


class Recordings:
    """The latest recordings. Only the holder of the device's lock may use this."""

    def __init__(self) -> None:
        self._known: OrderedDict[Hashable, Recording] = OrderedDict()
        self._launches = 0

    def get(self, key: Hashable) -> Recording | None:
        if recording := self._known.get(key):
            self._known.move_to_end(key)
        return recording

    def add(self, key: Hashable, recording: Recording) -> None:
        self._known[key] = recording
        self._launches += _length(recording)
        while self._known and (
            len(self._known) > MAX_RECORDINGS or self._launches > MAX_RECORDED_LAUNCHES
        ):
            self._launches -= _length(self._known.popitem(last=False)[1])


def _length(recording: Recording) -> int:
    return sum(len(batch.launches) for batch in recording)
