"""The rules for gathers and dynamic slices, and what scatters share with them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
from jax.extend.core import JaxprEqn

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.rules.common import Destinations, Rule, dtype_of, shape_of, size_of
from jaxwgpu.frontend.rules.xla_work import Work
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.tensors import Shape, Tensor, apply, constant, coordinate, gather, select

MAX_INDEXED = 2**31

Mode = jax.lax.GatherScatterMode


def require_indexable(count: int, action: str) -> None:
    """Refuse more positions than an index can name. `action` has a `{}` for their count."""
    if count > MAX_INDEXED:
        refused = action.format(f"{count:,}")
        raise UnsupportedError(f"jaxwgpu cannot {refused}. The limit is {MAX_INDEXED:,}.")


class Start(NamedTuple):
    """Where a window begins along one dimension."""

    position: Tensor
    """Moved, if need be, so that the window fits."""
    was_inside: Tensor

    @staticmethod
    def of(index: Tensor, size: int, window: int) -> "Start":
        require_indexable(size, "index an axis of {} elements")
        last = constant(size - window, index.dtype, opaque=True)
        nearest = apply("min", apply("max", index, 0) if index.dtype.kind == "i" else index, last)
        return Start(cast(nearest, U32), apply("eq", nearest, index))


def components(indices: Tensor, count: int, dims: Sequence[int], rank: int) -> list[Tensor]:
    """The entries along the last dimension, with the other dimensions placed at `dims`."""
    *outer, _ = indices.shape
    sizes = dict(zip(dims, outer, strict=True))
    ones, shape = [1] * len(indices.shape), tuple(sizes.get(dim, 1) for dim in range(rank))
    pieces = (indices.slice((*outer, 1), [*[0] * len(outer), k], ones) for k in range(count))
    return [piece.reshape(shape) for piece in (pieces if count > 1 else [indices] * count)]


def moved(start: Start | None, along: int | None, shape: Shape) -> Tensor:
    """A window's positions: from its start, if it has one, along a dimension, if it has one."""
    if along is None or shape[along] == 1:
        return constant(0, U32) if start is None else start.position
    return coordinate(shape, along) + start.position if start else coordinate(shape, along)


def _read(x: Tensor, starts: Mapping[int, Start], along: Mapping[int, int], shape: Shape) -> Tensor:
    return gather(x, [moved(starts.get(d), along.get(d), shape) for d in range(len(x.shape))])


def gather_dimensions(eqn: JaxprEqn) -> tuple[dict[int, int], list[int]]:
    """The result's dimensions that the operand's run along, and those that the indices' do."""
    numbers, rank = eqn.params["dimension_numbers"], len(shape_of(eqn.outvars[0]))
    batch = [dim for dim in range(rank) if dim not in numbers.offset_dims]
    dropped = (*numbers.collapsed_slice_dims, *numbers.operand_batching_dims)
    windows = (dim for dim in range(len(shape_of(eqn.invars[0]))) if dim not in dropped)
    shared = (batch[dim] for dim in numbers.start_indices_batching_dims)
    along = dict(zip(windows, numbers.offset_dims, strict=True))
    return along | dict(zip(numbers.operand_batching_dims, shared, strict=True)), batch


def _gather(eqn: JaxprEqn, x: Tensor, indices: Tensor) -> Tensor:
    before, after = shape_of(eqn.invars[0]), shape_of(eqn.outvars[0])
    indexed, windows = eqn.params["dimension_numbers"].start_index_map, eqn.params["slice_sizes"]
    along, batch = gather_dimensions(eqn)
    pairs = zip(indexed, components(indices, len(indexed), batch, len(after)), strict=True)
    starts = {dim: Start.of(index, before[dim], windows[dim]) for dim, index in pairs}
    result = _read(x, starts, along, after)
    if eqn.params["mode"] == Mode.FILL_OR_DROP:
        if x.dtype.kind == "V":
            raise UnsupportedError("jaxwgpu has no kernel that fills in for a random key.")
        value = np.asarray(eqn.params["fill_value"]).astype(dtype_of(eqn.outvars[0]))
        for start in starts.values():
            result = select(start.was_inside, result, constant(value, x.dtype, opaque=True))
    return result


def _dynamic_slice(eqn: JaxprEqn, x: Tensor, *indices: Tensor) -> Tensor:
    before, after = shape_of(eqn.invars[0]), shape_of(eqn.outvars[0])
    cut = (dim for dim in range(len(before)) if after[dim] < before[dim])
    starts = {dim: Start.of(indices[dim], before[dim], after[dim]) for dim in cut}
    return _read(x, starts, {dim: dim for dim in range(len(before))}, after)


def _gathered_dimensions(eqn: JaxprEqn, position: int) -> Destinations:
    along, batch = gather_dimensions(eqn)
    if position:
        return [*batch, None]
    free = along.keys() - eqn.params["dimension_numbers"].start_index_map
    before, after = shape_of(eqn.invars[0]), shape_of(eqn.outvars[0])
    return [along[d] if d in free and n == after[along[d]] else None for d, n in enumerate(before)]


_gathering = partial(
    Rule,
    xla_work=lambda eqn: Work("gather", size_of(eqn.outvars[0])),
    is_fused_by_xla=True,
    needs_whole_operand=True,
    is_exact=True,
)
GATHERS = {
    "gather": _gathering(_gather, destinations=_gathered_dimensions),
    "dynamic_slice": _gathering(_dynamic_slice),
}
