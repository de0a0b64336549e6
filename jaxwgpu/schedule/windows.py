"""Restrict a kernel to a box of its axes, and to the parts of its buffers that the box touches."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.graph import Graph
from jaxwgpu.ir.nodes import Affine, Apply, Axis, Buffer, Index, Kernel, Load, Lookup, Store
from jaxwgpu.ir.plan import Program
from jaxwgpu.schedule.layout import shorten

# Loads this close together share a window, as the features of one point do.
NEAR = 16
# Within the device, each run of a window is a command of its own, and must start on a word.
MAX_RUNS = 4096

Access = Load | Lookup | Store
Group = Sequence[Load | Store]
Box = Mapping[Axis, int]
"""How far a box reaches along some axes. It covers the others whole."""


@dataclass(frozen=True)
class Window:
    """Part of a buffer, which the device holds dense."""

    buffer: int | None
    """The host's buffer, or None for one number: the value of `start`, which places the box."""
    dtype: np.dtype
    start: Affine
    """Where it begins, given the box's corner. A padded array's may lie outside the buffer."""
    shape: tuple[int, ...] = (1,)
    strides: tuple[int, ...] = (1,)
    table_bytes: int = 0
    """What it holds however small the box is, since values decide which of it is wanted."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def can_be_gathered(self, box: Box) -> bool:
        """Whether, at every corner, the device can copy this from its copy of the whole buffer."""
        *counts, length = self.shape
        steps = {axis: 1 for axis, _ in self.start.terms if axis.is_counter} | dict(box)
        moves = [steps[axis] * stride for axis, stride in self.start.terms if axis in steps]
        moves += [self.start.offset, *self.strides[:-1], length if counts else 0]
        is_in_words = all(move * self.dtype.itemsize % 4 == 0 for move in moves)
        return is_in_words and math.prod(counts) <= MAX_RUNS


def _inside(at: Affine, box: Box) -> Affine:
    """A position relative to the box's corner."""
    moving = (term for term in at.terms if not term[0].is_counter)
    terms = ((Axis(axis.name, box.get(axis, axis.size)), stride) for axis, stride in moving)
    return Affine(tuple(term for term in terms if term[0].size > 1))


def _dense(inside: Affine, run: int, slack: int) -> tuple[Affine, list[tuple[int, int]]]:
    """The position in a window, and the (size, stride) of its dimensions, the fastest first.

    `run` adjacent elements are wanted at each position. They and the gaps between them make one
    dimension for as long as that holds at most `slack` times as many.
    """
    dims, terms = [(run, 1)], []
    for axis, stride in sorted(inside.terms, key=lambda term: abs(term[1])):
        step = abs(stride)
        if not dims[1:] and step <= slack * dims[0][0]:
            dims[0] = dims[0][0] + step * (axis.size - 1), 1
        else:
            dims.append((axis.size, step))
            step = math.prod(size for size, _ in dims[:-1])
        terms.append((axis, step if stride > 0 else -step))
    position = Affine(tuple(sorted(terms)))
    return position + -position.bounds[0], dims


def _by_position(access: Load | Store) -> tuple[object, ...]:
    return access.buffer, access.at.terms, access.at.offset


def _neighbours(loads: Sequence[Load], box: Box) -> list[list[Load]]:
    """Group the loads that move together and lie close enough to share a window."""
    groups: list[list[Load]] = []
    for load in sorted(loads, key=_by_position):
        last = groups[-1][-1] if groups else None
        if last and (last.buffer, last.at.terms) == (load.buffer, load.at.terms):
            _, ((run, _), *_) = _dense(_inside(load.at, box), 1, 2)
            if load.at.offset - last.at.offset <= max(run, NEAR):
                groups[-1].append(load)
                continue
        groups.append([load])
    return groups


