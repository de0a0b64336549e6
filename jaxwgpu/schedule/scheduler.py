"""From a computation to a plan: `form_kernels`, then `tile`. A stream is cut between the two."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from jaxwgpu.errors import TooLargeError
from jaxwgpu.ir.flow import Flow, Steps, map_runs
from jaxwgpu.ir.nodes import Kernel, Parts
from jaxwgpu.ir.plan import Dispatch, Plan, Program
from jaxwgpu.ir.tensors import Computation
from jaxwgpu.ir.tiling import Tiling
from jaxwgpu.ir.verify import verify
from jaxwgpu.schedule.blocks import choose_blocks, find_product
from jaxwgpu.schedule.cost import finishes_its_loops, loop_iterations
from jaxwgpu.schedule.cut import cut
from jaxwgpu.schedule.layout import coalesce
from jaxwgpu.schedule.loops import hoist_invariants
from jaxwgpu.schedule.merge import merge
from jaxwgpu.schedule.pack import pack_operands
from jaxwgpu.schedule.pairs import rearrange
from jaxwgpu.schedule.rowwise import choose_rowwise
from jaxwgpu.schedule.scratch import Buffers, reuse_scratch
from jaxwgpu.schedule.shared_slabs import share_a_slab
from jaxwgpu.schedule.shortlists import choose_shortlist
from jaxwgpu.schedule.slabs import hoist
from jaxwgpu.schedule.split import detach, split, storing_identities
from jaxwgpu.schedule.staging import choose_staging, wants_staging
from jaxwgpu.schedule.tables import choose_table, countable_slabs, storing_states
from jaxwgpu.schedule.target import SOFTWARE_ITERATIONS, Target
from jaxwgpu.schedule.transposes import transpose_operands
from jaxwgpu.schedule.tuning import choose_parts, choose_tiling, stores_badly


def form_kernels(computation: Computation, target: Target) -> Program:
    program = cut(computation, target)
    buffers = Buffers(program.buffers)
    merged = replace(program, steps=merge(program, buffers, target))
    read = {buffer for kernel in merged.kernels for buffer in kernel.reads}
    inputs = tuple(k for k in program.inputs if k in read)
    return replace(merged, buffers=tuple(buffers), inputs=inputs)


def tile(program: Program, target: Target) -> Plan:
    buffers = Buffers(program.buffers)
    steps = tuple(hoist_invariants(_tile_each(program.steps, buffers, target)))
    plan = Plan(tuple(buffers), steps, program.inputs, program.outputs)
    verify(plan)
    _require_short_loops(plan, target)
    return reuse_scratch(plan)


def _require_short_loops(plan: Plan, target: Target) -> None:
    for kernel, tiling in zip(plan.kernels, plan.tilings, strict=True):
        if not tiling.block and not finishes_its_loops(kernel, target):
            raise TooLargeError(
                f"The reductions inside one pair of elements take {loop_iterations(kernel):,} "
                "steps, and a software adapter silently stops a thread after about "
                f"{SOFTWARE_ITERATIONS:,}. Use a GPU, fewer features, or fewer such reductions."
            )


def _tile(kernel: Kernel, buffers: Buffers, target: Target) -> Iterator[Dispatch | Flow]:
    kernel = coalesce(kernel, buffers)
    if pieces := rearrange(kernel, buffers, target) or hoist(kernel, buffers, target):
        yield from _tile_each(pieces, buffers, target)
    elif kernel.by_key:
        yield from _tile_by_key(kernel, buffers, target)
    elif kernel.rowwise:
        yield from _run_as(kernel, choose_rowwise(kernel, buffers, target), None, buffers, target)
    elif kernel.shortlist:
        yield from _run_as(*choose_shortlist(kernel, buffers, target), buffers, target)
    elif product := find_product(kernel, target):
        yield from _run_as(*choose_blocks(kernel, product, target), buffers, target)
    elif wants_staging(kernel):
        yield from _run_as(*choose_staging(kernel, target), buffers, target)
    elif pieces := transpose_operands(kernel, buffers):
        yield from _tile_each(pieces, buffers, target)
    elif stores_badly(kernel, tiling := choose_tiling(kernel, buffers, target), buffers):
        yield from _tile_each(detach(kernel, buffers), buffers, target)
    else:
        yield from _run_as(kernel, tiling, choose_parts(kernel, tiling, target), buffers, target)


def _tile_by_key(kernel: Kernel, buffers: Buffers, target: Target) -> Iterator[Dispatch | Flow]:
    if pieces := countable_slabs(kernel, buffers):
        yield from _tile_each(pieces, buffers, target)
        return
    kernel, rest = storing_states(kernel, buffers)
    yield from _tile(storing_identities(kernel), buffers, target)
    yield from _run_as(kernel, choose_table(kernel, buffers, target), None, buffers, target)
    yield from _tile_each(rest, buffers, target)


def _tile_each(steps: Iterable[Kernel | Flow], buffers: Buffers, target: Target) -> Steps:
    def tile_run(run: list[Kernel]) -> Iterable[Dispatch | Flow]:
        if shared := share_a_slab(run, buffers, target):
            return _tile_each(shared, buffers, target)
        return [own for kernel in run for own in _tile(kernel, buffers, target)]

    return map_runs(steps, tile_run)


def _run_as(
    kernel: Kernel, tiling: Tiling, parts: Parts | None, buffers: Buffers, target: Target
) -> Iterator[Dispatch | Flow]:
    """The kernel, after the copies that it needs and before the kernels that finish its work."""
    rest: list[Kernel] = []
    if parts:
        kernel, rest = split(kernel, parts, buffers, target, rows_fastest=tiling.rows_fastest)
    copies, kernel = pack_operands(kernel, buffers, target)
    yield from _tile_each(copies, buffers, target)
    yield Dispatch(kernel, tiling)
    yield from _tile_each(rest, buffers, target)
