"""`sum` and `mean`, and their forms that skip NaN."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike, DTypeLike

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes, runs_as
from jaxwgpu.functions.arguments import Axis, widened
from jaxwgpu.functions.reduction import MaybeArray, call, count, elements, may_overflow, total
from jaxwgpu.ir.reducers import BOUNDS, SCALED_SUM
from jaxwgpu.ir.reducers.arithmetic import SUM_SCALE


def summed(
    x: jax.Array, *, axes: Axes, dtype: np.dtype, initial: jax.Array | None = None, **choice: Any
) -> jax.Array:
    result = total(elements(x, **choice)[0].astype(widened(dtype)), axes)
    return (result if initial is None else result + initial).astype(dtype)


def plain_mean(x: jax.Array, *, axes: Axes, dtype: np.dtype, **choice: Any) -> jax.Array:
    (x, where), wide = elements(x, **choice), widened(dtype)
    return jax.lax.div(total(x.astype(wide), axes), count(x, where, axes, wide)).astype(dtype)


@runs_as(SCALED_SUM)
def _scaled_total(x: jax.Array, *, axes: Axes) -> list[jax.Array]:
    return [total(x * SUM_SCALE, axes)]


@runs_as(BOUNDS)
def _bounds(x: jax.Array, where: MaybeArray = None, *, axes: Axes) -> list[jax.Array]:
    most = np.finfo(x.dtype).max
    return [x.min(axes, None, True, most, where), x.max(axes, None, True, -most, where)]


def bounded_mean(
    x: jax.Array,
    *,
    axes: Axes,
    dtype: np.dtype,
    bounds: Sequence[jax.Array] | None = None,
    **choice: Any,
) -> jax.Array:
    """`plain_mean`, but it neither overflows on the way nor is rounded out of its data's range."""
    if not jnp.issubdtype(dtype, jnp.inexact):
        return plain_mean(x, axes=axes, dtype=dtype, **choice)
    source = x.dtype if choice.get("scale") is None else choice["scale"].dtype
    (x, where), wide = elements(x, **choice), widened(dtype)
    # Rounding to a half hides the sum's error, and a short sum of small integers has none.
    needs_bounds = dtype == wide and not _adds_exactly(source, x.shape, axes, wide)

    def of_reals(x: jax.Array) -> jax.Array:
        size = count(x, where, axes, x.dtype)
        mean = checked = total(x, axes) / size
        if may_overflow(source, x.dtype):
            checked = _scaled_total(x, axes=axes)[0] / size
            mean = jnp.where(jnp.isfinite(mean), mean, checked * (1 / SUM_SCALE))
        if not needs_bounds:
            return mean
        given = wide.kind == "f" and bounds and [bound.astype(wide) for bound in bounds]
        low, high = given or _bounds(x, *([] if where is None else [where]), axes=axes)
        within = jnp.where(mean < low, low, jnp.where(mean > high, high, mean))
        return jnp.where(jnp.isfinite(checked), within, mean)

    x = x.astype(wide)
    mean = jax.lax.complex(of_reals(x.real), of_reals(x.imag)) if wide.kind == "c" else of_reals(x)
    return mean.astype(dtype)


def _adds_exactly(source: np.dtype, shape: Sequence[Any], axes: Axes, wide: np.dtype) -> bool:
    length = math.prod(shape[axis] for axis in axes)
    if source.kind not in "biu" or jax.export.is_symbolic_dim(length):
        return False
    largest = 1 if source.kind == "b" else np.iinfo(source).max + 1
    return length * largest <= 2 ** (int(np.finfo(wide).nmant) + 1)


_SUM = Operation("sum", summed, is_linear=True)
_MEAN = Operation("mean", bounded_mean, differentiated_as=plain_mean, is_linear=True)
_NANSUM = Operation("nansum", functools.partial(summed, skip_nan=True))
_NANMEAN = Operation(
    "nanmean",
    functools.partial(bounded_mean, skip_nan=True),
    differentiated_as=functools.partial(plain_mean, skip_nan=True),
)


def sum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    promote_integers: bool = True,
    *,
    scale: ArrayLike | None = None,
    out_sharding: Any = None,
    reduction_order: Any = None,
) -> jax.Array:
    """The sum over `axis`, as `jax.numpy.sum`; with `scale`, the sum of `scale * a`.

    >>> print(jw.sum(jnp.array([[100, 100], [1, 2]], jnp.int8), axis=1, scale=0.5))
    [100.    1.5]
    """
    keywords = dict(dtype=dtype, initial=initial, where=where, promote_integers=promote_integers)
    for_xla = dict(out_sharding=out_sharding, reduction_order=reduction_order)
    return call(_SUM, a, axis, out, keepdims, scale=scale, **keywords, **for_xla)


def mean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    scale: ArrayLike | None = None,
) -> jax.Array:
    """The mean over `axis`, as `jax.numpy.mean`; with `scale`, the mean of `scale * a`.

    >>> x = jnp.array([1.0, 2.0, 9.0])
    >>> print(jw.mean(x), jw.mean(x, where=x < 5))
    4.0 1.5
    """
    return call(_MEAN, a, axis, out, keepdims, dtype=dtype, where=where, scale=scale)


def nansum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> jax.Array:
    """The sum of the elements that are not NaN, as `jax.numpy.nansum`."""
    return call(_NANSUM, a, axis, out, keepdims, dtype=dtype, initial=initial, where=where)


def nanmean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
    where: ArrayLike | None = None,
) -> jax.Array:
    """The mean of the elements that are not NaN, as `jax.numpy.nanmean`."""
    return call(_NANMEAN, a, axis, out, keepdims, dtype=dtype, where=where)
