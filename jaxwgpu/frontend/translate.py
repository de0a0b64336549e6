"""Translate a jaxpr to tensors, one equation at a time.

Broadcasts are put off: a tensor keeps size 1 along dimensions in which it does not change,
until a rule needs its full shape. Arithmetic on halves stays in float32; only an explicit
conversion rounds.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.bodies import called_body
from jaxwgpu.frontend.rules import rule_of
from jaxwgpu.frontend.rules.common import dtype_of, is_key, shape_of
from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.tensors import Tensor, constant


def translate_equation(eqn: JaxprEqn, *args: Tensor) -> Sequence[Tensor]:
    """The results of one equation, by its rule or from the body that it calls."""
    if (body := called_body(eqn)) is not None:
        return translate(body, *args)
    if eqn.params.get("reduction_order") is not None:
        raise UnsupportedError("jaxwgpu has no kernel for a reduction with `reduction_order`.")
    results = rule_of(eqn).translate(eqn, *args)
    return [results] if isinstance(results, Tensor) else results


def translate(
    closed: ClosedJaxpr,
    *arguments: Tensor,
    each: Callable[..., Sequence[Tensor]] = translate_equation,
) -> list[Tensor]:
    """The results of a jaxpr, with `each` translating its equations."""
    jaxpr = closed.jaxpr
    values: dict[Any, Tensor] = dict(zip(jaxpr.invars, arguments, strict=True))
    values.update(zip(jaxpr.constvars, map(scalar, jaxpr.constvars, closed.consts), strict=True))

    def read(atom: Any) -> Tensor:
        return scalar(atom, atom.val) if isinstance(atom, Literal) else values[atom]

    for eqn in jaxpr.eqns:
        for var, result in zip(eqn.outvars, each(eqn, *map(read, eqn.invars)), strict=True):
            leading = (1,) * (len(shape_of(var)) - len(result.shape))
            values[var] = result.reshape(leading + result.shape)
    return [read(atom) for atom in jaxpr.outvars]


def scalar(atom: Any, value: object) -> Tensor:
    if shape_of(atom) or is_key(atom.aval):
        raise UnsupportedError("jaxwgpu has no kernel for a function that closes over an array.")
    return constant(np.asarray(value, dtype_of(atom)), register_dtype(dtype_of(atom)), opaque=True)
