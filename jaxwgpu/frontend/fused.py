"""`fused_p`, which runs a whole jaxpr in one callback, and the derivatives staged through it.

Its rules transform the body with JAX itself and bind the result again, so the kernels need no
derivative rules. A tangent recomputes what it needs from the operands: a second pass on the GPU
costs far less than a residual's trip over the bus.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
from jax.core import eval_jaxpr
from jax.extend.core import Jaxpr, Primitive
from jax.interpreters import ad, batching, mlir, partial_eval, xla

from jaxwgpu.frontend.lowering import ArrayFunction, Aval, lower
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.translate import translate

fused_p = Primitive("jaxwgpu_fused")
fused_p.multiple_results = True


def call_fused(function: ArrayFunction, operands: Sequence[Any], options: Options) -> list[Any]:
    """`function(*operands)` in one callback, which is not given operands that it does not use."""
    closed = jax.make_jaxpr(function)(*operands)
    if closed.consts:
        return call_fused(
            functools.partial(_with_consts, closed), [*closed.consts, *operands], options
        )
    body, used = partial_eval.dce_jaxpr(closed.jaxpr, [True] * len(closed.out_avals))
    needed = [operand for operand, is_used in zip(operands, used, strict=True) if is_used]
    return fused_p.bind(*needed, body=body, options=options)


def _with_consts(closed: Any, *operands: Any) -> Sequence[Any]:
    count = len(closed.consts)
    return eval_jaxpr(closed.jaxpr, operands[:count], *operands[count:])


def fused_tangents(
    function: ArrayFunction,
    primals: Sequence[Any],
    tangents: Sequence[Any],
    results: Sequence[Any],
    options: Options,
) -> list[Any]:
    """The tangents of `results`, which are `function(*primals)`."""
    moving = [k for k, tangent in enumerate(tangents) if type(tangent) is not ad.Zero]
    avals = [jax.typeof(result).to_tangent_aval() for result in results]
    zeros = [ad.Zero(aval) for aval in avals]
    inexact = [k for k, aval in enumerate(avals) if aval.dtype != jax.dtypes.float0]
    if not moving or not inexact:
        return zeros

    def push_forward(*operands: Any) -> Sequence[Any]:
        at, directions = operands[: len(primals)], operands[len(primals) :]

        def of_moving(*values: Any) -> list[Any]:
            outputs = function(*_replaced(at, moving, values))
            return [outputs[k] for k in inexact]

        return jax.jvp(of_moving, tuple(at[k] for k in moving), directions)[1]

    operands = [*primals, *(tangents[k] for k in moving)]
    return _replaced(zeros, inexact, call_fused(push_forward, operands, options))


def fused_cotangents(
    function: ArrayFunction, operands: Sequence[Any], cotangents: Sequence[Any], options: Options
) -> list[Any]:
    """Transpose `function`, which is linear in those of `operands` that are undefined."""
    linear = [k for k, operand in enumerate(operands) if ad.is_undefined_primal(operand)]
    known = [k for k in range(len(operands)) if k not in linear]
    live = [k for k, cotangent in enumerate(cotangents) if type(cotangent) is not ad.Zero]
    if not live:
        return [None] * len(operands)

    def pull_back(*values: Any) -> Sequence[Any]:
        fixed = _replaced(operands, known, values[: len(known)])

        def of_linear(*inputs: Any) -> list[Any]:
            outputs = function(*_replaced(fixed, linear, inputs))
            return [outputs[k] for k in live]

        avals = [operands[k].aval for k in linear]
        return jax.linear_transpose(of_linear, *avals)(list(values[len(known) :]))

    values = [*(operands[k] for k in known), *(cotangents[k] for k in live)]
    return _replaced([None] * len(operands), linear, call_fused(pull_back, values, options))


def _replaced(items: Sequence[Any], positions: Sequence[int], values: Sequence[Any]) -> list[Any]:
    changes = dict(zip(positions, values, strict=True))
    return [changes.get(k, item) for k, item in enumerate(items)]


def _as_function(body: Jaxpr) -> ArrayFunction:
    return functools.partial(eval_jaxpr, body, ())


def _fused_abstract_eval(*_: Aval, body: Jaxpr, options: Options) -> list[Aval]:
    return [atom.aval for atom in body.outvars]


def _fused_lowering(ctx: Any, *operands: Any, body: Jaxpr, options: Options) -> Any:
    on_tensors = functools.partial(translate, body)
    return lower(ctx, operands, "derivative", on_tensors, _as_function(body), options)


def _fused_jvp(primals: Any, tangents: Any, *, body: Jaxpr, options: Options) -> tuple[Any, Any]:
    results = fused_p.bind(*primals, body=body, options=options)
    return results, fused_tangents(_as_function(body), primals, tangents, results, options)


def _fused_transpose(cotangents: Any, *operands: Any, body: Jaxpr, options: Options) -> list[Any]:
    return fused_cotangents(_as_function(body), operands, cotangents, options)


def _fused_batch(operands: Any, dims: Any, *, body: Jaxpr, options: Options) -> tuple[Any, Any]:
    results = call_fused(jax.vmap(_as_function(body), in_axes=tuple(dims)), operands, options)
    return results, [0] * len(results)


fused_p.def_impl(functools.partial(xla.apply_primitive, fused_p))
fused_p.def_abstract_eval(_fused_abstract_eval)
mlir.register_lowering(fused_p, _fused_lowering)
ad.primitive_jvps[fused_p] = _fused_jvp
ad.primitive_transposes[fused_p] = _fused_transpose
batching.primitive_batchers[fused_p] = _fused_batch
