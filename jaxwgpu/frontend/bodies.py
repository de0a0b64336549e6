"""Equations that stand for a whole jaxpr: JAX's calls, and our own primitives."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Primitive, jaxprs_in_params

from jaxwgpu.frontend.rules.reductions import REDUCTIONS

OUR_BODIES: dict[Primitive, Callable[..., ClosedJaxpr]] = {}
"""Each takes the operands' types, then the equation's parameters."""

HIGH_CALL = "call_hi_primitive"
"""A class of `jax.experimental.hijax`, such as `ldexp`'s. It holds no body, but expands to one."""
# Opening these changes no derivative...
PLAIN_CALLS = ("jit", "call", "closed_call", "eval_jaxpr", "xla_metadata_call")
# ...but these must stay whole until nothing can transform them any more.
RULED_CALLS = (
    *("custom_jvp_call", "custom_vjp_call", "custom_vmap_call", "linear_call"),
    *("remat2", "remat_opt", "composite", HIGH_CALL),
)
CONTROL_FLOW = ("scan", "while", "cond")
_REDUCING = {*REDUCTIONS, "dot_general"}


def closed(jaxpr: Any) -> ClosedJaxpr:
    return jaxpr if isinstance(jaxpr, ClosedJaxpr) else ClosedJaxpr(jaxpr, ())


def called_body(eqn: JaxprEqn) -> ClosedJaxpr | None:
    if eqn.primitive in OUR_BODIES:
        with eqn.ctx.manager:  # The mesh that it was traced under.
            return OUR_BODIES[eqn.primitive]([atom.aval for atom in eqn.invars], **eqn.params)
    if eqn.primitive.name == HIGH_CALL:
        return _expanded(eqn)
    if eqn.primitive.name in PLAIN_CALLS + RULED_CALLS:
        (body,) = (x for x in eqn.params.values() if isinstance(x, Jaxpr | ClosedJaxpr))
        return closed(body)
    return None


def _expanded(eqn: JaxprEqn) -> ClosedJaxpr | None:
    if not all(hasattr(atom.aval, "dtype") for atom in (*eqn.invars, *eqn.outvars)):
        return None
    expand = functools.partial(eqn.primitive.to_lojax, **eqn.params)
    # Outside its `shard_map`, the names of the mesh's axes are unbound.
    with eqn.ctx.manager, contextlib.suppress(NameError):
        return jax.make_jaxpr(expand)(*(atom.aval for atom in eqn.invars))
    return None


def within(eqn: JaxprEqn) -> Iterator[JaxprEqn]:
    """The equation, and all those in its bodies, however deep."""
    yield eqn
    expanded = _expanded(eqn) if eqn.primitive.name == HIGH_CALL else None
    for jaxpr in jaxprs_in_params(eqn.params) if expanded is None else [expanded.jaxpr]:
        for inner in jaxpr.eqns:
            yield from within(inner)


def holds_reduction(eqn: JaxprEqn) -> bool:
    """Our own primitives count as reductions, since their user chose the GPU."""
    return any(e.primitive.name in _REDUCING or e.primitive in OUR_BODIES for e in within(eqn))


def holds_control_flow(eqn: JaxprEqn) -> bool:
    return any(inner.primitive.name in (*CONTROL_FLOW, "shard_map") for inner in within(eqn))
