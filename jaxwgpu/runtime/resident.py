"""Device copies of host arrays, found again by the host memory's address."""

import weakref
from collections import deque

import numpy as np
import wgpu

from jaxwgpu.runtime.host import address


class Residents:
    def __init__(self) -> None:
        self._buffers: dict[tuple[int, int], wgpu.GPUBuffer] = {}
        self._orphans: deque[wgpu.GPUBuffer] = deque()

    def __len__(self) -> int:
        return len(self._buffers)

    def add(self, host: np.ndarray, buffer: wgpu.GPUBuffer) -> None:
        """Remember `buffer` while the memory of `host` lives. That memory must never change."""
        key = address(host), host.nbytes
        self._buffers[key] = buffer
        owner = host if host.base is None else host.base
        weakref.finalize(owner, self._forget, key).atexit = False

    def find(self, host: np.ndarray) -> wgpu.GPUBuffer | None:
        return self._buffers.get((address(host), host.nbytes)) if self._buffers else None

    def _forget(self, key: tuple[int, int]) -> None:
        # This runs on any thread at any moment, so it must not touch the device.
        self._orphans.append(self._buffers.pop(key))

    def destroy_orphans(self) -> None:
        """Only the holder of the device's lock may call this."""
        while self._orphans:
            self._orphans.popleft().destroy()
