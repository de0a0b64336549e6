"""`Dispatcher`, which stands where a jitted function would, and finds the route of each call."""

import functools
import inspect
import itertools
import types
import weakref
from collections.abc import Hashable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.core import ShapedArray, eval_context
from jax.extend.backend import register_backend_cache
from jax.extend.core import ClosedJaxpr, Primitive, find_top_trace
from jax.tree_util import tree_flatten

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.array import GpuArray, Kind, host_sharding, on_host, without_keys
from jaxwgpu.frontend.bodies import closed
from jaxwgpu.frontend.direct.routing import Router, expanded
from jaxwgpu.frontend.direct.stages import Stages
from jaxwgpu.frontend.fused import choosing_once
from jaxwgpu.frontend.lowering import callback_p, fallback_p
from jaxwgpu.frontend.options import current_options, settings_in_force
from jaxwgpu.frontend.rules.common import has_symbolic_shape
from jaxwgpu.frontend.sharding.layouts import avals_within
from jaxwgpu.frontend.whole import stays_in_xla, without_collections
from jaxwgpu.runtime.device import open_device

# As many as `jit` keeps.
MAX_SIGNATURES = 4096
_AVALS, _NOTHINGS = itertools.repeat("aval"), itertools.repeat(None)

with eval_context():
    _NO_TRACE = find_top_trace(())

explaining = ContextVar[Any]("explaining", default=None)
"""The trace of `explain`. A call made right under it would be direct, and binds `direct_p`."""
direct_p = Primitive("jaxwgpu_direct")
direct_p.multiple_results = True
# JAX's caches hold a parameter weakly only if it is callable, so this one gives the router.
direct_p.def_abstract_eval(lambda *_, router: router().jaxpr.out_avals)


class _Context:
    """Stands for all of JAX's settings that bear on tracing."""


# `jit` makes a new one whenever it would trace again, and no public name tells that so quickly.
_current_context = jax.jit(jax.tree_util.register_static(_Context))


class _Direct(NamedTuple):
    stages: Stages
    structure: Any


class _RouteCaches:
    """What `jax.clear_caches` finds the dispatchers by."""

    def __init__(self) -> None:
        self.dispatchers = weakref.WeakSet[Dispatcher]()

    def cache_clear(self) -> None:
        for dispatcher in list(self.dispatchers):
            dispatcher.clear_cache()


