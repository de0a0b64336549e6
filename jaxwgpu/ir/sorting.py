"""Sort as JAX does, and do only as much of a sort as its users need.

sort(d)[:, :10]       a shortlist in registers, so all pairs take linear memory
sort(x)[:, middle]    a selection by digits if rows are long
sort(x)               a bitonic sort
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from jaxwgpu.ir import complexes, orders
from jaxwgpu.ir.bitwise import flip_negatives
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import U32, nan_count, same_width
from jaxwgpu.ir.pinning import pin
from jaxwgpu.ir.reducer import State
from jaxwgpu.ir.tensors import (
    Elementwise,
    Gather,
    Outcome,
    Reduced,
    Reduction,
    Reshape,
    Slice,
    Sorted,
    Tensor,
    View,
    along,
    apply,
    coordinate,
    gather,
    in_order,
    number,
    select,
    sources,
    unfenced,
    with_sources,
)

# Selecting more ranks than this from each row costs more than sorting it.
MAX_SELECTED = 16

Item = Tensor | Reduction


def _top_bit(dtype: np.dtype) -> int:
    return 2 ** (8 * dtype.itemsize - 1)


def key_of(x: Tensor) -> Tensor:
    """An unsigned integer that orders as `x` does: -NaN, -inf, ..., -0.0, 0.0, ..., inf, NaN."""
    if x.dtype.kind in "bu":
        return cast(x, U32) if x.dtype.kind == "b" else x
    if x.dtype.kind == "f":
        if isinstance(negated := unfenced(x), Elementwise) and negated.op == "neg":
            return ~key_of(negated.args[0])  # A GPU may drop the sign of a NaN that it negates.
        x = flip_negatives(x.bitcast(same_width("i", x.dtype)))
    return x.bitcast(same_width("u", x.dtype)) ^ _top_bit(x.dtype)


def value_of(key: Tensor, dtype: np.dtype) -> Tensor:
    """The inverse of `key_of`."""
    if dtype.kind in "bu":
        return key > 0 if dtype.kind == "b" else key
    signed = (key ^ _top_bit(dtype)).bitcast(same_width("i", dtype))
    return flip_negatives(signed).bitcast(dtype) if dtype.kind == "f" else signed


def tying_keys(x: Tensor) -> list[Tensor]:
    """Keys that compare as JAX's sort does: the two zeros tie, as do all NaNs, which come last."""
    if x.dtype.kind == "c":
        return [key for part in complexes.parts(x) for key in tying_keys(part)]
    if x.dtype.kind != "f":
        return [key_of(x)]
    bits, nans = x.bitcast(same_width("i", x.dtype)), nan_count(x.dtype)
    # Negative keys move up by one, onto +0. Negative NaNs then wrap round to the top.
    moved = flip_negatives(bits) - (bits >> (8 * x.dtype.itemsize - 1))
    rotated = moved.bitcast(same_width("u", x.dtype)) + (_top_bit(x.dtype) - nans - 1)
    return [apply("min", rotated, 2 * (_top_bit(x.dtype) - nans - 1) + 1)]


def _float_key(x: Tensor, place: Tensor | None) -> Tensor:
    """One word that orders floats as a stable sort does, and from which they can be recovered.

    The bit patterns of NaNs are spent on the zeros, each of which keeps its place and its sign.
    """
    (key,), nans = tying_keys(x), nan_count(x.dtype)
    zero, sign = _top_bit(x.dtype) - nans - 1, x.bitcast(key.dtype) >> (8 * x.dtype.itemsize - 1)
    tag = sign if place is None else (cast(place, key.dtype) << 1) | sign
    return key + select(apply("eq", key, zero), tag, select(key > zero, 2 * nans, tag & 0))


def _value_of_float_key(key: Tensor, dtype: np.dtype) -> Tensor:
    nans, top = nan_count(dtype), _top_bit(dtype)
    zero = top - nans - 1
    above = select(key > zero + 2 * nans, key - (zero + 2 * nans), (key - zero) * top)
    bits = select(key < zero, apply("sub", zero, key) | top, above)
    return select(apply("eq", key, 2 * top - 1), top - 1, bits).bitcast(dtype)


