"""What the `jax.numpy` reductions share: the path to their primitive, and their elements."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes
from jaxwgpu.functions import arguments
from jaxwgpu.functions.arguments import Fixed, converted, widened

MaybeArray = jax.Array | None

_FIXED_KEYWORDS = ("dtype", "promote_integers", *arguments.XLA_KEYWORDS)


def call(operation: Operation, a: Any, axis: Any, out: Any, keepdims: Any, **keywords: Any) -> Any:
    """Call `operation` as the `jax.numpy` function of its name would be called."""
    arguments.refuse_out(out)
    given = {
        name: Fixed(value) if name in _FIXED_KEYWORDS else value
        for name, value in keywords.items()
        if value is not None
    }
    return _call(Fixed(operation), a, arguments.fixed_axis(axis), Fixed(bool(keepdims)), **given)


@arguments.traced_once
def _call(
    operation: Operation, a: Any, axis: Any, keepdims: bool, scale: Any = None, **keywords: Any
) -> jax.Array:
    def in_jax() -> jax.Array:
        counterpart = getattr(jnp, operation.name)
        return counterpart(arguments.times(scale, a), axis=axis, keepdims=keepdims, **keywords)

    like = arguments.result_type(in_jax)
    if unusual := arguments.unusual(axis, like, **keywords):
        return arguments.leave_to_jax(operation.name, unusual, in_jax)
    mean, wide = keywords.get("mean"), widened(like.dtype)
    if mean is not None and jax.typeof(mean).weak_type:
        mean = converted(mean, jnp.result_type(wide, mean))
    return operation(
        a,
        like=like,
        # As in JAX, a `where` of higher rank does not shift the axes.
        axes=arguments.reduced_axes(axis, arguments.broadcast_rank(a, scale, mean)),
        dtype=like.dtype,
        scale=arguments.scale_for(scale, a),
        where=keywords.get("where"),
        initial=converted(keywords.get("initial"), wide),
        mean=mean,
        ddof=converted(keywords["ddof"], real_dtype(wide)) if "ddof" in keywords else None,
    )


def real_dtype(dtype: np.dtype) -> np.dtype:
    return np.finfo(widened(dtype)).dtype


def elements(
    x: jax.Array, *, scale: MaybeArray = None, where: MaybeArray = None, skip_nan: bool = False
) -> tuple[jax.Array, MaybeArray]:
    """The elements to reduce, widened and scaled, and the mask of those that count.

    What does not count is zero from the start, so a NaN there reaches no gradient.
    """
    x = x.astype(widened(x.dtype) if scale is None else scale.dtype)
    if skip_nan and jnp.issubdtype(x.dtype, jnp.inexact):
        where = ~jnp.isnan(x) if where is None else where & ~jnp.isnan(x)
    if scale is not None:
        x = scale * masked(x, where, 0)
    return masked(x, where, 0), where


def masked(x: jax.Array, where: MaybeArray, fill: Any) -> jax.Array:
    """`x`, with `fill` wherever `where` is false."""
    return x if where is None else jnp.where(where, x, np.array(fill, x.dtype))


def count(x: jax.Array, where: MaybeArray, axes: Axes, dtype: np.dtype) -> Any:
    """How many elements count in each result."""
    if where is None:
        size = math.prod(x.shape[axis] for axis in axes)
        return (jnp if jax.export.is_symbolic_dim(size) else np).array(size).astype(dtype)
    # Counting over the whole shape shares the loop that reads `x`.
    ones = jnp.where(where, jnp.ones_like(x, dtype), np.zeros((), dtype))
    return total(ones, axes)


def may_overflow(source: np.dtype, wide: np.dtype) -> bool:
    """Whether sums of these elements, or of their squares, can pass the largest `wide`."""
    if source.kind in "biu":
        return source.itemsize > wide.itemsize
    return 2 * jnp.finfo(source).maxexp > jnp.finfo(wide).maxexp


def total(x: jax.Array, axes: Axes) -> jax.Array:
    return jnp.sum(x, axes, x.dtype, keepdims=True)
