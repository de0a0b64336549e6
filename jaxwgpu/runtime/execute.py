"""Run a plan: upload what the device lacks, dispatch, and fetch or keep the results."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from weakref import ref

import numpy as np
import wgpu

from jaxwgpu.ir.flow import Feed, Steps, is_straight, leaves, nested
from jaxwgpu.ir.nodes import extent
from jaxwgpu.ir.plan import Plan
from jaxwgpu.ir.text import plan_text
from jaxwgpu.runtime import debug
from jaxwgpu.runtime.buffers import BufferSpec, Favourites, padded
from jaxwgpu.runtime.connection import Connection, spans_of
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.host import aligned_bytes
from jaxwgpu.runtime.launch import Launcher, seconds_of
from jaxwgpu.runtime.recordings import MAX_RECORDED_LAUNCHES, Recording
from jaxwgpu.runtime.resident import Origin, Resident
from jaxwgpu.runtime.stream import HostSide, last_needs
from jaxwgpu.schedule.chunk import pieces_of
from jaxwgpu.schedule.target import Target
from jaxwgpu.wgsl.emit import emit_steps


def compile_shaders(name: str, plan: Plan, device: Device, target: Target) -> Steps:
    """Generate and compile a plan's shaders, and return its steps with those as leaves."""
    steps = emit_steps(plan, target)
    shaders = leaves(steps)
    if debug.level() >= debug.PROGRAMS:
        debug.log(f"program for {name} on {device.adapter}\n{plan_text(plan)}")
    if debug.level() >= debug.WGSL:
        for number, source in enumerate(dict.fromkeys(shader.source for shader in shaders)):
            debug.log(f"WGSL of kernel {number} of {name}\n{source}")
    device.run_making_room(lambda connection: connection.pipelines.add(shaders))
    return steps


