"""Plan a program that does not fit the device whole.

Kernels run as they would whole, while `moves.py` takes the arrays between them to the host and
back. Only a kernel that does not fit by itself is cut into pieces, by `chunk.py`.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

from jaxwgpu.ir.flow import (
    Branch,
    Flow,
    Repeat,
    Steps,
    bodies,
    leaves,
    map_bodies,
    touched,
)
from jaxwgpu.ir.nodes import Axis, Kernel
from jaxwgpu.ir.plan import Plan, Program
from jaxwgpu.ir.verify import verify
from jaxwgpu.schedule.chunk import PIECES_IN_MEMORY, Pass, Wave, chunk, waves
from jaxwgpu.schedule.donation import Donation, in_place
from jaxwgpu.schedule.loops import feed_stacks
from jaxwgpu.schedule.moves import NEGLIGIBLE, Mover, PagedFlow, bare, device_buffers
from jaxwgpu.schedule.order import in_least_memory
from jaxwgpu.schedule.scheduler import Tiler, binds
from jaxwgpu.schedule.scratch import Buffers, reuse_scratch
from jaxwgpu.schedule.target import Target

# Arrays of unequal sizes waste some of the memory that they share. So each try holds this share as
# many bytes at once as the last, until it fits.
SHRINKING = 0.85
# A kernel is streamed if it needs over the first of these shares of the room that gives a fit.
KERNEL_SHARES = (1, 1 / 2, 1 / 4, 1 / 8)
# Pieces have at least this share, beside the kernels that run whole.
PIECES_SHARE = 1 / 4
# Results that stay on the device may have this share of what it holds at once.
RESULTS_SHARE = 1 / 2


@dataclass(frozen=True)
class Paging:
    """What a call brings to the device."""

    resident: Set[int]
    """The inputs that are there already, and take none of the room."""
    donations: Sequence[Donation] | None
    """None if the results go to the host in any case."""
    room: int
    piece_bytes: int
    """How large a piece of a kernel should be, if there is room."""


def page(program: Program, target: Target, paging: Paging, fits: Callable[[Plan], bool]) -> Plan:
    """The plan that holds most at once and still `fits`, or else one that streams every kernel."""
    for share in KERNEL_SHARES:
        pager = _Pager(program, target, paging, most_bytes=int(share * paging.room))
        if fits(least := pager.plan(held=0)):
            tries = (pager.plan(int(paging.room * SHRINKING**n)) for n in range(16))
            return next(filter(fits, tries), least)
    return stream(program, target, paging)


def stream(program: Program, target: Target, paging: Paging) -> Plan:
    """The plan that streams every kernel."""
    return _Pager(program, target, paging, most_bytes=0).plan(held=0)


class _Pager:
    """Plans one program, in which any kernel that needs over `most_bytes` is streamed."""

    def __init__(self, program: Program, target: Target, paging: Paging, most_bytes: int) -> None:
        self._program, self._target, self._paging = program, target, paging
        self._buffers = buffers = Buffers(program.buffers)
        self._tiler, self._most_bytes = Tiler(buffers, target), most_bytes
        self._resident = {k for k in paging.resident if buffers[k].nbytes <= target.binding_bytes}
        whole = (kernel.buffers for kernel in program.kernels if self._fits(kernel))
        beside = self._nbytes(set[int]().union(*whole))
        self._room_for_pieces = max(paging.room - 2 * beside, int(PIECES_SHARE * paging.room))

        steps = tuple(self._sorted(program.steps, frozenset()))
        plan = Plan(tuple(buffers), tuple(map(bare, steps)), program.inputs, program.outputs)
        verify(plan)
        on_host = [bare(step) for step in steps if isinstance(step, Wave | PagedFlow)]
        self._streamed = set[int]().union(*map(touched, on_host))
        if on_host:  # Passes need the old values of what is donated, so only patches are written.
            patches = [x for x in paging.donations or () if x.positions is not None]
            self._plan = in_place(plan, patches, target)
            self._steps = steps + self._plan.steps[len(steps) :]
        else:
            self._plan = in_least_memory(in_place(plan, paging.donations or (), target))
            self._steps = self._plan.steps

    def plan(self, held: int) -> Plan:
        """The plan that holds about this many bytes at once, beside pieces and residents."""
        plan, pinned = self._plan, self._pinned(held)
        mover = Mover(plan.buffers, pinned, held - self._nbytes(pinned))
        ends = {*plan.inputs, *plan.outputs, *_paged_carries(self._steps)}
        moved = tuple(mover.with_moves(self._steps, set(plan.inputs), set(plan.outputs)))
        return reuse_scratch(replace(plan, steps=moved, on_host=frozenset(ends - pinned)))

    def _pinned(self, held: int) -> set[int]:
        """The inputs and outputs that are on the device for the whole call."""
        plan, buffers = self._plan, self._buffers
        small = (k for k in plan.inputs if buffers[k].nbytes <= NEGLIGIBLE * held)
        pinned = set(plan.used).intersection([*self._resident, *small])
        others = set(plan.outputs) - self._streamed - pinned
        results = sorted(others, key=lambda k: (buffers[k].nbytes, k))
        totals = itertools.accumulate(buffers[k].nbytes for k in results)
        most = held * (NEGLIGIBLE if self._paging.donations is None else RESULTS_SHARE)
        return pinned | {k for k, total in zip(results, totals, strict=True) if total <= most}

    def _sorted(self, steps: Steps, counters: Set[Axis]) -> Iterator[Any]:
        """The steps as dispatches where they fit, and otherwise as waves and paged flows."""
        choices = [(step, self._on_device(step, counters)) for step in steps]
        for fit, run in itertools.groupby(choices, lambda choice: bool(choice[1])):
            if fit:
                yield from self._tiler.tile(tuple(x for _, some in run for x in some))
                continue
            for are_flows, alike in itertools.groupby(run, lambda x: isinstance(x[0], Flow)):
                if are_flows:
                    yield from (self._paged(flow, counters) for flow, _ in alike)
                else:
                    yield from waves([one for kernel, _ in alike for one in self._cut(kernel)])

    def _paged(self, flow: Flow, counters: Set[Axis]) -> PagedFlow:
        inner = counters | ({flow.counter} if isinstance(flow, Repeat) else set())
        return PagedFlow(map_bodies(flow, lambda body: self._sorted(body, inner)))

    def _on_device(self, step: Any, counters: Set[Axis]) -> Steps:
        """What runs in a step's place with all that it needs on the device, if that can be."""
        accesses = (access for kernel in leaves([step]) for access in kernel.accesses)
        stacks = {x.buffer for x in accesses if any(map(x.at.stride, counters))}
        if stacks - self._resident:  # It uses only a row of each, which is all that a pass moves.
            return ()
        if self._fits(step):
            return (step,)
        if not (isinstance(step, Repeat) and self._most_bytes):
            return ()
        alone = replace(self._program, buffers=tuple(self._buffers), steps=(step,))
        fed = feed_stacks(
            alone, min(self._paging.piece_bytes, self._most_bytes // 8), self._resident
        )
        self._buffers[:] = fed.buffers
        return fed.steps if all(self._fits(x) for x in fed.steps if isinstance(x, Flow)) else ()

    def _fits(self, step: Any) -> bool:
        is_bindable = all(binds(kernel, self._buffers, self._target) for kernel in leaves([step]))
        return is_bindable and self._nbytes(device_buffers(step)) < self._most_bytes

    def _nbytes(self, buffers: Set[int]) -> int:
        return sum(self._buffers[k].nbytes for k in buffers - self._resident)

    def _cut(self, kernel: Kernel) -> Iterator[Pass]:
        piece_bytes = min(self._paging.piece_bytes, self._room_for_pieces // PIECES_IN_MEMORY)
        for one in chunk(kernel, self._buffers, self._target, piece_bytes, self._paging.room):
            largest = max(piece.plan.nbytes for piece in one.pieces.values())
            yield replace(one, overlaps=largest * PIECES_IN_MEMORY <= self._room_for_pieces)


def _paged_carries(steps: Steps) -> Iterator[int]:
    for flow in (step.flow for step in steps if isinstance(step, PagedFlow)):
        yield from itertools.chain(*(() if isinstance(flow, Branch) else flow.carries))
        yield from _paged_carries(sum(bodies(flow), ()))
