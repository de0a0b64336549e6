"""Time one case in a new process, where the memory that it adds can be told from all else."""

import contextlib
import json
import math
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxwgpu as jw
from jaxwgpu.errors import format_bytes
from jaxwgpu.frontend.options import current_options
from jaxwgpu.runtime.baselines import buffer_bytes, device_copy
from jaxwgpu.runtime.device import open_device
from jaxwgpu.runtime.host import spare_memory
from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.measure import adopted, compiled
from jaxwgpu.tools.bench.programs import PROGRAMS
from jaxwgpu.tools.bench.sizes import StreamedCase
from jaxwgpu.tools.bench.timing import LONG_SECONDS, median, stopwatch, warm_after
from jaxwgpu.tools.bench.whole import PUT_BYTES, ProgramCase

# For Python, the driver and the staging buffers.
_SPARE_BYTES = 2**30
# A process that waits for its turn holds about this much at most.
_WAITING_BYTES = 3 * 2**30
_BALLAST_BYTES = 2**26
_COUNTS = ("callbacks", "dispatches", "bytes_uploaded", "bytes_downloaded")


def time_in_turns(cases: Sequence[Case], adapter: int, seconds: float) -> Iterator[dict[str, Any]]:
    """Processes start and make their inputs side by side. Then each has the machine to itself."""
    at_once = max(1, min(os.cpu_count() or 1, _free_bytes() // _WAITING_BYTES))
    with ThreadPoolExecutor(at_once) as pool:
        for group in (cases[k : k + at_once] for k in range(0, len(cases), at_once)):
            with contextlib.ExitStack() as stack:
                waiting = [stack.enter_context(_started(case, adapter)) for case in group]
                wait([pool.submit(own.stdout.readline) for own in waiting], seconds)
                yield from (_figures(process, seconds) for process in waiting)


def time_alone(case: Case, adapter: int, seconds: float | None = None) -> dict[str, Any]:
    """Its figures, with a `sample` for the caller to check, or why there are none."""
    needed = sum(map(math.prod, case.shapes)) * np.dtype(case.dtype).itemsize + _SPARE_BYTES
    if needed > (free := _free_bytes()):
        reason = f"it needs {format_bytes(needed)} of memory, and {format_bytes(free)} is free"
        return {"skipped": reason}
    with _started(case, adapter) as process:
        return _figures(process, seconds)


@contextlib.contextmanager
def _started(case: Case, adapter: int) -> Iterator[Any]:
    """The process prints a line when it is ready, and goes on when its input is closed."""
    command = [sys.executable, "-m", __name__, str(adapter)]
    # Otherwise a traceback ends in JAX's note on filtering, and not in the error.
    environment = os.environ | {"JAX_TRACEBACK_FILTERING": "off"}
    pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, env=environment, **pipes) as process:
        try:
            assert process.stdin
            process.stdin.write(pickle.dumps(case))
            yield process
        finally:
            process.kill()


def _figures(process: subprocess.Popen[bytes], seconds: float | None) -> dict[str, Any]:
    try:
        output, errors = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()  # On Windows, threads are still reading its pipes.
        return {"error": f"stopped after {seconds:g} s"}
    if process.returncode:
        return {
            "error": (errors.decode(errors="replace").strip().splitlines() or ["it crashed"])[-1]
        }
    return json.loads(output.splitlines()[-1])


def _free_bytes() -> int:
    bounds = [spare_memory()]
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (limit := container.read_text().strip()).isdecimal():
        bounds.append(int(limit))
    return min(bounds)


def _resident_bytes() -> dict[str, int]:
    """Linux's counts for this process. `getrusage` would inherit the parent's peak."""
    if sys.platform != "linux":
        return {}
    lines = Path("/proc/self/status").read_text().splitlines()
    rows = [line.split() for line in lines if line.startswith(("VmRSS", "VmHWM"))]
    return {name.rstrip(":"): int(kibibytes) * 1024 for name, kibibytes, _ in rows}


def _watched(call: Callable[[], list[np.ndarray]], case: Case) -> tuple[float, int, object]:
    """A call's seconds, peak of buffers and sample. It may free buffers before it returns."""
    peak, started = 0, time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(call)
        while wait([running], timeout=0.002).not_done:
            # wgpu's count is a dictionary that the call may be adding to.
            with contextlib.suppress(RuntimeError):
                peak = max(peak, buffer_bytes())
    seconds = time.perf_counter() - started
    return seconds, max(peak, buffer_bytes()), case.sample(running.result())


def _measure(case: Case) -> dict[str, Any]:
    jax.block_until_ready(jw.fuse(jax.numpy.sum)(np.ones(2)))  # Loads the driver and compilers.
    is_program, on_host = isinstance(case, ProgramCase), case.inputs()
    print("Ready", flush=True)
    sys.stdin.buffer.read()
    device_before = buffer_bytes()
    inputs = [jw.put(x) if is_program and x.nbytes > PUT_BYTES else adopted(x) for x in on_host]
    jax.block_until_ready(inputs)
    with contextlib.suppress(OSError):  # Forgets the peak of making the inputs.
        Path("/proc/self/clear_refs").write_text("5")
    before, started = _resident_bytes(), time.perf_counter()
    memory_limit = case.memory_limit if isinstance(case, StreamedCase) else None
    # At their full size, programs run as they would for a user.
    chooses = isinstance(case, ProgramCase) and case.is_full and case.op in PROGRAMS
    with jw.options(memory_limit=memory_limit, fallback="warn" if chooses else None):
        function = compiled(case.in_jaxwgpu(), case)
    compile_seconds = time.perf_counter() - started

    def call() -> list[np.ndarray]:
        return [np.asarray(x) for x in jax.tree.leaves(function(*inputs))]

    seconds, peak, sample = _watched(call, case)
    after = _resident_bytes()
    figures = {
        "host_bytes": max(after.values()) - before["VmRSS"] if before else None,
        "device_bytes": peak - device_before,
        "sample": sample,
    }
    if is_program:
        return figures | {"first_call": compile_seconds + seconds} | _warm_figures(call)
    # A stream's first call also makes its buffers and may compile, so the second is timed.
    seconds = stopwatch(call)() if memory_limit else seconds
    return figures | {"seconds": seconds, "memory_limit": memory_limit}


def _warm_figures(call: Callable[[], object]) -> dict[str, Any]:
    device = open_device(current_options().adapter)
    if not device.target.software:
        with device_copy(device, np.zeros(_BALLAST_BYTES, np.uint8)) as copy:
            warm_after(math.inf, lambda: copy(100))
    with jw.profile() as counted:
        seconds = stopwatch(call)()
    return {
        "program": seconds if seconds > LONG_SECONDS else median(stopwatch(call)),
        "kernel": counted.device_seconds,
        **{name: getattr(counted, name) for name in _COUNTS},
    }


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    with jw.options(adapter=int(sys.argv[1]), backend="wgpu", fallback="error"):
        print(json.dumps(_measure(pickle.load(sys.stdin.buffer))))
