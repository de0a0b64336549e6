"""The buffers of a program while it is being scheduled, and the reuse of its scratch."""

import itertools
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from jaxwgpu.ir.flow import Branch, Feed, Flow, Spill, Steps, bodies, flows, steering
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


def _lifetimes(steps: Steps) -> dict[int, int]:
    """For each buffer, the leaves at which it holds something on the device, as bits.

    What crosses into a loop outlasts it. A buffer that is fed whole held nothing just before.
    """
    stays: list[tuple[int, list[int]]] = []  # Each buffer, with the leaves of one stay.
    current: dict[int, list[int]] = {}
    loops: list[range] = []
    clock = 0

    def visit(steps: Iterable[Any]) -> None:
        nonlocal clock
        for step in steps:
            start = clock
            if isinstance(step, Flow):
                visit(itertools.chain(*bodies(step)))
                loops.append(range(start, clock))
                continue
            for k in _device_buffers(step):
                if k not in current or (isinstance(step, Feed) and step.source == k):
                    stays.append((k, []))
                    current[k] = stays[-1][1]
                current[k].append(clock)
            clock += 1

    visit(steps)
    lives = dict.fromkeys(current, 0)
    for k, uses in stays:
        first, last = uses[0], uses[-1]
        for loop in loops:
            if (first in loop) != (last in loop):
                first, last = min(first, loop.start), max(last, loop[-1])
        lives[k] |= (2 << last) - (1 << first)
    return lives


def _device_buffers(leaf: Any) -> Set[int]:
    if isinstance(leaf, Dispatch):
        return leaf.kernel.buffers
    return {leaf.target} if isinstance(leaf, Feed) else leaf.reads if type(leaf) is Spill else set()


def reuse_scratch(plan: Plan) -> Plan:
    """The plan in which scratch buffers that never meet share memory, whatever their dtypes.

    The largest go first, each into the smallest home that is free for all its life.
    """
    indices = (flow.index for flow in flows(plan.steps) if isinstance(flow, Branch))
    lasting = {*plan.inputs, *plan.outputs, *steering(plan.steps)}
    apart = (lasting - plan.on_host).union(indices)
    lives = {k: life for k, life in _lifetimes(plan.steps).items() if k not in apart}
    busy: dict[int, int] = {}  # For each home, the leaves at which it is taken, as bits.
    homes = {}
    for k in sorted(lives, key=lambda k: (-plan.buffers[k].nbytes, lives[k] & -lives[k], k)):
        life = lives[k]
        home = next((home for home in reversed(busy) if not busy[home] & life), k)
        busy[home] = busy.get(home, 0) | life
        if home != k:
            homes[k] = home
    return replace(plan, homes=homes)
