"""The tiling for a reduction by key: a table in workgroup memory, with a slot for each key.

Where keys outnumber the slots, the commonest get one. A group that holds most of the elements would
otherwise make every thread on the device wait for one word.
"""

from dataclasses import replace

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.nodes import Axis, Kernel, Parts, ceil_div, extent
from jaxwgpu.ir.plan import Dispatch
from jaxwgpu.ir.tiling import Spread, Table, Tiling, power_of_two
from jaxwgpu.schedule.cost import Workgroups, count_tiles, element_cost, loop_iterations
from jaxwgpu.schedule.layout import choose_vector, fastest_axis
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.slabs import in_slabs
from jaxwgpu.schedule.split import Pieces, in_two_stages, stores_its_states, storing_identities
from jaxwgpu.schedule.target import MAX_POSITIONS, SOFTWARE_ITERATIONS, Target
from jaxwgpu.schedule.tuning import WAVE

# A thread's elements in one step, within this many instructions. Its atomics follow their loads.
MAX_ELEMENTS, STEP_INSTRUCTIONS = 8, 1024
# Adjacent rows that fill a sector of memory. Fewer would read the rest of it again.
SECTOR_ROWS = 8
# A table of twice this leaves so few workgroups on a core that they take over twice as long.
ROOMY_BYTES = 16 * 2**10
# Slots for all of a workgroup's rows. A key too rare to get one is seldom met by two threads.
HASHED_SLOTS = 2048
# Rows that fill a sector share each wait, so they need fewer: this many in all, or for each.
SECTOR_SLOTS, MIN_SLOTS = 512, 16
# A hashed table is small beside all the columns, or few workgroups could each fill one.
COLUMNS_PER_HASHED_SLOT = 512
# A run has this many columns for each slot, if it can, so that emptying the table is a small part.
COLUMNS_PER_SLOT = 64
# Runs are shorter than that only to give this many workgroups, which keep a large GPU busy.
MIN_GROUPS = 1024
MAX_STEPS = 256


def tile_by_key(kernel: Kernel, buffers: Buffers, target: Target) -> Pieces | None:
    """Tile a kernel that reduces by key: clear its states, merge into them, and finish."""
    if not kernel.by_key:
        return None
    excess = ceil_div(extent(kernel.columns), MAX_POSITIONS)
    if excess > 1:  # A 32-bit counter cannot cover its columns.
        longest = max(kernel.columns, key=lambda axis: axis.size)
        return in_slabs([(kernel, longest)], max(1, longest.size // excess), buffers)
    rest: list[Kernel] = []
    # Atomics only store a state, so any other work is left to later kernels.
    if not stores_its_states(kernel) or len(kernel.writes) > 1:
        kernel, rest = in_two_stages(kernel, (), kernel.results, buffers)
    return [storing_identities(kernel), Dispatch(kernel, _tiling(kernel, buffers, target)), *rest]


def table_workgroups(kernel: Kernel, tiling: Tiling) -> Workgroups:
    """The workgroups of a reduction by key. Each run is a part, as any number may merge at once."""
    assert tiling.table
    run = tiling.table.run
    kernel = replace(kernel, parts=Parts(Axis("run", ceil_div(extent(kernel.columns), run)), run))
    work = tiling.rows.span * run * element_cost(kernel)
    return Workgroups(kernel, count_tiles(kernel, tiling), work)


def _tiling(kernel: Kernel, buffers: Buffers, target: Target) -> Tiling:
    """Choose how many rows a workgroup takes, which is its `height`, and their slots and run."""
    assert kernel.by_key
    keys, words = kernel.by_key.axis.size, len(kernel.stores)
    rows, columns = extent(kernel.rows), extent(kernel.columns)
    room = target.workgroup_bytes // WORD_BYTES
    elements = power_of_two(MAX_ELEMENTS, STEP_INSTRUCTIONS // element_cost(kernel))
    elements = min(elements, 4) if target.compiles_slowly else elements
    fastest = fastest_axis(kernel, buffers)
    across = fastest in kernel.rows
    vector = 1 if across else choose_vector(kernel, buffers, fastest, elements)

    steps = ceil_div(columns, elements)
    height = max(WAVE * across, target.threads // power_of_two(steps, target.threads))
    height = min(target.threads, rows if rows < SECTOR_ROWS else power_of_two(rows, height), height)
    roomy = min(room, ROOMY_BYTES // WORD_BYTES) // (keys * words)
    fitting = roomy if roomy >= SECTOR_ROWS else room // (keys * words)
    if is_hashed := fitting < min(height, SECTOR_ROWS):
        most = HASHED_SLOTS if height < SECTOR_ROWS else max(SECTOR_SLOTS, MIN_SLOTS * height)
        most = min(most, room // (words + 1))
        height = min(height, most)
        slots = power_of_two(max(MIN_SLOTS, columns // COLUMNS_PER_HASHED_SLOT), most // height)
    else:
        height = height if height <= fitting else power_of_two(height, fitting)
        slots = min(power_of_two(keys, 2 * keys), room // (height * words))
    lanes = Spread(power_of_two(steps, target.threads // height), elements // vector, vector)

    run = min(COLUMNS_PER_SLOT * max(slots, lanes.threads), columns)
    if not target.software:
        run = min(run, max(4 * slots, columns * ceil_div(rows, height) // MIN_GROUPS))
    longest = min(MAX_STEPS, SOFTWARE_ITERATIONS // 4 // (1 + loop_iterations(kernel)))
    run = lanes.span * power_of_two(run // lanes.span, longest)
    return Tiling(Spread(height), lanes, across, kind="by key", table=Table(slots, is_hashed, run))
