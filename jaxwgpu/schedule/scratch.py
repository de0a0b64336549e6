"""The buffers of a program while it is being scheduled, and the reuse of its scratch."""

import itertools
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.flow import Feed, Flow, Steps, bodies, steering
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
    """The plan in which scratch buffers that never meet share memory, whatever their dtypes.

    The largest go first, each into the smallest home that is free for all its life.
    """
    apart = {*plan.inputs, *plan.outputs, *steering(plan.steps)}
    first_scratch = max(plan.inputs + plan.outputs) + 1
    lives = {
        k: x for k, x in _lifetimes(plan.steps).items() if k >= first_scratch and k not in apart
    }
    busy: dict[int, int] = {}  # For each home, the leaves at which it is taken, as bits.
    homes = {}
    for k in sorted(lives, key=lambda k: (-plan.buffers[k].nbytes, lives[k].start, k)):
        life = (1 << lives[k].stop) - (1 << lives[k].start)
        home = next((home for home in reversed(busy) if not busy[home] & life), k)
        busy[home] = busy.get(home, 0) | life
        if home != k:
            homes[k] = home
    return replace(plan, homes=homes)
