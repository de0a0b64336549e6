"""The buffers of a program while it is being scheduled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.flow import Branch, Feed, Flow, Steps, While, bodies, steering, with_bodies
from jaxwgpu.ir.graph import relocate
from jaxwgpu.ir.nodes import Buffer, round_up
from jaxwgpu.ir.plan import Dispatch, Plan

# Arrays start on a multiple of the widest vector, so that each can be read in vectors.
_ALIGNMENT = 16


class Buffers(list[Buffer]):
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
        return self.new_shared([Buffer(size, dtype) for dtype in dtypes])


def _take(wanted: Buffer, idle: list[int], buffers: Buffers) -> int:
    """The idle buffer that is nearest in size, grown if need be. A much larger one is kept back."""
    fitting = [k for k in idle if buffers[k].dtype == wanted.dtype]
    fitting = [
        k for k in reversed(fitting) if wanted.size / 4 <= buffers[k].size <= wanted.size * 4
    ]
    if not fitting:
        return buffers.new(wanted.size, wanted.dtype)
    idle.remove(nearest := min(fitting, key=lambda k: abs(buffers[k].size - wanted.size)))
    buffers[nearest] = Buffer(max(buffers[nearest].size, wanted.size), wanted.dtype)
    return nearest


def _lifetimes(steps: Steps) -> dict[int, range]:
    """The leaves at which each buffer holds something. What crosses into a loop outlasts it."""
    lives: dict[int, range] = {}
    spans: list[range] = []

    def visit(steps: Steps, at: int) -> int:
        for step in steps:
            start = at
            if isinstance(step, Flow):
                spans.append(range(start, at := visit(sum(bodies(step), ()), at)))
            else:
                at += 1
                for k in sorted([step.target] if isinstance(step, Feed) else step.kernel.buffers):
                    lives[k] = range(lives[k].start if k in lives else start, at)
        return at

    visit(steps, 0)
    for span, (k, life) in ((span, item) for span in spans for item in list(lives.items())):
        if (life.start in span) != (life[-1] in span):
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
    idle: list[int] = []
    busy: list[int] = []
    for k in sorted(lives.keys() - apart, key=lambda k: (lives[k].start, k)):
        ended = [own for own in busy if lives[own].stop <= lives[k].start]
        idle += [places[own][0] for own in sorted(ended, key=lambda own: (lives[own].stop, own))]
        busy = [*(own for own in busy if own not in ended), k]
        places[k] = _take(plan.buffers[k], idle, buffers), 0

    def moved(step: Dispatch | Feed | Flow) -> Dispatch | Feed | Flow:
        if isinstance(step, Dispatch):
            return replace(step, kernel=relocate(step.kernel, places))
        if isinstance(step, Feed):
            return replace(step, target=places[step.target][0])
        step = with_bodies(step, [tuple(map(moved, body)) for body in bodies(step)])
        if isinstance(step, Branch):
            return replace(step, index=places[step.index][0])
        carries = tuple((places[old][0], places[new][0]) for old, new in step.carries)
        step = replace(step, carries=carries)
        return replace(step, flag=places[step.flag][0]) if isinstance(step, While) else step

    return replace(plan, buffers=tuple(buffers), steps=tuple(map(moved, plan.steps)))
