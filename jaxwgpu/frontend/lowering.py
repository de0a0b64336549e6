"""Say what becomes of an equation of ours, in the one place that XLA and `explain` both read.

It expands to ordinary JAX code in which two more primitives stand, each for a body:

    jaxwgpu_fused[exp, reduce_sum, svd, reduce_max]   ->  jaxwgpu_callback[exp, reduce_sum]
                                                          svd
                                                          jaxwgpu_callback[reduce_max]

A `callback_p` runs its body in WGSL. A `fallback_p` leaves it to XLA, and says why. Nothing
transforms an expansion, so neither needs any rule but its lowering. A region comes here by way of
`offload/choice.py`.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, Primitive, jaxpr_as_fun
from jax.interpreters import mlir

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.callbacks import Callback, callback_for
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.flatten import Flat
from jaxwgpu.frontend.offload.speeds import measure_for_submits
from jaxwgpu.frontend.options import Options, permit_fallback
from jaxwgpu.frontend.regions.partition import Part, run_parts
from jaxwgpu.frontend.rules.common import Aval, is_key
from jaxwgpu.frontend.rules.randomness import wrap
from jaxwgpu.frontend.sharding.shards import has_shards, shard_by_shard
from jaxwgpu.frontend.tickets import tickets_of
from jaxwgpu.frontend.work import REGION, GpuWork, needs_kernel
from jaxwgpu.ir.tensors import Input
from jaxwgpu.runtime.call import Call

XLA_BACKEND = 'the backend is "xla"'
EXPANSIONS: dict[Primitive, ArrayFunction] = {}
"""Each takes an equation's operands and parameters, and is traced."""

callback_p, fallback_p = Primitive("jaxwgpu_callback"), Primitive("jaxwgpu_fallback")


def lower_by(primitive: Primitive, expansion: ArrayFunction) -> None:
    """Make XLA and `explain` both trace `expansion` in the place of `primitive`."""
    EXPANSIONS[primitive] = expansion
    _register(primitive, mlir.lower_fun(expansion, multiple_results=True))


def _register(primitive: Primitive, lowering: Any) -> None:
    mlir.register_lowering(primitive, lowering)
    primitive.is_high = lambda *_, **__: False  # We open the `HIGH_CALL`s in its body ourselves.


def expand(work: GpuWork, operands: Sequence[Any]) -> Sequence[Any]:
    """Trace one callback or, with sharded arrays, each device's callbacks between collectives."""
    if work.keeps_results:  # `direct/stages.py` takes it out, so XLA never sees it.
        return callback_p.bind(*operands, work=work)
    words = [jax.random.key_data(x) if is_key(x) else x for x in operands]
    results = zip(_expand_on_words(work, words), work.original.out_avals, strict=True)
    return [wrap(x) if is_key(aval) else x for x, aval in results]


def _expand_on_words(work: GpuWork, operands: Sequence[Any]) -> Sequence[Any]:
    name, body, options = work.name, work.body, work.options
    fall_back = functools.partial(fallback_p.bind, *operands, name=name, body=body, options=options)

    def on_each_device(flat: Flat, parts: list[Part], shards: Sequence[Any]) -> list[Any]:
        def callback(part: ClosedJaxpr, operands: Sequence[Any]) -> Sequence[Any]:
            return callback_p.bind(*operands, work=GpuWork(name, part, options, flat.jaxpr))

        return run_parts(flat, parts, callback, shards)

    if options.backend == "xla":
        return fall_back(cause=XLA_BACKEND)
    if not has_shards(body):
        return callback_p.bind(*operands, work=work)
    try:
        mapped = shard_by_shard(body, on_each_device)
    except UnsupportedError as cause:
        return fall_back(cause=str(cause))
    return mapped(*operands)


def _lower_fallback(
    ctx: Any, *operands: Any, name: str, body: ClosedJaxpr, options: Options, cause: str
) -> Any:
    if cause != XLA_BACKEND:
        permit_fallback(UnsupportedError(cause), options)
    return mlir.lower_fun(jaxpr_as_fun(body), multiple_results=True)(ctx, *operands)


def _lower_callback(ctx: Any, *operands: Any, work: GpuWork) -> Any:
    title = f"a region of {_jitted_name(ctx)}" if work.name == REGION else work.name
    try:
        function = _through_wgsl(title, work, callback_for(ctx, title))
    except UnsupportedError as cause:
        permit_fallback(cause, work.options)
        function = jaxpr_as_fun(work.body)
    return mlir.lower_fun(function, multiple_results=True)(ctx, *operands)


callback_p.multiple_results = fallback_p.multiple_results = True
callback_p.def_abstract_eval(
    lambda *_, work: (work.original if work.keeps_results else work.body).out_avals
)
fallback_p.def_abstract_eval(lambda *_, body, **__: body.out_avals)
_register(callback_p, _lower_callback)
_register(fallback_p, _lower_fallback)


def _jitted_name(ctx: Any) -> str:
    """The name of the outermost jitted function, as XLA spells it."""
    name = ctx.module_context.module.operation.attributes["sym_name"].value.removeprefix("jit_")
    return "<lambda>" if name.rstrip("_") == "_lambda" else name


def _through_wgsl(title: str, work: GpuWork, callback: Callback) -> ArrayFunction:
    """The function that makes the callback, and fills in the results that take no arithmetic."""
    (computation, results), avals_in = work.translation, work.body.in_avals
    avals_out: Sequence[Aval] = work.body.out_avals
    run = _compile(title, work, callback) if computation.outputs else lambda _: []

    def function(*operands: jax.Array) -> list[jax.Array]:
        computed = iter(run(operands))
        arrays = []
        for result, aval in zip(results, avals_out, strict=True):
            if needs_kernel(result, aval, avals_in):
                array = next(computed)
            elif aval.size > 0:
                assert isinstance(result, Input)
                array = operands[result.position].reshape(result.shape)
            else:
                array = jnp.zeros(aval.shape, aval.dtype)
            # Repeating values on the host is far cheaper than bringing each over the bus.
            arrays.append(jnp.broadcast_to(array, aval.shape))
        return arrays

    return function


def _compile(
    title: str, work: GpuWork, callback: Callback
) -> Callable[[Sequence[jax.Array]], Sequence[jax.Array]]:
    planner = work.planner(title)
    assert planner
    measure_for_submits(planner)
    call = Call(planner, tickets_of(work.body.jaxpr))
    types = [jax.ShapeDtypeStruct(x.shape, dtype) for x, dtype in planner.computation.outputs]
    return lambda operands: callback(call, types, [operands[k] for k in call.operands])
