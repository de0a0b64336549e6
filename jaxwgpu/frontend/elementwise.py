"""`add`."""

from typing import Any

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from jaxwgpu.frontend.arguments import result_type, traced_once
from jaxwgpu.frontend.primitive import Operation

_ADD = Operation(
    "add",
    lambda x, y, dtype: x.astype(dtype) + y.astype(dtype),
    lambda x, y, dtype: jnp.add(x, y),
    is_linear=True,
)


@traced_once()
def _add(x: Any, y: Any) -> jax.Array:
    return _ADD(x, y, dtype=result_type(jnp.add, x, y).dtype)


def add(x: ArrayLike, y: ArrayLike, /) -> jax.Array:
    """`x + y` with broadcasting, as `jax.numpy.add`."""
    return _add(x, y)
