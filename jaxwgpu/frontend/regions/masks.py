"""Find the casts of booleans to floats, which must stay beside the products that use them.

`loss * mask` hides a NaN only if whoever compiles the product can see the cast: XLA, or
`ir/products.py`. So each part that needs a mask takes the booleans, and casts them itself.
"""

from collections.abc import Iterable, Sequence

import jax.numpy as jnp
from jax.extend.core import Jaxpr, JaxprEqn, Literal, Var

from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.rules.common import dtype_of
from jaxwgpu.frontend.rules.movement import IDENTITIES
from jaxwgpu.ir.products import NEUTRAL

_REARRANGEMENTS = (
    *IDENTITIES,
    *("name", "convert_element_type", "reshape", "squeeze", "broadcast_in_dim", "transpose"),
)


def mask_variables(eqns: Iterable[JaxprEqn], given: Iterable[Var] = ()) -> set[Var]:
    """The values that are booleans as floats, however they were rearranged after the cast."""
    masks = set(given)
    for eqn in eqns:
        if _casts_booleans(eqn) or (_passes_on(eqn) and masks.intersection(variables(eqn.invars))):
            masks.update(eqn.outvars)
    return masks


def masks_an_invariant(body: Jaxpr, mask: Var, changing: Sequence[Var]) -> bool:
    """Whether a loop multiplies `mask` by something that no step changes. XLA moves that product
    out of the loop, where it meets the cast."""
    masks, moving = mask_variables(body.eqns, [mask]), set(changing)
    for eqn in body.eqns:
        if moving.intersection(operands := variables(eqn.invars)):
            moving.update(eqn.outvars)
        elif eqn.primitive.name in ("mul", "dot_general") and masks.intersection(operands):
            return True
    return False


def _casts_booleans(eqn: JaxprEqn) -> bool:
    is_cast = eqn.primitive.name == "convert_element_type" and dtype_of(eqn.invars[0]) == "bool"
    return is_cast and jnp.issubdtype(dtype_of(eqn.outvars[0]), jnp.inexact)


def _passes_on(eqn: JaxprEqn) -> bool:
    """Whether it rearranges its operand, or only multiplies it by 1 or adds 0."""
    name, literals = eqn.primitive.name, (x.val for x in eqn.invars if isinstance(x, Literal))
    return name in _REARRANGEMENTS or (name in NEUTRAL and NEUTRAL[name] in literals)
