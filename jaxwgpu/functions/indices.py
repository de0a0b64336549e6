"""`argmax` and `argmin`."""

import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxwgpu.errors import TooLargeError
from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.reducing import Axes, runs_as
from jaxwgpu.functions import arguments
from jaxwgpu.functions.arguments import Fixed
from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.reducers import ARGMAX, ARGMIN


def _operation(reducer: Reducer) -> Operation:
    @runs_as(reducer)
    def first_extreme(x: jax.Array, index: jax.Array, *, axes: Axes) -> list[jax.Array]:
        return [getattr(jnp, reducer.name)(x, *axes, keepdims=True).astype(index.dtype)]

    def function(x: jax.Array, *, axes: Axes, dtype: np.dtype) -> Any:
        return first_extreme(x, jax.lax.broadcasted_iota(dtype, x.shape, *axes), axes=axes)

    return Operation(reducer.name, function)


_ARGMAX, _ARGMIN = _operation(ARGMAX), _operation(ARGMIN)


@arguments.traced_once
def _bind(operation: Operation, a: Any, axis: int | None, keepdims: bool) -> jax.Array:
    like = arguments.result_type(lambda: getattr(jnp, operation.name)(a, axis, keepdims=keepdims))
    a, axis = (a.reshape(-1), 0) if axis is None else (a, axis % a.ndim)
    # Indices are widened on the host, so JAX's x64 mode needs no 64-bit adapter here.
    dtype = np.dtype(np.int32) if a.shape[axis] <= 2**31 else like.dtype
    if a.shape[axis] - 1 > np.iinfo(dtype).max:
        raise TooLargeError(
            f"An index among {a.shape[axis]:,} elements may not fit {dtype}. Use jax.enable_x64()."
        )
    return operation(a, like=like, axes=(axis,), dtype=dtype).astype(like.dtype)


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
