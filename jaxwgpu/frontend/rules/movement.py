"""The rules for JAX's primitives that only move elements."""

import itertools
from collections.abc import Sequence

from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.rules.common import Rule, dtype_of, refuse, shape_of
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
    """JAX's solvers call it with no device, only to make arrays."""
    return [refuse(eqn)] if any(own is not None for own in eqn.params["devices"]) else arrays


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
    """Each element computes every piece, and keeps one."""
    shape, result = shape_of(eqn.outvars[0]), None
    for piece, start in zip(pieces, itertools.accumulate(sizes, initial=0), strict=False):
        moved = _shifted(piece, shape, along, -start)
        result = (
            moved if result is None else select(coordinate(shape, along) < start, result, moved)
        )
    assert result is not None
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


MOVEMENT: dict[str, Rule] = {
    **dict.fromkeys(IDENTITIES, lambda _, x: x),
    **dict.fromkeys(("empty", "empty2"), _empty),
    TICKETED: lambda _, x, __: x,
    "device_put": _device_put,
    "iota": _iota,
    "broadcast_in_dim": _broadcast_in_dim,
    "reshape": _reshape,
    "squeeze": _reshape,
    "transpose": lambda eqn, x: x.transpose(eqn.params["permutation"]),
    "slice": _slice,
    "rev": _rev,
    "split": _split,
    "unstack": _unstack,
    "concatenate": _concatenate,
    "stack": _stack,
    "pad": _pad,
    "tile": _tile,
}
