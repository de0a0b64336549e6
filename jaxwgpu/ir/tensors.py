"""Lazy whole-array expressions: what the front end builds and the scheduler cuts into kernels."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.ir.dtypes import U32, U64, from_bits, register_dtype, to_bits
from jaxwgpu.ir.nodes import Affine, Axis, Buffer, Const, Monoid, Rowwise
from jaxwgpu.ir.ops import OPS

Shape = tuple[int, ...]


def _operator(op: str) -> Callable[[Tensor, Operand], Tensor]:
    return lambda x, y: apply(op, x, y)


@dataclass(frozen=True, eq=False, repr=False)
class Tensor:
    """An array that nothing has computed yet. Operators broadcast as NumPy's do."""

    shape: Shape
    dtype: np.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def bitcast(self, dtype: np.dtype) -> Tensor:
        return self if dtype == self.dtype else apply("bitcast", self, dtype=dtype)

    def reshape(self, shape: Shape) -> Tensor:
        if shape == self.shape:
            return self
        if isinstance(self, Input):
            return Input(shape, self.dtype, self.position)
        if isinstance(self, Reshape):
            return self.source.reshape(shape)
        return Reshape(shape, self.dtype, self)

    def broadcast_to(self, shape: Shape) -> Tensor:
        if shape == self.shape:
            return self
        return View(shape, self.dtype, self, tuple(range(len(shape) - len(self.shape), len(shape))))

    def transpose(self, order: Sequence[int]) -> Tensor:
        shape = tuple(self.shape[dim] for dim in order)
        return View(shape, self.dtype, self, tuple(order.index(dim) for dim in range(len(order))))

    def slice(self, shape: Shape, starts: Sequence[int], steps: Sequence[int]) -> Tensor:
        """A `Slice` of this tensor. Dimensions of size 1 stay so, as they stand for a broadcast."""
        shape = tuple(1 if old == 1 else new for old, new in zip(self.shape, shape, strict=True))
        return Slice(shape, self.dtype, self, tuple(map(int, starts)), tuple(map(int, steps)))

    __add__ = _operator("add")
    __sub__ = _operator("sub")
    __mul__ = _operator("mul")
    __truediv__ = _operator("div")
    __and__ = _operator("and")
    __or__ = _operator("or")
    __xor__ = _operator("xor")
    __lshift__ = _operator("shift_left")
    __rshift__ = _operator("shift_right")
    __lt__ = _operator("lt")

    def __invert__(self) -> Tensor:
        return apply("not", self)

    def __gt__(self, other: Operand) -> Tensor:
        return apply("lt", other, self)

    def __bool__(self) -> bool:
        raise TypeError("a lazy tensor has no truth value; use select()")


Operand = Tensor | float | int | bool


@dataclass(frozen=True, eq=False, repr=False)
class Input(Tensor):
    position: int


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Tensor):
    const: Const


@dataclass(frozen=True, eq=False, repr=False)
class Iota(Tensor):
    """Each element's coordinate along `dim`, as an unsigned integer."""

    dim: int


@dataclass(frozen=True, eq=False, repr=False)
class Elementwise(Tensor):
    op: str
    args: tuple[Tensor, ...]


@dataclass(frozen=True, eq=False, repr=False)
class View(Tensor):
    """A broadcast or transpose: dimension `k` of `source` follows `dims[k]`, if longer than 1."""

    source: Tensor
    dims: tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Slice(Tensor):
    """Element `i` is `source[starts + i * steps]`, or arbitrary if that lies outside it."""

    source: Tensor
    starts: tuple[int, ...]
    steps: tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Windows(Tensor):
    """Sliding windows. Each coordinate in `source` is a sum of this one's, times their steps.

    An element that lies outside `source` is arbitrary.
    """

    source: Tensor
    starts: tuple[int, ...]
    steps: tuple[tuple[int, ...], ...]
    """For each dimension of `source`, its step along each of these dimensions."""
    is_array: bool
    """Whether what is reduced from it is stored, however much larger it is than its operands."""


