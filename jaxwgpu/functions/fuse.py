"""`fuse`: ordinary JAX code, with its reductions on the GPU."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
from jax.core import Tracer

from jaxwgpu.errors import ArgumentError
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
    as_in_jit: dict[str, Any] = dict(
        static_argnums=static_argnums,
        static_argnames=static_argnames,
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
    return Dispatcher(plain, traceable, Router, static_argnums, static_argnames)


def _made_anew(argument: Any) -> Any:
    """A Flax NNX module can be changed only in the trace that made it. A static one is kept."""
    leaves, structure = jax.tree.flatten(argument)
    is_traced = any(isinstance(leaf, Tracer) for leaf in leaves)
    return structure.unflatten(leaves) if is_traced else argument
