"""Rewrite a program's loops: take out what every step would repeat, and feed what is too large."""

from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from jaxwgpu.ir.flow import (
    Branch,
    Feed,
    Flow,
    Repeat,
    Steps,
    bodies,
    leaves,
    map_leaves,
    steering,
    with_bodies,
)
from jaxwgpu.ir.graph import relocate, substitute
from jaxwgpu.ir.nodes import Affine, Axis, Kernel
from jaxwgpu.ir.plan import Program, kernel_of
from jaxwgpu.schedule.scratch import Buffers

# Steps are fed in multiples of this, which keeps their vectors aligned.
FED_TOGETHER = 16


def hoist_invariants(steps: Steps) -> Iterator[Any]:
    """What no carry and no counter reaches runs once, before its loop."""
    for step in steps:
        if isinstance(step, Flow):
            step = with_bodies(step, [tuple(hoist_invariants(body)) for body in bodies(step)])
        if isinstance(step, Flow) and not isinstance(step, Branch) and step.carries:
            moving = _moving(step, step.steps)
            yield from (own for k, own in enumerate(step.steps) if k not in moving)
            step = replace(step, steps=tuple(step.steps[k] for k in sorted(moving)))
        yield step


def _moving(loop: Flow, steps: Steps) -> set[int]:
    """The positions of the steps that differ from one time round to the next."""
    counter = loop.counter if isinstance(loop, Repeat) else None
    kernels = [list(map(kernel_of, leaves([step]))) for step in steps]
    changing = steering([with_bodies(loop, [()])])
    moving: set[int] = set()
    while True:
        found = {
            k
            for k, own in enumerate(kernels)
            if k not in moving
            and (steering([steps[k]]) & changing or any(_moves(x, changing, counter) for x in own))
        }
        if not found:
            return moving
        moving |= found
        changing = changing.union(
            *(steering([steps[k]]) for k in found), *(x.writes for k in found for x in kernels[k])
        )


def _moves(kernel: Kernel, changing: set[int], counter: Axis | None) -> bool:
    is_counted = counter and any(at.stride(counter) for at in kernel.positions)
    return bool(is_counted or kernel.buffers & changing)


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
    """The inputs of which each step reads only its own row, with the way from one to the next."""
    found: dict[int, int] = {}
    others = {k for x in leaves(s for s in program.steps if s is not loop) for k in x.reads}
    for k in (k for k in program.inputs if k not in resident and k not in others):
        reads = (own for kernel in leaves(loop.steps) for own in kernel.accesses if own.buffer == k)
        strides = {own.at.stride(loop.counter) for own in reads}
        if len(strides) == 1 and 0 not in strides:
            found[k] = strides.pop()
    return found


def _in_pieces(loop: Repeat, strides: dict[int, int], length: int, buffers: Buffers) -> list[Any]:
    targets = {k: buffers.new(length * abs(n), buffers[k].dtype) for k, n in strides.items()}

    def piece(first: Affine, count: int) -> list[Any]:
        counter = replace(loop.counter, size=count)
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
