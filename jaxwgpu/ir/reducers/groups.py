"""Reductions by key. Threads reach a group in any order, so only integers are merged.

A float sum takes two passes. The first finds each group's largest exponent, and the second adds the
terms as fixed-point numbers in a unit for that group. In float32, with a group's terms below 4:

    3.25 -> 3.25 * 2**26 -> the digits (0, 218103808, 0), of weights 2**-32, 1 and 2**32

Digits are signed, so most terms have one that is not zero, and carries are rare.
"""

import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxwgpu.ir import complexes
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import BOOL, I32, I64, U32, same_width
from jaxwgpu.ir.nodes import Const
from jaxwgpu.ir.reducer import State, trace_monoid
from jaxwgpu.ir.reducers.extremes import MAX, MIN
from jaxwgpu.ir.tensors import (
    Grouping,
    Reduced,
    Tensor,
    apply,
    constant,
    coordinate,
    fence,
    gather,
    select,
)

# A group's largest term fills this many bits of its digit. Eight such terms then make a carry.
LEADING_BITS = 28
EXTREMES = {"max": MAX, "min": MIN}
_BASE = 2.0**32


@dataclass(frozen=True)
class Groups:
    """Elements grouped by key. Results have groups along `dims[0]`, and size 1 along the rest."""

    key: Tensor
    """Each element's group, or `count` and above for none. It has its full size along `dims`."""
    dims: tuple[int, ...]
    count: int

    def entry_of(self, table: Tensor) -> Tensor:
        """For each element, its group's entry in `table`, which is shaped as a result is."""
        indices = [coordinate(table.shape, dim) for dim in range(len(table.shape))]
        last = constant(min(self.count, 2**32) - 1, U32, opaque=True)
        indices[self.dims[0]] = apply("min", self.key, last)
        return gather(table, indices)

    def sum(self, x: Tensor) -> Tensor:
        """Each group's sum. A float total of zero is -0.0, so that adding it changes nothing."""
        if x.dtype.kind == "c":
            return apply("complex", *map(self.sum, complexes.parts(x)))
        if x.dtype.kind == "b":
            return self.extreme("max", x)
        if x.dtype.kind != "f":
            return self._integer_sum(x)
        is_count = all(x.shape[dim] == 1 for dim in self.dims)
        total, is_zero = self._sum_of_equals(x) if is_count else self._float_sum(x)
        return select(is_zero, constant(-0.0, x.dtype, opaque=True), total)

    def extreme(self, op: str, x: Tensor) -> Tensor:
        if x.dtype == BOOL:
            return self.extreme(op, cast(x, U32)) > 0
        reducer = EXTREMES[op]
        (rank,) = reducer.lift(x)
        if rank.dtype.itemsize == 4:
            return reducer.finish(self._merge(op, [rank]), x.dtype)[0]
        # Atomics have 32 bits, so the low word is the extreme among those with the right high one.
        high, low = cast(rank >> 32, np.dtype(f"{rank.dtype.kind}4")), cast(rank, U32)
        (top,) = self._merge(op, [high])
        loser = 0 if op == "max" else 2**32 - 1
        (bottom,) = self._merge(op, [select(apply("eq", high, self.entry_of(top)), low, loser)])
        joined = (cast(top, rank.dtype) << 32) | cast(bottom, rank.dtype)
        return reducer.finish([joined], x.dtype)[0]

    def _merge(self, op: str, state: State) -> list[Tensor]:
        if op == "add":
            monoid = trace_monoid("sum", [Const(0, I32)] * len(state), _add_digits)
        else:
            monoid = EXTREMES[op].monoid(state)
        shape = np.broadcast_shapes(*(x.shape for x in (self.key, *state)))
        key, *args = (x.broadcast_to(shape) for x in (self.key, *state))
        grouping = Grouping(monoid, self.dims, tuple(args), key=key, count=self.count, op=op)
        return [Reduced(grouping.shape, x.dtype, grouping, k) for k, x in enumerate(state)]

    @property
    def _length_bits(self) -> int:
        return math.prod(self.key.shape[dim] for dim in self.dims).bit_length()

    def _integer_sum(self, x: Tensor) -> Tensor:
        if x.dtype.itemsize == 4:
            return self._merge("add", [x.bitcast(I32)])[0].bitcast(x.dtype)
        low = cast(x, I32)
        low, high = self._merge("add", [low, cast((x.bitcast(I64) - cast(low, I64)) >> 32, I32)])
        return ((cast(high, I64) << 32) + cast(low, I64)).bitcast(x.dtype)

    def _sum_of_equals(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Each group's sum and whether it is empty, in one pass, where terms are all equal."""
        one, zero = constant(1, I32), constant(0, I32)
        digits = self._merge("add", [one] if self._length_bits < 32 else [one, zero])
        return _from_digits(digits, x.dtype) * x, _are_zero(digits)

    def _float_sum(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Each group's sum and whether that is zero, by the two passes described above."""
        dtype, limits = x.dtype, np.finfo(x.dtype)
        bias, fractions = limits.maxexp - 1, dtype.itemsize // 4
        minus_infinity, infinity, nan = 2 * bias + 1, 2 * bias + 2, 2 * bias + 3
        leading = min(LEADING_BITS, 62 - self._length_bits)

        def unit(peak: Tensor, sign: int) -> Tensor:
            """The power of two that scales a group's terms, or with a `sign` of -1 its inverse."""
            exponent = apply("min", apply("sub", leading - 1 + bias, peak), bias - 1)
            biased = exponent * sign + bias
            return (cast(biased, same_width("i", dtype)) << limits.nmant).bitcast(dtype)

        # A term's rank is its exponent, or is above all those.
        bits = fence(x).bitcast(same_width("i", dtype))
        field = cast(bits >> limits.nmant, I32) & minus_infinity
        special = select(apply("is_nan", x), nan, cast(~(bits < 0), I32) + minus_infinity)
        rank = select(field < minus_infinity, field, special)
        (peaks,) = self._merge("max", [rank])
        peaks = apply("max", peaks, 0)

        # Beside an infinity, all that matters is whether the other one is there too.
        peak, most = self.entry_of(peaks), 2.0**leading
        others = cast(apply("eq", rank, minus_infinity), dtype)
        scaled = select(peak < minus_infinity, fence(x) * unit(peak, 1), others)
        # The second pass may round a term otherwise than the first, and so find it larger.
        scaled = apply("quick_min", apply("quick_max", scaled, -most), most)
        digits = self._merge("add", [*_to_digits(scaled, fractions), constant(0, I32)])

        total = fence(_from_digits(digits, dtype) * _BASE**-fractions) * unit(peaks, -1)
        is_zero, is_finite = _are_zero(digits), peaks < minus_infinity
        infinite = select(apply("eq", peaks, infinity) & is_zero, math.inf, constant(np.nan, dtype))
        infinite = select(apply("eq", peaks, minus_infinity), -math.inf, infinite)
        return select(is_finite, total, infinite), is_finite & is_zero


def _to_digits(x: Tensor, fractions: int) -> list[Tensor]:
    """`x` as signed 32-bit digits, lowest first. Each step is exact; the last drops the rest."""
    digits = []
    for _ in range(fractions):
        nearest = apply("round", x)
        rest = fence(x - nearest)
        # Nearer to a half than this, the next digit would round to 2**31.
        fits = apply("quick_lt", rest, 0.5 - 2.0**-33)
        digits.append(apply("convert", nearest, dtype=I32) + cast(~fits, I32))
        x = select(fits, rest, rest - 1) * _BASE
    return [apply("convert", x, dtype=I32), *reversed(digits)]


def _from_digits(digits: Sequence[Tensor], dtype: np.dtype) -> Tensor:
    total = cast(digits[-1], dtype)
    for digit in reversed(digits[:-1]):
        total = fence(total * _BASE + cast(digit, dtype))
    return total


def _are_zero(digits: Sequence[Tensor]) -> Tensor:
    return apply("eq", functools.reduce(operator.or_, digits), 0)


def _add_digits(a: State, b: State) -> State:
    def carry_of(x: Tensor, y: Tensor) -> Tensor:
        return select(((x ^ (x + y)) & (y ^ (x + y))) < 0, (y >> 31) | 1, 0)

    digits, carry = [], constant(0, I32)
    for x, y in zip(a, b, strict=True):
        digits.append(x + (y + carry))
        carry = carry_of(y, carry) + carry_of(x, y + carry)
    return digits
