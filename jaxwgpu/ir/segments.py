"""Sum rows by key without atomics, by sorting the keys once for all the sums that share them.

Each group is then a range of the sorted order, and one thread adds up each of its columns. So that
a large group does not keep one thread busy, whole blocks of its rows are summed first, and whole
blocks of those blocks, and so on. At each level a group adds only what lies outside such blocks:

    keys     0 0 1 1 1 1 1 1 1 2 2 2        group 1 adds the block B, and the three rows beside it
    blocks   A A A A B B B B C C C C
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from jaxwgpu.ir import orders
from jaxwgpu.ir.complexes import parts
from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.reducers import SUM
from jaxwgpu.ir.reducers.groups import Groups
from jaxwgpu.ir.tensors import (
    Reduced,
    Reduction,
    RowSums,
    Tensor,
    along,
    apply,
    constant,
    coordinate,
    gather,
    in_order,
    number,
    select,
    sources,
    with_sources,
)

# A block has 2 to this many rows.
BLOCK_BITS = 5
# Atomics are quicker for as many groups as a workgroup's table holds...
MIN_GROUPS = 256
# ...and unless the sums that share a sort have this many columns, and this many elements, in all.
MIN_COLUMNS, MIN_ELEMENTS = 32, 2**22

Rows = Callable[[Tensor], Tensor]
"""Gives a row for each position."""


class _Range(NamedTuple):
    """The positions from `start` to `end`, but for a gap."""

    start: Tensor
    gap_start: Tensor
    gap_end: Tensor
    end: Tensor


def sum_by_key(groups: Groups, x: Tensor, keys_name: Hashable) -> Tensor:
    """`groups.sum(x)`, which may be found by sorting. Equal keys must have equal names."""
    if x.dtype.kind == "c":
        return apply("complex", *(sum_by_key(groups, part, keys_name) for part in parts(x)))
    key, (first, *others) = groups.key, groups.dims
    shape = np.broadcast_shapes(x.shape, key.shape)
    has_rows = math.prod(shape) > key.size == math.prod(shape[dim] for dim in groups.dims)
    is_count = all(x.shape[dim] == 1 for dim in groups.dims)
    if x.dtype.kind != "f" or is_count or not has_rows or key.size >= 2**31:
        return groups.sum(x)
    sums = tuple(
        groups.count if d == first else 1 if d in others else n for d, n in enumerate(shape)
    )
    args = x.broadcast_to(shape), key
    return RowSums(sums, x.dtype, args, groups.dims, groups.count, keys_name, _resolve)


def _resolve(results: Sequence[Tensor], most_bytes: int) -> list[Tensor]:
    """The same results, with each `RowSums` replaced by the quicker method.

    Sorting looks rows up, so it serves only for terms of up to `most_bytes`.
    """
    order, sharing = in_order(results), defaultdict[Hashable, list[RowSums]](list)
    for item in (item for item in order if isinstance(item, RowSums)):
        sharing[item.keys_name].append(item)
    new, segments = dict[Tensor | Reduction, Tensor | Reduction](), dict[Hashable, _Segments]()
    for item in order:
        if not new.keys().isdisjoint(sources(item)):
            new[item] = with_sources(item, [new.get(source, source) for source in sources(item)])
        if isinstance(sums := new.get(item, item), RowSums):
            (terms, key), name = sums.args, sums.keys_name
            if terms.size * terms.dtype.itemsize > most_bytes or not _sorting_pays(sharing[name]):
                new[item] = Groups(key, sums.dims, sums.count).sum(terms)
            else:
                segments[name] = segments.get(name) or _Segments(key, sums.count)
                new[item] = segments[name].sum(terms, sums.dims).reshape(sums.shape)
    return [x for result in results if isinstance(x := new.get(result, result), Tensor)]


def _sorting_pays(sharing: Sequence[RowSums]) -> bool:
    count, rows = sharing[0].count, sharing[0].args[1].size
    columns = sum(sums.size // count for sums in sharing)
    return (
        count >= MIN_GROUPS and columns >= MIN_COLUMNS and (rows + count) * columns >= MIN_ELEMENTS
    )


class _Segments:
    """The sorted order of some keys, and the range of it that each group has."""

    def __init__(self, key: Tensor, count: int) -> None:
        length = key.size
        ordered = orders.sort([key.reshape((length,)), coordinate((length,), 0)], 0)
        self._keys, self._order = ordered
        wanted, bounds = coordinate((count + 1,), 0), constant(0, U32)
        for step in (1 << bit for bit in reversed(range(length.bit_length()))):
            found = gather(self._keys, [apply("min", bounds + (step - 1), number(length - 1))])
            is_before = (found < wanted) & (bounds + (step - 1) < number(length))
            bounds = select(is_before, bounds + step, bounds)
        self._bounds = apply("keep", bounds)

    def sum(self, x: Tensor, dims: Sequence[int]) -> Tensor:
        """Each group's sum along `dims`, with groups in place of the first and without the rest."""
        kept = [dim for dim in range(len(x.shape)) if dim not in dims]
        rows = functools.partial(self._sorted_rows, x.transpose([*dims, *kept]), len(dims))
        count, length = self._bounds.size - 1, self._order.size
        start, end = (along(self._bounds, 0, count, first) for first in (0, 1))
        is_empty, totals = apply("eq", start, end).reshape((count, *[1] * len(kept))), []
        for level in itertools.count(BLOCK_BITS, BLOCK_BITS):
            is_last = length < 2 << BLOCK_BITS
            first, last = (start + (2**BLOCK_BITS - 1)) >> BLOCK_BITS, end >> BLOCK_BITS
            has_blocks = (first < last) & (not is_last)
            gap = [select(has_blocks, block << BLOCK_BITS, end) for block in (first, last)]
            usual = min(length / count, 2**BLOCK_BITS)
            totals.append(_sum_of(rows, _Range(start, gap[0], gap[1], end), length, usual))
            if is_last:
                break
            rows = functools.partial(_rows_of, self._block_sums(rows, length, level))
            start, end = (select(has_blocks, block, 0) for block in (first, last))
            length >>= BLOCK_BITS
        nothing = constant(-0.0, x.dtype, opaque=True)
        total = apply("keep", select(is_empty, nothing, functools.reduce(Tensor.__add__, totals)))
        place = sum(dim < dims[0] for dim in kept)
        return total.transpose([*range(1, place + 1), 0, *range(place + 1, len(total.shape))])

    def _sorted_rows(self, table: Tensor, rank: int, position: Tensor) -> Tensor:
        """The rows at a position in the sorted order. The table has `rank` dimensions of them."""
        flat, places = gather(self._order, [position]), []
        for size in map(number, reversed(table.shape[1:rank])):
            flat, places = flat / size, [apply("rem", flat, size), *places]
        return _rows_of(table, flat, *places)

    def _block_sums(self, rows: Rows, length: int, level: int) -> Tensor:
        """The sum of each block of rows, or zero if its 2 to the `level` keys are not all one."""
        count, size = length >> BLOCK_BITS, 2**BLOCK_BITS
        first, last = (along(self._keys, 0, count, k, 2**level) for k in (0, 2**level - 1))
        start = coordinate((count,), 0) << BLOCK_BITS
        end = select(apply("eq", first, last), start + size, start)
        usual = size if count >= self._bounds.size else 0
        return apply("keep", _sum_of(rows, _Range(start, end, end, end), length, usual))


