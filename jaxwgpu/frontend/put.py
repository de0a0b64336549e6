"""Arrays whose copy stays on the GPU."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import ShapedArray, Tracer
from jax.typing import ArrayLike

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.array import ArrayInfo, GpuArray
from jaxwgpu.frontend.models import map_arrays
from jaxwgpu.frontend.options import current_options, permit_fallback
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.host import as_bytes


class ResidentType(jax.ShapeDtypeStruct):
    """The type of an array that would be `put`."""


def put(x: Any) -> Any:
    """Copy `x`, or each array in a pytree, to the GPU once, so that later calls upload nothing.

    The result is a `jax.Array` like those that `fuse` returns, but the host keeps a copy too. The
    GPU's is released after the array is. A sharded array is gathered onto one device. A
    `jax.ShapeDtypeStruct` gives one that `explain` takes to be on the GPU. A model gives a
    copy whose arrays are on the GPU.

    >>> x = jw.put(jnp.ones((100, 100)))
    >>> with jw.profile() as counted:
    ...     print(jw.sum(x), counted.bytes_uploaded)
    10000.0 0
    """
    leaves = jax.tree.leaves(x)
    if any(isinstance(leaf, Tracer) for leaf in leaves):
        raise TypeError(
            "jaxwgpu.put needs an array's values, so it cannot run under jit, grad or vmap. "
            "Call it outside, and pass the result in."
        )
    if leaves and not any(isinstance(leaf, ArrayLike | jax.ShapeDtypeStruct) for leaf in leaves):
        raise TypeError(
            f"jaxwgpu.put takes arrays, or a pytree of them, not {type(leaves[0]).__name__}."
        )
    return map_arrays(_put_arrays, x)


def _put_arrays(x: Any) -> Any:
    leaves, structure = jax.tree.flatten(x)
    device = None if all(isinstance(x, jax.ShapeDtypeStruct) for x in leaves) else _device()
    sent = {k: jax.typeof(x) for k, x in enumerate(leaves) if device and _must_cross(x, device)}
    placed = [x if k in sent else _as_it_is(x, device) for k, x in enumerate(leaves)]
    if device and sent:
        arrays = [(np.asarray(leaves[k]), aval.dtype) for k, aval in sent.items()]
        fills = [(x.size * to.itemsize, functools.partial(_copy, x, to)) for x, to in arrays]
        for (k, aval), resident in zip(sent.items(), device.put(fills), strict=True):
            unsharded = ShapedArray(aval.shape, aval.dtype, weak_type=aval.weak_type)
            placed[k] = GpuArray(ArrayInfo(unsharded, device, is_put=True), resident)
    return structure.unflatten(placed)


def is_resident(x: Any, device: Device) -> bool:
    """Whether `device` holds a copy of `x`, or `x` is the type of an array that would be `put`."""
    if isinstance(x, GpuArray):
        return x._info.device is device
    is_concrete = isinstance(x, jax.Array) and not isinstance(x, Tracer) and not x.is_deleted()
    if not is_concrete or not isinstance(x.dtype, np.dtype) or not x.size:
        return isinstance(x, ResidentType)
    is_on_host = [holder.platform for holder in x.devices()] == ["cpu"]
    return is_on_host and device.residents.find(as_bytes(np.asarray(x))) is not None


def _has_numbers(x: Any) -> bool:
    dtype = jax.typeof(x).dtype
    return isinstance(dtype, np.dtype) and dtype != jax.dtypes.float0


def _must_cross(x: Any, device: Device) -> bool:
    if isinstance(x, jax.ShapeDtypeStruct) or (isinstance(x, GpuArray) and is_resident(x, device)):
        return False
    return _has_numbers(x) and np.size(x) > 0


def _as_it_is(x: Any, device: Device | None) -> Any:
    if isinstance(x, jax.ShapeDtypeStruct):
        return ResidentType(x.shape, x.dtype, weak_type=x.weak_type)
    if device and isinstance(x, GpuArray) and not x._info.is_put:
        device.read(x._resident)
        x._resident.is_evictable = False
        return x.described_by(x._info._replace(is_put=True))
    if not _has_numbers(x) or (device and isinstance(x, GpuArray)):
        return x
    with jax.ensure_compile_time_eval():
        return jnp.array(x)


def _copy(source: np.ndarray, dtype: np.dtype, host: np.ndarray) -> None:
    """Fill the host's copy. Nobody else can write to that, so the GPU's cannot go stale."""
    np.copyto(host.view(dtype).reshape(source.shape), source, casting="unsafe")


def _device() -> Device | None:
    options = current_options()
    if options.backend == "xla":
        return None
    try:
        return open_device(options.adapter)
    except UnsupportedError as cause:
        permit_fallback(cause, options)
        return None
