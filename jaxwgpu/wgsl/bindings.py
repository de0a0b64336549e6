"""How a kernel sees each buffer, and the WGSL that reads and writes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxwgpu.ir.dtypes import C64, STORAGE, WGSL_TYPES, WORD_BYTES, WORDS, Storage
from jaxwgpu.ir.nodes import Affine, Axis, Buffer, Kernel
from jaxwgpu.ir.tiling import VECTOR_BYTES, Tiling
from jaxwgpu.schedule.layout import main_access, moves_flat, moves_in_vectors


@dataclass(frozen=True)
class Binding:
    """A buffer as one shader declares it: an array of units, or of vectors of them.

    A unit is an element, or a word that packs several.
    """

    name: str
    storage: Storage
    bits: int
    width: int
    """How many elements each access moves."""
    is_written: bool
    may_overrun: bool
    is_shifted: bool
    """Whether a row's first and last vectors may be shared with its neighbours."""
    is_merged: bool
    """Whether many threads merge into each element."""
    singly: frozenset[Affine]
    """The positions that are not aligned, and so are loaded an element at a time."""

    @property
    def per_unit(self) -> int:
        return max(1, WORD_BYTES * 8 // self.bits)

    @property
    def is_atomic(self) -> bool:
        return self.is_written and (self.width < self.per_unit or self.is_shifted)

    @property
    def element_type(self) -> str:
        if self.is_atomic:
            return "atomic<u32>"
        if self.is_merged:
            return f"atomic<{WGSL_TYPES[self.storage.register]}>"
        unit = "u32" if self.per_unit > 1 else WGSL_TYPES[self.storage.register]
        return f"vec{self.width // self.per_unit}<{unit}>" if self.width > self.per_unit else unit

    def access(self, at: str) -> str:
        """The array's entry that holds element `at`."""
        shift = max(self.width, self.per_unit).bit_length() - 1
        entry = f"({at}) >> {shift}u" if shift else at
        if self.may_overrun:
            entry = f"min({entry}, arrayLength(&{self.name}) - 1u)"
        return f"{self.name}[{entry}]"

    def shift(self, at: str) -> str:
        """The bit of its word at which element `at` starts. FXC miscompiles `at % 4u * 8u`."""
        return f"({at}) * {self.bits}u % 32u"

    def read(self, at: str) -> str:
        """An expression that loads element `at` by itself."""
        if self.per_unit == 1:
            return self.access(at) + (f"[({at}) & {self.width - 1}u]" if self.width > 1 else "")
        word = f"atomicLoad(&{self.access(at)})" if self.is_atomic else self.access(at)
        return self.storage.unpack.format(word=word, shift=self.shift(at))

    def component(self, vector: str, element: int) -> str:
        """An expression for one element of a vector that is already loaded."""
        unit, within = divmod(element, self.per_unit)
        word = f"{vector}.{'xyzw'[unit]}" if self.width > self.per_unit else vector
        if self.per_unit == 1:
            return word
        return self.storage.unpack.format(word=word, shift=f"{within * self.bits}u")

    def write(self, at: str, values: Sequence[str]) -> str:
        """A statement that stores `width` elements, or one."""
        if self.per_unit > 1:
            packed = [self.storage.pack.format(value=value) for value in values]
            if len(values) < self.per_unit:
                return f"store_{self.name}({at}, {packed[0]});"
            shifted = [f"({p} << {k % self.per_unit * self.bits}u)" for k, p in enumerate(packed)]
            starts = range(0, self.width, self.per_unit)
            values = [" | ".join(shifted[k : k + self.per_unit]) for k in starts]
        value = f"{self.element_type}({', '.join(values)})" if len(values) > 1 else values[0]
        target = self.access(at)
        return f"atomicStore(&{target}, {value});" if self.is_atomic else f"{target} = {value};"


def bound_buffers(kernel: Kernel) -> tuple[int, ...]:
    """The kernel's buffers in order of use, so that the same work on others has the same source."""
    return tuple(dict.fromkeys(access.buffer for access in kernel.accesses))


def bind(kernel: Kernel, tiling: Tiling, buffers: Sequence[Buffer]) -> dict[int, Binding]:
    """The binding of each buffer. One is accessed in vectors if each of its accesses can be, or
    if a map only loads whole words from it, and some of those can be."""
    width, axes = tiling.width, vector_axes(kernel, tiling)

    def is_vector(at: Affine, dtype: np.dtype) -> bool:
        if tiling.is_shifted:
            apart = at + main_access(kernel, buffers).at * -1
            is_one_word = width * dtype.itemsize == WORD_BYTES
            return is_one_word and not apart.terms and apart.offset % width == 0
        if tiling.is_flat:
            return moves_flat(at, axes, width)
        return moves_in_vectors(at, axes[0], width)

    bindings, reads = {}, kernel.loads + kernel.lookups
    for number, buffer in enumerate(bound_buffers(kernel)):
        dtype = buffers[buffer].dtype
        positions = [access.at for access in kernel.accesses if access.buffer == buffer]
        is_merged = bool(kernel.by_key) and buffer in kernel.writes
        singly = frozenset(at for at in positions if width == 1 or not is_vector(at, dtype))
        may_mix = (
            not kernel.columns and buffer not in kernel.writes and dtype.itemsize >= WORD_BYTES
        )
        in_vectors = (
            width > 1
            and not is_merged
            and all(lookup.buffer != buffer for lookup in kernel.lookups)
            and dtype not in (C64, WORDS)  # Already vectors. bfloat16 is of kind "V" too.
            and WORD_BYTES <= width * dtype.itemsize <= VECTOR_BYTES
            and (not singly or (may_mix and not singly.issuperset(positions)))
        )
        bindings[buffer] = Binding(
            f"{'out' if buffer in kernel.writes else 'in'}{number}",
            STORAGE[dtype],
            dtype.itemsize * 8,
            width if in_vectors else 1,
            is_written=buffer in kernel.writes,
            may_overrun=any(read.may_overrun for read in reads if read.buffer == buffer),
            is_merged=is_merged,
            singly=singly,
            is_shifted=in_vectors and tiling.is_shifted,
        )
    return bindings


def vector_axes(kernel: Kernel, tiling: Tiling) -> tuple[Axis, ...]:
    """The axes along which the elements of a vector differ."""
    side = kernel.rows if tiling.rows.vector > 1 else kernel.columns
    return () if tiling.width == 1 else side if tiling.is_flat else side[-1:]
