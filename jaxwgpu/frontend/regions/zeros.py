"""Rewrite the equations that have an operand known to be zero in places, or empty."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import Jaxpr, JaxprEqn, Literal, Var

from jaxwgpu.frontend.flatten import Atom, Opened, variables
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.frontend.rules.scatters import scatter_dimensions
from jaxwgpu.frontend.sharding.layouts import is_sharded, sharded_as

Makers = Mapping[Var, JaxprEqn]


def without_zeros(jaxpr: Jaxpr) -> dict[int, Opened]:
    """What should stand in for some of a flat jaxpr's equations, by their ids."""
    makers = {var: eqn for eqn in jaxpr.eqns for var in eqn.outvars}
    rules = {"mul": _as_choice, "scatter-add": _without_padding}
    rules |= dict.fromkeys(("concatenate", "pad", "split"), _without_empty_pieces)
    found = {}
    for eqn in (own for own in jaxpr.eqns if own.primitive.name in rules):
        with eqn.ctx.manager:
            found[id(eqn)] = rules[eqn.primitive.name](eqn, makers)
    return {key: new for key, new in found.items() if new}


def _made_by(name: str, atom: Atom, makers: Makers) -> JaxprEqn | None:
    return next(
        (e for v in variables([atom]) if (e := makers.get(v)) and e.primitive.name == name), None
    )


def _as_choice(eqn: JaxprEqn, makers: Makers) -> Opened:
    """In plain JAX, `loss * mask` is 0 wherever a boolean mask of the product's own shape is false,
    even if the loss is NaN or infinite there. Much code relies on that without knowing."""
    result: Any = eqn.outvars[0].aval

    def choose(flag: jax.Array, x: jax.Array) -> jax.Array:
        x = x if result.weak_type else x.astype(result.dtype)
        if is_sharded(result):  # A product's operands may be sharded apart; a choice's may not.
            flag, x = (sharded_as(jnp.broadcast_to(y, result.shape), result) for y in (flag, x))
        return jnp.where(flag, x, jnp.zeros_like(x))

    for mask, other in (eqn.invars[::-1], eqn.invars):
        cast = _made_by("convert_element_type", mask, makers)
        is_mask = cast and dtype_of(cast.invars[0]) == "bool" and shape_of(mask) == result.shape
        if cast and is_mask and jnp.issubdtype(result.dtype, jnp.inexact):
            return jax.make_jaxpr(choose)(cast.invars[0].aval, other.aval), [cast.invars[0], other]
    return None


def _without_padding(eqn: JaxprEqn, makers: Makers) -> Opened:
    """The gradient of `sort(d)[:, :k]` adds zeros at all but k of a whole sort's indices."""
    pad = _made_by("pad", eqn.invars[2], makers)
    if not pad or not isinstance(fill := pad.invars[1], Literal) or fill.val != 0:
        return None
    (along, batch), config = scatter_dimensions(eqn), pad.params["padding_config"]
    padded = {dim for dim, own in enumerate(config) if any(own)}
    is_border = all(low >= 0 and high >= 0 and not gaps for low, high, gaps in config)
    if not is_border or not padded.isdisjoint(along.values()) or is_sharded(pad.outvars[0].aval):
        return None

    def scatter(x: jax.Array, indices: jax.Array, updates: jax.Array) -> jax.Array:
        for own, dim in enumerate(batch):
            low = config[dim][0]
            indices = lax.slice_in_dim(indices, low, low + updates.shape[dim], axis=own)
        return eqn.primitive.bind(x, indices, updates, **eqn.params)

    operands = [*eqn.invars[:2], pad.invars[0]]
    return jax.make_jaxpr(scatter)(*(atom.aval for atom in operands)), operands


def _without_empty_pieces(eqn: JaxprEqn, _: Makers) -> Opened:
    """`associative_scan` ends its recursion on empty arrays, which would cut its region in two."""
    if not any(0 in shape_of(atom) for atom in (*eqn.invars, *eqn.outvars)):
        return None
    operands = [atom for atom in eqn.invars if 0 not in shape_of(atom)]

    def moved(*pieces: jax.Array) -> Sequence[jax.Array]:
        if eqn.primitive.name == "concatenate":
            return [lax.concatenate(pieces, eqn.params["dimension"])]
        if eqn.primitive.name == "pad":
            return [lax.broadcast(pieces[-1], shape_of(eqn.outvars[0]))]
        ends = itertools.pairwise(itertools.accumulate(eqn.params["sizes"], initial=0))
        return [lax.slice_in_dim(pieces[0], *own, axis=eqn.params["axis"]) for own in ends]

    new = jax.make_jaxpr(moved)(*(atom.aval for atom in operands)) if operands else None
    return (new, operands) if new and new.out_avals == [var.aval for var in eqn.outvars] else None
