"""Loops and branches, as a tree whose leaves are kernels, dispatches, shaders or host steps.

    repeat(step:100) carrying b3 <- b4       # After each step, b3 and b4 change places.
        b4 = f(b3, b0[step])
        b5[step] = g(b4)

The host follows the tree. The interpreter and the executor both do so by `drive`.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, Protocol

from jaxwgpu.ir.nodes import Affine, Axis, Buffer

# Few `while`s end sooner, so this many steps are assumed where nothing more is known.
USUAL_STEPS = 8

Steps = tuple[Any, ...]
Carries = tuple[tuple[int, int], ...]
"""Pairs of buffers: one that a step reads, and one that it writes for the next step to read."""
Counts = Mapping[Axis, int]
"""The value of each counter around a leaf, the outermost first."""


@dataclass(frozen=True)
class Repeat:
    """Runs its steps once for each value of a counter, which their positions may use."""

    counter: Axis
    steps: Steps
    carries: Carries = ()


@dataclass(frozen=True)
class While:
    """Runs its steps for as long as the carry `flag` is set. After that they change no carry."""

    flag: int
    steps: Steps
    carries: Carries


@dataclass(frozen=True)
class Branch:
    """Runs the arm whose number the buffer `index` holds."""

    index: int
    arms: tuple[Steps, ...]


class HostStep:
    """A leaf that is no kernel, in which bytes cross the bus.

    A buffer's number names both its memory on the device and its memory on the host.
    """

    @property
    def reads(self) -> Set[int]:
        raise NotImplementedError

    @property
    def writes(self) -> Set[int]:
        """The buffers whose values it changes, on either side."""
        return frozenset()

    def traffic(self, buffers: Sequence[Buffer], resident: Set[int]) -> tuple[int, int]:
        """The bytes that it uploads, and those that it downloads."""
        raise NotImplementedError


@dataclass(frozen=True)
class Feed(HostStep):
    """Uploads `size` elements: a few of a loop's rows, or all of a buffer that the host has."""

    source: int
    start: Affine
    size: int
    target: int

    @property
    def reads(self) -> Set[int]:
        return {self.source}

    @property
    def writes(self) -> Set[int]:
        return {self.target} - self.reads

    def traffic(self, buffers: Sequence[Buffer], resident: Set[int]) -> tuple[int, int]:
        return self.size * buffers[self.source].dtype.itemsize, 0


@dataclass(frozen=True)
class Spill(HostStep):
    """Downloads a buffer, so that another may use its memory on the device."""

    buffer: int

    @property
    def reads(self) -> Set[int]:
        return {self.buffer}

    def traffic(self, buffers: Sequence[Buffer], resident: Set[int]) -> tuple[int, int]:
        return 0, buffers[self.buffer].nbytes


Flow = Repeat | While | Branch


def bodies(flow: Flow) -> tuple[Steps, ...]:
    return flow.arms if isinstance(flow, Branch) else (flow.steps,)


def map_bodies(flow: Flow, change: Callable[[Steps], Iterable[Any]]) -> Flow:
    """The same loop or branch, with `change` applied to each of its bodies."""
    new = tuple(tuple(change(body)) for body in bodies(flow))
    return replace(flow, arms=new) if isinstance(flow, Branch) else replace(flow, steps=new[0])


def flows(steps: Iterable[Any]) -> Iterator[Flow]:
    """Every loop and branch, each before those within it."""
    for flow in (step for step in steps if isinstance(step, Flow)):
        yield flow
        yield from flows(itertools.chain(*bodies(flow)))


def steering(steps: Iterable[Any]) -> set[int]:
    """The buffers that the host reads or exchanges."""
    groups = ([(f.index,)] if isinstance(f, Branch) else f.carries for f in flows(steps))
    return {buffer for pairs in groups for pair in pairs for buffer in pair}


def nested(
    steps: Iterable[Any], outer: tuple[Axis, ...] = ()
) -> Iterator[tuple[Any, tuple[Axis, ...]]]:
    """Each leaf once, in order, with the counters around it."""
    for step in steps:
        if isinstance(step, Flow):
            counters = (*outer, step.counter) if isinstance(step, Repeat) else outer
            yield from nested(itertools.chain(*bodies(step)), counters)
        else:
            yield step, outer


def leaves(steps: Iterable[Any]) -> list[Any]:
    """Each leaf once, in order, except host steps."""
    return [leaf for leaf, _ in nested(steps) if not isinstance(leaf, HostStep)]


def touched(step: Any) -> set[int]:
    """The buffers that a step reads or writes, or that steer it."""
    return steering([step]).union(*(leaf.reads | leaf.writes for leaf, _ in nested([step])))


def written(step: Any) -> set[int]:
    """The buffers that a step may change."""
    carries = (
        pair for flow in flows([step]) if not isinstance(flow, Branch) for pair in flow.carries
    )
    return set[int]().union(*carries, *(leaf.writes for leaf, _ in nested([step])))


def map_runs(steps: Iterable[Any], change: Callable[[list[Any]], Iterable[Any]]) -> Steps:
    """The same tree, with each unbroken run of leaves changed. A host step breaks a run."""
    new: list[Any] = []
    for stays, run in itertools.groupby(steps, lambda step: isinstance(step, Flow | HostStep)):
        if not stays:
            new += change(list(run))
            continue
        for step in run:
            if isinstance(step, Flow):
                step = map_bodies(step, lambda body: map_runs(body, change))
            new.append(step)
    return tuple(new)


def map_leaves(steps: Iterable[Any], change: Callable[[Any], Any]) -> Steps:
    return map_runs(steps, lambda run: map(change, run))


class Driven(Protocol):
    """What `drive` needs of the interpreter or the executor."""

    def run(self, leaf: Any, counts: Counts) -> None: ...

    def exchange(self, carries: Carries) -> None: ...

    def read(self, buffer: int) -> int:
        """The buffer's first element, an unsigned integer, once all that has been run is done."""
        ...

    def steps_before_looking(self, loop: While, taken: int) -> int: ...


def drive(steps: Iterable[Any], machine: Driven, counts: Counts) -> None:
    """Run the steps on `machine`, following their loops and branches."""
    for step in steps:
        if not isinstance(step, Flow):
            machine.run(step, counts)
        elif isinstance(step, Repeat):
            for count in range(step.counter.size):
                drive(step.steps, machine, {**counts, step.counter: count})
                machine.exchange(step.carries)
        elif isinstance(step, While):
            taken = 0
            while machine.read(step.flag):
                for _ in range(machine.steps_before_looking(step, taken)):
                    drive(step.steps, machine, counts)
                    machine.exchange(step.carries)
                    taken += 1
        else:
            drive(step.arms[machine.read(step.index)], machine, counts)


def is_straight(steps: Iterable[Any]) -> bool:
    """Whether the host can run the steps without reading anything back."""
    return all(isinstance(flow, Repeat) for flow in flows(steps))
