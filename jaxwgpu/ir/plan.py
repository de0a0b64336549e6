"""A plan: the one tree that the verifier, the interpreter, the emitter and `explain` all read.

A program is the same tree, before its kernels are tiled.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from jaxwgpu.ir.flow import Feed, Steps, leaves, nested, steering
from jaxwgpu.ir.nodes import Buffer, Kernel, Loop, Reduce, extent
from jaxwgpu.ir.tiling import Tiling


@dataclass(frozen=True)
class Dispatch:
    kernel: Kernel
    tiling: Tiling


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

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        """Each kernel once, however often it runs."""
        return tuple(map(kernel_of, leaves(self.steps)))

    @cached_property
    def used(self) -> tuple[int, ...]:
        """The buffers that its steps use."""
        accessed = (kernel.buffers for kernel in self.kernels)
        return tuple(sorted(steering(self.steps).union(*accessed)))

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

    def traffic(self, resident: frozenset[int] = frozenset()) -> tuple[int, int]:
        """The bytes uploaded, and those downloaded, apart from the flags that steer it."""
        sides = set(self.inputs).intersection(self.used) - resident, self.outputs
        up, down = (sum(self.buffers[k].nbytes for k in side) for side in sides)
        for leaf, counters in nested(self.steps):
            if isinstance(leaf, Feed):
                up += extent(counters) * leaf.size * self.buffers[leaf.source].dtype.itemsize
        return up, down
