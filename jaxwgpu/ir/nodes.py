"""Kernels: frozen records that say what is computed, never how fast.

Nodes sit in a flat tuple and name their operands by position, because hashing a nested graph
with shared parts takes exponential time.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Axis(NamedTuple):
    """An index that runs from zero up to `size`. As a tuple, it is quick to hash and compare."""

    name: str
    size: int
    is_counter: bool = False
    """Whether a plan's `Repeat` runs over it. To one dispatch it is then only an offset."""


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, multiple: int) -> int:
    return ceil_div(a, multiple) * multiple


def extent(axes: Iterable[Axis]) -> int:
    """The number of points that the axes span together."""
    return math.prod([axis.size for axis in axes])


@dataclass(frozen=True)
class Affine:
    """`offset + sum(axis * stride)`: an element's position, or one coordinate of it."""

    terms: tuple[tuple[Axis, int], ...] = ()
    """Each axis with its stride, which is never zero. They are sorted, so equal sums are equal."""
    offset: int = 0

    @staticmethod
    def of(axis: Axis) -> Affine:
        return Affine(((axis, 1),)) if axis.size > 1 else Affine()

    @staticmethod
    def row_major(coordinates: Sequence[Affine], shape: Sequence[int]) -> Affine:
        """The position of the element at `coordinates` in an array of this shape."""
        scaled, pitch = [], 1
        for coordinate, size in zip(reversed(coordinates), reversed(shape), strict=True):
            scaled.append((coordinate, pitch))
            pitch *= size
        return _weighted_sum(scaled)

    @staticmethod
    def dense(axes: Sequence[Axis]) -> Affine:
        """The position in an array that has exactly these axes."""
        return Affine.row_major([Affine.of(axis) for axis in axes], [axis.size for axis in axes])

    @cached_property
    def axes(self) -> frozenset[Axis]:
        """The axes along which it changes within one dispatch."""
        return frozenset(axis for axis, _ in self.terms if not axis.is_counter)

    @property
    def bounds(self) -> tuple[int, int]:
        """The lowest value and the highest."""
        low = high = self.offset
        for axis, stride in self.terms:
            if stride < 0:
                low += stride * (axis.size - 1)
            else:
                high += stride * (axis.size - 1)
        return low, high

    def is_within(self, size: int) -> bool:
        """Whether it is always a position among so many elements."""
        low, high = self.bounds
        return low >= 0 and high < size

    def value(self, point: Mapping[Axis, int]) -> int:
        """The value at `point`. Axes that it lacks are at zero."""
        return self.offset + sum(point.get(axis, 0) * stride for axis, stride in self.terms)

    def stride(self, axis: Axis) -> int:
        return dict(self.terms).get(axis, 0)

    def substitute(self, mapping: Mapping[Axis, Affine]) -> Affine:
        """The same sum, with each axis in `mapping` replaced by its expression."""
        if mapping.keys().isdisjoint(dict(self.terms)):
            return self
        scaled = [(mapping.get(axis) or Affine.of(axis), stride) for axis, stride in self.terms]
        return _weighted_sum(scaled, self.offset)

    def __add__(self, other: Affine | int) -> Affine:
        if isinstance(other, int):
            return Affine(self.terms, self.offset + other) if other else self
        return _weighted_sum([(self, 1), (other, 1)]) if other.terms else self + other.offset

    def __mul__(self, factor: int) -> Affine:
        return self if factor == 1 else _weighted_sum([(self, factor)])


def _weighted_sum(scaled: Iterable[tuple[Affine, int]], offset: int = 0) -> Affine:
    """`offset + sum(affine * factor)`, without making each partial sum."""
    strides: dict[Axis, int] = {}
    for affine, factor in scaled:
        offset += affine.offset * factor
        for axis, stride in affine.terms:
            strides[axis] = strides.get(axis, 0) + stride * factor
    return Affine(tuple(sorted([term for term in strides.items() if term[1]])), offset)


@dataclass(frozen=True)
class Load:
    buffer: int
    at: Affine
    dtype: np.dtype
    may_overrun: bool = False
    """Whether `at` may leave the buffer. The value there is arbitrary, and is never used."""


