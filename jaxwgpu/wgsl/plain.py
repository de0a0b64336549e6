"""The expressions that `map.wgsl` and `reduce.wgsl` fill in."""

from collections.abc import Sequence

from jaxwgpu.ir.graph import column_stores, sweeps
from jaxwgpu.ir.nodes import Buffer, Kernel
from jaxwgpu.ir.tiling import Tiling
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.sweep import emit_sweep
from jaxwgpu.wgsl.values import Values


def plain_source(kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer], sizes: Sizes) -> str:
    """The WGSL for a map, or for reductions in which each thread loads what it reduces."""
    values = Values(kernel, tiling, buffers, sizes)
    return values.render(
        "reduce.wgsl" if kernel.columns else "map.wgsl",
        whole_loads=tiling.whole_loads,
        is_split=kernel.parts is not None,
        **sweeps_and_stores(values, gathers=False),
    )


def sweeps_and_stores(values: Values, *, gathers: bool) -> dict[str, object]:
    """A skeleton's variables for the kernel's sweeps, and for the statements that follow them."""
    kernel = values.kernel
    looped = kernel.run_length > values.tiling.columns.span
    passes = [
        emit_sweep(number, reduces, values, looped=looped, gathers=gathers)
        for number, reduces in enumerate(sweeps(kernel))
    ]
    per_row, per_column = values.compute(store.value for store in kernel.stores)
    for_columns = column_stores(kernel)
    for store in kernel.stores:
        (per_column if store in for_columns else per_row).extend(values.store(store))
    return {"looped": looped, "sweeps": passes, "per_row": per_row, "per_column": per_column}
