"""The scheduler's entry point: from a computation to a program with a tiling for each kernel."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from jaxwgpu.errors import TooLargeError
from jaxwgpu.ir.nodes import Kernel, Program
from jaxwgpu.ir.tensors import Computation
from jaxwgpu.ir.text import buffers_text, kernel_text
from jaxwgpu.ir.verify import verify
from jaxwgpu.schedule.cost import finishes_its_loops, loop_iterations
from jaxwgpu.schedule.cut import cut
from jaxwgpu.schedule.layout import coalesce
from jaxwgpu.schedule.limits import SOFTWARE_ITERATIONS, Limits
from jaxwgpu.schedule.merge import merge
from jaxwgpu.schedule.pack import pack_operands
from jaxwgpu.schedule.pairs import rearrange
from jaxwgpu.schedule.scratch import Buffers, reuse_scratch
from jaxwgpu.schedule.split import split
from jaxwgpu.schedule.staging import choose_staging, wants_staging
from jaxwgpu.schedule.tiling import Tiling, choose_parts, choose_tiling


@dataclass(frozen=True)
class Plan:
    program: Program
    tilings: tuple[Tiling, ...]

    def __str__(self) -> str:
        kernels = zip(self.program.kernels, self.tilings, strict=True)
        blocks = [f"{kernel_text(kernel)}\n  tiling {tiling}" for kernel, tiling in kernels]
        return "\n".join([buffers_text(self.program), *blocks])


def schedule(computation: Computation, limits: Limits) -> Plan:
    program = cut(computation, limits)
    buffers = Buffers(program.buffers)
    merged = merge(program, buffers, limits)
    tiled = [pair for kernel in merged for pair in _tile(kernel, buffers, limits)]
    program = replace(program, buffers=tuple(buffers), kernels=tuple(kernel for kernel, _ in tiled))
    verify(program)
    _require_short_loops(program, limits)
    return Plan(reuse_scratch(program), tuple(tiling for _, tiling in tiled))


def _require_short_loops(program: Program, limits: Limits) -> None:
    for kernel in program.kernels:
        if not finishes_its_loops(kernel, limits):
            raise TooLargeError(
                f"The reductions inside one pair of elements take {loop_iterations(kernel):,} "
                "steps, and a software adapter silently stops a thread after about "
                f"{SOFTWARE_ITERATIONS:,}. Use a GPU, fewer features, or fewer such reductions."
            )


def _tile(kernel: Kernel, buffers: Buffers, limits: Limits) -> Iterator[tuple[Kernel, Tiling]]:
    kernel = coalesce(kernel, buffers)
    rest = rearrange(kernel, buffers)
    if rest is None:
        if wants_staging(kernel):
            kernel, tiling, parts = choose_staging(kernel, limits)
        else:
            tiling = choose_tiling(kernel, buffers, limits)
            parts = choose_parts(kernel, tiling, limits)
        if parts:
            kernel, rest = split(kernel, parts, buffers, rows_fastest=tiling.rows_fastest)
        copies, kernel = pack_operands(kernel, buffers, limits)
        for copy in copies:
            yield from _tile(copy, buffers, limits)
        yield kernel, tiling
    for later in rest or []:
        yield from _tile(later, buffers, limits)
