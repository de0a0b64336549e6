"""Upload once what the steps of a loop share, where XLA takes the steps and calls back at each.

    ticket = jaxwgpu_ticket(x)
    scan(lambda q, _: qr(jaxwgpu_ticketed(x, ticket) @ q), ...)

A ticket is a number that no other array ever gets, and the device keeps its copy under that. A copy
found by its address would go stale if a step failed.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import Jaxpr, Primitive
from jax.interpreters import ad, batching, mlir, xla

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.callbacks import callback_for
from jaxwgpu.frontend.rules.movement import TICKETED
from jaxwgpu.frontend.sharding.layouts import is_sharded, varying_axes

# A smaller array goes up with the step's own operands, in no time.
MIN_BYTES = 2**14

_TICKET = jax.ShapeDtypeStruct((2,), np.uint32)
_numbers = itertools.count()

ticket_p, ticketed_p = Primitive("jaxwgpu_ticket"), Primitive(TICKETED)


def ticket_for(x: Any) -> Any | None:
    aval = jax.typeof(x)
    is_array = isinstance(getattr(aval, "dtype", None), np.dtype) and hasattr(aval, "weak_type")
    if not is_array or not isinstance(aval.size, int) or is_sharded(aval) or varying_axes(aval):
        return None
    return ticket_p.bind(x) if aval.size * aval.dtype.itemsize >= MIN_BYTES else None


def ticketed(x: Any, ticket: Any | None) -> Any:
    return x if ticket is None else ticketed_p.bind(x, ticket)


def tickets_of(region: Jaxpr) -> dict[int, int]:
    """The positions of the operands that have tickets, each with that of its ticket."""
    positions: dict[Any, int] = {id(var): k for k, var in enumerate(region.invars)}
    marks = (list(map(id, eqn.invars)) for eqn in region.eqns if eqn.primitive is ticketed_p)
    return {positions[x]: positions[own] for x, own in marks if {x, own} <= positions.keys()}


def _lower_ticket(ctx: mlir.LoweringRuleContext, operand: Any) -> Any:
    def issue(_: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        outputs[0].view(np.uint64)[0] = next(_numbers)

    def ticket(x: Any) -> Any:
        try:
            return callback_for(ctx, "ticket")(issue, [_TICKET], [x])[0]
        except UnsupportedError:  # Nor will the loop have any callbacks.
            return np.zeros(_TICKET.shape, _TICKET.dtype)

    return mlir.lower_fun(ticket, multiple_results=False)(ctx, operand)


def _ticket_jvp(primals: Any, _: Any) -> Any:
    ticket = ticket_p.bind(*primals)
    return ticket, ad.Zero(jax.typeof(ticket).to_tangent_aval())


ticket_p.def_impl(functools.partial(xla.apply_primitive, ticket_p))
ticket_p.def_abstract_eval(
    lambda x: x.update(shape=(2,), dtype=_TICKET.dtype, weak_type=False, sharding=None)
)
mlir.register_lowering(ticket_p, _lower_ticket)
ad.primitive_jvps[ticket_p] = _ticket_jvp
batching.fancy_primitive_batchers[ticket_p] = lambda _, xs, __: (ticket_p.bind(*xs), None)

ticketed_p.def_impl(lambda x, _: x)
ticketed_p.def_abstract_eval(lambda x, _: x)
mlir.register_lowering(ticketed_p, lambda _, x, __: [x])
ad.primitive_jvps[ticketed_p] = lambda primals, tangents: (ticketed_p.bind(*primals), tangents[0])
ad.primitive_transposes[ticketed_p] = lambda cotangent, *_: [cotangent, None]
# JAX may lay a batch out differently for each loop that takes it, so no ticket holds for one.
batching.fancy_primitive_batchers[ticketed_p] = lambda _, xs, dims: (
    ticketed_p.bind(*xs) if all(dim is None for dim in dims) else xs[0],
    dims[0],
)
