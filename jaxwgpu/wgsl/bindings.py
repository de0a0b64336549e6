"""How a kernel sees each buffer, and the WGSL that reads and writes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jaxwgpu.ir.dtypes import STORAGE, WGSL_TYPES, WORD_BYTES, Storage
from jaxwgpu.ir.nodes import Affine, Buffer, Kernel
from jaxwgpu.schedule.tiling import VECTOR_BYTES


@dataclass(frozen=True)
class Binding:
    """A buffer is an array of units or of vectors of them. A unit is an element, or a word
    that packs several."""

    buffer: int
    storage: Storage
    bits: int
    width: int
    """Elements in each access."""
    is_written: bool
    may_overrun: bool

    @property
    def name(self) -> str:
        return f"b{self.buffer}"

    @property
    def per_unit(self) -> int:
        return max(1, WORD_BYTES * 8 // self.bits)

    @property
    def is_atomic(self) -> bool:
        return self.is_written and self.width < self.per_unit

    @property
    def element_type(self) -> str:
        if self.is_atomic:
            return "atomic<u32>"
        unit = "u32" if self.per_unit > 1 else WGSL_TYPES[self.storage.register]
        return f"vec{self.width // self.per_unit}<{unit}>" if self.width > self.per_unit else unit

    def access(self, at: str) -> str:
        """The array's entry that holds element `at`."""
        shift = max(self.width, self.per_unit).bit_length() - 1
        entry = f"({at}) >> {shift}u" if shift else at
        if self.may_overrun:
            entry = f"min({entry}, arrayLength(&{self.name}) - 1u)"
        return f"{self.name}[{entry}]"

    def read(self, at: str) -> str:
        """One element, by itself."""
        if self.per_unit == 1:
            return self.access(at)
        shift = f"({at}) % {self.per_unit}u * {self.bits}u"
        word = f"atomicLoad(&{self.access(at)})" if self.is_atomic else self.access(at)
        return self.storage.unpack.format(word=word, shift=shift)

    def component(self, vector: str, element: int) -> str:
        """One element of a loaded vector."""
        unit, within = divmod(element, self.per_unit)
        word = f"{vector}.{'xyzw'[unit]}" if self.width > self.per_unit else vector
        if self.per_unit == 1:
            return word
        return self.storage.unpack.format(word=word, shift=f"{within * self.bits}u")

    def write(self, at: str, values: Sequence[str]) -> str:
        """A statement that stores `width` elements."""
        if self.per_unit > 1:
            packed = [self.storage.pack.format(value=value) for value in values]
            if self.is_atomic:
                return f"store_{self.name}({at}, {packed[0]});"
            shifted = [f"({p} << {k % self.per_unit * self.bits}u)" for k, p in enumerate(packed)]
            starts = range(0, self.width, self.per_unit)
            values = [" | ".join(shifted[k : k + self.per_unit]) for k in starts]
        value = f"{self.element_type}({', '.join(values)})" if len(values) > 1 else values[0]
        return f"{self.access(at)} = {value};"


def bind(
    kernel: Kernel, buffers: Sequence[Buffer], width: int, is_vector: Callable[[Affine], bool]
) -> dict[int, Binding]:
    """A buffer is accessed in vectors if each of its accesses can be."""
    bindings = {}
    for buffer in sorted(kernel.buffers):
        dtype = buffers[buffer].dtype
        positions = [access.at for access in kernel.accesses if access.buffer == buffer]
        in_vectors = (
            width > 1
            and dtype.kind != "c"  # Already a vector.
            and WORD_BYTES <= width * dtype.itemsize <= VECTOR_BYTES
            and all(map(is_vector, positions))
        )
        bindings[buffer] = Binding(
            buffer,
            STORAGE[dtype],
            dtype.itemsize * 8,
            width if in_vectors else 1,
            buffer in kernel.writes,
            any(load.may_overrun for load in kernel.loads if load.buffer == buffer),
        )
    return bindings
