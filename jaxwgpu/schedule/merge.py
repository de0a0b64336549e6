"""Merge kernels over the same rows, so that they read their operands once.

A kernel's *rows* are independent, its reductions *sweep* over its *columns*, each with a running
*state*, and its *loops* are reductions within one element.

Siblings share a pass. A kernel that needs another's result for the same row, as softmax needs its
sum, takes that from a register, and the result is stored only if some other kernel wants it.

Kernels are taken in order. Each joins the first earlier one with which its union fits the device:
those whose results it reads are tried first, then independent ones, the latest first.
"""

import functools
import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from graphlib import TopologicalSorter

from jaxwgpu.ir.flow import Steps, map_runs, steering
from jaxwgpu.ir.graph import Graph, column_stores, prune, relocate, state_dtypes, substitute, sweeps
from jaxwgpu.ir.nodes import Affine, Axis, Kernel, Load, extent
from jaxwgpu.ir.plan import Program
from jaxwgpu.schedule.cost import finishes_its_loops
from jaxwgpu.schedule.layout import coalesce
from jaxwgpu.schedule.product import reduces_plainly
from jaxwgpu.schedule.rowwise import holds_a_row
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import peel
from jaxwgpu.schedule.target import Target

# Past these, a kernel's registers, workgroup memory and compile time cost more than a pass saves.
MAX_NODES = 1024
MAX_STATES = 64
MAX_SWEEPS = 4
# NVIDIA's compiler takes 1.5 s over a kernel with 160 buffers, and 7 s over one with 340.
MAX_BINDINGS = 64
# A kernel over no more than this takes no longer than an empty one.
SMALL_ELEMENTS = 2**16
# A kernel tries no more independent ones than this, so that the search takes linear time.
MAX_TRIED = 64

Renaming = dict[Axis, Axis]
Hosts = Mapping[int, Sequence[Kernel]]
"""The kernels that others might join, by a buffer that they use."""


def merge(program: Program, buffers: Buffers, target: Target) -> Steps:
    """The program's steps, with kernels merged wherever no loop or branch comes between them."""
    readers = _count_readers(program.kernels)
    readers.update([*program.outputs, *steering(program.steps)])

    def merge_run(run: list[Kernel]) -> list[Kernel]:
        within = _count_readers(run)
        outputs = {k for kernel in run for k in kernel.writes if readers[k] > within[k]}
        return _merge_run(run, outputs, buffers, target)

    return map_runs(program.steps, merge_run)


def _count_readers(kernels: Sequence[Kernel]) -> Counter[int]:
    return Counter(buffer for kernel in kernels for buffer in kernel.reads)


def _merge_run(
    run: Sequence[Kernel], outputs: Set[int], buffers: Buffers, target: Target
) -> list[Kernel]:
    """Merge consecutive kernels. `outputs` are the buffers that are wanted outside them."""
    kernels = _peel_to_match(_without_dead_stores(run, outputs), buffers)
    # A kernel joins only one of those that it needs. The second round brings in the others.
    for _ in range(2):
        kernels = _merge_in_order(kernels, outputs, buffers, target)

    places: dict[int, tuple[int, int]] = {}
    for kernel in kernels:
        if len(scratch := _row_scratch(kernel, outputs, buffers, target)) > 1:
            shared = buffers.new_shared([buffers[k] for k in scratch])
            places.update(zip(scratch, shared, strict=True))
    return [relocate(kernel, places) for kernel in kernels]


def _without_dead_stores(run: Sequence[Kernel], outputs: Set[int]) -> list[Kernel]:
    wanted, kernels = set(outputs), []
    for kernel in reversed(run):
        if kernel.writes & wanted:
            kernels.append(_storing(kernel, wanted))
            wanted |= kernels[-1].reads
    return kernels[::-1]


def _storing(kernel: Kernel, wanted: Set[int]) -> Kernel:
    """The kernel with only its stores to the `wanted` buffers, and the nodes that those need."""
    stores = tuple(store for store in kernel.stores if store.buffer in wanted)
    return prune(kernel if stores == kernel.stores else replace(kernel, stores=stores))


