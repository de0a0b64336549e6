"""Time jaxwgpu."""

import functools
import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy as np

import jaxwgpu as jw
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.yardsticks import bare_round_trip
from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.timing import CLOCK_SECONDS, median, stopwatch, warm

SMALL_CALL_ELEMENTS = 1000


def time_cases(cases: Sequence[Case], busy: Callable[[], object]) -> Iterator[dict[str, Any]]:
    """Each case's figures. `busy` gives the GPU work, to keep its clock up."""
    for _, group in itertools.groupby(cases, lambda case: (case.dtype, case.shapes)):
        yield from _time_on_one_input(list(group), busy)


def _time_on_one_input(
    cases: Sequence[Case], busy: Callable[[], object]
) -> Iterator[dict[str, Any]]:
    """Compiling and uploading leave the GPU idle, so they come before and after its timings."""
    on_host = [jax.device_put(x) for x in cases[0].inputs()]
    resident = [jw.put(x) for x in cases[0].inputs()]
    calls = [_jitted(case) for case in cases]
    samples = [case.sample(call(*resident)) for case, call in zip(cases, calls, strict=True)]
    warm(busy, CLOCK_SECONDS)
    timed = [_time_resident(functools.partial(call, *resident), busy) for call in calls]
    for case, call, sample, figures in zip(cases, calls, samples, timed, strict=True):
        if case.is_kernel_only:
            del figures["resident"]
        else:
            figures["host"] = median(stopwatch(functools.partial(call, *on_host)))
        yield figures | {"sample": sample}


def _jitted(case: Case) -> Callable[..., list[np.ndarray]]:
    function = jax.jit(case.in_jaxwgpu())
    return lambda *inputs: [np.asarray(result) for result in jax.tree.leaves(function(*inputs))]


def _time_resident(call: Callable[[], object], busy: Callable[[], object]) -> dict[str, float]:
    seconds = stopwatch(call)()

    def kernel() -> float:
        # A large download idles the GPU's cores, so work outweighs it.
        warm(busy, 3 * seconds)
        with jw.profile() as counted:
            call()
        return counted.device_seconds

    return {"kernel": median(kernel), "resident": median(stopwatch(call))}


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
