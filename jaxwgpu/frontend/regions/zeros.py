"""Rewrite the equations that have an operand known to be zero in places, or empty."""

import itertools
from collections.abc import Mapping, Sequence

import jax
from jax import lax
from jax.extend.core import Jaxpr, JaxprEqn, Literal, Var

from jaxwgpu.frontend.flatten import Atom, Opened, variables
from jaxwgpu.frontend.rules.common import shape_of
from jaxwgpu.frontend.rules.scatters import scatter_dimensions
from jaxwgpu.frontend.sharding.layouts import is_sharded

Makers = Mapping[Var, JaxprEqn]


def without_zeros(jaxpr: Jaxpr, *, only_exactly: bool) -> dict[int, Opened]:
    """What should stand in for some of a flat jaxpr's equations, by their ids.

    What XLA may run is rewritten `only_exactly`. Adding a zero changes the sign of another.
    """
    makers = {var: eqn for eqn in jaxpr.eqns for var in eqn.outvars}
    rules = {} if only_exactly else {"scatter-add": _without_padding}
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
