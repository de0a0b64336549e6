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
from jaxwgpu.functions.reduction import (
    MaybeArray,
    call,
    count,
    elements,
    masked,
    may_overflow,
    real_dtype,
    total,
)
from jaxwgpu.ir.reducers import SQUARED_DEVIATIONS, WIDE_SQUARED_DEVIATIONS
from jaxwgpu.ir.reducers.moments import huge_unit


def _plain_squares(x: jax.Array, where: MaybeArray = None, *, axes: Axes) -> list[jax.Array]:
    x = x.astype(f"f{x.dtype.itemsize}")
    size = count(x, where, axes, x.dtype)
    # Far from zero a mean is rounded by more than the spread, so the rest is centred again.
    x = masked(x - jax.lax.stop_gradient(total(x, axes) / size), where, 0)
    return [total(jnp.square(masked(x - total(x, axes) / size, where, 0)), axes)]


_narrow_squares = runs_as(SQUARED_DEVIATIONS)(_plain_squares)


@runs_as(WIDE_SQUARED_DEVIATIONS)
def _wide_squares(x: jax.Array, where: MaybeArray = None, *, axes: Axes) -> list[jax.Array]:
    """The sum of squares, and zero for the huge one: XLA and derivatives overflow as JAX does."""
    (squares,) = _plain_squares(x, where, axes=axes)
    return [squares, jnp.zeros_like(squares)]


def _rounded(x: jax.Array) -> jax.Array:
    """The same number, but no compiler regroups the products on each side of it."""
    limits = np.finfo(x.dtype)
    return jax.lax.reduce_precision(x, limits.nexp, limits.nmant)


def _squares(
    x: jax.Array, mean: MaybeArray, where: MaybeArray, axes: Axes, real: np.dtype, is_wide: bool
) -> list[jax.Array]:
    """The sum of squared deviations of real numbers and, if `is_wide`, that in the huge unit."""
    if mean is not None:
        pairs = [[x.astype(real), mean.astype(real)]]
        if is_wide:
            pairs.append([_rounded(z * (1 / huge_unit(real))) for z in pairs[0]])
        return [total(jnp.square(masked(a - b, where, 0)), axes) for a, b in pairs]
    # Integers too wide for the float stay whole, so that the kernel keeps their low bits.
    if not (jnp.issubdtype(x.dtype, jnp.integer) and x.dtype.itemsize >= real.itemsize):
        x = x.astype(real)
    operands = [x] if where is None else [x, where]
    sums = (_wide_squares if is_wide else _narrow_squares)(*operands, axes=axes)
    if is_wide and sums[1].dtype != real:
        sums = [sums[0], sums[0] * huge_unit(real) ** -2]
    return [squares.astype(real) for squares in sums]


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
    sources = (z for z in (x, mean, choice.get("scale")) if z is not None)
    is_wide = any(may_overflow(z.dtype, real_dtype(dtype)) for z in sources)
    (x, where), real = elements(x, **choice), real_dtype(dtype)
    parts = (jnp.real, jnp.imag) if jnp.iscomplexobj(x) else (jnp.real,)
    pairs = ((part(x), None if mean is None else part(mean)) for part in parts)
    sums = [_squares(*pair, where, axes, real, is_wide) for pair in pairs]
    summed, *huge = (functools.reduce(jnp.add, terms) for terms in zip(*sums, strict=True))
    freedom, unit = count(x, where, axes, real) - jnp.asarray(ddof, real), None
    is_defined = freedom > 0
    if huge:
        # Judged without `summed`, which a derivative then need not compute.
        near_overflow = float(np.finfo(real).max) / 2 / huge_unit(real) / huge_unit(real)
        is_huge = huge[0] > np.array(near_overflow, real) * jnp.minimum(abs(freedom), 1)
        summed = jnp.where(is_huge, huge[0], summed)
        # Not a choice between two constants, which under `vmap` jax 0.11 makes whole on each shard.
        unit = is_huge.astype(real) * np.array(huge_unit(real), real) + 1
    # Where the result is undefined, JAX's gradient is zero if it skips NaN, and otherwise NaN.
    if choice.get("skip_nan"):
        variance = masked(summed, is_defined, np.nan) / masked(freedom, is_defined, 1)
    else:
        variance = masked(summed / freedom, is_defined, np.nan)
    result = jnp.sqrt(variance) if root else variance
    if unit is not None:
        result = (result if root else _rounded(result * unit)) * unit
    return result.astype(dtype)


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
