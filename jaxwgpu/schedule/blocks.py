"""The tiling for a product: a block for each workgroup, and a tile of it for each thread."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.graph import state_dtypes
from jaxwgpu.ir.nodes import Axis, Kernel, Load, Parts, ceil_div, extent, round_up
from jaxwgpu.ir.tiling import Block, Spread, Tiling, power_of_two
from jaxwgpu.schedule.cost import Workgroups
from jaxwgpu.schedule.layout import footprints
from jaxwgpu.schedule.product import Axes, Product, as_products
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import Pieces, split
from jaxwgpu.schedule.target import SOFTWARE_ITERATIONS, Target
from jaxwgpu.schedule.tuning import WAVE

# Rows or columns in each vector of workgroup memory.
QUAD = 4
# A thread's rows and columns: the first that its registers hold. The last may spill some...
TILES = ((8, 8), (8, 4), (4, 4))
# ...up to this many registers in all.
MAX_REGISTERS = 192
# A product of no more terms takes the last tile, since larger ones would leave cores idle.
FEW_TERMS = 2**27
# Threads along a side of a square block, and the length of a thin block.
SIDE_THREADS, MAX_SIDE = 16, 256
# With a depth of several axes, as in a convolution, each row that a thread fetches takes registers.
MAX_WINDOWED_SIDE = 128
# A thin block is halved if that leaves this share of the work.
LESS_PADDED = 7 / 8
# A product no deeper than this mostly waits at barriers, so it takes half the threads.
SHALLOW = 32
# Steps of depth between two barriers. Written out, they run a fifth faster than in a loop.
DEPTH = 16
# FXC takes ten seconds over that, and over the fetches that go with it.
SLOW_COMPILER_DEPTH, SLOW_COMPILER_UNROLL = 8, 2
# The instructions that are written out for those steps, and for what follows the product.
MAX_STEP_INSTRUCTIONS, MAX_TURN_INSTRUCTIONS = 2048, 512
# In a run of over twice this, a serial sum joins another after this many terms, to bound its error.
MAX_SERIAL = 256
# The terms for one workgroup. This keeps the second sum short, and a slow GPU's watchdog quiet.
MAX_RUN = 2**14
# Threads that fill a large GPU a few times over, and those that just keep it from idling.
BUSY_THREADS, IDLE_THREADS = 2**18, 2**16
# A run stores its states, which costs a tenth as much as the first length, and all of the second.
CHEAP_RUN, MIN_RUN = 512, 64
# A sum this short gains less by filling the second half of a GPU than its second kernel costs.
SHORT_SUM = 512
# Runs take turns at merging into as many parts as fit in this.
PARTS_BYTES = 64 * 2**20


def find_product(kernel: Kernel, target: Target) -> tuple[Product, Tiling] | None:
    """The kernel as the best product that the device has room for, and a tiling of that."""
    for product in as_products(kernel):
        if tiling := _tiling(product, target, nests=False):
            return product, tiling
    return None


def tile_product(kernel: Kernel, buffers: Buffers, target: Target) -> Pieces | None:
    """Tile a kernel that is a product, with its axes in the order that `Block` describes."""
    if not (found := find_product(kernel, target)):
        return None
    product, tiling = found
    rows = product.batch + product.rows + (() if product.is_reduced else product.columns)
    kernel = replace(kernel, rows=rows)
    parts = _parts(kernel, product, tiling, target) if kernel.columns else None
    # A `Loop` is one serial sum wherever it runs, so that it gives the same bits each time.
    if not kernel.loops and replace(kernel, parts=parts).run_length > 2 * MAX_SERIAL:
        tiling = _tiling(product, target, nests=True) or tiling
    return split(kernel, tiling, parts, buffers, target)


def _words(dtypes: Iterable[np.dtype]) -> int:
    return sum(ceil_div(dtype.itemsize, WORD_BYTES) for dtype in dtypes)


def _tiling(product: Product, target: Target, *, nests: bool) -> Tiling | None:
    """The largest block that fits the device's registers and workgroup memory, if any does.

    If it `nests`, each thread has a second set of sums, as `Block.serial` describes.
    """
    held = _words(product.dtype(k) for k in product.held if all(product.spans(k)))
    states = _words(product.state_dtypes)
    if (2 * states + held) * math.prod(TILES[-1]) > MAX_REGISTERS:
        return None
    most_elements = target.registers // (states * (1 + nests) + held)
    terms = states * extent(product.batch + product.rows + product.columns + product.depth)
    if terms <= FEW_TERMS and not target.software:
        most_elements = math.prod(TILES[-1])
    tile = next((tile for tile in TILES if math.prod(tile) <= most_elements), TILES[-1])
    is_shallow = product.is_reduced and extent(product.depth) <= SHALLOW
    # Half the threads each fetch more, which takes registers. With enough to spare, that pays,
    # since one workgroup then multiplies while its neighbours on a core wait at their barriers.
    has_spare_registers = tile == TILES[0] and states == 1 and not (nests or held)
    threads = min(SIDE_THREADS**2 // (1 + (is_shallow or has_spare_registers)), target.threads)
    longest = MAX_WINDOWED_SIDE if product.depth[1:] else MAX_SIDE
    while threads >= min(WAVE, target.threads):
        lengths = extent(product.rows), extent(product.columns)
        rows, columns = _spreads(lengths, tile, threads, longest)
        if block := _block(product, rows, columns, target):
            block = replace(block, serial=MAX_SERIAL * nests)
            return Tiling(rows, columns, rows_fastest=True, kind="product", block=block)
        threads //= 2
    return None


def _spreads(
    lengths: Sequence[int], tile: Sequence[int], threads: int, longest: int
) -> list[Spread]:
    """Deal the threads to the two sides. The shorter takes what it needs, and leaves the rest."""
    short, long = sorted(lengths)
    narrow = min(tile) if short > 2 * SIDE_THREADS else QUAD
    wide = max(tile) if short > SIDE_THREADS and long > 2 * SIDE_THREADS else QUAD
    few = power_of_two(ceil_div(short, narrow), math.isqrt(threads))
    wanted = max(ceil_div(long, wide), WAVE // few)
    many = power_of_two(wanted, min(longest // wide, threads // few))
    can_halve = many > few and many * few > WAVE
    if can_halve and round_up(long, many * wide // 2) < LESS_PADDED * round_up(long, many * wide):
        many //= 2
    spreads = [Spread(many, wide), Spread(few, narrow)]
    # Where either way round has no padding, more lanes side by side store faster.
    fits_across = few < many and lengths[0] % (few * narrow) == lengths[1] % (many * wide) == 0
    return spreads[::-1] if lengths[0] < lengths[1] or fits_across else spreads


def _block(product: Product, rows: Spread, columns: Spread, target: Target) -> Block | None:
    """How deep a block of this size goes at a time, or None if workgroup memory is too small."""
    step_words = sum(
        _words(map(product.dtype, staged)) * (side.span + QUAD)
        for staged, side in zip(product.staged, (rows, columns), strict=True)
    )
    states = state_dtypes(product.kernel)
    state_words = len(states) * max((_words([dtype]) for dtype in states), default=0)
    room = target.workgroup_bytes // WORD_BYTES - rows.threads * columns.threads * state_words
    if room < QUAD * max(1, step_words):
        return None
    deepest = DEPTH
    copies = MAX_STEP_INSTRUCTIONS // (rows.unroll * columns.unroll * product.term_cost)
    turn = MAX_TURN_INSTRUCTIONS // (columns.unroll * product.later_cost)
    if target.compiles_slowly:
        deepest, copies, turn = SLOW_COMPILER_DEPTH, min(copies, SLOW_COMPILER_UNROLL), 1
    deepest = min(deepest, room // max(1, step_words))
    depth = power_of_two(max(extent(product.depth), QUAD), deepest)
    return Block(
        batch_axes=len(product.batch),
        row_axes=len(product.rows),
        depth=depth,
        unroll=power_of_two(depth, copies),
        is_deep=(_is_deep(product, product.rows), _is_deep(product, product.columns)),
        turn=power_of_two(rows.unroll // 2, turn),
    )


def _is_deep(product: Product, side: Axes) -> bool:
    """Whether memory holds a side's operand along the depth, rather than along the side."""
    loads = (load.at for load in footprints(product.kernel) if isinstance(load, Load))
    operands = (at for at in loads if at.axes & set(side) and at.axes & set(product.depth))
    at = max(operands, key=lambda at: extent(at.axes), default=None)
    return bool(at and 0 < abs(at.stride(product.depth[-1])) < abs(at.stride(side[-1])))


