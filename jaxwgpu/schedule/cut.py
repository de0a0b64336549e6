"""Cut lazy tensors into kernels: one for each output, and one for each thing that is stored.

A tensor is lowered by asking for its element at a symbolic index, so views cost nothing.
"""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.graph import Graph
from jaxwgpu.ir.nodes import Affine, Apply, Axis, Kernel, Loop, Program, Reduce, ReduceByKey, Store
from jaxwgpu.ir.points import Point, affine_at, follow, source_point
from jaxwgpu.ir.tensors import (
    Computation,
    Constant,
    Elementwise,
    Gather,
    Grouping,
    Input,
    Iota,
    Reduced,
    Reduction,
    Reshape,
    Slice,
    Tensor,
    View,
)
from jaxwgpu.schedule.factors import Factors, unflatten
from jaxwgpu.schedule.limits import Limits
from jaxwgpu.schedule.placement import Item, Placement, place
from jaxwgpu.schedule.positions import Positions
from jaxwgpu.schedule.scratch import Buffers

Place = tuple[int, int]
"""A buffer, and an offset into it."""
Walk = Generator[tuple[Tensor, Point], int, int]
"""Yields the elements that it needs, is sent their nodes, and returns its own."""


class _StartAgain(Exception):
    """A kernel must be built again, with its axes factored anew or after storing `tensor`."""

    def __init__(self, tensor: Tensor | None) -> None:
        self.tensor = tensor


def cut(computation: Computation, limits: Limits) -> Program:
    buffers = Buffers(computation.inputs)
    tensors = [tensor for tensor, _ in computation.outputs]
    outputs = [buffers.new(tensor.size, dtype) for tensor, dtype in computation.outputs]
    placement = place(tensors, limits)
    stored: dict[Item, Sequence[Place]] = {}
    kernels: list[Kernel] = []
    wanted = [*((item, None) for item in placement.stored), *zip(tensors, outputs, strict=True)]
    pending = [(item, output, Factors()) for item, output in reversed(wanted)]
    while pending:
        item, output, factors = pending[-1]
        try:
            kernel, places = _Builder(placement, stored, buffers, factors).build(item, output)
        except _StartAgain as again:
            if again.tensor is not None:
                pending.append((again.tensor, None, Factors()))
            continue
        pending.pop()
        kernels.append(kernel)
        if output is None:
            stored[item] = places
    read = {buffer for kernel in kernels for buffer in kernel.reads}
    inputs = tuple(k for k in range(len(computation.inputs)) if k in read)
    return Program(tuple(buffers), tuple(kernels), inputs, tuple(outputs))


