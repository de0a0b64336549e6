"""`var` and `std`, and their forms that skip NaN."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike, DTypeLike

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes, runs_as
from jaxwgpu.functions.arguments import Axis, fixed_ddof
from jaxwgpu.functions.reduction import MaybeArray, call, count, elements, masked, real_dtype, total
from jaxwgpu.ir.reducers import SQUARED_DEVIATIONS


@runs_as(SQUARED_DEVIATIONS)
def _squares_about_own_mean(
    x: jax.Array, where: MaybeArray = None, *, axes: Axes
) -> list[jax.Array]:
    x = x.astype(f"f{x.dtype.itemsize}")
    size = count(x, where, axes, x.dtype)
    # Far from zero a mean is rounded by more than the spread, so the rest is centred again.
    x = masked(x - jax.lax.stop_gradient(total(x, axes) / size), where, 0)
    return [total(jnp.square(masked(x - total(x, axes) / size, where, 0)), axes)]


def _squares(
    x: jax.Array, mean: MaybeArray, where: MaybeArray, axes: Axes, real: np.dtype
) -> jax.Array:
    """The sum of squared deviations of real numbers."""
    if mean is not None:
        return total(jnp.square(masked(x.astype(real) - mean.astype(real), where, 0)), axes)
    # Integers too wide for the float stay whole, so that the kernel keeps their low bits.
    if not (jnp.issubdtype(x.dtype, jnp.integer) and x.dtype.itemsize >= real.itemsize):
        x = x.astype(real)
    operands = [x] if where is None else [x, where]
    (squares,) = _squares_about_own_mean(*operands, axes=axes)
    return squares.astype(real)


def spread(
    x: jax.Array,
    *,
    axes: Axes,
    dtype: np.dtype,
    ddof: ArrayLike,
    root: bool = False,
    mean: MaybeArray = None,
    **choice: Any,
) -> jax.Array:
    """The variance or, with `root`, the standard deviation."""
    (x, where), real = elements(x, **choice), real_dtype(dtype)
    parts = (jnp.real, jnp.imag) if jnp.iscomplexobj(x) else (jnp.real,)
    squares = [_squares(f(x), None if mean is None else f(mean), where, axes, real) for f in parts]
    freedom = count(x, where, axes, real) - jnp.asarray(ddof, real)
    summed, is_defined = sum(squares[1:], squares[0]), freedom > 0
    # Where the result is undefined, JAX's gradient is zero if it skips NaN, and otherwise NaN.
    if choice.get("skip_nan"):
        variance = masked(summed, is_defined, np.nan) / masked(freedom, is_defined, 1)
    else:
        variance = masked(summed / freedom, is_defined, np.nan)
    return (jnp.sqrt(variance) if root else variance).astype(dtype)


_VAR = Operation("var", spread)
_STD = Operation("std", functools.partial(spread, root=True))
_NANVAR = Operation("nanvar", functools.partial(spread, skip_nan=True))
_NANSTD = Operation("nanstd", functools.partial(spread, root=True, skip_nan=True))


def var(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    ddof: ArrayLike = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    correction: ArrayLike | None = None,
    scale: ArrayLike | None = None,
) -> jax.Array:
    """The variance over `axis`, as `jax.numpy.var`; with `scale`, that of `scale * a`.

    It takes one pass, and is as accurate far from zero as near it.

    >>> print(jw.var(jnp.array([1.0, 2.0, 6.0]) + 2**20, ddof=1))
    7.0
    """
    keywords = dict(dtype=dtype, where=where, mean=mean, ddof=fixed_ddof(ddof, correction))
    return call(_VAR, a, axis, out, keepdims, scale=scale, **keywords)


def std(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    ddof: ArrayLike = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    correction: ArrayLike | None = None,
    scale: ArrayLike | None = None,
) -> jax.Array:
    """The standard deviation over `axis`, as `jax.numpy.std`; with `scale`, of `scale * a`."""
    keywords = dict(dtype=dtype, where=where, mean=mean, ddof=fixed_ddof(ddof, correction))
    return call(_STD, a, axis, out, keepdims, scale=scale, **keywords)


def nanvar(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    ddof: ArrayLike | None = None,
    keepdims: bool = False,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    *,
    correction: ArrayLike | None = None,
) -> jax.Array:
    """The variance of the elements that are not NaN, as `jax.numpy.nanvar`."""
    ddof = fixed_ddof(ddof, correction, unset=None)
    return call(_NANVAR, a, axis, out, keepdims, dtype=dtype, where=where, mean=mean, ddof=ddof)


def nanstd(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    ddof: ArrayLike | None = None,
    keepdims: bool = False,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    *,
    correction: ArrayLike | None = None,
) -> jax.Array:
    """The standard deviation of the elements that are not NaN, as `jax.numpy.nanstd`."""
    ddof = fixed_ddof(ddof, correction, unset=None)
    return call(_NANSTD, a, axis, out, keepdims, dtype=dtype, where=where, mean=mean, ddof=ddof)
