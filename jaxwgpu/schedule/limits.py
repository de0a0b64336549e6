"""All that the scheduler knows about a device."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The defaults are what WebGPU guarantees everywhere."""

    binding_bytes: int = 128 * 2**20
    bindings: int = 8
    threads: int = 256
    workgroup_bytes: int = 16 * 2**10
    grid_side: int = 65535
    software: bool = False
    """Whether a CPU runs the kernels, which makes barriers dear and parallelism scarce."""
