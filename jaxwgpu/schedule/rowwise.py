"""The tiling for prefixes and sorts: one step covers a row, and workgroup memory holds it."""

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.graph import sweeps
from jaxwgpu.ir.nodes import Kernel, Routine, Rowwise, extent
from jaxwgpu.ir.plan import Dispatch
from jaxwgpu.ir.tiling import Spread, Tiling, power_of_two
from jaxwgpu.schedule.cost import element_cost
from jaxwgpu.schedule.layout import choose_vector, fastest_axis, main_access
from jaxwgpu.schedule.routines import holds_routines
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.target import Target
from jaxwgpu.schedule.tuning import MAX_REDUCING_INSTRUCTIONS

# A thread's elements. With more, a sort passes through workgroup memory less often.
MAX_HELD, SLOW_COMPILER_HELD = 16, 4
# Its states take no more registers than this, if its workgroup can have more threads instead.
HELD_WORDS = 32


def _lanes(kernel: Kernel, target: Target) -> Spread:
    """How threads share a row, which is padded to a power of two."""
    span = power_of_two(max(2, extent(kernel.columns)), 2**31)
    words = max(len(node.args) for node in kernel.rowwise)
    most = min(HELD_WORDS // words, MAX_REDUCING_INSTRUCTIONS // element_cost(kernel))
    held = power_of_two(SLOW_COMPILER_HELD if target.compiles_slowly else MAX_HELD, max(2, most))
    lanes = power_of_two(span // held, target.threads)
    return Spread(lanes, span // lanes)


def _row_bytes(kernel: Kernel, lanes: Spread) -> int:
    """The workgroup memory for one row. A sweep that is not rowwise folds a state for each lane."""
    total = 0
    for reduces in (list(sweep.values()) for sweep in sweeps(kernel)):
        dtypes = [dtype for reduce in reduces for dtype in reduce.monoid.dtypes]
        sizes = [max(WORD_BYTES, dtype.itemsize) for dtype in dtypes]
        is_rowwise = isinstance(reduces[0], Rowwise)
        total += lanes.span * sum(sizes) if is_rowwise else lanes.threads * len(sizes) * max(sizes)
    return total


def holds_a_row(kernel: Kernel, target: Target) -> bool:
    """Whether one of the kernel's rows fits in workgroup memory."""
    if any(isinstance(node, Routine) for node in kernel.rowwise):
        return holds_routines(kernel, target)
    return _row_bytes(kernel, _lanes(kernel, target)) <= target.workgroup_bytes


def tile_rowwise(kernel: Kernel, buffers: Buffers, target: Target) -> list[Dispatch] | None:
    """Tile a kernel that has a prefix or a sort, with as many rows to a workgroup as fit."""
    if not kernel.rowwise:
        return None
    lanes, fastest = _lanes(kernel, target), fastest_axis(kernel, buffers)
    moves = not main_access(kernel, buffers).at.axes.isdisjoint(kernel.columns)
    across = moves and fastest in kernel.rows
    vector = 1 if across else choose_vector(kernel, buffers, kernel.columns[-1], lanes.unroll)
    fitting = target.workgroup_bytes // _row_bytes(kernel, lanes)
    rows = Spread(power_of_two(extent(kernel.rows), min(target.threads // lanes.threads, fitting)))
    columns = Spread(lanes.threads, lanes.unroll // vector, vector)
    return [Dispatch(kernel, Tiling(rows, columns, rows_fastest=across, kind="rowwise"))]
