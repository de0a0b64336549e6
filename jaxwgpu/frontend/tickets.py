"""Upload once what several callbacks share: a value and its gradient, or the steps of XLA's loop.

    ticket = jaxwgpu_ticket(x)
    scan(lambda q, _: qr(jaxwgpu_ticketed(x, ticket) @ q), ...)

A ticket is a number that no other array ever gets, and the device keeps its copy, a loan, under
that. A copy found by its address alone would go stale if a step failed. Zeros are no ticket.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Jaxpr, JaxprEqn, Primitive
from jax.interpreters import ad, batching, mlir, partial_eval, xla

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.callbacks import callback_for
from jaxwgpu.frontend.flatten import Opened
from jaxwgpu.frontend.rules.movement import TICKETED
from jaxwgpu.frontend.sharding.layouts import is_sharded, varying_axes

# A smaller array goes up with the step's own operands, in no time.
MIN_BYTES = 2**14

_TICKET = jax.ShapeDtypeStruct((2,), np.uint32)
_NO_TICKET = np.zeros(_TICKET.shape, _TICKET.dtype)
_numbers = itertools.count(1)

ticket_p, ticketed_p = Primitive("jaxwgpu_ticket"), Primitive(TICKETED)


def tickets_for(arrays: Sequence[Any | None], *, for_loop: bool) -> list[Any | None]:
    """One callback issues them all. They are for a loop's steps, or else for a derivative."""
    worthy = {k: x for k, x in enumerate(arrays) if x is not None and _is_worthy(jax.typeof(x))}
    issued = iter(ticket_p.bind(*worthy.values(), for_loop=for_loop) if worthy else ())
    return [next(issued) if k in worthy else None for k in range(len(arrays))]


def without_tickets(eqn: JaxprEqn) -> Opened:
    """Under an outer `fuse`, a value and its derivative share a region. Tickets would split it."""
    if eqn.primitive is not ticket_p or eqn.params["for_loop"]:
        return None
    return jax.make_jaxpr(lambda: [jnp.zeros_like(_TICKET) for _ in eqn.outvars])(), []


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


def _lower_ticket(ctx: mlir.LoweringRuleContext, *operands: Any, **_: Any) -> Any:
    def issue(_: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        for output in outputs:
            output.view(np.uint64)[0] = next(_numbers)

    def tickets(*arrays: Any) -> Any:
        try:
            return callback_for(ctx, "ticket")(issue, [_TICKET] * len(arrays), arrays)
        except UnsupportedError:  # Nor will anything else have a callback.
            return [_NO_TICKET] * len(arrays)

    return mlir.lower_fun(tickets, multiple_results=True)(ctx, *operands)


def _ticket_jvp(primals: Any, _: Any, **params: Any) -> Any:
    tickets = ticket_p.bind(*primals, **params)
    return tickets, [ad.Zero(jax.typeof(own).to_tangent_aval()) for own in tickets]


def _only_for(issue: Callable[..., Any], arrays: Sequence[Any], chosen: Sequence[bool]) -> Any:
    issued = iter(issue(*itertools.compress(arrays, chosen)) if any(chosen) else ())
    return [next(issued) if is_chosen else _NO_TICKET for is_chosen in chosen]


def _ticket_batch(_: Any, operands: Any, dims: Any, **params: Any) -> Any:
    """The members of a batch may be taken apart later, so they cannot share a ticket."""
    issue = functools.partial(ticket_p.bind, **params)
    return _only_for(issue, operands, [dim is None for dim in dims]), [None] * len(dims)


def _ticket_partial_eval(trace: Any, *operands: Any, **params: Any) -> list[Any]:
    """A ticket is not linear in its array, so one that may be transposed gets none."""

    def issue(*known: Any) -> Any:
        return trace.default_process_primitive(ticket_p, known, params)

    return _only_for(issue, operands, [x.is_known() for x in operands])


def _ticketed_batch(_: Any, operands: Any, dims: Any, **params: Any) -> Any:
    """JAX may lay a batch out differently for each call, so no ticket holds for one."""
    is_whole = all(dim is None for dim in dims)
    return ticketed_p.bind(*operands, **params) if is_whole else operands[0], dims[0]


ticket_p.multiple_results = True
ticket_p.def_impl(functools.partial(xla.apply_primitive, ticket_p))
ticket_p.def_abstract_eval(
    lambda *xs, **_: [
        x.update(shape=(2,), dtype=_TICKET.dtype, weak_type=False, sharding=None) for x in xs
    ]
)
mlir.register_lowering(ticket_p, _lower_ticket)
ad.primitive_jvps[ticket_p] = _ticket_jvp
batching.fancy_primitive_batchers[ticket_p] = _ticket_batch
partial_eval.custom_partial_eval_rules[ticket_p] = _ticket_partial_eval

ticketed_p.def_impl(lambda x, _, **__: x)
ticketed_p.def_abstract_eval(lambda x, _, **__: x)
mlir.register_lowering(ticketed_p, lambda _, x, __, **___: [x])
ad.primitive_jvps[ticketed_p] = lambda xs, ts, **params: (ticketed_p.bind(*xs, **params), ts[0])
ad.primitive_transposes[ticketed_p] = lambda cotangent, *_, **__: [cotangent, None]
batching.fancy_primitive_batchers[ticketed_p] = _ticketed_batch
