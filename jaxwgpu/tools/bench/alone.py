"""Time one call in a new process, where the memory that it adds can be told from all else."""

import json
import pickle
import subprocess
import sys
import time
from typing import Any

import jax
import numpy as np

import jaxwgpu as jw
from jaxwgpu.runtime.yardsticks import buffer_bytes
from jaxwgpu.tools.bench.cases import Case


def time_alone(case: Case, adapter: int) -> dict[str, Any]:
    command = [sys.executable, "-m", __name__, str(adapter)]
    done = subprocess.run(command, input=pickle.dumps(case), capture_output=True)
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().splitlines() or ["it crashed"]
        return {"name": case.name, "error": last_words[-1]}
    figures = json.loads(done.stdout.splitlines()[-1])
    is_right = case.is_right(figures.pop("sample"), case.expected_sample())
    return {"name": case.name} | (figures if is_right else {"error": "wrong answer"})


def _resident_bytes() -> dict[str, int]:
    """Linux's counts for this process. `getrusage` would inherit the parent's peak."""
    if sys.platform != "linux":
        return {}
    with open("/proc/self/status") as status:
        rows = [line.split() for line in status if line.startswith(("VmRSS", "VmHWM"))]
    return {name.rstrip(":"): int(kibibytes) * 1024 for name, kibibytes, _ in rows}


def _measure(case: Case) -> dict[str, Any]:
    inputs = [jax.device_put(x) for x in case.inputs()]
    jax.block_until_ready(jw.fuse(jax.numpy.sum)(np.ones(2)))  # Loads the driver and compilers.
    before, device_before = _resident_bytes(), buffer_bytes()
    call = jax.jit(case.in_jaxwgpu()).lower(*inputs).compile()
    started = time.perf_counter()
    results = jax.block_until_ready(call(*inputs))
    seconds, after = time.perf_counter() - started, _resident_bytes()
    return {
        "seconds": seconds,
        "host_bytes": max(after.values()) - before["VmRSS"] if before else None,
        "device_bytes": buffer_bytes() - device_before,
        "sample": case.sample([np.asarray(x) for x in jax.tree.leaves(results)]),
    }


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    with jw.options(adapter=int(sys.argv[1]), backend="wgpu", fallback="error"):
        print(json.dumps(_measure(pickle.load(sys.stdin.buffer))))
