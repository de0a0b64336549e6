"""`prod`."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike, DTypeLike

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes, runs_as
from jaxwgpu.functions.arguments import Axis, times, widened
from jaxwgpu.functions.reduction import MaybeArray, call, masked, total
from jaxwgpu.functions.tree import reduce_in_levels
from jaxwgpu.ir.reducers import FLOAT_PRODUCT, PRODUCT


def _plain_product(x: jax.Array, *, axes: Axes) -> list[jax.Array]:
    return [jnp.prod(x, axes, x.dtype, keepdims=True)]


def _multiply(a: jax.Array, b: jax.Array) -> list[jax.Array]:
    return [a * b]


def _product(
    x: jax.Array,
    *,
    axes: Axes,
    dtype: np.dtype,
    where: MaybeArray = None,
    initial: Any = None,
    in_levels: bool = False,
) -> jax.Array:
    x = masked(x.astype(widened(dtype)), where, 1)
    if x.size == 0:
        result = jnp.ones_like(total(x, axes))
    elif in_levels:
        (result,) = reduce_in_levels(_multiply, [x], axes)
    else:
        reducer = FLOAT_PRODUCT if jnp.issubdtype(dtype, jnp.floating) else PRODUCT
        (result,) = runs_as(reducer)(_plain_product)(x, axes=axes)
    return times(initial, result).astype(dtype)


_PROD = Operation("prod", _product, differentiated_as=functools.partial(_product, in_levels=True))


def prod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    promote_integers: bool = True,
) -> jax.Array:
    """The product over `axis`, as `jax.numpy.prod`. No partial product of real floats overflows.

    >>> print(jw.prod(jnp.array([2.0**100, 2.0**100, 2.0**-100, 2.0**-99])))
    2.0
    """
    keywords = dict(dtype=dtype, initial=initial, where=where, promote_integers=promote_integers)
    return call(_PROD, a, axis, out, keepdims, **keywords)
