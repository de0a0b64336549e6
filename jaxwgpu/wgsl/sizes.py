"""The numbers that a shader receives at run time, and the constants that join them."""

import re
from collections.abc import Sequence

import numpy as np

from jaxwgpu.ir.dtypes import WGSL_TYPES, WORD_BYTES, from_bits
from jaxwgpu.ir.nodes import Affine, Axis, Const


class Sizes(dict[str, int]):
    """The fields of the shader's uniform. Names never depend on values, so source does not."""

    def __init__(self, counters: Sequence[Axis] = (), **fields: int) -> None:
        """Start with `fields`. The `counters` of the loops around it arrive in another uniform."""
        super().__init__(fields)
        self._counters, self.is_counted = counters, False
        self._hidden = {"zero", "grid_width", "first_group", "end_group"}
        """The fields that must be read at run time."""

    def written_into(self, source: str) -> str:
        """The same shader for only this shape, which divides and addresses by constants."""
        return re.sub(
            r"\bsize\.(\w+)", lambda x: x[0] if x[1] in self._hidden else f"{self[x[1]]}u", source
        )

    def offset(self, name: str, at: Affine) -> str:
        """An expression for the part of a position that is the same throughout a dispatch."""
        terms = [self.field(name, at.offset)]
        if not at.axes:  # Arithmetic on a literal alone may not overflow.
            self._hidden.add(name)
        for depth, counter in enumerate(self._counters):
            if stride := at.stride(counter):
                self.is_counted = True
                count = f"counts[{depth // 4}].{'xyzw'[depth % 4]}"
                terms.append(f"{count} * {self.field(f'{name}{depth}', stride)}")
        return " + ".join(terms)

    def field(self, name: str, value: int) -> str:
        """Add a field, and return the expression that reads it."""
        self[name] = value % 2**32
        return f"size.{name}"

    def constant(self, name: str, const: Const) -> str:
        """WGSL for a constant. Infinity and NaN have no literal, so they are always fields."""
        self._hidden |= {name, f"{name}_low", f"{name}_high"}
        value, wgsl_type = from_bits(const.bits, const.dtype), WGSL_TYPES[const.dtype]
        if const.dtype.kind == "b":
            return f"({self.field(name, const.bits)} != 0u)" if const.opaque else str(value).lower()
        # WGSL reads an integer literal as a signed 64-bit number, and its minus sign afterwards.
        has_literal = const.dtype.kind not in "cV" and abs(value.item()) < 2**63 - 1
        if has_literal and not const.opaque:
            return f"{wgsl_type}({value.item()!r})"
        if const.dtype.itemsize == WORD_BYTES:
            return f"bitcast<{wgsl_type}>({self.field(name, const.bits)})"
        low = self.field(f"{name}_low", const.bits)
        high = self.field(f"{name}_high", const.bits >> 32)
        if const.dtype.kind in "cV":
            return f"bitcast<{wgsl_type}>(vec2({low}, {high}))"
        return f"bitcast<{wgsl_type}>(u64({low}) | (u64({high}) << 32u))"

    def pack(self) -> bytes:
        """The uniform's contents, padded to the 16 bytes that OpenGL rounds a block to."""
        return np.array([*self.values(), *[0] * (-len(self) % 4)], np.uint32).tobytes()
