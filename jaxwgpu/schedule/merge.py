"""Merge kernels that read the same elements in the same order, so that they are read once."""

from collections.abc import Sequence
from dataclasses import replace

from jaxwgpu.ir.graph import Graph, substitute
from jaxwgpu.ir.nodes import Affine, Kernel
from jaxwgpu.schedule.limits import Limits


def merge_siblings(kernels: Sequence[Kernel], limits: Limits) -> list[Kernel]:
    merged: list[Kernel] = []
    for kernel in kernels:
        for position in reversed(range(len(merged))):
            if merged[position].writes & kernel.reads:
                merged.append(kernel)
                break
            if union := _union(merged[position], kernel, limits):
                merged[position] = union
                break
        else:
            merged.append(kernel)
    return merged


def _sizes(kernel: Kernel) -> list[list[int]]:
    return [[axis.size for axis in side] for side in (kernel.rows, kernel.columns)]


def _union(first: Kernel, second: Kernel, limits: Limits) -> Kernel | None:
    buffers = first.buffers | second.buffers
    if _sizes(first) != _sizes(second) or len(buffers) > limits.bindings:
        return None
    axes = first.rows + first.columns
    renaming = dict(zip(second.rows + second.columns, map(Affine.of, axes), strict=True))
    second = substitute(second, renaming)
    if not any(load.at.axes == set(axes) for load in set(first.loads) & set(second.loads)):
        return None
    graph = Graph()
    stores = graph.copy_stores(first) + graph.copy_stores(second)
    return replace(first, nodes=graph.nodes, stores=stores)
