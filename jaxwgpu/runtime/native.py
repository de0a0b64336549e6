"""The few things that wgpu's Python API lacks or does slowly. Its private names stay here."""

import functools
import importlib
import itertools
import time
from collections.abc import Callable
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
        self._tickets, self._previous, self._submission = itertools.count(1), 0, 0
        self._statuses: dict[int, int] = {}
        self._probe = gpu.create_buffer(size=4, usage=wgpu.BufferUsage.COPY_DST)
        self._no_bytes = api.ffi.new("uint8_t[4]")
        self.check: Callable[[], object] = lambda: None
        """Called before each submit and each wait. It may raise, to stop the call."""
        # A signal's handler may raise in the callback, which cannot pass that on.
        self._caught: list[BaseException] = []
        self._callback = api.ffi.callback(
            "WGPUBufferMapCallback",
            self._on_mapped,
            onerror=lambda _, error, __: self._caught.append(error),
        )

    def _on_mapped(self, status: int, _message: object, ticket: object, _: object) -> None:
        self._statuses[int(_api().ffi.cast("uintptr_t", ticket))] = status

    def is_lost(self) -> bool:
        """An empty write fails only then. Most other questions would abort the process."""
        queue, probe = self._gpu.queue._internal, self._probe._internal
        try:
            _api().libf.wgpuQueueWriteBuffer(queue, probe, 0, self._no_bytes, 0)
        except wgpu.GPUError:
            return True
        return False

    def submit(self, encoder: wgpu.GPUCommandEncoder) -> None:
        self.check()
        commands = encoder.finish()  # On a lost device this raises, where submitting would abort.
        self._previous = self._submission
        self._submission = _api().libf.wgpuQueueSubmitForIndex(
            self._gpu.queue._internal, 1, [commands._internal]
        )

    def pace(self) -> None:
        """Wait for all but the latest submit, so that a call that is stopped leaves little work."""
        self._poll(self._previous, blocks=True)

    def drain(self) -> None:
        """Wait for all work, after which destroyed buffers are really free."""
        self._poll(self._submission, blocks=True)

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
        self.check()
        blocks = False
        while mapping.ticket not in self._statuses:
            self._poll(mapping.submission, blocks=blocks)
            blocks = time.perf_counter() > deadline
        if (
            self._statuses.pop(mapping.ticket) != api.lib.WGPUMapAsyncStatus_Success
            or self.is_lost()
        ):
            raise Error("The GPU did not give access to a buffer.")
        start = api.libf.wgpuBufferGetMappedRange(mapping.buffer._internal, 0, mapping.nbytes)
        return np.frombuffer(api.ffi.buffer(start, mapping.nbytes), np.uint8)

    def unmap(self, buffer: wgpu.GPUBuffer) -> None:
        _api().libf.wgpuBufferUnmap(buffer._internal)

    def _poll(self, submission: int, *, blocks: bool) -> None:
        # Polling a lost device frees the mapped memory that other threads are still copying.
        if self.is_lost():
            raise Error("The GPU was lost.")
        api = _api()
        until = api.ffi.new("uint64_t *", submission) if submission else api.ffi.NULL
        api.libf.wgpuDevicePoll(self._gpu._internal, blocks, until)
        if self._caught:
            raise self._caught.pop()


def seconds_per_tick(device: wgpu.GPUDevice) -> float:
    """The unit of timestamps. It is a nanosecond on NVIDIA, but not on AMD or Intel."""
    return _api().lib.wgpuQueueGetTimestampPeriod(device.queue._internal) * 1e-9
