"""`any` and `all`."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes
from jaxwgpu.functions.arguments import Axis
from jaxwgpu.functions.reduction import MaybeArray, call


def _truth(
    reduce: Callable[..., jax.Array],
    x: jax.Array,
    *,
    axes: Axes,
    dtype: np.dtype,
    where: MaybeArray = None,
) -> jax.Array:
    return reduce(x, axes, keepdims=True, where=where)


_ANY = Operation("any", functools.partial(_truth, jnp.any))
_ALL = Operation("all", functools.partial(_truth, jnp.all))


def any(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> jax.Array:
    """Whether any element along `axis` is not zero, as `jax.numpy.any`."""
    return call(_ANY, a, axis, out, keepdims, where=where)


def all(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> jax.Array:
    """Whether no element along `axis` is zero, as `jax.numpy.all`."""
    return call(_ALL, a, axis, out, keepdims, where=where)
