"""Store or recompute: decide which tensors are stored, and how each other reduction runs.

A tensor is *wide* if it is larger than every array that it is computed from, as the distances
between all pairs of points are, and as a hidden layer may be. A wide tensor is stored only if
computing it again costs more than writing and reading it, and the budget has room. So of

    distances = ((x[:, None] - y) ** 2).sum(-1)    # 3 features
    hidden = x @ w                                 # 784 features

each with several users, the first is recomputed and the second stored. What is dear and does not
fit stays a loop, which `slabs.py` may store a part at a time. Memory is linear, plus the budget.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.tensors import (
    Control,
    Elementwise,
    Gather,
    Grouping,
    Input,
    Outcome,
    Reduction,
    Reshape,
    RowwiseReduction,
    Shape,
    Slice,
    Tensor,
    View,
    in_order,
    sources,
)
from jaxwgpu.schedule.product import MAX_FEATURES, MAX_THIN_SIDE
from jaxwgpu.schedule.target import Target

# A GPU does about this many instructions in the time that it takes to read or write a byte...
BYTE_COST = 10
# ...and this many in the time that one more dispatch takes.
DISPATCH_COST = 10**8
# Addressing and loading what is cached takes this many.
LOAD_COST = 4
# A product computes each operand again for every this many steps along its other side.
BLOCK_SIDE = 128
# Elsewhere, a thread has about this many elements to share an operand between.
THREAD_ELEMENTS = 16
# Beside that many terms, this many instructions for an operand go unnoticed.
FREE_COST = 8
# A longer reduction is a loop, so that code does not grow with the number of features.
MAX_UNROLLED = 16
# Nor are unrolled reductions within each other copied more often than this.
MAX_COPIES = 128
# Each kernel computes again all the loops within its own, so a deeper one is stored in any case.
MAX_NESTED = 16
# A thread's own loop is one serial sum, and must leave room in a software adapter's budget.
MAX_LOOPED = 2**14
# A longer chain is cut, since drivers take quadratic time over one kernel.
MAX_CHAINED = 256
# The cut goes across all its strands, such as the two bounds of a search, if they are this few.
MAX_STRANDS = 8
# A strand that is no more than this many tensors from what is stored is not worth storing too.
MAX_LINK = 48
# Each of this many reductions, one needing another, may compute a step again. Then it is stored.
MAX_REPEATS = 6
# A tensor that is wide by no more than this, as a stack is, may be stored to cut a chain.
SLIGHTLY_WIDE = 4
# Stencils upon stencils ask for a wide tensor at exponentially many places, unless it is stored.
MAX_SITES = 32
# Slices along a dimension this short, such as a point's components, cannot make many places.
FEW_COMPONENTS = 16
# Rows of a table that are longer than this are more likely a second set of points than features.
MAX_ROW = 4096

Item = Tensor | Reduction


@dataclass
class Placement:
    stored: list[Item] = field(default_factory=list)
    """Each comes after those that it needs."""
    looped: dict[Reduction, int] = field(default_factory=dict)
    """Each with how deep its loops are nested. A reduction that is neither of these is unrolled."""


@dataclass(frozen=True)
class _Recipe:
    """What computing one element takes, starting from what is stored."""

    reach: int
    """The size of the largest array that it is computed from."""
    arrays: frozenset[tuple[Hashable, int, np.dtype]] = frozenset()
    steps: frozenset[Hashable] = frozenset()
    sites: frozenset[Hashable] = frozenset()
    """The places, relative to the element, at which it computes wide tensors."""
    joined: frozenset[Tensor] = frozenset()
    """Those that it takes a slice of."""
    generation: int = 0
    """How many stored reductions, one needing another, must run first."""
    eldest: float = math.inf
    """The generation of its first step."""
    copies: int = 1
    """How many times unrolling repeats its innermost step."""
    nesting: int = 0
    work: frozenset[Elementwise | Reduction] = frozenset()
    """All the arithmetic in it, wide or not."""

    @property
    def is_scattered(self) -> bool:
        """Whether it computes the same wide tensors at many places. A long join has a place for
        each of its pieces, but those are different tensors."""
        return len(self.sites) > MAX_SITES + len(self.joined)

    @property
    def cost(self) -> int:
        """The instructions for all the elements."""
        return sum(
            OPS[item.op].cost * item.size if isinstance(item, Elementwise) else item.args[0].size
            for item in self.work
        )


class _Uses:
    """Which kernels want each tensor: the reductions and the results nearest after it."""

    def __init__(self, order: Sequence[Item], outputs: Sequence[Tensor]) -> None:
        self.direct = Counter(source for item in order for source in set(sources(item)))
        self.direct.update(set(outputs))
        self.position = {item: k for k, item in enumerate(order)}
        self.last = {source: k for k, item in enumerate(order) for source in sources(item)}
        """The position of each one's last user."""
        self.sliced = Counter[Item]()
        """The elements in all the slices of each."""
        for cut in (item for item in order if isinstance(item, Slice)):
            self.sliced[cut.source] += cut.size
        self.kernels: dict[Item, set[tuple[Shape, ...]]] = defaultdict(set)
        for output in outputs:
            self.kernels[output].add((output.shape,))
        for item in reversed(order):
            # Reductions of one shape over the same axes will share a kernel.
            is_kernel = isinstance(item, Reduction)
            own = {(item.args[0].shape, item.dims)} if is_kernel else self.kernels[item]
            for source in sources(item):
                self.kernels[source] |= {(source.shape,)} if isinstance(item, Control) else own

    def terms(self, item: Item) -> int:
        """The elements of the largest reduction that wants it."""
        return max((math.prod(shape) for shape, *dims in self.kernels[item] if dims), default=0)

    def fills_a_result(self, item: Item) -> bool:
        """Whether an array of its size is written in any case."""
        results = (math.prod(shape) for shape, *dims in self.kernels[item] if not dims)
        return _size(item) <= max(results, default=0)