class Dispatcher:
    """Calls one function in one of three ways. Its other attributes are those of `traceable`.

    Args:
        plain: The function under `jit`. It runs the calls that stay in XLA.
        traceable: The same with callbacks for its regions, for calls that cannot be direct.
        router: What routes those that can.
    """

    def __init__(
        self,
        plain: Any,
        traceable: Any,
        router: type[Router],
        static_argnums: int | Sequence[int] | None = None,
        static_argnames: str | Iterable[str] | None = None,
    ) -> None:
        functools.update_wrapper(self, traceable, updated=())  # pyright: ignore[reportArgumentType]
        self._plain, self._traceable, self._router = plain, traceable, router
        self._static = _static_arguments(plain, static_argnums, static_argnames)
        self._routes: dict[Hashable, dict[_Context, _Direct | None] | None] = {}
        """By the arguments, and then by the context. The outer None is `plain`."""
        self._in_xla: set[Hashable] = set()
        """The outlines of those calls of `plain` that take only JAX's arrays, and numbers."""
        self._routers = weakref.WeakValueDictionary[Hashable, Router]()
        _caches.dispatchers.add(self)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        if (trace := find_top_trace(())) is not _NO_TRACE:
            is_explained = trace is explaining.get()
            return (self._for_explain if is_explained else self._traceable)(*args, **keywords)
        # `jit` takes ten microseconds for a small call, so the commonest kind skips all the rest.
        settings = settings_in_force()
        outline = settings, *map(type, args), *map(getattr, args, _AVALS, _NOTHINGS)
        if outline in self._in_xla and not keywords:
            return self._plain(*args)

        dynamic, static = self._split(args, keywords) if self._static else ((args, keywords), ())
        leaves, structure = tree_flatten(dynamic)
        kinds = [x._kind if type(x) is GpuArray else _kind(x) for x in leaves]
        key = structure, static, settings, *kinds
        try:
            routes = self._routes[key]
        except KeyError:
            routes = self._remember(key, {})
        except (TypeError, ValueError):  # A static argument has no hash, which `jit` explains.
            return self._traceable(*args, **keywords)
        jitted = self._plain
        if routes is not None:
            if route := _may_be_direct(leaves) and self._route(key, routes, args, keywords, leaves):
                return route.structure.unflatten(route.stages(leaves))
            jitted = self._plain if self._routes.get(key, {}) is None else self._traceable
        elif not (keywords or static) and all(map(_is_outlined, args)):
            self._in_xla.add(outline)
        if Kind in map(type, kinds):  # `jit` takes its own arrays several times as fast.
            dynamic = structure.unflatten(map(on_host, leaves))
            args, keywords = _joined(dynamic[0], dynamic[1], static) if static else dynamic
        return jitted(*args, **keywords)

    def __get__(self, instance: Any, _: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._traceable, name)

    def __repr__(self) -> str:
        return repr(self._traceable)

    def __reduce__(self) -> str:
        return self.__qualname__  # Pickled by name, and copied as itself, like a function.

    # `jax.export` looks for these two on the class.

    def trace(self, /, *args: Any, **keywords: Any) -> Any:
        return self._traceable.trace(*args, **keywords)

    def lower(self, /, *args: Any, **keywords: Any) -> Any:
        return self._traceable.lower(*args, **keywords)

    def clear_cache(self) -> None:
        self._routes.clear()
        self._in_xla.clear()
        self._plain.clear_cache()
        self._traceable.clear_cache()

    def _split(self, args: Sequence[Any], keywords: dict[str, Any]) -> tuple[Any, tuple[Any, ...]]:
        """The arguments with None for the static ones, and those with their places and types."""
        given = [*enumerate(args), *keywords.items()]
        places = {k + len(args) if isinstance(k, int) and k < 0 else k for k in self._static}
        static = tuple((k, x, type(x)) for k, x in given if k in places)
        return _joined(args, keywords, [(k, None, None) for k, _, _ in static]), static

    def _remember(self, key: Hashable, routes: Any) -> Any:
        if len(self._routes) >= MAX_SIGNATURES:
            self._routes.clear()
            self._in_xla.clear()
        self._routes[key] = routes
        return routes

    def _route(
        self,
        key: Hashable,
        routes: dict[_Context, _Direct | None],
        args: Sequence[Any],
        keywords: dict[str, Any],
        leaves: Sequence[Any],
    ) -> _Direct | None:
        """The direct route, which is made the first time. There may be none."""
        if (context := _current_context()) not in routes:
            with without_collections(), choosing_once():
                routes[context] = self._new_route(key, args, keywords, leaves)
        return routes[context]

    def _new_route(
        self, key: Hashable, args: Sequence[Any], keywords: dict[str, Any], leaves: Sequence[Any]
    ) -> _Direct | None:
        traced, router = self._trace(args, keywords)
        if router is None or len(leaves) != len(router.jaxpr.in_avals):
            return None
        try:
            words = enumerate(map(without_keys, leaves))
            held = {k: x for k, x in words if type(x) is GpuArray}
            device = open_device(router.options.adapter) if held else None
            on_gpu = {k for k, x in held.items() if x._kind.device is device}
            routed = router.route(on_gpu, {k for k in on_gpu if not held[k]._kind.is_put})
            flat = routed and expanded(routed)
        except UnsupportedError:  # There is no adapter. `traceable` follows the fallback policy.
            return None
        if routed and flat:
            is_ours = any(eqn.primitive in (callback_p, fallback_p) for eqn in flat.jaxpr.eqns)
            if is_ours or not stays_in_xla(closed(flat.jaxpr)):
                return _Direct(Stages(traced.fun_name, router, routed, flat), traced.out_tree)
        return self._remember(key, None)

    def _trace(self, args: Sequence[Any], keywords: dict[str, Any]) -> tuple[Any, Router | None]:
        """`jit`'s trace of a call, and its router if it can be direct."""
        options = current_options()
        if options.backend == "xla" or jax.config.values["jax_default_device"] is not None:
            return None, None
        traced = self._plain.trace(*args, **keywords)
        if not _has_plain_arrays(traced.jaxpr):
            return traced, None
        donated = {k for k, x in enumerate(jax.tree.leaves(traced.args_info)) if x.donated}
        key = traced.jaxpr, options, *donated
        router = self._routers.get(key) or self._router(traced.jaxpr, donated, options)
        return traced, self._routers.setdefault(key, router)

    def _for_explain(self, /, *args: Any, **keywords: Any) -> Any:
        dynamic, _ = self._split(args, keywords)
        traced, router = self._trace(args, keywords)
        if router is None or len(leaves := jax.tree.leaves(dynamic)) != len(router.jaxpr.in_avals):
            return self._traceable(*args, **keywords)
        results = direct_p.bind(*leaves, router=lambda: router)
        return traced.out_tree.unflatten(results)


