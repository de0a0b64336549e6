"""The values for each column that a workgroup computes once and keeps in its own memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from jaxwgpu.ir.dtypes import WGSL_TYPES
from jaxwgpu.ir.nodes import Buffer, Kernel, Loop, Reduce
from jaxwgpu.ir.tiling import Spread, Tiling
from jaxwgpu.schedule.staging import staged_nodes
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.values import Slot, Values


@dataclass(frozen=True)
class Shelf:
    """What `pairs.wgsl` fills in. Each member is a vector, so that one read brings four values."""

    types: list[str]
    statements: list[str]
    members: list[str]


def emit_shelf(
    kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer], sizes: Sizes, values: Values
) -> Shelf:
    """Also tells `values` where on the shelf each value lies."""
    assert tiling.staging
    staged = staged_nodes(kernel, tiling.staging.row_axes)
    own = Values(kernel, Tiling(Spread(), Spread(), rows_fastest=True), buffers, sizes)
    per_row, per_column = own.compute(staged)
    values.loops.update(own.loops)

    by_type: dict[str, list[int]] = {}
    for position in staged:
        node = kernel.nodes[position]
        assert not isinstance(node, Reduce | Loop)
        by_type.setdefault(WGSL_TYPES[node.dtype], []).append(position)
    shelf = Shelf([], per_row + per_column, [])
    for scalar, positions in by_type.items():
        width = 1 if scalar.startswith("vec") else 4
        for group in (positions[k : k + width] for k in range(0, len(positions), width)):
            member = f"m{len(shelf.types)}"
            shelf.types.append(f"vec{len(group)}<{scalar}>" if len(group) > 1 else scalar)
            names = ", ".join(own.name(position, Slot(0, 0, None)) for position in group)
            shelf.members.append(f"{shelf.types[-1]}({names})")
            for position, component in zip(group, "xyzw", strict=False):
                for slot in values.slots_of(position):
                    name = f"shared{slot.column}.{member}"
                    values.define(position, slot, f"{name}.{component}" if group[1:] else name)
    return shelf
