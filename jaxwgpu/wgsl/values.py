"""Straight-line WGSL for a kernel's nodes: one `let` for each value that a thread holds."""

from __future__ import annotations

import functools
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
from jaxwgpu.ir.tiling import Spread, Tiling
from jaxwgpu.schedule.layout import main_access
from jaxwgpu.wgsl.bindings import bind, vector_axes
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.state import StateStruct, expression
from jaxwgpu.wgsl.templates import fill, render


class Slot(NamedTuple):
    """Which of a thread's unrolled rows and columns, and which element of the vector there.

    A part is None for a value that does not change along it.
    """

    row: int | None
    column: int | None
    element: int | None

    @property
    @functools.lru_cache(maxsize=1024)  # noqa: B019 (slots are few and small)
    def suffix(self) -> str:
        """What sets the name of this slot's value apart from those of the others."""
        return "".join(f"_{part}" for part in self if part is not None)


class Struct(NamedTuple):
    """The statements that compute a WGSL struct, with each member's value and type."""

    statements: list[str]
    members: list[str]
    types: list[str]


class Values:
    """Emits each value once, and remembers its name for as long as it is in scope."""

    def __init__(
        self, kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer], sizes: Sizes
    ) -> None:
        self.kernel, self.tiling, self.sizes, self._buffers = kernel, tiling, sizes, buffers
        self._vector_axes = vector_axes(kernel, tiling)
        self._free = free_axes(kernel)
        self._names: dict[int, dict[Slot, str]] = {}
        self._varies = functools.cache(self._parts_that_vary)
        self._loop_axes = {axis for loop in kernel.loops for axis in loop.axes}
        self.loops: dict[int, StateStruct] = {}
        self.bindings = bind(kernel, tiling, buffers)

    @functools.cached_property
    def _first_alike(self) -> dict[tuple[int | None, object], str]:
        """The first load of each buffer, or the first index, that has each set of strides.

        A stencil's others use its sizes, so that the driver sees that they differ by a constant.
        """
        nodes = reversed(list(enumerate(self.kernel.nodes)))
        placed = ((k, x) for k, x in nodes if isinstance(x, Load | Index))
        return {(getattr(x, "buffer", None), x.at.terms): f"v{k}" for k, x in placed}

    def scope(self, kernel: Kernel, tiling: Tiling) -> Values:
        """A new scope in the same shader, in which no value has a name yet."""
        return Values(kernel, tiling, self._buffers, self.sizes)

    def for_one_element(self) -> Values:
        """A new scope for the same kernel, in which a thread has one row and one column."""
        return self.scope(self.kernel, Tiling(Spread(), Spread(), rows_fastest=True))

    def render(self, skeleton: str, **variables: object) -> str:
        """A whole shader, from `variables`, the tiling's fields, and what all skeletons share."""
        return render(
            skeleton,
            sizes=self.sizes,
            bindings=self.bindings.values(),
            row_axes=[axis.name for axis in self.kernel.rows],
            column_axes=[axis.name for axis in self.kernel.columns],
            row_start=self.tiling.is_shifted and self._row_start(),
            loops=self.loops.values(),
            **vars(self.tiling),
            **variables,
        )

    def _row(self, slot: Slot) -> str:
        """The variable with a slot's row coordinates. Each element of a flat vector has one."""
        is_apart = self.tiling.is_flat and slot.element
        return f"row{slot.row or 0}" + (f"_{slot.element}" if is_apart else "")

    def column(self, slot: Slot) -> str:
        """The variable with a slot's column coordinates. Each shifted element has one."""
        is_apart = self.tiling.is_shifted and slot.element
        return f"column{slot.column}" + (f"_{slot.element}" if is_apart else "")

    def _parts_that_vary(self, axes: frozenset[Axis]) -> tuple[bool, ...]:
        """For each part of a `Slot`, whether a value that changes along `axes` depends on it."""
        sides = self.kernel.rows, self.kernel.columns, self._vector_axes
        return tuple(not axes.isdisjoint(side) for side in sides)

    def slots(self, axes: Iterable[Axis]) -> list[Slot]:
        """The distinct values that a thread holds of something that changes along `axes`."""
        counts = self.tiling.rows.unroll, self.tiling.columns.unroll, self.tiling.width
        parts = zip(counts, self._varies(frozenset(axes)), strict=True)
        choices = (range(count) if varies else [None] for count, varies in parts)
        return list(map(Slot._make, itertools.product(*choices)))

    def slots_of(self, position: int) -> list[Slot]:
        return self.slots(self._free[position])

    def narrow(self, slot: Slot, axes: frozenset[Axis]) -> Slot:
        """The slot without the parts that make no difference to a value along `axes`."""
        by_row, by_column, by_element = self._varies(axes)
        return Slot(
            slot.row if by_row else None,
            slot.column if by_column else None,
            slot.element if by_element else None,
        )

    def name(self, position: int, slot: Slot) -> str:
        """The expression for a value that has been emitted or defined."""
        names = self._names[position]
        return names.get(slot) or names[self.narrow(slot, self._free[position])]

    def define(self, position: int, slot: Slot, name: str) -> None:
        """Record the expression for a value, so that no statement computes it again."""
        self._names.setdefault(position, {})[slot] = name

    def leave_loop(self) -> None:
        """Forget the values for each column, which a loop over columns takes out of scope."""
        names = self._names.items()
        self._names = {k: slots for k, slots in names if all(s.column is None for s in slots)}

    def compute(self, roots: Iterable[int]) -> tuple[list[str], list[str]]:
        """Statements for what `roots` still lack: those for a row, and those for a column."""
        per_row: list[str] = []
        per_column: list[str] = []
        for position in self._lacking(roots):
            if self._free[position].isdisjoint(self._loop_axes):
                is_per_row = self._free[position].isdisjoint(self.kernel.columns)
                (per_row if is_per_row else per_column).extend(self._statements(position))
        return per_row, per_column

    def statements(self, roots: Iterable[int]) -> list[str]:
        """Statements for all that `roots` still lack, in one list."""
        return [line for position in self._lacking(roots) for line in self._statements(position)]

    def _lacking(self, roots: Iterable[int]) -> list[int]:
        return [k for k in needed(self.kernel.nodes, roots, self._names) if k not in self._names]

    def _statements(self, position: int) -> list[str]:
        node = self.kernel.nodes[position]
        if isinstance(node, Loop):
            return self._loop(position, node)
        lines: list[str] = []
        for slot in self.slots_of(position):
            name, value = f"v{position}{slot.suffix}", self._value(position, slot, lines)
            self.define(position, slot, name)
            lines.append(f"let {name} = {value};")
        return lines

    def _loop(self, position: int, loop: Loop) -> list[str]:
        """Statements for one loop over all of a thread's rows and columns, which so share loads."""
        outside = dict(self._names)
        body = self.statements(loop.args)
        slots = {f"v{position}{slot.suffix}": slot for slot in self.slots_of(position)}
        totals = {name: [self.name(arg, slot) for arg in loop.args] for name, slot in slots.items()}
        self._names = outside | {position: {slot: name for name, slot in slots.items()}}
        state = StateStruct(f"_v{position}", {position: loop.monoid}, self.sizes)
        self.loops[position] = state
        ends = {a.name: self.sizes.field(f"v{position}_{a.name}", a.size) for a in loop.axes}
        if loop.limit is not None:
            limits = (self.name(loop.limit, slot) for slot in self.slots_of(loop.limit))
            ends = dict.fromkeys(ends, functools.reduce("max({}, {})".format, limits))
        return fill("parts/loop.wgsl", state=state, ends=ends, body=body, totals=totals).split("\n")

    def _row_start(self) -> str:
        """The position in the main access of the first column in a thread's first row."""
        at = main_access(self.kernel, self._buffers).at
        at = at.substitute(dict.fromkeys(self.kernel.columns, Affine()))
        return self._position("start", at, Slot(0, None, None))

    def place(self, store: Store, slot: Slot) -> str:
        """An expression for the position that a store writes."""
        at = self._position(f"store{self.kernel.stores.index(store)}", store.at, slot)
        return at if store.index is None else f"{at} + {self.name(store.index, slot)}"

    def stored(self, slot: Slot) -> list[str]:
        """The fields that earlier runs left where the kernel stores its states."""
        return [self.bindings[s.buffer].read(self.place(s, slot)) for s in self.kernel.stores]

    def store(self, store: Store) -> list[str]:
        """Statements that store each of a thread's values that lies within the array."""
        binding = self.bindings[store.buffer]

        def guarded(slots: Sequence[Slot]) -> str:
            values = [self.name(store.value, slot) for slot in slots]
            ends = (slots[0], slots[-1]) if binding.is_shifted else slots[:1]
            guards = dict.fromkeys(guard for slot in ends for guard in self._guards(slot))
            write = binding.write(self.place(store, slots[0]), values)
            return f"if ({' && '.join(guards)}) {{ {write} }}"

        lines, slots = [], self.slots(store.at.axes)
        if store.index is not None:
            lines, slots = self.statements([store.index]), self.slots_of(store.index)
        for vector in (slots[k : k + binding.width] for k in range(0, len(slots), binding.width)):
            lines.append(guarded(vector))
            if binding.is_shifted:
                lines.append(f"else {{ {' '.join(guarded([slot]) for slot in vector)} }}")
        return lines

    def _guards(self, slot: Slot) -> list[str]:
        guards = [f"{self._row(slot)}.inside"]
        if self.kernel.columns and not self.tiling.staging:
            guards.append("lane == 0u" if slot.column is None else f"{self.column(slot)}.inside")
        return guards

    def _value(self, position: int, slot: Slot, lines: list[str]) -> str:
        """The expression for one slot of a node. It adds to `lines` a vector that it must load."""
        node, label = self.kernel.nodes[position], f"v{position}"
        if isinstance(node, Const):
            return self.sizes.constant(label, node)
        if isinstance(node, Index):
            return self._position(label, node.at, slot, self._first_alike[None, node.at.terms])
        if isinstance(node, Field):
            return f"{self.name(node.of, slot)}.f{node.position}"
        if isinstance(node, Apply):
            args = [self.name(arg, slot) for arg in node.args]
            return expression(node, self.kernel.nodes, args)
        if isinstance(node, Lookup):
            last = self.sizes.field(f"{label}_last", node.reach - 1)
            step = f"min({self.name(node.index, slot)}, {last})"
            at = f"{self._position(label, node.at, slot)} + {step}"
            return self.bindings[node.buffer].read(at)
        assert isinstance(node, Load)
        binding, strides = self.bindings[node.buffer], self._first_alike[node.buffer, node.at.terms]
        if binding.width == 1 or node.at in binding.singly:
            return binding.read(self._position(label, node.at, slot, strides))
        vector = label + slot._replace(element=None).suffix
        if slot.element == 0:
            lines.append(
                f"let {vector} = {binding.access(self._position(label, node.at, slot, strides))};"
            )
        return binding.component(vector, slot.element or 0)

    def _position(self, label: str, at: Affine, slot: Slot, strides: str = "") -> str:
        """An expression for `at` in one slot, with sizes named after `label` or `strides`."""
        terms, is_apart = [], self.tiling.is_flat or self.tiling.is_shifted
        for axis, stride in (term for term in at.terms if not term[0].is_counter):
            if axis in self.kernel.rows:
                coordinate = f"{self._row(slot)}.{axis.name}"
            elif axis in self.kernel.columns:
                coordinate = f"{self.column(slot)}.{axis.name}"
            else:
                coordinate = axis.name
            if axis in self._vector_axes and slot.element and not is_apart:
                coordinate = f"({coordinate} + {slot.element}u)"
            if stride != 1:
                coordinate += f" * {self.sizes.field(f'{strides or label}_{axis.name}', stride)}"
            terms.append(coordinate)
        # Even an offset of zero is a field, so that all slices of an array share a pipeline.
        return " + ".join([*terms, self.sizes.offset(f"{label}_offset", at)])
