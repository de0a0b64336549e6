"""Give a kernel's inner products kernels of their own, a slab of their results at a time.

In attention, `out[i, e] = sum(weight(i, j) * v[j, e])`, each weight is a `Loop` that every `e`
would repeat. It becomes

    repeat over slabs of i:
        slab[i, j] = weight(i, j)
        out[i, e] = sum(slab[i, j] * v[j, e])

so both are plain products, and memory stays within the budget.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from jaxwgpu.ir.flow import Repeat
from jaxwgpu.ir.graph import free_axes, needed, operands, prune, substitute
from jaxwgpu.ir.nodes import Affine, Axis, Kernel, Load, Loop, Reduce, Store, ceil_div, extent
from jaxwgpu.schedule.blocks import find_product
from jaxwgpu.schedule.layout import shorten
from jaxwgpu.schedule.product import MAX_THIN_SIDE
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import Pieces, accumulating, in_two_stages, storing_identities
from jaxwgpu.schedule.target import Target

# Columns are cut sooner than leave fewer rows than this, which would not fill a product's blocks.
MIN_ROWS = 512
# Or sooner than leave one side of a product shorter than this.
MIN_SIDE = 32


@dataclass(frozen=True)
class Slab:
    """Some of a kernel's values, by position, which all change along the same axes."""

    axes: tuple[Axis, ...]
    values: dict[int, np.dtype]

    @property
    def nbytes(self) -> int:
        return extent(self.axes) * sum(dtype.itemsize for dtype in self.values.values())

    def stores(self, places: list[tuple[int, int]]) -> tuple[Store, ...]:
        """Stores that put each value at its (buffer, offset)."""
        at, pairs = Affine.dense(self.axes), zip(self.values, places, strict=True)
        return tuple(Store(buffer, at + offset, value) for value, (buffer, offset) in pairs)

    def producer(self, kernel: Kernel, places: list[tuple[int, int]]) -> Kernel:
        """A kernel that only computes the values and stores them."""
        return prune(Kernel(self.axes, (), kernel.nodes, self.stores(places)))

    def consumer(self, kernel: Kernel, places: list[tuple[int, int]]) -> Kernel:
        """The kernel, changed to load each value from its (buffer, offset)."""
        at, nodes = Affine.dense(self.axes), list(kernel.nodes)
        for (value, dtype), (buffer, offset) in zip(self.values.items(), places, strict=True):
            nodes[value] = Load(buffer, at + offset, dtype)
        return prune(replace(kernel, nodes=tuple(nodes)))

    def stored_for(self, kernel: Kernel, buffers: Buffers) -> list[Kernel]:
        """A producer that stores the values in new buffers, and a consumer that loads them."""
        places = buffers.new_fields(extent(self.axes), list(self.values.values()))
        return [self.producer(kernel, places), self.consumer(kernel, places)]


def hoist(kernel: Kernel, buffers: Buffers, target: Target) -> Pieces | None:
    """What should run in the kernel's place, if any of its loops is better stored."""
    slabs = _slabs(kernel, target) if kernel.loops else []
    if not slabs:
        return None
    excess = sum(slab.nbytes for slab in slabs) / target.scratch_budget
    if excess > 1 and (cut := _choose_cut(kernel, slabs, excess)):
        axis, length = cut
        return in_slabs([(kernel, axis)], length, buffers)
    return slabs[0].stored_for(kernel, buffers)


def _slabs(kernel: Kernel, target: Target) -> list[Slab]:
    """The slabs that the kernel should store, and then load, in place of running their loops.

    A loop is stored if it lies within another, is repeated along other axes, or would run as a
    product by itself but does not here.
    """
    free, outer = free_axes(kernel), kernel.rows + kernel.columns
    groups: dict[tuple[frozenset[Axis], tuple[Axis, ...]], list[int]] = {}
    for position, node in enumerate(kernel.nodes):
        if isinstance(node, Loop):
            groups.setdefault((free[position], node.axes), []).append(position)
    inner = {k for loop in kernel.loops for k in needed(kernel.nodes, loop.args)}
    is_product, found = find_product(kernel, target) is not None, []
    # The outermost come last. Whatever lies within one of those is its producer's to store.
    covered: set[int] = set()
    for (axes, _), loops in reversed(groups.items()):
        if covered.issuperset(loops):
            continue
        order = (*(axis for axis in outer if axis in axes), *sorted(axes - set(outer)))
        slab = slab_of(kernel, loops, order)
        repeats = extent(axis for axis in outer if axis not in axes)
        is_whole = not kernel.columns and len(groups) == 1 and repeats == 1
        producer = slab.producer(kernel, [(0, 0)] * len(slab.values))
        gains = not (is_product or is_whole) and find_product(producer, target) is not None
        if gains or repeats > MAX_THIN_SIDE or not inner.isdisjoint(loops):
            found.append(slab)
            covered.update(needed(kernel.nodes, loops))
    return found


