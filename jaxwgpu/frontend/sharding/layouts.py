"""How a mesh's explicit axes cut arrays into shards, and how one equation carries that along."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import jax
from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.bodies import within
from jaxwgpu.frontend.rules import rule_of
from jaxwgpu.frontend.rules.common import Aval, same_dimensions, shape_of
from jaxwgpu.frontend.rules.reductions import REDUCTIONS
from jaxwgpu.frontend.rules.scatters import SCATTERS

Names = tuple[str, ...]
Layout = tuple[Names, ...]
"""For each dimension, the mesh axes that cut it, outermost first."""


def layout_of(aval: Aval) -> Layout:
    """The layout of an array's type, without mesh axes of one device, which cut nothing."""
    sizes = aval.sharding.mesh.shape
    entries = (
        axes if isinstance(axes, tuple) else (axes,) for axes in aval.sharding.spec.partitions
    )
    return tuple(tuple(name for name in axes if sizes.get(name, 1) > 1) for axes in entries)


def is_sharded(aval: Aval) -> bool:
    return hasattr(aval, "sharding") and not aval.sharding.mesh.empty and any(layout_of(aval))


def sharded_as(x: jax.Array, like: Aval) -> jax.Array:
    is_alike = jax.typeof(x).sharding.spec.partitions == like.sharding.spec.partitions
    return x if is_alike or like.sharding.mesh.empty else jax.sharding.reshard(x, like.sharding)


def varying_axes(aval: Aval) -> frozenset[str]:
    """Under `shard_map`, the axes along which devices may hold different values."""
    return aval.manual_axis_type.varying


def vary_along(x: jax.Array, names: frozenset[str]) -> jax.Array:
    missing = names - varying_axes(jax.typeof(x))
    return jax.lax.pcast(x, tuple(missing), to="varying") if missing else x


def awaits_sum(aval: Aval) -> bool:
    """Whether devices hold only terms of the array or of its gradient, as a spec may say."""
    spec = getattr(getattr(aval, "sharding", None), "spec", None)
    return spec is not None and bool(spec.unreduced or spec.reduced)


def moves_shards(eqn: JaxprEqn) -> bool:
    """Whether XLA should do it, since it sends shards between devices or changes the mesh.

    A product may move its smaller arrays, since XLA would store a wide one.
    """
    avals: list[Aval] = [atom.aval for atom in (*eqn.invars, *eqn.outvars)]
    if len({aval.sharding.mesh for aval in avals if not aval.sharding.mesh.empty}) > 1:
        return True
    if not any(map(is_sharded, avals)) or _is_product(eqn):
        return any(map(awaits_sum, avals))
    layout, mesh = layout_of(avals[-1]), next(filter(is_sharded, avals)).sharding.mesh
    needed = operand_layouts(eqn, working_layout(eqn, layout, mesh))
    changes = zip(sum(map(layout_of, avals), ()), sum(needed, ()), strict=False)
    return any(map(awaits_sum, avals)) or any(old and old != new for old, new in changes)


def avals_within(eqns: Iterable[JaxprEqn]) -> list[Aval]:
    inner = (nested for eqn in eqns for nested in within(eqn))
    return [atom.aval for eqn in inner for atom in (*eqn.invars, *eqn.outvars)]


def count_shards(names: Names, mesh: Any) -> int:
    return math.prod(mesh.shape[name] for name in names)


def working_layout(eqn: JaxprEqn, wanted: Layout, mesh: Any) -> Layout:
    """The layout to compute the results in: their own, cut further where that is `wanted`.

    An array that is whole by its type, such as an identity matrix, is so made only in part.
    """
    (result, *_), atoms = eqn.outvars, (*eqn.invars, *eqn.outvars)
    used = {name for atom in atoms for names in layout_of(atom.aval) for name in names}
    given = _product_layout(eqn)[: len(wanted)] if _is_product(eqn) else layout_of(result.aval)
    pairs = zip(given, wanted, strict=True)
    layout = [cut or (names if used.isdisjoint(names) else ()) for cut, names in pairs]
    destinations = rule_of(eqn).destinations
    is_elementwise = destinations is same_dimensions
    if is_elementwise or _is_product(eqn) or eqn.primitive.name in ("broadcast_in_dim", "iota"):
        return tuple(layout)

    def is_carried(dim: int, k: int) -> bool:
        shards, pairs = count_shards(layout[dim], mesh), enumerate(destinations(eqn, k))
        return any(to == dim and shape_of(eqn.invars[k])[d] % shards == 0 for d, to in pairs)

    carries = any if eqn.primitive.name in {*REDUCTIONS, *SCATTERS, "pad", "gather"} else all
    return tuple(
        names if carries(is_carried(dim, k) for k in range(len(eqn.invars))) else ()
        for dim, names in enumerate(layout)
    )


