"""`fused_p`, which runs a whole jaxpr in one callback. Derivatives are staged through it.

Its rules transform the body with JAX itself and bind the result again, so the kernels need no
derivative rules. A tangent recomputes what it needs from the operands: a second pass on the GPU
costs far less than a residual's trip over the bus.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
from jax.core import eval_jaxpr
from jax.extend.core import ClosedJaxpr, Jaxpr, Primitive
from jax.interpreters import ad, batching, mlir, partial_eval, xla

from jaxwgpu.frontend.derivatives import (
    ArrayFunction,
    Stage,
    pull_back,
    push_forward,
    same_function,
)
from jaxwgpu.frontend.lowering import Aval, lower
from jaxwgpu.frontend.options import Options

fused_p = Primitive("jaxwgpu_fused")
fused_p.multiple_results = True


@same_function
def fused(options: Options) -> Stage:
    """Calls a function in one callback, which is not given the operands that it does not use."""

    def stage(function: ArrayFunction, operands: Sequence[Any]) -> Sequence[Any]:
        closed = jax.make_jaxpr(function)(*operands)
        if count := len(closed.consts):
            return stage(
                lambda *values: eval_jaxpr(closed.jaxpr, values[:count], *values[count:]),
                [*closed.consts, *operands],
            )
        body, used = partial_eval.dce_jaxpr(closed.jaxpr, [True] * len(closed.out_avals))
        needed = [operand for operand, is_used in zip(operands, used, strict=True) if is_used]
        return fused_p.bind(*needed, body=body, options=options)

    return stage


@same_function
def _as_function(body: Jaxpr) -> ArrayFunction:
    return functools.partial(eval_jaxpr, body, ())


@same_function
def _batched(body: Jaxpr, dims: tuple[int | None, ...]) -> ArrayFunction:
    return jax.vmap(_as_function(body), in_axes=dims)


def _fused_abstract_eval(*_: Aval, body: Jaxpr, options: Options) -> list[Aval]:
    return [atom.aval for atom in body.outvars]


def _fused_lowering(ctx: Any, *operands: Any, body: Jaxpr, options: Options) -> Any:
    return lower(ctx, operands, "derivative", ClosedJaxpr(body, ()), options)


def _fused_jvp(primals: Any, tangents: Any, *, body: Jaxpr, options: Options) -> tuple[Any, Any]:
    results = fused_p.bind(*primals, body=body, options=options)
    return results, push_forward(_as_function(body), primals, tangents, results, fused(options))


def _fused_transpose(cotangents: Any, *operands: Any, body: Jaxpr, options: Options) -> list[Any]:
    return pull_back(_as_function(body), operands, cotangents, fused(options))


def _fused_batch(operands: Any, dims: Any, *, body: Jaxpr, options: Options) -> tuple[Any, Any]:
    results = fused(options)(_batched(body, tuple(dims)), operands)
    return results, [0] * len(results)


fused_p.def_impl(functools.partial(xla.apply_primitive, fused_p))
fused_p.def_abstract_eval(_fused_abstract_eval)
mlir.register_lowering(fused_p, _fused_lowering)
ad.primitive_jvps[fused_p] = _fused_jvp
ad.primitive_transposes[fused_p] = _fused_transpose
batching.primitive_batchers[fused_p] = _fused_batch
