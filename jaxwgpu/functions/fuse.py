"""`fuse`: ordinary JAX code, with its reductions on the GPU."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import numpy as np
from jax.core import Tracer

from jaxwgpu.errors import ArgumentError
from jaxwgpu.frontend.direct.arguments import static_places
from jaxwgpu.frontend.direct.dispatch import Dispatcher
from jaxwgpu.frontend.direct.routing import Router
from jaxwgpu.frontend.options import current_options
from jaxwgpu.frontend.whole import run_fused

FUSE_SCOPE = "jaxwgpu.fuse"


def fuse(
    fun: Callable[..., Any] | None = None,
    /,
    *,
    static_argnums: int | Sequence[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    donate_argnums: int | Sequence[int] | None = None,
    donate_argnames: str | Iterable[str] | None = None,
) -> Any:
    """As `jax.jit`, but reductions and the arithmetic around them run on the GPU, together.

    What is faster in XLA stays there, unless `offload="always"`. On the GPU, a broadcast that feeds
    a reduction is never stored, so work over all pairs of points takes linear memory, and so does
    its gradient. Results stay on the GPU until they are read.
    `explain` shows what runs where.

    >>> @jw.fuse
    ... def nearest(x, y):
    ...     return ((x[:, None] - y[None]) ** 2).sum(-1).argmin(1)
    >>> print(nearest(jnp.array([[0.0, 1.0], [5.0, 5.0]]), jnp.array([[4.0, 4.0], [0.0, 0.0]])))
    [1 0]
    """
    numbers, names = _as_tuple(static_argnums), _as_tuple(static_argnames)
    as_in_jit: dict[str, Any] = dict(
        static_argnums=numbers,
        static_argnames=names,
        donate_argnums=donate_argnums,
        donate_argnames=donate_argnames,
    )
    if fun is None:
        return functools.partial(fuse, **as_in_jit)
    if not callable(fun):
        raise ArgumentError(
            f"jaxwgpu.fuse takes a function, not {type(fun).__name__}. "
            "Write fuse(f)(x), not fuse(f(x))."
        )

    # An object's attributes are not copied: a jitted function's would call it, not us.
    @functools.wraps(fun, updated=())
    def fused(*args: Any, **keywords: Any) -> Any:
        options, structures = current_options(), []
        if options.backend == "xla" or jax.config.values["jax_disable_jit"]:
            return fun(*args, **keywords)

        def flat() -> list[Any]:
            named = {name: _made_anew(value) for name, value in keywords.items()}
            leaves, structure = jax.tree.flatten(fun(*map(_made_anew, args), **named))
            structures.append(structure)
            return leaves

        with jax.named_scope(FUSE_SCOPE):
            results = run_fused(flat, options)
        return jax.tree.unflatten(structures[0], results)

    plain, traceable = jax.jit(fun, **as_in_jit), jax.jit(fused, **as_in_jit)
    remake = functools.partial(fuse, fun, **as_in_jit)
    return Dispatcher(plain, traceable, Router, remake, static_places(fun, numbers, names))


def _as_tuple(given: Any) -> tuple[Any, ...] | None:
    if given is None:
        return None
    return tuple(given) if np.iterable(given) and not isinstance(given, str) else (given,)


def _made_anew(argument: Any) -> Any:
    """A Flax NNX module can be changed only in the trace that made it. A static one is kept."""
    leaves, structure = jax.tree.flatten(argument)
    is_traced = any(isinstance(leaf, Tracer) for leaf in leaves)
    return structure.unflatten(leaves) if is_traced else argument
