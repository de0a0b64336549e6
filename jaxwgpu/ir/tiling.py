"""A tiling: numbers beside a kernel that say how it runs, never what it means."""

from dataclasses import dataclass

# The widest load in WGSL.
VECTOR_BYTES = 16


@dataclass(frozen=True)
class Spread:
    """How a workgroup covers rows, or columns, in one step."""

    threads: int = 1
    unroll: int = 1
    """How many loads each thread makes, a whole workgroup's width apart."""
    vector: int = 1
    """How many adjacent elements each load brings."""

    @property
    def span(self) -> int:
        """How many rows, or columns, one step covers."""
        return self.threads * self.unroll * self.vector

    def __str__(self) -> str:
        return f"{self.threads} threads x {self.unroll} loads x {self.vector} wide"


@dataclass(frozen=True)
class Staging:
    """How a workgroup computes each column's values once, and shares them among its rows."""

    row_axes: int
    """How many of the last row axes a workgroup spreads over. It is fixed along the others."""
    columns: int
    """How many columns are in workgroup memory at once."""


@dataclass(frozen=True)
class Block:
    """How a workgroup runs its block of a product. The kernel's axes are the batch, the block's
    rows and then its columns, and those are what the tiling spreads its threads over."""

    batch_axes: int
    row_axes: int
    depth: int
    """How many steps of both operands are in workgroup memory at once..."""
    unroll: int
    """...and how many of those are written out."""
    is_deep: tuple[bool, bool]
    """For each operand, whether neighbouring threads fetch along the depth."""
    turn: int
    """For how many of a thread's rows the work after the product is written out."""
    serial: int = 0
    """If not 0, a thread's sums join a second set after this many steps, and start again."""

    @property
    def is_nested(self) -> bool:
        return self.serial > 0


@dataclass(frozen=True)
class Table:
    """Where a workgroup merges by key, in its own memory, before it merges into the result."""

    slots: int
    """How many keys the table holds for each of the workgroup's rows."""
    is_hashed: bool
    """Whether keys outnumber the slots. Those that get none merge straight into the result."""
    run: int
    """How many columns a workgroup takes."""


@dataclass(frozen=True)
class Tiling:
    """How a workgroup's threads share a kernel's rows and columns."""

    rows: Spread
    columns: Spread
    """Its `threads`, the lanes of a row, are a power of two, unless all its sweeps are routines."""
    rows_fastest: bool
    """Whether neighbouring threads take neighbouring rows, not neighbouring columns."""
    kind: str = "plain"
    """Its key in `schedule/kinds.py`. Each of the next three belongs to one kind."""
    staging: Staging | None = None
    block: Block | None = None
    table: Table | None = None
    stage: int = 0
    """An elimination starts a new loop whenever this many of a thread's elements are done."""
    is_flat: bool = False
    """Whether vectors of rows run across the ends of axes. The last may reach into padding."""
    is_shifted: bool = False
    """Whether vectors of columns are whole words of memory, wherever in a word the row starts."""
    whole_loads: range = range(0)
    """Which of a lane's loads are known to lie within the row, and so need no mask."""

    @property
    def width(self) -> int:
        """How many elements a vector holds. At most one side has them."""
        return max(self.rows.vector, self.columns.vector)

    def __str__(self) -> str:
        fastest = "rows" if self.rows_fastest else "columns"
        order = f"{self.staging.columns} columns staged" if self.staging else f"{fastest} fastest"
        order = f"a product, {self.block.depth} deep" if self.block else order
        if self.table:
            order += f"; {self.table.slots} {'hashed ' * self.table.is_hashed}slots"
        rows, columns = "flat " * self.is_flat + "rows", "shifted " * self.is_shifted + "columns"
        return f"{rows}: {self.rows}; {columns}: {self.columns}; {order}"


def power_of_two(at_least: int, at_most: int) -> int:
    """The smallest power of two that reaches `at_least`, or the largest within `at_most`."""
    return min(1 << (max(at_least, 1) - 1).bit_length(), 1 << (max(at_most, 1).bit_length() - 1))
