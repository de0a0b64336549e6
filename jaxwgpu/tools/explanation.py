"""What `explain` finds, and how it reads."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jaxwgpu.errors import format_bytes
from jaxwgpu.ir.graph import sweeps
from jaxwgpu.ir.nodes import Axis, Kernel
from jaxwgpu.schedule.plan import Plan
from jaxwgpu.wgsl.emit import Shader

# A many-core CPU does about this many of our instructions while one byte crosses the bus...
INSTRUCTIONS_PER_BYTE = 16
# ...and a callback's fixed cost would move about this many bytes.
CALLBACK_BYTES = 2**21


class Run(NamedTuple):
    plan: Plan
    dispatches: list[list[Shader]]
    """For each kernel."""
    pieces: int


@dataclass
class Region:
    """One callback."""

    title: str
    repeats: int
    operands: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0
    runs: list[Run] = field(default_factory=list)
    """One, unless the call is streamed."""
    refusal: str | None = None

    @property
    def advice(self) -> str | None:
        work = sum(s.work * run.pieces for run in self.runs for own in run.dispatches for s in own)
        moved = self.bytes_uploaded + self.bytes_downloaded
        if self.refusal:
            return f"This call would be refused: {self.refusal}"
        if work >= INSTRUCTIONS_PER_BYTE * (moved + CALLBACK_BYTES):
            return None
        if moved < CALLBACK_BYTES:
            return "XLA will probably be faster: this is too little work to pay for a callback."
        remedy = " `put` operands that are used again." if self.bytes_uploaded > moved / 3 else ""
        return f"XLA will probably be faster: this moves much data for its work.{remedy}"


class Leftover(NamedTuple):
    """An equation that stays in XLA."""

    reason: str
    primitive: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """Print it. Its counts take a `scan` in full, a `while` loop once, and every branch."""

    _title: str
    _regions: list[Region] = field(default_factory=list)
    _leftovers: Counter[Leftover] = field(default_factory=Counter)
    _shows_wgsl: bool = False

    @property
    def callbacks(self) -> int:
        return sum(region.repeats for region in self._regions)

    @property
    def bytes_uploaded(self) -> int:
        return sum(region.repeats * region.bytes_uploaded for region in self._regions)

    @property
    def bytes_downloaded(self) -> int:
        return sum(region.repeats * region.bytes_downloaded for region in self._regions)

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield self._title
        yield f"{_counted(self.callbacks, 'callback')}: {_traffic(self)}"
        for number, region in enumerate(self._regions, 1):
            yield f"\nRegion {number}: {region.title}"
            yield from (f"  {line}".rstrip() for line in _region_lines(region, self._shows_wgsl))
        if self._leftovers:
            yield "\nIn XLA:"
        for reason in dict.fromkeys(leftover.reason for leftover in self._leftovers):
            counts = {
                own.primitive: n for own, n in self._leftovers.items() if own.reason == reason
            }
            yield f"  {_listed(counts)}: {reason}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def _listed(counts: dict[str, int]) -> str:
    return (
        ", ".join(name if n == 1 else f"{name} (x{n})" for name, n in counts.items()) or "nothing"
    )


def _traffic(of: Region | Explanation) -> str:
    return f"{format_bytes(of.bytes_uploaded)} up, {format_bytes(of.bytes_downloaded)} down"


def _region_lines(region: Region, shows_wgsl: bool) -> Iterator[str]:
    if not region.refusal:
        yield f"takes {_listed(Counter(region.operands))}"
        yield f"gives {_listed(Counter(region.results))}"
        yield _traffic(region)
    is_whole = [run.pieces for run in region.runs] == [1]
    for plan, dispatches, pieces in region.runs:
        how = "whole," if is_whole else f"streamed, {_counted(pieces, 'piece')}"
        yield f"{how} in {format_bytes(plan.program.nbytes)} of GPU memory:"
        kernels = zip(plan.program.kernels, plan.tilings, dispatches, strict=True)
        for number, (kernel, tiling, shaders) in enumerate(kernels, 1):
            in_slices = f", {_counted(len(shaders), 'dispatch')}" if shaders[1:] else ""
            yield f"  kernel {number}: {_summary(kernel)}{in_slices}"
            yield f"    tiling {tiling}"
            if shows_wgsl:
                yield from (f"    {line}" for line in ["", *shaders[0].source.splitlines(), ""])
    if region.advice:
        yield region.advice


def _sizes(axes: Sequence[Axis], noun: str) -> str:
    return f"{' x '.join(f'{axis.size:,}' for axis in axes)} {noun}s" if axes else f"1 {noun}"


def _summary(kernel: Kernel) -> str:
    if not kernel.columns:
        return f"map of {_sizes(kernel.rows, 'element')}"
    passes = (Counter(reduce.monoid.name for reduce in own.values()) for own in sweeps(kernel))
    parts = f", in {_counted(kernel.parts.axis.size, 'part')}" if kernel.parts else ""
    return (
        f"{', then '.join(map(_listed, passes))} over {_sizes(kernel.columns, 'column')} "
        f"for {_sizes(kernel.rows, 'row')}{parts}"
    )
