"""Time jaxwgpu."""

import dataclasses
import statistics
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import jaxwgpu as jw
from jaxwgpu.frontend.options import current_options
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.yardsticks import bare_round_trip
from jaxwgpu.tools.bench.measure import Call, Library, adopted, compiled
from jaxwgpu.tools.bench.timing import median, stopwatch, warm

OURS = "jaxwgpu"
SMALL_CALL_ELEMENTS = 1000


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
        kernel_seconds=lambda call: _kernel_seconds(call, busy),
        keep_busy=lambda _: busy(),
        adopt=adopted,
        threads=4,
    )


def _kernel_seconds(call: Call, busy: Callable[[], object]) -> float:
    finish = stopwatch(lambda: jax.block_until_ready(call()))
    seconds = finish()

    def kernel() -> float:
        # A large download idles the GPU's cores, so work outweighs it.
        warm(busy, 3 * seconds)
        with jw.profile() as counted:
            finish()
        return counted.device_seconds

    return median(kernel)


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
