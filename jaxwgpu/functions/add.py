"""`add`."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer
from jax.typing import ArrayLike, DTypeLike

from jaxwgpu.errors import ArgumentError
from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.functions import arguments
from jaxwgpu.functions.arguments import Fixed, converted, kind_rank, widened


def _added(
    x: jax.Array, y: jax.Array, *, wide: np.dtype, dtype: np.dtype, alpha: Any = None
) -> jax.Array:
    return (x.astype(wide) + arguments.times(alpha, y.astype(wide))).astype(dtype)


_ADD = Operation("add", _added, is_linear=True)


@arguments.traced_once
def _add(x: Any, y: Any, alpha: Any, dtype: Any) -> jax.Array:
    like = arguments.result_type(lambda: jnp.add(x, y))
    common = like.dtype
    if alpha is not None:
        arguments.require_fit("alpha", alpha, like.shape, common)
    if dtype is not None:
        if kind_rank(dtype) < kind_rank(common):
            raise ArgumentError(
                f"add cannot store a result of {common} as {np.dtype(dtype)}, which is of a lower "
                "kind. Call astype on the result if that loss is meant."
            )
        like = arguments.result_type(lambda z: z.astype(dtype), like)
        with jax.numpy_dtype_promotion("standard"):
            is_wider = jnp.promote_types(common, like.dtype) != common
        common = like.dtype if is_wider else common
    wide = widened(common)
    # A Python number takes the other operand's dtype, as in JAX, unless it is still to be scaled.
    x, y = (
        converted(z, to) if jax.typeof(z).weak_type and not z.ndim else z
        for z, to in ((x, common), (y, common if alpha is None else wide))
    )
    keywords: dict[str, Any] = dict(wide=wide, dtype=like.dtype, alpha=converted(alpha, wide))
    if unusual := arguments.unusual(None, like):
        return arguments.leave_to_jax("add", unusual, lambda: _added(x, y, **keywords))
    return _ADD(x, y, like=like, **keywords)


def _whole_as_integer(alpha: Any) -> Any:
    """Make a known `2.0` an integer, so that it may scale integers. A traced one could be `2.5`."""
    is_known = isinstance(alpha, float | np.generic | np.ndarray | jax.Array)
    if is_known and not isinstance(alpha, Tracer) and np.ndim(alpha) == 0:
        value = np.asarray(alpha).item()
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**31:
            return int(value)
    return alpha


def add(
    x: ArrayLike,
    y: ArrayLike,
    /,
    *,
    out: None = None,
    where: None = None,
    alpha: ArrayLike | None = None,
    dtype: DTypeLike | None = None,
) -> jax.Array:
    """`x + alpha * y` with broadcasting; by default, `jax.numpy.add`.

    Args:
        alpha: It does not change the result's dtype, so it must be whole for integer operands.
        dtype: The result's dtype, of the operands' kind or a higher one. If it is wider than
            theirs, the sum is taken in it.

    >>> x = jnp.array([100, 120], jnp.int8)
    >>> print(jw.add(x, x, alpha=2, dtype=jnp.int16))
    [300 360]
    """
    arguments.refuse_out(out)
    if where is not None:
        raise NotImplementedError(
            "As in JAX, add has no `where`. Use jax.numpy.where on the result."
        )
    return _add(x, y, _whole_as_integer(alpha), Fixed(dtype))
