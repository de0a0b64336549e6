"""Run a body on explicitly sharded arrays, as callbacks and collectives under `shard_map`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var, jaxpr_as_fun
from jax.interpreters import mlir

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import called_body
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.fallback import permit_fallback
from jaxwgpu.frontend.flatten import Atom, Flat, assemble, flatten, variables
from jaxwgpu.frontend.lowering import Translator, as_callback, lower
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.partition import partition, run_steps
from jaxwgpu.frontend.regions.rounding import translate_region
from jaxwgpu.frontend.regions.wide import size_of
from jaxwgpu.frontend.rules.movement import MOVEMENT
from jaxwgpu.frontend.sharding.evaluate import evaluate_shards
from jaxwgpu.frontend.sharding.exchange import require_exchange
from jaxwgpu.frontend.sharding.layouts import avals_within, is_sharded, reduced_layout
from jaxwgpu.frontend.translate import RULES, translate

Compiler = Callable[[ClosedJaxpr, Translator], ArrayFunction]
"""Gives the function that runs an unsharded body in one callback."""


def to_callbacks(ctx: mlir.LoweringRuleContext, name: str, options: Options) -> Compiler:
    return lambda body, translator: as_callback(name, body, translator, ctx, options)


def lower_on_shards(
    ctx: mlir.LoweringRuleContext,
    operands: Sequence[Any],
    name: str,
    body: ClosedJaxpr,
    options: Options,
) -> Any:
    """As `lower`, for a body of our own whose arrays may be sharded."""
    if options.backend == "xla" or not has_shards(body):
        return lower(ctx, operands, name, body, options)
    function = shard_by_shard(body, to_callbacks(ctx, name, options), options, is_region=False)
    return mlir.lower_fun(function, multiple_results=True)(ctx, *operands)


def has_shards(body: ClosedJaxpr) -> bool:
    return any(map(is_sharded, avals_within(body.jaxpr.eqns)))


def shard_by_shard(
    body: ClosedJaxpr, compiler: Compiler, options: Options, *, is_region: bool
) -> ArrayFunction:
    """The function that runs `body`. With nothing sharded, that is one callback."""
    if not has_shards(body):
        return compiler(body, translate_region if is_region else translate)
    jaxpr, consts = flatten(body, _open_every_call)
    try:
        for eqn in filter(reduced_layout, jaxpr.eqns):
            require_exchange(eqn)
    except UnsupportedError as cause:
        permit_fallback(cause, options)
        return jaxpr_as_fun(body)
    mesh = next(filter(is_sharded, avals_within(body.jaxpr.eqns))).sharding.mesh

    def on_each_device(*shards: Any) -> list[Any]:
        with jax.disable_jit(False):  # What is jitted there is left to XLA.
            local = jax.make_jaxpr(lambda *x: evaluate_shards(jaxpr, mesh, x))(*shards)
        return _run_between_collectives(local, shards, compiler, is_region)

    mapped = jax.shard_map(
        on_each_device,
        mesh=mesh,
        in_specs=tuple(map(_spec, jaxpr.invars)),
        out_specs=list(map(_spec, jaxpr.outvars)),
        axis_names=set(mesh.axis_names) - set(mesh.manual_axes),
        check_vma=False,
    )
    return functools.partial(mapped, *consts)


def _spec(atom: Atom) -> jax.sharding.PartitionSpec:
    return atom.aval.sharding.spec


def _open_every_call(eqn: JaxprEqn) -> tuple[ClosedJaxpr, Sequence[Atom]] | None:
    body = called_body(eqn)
    return None if body is None else (body, eqn.invars)


def _run_between_collectives(
    local: ClosedJaxpr, shards: Sequence[Any], compiler: Compiler, is_region: bool
) -> list[Any]:
    flat = _in_any_order(flatten(local, lambda _: None))
    steps = partition(flat.jaxpr, _has_kernel, _gpu_work(flat.jaxpr))
    # Callbacks that recompute a value must agree on how they round it.
    translator = functools.partial(translate_region, whole=flat.jaxpr) if is_region else translate
    functions = [
        compiler(step.body, translator) if step.is_region else jaxpr_as_fun(step.body)
        for step in steps
    ]
    return run_steps(flat, steps, functions, shards)


def _in_any_order(flat: Flat) -> Flat:
    """JAX counts naming a mesh axis as an effect, which would make collectives wait in line."""
    jaxpr = flat.jaxpr
    eqns = [eqn.replace(effects=frozenset()) for eqn in jaxpr.eqns]
    return Flat(assemble(jaxpr, jaxpr.invars, eqns, jaxpr.outvars), flat.consts)


def _has_kernel(eqn: JaxprEqn) -> bool:
    return eqn.primitive.name in RULES


def _gpu_work(jaxpr: Jaxpr) -> Callable[[JaxprEqn], bool]:
    """All arithmetic is for the GPU, but to finish merged states is not worth another callback."""
    states: dict[Var, int] = {}  # The size of the largest merged state that each comes from.
    chosen: set[int] = set()
    for eqn in jaxpr.eqns:
        state = max((states.get(var, 0) for var in variables(eqn.invars)), default=0)
        size = max(map(size_of, (*eqn.invars, *eqn.outvars)))
        if eqn.primitive.name == "jit" and eqn.invars:
            state = max(state, size)
        elif size > state and eqn.primitive.name not in MOVEMENT:
            chosen.add(id(eqn))
        states.update(dict.fromkeys(eqn.outvars, state))
    return lambda eqn: id(eqn) in chosen
