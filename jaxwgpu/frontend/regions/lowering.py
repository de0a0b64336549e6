"""Lower a region: partition it again for the adapter, and make a callback of each part."""

from collections.abc import Sequence
from typing import Any

from jax.extend.core import ClosedJaxpr, JaxprEqn, jaxpr_as_fun
from jax.interpreters import mlir

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import holds_reduction
from jaxwgpu.frontend.derivatives import ArrayFunction, Stage
from jaxwgpu.frontend.fallback import permit_fallback
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.obstacles import obstacle, register_dtypes
from jaxwgpu.frontend.regions.partition import run_steps
from jaxwgpu.frontend.regions.steps import Steps, find_steps
from jaxwgpu.frontend.sharding.layouts import vary_along, varying_axes
from jaxwgpu.frontend.sharding.lowering import shard_by_shard, to_callbacks
from jaxwgpu.runtime.device import open_device


def final_steps(body: ClosedJaxpr, options: Options, stage: Stage) -> Steps:
    """What becomes of a region on this adapter. Raises `UnsupportedError` without an adapter."""
    device = open_device(options.adapter)

    def fuses(eqn: JaxprEqn) -> bool:
        if obstacle(eqn, options):
            return False
        try:
            device.require_dtypes(register_dtypes(eqn))
        except UnsupportedError as cause:
            if holds_reduction(eqn):
                permit_fallback(cause, options)
            return False
        return True

    return find_steps(body, options, fuses, stage, is_final=True)


def lower_region(
    ctx: Any, operands: Sequence[Any], body: ClosedJaxpr, options: Options, stage: Stage
) -> Any:
    """`stage` fuses the bodies of control flow."""
    try:
        open_device(options.adapter)
    except UnsupportedError as cause:
        permit_fallback(cause, options)
        return mlir.lower_fun(jaxpr_as_fun(body), multiple_results=True)(ctx, *operands)
    flat, steps = final_steps(body, options, stage)
    compiler = to_callbacks(ctx, f"a region of {_jitted_name(ctx)}", options)
    functions = [
        _keeping_types(step.body, shard_by_shard(step.body, compiler, options, is_region=True))
        if step.is_region
        else jaxpr_as_fun(step.body)
        for step in steps
    ]
    lowering = mlir.lower_fun(
        lambda *x: run_steps(flat, steps, functions, x), multiple_results=True
    )
    return lowering(ctx, *operands)


def _jitted_name(ctx: Any) -> str:
    """That of the outermost jitted function, as XLA spells it."""
    name = ctx.module_context.module.operation.attributes["sym_name"].value.removeprefix("jit_")
    return "<lambda>" if name.rstrip("_") == "_lambda" else name


def _keeping_types(body: ClosedJaxpr, function: ArrayFunction) -> ArrayFunction:
    """A callback's results vary along no axis of a `shard_map`, but later steps expect them to."""
    names = list(map(varying_axes, body.out_avals))
    return lambda *operands: list(map(vary_along, function(*operands), names))