def _peel_to_match(kernels: Sequence[Kernel], buffers: Buffers) -> list[Kernel]:
    """Split a reduction in two where its first stage then has the rows of another kernel."""
    writers: defaultdict[int, list[Kernel]] = defaultdict(list)
    for host in kernels:
        for buffer in host.writes if host.rowwise else ():
            writers[buffer].append(host)
    kernels = [stage for kernel in kernels for stage in _row_by_row(kernel, writers, buffers)]
    readers: defaultdict[int, list[Kernel]] = defaultdict(list)
    for host in kernels:
        for buffer in host.reads if host.loops and host.rows and host.columns else ():
            readers[buffer].append(host)
    return [stage for kernel in kernels for stage in _like_a_sibling(kernel, readers, buffers)]


def _row_by_row(kernel: Kernel, writers: Hosts, buffers: Buffers) -> list[Kernel]:
    """Reduce each row of a prefix or a sort first, so that those need not be stored."""
    if kernel.loops or not reduces_plainly(kernel):
        return [kernel]
    for host in (host for buffer in sorted(kernel.reads) for host in writers[buffer]):
        for store, load in itertools.product(host.stores, kernel.loads):
            known = _matching_axes(load.at, store.at) if load.buffer == store.buffer else {}
            crossing = tuple(axis for axis in kernel.columns if known.get(axis) in host.rows)
            is_whole = len(known) == len(kernel.rows + kernel.columns)
            if is_whole and crossing and set(host.columns) <= set(map(known.get, kernel.columns)):
                return peel(kernel, crossing, buffers)
    return [kernel]


def _like_a_sibling(kernel: Kernel, readers: Hosts, buffers: Buffers) -> list[Kernel]:
    """Sum all pairs by rows first, to share the pass of another kernel, such as a gradient's."""
    if kernel.rows or not kernel.loops or not reduces_plainly(kernel):
        return [kernel]
    # A host must read all that this kernel does, so the shortest list has every one.
    for host in min((readers[buffer] for buffer in kernel.reads), key=len, default=()):
        if _elements(host) == _elements(kernel) and kernel.reads <= host.reads:
            for theirs, load in itertools.product(host.loads, kernel.loads):
                known = _matching_axes(load.at, theirs.at) if load.buffer == theirs.buffer else {}
                crossing = tuple(axis for axis in kernel.columns if known.get(axis) in host.rows)
                if extent(crossing) == extent(host.rows):
                    return peel(kernel, crossing, buffers)
    return [kernel]


def _merge_in_order(
    kernels: Sequence[Kernel], outputs: Set[int], buffers: Buffers, target: Target
) -> list[Kernel]:
    """Let each kernel join one earlier one, if it can."""
    readers, merged = _count_readers(kernels), _Merged()

    def fitting(first: Kernel, second: Kernel) -> Kernel | None:
        are_maps = _is_map(first) and _is_map(second)
        if are_maps and len(first.buffers | second.buffers) > most_bindings(target):
            return None  # As `_fits` would say, but only after the union is built.
        dead = {k for k in first.writes & second.reads if readers[k] == 1 and k not in outputs}
        for union in _unions(first, second, buffers):
            kept = _storing(union, union.writes - dead) if dead else union
            if _fits(kept, outputs, buffers, target):
                readers.subtract(second.reads & first.buffers)
                return kept
        return None

    for kernel in kernels:
        needs = merged.writers_for(kernel)
        for number in merged.candidates(kernel, needs):
            if union := fitting(merged.kernels[number], kernel):
                merged.put(number, union, needs - {number})
                break
        else:
            merged.put(len(merged.kernels), kernel, needs)
    return merged.in_order()


