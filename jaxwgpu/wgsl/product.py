"""The expressions that `product.wgsl` fills in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from jaxwgpu.ir.dtypes import WGSL_TYPES
from jaxwgpu.ir.graph import needed, sweeps
from jaxwgpu.ir.nodes import Buffer, Field, Kernel, Load, Lookup, ceil_div, extent
from jaxwgpu.ir.tiling import Spread, Tiling
from jaxwgpu.schedule.blocks import QUAD
from jaxwgpu.schedule.product import Product
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.state import StateStruct
from jaxwgpu.wgsl.sweep import emit_sweep
from jaxwgpu.wgsl.templates import render
from jaxwgpu.wgsl.values import Slot, Values

# Each takes a register for every row or column that a thread fetches.
MAX_HELD = 4
# NVIDIA's driver garbles vectors of booleans in workgroup memory.
_QUADS = {"vec2<f32>": "mat4x2<f32>", "bool": "vec4<u32>"}


class Function(NamedTuple):
    """One that gives a struct."""

    statements: list[str]
    results: list[str]
    scalars: list[str]


@dataclass(frozen=True)
class Side:
    """The operands that the rows share, or the columns, and their way through workgroup memory."""

    name: str
    lane: str
    spread: Spread
    is_deep: bool
    items: int
    """How many quads each thread fetches in a turn."""
    hold: Function
    """What the operands are made of that does not change along the depth, such as a mean."""
    fetch: Function
    finish: Function
    """Arithmetic on what was fetched is kept apart, since it would wait for the memory."""

    @property
    def quads(self) -> int:
        return self.spread.span // QUAD

    @property
    def pitch(self) -> int:
        """Threads that write down the depth would otherwise meet in one bank."""
        return self.quads + self.is_deep

    @property
    def types(self) -> list[str]:
        return [_QUADS.get(own, f"vec4<{own}>") for own in self.finish.scalars]

    def quad(self, member: int) -> str:
        """One operand of the four that were just finished."""
        parts = ", ".join(f"part{part}.m{member}" for part in range(QUAD))
        if self.finish.scalars[member] == "bool":
            parts = f"vec4({parts})"
        return f"{self.types[member]}({parts})"


def product_source(kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer], sizes: Sizes) -> str:
    block = tiling.block
    assert block
    product = Product.tiled(kernel, block)
    grid, rows, columns = product.grid, tiling.rows, tiling.columns
    _add_geometry(sizes, kernel, product, tiling)
    state = StateStruct("_product", {k: loop.monoid for k, loop in product.loops.items()}, sizes)

    inner = Values(grid, tiling, buffers, sizes)
    sides = [_side(k, product, tiling, buffers, sizes, inner) for k in range(2)]
    held, terms = inner.statements(product.held), inner.statements(product.args)
    slots = inner.slots(grid.rows + grid.columns)
    for slot in slots:
        term = f"State_product({', '.join(inner.name(arg, slot) for arg in product.args)})"
        terms.append(f"sum{slot.suffix} = merge_product(sum{slot.suffix}, {term});")

    after = Values(grid, replace(tiling, rows=replace(rows, unroll=block.turn)), buffers, sizes)
    total = "outer" if block.is_nested else "sum"
    for_columns = after.statements(_for_columns(product))
    for position, node in enumerate(grid.nodes):
        if isinstance(node, Field) and node.of in product.loops:
            for slot in after.slots_of(position):
                own = f"{total}_{slot.row or 0}_{slot.column or 0}"
                after.define(
                    position, slot, f"{own}.f{state.first_fields[node.of] + node.position}"
                )
    sweep = None
    if product.is_reduced:
        sweep = emit_sweep(0, sweeps(grid)[0], grid, after, sizes, looped=True, gathers=True)
    stores = after.statements(store.value for store in grid.stores)
    stores += [line for store in grid.stores for line in after.store(store)]
    stored_states = {}
    if kernel.parts and kernel.runs > kernel.parts.axis.size:
        name, axes = ("total0", grid.rows) if sweep else (total, grid.rows + grid.columns)
        stored_states = {name + slot.suffix: after.stored(slot) for slot in after.slots(axes)}
    return render(
        "product.wgsl",
        sizes=sizes,
        bindings=after.bindings.values(),
        batch_axes=[axis.name for axis in product.batch],
        row_axes=[axis.name for axis in grid.rows],
        column_axes=[axis.name for axis in grid.columns],
        depth_axes=[axis.name for axis in product.depth],
        rows=rows,
        columns=columns,
        block=block,
        is_flat=False,
        row_start=False,
        is_ragged=extent(product.depth) % block.unroll > 0,
        product=state,
        sides=sides,
        held=held,
        terms=terms,
        accumulators=[slot.suffix for slot in slots],
        results=[f"{total}_%d_{column}" for column in range(columns.unroll)],
        for_columns=for_columns,
        sweep=sweep,
        stored_states=stored_states,
        stores=stores,
    )


def _add_geometry(sizes: Sizes, kernel: Kernel, product: Product, tiling: Tiling) -> None:
    down, across = product.count_blocks(tiling)
    sizes.update(
        rows=extent(product.rows),
        columns=extent(product.columns),
        depth=extent(product.depth),
        down=down,
        across=across,
        tiles=extent(product.batch) * down * across,
        parts=kernel.parts.axis.size if kernel.parts else 1,
        run=kernel.parts.length if kernel.parts else extent(product.depth),
    )
    for axes in (product.batch, product.rows, product.columns, product.depth):
        sizes.update({axis.name: axis.size for axis in axes[1:]})


def _side(
    number: int,
    product: Product,
    tiling: Tiling,
    buffers: Sequence[Buffer],
    sizes: Sizes,
    inner: Values,
) -> Side:
    """Also tells `inner` where in a thread's quads each value lies."""
    block = tiling.block
    assert block
    name, lane, spread = [("lhs", "seat", tiling.rows), ("rhs", "lane", tiling.columns)][number]
    staged, quads = product.staged[number], spread.unroll // QUAD
    for member, position in enumerate(staged):
        for slot in inner.slots_of(position):
            part, quad = divmod(slot[number] or 0, quads)
            value = f"{name}{member}_{quad}[{part}]"
            is_bool = product.dtype(position).kind == "b"
            inner.define(position, slot, f"bool({value})" if is_bool else value)
    nodes, single = product.kernel.nodes, Tiling(Spread(), Spread(), rows_fastest=True)
    deep = set(needed(nodes, staged)).intersection(product.deep)
    loads = [k for k in sorted(deep) if isinstance(nodes[k], Load | Lookup)]
    fetched = loads if 0 < len(loads) <= 2 * len(staged) else staged  # More would take registers.

    fixed = sorted({arg for k in deep for arg in product.operands(k)} - deep)
    held = [k for k in fixed if product.spans(k)[number]][:MAX_HELD]

    def function(results: Sequence[int], **given: Sequence[int]) -> Function:
        own = Values(product.grid, single, buffers, sizes)
        for struct, positions in given.items():
            for member, position in enumerate(positions):
                own.define(position, own.slots_of(position)[0], f"{struct}.m{member}")
        statements = own.statements(results)
        names = [own.name(position, Slot(0, 0, None)) for position in results]
        return Function(statements, names, [WGSL_TYPES[product.dtype(k)] for k in results])

    threads = tiling.rows.threads * tiling.columns.threads
    items = ceil_div(spread.span // QUAD * block.depth, threads)
    fetch, finish = function(fetched, held=held), function(staged, held=held, fetched=fetched)
    return Side(name, lane, spread, block.is_deep[number], items, function(held), fetch, finish)


def _for_columns(product: Product) -> list[int]:
    """What follows the product and is the same for every row, so that no turn computes it again."""
    grid, common = product.grid, {*product.batch, *product.columns}
    later: set[int] = set()
    for position in range(len(grid.nodes)):
        if position in product.loops or not later.isdisjoint(product.operands(position)):
            later.add(position)
    live = needed(grid.nodes, (store.value for store in grid.stores), product.loops)
    return [k for k in live if k not in later and product.free[k] <= common]
