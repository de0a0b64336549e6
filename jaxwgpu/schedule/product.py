"""Recognise a product, wherever it comes from, and choose its tiling.

A product reduces along a *depth*, and has two sides such that nothing which it loads along the
depth changes along both. `x[i, k] * y[k, j]` is one, and so is `(x[i, k] - y[j, k]) ** 2`. The depth
is the kernel's columns, or else the axes of its `Loop`s, whose results it may then reduce in turn.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.graph import column_stores, free_axes, needed, operands, state_dtypes, sweeps
from jaxwgpu.ir.nodes import (
    Axis,
    Index,
    Kernel,
    Load,
    Loop,
    Parts,
    Reduce,
    ceil_div,
    extent,
    round_up,
)
from jaxwgpu.ir.tiling import Block, Spread, Tiling, power_of_two
from jaxwgpu.schedule.cost import node_cost
from jaxwgpu.schedule.limits import SOFTWARE_ITERATIONS, Limits
from jaxwgpu.schedule.tuning import WAVE

# Rows or columns in each vector of workgroup memory. A side no longer than this is unrolled instead.
QUAD = 4
# A thread's rows and columns, by the registers that one of each takes. Past the last, nothing fits.
REGISTER_TILES = {1: (8, 8), 2: (8, 4), 8: (4, 4)}
# Threads along a side of a square block, and along the long side of a thin one.
SIDE_THREADS, MAX_SIDE_THREADS = 16, 64
# Steps of depth between two barriers, and how many of those are written out.
DEPTH, UNROLL = 16, 16
# The instructions that are written out for those steps, and for what follows the product.
MAX_STEP_INSTRUCTIONS, MAX_TURN_INSTRUCTIONS = 2048, 512
# A serial sum takes this many terms before it joins another, which bounds its error.
MAX_SERIAL = 256
NESTS = True
# Of one workgroup: so that its second sum is short too, and a slow GPU's watchdog sees it end.
MAX_RUN = 2**14
# Threads that fill a large GPU a few times over, and those that just keep it from idling.
BUSY_THREADS, IDLE_THREADS = 2**18, 2**16
# A run stores its states, which costs as much as a tenth of the first length, or all of the second.
CHEAP_RUN, MIN_RUN = 512, 64
# Runs take turns at merging into as many parts as fit in this.
PARTS_BYTES = 64 * 2**20

Axes = tuple[Axis, ...]


@dataclass(frozen=True)
class Product:
    kernel: Kernel
    """With its reductions along the depth as `Loop`s."""
    batch: Axes
    rows: Axes
    columns: Axes

    @staticmethod
    def tiled(kernel: Kernel, block: Block) -> Product:
        """That of a kernel as `choose_product` ordered its axes."""
        looped = _as_loops(kernel)
        axes, middle = looped.rows + looped.columns, block.batch_axes + block.row_axes
        return Product(
            looped, axes[: block.batch_axes], axes[block.batch_axes : middle], axes[middle:]
        )

    @property
    def grid(self) -> Kernel:
        """As a workgroup sees it, to which the batch is a constant."""
        return replace(self.kernel, rows=self.rows, columns=self.columns, parts=None)

    @property
    def is_reduced(self) -> bool:
        return bool(self.kernel.columns)

    @cached_property
    def loops(self) -> dict[int, Loop]:
        return {k: node for k, node in enumerate(self.kernel.nodes) if isinstance(node, Loop)}

    @property
    def depth(self) -> Axes:
        return self.kernel.loops[0].axes

    @cached_property
    def args(self) -> list[int]:
        return [arg for loop in self.loops.values() for arg in loop.args]

    @cached_property
    def free(self) -> list[frozenset[Axis]]:
        return free_axes(self.kernel)

    def operands(self, position: int) -> tuple[int, ...]:
        return operands(self.kernel.nodes[position])

    def dtype(self, position: int) -> np.dtype:
        node = self.kernel.nodes[position]
        assert not isinstance(node, Reduce | Loop)
        return node.dtype

    def spans(self, position: int) -> tuple[bool, bool]:
        """Whether a value changes along the rows, and along the columns."""
        axes = self.free[position]
        return not axes.isdisjoint(self.rows), not axes.isdisjoint(self.columns)

    @cached_property
    def deep(self) -> list[int]:
        """The values that change along the depth."""
        depth = set(self.depth)
        return [k for k in needed(self.kernel.nodes, self.args) if self.free[k] & depth]

    @cached_property
    def terms(self) -> list[int]:
        """Those that must be computed for every row, column and step."""
        return [k for k in self.deep if all(self.spans(k))]

    @cached_property
    def _inputs(self) -> set[int]:
        return {*self.args, *(arg for k in self.terms for arg in self.operands(k))} - {*self.terms}

    @property
    def staged(self) -> tuple[list[int], list[int]]:
        """The values that terms take from workgroup memory: the rows', and the columns'."""
        own = sorted(self._inputs.intersection(self.deep))
        return [k for k in own if not self.spans(k)[1]], [k for k in own if self.spans(k)[1]]

    @property
    def held(self) -> list[int]:
        """Those that they take from registers."""
        return sorted(self._inputs.difference(self.deep))

    @property
    def term_cost(self) -> int:
        return sum(node_cost(self.kernel.nodes[k]) for k in (*self.terms, *self.loops))

    @property
    def state_bytes(self) -> int:
        return _bytes([dtype for loop in self.loops.values() for dtype in loop.monoid.dtypes])

    @property
    def registers(self) -> int:
        """For each row and column."""
        held = [self.dtype(k) for k in self.held if all(self.spans(k))]
        return (self.state_bytes + _bytes(held)) // WORD_BYTES

    def count_blocks(self, tiling: Tiling) -> tuple[int, int]:
        """Of workgroups, down and across. One that reduces its rows goes across by itself."""
        across = ceil_div(extent(self.columns), tiling.columns.span)
        return ceil_div(extent(self.rows), tiling.rows.span), 1 if self.is_reduced else across

    def step_cost(self, rows: int, columns: int) -> int:
        """The instructions for one step of depth, over a block of this size."""
        staged = (k for k in self.deep if k not in self.terms)
        return rows * columns * self.term_cost + sum(
            # An operand is also addressed, written and read again.
            (node_cost(self.kernel.nodes[k]) + 4) * (columns if self.spans(k)[1] else rows)
            for k in staged
        )

    @property
    def later_cost(self) -> int:
        """Of what follows the product, for each row and column."""
        nodes, roots = self.kernel.nodes, (store.value for store in self.kernel.stores)
        later = (k for k in needed(nodes, roots, self.loops) if k not in self.loops)
        return 4 + sum(
            node_cost(nodes[k]) for k in later if all(self.spans(k)) or isinstance(nodes[k], Reduce)
        )


def _bytes(dtypes: Sequence[np.dtype]) -> int:
    return sum(max(dtype.itemsize, WORD_BYTES) for dtype in dtypes)


def _as_loops(kernel: Kernel) -> Kernel:
    if kernel.loops:
        return kernel
    nodes = tuple(
        Loop(node.monoid, node.args, kernel.columns) if isinstance(node, Reduce) else node
        for node in kernel.nodes
    )
    return replace(kernel, columns=(), nodes=nodes)


def find_product(kernel: Kernel, limits: Limits) -> Product | None:
    """The kernel as a product, with the sides that leave it the least work, if it is one."""
    if len(sweeps(kernel)) > 1 or column_stores(kernel) or not (kernel.columns or kernel.loops):
        return None
    whole = Product(_as_loops(kernel), kernel.rows, (), ())
    is_flat = all(k not in needed(kernel.nodes, whole.args) for k in whole.loops)
    if not is_flat or len({loop.axes for loop in whole.loops.values()}) != 1:
        return None

    def work(product: Product) -> float:
        rows, columns = (min(extent(side), 128) for side in (product.rows, product.columns))
        return product.step_cost(round_up(rows, 16), round_up(columns, 16)) / (rows * columns)

    return min((own for own in _divisions(whole) if _tiling(own, limits)), key=work, default=None)


def _divisions(whole: Product) -> Iterator[Product]:
    """Each way to deal the axes to the batch and the two sides. Those that the same loads change
    along go together."""
    kernel = whole.kernel
    fetched = [whole.free[k] for k in whole.deep if isinstance(kernel.nodes[k], Load | Index)]
    groups: dict[tuple[bool, ...], list[Axis]] = {}
    for axis in kernel.rows:
        groups.setdefault(tuple(axis in axes for axes in fetched), []).append(axis)
    largest = sorted(groups.values(), key=extent)[-5:]
    fastest = min(kernel.stores[0].at.terms, key=lambda term: abs(term[1]), default=(None,))[0]
    for places in itertools.product(range(2 if kernel.columns else 3), repeat=len(largest)):
        place = {axis: k for group, k in zip(largest, places, strict=True) for axis in group}
        batch, rows, columns = (
            tuple(axis for axis in kernel.rows if place.get(axis, 0) == k) for k in range(3)
        )
        columns = columns or kernel.columns
        is_apart = not any(axes & {*rows} and axes & {*columns} for axes in fetched)
        # Neighbouring threads take neighbouring columns, and so should store side by side.
        stores_well = kernel.columns or fastest not in rows
        if is_apart and stores_well and min(extent(rows), extent(columns)) > QUAD:
            yield Product(kernel, batch, rows, columns)


def choose_product(
    kernel: Kernel, product: Product, limits: Limits
) -> tuple[Kernel, Tiling, Parts | None]:
    """The kernel with its axes in the order of `Block`, and how to run it."""
    tiling = _tiling(product, limits)
    assert tiling and tiling.block
    rows = product.batch + product.rows + (() if product.is_reduced else product.columns)
    kernel = replace(kernel, rows=rows)
    parts = _parts(kernel, product, tiling, limits) if kernel.columns else None
    # A `Loop` is one serial sum wherever it runs, so that it gives the same bits each time.
    run = parts.length if parts else extent(kernel.columns)
    if NESTS and not kernel.loops and run > 4 * MAX_SERIAL:
        tiling = replace(tiling, block=replace(tiling.block, serial=MAX_SERIAL))
    return kernel, tiling, parts


def _tiling(product: Product, limits: Limits) -> Tiling | None:
    """None if even a small block needs more registers or workgroup memory than there are."""
    tile = next((own for most, own in REGISTER_TILES.items() if product.registers <= most), None)
    if tile is None:
        return None
    # A CPU has few registers, and compiles a large tile very slowly.
    tile = (QUAD, QUAD) if limits.software else tile
    lengths = extent(product.rows), extent(product.columns)
    threads = min(SIDE_THREADS**2, limits.threads)
    while threads >= min(WAVE, limits.threads):
        rows, columns = _spreads(lengths, tile, threads)
        if block := _block(product, rows, columns, limits):
            return Tiling(rows, columns, rows_fastest=True, block=block)
        threads //= 2
    return None


def _spreads(lengths: Sequence[int], tile: Sequence[int], threads: int) -> list[Spread]:
    """The shorter side takes the threads that it needs, and leaves the rest to the other."""
    short, long = sorted(range(2), key=lambda side: lengths[side])
    unrolls = {long: max(tile), short: min(tile)}
    for side in (short, long):
        if lengths[side] <= 2 * SIDE_THREADS or lengths[short] <= SIDE_THREADS:
            unrolls[side] = QUAD
    wanted = [ceil_div(lengths[side], unrolls[side]) for side in range(2)]
    counts = {
        short: power_of_two(
            wanted[short], min(SIDE_THREADS * tile[1] // unrolls[short], int(threads**0.5))
        )
    }
    least = ceil_div(min(WAVE, threads), counts[short])
    most = min(MAX_SIDE_THREADS * QUAD // unrolls[long], threads // counts[short])
    counts[long] = power_of_two(max(wanted[long], least), most)
    return [Spread(counts[side], unrolls[side]) for side in range(2)]


def _block(product: Product, rows: Spread, columns: Spread, limits: Limits) -> Block | None:
    sides = zip(product.staged, (rows, columns), strict=True)
    step_bytes = sum(_bytes(list(map(product.dtype, own))) * (s.span + QUAD) for own, s in sides)
    states = state_dtypes(product.kernel)
    fold_bytes = (
        rows.threads
        * columns.threads
        * len(states)
        * _bytes(sorted(states, key=lambda d: -d.itemsize)[:1])
    )
    room = (limits.workgroup_bytes - fold_bytes) // max(1, step_bytes)
    if room < QUAD:
        return None
    depth = power_of_two(max(extent(product.depth), QUAD), min(DEPTH, room))
    copies = MAX_STEP_INSTRUCTIONS // (rows.unroll * columns.unroll * product.term_cost)
    turn = MAX_TURN_INSTRUCTIONS // (columns.unroll * product.later_cost)
    return Block(
        batch_axes=len(product.batch),
        row_axes=len(product.rows),
        depth=depth,
        unroll=power_of_two(depth, min(2 if limits.software else UNROLL, copies)),
        is_deep=(_is_deep(product, product.rows), _is_deep(product, product.columns)),
        turn=power_of_two(rows.unroll, min(turn, rows.unroll // 2)),
    )


def _is_deep(product: Product, side: Axes) -> bool:
    """Whether memory holds a side's operand along the depth, rather than along the side."""
    loads = (node for k in product.deep if isinstance(node := product.kernel.nodes[k], Load))
    own = (load.at for load in loads if load.at.axes & set(side))
    at = max(own, key=lambda at: extent(at.axes), default=None)
    return bool(at and 0 < abs(at.stride(product.depth[-1])) < abs(at.stride(side[-1])))


