"""Put a kernel's expressions and numbers into its skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jaxwgpu.errors import TooLargeError
from jaxwgpu.ir.flow import Steps, map_runs, nested
from jaxwgpu.ir.graph import column_stores, sweeps
from jaxwgpu.ir.nodes import Axis, Buffer, Kernel, Parts, ceil_div, extent
from jaxwgpu.ir.plan import Dispatch, Plan
from jaxwgpu.ir.tiling import Tiling
from jaxwgpu.schedule.blocks import count_groups
from jaxwgpu.schedule.cost import ATOMIC_COST, element_cost
from jaxwgpu.schedule.layout import main_access
from jaxwgpu.schedule.staging import count_tiles
from jaxwgpu.schedule.target import MAX_POSITIONS, Target
from jaxwgpu.wgsl.bindings import bind
from jaxwgpu.wgsl.groups import groups_source
from jaxwgpu.wgsl.product import product_source
from jaxwgpu.wgsl.shelf import emit_shelf
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.sweep import emit_sweep
from jaxwgpu.wgsl.templates import render
from jaxwgpu.wgsl.values import Values


@dataclass(frozen=True, eq=False)
class Shader:
    """One dispatch. Binding 0 is the uniform `sizes`; `buffers` follow it in order."""

    source: str
    sizes: bytes
    grid: tuple[int, int]
    buffers: tuple[int, ...]
    is_written: tuple[bool, ...]
    work: int = 0
    """Roughly how many instructions it takes, over all its threads."""
    is_counted: bool = False
    """Whether a last binding gives it the counters of the loops around it."""


def emit_steps(plan: Plan, target: Target) -> Steps:
    """The plan's tree, with shaders for leaves."""
    shaders = iter(emit_kernels(plan, target))
    return map_runs(plan.steps, lambda run: [shader for _ in run for shader in next(shaders)])


def emit_kernels(plan: Plan, target: Target) -> list[list[Shader]]:
    """For each of the plan's dispatches, its shaders."""
    found = (pair for pair in nested(plan.steps) if isinstance(pair[0], Dispatch))
    return [_emit(dispatch, counters, plan.buffers, target) for dispatch, counters in found]


def workgroups(dispatch: Dispatch) -> tuple[Kernel, int, int]:
    """Its kernel with all its runs, the workgroups for one run, and the instructions of each."""
    kernel, tiling = dispatch.kernel, dispatch.tiling
    if tiling.block:
        return kernel, *count_groups(kernel, tiling)
    tiles = count_tiles(kernel, tiling)
    if tiling.table:
        # Each run is a part, since any number of them may merge into the result at once.
        runs = Axis("run", ceil_div(extent(kernel.columns), tiling.table.run))
        kernel = replace(kernel, parts=Parts(runs, tiling.table.run))
        return (
            kernel,
            tiles,
            tiling.rows.span * tiling.table.run * (element_cost(kernel) + ATOMIC_COST),
        )
    columns = min(kernel.run_length, extent(kernel.columns))
    return kernel, tiles, ceil_div(extent(kernel.rows), tiles) * columns * element_cost(kernel)


def _emit(
    dispatch: Dispatch, counters: Sequence[Axis], buffers: Sequence[Buffer], target: Target
) -> list[Shader]:
    """They share one source, and each fits a submit."""
    kernel, tiling = dispatch.kernel, dispatch.tiling
    sizes = _geometry(kernel, tiling, counters)
    skeleton = product_source if tiling.block else groups_source if tiling.table else _source
    source = skeleton(kernel, tiling, buffers, sizes)
    kernel, tiles, work = workgroups(dispatch)
    # Two runs that merge into one part must not meet in a dispatch.
    most = min(tiles * (kernel.parts.axis.size if kernel.parts else 1), target.submit_work // work)
    groups = tiles * kernel.runs
    if groups > MAX_POSITIONS:
        raise TooLargeError(
            f"A kernel needs {groups:,} workgroups, and the limit is {MAX_POSITIONS:,}. "
            "Work on a part of one operand at a time."
        )
    step = ceil_div(groups, ceil_div(groups, max(1, most)))
    bindings = bind(kernel, tiling, buffers)
    bound, is_written = tuple(bindings), tuple(own.is_written for own in bindings.values())

    def shader(first: int) -> Shader:
        count = min(step, groups - first)
        grid = grid_for(count, target)
        sizes.update(grid_width=grid[0], first_group=first, end_group=first + count)
        return Shader(source, sizes.pack(), grid, bound, is_written, work * count, sizes.is_counted)

    return list(map(shader, range(0, groups, step)))


def _source(kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer], sizes: Sizes) -> str:
    values = Values(kernel, tiling, buffers, sizes)
    shelf = emit_shelf(kernel, tiling, buffers, sizes, values) if tiling.staging else None
    looped = kernel.run_length > tiling.columns.span
    passes = [
        emit_sweep(number, reduces, kernel, values, sizes, looped=looped, gathers=bool(shelf))
        for number, reduces in enumerate(sweeps(kernel))
    ]
    per_row, per_column = values.compute(store.value for store in kernel.stores)
    for store in kernel.stores:
        (per_column if store in column_stores(kernel) else per_row).extend(values.store(store))
    return render(
        "pairs.wgsl" if shelf else "reduce.wgsl" if kernel.columns else "map.wgsl",
        sizes=sizes,
        bindings=values.bindings.values(),
        row_axes=[axis.name for axis in kernel.rows],
        column_axes=[axis.name for axis in kernel.columns],
        rows=tiling.rows,
        columns=tiling.columns,
        rows_fastest=tiling.rows_fastest,
        staging=tiling.staging,
        is_flat=tiling.is_flat,
        row_start=tiling.is_shifted and values.row_start(main_access(kernel, buffers).at),
        whole_loads=tiling.whole_loads,
        is_split=kernel.parts is not None,
        looped=looped,
        loops=values.loops.values(),
        shelf=shelf,
        sweeps=passes,
        stored_states=shelf and [values.stored(slot) for slot in values.slots(kernel.rows)],
        per_row=per_row,
        per_column=per_column,
    )


def _geometry(kernel: Kernel, tiling: Tiling, counters: Sequence[Axis]) -> Sizes:
    """The sizes that the skeletons name."""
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


def grid_for(groups: int, target: Target) -> tuple[int, int]:
    """A rectangle with a cell for each workgroup, and few to spare."""
    height = ceil_div(groups, target.grid_side)
    return ceil_div(groups, height), height
