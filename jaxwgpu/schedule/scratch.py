"""The buffers of a program while it is being scheduled."""

from collections.abc import Iterable, Sequence

import numpy as np

from jaxwgpu.ir.nodes import Buffer

# Fields start on a multiple of the widest vector, so that each can be read in vectors.
_ALIGNMENT = 16


class Buffers(list[Buffer]):
    def __init__(self, buffers: Iterable[Buffer] = ()) -> None:
        super().__init__(buffers)

    def new(self, size: int, dtype: np.dtype) -> int:
        self.append(Buffer(size, dtype))
        return len(self) - 1

    def new_fields(self, size: int, dtypes: Sequence[np.dtype]) -> list[tuple[int, int]]:
        """A (buffer, offset) for `size` elements of each dtype.

        Fields of one dtype share a buffer, because a kernel has few bindings.
        """
        pitch = -(-size // _ALIGNMENT) * _ALIGNMENT
        shared = {
            dtype: self.new(pitch * dtypes.count(dtype), dtype) for dtype in dict.fromkeys(dtypes)
        }
        return [(shared[dtype], pitch * dtypes[:k].count(dtype)) for k, dtype in enumerate(dtypes)]
