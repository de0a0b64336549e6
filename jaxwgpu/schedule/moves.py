"""Move stored arrays to the host and back, so that only so many bytes are on the device at once.

    b3 = f(b0)                b3 = f(b0); spill b3
    b4 = g(b0)         ->     b4 = g(b0)
    b5 = h(b4)                b5 = h(b4)
    b6 = k(b3, b5)            feed b3; b6 = k(b3, b5)

The array that leaves is the one that is needed last. It is downloaded only if it has changed, so
it crosses at most once each way for a use.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from jaxwgpu.ir.flow import (
    Branch,
    Feed,
    Flow,
    Spill,
    Steps,
    leaves,
    map_bodies,
    nested,
    steering,
    touched,
    written,
)
from jaxwgpu.ir.nodes import Affine, Buffer
from jaxwgpu.schedule.chunk import Wave

# A move waits for the GPU, so it is not worth making for less than this share of the room.
NEGLIGIBLE = 1 / 1024


class PagedFlow(NamedTuple):
    """A loop or a branch that does not fit. Between its steps, the host has what they share."""

    flow: Flow


@dataclass(frozen=True)
class Mover:
    """Adds the moves to some steps, among which may be `Wave`s and `PagedFlow`s."""

    buffers: Sequence[Buffer]
    pinned: Set[int]
    """What stays on the device throughout. No wave may write it."""
    room: int
    """The bytes for the rest."""

    def with_moves(self, steps: Steps, filled: Set[int], wanted: Set[int]) -> Iterator[Any]:
        """The steps with moves. The host has what is `filled`, and is left what is `wanted`."""
        uses = [self._on_device(step) for step in steps]
        touches = [touched(bare(step)) for step in steps]
        last_touch = {k: n for n, some in enumerate(touches) for k in some}
        leaving = self._departures(steps, uses)
        filled, present, changed = set(filled), set[int](), set[int]()
        for n, step in enumerate(steps):
            is_on_host, writes = isinstance(step, Wave | PagedFlow), written(bare(step))
            if is_on_host:
                yield from map(Spill, sorted(changed & touches[n]))
                changed -= touches[n]
            for k in sorted((uses[n] & filled) - present):
                yield Feed(k, Affine(), self.buffers[k].size, k)
            if isinstance(step, PagedFlow):
                later = {k for k in writes if k in wanted or last_touch[k] > n}
                step = self._within(step.flow, filled, later)
            yield step
            filled |= writes
            present |= uses[n]
            changed |= set() if is_on_host else writes - self.pinned
            for k in leaving[n]:
                if k in changed and (k in wanted or last_touch[k] > n):
                    yield Spill(k)
            present.difference_update(leaving[n])
            changed.difference_update(leaving[n])

    def _within(self, flow: Flow, filled: Set[int], wanted: Set[int]) -> Flow:
        carries = () if isinstance(flow, Branch) else flow.carries
        wanted = {*wanted, *filled, *itertools.chain(*carries)}
        return map_bodies(flow, lambda body: self.with_moves(body, filled, wanted))

    def _on_device(self, step: Any) -> set[int]:
        """The buffers that a step needs there, but for those that are pinned."""
        if isinstance(step, Wave | PagedFlow):
            flow = bare(step)
            return ({flow.index} if isinstance(flow, Branch) else set()) - self.pinned
        return device_buffers(step) - self.pinned

    def _departures(self, steps: Steps, uses: Sequence[Set[int]]) -> dict[int, list[int]]:
        """For each step, the buffers that leave the device after it."""
        coming = defaultdict[int, list[int]](list)  # The steps that use each, the next one last.
        for n, used in reversed(list(enumerate(uses))):
            for k in used:
                coming[k].append(n)
        last_use: dict[int, int] = {}  # Of each that is on the device.
        leaving, held = defaultdict[int, list[int]](list), 0
        exchanged = steering(step for step in steps if isinstance(step, Flow))

        def leave(k: int) -> None:
            nonlocal held
            leaving[last_use.pop(k)].append(k)
            held -= self.buffers[k].nbytes

        def is_worth_moving(k: int) -> bool:  # What a loop exchanges has memory of its own.
            return self.buffers[k].nbytes > NEGLIGIBLE * self.room and k not in exchanged

        for n, step in enumerate(steps):
            held += sum(self.buffers[k].nbytes for k in uses[n] if k not in last_use)
            last_use.update((k, coming[k].pop()) for k in uses[n])
            if isinstance(step, Wave | PagedFlow):
                for k in sorted(last_use.keys() & step.writes if type(step) is Wave else last_use):
                    leave(k)
            while held > self.room and (
                idle := [*filter(is_worth_moving, last_use.keys() - uses[n])]
            ):
                leave(max(idle, key=lambda k: (coming[k][-1], k)))
            for k in sorted(k for k in uses[n] if not coming[k] and k in last_use):
                leave(k)
        return leaving


def device_buffers(step: Any) -> set[int]:
    """The buffers that a kernel, a dispatch or a loop of them needs on the device."""
    fed = {leaf.source for leaf, _ in nested([step]) if isinstance(leaf, Feed)}
    return touched(step) - fed if leaves([step]) else written(step)


def bare(step: Any) -> Any:
    """The same step with plain loops and branches."""
    if not isinstance(step, PagedFlow):
        return step
    return map_bodies(step.flow, lambda body: map(bare, body))
