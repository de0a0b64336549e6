"""`Dispatcher`, which stands where a jitted function would, and finds the route of each call."""

import enum
import functools
import math
import operator
import sys
import time
import types
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

import jax
from jax import jit
from jax.core import ShapedArray, eval_context
from jax.extend.backend import register_backend_cache
from jax.extend.core import ClosedJaxpr, Primitive, find_top_trace
from jax.tree_util import tree_flatten

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend import experimental
from jaxwgpu.frontend.array import ArrayInfo, GpuArray, key_data_or_self, on_host
from jaxwgpu.frontend.bodies import closed
from jaxwgpu.frontend.direct.arguments import (
    Arguments,
    Place,
    is_simple,
    may_be_direct,
    outline_of,
    route_keys_of,
    split_static,
    with_static,
)
from jaxwgpu.frontend.direct.routing import Router, expanded
from jaxwgpu.frontend.direct.stages import Stages
from jaxwgpu.frontend.fused import choosing_once
from jaxwgpu.frontend.lowering import callback_p, fallback_p
from jaxwgpu.frontend.options import current_options, settings_in_force
from jaxwgpu.frontend.rules.common import has_symbolic_shape
from jaxwgpu.frontend.sharding.layouts import avals_within
from jaxwgpu.frontend.whole import stays_in_xla, without_collections
from jaxwgpu.runtime.device import open_device, opening_meanwhile

# As many as `jit` keeps.
MAX_SIGNATURES = 4096
# Another program may give back the memory that a call lacked. Choosing again can take seconds.
REVIEW_SECONDS = 60

with eval_context():
    NO_TRACE = find_top_trace(())

explaining = ContextVar[Any]("explaining", default=None)
"""The trace of `explain`. A call made right under it would be direct, and binds `direct_p`."""
_is_for_regions = ContextVar("is_for_regions", default=False)
direct_p = Primitive("jaxwgpu_direct")
direct_p.multiple_results = True
# JAX's caches hold a parameter weakly only if it is callable, so this one gives the router.
direct_p.def_abstract_eval(lambda *_, router: router().jaxpr.out_avals)


class _Context:
    """Stands for all of JAX's settings that bear on tracing."""


# `jit` makes a new one whenever it would trace again, and no public name tells that so quickly.
_current_context = jit(jax.tree_util.register_static(_Context))


class _Direct(NamedTuple):
    stages: Stages
    structure: Any


class _Wrapped(NamedTuple):
    """The route of a call that has models in it. The wrapper makes another call, of arrays."""

    wrapper: Callable[..., Any]


class _Jitted(enum.Enum):
    """The routes through `jit`. They are names, so that `Routes` keeps no function alive."""

    PLAIN = enum.auto()
    TRACEABLE = enum.auto()


Route = _Direct | _Wrapped | _Jitted


class Routes:
    """The routes that one function's calls have taken. `jax.clear_caches` forgets them."""

    def __init__(self) -> None:
        self.routers = weakref.WeakValueDictionary[Hashable, Router]()
        self.cache_clear()
        register_backend_cache(self, "jaxwgpu's routes")

    def cache_clear(self) -> None:
        self.by_signature: dict[Hashable, dict[_Context, Route]] = {}
        self.in_xla: set[Hashable] = set()
        """The signatures that run as plain `jit`, whatever JAX's settings."""
        self.outlines_in_xla: dict[Hashable, bool] = {}
        """A quicker key for those that have only positional arrays and scalars. Its value says
        whether any of them is on the GPU."""
        self.reviews: dict[Hashable, float] = {}
        """When to choose again, for the signatures that XLA runs only for lack of GPU memory."""
        self.model_wrappers: dict[Hashable, Any] = {}


@contextmanager
def tracing_for_regions() -> Iterator[None]:
    """Say that the regions of all that is traced in this block will be found afterwards."""
    token = _is_for_regions.set(True)
    try:
        yield
    finally:
        _is_for_regions.reset(token)


