"""How every library is timed."""

import statistics
import time
from collections.abc import Callable

SECONDS_PER_FIGURE = 0.15
LEAST_REPEATS = 3
# An idle H100 takes most of a second of work to raise its clock.
CLOCK_SECONDS = 1.5


def median(measure: Callable[[], float], seconds: float = SECONDS_PER_FIGURE) -> float:
    """The median of what `measure` returns, over at least `seconds` and a few repeats."""
    started, samples = time.perf_counter(), []
    while len(samples) < LEAST_REPEATS or time.perf_counter() - started < seconds:
        samples.append(measure())
    return statistics.median(samples)


def stopwatch(call: Callable[[], object]) -> Callable[[], float]:
    def measure() -> float:
        started = time.perf_counter()
        _result = call()  # Freed only after the clock stops.
        return time.perf_counter() - started

    return measure


def warm(call: Callable[[], object], seconds: float) -> None:
    """An idle GPU drops its clock, and then reads up to 70% slow."""
    started = time.perf_counter()
    while time.perf_counter() - started < seconds:
        call()
