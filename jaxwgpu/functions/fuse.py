"""`fuse`: ordinary JAX code, with its reductions on the GPU."""

import functools
import inspect
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import jax
import numpy as np
from jax import jit
from jax.core import Tracer
from jax.extend.core import find_top_trace
from jax.sharding import PartitionSpec, Sharding

from jaxwgpu.errors import ArgumentError
from jaxwgpu.frontend import models
from jaxwgpu.frontend.direct.arguments import Arguments, split_static, static_places
from jaxwgpu.frontend.direct.dispatch import NO_TRACE, Dispatcher, Routes, tracing_for_regions
from jaxwgpu.frontend.direct.routing import Router
from jaxwgpu.frontend.options import current_options
from jaxwgpu.frontend.whole import run_fused

FUSE_SCOPE = "jaxwgpu.fuse"

Function = Callable[..., Any]


class _Known:
    """What every `fuse` of one function shares. None of it keeps that function alive."""

    def __init__(self, fun: Function) -> None:
        reference: Any = weakref.ref(fun)
        self.proxy = _named_as(fun, lambda *args, **keywords: reference()(*args, **keywords))
        self.with_regions = _named_as(fun, _with_regions(self.proxy))
        self.routes = defaultdict[Hashable, Routes](Routes)


_known: dict[int, _Known] = {}
"""By each function's id, for as long as it lives."""


