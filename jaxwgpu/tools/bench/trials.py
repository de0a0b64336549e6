"""Time one case on one library."""

import contextlib
import copy
import math
import os
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
import psutil

import jaxwgpu as jw
from jaxwgpu.errors import format_bytes
from jaxwgpu.runtime.diagnostics import buffer_bytes
from jaxwgpu.runtime.host import spare_memory
from jaxwgpu.tools.bench.case import Arrays, Case, Figures, agree
from jaxwgpu.tools.bench.libraries import OURS, loaded
from jaxwgpu.tools.bench.timing import SLOW_SECONDS, Call, median, seconds_of

# For Python, the driver and the staging buffers.
_SPARE_BYTES = 2**30
_COUNTS = ("callbacks", "dispatches", "bytes_uploaded", "bytes_downloaded")
# Choices take turns of this length, so that a slow moment of the machine's favours none.
_TURN_SECONDS, _ROUNDS = 0.004, 8


class Trial:
    """One case on one library. A worker calls `prepare`, and in its turn `figures`."""

    def __init__(self, library: str, case: Case) -> None:
        self._library, self.case = library, case

    def prepare(self) -> Future[Any] | None:
        """Does what may be done while other processes prepare too. Returns any still under way."""

    def upload(self, *, may_put: bool = True) -> None:
        self._backend, self._on_host = loaded(self._library), self.case.inputs()
        upload, adopt = self._backend.upload, self._backend.adopt or self._backend.upload
        put_over = self.case.put_over if may_put else math.inf
        self._inputs = [upload(x) if x.nbytes > put_over else adopt(x) for x in self._on_host]

    def configure(self) -> None:
        """Sets the case's options. A `with` block around each call would add to its time."""
        defaults = dict.fromkeys(("fallback", "memory_limit", "offload"))
        jw.configure(**{**defaults, **self.case.options})

    def compile(self) -> None:
        self.configure()
        self._function = self._backend.compile(self.case, self._on_host)

    def launch(self) -> Any:
        """Starts a call on the uploaded inputs, and leaves its results where they are."""
        return self._function(*self._inputs)

    def call(self, inputs: Sequence[Any] = ()) -> Arrays:
        """Returns the results on the host, of the uploaded inputs if no others are given."""
        results = self._function(*(inputs or self._inputs))
        return list(map(self._backend.fetch, jax.tree.leaves(results)))

    def figures(self) -> Iterator[Figures]:
        """Yields a sample of the answer, and then each figure as it is measured."""
        yield self._first_call()
        for name in self.case.measures:
            if self._backend.warm:
                self._backend.warm(self.launch)
            yield {name: getattr(self, f"{name}_seconds")()}

    def _first_call(self) -> Figures:
        self.upload()
        self.compile()
        return {"sample": self.case.sample(self.call())}

    def kernel_seconds(self) -> float | None:
        return self._backend.kernel_seconds(self.launch) if self._backend.kernel_seconds else None

    def resident_seconds(self) -> float:
        return median(lambda: seconds_of(self.call))

    def host_seconds(self) -> float:
        adopt, upload = self._backend.adopt, self._backend.upload
        adopted = list(map(adopt, self._on_host)) if adopt else None

        def call() -> Arrays:
            return self.call(adopted or list(map(upload, self._on_host)))

        call()  # It may compile again, as ours does to stream.
        return median(lambda: seconds_of(call))


class FirstCall(Trial):
    """A trial of ours in a new process, which adds the first call's time, memory and traffic."""

    def prepare(self) -> None:
        load_compilers()
        if not self.case.shapes:  # A program keeps its inputs, which are slow to make.
            self.case.inputs()

    def figures(self) -> Iterator[Figures]:
        needed, free = 4 * sum(map(math.prod, self.case.shapes)) + _SPARE_BYTES, free_bytes()
        if self.case.shapes and needed > free:
            reason = f"it needs {format_bytes(needed)} of memory, and {format_bytes(free)} is free"
            yield {"skipped": reason}
            return
        yield from super().figures()
        yield counts(self.call)

    def _first_call(self) -> Figures:
        process, device_before = psutil.Process(), buffer_bytes()
        self.upload()
        jax.block_until_ready(self._inputs)
        host_before, started = process.memory_info().rss, time.perf_counter()
        self.compile()
        results, host_peak, device_peak = with_peak_memory(self.call)
        return {
            "first_call": time.perf_counter() - started,
            "host_bytes": host_peak - host_before,
            "device_bytes": device_peak - device_before,
            "sample": self.case.sample(results),
        }


