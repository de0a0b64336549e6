"""Decide which tensors are stored, and how each reduction that is not stored runs.

A tensor is *wide* if it is larger than every array that it is computed from, as the distances
between all pairs of points are. Wide tensors are recomputed wherever they are needed, which is
what keeps memory linear.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from jaxwgpu.ir.tensors import (
    Elementwise,
    Input,
    Reduction,
    Slice,
    Tensor,
    View,
    in_order,
    sources,
)
from jaxwgpu.schedule.limits import Limits

# A thread holds an unrolled reduction's operands in registers, of which it has about 250.
MOST_UNROLLED = 128
# A thread's own loop is one serial sum, and must leave room in a software adapter's budget.
MOST_LOOPED = 2**14
# A longer chain is cut, since drivers take quadratic time over one kernel.
MOST_CHAINED = 256

Item = Tensor | Reduction


@dataclass
class Placement:
    stored: list[Item] = field(default_factory=list)
    """Each comes after those that it needs."""
    unrolled: set[Reduction] = field(default_factory=set)
    looped: set[Reduction] = field(default_factory=set)


@dataclass(frozen=True)
class _Recipe:
    """What computing one element takes, starting from what is stored."""

    reach: int
    """The size of the largest array that it is computed from."""
    arrays: frozenset[tuple[Hashable, int, np.dtype]] = frozenset()
    steps: frozenset[Hashable] = frozenset()
    copies: int = 1
    """How many times unrolling repeats its innermost step."""
    iterations: int = 1


def place(outputs: Sequence[Tensor], limits: Limits) -> Placement:
    placement, order = Placement(), in_order(outputs)
    recipes: dict[Item, _Recipe] = {}
    stored: set[Item] = set()

    def store(item: Item) -> None:
        stored.add(item)
        recipes[item] = _from_array(item, item)

    for item in order:
        recipe = _combined([recipes[source] for source in sources(item)] or [_Recipe(_size(item))])
        is_wide = _size(item) > recipe.reach
        if isinstance(item, Input):
            recipe = _from_array(item.position, item)
        elif isinstance(item, Reduction):
            recipe = _inline(item, recipe, placement) if is_wide else None
        elif isinstance(item, Slice) and item.source.size <= recipe.reach:
            recipe = replace(_moved(item, recipe), reach=max(recipe.reach, item.size))
        elif is_wide:
            recipe = replace(recipe, steps=frozenset())
        elif isinstance(item, View) and list(item.dims) != sorted(item.dims):
            recipe = _moved(item, recipe)
        elif isinstance(item, Elementwise):
            for arg in sorted(item.args, key=lambda arg: -len(recipes[arg].steps)):
                if recipes[arg].steps and not _fits(recipe, item, limits):
                    store(arg)
                    recipe = _combined([recipes[arg] for arg in item.args])
            recipe = replace(recipe, steps=recipe.steps | {item})
        if recipe is None:
            store(item)
        else:
            recipes[item] = recipe
    placement.stored = [item for item in order if item in stored]
    return placement


def _size(item: Item) -> int:
    return item.args[0].size // _length(item) if isinstance(item, Reduction) else item.size


def _length(reduction: Reduction) -> int:
    return math.prod(reduction.args[0].shape[dim] for dim in reduction.dims)


def _from_array(key: Hashable, item: Item) -> _Recipe:
    dtype = item.monoid.dtypes[0] if isinstance(item, Reduction) else item.dtype
    return _Recipe(_size(item), frozenset({(key, _size(item), dtype)}))


def _combined(recipes: Sequence[_Recipe]) -> _Recipe:
    return _Recipe(
        max(recipe.reach for recipe in recipes),
        frozenset().union(*(recipe.arrays for recipe in recipes)),
        frozenset().union(*(recipe.steps for recipe in recipes)),
        max(recipe.copies for recipe in recipes),
        max(recipe.iterations for recipe in recipes),
    )


def _moved(view: Tensor, recipe: _Recipe) -> _Recipe:
    """The same steps at other positions are other steps."""
    return replace(recipe, steps=frozenset((view, k) for k in range(len(recipe.steps))))


def _fits(recipe: _Recipe, tensor: Tensor, limits: Limits) -> bool:
    """Operands much smaller than `tensor` are cheap to pack, in one binding for each dtype."""
    bindings = {key if size * 8 > tensor.size else str(dtype) for key, size, dtype in recipe.arrays}
    return len(recipe.steps) <= MOST_CHAINED and len(bindings) < limits.bindings


def _inline(reduction: Reduction, recipe: _Recipe, placement: Placement) -> _Recipe | None:
    """Loops within loops would repeat without bound, so the outer one's result is stored."""
    length = _length(reduction)
    if length * recipe.copies <= MOST_UNROLLED and length * recipe.iterations <= MOST_LOOPED:
        placement.unrolled.add(reduction)
        iterations = recipe.iterations * length if recipe.iterations > 1 else 1
        return replace(recipe, copies=recipe.copies * length, iterations=iterations)
    if recipe.iterations == 1 and length <= MOST_LOOPED:
        placement.looped.add(reduction)
        return replace(recipe, iterations=length)
    return None
