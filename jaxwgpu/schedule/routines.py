"""The tiling for FFTs and eliminations: a row stays in its lanes' registers, from load to store."""

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.graph import sweeps
from jaxwgpu.ir.nodes import Elimination, Fourier, Kernel, Routine, ceil_div, extent, round_up
from jaxwgpu.ir.plan import Dispatch
from jaxwgpu.ir.tiling import Spread, Tiling, power_of_two
from jaxwgpu.schedule.layout import footprints
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.target import Target
from jaxwgpu.schedule.tuning import WAVE

# A thread's elements, which is also the largest radix but for primes.
MAX_HELD = 16
# Positions in workgroup memory are shuffled within runs of this many.
BANKS = 32
# A workgroup has no more threads than this for the sake of more rows. Fewer wait less at barriers.
ENOUGH_THREADS = 64
# A kernel that loads along its rows and stores across them takes this many, to suit both.
TRANSPOSED_ROWS = 8
# The lanes whose complex numbers fill a sector of memory.
SECTOR_LANES = 4
# Drivers take seconds over a kernel with more routines than this.
MAX_ROUTINES = 2
# See `Tiling.stage`.
STAGE = 2


def _lanes(kernel: Kernel, target: Target) -> Spread:
    """How threads share a row.

    In a matrix each keeps to one column. An FFT is quickest if each loads just one butterfly.
    """
    length = extent(kernel.columns)
    lanes = power_of_two(ceil_div(length, MAX_HELD), target.threads)
    if isinstance(first := kernel.rowwise[0], Elimination):
        lanes = first.width * ceil_div(length // first.width, MAX_HELD)
    elif all(isinstance(node, Fourier) for node in kernel.reductions):
        most = min(MAX_HELD, max(SECTOR_LANES, length // SECTOR_LANES))
        exact = (length // n for n in range(most, most // 2, -1) if length % n == 0)
        lanes = next((n for n in exact if n <= target.threads), lanes)
    return Spread(lanes, ceil_div(length, lanes))


def _row_bytes(kernel: Kernel, lanes: Spread) -> int:
    """The workgroup memory for one row. FFTs share theirs."""
    total = isinstance(kernel.rowwise[0], Fourier) * WORD_BYTES * round_up(lanes.span, BANKS)
    for reduces in (list(sweep.values()) for sweep in sweeps(kernel)):
        sizes = [max(WORD_BYTES, x.itemsize) for reduce in reduces for x in reduce.monoid.dtypes]
        if isinstance(first := reduces[0], Elimination):
            total += sizes[0] * (2 * lanes.span // first.width + 3 * first.width)
        elif not isinstance(first, Fourier):
            total += lanes.threads * len(sizes) * max(sizes)
    return total


def holds_routines(kernel: Kernel, target: Target) -> bool:
    """Whether one workgroup can do all the sweeps of a row, of which some are routines."""
    layouts = {(type(node), getattr(node, "width", None)) for node in kernel.rowwise}
    if len(layouts) > 1 or len(kernel.rowwise) > MAX_ROUTINES:
        return False
    lanes = _lanes(kernel, target)
    can_fold = lanes.threads.bit_count() == 1 or kernel.reductions == kernel.rowwise
    return can_fold and _row_bytes(kernel, lanes) <= target.workgroup_bytes


def tile_routines(kernel: Kernel, buffers: Buffers, target: Target) -> list[Dispatch] | None:
    """Tile a kernel that has an FFT or an elimination."""
    if not any(isinstance(node, Routine) for node in kernel.rowwise):
        return None
    lanes, ends = _lanes(kernel, target), (kernel.columns[-1], *kernel.rows[-1:])
    accesses = [x.at for x in footprints(kernel) if x.at.axes >= set(ends)]
    fastest = {min(ends, key=lambda axis: abs(at.stride(axis))) for at in accesses}
    wished = ceil_div(ENOUGH_THREADS, lanes.threads)
    if across := not fastest.isdisjoint(kernel.rows):
        wished = max(wished, TRANSPOSED_ROWS if len(fastest) > 1 else WAVE // 2)
    fitting = target.workgroup_bytes // _row_bytes(kernel, lanes)
    most = min(wished, fitting, target.threads // lanes.threads)
    rows = Spread(power_of_two(extent(kernel.rows), most))
    stage = MAX_HELD if target.compiles_slowly else STAGE
    return [Dispatch(kernel, Tiling(rows, lanes, across, kind="routine", stage=stage))]
