"""Time jaxwgpu."""

import functools
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy as np

import jaxwgpu as jw
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.yardsticks import bare_round_trip
from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.timing import median, stopwatch, warm

SMALL_CALL_ELEMENTS = 1000


def time_cases(cases: Sequence[Case], busy: Callable[[], object]) -> Iterator[dict[str, Any]]:
    """Each case's figures. `busy` gives the GPU work, to keep its clock up."""
    placed: dict[int, tuple[np.ndarray, jax.Array, jax.Array]] = {}
    for case in cases:
        inputs = case.inputs()
        placed = {id(x): placed.get(id(x)) or (x, jax.device_put(x), jw.put(x)) for x in inputs}
        _, on_host, resident = zip(*(placed[id(x)] for x in inputs), strict=True)
        yield _time_case(case, on_host, resident, busy)


def _time_case(
    case: Case,
    on_host: Sequence[jax.Array],
    resident: Sequence[jax.Array],
    busy: Callable[[], object],
) -> dict[str, Any]:
    function = getattr(jw, case.op)
    jitted = jax.jit(functools.partial(function, **case.keywords))

    def call(inputs: Sequence[jax.Array]) -> list[np.ndarray]:
        return [np.asarray(result) for result in jax.tree.leaves(jitted(*inputs))]

    def kernel() -> float:
        busy()
        with jw.profile() as counted:
            call(resident)
        return counted.device_seconds

    sample = case.sample(call(resident))
    warm(busy, 0.1)
    figures = {"sample": sample, "kernel": median(kernel)}
    if case.is_kernel_only:
        return figures
    return figures | {
        "resident": median(stopwatch(lambda: call(resident))),
        "host": median(stopwatch(lambda: call(on_host))),
    }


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
