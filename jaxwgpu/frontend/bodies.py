"""Equations that stand for a whole jaxpr: JAX's calls, and our own primitives."""

from collections.abc import Callable, Iterator
from typing import Any

from jax.extend.core import ClosedJaxpr, JaxprEqn, Primitive, jaxprs_in_params

from jaxwgpu.frontend.rules.reductions import REDUCTIONS

OUR_BODIES: dict[Primitive, Callable[..., ClosedJaxpr]] = {}
"""Each takes the operands' types, then the equation's parameters."""

# By name, the parameter that holds the body. Opening these changes no derivative...
PLAIN_CALLS = {"jit": "jaxpr", "closed_call": "call_jaxpr"}
# ...but these must stay whole until nothing can differentiate them any more.
RULED_CALLS = {"custom_jvp_call": "call_jaxpr", "custom_vjp_call": "call_jaxpr", "remat2": "jaxpr"}
CONTROL_FLOW = ("scan", "while", "cond")
_REDUCING = {*REDUCTIONS, "dot_general"}


def closed(jaxpr: Any) -> ClosedJaxpr:
    return jaxpr if isinstance(jaxpr, ClosedJaxpr) else ClosedJaxpr(jaxpr, ())


def called_body(eqn: JaxprEqn) -> ClosedJaxpr | None:
    if eqn.primitive in OUR_BODIES:
        with eqn.ctx.manager:  # The mesh that it was traced under.
            return OUR_BODIES[eqn.primitive]([atom.aval for atom in eqn.invars], **eqn.params)
    parameter = PLAIN_CALLS.get(eqn.primitive.name) or RULED_CALLS.get(eqn.primitive.name)
    return closed(eqn.params[parameter]) if parameter else None


def within(eqn: JaxprEqn) -> Iterator[JaxprEqn]:
    """The equation, and all those in its bodies, however deep."""
    yield eqn
    for jaxpr in jaxprs_in_params(eqn.params):
        for inner in jaxpr.eqns:
            yield from within(inner)


def holds_reduction(eqn: JaxprEqn) -> bool:
    """Our own primitives count as reductions, since their user chose the GPU."""
    return any(e.primitive.name in _REDUCING or e.primitive in OUR_BODIES for e in within(eqn))


def holds_control_flow(eqn: JaxprEqn) -> bool:
    return any(inner.primitive.name in (*CONTROL_FLOW, "shard_map") for inner in within(eqn))
