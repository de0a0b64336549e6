"""The buffers of a program while it is being scheduled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxwgpu.ir.graph import relocate
from jaxwgpu.ir.nodes import Buffer, round_up
from jaxwgpu.ir.plan import Dispatch, Plan, Repeat, Step, dispatches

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


def _take(wanted: Buffer, idle: list[int], buffers: Buffers) -> int:
    """The idle buffer that is nearest in size, grown if need be. A much larger one is kept back."""
    fitting = [k for k in idle if buffers[k].dtype == wanted.dtype]
    fitting = [
        k for k in reversed(fitting) if wanted.size / 4 <= buffers[k].size <= wanted.size * 4
    ]
    if not fitting:
        return buffers.new(wanted.size, wanted.dtype)
    idle.remove(nearest := min(fitting, key=lambda k: abs(buffers[k].size - wanted.size)))
    buffers[nearest] = Buffer(max(buffers[nearest].size, wanted.size), wanted.dtype)
    return nearest


def reuse_scratch(plan: Plan) -> Plan:
    """Drop the scratch buffers that no kernel uses, and let those that never meet be one."""
    buffers = Buffers(plan.buffers[: max(plan.inputs + plan.outputs) + 1])
    first_scratch = len(buffers)
    uses = [{k for own in dispatches([step]) for k in own.kernel.buffers} for step in plan.steps]
    last_use = {k: step for step, used in enumerate(uses) for k in used}
    idle: list[int] = []
    places: dict[int, tuple[int, int]] = {}
    for step, used in enumerate(uses):
        scratch = {k: plan.buffers[k] for k in sorted(used) if k >= first_scratch}
        for k, buffer in scratch.items():
            if k not in places:
                places[k] = _take(buffer, idle, buffers), 0
        idle += [places[k][0] for k in scratch if last_use[k] == step]

    def moved(step: Step) -> Step:
        if isinstance(step, Dispatch):
            return replace(step, kernel=relocate(step.kernel, places))
        return Repeat(step.counter, tuple(map(moved, step.steps)))

    return replace(plan, buffers=tuple(buffers), steps=tuple(map(moved, plan.steps)))
