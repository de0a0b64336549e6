"""What `explain` finds, and how it reads."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jaxwgpu.errors import format_bytes
from jaxwgpu.ir.flow import Branch, Repeat, Steps, While
from jaxwgpu.ir.graph import sweeps
from jaxwgpu.ir.nodes import Axis, Kernel, Prefix, Reduce, Sort
from jaxwgpu.ir.plan import Dispatch, Plan
from jaxwgpu.runtime.adapters import Adapter
from jaxwgpu.tools.display.html import render
from jaxwgpu.tools.display.text import counted, format_seconds
from jaxwgpu.wgsl.emit import Shader

_MAX_STORES = 4
# What fits a screen: regions, kernels, reasons for staying in XLA, and the items of any list.
_FEW_REGIONS, _FEW_KERNELS, _FEW_REASONS, _FEW_ITEMS = 2, 4, 6, 5
_SHORTAGE = "short of memory: to run whole it needs {}, and has {}"


class KernelNote(NamedTuple):
    summary: str
    tiling: str
    source: str
    seconds: float
    """For all its runs."""


class Run(NamedTuple):
    plan: Plan
    dispatches: list[list[Shader]]
    """The shaders that each kernel is dispatched as."""
    pieces: int
    """How many pieces of a stream run it, or 0 if it is the call's own plan."""

    @property
    def kernels(self) -> list[KernelNote]:
        notes, placed = [], _with_places(self.plan.steps, "", max(1, self.pieces))
        for (step, where, runs), shaders in zip(placed, self.dispatches, strict=True):
            slices = f", {counted(len(shaders), 'dispatch')}" if shaders[1:] else ""
            summary = _summary(step.kernel) + slices + where
            seconds = runs * sum(shader.seconds for shader in shaders)
            notes.append(KernelNote(summary, str(step.tiling), shaders[0].source, seconds))
        return notes


class Verdict(NamedTuple):
    """Why a region runs where it does, and the seconds that it should take on each side."""

    reason: str
    in_xla: float
    on_gpu: float


class Stored(NamedTuple):
    """The largest array that XLA stores for an equation, and the user's line."""

    nbytes: int
    array: str
    primitive: str
    line: str

    def __str__(self) -> str:
        where = f"{self.primitive}{f' at {self.line}' * bool(self.line)}"
        stored = f"{self.array}, {format_bytes(self.nbytes)}" if self.nbytes else "nothing"
        return f"{where} stores {stored}"


@dataclass
class Region:
    """One callback, or a region that XLA is to run."""

    title: str
    repeats: int
    verdict: Verdict | None
    in_xla: Stored | None = None
    advice: str | None = None
    operands: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0
    bytes_shared: int = 0
    """What is uploaded once, for all the steps of its loop."""
    runs: list[Run] = field(default_factory=list)
    """The call's own plan, and those of any pieces."""
    device_bytes: int = 0
    shortage: tuple[int, int] | None = None
    """If memory is why it is not whole, the bytes that that needs, and those that there are."""
    refusal: str | None = None
    keeps_results: bool = False

    @property
    def seconds(self) -> float:
        """The estimate for all its runs, where it runs."""
        if not self.verdict or self.refusal:
            return 0
        return self.repeats * (self.verdict.in_xla if self.in_xla else self.verdict.on_gpu)

    def heading(self, run: Run) -> str:
        how = "whole," if run.plan.is_whole else "paged,"
        how = f"streamed, {counted(run.pieces, 'piece')}" if run.pieces else how
        return f"{how} in {format_bytes(run.plan.nbytes)} of GPU memory"

    @property
    def choice(self) -> list[str]:
        if not self.verdict or self.refusal:
            return []
        reason, in_xla, on_gpu = self.verdict
        other = f"{format_seconds(on_gpu)} on" if on_gpu < math.inf else "too large for"
        return [
            f"runs {'in XLA' if self.in_xla else 'on the GPU'}: {reason}",
            f"estimated {format_seconds(in_xla)} in XLA, {other} the GPU",
            *([str(self.in_xla)] if self.in_xla else []),
            *([_SHORTAGE.format(*map(format_bytes, self.shortage))] if self.shortage else []),
        ]


