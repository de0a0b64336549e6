"""The numbers that a shader receives at run time, and the constants that join them."""

import numpy as np

from jaxwgpu.ir.dtypes import WGSL_TYPES, WORD_BYTES, from_bits
from jaxwgpu.ir.nodes import Affine, Const
from jaxwgpu.ir.plan import Counts


class Sizes(dict[str, int]):
    """The fields of the shader's uniform. Names never depend on values, so source does not."""

    def __init__(self, **fields: int) -> None:
        super().__init__(fields)
        self._moving: dict[str, Affine] = {}

    def offset(self, name: str, at: Affine) -> str:
        """The part of a position that is the same throughout a dispatch."""
        if counted := tuple(term for term in at.terms if term[0].is_counter):
            self._moving[name] = Affine(counted, at.offset)
        return self.field(name, at.offset)

    def field(self, name: str, value: int) -> str:
        self[name] = value % 2**32
        return f"size.{name}"

    def constant(self, name: str, const: Const) -> str:
        """WGSL for a constant. Infinity and NaN have no literal, so they are always fields."""
        value, wgsl_type = from_bits(const.bits, const.dtype), WGSL_TYPES[const.dtype]
        if const.dtype.kind == "b":
            return f"({self.field(name, const.bits)} != 0u)" if const.opaque else str(value).lower()
        # WGSL reads an integer literal as a signed 64-bit number, and its minus sign afterwards.
        has_literal = const.dtype.kind != "c" and abs(value.item()) < 2**63 - 1
        if has_literal and not const.opaque:
            return f"{wgsl_type}({value.item()!r})"
        if const.dtype.itemsize == WORD_BYTES:
            return f"bitcast<{wgsl_type}>({self.field(name, const.bits)})"
        low, high = (
            self.field(f"{name}_low", const.bits),
            self.field(f"{name}_high", const.bits >> 32),
        )
        if const.dtype.kind == "c":
            return f"bitcast<{wgsl_type}>(vec2({low}, {high}))"
        return f"bitcast<{wgsl_type}>(u64({low}) | (u64({high}) << 32u))"

    def pack(self, counts: Counts) -> bytes:
        """The uniform's contents, padded to the 16 bytes that OpenGL rounds a block to."""
        for name, at in self._moving.items():
            self.field(name, at.offset + sum(counts[axis] * stride for axis, stride in at.terms))
        return np.array([*self.values(), *[0] * (-len(self) % 4)], np.uint32).tobytes()