def slab_of(kernel: Kernel, loops: list[int], axes: tuple[Axis, ...]) -> Slab:
    """The slab of some loops' results, taken as far on as they change along no other `axes`."""
    free, taken = free_axes(kernel), set(loops)
    is_other: list[bool] = []  # Whether a value follows from another reduction.
    for position, node in enumerate(kernel.nodes):
        is_reduction = isinstance(node, Loop | Reduce)
        follows = is_reduction or any(is_other[arg] for arg in operands(node))
        is_other.append(follows and position not in loops)
        if not follows and free[position] <= set(axes) and not taken.isdisjoint(operands(node)):
            taken.add(position)
    users = (node for position, node in enumerate(kernel.nodes) if position not in taken)
    used = {arg for node in users for arg in operands(node)} | {s.value for s in kernel.stores}
    nodes = ((position, kernel.nodes[position]) for position in sorted(taken & used))
    return Slab(axes, {k: node.dtype for k, node in nodes if not isinstance(node, Loop | Reduce)})


def _choose_cut(kernel: Kernel, slabs: list[Slab], excess: float) -> tuple[Axis, int] | None:
    """The axis to cut, and the length to cut it to, so that the slabs are `excess` times smaller.

    An axis that every loop has comes first, as no loop then runs twice. Next, cutting rows down to
    `MIN_ROWS` is better than cutting columns, which is better than leaving fewer rows.
    """
    free, largest = free_axes(kernel), max(slabs, key=lambda slab: slab.nbytes).axes
    loops = [free[k] for k, node in enumerate(kernel.nodes) if isinstance(node, Loop)]
    rows = extent(axis for axis in kernel.rows if axis in largest)

    def cuts(axis: Axis) -> list[tuple[tuple[int, int], Axis, int]]:
        lacking, fitting = sum(axis not in axes for axes in loops), int(axis.size / excess)
        fitting = 1 << (max(fitting, 1).bit_length() - 1)
        if axis in kernel.columns:
            return [] if kernel.rowwise else [((lacking, 1), axis, max(fitting, 2))]
        enough = max(fitting, ceil_div(MIN_ROWS * axis.size, rows))
        if any(axis not in load.at.axes for load in kernel.loads):
            enough = max(enough, MIN_SIDE)
        return [((lacking, 0), axis, enough), ((lacking, 2), axis, fitting)]

    found = [cut for axis in kernel.rows + kernel.columns if axis in largest for cut in cuts(axis)]
    best = min((cut for cut in found if cut[2] < cut[1].size), key=lambda c: c[0], default=None)
    return best and best[1:]


def in_slabs(cuts: Sequence[tuple[Kernel, Axis]], length: int, buffers: Buffers) -> Pieces:
    """Steps that run the kernels together, `length` at a time along their axes, all of one size.

    Slabs of columns each merge their states into those of the slabs before.
    """
    before, during, after = [], [], []
    for kernel, axis in cuts:
        if axis in kernel.columns:
            first, rest = in_two_stages(kernel, (), kernel.results, buffers)
            before.append(storing_identities(first))
            after += rest
            kernel = accumulating(first)
        during.append((kernel, axis))

    def parts(start: Affine, size: int) -> tuple[Kernel, ...]:
        return tuple(_part(kernel, axis, start, size) for kernel, axis in during if size)

    count, left_over = divmod(cuts[0][1].size, length)
    positions = (at for kernel, _ in during for at in kernel.positions)
    outer = {axis for at in positions for axis, _ in at.terms if axis.is_counter}
    counter = Axis(f"slab{len(buffers)}_{len(outer)}", count, is_counter=True)
    slabs = Repeat(counter, parts(Affine.of(counter) * length, length))
    return [*before, slabs, *parts(Affine((), count * length), left_over), *after]


def _part(kernel: Kernel, axis: Axis, start: Affine, length: int) -> Kernel:
    """The kernel over only `length` steps of `axis`, from `start`."""
    moved = substitute(kernel, {axis: start + Affine.of(Axis(axis.name, length))})
    return shorten(moved, {axis: length})
