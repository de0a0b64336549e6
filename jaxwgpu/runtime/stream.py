"""Take a plan's host steps: move arrays, and stream pieces through the device.

While one piece is uploaded, the one before it runs and is downloaded.
"""

import itertools
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from jaxwgpu.ir.flow import Carries, Counts, Feed, HostStep, Spill, Steps, touched
from jaxwgpu.ir.plan import Dispatch, Plan
from jaxwgpu.runtime.buffers import Span, SpillMemory
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.host import Strided, advise_huge_pages, aligned_bytes
from jaxwgpu.runtime.launch import Launcher
from jaxwgpu.runtime.overlap import Job, advance, overlap
from jaxwgpu.runtime.resident import Resident
from jaxwgpu.schedule.chunk import Corner, Piece, Wave
from jaxwgpu.schedule.target import Target
from jaxwgpu.schedule.windows import Window

_NOTHING = np.empty(0, np.uint8)


def last_needs(plan: Plan) -> dict[int, list[int]]:
    """By the id of a host step, the buffers whose memory on the host may be freed after it."""
    last = {k: step for step in plan.steps if type(step) is not Dispatch for k in touched(step)}
    found: dict[int, list[int]] = {}
    for k in last.keys() - set(plan.outputs):
        found.setdefault(id(last[k]), []).append(k)
    return found


@dataclass
class HostSide:
    """The buffers that one call has on the host, as bytes, and the steps that use them."""

    plan: Plan
    target: Target
    shaders: Mapping[Piece, Steps]
    last_needs: Mapping[int, list[int]]
    connection: Connection
    hosts: dict[int, np.ndarray]
    residents: Mapping[int, Resident]
    tally: Tally
    _reusable: set[int] = field(default_factory=set)

    def run(self, step: HostStep, counts: Counts, spans: Mapping[int, Span]) -> None:
        bus, hosts = self.connection.bus, self.hosts
        if isinstance(step, Feed):
            itemsize = self.plan.buffers[step.source].dtype.itemsize
            part = hosts[step.source][step.start.value(counts) * itemsize :][: step.size * itemsize]
            bus.upload(part, spans[step.target].buffer)
            self.tally.bytes_uploaded += part.size
        elif isinstance(step, Spill):
            bus.download([(spans[step.buffer].buffer, host := self._to_spill_into(step.buffer))])
            self.tally.bytes_downloaded += host.size
        else:
            assert isinstance(step, Wave)
            self._stream(step, counts)
        for k in self.last_needs.get(id(step), ()):
            if (host := hosts.pop(k, None)) is not None and k in self._reusable:
                self._spill_memory[1][host.size].append(host)

    def has(self, buffer: int) -> bool:
        """Whether it is a carry that is exchanged here."""
        return buffer in self.plan.host_carries

    def exchange(self, carries: Carries) -> None:
        for old, new in carries:
            self.hosts[old], self.hosts[new] = self.hosts[new], self.hosts[old]

    def read(self, buffer: int) -> int:
        return int(self.hosts[buffer].view(np.uint32)[0])

    @cached_property
    def _spill_memory(self) -> tuple[SpillMemory, SpillMemory]:
        return self.connection.pool.swap_spill_memory()

    def _to_spill_into(self, buffer: int) -> np.ndarray:
        """A buffer's memory. For scratch, that is some that was used before, if there is any."""
        if buffer not in self.hosts and buffer not in self.plan.on_host:
            self._reusable.add(buffer)
            for idle in self._spill_memory:
                if alike := idle[self.plan.buffers[buffer].nbytes]:
                    return self.hosts.setdefault(buffer, alike.pop())
        return self._writable(buffer)

    def _writable(self, buffer: int) -> np.ndarray:
        """A buffer's memory. That of a donated input is the caller's, and so is replaced."""
        if buffer not in self.hosts or buffer in self.plan.inputs:
            self.hosts[buffer] = aligned_bytes(self.plan.buffers[buffer].nbytes)
        return self.hosts[buffer]

    def _stream(self, wave: Wave, counts: Counts) -> None:
        for k in wave.writes:
            advise_huge_pages(self._writable(k))
        for rounds in itertools.zip_longest(*(one.rounds() for one in wave.passes), fillvalue=()):
            jobs = (self._job(piece, {**at, **counts}) for piece, at in itertools.chain(*rounds))
            for together in [jobs] if wave.overlaps else zip(jobs, strict=True):
                overlap(together)

    def _job(self, piece: Piece, corner: Corner) -> Job:
        """Upload, run and download one piece, yielding wherever another piece can go on."""
        connection, bus, tally, plan = self.connection, self.connection.bus, self.tally, piece.plan
        on_device = piece.on_device(self.residents)
        # What the device has, the host may lack. Then only the part's place matters.
        parts = [
            part_of(
                _NOTHING if k in on_device or x.buffer is None else self.hosts[x.buffer], x, corner
            )
            for k, x in enumerate(piece.windows)
        ]
        kept = {k: self.residents[buffer] for k, buffer in on_device.items()}
        spans = {k: span for k, resident in kept.items() if (span := resident.span(parts[k]))}
        with ExitStack() as stack:
            to_fill = [k for k in plan.inputs if k not in spans]
            spans |= stack.enter_context(connection.lease(plan, without=spans))
            encoder, sends = connection.queue.new_encoder(), []
            for k in to_fill:
                if k in kept:
                    kept[k].gather(parts[k], spans[k].buffer, encoder)
                elif parts[k].touches_array:
                    sends.append(stack.enter_context(closing(bus.send(parts[k], spans[k].buffer))))
                    tally.bytes_uploaded += parts[k].nbytes
            advance(sends)
            yield
            advance(sends)
            launcher = Launcher(connection, self.target, encoder, dict(spans), tally)
            ticks = launcher.launch(self.shaders[piece], None)
            wanted = [(parts[k], spans[k].buffer) for k in plan.outputs]
            tally.bytes_downloaded += sum(part.nbytes for part, _ in wanted)
            wanted += [(Strided(host, 0, host.shape, (1,)), buffer) for buffer, host in ticks]
            fetches = [stack.enter_context(closing(bus.fetch(*pair))) for pair in wanted]
            advance(fetches)
            yield
            advance(sends + fetches)
            yield
            advance(fetches)


def part_of(host: np.ndarray, window: Window, corner: Corner) -> Strided:
    """The elements of a buffer's bytes that `window` shows to the piece at `corner`."""
    start = window.start.value(corner)
    if window.buffer is None:
        return Strided(np.array([start % 256**window.dtype.itemsize], window.dtype), 0, (1,), (1,))
    elements = host.view(f"u{window.dtype.itemsize}")
    return Strided(elements, start, window.shape, window.strides)
