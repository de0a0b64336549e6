"""The expressions that `pairs.wgsl` fills in."""

from collections.abc import Sequence

from jaxwgpu.ir.dtypes import WGSL_TYPES
from jaxwgpu.ir.nodes import Loop, Reduce
from jaxwgpu.schedule.staging import staged_nodes
from jaxwgpu.wgsl.sweep import sweeps_and_stores
from jaxwgpu.wgsl.values import Slot, Struct, Values


def pairs_source(values: Values) -> str:
    """The WGSL for a reduction whose columns pass through workgroup memory."""
    assert values.tiling.staging
    staged = _stage(staged_nodes(values.kernel, values.tiling.staging.row_axes), values)
    variables = sweeps_and_stores(values, gathers=True)
    stored_states = [values.stored(slot) for slot in values.slots(values.kernel.rows)]
    return values.render("pairs.wgsl", staged=staged, stored_states=stored_states, **variables)


def _stage(positions: Sequence[int], values: Values) -> Struct:
    """Pack a column's values into a struct for workgroup memory, and tell `values` where each lies.

    Each member is a vector, so that one read brings four values.
    """
    one_column = values.for_one_element()
    per_row, per_column = one_column.compute(positions)
    values.loops.update(one_column.loops)

    by_type: dict[str, list[int]] = {}
    for position in positions:
        node = values.kernel.nodes[position]
        assert not isinstance(node, Reduce | Loop)
        by_type.setdefault(WGSL_TYPES[node.dtype], []).append(position)
    staged = Struct(per_row + per_column, [], [])
    for scalar, alike in by_type.items():
        width = 1 if scalar.startswith("vec") else 4
        for group in (alike[k : k + width] for k in range(0, len(alike), width)):
            member = f"m{len(staged.types)}"
            staged.types.append(f"vec{len(group)}<{scalar}>" if len(group) > 1 else scalar)
            names = ", ".join(one_column.name(position, Slot(0, 0, None)) for position in group)
            staged.members.append(f"{staged.types[-1]}({names})")
            for position, component in zip(group, "xyzw", strict=False):
                for slot in values.slots_of(position):
                    name = f"shared{slot.column}.{member}"
                    values.define(position, slot, f"{name}.{component}" if group[1:] else name)
    return staged
