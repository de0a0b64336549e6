"""The rules for JAX's primitives that only move elements."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.rules.common import (
    Destinations,
    Rule,
    Translation,
    dtype_of,
    no_dimensions,
    refuse,
    same_dimensions,
    shape_of,
)
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import register_dtype
from jaxwgpu.ir.tensors import Shape, Tensor, constant, coordinate, padded, replaced, select

TICKETED = "jaxwgpu_ticketed"
IDENTITIES = ("copy", "stop_gradient", "pvary", "reshard", "stage", "xla_metadata_value")


def _iota(eqn: JaxprEqn) -> Tensor:
    (result,) = eqn.outvars
    return cast(coordinate(shape_of(result), eqn.params["dimension"]), dtype_of(result))


def _empty(eqn: JaxprEqn) -> Tensor:
    return constant(0, register_dtype(dtype_of(eqn.outvars[0])))


def _device_put(eqn: JaxprEqn, *arrays: Tensor) -> Sequence[Tensor]:
    """The arrays as they are. JAX's solvers call it with no device, only to make arrays."""
    return [refuse(eqn)] if any(device is not None for device in eqn.params["devices"]) else arrays


def _broadcast_in_dim(eqn: JaxprEqn, x: Tensor) -> Tensor:
    sizes = dict(zip(eqn.params["broadcast_dimensions"], x.shape, strict=True))
    return x.reshape(tuple(sizes.get(dim, 1) for dim in range(len(eqn.params["shape"]))))


def _reshape(eqn: JaxprEqn, x: Tensor) -> Tensor:
    before, after = shape_of(eqn.invars[0]), shape_of(eqn.outvars[0])
    if eqn.primitive.name == "reshape" and eqn.params["dimensions"]:
        return x.broadcast_to(before).transpose(eqn.params["dimensions"]).reshape(after)
    if [size for size in before if size != 1] == [size for size in after if size != 1]:
        sizes = (size for size, full in zip(x.shape, before, strict=True) if full != 1)
        return x.reshape(tuple(1 if full == 1 else next(sizes) for full in after))
    return x.reshape(()) if x.size == 1 else x.broadcast_to(before).reshape(after)


def _slice(eqn: JaxprEqn, x: Tensor) -> Tensor:
    steps = eqn.params["strides"] or [1] * len(x.shape)
    return x.slice(shape_of(eqn.outvars[0]), eqn.params["start_indices"], steps)


def _rev(eqn: JaxprEqn, x: Tensor) -> Tensor:
    flips = [dim in eqn.params["dimensions"] for dim in range(len(x.shape))]
    starts = [(size - 1) * flip for size, flip in zip(x.shape, flips, strict=True)]
    return x.slice(x.shape, starts, [-1 if flip else 1 for flip in flips])


def _shifted(x: Tensor, shape: Shape, along: int, by: int) -> Tensor:
    starts = [by * (dim == along) for dim in range(len(shape))]
    return x.slice(shape, starts, [1] * len(shape))


def _split(eqn: JaxprEqn, x: Tensor) -> Sequence[Tensor]:
    starts = itertools.accumulate(eqn.params["sizes"], initial=0)
    pieces = zip(eqn.outvars, starts, strict=False)
    return [_shifted(x, shape_of(var), eqn.params["axis"], start) for var, start in pieces]


def _unstack(eqn: JaxprEqn, x: Tensor) -> Sequence[Tensor]:
    before, after = x.shape[: eqn.params["axis"]], x.shape[eqn.params["axis"] + 1 :]
    pieces = (_shifted(x, (*before, 1, *after), len(before), k) for k in range(len(eqn.outvars)))
    return [piece.reshape(before + after) for piece in pieces]


def _joined(eqn: JaxprEqn, along: int, pieces: Sequence[Tensor], sizes: Sequence[int]) -> Tensor:
    """The pieces end to end. Each element computes every piece, and keeps one."""
    shape = shape_of(eqn.outvars[0])
    result = _shifted(pieces[0], shape, along, 0)
    for piece, start in zip(pieces[1:], itertools.accumulate(sizes), strict=False):
        moved = _shifted(piece, shape, along, -start)
        result = select(coordinate(shape, along) < start, result, moved)
    return result


