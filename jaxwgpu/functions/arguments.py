"""Check and normalise the arguments of public functions."""

import functools
import operator
from collections.abc import Callable, Sequence, Set
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import jit
from jax.extend.core import concrete_or_error

from jaxwgpu.errors import ArgumentError, UnsupportedError
from jaxwgpu.frontend.direct.dispatch import Dispatcher
from jaxwgpu.frontend.direct.routing import NamedRouter
from jaxwgpu.frontend.options import current_options, permit_fallback
from jaxwgpu.frontend.sharding.layouts import awaits_sum

Axis = int | Sequence[int] | None

# Newer releases of JAX have these. They concern XLA, and are no operands.
XLA_KEYWORDS = ("out_sharding", "reduction_order")
# Where JAX has this enum, `inline=True` leaves the call in the jaxpr.
_INLINE = getattr(getattr(jax, "Inline", None), "JAX_EARLY", True)


@jax.tree_util.register_static
class Fixed:
    """An argument that passes through `traced_once` as itself."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        # NumPy's float64 dtype equals None.
        return (
            isinstance(other, Fixed)
            and type(self.value) is type(other.value)
            and self.value == other.value
        )

    def __hash__(self) -> int:
        return hash(self.value)


def _is_leaf(value: Any) -> bool:
    return isinstance(value, Fixed) or hasattr(value, "__jax_array__")


def _unwrap(value: Any) -> Any:
    """Undo `Fixed`, and make an array where `jit` has not: under `disable_jit`, or for Flax."""
    if isinstance(value, Fixed):
        return value.value
    is_array = isinstance(value, np.ndarray | np.generic | int | float | complex)
    return jnp.asarray(value) if is_array or hasattr(value, "__jax_array__") else value


def traced_once(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap in an inlined `jit`: later eager calls are not traced, and jaxprs show our primitive."""

    @functools.wraps(function)
    def unwrapping(*args: Any, **keywords: Any) -> Any:
        args, keywords = jax.tree.map(_unwrap, (args, keywords), is_leaf=_is_leaf)
        return function(*args, **keywords)

    jitted = jit(unwrapping, inline=_INLINE)
    return Dispatcher(jitted, jitted, NamedRouter, functools.partial(traced_once, function))


def fixed_axis(axis: Any) -> Fixed:
    """`axis` as a static argument: None, an index, a name, or a tuple of those."""
    if axis is None or type(axis) in (int, str):
        return Fixed(axis)
    if isinstance(axis, Sequence | Set) or getattr(axis, "ndim", 0) > 0:
        return Fixed(tuple(dim if isinstance(dim, str) else _static_index(dim) for dim in axis))
    return Fixed(_static_index(axis))


def _static_index(value: Any) -> int:
    return concrete_or_error(operator.index, value, "An axis must be known while tracing.")


def fixed_ddof(ddof: Any, correction: Any, *, unset: int | None = 0) -> Any:
    """`ddof` or `correction`, as given. A Python number is fixed, so it need not cross the bus."""
    if correction is not None and not (type(ddof) is type(unset) and ddof == unset):
        raise ValueError("ddof and correction can't be provided simultaneously.")
    chosen = next(number for number in (correction, ddof, 0) if number is not None)
    return Fixed(chosen) if type(chosen) in (int, float) else chosen


def refuse_out(out: Any) -> None:
    if out is not None:
        raise NotImplementedError(
            "JAX arrays are immutable, so `out` must be None. Use the result."
        )


def _as_tuple(axis: Any) -> tuple[Any, ...]:
    return axis if isinstance(axis, tuple) else (axis,)


