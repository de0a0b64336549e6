"""Say what becomes of an equation of ours, in the one place that XLA and `explain` both read.

It expands to ordinary JAX code in which two more primitives stand, each for a body:

    jaxwgpu_fused[exp, reduce_sum, fft, reduce_max]   ->  jaxwgpu_callback[exp, reduce_sum]
                                                          fft
                                                          jaxwgpu_callback[reduce_max]

A `callback_p` runs its body in WGSL. A `fallback_p` leaves it to XLA, and says why. Nothing
transforms an expansion, so neither needs any rule but its lowering. A region comes here by way of
`offload/choice.py`.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, JaxprEqn, Primitive, jaxpr_as_fun
from jax.interpreters import mlir

from jaxwgpu.errors import TooLargeError, UnsupportedError
from jaxwgpu.frontend.bodies import CONTROL_FLOW, closed, holds_reduction
from jaxwgpu.frontend.callbacks import Callback, callback_for
from jaxwgpu.frontend.derivatives import ArrayFunction
from jaxwgpu.frontend.flatten import Flat, assemble, flatten, variables
from jaxwgpu.frontend.options import Options, permit_fallback
from jaxwgpu.frontend.regions.find import (
    Fusing,
    find_parts,
    is_control,
    obstacle,
    reason_within,
    register_dtypes,
)
from jaxwgpu.frontend.regions.partition import Part, Runner, run_parts
from jaxwgpu.frontend.regions.rounding import translate_region
from jaxwgpu.frontend.regions.wide import size_of
from jaxwgpu.frontend.rules.common import Aval, dtype_of, is_key, shape_of
from jaxwgpu.frontend.rules.control import Translator
from jaxwgpu.frontend.rules.indexing import GATHERS
from jaxwgpu.frontend.rules.ordering import ORDERINGS
from jaxwgpu.frontend.rules.randomness import wrap
from jaxwgpu.frontend.rules.running import CUMULATIVE, WINDOWS
from jaxwgpu.frontend.rules.scatters import SCATTERS
from jaxwgpu.frontend.sharding.shards import has_shards, shard_by_shard
from jaxwgpu.frontend.tickets import tickets_of
from jaxwgpu.frontend.translate import translate
from jaxwgpu.ir.casts import before_store
from jaxwgpu.ir.nodes import Buffer
from jaxwgpu.ir.tensors import Computation, Input, Tensor, argument
from jaxwgpu.runtime.call import Call
from jaxwgpu.runtime.device import open_device
from jaxwgpu.runtime.planner import PIECES_IN_MEMORY, Planner

REGION = "region"
"""The name of a user's code. Any other body is a formula of our own."""
XLA_BACKEND = 'the backend is "xla"'
# A piece may hold this much for each entry of a table: several copies of a sum's digits.
MAX_ENTRY_BYTES = 256
EXPANSIONS: dict[Primitive, ArrayFunction] = {}
"""Each takes an equation's operands and parameters, and is traced."""

callback_p, fallback_p = Primitive("jaxwgpu_callback"), Primitive("jaxwgpu_fallback")


def lower_by(primitive: Primitive, expansion: ArrayFunction) -> None:
    EXPANSIONS[primitive] = expansion
    _register(primitive, mlir.lower_fun(expansion, multiple_results=True))


def _register(primitive: Primitive, lowering: Any) -> None:
    mlir.register_lowering(primitive, lowering)
    primitive.is_high = lambda *_, **__: False  # We open the `HIGH_CALL`s in its body ourselves.