@dataclass(frozen=True, repr=False)
class Explanation:
    """The report of `explain`. Counts take a `scan` in full, a `while` once, and every branch."""

    _function: str
    _where: str
    _regions: list[Region]
    _leftovers: dict[str, list[Stored]]
    """The equations that stay in XLA, by the reason that they do."""
    _bytes_fetched: int
    """What XLA reads of the arguments that are only on the GPU."""
    _seconds_between_regions: float
    _is_verbose: bool
    _shows_wgsl: bool
    adapter: Adapter | None
    host_bytes: int
    """An estimate of the most that XLA holds at once, beside the arguments."""

    @property
    def device_bytes(self) -> int:
        """The most that one callback holds on the GPU, with its operands."""
        return max((region.device_bytes for region in self._regions), default=0)

    @property
    def callbacks(self) -> int:
        return sum(region.repeats for region in self._regions if not region.in_xla)

    @property
    def bytes_uploaded(self) -> int:
        shared = sum(region.bytes_shared for region in self._regions)
        return shared + sum(region.repeats * region.bytes_uploaded for region in self._regions)

    @property
    def bytes_downloaded(self) -> int:
        return self._bytes_fetched + sum(x.repeats * x.bytes_downloaded for x in self._regions)

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return render(
            "explain.html",
            function=self._function,
            where=self._where,
            totals=self,
            outline=self._outline(),
            largest=self._largest_kernels(),
            advice=self._advice(),
            is_verbose=self._is_verbose,
            regions=self._regions,
            in_xla=self._in_xla(),
            shows_wgsl=self._shows_wgsl,
            tally=Counter,
        )

    def _in_xla(self) -> dict[str, tuple[str, list[Stored]]]:
        """Each reason, with the primitives that it keeps there, and the lines that store most."""
        most, reasons = None if self._is_verbose else _FEW_ITEMS, self._leftovers.items()
        return {
            reason: (_listed(Counter(x.primitive for x in stores), most), _largest(stores))
            for reason, stores in sorted(reasons, key=lambda item: -max(item[1]).nbytes)
        }

    def _outline(self) -> str:
        """A sentence on where the call runs, and on its time there and in XLA."""
        between, regions = self._seconds_between_regions, self._regions
        in_xla = between + sum(region.seconds for region in regions if region.in_xla)
        if not self.callbacks:
            return "It runs in XLA" + f", in about {format_seconds(in_xla)}" * bool(regions) + "."
        if any(region.refusal for region in regions):
            return "It would be refused."
        total = between + sum(region.seconds for region in regions)
        alone = between + sum(x.repeats * x.verdict.in_xla for x in regions if x.verdict)
        is_split = self._leftovers or any(region.in_xla for region in regions)
        share = f", of which {format_seconds(in_xla)} is XLA's" if is_split else ""
        return (
            f"It runs {'partly ' * bool(is_split)}on the GPU, in about {format_seconds(total)}"
            f"{share}. XLA alone would take about {format_seconds(alone)}."
        )

    def _largest_kernels(self) -> list[str]:
        """A line for each of the few kernels that take longest, with those that are alike."""
        seconds, counts = defaultdict[str, float](float), Counter[str]()
        for region in self._regions:
            for kernel in (kernel for run in region.runs for kernel in run.kernels):
                seconds[kernel.summary] += region.repeats * kernel.seconds
                counts[kernel.summary] += 1
        largest = sorted(seconds, key=lambda summary: -seconds[summary])[:_FEW_KERNELS]
        return [f"{format_seconds(seconds[x]):>9}  {_listed({x: counts[x]})}" for x in largest]

    def _advice(self) -> list[str]:
        regions = sorted(self._regions, key=lambda region: (not region.refusal, -region.seconds))
        return list(dict.fromkeys(x.advice for x in regions if x.advice))[:_FEW_REGIONS]

    def _lines(self) -> Iterator[str]:
        yield f"{self._function} on {self._where}"
        yield self._outline()
        yield f"{counted(self.callbacks, 'callback')}: {_traffic(self)}"
        host, device = format_bytes(self.host_bytes), format_bytes(self.device_bytes)
        yield f"at most {device} on the GPU, and about {host} on the host beside the arguments"
        yield from self._every_region() if self._is_verbose else self._largest_regions()
        if self._leftovers:
            yield "\nIn XLA:"
        reasons = list(self._in_xla().items())
        for reason, (listed, stores) in reasons if self._is_verbose else reasons[:_FEW_REASONS]:
            yield f"  {listed}: {reason}"
            yield from (f"    {store}" for store in (stores if self._is_verbose else stores[:1]))
        if not self._is_verbose:
            yield from (f"\n{advice}" for advice in self._advice())
            yield "\n`verbose=True` shows the rest."

    def _every_region(self) -> Iterator[str]:
        for number, region in enumerate(self._regions, 1):
            yield f"\nRegion {number}: {region.title}"
            yield from (f"  {line}".rstrip() for line in _region_lines(region, self._shows_wgsl))

    def _largest_regions(self) -> Iterator[str]:
        longest = sorted(enumerate(self._regions, 1), key=lambda item: -item[1].seconds)
        for number, region in sorted(longest[:_FEW_REGIONS], key=lambda item: item[0]):
            yield f"\nRegion {number}{f' of {len(longest)}' * bool(longest[1:])}: {region.title}"
            yield from (f"  {line}" for line in region.choice)
            if cut := [run for run in region.runs if run.pieces or not run.plan.is_whole]:
                yield f"  {region.heading(max(cut, key=lambda run: run.pieces))}"
        if kernels := self._largest_kernels():
            yield "\nLargest kernels:"
            yield from kernels


