"""Follow a tree of shaders, and submit them in batches too short for a watchdog to notice."""

import itertools
import math
import time
from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np
import wgpu

from jaxwgpu.ir.flow import (
    USUAL_STEPS,
    Carries,
    Counts,
    HostStep,
    Steps,
    While,
    drive,
    is_straight,
    nested,
)
from jaxwgpu.ir.nodes import extent
from jaxwgpu.runtime.buffers import Span
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.native import Launch
from jaxwgpu.runtime.pipelines import COUNTS_BYTES, MAX_LAUNCHES
from jaxwgpu.runtime.recordings import Batch, Recording
from jaxwgpu.runtime.transfer import Delivery, Wanted
from jaxwgpu.schedule.target import Target
from jaxwgpu.wgsl.emit import Shader

# The GPU idles until the first submit, so that has few dispatches. Each next has twice as many.
FIRST_LAUNCHES = 24


def seconds_of(steps: Steps) -> float:
    """Roughly how long shaders take, with a `while` once and every arm of a branch."""
    shaders = (pair for pair in nested(steps) if isinstance(pair[0], Shader))
    return sum(extent(counters) * shader.seconds for shader, counters in shaders)


class Host(Protocol):
    """What takes a plan's host steps, and follows the loops whose carries it has."""

    def run(self, step: HostStep, counts: Counts, spans: Mapping[int, Span]) -> None: ...

    def has(self, buffer: int) -> bool: ...

    def exchange(self, carries: Carries) -> None: ...

    def read(self, buffer: int) -> int: ...


class Launcher:
    """Runs one plan once. Its first submit begins with what `encoder` holds.

    Each batch is added to a `recording`, if one is given.
    """

    def __init__(
        self,
        connection: Connection,
        target: Target,
        encoder: wgpu.GPUCommandEncoder,
        spans: dict[int, Span],
        tally: Tally,
        host: Host | None = None,
        recording: Recording | None = None,
    ) -> None:
        self._connection, self._encoder, self._tally = connection, encoder, tally
        self._spans, self._host = spans, host
        self._clock = connection.stopwatch if tally.is_timed else None
        self._is_first, self._recording = True, recording
        self._batch: list[Launch] = []
        self._counts: list[Counts] = []
        self._seconds = self._unpaced_seconds = 0.0
        self._target, self._most_launches = target, FIRST_LAUNCHES
        self._bind, self._span = connection.pipelines.bind, spans.__getitem__

    def launch(self, steps: Steps | Recording, wanted: Wanted | None) -> Wanted:
        """Run `steps`, and download `wanted`.

        With None, wait for nothing, and return the clock's readings for the caller to fetch.
        """
        tally, started = self._tally, time.perf_counter()
        tally.first_submit, tally.last_submit = tally.first_submit or started, started
        self._all_but_the_last_submit(steps)
        readings = [self._clock.resolve(self._encoder)] if self._clock else []
        self._connection.bus.submit(self._encoder, [] if wanted is None else [*wanted, *readings])
        tally.stamps += [stamps for _, stamps in readings]
        tally.host_seconds += time.perf_counter() - started
        return readings

    def post(
        self, steps: Steps | Recording, wanted: Wanted, on_arrival: Callable[[], None]
    ) -> Delivery:
        """Run `steps` without waiting for them, or timing them. See `Bus.post`."""
        self._all_but_the_last_submit(steps)
        return self._connection.bus.post(self._encoder, wanted, on_arrival)

    def _all_but_the_last_submit(self, steps: Steps | Recording) -> None:
        if isinstance(steps, list):
            *earlier, last = steps
            for batch in earlier:
                self._submit(batch)
        else:
            drive(steps, self, {})
            last = self._close_batch()
        self._encode(last, is_last=True)

    def run(self, leaf: Shader | HostStep, counts: Counts) -> None:
        """Add a dispatch to the batch, after submitting that if it is full."""
        if isinstance(leaf, HostStep):
            assert self._host
            self._flush()
            self._host.run(leaf, counts, self._spans)
            return
        is_too_long, offsets = self._seconds + leaf.seconds > self._target.submit_seconds, ()
        if self._batch and (is_too_long or len(self._batch) == self._most_launches):
            self._submit(self._close_batch())
        if leaf.is_counted:
            if not self._counts or self._counts[-1] is not counts:
                self._counts.append(counts)
            offsets = ((len(self._counts) - 1) * COUNTS_BYTES,)
        pipeline, group = self._bind(leaf, tuple(map(self._span, leaf.buffers)))
        self._batch.append((pipeline, group, leaf.grid, offsets))
        self._seconds += leaf.seconds

    def exchange(self, carries: Carries) -> None:
        if self._host and carries and self._host.has(carries[0][0]):
            self._host.exchange(carries)
            return
        for old, new in carries:
            self._spans[old], self._spans[new] = self._spans[new], self._spans[old]

    def read(self, buffer: int) -> int:
        if self._host and self._host.has(buffer):
            return self._host.read(buffer)
        word = np.zeros(4, np.uint8)
        self._submit(self._close_batch(), [(self._spans[buffer].buffer, word)])
        self._tally.bytes_downloaded += word.size
        return int(word.view(np.uint32)[0])

    def steps_before_looking(self, loop: While, taken: int) -> int:
        """Steps to take before the flag is read again. Reads and wasted steps then cost alike."""
        # An inner loop might not end, after the outer one has.
        if not is_straight(loop.steps) or (self._host and self._host.has(loop.flag)):
            return 1
        read_cost = self._target.speeds.round_trip / seconds_of(loop.steps)
        return max(1, int(math.sqrt(2 * (taken + USUAL_STEPS) * read_cost)))

    def _flush(self) -> None:
        """Submit all that has been added, and stop the clock, which a host step is not on."""
        if self._batch or not self._is_first:
            self._submit(self._close_batch(), stops_clock=True)

    def _close_batch(self) -> Batch:
        """The dispatches since the last batch."""
        counts = None
        if self._counts:
            columns = itertools.zip_longest(*(x.values() for x in self._counts), fillvalue=0)
            counts = np.array(list(columns), np.uint32).T
        batch = Batch(self._batch, counts, self._seconds)
        self._batch, self._counts, self._seconds = [], [], 0.0
        self._most_launches = min(2 * self._most_launches, MAX_LAUNCHES)
        if self._recording is not None:
            self._recording.append(batch)
        return batch

    def _encode(self, batch: Batch, *, is_last: bool) -> None:
        connection, tally = self._connection, self._tally
        if tally.progress:
            tally.progress.begin(batch.seconds)
        if batch.counts is not None:
            connection.pipelines.write_counts(batch.counts)
        stamps = self._clock and self._clock.stamps(starts=self._is_first, stops=is_last)
        connection.queue.compute(self._encoder, batch.launches, stamps)
        tally.dispatches += len(batch.launches)
        self._is_first = is_last

    def _submit(self, batch: Batch, wanted: Wanted = (), *, stops_clock: bool = False) -> None:
        self._encode(batch, is_last=stops_clock)
        if stops_clock and self._clock:
            wanted = [self._clock.resolve(self._encoder)]
            self._tally.stamps.append(wanted[0][1])
        self._connection.bus.submit(self._encoder, wanted)
        self._unpaced_seconds += batch.seconds
        if not wanted and 2 * self._unpaced_seconds > self._target.submit_seconds:
            self._connection.queue.pace()
            self._unpaced_seconds = 0.0
        self._encoder = self._connection.queue.new_encoder()
