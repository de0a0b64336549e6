"""Find the positions that reshapes and gathers ask for, which are not plainly affine.

A reshape is seen through by factoring a kernel's axes until none runs across two dimensions.

A coordinate that only a kernel's values tell, as a gather's, stands in a position as one more axis,
so views and slices move it as they move any other. Only where it is used does it become arithmetic.
"""

import math

import numpy as np

from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.graph import Graph
from jaxwgpu.ir.nodes import Affine, Apply, Axis, Const, Index, Load, Lookup
from jaxwgpu.ir.points import Point
from jaxwgpu.ir.tensors import Shape


class Factors:
    """How one kernel's axes are factored so far."""

    def __init__(self) -> None:
        self._halves: dict[Axis, tuple[Axis, Axis]] = {}

    def axes(self, name: str, size: int) -> list[Axis]:
        """The axes that run over a dimension together, the slowest first."""
        if halves := self._halves.get(Axis(name, size)):
            return [axis for half in halves for axis in self.axes(half.name, half.size)]
        return [Axis(name, size)] if size > 1 else []

    def refine(self, flat: Affine, shape: Shape) -> bool:
        """Factor an axis that keeps `unflatten` from an answer, and say whether there was one."""
        for pitch in (math.prod(shape[dim:]) for dim in reversed(range(1, len(shape)))):
            for axis, stride in flat.terms:
                inner, rest = divmod(pitch, abs(stride))
                if not rest and 1 < inner < axis.size and axis.size % inner == 0:
                    outer = axis.size // inner
                    self._halves[axis] = Axis(f"{axis.name}a", outer), Axis(f"{axis.name}b", inner)
                    return True
        return False


def unflatten(flat: Affine, shape: Shape) -> Point | None:
    """The coordinates of a row-major position, if each is affine."""
    index: list[Affine] = []
    for size in reversed(shape[1:]):
        inner = Affine(tuple(term for term in flat.terms if term[1] % size), flat.offset)
        carry, last_carry = (bound // size for bound in inner.bounds)
        if carry != last_carry:
            return None
        index.append(inner + -carry * size)
        outer = tuple((axis, stride // size) for axis, stride in flat.terms if stride % size == 0)
        flat = Affine(outer, carry)
    return flat, *reversed(index)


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
