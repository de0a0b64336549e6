"""Choose whether a call runs whole, paged or streamed, and refuse one that cannot run at all."""

import contextlib
import math
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from jaxwgpu.errors import TooLargeError, UnsupportedError
from jaxwgpu.ir.flow import flows
from jaxwgpu.ir.nodes import extent
from jaxwgpu.ir.plan import Plan, Program
from jaxwgpu.ir.tensors import Computation
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.memory import LEAST_BYTES, UNKNOWN_BYTES
from jaxwgpu.runtime.transfer import MAX_CHUNK_BYTES, MIN_CHUNK_BYTES, chunk_bytes, staging_bytes
from jaxwgpu.schedule.chunk import Wave, pieces_of, waves_of
from jaxwgpu.schedule.donation import Donation
from jaxwgpu.schedule.loops import feed_stacks
from jaxwgpu.schedule.paging import Paging, page, stream
from jaxwgpu.schedule.scheduler import binds, form_kernels, tile
from jaxwgpu.schedule.target import MAX_POSITIONS, Target

# A plan may take this share of what is free. The driver's allocator wastes some of the rest.
USABLE_SHARE = 0.9
# Operands stay on a device that is short of memory only if they leave this share of it.
LEAST_ROOM_SHARE = 1 / 3
# A piece costs the host as long as a fast card takes to read this much of what it already holds.
RESIDENT_PIECE_BYTES = 2**30
# With this much going each way, a stream gains by overlapping the two...
WORTH_OVERLAPPING = 4 * MIN_CHUNK_BYTES
# ...or with this much going up, by overlapping that with its kernels.
LARGE_BYTES = 2**30
# It may move this many times as much as the whole plan for that.
MAX_EXTRA_TRAFFIC = 1.1
# The elements of one kernel, broadcasts included. This many take the fastest GPU minutes.
MAX_ELEMENTS = 2**48


class Fit(NamedTuple):
    """A plan, and how it fits the device."""

    plan: Plan
    resident: frozenset[int]
    """The inputs that it takes from the device."""
    shortage: tuple[int, int] | None = None
    """If memory is why it is not whole, the bytes that that needs, and those that there are."""


