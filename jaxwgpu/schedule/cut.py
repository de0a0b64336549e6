"""Cut lazy tensors into kernels: one for each output, and one for each thing that is stored.

A tensor is lowered by asking for its element at a symbolic index, so views cost nothing.
"""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.flow import Branch, Carries, Flow, Repeat, Steps, While
from jaxwgpu.ir.graph import Graph
from jaxwgpu.ir.nodes import Affine, Apply, Axis, Buffer, Kernel, Loop, Reduce, ReduceByKey, Store
from jaxwgpu.ir.plan import Program
from jaxwgpu.ir.points import Point, affine_at, follow, source_point
from jaxwgpu.ir.tensors import (
    Computation,
    Constant,
    Control,
    Elementwise,
    Gather,
    Grouping,
    Input,
    Iota,
    Outcome,
    Reduced,
    Reduction,
    Reshape,
    RowSums,
    RowwiseReduction,
    Scan,
    Slice,
    Tensor,
    Until,
    View,
    Windows,
    coordinate,
    in_order,
    is_literal,
)
from jaxwgpu.schedule.placement import place
from jaxwgpu.schedule.positions import Factors, Positions, unflatten
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.target import Target
from jaxwgpu.schedule.uses import Item

# A loop's counter is listed beforehand if it takes no more steps than this.
MAX_COUNTED = 2**20

Place = tuple[int, Affine]
"""A buffer, and an offset into it, which a loop's counter may move."""
Walk = Generator[tuple[Tensor, Point], int, int]
"""The lowering of one element. It yields those it needs, is sent their nodes, and returns one."""


class _StartAgain(Exception):
    """A kernel must be built again, with its axes factored anew or after storing `tensor`."""

    def __init__(self, tensor: Tensor | None) -> None:
        self.tensor = tensor


def cut(computation: Computation, target: Target) -> Program:
    """A program with a kernel for each output and each stored tensor, none merged yet."""
    buffers = Buffers(computation.inputs)
    inputs = tuple(range(len(buffers)))
    outputs = tuple(buffers.new(tensor.size, dtype) for tensor, dtype in computation.outputs)
    steps = _Cutter(buffers, target, _whole(inputs)).cut(computation, _whole(outputs))
    return Program(tuple(buffers), steps, inputs, outputs)


def _whole(buffers: Iterable[int]) -> list[Place]:
    return [(buffer, Affine()) for buffer in buffers]


def _counter(scan: Scan) -> tuple[int, Tensor] | None:
    """The position of a carry that only counts, and its values before and after every step.

    Where all else that a step gives is large, counting would take a dispatch of its own.
    """
    outputs = scan.bodies[0].outputs
    small = [k for k, (x, _) in enumerate(outputs) if x.size == 1]
    if len(small) != 1 or scan.carried <= max(1, small[0]) or scan.length > MAX_COUNTED:
        return None
    (count, dtype), position = outputs[small[0]], scan.shared + small[0]
    match count:
        case Elementwise(op="add", args=(Input() as old, Constant() as stride), shape=()):
            if old.position == position and dtype.kind in "iu" and dtype == count.dtype:
                steps = cast(coordinate((scan.length + 1,), 0), dtype)
                return small[0], steps * stride + scan.args[position]
    return None


