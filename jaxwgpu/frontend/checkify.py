"""Let `checkify` find in our primitives what it finds under `jit`. The checked work runs in XLA.

`checkify` passes over a primitive that it does not know, and has no public way to be taught one. So
this is the one use of a private name of JAX's. If that name goes, only these checks go with it.
"""

import contextlib
from collections.abc import Callable, Set
from typing import Any

import jax
import jax.numpy as jnp
from jax import jit
from jax.extend.core import Primitive

from jaxwgpu.frontend.derivatives import ArrayFunction

_rules: dict[Primitive, Callable[..., Any]] = {}
with contextlib.suppress(ImportError):
    from jax._src.checkify import error_checks as _rules  # noqa: TID251


def check_with(primitive: Primitive, checked_body: Callable[..., ArrayFunction | None]) -> None:
    """Make `checkify` check `checked_body(**params)` in the place of `primitive`.

    Where that is None, the primitive runs as ever, and its results are checked for NaN. That suits
    our own formulas, which may meet a NaN on the way to a right answer.
    """

    def rule(*arguments: Any, **params: Any) -> Any:
        # The operands follow `checkify`'s own arguments, the last of which is the enabled errors.
        first = 1 + next(k for k, x in enumerate(arguments) if isinstance(x, Set))
        operands, function = arguments[first:], checked_body(**params)
        if function is None:
            operands, function = primitive.bind(*operands, **params), _summed_over_no_axes
        (call,) = jax.make_jaxpr(jit(function))(*operands).eqns
        return _rules[call.primitive](*arguments[:first], *operands, **call.params)

    _rules[primitive] = rule


def _summed_over_no_axes(*results: jax.Array) -> list[jax.Array]:
    return [
        jax.lax.reduce_sum(x, ()) if jnp.issubdtype(x.dtype, jnp.inexact) else x for x in results
    ]