class Dispatcher:
    """Calls one function in one of a few ways. Its other attributes are those of its `jit`s.

    Args:
        plain: The function under `jit`. It runs the calls that stay in XLA.
        traceable: The same with callbacks for its regions, for calls that cannot be direct.
        router: What routes those that can, if any can.
        remake: What makes another like it.
        static: The places of its static arguments.
        routes: Those of any earlier dispatcher of the same function and keywords.
    """

    defers_to_outer = False
    """Whether it is `plain` under `tracing_for_regions`."""

    def __init__(
        self,
        plain: Any,
        traceable: Any,
        router: type[Router] | None,
        remake: functools.partial[Any],
        static: frozenset[Place] = frozenset(),
        routes: Routes | None = None,
    ) -> None:
        functools.update_wrapper(self, plain, updated=())  # pyright: ignore[reportArgumentType]
        self._plain, self._traceable, self._router, self._static = plain, traceable, router, static
        self._remake, self.__wrapped__ = remake, plain.__wrapped__
        self._routes = routes or Routes()

    def wrapper_for_arguments(self, arguments: Arguments) -> Any:
        """What should take a call in its place, if `jit` would refuse it or lose its changes."""

    def wrapper_for_results(self, results: Any) -> Any:
        """The same, if `jit` has changed these results, or has raised this error about them."""

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        if (trace := find_top_trace(())) is not NO_TRACE:
            return self._under_a_trace(trace, (args, keywords))
        # `jit` takes ten microseconds for a small call, so the commonest kind skips all the rest.
        settings, known = settings_in_force(), self._routes
        outline = settings, *outline_of(args)
        if (is_on_gpu := known.outlines_in_xla.get(outline)) is not None and not keywords:
            return self._plain(*map(on_host, args) if is_on_gpu else args)

        dynamic, static = split_static((args, keywords), self._static)
        leaves, structure = tree_flatten(dynamic)
        kinds = route_keys_of(leaves)
        signature = structure, static, settings, *kinds
        try:
            is_in_xla = bool(known.in_xla) and signature in known.in_xla
            routes = None if is_in_xla else known.by_signature.get(signature, {})
        except (TypeError, ValueError):  # A static argument has no hash, which `jit` explains.
            return self._wrapped_if_need_be(self._traceable, (args, keywords))
        if routes is None:
            route = _Jitted.PLAIN
            if not (keywords or static) and all(map(is_simple, args)):
                known.outlines_in_xla[outline] = ArrayInfo in map(type, kinds)
        elif not may_be_direct(leaves):
            return self._wrapped_if_need_be(self._traceable, (args, keywords))
        elif not (route := routes.get(context := _current_context())) or (
            known.reviews and known.reviews.get(signature, math.inf) < time.monotonic()
        ):
            with without_collections(), choosing_once():
                route, lacks_memory = self._new_route((args, keywords), leaves)
            self._remember(signature, context, route, lacks_memory=lacks_memory)
        if isinstance(route, _Direct):
            return route.structure.unflatten(route.stages(leaves))
        if isinstance(route, _Wrapped):
            return route.wrapper(*args, **keywords)
        function = self._plain if route is _Jitted.PLAIN else self._traceable
        if ArrayInfo in map(type, kinds):  # `jit` takes its own arrays several times as fast.
            dynamic = structure.unflatten(map(on_host, leaves))
            positional, keywords = with_static(dynamic, static) if static else dynamic
            return function(*positional, **keywords)
        return function(*args, **keywords)

    def _under_a_trace(self, trace: Any, arguments: Arguments) -> Any:
        if self.defers_to_outer and _is_for_regions.get():
            return self._plain(*arguments[0], **arguments[1])
        experimental.add_rules()
        function = self._for_explain if trace is explaining.get() else self._traceable
        return self._wrapped_if_need_be(function, arguments)

    def _wrapped_if_need_be(self, function: Any, arguments: Arguments) -> Any:
        if not (wrapper := self.wrapper_for_arguments(arguments)):
            try:
                results = function(*arguments[0], **arguments[1])
            except TypeError as refusal:
                if not (wrapper := self.wrapper_for_results(refusal)):
                    raise
            else:
                if not (wrapper := self.wrapper_for_results(results)):
                    return results
        return wrapper(*arguments[0], **arguments[1])

    def __get__(self, instance: Any, _: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        is_of_jit = not name.startswith("__") and hasattr(self._traceable, name)
        return getattr(self._traceable if is_of_jit else self._plain, name)

    def __repr__(self) -> str:
        return repr(self._plain)

    def __reduce__(self) -> Any:
        """Pickle it by name as a function is, or else by what makes it, as cloudpickle can."""
        with suppress(AttributeError, KeyError):
            if operator.attrgetter(self.__qualname__)(sys.modules[self.__module__]) is self:
                return self.__qualname__
        return self._remake, ()

    # `jax.export` looks for these on the class. They also keep the function alive while they run.

    def trace(self, /, *args: Any, **keywords: Any) -> Any:
        wrapper = self.wrapper_for_arguments((args, keywords))
        return getattr(wrapper, "trace", self._traceable.trace)(*args, **keywords)

    def lower(self, /, *args: Any, **keywords: Any) -> Any:
        return self.trace(*args, **keywords).lower()

    def eval_shape(self, /, *args: Any, **keywords: Any) -> Any:
        return self._plain.eval_shape(*args, **keywords)

    def clear_cache(self) -> None:
        self._routes.cache_clear()
        self._plain.clear_cache()
        self._traceable.clear_cache()

    def _remember(
        self, signature: Hashable, context: _Context, route: Route, *, lacks_memory: bool
    ) -> None:
        known = self._routes
        if len(known.by_signature) >= MAX_SIGNATURES:
            known.cache_clear()
        known.by_signature.setdefault(signature, {})[context] = route
        known.reviews.pop(signature, None)
        if lacks_memory:
            known.reviews[signature] = time.monotonic() + REVIEW_SECONDS
        elif route is _Jitted.PLAIN and self._plain is not self._traceable:
            known.in_xla.add(signature)

    def _new_route(self, arguments: Arguments, leaves: Sequence[Any]) -> tuple[Route, bool]:
        """A call's route, and whether more free memory on the GPU would change it."""
        if wrapper := self.wrapper_for_arguments(arguments):
            return _Wrapped(wrapper), False
        try:
            traced, router = self._trace(arguments)
        except TypeError as refusal:
            if not (wrapper := self.wrapper_for_results(refusal)):
                raise
            return _Wrapped(wrapper), False
        if wrapper := self.wrapper_for_results(traced.out_info):
            return _Wrapped(wrapper), False
        if router is None or len(leaves) != len(router.jaxpr.in_avals):
            return _Jitted.TRACEABLE, False
        try:
            words = enumerate(map(key_data_or_self, leaves))
            held = {k: x for k, x in words if type(x) is GpuArray}
            device = open_device(router.options.adapter) if held else None
            on_gpu = {k for k, x in held.items() if x._info.device is device}
            routed = router.route(on_gpu, {k for k in on_gpu if not held[k]._info.is_put})
            flat = routed and expanded(routed)
        except UnsupportedError:  # There is no adapter. `traceable` follows the fallback policy.
            return _Jitted.TRACEABLE, False
        route: Route = _Jitted.PLAIN
        if routed and flat:
            is_ours = any(eqn.primitive in (callback_p, fallback_p) for eqn in flat.jaxpr.eqns)
            if is_ours or not stays_in_xla(closed(flat.jaxpr)):
                route = _Direct(Stages(traced.fun_name, router, routed, flat), traced.out_tree)
        return route, bool(routed and routed.lacks_memory)

    def _trace(self, arguments: Arguments) -> tuple[Any, Router | None]:
        """`jit`'s trace of a call, and its router if it can be direct."""
        options = current_options()
        is_xla = options.backend == "xla"
        with tracing_for_regions(), nullcontext() if is_xla else opening_meanwhile(options.adapter):
            traced = self._plain.trace(*arguments[0], **arguments[1])
        if is_xla or jax.config.values["jax_default_device"] is not None:
            return traced, None
        if not self._router or not _has_plain_arrays(traced.jaxpr):
            return traced, None
        donated = {k for k, x in enumerate(jax.tree.leaves(traced.args_info)) if x.donated}
        key = traced.jaxpr, options, *donated
        router = self._routes.routers.get(key) or self._router(traced.jaxpr, donated, options)
        return traced, self._routes.routers.setdefault(key, router)

    def _for_explain(self, /, *args: Any, **keywords: Any) -> Any:
        dynamic, _ = split_static((args, keywords), self._static)
        traced, router = self._trace((args, keywords))
        if router is None or len(leaves := jax.tree.leaves(dynamic)) != len(router.jaxpr.in_avals):
            return self._traceable(*args, **keywords)
        results = direct_p.bind(*leaves, router=lambda: router)
        return traced.out_tree.unflatten(results)


def _has_plain_arrays(traced: ClosedJaxpr) -> bool:
    """Whether it has none of the types that only `jit` can pass on.

    Those are references, meshes, hijax's types, `float0`, and 64 bits outside x64 mode.
    """
    ends = {*traced.in_avals, *traced.out_avals}
    for aval in ends.union(avals_within(traced.jaxpr.eqns)):
        if not isinstance(aval, ShapedArray) or not aval.sharding.mesh.empty:
            return False
    dtypes = {aval.dtype for aval in ends}
    canonical = {jax.dtypes.canonicalize_dtype(x, allow_extended_dtype=True) for x in dtypes}
    return dtypes == canonical - {jax.dtypes.float0} and not any(map(has_symbolic_shape, ends))