class _Cutter:
    """Cuts one computation: the outermost, or a body."""

    def __init__(self, buffers: Buffers, target: Target, inputs: Sequence[Place | None]) -> None:
        self.buffers, self._target, self._inputs = buffers, target, inputs
        self._stored: dict[Item, Sequence[Place]] = {}
        self._steps: list[Kernel | Flow] = []

    def cut(self, computation: Computation, outputs: Sequence[Place]) -> Steps:
        """The steps that leave the computation's outputs in these places."""
        tensors = [x.source if isinstance(x, Reshape) else x for x, _ in computation.outputs]
        if sums := [item for item in in_order(tensors) if isinstance(item, RowSums)]:
            tensors = sums[0].resolve(tensors, self._target.table_budget)
        stored, self.looped = place(tensors, self._target)
        for item in stored:
            if isinstance(item, Control):
                self._stored[item] = self._add_control(item)
            elif item not in self._stored:
                self._store(item, None)
        for tensor, output in zip(tensors, outputs, strict=True):
            self._store(tensor, output)
        return tuple(self._steps)

    def place_of(self, tensor: Tensor) -> Place | None:
        """Where the tensor is in memory, or None if it must be computed."""
        if isinstance(tensor, Input):
            return self._inputs[tensor.position]
        if isinstance(tensor, Outcome):
            return self._stored[tensor.source][tensor.position]
        if tensor in self._stored:
            return self._stored[tensor][0]
        if isinstance(tensor, Reduced) and tensor.reduction in self._stored:
            return self._stored[tensor.reduction][tensor.position]
        return self.place_of(tensor.source) if isinstance(tensor, Reshape) else None

    def _store(self, item: Item, output: Place | None) -> None:
        """Add a kernel that stores the item in `output`, or else in new buffers for its users."""
        factors = Factors()
        while True:
            try:
                kernel, places = _Builder(self, factors).build(item, output)
                break
            except _StartAgain as again:
                if again.tensor is not None:
                    self._store(again.tensor, None)
        self._steps.append(kernel)
        if output is None:
            self._stored[item] = places

    def _operand(self, tensor: Tensor) -> Place | None:
        """Store an operand of a body, and return where. A constant has no place: it is copied."""
        if not (is_literal(tensor) or self.place_of(tensor)):
            self._store(tensor, None)
        return self.place_of(tensor)

    def _body(
        self, body: Computation, inputs: Sequence[Place | None], outputs: Sequence[Place]
    ) -> Steps:
        return _Cutter(self.buffers, self._target, inputs).cut(body, outputs)

    def _carries(self, starts: Sequence[Tensor], types: Sequence[Buffer]) -> Carries:
        """Make two buffers for each carry, and store its starting value in the first."""
        new = self.buffers.new
        carries = tuple((new(like.size, like.dtype), new(like.size, like.dtype)) for like in types)
        for start, (old, _) in zip(starts, carries, strict=True):
            self._store(start, (old, Affine()))
        return carries

    def _add_control(self, item: Control) -> Sequence[Place]:
        """Add a loop or a branch, and return where its outcomes are."""
        if isinstance(item, Scan):
            return self._add_scan(item)
        if isinstance(item, Until):
            return self._add_while(item)
        *operands, number = item.args
        self._store(number, (index := self.buffers.new(1, U32), Affine()))
        inputs = list(map(self._operand, operands))
        outputs = _whole(self.buffers.new(x.size, dtype) for x, dtype in item.bodies[0].outputs)
        self._steps.append(
            Branch(index, tuple(self._body(x, inputs, outputs) for x in item.bodies))
        )
        return outputs

    def _add_scan(self, scan: Scan) -> Sequence[Place]:
        (body,) = scan.bodies
        first_stack = scan.shared + scan.carried
        carried = slice(scan.shared, first_stack)
        counter = Axis(f"step{len(self.buffers)}", scan.length, is_counter=True)
        row = (
            Affine.of(counter) * -1 + (scan.length - 1) if scan.is_reversed else Affine.of(counter)
        )
        starts, types = list(scan.args[carried]), list(body.inputs[carried])
        rows, (counted, counts) = body.outputs[scan.carried :], _counter(scan) or (0, None)
        if counts is not None:
            del starts[counted], types[counted]
            body = replace(body, outputs=body.outputs[:counted] + body.outputs[counted + 1 :])
        carries = self._carries(starts, types)
        inputs = list(map(self._operand, scan.args[: scan.shared]))
        ends = _whole(old for old, _ in carries)
        inputs += ends
        if counts is not None and (table := self._operand(counts)):
            inputs.insert(scan.shared + counted, (table[0], table[1] + Affine.of(counter)))
            ends.insert(counted, (table[0], table[1] + scan.length))
        for stack, each in zip(scan.args[first_stack:], body.inputs[first_stack:], strict=True):
            where = self._operand(stack)
            inputs.append(where and (where[0], where[1] + row * (each.size * (stack.shape[0] > 1))))
        stacks = [self.buffers.new(scan.length * x.size, dtype) for x, dtype in rows]
        outputs = _whole(new for _, new in carries)
        outputs += [(k, row * x.size) for k, (x, _) in zip(stacks, rows, strict=True)]
        self._steps.append(Repeat(counter, self._body(body, inputs, outputs), carries))
        return [*ends, *_whole(stacks)]

    def _add_while(self, loop: Until) -> Sequence[Place]:
        body, test = loop.bodies
        carries = self._carries(loop.args[loop.shared :], test.inputs[loop.shared :])
        # The last carry is the flag.
        carries += ((self.buffers.new(1, U32), self.buffers.new(1, U32)),)
        shared = list(map(self._operand, loop.args[: loop.shared]))
        old, new = (_whole(side) for side in zip(*carries, strict=True))
        self._steps += self._body(test, shared + old[:-1], old[-1:])
        steps = self._body(body, shared + old, new[:-1])
        steps += self._body(test, shared + new[:-1], new[-1:])
        self._steps.append(While(carries[-1][0], steps, carries))
        return old


