"""The expressions that `groups.wgsl` fills in."""

from jaxwgpu.ir.graph import operands
from jaxwgpu.schedule.cost import count_tiles
from jaxwgpu.wgsl.state import StateStruct
from jaxwgpu.wgsl.values import Slot, Values


def groups_source(values: Values) -> str:
    """The WGSL for a reduction by key."""
    kernel, tiling, sizes = values.kernel, values.tiling, values.sizes
    reduce = kernel.by_key
    assert reduce and tiling.table
    sizes.update(tiles=count_tiles(kernel, tiling), run=tiling.table.run, keys=reduce.axis.size)
    per_row, per_column = values.compute(operands(reduce))
    elements = [
        (
            values.column(slot),
            values.name(reduce.key, slot),
            ", ".join(values.name(arg, slot) for arg in reduce.args),
        )
        for slot in values.slots(kernel.rows + kernel.columns)
    ]
    cells = [
        values.bindings[store.buffer].access(values.place(store, Slot(0, None, None)))
        for store in kernel.stores
    ]
    return values.render(
        "groups.wgsl",
        op=reduce.op,
        state=StateStruct("0", {0: reduce.monoid}, sizes),
        slots=[f"table{k}[slot]" for k in range(len(cells))],
        key_axis=reduce.axis.name,
        cells=cells,
        per_row=per_row,
        per_column=per_column,
        elements=elements,
    )
