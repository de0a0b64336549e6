"""Recognise kernels that do the same work on other buffers, as the layers of a model do."""

from collections.abc import Hashable, Iterable, Sequence

from jaxwgpu.ir.graph import relocate
from jaxwgpu.ir.nodes import Kernel, Loop, Reduce


def renumber(kernel: Kernel, old: Iterable[int], new: Iterable[int]) -> Kernel:
    """The kernel with each of the `old` buffers replaced by the corresponding `new` one."""
    return relocate(kernel, {before: (after, 0) for before, after in zip(old, new, strict=True)})


def pattern(kernel: Kernel, order: Sequence[int]) -> Hashable:
    """A key that two kernels share if they are equal once their buffers are numbered in `order`."""
    # Monoids that differ in name, and so perhaps in `of_many`, may still compare equal.
    names = (node.monoid.name for node in kernel.nodes if isinstance(node, Reduce | Loop))
    return renumber(kernel, order, range(len(order))), *names
