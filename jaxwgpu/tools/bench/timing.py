"""Stopwatches, and keeping a GPU's clock up while they run."""

import math
import statistics
import time
from collections.abc import Callable
from typing import Any

Call = Callable[[], Any]

_FIGURE_SECONDS = 0.08
# Calls that take this long in two goes are steady enough without a third.
SLOW_SECONDS = 0.4
# One call this long is figure enough.
_LONG_SECONDS = 1.0
# An H100 that has idled for two seconds takes about one of work to raise its clock.
_CLOCK_SECONDS = 1.0

# With its head start, a queue stays under the 32 calls at which XLA makes the host wait.
_MAX_QUEUED = 24
_QUEUE_SECONDS = 0.03


def median(
    measure: Callable[[], float], seconds: float = _FIGURE_SECONDS, fewest: int = 1
) -> float:
    """Returns the median of the seconds that `measure` returns, over a few repeats or more.

    If it is slow, it is called only `fewest` times.
    """
    started, samples = time.perf_counter(), [measure() for _ in range(fewest)]
    if min(samples) > _LONG_SECONDS:
        return statistics.median(samples)
    samples.append(measure())
    while time.perf_counter() - started < (SLOW_SECONDS if len(samples) < 3 else seconds):
        samples.append(measure())
    return statistics.median(samples)


def seconds_of(call: Call) -> float:
    started = time.perf_counter()
    _result = call()  # Freed only after the clock stops.
    return time.perf_counter() - started


def warmer(work: Callable[[Call], object]) -> Callable[[Call], None]:
    """Returns a function that repeats `work` for as long as the GPU may have been idle.

    An idle GPU drops its clock, and only work without gaps convinces the driver to raise it. `work`
    must give it some milliseconds of that. It is passed the call that is about to be timed.
    """
    last_busy = -math.inf

    def warm(call: Call) -> None:
        nonlocal last_busy
        seconds = min(_CLOCK_SECONDS, time.perf_counter() - last_busy)
        work(call)  # It may compile, so it does not count.
        started = time.perf_counter()
        while time.perf_counter() - started < seconds:
            work(call)
        last_busy = time.perf_counter()

    return warm


def queued_seconds(run: Callable[[int], object]) -> float:
    """Returns what one more call adds to a queue. `run(n)` queues `n` calls and waits for them.

    The difference of two queues drops the latency of starting and of waiting, which can be several
    times a kernel's time. If `run` keeps the GPU busy while the host fills the queue, it drops the
    cost of launching too. What remains is the GPU's own pause of microseconds between kernels.
    """

    def queue(length: int) -> float:
        return seconds_of(lambda: run(length))

    queue(1)  # tinygrad compiles on a function's second call.
    each = (queue(3) - queue(1)) / 2
    if each > _QUEUE_SECONDS:
        return each
    extra = max(1, round(_QUEUE_SECONDS / max(each, _QUEUE_SECONDS / _MAX_QUEUED)))
    added = median(lambda: queue(1 + extra) - queue(1))
    # Only noise around very short kernels can make the longer queue the quicker.
    return (added if added > 0 else queue(1 + extra)) / extra