class _Words:
    """The unsigned words to put in order for a group of `Sorted`s, which share their `args`.

    Without `is_stable`, a row of floats too long for one word may have its zeros by sign.
    """

    def __init__(self, group: Sequence[Sorted], args: Sequence[Tensor], *, is_stable: bool) -> None:
        first, x = group[0], args[0]
        place, length = coordinate(first.shape, first.dim), first.shape[first.dim]
        only_key_is_used = first.keys == 1 and all(member.position == 0 for member in group)
        places_fit = x.dtype.kind == "f" and length <= nan_count(x.dtype)
        if only_key_is_used and x.dtype.kind in "biu":
            words, decode = [key_of(x)], value_of
        elif only_key_is_used and x.dtype.kind == "f" and (places_fit or not is_stable):
            words, decode = [_float_key(x, place if places_fit else None)], _value_of_float_key
        else:
            keys = [key for arg in args[: first.keys] for key in tying_keys(arg)]
            words, decode = [*keys, place], None
        self._args, self._decode = args, decode
        self.words = [word.broadcast_to(first.shape) for word in words]
        place_bits = (length - 1).bit_length()
        self.bits = [place_bits if word is place else 8 * word.dtype.itemsize for word in words]

    def value(self, member: Sorted, ordered: State, at: Sequence[Tensor]) -> Tensor:
        """The elements of `member` that `ordered` words stand for, whose coordinates are `at`."""
        if self._decode:
            return self._decode(ordered[0], self._args[0].dtype)
        origin = [*at[: member.dim], ordered[-1], *at[member.dim + 1 :]]
        return gather(self._args[member.position], origin)


def resolve(results: Sequence[Tensor]) -> list[Tensor]:
    """The same results, with each `Sorted` replaced by the cheapest method for its users."""
    order = in_order(results)
    groups: dict[object, list[Sorted]] = defaultdict(list)
    for item in (item for item in order if isinstance(item, Sorted)):
        groups[item.args, item.dim, item.keys].append(item)
    if not groups:
        return list(results)
    users: dict[Item, list[Item]] = defaultdict(list)
    for item in order:
        for source in sources(item):
            users[source].append(item)
    wanted, new = _wanted_ranges(order, results), dict[Item, Item]()
    selectors: dict[Item, Callable[[Sequence[Tensor]], Tensor]] = {}
    for item in order:
        parts = [new.get(source, source) for source in sources(item)]
        if item in selectors:
            new[item] = selectors[item](_places_read(item, parts)).broadcast_to(item.shape)
        elif not isinstance(item, Sorted):
            if not new.keys().isdisjoint(sources(item)):
                new[item] = with_sources(item, parts)
        elif item is (group := groups[item.args, item.dim, item.keys])[0]:
            sorter = _Sorter(group, [x for x in parts if isinstance(x, Tensor)])
            span = functools.reduce(_hull, (wanted[member][member.dim] for member in group))
            uses = [(member, user) for member in group for user in users[member]]
            if set(group).isdisjoint(results) and sorter.prefers_selection(span, uses):
                selectors |= {user: functools.partial(sorter.at_ranks, x) for x, user in uses}
            else:
                new |= sorter.over(span)
    return [x for result in results if isinstance(x := new.get(result, result), Tensor)]


