"""Reshape reductions over sliding windows that have too few channels to be products.

Such are a depthwise convolution, a filter of one channel, and a window over several axes. Each
thread takes a few neighbouring results, and writes out the taps along the same axis. Their windows
overlap, so what it loads for one serves the others from registers:

    for j:   a, b, c, d = x[i : i + 4, j]
             out[i]     += w[0, j] * a + w[1, j] * b + w[2, j] * c
             out[i + 1] += w[0, j] * b + w[1, j] * c + w[2, j] * d

Neighbouring threads lie along the fastest axis, so the cache gives them the rest of their halo.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from jaxwgpu.ir.graph import Graph, column_stores, side_by_side, state_dtypes, substitute, sweeps
from jaxwgpu.ir.nodes import Affine, Axis, Field, Kernel, Load, Loop, Store, ceil_div, extent
from jaxwgpu.schedule.blocks import find_product
from jaxwgpu.schedule.cost import element_cost
from jaxwgpu.schedule.merge import MAX_STATES
from jaxwgpu.schedule.pairs import unroll
from jaxwgpu.schedule.product import MAX_THIN_SIDE, reduces_plainly
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import peel
from jaxwgpu.schedule.target import SOFTWARE_ITERATIONS, Target
from jaxwgpu.schedule.tuning import WAVE

# A thread takes at most this many neighbouring results, and this many sums with any thin axes.
MAX_NEIGHBOURS, MAX_SUMS = 8, 16
# FXC takes 9 s over that many neighbouring taps of a long filter's gradient.
SLOW_COMPILER_NEIGHBOURS = 2
# It takes fewer if that would leave a large GPU fewer threads than this.
BUSY_THREADS = 2**16
# The terms that it writes out for all of them. Other taps are a loop.
MAX_TERMS, SLOW_COMPILER_TERMS = 256, 48
# Each of those along the sliding axis takes registers for a weight and an element.
MAX_WRITTEN_TAPS = 32
# Without weights, neighbours share their sums along the other axes too, so terms cost less.
UNWEIGHTED_TERMS_PER_TERM = 2
# Neighbouring threads may read this far apart. Further, each takes a line of the cache.
MAX_THREAD_STRIDE = 8
# A thread loops over at most this many taps, and over few if the threads are few.
MAX_ITERATIONS, FEW_TAPS = SOFTWARE_ITERATIONS // 8, 256
# A filter's gradient may store this many partial sums, or twice the elements of its input.
MAX_PARTIAL_SUMS = 2**22

Point = Mapping[Axis, Affine]
Pairs = Sequence[tuple[Axis, Axis]]
"""Each is a row axis, and a column axis that slides along it."""


class _Run(NamedTuple):
    """Some steps along an axis: each of `offsets`, from each value of `start`."""

    start: Affine
    offsets: range


def slide(kernel: Kernel, buffers: Buffers, target: Target) -> list[Kernel] | None:
    """Kernels that do the same work with fewer loads, if it reads overlapping windows."""
    if not (kernel.columns and kernel.rows and kernel.loads) or kernel.loops:
        return None
    load = max(kernel.loads, key=lambda load: extent(load.at.axes))
    pairs = itertools.product(kernel.rows, kernel.columns)
    if not (pairs := [pair for pair in pairs if _overlap(load, *pair)]):
        return None
    is_plain = reduces_plainly(kernel) and len(sweeps(kernel)) == 1 and not column_stores(kernel)
    if not is_plain or find_product(kernel, target):
        return None
    if extent(kernel.columns) > FEW_TAPS and extent(kernel.rows) < BUSY_THREADS:
        return _in_partial_sums(kernel, load, pairs, buffers, target)
    fastest = min(kernel.rows, key=functools.partial(_stride, load))
    is_coalesced = _stride(load, fastest) <= MAX_THREAD_STRIDE
    return _as_maps(kernel, load, pairs, fastest, target) if is_coalesced else None


def _stride(load: Load, axis: Axis) -> float:
    return abs(load.at.stride(axis)) or float("inf")


def _overlap(load: Load, row: Axis, column: Axis) -> bool:
    """Whether steps along the two axes reach some of the same elements."""
    fine, coarse = sorted((row, column), key=functools.partial(_stride, load))
    return _stride(load, coarse) < _stride(load, fine) * (fine.size - 1) + 1 < float("inf")


def _in_partial_sums(
    kernel: Kernel, load: Load, pairs: Pairs, buffers: Buffers, target: Target
) -> list[Kernel] | None:
    """The gradient of a filter, which has few results, as sums that are enough for many threads.

    Each runs down one line of an image. With only one axis, a few taps share their loads.
    """
    row, column = max(pairs, key=lambda pair: _stride(load, pair[1]))
    if not pairs[1:]:
        is_unrolled = len(state_dtypes(kernel)) > 1 or row.size > column.size
        most = SLOW_COMPILER_NEIGHBOURS if target.compiles_slowly else MAX_NEIGHBOURS
        return None if is_unrolled else unroll(kernel, row, min(row.size, most))
    others = tuple(axis for axis in kernel.columns if axis != column)
    is_small = extent(kernel.rows + others) <= max(2 * buffers[load.buffer].size, MAX_PARTIAL_SUMS)
    return peel(kernel, others, buffers) if is_small and others else None


def _as_maps(
    kernel: Kernel, load: Load, pairs: Pairs, fastest: Axis, target: Target
) -> list[Kernel] | None:
    """Maps in which each thread reduces all the taps of some neighbouring results."""
    slower = [pair for pair in pairs if pair[0] != fastest]
    row, column = max(slower or pairs, key=lambda pair: (min(x.size for x in pair), pair[0].size))
    # Along the fastest axis, a thread's neighbours are a wave apart, as in the rows of an image.
    pitch = 1 if slower else WAVE
    thin = [x for x in kernel.rows if x.size <= MAX_THIN_SIDE and x not in load.at.axes][:1]
    terms = SLOW_COMPILER_TERMS if target.compiles_slowly else MAX_TERMS
    is_weighted = any(
        other.at.axes != load.at.axes and other.at.axes & set(kernel.columns)
        for other in kernel.loads
    )
    terms = terms * (1 if is_weighted else UNWEIGHTED_TERMS_PER_TERM) // extent(thin)
    terms = max(1, terms // ceil_div(element_cost(kernel), WAVE))

    most = min(MAX_NEIGHBOURS, MAX_SUMS // extent(thin), MAX_STATES // len(state_dtypes(kernel)))
    most = min(most, row.size // pitch, max(1, terms // min(column.size, MAX_NEIGHBOURS)))
    most = max(1, min(most, extent(kernel.rows) // (1 if target.software else BUSY_THREADS)))
    count = next((n for n in range(most, most // 2, -1) if row.size % (n * pitch) == 0), most)

    written = min(max(1, column.size // pitch), max(1, terms // count), MAX_WRITTEN_TAPS)
    taps = [_runs(column, written, pitch, prefix="k")]
    room = terms // (count * written)
    for axis in (axis for axis in reversed(kernel.columns) if axis != column):
        fits, room = axis.size <= room, room // axis.size
        taps.append([_Run(Affine(), range(axis.size)) if fits else _Run(Affine.of(axis), range(1))])
    axes = [column, *(axis for axis in reversed(kernel.columns) if axis != column)]
    boxes = [dict(zip(axes, runs, strict=True)) for runs in itertools.product(*taps)]
    if sum(extent(_loop_axes(box)) for box in boxes) > MAX_ITERATIONS:
        return None
    whole = {axis: _Run(Affine(), range(axis.size)) for axis in thin}
    return [
        _map(kernel, {row: run, **whole}, boxes) for run in _runs(row, count, pitch, prefix="r")
    ]


def _runs(axis: Axis, count: int, pitch: int, prefix: str) -> list[_Run]:
    """Runs that cover an axis, with `count` steps of `pitch` written out, and then what is left."""
    runs, done = [], 0
    for steps in (count, axis.size % (count * pitch) // pitch):
        if steps and (blocks := (axis.size - done) // (steps * pitch)):
            block, lane = (
                Axis(f"{prefix}{x}{len(runs)}", n) for x, n in [("b", blocks), ("l", pitch)]
            )
            start = Affine.of(block) * (steps * pitch) + Affine.of(lane) + done
            runs.append(_Run(start, range(0, steps * pitch, pitch)))
            done += blocks * steps * pitch
    if done < axis.size:
        runs.append(_Run(Affine.of(Axis(f"{prefix}e", axis.size - done)) + done, range(1)))
    return runs


def _loop_axes(box: Mapping[Axis, _Run]) -> tuple[Axis, ...]:
    return tuple(axis for run in [*box.values()][::-1] for axis, _ in run.start.terms)


def _points(box: Mapping[Axis, _Run]) -> Iterator[Point]:
    for offsets in itertools.product(*(run.offsets for run in box.values())):
        yield {axis: run.start + k for (axis, run), k in zip(box.items(), offsets, strict=True)}


def _map(
    kernel: Kernel, results: Mapping[Axis, _Run], boxes: Sequence[Mapping[Axis, _Run]]
) -> Kernel:
    """A map over some of the kernel's results, which reduces the taps of each box in turn."""
    graph, reduces, points = Graph(), sweeps(kernel)[0], list(_points(results))
    monoid = side_by_side([reduce.monoid for reduce in reduces.values()])
    args = [arg for reduce in reduces.values() for arg in reduce.args]
    merge = functools.partial(graph.merge, monoid)

    def written_out(point: Point, runs: Sequence[tuple[Axis, _Run]]) -> Sequence[int]:
        if not runs:
            moved = graph.copy(substitute(kernel, point).nodes, args)
            return [moved[arg] for arg in args]
        (axis, run), *rest = runs
        return functools.reduce(
            merge, (written_out({**point, axis: run.start + k}, rest) for k in run.offsets)
        )

    totals: list[Sequence[int]] = []
    for box in boxes:
        states: list[Sequence[int]] = [written_out(point, list(box.items())) for point in points]
        if axes := _loop_axes(box):  # One loop for all, so that they share its loads.
            loop = Loop(side_by_side([monoid] * len(points)), sum(map(tuple, states), ()), axes)
            fields = iter(graph.fields(loop))
            states = [list(itertools.islice(fields, len(args))) for _ in points]
        totals = list(map(merge, totals, states)) if totals else states

    starts = itertools.accumulate((len(reduce.args) for reduce in reduces.values()), initial=0)
    firsts = dict(zip(reduces, starts, strict=False))
    stores: list[Store] = []
    for point, total in zip(points, totals, strict=True):
        here = substitute(kernel, point)
        fields = {
            k: total[firsts[x.of] + x.position]
            for k, x in enumerate(here.nodes)
            if isinstance(x, Field)
        }
        moved = graph.copy(
            here.nodes, (store.value for store in here.stores), fields.get, known=fields
        )
        stores += [replace(store, value=moved[store.value]) for store in here.stores]
    rows = (*(axis for axis in kernel.rows if axis not in results), *_loop_axes(results))
    return Kernel(rows, (), graph.nodes, tuple(stores))
