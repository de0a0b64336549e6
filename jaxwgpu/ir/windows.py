"""Reductions over sliding windows, along one dimension after another.

A long window is the end of one block and the start of the next, so two prefixes give all windows,
whatever their length (van Herk, Gil and Werman). Nothing is subtracted, so an infinity or a large
element reaches only the windows that hold it.

    elements   a b c | d e f        the window (b c d) is the suffix (b c) and the prefix (d)
"""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxwgpu.ir.nodes import Affine, Axis, Monoid, ceil_div
from jaxwgpu.ir.prefixes import end_to_end, in_blocks, prefix
from jaxwgpu.ir.reducer import State, identity_of, merged
from jaxwgpu.ir.tensors import (
    Shape,
    along,
    coordinate,
    gather,
    number,
    padded,
    reduce,
    replaced,
    windows_of,
)

# A window this short is written out, for about the cost of the two prefixes.
MAX_WRITTEN_OUT = 24
# Windows that read each element no more often than this are a plain reduction.
MAX_OVERLAP = 8
# A window over several axes takes one pass for them all if it has no more elements than this.
MAX_AT_ONCE = 64


class Window(NamedTuple):
    """The sliding windows along one dimension."""

    size: int
    stride: int
    places: int
    """How many windows there are."""
    low: int = 0
    """The padding before the first element, which may be negative."""
    dilation: int = 1
    base_dilation: int = 1

    @property
    def reach(self) -> int:
        """The number of elements from the start of the first window to the end of the last."""
        return (self.places - 1) * self.stride + (self.size - 1) * self.dilation + 1

    def is_trivial(self, length: int) -> bool:
        return self == Window(1, 1, length, 0, self.dilation, 1)


def windowed(monoid: Monoid, state: State, shape: Shape, windows: Sequence[Window]) -> State:
    """Merge the states of an array of `shape` within each window. Padding is the identity."""
    moving = [dim for dim, window in enumerate(windows) if not window.is_trivial(shape[dim])]
    compact = np.broadcast_shapes(*(x.shape for x in state))
    expanded = tuple(shape[dim] if dim in moving else size for dim, size in enumerate(compact))
    state = [x.broadcast_to(expanded) for x in state]
    if _is_short_over_several_axes([windows[dim] for dim in moving]):
        return _all_at_once(monoid, state, {dim: windows[dim] for dim in moving})
    for dim in reversed(moving):
        state = _along_one(monoid, state, dim, windows[dim])
    return state


def _is_short_over_several_axes(windows: Sequence[Window]) -> bool:
    overlapping = sum(window.size > window.stride for window in windows)
    is_short = math.prod(window.size for window in windows) <= MAX_AT_ONCE
    return overlapping > 1 and is_short and all(window.base_dilation == 1 for window in windows)


def _all_at_once(monoid: Monoid, state: State, windows: Mapping[int, Window]) -> State:
    """One reduction over all the windows' axes, which stores nothing between them."""
    sizes = [windows[k].places if k in windows else n for k, n in enumerate(state[0].shape)]
    rank, sizes = len(sizes), sizes + [window.size for window in windows.values()]
    axes = [Axis(str(k), size) for k, size in enumerate(sizes)]
    point = list(map(Affine.of, axes[:rank]))
    for (dim, window), tap in zip(windows.items(), axes[rank:], strict=True):
        point[dim] = point[dim] * window.stride + Affine.of(tap) * window.dilation + -window.low
    pairs = zip(state, identity_of(monoid), strict=True)
    terms = [
        windows_of(x, axes, point, fill, is_array=False).broadcast_to(tuple(sizes))
        for x, fill in pairs
    ]
    return [x.reshape(x.shape[:rank]) for x in reduce(monoid, terms, range(rank, len(axes)))]


def _along_one(monoid: Monoid, state: State, dim: int, window: Window) -> State:
    size, stride, count, low, dilation, base_dilation = window
    pairs = zip(state, identity_of(monoid), strict=True)
    state = [padded(x, dim, window.reach, fill, low, base_dilation - 1) for x, fill in pairs]
    if size <= MAX_WRITTEN_OUT:
        shifted = ([along(x, dim, count, k * dilation, stride) for x in state] for k in range(size))
        return functools.reduce(functools.partial(merged, monoid), shifted)
    if size * count <= MAX_OVERLAP * window.reach:
        shape = replaced(state[0].shape, dim, count, size)
        place = [coordinate(shape, k) for k in range(len(shape))]
        place[dim : dim + 2] = [place[dim] * number(stride) + place[dim + 1] * number(dilation)]
        totals = reduce(monoid, [gather(x, place) for x in state], [dim + 1])
        return [end_to_end(x, dim, count) for x in totals]
    # Elements a dilation apart become neighbours along `dim`.
    apart = _by_prefixes(monoid, in_blocks(state, identity_of(monoid), dim, dilation), dim, size)
    joined = (end_to_end(x, dim, x.shape[dim] * dilation) for x in apart)
    return [along(x, dim, count, 0, stride) for x in joined]


def _by_prefixes(monoid: Monoid, state: State, dim: int, size: int) -> State:
    """The window of `size` that starts at each place, as the merge of a suffix and a prefix."""
    count, fills = state[0].shape[dim] - size + 1, identity_of(monoid)
    block = size - 1  # So that every window reaches into the next.
    length = ceil_div(count, block) * block

    def prefixes(start: int, *, is_reversed: bool) -> State:
        moved = [padded(x, dim, length, fill, -start) for x, fill in zip(state, fills, strict=True)]
        blocks = in_blocks(moved, fills, dim, block)
        running = prefix(monoid, blocks, dim + 1, is_reversed=is_reversed)
        return [end_to_end(x, dim, count) for x in running]

    return merged(monoid, prefixes(0, is_reversed=True), prefixes(block, is_reversed=False))
