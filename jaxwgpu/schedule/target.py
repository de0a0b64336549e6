"""A device as the scheduler and the cost model see it: what it allows, and how fast it is."""

from dataclasses import dataclass

# Positions are 32-bit, and a kernel may compute one a little past the end.
MAX_POSITIONS = 2**31
# Mesa's software adapters silently stop a thread's loops after this many iterations in all.
SOFTWARE_ITERATIONS = 65_535


@dataclass(frozen=True)
class Speeds:
    """How fast a kind of adapter is taken to be."""

    kind: str
    call: float
    """The seconds for a callback that does nothing."""
    dispatch: float
    """The seconds to encode one, which the GPU overlaps with running the last."""
    buffer: float
    """The seconds to lease one, or to wrap it as a result."""
    transfer: float
    """The seconds to move one array, however small."""
    look: float
    """The seconds to wait for the GPU, and read a flag."""
    instructions: float
    """In a second, as `schedule/cost.py` counts them..."""
    threads: int
    """...if this many share them."""
    memory: float
    """The bytes in a second, as are the next two."""
    upload: float
    download: float


# Only the first are measured, on an H100. A laptop's have a tenth to a thirtieth of its arithmetic,
# share the CPU's memory, and copy to it with fewer cores. Their drivers wake later, to save power.
_INTEGRATED = Speeds("integrated", 8e-4, 2e-5, 7e-6, 3e-5, 6e-4, 1e12, 2**12, 5e10, 1e10, 6e9)
SPEEDS = {
    "discrete": Speeds("discrete", 4e-4, 9e-6, 7e-6, 3e-5, 4e-4, 2e13, 2**16, 2.5e12, 3e10, 2e10),
    "integrated": _INTEGRATED,
    "other": _INTEGRATED,
    "software": Speeds("software", 5e-4, 1e-4, 7e-6, 3e-5, 2e-4, 3e9, 1, 2e9, 8e9, 6e9),
}


@dataclass(frozen=True)
class Target:
    """One device. The default limits are those that WebGPU guarantees everywhere."""

    binding_bytes: int = 128 * 2**20
    bindings: int = 8
    threads: int = 256
    workgroup_bytes: int = 16 * 2**10
    grid_side: int = 65535
    submit_work: int = 2**35
    """The instructions in one submit, over all its threads. A slow integrated GPU takes a fifth
    of a second for this many, and Windows resets a GPU that takes two seconds."""
    software: bool = False
    """Whether a CPU runs the kernels, which makes barriers costly and parallelism scarce."""
    compiles_slowly: bool = False
    """Whether its compiler takes seconds over a few thousand statements, so few are unrolled."""
    registers: int = 64
    """How many of a thread's may hold the sums of a product."""
    scratch_bytes: int = 32 * 2**20
    """What a call may spend on storing arrays over pairs, so as not to compute them again."""
    byte_cost: int = 10
    """The instructions that it runs in the time that it takes to read or write a byte."""
    dispatch_cost: int = 10**8
    """The instructions that it runs in the pause between two kernels."""
    speeds: Speeds = SPEEDS["discrete"]

    @property
    def scratch_budget(self) -> int:
        return min(self.scratch_bytes, self.binding_bytes // 4)