class _Builder:
    def __init__(
        self,
        placement: Placement,
        stored: dict[Item, Sequence[Place]],
        buffers: Buffers,
        factors: Factors,
    ) -> None:
        self._placement, self._stored = placement, stored
        self._buffers, self._factors = buffers, factors
        self._graph = Graph()
        self._positions = Positions(self._graph)
        self._lowered: dict[tuple[Tensor, Point], int] = {}
        self._is_padded = False

    def build(self, item: Item, output: int | None) -> tuple[Kernel, Sequence[Place]]:
        """The kernel that stores `item`, in the buffer `output` or else in new ones."""
        args, reduced = (item.args, item.dims) if isinstance(item, Reduction) else ((item,), ())
        axes = [self._factors.axes(f"d{dim}", size) for dim, size in enumerate(args[0].shape)]
        index, kept = tuple(map(Affine.dense, axes)), dict(enumerate(axes))
        rows = tuple(axis for dim, own in enumerate(axes) if dim not in reduced for axis in own)
        columns = tuple(axis for dim in reduced for axis in axes[dim])
        values = [self._lower(arg, index) for arg in args]
        kept |= {dim: [] for dim in reduced}
        if isinstance(item, Grouping):
            key, axis = self._lower(item.key, index), Axis("key", item.count)
            values = self._graph.fields(ReduceByKey(item.monoid, tuple(values), key, axis, item.op))
            kept[item.dims[0]] = [axis]
        elif isinstance(item, Reduction):
            values = self._graph.fields(Reduce(item.monoid, tuple(values)))
        at = Affine.dense([axis for own in kept.values() for axis in own])
        dtypes = [arg.dtype for arg in args]
        size = at.bounds[1] + 1
        places = self._buffers.new_fields(size, dtypes) if output is None else [(output, 0)]
        stores = tuple(
            Store(buffer, at + offset, value)
            for value, (buffer, offset) in zip(values, places, strict=True)
        )
        return Kernel(rows, columns, self._graph.nodes, stores), places

    def _lower(self, tensor: Tensor, index: Point) -> int:
        """Walk the graph on a stack of our own: a long chain would overflow Python's."""
        stack = [((tensor, index), self._element(tensor, index))]
        node: int | None = None
        while stack:
            key, walk = stack[-1]
            try:
                wanted = next(walk) if node is None else walk.send(node)
            except StopIteration as done:
                node = self._lowered[key] = done.value
                stack.pop()
            else:
                node = self._lowered.get(wanted)
                if node is None:
                    stack.append((wanted, self._element(*wanted)))
        return self._lowered[tensor, index]

    def _element(self, tensor: Tensor, index: Point) -> Walk:
        if where := self._place_of(tensor):
            return self._load(tensor, index, where)
        match tensor:
            case Constant():
                return self._graph.add(tensor.const)
            case Iota():
                return self._positions.value(index[tensor.dim], tensor.dtype)
            case Elementwise(op="select", args=(flag, *cases)) if known := _value_at(flag, index):
                chosen = cases[1 - known.offset]
                return (yield chosen, follow(chosen, index))
            case Elementwise():
                args = []
                for arg in tensor.args:
                    args.append((yield arg, follow(arg, index)))
                return self._graph.add(Apply(tensor.op, tuple(args), tensor.dtype))
            case View(source=source) | Slice(source=source) | Reshape(source=source):
                inner = source_point(tensor, index)
                inner = self._unflatten(tensor, index) if inner is None else inner
                self._is_padded |= not all(map(_is_within, inner, source.shape))
                return (yield source, inner)
            case Gather(source=source):
                place = []
                for own, size in zip(tensor.indices, source.shape, strict=True):
                    at = _value_at(own, index)
                    if at is None or not _is_within(at, size):
                        at = self._positions.of((yield own, follow(own, index)), size)
                    place.append(at)
                return (yield source, tuple(place))
            case _:
                assert isinstance(tensor, Reduced)
                return (yield from self._inlined(tensor, index))

    def _place_of(self, tensor: Tensor) -> Place | None:
        if isinstance(tensor, Input):
            return tensor.position, 0
        if tensor in self._stored:
            return self._stored[tensor][0]
        if isinstance(tensor, Reduced) and tensor.reduction in self._stored:
            return self._stored[tensor.reduction][tensor.position]
        return self._place_of(tensor.source) if isinstance(tensor, Reshape) else None

    def _load(self, tensor: Tensor, index: Point, where: Place) -> int:
        at = Affine.row_major(index, tensor.shape)
        may_overrun = self._is_padded and not _is_within(at, tensor.size)
        return self._positions.load(where[0], at + where[1], tensor.dtype, may_overrun=may_overrun)

    def _unflatten(self, reshape: View | Slice | Reshape, index: Point) -> Point:
        source, flat = reshape.source, Affine.row_major(index, reshape.shape)
        if (inner := unflatten(flat, source.shape)) is not None:
            return inner
        if not self._positions.is_computed(flat):
            raise _StartAgain(None if self._factors.refine(flat, source.shape) else source)
        if source.size >= 2**32:
            raise _StartAgain(source)
        return self._positions.unflatten(flat, source.shape)

    def _inlined(self, tensor: Reduced, index: Point) -> Walk:
        reduction = tensor.reduction
        sizes = [reduction.args[0].shape[dim] for dim in reduction.dims]

        def state_at(point: Sequence[Affine]) -> Generator[tuple[Tensor, Point], int, list[int]]:
            own = dict(zip(reduction.dims, point, strict=True))
            state = []
            for arg in reduction.args:
                state.append((yield arg, tuple(own.get(dim, at) for dim, at in enumerate(index))))
            return state

        if reduction in self._placement.looped:
            # A loop's axes are named apart from those of any loop within it.
            name = "k" * self._placement.looped[reduction]
            axes = [self._factors.axes(f"{name}{k}", size) for k, size in enumerate(sizes)]
            state = yield from state_at([Affine.dense(own) for own in axes])
            loop = Loop(reduction.monoid, tuple(state), tuple(axis for own in axes for axis in own))
            return self._graph.fields(loop)[tensor.position]
        total: list[int] = []
        if [dtype.kind for dtype in reduction.monoid.dtypes] == ["f"]:
            # Every term then has a sum to be fused into, which leaves the driver no choice of one.
            total = [self._graph.add(replace(reduction.monoid.identity[0], opaque=True))]
        for point in np.ndindex(*sizes):
            state = yield from state_at([Affine((), k) for k in point])
            total = self._graph.merge(reduction.monoid, total, state) if total else state
        return total[tensor.position]


def _is_within(at: Affine, size: int) -> bool:
    low, high = at.bounds
    return low >= 0 and high < size


def _value_at(operand: Tensor, index: Point) -> Affine | None:
    return affine_at(operand, follow(operand, index))
