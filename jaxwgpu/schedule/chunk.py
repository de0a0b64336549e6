"""Cut a kernel into pieces that each fit the device, so that its arrays can stay on the host.

The kernel becomes a pass over boxes of its axes. Where its columns are cut, the pass stores a
state for each chunk of them, and later passes merge those with the same monoid. If the states would
outgrow a piece, the chunks come in rounds, each of which merges into the states of the one before.
"""

import itertools
import math
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

from jaxwgpu.errors import TooLargeError, format_bytes
from jaxwgpu.ir.dtypes import WORD_BYTES
from jaxwgpu.ir.flow import HostStep
from jaxwgpu.ir.graph import state_dtypes
from jaxwgpu.ir.nodes import Axis, Buffer, Index, Kernel, ceil_div, extent
from jaxwgpu.ir.plan import Plan
from jaxwgpu.schedule.layout import coalesce
from jaxwgpu.schedule.scheduler import tile
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import accumulating, in_two_stages
from jaxwgpu.schedule.target import MAX_POSITIONS, Target
from jaxwgpu.schedule.windows import Box, Window, find_windows, index_reach, restrict

# Rows are cut sooner than leave fewer columns than this, since each chunk stores a state per row.
ENOUGH_COLUMNS = 256
# With fewer, merging the chunks' states would make no headway.
MIN_COLUMNS = 2
PIECES_UNDER_WAY = 4
# A stream holds those, buffers to map for them each way, and a few idle ones.
PIECES_IN_MEMORY = 3 * PIECES_UNDER_WAY
# Pieces that are too large for that, as with a table in each, take turns.
PIECES_WHEN_ALONE = 2

Corner = Mapping[Axis, int]
"""Where a box starts."""


@dataclass(frozen=True, eq=False)
class Piece:
    """What runs for every box of one shape."""

    plan: Plan
    windows: tuple[Window, ...]
    """What the plan's first buffers, its inputs and outputs, hold of the host's."""
    box: Box

    def on_device(self, resident: Container[int]) -> dict[int, int]:
        """The inputs that need no upload, each with the resident buffer that it is a part of."""
        return {
            k: window.buffer
            for k, window in enumerate(self.windows)
            if window.buffer is not None
            and window.buffer in resident
            and window.can_be_gathered(self.box)
        }