def _largest(stores: Sequence[Stored]) -> list[Stored]:
    by_line = {store.line: store for store in sorted(stores)}
    return sorted(by_line.values(), reverse=True)[:_MAX_STORES]


def _listed(counts: dict[str, int], most: int | None = None) -> str:
    names = [name if n == 1 else f"{name} (x{n})" for name, n in counts.items()]
    rest = f" and {counted(len(names) - most, 'other')}" if most and names[most:] else ""
    return ", ".join(names[:most]) + rest or "nothing"


def _traffic(of: Region | Explanation) -> str:
    return f"{format_bytes(of.bytes_uploaded)} up, {format_bytes(of.bytes_downloaded)} down"


def _region_lines(region: Region, shows_wgsl: bool) -> Iterator[str]:
    yield from region.choice
    if region.runs:
        yield f"takes {_listed(Counter(region.operands))}"
        stay = ", kept on the GPU until read" * region.keeps_results
        yield f"gives {_listed(Counter(region.results))}{stay}"
        shared = f", and {format_bytes(region.bytes_shared)} up once for all its uses"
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


def _with_places(steps: Steps, where: str, runs: int) -> Iterator[tuple[Dispatch, str, int]]:
    """Each dispatch, with words for the loops and branches around it, and how often it runs."""
    for step in steps:
        if isinstance(step, Dispatch):
            yield step, where, runs
        elif isinstance(step, Repeat):
            times = step.counter.size
            yield from _with_places(step.steps, f", {counted(times, 'time')}{where}", runs * times)
        elif isinstance(step, While):
            yield from _with_places(step.steps, f", in a while{where}", runs)
        elif isinstance(step, Branch):
            for number, arm in enumerate(step.arms):
                yield from _with_places(arm, f", in branch {number}{where}", runs)


def _sizes(axes: Sequence[Axis], noun: str) -> str:
    return f"{' x '.join(f'{axis.size:,}' for axis in axes)} {noun}s" if axes else f"1 {noun}"


def _name(reduce: Reduce) -> str:
    if isinstance(reduce, Sort):
        return "sort"
    return "running " * isinstance(reduce, Prefix) + reduce.monoid.name


def _summary(kernel: Kernel) -> str:
    if not kernel.columns:
        return f"map of {_sizes(kernel.rows, 'element')}"
    passes = (Counter(map(_name, sweep.values())) for sweep in sweeps(kernel))
    parts = f", in {counted(kernel.parts.axis.size, 'part')}" if kernel.parts else ""
    parts += f", into {kernel.by_key.axis.size:,} groups" if kernel.by_key else ""
    return (
        f"{', then '.join(map(_listed, passes))} over {_sizes(kernel.columns, 'column')} "
        f"for {_sizes(kernel.rows, 'row')}{parts}"
    )
