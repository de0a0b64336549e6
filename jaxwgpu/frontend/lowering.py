"""Lower an equation to one host callback that runs WGSL, or to XLA where the options say so."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun
from jax.interpreters import mlir

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.callbacks import Callback, callback_for
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.fallback import permit_fallback
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.rules.common import Aval
from jaxwgpu.frontend.translate import translate
from jaxwgpu.ir.casts import before_store
from jaxwgpu.ir.nodes import Buffer
from jaxwgpu.ir.tensors import Computation, Input, Tensor, argument
from jaxwgpu.runtime.call import Call
from jaxwgpu.runtime.device import open_device

Translator = Callable[..., Sequence[Tensor]]
"""Takes a jaxpr, then its arguments."""


def lower(
    ctx: mlir.LoweringRuleContext,
    operands: Sequence[Any],
    name: str,
    body: ClosedJaxpr,
    options: Options,
) -> Any:
    function = as_callback(name, body, translate, ctx, options)
    return mlir.lower_fun(function, multiple_results=True)(ctx, *operands)


def as_callback(
    name: str,
    body: ClosedJaxpr,
    translator: Translator,
    ctx: mlir.LoweringRuleContext,
    options: Options,
) -> ArrayFunction:
    if options.backend == "wgpu":
        try:
            return _through_wgsl(name, body, translator, ctx, options)
        except UnsupportedError as cause:
            permit_fallback(cause, options)
    return jaxpr_as_fun(body)


def to_computation(
    body: ClosedJaxpr, translator: Translator
) -> tuple[Computation, Sequence[Tensor]]:
    """The work for the GPU, and the results. Those that take no arithmetic are not in the work.

    A result has size 1 along dimensions in which its values do not change.
    """
    avals_in: Sequence[Aval] = body.in_avals
    avals_out: Sequence[Aval] = body.out_avals
    results = translator(body, *(argument(k, x.shape, x.dtype) for k, x in enumerate(avals_in)))
    outputs = tuple(
        (before_store(result, aval.dtype), aval.dtype)
        for result, aval in zip(results, avals_out, strict=True)
        if _needs_kernel(result, aval, avals_in)
    )
    return Computation(tuple(Buffer(aval.size, aval.dtype) for aval in avals_in), outputs), results


def _needs_kernel(result: Tensor, aval: Aval, avals_in: Sequence[Aval]) -> bool:
    is_operand = isinstance(result, Input) and avals_in[result.position].dtype == aval.dtype
    return aval.size > 0 and not is_operand


def _through_wgsl(
    name: str,
    body: ClosedJaxpr,
    translator: Translator,
    ctx: mlir.LoweringRuleContext,
    options: Options,
) -> ArrayFunction:
    callback = callback_for(ctx, name)
    avals_out: Sequence[Aval] = body.out_avals
    computation, results = to_computation(body, translator)
    run = _compile(name, computation, options, callback) if computation.outputs else lambda _: []

    def function(*operands: jax.Array) -> list[jax.Array]:
        computed = iter(run(operands))
        arrays = []
        for result, aval in zip(results, avals_out, strict=True):
            if _needs_kernel(result, aval, body.in_avals):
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
    name: str, computation: Computation, options: Options, callback: Callback
) -> Callable[[Sequence[jax.Array]], Sequence[jax.Array]]:
    call = Call(name, computation, open_device(options.adapter), options.memory_limit)
    types = [jax.ShapeDtypeStruct(tensor.shape, dtype) for tensor, dtype in computation.outputs]
    return lambda operands: callback(call, types, [operands[k] for k in call.inputs])
