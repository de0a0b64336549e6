"""A plan: the one tree that the verifier, the interpreter, the emitter and `explain` all read.

A program is the same tree, before its kernels are tiled.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from jaxwgpu.ir.flow import Branch, Feed, HostStep, Steps, flows, leaves, nested, steering
from jaxwgpu.ir.nodes import Buffer, Kernel, Loop, Reduce, extent
from jaxwgpu.ir.tiling import Tiling


@dataclass(frozen=True)
class Dispatch:
    kernel: Kernel
    tiling: Tiling

    @property
    def reads(self) -> Set[int]:
        return self.kernel.reads

    @property
    def writes(self) -> Set[int]:
        return self.kernel.writes


def kernel_of(leaf: Kernel | Dispatch) -> Kernel:
    return leaf if isinstance(leaf, Kernel) else leaf.kernel


@dataclass(frozen=True)
class Program:
    """Buffers, and a tree of steps whose leaves are kernels of any size.

    A plan's output may be one of its inputs, if that is donated.
    """

    buffers: tuple[Buffer, ...]
    steps: Steps
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    homes: Mapping[int, int] = field(default_factory=dict, hash=False)
    """For a buffer with no memory of its own, the larger one whose it uses while that is free."""
    on_host: frozenset[int] = frozenset()
    """The inputs that start there, the outputs that end there, and the carries exchanged there."""

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        """Each kernel once, however often it runs."""
        return tuple(map(kernel_of, leaves(self.steps)))

    @cached_property
    def used(self) -> tuple[int, ...]:
        """The buffers that its steps use on the device."""
        accessed = (kernel.buffers for kernel in self.kernels)
        indices = (flow.index for flow in flows(self.steps) if isinstance(flow, Branch))
        return tuple(sorted((steering(self.steps) - self.on_host).union(indices, *accessed)))

    @cached_property
    def held(self) -> tuple[int, ...]:
        """Those that the device must find memory for."""
        return tuple(k for k in self.used if k not in self.homes)

    @cached_property
    def nbytes(self) -> int:
        return sum(self.buffers[k].nbytes for k in self.held)

    @property
    def register_dtypes(self) -> frozenset[np.dtype]:
        """The dtypes that its kernels compute in."""
        nodes = [node for kernel in self.kernels for node in kernel.nodes]
        monoids = [node.monoid for node in nodes if isinstance(node, Reduce | Loop)]
        nodes += [node for monoid in monoids for node in monoid.nodes]
        return frozenset(node.dtype for node in nodes if not isinstance(node, Reduce | Loop))


@dataclass(frozen=True)
class Plan(Program):
    """A program whose leaves are dispatches: kernels with their tilings."""

    @property
    def tilings(self) -> tuple[Tiling, ...]:
        return tuple(dispatch.tiling for dispatch in leaves(self.steps))

    @cached_property
    def host_steps(self) -> list[tuple[HostStep, int]]:
        """Each host step, with how many times it runs."""
        found = (pair for pair in nested(self.steps) if isinstance(pair[0], HostStep))
        return [(step, extent(counters)) for step, counters in found]

    @property
    def is_whole(self) -> bool:
        """Whether the host holds nothing for it, but perhaps the stacks that a loop is fed."""
        return not self.on_host and all(isinstance(step, Feed) for step, _ in self.host_steps)

    @cached_property
    def device_inputs(self) -> frozenset[int]:
        """The inputs that are on the device when it starts."""
        return frozenset(self.inputs).intersection(self.used) - self.on_host

    @cached_property
    def device_outputs(self) -> frozenset[int]:
        """The outputs that are on the device when it ends."""
        return frozenset(self.outputs) - self.on_host

    @cached_property
    def host_carries(self) -> frozenset[int]:
        """The carries of the loops that do not fit the device."""
        loops = (flow for flow in flows(self.steps) if not isinstance(flow, Branch))
        return self.on_host.intersection(k for loop in loops for pair in loop.carries for k in pair)

    def traffic(self, resident: Set[int] = frozenset(), *, keeps: bool = False) -> tuple[int, int]:
        """The bytes uploaded and downloaded, but for flags, and for any outputs that it `keeps`."""
        sides = self.device_inputs - resident, () if keeps else self.device_outputs
        up, down = (sum(self.buffers[k].nbytes for k in side) for side in sides)
        for step, count in self.host_steps:
            sent, received = step.traffic(self.buffers, resident)
            up, down = up + count * sent, down + count * received
        return up, down
