"""All that the scheduler knows about a device."""

from dataclasses import dataclass

# Positions are 32-bit, and a kernel may compute one a little past the end.
MAX_POSITIONS = 2**31
# Mesa's software adapters silently stop a thread's loops after this many iterations in all.
SOFTWARE_ITERATIONS = 65_535


@dataclass(frozen=True)
class Limits:
    """The defaults are what WebGPU guarantees everywhere."""

    binding_bytes: int = 128 * 2**20
    bindings: int = 8
    threads: int = 256
    workgroup_bytes: int = 16 * 2**10
    grid_side: int = 65535
    submit_work: int = 2**35
    """The instructions in one submit, over all its threads. A slow integrated GPU takes a fifth
    of a second for this many, and Windows resets a GPU that takes two seconds."""
    software: bool = False
    """Whether a CPU runs the kernels, which makes barriers dear and parallelism scarce."""
    compiles_slowly: bool = False
    """Whether its compiler takes seconds over a few thousand statements, so few are unrolled."""
    registers: int = 64
    """How many of a thread's may hold the sums of a product."""
    scratch_bytes: int = 32 * 2**20
    """What a call may spend on storing arrays over pairs, so as not to compute them again."""

    @property
    def scratch_budget(self) -> int:
        return min(self.scratch_bytes, self.binding_bytes // 4)
