"""Compile shaders, and remember pipelines and their bind groups."""

import functools
from typing import NamedTuple

import wgpu

from jaxwgpu.errors import Error
from jaxwgpu.runtime.buffers import Span
from jaxwgpu.runtime.counters import count
from jaxwgpu.wgsl.emit import Shader

MOST_PIPELINES = 512
MOST_BIND_GROUPS = 512

Bound = tuple[Span, ...]


class Pipeline(NamedTuple):
    handle: wgpu.GPUComputePipeline
    layout: wgpu.GPUBindGroupLayout


class Pipelines:
    """Only the holder of the device's lock may call this."""

    def __init__(self, gpu: wgpu.GPUDevice) -> None:
        self._gpu = gpu
        self._compiled = functools.lru_cache(MOST_PIPELINES)(self._compile)
        self._bind_group = functools.lru_cache(MOST_BIND_GROUPS)(self._bind)

    def get(self, shader: Shader) -> Pipeline:
        return self._compiled(shader.source, shader.is_written)

    def bind(self, shader: Shader, bound: Bound) -> wgpu.GPUBindGroup:
        return self._bind_group(self.get(shader).layout, shader.sizes, bound)

    def clear(self) -> None:
        self._bind_group.cache_clear()
        self._compiled.cache_clear()

    def _compile(self, source: str, is_written: tuple[bool, ...]) -> Pipeline:
        # An automatic layout would drop any binding that the driver finds unused.
        kinds = [
            "uniform",
            *("storage" if written else "read-only-storage" for written in is_written),
        ]
        layout = self._gpu.create_bind_group_layout(
            entries=[
                {"binding": k, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": {"type": kind}}
                for k, kind in enumerate(kinds)
            ]
        )
        try:
            handle = self._gpu.create_compute_pipeline(
                layout=self._gpu.create_pipeline_layout(bind_group_layouts=[layout]),
                compute={
                    "module": self._gpu.create_shader_module(code=source),
                    "entry_point": "main",
                },
            )
        except wgpu.GPUError as error:
            raise Error(
                "The driver refused a kernel. Please report this, with the output of "
                f"`python -m jaxwgpu doctor`.\n{error}\n{source}"
            ) from error
        count(pipelines_compiled=1)
        return Pipeline(handle, layout)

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
