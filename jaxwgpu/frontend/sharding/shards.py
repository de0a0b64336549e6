"""Rewrite a body over sharded arrays as what each device does: callbacks between collectives."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax import jit, lax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal, Var

from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.flatten import Flat, assemble, flatten, open_body, variables
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.regions.host import small_parts
from jaxwgpu.frontend.regions.partition import Part, partition
from jaxwgpu.frontend.rules import RULES
from jaxwgpu.frontend.rules.common import Atom, shape_of, size_of
from jaxwgpu.frontend.rules.movement import MOVEMENT
from jaxwgpu.frontend.sharding import exchange, layouts
from jaxwgpu.frontend.sharding.layouts import Layout, Names, avals_within, is_sharded, layout_of


def has_shards(body: ClosedJaxpr) -> bool:
    return any(map(is_sharded, avals_within(body.jaxpr.eqns)))


def shard_by_shard(
    body: ClosedJaxpr, run: Callable[[Flat, list[Part], Sequence[Any]], list[Any]]
) -> ArrayFunction:
    """`body` as a function under `shard_map`. Each device gives `run` its parts and its shards.

    Raises `UnsupportedError` if some reduction cannot be merged across shards.
    """
    jaxpr, consts = flatten(body, open_body)
    for eqn in filter(layouts.reduced_layout, jaxpr.eqns):
        exchange.require_exchange(eqn)
    mesh = next(filter(is_sharded, avals_within(body.jaxpr.eqns))).sharding.mesh

    def on_each_device(*shards: Any) -> list[Any]:
        with jax.disable_jit(False):  # What is jitted there is left to XLA.
            local = jax.make_jaxpr(lambda *x: _evaluate(jaxpr, mesh, x))(*shards)
        flat = _in_any_order(flatten(local, lambda _: None))
        on_host = set(small_parts(Graph(flat.jaxpr, _has_kernel)))
        on_gpu = Graph(flat.jaxpr, lambda eqn: eqn not in on_host and _has_kernel(eqn))
        parts = partition(on_gpu, _gpu_work(flat.jaxpr))
        return run(flat, parts, shards)

    mapped = jax.shard_map(
        on_each_device,
        mesh=mesh,
        in_specs=tuple(map(_spec, jaxpr.invars)),
        out_specs=list(map(_spec, jaxpr.outvars)),
        axis_names=set(mesh.axis_names) - set(mesh.manual_axes),
        check_vma=False,
    )
    return lambda *operands: mapped(*consts, *operands)


def _spec(atom: Atom) -> jax.sharding.PartitionSpec:
    return atom.aval.sharding.spec


def _in_any_order(flat: Flat) -> Flat:
    """Drop effects. JAX counts naming a mesh axis as one, so collectives would wait in line."""
    jaxpr = flat.jaxpr
    eqns = [eqn.replace(effects=frozenset()) for eqn in jaxpr.eqns]
    return Flat(assemble(jaxpr, jaxpr.invars, eqns, jaxpr.outvars), flat.consts)


def _has_kernel(eqn: JaxprEqn) -> bool:
    return eqn.primitive.name in RULES


def _gpu_work(jaxpr: Jaxpr) -> Callable[[JaxprEqn], bool]:
    """A test of what is worth a callback: all arithmetic, except finishing merged states."""
    states: dict[Var, int] = {}  # The size of the largest merged state that each comes from.
    chosen: set[JaxprEqn] = set()
    for eqn in jaxpr.eqns:
        state = max((states.get(var, 0) for var in variables(eqn.invars)), default=0)
        name, size = eqn.primitive.name, max(map(size_of, (*eqn.invars, *eqn.outvars)))
        if name == "jit" and eqn.invars and eqn.params["name"] != "_local_part":
            state = max(state, size)
        elif name == "dot_general" or (size > state and name not in MOVEMENT):
            chosen.add(eqn)
        states.update(dict.fromkeys(eqn.outvars, state))
    return chosen.__contains__


def _evaluate(jaxpr: Jaxpr, mesh: Any, shards: Sequence[Any]) -> list[Any]:
    """Evaluate a flat jaxpr on shards, under `shard_map`. Its types say how each array is cut."""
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
        operands = list(map(read, eqn.invars, layouts.operand_layouts(eqn, layout)))
        for var, shard in zip(eqn.outvars, _apply(eqn, operands, layout, mesh), strict=True):
            held.setdefault(var, {})[layout] = shard
    return [read(atom, layout_of(atom.aval)) for atom in jaxpr.outvars]


def _work(jaxpr: Jaxpr, mesh: Any) -> list[tuple[JaxprEqn, Layout]]:
    """In order, each equation with each layout that its users need it computed in."""
    wanted: dict[Atom, list[Layout]] = {}

    def want(atoms: Sequence[Atom], wishes: Sequence[Layout]) -> None:
        for atom, layout in zip(atoms, wishes, strict=True):
            if not isinstance(atom, Literal):
                wanted.setdefault(atom, []).append(layout)

    work = []
    want(jaxpr.outvars, [layout_of(atom.aval) for atom in jaxpr.outvars])
    for eqn in reversed(jaxpr.eqns):
        asked = (layout for var in eqn.outvars for layout in wanted.get(var, ()))
        for layout in dict.fromkeys(layouts.working_layout(eqn, wish, mesh) for wish in asked):
            want(eqn.invars, layouts.operand_layouts(eqn, layout))
            work.append((eqn, layout))
    return work[::-1]


def _apply(eqn: JaxprEqn, operands: Sequence[Any], layout: Layout, mesh: Any) -> Sequence[Any]:
    """The shards of an equation's results, from those of its operands."""
    if reduced := layouts.reduced_layout(eqn):
        return exchange.reduce_across(eqn, operands, sum(reduced.values(), ()))
    if contracted := layouts.contracted_axes(eqn):
        return exchange.contract_across(eqn, operands, contracted)
    params, cuts = exchange.unplaced(eqn.params), zip(shape_of(eqn.outvars[0]), layout, strict=True)
    shape = tuple(size // layouts.count_shards(names, mesh) for size, names in cuts)
    match eqn.primitive.name:
        case "pvary" | "reshard":
            return operands
        case "iota" if names := layout[params["dimension"]]:
            return [_iota(params["dtype"], shape, params["dimension"], names)]
        case "iota" | "broadcast_in_dim":
            params["shape"] = shape
        case "reshape":
            params["new_sizes"] = shape
        case "gather":
            params["slice_sizes"] = tuple(map(min, params["slice_sizes"], operands[0].shape))
        case "slice":
            params["limit_indices"] = tuple(map(min, params["limit_indices"], operands[0].shape))
    return jax.tree.leaves(eqn.primitive.bind(*operands, **params))


def _iota(dtype: np.dtype, shape: tuple[int, ...], dim: int, names: Names) -> jax.Array:
    whole = dtype if dtype.kind in "iu" and dtype.itemsize > 4 else np.dtype(np.uint32)
    index = lax.add(lax.broadcasted_iota(whole, shape, dim), _start(shape[dim], names, whole))
    return lax.convert_element_type(index, dtype)


@jit(static_argnums=(0, 1, 2))
def _start(length: int, names: Names, dtype: np.dtype) -> jax.Array:
    """Where this device's shard begins. It is jitted, so that XLA computes it."""
    return lax.axis_index(names).astype(dtype) * np.array(length, dtype)


def _recut(shard: Any, old: Layout, new: Layout, mesh: Any) -> Any:
    """This device's shard in the layout `new`. Data move only where that is coarser."""
    changed = [dim for dim in range(len(old)) if old[dim] != new[dim]]
    for dim in filter(old.__getitem__, changed):
        shard = lax.all_gather(shard, old[dim], axis=dim, tiled=True)
    for dim in filter(new.__getitem__, changed):
        length = shard.shape[dim] // layouts.count_shards(new[dim], mesh)
        shard = _local_part(shard, length, new[dim], dim)
    return shard


@jit(static_argnums=(1, 2, 3))
def _local_part(whole: jax.Array, length: int, names: Names, dim: int) -> jax.Array:
    """This device's part of an array. It is jitted, so that only the part is uploaded."""
    start = _start(length, names, jax.dtypes.canonicalize_dtype(np.uint64))
    return lax.dynamic_slice_in_dim(whole, start, length, dim, allow_negative_indices=False)
