"""Run a plan whole: upload what the device lacks, dispatch, and fetch or keep the results."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from weakref import ref

import numpy as np
import wgpu

from jaxwgpu.ir.flow import Feed, Steps, is_straight, leaves, nested
from jaxwgpu.ir.nodes import extent
from jaxwgpu.ir.plan import Plan
from jaxwgpu.ir.text import plan_text
from jaxwgpu.runtime import debug
from jaxwgpu.runtime.buffers import Favourites, Kind, padded
from jaxwgpu.runtime.connection import Connection, spans_of
from jaxwgpu.runtime.counters import Tally
from jaxwgpu.runtime.device import Device
from jaxwgpu.runtime.host import aligned_bytes
from jaxwgpu.runtime.launch import Launcher, work_of
from jaxwgpu.runtime.recordings import MAX_RECORDED_LAUNCHES, Recording
from jaxwgpu.runtime.resident import Origin, Resident
from jaxwgpu.wgsl.emit import emit_steps

# A call returns while this many, itself among them, may still be running.
MAX_CALLS_UNDER_WAY = 2


def compile_shaders(name: str, plan: Plan, device: Device) -> Steps:
    """Generate and compile a plan's shaders, and return its steps with those as leaves."""
    steps = emit_steps(plan, device.target)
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

    def __init__(self, name: str, plan: Plan, device: Device) -> None:
        self.plan, self._residents = plan, device.residents
        self._steps = compile_shaders(name, plan, device)
        self.work = work_of(self._steps, device.target)
        self._fed = {leaf.source for leaf, _ in nested(plan.steps) if isinstance(leaf, Feed)}
        self._sizes = {k: padded(plan.buffers[k].nbytes) for k in plan.held}
        self._output_bytes = [plan.buffers[k].nbytes for k in plan.outputs]
        self._overwritten = set(plan.inputs).intersection(plan.outputs)
        self._kinds: dict[int, Kind] = {}
        self._favourites: Favourites = {}
        launches = sum(extent(counters) for _, counters in nested(self._steps))
        is_fixed = is_straight(plan.steps) and not self._fed
        self._identity = object() if is_fixed and 4 * launches <= MAX_RECORDED_LAUNCHES else None
        """What its recordings go by, if it makes the same few submits every time."""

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
        with self._ready(connection, hosts, residents, (), tally) as (launcher, steps, leased):
            results = (leased[k] for k in self.plan.outputs)
            launcher.launch(steps, list(zip(results, outputs, strict=True)))
        tally.bytes_downloaded += sum(host.size for host in outputs)

    def keep(
        self,
        connection: Connection,
        hosts: Mapping[int, np.ndarray],
        residents: Mapping[int, Resident],
        donated: Container[int],
        returned: Sequence[int],
        tally: Tally,
    ) -> list[Resident]:
        """Start the plan, and return its outputs, which stay on the device.

        It may overwrite the `donated` inputs. The outputs at the positions in `returned` come to
        the host as well, with the last submit.
        """
        self._kinds = self._kinds or connection.kinds(self.plan, keeps_outputs=True)
        outputs, sizes, origin = self.plan.outputs, self._output_bytes, Origin()
        arrivals = {k: aligned_bytes(sizes[k]) for k in returned}

        if donated:  # Once it has begun, it is too late to find that there is no room.
            connection.bus.set_aside_a_stage(sizes[k] for k in returned)

        def on_arrival() -> None:
            for k, host in arrivals.items():
                awaited[k].receive(host)

        with self._ready(connection, hosts, residents, donated, tally) as (launcher, steps, leased):
            wanted = [(leased[outputs[k]], host) for k, host in arrivals.items()]
            if tally.is_timed:
                launcher.launch(steps, wanted)
            else:
                origin.delivery = launcher.post(steps, wanted, on_arrival)
            results = list(map(self._residents.new, sizes, map(leased.pop, outputs)))
        awaited, now = {k: results[k] for k in returned}, next(self._residents.clock)
        for result in results:
            result.origin, result.last_use = origin, now
        if tally.is_timed:
            on_arrival()
        connection.bus.settle(but_for=MAX_CALLS_UNDER_WAY)
        tally.bytes_downloaded += sum(host.size for host in arrivals.values())
        return results

    @contextmanager
    def _ready(
        self,
        connection: Connection,
        hosts: Mapping[int, np.ndarray],
        residents: Mapping[int, Resident],
        donated: Container[int],
        tally: Tally,
    ) -> Iterator[tuple[Launcher, Steps | Recording, dict[int, wgpu.GPUBuffer]]]:
        """A launcher whose inputs are in place, what it should run, and its writable buffers."""
        sizes, overwritten = self._sizes, self._overwritten
        copied = [k for k in overwritten if k in residents and k not in donated]
        in_place = {k: x.pages[0] for k, x in residents.items() if k in sizes and k not in copied}
        wanted = {k: kind for k, kind in self._kinds.items() if k not in in_place}
        with connection.pool.lease(wanted, self._favourites) as leased:
            encoder = connection.queue.new_encoder()
            for k in copied:
                connection.queue.copy(encoder, residents[k].pages[0], leased[k], 0, sizes[k])
            for k, host in hosts.items():
                if k in leased and k not in residents:
                    connection.bus.upload(host, leased[k])
                    tally.bytes_uploaded += host.size
            # This comes last, so that a call which finds no room has spoilt nothing.
            for k in overwritten.intersection(in_place):
                residents[k].is_overwritten = True
                leased[k] = residents[k].pages.pop()
            buffers = in_place | leased
            references = tuple(map(ref, map(buffers.__getitem__, sizes)))
            if recording := connection.recordings.get(key := (self._identity, references)):
                yield Launcher(connection, encoder, {}, tally), recording, leased
                return
            spans = spans_of(self.plan, buffers)
            fed = {k: hosts[k].view(f"u{self.plan.buffers[k].dtype.itemsize}") for k in self._fed}
            recording = [] if self._identity else None
            yield Launcher(connection, encoder, spans, tally, fed, recording), self._steps, leased
            if recording:
                connection.recordings.add(key, recording)
