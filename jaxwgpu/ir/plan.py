"""A plan: the one tree that the verifier, the interpreter, the emitter and `explain` all read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from jaxwgpu.ir.nodes import Axis, Buffer, Kernel, UsesBuffers
from jaxwgpu.ir.tiling import Tiling


@dataclass(frozen=True)
class Dispatch:
    kernel: Kernel
    tiling: Tiling


@dataclass(frozen=True)
class Repeat:
    """Runs its steps once for each value of a counter, which their positions may use."""

    counter: Axis
    steps: tuple[Step, ...]


Step = Dispatch | Repeat
Counts = dict[Axis, int]
"""The value of each counter around a dispatch."""


def dispatches(steps: Iterable[Step]) -> Iterator[Dispatch]:
    """Each once, however often it runs."""
    for step in steps:
        yield from [step] if isinstance(step, Dispatch) else dispatches(step.steps)


def unrolled(steps: Iterable[Step]) -> Iterator[tuple[Dispatch, Counts]]:
    """Each every time that it runs, in order."""
    for step in steps:
        if isinstance(step, Dispatch):
            yield step, {}
        else:
            for count in range(step.counter.size):
                yield from ((own, {step.counter: count} | at) for own, at in unrolled(step.steps))


@dataclass(frozen=True)
class Plan(UsesBuffers):
    buffers: tuple[Buffer, ...]
    steps: tuple[Step, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    @cached_property
    def dispatches(self) -> tuple[Dispatch, ...]:
        return tuple(dispatches(self.steps))

    @property
    def kernels(self) -> tuple[Kernel, ...]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return tuple(dispatch.kernel for dispatch in self.dispatches)

    @property
    def tilings(self) -> tuple[Tiling, ...]:
        return tuple(dispatch.tiling for dispatch in self.dispatches)

    def traffic(self, resident: frozenset[int] = frozenset()) -> tuple[int, int]:
        """The bytes uploaded, and those downloaded."""
        sides = set(self.inputs) - resident, self.outputs
        up, down = (sum(self.buffers[k].nbytes for k in side) for side in sides)
        return up, down
