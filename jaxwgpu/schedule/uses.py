"""Find how each tensor is used by those after it, which `placement.py` must know beforehand."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from jaxwgpu.ir.tensors import (
    Control,
    Gather,
    Reduction,
    Reshape,
    Shape,
    Slice,
    Tensor,
    View,
    seam,
    sources,
)

# A stencil does not run along a dimension this short.
MAX_VECTOR_LENGTH = 4

Item = Tensor | Reduction


class Uses:
    """How each tensor is used by those that come after it."""

    def __init__(self, order: Sequence[Item], outputs: Sequence[Tensor]) -> None:
        self.position = {item: k for k, item in enumerate(order)}
        self.last: dict[Item, int] = {}
        """The position of its last user."""
        self.direct = Counter[Item](set(outputs))
        """How many tensors take it as an operand, and one more if it is an output."""
        self.sliced = Counter[Item]()
        """The elements in all its slices."""
        self.whole = set[Item](outputs)
        """Those that are also taken other than by a slice."""
        self.places: dict[Item, int] = {}
        """At how many places the next arithmetic takes it, through any shifts and joins."""
        self.seams = {sources(item)[0] for item in order if seam(item)}
        """The conditions that choose between the pieces of a join or a padding."""
        self.joining = self.seams.union(filter(seam, order))
        shifted, in_place = Counter[Item](), Counter[Item]()
        self.kernels: dict[Item, set[tuple[Shape, ...]]] = defaultdict(set)
        """The nearest results and reductions after it, as `(shape,)` and `(shape, dims)`.
        Reductions of one shape over the same axes will share a kernel, so they count as one."""
        for output in outputs:
            self.kernels[output].add((output.shape,))
        for item in reversed(order):
            is_kernel = isinstance(item, Reduction)
            wanting = {(item.args[0].shape, item.dims)} if is_kernel else self.kernels[item]
            places = self.places[item] = max(1, shifted[item] + in_place[item])
            only_moves = isinstance(item, Slice | View | Reshape) or seam(item)
            for source in set(sources(item)):
                if shifts(item, source) or (isinstance(item, Slice) and any(item.starts)):
                    shifted[source] += places
                else:
                    in_place[source] = max(in_place[source], places if only_moves else 1)
                self.last.setdefault(source, self.position[item])
                self.direct[source] += 1
                self.kernels[source] |= {(source.shape,)} if isinstance(item, Control) else wanting
            if isinstance(item, Slice):
                self.sliced[item.source] += item.size
            else:
                self.whole.update(sources(item))

    def terms(self, item: Item) -> int:
        """The elements of the largest reduction that wants the item."""
        return max((math.prod(shape) for shape, *dims in self.kernels[item] if dims), default=0)

    def fills_a_result(self, item: Item) -> bool:
        """Whether an array of the item's size is written in any case."""
        results = (math.prod(shape) for shape, *dims in self.kernels[item] if not dims)
        return item.size <= max(results, default=0)


def shifts(item: Item, source: Item) -> bool:
    """Whether the item takes most of `source` from other places, as a stencil does."""
    if isinstance(item, Gather):
        return source is item.source and item.shape == source.shape
    if not isinstance(item, Slice):
        return False
    moves = zip(source.shape, item.shape, item.starts, strict=True)
    return any(start and MAX_VECTOR_LENGTH < old < 2 * new for old, new, start in moves)
