"""Choose how a kernel's elements are spread over threads: a pure function of shape and device.

For small arrays every number is a power of two or one of a few small ones, so that many shapes
share a tiling and therefore a pipeline. A large array is worth a tiling cut to its shape.
"""

from collections.abc import Sequence
from dataclasses import replace

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.graph import column_stores, count_sweeps, early_stores, state_dtypes
from jaxwgpu.ir.nodes import Axis, Buffer, Kernel, Parts, ceil_div, extent
from jaxwgpu.ir.tiling import VECTOR_BYTES, Spread, Tiling, power_of_two
from jaxwgpu.schedule.cost import element_cost
from jaxwgpu.schedule.layout import choose_vector, fastest_axis, main_access, moves_flat
from jaxwgpu.schedule.target import Target

# What a thread loads before it uses any. Less leaves memory idle while requests travel.
BYTES_IN_FLIGHT = 64
# More loads than this, or than `ELEMENTS_IN_FLIGHT` values, cost more registers than they gain.
LOADS_IN_FLIGHT = 16
ELEMENTS_IN_FLIGHT = 64
# Rows that are looked up come one element at a time, so a short one needs many lanes side by side.
LOOKUPS_IN_FLIGHT = 4
# Fewer fit where they must outlast a sweep, or sit beside the states of several rows.
RESIDENT_ELEMENTS = 32
# Threads that run in step, and so should read side by side, on most GPUs.
WAVE = 32
# A thread's adjacent rows, and the registers for their states, since each row needs a state.
ROW_VECTOR, ROW_STATES = 4, 32
# A fold of this many states takes so long that each lane should first make several steps.
HEAVY_STATES, HEAVY_STEPS = 8, 4
# A serial sum loses up to half an ulp a step, so this bounds its error. It also keeps far
# below the 65,535 iterations after which Mesa's software adapters silently leave a loop.
MAX_STEPS = 16
# Workgroups that fill a large GPU several times over, so that its last round is a small part.
BUSY_GROUPS = 4096
# Fewer than this leave much of a large GPU without work.
IDLE_GROUPS = 512
# From this many elements, idle lanes and masks soon cost more than compiling does.
LARGE_ELEMENTS = 2**22
# A smaller map would leave cores idle if each thread took several loads.
UNROLLED_MAP_ELEMENTS = 2**21
# Lanes that store side by side. Fewer write parts of memory's sectors, at half the speed or less.
STORING_LANES = 16
# A lane keeps this many elements even so, or folding costs more than the stores gain.
MIN_ELEMENTS = 5
# Each element of a flat vector reads its broadcast operands by itself, so wider ones gain nothing.
FLAT_VECTOR = 4
# The instructions for one element, times their unrolled copies. More only compile slowly, since
# the arithmetic then hides the loads. A reduction also spreads its fold over the copies.
MAX_MAPPING_INSTRUCTIONS = 1024
MAX_REDUCING_INSTRUCTIONS = 8192
# A second dispatch costs about as much as this many steps, so shorter loops are not split.
STEPS_WORTH_SPLITTING = 4


