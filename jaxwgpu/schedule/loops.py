"""Rewrite a program's loops: take out what every step would repeat, and feed what is too large."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from jaxwgpu.ir.flow import (
    Feed,
    Flow,
    Repeat,
    Steps,
    While,
    leaves,
    map_bodies,
    map_leaves,
    steering,
)
from jaxwgpu.ir.graph import relocate, substitute
from jaxwgpu.ir.nodes import Affine, Axis, Kernel
from jaxwgpu.ir.plan import Program, kernel_of
from jaxwgpu.schedule.scratch import Buffers

# Steps are fed in multiples of this, which keeps their vectors aligned.
FED_TOGETHER = 16


def hoist_invariants(steps: Steps) -> Iterator[Any]:
    """The same steps, with those that no carry and no counter reaches put before their loop."""
    for step in steps:
        if isinstance(step, Flow):
            step = map_bodies(step, hoist_invariants)
        if isinstance(step, Repeat | While) and step.carries:
            moving = _moving(step)
            yield from (inner for k, inner in enumerate(step.steps) if k not in moving)
            step = replace(step, steps=tuple(step.steps[k] for k in sorted(moving)))
        yield step


def _moving(loop: Repeat | While) -> set[int]:
    """The positions of the loop's steps that differ from one time round to the next."""
    carried = {buffer for pair in loop.carries for buffer in pair}
    users: defaultdict[int, list[int]] = defaultdict(list)
    writes, found = [], []
    for position, step in enumerate(loop.steps):
        kernels, steered = list(map(kernel_of, leaves([step]))), steering([step])
        writes.append(steered.union(*(kernel.writes for kernel in kernels)))
        for buffer in writes[-1].union(*(kernel.reads for kernel in kernels)):
            users[buffer].append(position)
        positions = (at for kernel in kernels for at in kernel.positions)
        if isinstance(loop, Repeat) and any(at.stride(loop.counter) for at in positions):
            found.append(position)
    found += [position for buffer in carried for position in users.pop(buffer, ())]
    moving: set[int] = set()
    while found:
        moving.add(position := found.pop())
        found += [user for buffer in writes[position] for user in users.pop(buffer, ())]
    return moving


def feed_stacks(program: Program, piece_bytes: int, resident: Container[int]) -> Program:
    """Upload a scan's large stacked inputs about `piece_bytes` at a time, as it comes to them.

    repeat(step:100)          repeat(piece:6)
        ... b0[step]     ->       feed b9 from b0[16 * piece]
                                  repeat(step:16)
                                      ... b9[step]
                              (and the last four steps likewise)
    """
    buffers, steps = Buffers(program.buffers), []
    for step in program.steps:
        strides = _stacks(step, program, resident) if isinstance(step, Repeat) else {}
        row_bytes = sum(abs(n) * buffers[k].dtype.itemsize for k, n in strides.items())
        length = max(1, piece_bytes // max(1, row_bytes))
        length -= length % FED_TOGETHER if length > FED_TOGETHER else 0
        is_large = strides and step.counter.size > 2 * length
        steps += _in_pieces(step, strides, length, buffers) if is_large else [step]
    return replace(program, buffers=tuple(buffers), steps=tuple(steps))


def _stacks(loop: Repeat, program: Program, resident: Container[int]) -> dict[int, int]:
    """The inputs of which each step reads only one row, with the stride from one to the next."""
    outside = leaves(step for step in program.steps if step is not loop)
    read_outside = {buffer for kernel in outside for buffer in kernel.reads}
    strides: defaultdict[int, set[int]] = defaultdict(set)
    for access in (access for kernel in leaves(loop.steps) for access in kernel.accesses):
        strides[access.buffer].add(access.at.stride(loop.counter))
    inputs = (k for k in program.inputs if k not in resident and k not in read_outside)
    return {k: strides[k].pop() for k in inputs if len(strides[k]) == 1 and 0 not in strides[k]}


def _in_pieces(loop: Repeat, strides: dict[int, int], length: int, buffers: Buffers) -> list[Any]:
    """The loop as pieces of `length` steps, each of which first feeds its rows of the stacks."""
    targets = {k: buffers.new(length * abs(n), buffers[k].dtype) for k, n in strides.items()}

    def piece(first: Affine, count: int) -> list[Any]:
        counter = loop.counter._replace(size=count)
        feeds, starts = [], {}
        for k, stride in strides.items():
            row = first if stride > 0 else first * -1 + (loop.counter.size - count)
            feeds.append(Feed(k, row * abs(stride), count * abs(stride), targets[k]))
            starts[k] = targets[k], row * -abs(stride)

        def moved(kernel: Kernel) -> Kernel:
            return relocate(substitute(kernel, {loop.counter: first + Affine.of(counter)}), starts)

        return [*feeds, Repeat(counter, map_leaves(loop.steps, moved), loop.carries)]

    count, left_over = divmod(loop.counter.size, length)
    pieces = Axis(f"{loop.counter.name}_piece", count, is_counter=True)
    last = piece(Affine((), count * length), left_over) if left_over else []
    return [Repeat(pieces, tuple(piece(Affine.of(pieces) * length, length))), *last]
