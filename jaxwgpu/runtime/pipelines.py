"""Compile shaders, and remember pipelines and their bind groups."""

import os
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from weakref import ref

import numpy as np
import wgpu

from jaxwgpu.errors import DriverError
from jaxwgpu.runtime.buffers import Span, allocate
from jaxwgpu.runtime.counters import count
from jaxwgpu.runtime.native import Queue, create_module
from jaxwgpu.wgsl.emit import Shader

# The pipelines of live programs all stay, and this many more.
SPARE_PIPELINES = 512
SPARE_BIND_GROUPS = 512
# A submit has at most this many dispatches, so that the GPU starts while the host encodes more.
MAX_LAUNCHES = 128
# Each may have different loop counters, at an offset that WebGPU aligns to this.
COUNTS_BYTES = 256
# A shader has a bind group for each set of buffers that a loop's state and carries go round.
GROUPS_PER_SHADER = 4
_UNIFORM = wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST

Bound = tuple[Span, ...]
Binding = tuple[wgpu.GPUComputePipeline, wgpu.GPUBindGroup]


class Pipeline(NamedTuple):
    handle: wgpu.GPUComputePipeline
    layout: wgpu.GPUBindGroupLayout
    users: weakref.WeakSet[Shader]


class Pipelines:
    """A cache of pipelines and bind groups. Only the holder of the device's lock may use it.

    Programs do not hold their pipelines, since they may die on any thread, outside that lock.
    """

    def __init__(self, gpu: wgpu.GPUDevice, queue: Queue, *, has_threads: bool) -> None:
        self._gpu, self._queue, self._has_threads = gpu, queue, has_threads
        self._compiled: dict[str, Pipeline] = {}
        self._uniforms: dict[bytes, wgpu.GPUBuffer] = {}
        self._bindings: OrderedDict[tuple[str, bytes, Bound], Binding] = OrderedDict()
        self._live = weakref.WeakSet[Shader]()
        self._counts = gpu.create_buffer(size=MAX_LAUNCHES * COUNTS_BYTES, usage=_UNIFORM)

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
            if shader.sizes not in self._uniforms:
                uniform = allocate(self._gpu, len(shader.sizes), _UNIFORM)
                self._queue.write(uniform, np.frombuffer(shader.sizes, np.uint8))
                self._uniforms[shader.sizes] = uniform
        self._live.update(shaders)
        if new:
            spare = [source for source, pipeline in self._compiled.items() if not pipeline.users]
            for source in spare[:-SPARE_PIPELINES]:
                del self._compiled[source]
        if len(self._uniforms) > len(self._live) + SPARE_BIND_GROUPS:
            self._uniforms = {shader.sizes: self._uniforms[shader.sizes] for shader in self._live}

    def bind(self, shader: Shader, bound: Bound) -> Binding:
        """The shader's pipeline, and the bind group that gives it its sizes and these spans."""
        key = shader.source, shader.sizes, bound
        if binding := self._bindings.get(key):
            return binding
        if shader not in self._live:
            self.add([shader])
        while len(self._bindings) >= GROUPS_PER_SHADER * len(self._live) + SPARE_BIND_GROUPS:
            self._bindings.popitem(last=False)
        pipeline, sizes = self._compiled[shader.source], self._uniforms[shader.sizes]
        counts = [Span(ref(self._counts), COUNTS_BYTES)] * shader.is_counted
        entries = [
            {"binding": k, "resource": {"buffer": x.buffer, "offset": x.offset, "size": x.nbytes}}
            for k, x in enumerate([Span(ref(sizes), sizes.size), *bound, *counts])
        ]
        group = self._gpu.create_bind_group(layout=pipeline.layout, entries=entries)
        return self._bindings.setdefault(key, (pipeline.handle, group))

    def write_counts(self, counts: np.ndarray) -> None:
        """Upload the loop counters for the next submit, each set at a different offset."""
        table = np.zeros((len(counts), COUNTS_BYTES // 4), np.uint32)
        table[:, : counts.shape[1]] = counts
        self._queue.write(self._counts, table)

    def clear(self) -> None:
        self._live.clear()
        self._bindings.clear()
        self._uniforms.clear()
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
            module = create_module(self._gpu, shader.source)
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
