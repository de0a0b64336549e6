"""`fused_p`, which holds a jaxpr: a region of `fuse`, or a named function's derivative.

It runs in one callback, unless `offload/choice.py` leaves a region to XLA.

Its rules transform the body with JAX itself and bind the result again, so the kernels need no
derivative rules. A tangent recomputes what it needs from the operands: a second pass on the GPU
costs far less than a residual's trip over the bus.
"""

import functools
import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import jax
from jax.core import eval_jaxpr
from jax.extend.core import ClosedJaxpr, JaxprEqn, Primitive, jaxpr_as_fun
from jax.interpreters import ad, batching, partial_eval, xla

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import OUR_BODIES, closed, holds_control_flow
from jaxwgpu.frontend.caches import cached_while_alive, same_function
from jaxwgpu.frontend.callbacks import NO_EXPORT
from jaxwgpu.frontend.checkify import check_with
from jaxwgpu.frontend.derivatives import (
    ArrayFunction,
    Positions,
    Stage,
    apart_from_tangents,
    as_function,
    differentiable,
    moving_operands,
    pull_back,
    push_forward,
    with_tangents,
)
from jaxwgpu.frontend.flatten import dependent_results, flatten
from jaxwgpu.frontend.lowering import REGION, expand, fallback_p, lower_by
from jaxwgpu.frontend.offload.choice import Choice
from jaxwgpu.frontend.offload.xla import xla_bytes
from jaxwgpu.frontend.options import Options, permit_fallback
from jaxwgpu.frontend.regions.find import find_parts, obstacle, open_call, with_fused_bodies
from jaxwgpu.frontend.regions.partition import run_parts
from jaxwgpu.frontend.regions.wide import LARGE, size_of
from jaxwgpu.frontend.rules.common import Aval, has_symbolic_shape
from jaxwgpu.frontend.sharding.layouts import avals_within
from jaxwgpu.frontend.tickets import without_tickets
from jaxwgpu.runtime.device import open_device

fused_p = Primitive("jaxwgpu_fused")
fused_p.multiple_results = True


def fused(options: Options, is_region: bool = False, asks: bool = False) -> Stage:
    """Calls a function in one callback, which is not given the operands that it does not use.

    A region is a user's code, of which XLA runs what has no kernel. Anything else is our own.
    A region `asks` at each call what was `put`, if most of what it takes comes from the caller.
    """

    def stage(function: ArrayFunction, operands: Sequence[Any]) -> Sequence[Any]:
        traced = jax.make_jaxpr(function)(*operands)
        if traced.effects:  # From a user's own derivative rule.
            return fusing(options)(jaxpr_as_fun(traced), operands)
        if count := len(traced.consts):
            return stage(
                lambda *values: eval_jaxpr(traced.jaxpr, values[:count], *values[count:]),
                [*traced.consts, *operands],
            )
        body, used = _pruned(traced, (True,) * len(traced.out_avals))
        needed = [operand for operand, is_used in zip(operands, used, strict=True) if is_used]
        return fused_p.bind(*needed, body=body, options=options, is_region=is_region, asks=asks)

    return stage


def fusing(options: Options) -> Stage:
    """Calls any function, with each of its regions in a `fused_p`."""

    def stage(function: ArrayFunction, operands: Sequence[Any]) -> Sequence[Any]:
        traced = jax.make_jaxpr(function)(*operands)
        if any(map(has_symbolic_shape, avals_within(traced.jaxpr.eqns))):
            permit_fallback(UnsupportedError(NO_EXPORT), options)
            return jaxpr_as_fun(traced)(*operands)
        flat, parts = find_parts(
            traced, options, lambda eqn: not obstacle(eqn, options), fusing, is_final=False
        )
        given, agreeing = set(flat.jaxpr.invars), {part.body for part in parts if part.must_agree}

        def bind(body: ClosedJaxpr, operands: Sequence[Any]) -> Sequence[Any]:
            own = options.insisting() if body in agreeing else options
            sizes = {var: size_of(var) for var in body.jaxpr.invars}
            asks = 2 * sum(sizes[var] for var in given & sizes.keys()) > sum(sizes.values())
            return fused_p.bind(*operands, body=body, options=own, is_region=True, asks=asks)

        return run_parts(flat, parts, bind, operands)

    return stage


def _pruned(body: ClosedJaxpr, wanted: tuple[bool, ...]) -> tuple[ClosedJaxpr, list[bool]]:
    """The body with only the `wanted` results, and whether it still uses each operand."""
    pruned, used = _pruned_if_smaller(body, wanted)
    return body if pruned is None else pruned, used


@cached_while_alive
def _pruned_if_smaller(
    body: ClosedJaxpr, wanted: tuple[bool, ...]
) -> tuple[ClosedJaxpr | None, list[bool]]:
    jaxpr, used = partial_eval.dce_jaxpr(body.jaxpr, wanted)
    return None if jaxpr is body.jaxpr else closed(jaxpr), used


@same_function
def _batched(function: ArrayFunction, dims: tuple[int | None, ...]) -> ArrayFunction:
    return jax.vmap(function, in_axes=dims)


def _fused_abstract_eval(*_: Aval, body: ClosedJaxpr, **__: Any) -> list[Aval]:
    return body.out_avals


_choices = ContextVar[dict[Hashable, Choice] | None]("choices", default=None)


@contextmanager
def choosing_once() -> Iterator[None]:
    """Within this block each region is planned only once. A cache would keep its body alive."""
    token = _choices.set({})
    try:
        yield
    finally:
        _choices.reset(token)


