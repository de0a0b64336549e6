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
from jaxwgpu.runtime.host import address, as_bytes

# XLA adopts host memory without copying only if it is aligned to this.
_ALIGNMENT = 64


class ResidentType(jax.ShapeDtypeStruct):
    """The type of an array that would be `put`."""


def put(x: Any) -> Any:
    """Copy `x`, or each array in a pytree, to the GPU once, so that later calls upload nothing.

    The result is an ordinary `jax.Array`. Pass it to jitted functions as an argument: JAX before
    0.12 copies an array that a function closes over. The GPU's copy is released after the array is.
    A sharded array is gathered onto one device. A `jax.ShapeDtypeStruct` gives one that `explain`
    takes to be on the GPU.

    >>> x = jw.put(jnp.ones((100, 100)))
    >>> with jw.profile() as counted:
    ...     print(jw.sum(x), counted.bytes_uploaded)
    10000.0 0
    """
    for leaf in jax.tree.leaves(x):
        if isinstance(leaf, Tracer):
            raise TypeError(
                "jaxwgpu.put needs an array's values, so it cannot run under jit, grad or vmap. "
                "Call it outside, and pass the result in."
            )
        if not isinstance(leaf, ArrayLike | jax.ShapeDtypeStruct):
            raise TypeError(
                f"jaxwgpu.put takes arrays, or a pytree of them, not {type(leaf).__name__}. "
                "Take the arrays apart from the rest first."
            )
    return jax.tree.map(_put, x)


def is_resident(x: Any, device: Device) -> bool:
    """Whether `device` holds a copy of `x`, or `x` is the type of an array that would be `put`."""
    is_concrete = isinstance(x, jax.Array) and not isinstance(x, Tracer) and not x.is_deleted()
    if not is_concrete or not isinstance(x.dtype, np.dtype) or not x.size:
        return isinstance(x, ResidentType)
    is_on_host = [holder.platform for holder in x.devices()] == ["cpu"]
    return is_on_host and device.residents.find(as_bytes(np.asarray(x))) is not None


def _put(x: Any) -> Any:
    if isinstance(x, jax.ShapeDtypeStruct):
        return ResidentType(x.shape, x.dtype, weak_type=x.weak_type)
    aval = jax.typeof(x)
    device = _device()
    has_numbers = isinstance(aval.dtype, np.dtype) and aval.dtype != jax.dtypes.float0
    if not has_numbers or (device and is_resident(x, device)):
        return x
    with jax.ensure_compile_time_eval():
        if device is None or aval.size == 0:
            return jnp.array(x)
        source, nbytes = np.asarray(x), aval.size * aval.dtype.itemsize
        host = device.keep(nbytes, lambda: _aligned_copy(source, aval.dtype))
        # Naming a device commits the array to it, so do that only where it is not the default.
        cpu = None if jax.default_backend() == "cpu" else jax.local_devices(backend="cpu")[0]
        # If JAX makes a copy after all, ours dies here, and calls upload as usual.
        result = jax.device_put(host, cpu, may_alias=True)
    return _weakly_typed(result) if aval.weak_type else result


def _weakly_typed(x: Any) -> jax.Array:
    """`x` with a weak type, in the same memory. JAX's functions for that all make a copy."""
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
    """A copy that XLA can adopt. Nobody else can write to it, so the GPU's cannot go stale."""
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
