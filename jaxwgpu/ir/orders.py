"""Ways to put elements in order. An element is a few unsigned words, which are compared in turn.

The words of one array have one shape, and `dim` is the dimension to order.
"""

import functools
import operator
from collections.abc import Sequence

from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import I32, U32
from jaxwgpu.ir.nodes import Monoid, Sort, round_up
from jaxwgpu.ir.prefixes import NEIGHBOURS, block_length, end_to_end, in_blocks, prefix
from jaxwgpu.ir.reducer import State, identity_of
from jaxwgpu.ir.reducers import SUM
from jaxwgpu.ir.reducers.groups import Groups
from jaxwgpu.ir.reducers.shortlists import least
from jaxwgpu.ir.tensors import (
    Tensor,
    along,
    apply,
    constant,
    coordinate,
    number,
    padded,
    reduce,
    replaced,
    rowwise,
    select,
)

# The workgroup memory that every device has.
BLOCK_BYTES = 2**14
# A longer list than this would not stay in a thread's registers.
MAX_SHORTLIST = 32
# A selection counts digits of this many bits, or in a row this long, of that many.
DIGIT_BITS, LONG_ROW, LONG_DIGIT_BITS = 8, 2**17, 11


def _lesser(words: State) -> Monoid:
    return least(1, tuple(word.dtype for word in words))


def _sort_rows(words: State, dim: int, *, is_bitonic: bool = False) -> list[Tensor]:
    return rowwise(functools.partial(Sort, is_bitonic=is_bitonic), _lesser(words), words, dim)


def longest_row(words: State) -> int:
    """The length of the longest row of such words that one workgroup sorts."""
    return block_length(words, len(words[0].shape), BLOCK_BYTES)


def sort(words: State, dim: int) -> list[Tensor]:
    """Sort along `dim` by Batcher's bitonic sort: blocks first, then runs of doubling length."""
    length, run = words[0].shape[dim], longest_row(words)
    if length <= run:
        return _sort_rows(words, dim)
    words = _in_runs(words, dim, run, is_bitonic=False)
    while run < length:
        run *= 2
        words = _in_runs(words, dim, run, is_bitonic=True)
    return [along(word, dim, length) for word in words]


def _in_runs(words: State, dim: int, run: int, *, is_bitonic: bool) -> list[Tensor]:
    """Sort each run, to rise and fall by turns. One that must fall has its bits inverted."""
    length, block = round_up(words[0].shape[dim], run), longest_row(words)
    fills = identity_of(_lesser(words))
    words = [padded(x, dim, length, fill) for x, fill in zip(words, fills, strict=True)]
    shape = words[0].shape
    falls = (coordinate(shape, dim) & number(run)) > 0
    words = [select(falls, ~x, x) for x in words] if run < length else words
    # Every `gap`th element of a bitonic run makes one too. Sorting those leaves runs of `gap`.
    rest = run
    while rest > 1:
        gap = 1 if rest <= block else max(rest // (block // NEIGHBOURS), min(block, rest // 32))
        apart = replaced(shape, dim, length // rest, rest // gap, gap)
        passed = _sort_rows([x.reshape(apart) for x in words], dim + 1, is_bitonic=is_bitonic)
        words, rest = [x.reshape(shape) for x in passed], gap
    return [select(falls, ~x, x) for x in words] if run < length else words


def first(words: State, dim: int, count: int) -> list[Tensor]:
    """The `count` least elements of each row, in order."""
    length, block, width = words[0].shape[dim], longest_row(words), len(words)
    if count <= MAX_SHORTLIST and (length > 4 * count or length <= 4):
        monoid = least(count, tuple(word.dtype for word in words))
        fields = reduce(monoid, [*words, *identity_of(monoid)[width:]], [dim])
        return [_stacked(fields[k::width], dim) for k in range(width)]
    if length <= block or 2 * count > block:
        return [along(word, dim, count) for word in sort(words, dim)]
    blocks = _sort_rows(in_blocks(words, identity_of(_lesser(words)), dim, block), dim + 1)
    winners = (along(x, dim + 1, count) for x in blocks)
    return first([end_to_end(x, dim, x.shape[dim] * count) for x in winners], dim, count)


def _stacked(pieces: Sequence[Tensor], dim: int) -> Tensor:
    place, result = coordinate(replaced(pieces[0].shape, dim, len(pieces)), dim), pieces[0]
    for k, piece in enumerate(pieces[1:], 1):
        result = select(place < k, result, piece)
    return result


def picked(sorted_words: State, dim: int, rank: Tensor) -> list[Tensor]:
    """The element at `rank` in each sorted row, by a reduction that can share the sort's kernel."""
    is_wanted = apply("eq", coordinate(sorted_words[0].shape, dim), rank)
    return [SUM(select(is_wanted, word, 0), dims=[dim])[0] for word in sorted_words]


def selected(words: State, bits: Sequence[int], dim: int, rank: Tensor) -> list[Tensor]:
    """The element of `rank` in each row, by radix selection. `bits` are the words' widths.

    Each pass counts the next digit of the elements that share the digits found so far.
    """
    most = LONG_DIGIT_BITS if words[0].shape[dim] >= LONG_ROW else DIGIT_BITS
    found, tests = [], []
    for word, rest in zip(words, bits, strict=True):
        known = constant(0, word.dtype)
        while rest:
            width = min(most, rest)
            rest -= width
            offset = (word >> rest) - (known << width)
            counts_here = functools.reduce(operator.and_, tests, offset < 2**width)
            groups = Groups(select(counts_here, cast(offset, U32), 2**32 - 1), (dim,), 2**width)
            counts = groups.sum(constant(1, I32)).bitcast(U32)
            is_below = apply("le", prefix(SUM.monoid([counts]), [counts], dim)[0], rank)
            (digit,) = SUM(cast(is_below, word.dtype), dims=[dim])
            rank -= SUM(select(is_below, counts, 0), dims=[dim])[0]
            known = (known << width) + digit
        found.append(known)
        tests.append(apply("eq", word, known))
    return found
