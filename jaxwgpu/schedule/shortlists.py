"""The tiling for a shortlist, such as the ten nearest.

Of a thread's first n elements, about k log(n / k) enter its list of k, and the rest cost only a
test. So runs are as long, and lanes as few, as still keep the device busy.
"""

from collections.abc import Sequence
from dataclasses import replace

from jaxwgpu.ir.graph import inserts, state_dtypes
from jaxwgpu.ir.nodes import Axis, Buffer, Kernel, Parts, ceil_div, extent, round_up
from jaxwgpu.ir.tiling import Spread, Tiling, power_of_two
from jaxwgpu.schedule.cost import count_tiles, loop_iterations
from jaxwgpu.schedule.layout import choose_vector, fastest_axis
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import Pieces, split
from jaxwgpu.schedule.staging import THREADS, choose_staging, wants_staging
from jaxwgpu.schedule.target import SOFTWARE_ITERATIONS, Target
from jaxwgpu.schedule.tuning import WAVE

# Threads that keep a large GPU busy, each with so many registers.
BUSY_THREADS = 2**16
# Elements that are tested together.
STEP, SLOW_COMPILER_STEP = 16, 4
# These many lanes read a whole sector of memory between them.
SECTOR_LANES = 4
# A thread takes at least this many elements, or lists, before its list is merged with another's...
MIN_ELEMENTS, MIN_LISTS = 128, 8
# ...and at most this many, so that a slow GPU's watchdog sees its workgroup end.
MAX_ELEMENTS = 2**16


def tile_shortlist(kernel: Kernel, buffers: Buffers, target: Target) -> Pieces | None:
    """Tile a kernel that makes a shortlist. One over all pairs borrows that kind's tiling."""
    if not kernel.shortlist:
        return None
    length = extent(kernel.columns)
    sharing = 1 if target.software else max(1, BUSY_THREADS // extent(kernel.rows))
    most = SOFTWARE_ITERATIONS // 4 if target.software else MAX_ELEMENTS
    most = max(1, most // (1 + loop_iterations(kernel)))
    fewest = MIN_ELEMENTS if inserts(kernel) else MIN_LISTS
    per_thread = min(most, max(fewest, ceil_div(length, sharing)))
    if inserts(kernel) and wants_staging(kernel):
        kernel, tiling = choose_staging(kernel, target)
        tiling = replace(tiling, rows=Spread(tiling.rows.threads))
        run = round_up(per_thread, tiling.columns.span)
        enough = max(1, BUSY_THREADS // THREADS // count_tiles(kernel, tiling))
        parts = Parts(Axis("part", min(ceil_div(length, run), enough)), run)
    else:
        tiling = _in_lanes(kernel, ceil_div(length, per_thread), buffers, target)
        run = round_up(per_thread * tiling.columns.threads, tiling.columns.span)
        parts = Parts(Axis("part", ceil_div(length, run)), run) if run < length else None
    return split(kernel, tiling, parts, buffers, target)


def _in_lanes(kernel: Kernel, sharing: int, buffers: Sequence[Buffer], target: Target) -> Tiling:
    """A tiling in which about `sharing` lanes each keep a list of part of a row."""
    length, fastest = extent(kernel.columns), fastest_axis(kernel, buffers)
    across, dtypes = fastest in kernel.rows, state_dtypes(kernel)
    room = target.workgroup_bytes // (len(dtypes) * max(dtype.itemsize for dtype in dtypes))
    threads = power_of_two(THREADS, min(target.threads, room))
    step = (SLOW_COMPILER_STEP if target.compiles_slowly else STEP) if inserts(kernel) else 1
    step = power_of_two(length, step)
    vector = 1 if across else choose_vector(kernel, buffers, fastest, step)
    if across:
        lanes = power_of_two(sharing, threads // power_of_two(extent(kernel.rows), WAVE))
    else:
        lanes = power_of_two(max(sharing, min(SECTOR_LANES, length // MIN_ELEMENTS)), threads)
    rows = Spread(power_of_two(extent(kernel.rows), threads // lanes))
    columns = Spread(lanes, step // vector, vector)
    return Tiling(rows, columns, rows_fastest=across, kind="shortlist")
