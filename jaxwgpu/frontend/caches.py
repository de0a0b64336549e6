"""Caches that `jax.clear_caches()` empties, and that keep no user's function or array alive."""

import functools
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from jax.extend.backend import register_backend_cache

Result = TypeVar("Result")

_MAX_ENTRIES = 1024


def cached(function: Callable[..., Result]) -> Callable[..., Result]:
    """`function` with its latest results kept. Its arguments must hold nothing large."""
    remembering = functools.lru_cache(_MAX_ENTRIES)(function)
    register_backend_cache(remembering, function.__qualname__)
    return remembering


def cached_while_alive(function: Callable[..., Result]) -> Callable[..., Result]:
    """`function` with each result kept for as long as its first argument lives.

    A result may be that argument, but must not otherwise refer to it, or neither would be freed.
    """
    results = weakref.WeakKeyDictionary[Any, dict[Hashable, Any]]()
    itself = object()

    @functools.wraps(function)
    def remembering(first: Any, *rest: Hashable) -> Any:
        known = results.setdefault(first, {})
        if rest not in known:
            result = function(first, *rest)
            known[rest] = itself if result is first else result
        return first if known[rest] is itself else known[rest]

    vars(remembering)["cache_clear"] = results.clear
    register_backend_cache(remembering, function.__qualname__)
    return remembering


def same_function(make: Callable[..., Result]) -> Callable[..., Result]:
    """For what makes one function from another: equal arguments give the very same function.

    JAX caches a trace by its function's identity, and a compilation by its jaxpr's, so a function
    made anew for each derivative would compile on every eager call. The new function works for as
    long as the caller keeps the one that it is made from.
    """

    @cached_while_alive
    @functools.wraps(make)
    def from_weak_reference(function: Callable[..., Any], *rest: Hashable) -> Result:
        proxy = weakref.proxy(function)
        return make(lambda *operands: proxy(*operands), *rest)

    return from_weak_reference
