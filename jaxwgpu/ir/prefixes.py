"""Running reductions of any length, from prefixes that fit a workgroup.

A long one is cut into blocks, each with a separate prefix, so no workgroup waits for another.
Every element then merges in the totals of earlier blocks, as a few **offsets**: that of its
neighbours in a run of sixteen blocks, that of the neighbouring runs, and so on outwards.

    prefix = outer_offset + (inner_offset + prefix_within_block)

Each level's total is its last prefix, and no offsets are summed beforehand. So the last element
of one block and the first of the next round alike, and a sum of terms that are not negative never
falls, and never moves at a zero. `random.choice` relies on that, as does any distribution function.
"""

import functools
import math
from collections.abc import Iterator, Sequence

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.nodes import Monoid, Prefix, ceil_div
from jaxwgpu.ir.pinning import pin
from jaxwgpu.ir.reducer import State, identity_of, merged
from jaxwgpu.ir.tensors import (
    Control,
    Reduction,
    Sorted,
    Tensor,
    along,
    apply,
    coordinate,
    gather,
    in_order,
    number,
    padded,
    replaced,
    rowwise,
    select,
)
from jaxwgpu.ir.tiling import power_of_two

# Half of the workgroup memory that every device has, which leaves room for a kernel's other sweeps.
BLOCK_BYTES = 2**13
# Where a dimension is not the last, a workgroup takes this many neighbouring rows if they fit.
NEIGHBOURS = 8
# The totals in a serial run. Longer ones would round more, and shorter ones make more offsets.
RUN = 16
# What one thread merges towards a block's total. With more, its loads lie too far from the next's.
MAX_LEAVES = 8


def block_length(state: State, dim: int, most_bytes: int) -> int:
    """The longest row of `state` along `dim` that fits in `most_bytes`. It is a power of two."""
    each = sum(max(WORD_BYTES, x.dtype.itemsize) for x in state)
    neighbours = min(NEIGHBOURS, math.prod(state[0].shape[dim + 1 :]))
    return 1 << (max(2, most_bytes // each // neighbours).bit_length() - 1)


def in_blocks(state: State, fills: Sequence[Tensor], dim: int, length: int) -> list[Tensor]:
    """Split `dim` in two: blocks, and `length` places in each. `fills` pad the last block."""
    count = ceil_div(state[0].shape[dim], length)
    whole = (padded(x, dim, count * length, fill) for x, fill in zip(state, fills, strict=True))
    return [x.reshape(replaced(x.shape, dim, count, length)) for x in whole]


def end_to_end(x: Tensor, dim: int, length: int) -> Tensor:
    """The inverse of `in_blocks`."""
    shape = (*x.shape[:dim], x.shape[dim] * x.shape[dim + 1], *x.shape[dim + 2 :])
    return along(x.reshape(shape), dim, length)


def prefix(monoid: Monoid, state: State, dim: int, *, is_reversed: bool = False) -> list[Tensor]:
    """For each place along `dim`, the merge of the states up to it. Fields have one shape."""
    length, most = state[0].shape[dim], block_length(state, dim, BLOCK_BYTES)
    if length <= most:
        return rowwise(functools.partial(Prefix, is_reversed=is_reversed), monoid, state, dim)
    block = next((n for n in range(most, most // 2, -1) if length % n == 0), most)
    blocks = in_blocks(state, identity_of(monoid), dim, block)
    if any(isinstance(item, Reduction | Sorted | Control) for item in in_order(blocks)):
        state = prefix(monoid, blocks, dim + 1, is_reversed=is_reversed)
        totals = [along(x, dim + 1, 1, 0 if is_reversed else block - 1) for x in state]
    else:
        # These terms can be computed twice with the same bits, which saves storing the prefixes.
        blocks = pin(blocks, ())
        state = prefix(monoid, blocks, dim + 1, is_reversed=is_reversed)
        totals = _pairwise_totals(monoid, blocks, dim + 1)
    for offset in _offsets(monoid, totals, dim, is_reversed=is_reversed):
        state = merged(monoid, offset, state)
    return [end_to_end(x, dim, length) for x in state]


def _pairwise_totals(monoid: Monoid, state: State, dim: int) -> State:
    """The merge along `dim` by a balanced tree, which is how a `Prefix` merges its last element."""
    while (length := state[0].shape[dim]) > 1:
        leaves = power_of_two(length, MAX_LEAVES)
        trees = in_blocks(state, identity_of(monoid), dim, leaves)
        level: list[State] = [[along(x, dim + 1, 1, k) for x in trees] for k in range(leaves)]
        while len(level) > 1:
            level = [merged(monoid, *level[k : k + 2]) for k in range(0, len(level), 2)]
        shape = replaced(state[0].shape, dim, trees[0].shape[dim])
        state = [apply("keep", x).reshape(shape) for x in level[0]]
    return state


def _offsets(monoid: Monoid, totals: State, dim: int, *, is_reversed: bool) -> Iterator[State]:
    """What each block must merge in for the `totals` before it, from the innermost level."""
    shape, identity = totals[0].shape, identity_of(monoid)
    places = [coordinate(shape, each) for each in range(len(shape))]
    if is_reversed:
        totals = [along(x, dim, shape[dim], shape[dim] - 1, -1) for x in totals]
        places[dim] = number(shape[dim] - 1) - places[dim]
    while (count := totals[0].shape[dim]) > 1:
        length = min(count, RUN)
        runs = in_blocks(totals, identity, dim, length)
        place, totals, before = coordinate(runs[0].shape, dim + 1), identity, identity
        for k in range(length):
            before = [select(place < k, old, new) for old, new in zip(before, totals, strict=True)]
            totals = merged(monoid, totals, [along(x, dim + 1, 1, k) for x in runs])
        stored = (apply("keep", x.broadcast_to(runs[0].shape)) for x in before)
        joined = (x.reshape(replaced(shape, dim, x.shape[dim] * length)) for x in stored)
        yield [gather(x, places) for x in joined]
        totals = [apply("keep", x) for x in totals]
        places[dim] >>= RUN.bit_length() - 1
