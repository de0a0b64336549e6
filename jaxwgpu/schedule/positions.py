"""Coordinates that only a kernel's values tell, as a gather's are.

Each stands in a position as one more axis, so views and slices move it as they move any other.
Only where the position is used does it become arithmetic.
"""

import math

import numpy as np

from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.graph import Graph
from jaxwgpu.ir.nodes import Affine, Apply, Axis, Const, Index, Load, Lookup
from jaxwgpu.ir.points import Point
from jaxwgpu.ir.tensors import Shape


class Positions:
    """The computed coordinates of one kernel, each with the node that holds it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._values: dict[Axis, int] = {}

    def of(self, node: int, size: int) -> Affine:
        """The coordinate that a node holds, which is below `size`."""
        self._values[axis := Axis(f"v{node}", size)] = node
        return Affine.of(axis)

    def is_computed(self, at: Affine) -> bool:
        """Whether the position has a coordinate that a node holds."""
        return not at.axes.isdisjoint(self._values)

    def load(self, buffer: int, at: Affine, dtype: np.dtype, *, may_overrun: bool) -> int:
        """Add a `Load`, or a `Lookup` if the position is computed, and return its node."""
        if not self.is_computed(at):
            return self._graph.add(Load(buffer, at, dtype, may_overrun))
        computed = Affine(tuple(term for term in at.terms if term[0] in self._values))
        low, high = computed.bounds
        fixed = at + computed * -1 + low
        index = self.value(computed + -low, U32)
        return self._graph.add(Lookup(buffer, fixed, index, high - low + 1, dtype, may_overrun))

    def value(self, at: Affine, dtype: np.dtype) -> int:
        """Add the arithmetic that gives a position as an integer, and return its node."""
        add, terms = self._graph.add, []
        for axis, stride in at.terms:
            if (node := self._values.get(axis)) is not None:
                node = node if dtype == U32 else add(Apply("convert", (node,), dtype))
                terms.append(node if stride == 1 else self._apply("mul", node, stride, dtype))
        fixed = Affine(tuple(term for term in at.terms if term[0] not in self._values), at.offset)
        total = terms.pop() if terms and fixed == Affine() else add(Index(fixed, dtype))
        for term in terms:
            total = add(Apply("add", (total, term), dtype))
        return total

    def unflatten(self, flat: Affine, shape: Shape) -> Point:
        """The coordinates of a position, by division. `shape` must have under 2**32 elements."""
        position, index = self.value(flat, U32), []
        for dim, size in enumerate(shape):
            pitch = math.prod(shape[dim + 1 :])
            quotient = self._apply("div", position, pitch, U32) if pitch > 1 else position
            index.append(self.of(self._apply("rem", quotient, size, U32), size))
        return tuple(index)

    def _apply(self, op: str, node: int, number: int, dtype: np.dtype) -> int:
        const = self._graph.add(Const(number % 256**dtype.itemsize, dtype, opaque=True))
        return self._graph.add(Apply(op, (node, const), dtype))
