"""The buffers of a program while it is being scheduled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.graph import relocate
from jaxwgpu.ir.nodes import Buffer, Program, round_up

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


def reuse_scratch(program: Program) -> Program:
    """Drop the scratch buffers that no kernel uses, and let those that never meet be one."""
    buffers = Buffers(program.buffers[: max(program.inputs + program.outputs) + 1])
    first_scratch = len(buffers)
    last_use = {k: step for step, kernel in enumerate(program.kernels) for k in kernel.buffers}
    idle: dict[Buffer, list[int]] = {}
    places: dict[int, tuple[int, int]] = {}
    for step, kernel in enumerate(program.kernels):
        scratch = {k: program.buffers[k] for k in sorted(kernel.buffers) if k >= first_scratch}
        for k, buffer in scratch.items():
            if k not in places:
                spare = idle.get(buffer)
                places[k] = spare.pop() if spare else buffers.new(buffer.size, buffer.dtype), 0
        for k, buffer in scratch.items():
            if last_use[k] == step:
                idle.setdefault(buffer, []).append(places[k][0])
    kernels = tuple(relocate(kernel, places) for kernel in program.kernels)
    return replace(program, buffers=tuple(buffers), kernels=kernels)
