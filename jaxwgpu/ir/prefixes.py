"""Running reductions of any length, from prefixes that fit a workgroup.

A long one is cut into blocks. Their totals get a prefix of their own, and each block starts from
the total of those before it. So no workgroup waits for another.
"""

import functools
import math
from collections.abc import Sequence

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.nodes import Monoid, Prefix, ceil_div
from jaxwgpu.ir.reducer import State, identity_of, merged
from jaxwgpu.ir.tensors import (
    Tensor,
    along,
    coordinate,
    number,
    padded,
    reduce,
    replaced,
    rowwise,
    select,
)

# Half of the workgroup memory that every device has, which leaves room for a kernel's other sweeps.
BLOCK_BYTES = 2**13
# Where a dimension is not the last, a workgroup takes this many neighbouring rows if they fit.
NEIGHBOURS = 8


def block_length(state: State, dim: int, most_bytes: int) -> int:
    """The longest row of these that a workgroup takes, which is a power of two."""
    each = sum(max(WORD_BYTES, x.dtype.itemsize) for x in state)
    neighbours = min(NEIGHBOURS, math.prod(state[0].shape[dim + 1 :]))
    return 1 << (max(2, most_bytes // each // neighbours).bit_length() - 1)


def in_blocks(state: State, fills: Sequence[Tensor], dim: int, length: int) -> list[Tensor]:
    """With `dim` as two: the blocks, and the places in one. The last block is filled up."""
    count = ceil_div(state[0].shape[dim], length)
    whole = (padded(x, dim, count * length, fill) for x, fill in zip(state, fills, strict=True))
    return [x.reshape(replaced(x.shape, dim, count, length)) for x in whole]


def end_to_end(x: Tensor, dim: int, length: int) -> Tensor:
    """The inverse of `in_blocks`."""
    shape = (*x.shape[:dim], x.shape[dim] * x.shape[dim + 1], *x.shape[dim + 2 :])
    return along(x.reshape(shape), dim, length)


def prefix(monoid: Monoid, state: State, dim: int, *, is_reversed: bool = False) -> list[Tensor]:
    """For each place along `dim`, the merge of the states up to it. They have one shape."""
    length, most = state[0].shape[dim], block_length(state, dim, BLOCK_BYTES)
    if length <= most:
        return rowwise(functools.partial(Prefix, is_reversed=is_reversed), monoid, state, dim)
    block = next((n for n in range(most, most // 2, -1) if length % n == 0), most)
    blocks, nothing = in_blocks(state, identity_of(monoid), dim, block), identity_of(monoid)
    totals = prefix(monoid, reduce(monoid, blocks, [dim + 1]), dim, is_reversed=is_reversed)
    count, shift = totals[0].shape[dim], -1 if is_reversed else 1
    before = [padded(x, dim, count, fill, shift) for x, fill in zip(totals, nothing, strict=True)]
    place = coordinate(blocks[0].shape, dim + 1)
    is_first = place > number(block - 2) if is_reversed else place < 1
    started = zip(merged(monoid, before, blocks), blocks, strict=True)
    state = [select(is_first, new, old) for new, old in started]
    return [
        end_to_end(x, dim, length) for x in prefix(monoid, state, dim + 1, is_reversed=is_reversed)
    ]
