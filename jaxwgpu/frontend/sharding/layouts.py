"""How a mesh's explicit axes cut arrays into shards, and how one equation carries that along."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import jax
from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.bodies import within
from jaxwgpu.frontend.rules.common import Aval, shape_of
from jaxwgpu.frontend.rules.elementwise import ELEMENTWISE
from jaxwgpu.frontend.rules.indexing import gather_dimensions
from jaxwgpu.frontend.rules.movement import IDENTITIES
from jaxwgpu.frontend.rules.ordering import ORDERINGS
from jaxwgpu.frontend.rules.reductions import REDUCTIONS
from jaxwgpu.frontend.rules.running import CUMULATIVE, WINDOWS, windows_of
from jaxwgpu.frontend.rules.scatters import SCATTERS, scatter_dimensions
from jaxwgpu.ir.tensors import Shape

Names = tuple[str, ...]
Layout = tuple[Names, ...]
"""For each dimension, the mesh axes that cut it, outermost first."""

_POINTWISE = {*ELEMENTWISE, *IDENTITIES}


def layout_of(aval: Aval) -> Layout:
    """Axes of one device cut nothing, and are left out."""
    sizes = aval.sharding.mesh.shape
    entries = (own if isinstance(own, tuple) else (own,) for own in aval.sharding.spec.partitions)
    return tuple(tuple(name for name in own if sizes.get(name, 1) > 1) for own in entries)


def is_sharded(aval: Aval) -> bool:
    return hasattr(aval, "sharding") and any(layout_of(aval))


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
    own, mesh = layout_of(avals[-1]), next(filter(is_sharded, avals)).sharding.mesh
    needed = operand_layouts(eqn, working_layout(eqn, own, mesh))
    changes = zip(sum(map(layout_of, avals), ()), sum(needed, ()), strict=False)
    return any(map(awaits_sum, avals)) or any(old and old != new for old, new in changes)


def avals_within(eqns: Iterable[JaxprEqn]) -> list[Aval]:
    inner = (each for eqn in eqns for each in within(eqn))
    return [atom.aval for eqn in inner for atom in (*eqn.invars, *eqn.outvars)]


def count_shards(names: Names, mesh: Any) -> int:
    return math.prod(mesh.shape[name] for name in names)


def shard_shape(shape: Shape, layout: Layout, mesh: Any) -> Shape:
    return tuple(n // count_shards(names, mesh) for n, names in zip(shape, layout, strict=True))


def working_layout(eqn: JaxprEqn, wanted: Layout, mesh: Any) -> Layout:
    """The layout to compute the results in: their own, cut further where that is `wanted`.

    An array that is whole by its type, such as an identity matrix, is so made only in part.
    """
    (result, *_), atoms = eqn.outvars, (*eqn.invars, *eqn.outvars)
    used = {name for atom in atoms for names in layout_of(atom.aval) for name in names}
    given = _product_layout(eqn)[: len(wanted)] if _is_product(eqn) else layout_of(result.aval)
    pairs = zip(given, wanted, strict=True)
    layout = [own or (names if used.isdisjoint(names) else ()) for own, names in pairs]
    if eqn.primitive.name in {*_POINTWISE, "broadcast_in_dim", "iota", "dot_general"}:
        return tuple(layout)

    def is_carried(dim: int, k: int) -> bool:
        shards, pairs = count_shards(layout[dim], mesh), enumerate(_destinations(eqn, k))
        return any(to == dim and shape_of(eqn.invars[k])[own] % shards == 0 for own, to in pairs)

    carries = any if eqn.primitive.name in {*REDUCTIONS, *SCATTERS, "pad", "gather"} else all
    return tuple(
        names if carries(is_carried(dim, k) for k in range(len(eqn.invars))) else ()
        for dim, names in enumerate(layout)
    )


def operand_layouts(eqn: JaxprEqn, layout: Layout) -> list[Layout]:
    """Those from which each device can compute its shard of the results, or its part of that."""
    if _is_product(eqn):
        cuts = layout + _product_layout(eqn)[len(layout) :]
        return [tuple(cuts[dim] for dim in dims) for dims in _product_dimensions(eqn)[:2]]
    reduced = reduced_layout(eqn)

    def along(dim: int, size: int, to: int | None) -> Names:
        return () if size == 1 else reduced.get(dim, ()) if to is None else layout[to]

    return [
        tuple(map(along, range(len(shape_of(atom))), shape_of(atom), _destinations(eqn, k)))
        for k, atom in enumerate(eqn.invars)
    ]


def reduced_layout(eqn: JaxprEqn) -> dict[int, Names]:
    """The sharded dimensions that an equation reduces, and what cuts each."""
    axes = eqn.params["axes"] if eqn.primitive.name in REDUCTIONS else ()
    layouts = [layout_of(atom.aval) for atom in eqn.invars]
    return {dim: layout[dim] for dim in axes for layout in layouts if layout[dim]}


def contracted_axes(eqn: JaxprEqn) -> Names:
    """The mesh axes over which each device makes only some terms of a product."""
    return (
        sum(_product_layout(eqn)[len(shape_of(eqn.outvars[0])) :], ()) if _is_product(eqn) else ()
    )


def _is_product(eqn: JaxprEqn) -> bool:
    return eqn.primitive.name == "dot_general"


def _product_dimensions(eqn: JaxprEqn) -> list[list[int]]:
    """Those of the operands and the result, numbered as the result's and then the contracted."""
    rank, (summed, batch) = len(shape_of(eqn.outvars[0])), eqn.params["dimension_numbers"]
    free, found = itertools.count(len(batch[0])), []
    for atom, own_summed, own_batch in zip(eqn.invars, summed, batch, strict=True):
        shared = dict(zip(own_batch, itertools.count())) | dict(
            zip(own_summed, itertools.count(rank))
        )
        found.append([shared[d] if d in shared else next(free) for d in range(len(shape_of(atom)))])
    return [*found, list(range(rank))]