def place(outputs: Sequence[Tensor], target: Target) -> Placement:
    order = in_order(outputs)
    placer = _Placer(_Uses(order, outputs), target)
    for item in order:
        if isinstance(item, Reduction):
            placer.add_reduction(item)
        elif isinstance(item, Control | Outcome):
            placer.add_control(item)
        else:
            placer.add_tensor(item)
    placer.join_short_strands(order)
    return Placement([item for item in order if item in placer.stored], placer.looped)


class _Placer:
    def __init__(self, uses: _Uses, target: Target) -> None:
        self._uses, self._target, self._budget = uses, target, target.scratch_budget
        self._recipes: dict[Item, _Recipe] = {}
        self._strands: set[Tensor] = set()
        self.stored: set[Item] = set()
        self.looped: dict[Reduction, int] = {}

    def add_reduction(self, item: Reduction) -> None:
        if isinstance(item, Grouping):
            self._store_dear_factors(item)
        recipe, length = self._from_sources(item), _length(item)
        recipe = self._recipes[item] = replace(recipe, work=recipe.work | {item})
        if _size(item) <= recipe.reach or isinstance(item, Grouping | RowwiseReduction):
            self._store(item)
        elif self._unrolls(item):
            self._recipes[item] = replace(recipe, copies=recipe.copies * length)
        elif length > MAX_LOOPED or recipe.nesting == MAX_NESTED or self._is_worth_storing(item):
            self._store(item)
        else:
            self.looped[item] = recipe.nesting + 1
            self._recipes[item] = replace(recipe, nesting=recipe.nesting + 1)

    def add_control(self, item: Control | Outcome) -> None:
        self._recipes[item] = _from_array(item, item)
        if isinstance(item, Control):
            self.stored.add(item)

    def _unrolls(self, item: Reduction) -> bool:
        """In a kernel over pairs, a short one's operands wait in registers. Anywhere else, as in a
        result or in a side of a product, each term would load both."""
        recipe, length, terms = self._recipes[item], _length(item), self._uses.terms(item)
        most = MAX_UNROLLED if 0 < terms <= MAX_FEATURES * _size(item) else MAX_THIN_SIDE
        return length <= most and length * recipe.copies <= MAX_COPIES and not recipe.nesting

    def _is_worth_storing(self, item: Reduction) -> bool:
        if item.is_pinned:  # Summed in blocks, it would differ from its loop in another callback.
            return False
        gains = self._recipes[item].nesting or self._is_dear(item)
        return self._uses.fills_a_result(item) or bool(gains and self._spend(item))

    def add_tensor(self, item: Tensor) -> None:
        recipes = self._recipes
        if isinstance(item, Slice) and _goes_far(item) and recipes[item.source].is_scattered:
            self._store(item.source)
        if isinstance(item, Elementwise):
            self._store_dear_operands(item)
        if isinstance(item, Gather):
            self._store_for_gather(item)
        recipe = self._from_sources(item)
        if isinstance(item, Elementwise) and len(recipe.steps) > MAX_CHAINED:
            self._cut_strands(item, recipe)
            recipe = self._from_sources(item)
        if isinstance(item, Input):
            recipe = _from_array(item.position, item)
        elif isinstance(item, Gather):
            recipe = self._gathered(item, recipe)
        elif isinstance(item, Slice):
            recipe = _sliced(item, recipe)
        elif item.size > SLIGHTLY_WIDE * recipe.reach:
            sites = recipe.sites | {None} if isinstance(item, Elementwise) else recipe.sites
            recipe = replace(recipe, steps=frozenset(), sites=sites, eldest=math.inf)
        elif isinstance(item, View) and list(item.dims) != sorted(item.dims):
            recipe = replace(recipe, steps=_moved(item, recipe.steps))
        elif isinstance(item, Elementwise):
            for arg in sorted(item.args, key=lambda arg: -len(recipes[arg].steps)):
                if recipes[arg].steps and not _fits(recipe, item, self._target):
                    self._store(arg)
                    recipe = self._from_sources(item)
            eldest = min(recipe.eldest, recipe.generation)
            recipe = replace(recipe, steps=recipe.steps | {item}, eldest=eldest)
        is_arithmetic = isinstance(item, Elementwise)
        recipes[item] = replace(recipe, work=recipe.work | {item}) if is_arithmetic else recipe
        is_shared = self._uses.direct[item] > 1 and (item.size > recipe.reach or recipe.nesting)
        is_kept = is_arithmetic and item.op == "keep" and 1 < item.size <= recipe.reach
        gains = (is_shared and self._is_dear(item)) or self._slices_overlap_dearly(item)
        if is_kept or (gains and self._spend(item)):
            self._store(item)

    def _cut_strands(self, item: Elementwise, recipe: _Recipe) -> None:
        """Store those of its steps that are still wanted, so that none is computed twice."""
        position, last = self._uses.position[item], self._uses.last
        steps = (own for own in recipe.steps - self.stored if isinstance(own, Elementwise))
        strands = [own for own in steps if last[own] >= position]
        if len(strands) <= MAX_STRANDS:
            self._strands.update(strands)
            for strand in strands:
                self._store(strand)

    def join_short_strands(self, order: Sequence[Item]) -> None:
        for strand in (item for item in order if item in self._strands):
            link = in_order([strand], self.stored - {strand})
            if len(link) <= MAX_LINK and not any(isinstance(own, Reduction) for own in link):
                self.stored.remove(strand)

    def _slices_overlap_dearly(self, item: Tensor) -> bool:
        """As those of a stencil or a short window do, each of which computes it again."""
        repeats = self._uses.sliced[item] / max(1, item.size) - 1
        if repeats <= 0:
            return False
        recipe = self._recipes[item]
        cost = (
            recipe.cost + LOAD_COST * item.size * len(recipe.joined) + item.size * len(recipe.steps)
        )
        return cost * repeats > _storing_cost(item)

    def _from_sources(self, item: Item) -> _Recipe:
        return _combined([self._recipes[own] for own in sources(item)] or [_Recipe(_size(item))])

    def _store_dear_operands(self, item: Elementwise) -> None:
        """Where two tensors meet as all pairs, each block of the result computes both again.

        What is spread over pairs that are already made is computed by each thread.
        """
        if _makes_pairs(item):
            share = BLOCK_SIDE
        elif any(arg.size > self._recipes[arg].reach for arg in item.args):
            share = THREAD_ELEMENTS
        else:
            return
        for arg in map(_rearranged_from, item.args):
            repeats = item.size // max(1, arg.size) // share - 1
            saved = repeats > 0 and (self._recipes[arg].cost - FREE_COST * arg.size) * repeats
            self._store_if_it_pays(arg, saved)

    def _store_dear_factors(self, item: Grouping) -> None:
        """Each row of a reduction by key has its own threads, which all compute what rows share."""
        work, size = self._from_sources(item).work, item.key.size
        steps = (own for own in work if isinstance(own, Elementwise) and own.size == size)
        for step in sorted(steps, key=self._uses.position.__getitem__):
            for arg in map(_rearranged_from, step.args):
                if arg.size >= _length(item):
                    repeats = size // max(1, arg.size) - 1
                    self._store_if_it_pays(arg, self._recipes[arg].cost * repeats)

    def _store_if_it_pays(self, item: Tensor, saved: int) -> None:
        if saved > _storing_cost(item) and self._spend(item):
            self._store(item)

    def _store_for_gather(self, item: Gather) -> None:
        """A table is otherwise computed again for each element that is taken from it."""
        table, recipe = item.source, self._recipes[item.source]
        saved = recipe.cost * (item.size / table.size - 1)
        is_long = len(recipe.steps) > MAX_CHAINED // 4 or recipe.is_scattered
        if is_long or (saved > _storing_cost(table) and self._spend(table)):
            self._store(table)
        # The two would otherwise give their loops the same axes.
        for index in item.indices:
            if self._recipes[index].nesting and self._recipes[table].nesting:
                self._store(index)

    def _gathered(self, item: Gather, recipe: _Recipe) -> _Recipe:
        """Taking rows from a table does not make it wide, as long as rows are short."""
        table, *indices = (self._recipes[own] for own in (item.source, *item.indices))
        longest = max(index.size for index in item.indices)
        is_array = max(item.source.size, longest) <= recipe.reach
        return replace(
            recipe,
            reach=max(recipe.reach, item.size * (is_array and item.size <= MAX_ROW * longest)),
            steps=_moved(item, table.steps).union(*(index.steps for index in indices)),
            sites=_moved(item, table.sites).union(*(index.sites for index in indices)),
        )

    def _is_dear(self, item: Item) -> bool:
        """Whether its users would spend more on computing it than on a write and their reads."""
        uses = len(self._uses.kernels[item])
        traffic = BYTE_COST * _nbytes(item) * (uses + 1)
        return uses > 1 and self._recipes[item].cost * (uses - 1) > traffic

    def _spend(self, item: Item) -> bool:
        """Take room for it, if there is any. What is hardly wide takes only linear memory."""
        nbytes = _nbytes(item) if _size(item) > SLIGHTLY_WIDE * self._recipes[item].reach else 0
        has_room = nbytes <= self._budget
        self._budget -= nbytes * has_room
        return has_room

    def _store(self, item: Item) -> None:
        self.stored.add(item)
        generation = self._recipes[item].generation + isinstance(item, Reduction)
        self._recipes[item] = replace(_from_array(item, item), generation=generation)


