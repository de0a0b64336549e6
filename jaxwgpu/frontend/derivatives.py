"""Turn JAX's `jvp` and `linear_transpose` of a function into a primitive's rules."""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.api_util import debug_info
from jax.core import eval_jaxpr
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun
from jax.extend.linear_util import wrap_init
from jax.interpreters import ad, partial_eval

from jaxwgpu.frontend.caches import cached_while_alive, same_function

ArrayFunction = Callable[..., Sequence[Any]]
Stage = Callable[[ArrayFunction, Sequence[Any]], Sequence[Any]]
"""Calls a function on some operands, and so decides where the derivative runs."""
Positions = tuple[int, ...]


@cached_while_alive
def as_function(body: ClosedJaxpr) -> ArrayFunction:
    """`body` as a function. It is the same each time, and works while the caller keeps `body`."""
    return jaxpr_as_fun(weakref.proxy(body))


def inline(function: ArrayFunction, operands: Sequence[Any]) -> Sequence[Any]:
    return function(*operands)


def moving_operands(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Positions, list[Any]]:
    """Which primals have a tangent, and the operands for `with_tangents`."""
    moving = tuple(k for k, tangent in enumerate(tangents) if type(tangent) is not ad.Zero)
    return moving, [*primals, *(tangents[k] for k in moving)]


@same_function
def with_tangents(
    function: ArrayFunction, moving: Positions, results: Positions, tangents: Positions
) -> ArrayFunction:
    """A function of operands and `moving` tangents that gives `results`, then `tangents`."""

    def both(*operands: Any) -> Sequence[Any]:
        at, directions = operands[: -len(moving)], operands[-len(moving) :]
        of_moving = _restricted(function, at, moving, results + tangents)
        values, changes = jax.jvp(of_moving, tuple(at[k] for k in moving), directions)
        return [*values[: len(results)], *changes[len(results) :]]

    return both


def apart_from_tangents(
    function: ArrayFunction, count: int, operands: Sequence[Any]
) -> ArrayFunction:
    """`function`, such that pruning frees its results of its last `count` operands, if it can.

    JAX 0.10 cannot prune a `while`, so values that share one with tangents would seem to need
    them, and reverse mode would fail. Its partial evaluation can split the loop in two.
    """
    traced = jax.make_jaxpr(function)(*operands)
    _, used = partial_eval.dce_jaxpr(traced.jaxpr, True)
    return _in_two_steps(function, count) if any(used[-count:]) else function


@same_function
def _in_two_steps(function: ArrayFunction, count: int) -> ArrayFunction:
    def split(*operands: Any) -> list[Any]:
        early, late = operands[:-count], operands[-count:]
        of_late = functools.partial(function, *early)
        rest, results, residuals = partial_eval.trace_to_jaxpr_nounits(
            wrap_init(of_late, debug_info=debug_info("fuse", of_late, late, {})),
            [partial_eval.PartialVal.unknown(jax.typeof(x)) for x in late],
        )
        later = iter(eval_jaxpr(rest, residuals, *late))
        return [x.get_known() if x.is_known() else next(later) for x in results]

    return split


def differentiable(avals: Sequence[Any]) -> Positions:
    """The positions of the types that can have a tangent."""
    return tuple(k for k, x in enumerate(avals) if x.to_tangent_aval().dtype != jax.dtypes.float0)


def push_forward(
    function: ArrayFunction,
    primals: Sequence[Any],
    tangents: Sequence[Any],
    results: Sequence[Any],
    stage: Stage,
    changing: Positions | None = None,
) -> list[Any]:
    """The tangents of `results`, which are `function(*primals)`. Only those `changing` have one."""
    moving, operands = moving_operands(primals, tangents)
    avals = [jax.typeof(result) for result in results]
    zeros = [ad.Zero(aval.to_tangent_aval()) for aval in avals]
    changing = differentiable(avals) if changing is None else changing
    if not moving or not changing:
        return zeros
    tangents_of = with_tangents(function, moving, (), changing)
    return _replaced(zeros, changing, stage(tangents_of, operands))


def pull_back(
    function: ArrayFunction, operands: Sequence[Any], cotangents: Sequence[Any], stage: Stage
) -> list[Any]:
    """Transpose `function`, which is linear in those of `operands` that are undefined."""
    linear = [k for k, operand in enumerate(operands) if ad.is_undefined_primal(operand)]
    known = [k for k in range(len(operands)) if k not in linear]
    live = [k for k, cotangent in enumerate(cotangents) if type(cotangent) is not ad.Zero]
    if not live:
        return [None] * len(operands)

    avals = tuple(operands[k].aval for k in linear)
    cotangents_of = _cotangent_function(function, tuple(known), tuple(linear), avals, tuple(live))
    values = [*(operands[k] for k in known), *(cotangents[k] for k in live)]
    return _replaced([None] * len(operands), linear, stage(cotangents_of, values))


@same_function
def _cotangent_function(
    function: ArrayFunction, known: Positions, linear: Positions, avals: Any, live: Positions
) -> ArrayFunction:
    def cotangents_of(*values: Any) -> Sequence[Any]:
        fixed = _replaced([None] * len(known + linear), known, values[: len(known)])
        of_linear = _restricted(function, fixed, linear, live)
        return jax.linear_transpose(of_linear, *avals)(list(values[len(known) :]))

    return cotangents_of


def _restricted(
    function: ArrayFunction, operands: Sequence[Any], inputs: Sequence[int], outputs: Sequence[int]
) -> ArrayFunction:
    """`function` of only some of its operands, giving only some of its results."""

    def restricted(*values: Any) -> list[Any]:
        results = function(*_replaced(operands, inputs, values))
        return [results[k] for k in outputs]

    return restricted


def _replaced(items: Sequence[Any], positions: Sequence[int], values: Sequence[Any]) -> list[Any]:
    changes = dict(zip(positions, values, strict=True))
    return [changes.get(k, item) for k, item in enumerate(items)]
