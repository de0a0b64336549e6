"""Run a program in pieces: while one is uploaded, the one before it runs and is downloaded."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing

import numpy as np

from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.execute import compile_shaders
from jaxwgpu.runtime.host import Strided, advise_huge_pages
from jaxwgpu.runtime.overlap import Job, advance, overlap
from jaxwgpu.runtime.resident import Resident
from jaxwgpu.schedule.chunk import Corner, Pass, Piece, Stream
from jaxwgpu.schedule.windows import Window


class Streamer:
    """A stream whose shaders are compiled."""

    def __init__(self, name: str, stream: Stream, device: Device) -> None:
        self._stream = stream
        pieces = [piece for one in stream.passes for piece, _ in one.counts]
        self._shaders = {piece: compile_shaders(name, piece.plan, device) for piece in pieces}
        self.work = sum(
            count * shader.work
            for one in stream.passes
            for piece, count in one.counts
            for shader in self._shaders[piece]
        )

    def __call__(
        self,
        connection: Connection,
        inputs: Sequence[np.ndarray],
        outputs: Sequence[np.ndarray],
        residents: Mapping[int, Resident],
        tally: Tally,
    ) -> None:
        """Arrays are given as bytes."""
        stream, tally.is_streamed = self._stream, True
        hosts = dict(zip(stream.inputs + stream.outputs, [*inputs, *outputs], strict=True))
        for output in outputs:
            advise_huge_pages(output)
        waves = list(_waves(stream.passes))
        last_read = {k: wave for wave in waves for one in wave for k in one.kernel.reads}
        for wave in waves:
            for k in {k for one in wave for k in one.kernel.writes} - set(hosts):
                hosts[k] = np.empty(stream.buffers[k].nbytes, np.uint8)
            for rounds in itertools.zip_longest(*(one.rounds() for one in wave), fillvalue=()):
                overlap(
                    self._job(connection, *box, hosts, residents, tally)
                    for box in itertools.chain(*rounds)
                )
            hosts = {k: host for k, host in hosts.items() if last_read.get(k) is not wave}

    def _job(
        self,
        connection: Connection,
        piece: Piece,
        corner: Corner,
        hosts: Mapping[int, np.ndarray],
        residents: Mapping[int, Resident],
        tally: Tally,
    ) -> Job:
        plan = piece.plan
        parts = [host_part(window, corner, hosts) for window in piece.windows]
        kept = {k: residents[own] for k, own in piece.on_device(residents).items()}
        spans = {k: span for k, resident in kept.items() if (span := resident.span(parts[k]))}
        with ExitStack() as stack:
            to_fill = [k for k in plan.inputs if k not in spans and parts[k].touches_array]
            spans |= stack.enter_context(connection.lease(plan, without=spans))
            encoder, sends = connection.gpu.create_command_encoder(), []
            for k in to_fill:
                if k in kept:
                    kept[k].gather(parts[k], spans[k].buffer, encoder)
                else:
                    sends.append(
                        stack.enter_context(closing(connection.bus.send(parts[k], spans[k].buffer)))
                    )
                    tally.bytes_uploaded += parts[k].nbytes
            advance(sends)
            yield
            advance(sends)
            ticks = connection.dispatch(encoder, self._shaders[piece], spans, tally, None)
            wanted = [(parts[k], spans[k].buffer) for k in plan.outputs]
            tally.bytes_downloaded += sum(part.nbytes for part, _ in wanted)
            wanted += [(Strided(host, 0, host.shape, (1,)), buffer) for buffer, host in ticks]
            fetches = [stack.enter_context(closing(connection.bus.fetch(*pair))) for pair in wanted]
            advance(fetches)
            yield
            advance(sends + fetches)
            yield
            advance(fetches)


def _waves(passes: Sequence[Pass]) -> Iterator[list[Pass]]:
    """Runs of passes in which none needs another's results."""
    wave: list[Pass] = []
    for one in passes:
        if any(earlier.kernel.writes & one.kernel.reads for earlier in wave):
            yield wave
            wave = []
        wave.append(one)
    yield wave


def host_part(window: Window, corner: Corner, hosts: Mapping[int, np.ndarray]) -> Strided:
    start = window.start.offset + sum(corner.get(a, 0) * stride for a, stride in window.start.terms)
    if window.buffer is None:
        return Strided(np.array([start % 256**window.dtype.itemsize], window.dtype), 0, (1,), (1,))
    elements = hosts[window.buffer].view(f"u{window.dtype.itemsize}")
    return Strided(elements, start, window.shape, window.strides)
