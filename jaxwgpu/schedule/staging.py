"""The tiling for all pairs: threads keep a few rows, and columns pass through workgroup memory."""

from collections.abc import Sequence
from dataclasses import replace

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.graph import free_axes, needed, operands, sweeps
from jaxwgpu.ir.nodes import Axis, Const, Kernel, Loop, Parts, Reduce, ceil_div, extent
from jaxwgpu.ir.tiling import Spread, Staging, Tiling, power_of_two
from jaxwgpu.schedule.cost import count_tiles, loop_iterations, node_cost
from jaxwgpu.schedule.pairs import reuse
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import Pieces, split
from jaxwgpu.schedule.target import SOFTWARE_ITERATIONS, Target
from jaxwgpu.schedule.tuning import BUSY_GROUPS, MAX_REDUCING_INSTRUCTIONS, WAVE

# Small workgroups wait less at barriers, and several fit on a core even with many registers.
THREADS = 128
# A thread takes this many rows, so that each value from workgroup memory serves them all...
MAX_ROWS = 4
# ...as long as their operands and states need no more registers than this.
ROW_REGISTERS = 32
# ...and the work comes to a tile of 128 columns for each of 1,024 workgroups.
IDLE_TILES = 2**17
# Columns in one step: enough to hide the loop's own cost, within this many statements.
MAX_COLUMNS = 16
STEP_STATEMENTS = 2048
SLOW_COMPILER_STATEMENTS = 384
# A thread that runs a `Loop` reads its rows with a stride, so it takes one row, and many columns.
LOOPED_COLUMNS = 32
# The length of a serial sum, which bounds its error. Longer runs store their states less often.
MAX_RUN_STEPS = 256
# Runs take turns at merging into this many parts, if those fit in `PARTS_BYTES`.
MIN_PARTS = 16
PARTS_BYTES = 32 * 2**20


def tile_pairs(kernel: Kernel, buffers: Buffers, target: Target) -> Pieces | None:
    """Tile a kernel that reduces over all pairs of its rows and columns."""
    if not wants_staging(kernel):
        return None
    kernel, tiling = choose_staging(kernel, target)
    return split(kernel, tiling, _parts(kernel, tiling, target), buffers, target)


def wants_staging(kernel: Kernel) -> bool:
    """Whether a kernel reduces the results of loops, or many of its rows use the same columns."""
    if kernel.columns and kernel.loops:
        return True
    return extent(kernel.rows) >= WAVE and reuse(kernel) >= WAVE


def staged_nodes(kernel: Kernel, row_axes: int) -> list[int]:
    """The values for a column that the first sweep needs and that a workgroup's rows share."""
    spread, free = set(kernel.rows[len(kernel.rows) - row_axes :]), free_axes(kernel)
    common = {*kernel.rows, *kernel.columns} - spread
    is_shared = [
        axes <= common and not isinstance(node, Reduce | Loop)
        for node, axes in zip(kernel.nodes, free, strict=True)
    ]
    users = [user for user in needed(kernel.nodes, sweeps(kernel)[0]) if not is_shared[user]]
    used = {arg for user in users for arg in operands(kernel.nodes[user])}
    return sorted(arg for arg in used if is_shared[arg] and free[arg] & set(kernel.columns))


def choose_staging(kernel: Kernel, target: Target) -> tuple[Kernel, Tiling]:
    """The kernel with the axes that a workgroup spreads over last, and its tiling."""
    spread = _spread_axes(kernel)
    kernel = replace(kernel, rows=(*(a for a in kernel.rows if a not in spread), *spread))
    reduces = sweeps(kernel)[0]
    live, free = needed(kernel.nodes, reduces), free_axes(kernel)
    states = [dtype for reduce in reduces.values() for dtype in reduce.monoid.dtypes]
    per_column = [p for p in live if not free[p] <= set(kernel.rows)]
    held = {arg for p in per_column for arg in operands(kernel.nodes[p])} - set(per_column)
    registers = len(states) + sum(not isinstance(kernel.nodes[p], Const) for p in held)

    threads = power_of_two(extent(spread), min(THREADS, target.threads))
    most_rows, most_columns = (1, LOOPED_COLUMNS) if kernel.loops else (MAX_ROWS, MAX_COLUMNS)
    most_rows = min(most_rows, ROW_REGISTERS // registers)
    if not target.software:
        most_rows = min(most_rows, extent(kernel.rows + kernel.columns) // (threads * IDLE_TILES))
    rows = power_of_two(extent(spread) // threads, most_rows)
    # Shared values are packed in vectors of four, of up to two words each.
    staged = [kernel.nodes[p] for p in staged_nodes(kernel, len(spread))]
    dtypes = [node.dtype for node in staged if not isinstance(node, Reduce | Loop)]
    column_bytes = sum(max(dtype.itemsize, WORD_BYTES) for dtype in dtypes) + 32 * len(set(dtypes))
    tile = power_of_two(threads, target.workgroup_bytes // max(1, column_bytes))
    statements = SLOW_COMPILER_STATEMENTS if target.compiles_slowly else STEP_STATEMENTS
    most_columns = min(most_columns, tile, statements // (rows * max(1, len(per_column))))
    column_cost = rows * sum(node_cost(kernel.nodes[p]) for p in per_column) + 1
    most_columns = min(most_columns, MAX_REDUCING_INSTRUCTIONS // column_cost)
    columns = Spread(1, power_of_two(extent(kernel.columns), most_columns))
    staging = Staging(len(spread), tile)
    return kernel, Tiling(Spread(threads, rows), columns, True, kind="pairs", staging=staging)


def _spread_axes(kernel: Kernel) -> Sequence[Axis]:
    """The row axes that nothing read for a column depends on, or else the least strided one."""
    moving = [load.at for load in kernel.loads if load.at.axes & set(kernel.columns)]
    apart = [axis for axis in kernel.rows if not any(at.stride(axis) for at in moving)]
    if extent(apart) >= WAVE:
        return apart

    def badness(axis: Axis) -> tuple[int, int]:
        return -min(axis.size, WAVE), sum(abs(at.stride(axis)) > 1 for at in moving)

    best = sorted(kernel.rows, key=badness)[:1]
    return best if extent(best) >= WAVE else kernel.rows


def _parts(kernel: Kernel, tiling: Tiling, target: Target) -> Parts:
    """How to cut the columns into runs, so that all are short and the device is busy."""
    reduces = sweeps(kernel)[0].values()
    state_bytes = sum(dtype.itemsize for reduce in reduces for dtype in reduce.monoid.dtypes)
    tiles, step = count_tiles(kernel, tiling), tiling.columns.span
    busy = 1 if target.software else BUSY_GROUPS
    most = min(MAX_RUN_STEPS, SOFTWARE_ITERATIONS // 4 // (1 + loop_iterations(kernel)))
    fewest = 1 if kernel.loops or not tiling.staging else tiling.staging.columns // step
    steps = ceil_div(extent(kernel.columns), step) * tiles // busy
    length = power_of_two(max(steps, fewest), most) * step
    room = min(PARTS_BYTES, target.binding_bytes // 2) // (extent(kernel.rows) * state_bytes)
    count = min(ceil_div(extent(kernel.columns), length), max(MIN_PARTS, busy // tiles), room)
    return Parts(Axis("part", max(1, count)), length)