def choose_tiling(kernel: Kernel, buffers: Sequence[Buffer], target: Target) -> Tiling:
    """The tiling that reads the kernel's main access fastest, in the widest vectors it allows."""
    if not kernel.rows + kernel.columns:
        return Tiling(Spread(), Spread(), rows_fastest=True)
    main, fastest = main_access(kernel, buffers), fastest_axis(kernel, buffers)
    across = fastest in kernel.rows
    states = max(1, len(state_dtypes(kernel)))
    rows = power_of_two(ROW_VECTOR, max(2, ROW_STATES // states))
    vector = choose_vector(kernel, buffers, fastest, rows if across and kernel.columns else None)
    is_flat = not kernel.columns and vector == 1 and moves_flat(main.at, kernel.rows, FLAT_VECTOR)
    if is_flat:
        vector = min(FLAT_VECTOR, VECTOR_BYTES // buffers[main.buffer].dtype.itemsize)
    elements = min(BYTES_IN_FLIGHT // buffers[main.buffer].dtype.itemsize, ELEMENTS_IN_FLIGHT)
    elements = min(elements, LOADS_IN_FLIGHT) if is_flat else elements
    loads = min(elements // vector, LOADS_IN_FLIGHT, _most_copies(kernel) // vector)
    loads = power_of_two(loads, loads)
    threads = _threads(kernel, target)
    if not kernel.columns:
        loads = loads if extent(kernel.rows) >= UNROLLED_MAP_ELEMENTS else 1
        return Tiling(Spread(threads, loads, vector), Spread(), rows_fastest=True, is_flat=is_flat)
    if across:
        tiling = _across_rows(kernel, threads, min(loads, RESIDENT_ELEMENTS // vector), vector)
    elif main not in kernel.accesses and extent(kernel.columns) <= WAVE * LOOKUPS_IN_FLIGHT:
        tiling = _along_rows(kernel, threads, min(loads * vector, LOOKUPS_IN_FLIGHT), 1)
    else:
        tiling = _along_rows(kernel, threads, loads, vector)
    if not _is_large(kernel):
        return tiling
    if vector == 1 and (shifted := _shifted(kernel, threads, buffers)):
        return shifted
    return _fitted(kernel, tiling, buffers)


def _shifted(kernel: Kernel, threads: int, buffers: Sequence[Buffer]) -> Tiling | None:
    """A tiling that reads packed rows of an odd length in whole words, if one step covers them."""
    main, length = main_access(kernel, buffers), extent(kernel.columns)
    width = WORD_BYTES // buffers[main.buffer].dtype.itemsize
    is_contiguous = [main.at.stride(axis) for axis in kernel.columns] == [1]
    if width < 2 or not is_contiguous or length <= LOADS_IN_FLIGHT:
        return None
    words = ceil_div(length + width - 1, width)
    lanes = power_of_two(ceil_div(words * width, LOADS_IN_FLIGHT * 5 // 4), threads)
    if column_stores(kernel):
        most = min(STORING_LANES // 2, threads)
        lanes = max(lanes, power_of_two(ceil_div(length, MIN_ELEMENTS), most))
    columns = Spread(lanes, ceil_div(words, lanes), width)
    if columns.unroll * width > min(RESIDENT_ELEMENTS, _most_copies(kernel)):
        return None
    rows = Spread(threads // lanes if kernel.rows else 1)
    whole = range(1, length // (lanes * width))
    return Tiling(rows, columns, rows_fastest=False, is_shifted=True, whole_loads=whole)


def _is_large(kernel: Kernel) -> bool:
    return extent(kernel.rows + kernel.columns) >= LARGE_ELEMENTS


def _fitted(kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer]) -> Tiling:
    """The tiling without the masks and atomics that this very shape does not need."""
    rows, columns, length = tiling.rows, tiling.columns, extent(kernel.columns)
    if length > columns.span:
        return tiling
    per_word = WORD_BYTES // min(buffers[store.buffer].dtype.itemsize for store in kernel.stores)
    is_thread_per_row = kernel.rows and columns.threads == rows.vector == 1
    if per_word > 1 and is_thread_per_row and not column_stores(kernel):
        # A result for every few elements: a thread takes the rows of a whole word of them.
        rows = Spread(rows.threads, max(1, LOADS_IN_FLIGHT // (per_word * length)), per_word)
        if length <= LOADS_IN_FLIGHT:
            return Tiling(rows, Spread(1, length), True, is_flat=True, whole_loads=range(length))
    return replace(tiling, whole_loads=range(length // (columns.threads * columns.vector)))


def stores_badly(kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer]) -> bool:
    """Whether a flat map would store for every column faster, though it reads the input again.

    That is so if threads would share words, or if a loop reads it again anyway, in single elements.
    """
    sizes = [buffers[store.buffer].dtype.itemsize for store in column_stores(kernel)]
    if not sizes or not _is_large(kernel):
        return False
    is_looped = extent(kernel.columns) > tiling.columns.span
    return min(sizes) * tiling.width < WORD_BYTES or (is_looped and tiling.width == 1)


def _most_copies(kernel: Kernel) -> int:
    """For how many elements a thread's instructions may be written out."""
    most = MAX_REDUCING_INSTRUCTIONS if kernel.columns else MAX_MAPPING_INSTRUCTIONS
    return most // element_cost(kernel)


def _threads(kernel: Kernel, target: Target) -> int:
    """The size of a workgroup. Each thread needs room for its states in workgroup memory."""
    dtypes = state_dtypes(kernel)
    field_bytes = max([WORD_BYTES, *(dtype.itemsize for dtype in dtypes)])
    room = target.workgroup_bytes // max(1, len(dtypes) * field_bytes)
    return power_of_two(target.threads, min(target.threads, room))


def _along_rows(kernel: Kernel, threads: int, loads: int, vector: int) -> Tiling:
    """The tiling for contiguous rows. As few lanes share a row as can load it in one step."""
    vectors = extent(kernel.columns) // vector
    resident = min(RESIDENT_ELEMENTS, _most_copies(kernel))
    is_large = _is_large(kernel)
    # A few more loads than usual beat twice the lanes, half of them idle.
    most = loads * 5 // 4 if is_large else loads
    lanes = power_of_two(ceil_div(vectors, most), threads)
    if is_large and count_sweeps(kernel) == 1 and len(state_dtypes(kernel)) >= HEAVY_STATES:
        lanes = max(min(lanes, WAVE), power_of_two(ceil_div(vectors, most * HEAVY_STEPS), threads))
    if is_large and vector == 1 and column_stores(kernel):
        lanes = max(
            lanes, power_of_two(ceil_div(vectors, MIN_ELEMENTS), min(STORING_LANES, threads))
        )
    unroll = ceil_div(vectors, lanes)
    unroll = unroll if is_large else power_of_two(unroll, vectors * 2)
    if unroll > most and (count_sweeps(kernel) == 1 or unroll * vector > resident):
        unroll = loads
    if not kernel.rows:
        return Tiling(Spread(), Spread(lanes, unroll, vector), rows_fastest=False)
    rows = Spread(threads // lanes, 1 if lanes > 1 and unroll >= 4 else max(1, loads // unroll))
    return Tiling(rows, Spread(lanes, unroll, vector), rows_fastest=False)


def _across_rows(kernel: Kernel, threads: int, loads: int, vector: int) -> Tiling:
    """The tiling for rows that lie side by side. A wave takes a stretch of them; lanes go down."""
    columns, stretch = extent(kernel.columns), kernel.rows[-1].size // vector
    # A few rows get exactly that many threads, so that no workgroup straddles two stretches.
    few = 4 * WAVE if _is_large(kernel) and len(kernel.rows) == 1 else WAVE // 4
    width = min(
        threads, stretch if stretch < few and stretch % WAVE else power_of_two(stretch, WAVE)
    )
    unroll = power_of_two(columns, loads)
    lanes = power_of_two(ceil_div(columns, unroll * STEPS_WORTH_SPLITTING), threads // width)
    rows = Spread(threads // lanes // width * width, loads // unroll, vector)
    return Tiling(rows, Spread(lanes, unroll), rows_fastest=True)


def choose_parts(kernel: Kernel, tiling: Tiling, target: Target) -> Parts | None:
    """How many columns each workgroup should take, if not all of them."""
    steps = ceil_div(extent(kernel.columns), tiling.columns.span)
    groups = ceil_div(extent(kernel.rows), tiling.rows.span)
    idle, busy = (0, 1) if target.software else (IDLE_GROUPS, BUSY_GROUPS)
    # Splitting a kernel of several sweeps makes each read memory anew, so it must gain more.
    is_idle = groups * count_sweeps(kernel) < idle and steps > STEPS_WORTH_SPLITTING
    if steps <= MAX_STEPS and not is_idle:
        return None
    # What a single step computes is still in registers when it is stored, but each leaves a state.
    are_states_few = tiling.columns.span >= WAVE * len(state_dtypes(kernel))
    most = 1 if early_stores(kernel) and are_states_few and not target.software else MAX_STEPS
    length = power_of_two(steps * groups // busy, most) * tiling.columns.span
    return Parts(Axis("part", ceil_div(extent(kernel.columns), length)), length)
