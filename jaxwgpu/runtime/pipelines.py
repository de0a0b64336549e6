"""Compile shaders, and remember pipelines and their bind groups."""

import os
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import wgpu

from jaxwgpu.errors import DriverError
from jaxwgpu.runtime.buffers import Span
from jaxwgpu.runtime.counters import count
from jaxwgpu.wgsl.emit import Shader

# The pipelines of live programs all stay, and this many more.
SPARE_PIPELINES = 512
SPARE_BIND_GROUPS = 512
# A submit has at most this many dispatches, so that the GPU starts while the host encodes more.
MAX_LAUNCHES = 128
# Each may have different loop counters, at an offset that WebGPU aligns to this.
COUNTS_BYTES = 256

Bound = tuple[Span, ...]


class Pipeline(NamedTuple):
    handle: wgpu.GPUComputePipeline
    layout: wgpu.GPUBindGroupLayout
    users: weakref.WeakSet[Shader]


class Pipelines:
    """A cache of pipelines and bind groups. Only the holder of the device's lock may use it.

    Programs do not hold their pipelines, since they may die on any thread, outside that lock.
    """

    def __init__(self, gpu: wgpu.GPUDevice, *, has_threads: bool) -> None:
        self._gpu, self._has_threads = gpu, has_threads
        self._compiled: dict[str, Pipeline] = {}
        self._bind_groups: OrderedDict[tuple[str, bytes, Bound], wgpu.GPUBindGroup] = OrderedDict()
        self._live = weakref.WeakSet[Shader]()
        usage = wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST
        self._counts = gpu.create_buffer(size=MAX_LAUNCHES * COUNTS_BYTES, usage=usage)

    def add(self, shaders: Sequence[Shader]) -> None:
        """Compile the shaders that are new, in parallel, since a driver takes one core for each."""
        # The longest start first, so that none is left running alone at the end.
        by_length = sorted(shaders, key=lambda shader: -len(shader.source))
        new = {shader.source: shader for shader in by_length if shader.source not in self._compiled}
        if self._has_threads and len(new) > 1:
            with ThreadPoolExecutor(os.cpu_count(), "jaxwgpu-compile") as pool:
                self._compiled.update(zip(new, pool.map(self._compile, new.values()), strict=True))
        else:
            self._compiled.update(zip(new, map(self._compile, new.values()), strict=True))
        for shader in shaders:
            self._compiled[shader.source].users.add(shader)
        self._live.update(shaders)
        if new:
            spare = [source for source, pipeline in self._compiled.items() if not pipeline.users]
            for source in spare[:-SPARE_PIPELINES]:
                del self._compiled[source]

    def get(self, shader: Shader) -> Pipeline:
        if shader not in self._live:
            self.add([shader])
        return self._compiled[shader.source]

    def bind(self, shader: Shader, bound: Bound) -> wgpu.GPUBindGroup:
        """The bind group that gives `shader` its sizes and the spans in `bound`."""
        groups, key = self._bind_groups, (shader.source, shader.sizes, bound)
        if key not in groups:
            counts = [Span(self._counts, COUNTS_BYTES)] * shader.is_counted
            groups[key] = self._bind(self.get(shader).layout, shader.sizes, (*bound, *counts))
            # A shader in a loop has one for each way round that its carries lie.
            while len(groups) > 2 * len(self._live) + SPARE_BIND_GROUPS:
                groups.popitem(last=False)
        groups.move_to_end(key)
        return groups[key]

    def write_counts(self, counts: Sequence[Sequence[int]]) -> None:
        """Upload the loop counters for the next submit, each set at a different offset."""
        table = np.zeros((len(counts), COUNTS_BYTES // 4), np.uint32)
        for row, counters in zip(table, counts, strict=True):
            row[: len(counters)] = counters
        self._gpu.queue.write_buffer(self._counts, 0, table)

    def clear(self) -> None:
        self._live.clear()
        self._bind_groups.clear()
        self._compiled.clear()

    def _compile(self, shader: Shader) -> Pipeline:
        # An automatic layout would drop any binding that the driver finds unused.
        storage = ("storage" if written else "read-only-storage" for written in shader.is_written)
        kinds: list[dict[str, object]] = [{"type": kind} for kind in ("uniform", *storage)]
        if shader.is_counted:
            kinds.append({"type": "uniform", "has_dynamic_offset": True})
        layout = self._gpu.create_bind_group_layout(
            entries=[
                {"binding": k, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": kind}
                for k, kind in enumerate(kinds)
            ]
        )
        try:
            module = self._gpu.create_shader_module(code=shader.source)
            handle = self._gpu.create_compute_pipeline(
                layout=self._gpu.create_pipeline_layout(bind_group_layouts=[layout]),
                compute={"module": module, "entry_point": "main"},
            )
        except wgpu.GPUError as error:
            raise DriverError(
                "The driver refused a kernel. Please report this, with the output of "
                f"`python -m jaxwgpu doctor`.\n{error}\n{shader.source}"
            ) from error
        count(pipelines_compiled=1)
        return Pipeline(handle, layout, weakref.WeakSet())

    def _bind(
        self, layout: wgpu.GPUBindGroupLayout, sizes: bytes, bound: Bound
    ) -> wgpu.GPUBindGroup:
        uniform = self._gpu.create_buffer_with_data(data=sizes, usage=wgpu.BufferUsage.UNIFORM)
        return self._gpu.create_bind_group(
            layout=layout,
            entries=[
                {"binding": k, "resource": {"buffer": buffer, "offset": offset, "size": nbytes}}
                for k, (buffer, nbytes, offset) in enumerate([Span(uniform, len(sizes)), *bound])
            ],
        )
