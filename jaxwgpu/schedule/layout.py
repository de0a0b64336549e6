"""Order a kernel's axes as they lie in memory, and join those that move together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.graph import free_axes, substitute
from jaxwgpu.ir.nodes import Affine, Axis, Buffer, Kernel, Load, Routine, Store, extent, round_up
from jaxwgpu.ir.tiling import VECTOR_BYTES
from jaxwgpu.schedule.target import MAX_POSITIONS


def footprints(kernel: Kernel) -> list[Load | Store]:
    """The accesses that neighbouring threads should make side by side.

    A lookup of whole rows counts as a load that takes long strides wherever its index changes.
    """
    row_lookups = [lookup for lookup in kernel.lookups if lookup.at.axes]
    free = free_axes(kernel) if row_lookups else []
    loads = list(kernel.loads)
    for lookup in row_lookups:
        jumps = Affine.dense(sorted(free[lookup.index] - lookup.at.axes))
        at = lookup.at + jumps * round_up(lookup.reach, 16)
        loads.append(Load(lookup.buffer, at, lookup.dtype))
    return [*loads, *(() if kernel.by_key and kernel.loads else kernel.stores)]


def main_access(kernel: Kernel, buffers: Sequence[Buffer]) -> Load | Store:
    """The load or store that moves the most bytes. The kernel is laid out to suit it.

    In a map, a tie goes to the order that most share, as an optimiser's do but for a gradient's.
    After that it goes to a store, since the cache mends scattered loads but not scattered stores.
    """
    accesses = footprints(kernel)
    alike = Counter(() if kernel.columns else (access.at.terms for access in accesses))
    if not kernel.columns or any(isinstance(node, Routine) for node in kernel.rowwise):
        accesses.sort(key=lambda access: isinstance(access, Load))
    return max(
        accesses,
        key=lambda x: (extent(x.at.axes), buffers[x.buffer].dtype.itemsize, alike[x.at.terms]),
    )


def fastest_axis(kernel: Kernel, buffers: Sequence[Buffer]) -> Axis:
    """The last row axis or the last column axis, whichever the main access strides less along."""
    at, axes = main_access(kernel, buffers).at, (*kernel.columns[-1:], *kernel.rows[-1:])
    return min(axes, key=lambda axis: abs(at.stride(axis)) or float("inf"))


def moves_in_vectors(at: Affine, axis: Axis, width: int) -> bool:
    """Whether each run of `width` steps along `axis` is one aligned vector."""
    others = [stride for other, stride in at.terms if other != axis]
    return at.stride(axis) == 1 and all(n % width == 0 for n in (axis.size, at.offset, *others))


def moves_flat(at: Affine, rows: Sequence[Axis], width: int) -> bool:
    """Whether each run of `width` rows, counted across the ends of axes, is one aligned vector."""
    rest = at + Affine.dense(rows) * -1
    steps = (rest.offset, *(stride for _, stride in rest.terms))
    return rest.axes.isdisjoint(rows) and all(n % width == 0 for n in steps)


def choose_vector(kernel: Kernel, buffers: Sequence[Buffer], axis: Axis, most: int | None) -> int:
    """How many elements to load at once: as the main access allows, a vector, a word or one."""
    main = main_access(kernel, buffers)
    moving = [access for access in footprints(kernel) if access.at.axes == main.at.axes]
    widest = max(buffers[access.buffer].dtype.itemsize for access in moving)
    full = min(VECTOR_BYTES // widest, most or VECTOR_BYTES)
    widths = (full, min(full, WORD_BYTES // buffers[main.buffer].dtype.itemsize))
    return next((w for w in widths if w > 1 and moves_in_vectors(main.at, axis, w)), 1)


def coalesce(kernel: Kernel, buffers: Sequence[Buffer]) -> Kernel:
    """The same kernel over as few axes as possible, the fastest last on each side."""
    main = main_access(kernel, buffers).at
    mapping: dict[Axis, Affine] = {}

    def join(axes: Sequence[Axis], prefix: str) -> tuple[Axis, ...]:
        runs: list[list[Axis]] = []
        by_stride = sorted(axes, key=lambda axis: -abs(main.stride(axis) or float("inf")))
        for axis in axes if kernel.rowwise and axes is kernel.columns else by_stride:
            if runs and _joins(kernel, runs[-1], axis):
                runs[-1].append(axis)
            else:
                runs.append([axis])
        joined = tuple(Axis(f"{prefix}{k}", extent(run)) for k, run in enumerate(runs))
        for run, axis in zip(runs, joined, strict=True):
            mapping.update(dict.fromkeys(run[:-1], Affine()) | {run[-1]: Affine.of(axis)})
        return joined

    rows, columns = join(kernel.rows, "r"), join(kernel.columns, "c")
    return replace(substitute(kernel, mapping), rows=rows, columns=columns)


def _joins(kernel: Kernel, run: Sequence[Axis], inner: Axis) -> bool:
    """Whether every position steps through `run` and then `inner` as through a single axis."""
    return extent(run) * inner.size <= MAX_POSITIONS and all(
        at.stride(run[-1]) == at.stride(inner) * inner.size for at in kernel.positions
    )


def shorten(kernel: Kernel, lengths: Mapping[Axis, int]) -> Kernel:
    """The kernel with these lengths for its axes. The caller rewrites its positions to match."""
    rows, columns = (
        tuple(Axis(axis.name, lengths.get(axis, axis.size)) for axis in side)
        for side in (kernel.rows, kernel.columns)
    )
    columns = tuple(axis for axis in columns if axis.size > 1) or columns[:1]
    return replace(kernel, rows=tuple(axis for axis in rows if axis.size > 1), columns=columns)
