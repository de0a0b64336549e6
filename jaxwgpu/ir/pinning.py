"""Fence arithmetic, so that it gives the same bits wherever it is computed again.

A driver fuses a product into a sum, or regroups sums, as the code around them suggests.
"""

from collections.abc import Sequence
from dataclasses import replace

from jaxwgpu.ir.complexes import parts
from jaxwgpu.ir.dtypes import C64
from jaxwgpu.ir.nodes import Apply, Monoid
from jaxwgpu.ir.tensors import (
    Elementwise,
    Reduction,
    Tensor,
    apply,
    fence,
    in_order,
    sources,
    unfenced,
    with_sources,
)

# These round nothing, and a driver has nothing to gain from looking through them.
_SETTLED = ("other_fence", "select", "neg", "abs", "max", "min", "bitcast", "convert")
_ARITHMETIC = ("add", "sub", "mul")


def pin(results: Sequence[Tensor], operands: Sequence[Tensor]) -> list[Tensor]:
    """`results`, with a fence after each rounding on the way from `operands`."""
    new: dict[object, Tensor | Reduction] = {}
    for item in in_order(results, known=set(operands)):
        if not sources(item):
            continue
        copy = with_sources(item, [new.get(source, source) for source in sources(item)])
        if isinstance(copy, Reduction):
            copy = replace(copy, monoid=fenced(copy.monoid), is_pinned=True)
        elif isinstance(copy, Elementwise) and copy.dtype == C64 and copy.op in _ARITHMETIC:
            copy = _by_fenced_parts(copy)
        elif isinstance(copy, Elementwise) and copy.op not in _SETTLED:
            copy = fence(unfenced(copy))  # A fence of what now has one is dropped.
        new[item] = copy
    return [x for result in results if isinstance(x := new.get(result, result), Tensor)]


def _by_fenced_parts(z: Elementwise) -> Tensor:
    (a, b), (c, d) = map(parts, z.args)
    if z.op == "mul":
        both = fence(a * c) - fence(b * d), fence(a * d) + fence(b * c)
    else:
        both = apply(z.op, a, c), apply(z.op, b, d)
    return apply("complex", *map(fence, both))


def fenced(monoid: Monoid) -> Monoid:
    """The same monoid, but a driver cannot regroup one merge with the next."""
    nodes, results = list(monoid.nodes), list(monoid.results)
    for k, dtype in enumerate(monoid.dtypes):
        is_fenced = getattr(nodes[results[k]], "op", None) == "fence"
        if dtype.kind == "f" and not is_fenced:
            nodes.append(Apply("fence", (results[k],), dtype))
            results[k] = len(nodes) - 1
    return replace(monoid, nodes=tuple(nodes), results=tuple(results), of_many=None)