def load_compilers() -> None:
    """Makes a tiny call, so that a first call's time leaves out loading the driver."""
    np.asarray(jw.fuse(jax.numpy.sum)(np.ones(2)))


def counts(call: Call) -> Figures:
    """Returns the time in kernels and the traffic of a call of ours."""
    with jw.profile() as counted:
        call()
    return {"kernel": counted.device_seconds} | {key: getattr(counted, key) for key in _COUNTS}


def with_peak_memory(call: Call) -> tuple[Any, int, int]:
    """Returns the call's result, and the most bytes that the host and the GPU held meanwhile."""
    process, host_peak, device_peak, is_running = psutil.Process(), 0, 0, True
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(call)
        while is_running:
            is_running = wait([running], timeout=0.002).not_done
            host_peak = max(host_peak, process.memory_info().rss)
            # wgpu's count is a dictionary that the call may be adding to.
            with contextlib.suppress(RuntimeError):
                device_peak = max(device_peak, buffer_bytes())
    return running.result(), host_peak, device_peak


def free_bytes() -> int:
    """Returns how much more of the host's memory may be taken, within a container's limit."""
    container = Path("/sys/fs/cgroup/memory.max")
    limit = container.read_text().strip() if container.exists() else ""
    return min(spare_memory(), int(limit)) if limit.isdecimal() else spare_memory()


def keep_to_cores(count: int) -> None:
    """Confines this process, if `count` is not 0. XLA counts its cores when it starts."""
    if 0 < count < (os.cpu_count() or 1):
        allowed = psutil.Process().cpu_affinity() or []
        # Processes compile side by side, so they should not all choose the same cores.
        psutil.Process().cpu_affinity(np.roll(allowed, os.getpid())[:count].tolist())


class Choices(Trial):
    """Trials of `jit` and of `fuse` with each `offload`, from the host and from `put`, in turns."""

    def prepare(self) -> None:
        case = self.case
        keep_to_cores(case.cores)
        self._ways = {"jit": Trial("xla-cpu", case)}
        self._ways["jit"].upload()
        self._ways["jit"].compile()
        for offload in ("always", "auto"):
            put = Trial(OURS, replace(case, options={"offload": offload, "fallback": "warn"}))
            put.upload()
            put.compile()
            host = copy.copy(put)  # It calls the same compiled function.
            host.upload(may_put=False)
            self._ways |= {f"{offload} host": host, f"{offload} put": put}
        for way in self._ways.values():  # First calls compile.
            way.configure()
            way.call()

    def figures(self) -> Iterator[Figures]:
        samples, times, callbacks = {}, {}, {}
        for name, way in self._ways.items():
            way.configure()
            with jw.profile() as counted:
                started, results = time.perf_counter(), way.call()
                times[name] = [time.perf_counter() - started]
            samples[name], callbacks[name] = self.case.sample(results), counted.callbacks
        if not all(agree(sample, samples["jit"]) for sample in samples.values()):
            yield {"error": "wrong answer"}
            return
        for turn in range(_ROUNDS):
            for name in in_turn(list(self._ways), turn):
                self._ways[name].configure()
                seconds, started = times[name], time.perf_counter()
                is_known = sum(seconds) > SLOW_SECONDS / 2 and (turn or callbacks[name] == 0)
                while not is_known and time.perf_counter() - started < _TURN_SECONDS:
                    seconds.append(seconds_of(self._ways[name].call))
        yield {name: statistics.median(seconds[1:] or seconds) for name, seconds in times.items()}
        yield {"callbacks": callbacks}


def in_turn(ways: Sequence[str], turn: int) -> list[str]:
    """Returns an order in which, over the turns, each of a prime number of ways follows each other.

    XLA reads up to 17% slow straight after the GPU's turn.
    """
    stride = 1 + turn % (len(ways) - 1)
    return [ways[k * stride % len(ways)] for k in range(len(ways))]
