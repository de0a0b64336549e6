"""The buffers of a program while it is being scheduled, and the reuse of its scratch."""

import heapq
import itertools
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.flow import Branch, Feed, Flow, Steps, While, bodies, map_bodies, steering
from jaxwgpu.ir.graph import relocate
from jaxwgpu.ir.nodes import Buffer, round_up
from jaxwgpu.ir.plan import Dispatch, Plan

# Arrays start on a multiple of the widest vector, so that each can be read in vectors.
_ALIGNMENT = 16


class Buffers(list[Buffer]):
    """A list that grows. Kernels name a buffer by its position in it."""

    def new(self, size: int, dtype: np.dtype) -> int:
        self.append(Buffer(size, dtype))
        return len(self) - 1

    def new_shared(self, arrays: Sequence[Buffer]) -> list[tuple[int, int]]:
        """A (buffer, offset) for each array. Those of one dtype share, since bindings are few."""
        offsets, ends = [], dict.fromkeys((array.dtype for array in arrays), 0)
        for array in arrays:
            offsets.append(ends[array.dtype])
            ends[array.dtype] += round_up(array.size, _ALIGNMENT)
        shared = {dtype: self.new(end, dtype) for dtype, end in ends.items()}
        return [(shared[x.dtype], offset) for x, offset in zip(arrays, offsets, strict=True)]

    def new_fields(self, size: int, dtypes: Sequence[np.dtype]) -> list[tuple[int, int]]:
        """A (buffer, offset) for each field of `size` states."""
        return self.new_shared([Buffer(size, dtype) for dtype in dtypes])


class _Idle:
    """The buffers that hold nothing for now, by size and dtype."""

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        self._stacks: dict[Buffer, list[tuple[int, int]]] = {}
        """Each has the time at which a buffer was freed, and the buffer."""
        self._clock = itertools.count()

    def free(self, buffer: int) -> None:
        self._stacks.setdefault(self._buffers[buffer], []).append((next(self._clock), buffer))

    def take(self, wanted: Buffer) -> int:
        """The buffer nearest in size, grown if need be, or a new one if none is near."""
        stacks, size = self._stacks, wanted.size
        near = [x for x in stacks if x.dtype == wanted.dtype and size / 4 <= x.size <= size * 4]
        if not near:
            return self._buffers.new(size, wanted.dtype)
        # Of two that are as near, the one that was freed last.
        nearest = max(near, key=lambda x: (-abs(x.size - size), stacks[x][-1]))
        _, buffer = stacks[nearest].pop()
        if not stacks[nearest]:
            del stacks[nearest]
        self._buffers[buffer] = Buffer(max(nearest.size, size), wanted.dtype)
        return buffer


def _lifetimes(steps: Steps) -> dict[int, range]:
    """The leaves at which each buffer holds something. What crosses into a loop outlasts it."""
    lives: dict[int, range] = {}
    spans: list[tuple[range, set[int]]] = []
    uses: list[Set[int]] = []  # The buffers of each leaf so far.

    def visit(steps: Iterable[Dispatch | Feed | Flow]) -> None:
        for step in steps:
            start = len(uses)
            if isinstance(step, Flow):
                visit(itertools.chain(*bodies(step)))
                spans.append((range(start, len(uses)), set[int]().union(*uses[start:])))
            else:
                uses.append({step.target} if isinstance(step, Feed) else step.kernel.buffers)
                for k in uses[-1]:
                    lives[k] = range(lives[k].start if k in lives else start, start + 1)

    visit(steps)
    for span, used in spans:
        for k in used:
            if ((life := lives[k]).start in span) != (life[-1] in span):
                lives[k] = range(min(life.start, span.start), max(life.stop, span.stop))
    return lives


def reuse_scratch(plan: Plan) -> Plan:
    """Drop the scratch buffers that no kernel uses, and let those that never meet be one."""
    buffers = Buffers(plan.buffers[: max(plan.inputs + plan.outputs) + 1])
    first_scratch, apart = len(buffers), steering(plan.steps)
    lives = {k: life for k, life in _lifetimes(plan.steps).items() if k >= first_scratch}
    places = {
        k: (buffers.new(plan.buffers[k].size, plan.buffers[k].dtype), 0) for k in sorted(apart)
    }
    idle = _Idle(buffers)
    busy: list[tuple[int, int]] = []  # A heap of buffers, by when their lives end.
    for k in sorted(lives.keys() - apart, key=lambda k: (lives[k].start, k)):
        while busy and busy[0][0] <= lives[k].start:
            _, ended = heapq.heappop(busy)
            idle.free(places[ended][0])
        heapq.heappush(busy, (lives[k].stop, k))
        places[k] = idle.take(plan.buffers[k]), 0

    def moved(step: Dispatch | Feed | Flow) -> Dispatch | Feed | Flow:
        if isinstance(step, Dispatch):
            return replace(step, kernel=relocate(step.kernel, places))
        if isinstance(step, Feed):
            return replace(step, target=places[step.target][0])
        step = map_bodies(step, lambda body: map(moved, body))
        if isinstance(step, Branch):
            return replace(step, index=places[step.index][0])
        carries = tuple((places[old][0], places[new][0]) for old, new in step.carries)
        step = replace(step, carries=carries)
        return replace(step, flag=places[step.flag][0]) if isinstance(step, While) else step

    return replace(plan, buffers=tuple(buffers), steps=tuple(map(moved, plan.steps)))