@dataclass(frozen=True, eq=False, repr=False)
class Reshape(Tensor):
    source: Tensor


@dataclass(frozen=True, eq=False, repr=False)
class Gather(Tensor):
    """Element `i` is `source[indices[0][i], indices[1][i], ...]`, which must lie within it."""

    source: Tensor
    indices: tuple[Tensor, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Reduction:
    """The merge of the states `args`, all of one shape, over `dims`."""

    monoid: Monoid
    dims: tuple[int, ...]
    args: tuple[Tensor, ...]
    is_pinned: bool = False
    """Whether it must merge in the same order wherever it is computed again."""
    limit: Tensor | None = None
    """With one, it is a `Loop`. See there for this and the next."""
    share: float = 1.0

    @property
    def shape(self) -> Shape:
        return tuple(1 if dim in self.dims else n for dim, n in enumerate(self.args[0].shape))

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Grouping(Reduction):
    """For each of `count` keys, the merge of the states that have it, along the first of `dims`."""

    key: Tensor
    count: int
    op: str
    """The atomic that merges as the monoid does. See `nodes.ReduceByKey`."""

    @property
    def shape(self) -> Shape:
        return tuple(self.count if d == self.dims[0] else n for d, n in enumerate(super().shape))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RowwiseReduction(Reduction):
    """A prefix, a sort or a routine, over a row that is short enough for a workgroup."""

    node: Callable[[Monoid, tuple[int, ...]], Rowwise]
    results: int | None = None
    """How many of its first fields are of use, if not all."""

    @property
    def shape(self) -> Shape:
        return self.args[0].shape


@dataclass(frozen=True, eq=False, repr=False)
class Sorted(Tensor):
    """`args[position]`, along `dim` in the order of the first `keys` of `args`.

    How to find it depends on which elements are wanted, so `sorting.resolve` replaces it at last.
    """

    args: tuple[Tensor, ...]
    position: int
    dim: int
    keys: int
    is_stable: bool


@dataclass(frozen=True, eq=False, repr=False)
class RowSums(Tensor):
    """What `Groups.sum` gives for `args`: rows of floats, and a key for each row.

    The best method depends on the device and on other sums, so it is chosen only at last.
    """

    args: tuple[Tensor, ...]
    dims: tuple[int, ...]
    count: int
    keys_name: Hashable
    """It is the same for sums whose keys are equal."""
    resolve: Callable[[Sequence[Tensor], int], list[Tensor]]
    """Replaces every `RowSums` behind some results, given the most bytes that a table may have."""


@dataclass(frozen=True, eq=False, repr=False)
class Reduced(Tensor):
    """One field of a reduction's state. The reduced dimensions stay, with size 1."""

    reduction: Reduction
    position: int


@dataclass(frozen=True)
class Computation:
    """Tensors to compute from input buffers, each with the dtype that it is stored as."""

    inputs: tuple[Buffer, ...]
    outputs: tuple[tuple[Tensor, np.dtype], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Control(Tensor):
    """A loop or a branch, whose bodies take `args` as inputs. Only its `Outcome`s are used."""

    args: tuple[Tensor, ...]
    bodies: tuple[Computation, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Control):
    """A loop of `length` steps.

    Its `args` are those that steps share, then carries, then stacks. Its body gives carries, then
    rows to stack.
    """

    shared: int
    carried: int
    length: int
    is_reversed: bool


@dataclass(frozen=True, eq=False, repr=False)
class Until(Control):
    """A `while` loop.

    Its `args` are those that steps share, then carries. Its second body gives a flag from those.
    Its first takes that flag too, and gives carries.
    """

    shared: int


@dataclass(frozen=True, eq=False, repr=False)
class Switch(Control):
    """A branch. The last of its `args` is the number of the body to run."""


@dataclass(frozen=True, eq=False, repr=False)
class Outcome(Tensor):
    """One result of a loop or a branch."""

    source: Control
    position: int


def sources(item: Tensor | Reduction) -> tuple[Tensor | Reduction, ...]:
    """The tensors, or the reduction, that the item is directly computed from."""
    if isinstance(item, Grouping):
        return *item.args, item.key
    if isinstance(item, Reduction) and item.limit is not None:
        return *item.args, item.limit
    if isinstance(item, (Elementwise, Reduction, Control, Sorted, RowSums)):
        return item.args
    if isinstance(item, Gather):
        return item.source, *item.indices
    if isinstance(item, (View, Slice, Windows, Reshape, Outcome)):
        return (item.source,)
    return (item.reduction,) if isinstance(item, Reduced) else ()


def with_sources(item: Tensor | Reduction, new: Sequence[Tensor | Reduction]) -> Tensor | Reduction:
    """A copy of the item with `new` as its sources, in the order that `sources` gives."""
    if isinstance(item, Grouping):
        return replace(item, args=tuple(new[:-1]), key=new[-1])
    if isinstance(item, Reduction) and item.limit is not None:
        return replace(item, args=tuple(new[:-1]), limit=new[-1])
    if isinstance(item, Elementwise | Reduction | Control | Sorted | RowSums):
        return replace(item, args=tuple(new))
    if isinstance(item, Gather):
        return replace(item, source=new[0], indices=tuple(new[1:]))
    return replace(item, **{"reduction" if isinstance(item, Reduced) else "source": new[0]})


def in_order(roots: Sequence[Tensor], known: Container[object] = ()) -> list[Tensor | Reduction]:
    """All that `roots` are made from, each after its sources, except by way of what is `known`."""
    order: list[Tensor | Reduction] = []
    seen: set[Tensor | Reduction] = set()
    # A long chain would overflow Python's own stack.
    stack: list[tuple[Tensor | Reduction, bool]] = [(root, False) for root in reversed(roots)]
    while stack:
        item, is_ready = stack.pop()
        if is_ready:
            order.append(item)
        elif item not in seen and item not in known:
            seen.add(item)
            stack.append((item, True))
            stack += [(source, False) for source in reversed(sources(item))]
    return order


def argument(position: int, shape: Shape, dtype: np.dtype) -> Tensor:
    return Input(shape, register_dtype(dtype), position)


def constant(value: object, dtype: np.dtype, *, opaque: bool = False) -> Tensor:
    """A scalar. Make it `opaque` if it depends on a size or comes from the user."""
    return Constant((), dtype, Const(to_bits(value, dtype), dtype, opaque))


def is_literal(x: Tensor) -> bool:
    return isinstance(x, Constant) and not x.shape


def coordinate(shape: Shape, along: int) -> Tensor:
    """Each element's index along one dimension of `shape`. The others have size 1."""
    line = tuple(size if dim == along else 1 for dim, size in enumerate(shape))
    return Iota(line, U32 if shape[along] < 2**32 else U64, along)


def number(value: int) -> Tensor:
    """A size or a position, as an opaque `uint32` scalar."""
    return constant(value % 2**32, U32, opaque=True)


def replaced(shape: Shape, dim: int, *sizes: int) -> Shape:
    """The shape with `sizes` in place of one dimension."""
    return (*shape[:dim], *sizes, *shape[dim + 1 :])


def along(x: Tensor, dim: int, size: int, start: int = 0, step: int = 1) -> Tensor:
    """A slice of one dimension."""
    if (size, start, step) == (x.shape[dim], 0, 1):
        return x
    zeros, ones = (0,) * len(x.shape), (1,) * len(x.shape)
    shape = replaced(x.shape, dim, size)
    return x.slice(shape, replaced(zeros, dim, start), replaced(ones, dim, step))


def padded(x: Tensor, dim: int, length: int, fill: Operand, low: int = 0, gaps: int = 0) -> Tensor:
    """Pad one dimension to `length`, with `low` fills in front and `gaps` between elements.

    `x` must not be broadcast along `dim`. What does not fit is cut off.
    """
    size, shape = x.shape[dim], replaced(x.shape, dim, length)
    if gaps and size > 1:
        spread, pitch = replaced(x.shape, dim, size := (size - 1) * (gaps + 1) + 1), gaps + 1
        places = [coordinate(spread, d) for d in range(len(spread))]
        place, places[dim] = places[dim], places[dim] / pitch
        x = select(apply("eq", places[dim] * pitch, place), gather(x, places), fill)
    x = along(x, dim, length, -low)
    if low > 0:
        x = select(coordinate(shape, dim) < number(low), fill, x)
    if low + size < length:
        x = select(coordinate(shape, dim) < number(max(0, low + size)), x, fill)
    return x.broadcast_to(shape)


def concatenate(pieces: Sequence[Tensor], dim: int) -> Tensor:
    """The pieces end to end. Each element computes every piece, and keeps one."""
    *starts, length = itertools.accumulate(piece.shape[dim] for piece in pieces)
    shape, result = replaced(pieces[0].shape, dim, length), along(pieces[0], dim, length)
    for piece, start in zip(pieces[1:], starts, strict=True):
        is_earlier = coordinate(shape, dim) < number(start)
        result = select(is_earlier, result, along(piece, dim, length, -start))
    return result.broadcast_to(shape)


def windows_of(
    x: Tensor, axes: Sequence[Axis], point: Sequence[Affine], fill: Operand, *, is_array: bool
) -> Tensor:
    """A tensor along `axes` that has the element of `x` at `point`, or `fill` if there is none."""

    def read(source: Tensor, point: Sequence[Affine]) -> Tensor:
        steps = tuple(tuple(map(at.stride, axes)) for at in point)
        shape = tuple(axis.size if any(at.stride(axis) for at in point) else 1 for axis in axes)
        return Windows(
            shape, source.dtype, source, tuple(at.offset for at in point), steps, is_array
        )

    edges = [(at, size) for at, size in zip(point, x.shape, strict=True) if not at.is_within(size)]
    # A negative coordinate wraps round, so one test serves both ends.
    flags = [read(Iota((max(2, size),), U32, 0), [at]) < number(size) for at, size in edges]
    return (
        select(functools.reduce(Tensor.__and__, flags), read(x, point), fill)
        if flags
        else read(x, point)
    )


def gather(source: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """Take the elements of `source` at `indices`, one for each of its dimensions.

    The indices are unsigned, broadcast together, and are scalars or have the result's rank.
    """
    if doubled := _doubled(source):
        source, dim = doubled
        # Within the first copy the difference wraps round, and is the larger.
        wrapped = apply("min", indices[dim], indices[dim] - number(source.shape[dim]))
        indices = [*indices[:dim], wrapped, *indices[dim + 1 :]]
    rank = max((len(index.shape) for index in indices), default=0)
    used = {dim: index for dim, index in enumerate(indices) if source.shape[dim] > 1}
    shape = np.broadcast_shapes((1,) * rank, *(index.shape for index in used.values()))
    if not used:
        return source.reshape(shape)
    dims = {d: x.dim for d, x in used.items() if isinstance(x, Iota) and x.size == source.shape[d]}
    if len(set(dims.values())) == len(used):
        return View(shape, source.dtype, source, tuple(dims.get(d, 0) for d in range(len(indices))))
    zero = constant(0, U32)
    return Gather(
        shape, source.dtype, source, tuple(used.get(d, zero) for d in range(len(indices)))
    )


def seam(x: Tensor | Reduction) -> tuple[int, int] | None:
    """The dimension and the position at which two pieces meet, if it is a join or a padding."""
    match x:
        case Elementwise(op="select", args=(Elementwise(op="lt", args=(at, end)), *_)):
            if isinstance(at, Iota) and isinstance(end, Constant):
                return at.dim + len(x.shape) - len(at.shape), end.const.bits
    return None


def _doubled(x: Tensor) -> tuple[Tensor, int] | None:
    """The tensor that `x` joins to itself, as a roll by a traced shift does, and along what."""
    match x, seam(x):
        case Elementwise(args=(_, Slice() as first, Slice() as second)), (dim, size):
            half, zeros = first.source, (0,) * len(x.shape)
            is_twice = second.source is half and x.shape == replaced(half.shape, dim, 2 * size)
            is_in_line = (first.starts, second.starts) == (zeros, replaced(zeros, dim, -size))
            is_whole = {*first.steps, *second.steps} == {1} and half.shape[dim : dim + 1] == (size,)
            return (half, dim) if is_twice and is_in_line and is_whole else None
    return None


def apply(name: str, *operands: Operand, dtype: np.dtype | None = None) -> Tensor:
    """Apply a row of `OPS`. Python numbers take the dtype of the last tensor."""
    op = OPS[name]
    like = next(operand for operand in reversed(operands) if isinstance(operand, Tensor)).dtype
    if op.expression(like.kind) is None:
        raise UnsupportedError(f"jaxwgpu has no kernel for `{name}` of {like}.")
    args = [arg if isinstance(arg, Tensor) else constant(arg, like) for arg in operands]
    shapes = {arg.shape for arg in args if arg.shape}
    # NumPy's broadcasting is slow, and most operands have one shape.
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    result = next(choice for choice in (dtype, op.result, like) if choice is not None)
    return _folded(Elementwise(shape, result, name, tuple(args)))


def _folded(x: Elementwise) -> Tensor:
    """Fold arithmetic on integer constants, since a driver never learns an opaque one's value."""
    if x.op == "keep" or any(tensor.dtype.kind not in "biu" for tensor in (x, *x.args)):
        return x
    known = [arg for arg in map(_unshaped, x.args) if isinstance(arg, Constant)]
    if x.op == "mul" and any(arg.const.bits == 0 for arg in known):
        return constant(0, x.dtype).broadcast_to(x.shape)
    if len(known) < len(x.args):
        return x
    with np.errstate(all="ignore"):
        value = OPS[x.op].evaluate([from_bits(c.const.bits, c.dtype) for c in known], x.dtype)
    is_opaque = any(arg.const.opaque for arg in known)
    return constant(value, x.dtype, opaque=is_opaque).broadcast_to(x.shape)


def _unshaped(x: Tensor) -> Tensor:
    return _unshaped(x.source) if isinstance(x, View | Reshape) else x


def fence(x: Tensor) -> Tensor:
    """Keep the driver's algebra away from `x`, as after a subtraction that cancels."""
    return apply("fence", x) if x.dtype.kind == "f" and unfenced(x) is x else x


def unfenced(x: Tensor) -> Tensor:
    return x.args[0] if isinstance(x, Elementwise) and x.op == "fence" else x


def select(condition: Tensor, if_true: Operand, if_false: Operand) -> Tensor:
    return apply("select", condition, if_true, if_false)


def rowwise(
    node: Callable[..., Rowwise], monoid: Monoid, states: Sequence[Tensor], dim: int
) -> list[Tensor]:
    """A prefix or a sort of `states`, which have one shape."""
    if states[0].shape[dim] == 1:
        return list(states)
    reduction = RowwiseReduction(monoid, (dim,), tuple(states), node=node)
    return [Reduced(x.shape, x.dtype, reduction, k) for k, x in enumerate(states)]


def reduce(monoid: Monoid, states: Sequence[Tensor], dims: Sequence[int]) -> list[Tensor]:
    """Merge `states`, which broadcast together, over `dims`."""
    shape = np.broadcast_shapes(*(state.shape for state in states))
    kept = tuple(1 if dim in dims else size for dim, size in enumerate(shape))
    args = tuple(state.broadcast_to(shape) for state in states)
    long_dims = tuple(dim for dim in sorted(dims) if shape[dim] != 1)
    if not long_dims:
        return list(args)
    if any(shape[dim] == 0 for dim in dims):
        # Opaque, or the driver would fold the mean of nothing, `0 / n`, to 0.
        return [Constant(kept, c.dtype, replace(c, opaque=True)) for c in monoid.identity]
    reduction = Reduction(monoid, long_dims, args)
    return [Reduced(kept, dtype, reduction, k) for k, dtype in enumerate(monoid.dtypes)]