def final_parts(
    body: ClosedJaxpr, options: Options, fusing: Fusing, *, slices_on_host: bool
) -> tuple[Flat, list[Part]]:
    """Partition a user's code again, for the adapter."""

    def fuses(eqn: JaxprEqn) -> bool:
        return not (obstacle(eqn, options) or lacking_dtype(eqn, options))

    def surely_fits(eqn: JaxprEqn) -> bool:
        return fuses(eqn) and not large_table(eqn, options)

    how = dict(is_final=True, slices_on_host=slices_on_host)
    flat, parts = find_parts(body, options, fuses, fusing, **how)
    if not all(_tables_fit(part.body, options) for part in parts if part.is_region):
        flat, parts = find_parts(body, options, surely_fits, fusing, **how)
    return flat, [part if part.is_region else _with_fallbacks(part.body, options) for part in parts]


def planner_of(region: ClosedJaxpr, options: Options) -> Planner | None:
    """None if it takes no arithmetic."""
    computation, _ = to_computation(region, translate_region)
    device = open_device(options.adapter)
    return Planner("It", computation, device, options.memory_limit) if computation.outputs else None


def lacking_dtype(eqn: JaxprEqn, options: Options) -> str | None:
    """Why this adapter cannot run an equation that has a kernel, if it cannot."""
    if is_control(eqn) and (inner := reason_within(eqn, options, lacking_dtype)):
        return inner
    try:
        open_device(options.adapter).require_dtypes(register_dtypes(eqn))
    except UnsupportedError as cause:
        return str(cause)
    return None


def large_table(eqn: JaxprEqn, options: Options) -> str | None:
    """Why indexing may not fit the adapter, if it may not. Each piece of a stream holds a table."""
    if is_control(eqn):
        return reason_within(eqn, options, large_table)
    if eqn.primitive.name not in GATHERS | SCATTERS | ORDERINGS | WINDOWS | CUMULATIVE:
        return None
    binding = open_device(options.adapter).target.binding_bytes
    room = min(binding, (options.memory_limit or math.inf) / PIECES_IN_MEMORY)
    if size_of(eqn.invars[0]) * MAX_ENTRY_BYTES <= room:
        return None
    return "it needs at once an array too large for a binding, or for `memory_limit`"


def _tables_fit(body: ClosedJaxpr, options: Options) -> bool:
    if any(large_table(eqn, options) for eqn in body.jaxpr.eqns):
        try:
            planner_of(body, options)
        except (TooLargeError, UnsupportedError):
            return False
    return True


def _with_fallbacks(body: ClosedJaxpr, options: Options) -> Part:
    """XLA's part, in which a reduction that only the adapter keeps there follows the policy."""

    def marked(eqn: JaxprEqn) -> JaxprEqn:
        is_reduction = holds_reduction(eqn) and eqn.primitive.name not in (*SCATTERS, *CONTROL_FLOW)
        has_kernel = is_reduction and not obstacle(eqn, options)
        if not (cause := has_kernel and lacking_dtype(eqn, options)):
            return eqn
        invars = list(dict.fromkeys(variables(eqn.invars)))
        own = closed(assemble(body.jaxpr, invars, [eqn], eqn.outvars))
        params = dict(name=eqn.primitive.name, body=own, options=options, cause=cause)
        return eqn.replace(primitive=fallback_p, invars=[*invars], params=params)

    return Part(closed(body.jaxpr.replace(eqns=list(map(marked, body.jaxpr.eqns)))), False)


def expand(
    name: str, body: ClosedJaxpr, operands: Sequence[Any], options: Options
) -> Sequence[Any]:
    """One callback or, with sharded arrays, each device's callbacks between collectives."""
    how: dict[str, Any] = dict(name=name, options=options)
    if any(map(is_key, (*body.in_avals, *body.out_avals))):
        return _with_keys_as_words(functools.partial(expand, name, options=options), body, operands)

    def callback(body: ClosedJaxpr, operands: Sequence[Any], **whole: Any) -> Sequence[Any]:
        translator = functools.partial(translate_region, **whole) if name == REGION else translate
        return callback_p.bind(*operands, body=body, translator=translator, **how)

    def on_each_device(flat: Flat, parts: list[Part], shards: Sequence[Any]) -> list[Any]:
        # Callbacks that recompute a value must agree on how they round it.
        return run_parts(flat, parts, functools.partial(callback, whole=flat.jaxpr), shards)

    if options.backend == "xla":
        return fallback_p.bind(*operands, body=body, cause=XLA_BACKEND, **how)
    if not has_shards(body):
        return callback(body, operands)
    try:
        mapped = shard_by_shard(body, on_each_device)
    except UnsupportedError as cause:
        return fallback_p.bind(*operands, body=body, cause=str(cause), **how)
    return mapped(*operands)


