"""Upload once what the steps of a loop share, when XLA takes those steps.

    ticket = jaxwgpu_ticket(x, q)
    scan(lambda q, _: qr(jaxwgpu_ticketed(x, ticket) @ q), q, ...)

A ticket is a number that no other array ever gets, and the device keeps its copy, a loan, under
that. A copy found by its address alone would go stale if a step failed. Zeros are no ticket.

A ticket must never become a residual: a user can change the arrays that a `vjp` keeps, and would
leave their tickets as they were. So `jaxwgpu_ticket` takes every operand of its loop, and gives no
tickets wherever JAX differentiates that loop or splits it in two.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Primitive, Var
from jax.interpreters import ad, batching, mlir, partial_eval, xla

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import closed
from jaxwgpu.frontend.callbacks import callback_for
from jaxwgpu.frontend.flatten import Opened, flatten, standing_for, variables
from jaxwgpu.frontend.rules.movement import TICKETED
from jaxwgpu.frontend.sharding.layouts import is_sharded, varying_axes

# A smaller array goes up with the step's other operands, in no time.
MIN_BYTES = 2**14

_TICKET = jax.ShapeDtypeStruct((2,), np.uint32)
_NO_TICKET = np.zeros(_TICKET.shape, _TICKET.dtype)
_numbers = itertools.count(1)

ticket_p, ticketed_p = Primitive("jaxwgpu_ticket"), Primitive(TICKETED)


def tickets_for(operands: Sequence[Any], shared: Iterable[int]) -> list[Any | None]:
    """A ticket or None for each operand of a loop. Only large ones that are `shared` get one."""
    worthy = tuple(k for k in sorted(shared) if _is_worthy(jax.typeof(operands[k])))
    issued = iter(ticket_p.bind(*operands, positions=worthy) if worthy else ())
    return [next(issued) if k in worthy else None for k in range(len(operands))]


def without_tickets(region: ClosedJaxpr) -> ClosedJaxpr:
    """The same region, but it uploads its operands on every call, and is priced accordingly."""

    def unmarked(eqn: JaxprEqn) -> Opened:
        return standing_for(lambda x, _: x, eqn.invars) if eqn.primitive is ticketed_p else None

    return closed(flatten(region, unmarked).jaxpr) if tickets_of(region.jaxpr) else region


def _is_worthy(aval: Any) -> bool:
    is_array = isinstance(getattr(aval, "dtype", None), np.dtype) and hasattr(aval, "weak_type")
    if not is_array or not isinstance(aval.size, int) or is_sharded(aval) or varying_axes(aval):
        return False
    return aval.size * aval.dtype.itemsize >= MIN_BYTES


def ticketed(x: Any, ticket: Any | None, sharers: int) -> Any:
    """Mark `x` with its ticket, if any. At least `sharers` calls will use the device's copy."""
    return x if ticket is None else ticketed_p.bind(x, ticket, sharers=sharers)


def tickets_of(region: Jaxpr) -> dict[int, int]:
    """The positions of the operands that have tickets, each with that of its ticket."""
    return {x: ticket for x, ticket, _ in ticketed_operands(region)}


def ticketed_operands(region: Jaxpr) -> Iterator[tuple[int, int, int]]:
    """The position of each operand with a ticket, that of its ticket, and its sharers."""
    positions = {id(var): k for k, var in enumerate(region.invars)}
    for eqn in region.eqns:
        if eqn.primitive is ticketed_p and all(id(var) in positions for var in eqn.invars):
            x, ticket = (positions[id(var)] for var in eqn.invars)
            yield x, ticket, eqn.params["sharers"]


def _lower_ticket(ctx: mlir.LoweringRuleContext, *operands: Any, positions: Sequence[int]) -> Any:
    def issue(_: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        for output in outputs:
            output.view(np.uint64)[0] = next(_numbers)

    def tickets(*operands: Any) -> Any:
        arrays = [operands[k] for k in positions]
        try:
            return callback_for(ctx, "ticket")(issue, [_TICKET] * len(arrays), arrays)
        except UnsupportedError:  # Nor will anything else have a callback.
            return [_NO_TICKET] * len(arrays)

    return mlir.lower_fun(tickets, multiple_results=True)(ctx, *operands)


def _ticket_types(*avals: Any, positions: Sequence[int]) -> list[Any]:
    changes = dict(shape=_TICKET.shape, dtype=_TICKET.dtype, weak_type=False, sharding=None)
    return [avals[k].update(**changes) for k in positions]


def _no_tickets(*_: Any, positions: Sequence[int]) -> list[Any]:
    return [_NO_TICKET] * len(positions)


def _ticket_jvp(*_: Any, positions: Sequence[int]) -> Any:
    no_tangent = ad.Zero(jax.typeof(_NO_TICKET).to_tangent_aval())
    return _no_tickets(positions=positions), [no_tangent] * len(positions)


def _ticket_batch(_: Any, operands: Any, dims: Any, *, positions: Sequence[int]) -> Any:
    """Give tickets only to unbatched operands, as a batch may be taken apart later."""
    tickets = tickets_for(operands, (k for k in positions if dims[k] is None))
    given = [_NO_TICKET if tickets[k] is None else tickets[k] for k in positions]
    return given, [None] * len(positions)


def _ticket_under_checkpoint(
    _: Any, unknown: Sequence[bool], recomputed: Sequence[bool], eqn: JaxprEqn
) -> tuple[JaxprEqn | None, JaxprEqn, list[bool], list[bool], list[Var]]:
    """Give the backward pass new tickets, whatever the policy would save."""
    saved = variables(x for x, is_there in zip(eqn.invars, recomputed, strict=True) if not is_there)
    count = len(eqn.outvars)
    return None if any(unknown) else eqn, eqn, [any(unknown)] * count, [True] * count, saved


def _ticketed_batch(_: Any, operands: Any, dims: Any, **params: Any) -> Any:
    """Drop the ticket of a batch, which JAX may lay out differently for each call."""
    is_whole = all(dim is None for dim in dims)
    return ticketed_p.bind(*operands, **params) if is_whole else operands[0], dims[0]


ticket_p.multiple_results = True
ticket_p.def_impl(functools.partial(xla.apply_primitive, ticket_p))
ticket_p.def_abstract_eval(_ticket_types)
mlir.register_lowering(ticket_p, _lower_ticket)
ad.primitive_jvps[ticket_p] = _ticket_jvp
batching.fancy_primitive_batchers[ticket_p] = _ticket_batch
partial_eval.custom_partial_eval_rules[ticket_p] = _no_tickets
partial_eval.partial_eval_jaxpr_custom_rules[ticket_p] = _ticket_under_checkpoint

ticketed_p.def_impl(lambda x, _, **__: x)
ticketed_p.def_abstract_eval(lambda x, _, **__: x)
mlir.register_lowering(ticketed_p, lambda _, x, __, **___: [x])
ad.primitive_jvps[ticketed_p] = lambda xs, ts, **params: (ticketed_p.bind(*xs, **params), ts[0])
ad.primitive_transposes[ticketed_p] = lambda cotangent, *_, **__: [cotangent, None]
batching.fancy_primitive_batchers[ticketed_p] = _ticketed_batch
