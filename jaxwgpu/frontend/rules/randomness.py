"""Threefry's random bits. JAX's own code says which counters make each, so the bits are JAX's."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, JaxprEqn
from jax.extend.random import threefry_prng_impl as threefry

from jaxwgpu.frontend.caches import cached
from jaxwgpu.frontend.rules.common import Rule, is_key, refuse, shape_of
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.tensors import Tensor, along, apply, coordinate, number, select

DRAWS = ("random_seed", "random_split", "random_fold_in", "random_bits")


def wrap(words: Any) -> Any:
    return jax.random.wrap_key_data(words, impl=threefry.name)


def drawing_body(eqn: JaxprEqn) -> ClosedJaxpr | None:
    """The jaxpr of one of `DRAWS` in terms of Threefry itself, or None for another generator."""
    params = eqn.params
    is_plain = params.get("num_streams", 1) == 1 and params.get("order") is None
    if not is_plain or not any(is_key(atom.aval) for atom in (*eqn.invars, *eqn.outvars)):
        return None
    types = tuple(atom.aval for atom in eqn.invars)
    settings = params.get("shape"), params.get("bit_width"), jax.threefry_partitionable.value
    return _drawing_body(eqn.primitive.name, types, *settings)


@cached
def _drawing_body(
    name: str, types: tuple[Any, ...], shape: Any, width: int, _: bool
) -> ClosedJaxpr:
    draw_one: Callable[..., Any] = {
        "random_seed": threefry.seed,
        "random_split": lambda key: threefry.split(key, shape),
        "random_fold_in": threefry.fold_in,
        "random_bits": lambda key: threefry.random_bits(key, width, shape),
    }[name]
    batch = jnp.broadcast_shapes(*(x.shape for x in types))
    for _dim in batch:
        draw_one = jax.vmap(draw_one)

    def draw(*operands: Any) -> Any:
        full = (jnp.broadcast_to(x, batch) for x in operands)
        drawn = draw_one(*(jax.random.key_data(x) if is_key(x) else x for x in full))
        return drawn if name == "random_bits" else wrap(drawn)

    return jax.make_jaxpr(draw)(*types)


def _wrap(_: JaxprEqn, x: Tensor) -> Tensor:
    words = (along(x, len(x.shape) - 1, 1, k).reshape(x.shape[:-1]) for k in range(2))
    return apply("words", *words)


def _unwrap(_: JaxprEqn, key: Tensor) -> Tensor:
    first, second = (x.reshape((*key.shape, 1)) for x in _halves(key))
    return select(coordinate((*key.shape, 2), len(key.shape)) < 1, first, second)


def _halves(words: Tensor) -> Sequence[Tensor]:
    return apply("first_word", words), apply("second_word", words)


def _threefry(_: JaxprEqn, *words: Tensor) -> Sequence[Tensor]:
    return _halves(apply("threefry", apply("words", *words[:2]), apply("words", *words[2:])))


def _counters(eqn: JaxprEqn) -> Sequence[Tensor]:
    """The high and the low word of each element's flat position."""
    shape, high, low = shape_of(eqn.outvars[0]), number(0), number(0)
    if max(shape, default=0) >= 2**32:
        return [refuse(eqn)]
    for dim, size in enumerate(shape):
        place = cast(coordinate(shape, dim), U32)
        if math.prod(shape[: dim + 1]) > 2**32:
            carry = cast(low * number(size) + place < place, U32)
            high = high * number(size) + _upper_product(low, number(size)) + carry
        low = low * number(size) + place if dim else place
    return high, low


def _upper_product(a: Tensor, b: Tensor) -> Tensor:
    middle = (a >> 16) * (b & 0xFFFF) + (((a & 0xFFFF) * (b & 0xFFFF)) >> 16)
    carried = (a & 0xFFFF) * (b >> 16) + (middle & 0xFFFF)
    return (a >> 16) * (b >> 16) + (middle >> 16) + (carried >> 16)


_random = partial(Rule, xla_work="arithmetic", is_fused_by_xla=True)
RANDOM = {
    "random_wrap": _random(_wrap),
    "random_unwrap": _random(_unwrap),
    "random_clone": _random(lambda _, key: key),
    "threefry2x32": _random(_threefry, xla_work="threefry"),
    "iota_2x32_shape": _random(_counters),
}