@dataclass(frozen=True)
class Pass:
    """One kernel, run a box at a time."""

    kernel: Kernel
    box: Box
    chunk: Axis
    """The axis that counts the chunks of one round."""
    pieces: Mapping[tuple[bool, tuple[int, ...]], Piece]
    """The pieces, by whether they are in a later round and by their lengths along `box`."""
    overlaps: bool = True

    def rounds(self) -> Iterator[Iterator[tuple[Piece, Corner]]]:
        """For each round, the piece and the corner of each box."""
        chunks, size = list(self._corners(self.kernel.columns)), self.chunk.size
        for first in range(0, len(chunks), size):
            yield self._boxes(chunks[first : first + size], is_later=first > 0)

    def _boxes(self, chunks: Sequence[Corner], *, is_later: bool) -> Iterator[tuple[Piece, Corner]]:
        for number, columns in enumerate(chunks):
            for rows in self._corners(self.kernel.rows):
                corner = {**rows, **columns, self.chunk: number}
                yield self.pieces[is_later, self._lengths(corner)], corner

    def _corners(self, side: Sequence[Axis]) -> Iterator[Corner]:
        starts = {axis: range(0, axis.size, self.box[axis]) for axis in side if axis in self.box}
        return (dict(zip(starts, at, strict=True)) for at in itertools.product(*starts.values()))

    def _lengths(self, corner: Corner) -> tuple[int, ...]:
        return tuple(min(n, a.size - corner[a]) for a, n in self.box.items() if a in corner)

    @cached_property
    def counts(self) -> list[tuple[Piece, int]]:
        """Each piece that runs, with how many boxes it serves. They may be too many to list."""
        columns, found = self.kernel.columns, []
        first_round = itertools.islice(self._corners(columns), self.chunk.size)
        early = Counter(map(self._lengths, first_round))
        for (is_later, lengths), piece in self.pieces.items():
            shape = dict(zip(self.box, lengths, strict=True))
            along = {a: a.size // n if n == self.box[a] else 1 for a, n in shape.items()}
            chunks = math.prod(n for a, n in along.items() if a in columns)
            first = early[tuple(n for a, n in shape.items() if a in columns)]
            rows = math.prod(along.values()) // chunks
            found.append((piece, rows * (chunks - first if is_later else first)))
        return [(piece, count) for piece, count in found if count]


@dataclass(frozen=True, eq=False)
class Wave(HostStep):
    """Passes over buffers on the host, of which none needs another's results."""

    passes: Sequence[Pass]

    @cached_property
    def reads(self) -> Set[int]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return set[int]().union(*(one.kernel.reads for one in self.passes))

    @cached_property
    def writes(self) -> Set[int]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return set[int]().union(*(one.kernel.writes for one in self.passes))

    @property
    def counts(self) -> list[tuple[Piece, int]]:
        return [pair for one in self.passes for pair in one.counts]

    @property
    def overlaps(self) -> bool:
        """Whether there is room for one piece to move while another runs."""
        return all(one.overlaps for one in self.passes)

    @property
    def nbytes(self) -> int:
        """The most that it holds on the device."""
        largest = max(piece.plan.nbytes for piece, _ in self.counts)
        return largest * (PIECES_IN_MEMORY if self.overlaps else PIECES_WHEN_ALONE)

    def traffic(self, buffers: Sequence[Buffer], resident: Set[int]) -> tuple[int, int]:
        up = down = 0
        for piece, count in self.counts:
            read, written = piece.plan.inputs, piece.plan.outputs
            sent = set(read) - set(piece.on_device(resident))
            up += count * sum(piece.windows[k].nbytes for k in sent)
            down += count * sum(piece.windows[k].nbytes for k in written)
        return up, down


def waves(passes: Sequence[Pass]) -> Iterator[Wave]:
    """Group consecutive passes, until one reads what another in its group writes."""
    wave: list[Pass] = []
    for one in passes:
        if any(earlier.kernel.writes & one.kernel.reads for earlier in wave):
            yield Wave(wave)
            wave = []
        wave.append(one)
    yield Wave(wave)


def waves_of(plan: Plan) -> list[tuple[Wave, int]]:
    """Each wave in a plan, with how many times it runs."""
    return [(step, count) for step, count in plan.host_steps if isinstance(step, Wave)]


def pieces_of(plan: Plan) -> list[tuple[Piece, int]]:
    """Each piece in a plan, with how many times it runs."""
    return [(piece, n * count) for wave, count in waves_of(plan) for piece, n in wave.counts]


def chunk(
    kernel: Kernel, buffers: Buffers, target: Target, piece_bytes: int, room: int
) -> Iterator[Pass]:
    """The passes that do a kernel's work in `room` bytes, unless it can be cut no further.

    Pieces hold about `piece_bytes`, scratch included.
    """
    kernel = coalesce(kernel, buffers)
    # Each piece moves the tables whole, so it should do at least as much again.
    wished = piece_bytes + 2 * _table_bytes(kernel, buffers, target)
    most = min(wished, room // PIECES_WHEN_ALONE, target.binding_bytes)
    one, rest, buffers[:] = _fitting_pass(kernel, buffers, replace(target, binding_bytes=most))
    yield one
    for later in rest:
        yield from chunk(later, buffers, target, piece_bytes, room)


def _table_bytes(kernel: Kernel, buffers: Buffers, target: Target) -> int:
    """The bytes that every piece holds: the tables that it looks up in or reduces into."""
    nbytes = sum(window.table_bytes for window in find_windows(kernel, {}, buffers)[0])
    if kernel.by_key:  # The states of this piece, and of those before and after it.
        nbytes += 3 * kernel.by_key.axis.size * WORD_BYTES * len(kernel.stores)
    if nbytes > target.binding_bytes * 3 // 4:
        raise TooLargeError(
            f"An indexed array of {format_bytes(nbytes)} is too large to stream beside its indices."
        )
    return nbytes


def _fitting_pass(
    kernel: Kernel, buffers: Buffers, target: Target
) -> tuple[Pass, list[Kernel], Buffers]:
    """The pass with the largest box that fits, the kernels that finish it, and all the buffers.

    Boxes are tried in turn, since the scratch that one needs shows only when it is tiled.
    """
    *boxes, smallest = _boxes(kernel, buffers, target.binding_bytes)
    for box in boxes:
        one, rest = _pass(kernel, box, grown := Buffers(buffers), target)
        if all(piece.plan.nbytes <= target.binding_bytes for piece in one.pieces.values()):
            return one, rest, grown
    return *_pass(kernel, smallest, buffers, target), buffers


def _pass(kernel: Kernel, box: Box, buffers: Buffers, target: Target) -> tuple[Pass, list[Kernel]]:
    """The pass over boxes of one size, and the kernels that merge the states it stores."""
    count = math.prod(ceil_div(a.size, n) for a, n in box.items() if a in kernel.columns)
    states = extent(kernel.results) * sum(dtype.itemsize for dtype in state_dtypes(kernel))
    axis = Axis("chunk", max(1, min(count, target.binding_bytes // max(1, states))))
    rest: list[Kernel] = []
    if count > 1:
        left = (axis,) if axis.size > 1 else ()
        kernel, rest = in_two_stages(kernel, left, left + kernel.results, buffers)
    kernels = {False: kernel} | ({True: accumulating(kernel)} if count > axis.size else {})
    shapes = itertools.product(*(dict.fromkeys([n, a.size % n or n]) for a, n in box.items()))
    pieces = {}
    for is_later, lengths in itertools.product(kernels, shapes):
        shape = dict(zip(box, lengths, strict=True)) | {axis: 1}
        program, windows = restrict(kernels[is_later], shape, buffers)
        pieces[is_later, lengths] = Piece(tile(program, target), tuple(windows), box)
    return Pass(kernel, box, axis, pieces), rest


def _boxes(kernel: Kernel, buffers: Buffers, most_bytes: int) -> Iterator[Box]:
    """Ever smaller boxes, from the first whose windows fit. The last may not.

    The largest window is cut along its slowest axis, so that it stays contiguous if it can.
    Lengths are powers of two, which keeps windows aligned.
    """
    box: dict[Axis, int] = {}
    while True:
        windows, _ = find_windows(kernel, box, buffers)
        too_long = _uncountable(kernel, box)
        axis = too_long or _next_cut(kernel, box, windows)
        if axis is None or (not too_long and sum(w.nbytes for w in windows) <= most_bytes):
            yield dict(box)
        if axis is None:
            return
        box[axis] = 1 << ((box.get(axis, axis.size) - 1).bit_length() - 1)


def _uncountable(kernel: Kernel, box: Box) -> Axis | None:
    """An axis along which a position or an index would pass 32 bits."""
    indices = [node for node in kernel.nodes if isinstance(node, Index)]
    axes = [a for a in kernel.rows + kernel.columns if box.get(a, a.size) > MAX_POSITIONS]
    for index in indices:
        if index_reach(index, box) >= 2**32:
            terms = sorted(index.at.terms, key=lambda term: -abs(term[1]))
            axes += [a for a, _ in terms if a in kernel.rows + kernel.columns and box.get(a) != 1]
    return next(iter(axes), None)


def _next_cut(kernel: Kernel, box: Box, windows: list[Window]) -> Axis | None:
    """The axis along which to halve the box next, or None if it can be cut no further."""
    columns = extent(Axis(axis.name, box.get(axis, axis.size)) for axis in kernel.columns)
    sizes = {window: window.nbytes - window.table_bytes for window in windows}
    largest_first = sorted(windows, key=lambda window: -sizes[window])
    cuttable = kernel.rows if kernel.rowwise else kernel.rows + kernel.columns
    axes = [
        axis
        for window in largest_first
        for axis, _ in sorted(window.start.terms, key=lambda term: -abs(term[1]))
        if axis in cuttable and box.get(axis, axis.size) > 1
    ]
    # A window much smaller than the largest is not worth cutting first.
    large = {a for w in windows if 2 * sizes[w] >= max(sizes.values()) for a in w.start.axes}
    for least, among in ((ENOUGH_COLUMNS, large), (MIN_COLUMNS, set(axes))):
        for axis in axes:
            if axis in among and (axis in kernel.rows or columns >= 2 * least):
                return axis
    return None
