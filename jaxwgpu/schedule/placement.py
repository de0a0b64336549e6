"""Store or recompute: decide which tensors are stored, and how each other reduction runs.

By default a tensor is not stored, and each kernel that needs it computes it again. Going through
the tensors in order, one is stored if

1. it is a reduction that is not *wide*, which means larger than every array it is computed from
   (a sort, a prefix and a reduction by key are stored even if wide);
2. computing it again, within a product, or for each element of something larger, costs more than
   writing and reading it, and the scratch budget has room;
3. a kernel that computed it would pass one of the limits on a kernel's size, below; or
4. it has to lie in memory anyway: it fills a result, or holds the indices of a gather, or is marked
   by the op `keep` and is not wide.

A wide reduction that is not stored is unrolled if it is short, and is otherwise a loop, which
`slabs.py` may store a part at a time. Memory is thus linear in the inputs, plus the budget, unless
rule 3 stores something wide.

For example, say that two kernels need each of these wide float32 tensors:

    distances = ((x[:, None] - y) ** 2).sum(-1)    # x and y are 2000 by 3
    hidden = x @ w                                 # x is 2048 by 128, and w is 128 by 2048

A write and two reads move 12 bytes for each element, which is worth 120 instructions at the usual
`Target.byte_cost`. A distance takes 9, so both kernels compute it, unrolled. An element of `hidden`
takes 256, and all 16 MiB fit the budget, so it is stored by rule 2. Were the budget smaller, each
kernel would loop over the 128 features. `distances.min(1)` is not wide, and is stored by rule 1.
"""

import functools
import math
from collections.abc import Sequence

from jaxwgpu.ir.nodes import ceil_div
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
    Slice,
    Tensor,
    View,
    Windows,
    in_order,
    sources,
)
from jaxwgpu.schedule.product import MAX_FEATURES, MAX_THIN_SIDE
from jaxwgpu.schedule.recipes import LOAD_COST, Recipe, loading, moved, without_chain
from jaxwgpu.schedule.target import Target
from jaxwgpu.schedule.uses import Item, Uses, shifts

# What counts as wide.
# A tensor that is wide by at most this factor, as by `jnp.stack`, takes nothing from the budget.
SLIGHTLY_WIDE = 4
# A gather of rows up to this long is not wide. Longer ones are more likely points than features.
MAX_ROW = 4096
# Nothing that is computed from an array of this size is wide.
MAX_ARRAY = 2**64

# What computing a tensor again costs (rule 2). `Target` says what storing it costs.
# The steps along a product's other side that share one computation of an operand.
BLOCK_SIDE = 128
# Outside products, the elements of a thread that share one computation of an operand.
THREAD_ELEMENTS = 16
# The instructions for an operand that go unnoticed beside the terms that share it.
FREE_COST = 8
# A product fetches this many loads of an operand ahead of their use, at no cost.
FREE_LOADS = 2
# The instructions for a product's operand count this many times, since its workgroup waits.
STAGING_WEIGHT = 3
# The instructions for each element of a map that go unnoticed beside its reads and writes.
FREE_MAPPED_COST = 64
# An element that takes more, such as a normal sample, is not left to each kernel that wants it.
COSTLY_ELEMENT = 200
# The neighbours along a row of a map that share one computation of what does not vary along it.
MAP_ELEMENTS = 4

# Limits on the reductions within one element (rule 3).
# A longer reduction is a loop, so that code does not grow with the number of features.
MAX_UNROLLED = 16
# Unrolled reductions within each other copy their innermost step at most this often.
MAX_COPIES = 128
# A longer loop is stored. It is one serial sum, and a software adapter caps a thread's iterations.
MAX_LOOPED = 2**14
# A loop nested deeper is stored, since each kernel computes again all the loops within it.
MAX_NESTED = 16

# Limits on a chain of elementwise steps (rule 3).
# A chain of more steps is cut, since drivers take quadratic time over one kernel.
MAX_CHAINED = 256
# The cut stores all its live values, such as the two bounds of a search, if they are this few...
MAX_LIVE_VALUES = 8
# ...except any that is at most this many tensors away from what is stored anyway.
MAX_SHORT_CHAIN = 48
# A chain is cut after this many reductions, one needing another, have each computed it again.
MAX_GENERATIONS = 6
# A gradient computes again the steps of an activation that take no more instructions than this.
MAX_RESIDUAL_COST = 16
# Steps on tensors this many times smaller do not count towards that.
FAR_SMALLER = 8

