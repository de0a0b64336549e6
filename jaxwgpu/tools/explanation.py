"""What `explain` finds, and how it reads."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jaxwgpu.errors import format_bytes
from jaxwgpu.ir.flow import Branch, Repeat, Steps, While, nested
from jaxwgpu.ir.graph import sweeps
from jaxwgpu.ir.nodes import Axis, Kernel, Prefix, Reduce, Sort, extent
from jaxwgpu.ir.plan import Dispatch, Plan
from jaxwgpu.tools.display.html import render
from jaxwgpu.tools.display.text import counted
from jaxwgpu.wgsl.emit import Shader

# A many-core CPU does about this many of our instructions while one byte crosses the bus...
INSTRUCTIONS_PER_BYTE = 16
# ...and a callback's fixed cost would move about this many bytes.
CALLBACK_BYTES = 2**21


class KernelNote(NamedTuple):
    summary: str
    tiling: str
    source: str


class Run(NamedTuple):
    plan: Plan
    dispatches: list[list[Shader]]
    """For each kernel."""
    pieces: int

    @property
    def work(self) -> int:
        times = (
            extent(loops) for own, loops in nested(self.plan.steps) if isinstance(own, Dispatch)
        )
        pairs = zip(times, self.dispatches, strict=True)
        return self.pieces * sum(n * shader.work for n, shaders in pairs for shader in shaders)

    @property
    def kernels(self) -> list[KernelNote]:
        found = zip(_with_places(self.plan.steps), self.dispatches, strict=True)
        return [
            KernelNote(
                _summary(own.kernel) + _in_slices(shaders) + where,
                str(own.tiling),
                shaders[0].source,
            )
            for (own, where), shaders in found
        ]


@dataclass
class Region:
    """One callback."""

    title: str
    repeats: int
    operands: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0
    bytes_shared: int = 0
    """Uploaded once for all the steps of its loop."""
    runs: list[Run] = field(default_factory=list)
    """One, unless the call is streamed."""
    refusal: str | None = None

    def heading(self, run: Run) -> str:
        is_whole = [own.pieces for own in self.runs] == [1]
        how = "whole," if is_whole else f"streamed, {counted(run.pieces, 'piece')}"
        return f"{how} in {format_bytes(run.plan.nbytes)} of GPU memory"

    @property
    def advice(self) -> str | None:
        work = sum(run.work for run in self.runs)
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
    """Print or display it. Counts take a `scan` in full, a `while` once, and every branch."""

    _function: str
    _where: str
    _regions: list[Region] = field(default_factory=list)
    _leftovers: Counter[Leftover] = field(default_factory=Counter)
    _shows_wgsl: bool = False

    @property
    def callbacks(self) -> int:
        return sum(region.repeats for region in self._regions)

    @property
    def bytes_uploaded(self) -> int:
        return sum(own.repeats * own.bytes_uploaded + own.bytes_shared for own in self._regions)

    @property
    def bytes_downloaded(self) -> int:
        return sum(region.repeats * region.bytes_downloaded for region in self._regions)

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return render(
            "explain.html",
            function=self._function,
            where=self._where,
            totals=self,
            regions=self._regions,
            in_xla=self._in_xla(),
            shows_wgsl=self._shows_wgsl,
            tally=Counter,
        )

    def _in_xla(self) -> dict[str, str]:
        """Each reason, with the primitives that it keeps there."""
        found: dict[str, dict[str, int]] = {}
        for (reason, primitive), count in self._leftovers.items():
            found.setdefault(reason, {})[primitive] = count
        return {reason: _listed(counts) for reason, counts in found.items()}

    def _lines(self) -> Iterator[str]:
        yield f"{self._function} on {self._where}"
        yield f"{counted(self.callbacks, 'callback')}: {_traffic(self)}"
        for number, region in enumerate(self._regions, 1):
            yield f"\nRegion {number}: {region.title}"
            yield from (f"  {line}".rstrip() for line in _region_lines(region, self._shows_wgsl))
        if self._leftovers:
            yield "\nIn XLA:"
        yield from (f"  {listed}: {reason}" for reason, listed in self._in_xla().items())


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
        shared = f", and {format_bytes(region.bytes_shared)} up once for its loop"
        yield _traffic(region) + shared * bool(region.bytes_shared)
    for run in region.runs:
        yield f"{region.heading(run)}:"
        for number, kernel in enumerate(run.kernels, 1):
            yield f"  kernel {number}: {kernel.summary}"
            yield f"    tiling {kernel.tiling}"
            if shows_wgsl:
                yield from (f"    {line}" for line in ["", *kernel.source.splitlines(), ""])
    if region.advice:
        yield region.advice


def _with_places(steps: Steps, where: str = "") -> Iterator[tuple[Dispatch, str]]:
    """Each dispatch, with words for the loops and branches around it."""
    for step in steps:
        if isinstance(step, Dispatch):
            yield step, where
        elif isinstance(step, Repeat):
            yield from _with_places(step.steps, f", {counted(step.counter.size, 'time')}{where}")
        elif isinstance(step, While):
            yield from _with_places(step.steps, f", in a while{where}")
        elif isinstance(step, Branch):
            for number, arm in enumerate(step.arms):
                yield from _with_places(arm, f", in branch {number}{where}")


def _in_slices(shaders: Sequence[Shader]) -> str:
    return f", {counted(len(shaders), 'dispatch')}" if shaders[1:] else ""


def _sizes(axes: Sequence[Axis], noun: str) -> str:
    return f"{' x '.join(f'{axis.size:,}' for axis in axes)} {noun}s" if axes else f"1 {noun}"


def _name(reduce: Reduce) -> str:
    if isinstance(reduce, Sort):
        return "sort"
    return "running " * isinstance(reduce, Prefix) + reduce.monoid.name


def _summary(kernel: Kernel) -> str:
    if not kernel.columns:
        return f"map of {_sizes(kernel.rows, 'element')}"
    passes = (Counter(map(_name, own.values())) for own in sweeps(kernel))
    parts = f", in {counted(kernel.parts.axis.size, 'part')}" if kernel.parts else ""
    parts += f", into {kernel.by_key.axis.size:,} groups" if kernel.by_key else ""
    return (
        f"{', then '.join(map(_listed, passes))} over {_sizes(kernel.columns, 'column')} "
        f"for {_sizes(kernel.rows, 'row')}{parts}"
    )
