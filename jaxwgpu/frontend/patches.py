"""Make an update of a few elements of a donated array give only those, and their positions.

    cache.at[i].set(row)    ->    updated[i], positions[i]

The values are read back from the lazily updated array, so updates that meet or are dropped need no
thought here. `schedule/donation.py` writes them over the old ones.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.extend.core import ClosedJaxpr, JaxprEqn, Var

from jaxwgpu.frontend.bodies import MAX_PIECES, closed
from jaxwgpu.frontend.flatten import assemble
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.rules.common import Atom, nbytes_of, shape_of, size_of
from jaxwgpu.frontend.rules.scatters import SCATTERS, scatter_dimensions
from jaxwgpu.schedule.target import MAX_POSITIONS

# A smaller array is rewritten in the time of the dispatch that would patch it.
MIN_ELEMENTS = 2**14
# A patch takes two passes, so it must cover less than one element in this many.
SPARSE = 8


def with_patches(
    body: ClosedJaxpr, donated: Mapping[int, int], most_bytes: int
) -> tuple[ClosedJaxpr, list[int]]:
    """The body with patches for results, and which those are. Their positions come last.

    `donated` has, for the position of a result, that of the operand whose buffer it may take. An
    array is patched on the device, so none over `most_bytes` is.
    """
    jaxpr, graph, patched = body.jaxpr, Graph(body.jaxpr), []
    eqns, results = list(jaxpr.eqns), list(jaxpr.outvars)
    for position, operand in donated.items():
        updates = _sparse_updates(graph, results[position], jaxpr.invars[operand])
        if updates and nbytes_of(jaxpr.invars[operand]) <= most_bytes:
            added, (results[position], positions) = _patch(results[position], updates)
            eqns += added
            results.append(positions)
            patched.append(position)
    return closed(assemble(jaxpr, jaxpr.invars, eqns, results)) if patched else body, patched


def _update_of(eqn: JaxprEqn) -> Atom:
    return eqn.invars[1 if eqn.primitive.name == "dynamic_update_slice" else 2]


def _indices_of(eqn: JaxprEqn) -> Sequence[Atom]:
    return eqn.invars[2:] if eqn.primitive.name == "dynamic_update_slice" else eqn.invars[1:2]


def _sparse_updates(graph: Graph, result: Atom, operand: Var) -> list[JaxprEqn]:
    """The equations that make `result` of `operand`, if they only change a few elements."""
    updates, array = [], result
    while (eqn := isinstance(array, Var) and graph.makers.get(array)) and (
        eqn.primitive.name in SCATTERS
    ):
        updates.append(eqn)
        array = eqn.invars[0]
    changed = sum(size_of(_update_of(eqn)) for eqn in updates)
    is_sparse = max(MIN_ELEMENTS, SPARSE * changed) <= size_of(operand) <= MAX_POSITIONS
    return updates if array is operand and is_sparse and len(updates) <= MAX_PIECES else []


def _patch(result: Atom, updates: Sequence[JaxprEqn]) -> tuple[list[JaxprEqn], list[Any]]:
    """The equations that give the values and the positions that `updates` may change, and those."""

    def patch(updated: jax.Array, indices: list[list[jax.Array]]) -> list[jax.Array]:
        shape, places = updated.shape, lax.full(updated.shape, 0, np.uint32)
        for dim in range(len(shape)):
            pitch = np.uint32(math.prod(shape[dim + 1 :]))
            places = lax.add(places, lax.mul(lax.broadcasted_iota(np.uint32, shape, dim), pitch))
        taken = ([*map(_windows, updates, [x] * len(updates), indices)] for x in (updated, places))
        return [lax.concatenate([lax.reshape(x, [x.size]) for x in some], 0) for some in taken]

    indices = list(map(_indices_of, updates))
    traced = jax.make_jaxpr(patch)(result.aval, [[x.aval for x in some] for some in indices]).jaxpr
    atoms = [result, *(atom for some in indices for atom in some)]
    names = {id(var): atom for var, atom in zip(traced.invars, atoms, strict=True)}
    eqns = [eqn.replace(invars=[names.get(id(x), x) for x in eqn.invars]) for eqn in traced.eqns]
    return eqns, list(traced.outvars)


def _windows(update: JaxprEqn, x: jax.Array, indices: Sequence[jax.Array]) -> jax.Array:
    """The elements of `x` where the update would land, if windows that do not fit were moved."""
    sizes = shape_of(_update_of(update))
    if update.primitive.name == "dynamic_update_slice":
        return lax.dynamic_slice(x, indices, sizes, allow_negative_indices=False)
    numbers, (along, _) = update.params["dimension_numbers"], scatter_dimensions(update)
    mirrored = lax.GatherDimensionNumbers(
        numbers.update_window_dims,
        numbers.inserted_window_dims,
        numbers.scatter_dims_to_operand_dims,
        numbers.operand_batching_dims,
        numbers.scatter_indices_batching_dims,
    )
    runs = along.keys() - numbers.operand_batching_dims
    window = [sizes[along[dim]] if dim in runs else 1 for dim in range(x.ndim)]
    return lax.gather(x, indices[0], mirrored, window, mode="clip")