def count_groups(kernel: Kernel, tiling: Tiling) -> tuple[int, int]:
    """How many workgroups cover the rows, and the instructions that each takes for a run."""
    assert tiling.block
    product = Product.tiled(kernel, tiling.block)
    (down, across), rows, columns = (
        product.count_blocks(tiling),
        tiling.rows.span,
        tiling.columns.span,
    )
    run = min(kernel.run_length, extent(kernel.columns))
    depth = extent(product.depth) if kernel.loops else run
    work = depth * product.step_cost(rows, columns) + rows * columns * product.later_cost
    return extent(product.batch) * down * across, work * (
        ceil_div(run, columns) if product.is_reduced else 1
    )


def _parts(kernel: Kernel, product: Product, tiling: Tiling, limits: Limits) -> Parts | None:
    assert (block := tiling.block)
    tiles, length = count_groups(kernel, tiling)[0], extent(kernel.columns)
    threads = tiles * tiling.rows.threads * tiling.columns.threads
    if product.is_reduced:
        step, depth = tiling.columns.span, extent(product.depth)
        iterations = ceil_div(depth, block.unroll) + ceil_div(depth, block.depth) + 2 * DEPTH
        most = step * max(
            1, min(MAX_RUN // depth, MAX_SERIAL, SOFTWARE_ITERATIONS // 4 // iterations)
        )
        run = length * threads // (4 * BUSY_THREADS)
    else:
        step, most = block.depth, MAX_RUN
        run = max(
            length * threads // BUSY_THREADS,
            min(length * threads // IDLE_THREADS, CHEAP_RUN),
            MIN_RUN,
        )
        run = length if threads >= IDLE_THREADS else run
    run = min(most, length if limits.software else max(run, step))
    runs = ceil_div(length, run)
    if runs == 1 and not product.is_reduced:
        return None
    run = round_up(ceil_div(length, runs), step)
    room = min(PARTS_BYTES, limits.binding_bytes // 2)
    fitting = room // (extent(kernel.rows) * _bytes(state_dtypes(kernel)))
    return Parts(Axis("part", max(1, min(ceil_div(length, run), fitting))), run)
