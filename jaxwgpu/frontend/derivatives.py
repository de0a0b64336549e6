"""Turn JAX's `jvp` and `linear_transpose` of a function into a primitive's rules."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.interpreters import ad

ArrayFunction = Callable[..., Sequence[Any]]
Stage = Callable[[ArrayFunction, Sequence[Any]], Sequence[Any]]
"""Calls a function on some operands, and so decides where the derivative runs."""
Positions = tuple[int, ...]

# JAX caches a trace by its function's identity, and a compilation by its jaxpr's. A function made
# anew for each derivative would therefore compile on every eager call.
same_function = functools.lru_cache(maxsize=1024)


def inline(function: ArrayFunction, operands: Sequence[Any]) -> Sequence[Any]:
    return function(*operands)


def push_forward(
    function: ArrayFunction,
    primals: Sequence[Any],
    tangents: Sequence[Any],
    results: Sequence[Any],
    stage: Stage,
) -> list[Any]:
    """The tangents of `results`, which are `function(*primals)`."""
    moving = [k for k, tangent in enumerate(tangents) if type(tangent) is not ad.Zero]
    avals = [jax.typeof(result).to_tangent_aval() for result in results]
    zeros = [ad.Zero(aval) for aval in avals]
    inexact = [k for k, aval in enumerate(avals) if aval.dtype != jax.dtypes.float0]
    if not moving or not inexact:
        return zeros

    tangents_of = _tangent_function(function, tuple(moving), tuple(inexact))
    return _replaced(zeros, inexact, stage(tangents_of, [*primals, *(tangents[k] for k in moving)]))


@same_function
def _tangent_function(
    function: ArrayFunction, moving: Positions, inexact: Positions
) -> ArrayFunction:
    def tangents_of(*operands: Any) -> Sequence[Any]:
        at, directions = operands[: -len(moving)], operands[-len(moving) :]
        of_moving = _restricted(function, at, moving, inexact)
        return jax.jvp(of_moving, tuple(at[k] for k in moving), directions)[1]

    return tangents_of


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
