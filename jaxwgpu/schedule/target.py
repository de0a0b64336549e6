"""A device as the scheduler and the cost model see it: what it allows, and how fast it is."""

from dataclasses import dataclass
from typing import NamedTuple

# Positions are 32-bit, and a kernel may compute one a little past the end.
MAX_POSITIONS = 2**31
# Mesa's software adapters silently stop a thread's loops after this many iterations in all.
SOFTWARE_ITERATIONS = 65_535


class Speeds(NamedTuple):
    """How fast a GPU is. They size submits and choose routes, but never a tiling."""

    round_trip: float
    """The seconds to submit a little work, wait for it, and read a word."""
    dispatch: float
    """The seconds for one more kernel that does next to nothing."""
    arithmetic: float
    """The instructions in a second, as `schedule/cost.py` counts them."""
    products: float
    """The same, in a matrix product."""
    exchanges: float
    """The same, where threads wait for each other: at barriers, or for atomics."""
    memory: float
    """The bytes in a second, as are the next two."""
    upload: float
    download: float


# These stand in until a device is measured. The first are those of a weak integrated GPU.
SLOW_GPU = Speeds(6e-4, 2e-5, 1.5e11, 1.5e11, 1.5e11, 2.5e10, 1e10, 6e9)
SOFTWARE = Speeds(2e-4, 1e-4, 1e10, 1e10, 1e9, 1e10, 8e9, 6e9)


@dataclass(frozen=True)
class Target:
    """One device. The default limits are those that WebGPU guarantees everywhere."""

    binding_bytes: int = 128 * 2**20
    bindings: int = 8
    threads: int = 256
    workgroup_bytes: int = 16 * 2**10
    grid_side: int = 65535
    submit_seconds: float = 0.05
    """How long a submit should take. macOS may kill one after a few tenths of a second."""
    software: bool = False
    """Whether a CPU runs the kernels, which makes barriers costly and parallelism scarce."""
    compiles_slowly: bool = False
    """Whether its compiler takes seconds over a few thousand statements, so few are unrolled."""
    registers: int = 64
    """How many of a thread's may hold the sums of a product."""
    scratch_bytes: int = 32 * 2**20
    """What a call may spend on storing arrays over pairs, so as not to compute them again."""
    table_bytes: int = 2**64
    """How large an array may be for its rows to be looked up, where they could be streamed."""
    byte_cost: int = 10
    """The instructions that it runs in the time that it takes to read or write a byte."""
    dispatch_cost: int = 10**8
    """The instructions that it runs in the pause between two kernels."""
    speeds: Speeds = SLOW_GPU

    @property
    def table_budget(self) -> int:
        return min(self.table_bytes, self.binding_bytes)

    @property
    def scratch_budget(self) -> int:
        return min(self.scratch_bytes, self.binding_bytes // 4)