class _Merged:
    """The kernels so far by number, with which must run before which, and an index to search.

    Sets that may hold most of the kernels are the bits of an integer.
    """

    def __init__(self) -> None:
        self.kernels: dict[int, Kernel] = {}
        self._writers: defaultdict[int, set[int]] = defaultdict(set)
        self._needs: defaultdict[int, set[int]] = defaultdict(set)
        self._users: defaultdict[int, set[int]] = defaultdict(set)
        self._ancestors: defaultdict[int, int] = defaultdict(int)
        self._index: defaultdict[Hashable, int] = defaultdict(int)

    def writers_for(self, kernel: Kernel) -> set[int]:
        """The kernels whose results this one reads."""
        return {number for buffer in kernel.reads for number in self._writers[buffer]}

    def candidates(self, kernel: Kernel, needs: Set[int]) -> Iterator[int]:
        """The kernels that this one might join without making a cycle, the best first."""
        indirect = _union_of_bits(self._ancestors[number] for number in needs)
        direct = _union_of_bits(1 << number for number in needs)
        yield from _highest_first(direct & ~indirect)
        # To share a pass, two kernels must have a load in common along every axis.
        axes, size = kernel.rows + kernel.columns, _elements(kernel)
        along = dict.fromkeys(axes, 0)
        for load in kernel.loads:
            for axis in load.at.axes.intersection(axes):
                along[axis] |= self._index[size, load.buffer, load.at.offset]
        similar = functools.reduce(operator.and_, along.values()) if axes else 0
        similar |= _union_of_bits(self._index[key] for key in _shape_keys(kernel))
        yield from itertools.islice(_highest_first(similar & ~(direct | indirect)), MAX_TRIED)

    def put(self, number: int, kernel: Kernel, needs: Set[int]) -> None:
        """Add or replace a kernel, which from now on also runs after `needs`."""
        self.kernels[number], size = kernel, _elements(kernel)
        for buffer in kernel.writes:
            self._writers[buffer].add(number)
        for key in (*_shape_keys(kernel), *((size, x.buffer, x.at.offset) for x in kernel.loads)):
            self._index[key] |= 1 << number
        self._needs[number] |= needs
        for needed in needs:
            self._users[needed].add(number)
        ancestors = _union_of_bits(self._ancestors[k] | 1 << k for k in needs)
        descendants = [number]
        while descendants:
            if ancestors & ~self._ancestors[descendant := descendants.pop()]:
                self._ancestors[descendant] |= ancestors
                descendants += self._users[descendant]

    def in_order(self) -> list[Kernel]:
        """The kernels, each after those it needs. Ties go to the one that is needed soonest."""
        sorter, seen = TopologicalSorter[int](), 0
        for number, needs in self._needs.items():
            unseen = self._ancestors[number] & ~seen
            sorter.add(number, *sorted({*needs, *_highest_first(unseen)}))
            seen |= unseen
        return [self.kernels[number] for number in sorter.static_order()]


def _union_of_bits(sets: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sets, 0)


def _highest_first(bits: int) -> Iterator[int]:
    while bits:
        yield (highest := bits.bit_length() - 1)
        bits ^= 1 << highest


def _shape_keys(kernel: Kernel) -> list[Hashable]:
    """The keys that a kernel has in common with its small twins, and with maps that share work."""
    keys: list[Hashable] = [(kernel.rows, kernel.columns)] if _is_small(kernel) else []
    return [*keys, (kernel.rows, kernel.reads)] if _is_map(kernel) else keys


def _elements(kernel: Kernel) -> int:
    return extent(kernel.rows + kernel.columns)


def _is_map(kernel: Kernel) -> bool:
    return not (kernel.columns or kernel.loops)


def _is_small(kernel: Kernel) -> bool:
    """Whether the kernel has so little work that a second dispatch would double it."""
    is_plain = not (kernel.loops or (kernel.rows and kernel.columns))
    return is_plain and _elements(kernel) <= SMALL_ELEMENTS


def _row_scratch(kernel: Kernel, outputs: Set[int], buffers: Buffers, target: Target) -> list[int]:
    """The results for each row that only other kernels want, if they can share one binding."""
    full = {store.buffer for store in column_stores(kernel)}
    scratch = sorted(kernel.writes - outputs - full) if kernel.columns else []
    # Half is left for their alignment.
    return scratch if 2 * sum(buffers[k].nbytes for k in scratch) <= target.binding_bytes else []


def most_bindings(target: Target) -> int:
    """How many buffers a kernel may bind, by the device's limit and by ours."""
    return min(target.bindings, MAX_BINDINGS)


def _fits(kernel: Kernel, outputs: Set[int], buffers: Buffers, target: Target) -> bool:
    """Whether a merged kernel stays within the device's limits, and within ours."""
    shared = _row_scratch(kernel, outputs, buffers, target)
    writes = len(kernel.writes) - len(shared) + len({buffers[k].dtype for k in shared})
    # Should it be split, its last stage reads the states, and whatever it reads for each row.
    per_row = (load for load in kernel.loads if load.at.axes.isdisjoint(kernel.columns))
    states = state_dtypes(kernel)
    late_dtypes = {*states, *(buffers[load.buffer].dtype for load in per_row)}
    return (
        writes + max(len(kernel.reads), len(late_dtypes)) <= most_bindings(target)
        and len(kernel.nodes) <= MAX_NODES
        and len(states) <= MAX_STATES
        and len(sweeps(kernel)) <= MAX_SWEEPS
        and finishes_its_loops(kernel, target)
        and (not kernel.rowwise or holds_a_row(kernel, target))
    )


def _unions(first: Kernel, second: Kernel, buffers: Buffers) -> Iterator[Kernel]:
    """Each worthwhile way to do the work of both kernels in one."""
    if first.by_key or first.shortlist or second.by_key or second.shortlist:
        return
    if any(lookup.buffer in first.writes for lookup in second.lookups):
        return
    is_dependent = bool(first.writes & second.reads)
    is_alike = (first.rows, first.columns) == (second.rows, second.columns)
    if not is_dependent:
        are_twins = is_alike and _is_small(first) and _is_small(second)
        if union := _union(first, second) if are_twins else _sharing_their_work(first, second):
            yield union
        if not _might_share_a_pass(second, first):
            return
    # Placement chose to store any kernel without columns. And a loop may use up the iterations that
    # a software adapter allows a thread, leaving none for a second pass.
    if is_dependent and (not first.columns or second.loops or (first.loops and second.columns)):
        return
    pairs = [(first, second)]
    if not (is_dependent or is_alike):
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
    for access in host.stores if is_dependent else host.loads:
        for load in guest.loads:
            if (load.buffer, load.at.offset) == (access.buffer, access.at.offset):
                known = _matching_axes(load.at, access.at)
                if known not in tried:
                    tried.append(known)
                    if (renaming := _completed(known, host, guest)) is not None:
                        yield renaming


def _matching_axes(old: Affine, new: Affine) -> Renaming:
    """Pair each axis of `old` with one of `new` that has its size and stride."""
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


def _sharing_their_work(first: Kernel, second: Kernel) -> Kernel | None:
    """The union of two maps that are mostly the same steps, as for the two bounds of a search."""
    are_maps = _is_map(first) and _is_map(second)
    if not are_maps or (first.rows, first.reads) != (second.rows, second.reads):
        return None
    union = _union(first, second)
    return union if union and 3 * len(union.nodes) < 2 * len(first.nodes + second.nodes) else None


def _might_share_a_pass(host: Kernel, guest: Kernel) -> bool:
    """Whether `_shares_a_pass` could hold under some renaming. Many share only a scalar."""
    if _elements(host) != _elements(guest):
        return False
    shared = {axis for load in host.loads if load.buffer in guest.reads for axis in load.at.axes}
    return bool(shared) and shared >= {*host.rows, *host.columns}


def _shares_a_pass(host: Kernel, guest: Kernel) -> bool:
    """Whether the loads that both kernels make run along all the host's axes."""
    shared = {axis for load in set(host.loads) & set(guest.loads) for axis in load.at.axes}
    return shared >= {*host.rows, *host.columns} and bool(host.rows or host.columns)


def _union(host: Kernel, guest: Kernel) -> Kernel | None:
    """The host with the guest's work added. None if the guest needs another row's result."""
    held = {(store.buffer, store.at): store.value for store in host.stores}
    if any(
        load.buffer in host.writes and (load.buffer, load.at) not in held for load in guest.loads
    ):
        return None

    def swap(position: int) -> int | None:
        node = guest.nodes[position]
        return held.get((node.buffer, node.at)) if isinstance(node, Load) else None

    graph = Graph(host.nodes)
    stores = host.stores + graph.copy_stores(guest, swap)
    return replace(host, nodes=graph.nodes, stores=stores)
