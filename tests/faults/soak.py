"""Many calls must stay right and leak nothing: `python -m tests.faults.soak SECONDS CALLS SHAPES`.

Sixteen threads make mixed calls for SECONDS. One thread then makes CALLS calls on SHAPES shapes.
"""

import collections
import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import numpy as np
import wgpu

import jaxwgpu as jw
from jaxwgpu.frontend.options import current_options
from jaxwgpu.runtime.diagnostics import buffer_bytes
from tests.support import assert_close, connection, in_float64, noise

THREADS, MIB = 16, 2**20
# It runs XLA's work beside two callbacks, which may therefore overlap.
both = jax.jit(lambda x: (jw.max(x, 1), jw.softmax(x * 2)))
centred = jw.fuse(lambda x: x - x.mean(1, keepdims=True))
slope = jax.jit(jax.grad(lambda x: jw.max(x, 1).sum()))
handed_over = collections.deque(maxlen=4)


def mixed_call(x, kind):
    if kind == 0:
        assert_close(jw.var(x, 1), in_float64("var", x, 1))
    elif kind == 1:
        jax.tree.map(assert_close, both(x), (x.max(1), in_float64("softmax", 2 * x, 1)))
    elif kind == 2:
        assert_close(centred(x), x - x.mean(1, np.float64, keepdims=True), atol=1e-5)
    elif kind == 3:
        assert_close(slope(x), x == x.max(1, keepdims=True))
    elif kind == 4:  # The array dies on whichever thread pushes it out, or runs the collector.
        cycle = [resident := jw.put(x)]
        cycle.append(cycle)
        handed_over.append(resident)
        assert_close(jw.max(resident, 1), x.max(1))
    else:
        with jw.options(memory_limit=x.nbytes):
            assert_close(jw.max(x, 1), x.max(1))
        assert current_options().memory_limit is None


def from_many_threads(seconds):
    def work(seed):
        rng, deadline = np.random.default_rng(seed), time.monotonic() + seconds
        count = 0
        while count < 6 or time.monotonic() < deadline:
            rows = 1100 if rng.random() < 0.2 else 64  # The larger goes through mapped buffers.
            # Distinct values, so that one thread's data in another's result would show.
            x = rng.permuted(noise((rows, 256), seed=seed), axis=1) + np.float32(rng.random())
            mixed_call(x, (seed + count) % 6)
            count += 1
        return count

    with ThreadPoolExecutor(THREADS) as threads:
        return sum(threads.map(work, range(THREADS)))


def of_changing_shapes(calls, shapes):
    rng, values = np.random.default_rng(0), noise(2**19)
    sizes = [(int(rng.integers(1, 200)), int(2 ** rng.uniform(1, 11))) for _ in range(shapes)]
    for count in range(calls):
        rows, columns = sizes[count % shapes]
        x = values[count % 1000 :][: rows * columns].reshape(rows, columns)
        name = ("sum", "max", "var")[count % shapes % 3]
        actual = getattr(jw, name)(jw.put(x) if count % 7 == 0 else x, 1)
        assert_close(actual, in_float64(name, x, 1), atol=1e-4)
    return calls


def footprint():
    """The host's resident bytes (on Linux), the bytes of wgpu's buffers, and its objects."""
    handed_over.clear()
    gc.collect()
    jw.sum(np.ones(1, np.float32)).block_until_ready()  # JAX drops host memory in its next call.
    connection()
    status = Path("/proc/self/statm")
    host = int(status.read_text().split()[1]) * 4096 if status.exists() else 0
    objects = wgpu.diagnostics.object_counts.get_dict()["total"]["count"]
    return np.array([host, buffer_bytes(), objects])


def assert_flat(label, warm_up, run):
    """JAX's caches and our pools fill in the warm-up. The first half then settles the heap."""
    warm_up()
    (calls, middle), (more, end) = ((run(), footprint()) for _ in range(2))
    host, device, objects = end - middle
    print(
        f"{label}: {calls + more:,} calls. The second half added {host / MIB:.1f} MiB on the host, "
        f"{device / MIB:.1f} MiB of buffers and {objects} objects, to reach "
        f"{end[0] / MIB:.0f} MiB, {end[1] / MIB:.0f} MiB and {end[2]}."
    )
    assert host < 64 * MIB and device < 64 * MIB and objects < 1500


if __name__ == "__main__":
    seconds, calls, shapes = map(int, sys.argv[1:])
    assert_flat("threads", lambda: from_many_threads(0), lambda: from_many_threads(seconds / 2))
    assert_flat(
        "shapes",
        lambda: of_changing_shapes(shapes, shapes),
        lambda: of_changing_shapes(calls // 2, shapes),
    )
