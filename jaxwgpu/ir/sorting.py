"""Sort as JAX does, and do only as much of a sort as its users need.

sort(d)[:, :10]       a shortlist in registers, so all pairs take linear memory
sort(x)[:, middle]    a selection by digits if rows are long
sort(x)               a bitonic sort
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from jaxwgpu.ir import complexes, orders
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import U32, same_width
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


def _nans(dtype: np.dtype) -> int:
    """How many bit patterns of each sign are NaN."""
    return 2 ** int(np.finfo(f"f{dtype.itemsize}").nmant) - 1


def _flip_negatives(bits: Tensor) -> Tensor:
    return bits ^ ((bits >> (8 * bits.dtype.itemsize - 1)) & (_top_bit(bits.dtype) - 1))


def key_of(x: Tensor) -> Tensor:
    """Unsigned, and in order: -NaN, -inf, ..., -0.0, 0.0, ..., inf, NaN."""
    if x.dtype.kind in "bu":
        return cast(x, U32) if x.dtype.kind == "b" else x
    if x.dtype.kind == "f":
        if isinstance(negated := unfenced(x), Elementwise) and negated.op == "neg":
            return ~key_of(negated.args[0])  # A GPU may drop the sign of a NaN that it negates.
        x = _flip_negatives(x.bitcast(same_width("i", x.dtype)))
    return x.bitcast(same_width("u", x.dtype)) ^ _top_bit(x.dtype)


def value_of(key: Tensor, dtype: np.dtype) -> Tensor:
    if dtype.kind in "bu":
        return key > 0 if dtype.kind == "b" else key
    signed = (key ^ _top_bit(dtype)).bitcast(same_width("i", dtype))
    return _flip_negatives(signed).bitcast(dtype) if dtype.kind == "f" else signed


def tying_keys(x: Tensor) -> list[Tensor]:
    """As a sort compares: the two zeros tie, and so do all NaNs, which come last."""
    if x.dtype.kind == "c":
        return [key for part in complexes.parts(x) for key in tying_keys(part)]
    if x.dtype.kind != "f":
        return [key_of(x)]
    bits, nans = x.bitcast(same_width("i", x.dtype)), _nans(x.dtype)
    # Negative keys move up by one, onto +0. Negative NaNs then wrap round to the top.
    moved = _flip_negatives(bits) - (bits >> (8 * x.dtype.itemsize - 1))
    rotated = moved.bitcast(same_width("u", x.dtype)) + (_top_bit(x.dtype) - nans - 1)
    return [apply("min", rotated, 2 * (_top_bit(x.dtype) - nans - 1) + 1)]


def _lone_key(x: Tensor, place: Tensor | None) -> Tensor:
    """One word that orders floats as a stable sort does, and gives them back.

    The bit patterns of NaNs are spent on the zeros, each of which keeps its place and its sign.
    """
    (key,), nans, top = tying_keys(x), _nans(x.dtype), _top_bit(x.dtype)
    zero, sign = top - nans - 1, x.bitcast(key.dtype) >> (8 * x.dtype.itemsize - 1)
    own = sign if place is None else (cast(place, key.dtype) << 1) | sign
    return key + select(apply("eq", key, zero), own, select(key > zero, 2 * nans, own & 0))


def _lone_value(key: Tensor, dtype: np.dtype) -> Tensor:
    nans, top = _nans(dtype), _top_bit(dtype)
    zero = top - nans - 1
    above = select(key > zero + 2 * nans, key - (zero + 2 * nans), (key - zero) * top)
    bits = select(key < zero, apply("sub", zero, key) | top, above)
    return select(apply("eq", key, 2 * top - 1), top - 1, bits).bitcast(dtype)


def _gathered(args: Sequence[Tensor], own: Sorted, words: State, at: Sequence[Tensor]) -> Tensor:
    """The last word is where an element came from."""
    return gather(args[own.position], [*at[: own.dim], words[-1], *at[own.dim + 1 :]])


@dataclass(frozen=True)
class _Words:
    """What to put in order for some `Sorted`s that differ only in their position."""

    words: State
    bits: Sequence[int]
    value: Callable[[Sorted, State, Sequence[Tensor]], Tensor]
    """Takes ordered words, and for each of their elements its place along every dimension."""

    @staticmethod
    def of(group: Sequence[Sorted], args: Sequence[Tensor], *, is_stable: bool) -> "_Words":
        """Without `is_stable`, a row of floats too long for one word may have its zeros by sign."""
        one, x = group[0], args[0]
        place, length = coordinate(one.shape, one.dim), one.shape[one.dim]
        is_lone = all(own.position == 0 for own in group) and one.keys == 1
        value: Callable[[Sorted, State, Sequence[Tensor]], Tensor]
        if is_lone and x.dtype.kind in "biu":
            words, value = [key_of(x)], lambda _, words, __: value_of(words[0], x.dtype)
        elif is_lone and x.dtype.kind == "f" and (length <= _nans(x.dtype) or not is_stable):
            words = [_lone_key(x, place if length <= _nans(x.dtype) else None)]
            value = lambda _, words, __: _lone_value(words[0], x.dtype)  # noqa: E731
        else:
            words = [*(key for arg in args[: one.keys] for key in tying_keys(arg)), place]

            value = functools.partial(_gathered, args)

        bits = [(length - 1).bit_length() if w is place else 8 * w.dtype.itemsize for w in words]
        return _Words([word.broadcast_to(one.shape) for word in words], bits, value)


def resolve(results: Sequence[Tensor]) -> list[Tensor]:
    """The same results, without a `Sorted`."""
    order = in_order(results)
    groups: dict[object, list[Sorted]] = defaultdict(list)
    for item in (item for item in order if isinstance(item, Sorted)):
        groups[item.args, item.dim, item.keys].append(item)
    if not groups:
        return list(results)
    users: dict[Item, list[Item | None]] = defaultdict(list, {x: [None] for x in results})
    for item in order:
        for source in sources(item):
            users[source].append(item)
    wanted, new = _wanted(order, results), dict[Item, Item]()
    takers: dict[Item, Callable[[Sequence[Tensor]], Tensor]] = {}
    for item in order:
        parts = [new.get(source, source) for source in sources(item)]
        if item in takers:
            new[item] = takers[item](_places(item, parts)).broadcast_to(item.shape)
        elif (
            isinstance(item, Sorted)
            and item is (group := groups[item.args, item.dim, item.keys])[0]
        ):
            sorter = _Sorter(group, [x for x in parts if isinstance(x, Tensor)])
            spans = [wanted[own][own.dim] for own in group]
            span = range(min(own.start for own in spans), max(own.stop for own in spans))
            taking = [(own, user) for own in group for user in users[own]]
            if sorter.takes_ranks(span, taking):
                takers |= {
                    u: functools.partial(sorter.at_ranks, own) for own, u in taking if u is not None
                }
            else:
                new |= sorter.over(span)
        elif not isinstance(item, Sorted) and not new.keys().isdisjoint(sources(item)):
            new[item] = with_sources(item, parts)
    return [x for result in results if isinstance(x := new.get(result, result), Tensor)]


class _Sorter:
    def __init__(self, group: Sequence[Sorted], args: Sequence[Tensor]) -> None:
        self._group, self._args, self._dim = group, args, group[0].dim
        self._own = _Words.of(group, args, is_stable=group[0].is_stable)
        self._length = group[0].shape[self._dim]
        self._is_long = self._length > orders.longest_row(self._own.words)

    def over(self, span: range) -> dict[Item, Item]:
        """Each of the group, with arbitrary elements outside `span`."""
        words, dim, length = self._own.words, self._dim, self._length
        if span.stop <= length - span.start:
            words, start, step = orders.first(words, dim, span.stop), 0, 1
        else:
            backwards = orders.first([~word for word in words], dim, length - span.start)
            words, start, step = [~word for word in backwards], length - 1, -1
        places = [coordinate(words[0].shape, own) for own in range(len(words[0].shape))]
        values = {own: self._own.value(own, words, places) for own in self._group}
        return {
            own: along(x, dim, length, start, step).broadcast_to(own.shape)
            for own, x in values.items()
        }

    def takes_ranks(self, span: range, taking: Sequence[tuple[Sorted, Item | None]]) -> bool:
        """Whether each user takes only a few elements of a row, and no shortlist holds those."""
        if min(span.stop, self._length - span.start) <= orders.MAX_SHORTLIST:
            return False
        rows, sizes = self._group[0].size // self._length, []
        for own, user in taking:
            if not isinstance(user, Gather | Slice) or sources(user).count(own) != (
                user.source is own
            ):
                return False
            sizes.append(user.size)
        is_few = sum(sizes) <= MAX_SELECTED * rows
        return is_few and (self._is_long or all(size == rows for size in sizes))

    @functools.cached_property
    def _sorted(self) -> State:
        return orders.sort(self._own.words, self._dim)

    @functools.cached_property
    def _pinned(self) -> _Words:
        """Each pass of a selection computes the elements again, and must find the same."""
        size, made = self._group[0].size, in_order(self._args)
        stored = [
            x for x in made if isinstance(x, Outcome) or (isinstance(x, Reduced) and x.size < size)
        ]
        return _Words.of(self._group, pin(self._args, stored), is_stable=False)

    def at_ranks(self, own: Sorted, places: Sequence[Tensor]) -> Tensor:
        """As `gather`."""
        shape = np.broadcast_shapes(*(place.shape for place in places))
        rows = [x.reshape((*x.shape, 1)) if x.shape else x for x in places]
        rank, rows[self._dim] = rows[self._dim], coordinate((*shape, self._length), len(shape))
        kind = self._pinned if self._is_long else self._own
        given = kind.words if self._is_long else self._sorted
        words = [gather(word, rows).broadcast_to((*shape, self._length)) for word in given]
        if self._is_long:
            found = orders.selected(words, kind.bits, len(shape), rank)
        else:
            found = orders.picked(words, len(shape), rank)
        return kind.value(own, [word.reshape(shape) for word in found], places)


def _places(user: Item, parts: Sequence[Item]) -> list[Tensor]:
    if not isinstance(user, Slice):
        return [x for x in parts[1:] if isinstance(x, Tensor)]
    moves = enumerate(zip(user.starts, user.steps, user.source.shape, strict=True))
    own = (
        (coordinate(user.shape, d) * number(step) + number(start), n)
        for d, (start, step, n) in moves
    )
    return [apply("min", place, number(size - 1)) for place, size in own]


def _wanted(order: Sequence[Item], results: Sequence[Tensor]) -> dict[Item, list[range]]:
    """For each tensor, a box round the elements that the results need."""
    boxes: dict[Item, list[range]] = {x: list(map(range, x.shape)) for x in results}
    for item in reversed(order):
        for position, source in enumerate(sources(item)):
            box = _needed(item, boxes[item], position, source)
            own = (
                range(max(r.start, 0), min(r.stop, n))
                for r, n in zip(box, source.shape, strict=True)
            )
            box = [r if n > 1 and r else range(1) for r, n in zip(own, source.shape, strict=True)]
            pairs = zip(box, boxes.get(source, box), strict=True)
            boxes[source] = [range(min(a.start, b.start), max(a.stop, b.stop)) for a, b in pairs]
    return boxes


def _needed(item: Item, box: list[range], position: int, source: Item) -> list[range]:
    if isinstance(item, Elementwise) or (isinstance(item, Gather) and position):
        return box[len(box) - len(source.shape) :]
    if isinstance(item, View):
        return [box[dim] for dim in item.dims]
    if isinstance(item, Slice):
        moves = zip(box, item.starts, item.steps, strict=True)
        ends = (sorted(start + own[k] * step for k in (0, -1)) for own, start, step in moves)
        return [range(low, high + 1) for low, high in ends]
    long = [(own, size) for own, size in zip(box, item.shape, strict=True) if size > 1]
    if isinstance(item, Reshape) and [n for _, n in long] == [n for n in source.shape if n > 1]:
        return [long.pop(0)[0] if size > 1 else range(1) for size in source.shape]
    return list(map(range, source.shape))
