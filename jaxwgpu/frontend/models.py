"""Take the models of Flax NNX and Equinox, and leaves that are no arrays, as their own `jit`s do.

Neither library is imported here. A program that has one of their models has imported it already.
"""

import functools
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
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


def belongs_to_an_outer_trace(tree: Any) -> bool:
    """Whether NNX forbids changing one of its objects here, as it does one that is closed over."""
    nnx = sys.modules["flax.nnx"]
    objects = list(filter(_is_nnx_object, _outermost(tree)))
    variables = (x for _, x in nnx.iter_graph(objects) if isinstance(x, nnx.Variable))
    return not all(x._trace_state.is_valid() for x in variables)


def has_static_leaves(tree: Any) -> bool:
    return any(isinstance(x, Static) for x in jax.tree.leaves(hidden(tree), _is_static))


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
    module = getattr(sys.modules.get("equinox"), "Module", ())

    def hide(x: Any) -> Any:
        if isinstance(x, module):
            return jax.tree.map(lambda leaf: leaf if _has_shape(leaf) else _static(leaf), x)
        return x if _has_shape(x) or valid_jaxtype(x) else _static(x)

    return jax.tree.map(hide, tree, is_leaf=lambda x: isinstance(x, module))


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
