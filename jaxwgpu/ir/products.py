"""Products of floats that XLA does not take literally, and that programs therefore rely on.

    loss * mask        select(mask, loss, 0), so a NaN under a false mask is hidden
    mass * r ** -3     mass / r ** 3, so a reciprocal that is too small for a float loses nothing

A user's equations are read so too. The formulas of the named functions are not.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.maths import known_value
from jaxwgpu.ir.quotients import reciprocal_scale
from jaxwgpu.ir.tensors import Elementwise, Reshape, Tensor, View, apply, fence, select, unfenced

Rearrange = Callable[[Tensor], Tensor]

# For each op, the operand that leaves the other one as it is.
NEUTRAL = {"mul": 1, "div": 1, "add": 0, "sub": 0}


def multiply(x: Tensor, y: Tensor) -> Tensor:
    """`x * y` as XLA computes it, where either may be a mask or a reciprocal."""
    if (masked := masked_product(x, y)) is not None:
        return masked
    for factor, other in ((y, x), (x, y)):
        if (product := _times_reciprocal(other, factor)) is not None:
            return product
    return x * y


def masked_product(x: Tensor, y: Tensor) -> Tensor | None:
    """`x * y` as a choice, if either is a cast of booleans. As in XLA, a mask that is broadcast
    along the other operand hides nothing, and neither does one in bfloat16."""
    for mask, other in ((y, x), (x, y)):
        flags = _flags_of(mask) if mask.dtype.kind in "fc" else None
        if flags is None or ((known := known_value(other)) is not None and np.isfinite(known)):
            continue
        if (chosen := select(flags, other, 0)).size == flags.size:
            return chosen
    return None


def _behind_views(x: Tensor) -> tuple[Tensor, Rearrange]:
    """The tensor under the views and reshapes of `x`, and a function that applies them again."""
    views: list[View | Reshape] = []
    while isinstance(x := unfenced(x), View | Reshape):
        views.append(x)
        x = x.source

    def rearrange(source: Tensor) -> Tensor:
        for view in reversed(views):
            source = replace(view, source=source, dtype=source.dtype)
        return source

    return x, rearrange


def _flags_of(mask: Tensor) -> Tensor | None:
    """The booleans that `mask` is a cast of, if it is one."""
    core, rearrange = _behind_views(mask)
    if core.dtype.kind == "b":
        return rearrange(core)
    if not isinstance(core, Elementwise) or (inner := _unchanged_operand(core)) is None:
        return None
    flags = _flags_of(inner)
    return None if flags is None else rearrange(flags.broadcast_to(core.shape))


def _unchanged_operand(x: Elementwise) -> Tensor | None:
    """The operand whose zeros and ones `x` only passes on."""
    first, *others = x.args
    if x.op == "as_float16" or (x.op == "convert" and first.dtype.kind == "b"):
        return first
    if x.op not in (*NEUTRAL, "complex") or x.size != first.size * others[0].size:
        return None
    orders = [x.args, x.args[::-1]] if x.op in ("mul", "add") else [x.args]
    neutral = NEUTRAL.get(x.op, 0)
    return next((kept for kept, other in orders if known_value(other) == neutral), None)


def _times_reciprocal(x: Tensor, factor: Tensor) -> Tensor | None:
    """`x * factor`, if that is `1 / d`. Where it would be subnormal, both get a power of two."""
    core, rearrange = _behind_views(factor)
    if not isinstance(core, Elementwise) or core.op not in ("div", "reciprocal"):
        return None
    *ones, divisor = core.args
    is_reciprocal = core.dtype.kind == "f" and all(known_value(one) == 1 for one in ones)
    if not is_reciprocal or known_value(divisor) is not None:
        return None
    scale = reciprocal_scale(divisor).broadcast_to(core.shape)
    reciprocal = fence(apply(core.op, *ones, fence(divisor * scale)))
    return fence(x * rearrange(reciprocal)) * rearrange(scale)
