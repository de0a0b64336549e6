"""The scheduler's entry point: from a computation to a program with a tiling for each kernel."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from jaxwgpu.ir.nodes import Kernel, Program
from jaxwgpu.ir.tensors import Computation
from jaxwgpu.ir.text import buffers_text, kernel_text
from jaxwgpu.ir.verify import verify
from jaxwgpu.schedule.cut import cut
from jaxwgpu.schedule.layout import coalesce
from jaxwgpu.schedule.limits import Limits
from jaxwgpu.schedule.merge import merge_siblings
from jaxwgpu.schedule.pack import pack_operands
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.split import split
from jaxwgpu.schedule.tiling import Tiling, choose_part_length, choose_tiling


@dataclass(frozen=True)
class Plan:
    program: Program
    tilings: tuple[Tiling, ...]

    def __str__(self) -> str:
        kernels = zip(self.program.kernels, self.tilings, strict=True)
        blocks = [f"{kernel_text(kernel)}\n  tiling {tiling}" for kernel, tiling in kernels]
        return "\n".join([buffers_text(self.program), *blocks])


def schedule(computation: Computation, limits: Limits) -> Plan:
    program = cut(computation)
    buffers = Buffers(program.buffers)
    tiled = [
        pair
        for kernel in merge_siblings(program.kernels, limits)
        for pair in _tile(kernel, buffers, limits)
    ]
    program = replace(program, buffers=tuple(buffers), kernels=tuple(kernel for kernel, _ in tiled))
    verify(program)
    return Plan(program, tuple(tiling for _, tiling in tiled))


def _tile(kernel: Kernel, buffers: Buffers, limits: Limits) -> Iterator[tuple[Kernel, Tiling]]:
    kernel = coalesce(kernel, buffers)
    tiling = choose_tiling(kernel, buffers, limits)
    length = choose_part_length(kernel, tiling, limits)
    rest: list[Kernel] = []
    if length is not None:
        kernel, rest = split(kernel, length, buffers, rows_fastest=tiling.rows_fastest)
    copies, kernel = pack_operands(kernel, buffers, limits)
    for copy in copies:
        yield from _tile(copy, buffers, limits)
    yield kernel, tiling
    for later in rest:
        yield from _tile(later, buffers, limits)
