"""Arrays whose copy stays on the GPU."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer
from jax.typing import ArrayLike

from jaxwgpu.errors import TooLargeError, UnsupportedError, format_bytes
from jaxwgpu.frontend.options import current_options, permit_fallback
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.host import address

# XLA adopts host memory without copying only if it is aligned to this.
_ALIGNMENT = 64


def put(x: ArrayLike) -> jax.Array:
    """Copy `x` to the GPU once, so that later calls on the result upload nothing.

    The result is an ordinary `jax.Array`. Pass it to jitted functions as an argument: an array
    that a function closes over may be copied by JAX, and is then uploaded on every call. The
    GPU's copy is released after the array is. A sharded array is gathered onto one device.

    >>> x = jw.put(jnp.ones((100, 100)))
    >>> with jw.profile() as counted:
    ...     print(jw.sum(x), counted.bytes_uploaded)
    10000.0 0
    """
    if isinstance(x, Tracer):
        raise TypeError(
            "jaxwgpu.put needs an array's values, so it cannot run under jit, grad or vmap. "
            "Call it outside, and pass the result in."
        )
    if not isinstance(x, jax.Array | np.ndarray | np.generic | bool | int | float | complex):
        raise TypeError(
            f"jaxwgpu.put takes an array, not {type(x).__name__}. Use numpy.asarray on a list, "
            "or jax.tree.map(jaxwgpu.put, ...) on a pytree."
        )
    aval = jax.typeof(x)
    device = _device()
    with jax.ensure_compile_time_eval():
        if device is None or aval.size == 0:
            return jnp.array(x)
        source = np.asarray(x)
        host = device.keep(
            aval.size * aval.dtype.itemsize, lambda: _aligned_copy(source, aval.dtype)
        )
        # Naming a device commits the array to it, so do that only where it is not the default.
        cpu = None if jax.default_backend() == "cpu" else jax.local_devices(backend="cpu")[0]
        # If JAX makes a copy after all, ours dies here, and calls upload as usual.
        result = jax.device_put(host, cpu, may_alias=True)
    return _weakly_typed(result) if aval.weak_type else result


def _weakly_typed(x: Any) -> jax.Array:
    """The same memory. Each of JAX's functions that can give a weak type makes a copy."""
    return type(x)(jax.typeof(x).update(weak_type=True), x.sharding, [x], committed=x.committed)


def _device() -> Device | None:
    options = current_options()
    if options.backend == "xla":
        return None
    try:
        return open_device(options.adapter)
    except UnsupportedError as cause:
        permit_fallback(cause, options)
        return None


def _aligned_copy(source: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Memory that nobody else can write to, so the GPU's copy cannot go stale."""
    nbytes = source.size * dtype.itemsize
    try:
        memory = np.empty(nbytes + _ALIGNMENT, np.uint8)
    except MemoryError:
        raise TooLargeError(
            f"jaxwgpu.put keeps a copy on the host, which has no room for {format_bytes(nbytes)}. "
            "Pass the array without `put`: calls then stream it."
        ) from None
    start = -address(memory) % _ALIGNMENT
    host = memory[start : start + nbytes].view(dtype).reshape(source.shape)
    np.copyto(host, source, casting="unsafe")
    return host
