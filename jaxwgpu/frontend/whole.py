"""`whole_p`, which holds a fused function twice: with its regions, and as its user wrote it.

Finding regions opens calls, and drops and reorders equations. XLA would then round some results
otherwise than under `jit`, and `checkify` would miss faults in what was dropped. So the original is
what `checkify` sees, and what XLA compiles if no region goes to the GPU.

Derivatives are those of the function with regions, by the rules of a `jit` around it.
"""

import gc
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import jax
from jax.core import ShapedArray
from jax.extend.core import ClosedJaxpr, JaxprEqn, Primitive, jaxpr_as_fun
from jax.extend.core.primitives import jit_p
from jax.interpreters import ad, batching, mlir, partial_eval

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import OUR_BODIES, WHOLE_FUNCTION, closed, starts_region, within
from jaxwgpu.frontend.checkify import check_with
from jaxwgpu.frontend.derivatives import inline, pull_back
from jaxwgpu.frontend.flatten import assemble
from jaxwgpu.frontend.fused import as_jit, choice_for, choosing_once, fused_p, run_with_regions
from jaxwgpu.frontend.offload.lowered import all_in_xla
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.calls import rules_beside_jvp
from jaxwgpu.frontend.regions.policy import Policy
from jaxwgpu.frontend.sharding.layouts import avals_within

whole_p = Primitive(WHOLE_FUNCTION)


@dataclass(frozen=True, eq=False)
class _Original:
    """The function as written, wrapped so that JAX neither prints nor searches it."""

    body: ClosedJaxpr = field(repr=False)


def run_fused(function: Callable[[], Sequence[Any]], options: Options) -> Sequence[Any]:
    """Call a function that closes over its arguments, with its regions found."""
    traced = jax.make_jaxpr(function)()
    if not any(map(starts_region, traced.jaxpr.eqns)):
        return jaxpr_as_fun(traced)()
    if not _may_wrap(traced.jaxpr.eqns):
        return run_with_regions(traced, Policy(options), ())
    jaxpr = traced.jaxpr
    original = closed(assemble(jaxpr, jaxpr.constvars, jaxpr.eqns, jaxpr.outvars))
    fused = jax.make_jaxpr(lambda *consts: run_with_regions(original, Policy(options), consts))
    return whole_p.bind(*traced.consts, body=fused(*traced.consts), original=_Original(original))


def _may_wrap(eqns: Sequence[JaxprEqn]) -> bool:
    """Whether `whole_p` can hold them. JAX must itself see references, hijax's types, and any rule
    for derivatives other than `jvp`."""
    if any(rules_beside_jvp(inner) for outer in eqns for inner in within(outer)):
        return False
    return all(isinstance(aval, ShapedArray) for aval in avals_within(eqns))


def stays_in_xla(body: ClosedJaxpr) -> bool:
    """Whether no equation of ours in it can make a callback."""
    for eqn in (inner for outer in body.jaxpr.eqns for inner in within(outer)):
        if eqn.primitive not in OUR_BODIES or eqn.params["options"].backend == "xla":
            continue
        try:
            with eqn.ctx.manager:
                choice = choice_for(**eqn.params) if eqn.primitive is fused_p else None
                if not (choice and choice.always_takes_xla()):
                    return False
        except UnsupportedError:  # Its own lowering follows the fallback policy.
            return False
    return True


@contextmanager
def without_collections() -> Iterator[None]:
    """Pause Python's collector. Planning makes millions of objects and few cycles, and looking for
    those would take a fifth of its time."""
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


def _lower(ctx: Any, *operands: Any, body: ClosedJaxpr, original: _Original) -> Any:
    with without_collections(), choosing_once():
        chosen = all_in_xla(original.body) if stays_in_xla(body) else body
        return mlir.lower_fun(jaxpr_as_fun(chosen), multiple_results=True)(ctx, *operands)


def _by_rule_of_jit(rules: Any) -> Callable[..., Any]:
    return lambda *arguments, body, original: rules[jit_p](*arguments, **as_jit(body))


def _batch(axis: Any, operands: Any, dims: Any, *, body: ClosedJaxpr, original: _Original) -> Any:
    result_dims: list[int | None] = []

    def fused(*operands: Any) -> Sequence[Any]:
        rule = batching.fancy_primitive_batchers[jit_p]
        results, result_dims[:] = rule(axis, operands, dims, **as_jit(body))
        return results

    def as_written(*operands: Any) -> Sequence[Any]:
        names = dict(axis_name=axis.name, axis_size=axis.size, spmd_axis_name=axis.spmd_name)
        return jax.vmap(jaxpr_as_fun(original.body), tuple(dims), result_dims, **names)(*operands)

    fused_body, batched = (jax.make_jaxpr(function)(*operands) for function in (fused, as_written))
    return whole_p.bind(*operands, body=fused_body, original=_Original(batched)), result_dims


def _dce(wanted: list[bool], *rest: Any) -> tuple[list[bool], JaxprEqn | None]:
    eqn: JaxprEqn = rest[-1]  # JAX 0.12 passes the live inputs before it.
    if not any(wanted) and not eqn.effects:
        return [False] * len(eqn.invars), None
    both = eqn.params["body"], eqn.params["original"].body
    uses = (partial_eval.dce_jaxpr(version.jaxpr, wanted)[1] for version in both)
    used = list(map(any, zip(*uses, strict=True)))
    body, original = (
        ClosedJaxpr(partial_eval.dce_jaxpr(version.jaxpr, wanted, used)[0], version.consts)
        for version in both
    )
    return used, eqn.replace(
        invars=list(itertools.compress(eqn.invars, used)),
        outvars=list(itertools.compress(eqn.outvars, wanted)),
        params=dict(body=body, original=_Original(original)),
    )


whole_p.multiple_results = True
whole_p.is_high = lambda *_, **__: False
whole_p.def_impl(lambda *operands, body, original: jaxpr_as_fun(body)(*operands))
whole_p.def_effectful_abstract_eval(lambda *_, body, original: (body.out_avals, body.effects))
mlir.register_lowering(whole_p, _lower)
ad.primitive_jvps[whole_p] = _by_rule_of_jit(ad.primitive_jvps)
ad.primitive_transposes[whole_p] = lambda cotangents, *operands, body, original: pull_back(
    jaxpr_as_fun(body), operands, cotangents, inline
)
batching.fancy_primitive_batchers[whole_p] = _batch
partial_eval.custom_partial_eval_rules[whole_p] = _by_rule_of_jit(
    partial_eval.custom_partial_eval_rules
)
partial_eval.dce_rules[whole_p] = _dce
check_with(whole_p, lambda body, original: jaxpr_as_fun(original.body))
