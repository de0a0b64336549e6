"""`sum`, `mean`, `max`, `min`, `var` and `std`."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxwgpu.frontend.arguments import (
    Axis,
    fixed_if_python,
    reduced_axes,
    result_type,
    static_axis,
    traced_once,
)
from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.ir.reducers import MAX, MIN, MOMENTS, SUM
from jaxwgpu.ir.tensors import Tensor, apply, constant, select

Axes = tuple[int, ...]


def _count(x: Tensor | jax.Array, axes: Axes) -> int:
    return math.prod(x.shape[axis] for axis in axes)


def _sum_tensors(x: Tensor, *, axes: Axes, dtype: np.dtype) -> Tensor:
    return SUM(x.astype(dtype), axes)


def _sum_arrays(x: jax.Array, *, axes: Axes, dtype: np.dtype) -> jax.Array:
    return jnp.sum(x, axes, dtype, keepdims=True)


def _mean_tensors(x: Tensor, *, axes: Axes, dtype: np.dtype) -> Tensor:
    return SUM(x.astype(dtype), axes) / constant(_count(x, axes), dtype, opaque=True)


def _mean_arrays(x: jax.Array, *, axes: Axes, dtype: np.dtype) -> jax.Array:
    return jnp.mean(x, axes, dtype, keepdims=True)


def _extreme_arrays(reduce: Any, x: jax.Array, *, axes: Axes, dtype: np.dtype) -> jax.Array:
    extreme = reduce(x, axes, keepdims=True)
    if not jnp.issubdtype(dtype, jnp.floating):
        return extreme
    # XLA's CPU maximum drops NaN from long arrays in some releases.
    has_nan = jnp.any(jnp.isnan(x), axes, keepdims=True)
    return extreme - jnp.where(has_nan, np.array(np.nan, dtype), 0)


def _var_tensors(x: Tensor, *, axes: Axes, dtype: np.dtype, ddof: Tensor | float) -> Tensor:
    ddof = ddof.astype(dtype) if isinstance(ddof, Tensor) else constant(ddof, dtype, opaque=True)
    freedom = constant(_count(x, axes), dtype, opaque=True) - ddof
    return select(freedom > 0, MOMENTS(x, axes).squares / freedom, math.nan)


def _var_arrays(x: jax.Array, *, axes: Axes, dtype: np.dtype, ddof: ArrayLike) -> jax.Array:
    x = x.astype(dtype)
    deviations = x - jnp.mean(x, axes, keepdims=True)
    freedom = float(_count(x, axes)) - jnp.asarray(ddof, dtype)
    squares = jnp.sum(jnp.square(deviations), axes, keepdims=True)
    return jnp.where(freedom > 0, squares / freedom, np.nan)


_SUM = Operation("sum", _sum_tensors, _sum_arrays, is_linear=True)
_MEAN = Operation("mean", _mean_tensors, _mean_arrays, is_linear=True)
_MAX = Operation(
    "max", lambda x, axes, dtype: MAX(x, axes), functools.partial(_extreme_arrays, jnp.max)
)
_MIN = Operation(
    "min", lambda x, axes, dtype: MIN(x, axes), functools.partial(_extreme_arrays, jnp.min)
)
_VAR = Operation("var", _var_tensors, _var_arrays)
_STD = Operation(
    "std",
    lambda *operands, **params: apply("sqrt", _var_tensors(*operands, **params)),
    lambda *operands, **params: jnp.sqrt(_var_arrays(*operands, **params)),
)


@traced_once("operation", "axis", "keepdims")
def _reduce(operation: Operation, axis: Any, keepdims: bool, a: Any, **extras: Any) -> jax.Array:
    like = result_type(getattr(jnp, operation.name), a, axis=axis, keepdims=keepdims)
    axes = reduced_axes(axis, a.ndim)
    return operation(a, axes=axes, dtype=like.dtype, **extras).reshape(like.shape)


def sum(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> jax.Array:
    """The sum over `axis`, as `jax.numpy.sum`."""
    return _reduce(_SUM, static_axis(axis), keepdims, a)


def mean(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> jax.Array:
    """The mean over `axis`, as `jax.numpy.mean`."""
    return _reduce(_MEAN, static_axis(axis), keepdims, a)


def max(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> jax.Array:
    """The maximum over `axis`, as `jax.numpy.max`. It is NaN if any element is."""
    return _reduce(_MAX, static_axis(axis), keepdims, a)


def min(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> jax.Array:
    """The minimum over `axis`, as `jax.numpy.min`. It is NaN if any element is."""
    return _reduce(_MIN, static_axis(axis), keepdims, a)


def var(a: ArrayLike, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> jax.Array:
    """The variance over `axis`, as `jax.numpy.var`, in one stable pass."""
    return _reduce(_VAR, static_axis(axis), keepdims, a, ddof=fixed_if_python(ddof))


def std(a: ArrayLike, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> jax.Array:
    """The standard deviation over `axis`, as `jax.numpy.std`, in one stable pass."""
    return _reduce(_STD, static_axis(axis), keepdims, a, ddof=fixed_if_python(ddof))
