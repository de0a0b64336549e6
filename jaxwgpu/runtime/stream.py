"""Run a program in pieces: while one is uploaded, the one before it runs and is downloaded."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np

from jaxwgpu.ir.flow import Carries, Counts, Flow, Steps, While, drive, leaves, map_runs, steering
from jaxwgpu.ir.nodes import Buffer
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.execute import compile_shaders
from jaxwgpu.runtime.host import Strided, advise_huge_pages
from jaxwgpu.runtime.launch import Launcher, work_of
from jaxwgpu.runtime.overlap import Job, advance, overlap
from jaxwgpu.runtime.resident import Resident
from jaxwgpu.schedule.chunk import Corner, Pass, Piece, Stream
from jaxwgpu.schedule.windows import Window

Wave = list[Pass]
"""Passes of which none needs another's results."""


class Streamer:
    """A stream whose shaders are compiled."""

    def __init__(self, name: str, stream: Stream, device: Device) -> None:
        self._stream, pieces = stream, stream.pieces
        self._shaders = {piece: compile_shaders(name, piece.plan, device) for piece, _ in pieces}
        self.work = sum(n * work_of(self._shaders[piece], device.target) for piece, n in pieces)

    def __call__(
        self,
        connection: Connection,
        inputs: Mapping[int, np.ndarray],
        outputs: Sequence[np.ndarray],
        residents: Mapping[int, Resident],
        tally: Tally,
    ) -> None:
        """Run the stream on `inputs`, and fill `outputs`. Both are given as bytes."""
        stream, tally.is_streamed = self._stream, True
        hosts = {**inputs, **dict(zip(stream.outputs, outputs, strict=True))}
        for output in outputs:
            advise_huge_pages(output)
        run = _Run(stream.buffers, self._shaders, connection, hosts, residents, tally)
        steps = map_runs(stream.steps, _waves)
        last_read = {k: n for n, step in enumerate(steps) for k in _reads(step)}
        for number, step in enumerate(steps):
            drive([step], run, {})
            for k in [k for k in hosts if last_read.get(k) == number]:
                del hosts[k]


def _reads(step: Wave | Flow) -> set[int]:
    return steering([step]).union(*(one.kernel.reads for wave in leaves([step]) for one in wave))


@dataclass
class _Run:
    """What `drive` steps through for one call. Its leaves are waves, and its buffers the host's."""

    buffers: Sequence[Buffer]
    shaders: Mapping[Piece, Steps]
    connection: Connection
    hosts: dict[int, np.ndarray]
    residents: Mapping[int, Resident]
    tally: Tally

    def run(self, leaf: Wave, counts: Counts) -> None:
        for k in {k for one in leaf for k in one.kernel.writes} - set(self.hosts):
            self.hosts[k] = np.empty(self.buffers[k].nbytes, np.uint8)
        for rounds in itertools.zip_longest(*(one.rounds() for one in leaf), fillvalue=()):
            overlap(self._job(piece, {**at, **counts}) for piece, at in itertools.chain(*rounds))

    def exchange(self, carries: Carries) -> None:
        for old, new in carries:
            self.hosts[old], self.hosts[new] = self.hosts[new], self.hosts[old]

    def read(self, buffer: int) -> int:
        return int(self.hosts[buffer].view(np.uint32)[0])

    def steps_before_looking(self, loop: While, taken: int) -> int:
        return 1

    def _job(self, piece: Piece, corner: Corner) -> Job:
        """Upload, run and download one piece, yielding wherever another piece can go on."""
        connection, bus, tally, plan = self.connection, self.connection.bus, self.tally, piece.plan
        parts = [host_part(window, corner, self.hosts) for window in piece.windows]
        on_device = piece.on_device(self.residents)
        kept = {k: self.residents[buffer] for k, buffer in on_device.items()}
        spans = {k: span for k, resident in kept.items() if (span := resident.span(parts[k]))}
        with ExitStack() as stack:
            to_fill = [k for k in plan.inputs if k not in spans and parts[k].touches_array]
            spans |= stack.enter_context(connection.lease(plan, without=spans))
            encoder, sends = connection.queue.new_encoder(), []
            for k in to_fill:
                if k in kept:
                    kept[k].gather(parts[k], spans[k].buffer, encoder)
                else:
                    sends.append(stack.enter_context(closing(bus.send(parts[k], spans[k].buffer))))
                    tally.bytes_uploaded += parts[k].nbytes
            advance(sends)
            yield
            advance(sends)
            ticks = Launcher(connection, encoder, dict(spans), tally).launch(
                self.shaders[piece], None
            )
            wanted = [(parts[k], spans[k].buffer) for k in plan.outputs]
            tally.bytes_downloaded += sum(part.nbytes for part, _ in wanted)
            wanted += [(Strided(host, 0, host.shape, (1,)), buffer) for buffer, host in ticks]
            fetches = [stack.enter_context(closing(bus.fetch(*pair))) for pair in wanted]
            advance(fetches)
            yield
            advance(sends + fetches)
            yield
            advance(fetches)


def _waves(passes: Sequence[Pass]) -> Iterator[Wave]:
    """Group consecutive passes, until one reads what another in its group writes."""
    wave: Wave = []
    for one in passes:
        if any(earlier.kernel.writes & one.kernel.reads for earlier in wave):
            yield wave
            wave = []
        wave.append(one)
    yield wave


def host_part(window: Window, corner: Corner, hosts: Mapping[int, np.ndarray]) -> Strided:
    """The elements of the host's buffers that `window` shows to the piece at `corner`."""
    start = window.start.value(corner)
    if window.buffer is None:
        return Strided(np.array([start % 256**window.dtype.itemsize], window.dtype), 0, (1,), (1,))
    elements = hosts[window.buffer].view(f"u{window.dtype.itemsize}")
    return Strided(elements, start, window.shape, window.strides)