class _Builder:
    """Makes one kernel."""

    def __init__(self, cutter: _Cutter, factors: Factors) -> None:
        self._looped, self._place_of = cutter.looped, cutter.place_of
        self._buffers, self._factors = cutter.buffers, factors
        self._graph = Graph()
        self._positions = Positions(self._graph)
        self._lowered: dict[tuple[Tensor, Point], int] = {}
        self._is_padded = False

    def build(self, item: Item, output: Place | None) -> tuple[Kernel, Sequence[Place]]:
        """The kernel that stores `item`, in `output` or else in new buffers."""
        args, reduced = (item.args, item.dims) if isinstance(item, Reduction) else ((item,), ())
        axes = [self._factors.axes(f"d{dim}", size) for dim, size in enumerate(args[0].shape)]
        index = tuple(map(Affine.dense, axes))
        rows = tuple(axis for dim in range(len(axes)) if dim not in reduced for axis in axes[dim])
        columns = tuple(axis for dim in reduced for axis in axes[dim])
        values = [self._lower(arg, index) for arg in args]
        stored_axes = [[] if dim in reduced else factors for dim, factors in enumerate(axes)]
        if isinstance(item, Grouping):
            key, axis = self._lower(item.key, index), Axis("key", item.count)
            values = self._graph.fields(ReduceByKey(item.monoid, tuple(values), key, axis, item.op))
            stored_axes[item.dims[0]] = [axis]
        elif isinstance(item, RowwiseReduction):
            values = self._graph.fields(item.node(item.monoid, tuple(values)))[: item.results]
            stored_axes = axes
        elif isinstance(item, Reduction):
            values = self._graph.fields(Reduce(item.monoid, tuple(values)))
        at = Affine.dense(list(chain(*stored_axes)))
        dtypes = [arg.dtype for arg in args[: len(values)]]
        fields = [] if output else self._buffers.new_fields(at.bounds[1] + 1, dtypes)
        places = [output] if output else [(k, Affine((), offset)) for k, offset in fields]
        stores = tuple(
            Store(buffer, at + offset, value)
            for value, (buffer, offset) in zip(values, places, strict=True)
        )
        return Kernel(rows, columns, self._graph.nodes, stores), places

    def _lower(self, tensor: Tensor, index: Point) -> int:
        """The node for one element. The stack is explicit: a long chain would overflow Python's."""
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
            case View() | Slice() | Windows() | Reshape():
                source, inner = tensor.source, source_point(tensor, index)
                inner = self._unflatten(tensor, index) if inner is None else inner
                self._is_padded |= not all(map(Affine.is_within, inner, source.shape))
                return (yield source, inner)
            case Gather(source=source):
                place = []
                for indices, size in zip(tensor.indices, source.shape, strict=True):
                    at = _value_at(indices, index)
                    if at is None or not at.is_within(size):
                        at = self._positions.of((yield indices, follow(indices, index)), size)
                    place.append(at)
                return (yield source, tuple(place))
            case _:
                assert isinstance(tensor, Reduced)
                return (yield from self._inlined(tensor, index))

    def _load(self, tensor: Tensor, index: Point, where: Place) -> int:
        at = Affine.row_major(index, tensor.shape)
        may_overrun = self._is_padded and not at.is_within(tensor.size)
        return self._positions.load(where[0], at + where[1], tensor.dtype, may_overrun=may_overrun)

    def _unflatten(self, reshape: View | Slice | Windows | Reshape, index: Point) -> Point:
        """The index into a reshape's source. Raises `_StartAgain` if it cannot be found yet."""
        source, flat = reshape.source, Affine.row_major(index, reshape.shape)
        if (inner := unflatten(flat, source.shape)) is not None:
            return inner
        if not self._positions.is_computed(flat):
            raise _StartAgain(None if self._factors.refine(flat, source.shape) else source)
        if source.size >= 2**32:
            raise _StartAgain(source)
        return self._positions.unflatten(flat, source.shape)

    def _inlined(self, tensor: Reduced, index: Point) -> Walk:
        """Lower a reduction that is not stored, as a loop or term by term."""
        reduction = tensor.reduction
        sizes = [reduction.args[0].shape[dim] for dim in reduction.dims]

        def state_at(point: Sequence[Affine]) -> Generator[tuple[Tensor, Point], int, list[int]]:
            along = dict(zip(reduction.dims, point, strict=True))
            term = tuple(along.get(dim, at) for dim, at in enumerate(index))
            state = []
            for arg in reduction.args:
                state.append((yield arg, term))
            return state

        if reduction in self._looped:
            # A loop's axes are named apart from those of any loop within it.
            name, limit = "k" * self._looped[reduction], None
            if reduction.limit is not None:
                limit = yield reduction.limit, follow(reduction.limit, index)
                name += f"{limit}_"
            axes = [self._factors.axes(f"{name}{k}", size) for k, size in enumerate(sizes)]
            state = yield from state_at([Affine.dense(factors) for factors in axes])
            loop = Loop(reduction.monoid, tuple(state), tuple(chain(*axes)), limit, reduction.share)
            return self._graph.fields(loop)[tensor.position]
        total: list[int] = []
        if [dtype.kind for dtype in reduction.monoid.dtypes] == ["f"]:
            # Every term then has a sum to be fused into, which leaves the driver no choice of one.
            total = [self._graph.add(replace(reduction.monoid.identity[0], opaque=True))]
        for point in np.ndindex(*sizes):
            state = yield from state_at([Affine((), k) for k in point])
            total = self._graph.merge(reduction.monoid, total, state) if total else state
        return total[tensor.position]


def _value_at(operand: Tensor, index: Point) -> Affine | None:
    """The value of an operand's element, if that is affine in the kernel's axes."""
    return affine_at(operand, follow(operand, index))
