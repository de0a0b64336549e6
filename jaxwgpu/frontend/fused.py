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
import jax.ad_checkpoint
from jax import jit
from jax.core import eval_jaxpr
from jax.extend.core import ClosedJaxpr, JaxprEqn, Primitive, jaxpr_as_fun
from jax.extend.core.primitives import jit_p
from jax.interpreters import ad, batching, partial_eval, xla

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import OUR_BODIES, closed, holds_control_flow, within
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
from jaxwgpu.frontend.flatten import dependent_results, flatten, variables
from jaxwgpu.frontend.lowering import expand, fallback_p, lower_by
from jaxwgpu.frontend.offload.choice import Choice
from jaxwgpu.frontend.offload.xla import xla_bytes
from jaxwgpu.frontend.options import Options, permit_fallback
from jaxwgpu.frontend.regions.calls import open_any_call
from jaxwgpu.frontend.regions.partition import run_parts
from jaxwgpu.frontend.regions.passes import Prepared, with_fused_bodies
from jaxwgpu.frontend.regions.policy import LARGE, Policy
from jaxwgpu.frontend.rules.common import has_symbolic_shape, size_of
from jaxwgpu.frontend.sharding.layouts import avals_within
from jaxwgpu.frontend.tickets import without_tickets
from jaxwgpu.frontend.work import REGION, GpuWork

fused_p = Primitive("jaxwgpu_fused")
fused_p.multiple_results = True
_CHECKPOINT_RULES = partial_eval.partial_eval_jaxpr_custom_rules


def fused(
    options: Options, is_region: bool = False, asks: bool = False, must_agree: bool = False
) -> Stage:
    """What calls a function in one `fused_p`, without the operands that it does not use.

    A region is a user's code, of which XLA runs what has no kernel. Anything else is our own.
    A region `asks` at each call what was `put`, if most of what it takes comes from the caller.
    """
    params = dict(options=options, is_region=is_region, asks=asks, must_agree=must_agree)

    def stage(function: ArrayFunction, operands: Sequence[Any]) -> Sequence[Any]:
        traced = jax.make_jaxpr(function)(*operands)
        if traced.effects:  # From a user's own derivative rule.
            return run_with_regions(traced, Policy(options, must_agree), operands)
        if count := len(traced.consts):
            return stage(
                lambda *values: eval_jaxpr(traced.jaxpr, values[:count], *values[count:]),
                [*traced.consts, *operands],
            )
        body, used = _pruned(traced, (True,) * len(traced.out_avals))
        needed = [operand for operand, is_used in zip(operands, used, strict=True) if is_used]
        return fused_p.bind(*needed, body=body, **params)

    return stage


def fusing(policy: Policy) -> Stage:
    """What calls any function with each of its regions in a `fused_p`."""
    return lambda function, operands: run_with_regions(
        jax.make_jaxpr(function)(*operands), policy, operands
    )


def run_with_regions(jaxpr: ClosedJaxpr, policy: Policy, operands: Sequence[Any]) -> Sequence[Any]:
    """Evaluate a jaxpr, with each of its regions in a `fused_p`."""
    if any(map(has_symbolic_shape, avals_within(jaxpr.jaxpr.eqns))):
        permit_fallback(UnsupportedError(NO_EXPORT), policy.options)
        return jaxpr_as_fun(jaxpr)(*operands)
    prepared = Prepared(jaxpr, policy, fusing)
    flat, (parts, agreeing) = prepared.flat, prepared.parts()
    given = set(flat.jaxpr.invars)

    def bind(body: ClosedJaxpr, operands: Sequence[Any]) -> Sequence[Any]:
        taken = body.jaxpr.invars
        asks = 2 * sum(map(size_of, given.intersection(taken))) > sum(map(size_of, taken))
        how = dict(is_region=True, asks=asks, must_agree=policy.must_agree or body in agreeing)
        return fused_p.bind(*operands, body=body, options=policy.options, **how)

    return run_parts(flat, parts, bind, operands)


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


_choices = ContextVar[dict[Hashable, Choice] | None]("choices", default=None)


@contextmanager
def choosing_once() -> Iterator[None]:
    """Plan each region only once within this block. A cache would keep its body alive."""
    token = _choices.set({})
    try:
        yield
    finally:
        _choices.reset(token)


def choice_for(
    body: ClosedJaxpr, options: Options, is_region: bool, asks: bool, must_agree: bool
) -> Choice | None:
    """The cost model's choice, if it has one. Raises `UnsupportedError` if there is no adapter."""
    if not is_region or options.backend == "xla":
        return None
    policy, known = Policy(options, must_agree), _choices.get()
    known = {} if known is None else known
    if (key := (body, policy, asks)) not in known:
        known[key] = Choice(body, policy, fusing, asks=asks)
    return known[key]


def _fused_expansion(*operands: Any, body: ClosedJaxpr, options: Options, **how: Any) -> Any:
    name = REGION if how["is_region"] else "derivative"
    try:
        choice = choice_for(body, options, **how)
    except UnsupportedError as cause:
        return fallback_p.bind(*operands, name=name, body=body, options=options, cause=str(cause))
    return choice.expand(operands) if choice else expand(GpuWork(name, body, options), operands)


