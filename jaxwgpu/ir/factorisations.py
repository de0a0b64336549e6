"""Cholesky's factorisation, triangular solves and LU, of the matrices in the last two dimensions.

A matrix of up to `BLOCK` rows is one `Elimination`. A larger one is cut into a few **panels**,
which matrix products join. Within a panel a loop takes a block at each step, so a larger matrix has
more steps but no more kernels. What is left of the panel moves up after each step, which keeps the
next block in the top left corner:

    D P P P        step: factor D, solve P by it, subtract from R,        R R R .
    . R R R              and move R up and to the left               ->   . . . .

What moves in at the far edges is arbitrary, and reaches nothing that is used.
No block is inverted, so errors are those of plain substitution.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from jaxwgpu.ir import complexes
from jaxwgpu.ir.dtypes import U32
from jaxwgpu.ir.nodes import Affine, Axis, Buffer, Elimination, ceil_div, round_up
from jaxwgpu.ir.reducer import routine
from jaxwgpu.ir.reducers import SUM
from jaxwgpu.ir.tensors import (
    Computation,
    Outcome,
    Scan,
    Tensor,
    Windows,
    along,
    apply,
    argument,
    concatenate,
    constant,
    coordinate,
    number,
    padded,
    select,
)

# The side of a matrix that a workgroup holds in registers.
BLOCK = 64
# A step updates all of its panel, of which half is of use. More panels waste less, and plan slower.
PANELS = 8


def cholesky(a: Tensor) -> Tensor:
    """The lower factor, from the lower triangle. It is NaN if the matrix is not positive."""
    size = a.shape[-1]
    if size <= BLOCK:
        factor = _factor_block(a)
    else:
        factor = _adjoint(_factor_by_panels(_in_whole_blocks(_adjoint(a))))
    # A pivot that is not positive spoils all the later ones.
    last = _part(factor, range(size - 1, size), range(size - 1, size))
    factor = _part(factor, range(size), range(size))
    if a.dtype.kind == "c":
        last, (real, imaginary) = apply("real", last), complexes.parts(factor)
        factor = apply("complex", real, select(_column(a) < _row(a), imaginary, 0))
    factor = select(last > 0, factor, np.nan)
    factor = select(_row(a) < _column(a), 0, factor)
    return factor if size <= BLOCK else apply("keep", factor)


def solve_lower(a: Tensor, b: Tensor) -> Tensor:
    """The `x` for which `tril(a) @ x` is `b`."""
    size, columns = a.shape[-1], range(b.shape[-1])
    if size <= BLOCK:
        return _part(_substitute(a, b), range(size), columns)
    a = _in_whole_blocks(a)
    rest, solved = padded(b, len(b.shape) - 2, a.shape[-1], 0), []
    for panel in _panels(a.shape[-1]):
        top = _part(rest, range(len(panel)), columns)
        solved.append(_solve_panel(_part(a, panel, panel), top))
        if below := range(panel.stop, a.shape[-1]):
            rest = _part(rest, range(len(panel), rest.shape[-2]), columns)
            rest = apply("keep", rest - _product(_part(a, below, panel), solved[-1]))
    return apply("keep", _part(concatenate(solved, len(b.shape) - 2), range(size), columns))


def lu(a: Tensor) -> tuple[Tensor, Tensor]:
    """Both factors in one matrix, and the row with which each was swapped, by partial pivoting."""
    factors, pivots = apply("keep", a), constant(0, U32).broadcast_to(a.shape)
    if a.shape[-2] > 1:
        factors, pivots = _eliminate("lu", [a, pivots], results=2)
    steps = min(a.shape[-2:])
    return factors, _part(pivots, range(steps), range(1)).reshape((*pivots.shape[:-2], steps))


def permutation_of(pivots: Tensor, length: int) -> Tensor:
    """For each row of a matrix after the swaps, where it came from."""
    last = len(pivots.shape) - 1
    row = coordinate((*pivots.shape[:-1], length), last)
    for step in reversed(range(pivots.shape[-1])):
        other = along(pivots, last, 1, step)
        row = select(apply("eq", row, step), other, select(apply("eq", row, other), step, row))
    return apply("keep", row)


def transposed(x: Tensor) -> Tensor:
    rank = len(x.shape)
    return x.transpose([*range(rank - 2), rank - 1, rank - 2])


def conjugated(x: Tensor) -> Tensor:
    return apply("conj", x) if x.dtype.kind == "c" else x


def with_unit_diagonal(a: Tensor) -> Tensor:
    return select(apply("eq", _row(a), _column(a)), 1, a)


# One block.


def _eliminate(
    method: str, args: Sequence[Tensor], results: int = 1, dims: tuple[int, int] | None = None
) -> list[Tensor]:
    rank = len(args[0].shape)
    dims = dims or (rank - 2, rank - 1)
    node = functools.partial(Elimination, method=method, width=args[0].shape[dims[1]])
    return routine(method, node, args, dims, results)


def _factor_block(a: Tensor) -> Tensor:
    if a.shape[-1] > 1:
        return _eliminate("cholesky", [a])[0]
    root = apply("keep", apply("sqrt", apply("real", a) if a.dtype.kind == "c" else a))
    return apply("complex", root, 0) if a.dtype.kind == "c" else root


def _substitute(a: Tensor, b: Tensor) -> Tensor:
    """`solve_lower` for one block. It pads `b` to whole squares, and gives all their columns."""
    *batch, size, count = b.shape
    if size == 1:
        return apply("keep", complexes.divide(b, a) if a.dtype.kind == "c" else b / a)
    last, width = len(batch) + 1, round_up(count, size)
    squares = padded(b, last, width, 0).reshape((*batch, size, width // size, size))
    a = a.reshape((*a.shape[:-2], size, 1, size))
    (x,) = _eliminate("substitution", [squares, a], dims=(last - 1, last + 1))
    return x.reshape((*x.shape[:-3], size, width))


# Panels.


def _panels(size: int) -> list[range]:
    width = BLOCK * ceil_div(size, BLOCK * PANELS)
    return [range(start, min(size, start + width)) for start in range(0, size, width)]


def _factor_by_panels(a: Tensor) -> Tensor:
    """The upper factor, from the upper triangle, with anything below its diagonal.

    Its panels are rows, so the long side of each step lies as memory does.
    """
    size, rank = a.shape[-1], len(a.shape)
    factored: list[Tensor] = []
    for panel in _panels(size):
        columns = range(panel.start, size)
        rest = _part(a, panel, columns)
        if done := range(panel.start):
            above = apply("keep", _part(concatenate(factored, rank - 2), done, columns))
            rest -= _product(_adjoint(_part(above, done, range(len(panel)))), above)
        factored.append(along(_factor_panel(rest), rank - 1, size, -panel.start))
    return concatenate(factored, rank - 2)


def _factor_panel(panel: Tensor) -> Tensor:
    height, width = panel.shape[-2:]

    def step(rest: Tensor) -> tuple[Tensor, Tensor]:
        block, below, beside = range(BLOCK), *(range(BLOCK, BLOCK + n) for n in (height, width))
        corner = _factor_block(_adjoint(_part(rest, block, block)))
        rows = _substitute(corner, _part(rest, block, range(width)))
        taken = _product(_adjoint(_part(rows, block, below)), _part(rows, block, beside))
        return _part(rest, below, beside) - taken, rows

    stack = _stack_of_steps(step, panel, height // BLOCK)
    count, row, column = _axes(height // BLOCK, BLOCK, width)
    place = Affine.of(column) + Affine.of(count) * -BLOCK
    return _from_stack(stack, count, row, column, place).reshape(panel.shape)


def _solve_panel(a: Tensor, b: Tensor) -> Tensor:
    height, columns = a.shape[-1], range(b.shape[-1])

    def step(rest: Tensor, column: Tensor) -> tuple[Tensor, Tensor]:
        block, below = range(BLOCK), range(BLOCK, BLOCK + height)
        x = _substitute(_part(column, block, block), _part(rest, block, columns))
        taken = _product(_part(column, below, block), _part(x, block, columns))
        return _part(rest, below, columns) - taken, x

    count, row, column = _axes(height // BLOCK, height, BLOCK)
    batch, corner = _axes(*a.shape[:-2], prefix="batch"), Affine.of(count) * BLOCK
    point = [*map(Affine.of, batch), corner + Affine.of(row), corner + Affine.of(column)]
    blocks = _read(a, point, [count, *batch, row, column])
    solved = _stack_of_steps(step, b, count.size, blocks)
    _, row, column = _axes(count.size, BLOCK, len(columns))
    return _from_stack(solved, count, row, column, Affine.of(column)).reshape(b.shape)


def _stack_of_steps(
    step: Callable[..., tuple[Tensor, Tensor]], start: Tensor, count: int, *stacks: Tensor
) -> Tensor:
    """The stacked results of a scan, whose `step` gives its next carry and a result."""
    if count == 1:
        _, result = step(start, *(x.reshape(x.shape[1:]) for x in stacks))
        return result.reshape((1, *result.shape))
    shapes = [start.shape, *(x.shape[1:] for x in stacks)]
    inside = [argument(k, shape, start.dtype) for k, shape in enumerate(shapes)]
    carry, result = step(*inside)
    inputs = tuple(Buffer(x.size, x.dtype) for x in inside)
    body = Computation(inputs, ((carry, carry.dtype), (result, result.dtype)))
    scan = Scan((), U32, (start, *stacks), (body,), 0, 1, count, is_reversed=False)
    return Outcome((count, *result.shape), result.dtype, scan, 1)


# Parts of matrices.


def _axes(*sizes: int, prefix: str = "") -> list[Axis]:
    return [Axis(f"{prefix}{k}", size) for k, size in enumerate(sizes)]


def _read(x: Tensor, point: Sequence[Affine], axes: Sequence[Axis]) -> Tensor:
    """A tensor along `axes` with the elements of `x` at `point`, or anything where it has none."""
    starts, steps = (at.offset for at in point), (tuple(map(at.stride, axes)) for at in point)
    shape = tuple(axis.size for axis in axes)
    return Windows(shape, x.dtype, x, tuple(starts), tuple(steps), is_array=True)


def _from_stack(x: Tensor, count: Axis, row: Axis, column: Axis, place: Affine) -> Tensor:
    """Stacked blocks of rows, with their batch put in front, and each `column` read at `place`."""
    batch = _axes(*x.shape[1:-2], prefix="batch")
    point = [*map(Affine.of, (count, *batch, row)), place]
    return _read(x, point, [*batch, count, row, column])


def _part(x: Tensor, rows: range, columns: range) -> Tensor:
    rank = len(x.shape)
    x = along(along(x, rank - 2, len(rows), rows.start), rank - 1, len(columns), columns.start)
    return x.broadcast_to((*x.shape[:-2], len(rows), len(columns)))


def _in_whole_blocks(a: Tensor) -> Tensor:
    """The matrix, continued as the identity."""
    size, rank = a.shape[-1], len(a.shape)
    if size % BLOCK == 0:
        return a
    whole = round_up(size, BLOCK)
    a = padded(padded(a, rank - 2, whole, 0), rank - 1, whole, 0)
    return select(apply("eq", _row(a), _column(a)) & ~(_row(a) < number(size)), 1, a)


def _product(x: Tensor, y: Tensor) -> Tensor:
    rank = len(x.shape)
    terms = x.reshape((*x.shape, 1)) * y.reshape((*y.shape[:-2], 1, *y.shape[-2:]))
    (total,) = SUM(terms, dims=[rank - 1])
    return total.reshape((*total.shape[: rank - 1], total.shape[-1]))


def _adjoint(x: Tensor) -> Tensor:
    return conjugated(transposed(x))


def _row(x: Tensor) -> Tensor:
    return coordinate(x.shape, len(x.shape) - 2)


def _column(x: Tensor) -> Tensor:
    return coordinate(x.shape, len(x.shape) - 1)
