"""Estimate how long a dispatch takes on a GPU, for the cost model and for the size of submits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.graph import free_axes
from jaxwgpu.ir.nodes import Buffer, Kernel, extent
from jaxwgpu.ir.plan import Dispatch
from jaxwgpu.schedule.kinds import workgroups
from jaxwgpu.schedule.layout import footprints
from jaxwgpu.schedule.target import Speeds

# The instructions that one thread runs in a second, however idle the rest of the GPU is.
THREAD_SPEED = 8e8
# A lookup that misses the cache reads at least this much.
LINE_BYTES = 64
# A GPU's cache holds about what its memory delivers in this time.
CACHE_SECONDS = 1e-5
# Merging an element by atomics takes as long as this many instructions.
WORKGROUP_ATOMIC_COST, DEVICE_ATOMIC_COST = 16, 48


class Timing(NamedTuple):
    """The time that some of a dispatch's workgroups take."""

    least: float
    """That of one alone. As many as fill the GPU take no longer."""
    each: float
    """What one adds when the GPU is full."""

    def seconds(self, groups: int) -> float:
        return max(self.least, groups * self.each)

    def groups_within(self, seconds: float) -> int:
        """How many run in this time, but enough to fill the GPU."""
        return max(1, int(max(seconds, self.least) / self.each))


def time_dispatch(dispatch: Dispatch, buffers: Sequence[Buffer], speeds: Speeds) -> Timing:
    (kernel, tiles, work), tiling = workgroups(dispatch), dispatch.tiling
    alone = work / (tiling.rows.threads * tiling.columns.threads) / THREAD_SPEED
    speed = speeds.exchanges if kernel.rowwise else speeds.arithmetic
    computing = work / (speeds.products if tiling.block else speed)
    nbytes = _bytes_in_order(kernel, buffers) + _bytes_looked_up(kernel, buffers, speeds)
    if table := tiling.table:
        atomics = DEVICE_ATOMIC_COST if table.is_hashed else WORKGROUP_ATOMIC_COST
        computing += tiling.rows.span * table.run * atomics / speeds.exchanges
        nbytes += _bytes_merged_into(kernel, speeds) * table.is_hashed
    waiting = nbytes / (tiles * kernel.runs) / speeds.memory
    return Timing(max(speeds.dispatch, alone), math.hypot(computing, waiting))


def dispatch_seconds(dispatch: Dispatch, buffers: Sequence[Buffer], speeds: Speeds) -> float:
    kernel, tiles, _ = workgroups(dispatch)
    return time_dispatch(dispatch, buffers, speeds).seconds(tiles * kernel.runs)


def _bytes_in_order(kernel: Kernel, buffers: Sequence[Buffer]) -> int:
    """The bytes of the elements that a kernel touches, each counted once."""
    touched = {
        access.buffer: extent(axis for axis in access.at.axes if not axis.is_counter)
        for access in footprints(kernel)
    }
    return sum(min(n, buffers[k].size) * buffers[k].dtype.itemsize for k, n in touched.items())


def _bytes_looked_up(kernel: Kernel, buffers: Sequence[Buffer], speeds: Speeds) -> float:
    total, free = 0.0, free_axes(kernel) if kernel.lookups else ()
    for lookup in kernel.lookups:
        itemsize, moving = buffers[lookup.buffer].dtype.itemsize, free[lookup.index]
        row_bytes = itemsize * extent(x for x in lookup.at.axes - moving if not x.is_counter)
        each = _missed_bytes(row_bytes, lookup.reach * itemsize, speeds)
        total += each * kernel.usual_extent(x for x in moving if not x.is_counter)
    return total


def _bytes_merged_into(kernel: Kernel, speeds: Speeds) -> float:
    """The bytes that a reduction by key reads and writes again, if it merges in device memory."""
    row_bytes, table_bytes = (WORD_BYTES * extent(x) for x in (kernel.rows, kernel.results))
    each = 2 * len(kernel.stores) * _missed_bytes(row_bytes, table_bytes, speeds)
    return each * extent(kernel.columns)


def _missed_bytes(row_bytes: int, table_bytes: int, speeds: Speeds) -> float:
    """What memory must deliver, on average, for a random row of a table."""
    return max(0, 1 - speeds.memory * CACHE_SECONDS / table_bytes) * max(row_bytes, LINE_BYTES)
