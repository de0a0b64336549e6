"""How every library is timed."""

import statistics
import time
from collections.abc import Callable

SECONDS_PER_FIGURE = 0.08
# Calls that take this long in two goes are steady enough without a third.
SLOW_SECONDS = 0.4
# One call this long is figure enough, if it compiled nothing.
LONG_SECONDS = 1.0
# An H100 that has idled for two seconds takes about one of work to raise its clock.
CLOCK_SECONDS = 1.0

# With its head start, a queue stays under the 32 calls at which XLA makes the host wait.
_MAX_QUEUED = 24
_QUEUE_SECONDS = 0.03


def median(measure: Callable[[], float], seconds: float = SECONDS_PER_FIGURE) -> float:
    """The median of what `measure` returns, over at least `seconds` and a few repeats."""
    started, samples = time.perf_counter(), [measure(), measure()]
    while time.perf_counter() - started < (SLOW_SECONDS if len(samples) < 3 else seconds):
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


def warm_after(idle_seconds: float, call: Callable[[], object]) -> None:
    warm(call, min(CLOCK_SECONDS, idle_seconds / 2))


def queued_seconds(run: Callable[[int], object]) -> float:
    """What one more call adds to a queue, where `run(n)` queues `n` calls and waits for them.

    The difference of two queues drops the latency of starting and of waiting, which can be several
    times a kernel's time. If `run` keeps the GPU busy while the host fills the queue, it drops the
    cost of launching too. What remains is the GPU's own pause of microseconds between kernels.
    """
    short = stopwatch(lambda: run(1))
    short()  # tinygrad compiles on a function's second call.
    each = (stopwatch(lambda: run(3))() - short()) / 2
    if each > _QUEUE_SECONDS:
        return each
    extra = max(1, round(_QUEUE_SECONDS / max(each, _QUEUE_SECONDS / _MAX_QUEUED)))
    long = stopwatch(lambda: run(1 + extra))
    added = median(lambda: long() - short())
    # Only noise around very short kernels can make the longer queue the quicker.
    return (added if added > 0 else long()) / extra
