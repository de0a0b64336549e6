"""`softmax` and `log_softmax`."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike, DTypeLike

from jaxwgpu.errors import ArgumentError
from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes
from jaxwgpu.functions import arguments
from jaxwgpu.functions.arguments import Axis, Fixed, widened
from jaxwgpu.functions.extremes import extreme
from jaxwgpu.functions.logsumexp import exp_sum
from jaxwgpu.functions.reduction import MaybeArray, masked


def _scaled(scale: MaybeArray, x: jax.Array) -> jax.Array:
    """`scale * x`, where an entry of -inf does not make the scale's gradient 0 * inf."""
    if scale is None:
        return x
    x = x.astype(scale.dtype)
    is_finite = jnp.isfinite(x)
    return jnp.where(is_finite, scale * masked(x, is_finite, 0), jax.lax.stop_gradient(scale) * x)


def _logits(
    x: jax.Array, axes: Axes, where: MaybeArray, wide: np.dtype, scale: MaybeArray
) -> jax.Array:
    x = _scaled(scale, x)
    if jnp.issubdtype(x.dtype, jnp.integer) and x.dtype.itemsize >= wide.itemsize:
        # Large integers lose their differences as floats, so subtract first.
        below = extreme("max", x, axes=axes, dtype=x.dtype, where=where) - x
        x = -below.astype(f"u{x.dtype.itemsize}").astype(wide)
    return masked(x.astype(wide), where, -np.inf)


def _normaliser(x: jax.Array, axes: Axes, inf_as_zero: bool) -> tuple[jax.Array, jax.Array]:
    """The peak to subtract, and the total to divide by."""
    peak, total = exp_sum(x, axes=axes)
    has_weight = total != 0 if inf_as_zero else None
    total = masked(total, jnp.isfinite(peak), np.nan)
    return masked(peak, has_weight, 0), masked(total, has_weight, 1)


def _stored(y: jax.Array, out_scale: MaybeArray, dtype: np.dtype) -> jax.Array:
    y = _scaled(out_scale, y)
    # A conversion saturates, but truncates.
    return (jnp.rint(y) if jnp.issubdtype(dtype, jnp.integer) else y).astype(dtype)


def _softmax(
    x: jax.Array,
    *,
    axes: Axes,
    wide: np.dtype,
    dtype: np.dtype,
    where: MaybeArray = None,
    scale: MaybeArray = None,
    out_scale: MaybeArray = None,
    inf_as_zero: bool = False,
    log: bool = False,
) -> jax.Array:
    x = _logits(x, axes, where, wide, scale)
    peak, total = _normaliser(x, axes, inf_as_zero)
    y = x - peak - jnp.log(total) if log else jnp.exp(x - peak) * (1 / total)
    return _stored(masked(y, where, -np.inf if log else 0), out_scale, dtype)


_SOFTMAX = Operation("softmax", _softmax)
_LOG_SOFTMAX = Operation("log_softmax", functools.partial(_softmax, log=True))


@arguments.traced_once
def _call(
    operation: Operation,
    x: Any,
    axis: Any,
    where: Any,
    scale: Any,
    out_scale: Any,
    dtype: Any,
    inf_as_zero: bool = False,
) -> jax.Array:
    def in_jax() -> jax.Array:
        return getattr(jax.nn, operation.name)(arguments.times(scale, x), axis, where)

    like = arguments.result_type(in_jax)
    wide = widened(like.dtype)
    if dtype is not None:
        if not (jnp.issubdtype(dtype, jnp.floating) or jnp.issubdtype(dtype, jnp.integer)):
            raise ArgumentError(
                f"{operation.name} cannot store its result as {np.dtype(dtype)}. "
                "Use a floating or an integer dtype."
            )
        like = arguments.result_type(lambda y: y.astype(dtype), like)
        if jnp.issubdtype(like.dtype, jnp.floating) and like.dtype.itemsize > wide.itemsize:
            wide = like.dtype
    if out_scale is not None:
        arguments.require_fit("out_scale", out_scale, like.shape, wide)
        out_scale = arguments.converted(out_scale, wide)
    if unusual := arguments.unusual(axis, like):
        if inf_as_zero:
            raise ArgumentError(f"inf_as_zero does not work with {unusual}. Mask with `where`.")
        result = arguments.leave_to_jax(operation.name, unusual, in_jax)
        return _stored(result, out_scale, like.dtype)
    return operation(
        x,
        like=like,
        axes=arguments.reduced_axes(axis, len(like.shape)),
        wide=wide,
        dtype=like.dtype,
        where=where,
        scale=arguments.scale_for(scale, x),
        out_scale=out_scale,
        inf_as_zero=inf_as_zero or None,
    )


def softmax(
    x: ArrayLike,
    axis: Axis = -1,
    where: ArrayLike | None = None,
    *,
    scale: ArrayLike | None = None,
    inf_as_zero: bool = False,
    out_scale: ArrayLike | None = None,
    dtype: DTypeLike | None = None,
) -> jax.Array:
    """`exp(x)`, normalised to sum to 1 over `axis`, as `jax.nn.softmax`.

    Args:
        where: Which elements take part. The others are 0.
        scale: Use `scale * x` as the logits.
        inf_as_zero: Give zeros, with zero gradients, for a row of only `-inf`, in place of NaN.
        out_scale: Multiply the result by this.
        dtype: Store the result as this. Integers round to nearest, and saturate.

    >>> print(jw.softmax(jnp.array([0.0, 0.0, -jnp.inf, 0.0]), out_scale=255, dtype=jnp.uint8))
    [85 85  0 85]
    """
    extras = scale, out_scale, Fixed(dtype), Fixed(bool(inf_as_zero))
    return _call(Fixed(_SOFTMAX), x, arguments.fixed_axis(axis), where, *extras)


def log_softmax(
    x: ArrayLike,
    axis: Axis = -1,
    where: ArrayLike | None = None,
    *,
    scale: ArrayLike | None = None,
    out_scale: ArrayLike | None = None,
    dtype: DTypeLike | None = None,
) -> jax.Array:
    """The logarithm of `softmax`, as `jax.nn.log_softmax`. The keywords are those of `softmax`."""
    extras = scale, out_scale, Fixed(dtype)
    return _call(Fixed(_LOG_SOFTMAX), x, arguments.fixed_axis(axis), where, *extras)