def _stacks(groups: Sequence[Group]) -> list[list[Group]]:
    """Stack single accesses at even distances, such as a state's fields, to share a binding."""
    stacks: list[list[Group]] = []
    for group in groups:
        layers = [*stacks[-1][-2:], group] if stacks else []
        distances = {b[0].at.offset - a[0].at.offset for a, b in itertools.pairwise(layers)}
        kinds = {(len(layer), layer[0].buffer, layer[0].at.terms) for layer in layers}
        if len(distances) == len(kinds) == len(group) == 1 and 0 not in distances:
            stacks[-1].append(group)
        else:
            stacks.append([group])
    return stacks


def find_windows(
    kernel: Kernel, box: Box, buffers: Sequence[Buffer]
) -> tuple[list[Window], dict[Access, tuple[int, Affine]]]:
    """The windows, those that are read first, and for each access its window and position there."""
    windows: list[Window] = []
    places: dict[Access, tuple[int, Affine]] = {}
    for lookup in kernel.lookups:
        inside, dtype = _inside(lookup.at, box), buffers[lookup.buffer].dtype
        position, dims = _dense(inside, lookup.reach, 2)
        shape, strides = zip(*reversed(dims), strict=True)
        start, nbytes = lookup.at + inside.bounds[0], lookup.reach * dtype.itemsize
        if (window := Window(lookup.buffer, dtype, start, shape, strides, nbytes)) not in windows:
            windows.append(window)
        places[lookup] = windows.index(window), position
    singly = [[store] for store in sorted(kernel.stores, key=_by_position)]
    for stack in (*_stacks(_neighbours(kernel.loads, box)), *_stacks(singly)):
        first, last = stack[0][0], stack[0][-1]
        inside = _inside(first.at, box)
        # A gap in a window that is written would overwrite another box's results.
        slack = 2 if isinstance(first, Load) else 1
        position, dims = _dense(inside, last.at.offset - first.at.offset + 1, slack)
        size = math.prod(size for size, _ in dims)
        for layer, group in enumerate(stack):
            for access in group:
                offset = layer * size + access.at.offset - group[0].at.offset
                places[access] = len(windows), position + offset
        if stack[1:]:
            dims.append((len(stack), stack[1][0].at.offset - first.at.offset))
        shape, strides = zip(*reversed(dims), strict=True)
        start = first.at + inside.bounds[0]
        windows.append(Window(first.buffer, buffers[first.buffer].dtype, start, shape, strides))
    return windows, places


def index_reach(index: Index, box: Box) -> int:
    """How far an index moves within a box."""
    low, high = _inside(index.at, box).bounds
    return high - low


def restrict(kernel: Kernel, box: Box, buffers: Sequence[Buffer]) -> tuple[Program, list[Window]]:
    """A program for one box, and the window that each of its buffers stands for."""
    windows, places = find_windows(kernel, box, buffers)
    graph = Graph()

    def placed(lookup: Lookup) -> Lookup:
        return Lookup(*places[lookup], lookup.index, lookup.reach, lookup.dtype)

    nodes = tuple(placed(node) if isinstance(node, Lookup) else node for node in kernel.nodes)
    kernel = replace(kernel, nodes=nodes)

    def swap(position: int) -> int | None:
        node = kernel.nodes[position]
        if isinstance(node, Load):
            return graph.add(Load(*places[node], node.dtype))
        if not isinstance(node, Index) or (node.dtype == U32 and node.at.axes.isdisjoint(box)):
            return None
        inside = _inside(node.at, box)
        windows.append(Window(None, node.dtype, node.at + inside.bounds[0]))
        local = graph.add(Index(inside + -inside.bounds[0], U32))
        local = local if node.dtype == U32 else graph.add(Apply("convert", (local,), node.dtype))
        corner = graph.add(Load(len(windows) - 1, Affine(), node.dtype))
        return graph.add(Apply("add", (local, corner), node.dtype))

    moved = graph.copy_stores(kernel, swap)
    stores = tuple(
        Store(*places[old], new.value) for old, new in zip(kernel.stores, moved, strict=True)
    )
    piece = shorten(replace(kernel, nodes=graph.nodes, stores=stores), box)
    dense = tuple(Buffer(window.size, window.dtype) for window in windows)
    inputs, outputs = tuple(sorted(piece.reads)), tuple(sorted(piece.writes))
    return Program(dense, (piece,), inputs, outputs), windows
