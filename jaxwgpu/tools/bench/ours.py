"""Time jaxwgpu."""

import dataclasses
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import jaxwgpu as jw
from jaxwgpu.frontend.options import current_options
from jaxwgpu.runtime.baselines import bare_round_trip, repeating
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.tools.bench.measure import Call, Library, adopted, compiled
from jaxwgpu.tools.bench.timing import median, stopwatch

OURS = "jaxwgpu"
SMALL_CALL_ELEMENTS = 1000
_MIN_QUEUE_SECONDS = 0.01
_MAX_QUEUED = 200


def library(busy: Callable[[], object]) -> Library:
    """`busy` gives the GPU work, to keep its clock up."""
    chosen = dataclasses.asdict(current_options())

    def with_options(work: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Options belong to a thread."""

        def run(subject: object) -> Any:
            with jw.options(**chosen):
                return work(subject)

        return run

    return Library(
        version="",
        compile=with_options(lambda case: compiled(case.in_jaxwgpu(), case)),
        upload=with_options(jw.put),
        fetch=np.asarray,
        kernel_seconds=lambda call: _kernel_seconds(call, open_device(chosen["adapter"])),
        keep_busy=lambda _: busy(),
        adopt=adopted,
        threads=4,
        compiles_for_host=True,
    )


def _kernel_seconds(call: Call, device: Device) -> float:
    def kernel(times: int) -> float:
        with repeating(device, times), jw.profile() as counted:
            jax.block_until_ready(call())
        return counted.device_seconds / times

    # A large download idles the GPU's cores, so their work is made as long, to keep the clock up.
    started, once = time.perf_counter(), kernel(1)
    seconds = max(time.perf_counter() - started, _MIN_QUEUE_SECONDS)
    times = min(math.ceil(seconds / max(once, 1e-9)), 2 if device.target.software else _MAX_QUEUED)
    return median(lambda: kernel(times))


def time_small_call(device: Device) -> dict[str, float]:
    """A jitted sum beside a bare round trip, in turns, so that both meet the same noise."""
    data = np.random.default_rng(0).random(SMALL_CALL_ELEMENTS, np.float32)
    x, jitted = jax.device_put(data), jax.jit(jw.sum)
    np.testing.assert_allclose(jitted(x), data.sum(dtype=np.float64), rtol=1e-5)
    with bare_round_trip(device, data) as bare:
        measures = {"call": stopwatch(lambda: jitted(x).block_until_ready()), "bare": bare}
        rounds = [
            {name: median(measure, 0.05) for name, measure in measures.items()} for _ in range(9)
        ]
    return {name: statistics.median(figures[name] for figures in rounds) for name in measures}