# Limits on stencils upon stencils, which ask for a tensor at exponentially many places (rule 3).
# A wide tensor that one element needs at more places is stored.
MAX_SITES = 32
# Slices along a dimension this short, such as a point's components, do not count as new places.
FEW_COMPONENTS = 16
# Any other stencil is stored if the next would take more loads than this to compute it again.
# Repeated steps are then cut alike, and share their kernels.
MAX_STENCIL_LOADS = 16
# Sliding windows take their source at many places, so one of more steps than this is stored.
MAX_WINDOWED_STEPS = 8
# The neighbours in a pooling share what they compute, so this much of it goes unnoticed.
FREE_WINDOWED_COST = 2
# Rolls and paddings alone may take this many, which is three pieces along each of three dimensions.
MAX_JOINED_LOADS = 27


def place(outputs: Sequence[Tensor], target: Target) -> tuple[list[Item], dict[Reduction, int]]:
    """Decide what to store, of all that `outputs` are computed from.

    Returns what is stored, each after those that it needs, and the reductions that are loops, each
    with its depth of nesting. The other reductions are unrolled.
    """
    order = in_order(outputs)
    placer = _Placer(Uses(order, outputs), target)
    for item in order:
        if isinstance(item, Reduction):
            placer.add_reduction(item)
        elif isinstance(item, (Control, Outcome)):
            placer.add_control(item)
        else:
            placer.add_tensor(item)
    placer.undo_short_cuts(order)
    return [item for item in order if item in placer.stored], placer.looped


