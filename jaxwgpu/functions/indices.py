"""`argmax` and `argmin`."""

import math
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.rules.reductions import require_index_fits
from jaxwgpu.frontend.runs_as import Axes, runs_as
from jaxwgpu.frontend.sharding.layouts import layout_of
from jaxwgpu.functions import arguments
from jaxwgpu.functions.arguments import Fixed
from jaxwgpu.functions.extremes import extreme
from jaxwgpu.functions.reduction import masked
from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.reducers import ARGMAX, ARGMIN


def _operation(reducer: Reducer) -> Operation:
    @runs_as(reducer)
    def first_extreme(x: jax.Array, index: jax.Array, *, axes: Axes) -> list[jax.Array]:
        if len(axes) == 1:
            return [getattr(jnp, reducer.name)(x, *axes, keepdims=True).astype(index.dtype)]
        best = extreme(reducer.name.removeprefix("arg"), x, axes=axes, dtype=x.dtype)
        candidates = masked(index, (x == best) | (x != x), np.iinfo(index.dtype).max)
        return [jnp.min(candidates, axes, keepdims=True)]

    def function(x: jax.Array, *, axes: Axes, dtype: np.dtype) -> Any:
        layout = jax.typeof(x).sharding if len(axes) > 1 else None
        index, *inner = (
            jax.lax.broadcasted_iota(dtype, x.shape, k, out_sharding=layout) for k in axes
        )
        for axis, coordinate in zip(axes[1:], inner, strict=True):
            index = index * x.shape[axis] + coordinate
        return first_extreme(x, index, axes=axes)

    return Operation(reducer.name, function)


_ARGMAX, _ARGMIN = _operation(ARGMAX), _operation(ARGMIN)


@arguments.traced_once
def _bind(operation: Operation, a: Any, axis: int | None, keepdims: bool) -> jax.Array:
    like = arguments.result_type(lambda: getattr(jnp, operation.name)(a, axis, keepdims=keepdims))
    # To flatten an array that is sharded within its rows would move it between devices.
    if axis is None and not any(layout_of(jax.typeof(a))[1:]):
        a = a.reshape(-1)
    axes = arguments.reduced_axes(axis, a.ndim)
    length = math.prod(a.shape[dim] for dim in axes)
    if jax.export.is_symbolic_dim(length):
        return operation(a, like=like, axes=axes, dtype=like.dtype)
    # Indices are widened on the host, so JAX's x64 mode needs no 64-bit adapter here.
    dtype = np.dtype(np.int32) if length <= 2**31 else like.dtype
    require_index_fits(length, dtype)
    return operation(a, like=like, axes=axes, dtype=dtype).astype(like.dtype)


def _call(operation: Operation, a: Any, axis: Any, out: Any, keepdims: Any) -> jax.Array:
    arguments.refuse_out(out)
    axis = None if axis is None else operator.index(axis)
    return _bind(Fixed(operation), a, Fixed(axis), Fixed(bool(keepdims)))


def argmax(
    a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None
) -> jax.Array:
    """The index of the first NaN, or else of the first maximum, as `jax.numpy.argmax`.

    >>> print(jw.argmax(jnp.array([[1.0, 3.0, 3.0], [jnp.nan, 9.0, 0.0]]), axis=1))
    [1 0]
    """
    return _call(_ARGMAX, a, axis, out, keepdims)


def argmin(
    a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None
) -> jax.Array:
    """The index of the first NaN, or else of the first minimum, as `jax.numpy.argmin`."""
    return _call(_ARGMIN, a, axis, out, keepdims)
