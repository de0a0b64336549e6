"""Cut lazy tensors into kernels.

A tensor is lowered by asking for its element at a symbolic index, so views cost nothing. The
first reduction that a kernel meets fixes its rows and columns. Every reduction of the same
rows and columns joins it; any other gets a kernel and a buffer of its own.
"""

import math
from collections.abc import Generator, Sequence

from jaxwgpu.ir.graph import Graph
from jaxwgpu.ir.nodes import Affine, Apply, Axis, Index, Kernel, Load, Program, Reduce, Store
from jaxwgpu.ir.tensors import (
    Computation,
    Constant,
    Elementwise,
    Input,
    Iota,
    Reduced,
    Reduction,
    Reshape,
    Shape,
    Tensor,
    View,
)
from jaxwgpu.schedule.scratch import Buffers

Point = tuple[Affine, ...]
Place = tuple[int, int]
"""A buffer, and an offset into it."""
Steps = Generator[tuple[Tensor, Point], int, int]
"""Yields the elements that it needs, is sent their nodes, and returns its own."""


def cut(computation: Computation) -> Program:
    cutter = _Cutter(Buffers(computation.inputs))
    outputs = [cutter.buffers.new(tensor.size, dtype) for tensor, dtype in computation.outputs]
    for (tensor, _), buffer in zip(computation.outputs, outputs, strict=True):
        cutter.add_kernel([tensor], [(buffer, 0)])
    read = {buffer for kernel in cutter.kernels for buffer in kernel.reads}
    inputs = tuple(k for k in range(len(computation.inputs)) if k in read)
    return Program(tuple(cutter.buffers), tuple(cutter.kernels), inputs, tuple(outputs))


class _Cutter:
    def __init__(self, buffers: Buffers) -> None:
        self.buffers = buffers
        self.kernels: list[Kernel] = []
        self._stored: dict[Tensor | Reduction, list[Place]] = {}

    def add_kernel(self, tensors: Sequence[Tensor], places: Sequence[Place]) -> None:
        """Store `tensors`, which have one shape, after whatever they need."""
        kernel = _KernelBuilder(self, tensors[0].shape).build(tensors, places)
        self.kernels.append(kernel)

    def stored(self, key: Tensor | Reduction, tensors: Sequence[Tensor]) -> list[Place]:
        if key not in self._stored:
            places = self.buffers.new_fields(tensors[0].size, [tensor.dtype for tensor in tensors])
            self.add_kernel(tensors, places)
            self._stored[key] = places
        return self._stored[key]


class _KernelBuilder:
    def __init__(self, cutter: _Cutter, shape: Shape) -> None:
        self._cutter = cutter
        self._graph = Graph()
        self._axes = [Axis(f"d{dim}", size) for dim, size in enumerate(shape)]
        self._rows = tuple(axis for axis in self._axes if axis.size > 1)
        self._columns: tuple[Axis, ...] = ()
        self._lowered: dict[tuple[Tensor, Point], int] = {}

    def build(self, tensors: Sequence[Tensor], places: Sequence[Place]) -> Kernel:
        index = tuple(map(Affine.of, self._axes))
        stores = tuple(
            Store(buffer, Affine.dense(self._axes) + offset, self._lower(tensor, index))
            for tensor, (buffer, offset) in zip(tensors, places, strict=True)
        )
        return Kernel(self._rows, self._columns, self._graph.nodes, stores)

    def _lower(self, tensor: Tensor, index: Point) -> int:
        """Walk the graph on a stack of our own: a long chain would overflow Python's."""
        stack = [((tensor, index), self._element(tensor, index))]
        node: int | None = None
        while stack:
            key, steps = stack[-1]
            try:
                wanted = next(steps) if node is None else steps.send(node)
            except StopIteration as done:
                node = self._lowered[key] = done.value
                stack.pop()
            else:
                node = self._lowered.get(wanted)
                if node is None:
                    stack.append((wanted, self._element(*wanted)))
        return self._lowered[tensor, index]

    def _element(self, tensor: Tensor, index: Point) -> Steps:
        match tensor:
            case Input():
                return self._load(tensor, index, (tensor.position, 0))
            case Constant():
                return self._graph.add(tensor.const)
            case Iota():
                return self._graph.add(Index(index[tensor.dim], tensor.dtype))
            case Elementwise():
                args = []
                for arg in tensor.args:
                    args.append((yield arg, _follow(arg, index[len(index) - len(arg.shape) :])))
                return self._graph.add(Apply(tensor.op, tuple(args), tensor.dtype))
            case View(source=source):
                return (yield source, _follow(source, [index[dim] for dim in tensor.dims]))
            case Reshape(source=source):
                inner = _unflatten(Affine.row_major(index, tensor.shape), source.shape)
                if inner is None:
                    return self._load(tensor, index, self._cutter.stored(source, [source])[0])
                return (yield source, inner)
            case _:
                assert isinstance(tensor, Reduced)
                return (yield from self._reduced(tensor, index))

    def _load(self, tensor: Tensor, index: Point, place: Place) -> int:
        at = Affine.row_major(index, tensor.shape) + place[1]
        return self._graph.add(Load(place[0], at, tensor.dtype))

    def _reduced(self, tensor: Reduced, index: Point) -> Steps:
        reduction = tensor.reduction
        if not self._takes(reduction, index):
            fields = [
                Reduced(tensor.shape, dtype, reduction, k)
                for k, dtype in enumerate(reduction.monoid.dtypes)
            ]
            return self._load(
                tensor, index, self._cutter.stored(reduction, fields)[tensor.position]
            )
        columns = dict(zip(reduction.dims, map(Affine.of, self._columns), strict=True))
        inner = tuple(columns.get(dim, at) for dim, at in enumerate(index))
        args = []
        for arg in reduction.args:
            args.append((yield arg, inner))
        return self._graph.fields(Reduce(reduction.monoid, tuple(args)))[tensor.position]

    def _takes(self, reduction: Reduction, index: Point) -> bool:
        """Whether the reduction runs along this kernel's columns. The first one sets them."""
        sizes = [reduction.args[0].shape[dim] for dim in reduction.dims]
        free = {axis for at in index for axis in at.axes}
        if not self._columns:
            others = tuple(axis for axis in self._rows if axis not in free)
            if others and [axis.size for axis in others] != sizes:
                return False
            self._rows = tuple(axis for axis in self._rows if axis in free)
            self._columns = others or tuple(Axis(f"k{k}", size) for k, size in enumerate(sizes))
        return free == set(self._rows) and sizes == [axis.size for axis in self._columns]


def _follow(source: Tensor, index: Sequence[Affine]) -> Point:
    """`index`, but zero where `source` is broadcast."""
    return tuple(at if size > 1 else Affine() for at, size in zip(index, source.shape, strict=True))


def _unflatten(flat: Affine, shape: Shape) -> Point | None:
    """The coordinates of a row-major position, unless an axis runs across two dimensions."""
    index = []
    for dim, size in enumerate(shape):
        pitch = math.prod(shape[dim + 1 :])
        terms = [(axis, stride) for axis, stride in flat.terms if pitch <= stride < pitch * size]
        at = Affine(tuple((axis, stride // pitch) for axis, stride in terms))
        if sum(stride * (axis.size - 1) for axis, stride in at.terms) >= size:
            return None
        index.append(at)
    return tuple(index) if Affine.row_major(index, shape) == flat else None
