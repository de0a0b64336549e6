"""From a computation to a plan: `form_kernels`, then `tile`. A stream is cut between the two."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from jaxwgpu.errors import TooLargeError
from jaxwgpu.ir.dtypes import U32, register_dtype
from jaxwgpu.ir.flow import Flow, Steps, leaves, map_bodies
from jaxwgpu.ir.graph import relocate
from jaxwgpu.ir.nodes import Affine, Axis, Buffer, Index, Kernel, Load, Store
from jaxwgpu.ir.plan import Dispatch, Plan, Program
from jaxwgpu.ir.tensors import Computation
from jaxwgpu.ir.verify import verify
from jaxwgpu.schedule.carries import spare_copies
from jaxwgpu.schedule.cost import finishes_its_loops, loop_iterations
from jaxwgpu.schedule.cut import cut
from jaxwgpu.schedule.donation import Donation, in_place
from jaxwgpu.schedule.kinds import KINDS, expand
from jaxwgpu.schedule.layout import coalesce
from jaxwgpu.schedule.loops import hoist_invariants
from jaxwgpu.schedule.merge import merge
from jaxwgpu.schedule.order import in_least_memory
from jaxwgpu.schedule.patterns import pattern, renumber
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.shared_slabs import share_slabs
from jaxwgpu.schedule.target import MAX_POSITIONS, SOFTWARE_ITERATIONS, Target


def form_kernels(computation: Computation, target: Target) -> Program:
    """Cut a computation into kernels, and merge those that gain by running as one."""
    program = cut(computation, target)
    buffers = Buffers(program.buffers)
    steps = merge(program, buffers, target)
    merged = spare_copies(replace(program, buffers=tuple(buffers), steps=steps))
    read = {buffer for kernel in merged.kernels for buffer in kernel.reads}
    inputs = tuple(k for k in program.inputs if k in read)
    return replace(merged, inputs=inputs)


def tile(program: Program, target: Target, donations: Sequence[Donation] = ()) -> Plan:
    """Turn each of a program's kernels into dispatches that the device can run."""
    buffers = Buffers(program.buffers)
    steps = Tiler(buffers, target).tile(program.steps)
    plan = Plan(tuple(buffers), steps, program.inputs, program.outputs)
    verify(plan)
    return in_least_memory(in_place(plan, donations, target))


def binds(kernel: Kernel, buffers: Sequence[Buffer], target: Target) -> bool:
    """Whether each of a kernel's arrays fits a binding, and each axis and index 32 bits."""
    return (
        max(buffers[k].nbytes for k in kernel.buffers) <= target.binding_bytes
        and all(axis.size <= MAX_POSITIONS for axis in kernel.rows + kernel.columns)
        and all(node.dtype == U32 for node in kernel.nodes if isinstance(node, Index))
    )


def _require_short_loops(dispatch: Dispatch, target: Target) -> None:
    kernel = dispatch.kernel
    if not KINDS[dispatch.tiling.kind].bounds_loops and not finishes_its_loops(kernel, target):
        raise TooLargeError(
            f"The reductions inside one pair of elements take {loop_iterations(kernel):,} "
            "steps, and a software adapter silently stops a thread after about "
            f"{SOFTWARE_ITERATIONS:,}. Use a GPU, fewer features, or fewer such reductions."
        )


class _Tiled(NamedTuple):
    """What one kernel became, with the buffers that it came with and those that were added."""

    dispatches: Sequence[Dispatch]
    operands: Sequence[int]
    scratch: range


class Tiler:
    """Tiles the steps of one program. A kernel that repeats on other buffers is tiled once."""

    def __init__(self, buffers: Buffers, target: Target) -> None:
        self._buffers, self._target = buffers, target
        self._tiled: dict[Hashable, _Tiled] = {}

    def tile(self, steps: Steps) -> Steps:
        """The same tree with dispatches for kernels, each within the device's bindings."""
        tiled = tuple(hoist_invariants(tuple(self._tile_steps(steps))))
        for dispatch in leaves(tiled):
            _require_short_loops(dispatch, self._target)
        return tiled

    def _tile_steps(self, steps: Sequence[Any]) -> Iterator[Any]:
        for step in share_slabs(steps, self._buffers, self._target):
            if isinstance(step, Kernel):
                yield from self._tile_kernel(step)
            elif isinstance(step, Dispatch):
                copies, kernel = _pack_operands(step.kernel, self._buffers, self._target)
                yield from self._tile_steps(copies)
                yield Dispatch(kernel, step.tiling)
            elif isinstance(step, Flow):
                yield map_bodies(step, self._tile_steps)
            else:
                yield step

    def _tile_kernel(self, kernel: Kernel) -> Steps:
        buffers, first_new = self._buffers, len(self._buffers)
        operands = sorted(kernel.buffers)  # Packing breaks ties by this order.
        key = pattern(kernel, operands), *(buffers[k] for k in operands)
        if tiled := self._tiled.get(key):
            buffers.extend([buffers[k] for k in tiled.scratch])
            old = [*tiled.operands, *tiled.scratch]
            new = [*operands, *range(first_new, len(buffers))]
            return tuple(Dispatch(renumber(d.kernel, old, new), d.tiling) for d in tiled.dispatches)
        steps = tuple(self._tile_steps(expand(coalesce(kernel, buffers), buffers, self._target)))
        # A repeat over slabs cannot be copied, since no two may have the same counter.
        if all(isinstance(step, Dispatch) for step in steps):
            self._tiled[key] = _Tiled(steps, operands, range(first_new, len(buffers)))
        return steps


def _pack_operands(kernel: Kernel, buffers: Buffers, target: Target) -> tuple[list[Kernel], Kernel]:
    """Fit a kernel to the device's bindings, by copying its smallest operands into shared buffers.

    Returns the copies to run first, and the kernel that reads them.
    """
    excess = len(kernel.buffers) - target.bindings
    if excess <= 0:
        return [], kernel
    parts = {k: _part_read(kernel, k, buffers[k]) for k in kernel.reads - kernel.writes}
    packed: list[int] = []
    for buffer in sorted(parts, key=lambda k: (parts[k][1].nbytes, k)):
        bindings_saved = len(packed) - len({buffers[k].dtype for k in packed})
        if bindings_saved < excess:
            packed.append(buffer)

    copies, places = [], {}
    homes = buffers.new_shared([parts[k][1] for k in packed])
    for source, (shared, offset) in zip(packed, homes, strict=True):
        start, part = parts[source]
        at = Affine.of(Axis("element", part.size))
        load = Load(source, at + start, register_dtype(part.dtype))
        copies.append(Kernel(tuple(at.axes), (), (load,), (Store(shared, at + offset, 0),)))
        places[source] = shared, start * -1 + offset
    return copies, relocate(kernel, places)


def _part_read(kernel: Kernel, position: int, buffer: Buffer) -> tuple[Affine, Buffer]:
    """Where the part of a buffer that one dispatch reads starts, and its size.

    It is the whole, unless the buffer is a stack of which a loop takes one row in each step.
    """
    first, *others = (x for x in kernel.accesses if x.buffer == position)
    steps = tuple(term for term in first.at.terms if term[0].is_counter)
    if others or not steps or not isinstance(first, Load) or first.may_overrun:
        return Affine(), buffer
    low, high = (first.at + Affine(steps) * -1).bounds
    return Affine(steps, low), Buffer(high - low + 1, buffer.dtype)
