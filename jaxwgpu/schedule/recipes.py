"""What computing one element of a tensor takes, by which `placement.py` decides what to store."""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.tensors import Elementwise, Reduction, Tensor
from jaxwgpu.schedule.uses import Item

# The instructions to address and load an element that is cached.
LOAD_COST = 4
# A product's operand may spend this many on what its rows or columns share, as a mean takes.
FREE_SHARED_COST = 32


class Recipe(NamedTuple):
    """What computing one element takes, starting from what is stored."""

    # Whether it is wide, and what it costs.
    largest_source: int
    """The size of the largest array that it is computed from."""
    work: frozenset[Elementwise | Reduction] = frozenset()
    """All its arithmetic."""

    # Its chain of elementwise steps, which must fit one kernel.
    steps: frozenset[Hashable] = frozenset()
    """The steps since the last wide tensor. One that is needed at two positions counts twice."""
    arrays: frozenset[tuple[Hashable, int, np.dtype]] = frozenset()
    """The identity, size and dtype of each array that it loads."""
    generation: int = 0
    """How many stored reductions, one needing another, must run first."""
    first_generation: float = math.inf
    """The generation of its earliest step."""

    # Its stencils.
    sites: frozenset[Hashable] = frozenset()
    """The places, relative to the element, at which it computes wide tensors."""
    sliced: frozenset[Tensor] = frozenset()
    """The tensors that it takes a slice of."""
    loads: frozenset[Hashable] = frozenset()
    """One for each array that it loads, at each place relative to the element."""

    # Its inner reductions.
    copies: int = 1
    """How many times unrolling repeats its innermost step."""
    nesting: int = 0
    """How deep its loops are nested."""

    @property
    def is_stencil(self) -> bool:
        """Whether it loads an array at several places."""
        return len(self.loads) > max(1, sum(size > 1 for _, size, _ in self.arrays))

    @property
    def cost(self) -> int:
        """The instructions for all the elements."""
        return sum(
            OPS[item.op].cost * item.size if isinstance(item, Elementwise) else item.args[0].size
            for item in self.work
        )

    @property
    def element_cost(self) -> int:
        """The instructions for one element alone, at least."""
        steps = (x for x in self.work if isinstance(x, Elementwise) and x.size > 1)
        return sum(OPS[x.op].cost for x in steps) + LOAD_COST * len(self.loads)

    def cost_for_each_of(self, size: int) -> int:
        """The instructions if each of so many elements repeats the steps that it could share.

        A product's operand does, as with a row's statistics.
        """
        shared = [x for x in self.work if isinstance(x, Elementwise) and 1 < x.size < size]
        if sum(OPS[x.op].cost for x in shared) <= FREE_SHARED_COST:
            return self.cost
        return self.cost + sum(OPS[x.op].cost * (size - x.size) for x in shared)

    def beside(self, other: "Recipe") -> "Recipe":
        """The recipe for an element of each."""
        return Recipe(
            max(self.largest_source, other.largest_source),
            self.work | other.work,
            self.steps | other.steps,
            self.arrays | other.arrays,
            max(self.generation, other.generation),
            min(self.first_generation, other.first_generation),
            self.sites | other.sites,
            self.sliced | other.sliced,
            self.loads | other.loads,
            max(self.copies, other.copies),
            max(self.nesting, other.nesting),
        )


def loading(key: Hashable, item: Item, generation: int = 0) -> Recipe:
    """The recipe of an item that is in memory, in the array that `key` stands for."""
    dtype = item.monoid.dtypes[0] if isinstance(item, Reduction) else item.dtype
    arrays, loads = frozenset({(key, item.size, dtype)}), frozenset([key] * (item.size > 1))
    return Recipe(item.size, arrays=arrays, loads=loads, generation=generation)


def without_chain(recipe: Recipe) -> Recipe:
    """The recipe with no steps to count, since storing a very wide tensor must not cut a chain."""
    return recipe._replace(steps=frozenset(), loads=frozenset(), first_generation=math.inf)


def moved(view: Tensor, items: frozenset[Hashable]) -> frozenset[Hashable]:
    """As many new items, since the same steps at other positions are other steps."""
    return frozenset((view, k) for k in range(len(items)))
