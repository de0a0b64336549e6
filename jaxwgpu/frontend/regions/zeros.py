"""Rewrite the equations that have an operand known to be zero in places, or empty."""

import functools
import itertools
from collections.abc import Sequence

import jax
from jax import lax
from jax.extend.core import JaxprEqn, Literal

from jaxwgpu.frontend.flatten import Flat, Opened, replace_equations, standing_for
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.regions.policy import Context
from jaxwgpu.frontend.rules.common import shape_of
from jaxwgpu.frontend.rules.scatters import scatter_dimensions
from jaxwgpu.frontend.sharding.layouts import is_sharded


def drop_empty_pieces(flat: Flat, context: Context) -> Flat:
    """Drop the empty arrays on which `associative_scan` ends, which would cut its region in two."""
    joins = (e for e in flat.jaxpr.eqns if e.primitive.name in ("concatenate", "pad", "split"))
    return replace_equations(flat, joins, _without_empty_pieces, context.opener)


def drop_padded_updates(flat: Flat, context: Context) -> Flat:
    """Drop the zeros that the gradient of `sort(d)[:, :k]` adds at all but k indices of the sort.

    Adding a zero changes the sign of another, so this is not for what XLA may run.
    """
    scatters = (eqn for eqn in flat.jaxpr.eqns if eqn.primitive.name == "scatter-add")
    without_padding = functools.partial(_without_padding, Graph(flat.jaxpr))
    return replace_equations(flat, scatters, without_padding, context.opener)


def _without_padding(graph: Graph, eqn: JaxprEqn) -> Opened:
    pad = graph.maker(eqn.invars[2], "pad")
    if not pad or not isinstance(fill := pad.invars[1], Literal) or fill.val != 0:
        return None
    (along, batch), config = scatter_dimensions(eqn), pad.params["padding_config"]
    padded = {dim for dim, padding in enumerate(config) if any(padding)}
    is_border = all(low >= 0 and high >= 0 and not gaps for low, high, gaps in config)
    if not is_border or not padded.isdisjoint(along.values()) or is_sharded(pad.outvars[0].aval):
        return None

    def scatter(x: jax.Array, indices: jax.Array, updates: jax.Array) -> jax.Array:
        for axis, dim in enumerate(batch):
            low = config[dim][0]
            indices = lax.slice_in_dim(indices, low, low + updates.shape[dim], axis=axis)
        return eqn.primitive.bind(x, indices, updates, **eqn.params)

    return standing_for(scatter, [*eqn.invars[:2], pad.invars[0]])


def _without_empty_pieces(eqn: JaxprEqn) -> Opened:
    if not any(0 in shape_of(atom) for atom in (*eqn.invars, *eqn.outvars)):
        return None
    operands = [atom for atom in eqn.invars if 0 not in shape_of(atom)]

    def moved(*pieces: jax.Array) -> Sequence[jax.Array]:
        if eqn.primitive.name == "concatenate":
            return [lax.concatenate(pieces, eqn.params["dimension"])]
        if eqn.primitive.name == "pad":
            return [lax.broadcast(pieces[-1], shape_of(eqn.outvars[0]))]
        ends = itertools.pairwise(itertools.accumulate(eqn.params["sizes"], initial=0))
        return [lax.slice_in_dim(pieces[0], *piece, axis=eqn.params["axis"]) for piece in ends]

    new = jax.make_jaxpr(moved)(*(atom.aval for atom in operands)) if operands else None
    return (new, operands) if new and new.out_avals == [var.aval for var in eqn.outvars] else None
