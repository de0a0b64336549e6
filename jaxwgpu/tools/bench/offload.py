"""Time the cost model's choices: each program from tiny to full size, three ways.

Every program has a process. They all compile at once, and then take turns to be timed.
"""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax
import numpy as np
import psutil

import jaxwgpu as jw
from jaxwgpu.tools.bench.measure import adopted
from jaxwgpu.tools.bench.timing import SLOW_SECONDS, stopwatch
from jaxwgpu.tools.bench.whole import PUT_BYTES, agree, sample_of

SCALES = (-0.25, 0, 0.15, 0.3, 0.5, 1)
FEW_CORES = 4
PLACES = ("host", "put")
# The ways take turns of this length, so that a slow moment of the machine's favours none.
_TURN_SECONDS, _ROUNDS = 0.004, 8

Maker = Callable[[float], tuple[Callable[..., Any], Any]]
Point = dict[str, Any]
Call = Callable[[], list[np.ndarray]]


def core_counts() -> list[int]:
    cores = os.cpu_count() or 1
    can_keep_to_few = cores > FEW_CORES and hasattr(psutil.Process, "cpu_affinity")
    return [cores, FEW_CORES] if can_keep_to_few else [cores]


def time_choices(
    makers: Mapping[str, Maker], scales: Sequence[float], cores: int, adapter: int
) -> list[Point]:
    context, names, points = multiprocessing.get_context("spawn"), list(makers), []
    at_once = 2 * (os.cpu_count() or 1)
    for group in (names[k : k + at_once] for k in range(0, len(names), at_once)):
        pools = {
            name: ProcessPoolExecutor(1, context, _start, (k, cores, adapter))
            for k, name in enumerate(group)
        }
        ready = {name: pool.submit(_prepare, makers[name], scales) for name, pool in pools.items()}
        errors = {name: future.exception() for name, future in ready.items()}
        for name, pool in pools.items():
            with pool:
                own = (
                    [{"error": str(errors[name])}] if errors[name] else pool.submit(_time).result()
                )
            points += [{"program": name, "cores": cores} | point for point in own]
    return points


_prepared: dict[float, dict[str, Call]] = {}


def _start(number: int, cores: int, adapter: int) -> None:
    """XLA counts its cores when it starts."""
    if cores < (os.cpu_count() or 1):
        allowed = psutil.Process().cpu_affinity() or []
        psutil.Process().cpu_affinity(np.roll(allowed, -number * cores)[:cores].tolist())
    jax.config.update("jax_platforms", "cpu")
    jw.configure(adapter=adapter, backend="wgpu", fallback="warn")


def _prepare(make: Maker, scales: Sequence[float]) -> None:
    for scale in scales:
        function, arguments = make(scale)
        on_host = jax.tree.map(lambda x: adopted(np.asarray(x)), arguments)
        put = jax.tree.map(lambda x: jw.put(x) if x.nbytes > PUT_BYTES else x, on_host)
        calls = _prepared[scale] = {"jit": _bound(jax.jit(function).lower(*on_host), on_host)}
        for offload in ("always", "auto"):
            with jw.options(offload=offload):
                lowered = jw.fuse(function).lower(*on_host)
            for place, own in zip(PLACES, (on_host, put), strict=True):
                calls[f"{offload} {place}"] = call = _bound(lowered, own)
                if offload == "always":  # It may compile kernels.
                    call()


def _bound(lowered: Any, arguments: Any) -> Call:
    function = lowered.compile()
    return lambda: [np.asarray(x) for x in jax.tree.leaves(function(*arguments))]


def _time() -> list[Point]:
    return [{"scale": scale} | _compare(calls) for scale, calls in _prepared.items()]


def in_turn(ways: Sequence[str], turn: int) -> list[str]:
    """An order in which, over the turns, each of a prime number of ways follows every other.

    XLA reads up to 17% slow straight after the GPU's turn.
    """
    stride = 1 + turn % (len(ways) - 1)
    return [ways[k * stride % len(ways)] for k in range(len(ways))]


def _compare(calls: Mapping[str, Call]) -> Point:
    samples, times, callbacks = {}, {}, {}
    for name, call in calls.items():
        with jw.profile() as counted:
            started, results = time.perf_counter(), call()
            times[name] = [time.perf_counter() - started]
        samples[name], callbacks[name] = sample_of(results), counted.callbacks
    if not all(agree(own, samples["jit"]) for own in samples.values()):
        return {"error": "wrong answer"}
    for turn in range(_ROUNDS):
        for name in in_turn(list(calls), turn):
            own, started = times[name], time.perf_counter()
            is_known = sum(own) > SLOW_SECONDS / 2 and (turn or callbacks[name] == 0)
            while not is_known and time.perf_counter() - started < _TURN_SECONDS:
                own.append(stopwatch(calls[name])())
    seconds = {name: statistics.median(own[1:] or own) for name, own in times.items()}
    return {"seconds": seconds, "callbacks": callbacks}


def ratios(points: Sequence[Point]) -> list[dict[str, Any]]:
    """For each point and place, the default's time over `jit`'s, and over the better choice's."""
    found = []
    for point in (own for own in points if "seconds" in own):
        for place in PLACES:
            jit, auto, always = (
                point["seconds"][k] for k in ("jit", f"auto {place}", f"always {place}")
            )
            facts = {name: point[name] for name in ("program", "scale", "cores")}
            shares = dict(
                over_jit=auto / jit, over_best=auto / min(jit, always), always=always / jit
            )
            found.append(facts | shares | dict(place=place, jit=jit))
    return found