def unusual(axis: Any, like: Any, **keywords: Any) -> str | None:
    """Words for what makes this a call that JAX accepts and we do not, or None if nothing does."""
    if any(isinstance(dim, str) for dim in _as_tuple(axis)):
        return "a named axis"
    if np.ndim(keywords.get("ddof", 0)):
        return "an array as `ddof`"
    if "ddof" in keywords and not jnp.issubdtype(keywords.get("dtype", float), jnp.inexact):
        return "an integer `dtype`"
    if any(map(awaits_sum, jax.tree.leaves(like))):
        return "a sharding that is `unreduced` or `reduced`"
    return None if keywords.get("reduction_order") is None else "`reduction_order`"


def reduced_axes(axis: Any, rank: int) -> tuple[int, ...]:
    """`axis` as sorted dimensions from 0. JAX has refused any out of range or repeated."""
    return tuple(range(rank) if axis is None else sorted(dim % rank for dim in _as_tuple(axis)))


def broadcast_rank(*arrays: jax.Array | None) -> int:
    return max(array.ndim for array in arrays if array is not None)


def result_type(in_jax: Callable[..., Any], *types: Any) -> Any:
    """The types that JAX's form of a call gives. Tracing it refuses bad input as JAX would."""
    with np.errstate(invalid="ignore"):  # JAX's softmax of integers casts infinity to one.
        traced, shapes = jax.make_jaxpr(in_jax, return_shape=True)(*types)
    # Those shapes lack their sharding on a mesh that also has automatic axes.
    return jax.tree.unflatten(jax.tree.structure(shapes), traced.out_avals)


def leave_to_jax(name: str, what: str, in_jax: Callable[[], Any]) -> Any:
    """Return `in_jax()`, under the fallback policy, for a call that no primitive of ours takes."""
    options = current_options()
    if options.backend == "wgpu":
        cause = UnsupportedError(f"jaxwgpu has no kernel for `{name}` with {what}.")
        permit_fallback(cause, options)
    return in_jax()


def times(factor: Any, x: Any) -> Any:
    return x if factor is None else jnp.multiply(factor, x)


def widened(dtype: Any) -> np.dtype:
    """The dtype that arithmetic on `dtype` runs in: float32 for any narrower float."""
    dtype = np.dtype(dtype)
    is_narrow_float = jnp.issubdtype(dtype, jnp.floating) and dtype.itemsize < 4
    return np.dtype(np.float32) if is_narrow_float else dtype


def converted(value: Any, dtype: Any) -> Any:
    """Convert a small operand on the host, where 64-bit Python numbers need no adapter feature."""
    return jax.lax.convert_element_type(value, dtype) if isinstance(value, jax.Array) else value


def scale_for(scale: jax.Array | None, x: jax.Array) -> jax.Array | None:
    """`scale` in the dtype that `scale * x` is computed in."""
    return None if scale is None else converted(scale, widened(jnp.result_type(scale, x)))


def kind_rank(dtype: Any) -> int:
    """0 to 3 for bool, integer, real and complex, each of which holds the one before."""
    kinds = (jnp.bool_, jnp.integer, jnp.floating, jnp.complexfloating)
    return next(rank for rank, kind in enumerate(kinds) if jnp.issubdtype(dtype, kind))


def require_fit(name: str, factor: Any, shape: tuple[int, ...], dtype: Any) -> None:
    """Refuse a factor that would change the shape or the kind of what it multiplies."""
    if not isinstance(factor, jax.Array):
        raise ArgumentError(f"{name} must be a number or an array, not {type(factor).__name__}.")
    sizes = zip(reversed(factor.shape), reversed(shape), strict=False)
    if factor.ndim > len(shape) or any(given not in (1, size) for given, size in sizes):
        raise ArgumentError(
            f"{name} has shape {factor.shape}, which does not broadcast to the result's, {shape}."
        )
    if kind_rank(factor.dtype) > max(kind_rank(dtype), kind_rank(int)):
        raise ArgumentError(
            f"{name} is {factor.dtype}, which operands of {np.dtype(dtype)} cannot be scaled by. "
            f"Give a whole, real {name}, or convert the operands first."
        )
