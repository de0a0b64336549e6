"""Recognise a product, wherever it comes from.

A product reduces along a *depth*, and has two sides such that nothing which it loads along the
depth changes along both. `x[i, k] * y[k, j]` is one, and so is `(x[i, k] - y[j, k]) ** 2`.

The depth is the kernel's columns, or else the axes of its `Loop`s, whose results it may reduce.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jaxwgpu.ir.graph import column_stores, free_axes, needed, operands, sweeps
from jaxwgpu.ir.nodes import (
    Axis,
    Index,
    Kernel,
    Load,
    Lookup,
    Loop,
    Reduce,
    ceil_div,
    extent,
    round_up,
)
from jaxwgpu.ir.tiling import Block, Tiling
from jaxwgpu.schedule.cost import node_cost

# A side no longer than this is unrolled instead.
MAX_THIN_SIDE = 4
# So is one this long, if the other operand is computed from all pairs.
MAX_FEATURES = 16

Axes = tuple[Axis, ...]


@dataclass(frozen=True)
class Product:
    """A kernel whose axes are dealt to a batch and two sides. Values are named by position."""

    kernel: Kernel
    """The kernel, with its reductions along the depth as `Loop`s."""
    batch: Axes
    rows: Axes
    columns: Axes

    @staticmethod
    def tiled(kernel: Kernel, block: Block) -> Product:
        """Recover the product from a kernel whose axes `tile_product` has ordered."""
        looped = _as_loops(kernel)
        axes, middle = looped.rows + looped.columns, block.batch_axes + block.row_axes
        return Product(
            looped, axes[: block.batch_axes], axes[block.batch_axes : middle], axes[middle:]
        )

    @property
    def grid(self) -> Kernel:
        """The kernel as one workgroup sees it, with the batch as a constant."""
        return replace(self.kernel, rows=self.rows, columns=self.columns, parts=None)

    @property
    def is_reduced(self) -> bool:
        """Whether the kernel goes on to reduce the product's results along their columns."""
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
        """The values that must be computed for every row, column and step."""
        return [k for k in self.deep if all(self.spans(k))]

    @cached_property
    def _inputs(self) -> set[int]:
        """The values that the terms and the sums use, other than terms."""
        return {*self.args, *(arg for k in self.terms for arg in self.operands(k))} - {*self.terms}

    @property
    def staged(self) -> tuple[list[int], list[int]]:
        """The values that terms take from workgroup memory: the rows', and the columns'."""
        staged = sorted(self._inputs.intersection(self.deep))
        for_columns = [k for k in staged if self.spans(k)[1]]
        return [k for k in staged if k not in for_columns], for_columns

    @property
    def held(self) -> list[int]:
        """The values that terms take from registers, since they are the same at every depth."""
        return sorted(self._inputs.difference(self.deep))

    @property
    def term_cost(self) -> int:
        """The instructions for one row, column and step of depth."""
        return sum(node_cost(self.kernel.nodes[k]) for k in (*self.terms, *self.loops))

    @property
    def state_dtypes(self) -> list[np.dtype]:
        return [dtype for loop in self.loops.values() for dtype in loop.monoid.dtypes]

    def count_blocks(self, tiling: Tiling) -> tuple[int, int]:
        """How many workgroups lie down and across. One that reduces goes across by itself."""
        across = ceil_div(extent(self.columns), tiling.columns.span)
        return ceil_div(extent(self.rows), tiling.rows.span), 1 if self.is_reduced else across

    def count_tiles(self, tiling: Tiling) -> int:
        """How many workgroups cover the whole batch."""
        return extent(self.batch) * math.prod(self.count_blocks(tiling))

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
        """The instructions that follow the product, for each row and column."""
        nodes, roots = self.kernel.nodes, (store.value for store in self.kernel.stores)
        later = [k for k in needed(nodes, roots, self.loops) if k not in self.loops]
        each = (k for k in later if all(self.spans(k)) or isinstance(nodes[k], Reduce))
        return 4 + sum(node_cost(nodes[k]) for k in each)


def reduces_plainly(kernel: Kernel) -> bool:
    """Whether no reduction of the kernel needs a special kind, as a sort or a shortlist does."""
    return not (kernel.by_key or kernel.rowwise or kernel.shortlist)


def _as_loops(kernel: Kernel) -> Kernel:
    """The kernel with `Loop`s for its reductions, unless it has loops already."""
    if kernel.loops:
        return kernel
    nodes = tuple(
        Loop(node.monoid, node.args, kernel.columns) if isinstance(node, Reduce) else node
        for node in kernel.nodes
    )
    return replace(kernel, columns=(), nodes=nodes)


def as_products(kernel: Kernel) -> list[Product]:
    """Each way in which the kernel is a product, from the one that leaves it the least work."""
    if not (kernel.columns or kernel.loops) or not reduces_plainly(kernel):
        return []
    if len(sweeps(kernel)) > 1 or column_stores(kernel):
        return []
    whole = Product(_as_loops(kernel), kernel.rows, (), ())
    is_nested = not whole.loops.keys().isdisjoint(needed(kernel.nodes, whole.args))
    if is_nested or len({loop.axes for loop in whole.loops.values()}) != 1:
        return []

    def work(product: Product) -> float:
        rows, columns = (min(extent(side), 128) for side in (product.rows, product.columns))
        return product.step_cost(round_up(rows, 16), round_up(columns, 16)) / (rows * columns)

    return sorted(_divisions(whole), key=work)


def _divisions(whole: Product) -> Iterator[Product]:
    """Each way to deal the axes to the batch and the two sides.

    Axes along which the same loads change go together.
    """
    kernel = whole.kernel
    fetches = (k for k in whole.deep if isinstance(kernel.nodes[k], Load | Lookup | Index))
    fetched = [whole.free[k] for k in fetches]
    # A convolution's tests for its edges each have a few of its input's axes, and divide nothing.
    loaded = [whole.free[k] for k in whole.deep if isinstance(kernel.nodes[k], Load | Lookup)]
    dividing = [x for x in fetched if x in loaded or not any(x <= axes for axes in loaded)]
    groups: dict[tuple[bool, ...], list[Axis]] = {}
    for axis in kernel.rows:
        groups.setdefault(tuple(axis in axes for axes in dividing), []).append(axis)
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
        if is_apart and stores_well and min(extent(rows), extent(columns)) > MAX_THIN_SIDE:
            yield Product(kernel, batch, rows, columns)
