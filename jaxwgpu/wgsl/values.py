"""Straight-line WGSL for a kernel's nodes: one `let` for each value that a thread holds."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jaxwgpu.ir.graph import free_axes, needed
from jaxwgpu.ir.nodes import (
    Affine,
    Apply,
    Axis,
    Buffer,
    Const,
    Field,
    Index,
    Kernel,
    Load,
    Loop,
    Store,
)
from jaxwgpu.schedule.layout import moves_flat, moves_in_vectors
from jaxwgpu.schedule.tiling import Tiling
from jaxwgpu.wgsl.bindings import bind
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.state import State, expression
from jaxwgpu.wgsl.templates import fill


class Slot(NamedTuple):
    """Which of a thread's unrolled rows and columns, and which element of the vector there.

    A part is None for a value that does not change along it.
    """

    row: int | None
    column: int | None
    element: int | None

    @property
    def suffix(self) -> str:
        return "".join(f"_{part}" for part in self if part is not None)


class Values:
    """Emits each value once, and remembers its name for as long as it is in scope."""

    def __init__(
        self, kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer], sizes: Sizes
    ) -> None:
        self._kernel, self._tiling, self._sizes = kernel, tiling, sizes
        self._width = max(tiling.rows.vector, tiling.columns.vector)
        side = kernel.rows if tiling.rows.vector > 1 else kernel.columns
        self._vector_axes = () if self._width == 1 else side if tiling.is_flat else side[-1:]
        self._free = free_axes(kernel)
        self._names: dict[tuple[int, Slot], str] = {}
        self._loop_axes = {axis for loop in kernel.loops for axis in loop.axes}
        self.loops: dict[int, State] = {}
        self.bindings = bind(kernel, buffers, self._width, self._is_vector)

    def _is_vector(self, at: Affine) -> bool:
        if self._tiling.is_flat:
            return moves_flat(at, self._vector_axes, self._width)
        return moves_in_vectors(at, self._vector_axes[0], self._width)

    def _row(self, slot: Slot) -> str:
        """In a flat vector, each element has coordinates of its own."""
        return f"row{slot.row or 0}" + (
            f"_{slot.element}" if self._tiling.is_flat and slot.element else ""
        )

    def slots(self, axes: Iterable[Axis]) -> list[Slot]:
        """The distinct values that a thread holds of something that changes along `axes`."""
        counts = (self._tiling.rows.unroll, self._tiling.columns.unroll, self._width)
        everywhere = itertools.starmap(Slot, itertools.product(*map(range, counts)))
        varying = frozenset(axes)
        return list(dict.fromkeys(self.narrow(slot, varying) for slot in everywhere))

    def slots_of(self, position: int) -> list[Slot]:
        return self.slots(self._free[position])

    def narrow(self, slot: Slot, axes: frozenset[Axis]) -> Slot:
        return Slot(
            None if axes.isdisjoint(self._kernel.rows) else slot.row,
            None if axes.isdisjoint(self._kernel.columns) else slot.column,
            None if axes.isdisjoint(self._vector_axes) else slot.element,
        )

    def name(self, position: int, slot: Slot) -> str:
        return self._names[position, self.narrow(slot, self._free[position])]

    def define(self, position: int, slot: Slot, name: str) -> None:
        self._names[position, slot] = name

    def leave_loop(self) -> None:
        self._names = {key: name for key, name in self._names.items() if key[1].column is None}

    def compute(self, roots: Iterable[int]) -> tuple[list[str], list[str]]:
        """Statements for what `roots` still lack: those for a row, and those for a column."""
        per_row: list[str] = []
        per_column: list[str] = []
        for position in self._lacking(roots):
            if self._free[position].isdisjoint(self._loop_axes):
                is_per_row = self._free[position].isdisjoint(self._kernel.columns)
                (per_row if is_per_row else per_column).extend(self._statements(position))
        return per_row, per_column

    def _lacking(self, roots: Iterable[int]) -> list[int]:
        known = {position for position, _ in self._names}
        return [k for k in needed(self._kernel.nodes, roots, known) if k not in known]

    def _statements(self, position: int) -> list[str]:
        node = self._kernel.nodes[position]
        if isinstance(node, Loop):
            return self._loop(position, node)
        lines: list[str] = []
        for slot in self.slots_of(position):
            value = self._value(position, slot, lines)
            self.define(position, slot, f"v{position}{slot.suffix}")
            lines.append(f"let v{position}{slot.suffix} = {value};")
        return lines

    def _loop(self, position: int, loop: Loop) -> list[str]:
        """One loop serves all of a thread's rows and columns, which so share their loads."""
        outside = dict(self._names)
        body = [line for inner in self._lacking(loop.args) for line in self._statements(inner)]
        slots = {f"v{position}{slot.suffix}": slot for slot in self.slots_of(position)}
        totals = {name: [self.name(arg, slot) for arg in loop.args] for name, slot in slots.items()}
        self._names = outside | {(position, slot): name for name, slot in slots.items()}
        state = self.loops[position] = State(f"_v{position}", {position: loop.monoid}, self._sizes)
        ends = {a.name: self._sizes.field(f"v{position}_{a.name}", a.size) for a in loop.axes}
        return fill("parts/loop.wgsl", state=state, ends=ends, body=body, totals=totals).split("\n")

    def place(self, store: Store, slot: Slot) -> str:
        return self._position(f"store{self._kernel.stores.index(store)}", store.at, slot)

    def store(self, store: Store) -> list[str]:
        binding = self.bindings[store.buffer]
        lines = []
        for slot in self.slots(store.at.axes):
            if binding.width == 1:
                elements = [slot]
            elif slot.element == 0:
                elements = [slot._replace(element=k) for k in range(binding.width)]
            else:
                continue
            guard = f"{self._row(slot)}.inside"
            if self._kernel.columns and not self._tiling.staging:
                guard += (
                    " && lane == 0u" if slot.column is None else f" && column{slot.column}.inside"
                )
            values = [self.name(store.value, element) for element in elements]
            write = binding.write(self.place(store, slot), values)
            lines.append(f"if ({guard}) {{ {write} }}")
        return lines

    def _value(self, position: int, slot: Slot, lines: list[str]) -> str:
        node, label = self._kernel.nodes[position], f"v{position}"
        if isinstance(node, Const):
            return self._sizes.constant(label, node)
        if isinstance(node, Index):
            return self._position(label, node.at, slot)
        if isinstance(node, Field):
            return f"{self.name(node.of, slot)}.f{node.position}"
        if isinstance(node, Apply):
            args = [self.name(arg, slot) for arg in node.args]
            return expression(node, self._kernel.nodes, args)
        assert isinstance(node, Load)
        binding = self.bindings[node.buffer]
        if binding.width == 1:
            return binding.read(self._position(label, node.at, slot))
        vector = label + slot._replace(element=None).suffix
        if slot.element == 0:
            lines.append(f"let {vector} = {binding.access(self._position(label, node.at, slot))};")
        return binding.component(vector, slot.element or 0)

    def _position(self, label: str, at: Affine, slot: Slot) -> str:
        terms = []
        for axis, stride in at.terms:
            if axis in self._kernel.rows:
                coordinate = f"{self._row(slot)}.{axis.name}"
            elif axis in self._kernel.columns:
                coordinate = f"column{slot.column}.{axis.name}"
            else:
                coordinate = axis.name
            if axis in self._vector_axes and slot.element and not self._tiling.is_flat:
                coordinate = f"({coordinate} + {slot.element}u)"
            if stride != 1:
                coordinate += f" * {self._sizes.field(f'{label}_{axis.name}', stride)}"
            terms.append(coordinate)
        if at.offset:
            terms.append(self._sizes.field(f"{label}_offset", at.offset))
        return " + ".join(terms) or "0u"
