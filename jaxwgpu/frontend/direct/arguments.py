"""What a call's arguments say of its route. Most of this runs on every call, so it is quick."""

import inspect
from collections.abc import Hashable, Iterable, Sequence, Set
from typing import Any

import jax
import numpy as np
from jax.core import Tracer

from jaxwgpu.frontend.array import ArrayInfo, GpuArray, host_sharding, key_data_or_self

Arguments = tuple[Sequence[Any], dict[str, Any]]
Place = int | str
"""An argument's position, or its name."""
Static = tuple[tuple[Place, Any, type], ...]
"""The static arguments. Each has its class, since `1 == 1.0`."""

# JAX's own class has no public name. Were it renamed, calls would only take a little longer.
_JAX_ARRAY = "ArrayImpl"


def static_places(function: Any, numbers: Any, names: Any) -> frozenset[Place]:
    """The places of static arguments. As in `jit`, one kind given alone implies the other."""
    found: set[Place] = {*map(int, numbers or ()), *(names or ())}
    if found and (numbers is None or names is None):
        for k, parameter in enumerate(inspect.signature(function).parameters.values()):
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and found & {k, parameter.name}:
                found |= {k, parameter.name}
    return frozenset(found)


def split_static(arguments: Arguments, places: Set[Place]) -> tuple[Arguments, Static]:
    """The arguments with None for the static ones, and those."""
    if not places:
        return arguments, ()
    args, keywords = arguments
    places = {k + len(args) if isinstance(k, int) and k < 0 else k for k in places}
    static = tuple((k, x, type(x)) for k, x in [*enumerate(args), *keywords.items()] if k in places)
    return with_static(arguments, [(k, None, None) for k, _, _ in static]), static


def with_static(arguments: Arguments, static: Iterable[tuple[Place, Any, Any]]) -> Arguments:
    args, keywords = list(arguments[0]), dict(arguments[1])
    for place, value, _ in static:
        if isinstance(place, int):
            args[place] = value
        else:
            keywords[place] = value
    return args, keywords


def route_keys_of(leaves: Sequence[Any]) -> list[Hashable]:
    """What the route depends on, of each leaf. That is an `ArrayInfo` if it is on the GPU."""
    return [x._info if type(x) is GpuArray else _route_key_of_another(x) for x in leaves]


def _route_key_of_another(x: Any) -> Hashable:
    if (words := getattr(x, "_base_array", None)) is not None:  # Random keys.
        return (
            ArrayInfo((x.dtype, words.aval), *words._info[1:])
            if type(words) is GpuArray
            else x.aval
        )
    if isinstance(x, np.ndarray):  # JAX refuses some subclasses, such as masked arrays.
        return type(x), x.shape, x.dtype, getattr(x, "weak_type", False)
    return getattr(x, "aval", 0) or type(x)


def is_simple(x: Any) -> bool:
    """Whether `outline_of` says all that a route depends on, of this argument."""
    return type(x) in (bool, int, float, GpuArray) or type(x).__name__ == _JAX_ARRAY


def outline_of(args: Sequence[Any]) -> list[Hashable]:
    """The kind of each array, and the class of any other argument."""
    return [
        x._info if (cls := type(x)) is GpuArray else x.aval if cls.__name__ == _JAX_ARRAY else cls
        for x in args
    ]


def may_be_direct(leaves: Sequence[Any]) -> bool:
    """Whether JAX would run the call on the first CPU device, and is not asked to debug it."""
    config: Any = jax.config
    if config.jax_disable_jit or config.jax_debug_nans or config.jax_debug_infs:
        return False
    others = [key_data_or_self(x) for x in leaves if type(x) is not GpuArray]
    others = [x for x in others if type(x) is not GpuArray]
    if len(others) == len(leaves) and jax.default_backend() != "cpu":
        return False
    arrays = (x for x in others if isinstance(x, jax.Array))
    return all(not isinstance(x, Tracer) and x.sharding == host_sharding() for x in arrays)
