"""Put a kernel's expressions and numbers into its skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass

from jaxwgpu.ir.graph import column_stores, sweeps
from jaxwgpu.ir.nodes import Buffer, Kernel, ceil_div, extent
from jaxwgpu.schedule.limits import Limits
from jaxwgpu.schedule.plan import Plan
from jaxwgpu.schedule.tiling import Tiling
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.sweep import emit_sweep
from jaxwgpu.wgsl.templates import render
from jaxwgpu.wgsl.values import Values


@dataclass(frozen=True)
class Shader:
    """One dispatch. Binding 0 is the uniform `sizes`; `buffers` follow it in order."""

    source: str
    sizes: bytes
    grid: tuple[int, int]
    buffers: tuple[int, ...]
    is_written: tuple[bool, ...]


def emit_plan(plan: Plan, limits: Limits) -> list[Shader]:
    kernels = zip(plan.program.kernels, plan.tilings, strict=True)
    return [emit(kernel, tiling, plan.program.buffers, limits) for kernel, tiling in kernels]


def emit(kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer], limits: Limits) -> Shader:
    sizes, grid = _geometry(kernel, tiling, limits)
    values = Values(kernel, tiling, buffers, sizes)
    looped = kernel.run_length > tiling.columns.span
    passes = [
        emit_sweep(number, reduces, kernel, values, sizes, looped=looped)
        for number, reduces in enumerate(sweeps(kernel))
    ]
    per_row, per_column = values.compute(store.value for store in kernel.stores)
    for store in kernel.stores:
        (per_column if store in column_stores(kernel) else per_row).extend(values.store(store))
    source = render(
        "reduce.wgsl" if kernel.columns else "map.wgsl",
        sizes=sizes,
        bindings=values.bindings.values(),
        row_axes=[axis.name for axis in kernel.rows],
        column_axes=[axis.name for axis in kernel.columns],
        rows=tiling.rows,
        columns=tiling.columns,
        rows_fastest=tiling.rows_fastest,
        is_split=kernel.parts is not None,
        looped=looped,
        sweeps=passes,
        per_row=per_row,
        per_column=per_column,
    )
    is_written = tuple(binding.is_written for binding in values.bindings.values())
    return Shader(source, sizes.pack(), grid, tuple(values.bindings), is_written)


def _geometry(kernel: Kernel, tiling: Tiling, limits: Limits) -> tuple[Sizes, tuple[int, int]]:
    """The sizes that the skeletons name, and the grid to dispatch."""
    tiles = ceil_div(extent(kernel.rows), tiling.rows.span)
    groups = tiles * (kernel.parts.axis.size if kernel.parts else 1)
    grid = grid_for(groups, limits)
    sizes = Sizes(zero=0, grid_width=grid[0], rows=extent(kernel.rows))
    if kernel.columns:
        sizes.update(groups=groups, columns=extent(kernel.columns))
    if kernel.parts:
        sizes.update(tiles=tiles, parts=kernel.parts.axis.size, part_length=kernel.parts.length)
    sizes.update({axis.name: axis.size for axis in kernel.rows[1:] + kernel.columns[1:]})
    return sizes, grid


def grid_for(groups: int, limits: Limits) -> tuple[int, int]:
    """A rectangle with a cell for each workgroup, and few to spare."""
    height = ceil_div(groups, limits.grid_side)
    return ceil_div(groups, height), height
