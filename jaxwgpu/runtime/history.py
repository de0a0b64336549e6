"""What a profile remembers of its calls. However many there are, it stays small."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jaxwgpu.runtime.host import as_bytes

MAX_RECORDS = 48
MAX_NAMES = 256
MAX_ARRAYS = 512
# A call that moves less than this, and has less than this in kernels, is mostly a fixed cost.
TINY_BYTES, TINY_SECONDS = 2**16, 1e-3
# A fingerprint sums the words of an array in this many columns, at the speed of memory.
_FINGERPRINT_WORDS = 1021
VARIOUS, FETCHES = "various", "fetching results"


class Phase(NamedTuple):
    start: float
    """In seconds from the start of its record."""
    seconds: float


class Record(NamedTuple):
    """One call, or the sum of several."""

    name: str
    calls: int
    streamed: int
    """How many were streamed. Their phases overlap, and each lasts from its first piece."""
    seconds: float
    device_seconds: float
    bytes_uploaded: int
    bytes_downloaded: int
    phases: tuple[Phase, ...]
    """Upload, kernels and download."""

    def plus(self, other: "Record") -> "Record":
        name = self.name if self.name == other.name else VARIOUS
        pairs = zip(self.phases, other.phases, strict=True)
        phases = tuple(Phase(a.start + b.start, a.seconds + b.seconds) for a, b in pairs)
        return Record._make([name, *map(operator.add, self[1:-1], other[1:-1]), phases])


class Crossing(NamedTuple):
    """An array that went over the bus."""

    fingerprint: int
    """A hash of its type and all its values. An address would not do: XLA reuses them."""
    dtype: np.dtype
    shape: tuple[int, ...]
    nbytes: int
    is_upload: bool
    resembles_put: bool
    """Whether the device holds an array of its size, of which JAX may have made this copy."""


def crossings(
    sent: Sequence[np.ndarray], fetched: Sequence[np.ndarray], is_put_size: Callable[[int], bool]
) -> list[Crossing]:
    """A `Crossing` for each array of one call that is not tiny."""
    return [
        Crossing(_fingerprint(x), x.dtype, x.shape, x.nbytes, is_upload, is_put_size(x.nbytes))
        for is_upload, arrays in [(True, sent), (False, fetched)]
        for x in arrays
        if x.nbytes >= TINY_BYTES
    ]


def _fingerprint(array: np.ndarray) -> int:
    data = as_bytes(array)
    whole = data.size - data.size % (8 * _FINGERPRINT_WORDS)
    rows = data[:whole].view(np.uint64).reshape(-1, _FINGERPRINT_WORDS)
    return hash((array.dtype, array.size, rows.sum(0).tobytes(), data[whole:].tobytes()))


@dataclass
class Traffic:
    """The crossings of arrays that look the same."""

    latest: Crossing
    uploads: int = 0
    downloads: int = 0
    is_streamed: bool = False
    producer: str | None = None
    consumer: str | None = None
    """The names of the latest calls that returned it, and that took it."""

    @property
    def repeated_bytes(self) -> int:
        return max(self.uploads - 1, 0) * self.latest.nbytes


@dataclass(eq=False)
class History:
    """The calls of one profile, summed in time and by name, and the arrays that they moved."""

    records: list[Record] = field(default_factory=list)
    """In order. Each but the last is the sum of `calls_per_record` calls."""
    calls_per_record: int = 1
    by_name: dict[str, Record] = field(default_factory=dict)
    tiny_calls: int = 0
    arrays: dict[int, Traffic] = field(default_factory=dict)

    def add(self, call: Record, crossed: Sequence[Crossing]) -> None:
        self._add_record(call)
        name = call.name if call.name in self.by_name or len(self.by_name) < MAX_NAMES else VARIOUS
        self.by_name[name] = self.by_name[name].plus(call) if name in self.by_name else call
        moved = call.bytes_uploaded + call.bytes_downloaded
        is_tiny = moved < TINY_BYTES and call.device_seconds < TINY_SECONDS
        self.tiny_calls += is_tiny and call.name != FETCHES
        for crossing in crossed:
            self._add_crossing(crossing, call)

    def _add_record(self, call: Record) -> None:
        records = self.records
        if records and records[-1].calls < self.calls_per_record:
            records[-1] = records[-1].plus(call)
            return
        if len(records) == MAX_RECORDS:
            records[:] = map(Record.plus, records[::2], records[1::2])
            self.calls_per_record *= 2
        records.append(call)

    def _add_crossing(self, crossing: Crossing, call: Record) -> None:
        if len(self.arrays) >= MAX_ARRAYS:  # Keep those repeated most, and then the newest.
            ranked = sorted(self.arrays.items(), key=lambda item: item[1].repeated_bytes)
            self.arrays = dict(ranked[len(ranked) // 2 :])
        traffic = self.arrays.setdefault(crossing.fingerprint, Traffic(crossing))
        if crossing.is_upload:
            traffic.latest, traffic.is_streamed = crossing, bool(call.streamed)
            traffic.consumer = call.name
            traffic.uploads += 1
        else:
            traffic.producer = call.name
            traffic.downloads += 1
