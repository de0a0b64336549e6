"""The few things that wgpu's Python API lacks or does slowly. Its private names stay here."""

import functools
import importlib
import itertools
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import wgpu

from jaxwgpu.errors import DeviceLostError, Error
from jaxwgpu.runtime.buffers import DEVICE_ONLY, READBACK
from jaxwgpu.wgsl.templates import render

# Waking a sleeping thread adds a third of a millisecond, so short waits keep the core.
MAX_SPIN_SECONDS = 0.01
# A sleep is this small a part of the wait so far, which it therefore hardly lengthens.
MAX_SLEEP_SHARE = 1 / 128
MIN_SLEEP_SECONDS, MAX_SLEEP_SECONDS = 1e-5, 2e-3
# Submits take under a second, but a software adapter compiles inside them.
MAX_WAIT_SECONDS, MAX_SOFTWARE_WAIT_SECONDS = 30.0, 600.0

# The count starts here, so that nothing left in a buffer is likely to equal it.
_FIRST_COUNT = 0x9E3779B9
COUNT_BYTES = 16
_BOUNDS_CHECKS = 1
_INCOMPLETE = "it did not run all the work that it was given"

Launch = tuple[wgpu.GPUComputePipeline, wgpu.GPUBindGroup, tuple[int, int], tuple[int, ...]]
"""A pipeline, what it binds, its grid, and the offset of its counters if it has any."""


@functools.cache
def _api() -> Any:
    """wgpu's native module. Importing it loads the library, which `import jaxwgpu` must not do."""
    return importlib.import_module("wgpu.backends.wgpu_native._api")


def choose_fxc() -> None:
    """Have Direct3D use Windows's own shader compiler, unless the program has started wgpu itself.

    wgpu would take any `dxcompiler.dll` on the PATH, and a stray one can stop the device opening.
    """
    extras = importlib.import_module("wgpu.backends.wgpu_native.extras")
    with suppress(RuntimeError):
        extras.set_instance_extras(dx12_compiler="fxc")


class Mapping(NamedTuple):
    """A request to see a buffer's memory, once the work submitted before it is done."""

    buffer: wgpu.GPUBuffer
    nbytes: int
    token: int


