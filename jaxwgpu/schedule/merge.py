"""Merge kernels over the same rows, so that they read their operands once.

Siblings share a pass. A kernel that needs another's result for the same row, as softmax needs its
sum, takes that from a register, and the result is stored only if some other kernel wants it.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from graphlib import TopologicalSorter

from jaxwgpu.ir.flow import Steps, map_runs, steering
from jaxwgpu.ir.graph import Graph, column_stores, prune, relocate, state_dtypes, substitute, sweeps
from jaxwgpu.ir.nodes import Affine, Axis, Kernel, Load, extent
from jaxwgpu.ir.plan import Program
from jaxwgpu.schedule.cost import finishes_its_loops
from jaxwgpu.schedule.layout import coalesce
from jaxwgpu.schedule.rowwise import holds_a_row
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import peel
from jaxwgpu.schedule.target import Target

# Past these, a kernel's registers, workgroup memory and compile time cost more than a pass saves.
MAX_NODES = 1024
MAX_STATES = 64
MAX_SWEEPS = 4
# A kernel over no more than this takes no longer than an empty one.
SMALL_ELEMENTS = 2**16

Renaming = dict[Axis, Axis]


def merge(program: Program, buffers: Buffers, target: Target) -> Steps:
    """Only kernels that no loop or branch comes between are merged."""
    readers = Counter(buffer for kernel in program.kernels for buffer in kernel.reads)
    readers.update([*program.outputs, *steering(program.steps)])

    def merge_run(run: list[Kernel]) -> list[Kernel]:
        others = readers - Counter(buffer for kernel in run for buffer in kernel.reads)
        return _merge_run(run, set(others), buffers, target)

    return map_runs(program.steps, merge_run)


def _merge_run(
    run: Sequence[Kernel], outputs: Set[int], buffers: Buffers, target: Target
) -> list[Kernel]:
    wanted, kernels = set(outputs), []
    for kernel in reversed(run):
        if kernel.writes & wanted:
            kernels.insert(0, _storing(kernel, wanted))
            wanted |= kernels[0].reads
    kernels = [own for kernel in kernels for own in _row_by_row(kernel, kernels, buffers)]
    kernels = [own for kernel in kernels for own in _like_a_sibling(kernel, kernels, buffers)]
    # A kernel joins only one of those that it needs. The second round brings in the others.
    merged = _merge_in_order(kernels, outputs, buffers, target)
    merged = _merge_in_order(merged, outputs, buffers, target)

    places: dict[int, tuple[int, int]] = {}
    for kernel in merged:
        if len(own := _row_scratch(kernel, outputs)) > 1:
            places.update(zip(own, buffers.new_shared([buffers[k] for k in own]), strict=True))
    return [relocate(kernel, places) for kernel in merged]


def _row_by_row(kernel: Kernel, run: Sequence[Kernel], buffers: Buffers) -> list[Kernel]:
    """Reduce each row of a prefix or a sort first, so that those need not be stored."""
    if kernel.by_key or kernel.rowwise or kernel.shortlist or kernel.loops:
        return [kernel]
    for host in (own for own in run if own.rowwise and own.writes & kernel.reads):
        for store, load in itertools.product(host.stores, kernel.loads):
            known = _matching_axes(load.at, store.at) if load.buffer == store.buffer else {}
            crossing = tuple(axis for axis in kernel.columns if known.get(axis) in host.rows)
            is_whole = len(known) == len(kernel.rows + kernel.columns)
            if is_whole and crossing and set(host.columns) <= set(map(known.get, kernel.columns)):
                return peel(kernel, crossing, buffers)
    return [kernel]


def _like_a_sibling(kernel: Kernel, run: Sequence[Kernel], buffers: Buffers) -> list[Kernel]:
    """Sum all pairs by rows first if another kernel does, as a loss's gradient's do."""
    if kernel.rows or not kernel.loops or kernel.by_key or kernel.rowwise or kernel.shortlist:
        return [kernel]
    for host in (own for own in run if own.loops and own.rows and own.columns):
        if (
            extent(host.rows + host.columns) == extent(kernel.columns)
            and kernel.reads <= host.reads
        ):
            for own, load in itertools.product(host.loads, kernel.loads):
                known = _matching_axes(load.at, own.at) if load.buffer == own.buffer else {}
                crossing = tuple(axis for axis in kernel.columns if known.get(axis) in host.rows)
                if extent(crossing) == extent(host.rows):
                    return peel(kernel, crossing, buffers)
    return [kernel]


def _storing(kernel: Kernel, wanted: Set[int]) -> Kernel:
    return prune(replace(kernel, stores=tuple(s for s in kernel.stores if s.buffer in wanted)))


def _merge_in_order(
    kernels: Sequence[Kernel], outputs: Set[int], buffers: Buffers, target: Target
) -> list[Kernel]:
    readers = Counter(buffer for kernel in kernels for buffer in kernel.reads)

    def fitting(first: Kernel, second: Kernel) -> Kernel | None:
        dead = {k for k in first.writes & second.reads if readers[k] == 1} - outputs
        for union in _unions(first, second, buffers):
            if _fits(union := _storing(union, union.writes - dead), outputs, buffers, target):
                readers.subtract(second.reads & first.buffers)
                return union
        return None

    merged: list[Kernel] = []
    earlier: list[set[int]] = []  # For each of those, all that must run before it.
    for kernel in kernels:
        needs = {k for k, other in enumerate(merged) if other.writes & kernel.reads}
        indirect = set[int]().union(*(earlier[k] for k in needs))
        for k in sorted(set(range(len(merged))) - indirect, key=lambda k: (k not in needs, -k)):
            if union := fitting(merged[k], kernel):
                merged[k] = union
                for own in [earlier[k], *(own for own in earlier if k in own)]:
                    own |= (needs | indirect) - {k}
                break
        else:
            merged.append(kernel)
            earlier.append(needs | indirect)
    return [merged[k] for k in TopologicalSorter(dict(enumerate(earlier))).static_order()]


def _row_scratch(kernel: Kernel, outputs: Set[int]) -> list[int]:
    """The results for each row that only other kernels want. They will share a buffer."""
    full = {store.buffer for store in column_stores(kernel)}
    return sorted(kernel.writes - outputs - full) if kernel.columns else []


def _fits(kernel: Kernel, outputs: Set[int], buffers: Buffers, target: Target) -> bool:
    shared = _row_scratch(kernel, outputs)
    writes = len(kernel.writes) - len(shared) + len({buffers[k].dtype for k in shared})
    # Should it be split, its last stage reads the states, and whatever it reads for each row.
    per_row = (load for load in kernel.loads if load.at.axes.isdisjoint(kernel.columns))
    late_dtypes = {*state_dtypes(kernel), *(buffers[load.buffer].dtype for load in per_row)}
    return (
        writes + max(len(kernel.reads), len(late_dtypes)) <= target.bindings
        and len(kernel.nodes) <= MAX_NODES
        and len(state_dtypes(kernel)) <= MAX_STATES
        and len(sweeps(kernel)) <= MAX_SWEEPS
        and finishes_its_loops(kernel, target)
        and (not kernel.rowwise or holds_a_row(kernel, target))
    )


def _unions(first: Kernel, second: Kernel, buffers: Buffers) -> Iterator[Kernel]:
    if any(own.by_key or own.shortlist for own in (first, second)):
        return
    if any(own.buffer in first.writes for own in second.lookups):
        return
    is_dependent = bool(first.writes & second.reads)
    if not is_dependent and _are_small_twins(first, second):
        yield from filter(None, [_union(first, second)])
    elif not is_dependent and (union := _sharing_their_work(first, second)):
        yield union
    if not (
        is_dependent or _might_share_a_pass(first, second) or _might_share_a_pass(second, first)
    ):
        return
    # A map is stored for a reason, and a loop leaves a thread no iterations for a second pass.
    if is_dependent and (not first.columns or second.loops or (first.loops and second.columns)):
        return
    pairs = [(first, second)]
    if not is_dependent and (first.rows, first.columns) != (second.rows, second.columns):
        pairs.append((coalesce(first, buffers), coalesce(second, buffers)))
    for host, guest in pairs:
        if not is_dependent and guest.columns and not host.columns:
            host, guest = guest, host
        for renaming in _renamings(host, guest, is_dependent):
            renamed = substitute(guest, {old: Affine.of(new) for old, new in renaming.items()})
            is_worthwhile = is_dependent or _shares_a_pass(host, renamed)
            if is_worthwhile and (union := _union(host, renamed)):
                yield union


def _renamings(host: Kernel, guest: Kernel, is_dependent: bool) -> Iterator[Renaming]:
    """Ways to lay the guest's axes on the host's, each found from an access that both make."""
    if guest.loops and not guest.columns:
        return
    tried: list[Renaming] = []
    for own in host.stores if is_dependent else host.loads:
        for load in guest.loads:
            if (load.buffer, load.at.offset) == (own.buffer, own.at.offset):
                known = _matching_axes(load.at, own.at)
                if known not in tried:
                    tried.append(known)
                    if (renaming := _completed(known, host, guest)) is not None:
                        yield renaming


def _matching_axes(old: Affine, new: Affine) -> Renaming:
    by_step = {(axis.size, stride): axis for axis, stride in new.terms}
    return {a: by_step[a.size, stride] for a, stride in old.terms if (a.size, stride) in by_step}


def _completed(known: Renaming, host: Kernel, guest: Kernel) -> Renaming | None:
    """Pair off the remaining axes in order, if rows then fall on rows and columns on columns."""
    old_axes, new_axes = guest.rows + guest.columns, host.rows + host.columns
    renaming = {old: new for old, new in known.items() if old in old_axes and new in new_axes}
    old_rest = [axis for axis in old_axes if axis not in renaming]
    new_rest = [axis for axis in new_axes if axis not in renaming.values()]
    renaming |= dict(zip(old_rest, new_rest, strict=False))
    targets = set(renaming.values())
    if len(targets) < len(old_axes) or any(old.size != new.size for old, new in renaming.items()):
        return None
    if guest.columns and {renaming[axis] for axis in guest.columns} != set(host.columns):
        return None
    if guest.rowwise and tuple(renaming[axis] for axis in guest.columns) != host.columns:
        return None
    is_whole = targets == set(new_axes) and not (host.loops and not guest.columns)
    return renaming if is_whole or targets == set(host.rows) else None


def _are_small_twins(first: Kernel, second: Kernel) -> bool:
    """Whether they have one shape, and so little work that a second dispatch would double it."""
    is_alike = (first.rows, first.columns) == (second.rows, second.columns)
    is_plain = not (first.loops or second.loops or (first.rows and first.columns))
    return is_alike and is_plain and extent(first.rows + first.columns) <= SMALL_ELEMENTS


def _sharing_their_work(first: Kernel, second: Kernel) -> Kernel | None:
    """The union of two maps that are mostly the same steps, as for the two bounds of a search."""
    is_plain = not (first.columns or second.columns or first.loops or second.loops)
    if not is_plain or (first.rows, first.reads) != (second.rows, second.reads):
        return None
    union = _union(first, second)
    return union if union and 3 * len(union.nodes) < 2 * len(first.nodes + second.nodes) else None


def _might_share_a_pass(host: Kernel, guest: Kernel) -> bool:
    """A quick test, since hundreds of kernels may have no more than a scalar in common."""
    if extent(host.rows + host.columns) != extent(guest.rows + guest.columns):
        return False
    shared = {axis for load in host.loads if load.buffer in guest.reads for axis in load.at.axes}
    return bool(shared) and shared >= {*host.rows, *host.columns}


def _shares_a_pass(host: Kernel, guest: Kernel) -> bool:
    shared = {axis for load in set(host.loads) & set(guest.loads) for axis in load.at.axes}
    return shared >= {*host.rows, *host.columns} and bool(host.rows or host.columns)


def _union(host: Kernel, guest: Kernel) -> Kernel | None:
    graph = Graph()
    stores = graph.copy_stores(host)
    held = {(store.buffer, store.at): store.value for store in stores}
    if any(
        load.buffer in host.writes and (load.buffer, load.at) not in held for load in guest.loads
    ):
        return None

    def swap(position: int) -> int | None:
        node = guest.nodes[position]
        return held.get((node.buffer, node.at)) if isinstance(node, Load) else None

    stores += graph.copy_stores(guest, swap)
    return replace(host, nodes=graph.nodes, stores=stores)
