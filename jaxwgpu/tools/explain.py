"""`explain`: trace a function, and say what would run where."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, find_top_trace, valid_jaxtype
from jax.interpreters import partial_eval

from jaxwgpu.errors import ArgumentError
from jaxwgpu.frontend.direct.dispatch import explaining
from jaxwgpu.frontend.options import current_options
from jaxwgpu.functions.fuse import fuse
from jaxwgpu.tools.explainer import Explainer, holds_ours
from jaxwgpu.tools.explanation import Explanation


def explain(
    fun: Callable[..., Any], /, *, verbose: bool = False, wgsl: bool = False
) -> Callable[..., Explanation]:
    """A function with the arguments of `fun` that says what would run where, and runs nothing.

    It shows, on one screen, where the call runs and why, its time on each side, the bytes that
    cross the bus, the largest kernels, and what stays in XLA. A function that makes no use of
    jaxwgpu is shown as `fuse` would run it. An array may be given as a `jax.ShapeDtypeStruct`. The
    result prints as text, and a notebook draws it.

    Args:
        verbose: Show every region, operand, kernel and tiling.
        wgsl: Show each kernel's source too.

    >>> with jw.options(offload="always"):
    ...     found = jw.explain(lambda x: jnp.exp(jnp.linalg.qr(x)[1]).sum(1))(jnp.eye(10))
    >>> found.callbacks, found.bytes_uploaded, found.bytes_downloaded
    (1, 400, 40)
    >>> "qr: jaxwgpu has no kernel" in str(found)
    True
    """
    if not callable(fun):
        raise ArgumentError(
            f"jaxwgpu.explain takes a function, not {type(fun).__name__}. Write explain(f)(x)."
        )

    def explained(*args: Any, **keywords: Any) -> Explanation:
        leaves, structure = jax.tree.flatten((args, keywords))
        # Whatever is no array may be static, so it stays as it is.
        arrays = {k: x for k, x in enumerate(leaves) if hasattr(x, "shape") and not np.isscalar(x)}
        numbers = {k: x for k, x in enumerate(leaves) if isinstance(x, float | int | np.number)}

        def flat(values: dict[int, Any]) -> list[Any]:
            given = dict(enumerate(leaves)) | values
            args, keywords = jax.tree.unflatten(structure, given.values())
            results, unchanged = fun(*args, **keywords), set(map(id, given.values()))
            # What it stores in its arguments, as an NNX step does, is a result too.
            stored = [x for x in jax.tree.leaves((args, keywords)) if id(x) not in unchanged]
            return [x for x in jax.tree.leaves((results, stored)) if valid_jaxtype(x)]

        def fused(arrays: dict[int, Any]) -> Any:
            try:
                return fuse(flat)(arrays | numbers)
            except (TypeError, ValueError, IndexError):  # It needs the value of a number.
                return fuse(flat)(arrays)

        options, name = current_options(), getattr(fun, "__name__", type(fun).__name__)
        traced = _trace(flat, arrays)
        if options.backend == "wgpu" and not any(map(holds_ours, traced.jaxpr.eqns)):
            traced, name = _trace(fused, arrays), f"fuse({name})"
        jaxpr, _ = partial_eval.dce_jaxpr(traced.jaxpr, [True] * len(traced.out_avals), True)
        explainer = Explainer(options)
        host_bytes = explainer.walk(jaxpr, [*traced.consts, *arrays.values()])
        nowhere = "XLA" if options.backend == "xla" else "XLA, for lack of an adapter"
        adapter = explainer.device.adapter if explainer.device else None
        title = str(name), str(adapter or nowhere)
        found = explainer.regions, explainer.leftovers, explainer.bytes_fetched
        seconds, detail = explainer.seconds_between_regions(), (verbose or wgsl, wgsl)
        return Explanation(*title, *found, seconds, *detail, adapter, host_bytes)

    return explained


def _trace(function: Callable[[Any], Any], arrays: Any) -> ClosedJaxpr:
    """The jaxpr of a call, in which each call of ours that would be direct is one equation."""

    def listening(arrays: Any) -> Any:
        token = explaining.set(find_top_trace(()))
        try:
            return function(arrays)
        finally:
            explaining.reset(token)

    return jax.make_jaxpr(listening)(arrays)