class Queue:
    """Submits work, waits for it on the calling thread, and proves that it ran.

    macOS may kill a submit, and wgpu does not tell. So the pass of each ends by stepping a count
    on the device, which must match the host's before any result is believed.

    wgpu's `map_sync` waits on a second thread, and for all work, however late it was submitted.
    On OpenGL that thread can abort the process. Only the holder of the device's lock may call this.
    """

    def __init__(self, gpu: wgpu.GPUDevice, *, is_software: bool) -> None:
        api = _api()
        self._gpu, self._is_software = gpu, is_software
        self._tokens, self._paced = itertools.count(1), 0
        self._statuses: dict[int, int] = {}
        self._no_bytes = api.ffi.new("uint8_t[4]")
        self._check: Callable[[], object] = lambda: None
        # A signal's handler may raise in a callback, which cannot pass that on.
        self._caught: list[BaseException] = []
        self._on_mapped, self._on_done = (
            api.ffi.callback(
                kind, self._note_status, onerror=lambda _, error, __: self._caught.append(error)
            )
            for kind in ("WGPUBufferMapCallback", "WGPUQueueWorkDoneCallback")
        )
        self._counter = gpu.create_buffer(size=COUNT_BYTES, usage=DEVICE_ONLY)
        self._receipt = gpu.create_buffer(size=COUNT_BYTES, usage=READBACK)
        self._step = _counting_launch(gpu, self._counter)
        self.count = self._vouched = _FIRST_COUNT
        """The device's count once all that has been submitted has run."""
        gpu.queue.write_buffer(self._counter, 0, np.array([self.count], np.uint32))
        self._has_failed = self._is_submitting = self.was_cut_short = False
        self.compute(encoder := self.new_encoder())
        self.submit(encoder)

    def _note_status(self, status: int, _message: object, token: object, _: object) -> None:
        self._statuses[int(_api().ffi.cast("uintptr_t", token))] = status

    def begin_call(self, check: Callable[[], object]) -> None:
        """Start a call. `check` runs before each submit and in each wait, and raises to stop it."""
        self._check = check
        if self.was_cut_short:
            self._recover()
        self.was_cut_short = True

    def end_call(self) -> None:
        self.prove()
        self.was_cut_short = False

    def _recover(self) -> None:
        """Prove all that came before a call that was cut short, whose results may be kept."""
        with suppress(wgpu.GPUError):  # It was not mapped.
            self.unmap(self._receipt)
        self._statuses.clear()
        self._caught.clear()
        self._paced = 0
        counts = {self.count, (self.count - self._is_submitting) % 2**32}
        found = _count_in(self.view(self.request(self._receipt, COUNT_BYTES)))
        self.unmap(self._receipt)
        if found not in counts:
            self._fail(_INCOMPLETE)
        self.count = self._vouched = found
        self._is_submitting = False

    def is_lost(self) -> bool:
        """Whether the device is lost, by an empty write. Most other tests abort the process."""
        queue, probe = self._gpu.queue._internal, self._counter._internal
        try:
            _api().libf.wgpuQueueWriteBuffer(queue, probe, 0, self._no_bytes, 0)
        except wgpu.GPUError:
            return True
        return self._has_failed

    def new_encoder(self) -> wgpu.GPUCommandEncoder:
        api = _api()
        handle = api.libf.wgpuDeviceCreateCommandEncoder(self._gpu._internal, api.ffi.NULL)
        return api.GPUCommandEncoder("", handle, self._gpu)

    def compute(
        self,
        encoder: wgpu.GPUCommandEncoder,
        dispatches: Iterable[Launch] = (),
        timestamp_writes: Any = None,
    ) -> None:
        """Encode the pass that each submit must have, once.

        On Metal it is a separate command buffer, so no copy could vouch for it.
        """
        if timestamp_writes:  # The step is kept off the clock, which is never used on Metal.
            timed = encoder.begin_compute_pass(timestamp_writes=timestamp_writes)
            _fill_pass(timed._internal, dispatches)
            dispatches = ()
        api = _api()
        compute = api.lib.wgpuCommandEncoderBeginComputePass(encoder._internal, api.ffi.NULL)
        try:
            _fill_pass(compute, itertools.chain(dispatches, [self._step]))
        finally:
            api.lib.wgpuComputePassEncoderRelease(compute)

    def submit(
        self, encoder: wgpu.GPUCommandEncoder, staging: wgpu.GPUBuffer | None = None
    ) -> None:
        """Submit, and copy the count to the receipt. The caller must `compare` it in `staging`."""
        self._stop_if_told()
        for receipt in filter(None, (self._receipt, staging)):
            self.copy(encoder, self._counter, receipt, 0, COUNT_BYTES)
        api = _api()
        # On a lost device this raises, where submitting would abort.
        commands = api.libf.wgpuCommandEncoderFinish(encoder._internal, api.ffi.NULL)
        try:
            self.count, self._is_submitting = (self.count + 1) % 2**32, True
            api.libf.wgpuQueueSubmit(self._gpu.queue._internal, 1, [commands])
            self._is_submitting = False
        finally:
            api.lib.wgpuCommandBufferRelease(commands)
        if staging:
            self._vouched = self.count

    @staticmethod
    def copy(
        encoder: wgpu.GPUCommandEncoder,
        source: wgpu.GPUBuffer,
        target: wgpu.GPUBuffer,
        at: int,
        nbytes: int,
    ) -> None:
        """Encode a copy of the start of `source`. Errors surface when the encoder is submitted."""
        _api().lib.wgpuCommandEncoderCopyBufferToBuffer(
            encoder._internal, source._internal, 0, target._internal, at, nbytes
        )

    def write(self, target: wgpu.GPUBuffer, words: np.ndarray) -> None:
        """Have the next submit begin by uploading a contiguous array of whole words."""
        api, queue = _api(), self._gpu.queue._internal
        memory = api.ffi.from_buffer(words)
        api.libf.wgpuQueueWriteBuffer(queue, target._internal, 0, memory, words.nbytes)

    def prove(self) -> None:
        """Wait for every submit whose count has not come back, and raise unless they all ran."""
        if self._vouched != self.count:
            self.compare(self.view(self.request(self._receipt, COUNT_BYTES)), self.count)
            self.unmap(self._receipt)
            self._vouched = self.count

    def compare(self, receipt: np.ndarray, count: int) -> None:
        """Raise `DeviceLostError` unless the device's count in `receipt` equals the host's."""
        if _count_in(receipt) != count:
            self._fail(_INCOMPLETE)

    def is_done(self, mapping: Mapping) -> bool:
        self._poll()
        return mapping.token in self._statuses

    def pace(self) -> None:
        """Wait for what preceded the last `pace`, so that a stopped call leaves little work."""
        earlier, self._paced = self._paced, self._mark()
        if earlier:
            self._wait(earlier)

    def while_busy(self, job: Iterable[None]) -> None:
        """Take steps of `job`, but only until the work submitted so far is done."""
        self.pace()
        for _ in job:
            self._poll()
            if self._paced in self._statuses:
                break

    def drain(self) -> None:
        """Wait for all work, after which destroyed buffers are really free."""
        self._wait(self._mark())
        self._poll()  # With no work left, the wait need not have polled.

    def _mark(self) -> int:
        """A token that gets its status when the work submitted so far is done."""
        token, info = self._new_token("WGPUQueueWorkDoneCallbackInfo *", self._on_done)
        _api().libf.wgpuQueueOnSubmittedWorkDone(self._gpu.queue._internal, info[0])
        return token

    def _new_token(self, kind: str, callback: object) -> tuple[int, Any]:
        api, token = _api(), next(self._tokens)
        reply = {
            "mode": api.lib.WGPUCallbackMode_AllowProcessEvents,
            "callback": callback,
            "userdata1": api.ffi.cast("void *", token),
        }
        return token, api.ffi.new(kind, reply)

    def request(self, buffer: wgpu.GPUBuffer, nbytes: int, *, for_writing: bool = False) -> Mapping:
        """Ask for the first `nbytes` of `buffer` to be mapped. `view` waits for that."""
        api = _api()
        mode = api.lib.WGPUMapMode_Write if for_writing else api.lib.WGPUMapMode_Read
        token, info = self._new_token("WGPUBufferMapCallbackInfo *", self._on_mapped)
        api.libf.wgpuBufferMapAsync(buffer._internal, mode, 0, nbytes, info[0])
        return Mapping(buffer, nbytes, token)

    def view(self, mapping: Mapping) -> np.ndarray:
        """Wait for the mapped memory, and return it. It must not be touched after `unmap`."""
        api = _api()
        if self._wait(mapping.token) != api.lib.WGPUMapAsyncStatus_Success or self.is_lost():
            raise Error("The GPU did not give access to a buffer.")
        start = api.libf.wgpuBufferGetMappedRange(mapping.buffer._internal, 0, mapping.nbytes)
        return np.frombuffer(api.ffi.buffer(start, mapping.nbytes), np.uint8)

    def unmap(self, buffer: wgpu.GPUBuffer) -> None:
        _api().libf.wgpuBufferUnmap(buffer._internal)

    def _wait(self, token: int) -> int:
        """Wait for a token's status. A blocking poll would be deaf to Ctrl-C, and might hang."""
        spin_until = time.perf_counter() + (0 if self._is_software else MAX_SPIN_SECONDS)
        deadline = MAX_SOFTWARE_WAIT_SECONDS if self._is_software else MAX_WAIT_SECONDS
        slept = 0.0  # A clock would also count the time for which the process was suspended.
        self._stop_if_told()
        while token not in self._statuses:
            self._poll()
            if token not in self._statuses and time.perf_counter() > spin_until:
                if slept >= deadline:
                    self._fail(f"it did not answer for {deadline:g} s")
                pause = min(max(slept * MAX_SLEEP_SHARE, MIN_SLEEP_SECONDS), MAX_SLEEP_SECONDS)
                time.sleep(pause)
                slept += pause
                self._stop_if_told()
        return self._statuses.pop(token)

    def _poll(self) -> None:
        # Polling a lost device frees the mapped memory that other threads are still copying.
        if self.is_lost():
            raise Error("The GPU was lost.")
        _api().libf.wgpuDevicePoll(self._gpu._internal, False, _api().ffi.NULL)

    def _stop_if_told(self) -> None:
        if self._caught:
            raise self._caught.pop()
        self._check()

    def _fail(self, reason: str) -> None:
        self._has_failed = True
        raise DeviceLostError(reason)


