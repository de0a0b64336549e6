"""The few things that wgpu's Python API lacks or does slowly. Its private names stay here."""

import functools
import importlib
import itertools
import time
from typing import Any, NamedTuple

import numpy as np
import wgpu

from jaxwgpu.errors import Error

# Waking a sleeping thread adds a third of a millisecond, so short waits keep the core.
SPIN_SECONDS = 0.01


@functools.cache
def _api() -> Any:
    """Importing this loads the library, which `import jaxwgpu` must not do."""
    return importlib.import_module("wgpu.backends.wgpu_native._api")


class Mapping(NamedTuple):
    """A request to see a buffer's memory, once the work submitted before it is done."""

    buffer: wgpu.GPUBuffer
    nbytes: int
    ticket: int
    submission: int


class Timeline:
    """Submits work and waits for it, on the calling thread.

    wgpu's own `map_sync` waits on a second thread, and for all work, however late it was submitted.
    On OpenGL that thread can abort the process. Only the holder of the device's lock may call this.
    """

    def __init__(self, gpu: wgpu.GPUDevice, *, spins: bool) -> None:
        api = _api()
        self._gpu, self._spin_seconds = gpu, SPIN_SECONDS if spins else 0
        self._tickets, self._submission = itertools.count(1), 0
        self._statuses: dict[int, int] = {}
        self._callback = api.ffi.callback("WGPUBufferMapCallback", self._on_mapped)

    def _on_mapped(self, status: int, _message: object, ticket: object, _: object) -> None:
        self._statuses[int(_api().ffi.cast("uintptr_t", ticket))] = status

    def submit(self, encoder: wgpu.GPUCommandEncoder) -> None:
        commands = encoder.finish()
        self._submission = _api().libf.wgpuQueueSubmitForIndex(
            self._gpu.queue._internal, 1, [commands._internal]
        )

    def request(self, buffer: wgpu.GPUBuffer, nbytes: int, *, for_writing: bool = False) -> Mapping:
        api, ticket = _api(), next(self._tickets)
        mode = api.lib.WGPUMapMode_Write if for_writing else api.lib.WGPUMapMode_Read
        reply = {
            "mode": api.lib.WGPUCallbackMode_AllowProcessEvents,
            "callback": self._callback,
            "userdata1": api.ffi.cast("void *", ticket),
        }
        info = api.ffi.new("WGPUBufferMapCallbackInfo *", reply)
        api.libf.wgpuBufferMapAsync(buffer._internal, mode, 0, nbytes, info[0])
        return Mapping(buffer, nbytes, ticket, self._submission)

    def view(self, mapping: Mapping) -> np.ndarray:
        """Wait for the memory. It must not be touched after `unmap`."""
        api, deadline = _api(), time.perf_counter() + self._spin_seconds
        until = (
            api.ffi.new("uint64_t *", mapping.submission) if mapping.submission else api.ffi.NULL
        )
        is_blocking = False
        while mapping.ticket not in self._statuses:
            api.libf.wgpuDevicePoll(self._gpu._internal, is_blocking, until)
            is_blocking = time.perf_counter() > deadline
        if self._statuses.pop(mapping.ticket) != api.lib.WGPUMapAsyncStatus_Success:
            raise Error("The GPU did not give access to a buffer. It may have been reset.")
        start = api.libf.wgpuBufferGetMappedRange(mapping.buffer._internal, 0, mapping.nbytes)
        return np.frombuffer(api.ffi.buffer(start, mapping.nbytes), np.uint8)

    def unmap(self, buffer: wgpu.GPUBuffer) -> None:
        _api().libf.wgpuBufferUnmap(buffer._internal)


def seconds_per_tick(device: wgpu.GPUDevice) -> float:
    """The unit of timestamps. It is a nanosecond on NVIDIA, but not on AMD or Intel."""
    return _api().lib.wgpuQueueGetTimestampPeriod(device.queue._internal) * 1e-9
