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
    Lookup,
    Loop,
    Store,
)
from jaxwgpu.ir.tiling import Tiling
from jaxwgpu.wgsl.bindings import bind, vector_axes
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.state import StateStruct, expression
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
        self._vector_axes = vector_axes(kernel, tiling)
        self._free = free_axes(kernel)
        self._names: dict[tuple[int, Slot], str] = {}
        self._loop_axes = {axis for loop in kernel.loops for axis in loop.axes}
        self.loops: dict[int, StateStruct] = {}
        self.bindings = bind(kernel, tiling, buffers)

    def _row(self, slot: Slot) -> str:
        """Each element of a flat or shifted vector has coordinates of its own."""
        is_apart = self._tiling.is_flat and slot.element
        return f"row{slot.row or 0}" + (f"_{slot.element}" if is_apart else "")

    def column(self, slot: Slot) -> str:
        is_apart = self._tiling.is_shifted and slot.element
        return f"column{slot.column}" + (f"_{slot.element}" if is_apart else "")

    def slots(self, axes: Iterable[Axis]) -> list[Slot]:
        """The distinct values that a thread holds of something that changes along `axes`."""
        counts = (self._tiling.rows.unroll, self._tiling.columns.unroll, self._tiling.width)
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

    def statements(self, roots: Iterable[int]) -> list[str]:
        """For all that `roots` still lack, in one list."""
        return [line for position in self._lacking(roots) for line in self._statements(position)]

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
        body = self.statements(loop.args)
        slots = {f"v{position}{slot.suffix}": slot for slot in self.slots_of(position)}
        totals = {name: [self.name(arg, slot) for arg in loop.args] for name, slot in slots.items()}
        self._names = outside | {(position, slot): name for name, slot in slots.items()}
        state = self.loops[position] = StateStruct(
            f"_v{position}", {position: loop.monoid}, self._sizes
        )
        ends = {a.name: self._sizes.field(f"v{position}_{a.name}", a.size) for a in loop.axes}
        return fill("parts/loop.wgsl", state=state, ends=ends, body=body, totals=totals).split("\n")

    def row_start(self, at: Affine) -> str:
        """The position of the first column in a thread's first row."""
        at = at.substitute(dict.fromkeys(self._kernel.columns, Affine()))
        return self._position("start", at, Slot(0, None, None))

    def place(self, store: Store, slot: Slot) -> str:
        return self._position(f"store{self._kernel.stores.index(store)}", store.at, slot)

    def stored(self, slot: Slot) -> list[str]:
        """The fields that earlier runs left where the kernel stores its states."""
        return [self.bindings[s.buffer].read(self.place(s, slot)) for s in self._kernel.stores]

    def store(self, store: Store) -> list[str]:
        binding = self.bindings[store.buffer]

        def guarded(slots: Sequence[Slot]) -> str:
            values = [self.name(store.value, slot) for slot in slots]
            ends = (slots[0], slots[-1]) if binding.is_shifted else slots[:1]
            guards = dict.fromkeys(guard for slot in ends for guard in self._guards(slot))
            write = binding.write(self.place(store, slots[0]), values)
            return f"if ({' && '.join(guards)}) {{ {write} }}"

        lines, slots = [], self.slots(store.at.axes)
        for vector in (slots[k : k + binding.width] for k in range(0, len(slots), binding.width)):
            lines.append(guarded(vector))
            if binding.is_shifted:
                lines.append(f"else {{ {' '.join(guarded([slot]) for slot in vector)} }}")
        return lines

    def _guards(self, slot: Slot) -> list[str]:
        guards = [f"{self._row(slot)}.inside"]
        if self._kernel.columns and not self._tiling.staging:
            guards.append("lane == 0u" if slot.column is None else f"{self.column(slot)}.inside")
        return guards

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
        if isinstance(node, Lookup):
            last = self._sizes.field(f"{label}_last", node.reach - 1)
            step = f"min({self.name(node.index, slot)}, {last})"
            return self.bindings[node.buffer].read(
                f"{self._position(label, node.at, slot)} + {step}"
            )
        assert isinstance(node, Load)
        binding = self.bindings[node.buffer]
        if binding.width == 1:
            return binding.read(self._position(label, node.at, slot))
        vector = label + slot._replace(element=None).suffix
        if slot.element == 0:
            lines.append(f"let {vector} = {binding.access(self._position(label, node.at, slot))};")
        return binding.component(vector, slot.element or 0)

    def _position(self, label: str, at: Affine, slot: Slot) -> str:
        terms, is_apart = [], self._tiling.is_flat or self._tiling.is_shifted
        for axis, stride in (term for term in at.terms if not term[0].is_counter):
            if axis in self._kernel.rows:
                coordinate = f"{self._row(slot)}.{axis.name}"
            elif axis in self._kernel.columns:
                coordinate = f"{self.column(slot)}.{axis.name}"
            else:
                coordinate = axis.name
            if axis in self._vector_axes and slot.element and not is_apart:
                coordinate = f"({coordinate} + {slot.element}u)"
            if stride != 1:
                coordinate += f" * {self._sizes.field(f'{label}_{axis.name}', stride)}"
            terms.append(coordinate)
        # Even an offset of zero is a field, so that all slices of an array share a pipeline.
        return " + ".join([*terms, self._sizes.offset(f"{label}_offset", at)])
