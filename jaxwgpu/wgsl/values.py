"""Straight-line WGSL for a kernel's nodes: one `let` for each value that a thread holds."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jaxwgpu.ir.dtypes import WGSL_TYPES
from jaxwgpu.ir.graph import free_axes, needed
from jaxwgpu.ir.nodes import (
    Affine,
    Apply,
    Axis,
    Buffer,
    Const,
    Index,
    Kernel,
    Load,
    Node,
    Reduce,
    Store,
)
from jaxwgpu.ir.ops import OPS
from jaxwgpu.schedule.tiling import Tiling
from jaxwgpu.wgsl.bindings import bind
from jaxwgpu.wgsl.sizes import Sizes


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


def expression(node: Apply, nodes: Sequence[Node], args: Sequence[str]) -> str:
    last = nodes[node.args[-1]]
    assert not isinstance(last, Reduce)
    template = OPS[node.op].expression(last.dtype.kind)
    assert template is not None
    return template.format(*args, t=WGSL_TYPES[last.dtype], to=WGSL_TYPES[node.dtype])


class Values:
    """Emits each value once, and remembers its name for as long as it is in scope."""

    def __init__(
        self, kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer], sizes: Sizes
    ) -> None:
        self._kernel, self._tiling, self._sizes = kernel, tiling, sizes
        self._width = max(tiling.rows.vector, tiling.columns.vector)
        side = kernel.rows if tiling.rows.vector > 1 else kernel.columns
        self._vector_axis = side[-1] if self._width > 1 else None
        self._free = free_axes(kernel)
        self._names: dict[tuple[int, Slot], str] = {}
        self.bindings = bind(kernel, buffers, self._vector_axis, self._width)

    def slots(self, axes: Iterable[Axis]) -> list[Slot]:
        """The distinct values that a thread holds of something that changes along `axes`."""
        counts = (self._tiling.rows.unroll, self._tiling.columns.unroll, self._width)
        everywhere = itertools.starmap(Slot, itertools.product(*map(range, counts)))
        varying = frozenset(axes)
        return list(dict.fromkeys(self.narrow(slot, varying) for slot in everywhere))

    def narrow(self, slot: Slot, axes: frozenset[Axis]) -> Slot:
        return Slot(
            None if axes.isdisjoint(self._kernel.rows) else slot.row,
            None if axes.isdisjoint(self._kernel.columns) else slot.column,
            slot.element if self._vector_axis in axes else None,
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
        for position in needed(self._kernel.nodes, roots, past_fields=False):
            for slot in self.slots(self._free[position]):
                if (position, slot) not in self._names:
                    lines = per_row if slot.column is None else per_column
                    value = self._value(position, slot, lines)
                    self.define(position, slot, f"v{position}{slot.suffix}")
                    lines.append(f"let v{position}{slot.suffix} = {value};")
        return per_row, per_column

    def store(self, store: Store) -> list[str]:
        binding = self.bindings[store.buffer]
        label = f"store{self._kernel.stores.index(store)}"
        lines = []
        for slot in self.slots(store.at.axes):
            if binding.width == 1:
                elements = [slot]
            elif slot.element == 0:
                elements = [slot._replace(element=k) for k in range(binding.width)]
            else:
                continue
            guard = f"row{slot.row or 0}.inside"
            if self._kernel.columns:
                guard += (
                    " && lane == 0u" if slot.column is None else f" && column{slot.column}.inside"
                )
            values = [self.name(store.value, element) for element in elements]
            write = binding.write(self._position(label, store.at, slot), values)
            lines.append(f"if ({guard}) {{ {write} }}")
        return lines

    def _value(self, position: int, slot: Slot, lines: list[str]) -> str:
        node, label = self._kernel.nodes[position], f"v{position}"
        if isinstance(node, Const):
            return self._sizes.constant(label, node)
        if isinstance(node, Index):
            return self._position(label, node.at, slot)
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
                coordinate = f"row{slot.row}.{axis.name}"
            elif axis in self._kernel.columns:
                coordinate = f"column{slot.column}.{axis.name}"
            else:
                coordinate = "part"
            if axis == self._vector_axis and slot.element:
                coordinate = f"({coordinate} + {slot.element}u)"
            if stride != 1:
                coordinate += f" * {self._sizes.field(f'{label}_{axis.name}', stride)}"
            terms.append(coordinate)
        if at.offset:
            terms.append(self._sizes.field(f"{label}_offset", at.offset))
        return " + ".join(terms) or "0u"
