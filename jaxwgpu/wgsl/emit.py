"""Turn a plan's dispatches into shaders: their source, their sizes and their grids."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from jaxwgpu.errors import TooLargeError
from jaxwgpu.ir.flow import Steps, map_runs, nested
from jaxwgpu.ir.nodes import Axis, Buffer, Kernel, ceil_div, extent
from jaxwgpu.ir.plan import Dispatch, Plan
from jaxwgpu.ir.tiling import Tiling
from jaxwgpu.schedule.cost import count_tiles
from jaxwgpu.schedule.kinds import workgroups
from jaxwgpu.schedule.patterns import pattern
from jaxwgpu.schedule.target import MAX_POSITIONS, Target
from jaxwgpu.schedule.timing import time_dispatch
from jaxwgpu.wgsl.bindings import bound_buffers
from jaxwgpu.wgsl.groups import groups_source
from jaxwgpu.wgsl.pairs import pairs_source
from jaxwgpu.wgsl.product import product_source
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.sweep import plain_source
from jaxwgpu.wgsl.values import Values

# A kernel that is this large, and spends much on positions, is compiled for its very shape. A
# convolution then runs about twice as fast.
OWN_SOURCE_INSTRUCTIONS = 2**26
# Loads from each array.
MANY_LOADS = 8

# For each kind in `schedule/kinds.py`, what writes its WGSL and adds to `Sizes` what that names.
SOURCES = {
    "by key": groups_source,
    "routine": plain_source,
    "rowwise": plain_source,
    "shortlist": plain_source,
    "product": product_source,
    "pairs": pairs_source,
    "plain": plain_source,
}


@dataclass(frozen=True, eq=False)
class Shader:
    """One dispatch. Binding 0 is the uniform `sizes`; `buffers` follow it in order."""

    source: str
    sizes: bytes
    grid: tuple[int, int]
    buffers: tuple[int, ...]
    is_written: tuple[bool, ...]
    seconds: float = 0.0
    """Roughly how long it takes."""
    is_counted: bool = False
    """Whether a last binding gives it the counters of the loops around it."""


def emit_steps(plan: Plan, target: Target) -> Steps:
    """The plan's tree, with shaders for leaves."""
    shaders = iter(emit_kernels(plan, target))
    return map_runs(plan.steps, lambda run: [shader for _ in run for shader in next(shaders)])


def emit_kernels(plan: Plan, target: Target) -> list[list[Shader]]:
    """The shaders of each dispatch. A kernel that repeats on other buffers is emitted once."""
    emitted: dict[Hashable, list[Shader]] = {}

    def shaders(dispatch: Dispatch, counters: tuple[Axis, ...]) -> list[Shader]:
        bound = bound_buffers(dispatch.kernel)
        dtypes = tuple(plan.buffers[k].dtype for k in bound)
        key = pattern(dispatch.kernel, bound), dtypes, dispatch.tiling, counters
        if not (first := emitted.get(key)):
            first = emitted[key] = _emit(dispatch, counters, plan.buffers, target)
        return [replace(shader, buffers=bound) for shader in first]

    leaves = nested(plan.steps)
    return [shaders(leaf, counters) for leaf, counters in leaves if isinstance(leaf, Dispatch)]


def _emit(
    dispatch: Dispatch, counters: Sequence[Axis], buffers: Sequence[Buffer], target: Target
) -> list[Shader]:
    """Shaders that share one source, and each run as many workgroups as fit a submit."""
    kernel, tiling = dispatch.kernel, dispatch.tiling
    sizes = _geometry(kernel, tiling, counters)
    source = SOURCES[tiling.kind](Values(kernel, tiling, buffers, sizes))
    (kernel, tiles, work), timing = (
        workgroups(dispatch),
        time_dispatch(dispatch, buffers, target.speeds),
    )
    # Two runs that merge into one part must not meet in a dispatch.
    most = tiles * (kernel.parts.axis.size if kernel.parts else 1)
    most = min(most, timing.groups_within(target.submit_seconds))
    groups = tiles * kernel.runs
    is_large = groups * work >= OWN_SOURCE_INSTRUCTIONS and not target.compiles_slowly
    if is_large and _is_busy_with_positions(kernel, tiling):
        source = sizes.written_into(source)
    if groups > MAX_POSITIONS:
        raise TooLargeError(
            f"A kernel needs {groups:,} workgroups, and the limit is {MAX_POSITIONS:,}. "
            "Work on a part of one operand at a time."
        )
    step = ceil_div(groups, ceil_div(groups, most))
    bound = bound_buffers(kernel)
    is_written = tuple(buffer in kernel.writes for buffer in bound)

    def shader(first: int) -> Shader:
        count = min(step, groups - first)
        height = ceil_div(count, target.grid_side)
        grid = ceil_div(count, height), height  # A cell for each workgroup, and few to spare.
        sizes.update(grid_width=grid[0], first_group=first, end_group=first + count)
        seconds = timing.seconds(count)
        return Shader(source, sizes.pack(), grid, bound, is_written, seconds, sizes.is_counted)

    return list(map(shader, range(0, groups, step)))


def _is_busy_with_positions(kernel: Kernel, tiling: Tiling) -> bool:
    """Whether it divides to find each term, or loads from many places, as convolutions do."""
    if tiling.kind == "routine":  # Its source is for one length in any case.
        return True
    if len(kernel.columns) > 1 or len(kernel.loads) >= MANY_LOADS * len(kernel.reads) > 0:
        return True
    block = tiling.block
    return bool(block and len(kernel.rows) - block.batch_axes > 2)


def _geometry(kernel: Kernel, tiling: Tiling, counters: Sequence[Axis]) -> Sizes:
    """The sizes by which a skeleton's workgroups find their rows and columns."""
    sizes = Sizes(
        counters, zero=0, grid_width=0, first_group=0, end_group=0, rows=extent(kernel.rows)
    )
    if kernel.columns:
        sizes.update(columns=extent(kernel.columns))
    if parts := kernel.parts:
        sizes.update(tiles=count_tiles(kernel, tiling), parts=parts.axis.size, run=parts.length)
    if tiling.staging:
        sizes.update(spread=extent(kernel.rows[len(kernel.rows) - tiling.staging.row_axes :]))
    sizes.update({axis.name: axis.size for axis in kernel.rows[1:] + kernel.columns[1:]})
    return sizes