def _product_layout(eqn: JaxprEqn) -> Layout:
    """What cuts each of those. A mesh axis can cut only one, so larger arrays choose first.

    In `k[n@i, m] @ v[m@i]`, `v` is gathered. In `u[n@i] @ k[n@i, m]`, nothing is.
    """
    avals: list[Aval] = [atom.aval for atom in (*eqn.invars, *eqn.outvars)]
    pairs = zip(_product_dimensions(eqn), avals, strict=True)
    own = [dict(zip(dims, layout_of(aval), strict=True)) for dims, aval in pairs]
    layout: list[Names] = [()] * len(own[0] | own[1])
    for k in sorted(range(3), key=lambda k: -avals[k].size):
        for dim, names in own[k].items():
            is_common = dim not in own[2] and own[0][dim] == own[1][dim]
            is_free = not layout[dim] and set(names).isdisjoint(sum(layout, ()))
            # It is cheaper to gather a small operand than the result.
            if is_free and (is_common or avals[k].size >= avals[2].size):
                layout[dim] = names
    return tuple(layout)


def _scattered_to(eqn: JaxprEqn) -> list[list[int | None]]:
    """The `_destinations` of a scatter's operand, indices and updates."""
    (along, batch), (operand, _, updates) = scatter_dimensions(eqn), map(shape_of, eqn.invars)
    free = along.keys() - eqn.params["dimension_numbers"].scatter_dims_to_operand_dims
    whole = {along[dim]: dim for dim in free if operand[dim] == updates[along[dim]]}
    return [
        [dim if dim in whole.values() else None for dim in range(len(operand))],
        [*map(whole.get, batch), None],
        list(map(whole.get, range(len(updates)))),
    ]


def _destinations(eqn: JaxprEqn, position: int) -> Sequence[int | None]:
    """For each dimension of an operand, the results' one that it becomes with its order kept."""
    name, params = eqn.primitive.name, eqn.params
    before, after = shape_of(eqn.invars[position]), shape_of(eqn.outvars[0])
    dims = range(len(before))
    if name in _POINTWISE:
        return dims
    if name in REDUCTIONS:
        kept = dims if len(after) == len(before) else [d for d in dims if d not in params["axes"]]
        return [None if dim in params["axes"] else kept.index(dim) for dim in dims]
    if name.startswith("scatter"):
        return _scattered_to(eqn)[position]
    if name in ORDERINGS or name in CUMULATIVE:
        along = next(params[k] for k in ("dimension", "axis", "reduction_dimension") if k in params)
        return [None if dim == along % len(dims) else dim for dim in dims]
    if name in WINDOWS:
        length = shape_of(eqn.invars[-1])
        return [d if own.is_trivial(length[d]) else None for d, own in enumerate(windows_of(eqn))]
    match name:
        case "gather":
            along, batch = gather_dimensions(eqn)
            if position:
                return [*batch, None]
            free = along.keys() - params["dimension_numbers"].start_index_map
            return [along[d] if d in free and before[d] == after[along[d]] else None for d in dims]
        case "broadcast_in_dim":
            return params["broadcast_dimensions"]
        case "transpose":
            return [params["permutation"].index(dim) for dim in dims]
        case "reshape" | "squeeze" if not (name == "reshape" and params["dimensions"]):
            # Two dimensions are cut at the same places if as many elements lie outside each.
            starts = {math.prod(after[:dim]): dim for dim, n in enumerate(after) if n > 1}
            return [starts.get(math.prod(before[:d])) if before[d] > 1 else None for d in dims]
        case "stack":
            return [dim + (dim >= params["axis"]) for dim in dims]
        case "unstack":
            return [None if d == params["axis"] else d - (d > params["axis"]) for d in dims]
        case "rev":
            return [None if dim in params["dimensions"] else dim for dim in dims]
        case "pad":
            return [None if any(params["padding_config"][dim]) else dim for dim in dims]
        case "slice" | "split" | "concatenate" | "tile":
            return [dim if before[dim] == after[dim] else None for dim in dims]
    return [None] * len(before)