class Executable:
    """A plan whose shaders are compiled. Arrays are bytes, and inputs go by their buffers."""

    def __init__(self, name: str, plan: Plan, device: Device, target: Target) -> None:
        self.plan, self._residents, self._target = plan, device.residents, target
        self._steps, pieces = compile_shaders(name, plan, device, target), pieces_of(plan)
        self._pieces = {x: compile_shaders(name, x.plan, device, target) for x, _ in pieces}
        self.seconds = seconds_of(self._steps)
        self.seconds += sum(count * seconds_of(self._pieces[piece]) for piece, count in pieces)
        self.is_streamed = bool(pieces)
        self._last_needs = last_needs(plan) if plan.host_steps else {}
        self._sizes = {k: padded(plan.buffers[k].nbytes) for k in plan.held}
        self._output_bytes = [plan.buffers[k].nbytes for k in plan.outputs]
        self._kept = [k for k in plan.outputs if k in plan.device_outputs]
        self._kept_bytes = [plan.buffers[k].nbytes for k in self._kept]
        self._left_on_host = [(n, k) for n, k in enumerate(plan.outputs) if k in plan.on_host]
        self._overwritten = plan.device_inputs.intersection(plan.outputs)
        self._kinds: dict[int, BufferSpec] = {}
        self._favourites: Favourites = {}
        self._last_origin = Origin()
        launches = sum(extent(counters) for _, counters in nested(self._steps))
        is_fixed = is_straight(plan.steps) and not plan.host_steps
        self._identity = object() if is_fixed and 4 * launches <= MAX_RECORDED_LAUNCHES else None
        """What its recordings go by, if it makes the same few submits every time."""

    def needs_on_host(self, resident: Set[int]) -> set[int]:
        """The inputs among those `resident` that it reads from the host all the same."""
        fed = (step.reads for step, _ in self.plan.host_steps if isinstance(step, Feed))
        sent = (
            piece.windows[k].buffer
            for piece in self._pieces
            for k in set(piece.plan.inputs).difference(piece.on_device(resident))
        )
        return set(resident).intersection(itertools.chain(*fed, sent))

    def __call__(
        self,
        connection: Connection,
        hosts: Mapping[int, np.ndarray],
        outputs: Sequence[np.ndarray],
        residents: Mapping[int, Resident],
        tally: Tally,
    ) -> None:
        """Run the plan, and fill `outputs`. An input is among the `residents`, or else `hosts`."""
        self._kinds = self._kinds or connection.kinds(self.plan)
        plan, given = self.plan, dict(zip(self.plan.outputs, outputs, strict=True))
        hosts = {**hosts, **given}
        with self._ready(connection, hosts, residents, (), tally) as (launcher, steps, leased):
            wanted = [(leased[k], host) for k, host in given.items() if k in plan.device_outputs]
            launcher.launch(steps, wanted)
        tally.bytes_downloaded += sum(host.size for _, host in wanted)

    def start(
        self,
        connection: Connection,
        hosts: Mapping[int, np.ndarray],
        residents: Mapping[int, Resident],
        donated: Collection[int],
        returned: Sequence[int],
        tally: Tally,
    ) -> list[Resident]:
        """Start the plan, and return its outputs, which stay on the device if it has room.

        It may overwrite the `donated` inputs. The outputs at the positions in `returned` come to
        the host as well, with the last submit.
        """
        self._kinds = self._kinds or connection.kinds(self.plan, keeps_outputs=True)
        outputs, sizes = self.plan.outputs, self._output_bytes
        origin = self._last_origin = Origin(will_be_read=self._last_origin.large_fetches > 0)
        on_host, hosts = self.plan.on_host, dict(hosts)
        arrivals = {k: aligned_bytes(sizes[k]) for k in returned if outputs[k] not in on_host}
        waits = tally.is_timed or bool(on_host)

        # Once it has overwritten an input, it is too late to find that there is no room.
        if self.is_streamed:
            donated = ()
        elif donated:
            connection.bus.reserve_staging(sizes[k] for k in arrivals)

        def on_arrival() -> None:
            for k, host in arrivals.items():
                awaited[k].receive(host)

        with self._ready(connection, hosts, residents, donated, tally) as (launcher, steps, leased):
            wanted = [(leased[outputs[k]], host) for k, host in arrivals.items()]
            if waits:
                launcher.launch(steps, wanted)
            else:
                origin.delivery = launcher.post(steps, wanted, on_arrival)
            if on_host:
                connection.queue.prove()
            results = self._residents.results(self._kept_bytes, map(leased.pop, self._kept), origin)
        for position, k in self._left_on_host:
            results.insert(position, self._residents.new(sizes[position]))
            results[position].receive(hosts[k])
        awaited = {k: results[k] for k in arrivals}
        if waits:
            on_arrival()
        tally.bytes_downloaded += sum(host.size for host in arrivals.values())
        return results

    @contextmanager
    def _ready(
        self,
        connection: Connection,
        hosts: dict[int, np.ndarray],
        residents: Mapping[int, Resident],
        donated: Collection[int],
        tally: Tally,
    ) -> Iterator[tuple[Launcher, Steps | Recording, dict[int, wgpu.GPUBuffer]]]:
        """A launcher whose inputs are in place, what it should run, and its writable buffers."""
        plan, target, sizes, overwritten = self.plan, self._target, self._sizes, self._overwritten
        tally.is_streamed = not plan.is_whole
        copied = overwritten.difference(donated) & residents.keys()
        taken = plan.device_inputs - copied if copied else plan.device_inputs
        in_place = {k: x.pages[0] for k, x in residents.items() if k in taken}
        wanted = {k: self._kinds[k] for k in sorted(self._kinds.keys() - in_place)}
        with connection.pool.lease(wanted, self._favourites) as leased:
            encoder = connection.queue.new_encoder()
            for k in copied:
                connection.queue.copy(encoder, residents[k].pages[0], leased[k], 0, sizes[k])
            for k, host in hosts.items():
                if k in taken and k not in residents:
                    connection.bus.upload(host, leased[k])
                    tally.bytes_uploaded += host.size
            # This comes last, so that a call which finds no room has spoilt nothing.
            for k in overwritten.intersection(in_place):
                (resident := residents[k]).is_overwritten = True
                leased[k] = resident.pages.pop()
            buffers = in_place | leased
            references = tuple(map(ref, map(buffers.__getitem__, sizes)))
            if recording := connection.recordings.get(key := (self._identity, references)):
                yield Launcher(connection, target, encoder, {}, tally), recording, leased
                return
            state = (
                plan,
                target,
                self._pieces,
                self._last_needs,
                connection,
                hosts,
                residents,
                tally,
            )
            host, recording = HostSide(*state), [] if self._identity else None
            launcher = Launcher(
                connection, target, encoder, spans_of(plan, buffers), tally, host, recording
            )
            yield launcher, self._steps, leased
            if recording:
                connection.recordings.add(key, recording)
