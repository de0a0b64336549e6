"""Choose whether a call runs whole or in pieces, and refuse one that can do neither."""

import contextlib
import functools
import math
from collections.abc import Sequence
from dataclasses import replace

from jaxwgpu.errors import TooLargeError, UnsupportedError
from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.flow import flows
from jaxwgpu.ir.nodes import Index, extent
from jaxwgpu.ir.plan import Plan, Program
from jaxwgpu.ir.tensors import Computation
from jaxwgpu.runtime.buffers import DEFAULT_MEMORY_LIMIT
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.transfer import MAX_CHUNK_BYTES, MIN_CHUNK_BYTES, chunk_bytes, staging_bytes
from jaxwgpu.schedule.chunk import Stream, chunk
from jaxwgpu.schedule.donation import Donation, in_place
from jaxwgpu.schedule.loops import feed_stacks
from jaxwgpu.schedule.scheduler import form_kernels, tile
from jaxwgpu.schedule.target import MAX_POSITIONS

PIECES_UNDER_WAY = 4
# A stream holds those, buffers to map for them each way, and a few idle ones.
PIECES_IN_MEMORY = 3 * PIECES_UNDER_WAY
# A piece costs the host as long as a fast card takes to read this much of what it already holds.
RESIDENT_PIECE_BYTES = 2**30
# With this much going each way, a stream gains by overlapping the two.
WORTH_OVERLAPPING = 4 * MIN_CHUNK_BYTES
# It may move this many times as much as the whole plan for that.
MAX_EXTRA_TRAFFIC = 1.1
# The elements of one kernel, broadcasts included. This many take the fastest GPU minutes.
MAX_ELEMENTS = 2**48