def _with_keys_as_words(run: Runner, body: ClosedJaxpr, operands: Sequence[Any]) -> list[Any]:
    """A callback takes and gives only numbers."""

    def as_words(arrays: Sequence[Any]) -> list[Any]:
        return [jax.random.key_data(x) if is_key(x) else x for x in arrays]

    def as_typed(arrays: Sequence[Any], avals: Sequence[Aval]) -> list[Any]:
        return [wrap(x) if is_key(aval) else x for x, aval in zip(arrays, avals, strict=True)]

    def of_words(*words: Any) -> list[Any]:
        return as_words(jaxpr_as_fun(body)(*as_typed(words, body.in_avals)))

    words = as_words(operands)
    jaxpr, consts = flatten(jax.make_jaxpr(of_words)(*words), lambda _: None)
    return as_typed(run(closed(jaxpr), [*consts, *words]), body.out_avals)


def _lower_fallback(
    ctx: Any, *operands: Any, name: str, body: ClosedJaxpr, options: Options, cause: str
) -> Any:
    if cause != XLA_BACKEND:
        permit_fallback(UnsupportedError(cause), options)
    return mlir.lower_fun(jaxpr_as_fun(body), multiple_results=True)(ctx, *operands)


def _lower_callback(
    ctx: Any, *operands: Any, name: str, body: ClosedJaxpr, options: Options, translator: Translator
) -> Any:
    name = f"a region of {_jitted_name(ctx)}" if name == REGION else name
    try:
        function = _through_wgsl(name, body, translator, ctx, options)
    except UnsupportedError as cause:
        permit_fallback(cause, options)
        function = jaxpr_as_fun(body)
    return mlir.lower_fun(function, multiple_results=True)(ctx, *operands)


for _primitive, _lowering in [(callback_p, _lower_callback), (fallback_p, _lower_fallback)]:
    _primitive.multiple_results = True
    _primitive.def_abstract_eval(lambda *_, body, **__: body.out_avals)
    _register(_primitive, _lowering)


def _jitted_name(ctx: Any) -> str:
    """That of the outermost jitted function, as XLA spells it."""
    name = ctx.module_context.module.operation.attributes["sym_name"].value.removeprefix("jit_")
    return "<lambda>" if name.rstrip("_") == "_lambda" else name


def to_computation(
    body: ClosedJaxpr, translator: Translator
) -> tuple[Computation, Sequence[Tensor]]:
    """The work for the GPU, and the results. Those that take no arithmetic are not in the work.

    A result has size 1 along dimensions in which its values do not change.
    """
    avals_in, avals_out = (
        [jax.ShapeDtypeStruct(shape_of(atom), dtype_of(atom)) for atom in atoms]
        for atoms in (body.jaxpr.invars, body.jaxpr.outvars)
    )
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
    tickets = tickets_of(body.jaxpr)
    run = (
        _compile(name, computation, options, callback, tickets)
        if computation.outputs
        else lambda _: []
    )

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
    name: str,
    computation: Computation,
    options: Options,
    callback: Callback,
    tickets: Mapping[int, int],
) -> Callable[[Sequence[jax.Array]], Sequence[jax.Array]]:
    call = Call(name, computation, open_device(options.adapter), options.memory_limit, tickets)
    types = [jax.ShapeDtypeStruct(tensor.shape, dtype) for tensor, dtype in computation.outputs]
    return lambda operands: callback(call, types, [operands[k] for k in call.operands])