@dataclass(frozen=True)
class Lookup:
    """A load from `at` plus the value of the node `index`, which is held below `reach`."""

    buffer: int
    at: Affine
    index: int
    reach: int
    dtype: np.dtype
    may_overrun: bool = False


@dataclass(frozen=True)
class Index:
    """The value of `at` itself, as an integer."""

    at: Affine
    dtype: np.dtype


@dataclass(frozen=True)
class Const:
    bits: int
    """The value as bits, since `0.0 == -0.0` and `nan != nan`."""
    dtype: np.dtype
    opaque: bool = False
    """Whether it arrives at run time. A new value then compiles nothing, and the driver cannot
    fold `x * 0.0` to zero."""


@dataclass(frozen=True)
class Argument:
    """A field of the two states that a monoid merges: the left one's, then the right one's."""

    position: int
    dtype: np.dtype


@dataclass(frozen=True)
class Apply:
    """A row of `OPS`, applied to the values of the nodes `args`."""

    op: str
    args: tuple[int, ...]
    dtype: np.dtype


@dataclass(frozen=True)
class Monoid:
    """An associative, commutative way to merge two states, and the state of no elements."""

    name: str = field(compare=False)
    identity: tuple[Const, ...]
    nodes: tuple[Node, ...]
    results: tuple[int, ...]
    of_many: Callable[[int], Monoid] | None = field(default=None, compare=False)
    """A cheaper way to merge that many states at once, whose fields are then its arguments."""
    shortlist: Shortlist | None = None

    @property
    def dtypes(self) -> tuple[np.dtype, ...]:
        return tuple(const.dtype for const in self.identity)

    def __hash__(self) -> int:
        # Hashing every node would slow each lookup of a reduction, and seldom tell more apart.
        return hash((self.results, len(self.nodes)))


@dataclass(frozen=True)
class Shortlist:
    """Says that a monoid keeps only the few best elements, so that most change nothing."""

    last: int
    """The field that holds the worst key kept. An element whose first field is above it loses."""
    insert: Monoid
    """Merges the state of a single element into any other."""


@dataclass(frozen=True)
class Reduce:
    """The merge of the states `args` over the kernel's columns."""

    monoid: Monoid
    args: tuple[int, ...]


@dataclass(frozen=True)
class ReduceByKey(Reduce):
    """For each step along `axis`, the merge over the columns at which the node `key` equals it.

    It is its kernel's only reduction. A dispatch merges into what its stores already hold.
    """

    key: int
    axis: Axis
    op: str
    """`max` or `min` of one field, or `add` of a number in signed 32-bit digits, lowest first."""


@dataclass(frozen=True)
class Rowwise(Reduce):
    """A reduction with a result for every column, so one workgroup must hold a whole row."""


@dataclass(frozen=True)
class Prefix(Rowwise):
    """The merge of the states up to each column, or from it onwards, by Sklansky's scan.

    Its order of merging is part of its meaning, and is the same under every tiling.
    """

    is_reversed: bool


@dataclass(frozen=True)
class Sort(Rowwise):
    """The states in order. They are unsigned, and the monoid keeps the lesser of two."""

    is_bitonic: bool
    """Whether a row, of a power of two, is a rotation of one that rises and then falls."""


@dataclass(frozen=True)
class Routine(Rowwise):
    """A function of a whole row, which merges nothing. Its monoid gives only dtypes and a name."""


@dataclass(frozen=True)
class Fourier(Routine):
    """The forward discrete Fourier transform. The row's length has only small prime factors."""


@dataclass(frozen=True)
class Elimination(Routine):
    """Gaussian elimination of a row that is a matrix of `width` columns. By its `method`, it takes

    - `cholesky`: a lower triangle, and gives its factor, with anything above the diagonal;
    - `substitution`: right-hand sides and a lower triangle, and gives their solutions;
    - `lu`: a matrix and zeros, and gives its factors and, in each row, the row it was swapped with.
    """

    method: str
    width: int


