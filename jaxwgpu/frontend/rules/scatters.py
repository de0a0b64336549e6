"""The rules for scatters and `dynamic_update_slice`.

A scatter reduces its updates into the operand's shape, and merges the two. If an element can get
only a few updates, it tests whether each lands on it. That stores nothing, so the gradient of
`take_along_axis` over all pairs is a `select`. Otherwise it is a reduction by key.
"""

import functools
import math
import operator
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from jax.extend.core import JaxprEqn

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.rules.common import Destinations, Rule, refuse, shape_of, size_of, wrapping
from jaxwgpu.frontend.rules.indexing import Mode, Start, components, moved, require_indexable
from jaxwgpu.frontend.rules.xla_work import Work
from jaxwgpu.ir import complexes, maths
from jaxwgpu.ir.dtypes import BOOL, U32, same_width
from jaxwgpu.ir.nodes import Affine, Axis
from jaxwgpu.ir.points import affine_at
from jaxwgpu.ir.reducers import SUM
from jaxwgpu.ir.reducers.groups import EXTREMES, Groups
from jaxwgpu.ir.segments import sum_by_key
from jaxwgpu.ir.tensors import Shape, Tensor, apply, constant, coordinate, gather, number, select

# Testing this many updates takes about as long as writing and reading a table of sums.
MAX_TESTED = 32


def _all(flags: list[Tensor]) -> Tensor:
    return functools.reduce(operator.and_, flags or [constant(True, BOOL)])


def flat_position(positions: Mapping[int, Tensor], shape: Shape) -> Tensor:
    """The row-major position along some dimensions. No binding holds a table that would wrap it."""
    (_, flat), *rest = positions.items() or [(0, constant(0, U32))]
    for dim, position in rest:
        flat = flat * number(shape[dim]) + position
    return flat


@dataclass
class _Scatter:
    """Where updates land. The keys of its mappings are the operand's dimensions."""

    operand: Shape
    updates: Shape
    along: dict[int, int]
    """The updates' dimension that runs along it, if any."""
    starts: dict[int, Start]
    """They have the updates' rank, or none."""
    drops: bool
    """Whether a window that does not fit is dropped, or moved."""
    indices: Hashable = None
    """What the starts are read from, and how."""

    def __post_init__(self) -> None:
        self.offsets = {dim: 0 for dim in range(len(self.operand)) if dim not in self.starts}
        self.along = {dim: along for dim, along in self.along.items() if self.updates[along] > 1}
        for dim in [dim for dim in self.starts if dim not in self.along]:
            self._follow_if_counting(dim)
        self.listed = [d for d in range(len(self.updates)) if d not in self.along.values()]
        """The updates' dimensions along which they may meet."""
        self.count = math.prod(self.updates[dim] for dim in self.listed)

    def _follow_if_counting(self, dim: int) -> None:
        """Drop an index that is an `arange`: it only says that the updates run along `dim`."""
        axes = [Axis(str(k), size) for k, size in enumerate(self.starts[dim].position.shape)]
        at, fits = (affine_at(x, tuple(map(Affine.of, axes))) for x in self.starts[dim])
        for along, axis in enumerate(axes):
            is_free = along not in self.along.values()
            if at and at.terms == ((axis, 1),) and fits == Affine((), 1) and is_free:
                self.along[dim], self.offsets[dim] = along, at.offset
                del self.starts[dim]

    def _window(self, dim: int) -> int:
        return self.updates[self.along[dim]] if dim in self.along else 1

    def _within(self, dim: int, start: Tensor | None, shape: Shape) -> tuple[Tensor, list[Tensor]]:
        """For each element of the operand, its position in a window, and whether it has one."""
        position, window = coordinate(shape, dim), self._window(dim)
        if start is None and window == self.operand[dim]:
            return position, []
        position -= number(self.offsets[dim]) if start is None else start
        return apply("min", position, number(window - 1)), [position < number(window)]

    def _followed(self, shape: Shape) -> tuple[list[Tensor], list[Tensor]]:
        """Each element's place in the updates, and tests that it has one, apart from indices."""
        place, tests = [constant(0, U32)] * len(self.updates), []
        for dim in self.offsets:
            position, is_inside = self._within(dim, None, shape)
            tests += is_inside
            if dim in self.along:
                place[self.along[dim]] = position
        return place, tests

    def _source(self, listed: Mapping[int, Tensor], shape: Shape) -> tuple[list[Tensor], Tensor]:
        """Each element's place in the update that `listed` names, and whether that covers it."""
        place, tests = self._followed(shape)
        place = [listed.get(dim, position) for dim, position in enumerate(place)]
        for dim, start in self.starts.items():
            first, fits = (gather(x, place[: len(x.shape)]) for x in start)
            position, is_inside = self._within(dim, first, shape)
            tests += is_inside + [fits] * self.drops
            if dim in self.along:
                place[self.along[dim]] = position
        return place, _all(tests)

    def reduce(self, op: str, x: Tensor) -> Tensor:
        """The merge of the updates that land on each element, or the identity where none does."""
        if self.count > MAX_TESTED:
            groups = self._groups()
            fits = tuple((self.operand[dim], self._window(dim)) for dim in self.starts)
            name = self.indices, self.drops, fits, groups.dims
            merged = sum_by_key(groups, x, name) if op == "add" else groups.extreme(op, x)
            return self._spread(op, merged, groups)
        rank, lengths = len(self.operand), tuple(self.updates[dim] for dim in self.listed)
        shape = self.operand + lengths
        listed = {dim: coordinate(shape, rank + k) for k, dim in enumerate(self.listed)}
        place, lands = self._source(listed, shape)
        terms = select(lands, gather(x, place), _identity(op, x))
        kept = ((1,) * len(shape) + terms.shape)[-len(shape) :][:rank]
        reducer = SUM if op == "add" else EXTREMES[op]
        (result,) = reducer(terms.broadcast_to(kept + lengths), dims=range(rank, len(shape)))
        return result.reshape(kept)

    def _groups(self) -> Groups:
        places = {d: moved(at, self.along.get(d), self.updates) for d, at in self.starts.items()}
        key = flat_position(places, self.operand)
        count = math.prod(self.operand[dim] for dim in places)
        if self.drops:
            key = select(_all([at.was_inside for at in self.starts.values()]), key, 2**32 - 1)
        windows = (self.along[dim] for dim in self.starts if dim in self.along)
        dims = tuple(dim for dim in sorted((*self.listed, *windows)) if self.updates[dim] > 1)
        compact = ((1,) * len(self.updates) + key.shape)[-len(self.updates) :]
        shape = tuple(self.updates[dim] if dim in dims else n for dim, n in enumerate(compact))
        return Groups(key.broadcast_to(shape), dims, max(2, count))

    def _spread(self, op: str, table: Tensor, groups: Groups) -> Tensor:
        place, tests = self._followed(self.operand)
        indexed = {dim: coordinate(self.operand, dim) for dim in self.starts}
        place[groups.dims[0]] = flat_position(indexed, self.operand)
        result = gather(table, place)
        return select(_all(tests), result, _identity(op, table)) if tests else result

    def _shifted(self, updates: Tensor) -> Tensor | None:
        """A lone update as a slice, if it covers most of the operand from a known corner.

        So `u.at[1:-1].set(...)` loads from fixed places, as the rest of a stencil does.
        """
        corner, window = dict(self.offsets), tuple(map(self._window, range(len(self.operand))))
        for dim, (position, _) in self.starts.items():
            if position.size > 1 or not (
                at := affine_at(position, (Affine(),) * len(position.shape))
            ):
                return None
            corner[dim] = at.offset
        if not self.along or 2 * math.prod(window) <= math.prod(self.operand):
            return None
        place = [constant(0, U32)] * len(self.updates)
        for dim, along in self.along.items():
            place[along] = coordinate(window, dim)
        starts = [-corner[dim] for dim in range(len(window))]
        return gather(updates, place).slice(self.operand, starts, [1] * len(window))

    def set(self, x: Tensor, updates: Tensor) -> Tensor:
        """`x` with the updates in place. Of those that meet, the last wins."""
        if self.count == 1:
            place, lands = self._source({}, self.operand)
            shifted = self._shifted(updates)
            return select(lands, gather(updates, place) if shifted is None else shifted, x)
        require_indexable(self.count, "order {} updates")
        listed = {dim: coordinate(self.updates, dim) for dim in self.listed}
        numbers = flat_position(listed, self.updates) + 1
        if self.count > MAX_TESTED and math.prod(self.updates) > 2 * math.prod(self.operand):
            # A second pass can stream so many updates, where a gather needs them all at once.
            groups = self._groups()
            winners = groups.extreme("max", numbers)
            chosen = _sole(groups, apply("eq", numbers, groups.entry_of(winners)), updates)
            lands = self._spread("max", winners, groups) > 0
            return select(lands, self._spread("add", chosen, groups), x)
        winners = self.reduce("max", numbers)
        rest = apply("max", winners, 1) - 1
        for dim in reversed(self.listed[1:]):
            size = number(self.updates[dim])
            listed[dim], rest = apply("rem", rest, size), rest / size
        place, _ = self._source(listed | {self.listed[0]: rest}, self.operand)
        return select(winners > 0, gather(updates, place), x)


def _sole(groups: Groups, is_chosen: Tensor, x: Tensor) -> Tensor:
    """Each group's one chosen element, to the bit."""
    if x.dtype.kind == "c":
        return apply("complex", *(_sole(groups, is_chosen, part) for part in complexes.parts(x)))
    bits = x.bitcast(same_width("i", x.dtype)) if x.dtype.kind == "f" else x
    return groups.sum(select(is_chosen, bits, 0)).bitcast(x.dtype)


