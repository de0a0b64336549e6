"""`sum` and `mean`, and their forms that skip NaN."""

import functools
from typing import Any

import jax
import numpy as np
from jax.typing import ArrayLike, DTypeLike

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes
from jaxwgpu.functions.arguments import Axis, widened
from jaxwgpu.functions.reduction import call, count, elements, total


def summed(
    x: jax.Array, *, axes: Axes, dtype: np.dtype, initial: jax.Array | None = None, **choice: Any
) -> jax.Array:
    result = total(elements(x, **choice)[0].astype(widened(dtype)), axes)
    return (result if initial is None else result + initial).astype(dtype)


def averaged(x: jax.Array, *, axes: Axes, dtype: np.dtype, **choice: Any) -> jax.Array:
    (x, where), wide = elements(x, **choice), widened(dtype)
    return jax.lax.div(total(x.astype(wide), axes), count(x, where, axes, wide)).astype(dtype)


_SUM = Operation("sum", summed, is_linear=True)
_MEAN = Operation("mean", averaged, is_linear=True)
_NANSUM = Operation("nansum", functools.partial(summed, skip_nan=True))
_NANMEAN = Operation("nanmean", functools.partial(averaged, skip_nan=True))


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