def choice_for(body: ClosedJaxpr, options: Options, is_region: bool, asks: bool) -> Choice | None:
    """The cost model's choice, if it has one. Raises `UnsupportedError` if there is no adapter."""
    if not is_region or options.backend == "xla":
        return None
    known, key = _choices.get(), (body, options, asks)
    choice = (known or {}).get(key)
    choice = choice or Choice(body, options, open_device(options.adapter), fusing, asks=asks)
    if known is not None:
        known[key] = choice
    return choice


def _fused_expansion(*operands: Any, body: ClosedJaxpr, options: Options, **how: Any) -> Any:
    name = REGION if how["is_region"] else "derivative"
    try:
        choice = choice_for(body, options, **how)
    except UnsupportedError as cause:
        return fallback_p.bind(*operands, name=name, body=body, options=options, cause=str(cause))
    return choice.expand(operands) if choice else expand(name, body, operands, options)


@cached_while_alive
def _differentiable(body: ClosedJaxpr, options: Options) -> ClosedJaxpr:
    """A small region is best left as JAX would differentiate it, since XLA may well run it."""
    body = without_tickets(body)
    is_small = not options.offloads_always and xla_bytes(body.jaxpr) < LARGE
    if is_small or not any(map(holds_control_flow, body.jaxpr.eqns)):
        return body
    return with_fused_bodies(body, options, fusing)


def _fused_jvp(primals: Any, tangents: Any, *, body: ClosedJaxpr, **how: Any) -> tuple[Any, Any]:
    options, stage = how["options"], fused(**how)
    if not how["is_region"] or all(type(tangent) is ad.Zero for tangent in tangents):
        results = fused_p.bind(*primals, body=body, **how)
        return results, push_forward(as_function(body), primals, tangents, results, stage)
    plain = _differentiable(body, options)
    function = as_function(plain)
    moving, operands = moving_operands(primals, tangents)
    # The results come from the user's own derivative rules, which a second derivative then sees.
    everything, inexact = tuple(range(len(body.out_avals))), differentiable(body.out_avals)
    derivative = jax.make_jaxpr(with_tangents(function, moving, (), inexact))(*operands)
    changing = _changing_results(derivative, len(moving), inexact, options)
    if derivative.effects:  # A rule's effects must happen once, so XLA does both jobs together.
        both = with_tangents(function, moving, everything, changing)(*operands)
        results, changes = both[: len(everything)], both[len(everything) :]
        return results, push_forward(
            function, primals, tangents, results, lambda *_: changes, changing
        )
    values = with_tangents(function, moving, everything, ())
    results = stage(apart_from_tangents(values, len(moving), operands), operands)
    return results, push_forward(function, primals, tangents, results, stage, changing)


def _changing_results(
    derivative: ClosedJaxpr, tangents: int, inexact: Positions, options: Options
) -> Positions:
    """The others must get no tangent: even one of zeros can turn into NaN further on."""
    jaxpr, _ = flatten(derivative, functools.partial(open_call, options=options, is_final=True))
    return tuple(itertools.compress(inexact, dependent_results(jaxpr, jaxpr.invars[-tangents:])))


def _fused_partial_eval(trace: Any, *operands: Any, body: ClosedJaxpr, **how: Any) -> list[Any]:
    """Results that need no unknown operand are computed apart, so the rest can be transposed."""
    unknown = itertools.compress(body.jaxpr.invars, (not x.is_known() for x in operands))
    waits = dependent_results(body.jaxpr, unknown)
    if all(waits):
        return trace.default_process_primitive(fused_p, operands, how | {"body": body})

    def part(wanted: Iterable[bool]) -> Iterator[Any]:
        pruned, used = _pruned(body, tuple(wanted))
        needed = list(itertools.compress(operands, used))
        return iter(trace.default_process_primitive(fused_p, needed, how | {"body": pruned}))

    now, later = part(not wait for wait in waits), part(waits) if any(waits) else iter(())
    return [next(later if wait else now) for wait in waits]


def _fused_transpose(cotangents: Any, *operands: Any, body: ClosedJaxpr, **how: Any) -> list[Any]:
    return pull_back(as_function(body), operands, cotangents, fused(**how))


def _fused_batch(_: Any, operands: Any, dims: Any, *, body: ClosedJaxpr, **how: Any) -> Any:
    if all(dim is None for dim in dims):
        return fused_p.bind(*operands, body=body, **how), [None] * len(body.out_avals)
    results = fused(**how)(_batched(as_function(body), tuple(dims)), operands)
    return results, [0] * len(results)


def _fused_dce(wanted: list[bool], *rest: Any) -> tuple[list[bool], JaxprEqn | None]:
    eqn: JaxprEqn = rest[-1]  # JAX 0.12 passes the live inputs before it.
    if not any(wanted):
        return [False] * len(eqn.invars), None
    body, used = _pruned(eqn.params["body"], tuple(wanted))
    invars = list(itertools.compress(eqn.invars, used))
    outvars = list(itertools.compress(eqn.outvars, wanted))
    return used, eqn.replace(invars=invars, outvars=outvars, params=eqn.params | {"body": body})


fused_p.def_impl(functools.partial(xla.apply_primitive, fused_p))
fused_p.def_abstract_eval(_fused_abstract_eval)
lower_by(fused_p, _fused_expansion)
ad.primitive_jvps[fused_p] = _fused_jvp
ad.primitive_transposes[fused_p] = _fused_transpose
batching.fancy_primitive_batchers[fused_p] = _fused_batch
partial_eval.custom_partial_eval_rules[fused_p] = _fused_partial_eval
partial_eval.dce_rules[fused_p] = _fused_dce
OUR_BODIES[fused_p] = lambda _, body, **__: body
check_with(fused_p, lambda body, is_region, **_: as_function(body) if is_region else None)
