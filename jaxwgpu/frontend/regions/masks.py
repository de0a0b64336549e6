"""Turn products with a mask into choices, as XLA does.

In plain JAX, `loss * mask` is 0 wherever a boolean mask of the product's own shape is false, even
if the loss is NaN or infinite there. Much code relies on that without knowing.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn

from jaxwgpu.frontend.flatten import Atom, variables
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.frontend.sharding.layouts import is_sharded, sharded_as


class Masker:
    """An `Opener` for the products of one flat jaxpr."""

    def __init__(self, jaxpr: Jaxpr) -> None:
        flags = {
            eqn.outvars[0]: eqn.invars[0]
            for eqn in jaxpr.eqns
            if eqn.primitive.name == "convert_element_type" and dtype_of(eqn.invars[0]) == "bool"
        }
        self.targets: dict[int, list[Atom]] = {}
        for eqn in filter(_is_inexact_product, jaxpr.eqns):
            for mask in variables(eqn.invars):
                if mask in flags and shape_of(mask) == shape_of(eqn.outvars[0]):
                    left, right = eqn.invars
                    self.targets[id(eqn)] = [flags[mask], right if left is mask else left]

    def __call__(self, eqn: JaxprEqn) -> tuple[ClosedJaxpr, Sequence[Atom]] | None:
        if (operands := self.targets.get(id(eqn))) is None:
            return None
        result: Any = eqn.outvars[0].aval

        def choose(flag: jax.Array, x: jax.Array) -> jax.Array:
            x = x if result.weak_type else x.astype(result.dtype)
            if is_sharded(result):  # A product's operands may be sharded apart; a choice's may not.
                flag, x = (sharded_as(jnp.broadcast_to(y, result.shape), result) for y in (flag, x))
            return jnp.where(flag, x, jnp.zeros_like(x))

        return jax.make_jaxpr(choose)(*(atom.aval for atom in operands)), operands


def _is_inexact_product(eqn: JaxprEqn) -> bool:
    return eqn.primitive.name == "mul" and jnp.issubdtype(dtype_of(eqn.outvars[0]), jnp.inexact)