_caches = _RouteCaches()
register_backend_cache(_caches, "jaxwgpu's routes")


def _kind(x: Any) -> Hashable:
    """What the route depends on, of a leaf that is no `GpuArray`."""
    if (words := getattr(x, "_base_array", None)) is not None:
        return Kind((x.dtype, words.aval), *words._kind[1:]) if type(words) is GpuArray else x.aval
    return getattr(x, "aval", 0) or ((x.shape, x.dtype) if isinstance(x, np.ndarray) else type(x))


def _is_outlined(x: Any) -> bool:
    """Whether an argument's class and `aval` say all that its route depends on."""
    is_ordinary = isinstance(x, jax.Array) and type(x) is not GpuArray and without_keys(x) is x
    return is_ordinary or type(x) in (bool, int, float)


def _joined(args: Sequence[Any], keywords: dict[str, Any], static: Iterable[Any]) -> Any:
    """The arguments, with these (place, value, type)s in their places."""
    args, keywords = list(args), dict(keywords)
    for place, value, _ in static:
        if isinstance(place, int):
            args[place] = value
        else:
            keywords[place] = value
    return args, keywords


def _static_arguments(function: Any, numbers: Any, names: Any) -> set[int | str]:
    """The positions and the names of static arguments. As in `jit`, either implies the other."""
    places = [[x] if isinstance(x, int | str) else x or () for x in (numbers, names)]
    found = {*places[0], *places[1]}
    if found and (numbers is None or names is None):
        for k, parameter in enumerate(inspect.signature(function).parameters.values()):
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and found & {k, parameter.name}:
                found |= {k, parameter.name}
    return found


def _may_be_direct(leaves: Sequence[Any]) -> bool:
    """Whether JAX would run the call on the first CPU device, and is not asked to debug it."""
    config: Any = jax.config
    if config.jax_disable_jit or config.jax_debug_nans or config.jax_debug_infs:
        return False
    others = [without_keys(x) for x in leaves if type(x) is not GpuArray]
    others = [x for x in others if type(x) is not GpuArray]
    if len(others) == len(leaves) and jax.default_backend() != "cpu":
        return False
    placed = [x.sharding for x in others if isinstance(x, jax.Array)]
    return not placed or set(placed) == {host_sharding()}


def _has_plain_arrays(traced: ClosedJaxpr) -> bool:
    """Whether it has no references, meshes or hijax types, which only `jit` can pass on."""
    ends = [*traced.in_avals, *traced.out_avals]
    return all(
        isinstance(aval, ShapedArray) and aval.sharding.mesh.empty and not has_symbolic_shape(aval)
        for aval in {*ends, *avals_within(traced.jaxpr.eqns)}
    ) and all(aval.dtype != jax.dtypes.float0 for aval in ends)
