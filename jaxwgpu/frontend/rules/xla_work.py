"""The units in which the cost model counts XLA's work on a CPU."""

import math
from typing import NamedTuple

# Nanoseconds of one core, for each element of each kind of work. They are fitted to the
# benchmark's programs and a dozen single operations on a Xeon, at the sizes where a GPU starts to
# pay. They lean low, so that an error costs a missed gain rather than a loss.
NANOSECONDS = {
    "arithmetic": 0.06,
    "vector function": 0.12,
    "scalar function": 7.0,
    "reduction": 0.12,
    "search": 0.3,
    "top_k": 3.3,
    "product": 0.019,
    "gather": 0.7,
    "scatter": 0.5,
    "sort": 15.0,
    "prefix": 1.6,
    "window": 0.4,
    "threefry": 11.0,
    "byte in cache": 0.16,
    "byte in memory": 0.24,
    "byte of an operand": 0.04,
    "byte copied": 0.1,
}
# XLA wakes another core for each so many nanoseconds of work, and n cores do the work of n to this.
GRAIN, SCALING = 110_000, 0.8


class Work(NamedTuple):
    """Some elements of one of the kinds in `NANOSECONDS`."""

    kind: str
    elements: float
    most_cores: float = math.inf
    repeats: int = 1

    def seconds(self, cores: int) -> float:
        alone = self.elements * NANOSECONDS[self.kind]
        busy = min(cores, self.most_cores, 1 + alone / GRAIN)
        return self.repeats * alone / busy**SCALING / 1e9
