"""A NumPy interpreter that defines what a program means.

Tests compare with it, and `regions/steps.py` checks constant indices by it. It is never a fallback.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from jaxwgpu.ir.dtypes import from_bits
from jaxwgpu.ir.flow import Carries, Counts, Feed, While, drive, is_straight
from jaxwgpu.ir.graph import free_axes, needed, substitute
from jaxwgpu.ir.nodes import (
    Affine,
    Apply,
    Argument,
    Axis,
    Const,
    Elimination,
    Field,
    Fourier,
    Index,
    Kernel,
    Load,
    Lookup,
    Loop,
    Monoid,
    Prefix,
    Reduce,
    ReduceByKey,
    Rowwise,
    Sort,
    extent,
    round_up,
)
from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.plan import Dispatch, Program, kernel_of
from jaxwgpu.ir.tiling import power_of_two

Arrays = Sequence[np.ndarray]


def interpret(program: Program, inputs: Arrays) -> list[np.ndarray]:
    """Run `program` on `inputs`, and return its outputs as flat arrays."""
    buffers = [np.zeros(buffer.size, buffer.dtype) for buffer in program.buffers]
    for k, home in program.homes.items():
        buffers[k] = buffers[home].view(np.uint8)[: buffers[k].nbytes].view(buffers[k].dtype)
    for buffer, array in zip(program.inputs, inputs, strict=True):
        buffers[buffer] = array.flatten() if buffer in program.outputs else array.reshape(-1)
    with np.errstate(all="ignore"):
        drive(program.steps, _Interpreter(buffers), {})
    return [buffers[buffer] for buffer in program.outputs]


class _Interpreter:
    def __init__(self, buffers: list[np.ndarray]) -> None:
        self._buffers = buffers

    def run(self, leaf: Kernel | Dispatch | Feed, counts: Counts) -> None:
        if isinstance(leaf, Feed):
            remaining = self._buffers[leaf.source][leaf.start.value(counts) :]
            self._buffers[leaf.target][: leaf.size] = remaining[: leaf.size]
        else:
            here = substitute(kernel_of(leaf), {axis: Affine((), k) for axis, k in counts.items()})
            _run(here, self._buffers, is_dispatch=isinstance(leaf, Dispatch))

    def exchange(self, carries: Carries) -> None:
        for old, new in carries:
            self._buffers[old], self._buffers[new] = self._buffers[new], self._buffers[old]

    def read(self, buffer: int) -> int:
        return int(self._buffers[buffer][0])

    def steps_before_looking(self, loop: While, taken: int) -> int:
        """Several steps wherever a device may take them, to show that extra ones do nothing."""
        return 3 if is_straight(loop.steps) else 1


def merge_states(monoid: Monoid, left: Arrays, right: Arrays) -> list[np.ndarray]:
    """Merge two arrays of states in NumPy, element by element."""
    values: list[np.ndarray] = []
    for node in monoid.nodes:
        if isinstance(node, Argument):
            values.append([*left, *right][node.position])
        else:
            assert isinstance(node, Const | Apply)
            values.append(_compute(node, values))
    return [np.broadcast_to(values[result], left[0].shape) for result in monoid.results]


def _compute(node: Const | Apply, values: Arrays) -> np.ndarray:
    if isinstance(node, Const):
        return from_bits(node.bits, node.dtype)
    return OPS[node.op].evaluate([values[arg] for arg in node.args], node.dtype)


def _run(kernel: Kernel, buffers: list[np.ndarray], *, is_dispatch: bool) -> None:
    """Run one kernel. Each value broadcasts to the shape (rows, parts or keys, columns)."""
    values: list[np.ndarray] = [np.empty(0)] * len(kernel.nodes)
    states: dict[int, list[np.ndarray]] = {}
    free = free_axes(kernel)
    inner = {axis for loop in kernel.loops for axis in loop.axes}

    def evaluate(position: int, point: Mapping[Axis, Affine]) -> None:
        match node := kernel.nodes[position]:
            case Load() | Lookup():
                where = _positions(kernel, node.at.substitute(point))
                if isinstance(node, Lookup):
                    where = where + np.minimum(values[node.index].astype(np.int64), node.reach - 1)
                mode = "clip" if node.may_overrun else "raise"
                values[position] = buffers[node.buffer].take(where, mode=mode).astype(node.dtype)
            case ReduceByKey(monoid, args, key):
                start = _identity(monoid)
                if is_dispatch:
                    start = [buffers[s.buffer][_positions(kernel, s.at)] for s in kernel.stores]
                terms = [values[arg] for arg in args]
                states[position] = _reduce_by_key(kernel, node, values[key], terms, start)
            case Index(at, dtype):
                values[position] = _positions(kernel, at.substitute(point)).astype(dtype)
            case Rowwise(_, args):
                shape = extent(kernel.rows), 1, extent(kernel.columns)
                states[position] = _rowwise(node, [np.broadcast_to(values[k], shape) for k in args])
            case Reduce(monoid, args):
                states[position] = _reduce(kernel, monoid, [values[arg] for arg in args])
            case Loop():
                states[position] = run_loop(node, point)
            case Field(of, field):
                values[position] = states[of][field]
            case _:
                assert not isinstance(node, Argument)
                values[position] = _compute(node, values)

    def run_loop(loop: Loop, outer: Mapping[Axis, Affine]) -> list[np.ndarray]:
        unbound = inner - {*outer, *loop.axes}
        used = needed(kernel.nodes, loop.args)
        body = [k for k in used if free[k] & inner and not free[k] & unbound]
        state = _identity(loop.monoid)
        for point in np.ndindex(*(axis.size for axis in loop.axes)):
            here = {**outer, **{a: Affine((), k) for a, k in zip(loop.axes, point, strict=True)}}
            for position in body:
                evaluate(position, here)
            both = np.broadcast_arrays(*state, *(values[arg] for arg in loop.args))
            state = merge_states(loop.monoid, both[: len(state)], both[len(state) :])
        return state

    for position, axes in enumerate(free):
        if not axes & inner:
            evaluate(position, {})
    for store in kernel.stores:
        moved = 0 if store.index is None else values[store.index]
        buffers[store.buffer][_positions(kernel, store.at) + moved] = values[store.value]


def _identity(monoid: Monoid) -> list[np.ndarray]:
    return [from_bits(const.bits, const.dtype) for const in monoid.identity]


def _positions(kernel: Kernel, at: Affine) -> np.ndarray:
    """The value of `at` at each (row, part or key, column), as an array that broadcasts."""
    positions = np.full((1, 1, 1), at.offset)
    middle = kernel.parts or kernel.by_key
    sides = (kernel.rows, (middle.axis,) if middle else (), kernel.columns)
    for dim, axes in enumerate(sides):
        if at.axes & set(axes):
            coordinates = np.indices([axis.size for axis in axes]).reshape(len(axes), -1)
            steps = np.array([at.stride(axis) for axis in axes]) @ coordinates
            positions = positions + steps.reshape([-1 if k == dim else 1 for k in range(3)])
    return positions


def _rowwise(node: Rowwise, state: Arrays) -> list[np.ndarray]:
    if isinstance(node, Fourier):
        return [np.fft.fft(state[0].astype(complex)).astype(state[0].dtype)]
    if isinstance(node, Elimination):
        matrices = [field.reshape(len(field), -1, node.width).copy() for field in state]
        for step in range(min(matrices[0].shape[1:])):
            _eliminate(node.method, step, *matrices)
        return [field.reshape(state[0].shape) for field in matrices]
    if isinstance(node, Sort):
        order = np.lexsort(state[::-1])
        return [np.take_along_axis(field, order, 2) for field in state]
    assert isinstance(node, Prefix)
    # As the device does it. A suffix starts from the end of the row, filled to a power of two.
    length = state[0].shape[2]
    places = np.arange(length) ^ (power_of_two(length, 2**31) - 1) * node.is_reversed
    columns, state = np.full(2 * length, -1), [field.copy() for field in state]
    columns[places] = np.arange(length)
    for half in (2**k for k in range((length - 1).bit_length())):
        earlier = np.where(places & half, columns[places // half * half - 1], -1)
        (late,) = np.nonzero(earlier >= 0)
        sides = ([field[..., where] for field in state] for where in (earlier[late], late))
        for field, merged in zip(state, merge_states(node.monoid, *sides), strict=True):
            field[..., late] = merged
    return state


def _eliminate(method: str, k: int, a: np.ndarray, *others: np.ndarray) -> None:
    """Take one step of an `Elimination`, in place."""
    if method == "substitution":
        a[:, k] *= 1 / others[0][:, k, k, None]
        a[:, k + 1 :] -= others[0][:, k + 1 :, k, None] * a[:, None, k]
        return
    if method == "cholesky":
        a[:, :, k] *= 1 / np.sqrt(np.real(a[:, k, k, None]))
        above = a[:, k + 1 :, k].conj()
    else:
        each, best = np.arange(len(a)), k + (abs(np.real(a)) + abs(np.imag(a)))[:, k:, k].argmax(1)
        a[each, k], a[each, best], others[0][:, k] = a[each, best], a[each, k], best[:, None]
        a[:, k + 1 :, k] *= np.where(a[:, k, k] == 0, 0, 1 / a[:, k, k])[:, None]
        above = a[:, k, k + 1 :]
    a[:, k + 1 :, k + 1 :] -= a[:, k + 1 :, k, None] * above[:, None]


def _reduce_by_key(
    kernel: Kernel, node: ReduceByKey, key: np.ndarray, args: Arrays, start: Arrays
) -> list[np.ndarray]:
    """Each key's state: sort states by their cell of the result, and merge neighbours in a cell."""
    rows, count = extent(kernel.rows), node.axis.size
    shape, result = (rows, 1, extent(kernel.columns)), (rows, count, 1)
    counts = np.broadcast_to(key < count, shape)
    cells = np.broadcast_to(np.arange(rows).reshape(-1, 1, 1) * count + key, shape)[counts]
    cells = np.append(np.arange(rows * count), cells)
    order = np.argsort(cells)
    cells = cells[order]
    state = [
        np.append(np.broadcast_to(first, result), np.broadcast_to(arg, shape)[counts])[order]
        for first, arg in zip(start, args, strict=True)
    ]
    while (odd := np.flatnonzero((np.arange(cells.size) - cells.searchsorted(cells)) % 2)).size:
        merged = merge_states(node.monoid, [f[odd - 1] for f in state], [f[odd] for f in state])
        for field, values in zip(state, merged, strict=True):
            field[odd - 1] = values
        cells, *state = (np.delete(array, odd) for array in (cells, *state))
    return [field.reshape(result) for field in state]


def _reduce(kernel: Kernel, monoid: Monoid, args: Arrays) -> list[np.ndarray]:
    """Merge the columns of each row, or of each part of one, by a balanced tree."""

    def padded(state: Arrays, length: int) -> list[np.ndarray]:
        widths = [(0, 0), (0, 0), (0, length - state[0].shape[2])]
        fields = zip(state, _identity(monoid), strict=True)
        return [np.pad(field, widths, constant_values=fill) for field, fill in fields]

    rows, parts = extent(kernel.rows), kernel.parts.axis.size if kernel.parts else 1
    state = [np.broadcast_to(arg, (rows, 1, extent(kernel.columns))) for arg in args]
    state = [
        field.reshape(rows, -1, parts, kernel.run_length).swapaxes(1, 2).reshape(rows, parts, -1)
        for field in padded(state, round_up(kernel.runs, parts) * kernel.run_length)
    ]
    while (length := state[0].shape[2]) > 1:
        state = padded(state, length + length % 2)
        state = merge_states(monoid, [f[..., ::2] for f in state], [f[..., 1::2] for f in state])
    return state
