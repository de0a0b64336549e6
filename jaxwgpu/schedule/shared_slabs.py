"""Compute a slab once for all the kernels that want it.

A wide layer's gradient goes into three sums: for its input, its weights and its bias. Each would
compute the layer again. They become

    repeat over slabs of j:
        slab[i, j] = gradient(i, j)
        x[i, e] += sum(slab[i, j] * w[e, j])
        w[e, j] = sum(slab[i, j] * x[i, e])
        b[j] = sum(slab[i, j])
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jaxwgpu.ir.graph import Graph, count_sweeps, free_axes, needed, substitute
from jaxwgpu.ir.nodes import Affine, Axis, Kernel, Load, Lookup, Loop, extent
from jaxwgpu.ir.tiling import power_of_two
from jaxwgpu.schedule.product import MAX_THIN_SIDE, reduces_plainly
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.slabs import Slab, in_slabs, slab_of
from jaxwgpu.schedule.split import Pieces
from jaxwgpu.schedule.target import Target

# Axes of one size might correspond in any order, and no more than this many orders are tried.
MAX_ORDERS = 24

_Source = frozenset[tuple[int, int]]
"""The (buffer, offset) of each of a loop's reads. Loops that differ in this are not the same."""


@dataclass(frozen=True, eq=False)
class _User:
    """A kernel and its slab. Users of one slab have its axes in corresponding order."""

    kernel: Kernel
    slab: Slab
    sources: frozenset[_Source]

    @property
    def repeats_its_loops(self) -> bool:
        """Whether it would compute each value so often that it stores the slab even when alone."""
        elements = extent(self.kernel.rows + self.kernel.columns)
        return elements > MAX_THIN_SIDE * extent(self.slab.axes)

    def add_to(self, graph: Graph, axes: Sequence[Axis]) -> list[int]:
        """Add what computes the slab along `axes`, and return the position of each value."""
        mapping = dict(zip(self.slab.axes, map(Affine.of, axes), strict=True))
        moved = graph.copy(substitute(self.kernel, mapping).nodes, self.slab.values)
        return [moved[value] for value in self.slab.values]


class _Pending:
    """The steps that are still to be looked at, as a stack with the next one on top."""

    def __init__(self) -> None:
        self.stack: list[tuple[Any, _User | None]] = []
        self._deepest: dict[_Source, int] = {}

    def push(self, steps: Sequence[Any]) -> None:
        for step in reversed(steps):
            user, depth = _as_user(step) if isinstance(step, Kernel) else None, len(self.stack)
            for source in user.sources if user else ():
                self._deepest[source] = min(depth, self._deepest.get(source, depth))
            self.stack.append((step, user))

    def deepest_partner(self, user: _User) -> int:
        """An index in the stack below which no kernel has a loop in common with `user`."""
        return min(self._deepest[source] for source in user.sources)


def share_slabs(steps: Sequence[Any], buffers: Buffers, target: Target) -> Iterator[Any]:
    """The steps, with each group of kernels that have loops in common rewritten to share them.

    No group reaches across a step that is not a kernel.
    """
    pending, settled = _Pending(), []
    pending.push(steps)
    while pending.stack:
        step, user = pending.stack.pop()
        if user and (taken := _take_group(user, pending)):
            before, group, after = taken
            pending.push([*before, *_together(group, buffers, target), *after])
            continue
        settled.append(step)
        if not pending.stack or not isinstance(step, Kernel):
            yield from settled
            settled = []


def _as_user(kernel: Kernel) -> _User | None:
    """The kernel with its slab, if it plainly reduces loops that all change along the same axes."""
    if not (kernel.loops and kernel.columns and reduces_plainly(kernel)):
        return None
    free = free_axes(kernel)
    loops = [k for k, node in enumerate(kernel.nodes) if isinstance(node, Loop)]
    axes = tuple(axis for axis in kernel.rows + kernel.columns if axis in free[loops[0]])
    is_one_slab = all(free[k] == set(axes) for k in loops)
    if not is_one_slab or count_sweeps(kernel) != 1 or set(axes).isdisjoint(kernel.columns):
        return None

    def source(loop: int) -> _Source:
        nodes = (kernel.nodes[k] for k in needed(kernel.nodes, [loop]))
        reads = (node for node in nodes if isinstance(node, Load | Lookup))
        return frozenset((read.buffer, read.at.offset) for read in reads)

    return _User(kernel, slab_of(kernel, loops, axes), frozenset(map(source, loops)))


