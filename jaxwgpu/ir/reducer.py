"""What a reducer is made of, and how it becomes a reduction of tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.ir import tensors
from jaxwgpu.ir.dtypes import to_bits
from jaxwgpu.ir.graph import Graph
from jaxwgpu.ir.nodes import Apply, Argument, Const, Monoid, Routine
from jaxwgpu.ir.tensors import Constant, Elementwise, Input, Reduced, RowwiseReduction, Tensor

State = Sequence[Tensor]
Merge = Callable[[State, State], State]


def unfinished(state: State, _: np.dtype) -> State:
    return state


@dataclass(frozen=True, eq=False)
class Reducer:
    """A kind of reduction: lift elements to states, merge those in any order, finish the last."""

    name: str
    identity: Callable[[State], Sequence[object]]
    """The state of no elements, given a lifted one for its dtypes."""
    lift: Callable[..., State]
    merge: Merge
    finish: Callable[[State, np.dtype], State] = unfinished
    """The results, given the state and the dtype of the first operand."""
    kinds: str = "biufc"
    """The NumPy kinds that the first operand may have."""
    is_repeatable: bool = False
    """Whether reducing the results of some parts gives the result of the whole."""
    merge_many: Callable[..., State] | None = None
    """Takes any number of states, where that costs less than merging them two at a time."""

    def monoid(self, state: State) -> Monoid:
        """The traced merge and its identity, for states of the dtypes of `state`."""
        identity = [
            Const(to_bits(value, field.dtype), field.dtype)
            for value, field in zip(self.identity(state), state, strict=True)
        ]
        of_many = self.merge_many and partial(trace_monoid, self.name, identity, self.merge_many)
        return replace(trace_monoid(self.name, identity, self.merge), of_many=of_many)

    def __call__(self, *operands: Tensor, dims: Sequence[int]) -> State:
        dtype = operands[0].dtype
        if dtype.kind not in self.kinds:
            raise UnsupportedError(f"jaxwgpu has no kernel for `{self.name}` of {dtype}.")
        state = self.lift(*operands)
        return self.finish(tensors.reduce(self.monoid(state), state, dims), dtype)

    def __repr__(self) -> str:
        return self.name


def identity_of(monoid: Monoid) -> list[Tensor]:
    return [Constant((), const.dtype, const) for const in monoid.identity]


def merged(monoid: Monoid, left: State, right: State) -> list[Tensor]:
    """Merge two arrays of states, element by element."""
    values: list[Tensor] = []
    for node in monoid.nodes:
        if isinstance(node, Argument):
            values.append([*left, *right][node.position])
        elif isinstance(node, Const):
            values.append(Constant((), node.dtype, node))
        else:
            assert isinstance(node, Apply)
            values.append(tensors.apply(node.op, *(values[k] for k in node.args), dtype=node.dtype))
    return [values[result] for result in monoid.results]


def routine(
    name: str, node: Callable[..., Routine], args: State, dims: Sequence[int], results: int = 1
) -> list[Tensor]:
    """The first results of a routine over `dims` of `args`, which broadcast together."""
    shape = np.broadcast_shapes(*(x.shape for x in args))
    monoid = trace_monoid(name, [Const(0, x.dtype) for x in args], lambda state, _: state)
    args = tuple(x.broadcast_to(shape) for x in args)
    reduction = RowwiseReduction(monoid, tuple(dims), args, node=node, results=results)
    return [Reduced(shape, x.dtype, reduction, k) for k, x in enumerate(args[:results])]


def trace_monoid(
    name: str, identity: Sequence[Const], merge: Callable[..., State], count: int = 2
) -> Monoid:
    """Run `merge` on scalar placeholders and record what it does."""
    fields = [Input((), const.dtype, k) for k, const in enumerate([*identity] * count)]
    graph = Graph()
    positions: dict[Tensor, int] = {}

    def record(tensor: Tensor) -> int:
        if tensor not in positions:
            if isinstance(tensor, Elementwise):
                node = Apply(tensor.op, tuple(map(record, tensor.args)), tensor.dtype)
            elif isinstance(tensor, Input):
                node = Argument(tensor.position, tensor.dtype)
            elif isinstance(tensor, Constant):
                node = tensor.const
            else:
                raise UnsupportedError("jaxwgpu can merge two states using only scalars.")
            positions[tensor] = graph.add(node)
        return positions[tensor]

    states = (fields[k : k + len(identity)] for k in range(0, len(fields), len(identity)))
    results = tuple(map(record, merge(*states)))
    return Monoid(name, tuple(identity), graph.nodes, results)