def operand_layouts(eqn: JaxprEqn, layout: Layout) -> list[Layout]:
    """The layouts from which each device can compute its shard of the results, or a part of it."""
    if _is_product(eqn):
        cuts = layout + _product_layout(eqn)[len(layout) :]
        return [tuple(cuts[dim] for dim in dims) for dims in _product_dimensions(eqn)[:2]]
    reduced, destinations = reduced_layout(eqn), rule_of(eqn).destinations

    def along(dim: int, size: int, to: int | None) -> Names:
        return () if size == 1 else reduced.get(dim, ()) if to is None else layout[to]

    return [
        tuple(map(along, range(len(shape_of(atom))), shape_of(atom), destinations(eqn, k)))
        for k, atom in enumerate(eqn.invars)
    ]


def reduced_layout(eqn: JaxprEqn) -> dict[int, Names]:
    """The sharded dimensions that an equation reduces, and what cuts each."""
    axes = eqn.params["axes"] if eqn.primitive.name in REDUCTIONS else ()
    layouts = [layout_of(atom.aval) for atom in eqn.invars]
    return {dim: layout[dim] for dim in axes for layout in layouts if layout[dim]}


def contracted_axes(eqn: JaxprEqn) -> Names:
    """The mesh axes over which each device makes only some terms of a product."""
    rank = len(shape_of(eqn.outvars[0]))
    return sum(_product_layout(eqn)[rank:], ()) if _is_product(eqn) else ()


def _is_product(eqn: JaxprEqn) -> bool:
    return eqn.primitive.name == "dot_general"


def _product_dimensions(eqn: JaxprEqn) -> list[list[int]]:
    """The dimensions of the operands and the result, numbered as the result's, then the summed."""
    rank, (summed, batch) = len(shape_of(eqn.outvars[0])), eqn.params["dimension_numbers"]
    free, found = itertools.count(len(batch[0])), []
    for atom, summed_dims, batch_dims in zip(eqn.invars, summed, batch, strict=True):
        shared = {dim: k for k, dim in enumerate(batch_dims)}
        shared |= {dim: k for k, dim in enumerate(summed_dims, rank)}
        found.append([shared[d] if d in shared else next(free) for d in range(len(shape_of(atom)))])
    return [*found, list(range(rank))]


def _product_layout(eqn: JaxprEqn) -> Layout:
    """The layout of a product's dimensions. A mesh axis cuts only one, so larger arrays go first.

    In `k[n@i, m] @ v[m@i]`, `v` is gathered. In `u[n@i] @ k[n@i, m]`, nothing is.
    """
    avals: list[Aval] = [atom.aval for atom in (*eqn.invars, *eqn.outvars)]
    pairs = zip(_product_dimensions(eqn), avals, strict=True)
    cuts = [dict(zip(dims, layout_of(aval), strict=True)) for dims, aval in pairs]
    layout: list[Names] = [()] * len(cuts[0] | cuts[1])
    for k in sorted(range(3), key=lambda k: -avals[k].size):
        for dim, names in cuts[k].items():
            is_common = dim not in cuts[2] and cuts[0][dim] == cuts[1][dim]
            is_free = not layout[dim] and set(names).isdisjoint(sum(layout, ()))
            # It is cheaper to gather a small operand than the result.
            if is_free and (is_common or avals[k].size >= avals[2].size):
                layout[dim] = names
    return tuple(layout)