def _count_in(receipt: np.ndarray) -> int:
    return int.from_bytes(receipt.data[:4], "little")


def _fill_pass(compute: object, dispatches: Iterable[Launch]) -> None:
    """Encode dispatches by C calls, as wgpu's wrappers are slower. Errors surface at the end."""
    api, current = _api(), None
    set_pipeline = api.lib.wgpuComputePassEncoderSetPipeline
    set_group, none = api.lib.wgpuComputePassEncoderSetBindGroup, api.ffi.NULL
    dispatch = api.lib.wgpuComputePassEncoderDispatchWorkgroups
    for pipeline, group, (width, height), offsets in dispatches:
        if pipeline is not current:
            set_pipeline(compute, (current := pipeline)._internal)
        set_group(compute, 0, group._internal, len(offsets), offsets or none)
        dispatch(compute, width, height, 1)
    api.libf.wgpuComputePassEncoderEnd(compute)


def _counting_launch(gpu: wgpu.GPUDevice, counter: wgpu.GPUBuffer) -> Launch:
    module = gpu.create_shader_module(code=render("count.wgsl"))
    pipeline = gpu.create_compute_pipeline(layout="auto", compute={"module": module})
    entries = [{"binding": 0, "resource": {"buffer": counter}}]
    group = gpu.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    return pipeline, group, (1, 1), ()


def create_module(gpu: wgpu.GPUDevice, source: str) -> wgpu.GPUShaderModule:
    """Compile WGSL with bounds checks, but without the counter that wgpu adds to every loop.

    Each loop of ours ends at a size in the shader's uniform.
    """
    api = _api()
    text = api.ffi.new("char[]", code := source.encode())
    wgsl = {"chain": {"sType": api.lib.WGPUSType_ShaderSourceWGSL}, "code": (text, len(code))}
    chained = api.ffi.new("WGPUShaderSourceWGSL *", wgsl)
    link = {"nextInChain": api.ffi.cast("WGPUChainedStruct *", chained)}
    descriptor = api.ffi.new("WGPUShaderModuleDescriptor *", link)
    handle = api.libf.wgpuDeviceCreateShaderModuleTrusted(gpu._internal, descriptor, _BOUNDS_CHECKS)
    return api.GPUShaderModule("", handle, gpu)


def seconds_per_tick(device: wgpu.GPUDevice) -> float:
    """The unit of timestamps. It is a nanosecond on NVIDIA, but not on AMD or Intel."""
    return _api().lib.wgpuQueueGetTimestampPeriod(device.queue._internal) * 1e-9
