"""`describe`."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.functions import arguments
from jaxwgpu.functions.arguments import Axis, Fixed
from jaxwgpu.functions.extremes import extreme, losing_value
from jaxwgpu.functions.reduction import real_dtype
from jaxwgpu.functions.sums import bounded_mean, plain_mean, summed
from jaxwgpu.functions.variance import spread


class Description(NamedTuple):
    sum: jax.Array
    mean: jax.Array
    min: jax.Array
    max: jax.Array
    var: jax.Array
    std: jax.Array


def _statistics(
    x: jax.Array, *, dtypes: tuple[np.dtype, ...], ddof: Any, is_plain: bool = False, **shared: Any
) -> Any:
    """Six reductions of one array. The scheduler merges them into one loop."""
    of_sum, of_mean, of_min, of_max, of_var, of_std = dtypes
    bounds = extreme("min", x, dtype=of_min, **shared), extreme("max", x, dtype=of_max, **shared)
    mean = plain_mean if is_plain else functools.partial(bounded_mean, bounds=bounds)
    return Description(
        summed(x, dtype=of_sum, **shared),
        mean(x, dtype=of_mean, **shared),
        *bounds,
        spread(x, dtype=of_var, ddof=ddof, **shared),
        spread(x, dtype=of_std, ddof=ddof, root=True, **shared),
    )


_DESCRIBE = Operation(
    "describe", _statistics, differentiated_as=functools.partial(_statistics, is_plain=True)
)


@arguments.traced_once
def _describe(x: Any, axis: Any, keepdims: bool, ddof: Any, where: Any) -> Description:
    def in_jax() -> Description:
        shared: dict[str, Any] = dict(axis=axis, keepdims=keepdims, where=where)

        def bound(op: str) -> Any:
            return None if where is None else np.array(losing_value(op, x.dtype), x.dtype)

        return Description(
            jnp.sum(x, **shared),
            jnp.mean(x, **shared),
            jnp.min(x, initial=bound("min"), **shared),
            jnp.max(x, initial=bound("max"), **shared),
            jnp.var(x, ddof=ddof, **shared),
            jnp.std(x, ddof=ddof, **shared),
        )

    like = arguments.result_type(in_jax)
    if unusual := arguments.unusual(axis, like, ddof=ddof):
        return arguments.leave_to_jax("describe", unusual, in_jax)
    return _DESCRIBE(
        x,
        like=like,
        axes=arguments.reduced_axes(axis, x.ndim),
        dtypes=tuple(statistic.dtype for statistic in like),
        ddof=arguments.converted(ddof, real_dtype(like.var.dtype)),
        where=where,
    )


def describe(
    x: ArrayLike,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    ddof: ArrayLike = 0,
    where: ArrayLike | None = None,
) -> Description:
    """A named tuple of `sum`, `mean`, `min`, `max`, `var` and `std`, from one pass over `x`.

    Each is what the function of its name gives. Where `where` leaves no element, `min` is the
    dtype's highest value and `max` its lowest.

    >>> stats = jw.describe(jnp.array([1.0, 2.0, 6.0]), ddof=1)
    >>> print(stats.mean, stats.max, stats.var)
    3.0 6.0 7.0
    """
    ddof = arguments.fixed_ddof(ddof, None)
    return _describe(x, arguments.fixed_axis(axis), Fixed(bool(keepdims)), ddof, where)
