"""`explain`: trace a function and survey it, but compile and run nothing."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.core import Tracer
from jax.interpreters import partial_eval

from jaxwgpu.errors import ArgumentError, UnsupportedError
from jaxwgpu.frontend.fused import fusing
from jaxwgpu.frontend.options import Options, current_options
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.tools.explanation import Explanation
from jaxwgpu.tools.survey import Place, Survey, holds_ours


def explain(fun: Callable[..., Any], /, *, wgsl: bool = False) -> Callable[..., Explanation]:
    """A function with the arguments of `fun` that says what would run where, and runs nothing.

    It shows each region with its kernels and tilings, the bytes that cross the bus, and what
    stays in XLA and why. A function that makes no use of jaxwgpu is shown as `fuse` would run it.
    An array may be given as a `jax.ShapeDtypeStruct`. The result prints as text, and a notebook
    draws it as a diagram.

    Args:
        wgsl: Show each kernel's source too.

    >>> found = jw.explain(lambda x: jnp.exp(x @ x).sum(1))(jnp.ones((10, 10)))
    >>> found.callbacks, found.bytes_uploaded, found.bytes_downloaded
    (1, 400, 40)
    >>> print(str(found).splitlines()[-1].strip())
    dot_general: a matrix product
    """
    if not callable(fun):
        raise ArgumentError(
            f"jaxwgpu.explain takes a function, not {type(fun).__name__}. Write explain(f)(x)."
        )

    def explained(*args: Any, **keywords: Any) -> Explanation:
        leaves, structure = jax.tree.flatten((args, keywords))
        # Whatever is no array may be static, so it stays as it is.
        arrays = {k: x for k, x in enumerate(leaves) if hasattr(x, "shape") and not np.isscalar(x)}

        def flat(*values: Any) -> list[Any]:
            given = dict(enumerate(leaves)) | dict(zip(arrays, values, strict=True))
            args, keywords = jax.tree.unflatten(structure, given.values())
            return jax.tree.leaves(fun(*args, **keywords))

        options, name = current_options(), getattr(fun, "__name__", type(fun).__name__)
        traced = jax.make_jaxpr(flat)(*arrays.values())
        if options.backend == "wgpu" and not any(map(holds_ours, traced.jaxpr.eqns)):
            traced = jax.make_jaxpr(lambda *x: fusing(options)(flat, x))(*arrays.values())
            name = f"fuse({name})"
        jaxpr, _ = partial_eval.dce_jaxpr(traced.jaxpr, [True] * len(traced.out_avals), True)
        survey = Survey(options)
        inputs = zip(jaxpr.invars[len(jaxpr.invars) - len(arrays) :], arrays.values(), strict=True)
        where = "XLA" if options.backend == "xla" else "XLA, for lack of an adapter"
        if device := _device(options):
            survey.resident.update(var for var, x in inputs if _is_resident(x, device))
            where = device.adapter
        survey.visit(jaxpr, Place())
        return Explanation(str(name), str(where), survey.regions, survey.leftovers, wgsl)

    return explained


def _device(options: Options) -> Device | None:
    try:
        return open_device(options.adapter) if options.backend == "wgpu" else None
    except UnsupportedError:
        return None


def _is_resident(x: Any, device: Device) -> bool:
    is_concrete = isinstance(x, jax.Array) and not isinstance(x, Tracer)
    if not is_concrete or not isinstance(x.dtype, np.dtype) or not x.size:
        return False
    is_on_host = [own.platform for own in x.devices()] == ["cpu"]
    return is_on_host and device.residents.find(as_bytes(np.asarray(x))) is not None
