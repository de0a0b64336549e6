"""See through reshapes, by factoring a kernel's axes until none runs across two dimensions."""

import math

from jaxwgpu.ir.nodes import Affine, Axis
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
