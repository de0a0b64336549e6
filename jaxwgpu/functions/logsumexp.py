"""`logsumexp`."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import Axes, runs_as
from jaxwgpu.functions import arguments
from jaxwgpu.functions.arguments import Axis, Fixed, widened
from jaxwgpu.functions.reduction import MaybeArray, masked, total
from jaxwgpu.ir.reducers import EXP_SUM


def _finite_or_zero(peak: jax.Array) -> jax.Array:
    return masked(peak, jnp.isfinite(peak), 0)


@runs_as(EXP_SUM)
def exp_sum(x: jax.Array, weight: MaybeArray = None, *, axes: Axes) -> list[jax.Array]:
    """The largest element of any weight and, if that is finite, `sum(weight * exp(x - peak))`."""
    counted = x if weight is None else masked(x, weight != 0, -np.inf)
    peak = jnp.max(jax.lax.stop_gradient(counted.real), axes, keepdims=True, initial=-np.inf)
    gaps = x - _finite_or_zero(peak)
    if weight is None:
        return [peak, total(jnp.exp(gaps), axes)]
    # An element of no weight still gives that weight a derivative, but must not make 0 * inf.
    highest = np.floor(np.log(np.finfo(x.dtype).max))
    tamed = masked(masked(gaps, gaps < highest, highest), jnp.isfinite(x), -np.inf)
    return [peak, total(jnp.exp(jnp.where(weight != 0, gaps, tamed)) * weight, axes)]


def _log_sum_exp(
    x: jax.Array,
    *,
    axes: Axes,
    dtype: np.dtype,
    return_sign: bool,
    b: MaybeArray = None,
    where: MaybeArray = None,
) -> Any:
    x = masked(x.astype(widened(dtype)), where, -np.inf)
    if b is None:
        peak, scaled = exp_sum(x, axes=axes)
    else:
        peak, scaled = exp_sum(x, masked(b.astype(x.dtype), where, 0), axes=axes)
    result = (jnp.log(abs(scaled) if return_sign else scaled) + _finite_or_zero(peak)).astype(dtype)
    if not return_sign:
        return result
    return result, jnp.sign(scaled).astype(dtype)


_LOGSUMEXP = Operation("logsumexp", _log_sum_exp)


@arguments.traced_once
def _logsumexp(a: Any, axis: Any, b: Any, keepdims: bool, return_sign: bool, where: Any) -> Any:
    def in_jax() -> Any:
        logsumexp: Any = jax.nn.logsumexp
        return logsumexp(a, axis, b, keepdims, return_sign, where)

    like = arguments.result_type(in_jax)
    dtype = jax.tree.leaves(like)[-1].dtype
    if unusual := str(dtype) if dtype.kind == "c" else arguments.unusual(axis, like):
        return arguments.leave_to_jax("logsumexp", unusual, in_jax)
    return _LOGSUMEXP(
        a,
        like=like,
        axes=arguments.reduced_axes(axis, arguments.broadcast_rank(a, b, where)),
        dtype=dtype,
        return_sign=return_sign,
        b=b if b is None or b.ndim else arguments.converted(b, widened(dtype)),
        where=where,
    )


def logsumexp(
    a: ArrayLike,
    axis: Axis = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
    where: ArrayLike | None = None,
) -> Any:
    """`log(sum(b * exp(a)))` over `axis` in one pass, as `jax.nn.logsumexp`.

    With `return_sign`, a pair: the logarithm of the sum's magnitude, and the sum's sign.

    >>> print(jw.logsumexp(jnp.array([500.0, -jnp.inf])))
    500.0
    """
    flags = Fixed(bool(keepdims)), Fixed(bool(return_sign))
    return _logsumexp(a, arguments.fixed_axis(axis), b, *flags, where)