class Planner:
    """The plans of one computation. Making it raises every refusal, as a callback could not."""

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
        scratch_bytes = min(
            device.target.scratch_bytes, (memory_limit or DEFAULT_MEMORY_LIMIT) // 4
        )
        self._target = target = replace(device.target, scratch_bytes=scratch_bytes)
        program = form_kernels(computation, target)
        self._patched = {x.operand for x in donations or () if x.positions is not None}
        self.program = replace(program, inputs=tuple(sorted({*program.inputs, *self._patched})))
        device.require_dtypes(self.program.register_dtypes)
        if (most := max(extent(k.rows + k.columns) for k in self.program.kernels)) > MAX_ELEMENTS:
            raise TooLargeError(
                f"{name} broadcasts to {most:,} elements, and the limit is {MAX_ELEMENTS:,}. "
                "Work on a part of one operand at a time."
            )
        # Asking the device takes a trial allocation, so what it once had is taken to be there.
        self._spare_bytes = DEFAULT_MEMORY_LIMIT
        self._fed: dict[frozenset[int], Program] = {}
        self._wholes: dict[frozenset[int], Plan | None] = {}
        if not self._fits(self._whole(frozenset())):
            _ = self._stream

    def under(self, memory_limit: int | None) -> "Planner":
        return Planner(self.name, self.computation, self.device, memory_limit, self.donations)

    def _fits(self, whole: Plan | None, resident: frozenset[int] = frozenset()) -> bool:
        """Whether there is a whole plan, and the memory for it."""
        if whole is None:
            return False
        needed = self._needed(whole, resident)
        if self.memory_limit is not None:
            return needed <= self.memory_limit
        if needed > self._spare_bytes and self.device.can_spare(needed):
            self._spare_bytes = needed
        return needed <= self._spare_bytes

    def _whole(self, resident: frozenset[int]) -> Plan | None:
        """The plan that holds every array at once, but for the stacks that a scan is fed."""
        program, target, has_flow = self.program, self._target, any(flows(self.program.steps))
        fitting = (k for k in resident if program.buffers[k].nbytes <= target.binding_bytes)
        if (kept := frozenset(fitting if has_flow else ())) not in self._wholes:
            piece_bytes = min(MAX_CHUNK_BYTES, (self.memory_limit or DEFAULT_MEMORY_LIMIT) // 8)
            if has_flow:
                program = feed_stacks(program, piece_bytes, kept | self._patched)
            twin = next((key for key, fed in self._fed.items() if fed == program), None)
            self._fed[kept] = program
            self._wholes[kept] = self._tiled(program) if twin is None else self._wholes[twin]
        return self._wholes[kept]

    def _tiled(self, program: Program) -> Plan | None:
        """Its plan, unless an array is too large for a binding."""
        if not self._binds(program):
            return None
        plan = in_place(tile(program, self._target), self.donations or (), self._target)
        if not self._binds(plan):
            return None
        self._require_runnable(plan)
        return plan

    @functools.cached_property
    def usual(self) -> Plan | Stream:
        """What runs on host memory, if the GPU has room. Unlike `choose`, it never tries that."""
        return (
            self.choose(frozenset())
            if self.memory_limit
            else self._whole(frozenset()) or self._stream
        )

    def choose(self, resident: frozenset[int]) -> Plan | Stream:
        """What runs, if the device already holds the inputs at the positions in `resident`."""
        whole = self._whole(resident)
        if whole is None or (self.memory_limit and not self._fits(whole, resident)):
            return self._stream_for(resident)
        is_streamed = self._gains_by_overlap(whole, resident) or not self._fits(whole, resident)
        return self._stream if is_streamed else whole

    def _gains_by_overlap(self, whole: Plan, resident: frozenset[int]) -> bool:
        """Whether a stream would move hardly more, and could hide much of that behind the rest."""
        (up, down), program = whole.traffic(resident), self.program
        is_large = not self.memory_limit and self._needed(whole, resident) > DEFAULT_MEMORY_LIMIT
        may_gain = up >= WORTH_OVERLAPPING and (is_large or down >= WORTH_OVERLAPPING)
        # A stream would leave its results on the host, and need its operands there.
        is_kept = self.donations is not None and (down >= WORTH_OVERLAPPING or bool(resident))
        if not may_gain or is_kept or any(flows(program.steps)):
            return False
        # A stream downloads all that any kernel stores, so it may lose without being planned.
        written = set[int]().union(*(kernel.writes for kernel in program.kernels))
        most = MAX_EXTRA_TRAFFIC * (up + down)
        if sum(program.buffers[k].nbytes for k in written) > most:
            return False
        try:
            return sum(self._stream.traffic(resident)) <= most
        except (UnsupportedError, TooLargeError):  # The whole plan will do.
            return False

    def _needed(self, plan: Plan, resident: frozenset[int] = frozenset()) -> int:
        """The bytes of GPU memory that a call takes, beside those that are resident."""
        held = sum(plan.buffers[k].nbytes for k in resident.intersection(plan.used))
        traffic = plan.traffic(resident)[: 2 if self.donations is None else 1]
        moved = (min(nbytes, plan.nbytes) for nbytes in traffic)
        return plan.nbytes - held + sum(map(staging_bytes, moved))

    def _binds(self, program: Program) -> bool:
        """Whether every array fits a binding, and every axis and index 32 bits."""
        return all(
            max(program.buffers[k].nbytes for k in kernel.buffers)
            <= self.device.target.binding_bytes
            and all(axis.size <= MAX_POSITIONS for axis in kernel.rows + kernel.columns)
            and all(node.dtype == U32 for node in kernel.nodes if isinstance(node, Index))
            for kernel in program.kernels
        )

    @functools.cached_property
    def _stream(self) -> Stream:
        # Room for a chunk each way, or for one and some small arrays. That suits the default limit.
        return self._in_pieces(2 * chunk_bytes(self.program.nbytes))

    def _stream_for(self, resident: frozenset[int]) -> Stream:
        """The stream, in larger pieces if they hardly use the bus, and so need no overlap."""

        def is_local(stream: Stream) -> bool:
            return 16 * sum(stream.traffic(resident)) <= self.program.nbytes

        if is_local(self._stream) and (
            self.memory_limit or self.device.can_spare(PIECES_UNDER_WAY * RESIDENT_PIECE_BYTES)
        ):
            with contextlib.suppress(UnsupportedError, TooLargeError):
                if is_local(larger := self._in_pieces(RESIDENT_PIECE_BYTES)):
                    return larger
        return self._stream

    def _in_pieces(self, wished: int) -> Stream:
        limit = self.memory_limit or math.inf
        most = min(wished, self.memory_limit // PIECES_IN_MEMORY) if self.memory_limit else wished
        stream = chunk(self.program, self._target, most)
        for plan, _ in stream.plans:
            self._require_runnable(plan)
            if not self._binds(plan):
                raise TooLargeError(f"Even a piece of {self.name} is too large for a binding.")
            if (least := plan.nbytes * PIECES_IN_MEMORY) > limit:
                raise TooLargeError(
                    f"{self.name} needs {least:,} bytes of GPU memory even in its smallest "
                    f"pieces, and memory_limit is {limit:,}. Raise the limit."
                )
        return stream

    def _require_runnable(self, plan: Plan) -> None:
        device, kernels = self.device, plan.kernels
        if (bindings := max(len(kernel.buffers) for kernel in kernels)) > device.target.bindings:
            raise UnsupportedError(
                f"{self.name} needs {bindings} arrays in one kernel, and {device.adapter} binds "
                f"{device.target.bindings}. Use operands of fewer dtypes."
            )
        # Several small operands can broadcast to more than a 32-bit counter holds.
        if (longest := max(extent(kernel.columns) for kernel in kernels)) > MAX_POSITIONS:
            raise TooLargeError(
                f"{self.name} reduces {longest:,} elements to one, and the limit is "
                f"{MAX_POSITIONS:,}. Reduce one axis at a time."
            )
