"""Rewrite a jaxpr over sharded arrays as what each device does with its own shards."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.extend.core import Jaxpr, JaxprEqn, Literal

from jaxwgpu.frontend.flatten import Atom
from jaxwgpu.frontend.rules.common import shape_of
from jaxwgpu.frontend.sharding.exchange import reduce_across, unplaced
from jaxwgpu.frontend.sharding.layouts import (
    Layout,
    Names,
    count_shards,
    layout_of,
    operand_layouts,
    reduced_layout,
    shard_shape,
    working_layout,
)


def evaluate_shards(jaxpr: Jaxpr, mesh: Any, shards: Sequence[Any]) -> list[Any]:
    """Call it under `shard_map`. The jaxpr is flat, and its types say how each array is cut."""
    held: dict[Atom, dict[Layout, Any]] = {
        var: {layout_of(var.aval): shard} for var, shard in zip(jaxpr.invars, shards, strict=True)
    }

    def read(atom: Atom, layout: Layout) -> Any:
        if isinstance(atom, Literal):
            return atom.val
        if layout not in held[atom]:
            old, shard = next(iter(held[atom].items()))
            held[atom][layout] = _recut(shard, old, layout, mesh)
        return held[atom][layout]

    for eqn, layout in _work(jaxpr, mesh):
        operands = list(map(read, eqn.invars, operand_layouts(eqn, layout)))
        for var, shard in zip(eqn.outvars, _apply(eqn, operands, layout, mesh), strict=True):
            held.setdefault(var, {})[layout] = shard
    return [read(atom, layout_of(atom.aval)) for atom in jaxpr.outvars]


def _work(jaxpr: Jaxpr, mesh: Any) -> list[tuple[JaxprEqn, Layout]]:
    """In order, each equation with each layout that its users need it computed in."""
    wanted: dict[Atom, list[Layout]] = {}

    def want(atoms: Sequence[Atom], layouts: Sequence[Layout]) -> None:
        for atom, layout in zip(atoms, layouts, strict=True):
            if not isinstance(atom, Literal):
                wanted.setdefault(atom, []).append(layout)

    work = []
    want(jaxpr.outvars, [layout_of(atom.aval) for atom in jaxpr.outvars])
    for eqn in reversed(jaxpr.eqns):
        asked = (layout for var in eqn.outvars for layout in wanted.get(var, ()))
        for layout in dict.fromkeys(working_layout(eqn, own, mesh) for own in asked):
            want(eqn.invars, operand_layouts(eqn, layout))
            work.append((eqn, layout))
    return work[::-1]


def _apply(eqn: JaxprEqn, operands: Sequence[Any], layout: Layout, mesh: Any) -> Sequence[Any]:
    if reduced := reduced_layout(eqn):
        return reduce_across(eqn, operands, sum(reduced.values(), ()))
    params, shape = unplaced(eqn.params), shard_shape(shape_of(eqn.outvars[0]), layout, mesh)
    match eqn.primitive.name:
        case "pvary" | "reshard":
            return operands
        case "iota" if names := layout[params["dimension"]]:
            return [_iota(params["dtype"], shape, params["dimension"], names)]
        case "iota" | "broadcast_in_dim":
            params["shape"] = shape
        case "reshape":
            params["new_sizes"] = shape
        case "slice":
            params["limit_indices"] = tuple(map(min, params["limit_indices"], operands[0].shape))
    return jax.tree.leaves(eqn.primitive.bind(*operands, **params))


def _iota(dtype: np.dtype, shape: tuple[int, ...], dim: int, names: Names) -> jax.Array:
    whole = dtype if dtype.kind in "iu" and dtype.itemsize > 4 else np.dtype(np.uint32)
    index = lax.add(lax.broadcasted_iota(whole, shape, dim), _start(shape[dim], names, whole))
    return lax.convert_element_type(index, dtype)


@jax.jit(static_argnums=(0, 1, 2))
def _start(length: int, names: Names, dtype: np.dtype) -> jax.Array:
    """Where this device's shard begins. It is jitted, so that XLA computes it."""
    return lax.axis_index(names).astype(dtype) * np.array(length, dtype)


def _recut(shard: Any, old: Layout, new: Layout, mesh: Any) -> Any:
    """Only where `new` is coarser does any data move between devices."""
    changed = [dim for dim in range(len(old)) if old[dim] != new[dim]]
    for dim in filter(old.__getitem__, changed):
        shard = lax.all_gather(shard, old[dim], axis=dim, tiled=True)
    for dim in filter(new.__getitem__, changed):
        length = shard.shape[dim] // count_shards(new[dim], mesh)
        start = _start(length, new[dim], jax.dtypes.canonicalize_dtype(np.uint64))
        shard = lax.dynamic_slice_in_dim(shard, start, length, dim, allow_negative_indices=False)
    return shard
