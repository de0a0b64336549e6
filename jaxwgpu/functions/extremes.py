"""`max` and `min`, and their forms that skip NaN."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes, kept_shape, runs_as
from jaxwgpu.functions.arguments import Axis
from jaxwgpu.functions.reduction import call, elements, masked
from jaxwgpu.ir.reducers import MAX, MIN


def _keeping_nan(op: str, x: jax.Array, *, axes: Axes) -> list[jax.Array]:
    result = getattr(jnp, op)(x, axes, keepdims=True)
    if not jnp.issubdtype(x.dtype, jnp.floating):
        return [result]
    # XLA's CPU maximum drops NaN from long arrays in some releases.
    has_nan = jnp.any(jnp.isnan(x), axes, keepdims=True)
    return [result - masked(jnp.zeros_like(result), ~has_nan, np.nan)]


_REDUCE = {
    "max": runs_as(MAX)(functools.partial(_keeping_nan, "max")),
    "min": runs_as(MIN)(functools.partial(_keeping_nan, "min")),
}


def losing_value(op: str, dtype: np.dtype) -> Any:
    """The identity of "max" or "min" in `dtype`."""
    if jnp.issubdtype(dtype, jnp.integer):
        return jnp.iinfo(dtype).min if op == "max" else jnp.iinfo(dtype).max
    if dtype == np.bool_:
        return op == "min"
    return -np.inf if op == "max" else np.inf


def extreme(
    op: str, x: jax.Array, *, axes: Axes, dtype: np.dtype, initial: Any = None, **choice: Any
) -> jax.Array:
    """The "max" or "min" over `axes`. `choice` holds the keywords of `elements`."""
    x, where = elements(x, **choice)
    loser = losing_value(op, x.dtype)
    if 0 in [x.shape[axis] for axis in axes]:
        result = jnp.full(kept_shape(x.shape, axes), loser, x.dtype)
    else:
        (result,) = _REDUCE[op](masked(x, where, loser), axes=axes)
    if initial is not None:
        # Rounded as an element would be, which decides whether it ties with one.
        result = getattr(jax.lax, op)(initial.astype(dtype).astype(x.dtype), result)
    elif choice.get("skip_nan") and where is not None:
        result = masked(result, jnp.any(where, axes, keepdims=True), np.nan)
    return result.astype(dtype)


_MAX = Operation("max", functools.partial(extreme, "max"))
_MIN = Operation("min", functools.partial(extreme, "min"))
_NANMAX = Operation("nanmax", functools.partial(extreme, "max", skip_nan=True))
_NANMIN = Operation("nanmin", functools.partial(extreme, "min", skip_nan=True))


def max(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    *,
    scale: ArrayLike | None = None,
    out_sharding: Any = None,
    reduction_order: Any = None,
) -> jax.Array:
    """The maximum over `axis`, as `jax.numpy.max`; with `scale`, the maximum of `scale * a`.

    >>> print(jw.max(jnp.array([[1.0, 3.0], [jnp.nan, 2.0]]), axis=1))
    [ 3. nan]
    """
    for_xla = dict(out_sharding=out_sharding, reduction_order=reduction_order)
    return call(_MAX, a, axis, out, keepdims, initial=initial, where=where, scale=scale, **for_xla)


def min(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    *,
    scale: ArrayLike | None = None,
) -> jax.Array:
    """The minimum over `axis`, as `jax.numpy.min`; with `scale`, the minimum of `scale * a`."""
    return call(_MIN, a, axis, out, keepdims, initial=initial, where=where, scale=scale)


def nanmax(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> jax.Array:
    """The maximum of the elements that are not NaN, as `jax.numpy.nanmax`."""
    return call(_NANMAX, a, axis, out, keepdims, initial=initial, where=where)


def nanmin(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> jax.Array:
    """The minimum of the elements that are not NaN, as `jax.numpy.nanmin`."""
    return call(_NANMIN, a, axis, out, keepdims, initial=initial, where=where)