def _rows_of(table: Tensor, *places: Tensor) -> Tensor:
    """The table's rows at `places`, which have one shape and index its first dimensions."""
    listed, columns = places[0].shape, table.shape[len(places) :]
    shape = (*listed, *columns)
    indices = [place.reshape((*listed, *[1] * len(columns))) for place in places]
    indices += [coordinate(shape, dim) for dim in range(len(listed), len(shape))]
    return gather(table, indices).broadcast_to(shape)


def _sum_of(rows: Rows, ranges: _Range, length: int, usual: float) -> Tensor:
    """For each range, the sum of its rows. Those lie below `length`, and are usually so many."""
    most, count = 2 << BLOCK_BITS, ranges.start.size
    start, gap_start, gap_end, end = (x.reshape((count, 1)) for x in ranges)
    step, gap = coordinate((1, most), 1), gap_end - gap_start
    position = start + step + select(start + step < gap_start, 0, gap)
    terms, steps = rows(apply("min", position, number(length - 1))), end - start - gap
    ones = (1,) * (len(terms.shape) - 2)
    terms = select((step < steps).reshape((count, most, *ones)), terms, 0)
    limit = steps.reshape((count, 1, *ones))
    reduction = Reduction(SUM.monoid([terms]), (1,), (terms,), limit=limit, share=usual / most)
    return Reduced(reduction.shape, terms.dtype, reduction, 0).reshape((count, *terms.shape[2:]))
