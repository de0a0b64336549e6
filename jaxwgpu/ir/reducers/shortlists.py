"""The least few of some elements, each of which is a few unsigned words, compared in turn."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.dtypes import to_bits
from jaxwgpu.ir.nodes import Const, Monoid, Shortlist
from jaxwgpu.ir.reducer import State, trace_monoid
from jaxwgpu.ir.tensors import Tensor, apply, select


def _precedes(a: State, b: State) -> Tensor:
    first = a[0] < b[0]
    return first | (apply("eq", a[0], b[0]) & _precedes(a[1:], b[1:])) if a[1:] else first


def _either(flag: Tensor, a: State, b: State) -> State:
    return [select(flag, x, y) for x, y in zip(a, b, strict=True)]


def _in_order(a: State, b: State) -> tuple[State, State]:
    if len(a) == 1:
        return [apply("min", *a, *b)], [apply("max", *a, *b)]
    swaps = _precedes(b, a)
    return _either(swaps, b, a), _either(swaps, a, b)


def _merge(left: list[State], right: list[State]) -> list[State]:
    """The lesser half of two sorted lists. Minima of pairs from opposite ends sort bitonically."""
    least = [_in_order(a, b)[0] for a, b in zip(left, reversed(right), strict=True)]
    span = 1 << (len(least) - 1).bit_length()
    missing = span - len(least)  # As if they came first, and were less than all.
    for gap in (span >> shift for shift in range(1, span.bit_length())):
        for k in (k for k in range(len(least)) if not (k + missing) & gap):
            least[k], least[k + gap] = _in_order(least[k], least[k + gap])
    return least


def _insert(kept: list[State], single: list[State]) -> list[State]:
    """The sorted list `kept` with the first of `single` inserted, and its greatest dropped."""
    new = single[0]
    if len(new) == 1:
        above = [new, *(_in_order(old, new)[1] for old in kept[:-1])]
        return [_in_order(old, rival)[0] for old, rival in zip(kept, above, strict=True)]
    moves = [_precedes(new, old) for old in kept]
    above = [new, *(_either(flag, old, new) for flag, old in zip(moves, kept[:-1], strict=False))]
    return list(map(_either, moves, above, kept))


@functools.cache
def least(count: int, dtypes: tuple[np.dtype, ...]) -> Monoid:
    """The monoid that keeps the `count` least elements. Its state has their words, in order."""
    width = len(dtypes)
    identity = [Const(to_bits(np.iinfo(dtype).max, dtype), dtype) for dtype in dtypes] * count

    def traced(merge: Callable[[list[State], list[State]], list[State]]) -> Monoid:
        def of_fields(*states: State) -> State:
            starts = range(0, len(identity), width)
            lists = ([state[k : k + width] for k in starts] for state in states)
            return [word for element in merge(*lists) for word in element]

        return trace_monoid(f"least {count}" if count > 1 else "least", identity, of_fields)

    shortlist = Shortlist((count - 1) * width, traced(_insert)) if count > 1 else None
    return replace(traced(_merge), shortlist=shortlist)