def _storing_cost(item: Tensor) -> int:
    """The instructions that take as long as a write, a read and one more dispatch."""
    return 2 * BYTE_COST * _nbytes(item) + DISPATCH_COST


def _rearranged_from(x: Tensor) -> Tensor:
    """What lies behind its transposes and reshapes, but not behind a broadcast."""
    while isinstance(x, View | Reshape) and x.source.size == x.size:
        x = x.source
    return x


def _makes_pairs(item: Elementwise) -> bool:
    return all(arg.size < item.size for arg in item.args)


def _nbytes(item: Item) -> int:
    dtypes = item.monoid.dtypes if isinstance(item, Reduction) else [item.dtype]
    return _size(item) * sum(dtype.itemsize for dtype in dtypes)


def _size(item: Item) -> int:
    return math.prod(item.shape)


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
        frozenset().union(*(recipe.joined for recipe in recipes)),
        max(recipe.generation for recipe in recipes),
        min(recipe.eldest for recipe in recipes),
        max(recipe.copies for recipe in recipes),
        max(recipe.nesting for recipe in recipes),
        frozenset().union(*(recipe.work for recipe in recipes)),
    )


def _moved(view: Tensor, items: frozenset[Hashable]) -> frozenset[Hashable]:
    """The same steps at other positions are other steps."""
    return frozenset((view, k) for k in range(len(items)))


def _goes_far(cut: Slice) -> bool:
    moves = zip(cut.source.shape, cut.starts, cut.steps, strict=True)
    return any(size > FEW_COMPONENTS and (start, step) != (0, 1) for size, start, step in moves)


def _sliced(cut: Slice, recipe: _Recipe) -> _Recipe:
    """Padding an array does not make it wide."""
    largest = max([cut.size, *(size for _, size, _ in recipe.arrays)])
    return replace(
        recipe,
        reach=largest if cut.source.size <= recipe.reach else recipe.reach,
        steps=_moved(cut, recipe.steps),
        sites=_moved(cut, recipe.sites) if _goes_far(cut) else recipe.sites,
        joined=recipe.joined | {cut.source},
    )


def _fits(recipe: _Recipe, tensor: Tensor, target: Target) -> bool:
    """Operands much smaller than `tensor` are cheap to pack, in one binding for each dtype."""
    bindings = {key if size * 8 > tensor.size else str(dtype) for key, size, dtype in recipe.arrays}
    return (
        len(recipe.steps) <= MAX_CHAINED
        and len(bindings) < target.bindings
        and recipe.generation - recipe.eldest <= MAX_REPEATS
    )