def _identity(op: str, x: Tensor) -> Tensor:
    if op == "add":
        return constant(-0.0 if x.dtype.kind == "f" else 0, x.dtype, opaque=True)
    (of_nothing,) = EXTREMES[op](constant(0, x.dtype).broadcast_to((0,)), dims=[0])
    return of_nothing.reshape(())


def _scatter_of(eqn: JaxprEqn, indices: Tensor) -> _Scatter:
    numbers, (operand, _, updates) = eqn.params["dimension_numbers"], map(shape_of, eqn.invars)
    along, batch = scatter_dimensions(eqn)
    indexed = numbers.scatter_dims_to_operand_dims
    pairs = zip(indexed, components(indices, len(indexed), batch, len(updates)), strict=True)
    windows = {dim: updates[other] for dim, other in along.items()}
    starts = {dim: Start.of(index, operand[dim], windows.get(dim, 1)) for dim, index in pairs}
    return _Scatter(
        operand, updates, along, starts, eqn.params["mode"] != Mode.CLIP, (indices, numbers)
    )


def scatter_dimensions(eqn: JaxprEqn) -> tuple[dict[int, int], list[int]]:
    """The updates' dimensions that the operand's run along, and those that the indices' do."""
    numbers, (operand, _, updates) = eqn.params["dimension_numbers"], map(shape_of, eqn.invars)
    batch = [dim for dim in range(len(updates)) if dim not in numbers.update_window_dims]
    dropped = (*numbers.inserted_window_dims, *numbers.operand_batching_dims)
    windows = (dim for dim in range(len(operand)) if dim not in dropped)
    shared = (batch[dim] for dim in numbers.scatter_indices_batching_dims)
    along = dict(zip(windows, numbers.update_window_dims, strict=True))
    return along | dict(zip(numbers.operand_batching_dims, shared, strict=True)), batch


def reduces_by_key(eqn: JaxprEqn) -> bool:
    """Whether it is a scatter that merges updates with each other, and not only moves them."""
    if eqn.primitive.name not in _MERGING or eqn.params["unique_indices"]:
        return False
    along, _ = scatter_dimensions(eqn)
    return any(n != 1 for dim, n in enumerate(shape_of(eqn.invars[2])) if dim not in along.values())


@wrapping
def _merge(eqn: JaxprEqn, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    op = eqn.primitive.name.removeprefix("scatter-")
    if op in ("add", "sub"):
        total = _scatter_of(eqn, indices).reduce("add", updates)
        return maths.add(x, total) if op == "add" else maths.subtract(x, total)
    if x.dtype.kind == "c":
        return refuse(eqn)
    return apply(op, x, _scatter_of(eqn, indices).reduce(op, updates))


def _set(eqn: JaxprEqn, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    if eqn.params["update_jaxpr"] is not None:
        raise UnsupportedError("jaxwgpu has no kernel for a scatter that applies a function.")
    return _scatter_of(eqn, indices).set(x, updates)


def _dynamic_update_slice(eqn: JaxprEqn, x: Tensor, update: Tensor, *indices: Tensor) -> Tensor:
    operand, window = map(shape_of, eqn.invars[:2])
    dims = range(len(operand))
    cut = (dim for dim in dims if window[dim] < operand[dim])
    starts = {dim: Start.of(indices[dim], operand[dim], window[dim]) for dim in cut}
    return _Scatter(operand, window, {dim: dim for dim in dims}, starts, drops=False).set(x, update)


def _scatter_work(eqn: JaxprEqn) -> Work:
    """XLA's work, which takes a row of updates by vectors."""
    return Work("scatter", size_of(eqn.invars[1]) + size_of(eqn.invars[2]) / 8, most_cores=1)


def _scattered_dimensions(eqn: JaxprEqn, position: int) -> Destinations:
    (along, batch), (operand, _, updates) = scatter_dimensions(eqn), map(shape_of, eqn.invars)
    free = along.keys() - eqn.params["dimension_numbers"].scatter_dims_to_operand_dims
    whole = {along[dim]: dim for dim in free if operand[dim] == updates[along[dim]]}
    of_operand = [dim if dim in whole.values() else None for dim in range(len(operand))]
    of_indices, of_updates = [*map(whole.get, batch), None], map(whole.get, range(len(updates)))
    return (of_operand, of_indices, list(of_updates))[position]


_scattering = functools.partial(
    Rule,
    starts_region=reduces_by_key,
    xla_work=_scatter_work,
    destinations=_scattered_dimensions,
    needs_whole_operand=True,
)
_MERGING = {
    "scatter-add": _scattering(_merge),
    "scatter-sub": _scattering(_merge),
    "scatter-min": _scattering(_merge, is_exact=True, is_discontinuous=True),
    "scatter-max": _scattering(_merge, is_exact=True, is_discontinuous=True),
}
SCATTERS = _MERGING | {
    "scatter": _scattering(_set, is_exact=True),
    "dynamic_update_slice": Rule(
        _dynamic_update_slice,
        xla_work=lambda eqn: Work("gather", size_of(eqn.invars[1])),
        needs_whole_operand=True,
        is_exact=True,
    ),
}