@dataclass(frozen=True)
class Loop:
    """The merge of the states `args` over further `axes`, in order, by a single thread."""

    monoid: Monoid
    args: tuple[int, ...]
    axes: tuple[Axis, ...]
    limit: int | None = None
    """A node for the step from which all states are the identity, so that it may stop there."""
    share: float = 1.0
    """The share of its steps that it usually takes."""


@dataclass(frozen=True)
class Field:
    """One field of the state that the `Reduce` or `Loop` node `of` gives."""

    of: int
    position: int
    dtype: np.dtype


Node = Load | Lookup | Index | Const | Argument | Apply | Reduce | Loop | Field


@dataclass(frozen=True)
class Store:
    buffer: int
    at: Affine
    value: int
    index: int | None = None
    """A node whose value is added to `at`. Only a patch has one: see `schedule/donation.py`."""


@dataclass(frozen=True)
class Parts:
    """Cuts a kernel's flattened columns into runs of `length`, dealt to the parts in turn.

    Each part is reduced by itself.
    """

    axis: Axis
    length: int


@dataclass(frozen=True)
class Kernel:
    """Stores for every row, and for every column of it. Rows are independent of each other."""

    rows: tuple[Axis, ...]
    columns: tuple[Axis, ...]
    nodes: tuple[Node, ...]
    stores: tuple[Store, ...]
    parts: Parts | None = None

    @cached_property
    def loads(self) -> tuple[Load, ...]:
        return tuple(node for node in self.nodes if isinstance(node, Load))

    @cached_property
    def lookups(self) -> tuple[Lookup, ...]:
        return tuple(node for node in self.nodes if isinstance(node, Lookup))

    @cached_property
    def reductions(self) -> tuple[Reduce, ...]:
        return tuple(node for node in self.nodes if isinstance(node, Reduce))

    @cached_property
    def by_key(self) -> ReduceByKey | None:
        return next((node for node in self.reductions if isinstance(node, ReduceByKey)), None)

    @cached_property
    def rowwise(self) -> tuple[Rowwise, ...]:
        """The prefixes, sorts and routines. With any, columns are neither cut nor reordered."""
        return tuple(node for node in self.reductions if isinstance(node, Rowwise))

    @cached_property
    def shortlist(self) -> Reduce | None:
        """The reduction whose monoid has a `Shortlist`, if any. It is then the only reduction."""
        return next((node for node in self.reductions if node.monoid.shortlist), None)

    @property
    def results(self) -> tuple[Axis, ...]:
        """The axes along which its reductions' results change."""
        return (*self.rows, self.by_key.axis) if self.by_key else self.rows

    @cached_property
    def loops(self) -> tuple[Loop, ...]:
        return tuple(node for node in self.nodes if isinstance(node, Loop))

    def usual_extent(self, axes: Iterable[Axis]) -> float:
        """The points that it usually takes of those that the axes span."""
        shares = {loop.axes[0]: loop.share for loop in self.loops}
        return math.prod([axis.size * shares.get(axis, 1) for axis in axes])

    @property
    def accesses(self) -> tuple[Load | Lookup | Store, ...]:
        return self.loads + self.lookups + self.stores

    @cached_property
    def positions(self) -> tuple[Affine, ...]:
        """Every affine expression in the kernel."""
        indices = (node for node in self.nodes if isinstance(node, Index))
        return tuple(user.at for user in (*self.accesses, *indices))

    @cached_property
    def reads(self) -> frozenset[int]:
        return frozenset(load.buffer for load in self.loads + self.lookups)

    @cached_property
    def writes(self) -> frozenset[int]:
        return frozenset(store.buffer for store in self.stores)

    @property
    def buffers(self) -> frozenset[int]:
        return self.reads | self.writes

    @property
    def run_length(self) -> int:
        """The columns in each of the runs that `parts` deals out, or else all of them."""
        return self.parts.length if self.parts else extent(self.columns)

    @property
    def runs(self) -> int:
        return ceil_div(extent(self.columns), self.run_length)


@dataclass(frozen=True)
class Buffer:
    size: int
    dtype: np.dtype

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize
