"""The rules for loops and branches. Each body becomes a computation of its own."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.bodies import ScanBody
from jaxwgpu.frontend.rules.common import dtype_of, shape_of
from jaxwgpu.ir.casts import before_store, cast
from jaxwgpu.ir.dtypes import U32, register_dtype
from jaxwgpu.ir.nodes import Buffer
from jaxwgpu.ir.tensors import (
    Computation,
    Control,
    Outcome,
    Scan,
    Shape,
    Switch,
    Tensor,
    Until,
    apply,
    argument,
    is_literal,
    select,
)

Translator = Callable[..., Sequence[Tensor]]
"""Takes a jaxpr, then its arguments."""
Translated = tuple[Control, list[Shape]]
"""A loop or a branch, and the shapes of its results."""


def translate_control(
    eqn: JaxprEqn, args: Sequence[Tensor], translator: Translator
) -> list[Tensor]:
    rule = {"scan": _scan, "while": _while, "cond": _cond}[eqn.primitive.name]
    control, shapes = rule(eqn, args, translator)
    dtypes = (register_dtype(dtype_of(var)) for var in eqn.outvars)
    types = enumerate(zip(shapes, dtypes, strict=True))
    return [Outcome(shape, dtype, control, k) for k, (shape, dtype) in types]


def _inputs(
    args: Sequence[Tensor], atoms: Sequence[Any]
) -> tuple[list[Tensor], tuple[Buffer, ...]]:
    """The tensors that stand for `args` inside a body, and their buffers."""
    dtypes = list(map(dtype_of, atoms))
    inside = [x if is_literal(x) else argument(k, x.shape, dtypes[k]) for k, x in enumerate(args)]
    return inside, tuple(Buffer(x.size, dtype) for x, dtype in zip(args, dtypes, strict=True))


def _outputs(
    results: Sequence[Tensor], atoms: Sequence[Any]
) -> tuple[tuple[Tensor, np.dtype], ...]:
    dtypes = map(dtype_of, atoms)
    return tuple((before_store(x, dtype), dtype) for x, dtype in zip(results, dtypes, strict=True))


def _in_full(tensors: Sequence[Tensor], atoms: Sequence[Any]) -> list[Tensor]:
    """The carries, each with all its elements and none a literal, however they start."""
    pairs = zip(tensors, atoms, strict=False)
    full = (x.broadcast_to(shape_of(atom)) for x, atom in pairs)
    return [apply("keep", x) if is_literal(x) else x for x in full]


def _scan(eqn: JaxprEqn, args: Sequence[Tensor], translator: Translator) -> Translated:
    scan, length = ScanBody.of(eqn), eqn.params["length"]
    assert scan
    body, first, count = scan
    carries = _in_full(args[first:], eqn.outvars[:count])
    fixed, stacks = (*args[:first], *carries), args[first + count :]
    rows = [argument(0, x.shape[1:], x.dtype) for x in stacks]
    inside, inputs = _inputs([*fixed, *rows], eqn.invars)
    results = translator(body, *inside)
    results = [*_in_full(results, eqn.outvars[:count]), *results[count:]]
    bodies = (Computation(inputs, _outputs(results, eqn.outvars)),)
    loop = Scan((), U32, (*fixed, *stacks), bodies, first, count, length, eqn.params["reverse"])
    return loop, [x.shape if k < count else (length, *x.shape) for k, x in enumerate(results)]


def _while(eqn: JaxprEqn, args: Sequence[Tensor], translator: Translator) -> Translated:
    """Translate a `while`, whose condition `regions/control.py` has made a scalar."""
    middle = eqn.params["cond_nconsts"]
    first = middle + eqn.params["body_nconsts"]
    operands = (*args[:first], *_in_full(args[first:], eqn.outvars))
    inside, inputs = _inputs(operands, eqn.invars)
    (goes_on,) = translator(eqn.params["cond_jaxpr"], *inside[:middle], *inside[first:])
    test = Computation(inputs, ((cast(goes_on, U32), U32),))
    is_active = argument(len(inputs), (), U32) > 0
    stepped = translator(eqn.params["body_jaxpr"], *inside[middle:])
    results = [select(is_active, *both) for both in zip(stepped, inside[first:], strict=True)]
    body = Computation((*inputs, Buffer(1, U32)), _outputs(results, eqn.outvars))
    return Until((), U32, operands, (body, test), first), [x.shape for x in results]


def _cond(eqn: JaxprEqn, args: Sequence[Tensor], translator: Translator) -> Translated:
    (index, *operands), branches = args, eqn.params["branches"]
    inside, inputs = _inputs(operands, eqn.invars[1:])
    arms = [translator(branch, *inside) for branch in branches]
    shapes = [np.broadcast_shapes(*(x.shape for x in cases)) for cases in zip(*arms, strict=True)]
    bodies = tuple(
        Computation(inputs, _outputs(list(map(Tensor.broadcast_to, arm, shapes)), eqn.outvars))
        for arm in arms
    )
    number = apply("min", cast(index, U32), len(branches) - 1)
    return Switch((), U32, (*operands, number), bodies), shapes
