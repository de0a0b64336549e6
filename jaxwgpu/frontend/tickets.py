"""Upload once what several callbacks share: a value and its gradient, or the steps of XLA's loop.

    ticket = jaxwgpu_ticket(x)
    scan(lambda q, _: qr(jaxwgpu_ticketed(x, ticket) @ q), ...)

A ticket is a number that no other array ever gets, and the device keeps its copy under that. A copy
found by its address would go stale if a step failed.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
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


def tickets_for(arrays: Sequence[Any]) -> list[Any | None]:
    """One callback issues them all."""
    worthy = {k: x for k, x in enumerate(arrays) if _is_worthy(jax.typeof(x))}
    issued = dict(zip(worthy, ticket_p.bind(*worthy.values()) if worthy else (), strict=True))
    return [issued.get(k) for k in range(len(arrays))]


def _is_worthy(aval: Any) -> bool:
    is_array = isinstance(getattr(aval, "dtype", None), np.dtype) and hasattr(aval, "weak_type")
    if not is_array or not isinstance(aval.size, int) or is_sharded(aval) or varying_axes(aval):
        return False
    return aval.size * aval.dtype.itemsize >= MIN_BYTES


def ticketed(x: Any, ticket: Any | None, sharers: int = 1) -> Any:
    """At least so many calls will use the device's copy."""
    return x if ticket is None else ticketed_p.bind(x, ticket, sharers=sharers)


def tickets_of(region: Jaxpr) -> dict[int, int]:
    """The positions of the operands that have tickets, each with that of its ticket."""
    return {x: ticket for x, ticket, _ in _marks(region)}


def sharers_of(region: Jaxpr) -> dict[int, int]:
    return {x: sharers for x, _, sharers in _marks(region)}


def _marks(region: Jaxpr) -> Iterator[tuple[int, int, int]]:
    positions = {id(var): k for k, var in enumerate(region.invars)}
    for eqn in region.eqns:
        if eqn.primitive is ticketed_p and all(id(var) in positions for var in eqn.invars):
            x, ticket = (positions[id(var)] for var in eqn.invars)
            yield x, ticket, eqn.params["sharers"]


def _lower_ticket(ctx: mlir.LoweringRuleContext, *operands: Any) -> Any:
    def issue(_: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        for output in outputs:
            output.view(np.uint64)[0] = next(_numbers)

    def tickets(*arrays: Any) -> Any:
        try:
            return callback_for(ctx, "ticket")(issue, [_TICKET] * len(arrays), arrays)
        except UnsupportedError:  # Nor will anything else have a callback.
            return [np.zeros(_TICKET.shape, _TICKET.dtype)] * len(arrays)

    return mlir.lower_fun(tickets, multiple_results=True)(ctx, *operands)


def _ticket_jvp(primals: Any, _: Any) -> Any:
    tickets = ticket_p.bind(*primals)
    return tickets, [ad.Zero(jax.typeof(own).to_tangent_aval()) for own in tickets]


def _ticketed_batch(_: Any, operands: Any, dims: Any, **params: Any) -> Any:
    """JAX may lay a batch out differently for each call, so no ticket holds for one."""
    is_whole = all(dim is None for dim in dims)
    return ticketed_p.bind(*operands, **params) if is_whole else operands[0], dims[0]


ticket_p.multiple_results = True
ticket_p.def_impl(functools.partial(xla.apply_primitive, ticket_p))
ticket_p.def_abstract_eval(
    lambda *xs: [
        x.update(shape=(2,), dtype=_TICKET.dtype, weak_type=False, sharding=None) for x in xs
    ]
)
mlir.register_lowering(ticket_p, _lower_ticket)
ad.primitive_jvps[ticket_p] = _ticket_jvp
batching.fancy_primitive_batchers[ticket_p] = lambda _, xs, __: (
    ticket_p.bind(*xs),
    [None] * len(xs),
)

ticketed_p.def_impl(lambda x, _, **__: x)
ticketed_p.def_abstract_eval(lambda x, _, **__: x)
mlir.register_lowering(ticketed_p, lambda _, x, __, **___: [x])
ad.primitive_jvps[ticketed_p] = lambda xs, ts, **params: (ticketed_p.bind(*xs, **params), ts[0])
ad.primitive_transposes[ticketed_p] = lambda cotangent, *_, **__: [cotangent, None]
batching.fancy_primitive_batchers[ticketed_p] = _ticketed_batch