def _concatenate(eqn: JaxprEqn, *pieces: Tensor) -> Tensor:
    along = eqn.params["dimension"]
    return _joined(eqn, along, pieces, [shape_of(atom)[along] for atom in eqn.invars])


def _stack(eqn: JaxprEqn, *pieces: Tensor) -> Tensor:
    along = eqn.params["axis"]
    thin = [x.reshape((*x.shape[:along], 1, *x.shape[along:])) for x in pieces]
    return _joined(eqn, along, thin, [1] * len(pieces))


def _pad(eqn: JaxprEqn, x: Tensor, fill: Tensor) -> Tensor:
    before, after = shape_of(eqn.invars[0]), shape_of(eqn.outvars[0])
    for dim, (low, high, gaps) in enumerate(eqn.params["padding_config"]):
        if low or high or gaps:
            x = x.broadcast_to(replaced(x.shape, dim, before[dim]))
            x = padded(x, dim, after[dim], fill, int(low), int(gaps))
    return x


def _tile(eqn: JaxprEqn, x: Tensor) -> Tensor:
    pairs = list(zip(eqn.params["reps"], shape_of(eqn.invars[0]), strict=True))
    apart = x.reshape(tuple(n for size in x.shape for n in (1, size)))
    return apart.broadcast_to(tuple(itertools.chain(*pairs))).reshape(shape_of(eqn.outvars[0]))


def _reshaped_dimensions(eqn: JaxprEqn, _: int) -> Destinations:
    """Pair the dimensions that have as many elements outside them, and so are cut alike."""
    before, after = shape_of(eqn.invars[0]), shape_of(eqn.outvars[0])
    is_transposed = eqn.primitive.name == "reshape" and eqn.params["dimensions"]
    starts = {math.prod(after[:dim]): dim for dim, n in enumerate(after) if n > 1}
    return [
        starts.get(math.prod(before[:dim])) if n > 1 and not is_transposed else None
        for dim, n in enumerate(before)
    ]


def _dimensions_of_equal_size(eqn: JaxprEqn, position: int) -> Destinations:
    sizes = zip(shape_of(eqn.invars[position]), shape_of(eqn.outvars[0]), strict=True)
    return [dim if before == after else None for dim, (before, after) in enumerate(sizes)]


def _each_dimension(
    destination: Callable[[dict[str, Any], int], int | None],
) -> Callable[[JaxprEqn, int], Destinations]:
    """Destinations from a function of the equation's parameters and of one dimension."""
    return lambda eqn, k: [destination(eqn.params, d) for d in range(len(shape_of(eqn.invars[k])))]


def _moving(translation: Translation, destinations: Callable[..., Any] = no_dimensions) -> Rule:
    return Rule(
        translation, is_fused_by_xla=True, destinations=destinations, only_moves=True, is_exact=True
    )


MOVEMENT = {
    **dict.fromkeys(IDENTITIES, _moving(lambda _, x: x, same_dimensions)),
    **dict.fromkeys(("empty", "empty2"), _moving(_empty)),
    **dict.fromkeys(("reshape", "squeeze"), _moving(_reshape, _reshaped_dimensions)),
    TICKETED: _moving(lambda _, x, __: x),
    "device_put": _moving(_device_put),
    "iota": _moving(_iota),
    "slice": _moving(_slice, _dimensions_of_equal_size),
    "split": _moving(_split, _dimensions_of_equal_size),
    "concatenate": _moving(_concatenate, _dimensions_of_equal_size),
    "tile": _moving(_tile, _dimensions_of_equal_size),
    "broadcast_in_dim": _moving(_broadcast_in_dim, lambda e, _: e.params["broadcast_dimensions"]),
    "transpose": _moving(
        lambda eqn, x: x.transpose(eqn.params["permutation"]),
        _each_dimension(lambda params, dim: params["permutation"].index(dim)),
    ),
    "rev": _moving(_rev, _each_dimension(lambda p, d: None if d in p["dimensions"] else d)),
    "pad": _moving(_pad, _each_dimension(lambda p, d: None if any(p["padding_config"][d]) else d)),
    "stack": _moving(_stack, _each_dimension(lambda p, d: d + (d >= p["axis"]))),
    "unstack": _moving(
        _unstack, _each_dimension(lambda p, d: None if d == p["axis"] else d - (d > p["axis"]))
    ),
}
