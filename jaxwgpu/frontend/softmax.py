"""`softmax`."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxwgpu.frontend.arguments import Axis, reduced_axes, result_type, static_axis, traced_once
from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.reducers import EXP_SUM, MAX
from jaxwgpu.ir.tensors import Tensor, apply, fence, select


def _softmax_tensors(x: Tensor, *, axes: tuple[int, ...], dtype: np.dtype) -> Tensor:
    if x.dtype.kind != "f":
        # Large integers lose their differences as floats, so subtract first.
        x = apply("neg", (MAX(x, axes) - x).bitcast(U32).astype(dtype))
    peak, total = EXP_SUM(x, axes)
    return apply("exp", fence(x - peak)) * select(apply("is_finite", peak), 1 / total, math.nan)


def _softmax_arrays(x: jax.Array, *, axes: tuple[int, ...], dtype: np.dtype) -> jax.Array:
    peak = jax.lax.stop_gradient(jnp.max(x, axes, keepdims=True)) if x.size else x
    if jnp.issubdtype(x.dtype, jnp.integer):
        shifted = -(peak - x).astype(f"u{x.dtype.itemsize}").astype(dtype)
    else:
        shifted = x - peak
    weights = jnp.exp(shifted)
    return weights / jnp.sum(weights, axes, keepdims=True)


_SOFTMAX = Operation("softmax", _softmax_tensors, _softmax_arrays)


@traced_once("axis")
def _softmax(x: Any, axis: Any) -> jax.Array:
    like = result_type(jax.nn.softmax, x, axis=axis)
    return _SOFTMAX(x, axes=reduced_axes(axis, x.ndim), dtype=like.dtype)


def softmax(x: ArrayLike, axis: Axis = -1) -> jax.Array:
    """`exp(x)`, scaled to sum to 1 over `axis`, as `jax.nn.softmax`."""
    return _softmax(x, static_axis(axis))