def fuse(
    fun: Function | None = None,
    /,
    *,
    static_argnums: int | Sequence[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    donate_argnums: int | Sequence[int] | None = None,
    donate_argnames: str | Iterable[str] | None = None,
    **other_keywords_of_jit: Any,
) -> Any:
    """As `jax.jit`, but reductions and the arithmetic around them run on the GPU, together.

    What is faster in XLA stays there, unless `offload="always"`. On the GPU, a broadcast that feeds
    a reduction is never stored, so work over all pairs of points takes linear memory, and so does
    its gradient. Results stay on the GPU until they are read. `explain` shows what runs where.

    It stands in for `nnx.jit` and `eqx.filter_jit` too: changes to an NNX object reach the caller,
    and leaves that are no arrays are static.

    >>> @jw.fuse
    ... def nearest(x, y):
    ...     return ((x[:, None] - y[None]) ** 2).sum(-1).argmin(1)
    >>> print(nearest(jnp.array([[0.0, 1.0], [5.0, 5.0]]), jnp.array([[4.0, 4.0], [0.0, 0.0]])))
    [1 0]
    """
    keywords: dict[str, Any] = dict(
        static_argnums=_as_tuple(static_argnums),
        static_argnames=_as_tuple(static_argnames),
        donate_argnums=_as_tuple(donate_argnums),
        donate_argnames=_as_tuple(donate_argnames),
        **other_keywords_of_jit,
    )
    if fun is None:
        return functools.partial(fuse, **keywords)
    if not callable(fun):
        raise ArgumentError(
            f"jaxwgpu.fuse takes a function, not {type(fun).__name__}. "
            "Write fuse(f)(x), not fuse(f(x))."
        )
    if (found := models.as_method(fun)) and keywords.get("in_shardings") is None:
        return _fuse_method(*found, keywords)
    return dispatcher_of(_ForModels, fuse, fun, keywords)


def _fuse_method(method: Function, model: Any, keywords: dict[str, Any]) -> Function:
    """`fuse` of a model's method, whose `keywords` do not count the model among its arguments."""
    numbers = {k: x for k, x in keywords.items() if k.endswith("_argnums") and x}
    with_model = {k: [n + (n >= 0) for n in given] for k, given in numbers.items()}

    def as_closure(model: Any) -> Function:
        return fuse(functools.partial(method, model), **keywords)

    return models.bound(fuse(method, **keywords | with_model), model, as_closure)


def fuse_arrays(fun: Function | None = None, /, **keywords: Any) -> Any:
    """`fuse` that takes just what `jax.jit` does, and so can stand for it inside any library."""
    if fun is None:
        return functools.partial(fuse_arrays, **keywords)
    return dispatcher_of(ForArrays, fuse_arrays, fun, keywords)


def dispatcher_of(
    kind: type[Dispatcher], maker: Function, fun: Function, keywords: dict[str, Any]
) -> Dispatcher:
    """A dispatcher, which shares its traces and routes with any other of the same function."""
    keywords = {k: _as_tuple(x) if "_arg" in k else x for k, x in keywords.items()}
    plain = jit(fun, **keywords)  # It refuses what is wrong.
    known, router = _known_of(fun), Router if _keywords_allow_direct(keywords) else None
    settings = [(k, x if "_arg" in k else bool(x)) for k, x in keywords.items()]
    routes = known.routes[kind, *settings] if router else Routes()
    static = static_places(fun, keywords.get("static_argnums"), keywords.get("static_argnames"))
    remake = functools.partial(maker, fun, **keywords)
    return kind(plain, jit(known.with_regions, **keywords), router, remake, static, routes)


def _known_of(fun: Function) -> _Known:
    if id(fun) not in _known:
        weakref.finalize(fun, _known.pop, id(fun), None).atexit = False
        _known[id(fun)] = _Known(fun)
    return _known[id(fun)]


def _with_regions(fun: Function) -> Function:
    """The function, with its regions found when it is traced."""

    def fused(*args: Any, **keywords: Any) -> Any:
        options, structures = current_options(), []
        # It runs untraced under `disable_jit`, and when `debug_nans` looks for a NaN's source.
        is_eager = jax.config.values["jax_disable_jit"] or find_top_trace(()) is NO_TRACE
        if options.backend == "xla" or is_eager:
            return fun(*args, **keywords)

        def flat() -> list[Any]:
            named = {name: _made_anew(value) for name, value in keywords.items()}
            with tracing_for_regions():
                leaves, structure = jax.tree.flatten(fun(*map(_made_anew, args), **named))
            structures.append(structure)
            return leaves

        with jax.named_scope(FUSE_SCOPE):
            results = run_fused(flat, options)
        return jax.tree.unflatten(structures[0], results)

    return fused


def _named_as(fun: Function, wrapper: Function) -> Function:
    """The wrapper, with the function's name and parameters, but no reference to it."""
    # An object's attributes are not copied: a jitted function's would call it, not us.
    del functools.update_wrapper(wrapper, fun, updated=()).__wrapped__
    with suppress(TypeError, ValueError):  # Some built-in functions have no signature.
        given = inspect.signature(fun).parameters.values()
        bare = [x if x.default is x.empty else x.replace(default=None) for x in given]
        vars(wrapper)["__signature__"] = inspect.Signature(bare)
    return wrapper


def _keywords_allow_direct(keywords: dict[str, Any]) -> bool:
    """Whether no keyword says where arrays lie or how XLA compiles, which only `jit` can honour."""
    placements = jax.tree.leaves([keywords.get("in_shardings"), keywords.get("out_shardings")])
    if any(isinstance(x, Sharding | PartitionSpec) or hasattr(x, "layout") for x in placements):
        return False
    return not any(map(keywords.get, ("device", "backend", "compiler_options")))


class ForArrays(Dispatcher):
    """Within another fused function it is plain `jit`, since that finds the regions of both."""

    defers_to_outer = True


class _ForModels(Dispatcher):
    """Hands a call that has a model in it to a function that makes that into arrays."""

    def wrapper_for_arguments(self, arguments: Arguments) -> Function | None:
        return self._wrapper(
            models.wrapping_for_arguments(split_static(arguments, self._static)[0])
        )

    def wrapper_for_results(self, results: Any) -> Function | None:
        return self._wrapper(models.wrapping_for_results(results))

    def _wrapper(self, wrap: Function | None) -> Function | None:
        wrappers = self._routes.model_wrappers
        if wrap and wrap not in wrappers:
            given = {k: x for k, x in self._remake.keywords.items() if x is not None}
            wrappers[wrap] = wrap(_known_of(self.__wrapped__).proxy, _fuse_plainly, given)
        return wrappers.get(wrap)


def _fuse_plainly(fun: Function, /, **keywords: Any) -> Dispatcher:
    return dispatcher_of(Dispatcher, _fuse_plainly, fun, keywords)


def _as_tuple(given: Any) -> tuple[Any, ...] | None:
    if given is None:
        return None
    return tuple(given) if np.iterable(given) and not isinstance(given, str) else (given,)


def _made_anew(argument: Any) -> Any:
    """A Flax NNX module can be changed only in the trace that made it. A static one is kept."""
    leaves, structure = jax.tree.flatten(argument)
    is_traced = any(isinstance(leaf, Tracer) for leaf in leaves)
    return structure.unflatten(leaves) if is_traced else argument
