"""The scheduler's entry point: from a computation to a program with a tiling for each kernel."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from jaxwgpu.errors import TooLargeError
from jaxwgpu.ir.nodes import Kernel, Parts, Program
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
from jaxwgpu.schedule.split import detach, split
from jaxwgpu.schedule.staging import choose_staging, wants_staging
from jaxwgpu.schedule.tiling import Tiling
from jaxwgpu.schedule.tuning import choose_parts, choose_tiling, stores_badly


@dataclass(frozen=True)
class Plan:
    program: Program
    tilings: tuple[Tiling, ...]

    def traffic(self, resident: frozenset[int] = frozenset()) -> tuple[int, int]:
        """The bytes uploaded, and those downloaded."""
        buffers, sent = self.program.buffers, set(self.program.inputs) - resident
        up, down = (sum(buffers[k].nbytes for k in own) for own in (sent, self.program.outputs))
        return up, down

    def __str__(self) -> str:
        kernels = zip(self.program.kernels, self.tilings, strict=True)
        blocks = [f"{kernel_text(kernel)}\n  tiling {tiling}" for kernel, tiling in kernels]
        return "\n".join([buffers_text(self.program), *blocks])


def schedule(computation: Computation, limits: Limits) -> Plan:
    return tile(form_kernels(computation, limits), limits)


def form_kernels(computation: Computation, limits: Limits) -> Program:
    program = cut(computation, limits)
    buffers = Buffers(program.buffers)
    kernels = tuple(merge(program, buffers, limits))
    return replace(program, buffers=tuple(buffers), kernels=kernels)


def tile(program: Program, limits: Limits) -> Plan:
    buffers = Buffers(program.buffers)
    tiled = [pair for kernel in program.kernels for pair in _tile(kernel, buffers, limits)]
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
    pieces = rearrange(kernel, buffers)
    if pieces is None and wants_staging(kernel):
        yield from _run_as(*choose_staging(kernel, limits), buffers, limits)
    elif pieces is None:
        tiling = choose_tiling(kernel, buffers, limits)
        if stores_badly(kernel, tiling, buffers):
            pieces = detach(kernel, buffers)
        else:
            yield from _run_as(
                kernel, tiling, choose_parts(kernel, tiling, limits), buffers, limits
            )
    for piece in pieces or []:
        yield from _tile(piece, buffers, limits)


def _run_as(
    kernel: Kernel, tiling: Tiling, parts: Parts | None, buffers: Buffers, limits: Limits
) -> Iterator[tuple[Kernel, Tiling]]:
    """The kernel, after the copies that it needs and before the kernels that finish its work."""
    rest: list[Kernel] = []
    if parts:
        kernel, rest = split(kernel, parts, buffers, rows_fastest=tiling.rows_fastest)
    copies, kernel = pack_operands(kernel, buffers, limits)
    for copy in copies:
        yield from _tile(copy, buffers, limits)
    yield kernel, tiling
    for later in rest:
        yield from _tile(later, buffers, limits)