@cached_while_alive
def _differentiable(body: ClosedJaxpr, policy: Policy) -> ClosedJaxpr:
    """The region to differentiate. A small one stays as it is, since XLA may well run it."""
    body = without_tickets(body)
    is_small = not policy.demands_gpu and xla_bytes(body.jaxpr) < LARGE
    if is_small or not any(map(holds_control_flow, body.jaxpr.eqns)):
        return body
    return with_fused_bodies(body, policy, fusing)


def _fused_jvp(primals: Any, tangents: Any, *, body: ClosedJaxpr, **how: Any) -> tuple[Any, Any]:
    policy, stage = Policy(how["options"], how["must_agree"]), fused(**how)
    if not how["is_region"] or all(type(tangent) is ad.Zero for tangent in tangents):
        results = fused_p.bind(*primals, body=body, **how)
        return results, push_forward(as_function(body), primals, tangents, results, stage)
    plain = _differentiable(body, policy)
    function = as_function(plain)
    moving, operands = moving_operands(primals, tangents)
    # The results come from the user's own derivative rules, which a second derivative then sees.
    everything, inexact = tuple(range(len(body.out_avals))), differentiable(body.out_avals)
    derivative = jax.make_jaxpr(with_tangents(function, moving, (), inexact))(*operands)
    changing = _changing_results(derivative, len(moving), inexact, policy)
    if derivative.effects:  # A rule's effects must happen once, so XLA does both jobs together.
        both = with_tangents(function, moving, everything, changing)(*operands)
        results, stage = both[: len(everything)], lambda *_: both[len(everything) :]
    else:
        values = with_tangents(function, moving, everything, ())
        results = stage(apart_from_tangents(values, len(moving), operands), operands)
    return results, push_forward(function, primals, tangents, results, stage, changing)


def _changing_results(
    derivative: ClosedJaxpr, tangents: int, inexact: Positions, policy: Policy
) -> Positions:
    """The results that depend on a tangent. Others must get none: zeros can turn into NaN later."""
    jaxpr, _ = flatten(derivative, functools.partial(open_any_call, policy))
    return tuple(itertools.compress(inexact, dependent_results(jaxpr, jaxpr.invars[-tangents:])))


def _fused_partial_eval(trace: Any, *operands: Any, body: ClosedJaxpr, **how: Any) -> list[Any]:
    """Compute apart the results that need no unknown operand, so the rest can be transposed."""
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


def _fused_under_checkpoint(
    saves: Any, unknown: Sequence[bool], is_staged: Sequence[bool], eqn: JaxprEqn
) -> Any:
    """Split it for a checkpoint: as `jit` would be, if the policy saves some of what is inside."""

    def is_saved(inner: JaxprEqn) -> bool:
        verdict = saves(inner.primitive, *(x.aval for x in inner.invars), **inner.params)
        return bool(verdict) and verdict is not jax.ad_checkpoint.Recompute

    _, *inside = within(eqn)
    count, is_whole = len(eqn.outvars), is_saved(eqn)
    if is_whole or not any(map(is_saved, inside)):
        pairs = zip(eqn.invars, is_staged, strict=True)
        needed = variables(atom for atom, is_there in pairs if not is_there)
        if any(unknown):
            return None, eqn, [True] * count, [True] * count, needed
        if is_whole:
            return eqn, None, [False] * count, [False] * count, []
        return eqn, eqn, [False] * count, [True] * count, needed
    call = eqn.replace(primitive=jit_p, params=as_jit(eqn.params["body"]))
    *halves, results_unknown, results_staged, residuals = _CHECKPOINT_RULES[jit_p](
        saves, unknown, is_staged, call
    )
    known, staged = (
        x and x.replace(primitive=fused_p, params=eqn.params | {"body": x.params["jaxpr"]})
        for x in halves
    )
    return (
        known if known and known.outvars else None,
        staged,
        results_unknown,
        results_staged,
        residuals,
    )


def as_jit(body: ClosedJaxpr) -> dict[str, Any]:
    """The parameters of a `jit` equation that calls `body`."""
    (call,) = jax.make_jaxpr(jit(jaxpr_as_fun(body)))(*body.in_avals).eqns
    return call.params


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
fused_p.def_abstract_eval(lambda *_, body, **__: body.out_avals)
lower_by(fused_p, _fused_expansion)
ad.primitive_jvps[fused_p] = _fused_jvp
ad.primitive_transposes[fused_p] = _fused_transpose
batching.fancy_primitive_batchers[fused_p] = _fused_batch
partial_eval.custom_partial_eval_rules[fused_p] = _fused_partial_eval
_CHECKPOINT_RULES[fused_p] = _fused_under_checkpoint
partial_eval.dce_rules[fused_p] = _fused_dce
OUR_BODIES[fused_p] = lambda _, body, **__: body
check_with(fused_p, lambda body, is_region, **_: as_function(body) if is_region else None)
