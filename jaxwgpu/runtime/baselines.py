"""What the hardware and wgpu can do with no jaxwgpu in the way, for the benchmark."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import wgpu

from jaxwgpu.ir.nodes import ceil_div
from jaxwgpu.ir.tiling import VECTOR_BYTES
from jaxwgpu.runtime.buffers import DEVICE_ONLY, READBACK, Span, allocate
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.runtime.launch import Launcher
from jaxwgpu.wgsl.emit import Shader, grid_for
from jaxwgpu.wgsl.templates import render


@contextmanager
def _buffers(device: Device, nbytes: int, *usages: int) -> Iterator[list[wgpu.GPUBuffer]]:
    buffers: list[wgpu.GPUBuffer] = []

    def create(connection: Connection) -> None:
        buffers.extend(allocate(connection.gpu, nbytes, usage) for usage in usages)

    def destroy(_: Connection) -> None:
        while buffers:
            buffers.pop().destroy()

    try:
        device.run(create)
        yield buffers
    finally:
        device.run(destroy)


def buffer_bytes() -> int:
    """What all the buffers of this process hold, by wgpu's own count."""
    diagnostics: Any = wgpu.diagnostics
    return diagnostics.object_counts.get_dict()["Buffer"].get("resource_mem", 0)


@contextmanager
def repeating(device: Device, times: int) -> Iterator[None]:
    """Make every call run its kernels several times back to back, as a peer's queue does."""
    try:
        device.repeats = times
        yield
    finally:
        device.repeats = 1


def _copy_shader(device: Device, nbytes: int) -> Shader:
    grid = grid_for(ceil_div(nbytes, VECTOR_BYTES * device.target.threads), device.target)
    source = render("copy.wgsl", threads=device.target.threads)
    return Shader(source, np.full(4, grid[0], np.uint32).tobytes(), grid, (0, 1), (False, True))


@contextmanager
def device_copy(device: Device, data: np.ndarray) -> Iterator[Callable[..., float]]:
    """A function that copies `data` within the GPU some `times`, and returns their seconds."""
    shader, expected = _copy_shader(device, data.nbytes), as_bytes(data)[:VECTOR_BYTES]
    with _buffers(device, data.nbytes, DEVICE_ONLY, DEVICE_ONLY) as (source, target):
        device.run(lambda connection: connection.bus.upload(as_bytes(data), source))

        def copy(connection: Connection, times: int) -> float:
            spans = {0: Span(source, data.nbytes), 1: Span(target, data.nbytes)}
            head, tally = np.empty_like(expected), Tally(is_timed=True)
            encoder = connection.gpu.create_command_encoder()
            Launcher(connection, encoder, spans, tally).launch((shader,) * times, [(target, head)])
            assert np.array_equal(head, expected), "the copy kernel did not copy"
            return connection.seconds(tally)

        yield lambda times=1: device.run(lambda connection: copy(connection, times))


@contextmanager
def bare_round_trip(device: Device, data: np.ndarray) -> Iterator[Callable[[], float]]:
    """A function that uploads `data`, runs a kernel and reads 16 bytes, and returns its seconds.

    Everything is made beforehand and there is one submit, so wgpu's Python API can do no better.
    """
    shader = _copy_shader(device, data.nbytes)
    with _buffers(device, data.nbytes, DEVICE_ONLY, DEVICE_ONLY, READBACK) as buffers:
        source, target, stage = buffers
        bound = Span(source, data.nbytes), Span(target, data.nbytes)

        def round_trip(connection: Connection) -> float:
            gpu, pipeline = connection.gpu, connection.pipelines.get(shader).handle
            group = connection.pipelines.bind(shader, bound)
            started = time.perf_counter()
            gpu.queue.write_buffer(source, 0, data)
            encoder = gpu.create_command_encoder()
            compute = encoder.begin_compute_pass()
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, group)
            compute.dispatch_workgroups(*shader.grid)
            compute.end()
            encoder.copy_buffer_to_buffer(target, 0, stage, 0, VECTOR_BYTES)
            gpu.queue.submit([encoder.finish()])
            # Plain "READ" would submit an empty command buffer first.
            stage.map_sync("READ_NOSYNC", 0, VECTOR_BYTES)
            stage.read_mapped(0, VECTOR_BYTES)
            stage.unmap()
            return time.perf_counter() - started

        yield lambda: device.run(round_trip)
