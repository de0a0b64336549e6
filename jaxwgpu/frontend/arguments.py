"""Check and normalise the arguments of public functions."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.extend.core import concrete_or_error

Axis = int | Sequence[int] | None

# Where JAX has this enum, `inline=True` leaves the call in the jaxpr.
_INLINE = getattr(getattr(jax, "Inline", None), "JAX_EARLY", True)


def traced_once(*static: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """An inlined `jit`: eager calls skip Python after the first, and jaxprs show our primitive."""
    return functools.partial(jax.jit, static_argnames=static, inline=_INLINE)


@jax.tree_util.register_static
@dataclass(frozen=True)
class Fixed:
    """A number that passes through `jit` as itself, so that it need not cross the bus."""

    value: float


def fixed_if_python(number: Any) -> Any:
    return Fixed(number) if type(number) in (int, float) else number


def static_axis(axis: Any) -> int | tuple[int, ...] | None:
    """`axis` in a form that `jit` can hash."""
    if axis is None or type(axis) is int:
        return axis
    if isinstance(axis, Sequence) or getattr(axis, "ndim", 0) > 0:
        return tuple(map(_static_index, axis))
    return _static_index(axis)


def _static_index(value: Any) -> int:
    return concrete_or_error(operator.index, value, "An axis must be known while tracing.")


def reduced_axes(axis: int | tuple[int, ...] | None, rank: int) -> tuple[int, ...]:
    """Sorted and not negative. JAX has already refused any that are out of range or repeated."""
    if axis is None:
        return tuple(range(rank))
    return tuple(sorted(dim % rank for dim in ((axis,) if isinstance(axis, int) else axis)))


def result_type(counterpart: Callable[..., Any], *arrays: Any, **static: Any) -> Any:
    """Trace JAX's own function, which refuses bad input just as it would without jaxwgpu."""
    with np.errstate(invalid="ignore"):  # JAX's softmax of integers casts infinity to one.
        return jax.eval_shape(functools.partial(counterpart, **static), *arrays)
