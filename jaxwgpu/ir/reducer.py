"""What a reducer is made of, and how it becomes a reduction of tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from jaxwgpu.ir import tensors
from jaxwgpu.ir.dtypes import to_bits
from jaxwgpu.ir.graph import Graph
from jaxwgpu.ir.nodes import Apply, Argument, Const, Monoid
from jaxwgpu.ir.tensors import Constant, Elementwise, Input, Tensor

State = Sequence[Tensor]
Merge = Callable[[State, State], State]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Reducer(Generic[Result]):
    """Each element is lifted to a state; states merge in any order; the last one is finished."""

    name: str
    identity: Callable[[np.dtype], Sequence[object]]
    """The state of no elements, given the dtype of the state's first field."""
    lift: Callable[..., State]
    merge: Merge
    finish: Callable[[State, np.dtype], Result]
    """The result, given the state and the dtype of the elements."""

    def monoid(self, state: State) -> Monoid:
        values = self.identity(state[0].dtype)
        identity = [
            Const(to_bits(value, field.dtype), field.dtype)
            for value, field in zip(values, state, strict=True)
        ]
        return trace_monoid(self.name, identity, self.merge)

    def __call__(self, x: Tensor, dims: Sequence[int]) -> Result:
        state = self.lift(x)
        return self.finish(tensors.reduce(self.monoid(state), state, dims), x.dtype)


def trace_monoid(name: str, identity: Sequence[Const], merge: Merge) -> Monoid:
    """Run `merge` on scalar placeholders and record what it does."""
    fields = [Input((), const.dtype, k) for k, const in enumerate([*identity, *identity])]
    graph = Graph()
    positions: dict[Tensor, int] = {}

    def record(tensor: Tensor) -> int:
        if tensor not in positions:
            if isinstance(tensor, Elementwise):
                node = Apply(tensor.op, tuple(map(record, tensor.args)), tensor.dtype)
            elif isinstance(tensor, Input):
                node = Argument(tensor.position, tensor.dtype)
            else:
                assert isinstance(tensor, Constant), "a merge works on scalars"
                node = tensor.const
            positions[tensor] = graph.add(node)
        return positions[tensor]

    results = tuple(map(record, merge(fields[: len(identity)], fields[len(identity) :])))
    return Monoid(name, tuple(identity), graph.nodes, results)
