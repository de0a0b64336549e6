"""The buffers of a program while it is being scheduled."""

from collections.abc import Sequence

import numpy as np

from jaxwgpu.ir.nodes import Buffer, round_up

# Arrays start on a multiple of the widest vector, so that each can be read in vectors.
_ALIGNMENT = 16


class Buffers(list[Buffer]):
    def new(self, size: int, dtype: np.dtype) -> int:
        self.append(Buffer(size, dtype))
        return len(self) - 1

    def new_shared(self, arrays: Sequence[Buffer]) -> list[tuple[int, int]]:
        """A (buffer, offset) for each array. Those of one dtype share, since bindings are few."""
        offsets, ends = [], dict.fromkeys((array.dtype for array in arrays), 0)
        for array in arrays:
            offsets.append(ends[array.dtype])
            ends[array.dtype] += round_up(array.size, _ALIGNMENT)
        shared = {dtype: self.new(end, dtype) for dtype, end in ends.items()}
        return [(shared[x.dtype], offset) for x, offset in zip(arrays, offsets, strict=True)]

    def new_fields(self, size: int, dtypes: Sequence[np.dtype]) -> list[tuple[int, int]]:
        return self.new_shared([Buffer(size, dtype) for dtype in dtypes])
