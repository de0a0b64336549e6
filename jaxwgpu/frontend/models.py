"""Take the models of Flax NNX and Equinox, and leaves that are no arrays, as their own `jit`s do.

Neither library is imported here. A program that has one of their models has imported it already.
"""

import functools
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MethodType
from typing import Any
from unittest import mock

import jax
import numpy as np
from jax.extend.core import valid_jaxtype

from jaxwgpu.errors import ArgumentError
from jaxwgpu.frontend.direct.arguments import split_static, static_places, with_static

Function = Callable[..., Any]

_patching = threading.Lock()


@jax.tree_util.register_static
@dataclass(frozen=True)
class Static:
    """A leaf that is part of its pytree's structure."""

    value: Any
    kind: type
    """Its class, since `1 == 1.0`."""


@dataclass(frozen=True, eq=False)
class _Bound:
    """A fused method with its model, which is an argument of each call and so is never stale."""

    method: Any = field(metadata={"static": True})
    model: Any
    as_closure: Function = field(metadata={"static": True})
    """Fuses a function in the plain way, which compiles the model in."""

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.method(self.model, *args, **keywords)

    def __get__(self, instance: Any, _: Any = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        """The methods of `jit`'s that compile ahead."""
        if name not in ("lower", "trace", "eval_shape"):
            raise AttributeError(name)
        return getattr(self.as_closure(self.model), name)


@jax.tree_util.register_dataclass
class _BoundTree(_Bound):
    """The same as a pytree, as Equinox's are. An NNX model may hold its own, so cannot be one."""


def bound(method: Function, model: Any, as_closure: Function) -> Function:
    return (_BoundTree if _is_equinox_module(model) else _Bound)(method, model, as_closure)


def as_method(function: Any) -> tuple[Function, Any] | None:
    """The plain function and the model, if it is a model or a method of one."""
    is_bound = isinstance(function, MethodType)
    model = function.__self__ if is_bound else function
    if _is_equinox_module(model) or ("flax.nnx" in sys.modules and _is_nnx_object(model)):
        return function.__func__ if is_bound else type(model).__call__, model
    return None


def wrapping_for_arguments(tree: Any) -> Function | None:
    """Which of the `with_` functions below a call needs for these arguments, if any."""
    if has_nnx_objects(tree):
        return with_nnx_read_only if _belongs_to_an_outer_trace(tree) else with_nnx_updates
    leaves = jax.tree.leaves(hidden(tree), _is_static)
    return with_static_leaves if any(map(_is_static, leaves)) else None


def wrapping_for_results(results: Any) -> Function | None:
    """The same for what `jit` gave or raised. It unties weights, and makes settings arrays."""
    if isinstance(results, TypeError):
        return with_static_leaves if "returned a value of type" in str(results) else None
    if has_nnx_objects(results):
        return with_nnx_updates
    modules = list(filter(_is_equinox_module, jax.tree.leaves(results, _is_equinox_module)))
    has_scalars = any(not leaf.shape for leaf in jax.tree.leaves(modules))
    return with_static_leaves if has_scalars else None


def _is_equinox_module(x: Any) -> bool:
    return isinstance(x, getattr(sys.modules.get("equinox"), "Module", ()))


def has_nnx_objects(tree: Any) -> bool:
    """Whether it holds a module, an optimiser, a random stream or a bare variable of NNX."""
    return "flax.nnx" in sys.modules and any(map(_is_nnx_object, _outermost(tree)))


def _is_nnx_object(x: Any) -> bool:
    nnx = sys.modules["flax.nnx"]
    return isinstance(x, (getattr(nnx, "Pytree", None) or nnx.Object, nnx.Variable))


def _outermost(tree: Any) -> list[Any]:
    """Its leaves, with NNX's objects as leaves, and its `State`s, which are plain data."""
    state = sys.modules["flax.nnx"].State
    return jax.tree.leaves(tree, lambda x: _is_nnx_object(x) or isinstance(x, state))


def with_nnx_updates(function: Function, fuse: Function, keywords: Mapping[str, Any]) -> Function:
    """`nnx.jit` of the function, compiled by `fuse`, so that changes reach the caller's objects."""
    # It takes `jax.jit` only now, and has no keyword for another compiler.
    with _patching:
        usual, thread = jax.jit, threading.get_ident()

        def compiler(*args: Any, **keywords: Any) -> Any:
            return (fuse if threading.get_ident() == thread else usual)(*args, **keywords)

        with mock.patch.object(jax, "jit", compiler):
            return sys.modules["flax.nnx"].jit(function, **keywords)


def with_nnx_read_only(function: Function, fuse: Function, keywords: Mapping[str, Any]) -> Function:
    """`fuse` of the function, which refuses to change its arguments, as that would be lost."""

    @functools.wraps(function, updated=())
    def checked(*args: Any, **keywords: Any) -> Any:
        before, results = jax.tree.leaves((args, keywords)), function(*args, **keywords)
        if list(map(id, before)) != list(map(id, jax.tree.leaves((args, keywords)))):
            raise ArgumentError(
                "This fused function changes an NNX object, but was given one from outside the "
                "enclosing `grad`, `vmap` or `jit`, so the change would be lost. Pass each NNX "
                "object as an argument of NNX's own transformation, or put `fuse` outermost."
            )
        return results

    return fuse(checked, **keywords)


def _belongs_to_an_outer_trace(tree: Any) -> bool:
    """Whether NNX forbids changing one of its objects here, as it does one that is closed over."""
    nnx = sys.modules["flax.nnx"]
    objects = list(filter(_is_nnx_object, _outermost(tree)))
    variables = (x for _, x in nnx.iter_graph(objects) if isinstance(x, nnx.Variable))
    return not all(x._trace_state.is_valid() for x in variables)


def with_static_leaves(function: Function, fuse: Function, keywords: Mapping[str, Any]) -> Function:
    """`fuse` of the function, which passes whatever is no array in and out as a static leaf."""
    static = static_places(function, *map(keywords.get, ("static_argnums", "static_argnames")))

    def on_dynamic(change: Function, args: Any, keywords: Any) -> Any:
        dynamic, fixed = split_static((args, keywords), static)
        return with_static(change(dynamic), fixed)

    @functools.wraps(function, updated=())
    def of_arrays(*args: Any, **keywords: Any) -> Any:
        positional, named = on_dynamic(revealed, args, keywords)
        return hidden(function(*positional, **named))

    compiled = fuse(of_arrays, **keywords)

    def call(*args: Any, **keywords: Any) -> Any:
        positional, named = on_dynamic(hidden, args, keywords)
        return revealed(compiled(*positional, **named))

    return call


def hidden(tree: Any) -> Any:
    """The tree with `Static`s for the leaves that `jit` refuses.

    Python's numbers in an Equinox module are settings, such as `inference`, and so are hidden too.
    """

    def hide(x: Any) -> Any:
        if _is_equinox_module(x):
            return jax.tree.map(lambda leaf: leaf if _has_shape(leaf) else _static(leaf), x)
        return x if _has_shape(x) or valid_jaxtype(x) else _static(x)

    return jax.tree.map(hide, tree, is_leaf=_is_equinox_module)


def revealed(tree: Any) -> Any:
    return jax.tree.map(lambda x: x.value if _is_static(x) else x, tree, is_leaf=_is_static)


def map_arrays(change: Function, tree: Any) -> Any:
    """`change` of a pytree of the tree's arrays, with the rest put back. Ties in NNX are kept."""
    if not has_nnx_objects(tree):
        return revealed(change(hidden(tree)))
    nnx = sys.modules["flax.nnx"]
    leaves, structure = jax.tree.flatten(tree, _is_nnx_object)
    definition, state = nnx.split(list(filter(_is_nnx_object, leaves)))
    state, others = revealed(change(hidden((state, [x for x in leaves if not _is_nnx_object(x)]))))
    objects, others = iter(nnx.merge(definition, state)), iter(others)
    return structure.unflatten(next(objects if _is_nnx_object(x) else others) for x in leaves)


def _has_shape(x: Any) -> bool:
    return isinstance(x, jax.Array | np.ndarray | np.generic | jax.ShapeDtypeStruct)


def _is_static(x: Any) -> bool:
    return isinstance(x, Static)


def _static(x: Any) -> Static:
    try:
        hash(x)
    except TypeError as cause:
        raise ArgumentError(
            f"A {type(x).__name__} is no array, so it would be static, but it has no hash. "
            "Register its class as a pytree, or close over it."
        ) from cause
    return Static(x, type(x))