class Planner:
    """The plans of one computation.

    Its constructor raises if that cannot run, so the error comes at lowering and not in a callback.
    """

    def __init__(
        self,
        name: str,
        computation: Computation,
        device: Device,
        memory_limit: int | None,
        donations: Sequence[Donation] | None = None,
    ) -> None:
        """With `donations`, even if there are none, the results stay on the device."""
        self.name, self.computation, self.donations = name, computation, donations
        self.device, self.memory_limit = device, memory_limit
        self._patched = {x.operand for x in donations or () if x.positions is not None}
        self._formed: dict[tuple[int, int], tuple[Program, Target]] = {}
        self.program, self._target = self._form(memory_limit)
        device.require_dtypes(self.program.register_dtypes)
        if (most := max(extent(k.rows + k.columns) for k in self.program.kernels)) > MAX_ELEMENTS:
            raise TooLargeError(
                f"{name} broadcasts to {most:,} elements, and the limit is {MAX_ELEMENTS:,}. "
                "Work on a part of one operand at a time."
            )
        self._fed: dict[frozenset[int], Program] = {}
        self._wholes: dict[frozenset[int], Plan | None] = {}
        self._paged: dict[tuple[frozenset[int], int], Plan] = {}
        self._streams: dict[int, Plan] = {}
        self.fit(frozenset())

    def under(self, memory_limit: int | None) -> "Planner":
        return Planner(self.name, self.computation, self.device, memory_limit, self.donations)

    def _form(self, room: int | None) -> tuple[Program, Target]:
        """The kernels for this much memory, which decides what is stored and what is looked up."""
        target = self.device.target
        scratch_bytes = min(target.scratch_bytes, (room or UNKNOWN_BYTES) // 4)
        table_bytes = min(target.table_budget, room // 4) if room else target.table_budget
        if (key := (scratch_bytes, table_bytes)) not in self._formed:
            target = replace(target, scratch_bytes=scratch_bytes, table_bytes=table_bytes)
            program = form_kernels(self.computation, target)
            inputs = tuple(sorted({*program.inputs, *self._patched}))
            self._formed[key] = replace(program, inputs=inputs), target
        return self._formed[key]

    def choose(self, resident: frozenset[int]) -> Fit:
        """The plan that `fit` gives, or a stream if overlapping the transfers is faster."""
        fit = self.fit(resident)
        overlapping = fit.plan.is_whole and self._overlapping(fit.plan, fit.resident)
        return fit._replace(plan=overlapping) if overlapping else fit

    def fit(self, resident: frozenset[int]) -> Fit:
        """The whole plan if it fits, or else a paged one. The GPU holds the `resident` inputs."""
        whole = self.whole(resident)
        needed = self.needed(whole, resident) if whole else math.inf
        room = self._room(resident, needed)
        if whole and needed <= room:
            return Fit(whole, resident)
        if resident and room < LEAST_ROOM_SHARE * self._room(frozenset(), needed):
            state = resident.intersection(x.operand for x in self.donations or ())
            fit = self.fit(resident - state if state else frozenset())
            wanted = self._nbytes(resident) + (int(needed) if whole else 0)
            return fit._replace(shortage=(wanted, self._room(frozenset(), needed)))
        # What is free changes from one look to the next, but the plan should not.
        coarse = room if room == self.memory_limit else _rounded_down(room)
        if (key := (resident, coarse)) not in self._paged:
            self._paged[key] = self._page(resident, coarse)
        return Fit(self._paged[key], resident, (int(needed), room) if whole else None)

    def _room(self, resident: Set[int], wanted: float) -> int:
        """The bytes that a call may take beside its resident inputs. It asks only if it must."""
        limit, operands = self.memory_limit, self._nbytes(resident)
        state = self._nbytes(resident & {x.operand for x in self.donations or ()})
        room = limit - state if limit else math.inf
        if min(wanted, room) + operands <= LEAST_BYTES:
            return int(min(room, LEAST_BYTES) if not limit else room)
        free = self.device.room_beside(operands)
        return int(min(room, (limit or UNKNOWN_BYTES) if free is None else USABLE_SHARE * free))

    def _nbytes(self, inputs: Set[int]) -> int:
        return sum(self.program.buffers[k].nbytes for k in inputs)

    def needed(self, plan: Plan, resident: frozenset[int]) -> int:
        """The bytes of GPU memory that a call takes, beside those that are resident."""
        moves = (x for x, _ in plan.host_steps if not isinstance(x, Wave))
        ends = plan.device_inputs - resident, plan.device_outputs if self.donations is None else ()
        crossings = [
            [sum(plan.buffers[k].nbytes for k in side) for side in ends],
            *(step.traffic(plan.buffers, resident) for step in moves),
        ]
        staging = sum(staging_bytes(max(side)) for side in zip(*crossings, strict=True))
        if staging and not self.memory_limit and self.device.memory.is_own:
            staging = 0  # That is in the host's memory.
        pieces = max((wave.nbytes for wave, _ in waves_of(plan)), default=0)
        return plan.nbytes - self._nbytes(resident & plan.device_inputs) + staging + pieces

    def whole(self, resident: frozenset[int]) -> Plan | None:
        """The plan that holds every array at once, but for the stacks that a scan is fed.

        There is none if an array is too large for a binding.
        """
        program, target, has_flow = self.program, self._target, any(flows(self.program.steps))
        fitting = (k for k in resident if program.buffers[k].nbytes <= target.binding_bytes)
        if (kept := frozenset(fitting if has_flow else ())) not in self._wholes:
            piece_bytes = min(MAX_CHUNK_BYTES, (self.memory_limit or UNKNOWN_BYTES) // 8)
            if has_flow:
                program = feed_stacks(program, piece_bytes, kept | self._patched)
            twin = next((key for key, fed in self._fed.items() if fed == program), None)
            self._fed[kept] = program
            self._wholes[kept] = self._tiled(program) if twin is None else self._wholes[twin]
        return self._wholes[kept]

    def _tiled(self, program: Program) -> Plan | None:
        if not self._binds(program):
            return None
        if not self._binds(plan := tile(program, self._target, self.donations or ())):
            return None
        self._require_runnable(plan)
        return plan

    def _page(self, resident: frozenset[int], room: int) -> Plan:
        """The paged plan. Its pieces are larger if they hardly use the bus, and need no overlap."""
        program, target = self._form(min(room, self.memory_limit or room))

        def paged(piece_bytes: int) -> Plan:
            def fits(plan: Plan) -> bool:
                return self._binds(plan) and self.needed(plan, resident) <= room

            plan = page(program, target, Paging(resident, self.donations, room, piece_bytes), fits)
            return self._checked(plan, resident, room)

        def is_local(plan: Plan) -> bool:
            return 16 * sum(plan.traffic(resident)) <= self.program.nbytes

        plan = paged(self._piece_bytes)
        if waves_of(plan) and is_local(plan):
            with contextlib.suppress(UnsupportedError, TooLargeError):
                if is_local(larger := paged(RESIDENT_PIECE_BYTES)):
                    return larger
        return plan

    @property
    def _piece_bytes(self) -> int:
        """Room for a chunk each way, or for one and some small arrays."""
        return 2 * chunk_bytes(self.program.nbytes)

    def _overlapping(self, whole: Plan, resident: frozenset[int]) -> Plan | None:
        """A stream, if that would move hardly more, and could hide much of it behind the rest."""
        (up, down), program = whole.traffic(resident), self.program
        may_gain = up >= WORTH_OVERLAPPING and (up > LARGE_BYTES or down >= WORTH_OVERLAPPING)
        # A stream would leave its results on the host, and need its operands there.
        is_kept = self.donations is not None and (down >= WORTH_OVERLAPPING or bool(resident))
        if not may_gain or is_kept or self._patched or any(flows(program.steps)):
            return None
        # A stream downloads all that any kernel stores, so it may lose without being planned.
        written = set[int]().union(*(kernel.writes for kernel in program.kernels))
        if self._nbytes(written) > (most := MAX_EXTRA_TRAFFIC * (up + down)):
            return None
        room = _rounded_down(self._room(resident, math.inf))
        with contextlib.suppress(UnsupportedError, TooLargeError):  # The whole plan will do.
            if room not in self._streams:
                paging = Paging(frozenset(), self.donations, room, self._piece_bytes)
                plan = stream(program, self._target, paging)
                self._streams[room] = self._checked(plan, frozenset(), room)
            if sum(self._streams[room].traffic(resident)) <= most:
                return self._streams[room]
        return None

    def _binds(self, program: Program) -> bool:
        return all(binds(kernel, program.buffers, self._target) for kernel in program.kernels)

    def _checked(self, plan: Plan, resident: frozenset[int], room: int) -> Plan:
        """The same plan, if it and its pieces can run in this much memory."""
        for part in [plan, *(piece.plan for piece, _ in pieces_of(plan))]:
            self._require_runnable(part)
            if not self._binds(part):
                raise TooLargeError(f"Even a piece of {self.name} is too large for a binding.")
        if (least := self.needed(plan, resident)) > room:
            has = f"{self.device.adapter} has {room:,} free. Close other programs that use it."
            if room == self.memory_limit:
                has = f"memory_limit is {room:,}. Raise the limit."
            raise TooLargeError(
                f"{self.name} needs {least:,} bytes of GPU memory even in its smallest pieces, "
                f"and {has}"
            )
        return plan

    def _require_runnable(self, plan: Plan) -> None:
        device, kernels = self.device, plan.kernels
        if (bindings := max((len(x.buffers) for x in kernels), default=0)) > device.target.bindings:
            raise UnsupportedError(
                f"{self.name} needs {bindings} arrays in one kernel, and {device.adapter} binds "
                f"{device.target.bindings}. Use operands of fewer dtypes."
            )
        # Several small operands can broadcast to more than a 32-bit counter holds.
        if (longest := max((extent(x.columns) for x in kernels), default=0)) > MAX_POSITIONS:
            raise TooLargeError(
                f"{self.name} reduces {longest:,} elements to one, and the limit is "
                f"{MAX_POSITIONS:,}. Reduce one axis at a time."
            )


def _rounded_down(nbytes: int) -> int:
    """The number with only its first three bits kept."""
    dropped = max(0, nbytes.bit_length() - 3)
    return nbytes >> dropped << dropped
