"""Lower an equation to one host callback that runs WGSL, or to XLA where the options say so."""

import atexit
import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun
from jax.interpreters import mlir

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.fallback import permit_fallback
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.rule import Aval
from jaxwgpu.frontend.translate import translate
from jaxwgpu.ir.casts import before_store
from jaxwgpu.ir.nodes import Buffer
from jaxwgpu.ir.tensors import Computation, Input, Tensor, argument
from jaxwgpu.runtime.call import Call
from jaxwgpu.runtime.device import open_device

Translator = Callable[..., Sequence[Tensor]]
"""Takes a jaxpr, then its arguments."""

# On these, a callback gets copies of its operands. Others have no callbacks that we know of.
_COPYING_PLATFORMS = ("cuda", "rocm", "gpu", "tpu")


def lower(
    ctx: mlir.LoweringRuleContext,
    operands: Sequence[Any],
    name: str,
    body: ClosedJaxpr,
    options: Options,
) -> Any:
    function = as_callback(name, body, translate, ctx.module_context.platforms, options)
    return mlir.lower_fun(function, multiple_results=True)(ctx, *operands)


def as_callback(
    name: str, body: ClosedJaxpr, translator: Translator, platforms: Sequence[str], options: Options
) -> ArrayFunction:
    if options.backend == "wgpu":
        try:
            return _through_wgsl(name, body, translator, platforms, options)
        except UnsupportedError as cause:
            permit_fallback(cause, options)
    return jaxpr_as_fun(body)


def stage(body: ClosedJaxpr, translator: Translator) -> tuple[Computation, Sequence[Tensor]]:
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
    name: str, body: ClosedJaxpr, translator: Translator, platforms: Sequence[str], options: Options
) -> ArrayFunction:
    callback = _callback_for(platforms)
    avals_out: Sequence[Aval] = body.out_avals
    computation, results = stage(body, translator)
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


Callback = Callable[[Call, Sequence[jax.ShapeDtypeStruct], Sequence[jax.Array]], Any]


def _compile(
    name: str, computation: Computation, options: Options, callback: Callback
) -> Callable[[Sequence[jax.Array]], Sequence[jax.Array]]:
    call = Call(name, computation, open_device(options.adapter), options.memory_limit)
    _wait_at_exit()
    types = [jax.ShapeDtypeStruct(tensor.shape, dtype) for tensor, dtype in computation.outputs]
    return lambda operands: callback(call, types, [operands[k] for k in call.inputs])


def _callback_for(platforms: Sequence[str]) -> Callback:
    if tuple(platforms) == ("cpu",):
        return _in_place_callback
    if len(platforms) == 1 and platforms[0] in _COPYING_PLATFORMS:
        return _copying_callback
    raise UnsupportedError(
        f"JAX cannot call back to the host from the platform {', '.join(platforms)}. "
        "Set JAX_PLATFORMS=cpu to use jaxwgpu's kernels."
    )


def _in_place_callback(
    call: Call, types: Sequence[jax.ShapeDtypeStruct], operands: Sequence[jax.Array]
) -> Any:
    def run(_: object, outputs: Sequence[object], *inputs: object) -> None:
        call([np.asarray(x) for x in inputs], [np.asarray(x) for x in outputs])

    return buffer_callback(run, types)(*operands)


def _copying_callback(
    call: Call, types: Sequence[jax.ShapeDtypeStruct], operands: Sequence[jax.Array]
) -> Any:
    def run(*inputs: object) -> list[np.ndarray]:
        outputs = [np.empty(output.shape, output.dtype) for output in types]
        call([np.asarray(x, order="C") for x in inputs], outputs)
        return outputs

    return jax.pure_callback(run, types, *operands)


@functools.cache
def _wait_at_exit() -> None:
    """Python aborts if a callback is still pending when it finalises."""

    @atexit.register
    def _() -> None:
        for array in jax.live_arrays("cpu"):
            with contextlib.suppress(Exception):  # A failed result is its owner's to read.
                array.block_until_ready()