class _Sorter:
    """The ways to compute a group of `Sorted`s that differ only in their position."""

    def __init__(self, group: Sequence[Sorted], args: Sequence[Tensor]) -> None:
        self._group, self._args, self._dim = group, args, group[0].dim
        self._keys = _Words(group, args, is_stable=group[0].is_stable)
        self._length = group[0].shape[self._dim]
        self._is_long = self._length > orders.longest_row(self._keys.words)

    def over(self, span: range) -> dict[Item, Item]:
        """A tensor for each member of the group, with arbitrary elements outside `span`."""
        words, dim, length = self._keys.words, self._dim, self._length
        if span.stop <= length - span.start:
            words, start, step = orders.first(words, dim, span.stop), 0, 1
        else:
            backwards = orders.first([~word for word in words], dim, length - span.start)
            words, start, step = [~word for word in backwards], length - 1, -1
        places = [coordinate(words[0].shape, k) for k in range(len(words[0].shape))]
        values = ((x, self._keys.value(x, words, places)) for x in self._group)
        return {x: along(y, dim, length, start, step).broadcast_to(x.shape) for x, y in values}

    def prefers_selection(self, span: range, uses: Sequence[tuple[Sorted, Item]]) -> bool:
        """Whether each user takes only a few elements of a row, and no shortlist holds those."""
        if min(span.stop, self._length - span.start) <= orders.MAX_SHORTLIST:
            return False
        rows, sizes = self._group[0].size // self._length, []
        for member, user in uses:
            if not isinstance(user, Gather | Slice) or user.source is not member:
                return False
            if sources(user).count(member) > 1:  # It is an index too.
                return False
            sizes.append(user.size)
        is_few = sum(sizes) <= MAX_SELECTED * rows
        return is_few and (self._is_long or all(size == rows for size in sizes))

    @functools.cached_property
    def _sorted(self) -> State:
        return orders.sort(self._keys.words, self._dim)

    @functools.cached_property
    def _pinned(self) -> _Words:
        """The words, pinned: each pass of a selection computes them, and must find the same."""
        size, made = self._group[0].size, in_order(self._args)
        stored = [
            x for x in made if isinstance(x, Outcome) or (isinstance(x, Reduced) and x.size < size)
        ]
        return _Words(self._group, pin(self._args, stored), is_stable=False)

    def at_ranks(self, member: Sorted, places: Sequence[Tensor]) -> Tensor:
        """`gather(member, places)`, by selecting those ranks from each row."""
        shape = np.broadcast_shapes(*(place.shape for place in places))
        rows = [x.reshape((*x.shape, 1)) if x.shape else x for x in places]
        rank, rows[self._dim] = rows[self._dim], coordinate((*shape, self._length), len(shape))
        keys = self._pinned if self._is_long else self._keys
        given = keys.words if self._is_long else self._sorted
        words = [gather(word, rows).broadcast_to((*shape, self._length)) for word in given]
        if self._is_long:
            found = orders.selected(words, keys.bits, len(shape), rank)
        else:
            found = orders.picked(words, len(shape), rank)
        return keys.value(member, [word.reshape(shape) for word in found], places)


def _places_read(user: Item, parts: Sequence[Item]) -> list[Tensor]:
    """The coordinates at which a `Gather` or a `Slice` reads its source."""
    if not isinstance(user, Slice):
        return [x for x in parts[1:] if isinstance(x, Tensor)]
    places = []
    for dim, size in enumerate(user.source.shape):
        place = coordinate(user.shape, dim) * number(user.steps[dim]) + number(user.starts[dim])
        places.append(apply("min", place, number(size - 1)))
    return places


def _hull(a: range, b: range) -> range:
    return range(min(a.start, b.start), max(a.stop, b.stop))


def _wanted_ranges(order: Sequence[Item], results: Sequence[Tensor]) -> dict[Item, list[range]]:
    """For each tensor, a range along each dimension that holds all that the results need."""
    boxes: dict[Item, list[range]] = {x: list(map(range, x.shape)) for x in results}
    for item in reversed(order):
        for position, source in enumerate(sources(item)):
            read = _ranges_read(item, boxes[item], position, source)
            box = list(map(_clipped, read, source.shape))
            boxes[source] = list(map(_hull, box, boxes.get(source, box)))
    return boxes


def _clipped(span: range, size: int) -> range:
    inside = range(max(span.start, 0), min(span.stop, size))
    return inside if size > 1 and inside else range(1)


def _ranges_read(item: Item, box: list[range], position: int, source: Item) -> list[range]:
    """The ranges of `source`, the operand at `position`, that the part `box` of `item` reads."""
    if isinstance(item, Elementwise) or (isinstance(item, Gather) and position):
        return box[len(box) - len(source.shape) :]
    if isinstance(item, View):
        return [box[dim] for dim in item.dims]
    if isinstance(item, Slice):
        moves = zip(box, item.starts, item.steps, strict=True)
        ends = (sorted(start + span[k] * step for k in (0, -1)) for span, start, step in moves)
        return [range(low, high + 1) for low, high in ends]
    long = [(span, size) for span, size in zip(box, item.shape, strict=True) if size > 1]
    if isinstance(item, Reshape) and [n for _, n in long] == [n for n in source.shape if n > 1]:
        return [long.pop(0)[0] if size > 1 else range(1) for size in source.shape]
    return list(map(range, source.shape))
