"""The expressions that `product.wgsl` fills in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jaxwgpu.ir.dtypes import WGSL_TYPES
from jaxwgpu.ir.graph import needed, sweeps
from jaxwgpu.ir.nodes import Field, Kernel, Load, Lookup, ceil_div, extent
from jaxwgpu.ir.tiling import Spread, Tiling
from jaxwgpu.schedule.blocks import QUAD
from jaxwgpu.schedule.product import Product
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.state import StateStruct
from jaxwgpu.wgsl.sweep import emit_sweep
from jaxwgpu.wgsl.values import Slot, Struct, Values

# The values in a side's `hold`. Each takes a register for every row or column that is fetched.
MAX_HELD = 4
# NVIDIA's driver garbles vectors of booleans in workgroup memory.
_QUADS = {"vec2<f32>": "mat4x2<f32>", "bool": "vec4<u32>"}


@dataclass(frozen=True)
class Side:
    """The operands that the rows share, or the columns, and their way through workgroup memory."""

    name: str
    thread: str
    """The WGSL variable that numbers the threads along this side."""
    spread: Spread
    is_deep: bool
    items: int
    """How many quads each thread fetches in a turn."""
    hold: Struct
    """Computes what the operands need that is the same at every depth, such as a mean."""
    fetch: Struct
    finish: Struct
    """Does the arithmetic on what was fetched. In `fetch`, that would wait for the memory."""

    @property
    def quads(self) -> int:
        return self.spread.span // QUAD

    @property
    def pitch(self) -> int:
        """The quads in one step of depth. Padding keeps threads that write down it off one bank."""
        return self.quads + self.is_deep

    @property
    def types(self) -> list[str]:
        return [_QUADS.get(scalar, f"vec4<{scalar}>") for scalar in self.finish.types]

    def quad(self, member: int) -> str:
        """An expression that joins one operand of the four rows or columns just finished."""
        parts = ", ".join(f"part{part}.m{member}" for part in range(QUAD))
        if self.finish.types[member] == "bool":
            parts = f"vec4({parts})"
        return f"{self.types[member]}({parts})"


def product_source(values: Values) -> str:
    """The WGSL for a product. `inner` names the values in its terms, and `after` what follows."""
    kernel, tiling, sizes = values.kernel, values.tiling, values.sizes
    block = tiling.block
    assert block
    product = Product.tiled(kernel, block)
    grid, rows, columns = product.grid, tiling.rows, tiling.columns
    _add_geometry(sizes, kernel, product, tiling)
    state = StateStruct("_product", {k: loop.monoid for k, loop in product.loops.items()}, sizes)

    inner = values.scope(grid, tiling)
    sides = [_side(k, product, inner) for k in range(2)]
    held, terms = inner.statements(product.held), inner.statements(product.args)
    slots = inner.slots(grid.rows + grid.columns)
    for slot in sorted(slots, key=_serpentine):
        term = f"State_product({', '.join(inner.name(arg, slot) for arg in product.args)})"
        terms.append(f"sum{slot.suffix} = merge_product(sum{slot.suffix}, {term});")

    after = values.scope(grid, replace(tiling, rows=replace(rows, unroll=block.turn)))
    total = "outer" if block.is_nested else "sum"
    for_columns = after.statements(_for_columns(product))
    for position, node in enumerate(grid.nodes):
        if isinstance(node, Field) and node.of in product.loops:
            for slot in after.slots_of(position):
                sums = f"{total}_{slot.row or 0}_{slot.column or 0}"
                after.define(position, slot, f"{sums}.{state.member(node)}")
    sweep = None
    if product.is_reduced:
        sweep = emit_sweep(0, sweeps(grid)[0], after, looped=True, gathers=True)
    stores = after.statements(store.value for store in grid.stores)
    stores += [line for store in grid.stores for line in after.store(store)]
    stored_states = {}
    if kernel.parts and kernel.runs > kernel.parts.axis.size:
        name, axes = ("total0", grid.rows) if sweep else (total, grid.rows + grid.columns)
        stored_states = {name + slot.suffix: after.stored(slot) for slot in after.slots(axes)}
    return inner.render(
        "product.wgsl",
        batch_axes=[axis.name for axis in product.batch],
        depth_axes=[axis.name for axis in product.depth],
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


def _serpentine(slot: Slot) -> tuple[int, int]:
    """A key that takes a tile's rows to and fro, so each term reuses an operand of the last."""
    row, column = slot.row or 0, slot.column or 0
    return row, -column if row % 2 else column


def _add_geometry(sizes: Sizes, kernel: Kernel, product: Product, tiling: Tiling) -> None:
    down, across = product.count_blocks(tiling)
    sizes.update(
        rows=extent(product.rows),
        columns=extent(product.columns),
        depth=extent(product.depth),
        down=down,
        across=across,
        tiles=product.count_tiles(tiling),
        parts=kernel.parts.axis.size if kernel.parts else 1,
        run=kernel.parts.length if kernel.parts else extent(product.depth),
    )
    for axes in (product.batch, product.rows, product.columns, product.depth):
        sizes.update({axis.name: axis.size for axis in axes[1:]})


def _side(number: int, product: Product, inner: Values) -> Side:
    """Build side 0, the rows, or side 1, and tell `inner` where in a quad each value lies."""
    tiling, block = inner.tiling, inner.tiling.block
    assert block
    name, thread, spread = [("lhs", "seat", tiling.rows), ("rhs", "lane", tiling.columns)][number]
    staged, quads = product.staged[number], spread.unroll // QUAD
    for member, position in enumerate(staged):
        for slot in inner.slots_of(position):
            part, quad = divmod(slot[number] or 0, quads)
            value = f"{name}{member}_{quad}[{part}]"
            is_bool = product.dtype(position).kind == "b"
            inner.define(position, slot, f"bool({value})" if is_bool else value)
    nodes = product.kernel.nodes
    deep = set(needed(nodes, staged)).intersection(product.deep)
    loads = [k for k in sorted(deep) if isinstance(nodes[k], Load | Lookup)]
    fetched = loads if 0 < len(loads) <= 2 * len(staged) else staged  # More would take registers.

    fixed = sorted({arg for k in deep for arg in product.operands(k)} - deep)
    held = [k for k in fixed if product.spans(k)[number]][:MAX_HELD]

    def function(results: Sequence[int], **given: Sequence[int]) -> Struct:
        """The body of a function that returns `results`, from structs of the `given` values."""
        values = inner.for_one_element()
        for struct, positions in given.items():
            for member, position in enumerate(positions):
                values.define(position, values.slots_of(position)[0], f"{struct}.m{member}")
        statements = values.statements(results)
        names = [values.name(position, Slot(0, 0, None)) for position in results]
        return Struct(statements, names, [WGSL_TYPES[product.dtype(k)] for k in results])

    threads = tiling.rows.threads * tiling.columns.threads
    items = ceil_div(spread.span // QUAD * block.depth, threads)
    fetch, finish = function(fetched, held=held), function(staged, held=held, fetched=fetched)
    return Side(name, thread, spread, block.is_deep[number], items, function(held), fetch, finish)


def _for_columns(product: Product) -> list[int]:
    """The values that the stores need and all rows share, which are computed before the turns."""
    grid, common = product.grid, {*product.batch, *product.columns}
    later: set[int] = set()
    for position in range(len(grid.nodes)):
        if position in product.loops or not later.isdisjoint(product.operands(position)):
            later.add(position)
    live = needed(grid.nodes, (store.value for store in grid.stores), product.loops)
    return [k for k in live if k not in later and product.free[k] <= common]
