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
MAX_UNROLLED = 128
# A thread's own loop is one serial sum, and must leave room in a software adapter's budget.
MAX_LOOPED = 2**14
# A longer chain is cut, since drivers take quadratic time over one kernel.
MAX_CHAINED = 256
# Each of this many reductions, one needing another, may compute a step again. Then it is stored.
MAX_REPEATS = 6
# A tensor that is wide by no more than this, as a stack is, may be stored to cut a chain.
SLIGHTLY_WIDE = 4
# Stencils upon stencils ask for a wide tensor at exponentially many places, unless it is stored.
MAX_SITES = 32
# Slices along a dimension this short, such as a point's components, cannot make many places.
FEW_COMPONENTS = 16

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
    sites: frozenset[Hashable] = frozenset()
    """The places, relative to the element, at which it computes wide tensors."""
    generation: int = 0
    """How many stored reductions, one needing another, must run first."""
    eldest: float = math.inf
    """The generation of its first step."""
    copies: int = 1
    """How many times unrolling repeats its innermost step."""
    iterations: int = 1


def place(outputs: Sequence[Tensor], limits: Limits) -> Placement:
    placement, order = Placement(), in_order(outputs)
    recipes: dict[Item, _Recipe] = {}
    stored: set[Item] = set()

    def store(item: Item) -> None:
        stored.add(item)
        generation = recipes[item].generation + isinstance(item, Reduction)
        recipes[item] = replace(_from_array(item, item), generation=generation)

    for item in order:
        is_shifted = isinstance(item, Slice) and _goes_far(item)
        if is_shifted and len(recipes[sources(item)[0]].sites) > MAX_SITES:
            store(sources(item)[0])
        recipe = _combined([recipes[source] for source in sources(item)] or [_Recipe(_size(item))])
        if isinstance(item, Input):
            recipe = _from_array(item.position, item)
        elif isinstance(item, Reduction):
            inlined = _inline(item, recipe, placement) if _size(item) > recipe.reach else None
            recipes[item] = inlined or recipe
            if not inlined:
                store(item)
            continue
        elif isinstance(item, Slice):
            recipe = _sliced(item, recipe)
        elif item.size > SLIGHTLY_WIDE * recipe.reach:
            sites = recipe.sites | {None} if isinstance(item, Elementwise) else recipe.sites
            recipe = replace(recipe, steps=frozenset(), sites=sites, eldest=math.inf)
        elif isinstance(item, View) and list(item.dims) != sorted(item.dims):
            recipe = replace(recipe, steps=_moved(item, recipe.steps))
        elif isinstance(item, Elementwise):
            for arg in sorted(item.args, key=lambda arg: -len(recipes[arg].steps)):
                if recipes[arg].steps and not _fits(recipe, item, limits):
                    store(arg)
                    recipe = _combined([recipes[arg] for arg in item.args])
            eldest = min(recipe.eldest, recipe.generation)
            recipe = replace(recipe, steps=recipe.steps | {item}, eldest=eldest)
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
        frozenset().union(*(recipe.sites for recipe in recipes)),
        max(recipe.generation for recipe in recipes),
        min(recipe.eldest for recipe in recipes),
        max(recipe.copies for recipe in recipes),
        max(recipe.iterations for recipe in recipes),
    )


def _moved(view: Tensor, items: frozenset[Hashable]) -> frozenset[Hashable]:
    """The same steps at other positions are other steps."""
    return frozenset((view, k) for k in range(len(items)))


def _goes_far(cut: Slice) -> bool:
    moves = zip(cut.source.shape, cut.starts, cut.steps, strict=True)
    return any(size > FEW_COMPONENTS and (start, step) != (0, 1) for size, start, step in moves)


def _sliced(cut: Slice, recipe: _Recipe) -> _Recipe:
    """Padding an array does not make it wide."""
    return replace(
        recipe,
        reach=max(recipe.reach, cut.size) if cut.source.size <= recipe.reach else recipe.reach,
        steps=_moved(cut, recipe.steps),
        sites=_moved(cut, recipe.sites) if _goes_far(cut) else recipe.sites,
    )


def _fits(recipe: _Recipe, tensor: Tensor, limits: Limits) -> bool:
    """Operands much smaller than `tensor` are cheap to pack, in one binding for each dtype."""
    bindings = {key if size * 8 > tensor.size else str(dtype) for key, size, dtype in recipe.arrays}
    return (
        len(recipe.steps) <= MAX_CHAINED
        and len(bindings) < limits.bindings
        and recipe.generation - recipe.eldest <= MAX_REPEATS
    )


def _inline(reduction: Reduction, recipe: _Recipe, placement: Placement) -> _Recipe | None:
    """Loops within loops would repeat without bound, so the outer one's result is stored."""
    length = _length(reduction)
    if length * recipe.copies <= MAX_UNROLLED and length * recipe.iterations <= MAX_LOOPED:
        placement.unrolled.add(reduction)
        iterations = recipe.iterations * length if recipe.iterations > 1 else 1
        return replace(recipe, copies=recipe.copies * length, iterations=iterations)
    if recipe.iterations == 1 and length <= MAX_LOOPED:
        placement.looped.add(reduction)
        return replace(recipe, iterations=length)
    return None
