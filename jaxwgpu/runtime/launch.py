"""Follow a tree of shaders, and submit them in batches too short for a watchdog to notice."""

import math
import time
from collections.abc import Mapping

import numpy as np
import wgpu

from jaxwgpu.ir.flow import (
    USUAL_STEPS,
    Carries,
    Counts,
    Feed,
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
from jaxwgpu.runtime.transfer import Wanted
from jaxwgpu.schedule.target import Target
from jaxwgpu.wgsl.emit import Shader

# Of a full submit's time on a fast card, a dispatch takes this share, and reading a flag this.
DISPATCH_SHARE, READ_SHARE = 1 / 2048, 1 / 96


def work_of(steps: Steps, target: Target) -> int:
    """Roughly how many instructions `steps` take, with a `while` once and every branch's arm."""
    shaders = (pair for pair in nested(steps) if isinstance(pair[0], Shader))
    return sum(extent(counters) * _work(shader, target) for shader, counters in shaders)


def _work(shader: Shader, target: Target) -> int:
    return shader.work + int(target.submit_work * DISPATCH_SHARE)


class Launcher:
    """Runs one plan once. Its first submit begins with what `encoder` holds.

    `hosts` has the elements of each input that a `Feed` uploads a part at a time.
    """

    def __init__(
        self,
        connection: Connection,
        encoder: wgpu.GPUCommandEncoder,
        spans: Mapping[int, Span],
        tally: Tally,
        hosts: Mapping[int, np.ndarray] | None = None,
    ) -> None:
        self._connection, self._encoder, self._tally = connection, encoder, tally
        self._spans, self._hosts = dict(spans), hosts or {}
        self._clock = connection.stopwatch if tally.is_timed else None
        self._is_first = True
        self._batch: list[Launch] = []
        self._counts: list[Counts] = []
        self._work = 0
        self._exchanged = frozenset[int]()
        """The loops, by their first carry, whose buffers now lie the other way round."""
        self._launches: dict[frozenset[int], dict[Shader, tuple[Launch, int]]] = {}

    def launch(self, steps: Steps, wanted: Wanted | None) -> Wanted:
        """Run `steps`, and download `wanted`.

        With None, wait for nothing, and return the clock's readings for the caller to fetch.
        """
        tally, started = self._tally, time.perf_counter()
        tally.first_submit, tally.last_submit = tally.first_submit or started, started
        drive(steps, self, {})
        self._encode(is_last=True)
        readings = [self._clock.resolve(self._encoder)] if self._clock else []
        self._connection.bus.submit(self._encoder, [] if wanted is None else [*wanted, *readings])
        tally.stamps += [stamps for _, stamps in readings]
        tally.host_seconds += time.perf_counter() - started
        return readings

    def run(self, leaf: Shader | Feed, counts: Counts) -> None:
        """Add a dispatch to the batch, after submitting that if it is full."""
        if isinstance(leaf, Feed):
            self._feed(leaf, counts)
            return
        known = self._launches.setdefault(self._exchanged, {})
        launch, work = known.get(leaf) or known.setdefault(leaf, self._bind(leaf))
        is_full = self._work + work > self._connection.target.submit_work
        if self._batch and (is_full or len(self._batch) == MAX_LAUNCHES):
            self._submit()
        if leaf.is_counted:
            if not self._counts or self._counts[-1] is not counts:
                self._counts.append(counts)
            launch = (*launch[:3], [(len(self._counts) - 1) * COUNTS_BYTES])
        self._batch.append(launch)
        self._work += work

    def exchange(self, carries: Carries) -> None:
        for old, new in carries:
            self._spans[old], self._spans[new] = self._spans[new], self._spans[old]
        self._exchanged ^= {old for old, _ in carries[:1]}

    def read(self, buffer: int) -> int:
        word = np.zeros(4, np.uint8)
        self._submit([(self._spans[buffer].buffer, word)])
        self._tally.bytes_downloaded += word.size
        return int(word.view(np.uint32)[0])

    def steps_before_looking(self, loop: While, taken: int) -> int:
        """Steps to take before the flag is read again. Reads and wasted steps then cost alike."""
        if not is_straight(loop.steps):  # An inner loop might not end, after the outer one has.
            return 1
        target = self._connection.target
        read_cost = READ_SHARE * target.submit_work / work_of(loop.steps, target)
        return max(1, int(math.sqrt(2 * (taken + USUAL_STEPS) * read_cost)))

    def _bind(self, shader: Shader) -> tuple[Launch, int]:
        pipelines = self._connection.pipelines
        group = pipelines.bind(shader, tuple(self._spans[k] for k in shader.buffers))
        launch = pipelines.get(shader).handle, group, shader.grid, []
        return launch, _work(shader, self._connection.target)

    def _feed(self, feed: Feed, counts: Counts) -> None:
        if self._batch:
            self._submit()
        part = self._hosts[feed.source][feed.start.value(counts) :][: feed.size].view(np.uint8)
        self._connection.bus.upload(part, self._spans[feed.target].buffer)
        self._tally.bytes_uploaded += part.size

    def _encode(self, *, is_last: bool) -> None:
        connection, tally = self._connection, self._tally
        if tally.progress:
            tally.progress.begin(self._work)
        if self._counts:
            connection.pipelines.write_counts([list(counts.values()) for counts in self._counts])
        stamps = self._clock and self._clock.stamps(starts=self._is_first, stops=is_last)
        connection.queue.compute(self._encoder, self._batch, stamps)
        tally.dispatches += len(self._batch)
        self._batch, self._counts, self._work, self._is_first = [], [], 0, False

    def _submit(self, wanted: Wanted = ()) -> None:
        self._encode(is_last=False)
        self._connection.bus.submit(self._encoder, wanted)
        if not wanted:
            self._connection.queue.pace()
        self._encoder = self._connection.gpu.create_command_encoder()
