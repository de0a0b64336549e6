"""What `parts/fourier.wgsl` fills in: the passes of an FFT, and how points move between them."""

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxwgpu.ir.nodes import ceil_div, round_up
from jaxwgpu.ir.tiling import Tiling
from jaxwgpu.schedule.routines import BANKS, MAX_HELD


class _Point(NamedTuple):
    """A value that each thread holds, and its place in the row."""

    name: str
    place: str
    offset: int | None
    """Its place less the thread's lane, if that is the same for all lanes."""
    test: str = ""
    """What is true in the lanes that have such a point, unless all do."""


class Move(NamedTuple):
    writes: list[tuple[str, str, str]]
    """Each value, its place and its test. There are none if no point changes threads."""
    reads: list[tuple[str, str]]
    """Each new name, with the place to read, or else with the old name."""


class Pass(NamedTuple):
    radix: int
    done: int
    """The product of the earlier radices."""
    turns: list[str]
    """The variables that number a thread's butterflies."""
    arrival: Move


class FourierPasses:
    quarter_turn = math.pi / 2

    def __init__(self, length: int, tiling: Tiling) -> None:
        lanes, done = tiling.columns.threads, 1
        self.words = round_up(tiling.rows.threads * tiling.columns.span, BANKS)
        self.passes: list[Pass] = []
        held = _in_columns("p", tiling)
        for number, radix in enumerate(_radices(length, tiling.columns.unroll)):
            count = length // radix
            turns = [f"pass{number}_{k}" for k in range(ceil_div(count, lanes))]
            wanted, made = [], []
            for first, turn in zip(range(0, count, lanes), turns, strict=True):
                test = f"{turn} < {count}u" if first + lanes > count else ""
                start = f"min({turn}, {count - 1}u)" if test else turn
                end = f"{turn} / {done}u * {done * radix}u + {turn} % {done}u"
                for k in range(radix):
                    offset = None if test else first + k * count
                    wanted.append(_Point(f"{turn}_{k}", f"{start} + {k * count}u", offset))
                    offset = offset if done == count else None
                    made.append(_Point(f"{turn}_out.p{k}", f"{end} + {k * done}u", offset, test))
            self.passes.append(Pass(radix, done, turns, _move(held, wanted)))
            held, done = made, done * radix
        self.departure = _move(held, _in_columns("result", tiling))

    @property
    def butterflies(self) -> dict[int, int]:
        """Each length that a thread transforms, with the height of the matrix that it makes."""
        lengths = (n for x in self.passes for n in range(2, x.radix + 1) if x.radix % n == 0)
        return {n: 4 if n > 4 and n % 4 == 0 else _least_prime(n) for n in sorted({*lengths})}

    @staticmethod
    def root(k: int, n: int) -> complex:
        """A root of unity, rounded so that its digits do not depend on the system's C library."""
        return complex(np.complex64(cmath.exp(-2j * math.pi * k / n)))

    def turned(self, point: str, k: int, n: int) -> str:
        """An expression for the point times a root of unity."""
        if k == 0 or 4 * k == n:
            return f"vec2({point}.y, -{point}.x)" if k else point
        root = self.root(k, n)
        return f"multiply_complex({point}, vec2({root.real}f, {root.imag}f))"


def _in_columns(name: str, tiling: Tiling) -> list[_Point]:
    """The points as a thread loads and stores them."""
    offsets = range(0, tiling.columns.span, tiling.columns.threads)
    return [_Point(f"{name}{k}", f"lane + {at}u", at) for k, at in enumerate(offsets)]


def _move(held: Sequence[_Point], wanted: Sequence[_Point]) -> Move:
    names = {point.offset: point.name for point in held if point.offset is not None}
    if all(point.offset in names for point in wanted):
        return Move([], [(point.name, names[point.offset or 0]) for point in wanted])
    writes = [(point.name, point.place, point.test) for point in held]
    return Move(writes, [(point.name, point.place) for point in wanted])


def _radices(length: int, held: int) -> Iterator[int]:
    most = held if length % held == 0 else MAX_HELD
    while length > 1:
        divisors = (n for n in range(most, 1, -1) if length % n == 0)
        yield (radix := next(divisors, _least_prime(length)))
        length //= radix


def _least_prime(n: int) -> int:
    return next(factor for factor in range(2, n + 1) if n % factor == 0)