def _take_group(
    first: _User, pending: _Pending
) -> tuple[list[Kernel], list[_User], list[Kernel]] | None:
    """Take the users that can run beside `first` off the stack, if any can.

    The kernels between them are taken too. Returns those that can run before the group, the group,
    and those that must wait for it.
    """
    group, before, after, found = [first], [], [], None
    written, read = set(first.kernel.writes), set(first.kernel.reads)
    index, deepest = len(pending.stack) - 1, pending.deepest_partner(first)
    while index >= deepest and isinstance(kernel := pending.stack[index][0], Kernel):
        user, index = pending.stack[index][1], index - 1
        if kernel.buffers & written or kernel.writes & read:
            after.append(kernel)
        elif user and (user := _aligned(user, group)):
            group.append(user)
            deepest = min(deepest, pending.deepest_partner(user))
            found = index + 1, len(before), len(after)
        else:
            before.append(kernel)
            continue
        written |= kernel.writes
        read |= kernel.reads
    if not found:
        return None
    last_member, count_before, count_after = found
    del pending.stack[last_member:]
    return before[:count_before], group, after[:count_after]


def _aligned(user: _User, group: Sequence[_User]) -> _User | None:
    """`user`, in an order of its axes in which it gains from joining the group, if there is one."""
    if all(user.sources.isdisjoint(member.sources) for member in group):
        return None
    orders = itertools.islice(_orders(user.slab.axes, group[0].slab.axes), MAX_ORDERS)
    candidates = (replace(user, slab=replace(user.slab, axes=order)) for order in orders)
    return next((candidate for candidate in candidates if _gains(candidate, group)), None)


def _gains(user: _User, group: Sequence[_User]) -> bool:
    """Whether `user` or the group has all the other's loops, and sharing stores nothing extra."""
    graph, axes = Graph(), group[0].slab.axes
    values = {member: set(member.add_to(graph, axes)) for member in (*group, user)}
    nodes = graph.nodes

    def loops_of(members: Iterable[_User]) -> set[int]:
        wanted = needed(nodes, (value for member in members for value in values[member]))
        return {k for k in wanted if isinstance(nodes[k], Loop)}

    ours, theirs = loops_of([user]), loops_of(group)
    stored = {value for member in values if member.repeats_its_loops for value in values[member]}
    return (ours <= theirs or theirs <= ours) and all(map(stored.issuperset, values.values()))


def _orders(axes: Sequence[Axis], like: Sequence[Axis]) -> Iterator[tuple[Axis, ...]]:
    """Each order of `axes` in which they have the same sizes as `like`."""
    choices = ([axis for axis in axes if axis.size == other.size] for other in like)
    orders = itertools.product(*choices) if len(axes) == len(like) else ()
    return (order for order in orders if len(set(order)) == len(axes))


def _together(users: Sequence[_User], buffers: Buffers, target: Target) -> Pieces:
    """One kernel that stores the users' slab, and then the users, which load it.

    A slab that is too large is cut along one axis. Its parts then come here again.
    """
    graph, axes = Graph(), users[0].slab.axes
    wanted = [user.add_to(graph, axes) for user in users]
    dtypes = (dtype for user in users for dtype in user.slab.values.values())
    slab = Slab(axes, dict(zip(itertools.chain(*wanted), dtypes, strict=True)))
    if slab.nbytes > target.scratch_budget:
        which, length = _choose_cut(users, target.scratch_budget * extent(axes) // slab.nbytes)
        return in_slabs([(user.kernel, user.slab.axes[which]) for user in users], length, buffers)
    places = buffers.new_fields(extent(axes), list(slab.values.values()))
    place_of = dict(zip(slab.values, places, strict=True))
    consumers = (
        user.slab.consumer(user.kernel, [place_of[value] for value in values])
        for user, values in zip(users, wanted, strict=True)
    )
    return [slab.producer(Kernel(axes, (), graph.nodes, ()), places), *consumers]


def _choose_cut(users: Sequence[_User], room: int) -> tuple[int, int]:
    """Which axis to cut so as to leave `room` elements, and to what length.

    One that no kernel sums over comes first. Otherwise a square suits the products on both sides.
    """
    sizes = [axis.size for axis in users[0].slab.axes]
    dims = range(len(sizes))
    batch = [k for k in dims if all(user.slab.axes[k] in user.kernel.rows for user in users)]
    which = max(batch or dims, key=lambda k: sizes[k])
    least = 1 if batch else min(math.isqrt(room), sizes[which] // 2)
    length = max(least, room * sizes[which] // math.prod(sizes))
    return which, power_of_two(length, length)
