"""Time one call in a new process, where the memory that it adds can be told from all else."""

import contextlib
import json
import math
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxwgpu as jw
from jaxwgpu.errors import format_bytes
from jaxwgpu.runtime.baselines import buffer_bytes
from jaxwgpu.runtime.host import spare_memory
from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.measure import adopted, compiled
from jaxwgpu.tools.bench.sizes import StreamedCase

# For Python, the driver and the staging buffers.
_SPARE_BYTES = 2**30


def time_alone(case: Case, adapter: int) -> dict[str, Any]:
    needed = sum(map(math.prod, case.shapes)) * np.dtype(case.dtype).itemsize + _SPARE_BYTES
    if needed > (free := _free_bytes()):
        reason = f"it needs {format_bytes(needed)} of memory, and {format_bytes(free)} is free"
        return {"name": case.name, "skipped": reason}
    command = [sys.executable, "-m", __name__, str(adapter)]
    # Otherwise a traceback ends in JAX's note on filtering, and not in the error.
    environment = os.environ | {"JAX_TRACEBACK_FILTERING": "off"}
    done = subprocess.run(command, input=pickle.dumps(case), capture_output=True, env=environment)
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().splitlines() or ["it crashed"]
        return {"name": case.name, "error": last_words[-1]}
    figures = json.loads(done.stdout.splitlines()[-1])
    is_right = case.is_right(figures.pop("sample"), case.expected_sample())
    return {"name": case.name} | (figures if is_right else {"error": "wrong answer"})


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


def _peak_buffer_bytes(call: Callable[[], object]) -> int:
    """Watched during the call, which may free buffers before it returns."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(call)
        while wait([running], timeout=0.002).not_done:
            # wgpu's count is a dictionary that the call may be adding to.
            with contextlib.suppress(RuntimeError):
                peak = max(peak, buffer_bytes())
        running.result()
    return peak


def _measure(case: Case) -> dict[str, Any]:
    inputs = jax.block_until_ready([adopted(x) for x in case.inputs()])
    jax.block_until_ready(jw.fuse(jax.numpy.sum)(np.ones(2)))  # Loads the driver and compilers.
    before, device_before = _resident_bytes(), buffer_bytes()
    memory_limit = case.memory_limit if isinstance(case, StreamedCase) else None
    with jw.options(memory_limit=memory_limit):
        function = compiled(case.in_jaxwgpu(), case)

    def call() -> Any:
        return jax.block_until_ready(function(*inputs))

    # A stream's first call also makes its buffers and may compile, so the second is timed.
    peak = _peak_buffer_bytes(call) if memory_limit else 0
    started = time.perf_counter()
    results = call()
    seconds, after = time.perf_counter() - started, _resident_bytes()
    return {
        "seconds": seconds,
        "host_bytes": max(after.values()) - before["VmRSS"] if before else None,
        "device_bytes": max(peak, buffer_bytes()) - device_before,
        "memory_limit": memory_limit,
        "sample": case.sample([np.asarray(x) for x in jax.tree.leaves(results)]),
    }


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    with jw.options(adapter=int(sys.argv[1]), backend="wgpu", fallback="error"):
        print(json.dumps(_measure(pickle.load(sys.stdin.buffer))))