def product_workgroups(kernel: Kernel, tiling: Tiling) -> Workgroups:
    """The workgroups of a product: one for each block, or for each row of blocks if it reduces."""
    assert tiling.block
    product, run = Product.tiled(kernel, tiling.block), kernel.run_length
    rows, columns = tiling.rows.span, tiling.columns.span
    depth = extent(product.depth) if kernel.loops else run
    work = depth * product.step_cost(rows, columns) + rows * columns * product.later_cost
    blocks = ceil_div(run, columns) if product.is_reduced else 1
    return Workgroups(kernel, product.count_tiles(tiling), work * blocks)


def _parts(kernel: Kernel, product: Product, tiling: Tiling, target: Target) -> Parts | None:
    """How to cut the kernel's columns into runs, so that all are short and the device is busy."""
    block = tiling.block
    assert block
    length = extent(kernel.columns)
    threads = product.count_tiles(tiling) * tiling.rows.threads * tiling.columns.threads
    if product.is_reduced:
        step, depth = tiling.columns.span, extent(product.depth)
        iterations = ceil_div(depth, block.unroll) + ceil_div(depth, block.depth) + 2 * DEPTH
        blocks = min(MAX_RUN // depth, MAX_SERIAL // 4, SOFTWARE_ITERATIONS // 4 // iterations)
        most, wished = step * max(1, blocks), length * threads // (4 * BUSY_THREADS)
    else:
        enough = min(length * threads // IDLE_THREADS, CHEAP_RUN)
        step, most = block.depth, MAX_RUN
        wished = max(length * threads // BUSY_THREADS, enough, MIN_RUN)
        is_busy = threads * (2 if length <= SHORT_SUM else 1) >= IDLE_THREADS
        wished = length if is_busy else wished
    runs = ceil_div(length, most if target.software else min(most, max(wished, step)))
    if runs == 1 and not product.is_reduced:
        return None
    run = round_up(ceil_div(length, runs), step)
    part_bytes = extent(kernel.rows) * _words(state_dtypes(kernel)) * WORD_BYTES
    fitting = min(PARTS_BYTES, target.binding_bytes // 2) // part_bytes
    return Parts(Axis("part", max(1, min(ceil_div(length, run), fitting))), run)