class _Placer:
    """Takes the tensors in order, and keeps a recipe for each. Storing one makes that a load."""

    def __init__(self, uses: Uses, target: Target) -> None:
        self._uses, self._target, self._budget = uses, target, target.scratch_budget
        self._recipes: dict[Item, Recipe] = {}
        self._stored_at_cuts: set[Tensor] = set()
        self.stored: set[Item] = set()
        self.looped: dict[Reduction, int] = {}

    def add_control(self, item: Control | Outcome) -> None:
        self._recipes[item] = loading(item, item)
        if isinstance(item, Control):
            self.stored.add(item)

    def add_reduction(self, item: Reduction) -> None:
        """Store the reduction, unroll it, or make it a loop."""
        if isinstance(item, Grouping):
            self._store_shared_factors(item, item.key.size, _length(item))
        recipe, length = self._from_sources(item), _length(item)
        recipe = self._recipes[item] = recipe._replace(work=recipe.work | {item})
        needs_a_kernel = isinstance(item, Grouping | RowwiseReduction)  # By key, prefix or sort.
        if item.limit is not None:
            self._loop(item)
        elif needs_a_kernel or not self._is_wide(item):
            self._store(item)
        elif self._unrolls(item):
            self._recipes[item] = recipe._replace(copies=recipe.copies * length)
        elif length > MAX_LOOPED or recipe.nesting == MAX_NESTED or self._beats_a_loop(item):
            self._store(item)
        else:
            self._loop(item)

    def _loop(self, item: Reduction) -> None:
        self.looped[item] = self._recipes[item].nesting + 1
        self._recipes[item] = self._recipes[item]._replace(nesting=self.looped[item])

    def add_tensor(self, item: Tensor) -> None:
        """Find the tensor's recipe, which may store its sources. Then store it, if that pays."""
        if isinstance(item, Input):
            recipe = loading(item.position, item)
        elif isinstance(item, Elementwise):
            recipe = self._elementwise(item)
        elif isinstance(item, Gather):
            recipe = self._gathered(item)
        elif isinstance(item, Slice):
            recipe = self._sliced(item)
        elif isinstance(item, Windows):
            recipe = self._windowed(item)
        elif _is_very_wide(item, recipe := self._from_sources(item)):
            recipe = without_chain(recipe)
        elif isinstance(item, View) and list(item.dims) != sorted(item.dims):
            recipe = recipe._replace(steps=moved(item, recipe.steps))
        self._recipes[item] = recipe
        is_shared = self._uses.direct[item] > 1 and (
            self._is_wide(item) or recipe.nesting or self._is_costly(item)
        )
        is_marked = isinstance(item, Elementwise) and item.op == "keep" and item.size > 1
        feeds_a_stencil = self._multiplies(item) or self._overlapping_slices_justify_storing(item)
        pays = feeds_a_stencil or (is_shared and self._kernels_justify_storing(item))
        if (is_marked and not self._is_wide(item)) or (pays and self._reserve(item)):
            (self._store_with_stencils if feeds_a_stencil else self._store)(item)

    def undo_short_cuts(self, order: Sequence[Item]) -> None:
        """Recompute, after all, the values stored at a cut that are near what else is stored."""
        for value in (item for item in order if item in self._stored_at_cuts):
            self.stored.remove(value)
            chain = in_order([value], self.stored)
            if len(chain) > MAX_SHORT_CHAIN or any(isinstance(x, Reduction) for x in chain):
                self.stored.add(value)

    # Recipes, each after storing whatever sources must be.

    def _from_sources(self, item: Item) -> Recipe:
        newest = max((self._recipes[source].generation for source in sources(item)), default=0)
        recipes = [self._recipe_for(item, source, newest) for source in sources(item)]
        return functools.reduce(Recipe.beside, recipes) if recipes else Recipe(item.size)

    def _recipe_for(self, item: Item, source: Item, generation: int) -> Recipe:
        """The recipe of a source, without its age if that is no reason to store anything.

        It is none for a far smaller source, so a graph's indices, which every layer shares, do not
        make a layer store its messages. Nor is it for a short function of one array that has long
        lain unused, so the gradient of an activation keeps only its input and its costly steps.
        """
        recipe = self._recipes[source]
        is_small = isinstance(item, Tensor) and source.size * FAR_SMALLER <= item.size
        is_table = isinstance(item, Gather) and source is item.source
        if is_small and not is_table:
            return recipe._replace(first_generation=math.inf)
        is_residual = (
            generation - recipe.generation > MAX_GENERATIONS
            and len(recipe.steps) <= MAX_SHORT_CHAIN
            and self._uses.direct[source] <= MAX_GENERATIONS
            and sum(size * FAR_SMALLER > source.size for _, size, _ in recipe.arrays) <= 1
        )
        if not is_residual:
            return recipe
        steps = (x for x in recipe.steps - self.stored if isinstance(x, Elementwise))
        for step in sorted(steps, key=self._uses.position.__getitem__):
            if step.size == source.size and OPS[step.op].cost > MAX_RESIDUAL_COST:
                self._store(step)
        return self._recipes[source]._replace(first_generation=math.inf)

    def _elementwise(self, item: Elementwise) -> Recipe:
        self._store_broadcast_operands(item)
        self._store_repeated_operands(item, item.args)
        recipe = self._from_sources(item)
        if len(recipe.steps) > MAX_CHAINED:
            self._store_live_values(item, recipe)
            recipe = self._from_sources(item)
        if _is_very_wide(item, recipe):
            return without_chain(recipe)._replace(
                work=recipe.work | {item}, sites=recipe.sites | {None}
            )
        while not _fits(recipe, item, self._target):
            longest = max(item.args, key=lambda arg: len(self._recipes[arg].steps))
            if not self._recipes[longest].steps:
                break
            self._store(longest)
            recipe = self._from_sources(item)
        # A step that leads to no reduction, as in an optimiser, is computed only once.
        generation = recipe.generation if self._uses.terms(item) else math.inf
        return recipe._replace(
            work=recipe.work | {item},
            steps=recipe.steps | ({item} - self._uses.seams),  # Most are shared, or known.
            first_generation=min(recipe.first_generation, generation),
        )

    def _sliced(self, item: Slice) -> Recipe:
        """The recipe of a slice. Padding an array does not make it wide."""
        makes_sites = _shifts_a_long_dimension(item)
        if makes_sites and _has_too_many_sites(self._recipes[item.source]):
            self._store(item.source)
        recipe = self._recipes[item.source]
        if not self._is_wide(item.source):
            largest = max([item.size, *(size for _, size, _ in recipe.arrays)])
            recipe = recipe._replace(largest_source=largest)
        return recipe._replace(
            steps=moved(item, recipe.steps),
            sites=moved(item, recipe.sites) if makes_sites else recipe.sites,
            sliced=recipe.sliced | {item.source},
            loads=moved(item, recipe.loads) if shifts(item, item.source) else recipe.loads,
        )

    def _windowed(self, item: Windows) -> Recipe:
        """The recipe of sliding windows. Their source is not computed again for each of them."""
        source, recipe = item.source, self._recipes[item.source]
        free = 0 if item.is_array else FREE_WINDOWED_COST * source.size
        if (repeats := item.size / source.size - 1) > 0 and recipe.cost > free:
            addressing = LOAD_COST * (len(recipe.loads) - 1) * source.size
            saved = (recipe.cost + addressing) * repeats * STAGING_WEIGHT
            if recipe.nesting or len(recipe.steps) > MAX_WINDOWED_STEPS:
                saved = math.inf
            if saved > self._storing_cost(source) and (item.is_array or self._reserve(source)):
                self._store(source)
        recipe = self._recipes[source]
        is_array = item.is_array or not self._is_wide(source)
        largest = MAX_ARRAY if is_array else recipe.largest_source
        return recipe._replace(
            largest_source=largest, steps=frozenset(), loads=frozenset(), first_generation=math.inf
        )

    def _gathered(self, item: Gather) -> Recipe:
        """The recipe of a gather. Taking short rows from a table does not make it wide."""
        self._store_for_gather(item)
        self._store_repeated_operands(item, item.indices)
        recipe, table = self._from_sources(item), self._recipes[item.source]
        longest = max(index.size for index in item.indices)
        is_array = max(item.source.size, longest) <= recipe.largest_source
        if is_array and item.size <= MAX_ROW * longest:
            recipe = recipe._replace(largest_source=max(recipe.largest_source, item.size))
        indices = [self._recipes[index] for index in item.indices]
        return recipe._replace(
            steps=moved(item, table.steps).union(*(index.steps for index in indices)),
            sites=moved(item, table.sites).union(*(index.sites for index in indices)),
            loads=moved(item, table.loads) if shifts(item, item.source) else recipe.loads,
        )

    # Storing the sources of an item.

    def _live_steps(self, recipe: Recipe, position: int) -> list[Tensor]:
        """The recipe's steps that a tensor at `position` takes, or a later one."""
        steps = (step for step in recipe.steps - self.stored if isinstance(step, Elementwise))
        return [step for step in steps if self._uses.last.get(step, -1) >= position]

    def _store_live_values(self, item: Elementwise, recipe: Recipe) -> None:
        """Cut a chain by storing its steps that are still wanted, so none is computed twice."""
        if len(live := self._live_steps(recipe, self._uses.position[item])) <= MAX_LIVE_VALUES:
            self._stored_at_cuts.update(live)
            for value in live:
                self._store(value)

    def _store_broadcast_operands(self, item: Elementwise) -> None:
        """Store operands that would be computed again for too many of the item's elements.

        Where two tensors meet as all pairs, each block of the result computes both again. What is
        spread over pairs that are already made is computed by each thread.
        """
        operands = map(_rearranged_from, item.args)
        if all(arg.size < item.size for arg in item.args):
            for arg in operands:
                self._store_if_it_pays(arg, self._saved_in_a_product(arg, item.size))
        elif any(map(self._is_wide, item.args)):
            for arg in operands:
                if (repeats := item.size // max(1, arg.size) // THREAD_ELEMENTS - 1) > 0:
                    cost = self._recipes[arg].cost - FREE_COST * arg.size
                    self._store_if_it_pays(arg, cost * repeats)

    def _store_repeated_operands(self, item: Tensor, operands: Sequence[Tensor]) -> None:
        """Store costly operands that are smaller than the item, if its elements would repeat them.

        Each element of a join computes every piece, and each of a gathered row computes its index.
        """
        for operand in operands:
            part = _enlarged_from(operand)
            is_array = 1 < part.size < item.size and not self._is_wide(part)
            if is_array and self._takes_little_room(part):
                is_shared = operand.shape[-1] == 1 and item.shape[-1] > FEW_COMPONENTS
                repeats = item.size // (MAP_ELEMENTS if is_shared else 1) - part.size
                cost = self._recipes[part].element_cost - FREE_MAPPED_COST
                self._store_if_it_pays(part, max(0, cost) * repeats)

    def _store_shared_factors(self, item: Item, size: int, least: int) -> None:
        """Store what the item's steps of this `size` share along a row, if it has `least` elements.

        In a reduction by key, or a gather of all the rows, each thread would compute that again.
        """
        work = self._from_sources(item).work
        steps = (step for step in work if isinstance(step, Elementwise) and step.size == size)
        for step in sorted(steps, key=self._uses.position.__getitem__):
            for arg in map(_rearranged_from, step.args):
                if arg.size >= least:
                    repeats = size // max(1, arg.size) - 1
                    self._store_if_it_pays(arg, self._recipes[arg].cost * repeats)

    def _store_for_gather(self, item: Gather) -> None:
        """Store a table that is too long or too costly to compute again for each element taken."""
        if item.size >= item.source.size:
            self._store_shared_factors(item, item.source.size, least=2)
        table, recipe = item.source, self._recipes[item.source]
        if len(recipe.steps) > MAX_CHAINED // 4 or _has_too_many_sites(recipe):
            self._store_with_stencils(table)
        else:
            self._store_if_it_pays(table, recipe.cost * (item.size / table.size - 1))
        # An index and its table would otherwise give their loops the same axes.
        for index in item.indices:
            if self._recipes[index].nesting and self._recipes[table].nesting:
                self._store(index)

    def _store_with_stencils(self, item: Tensor) -> None:
        """Store it, and the stencils in it that are wanted later, which would else pile up."""
        for step in self._live_steps(self._recipes[item], self._uses.position[item] + 1):
            if self._recipes[step].is_stencil:
                self._store(step)
        self._store(item)

    def _store_if_it_pays(self, item: Tensor, saved: float) -> None:
        if saved > self._storing_cost(item) and self._reserve(item):
            self._store(item)

    def _store(self, item: Item) -> None:
        self.stored.add(item)
        generation = self._recipes[item].generation + isinstance(item, Reduction)
        self._recipes[item] = loading(item, item, generation)

    # Weighing one item.

    def _is_wide(self, item: Item) -> bool:
        return item.size > self._recipes[item].largest_source

    def _takes_little_room(self, item: Tensor) -> bool:
        """Whether it would stay on the device, and be small unless it loads as much.

        A long random draw loads nothing, yet is not wide.
        """
        loads_as_much = any(size >= item.size for _, size, _ in self._recipes[item].arrays)
        room = self._target.table_budget if loads_as_much else self._target.scratch_budget
        return _nbytes(item) <= room

    def _is_costly(self, item: Tensor) -> bool:
        """Whether storing it would cost little beside computing it, even if its kernels merge."""
        if item.size * COSTLY_ELEMENT < self._target.dispatch_cost:
            return False
        return self._recipes[item].element_cost > COSTLY_ELEMENT and self._takes_little_room(item)

    def _unrolls(self, item: Reduction) -> bool:
        """Whether a wide reduction is short enough to be written out term by term.

        In a kernel over pairs, its operands wait in registers. Anywhere else, as in a result or in
        a side of a product, each term would load both, so it must be shorter.
        """
        recipe, length, terms = self._recipes[item], _length(item), self._uses.terms(item)
        is_over_pairs = 0 < terms <= MAX_FEATURES * item.size and not self._is_small_product(item)
        most = MAX_UNROLLED if is_over_pairs else MAX_THIN_SIDE
        return length <= most and length * recipe.copies <= MAX_COPIES and not recipe.nesting

    def _saved_in_a_product(self, operand: Tensor, terms: int) -> int:
        """The instructions that a product of so many terms saves if its operand is stored.

        Even a product that computes it just once does so more slowly than a map would, as with the
        softmax in attention. That is no reason to store what is wide.
        """
        recipe, other_side = self._recipes[operand], terms // max(1, operand.size)
        if other_side <= MAX_FEATURES:
            return 0
        cost = recipe.cost_for_each_of(operand.size) - FREE_COST * operand.size
        if self._is_wide(operand):
            return cost * STAGING_WEIGHT * max(0, other_side // BLOCK_SIDE - 1)
        cost += LOAD_COST * max(0, len(recipe.loads) - FREE_LOADS) * operand.size
        return cost * (STAGING_WEIGHT * ceil_div(other_side, BLOCK_SIDE) - 1)

    def _is_small_product(self, item: Reduction) -> bool:
        """Whether it multiplies a matrix and a vector for each pair, as in a mixture of Gaussians.

        Its terms are too many to write out, and as a loop it runs as a batch of matrix products.
        """
        terms, long_dims = item.args[0], sum(size > 1 for size in item.shape)
        factors = terms.args if isinstance(terms, Elementwise) and terms.op == "mul" else ()
        if long_dims < 3 or not factors or any(x.size == terms.size for x in factors):
            return False
        users = (use for use in self._uses.kernels[item] if math.prod(use[0]) == item.size)
        lengths = (math.prod(shape[dim] for dim in dims[0]) for shape, *dims in users if dims)
        is_summed_again = any(MAX_THIN_SIDE < length <= MAX_FEATURES for length in lengths)
        return is_summed_again or any(map(self._is_wide, factors))

    def _beats_a_loop(self, item: Reduction) -> bool:
        """Whether storing a wide reduction beats a loop. This reserves any room that it needs."""
        if item.is_pinned:  # Summed in blocks, it would differ from its loop in another callback.
            return False
        pays = self._recipes[item].nesting > 0 or self._kernels_justify_storing(item)
        return self._uses.fills_a_result(item) or (pays and self._reserve(item))

    def _kernels_justify_storing(self, item: Item) -> bool:
        """Whether computing the item in each kernel costs more than a write and their reads."""
        uses = len(self._uses.kernels[item])
        traffic = self._target.byte_cost * _nbytes(item) * (uses + 1)
        return uses > 1 and self._recipes[item].cost * (uses - 1) > traffic

    def _multiplies(self, item: Tensor) -> bool:
        """Whether it is a stencil that another stencil would compute at too many places."""
        recipe, uses = self._recipes[item], self._uses
        if not (min(uses.direct[item], uses.places[item]) > 1 and recipe.is_stencil):
            return False
        if self._only_joins(item):
            return len(recipe.loads) > MAX_JOINED_LOADS
        return uses.places[item] * len(recipe.loads) > MAX_STENCIL_LOADS

    def _only_joins(self, item: Tensor) -> bool:
        """Whether it only moves, joins or pads what is stored. A slice of it needs few pieces."""
        return self._recipes[item].work <= self._uses.joining

    def _overlapping_slices_justify_storing(self, item: Tensor) -> bool:
        """Whether computing the tensor for each slice, as of a stencil, costs more than storing."""
        repeats = self._uses.sliced[item] / max(1, item.size) - 1
        if self._uses.sliced[item] and item in self._uses.whole and self._takes_little_room(item):
            repeats += 1
        if repeats <= 0 or self._only_joins(item):
            return False
        recipe = self._recipes[item]
        addressing = LOAD_COST * len(recipe.sliced) + len(recipe.steps)
        return (recipe.cost + addressing * item.size) * repeats > self._storing_cost(item)

    def _storing_cost(self, item: Tensor) -> int:
        """The instructions that take as long as a write, a read and one more dispatch."""
        return 2 * self._target.byte_cost * _nbytes(item) + self._target.dispatch_cost

    def _reserve(self, item: Item) -> bool:
        """Take room for the item from the budget, and return whether there was enough."""
        nbytes = _nbytes(item) if _is_very_wide(item, self._recipes[item]) else 0
        if nbytes > self._budget:
            return False
        self._budget -= nbytes
        return True


def _is_very_wide(item: Item, recipe: Recipe) -> bool:
    return item.size > SLIGHTLY_WIDE * recipe.largest_source


def _has_too_many_sites(recipe: Recipe) -> bool:
    """Whether it computes the same wide tensors at many places.

    A long join has a place for each of its pieces, but those are different tensors.
    """
    return len(recipe.sites) > MAX_SITES + len(recipe.sliced)


def _fits(recipe: Recipe, tensor: Tensor, target: Target) -> bool:
    """Whether one kernel may compute the tensor's whole chain."""
    # Operands much smaller than `tensor` are cheap to pack, in one binding for each dtype.
    large = {key for key, size, _ in recipe.arrays if size * 8 > tensor.size}
    packed = {dtype for _, size, dtype in recipe.arrays if size * 8 <= tensor.size}
    return (
        len(recipe.steps) <= MAX_CHAINED
        and len(large) + len(packed) < target.bindings
        and recipe.generation - recipe.first_generation <= MAX_GENERATIONS
    )


def _shifts_a_long_dimension(cut: Slice) -> bool:
    moves = zip(cut.source.shape, cut.starts, cut.steps, strict=True)
    return any(size > FEW_COMPONENTS and (start, step) != (0, 1) for size, start, step in moves)


def _rearranged_from(x: Tensor) -> Tensor:
    """The tensor behind the transposes and reshapes that make `x`, but not behind a broadcast."""
    while isinstance(x, (View, Reshape)) and x.source.size == x.size:
        x = x.source
    return x


def _enlarged_from(x: Tensor) -> Tensor:
    """The tensor behind the broadcasts, paddings and rearrangements that make `x`."""
    while isinstance(x, (View, Reshape, Slice)) and x.source.size <= x.size:
        x = x.source
    return x


def _nbytes(item: Item) -> int:
    dtypes = item.monoid.dtypes if isinstance(item, Reduction) else [item.dtype]
    return item.size * sum(dtype.itemsize for dtype in dtypes)


def _length(reduction: Reduction) -> int:
    """The number of terms in each element of a reduction."""
    return math.prod(reduction.args[0].shape[dim] for dim in reduction.dims)
