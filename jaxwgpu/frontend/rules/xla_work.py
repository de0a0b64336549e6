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
    "scatter": 0.7,
    "sort": 15.0,
    "prefix": 1.6,
    "window": 0.4,
    "grouped term": 3.0,
    "fft": 0.25,
    "factorisation": 0.04,
    "matrix element": 1.0,
    "small matrix": 60.0,
    "threefry": 11.0,
    "byte in cache": 0.16,
    "byte in memory": 0.5,
    "byte of an operand": 0.04,
    "byte copied": 0.1,
}
# XLA wakes another core for each so many nanoseconds of work, and n cores do the work of n to this.
GRAIN, SCALING = 110_000, 0.8


class CpuSpeeds(NamedTuple):
    """What XLA does in a second on a CPU."""

    one_core: float
    """Hyperbolic tangents, in a loop of steps too small to share."""
    arithmetic: float
    """Terms of a sum of Gaussians. This and the rest are on all its cores."""
    products: float
    """The floating-point operations of a matrix product."""
    memory: float
    """Bytes read."""


# The Xeon's, as if it had one core.
XEON = CpuSpeeds(2.1e9, 1.7e9, 1.1e11, 1.6e10)


class Cpu(NamedTuple):
    """The cores that XLA has, and their speeds if those are measured."""

    cores: int
    speeds: CpuSpeeds | None = None

    def slowdown(self, kind: str, busy: float) -> float:
        """How many times as long as the Xeon it takes over some work, with `busy` of its cores."""
        if not self.speeds:
            return 1.0
        probe = "products" if kind == "product" else "memory" if "byte" in kind else "arithmetic"
        together = getattr(XEON, probe) * self.cores**SCALING / getattr(self.speeds, probe)
        share = math.log(busy, self.cores) if self.cores > 1 else 1
        return (XEON.one_core / self.speeds.one_core) ** (1 - share) * together**share


class Work(NamedTuple):
    """Some elements of one of the kinds in `NANOSECONDS`."""

    kind: str
    elements: float
    most_cores: float = math.inf
    repeats: int = 1

    def seconds(self, cpu: Cpu | None = None) -> float:
        """Its time on a CPU, or else on one of the Xeon's cores."""
        cpu = cpu or Cpu(1)
        alone = self.elements * NANOSECONDS[self.kind]
        busy = min(cpu.cores, self.most_cores, 1 + alone / GRAIN)
        return self.repeats * alone * cpu.slowdown(self.kind, busy) / busy**SCALING / 1e9
