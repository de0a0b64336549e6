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

from jaxwgpu.ir.flow import Repeat
from jaxwgpu.ir.graph import Graph, count_sweeps, free_axes, needed, substitute
from jaxwgpu.ir.nodes import Affine, Axis, Kernel, Loop, extent
from jaxwgpu.ir.tiling import power_of_two
from jaxwgpu.schedule.product import MAX_THIN_SIDE
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.slabs import Slab, in_slabs, slab_of
from jaxwgpu.schedule.target import Target

# Axes of one size might correspond in any order, and no more than this many orders are tried.
MAX_ORDERS = 24


@dataclass(frozen=True, eq=False)
class _User:
    """A kernel and its slab. Users of one slab have its axes in corresponding order."""

    kernel: Kernel
    slab: Slab

    @property
    def repeats_its_loops(self) -> bool:
        own = self.kernel.rows + self.kernel.columns
        return extent(own) > MAX_THIN_SIDE * extent(self.slab.axes)

    def add_to(self, graph: Graph, axes: Sequence[Axis]) -> list[int]:
        """Add what computes the slab along `axes`, and return the position of each value."""
        mapping = dict(zip(self.slab.axes, map(Affine.of, axes), strict=True))
        moved = graph.copy(substitute(self.kernel, mapping).nodes, self.slab.values)
        return [moved[value] for value in self.slab.values]


def share_a_slab(
    run: Sequence[Kernel], buffers: Buffers, target: Target
) -> list[Kernel | Repeat] | None:
    """What should run in place of `run`, if several of its kernels have loops in common."""
    users = {k: user for k, kernel in enumerate(run) if (user := _as_user(kernel))}
    for first in users:
        group, waiting = _gather(run, users, first)
        if len(group) > 1:
            ready = [own for k, own in enumerate(run[: max(group)]) if k not in {*group, *waiting}]
            later = [own for k, own in enumerate(run) if k in waiting or k > max(group)]
            return [*ready, *_together(list(group.values()), buffers, target), *later]
    return None


def _as_user(kernel: Kernel) -> _User | None:
    """Only of a plain reduction, all of whose loops change along the same axes."""
    if not kernel.loops or kernel.by_key or kernel.rowwise or kernel.shortlist:
        return None
    free = free_axes(kernel)
    loops = [k for k, node in enumerate(kernel.nodes) if isinstance(node, Loop)]
    axes = tuple(axis for axis in kernel.rows + kernel.columns if axis in free[loops[0]])
    if count_sweeps(kernel) != 1 or any(free[k] != set(axes) for k in loops):
        return None
    return _User(kernel, slab_of(kernel, loops, axes)) if set(axes) & set(kernel.columns) else None


def _gather(
    run: Sequence[Kernel], users: dict[int, _User], first: int
) -> tuple[dict[int, _User], set[int]]:
    """The users that can run beside the `first`, and the kernels that must wait for any of them."""
    group, waiting = {first: users[first]}, set[int]()
    written, read = set(run[first].writes), set(run[first].reads)
    for k, kernel in enumerate(run[first + 1 :], first + 1):
        if kernel.buffers & written or kernel.writes & read:
            waiting.add(k)
        elif k in users and (user := _aligned(users[k], list(group.values()))):
            group[k] = user
        else:
            continue
        written |= kernel.writes
        read |= kernel.reads
    return group, waiting


def _aligned(user: _User, group: Sequence[_User]) -> _User | None:
    """`user`, in an order of its axes in which it gains from joining the group, if there is one."""
    orders = itertools.islice(_orders(user.slab.axes, group[0].slab.axes), MAX_ORDERS)
    turned = (_User(user.kernel, replace(user.slab, axes=order)) for order in orders)
    return next((own for own in turned if _gains(own, group)), None)


def _gains(user: _User, group: Sequence[_User]) -> bool:
    """Whether one side has all the loops, and nothing is stored that would not be in any case."""
    graph, axes = Graph(), group[0].slab.axes
    values = {own: set(own.add_to(graph, axes)) for own in (*group, user)}
    nodes = graph.nodes

    def loops_of(users: Iterable[_User]) -> set[int]:
        wanted = needed(nodes, (value for own in users for value in values[own]))
        return {k for k in wanted if isinstance(nodes[k], Loop)}

    ours, theirs = loops_of([user]), loops_of(group)
    stored = {value for own in values if own.repeats_its_loops for value in values[own]}
    return (ours <= theirs or theirs <= ours) and all(own <= stored for own in values.values())


def _orders(own: Sequence[Axis], like: Sequence[Axis]) -> Iterator[tuple[Axis, ...]]:
    choices = ([axis for axis in own if axis.size == other.size] for other in like)
    orders = itertools.product(*choices) if len(own) == len(like) else ()
    return (order for order in orders if len(set(order)) == len(own))


def _together(users: Sequence[_User], buffers: Buffers, target: Target) -> list[Kernel | Repeat]:
    """A slab that is too large is cut along one axis. Its parts then come here again."""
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
