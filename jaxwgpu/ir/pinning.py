"""Fence arithmetic, so that it gives the same bits wherever it is computed again.

A driver fuses a product into a sum, or regroups sums, as the code around them suggests.
"""

from collections.abc import Sequence
from dataclasses import replace

from jaxwgpu.ir.nodes import Apply, Monoid
from jaxwgpu.ir.tensors import (
    Elementwise,
    Reduction,
    Tensor,
    fence,
    in_order,
    sources,
    with_sources,
)

# These round nothing, and a driver has nothing to gain from looking through them.
_SETTLED = ("fence", "other_fence", "select", "neg", "abs", "max", "min", "bitcast", "convert")


def pin(results: Sequence[Tensor], operands: Sequence[Tensor]) -> list[Tensor]:
    """`results`, with a fence after each rounding on the way from `operands`."""
    new: dict[object, Tensor | Reduction] = {}
    for item in in_order(results, known=set(operands)):
        parts = tuple(new.get(source, source) for source in sources(item))
        if isinstance(item, Reduction):
            copy = with_sources(item, parts)
            new[item] = replace(copy, monoid=fenced(item.monoid), is_pinned=True)
        elif isinstance(item, Elementwise):
            new[item] = _pinned(item, parts)
        elif parts:
            new[item] = with_sources(item, parts)
    return [x for result in results if isinstance(x := new.get(result, result), Tensor)]


def _pinned(item: Elementwise, args: tuple[Tensor | Reduction, ...]) -> Tensor:
    first = args[0]
    if item.op == "fence" and isinstance(first, Elementwise) and first.op == "fence":
        return first
    copy = replace(item, args=args)
    return copy if item.op in _SETTLED else fence(copy)


def fenced(monoid: Monoid) -> Monoid:
    """The same monoid, but a driver cannot regroup one merge with the next."""
    nodes, results = list(monoid.nodes), list(monoid.results)
    for k, dtype in enumerate(monoid.dtypes):
        is_fenced = getattr(nodes[results[k]], "op", None) == "fence"
        if dtype.kind == "f" and not is_fenced:
            nodes.append(Apply("fence", (results[k],), dtype))
            results[k] = len(nodes) - 1
    return replace(monoid, nodes=tuple(nodes), results=tuple(results), of_many=None)
