"""One trip to the GPU: for a host callback, or for a direct call whose results stay there."""

import time
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from jaxwgpu.errors import OutOfMemoryError, TooLargeError, UnsupportedError, format_bytes
from jaxwgpu.ir.flow import is_straight
from jaxwgpu.ir.plan import Plan, Program
from jaxwgpu.runtime import debug
from jaxwgpu.runtime.buffers import DEFAULT_MEMORY_LIMIT
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally, count, is_profiling, record
from jaxwgpu.runtime.execute import Executable
from jaxwgpu.runtime.history import crossings
from jaxwgpu.runtime.host import aligned_bytes, aligned_copy, as_bytes
from jaxwgpu.runtime.planner import WORTH_OVERLAPPING, Planner
from jaxwgpu.runtime.progress import Progress
from jaxwgpu.runtime.resident import Resident
from jaxwgpu.runtime.stream import Streamer
from jaxwgpu.schedule.donation import count_results

# Pieces that need less than this take longer to dispatch than the whole call is worth.
MIN_MEMORY_LIMIT = 2**16

T = TypeVar("T")
Runner = Executable | Streamer
Hosts = dict[int, np.ndarray]
Held = dict[int, Resident]
"""These two have a call's inputs by position: their bytes on the host, and the residents."""


def _loan_bytes(memory_limit: int | None) -> int:
    """What the device may keep from one step of a loop to the next."""
    return (memory_limit or DEFAULT_MEMORY_LIMIT) // 2


def lent_inputs(
    program: Program, tickets: Mapping[int, int], memory_limit: int | None
) -> dict[int, int]:
    """The inputs that have tickets and that there is room to keep, each with its ticket."""
    room, lent = _loan_bytes(memory_limit), {}
    for k in program.inputs:
        if k in tickets and program.buffers[k].nbytes <= room:
            room, lent[k] = room - program.buffers[k].nbytes, tickets[k]
    return lent


class Call:
    """A planned computation, which any thread may call. Its plan depends on what is resident."""

    def __init__(self, planner: Planner, tickets: Mapping[int, int]) -> None:
        """`tickets` has, for each operand that several calls share, the position of its ticket."""
        self._name, self._device, memory_limit = planner.name, planner.device, planner.memory_limit
        self._memory_limit, self._planners = memory_limit, {memory_limit: planner}
        self._runners: dict[tuple[int | None, frozenset[int]], Runner] = {}
        self._compiled: dict[int, Runner] = {}
        self._logs_timings = debug.level() >= debug.TIMINGS
        self._program, self._donations = planner.program, planner.donations or ()
        self._is_straight = is_straight(self._program.steps)
        self.inputs = self._program.inputs
        self._tickets = lent_inputs(self._program, tickets, memory_limit)
        self.operands = (*self.inputs, *self._tickets.values())
        """The positions of the operands that it needs."""
        if self._program.nbytes < WORTH_OVERLAPPING:
            self._runner(memory_limit, frozenset())

    def _runner(self, memory_limit: int | None, resident: frozenset[int]) -> Runner:
        """What runs under a limit with these inputs resident. Each plan is compiled once."""
        if memory_limit not in self._planners:
            self._planners[memory_limit] = self._planners[self._memory_limit].under(memory_limit)
        if (key := (memory_limit, resident)) not in self._runners:
            chosen = self._planners[memory_limit].choose(resident)
            if id(chosen) not in self._compiled:  # Its runner keeps it, and so its id, alive.
                self._compiled[id(chosen)] = (
                    Executable(self._name, chosen, self._device)
                    if isinstance(chosen, Plan)
                    else Streamer(self._name, chosen, self._device)
                )
            self._runners[key] = self._compiled[id(chosen)]
        return self._runners[key]

    def __call__(self, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        """Fill `outputs`. All arrays are C-contiguous; `inputs` are only read, and not kept."""
        started, tally = time.perf_counter(), Tally(is_profiling() or self._logs_timings)
        arrays = dict(zip(self.inputs, inputs, strict=False))
        hosts, held = self._look_up(arrays)
        tickets = zip(self._tickets, inputs[len(arrays) :], strict=True)
        wanted = {k: (t.tobytes(), hosts[k].size) for k, t in tickets if k not in held and t.any()}
        loans = self._device.residents.lend(list(wanted.values()), _loan_bytes(self._memory_limit))
        held.update(zip(wanted, loans, strict=True))
        results = list(map(as_bytes, outputs))

        def run(connection: Connection, runner: Runner, hosts: Hosts, held: Held) -> None:
            runner(connection, hosts, results, held, tally)

        self._run(run, hosts, held, tally)
        if tally.is_timed:
            self._report(tally, started, [arrays[k] for k in arrays if k not in held], outputs)

    def keep(
        self,
        arrays: Mapping[int, np.ndarray],
        residents: Mapping[int, Resident],
        donated: Container[int],
        returned: Sequence[int],
    ) -> list[Resident]:
        """Start the call, and return its results. See `Executable.keep`.

        Each input is among the `arrays` or the `residents`. A stream's results are on the host.
        """
        started, tally = time.perf_counter(), Tally(is_profiling() or self._logs_timings)
        hosts, held = self._look_up(arrays)
        held |= residents
        if len(spared := set(held.values())) < len(held):  # It would read what it overwrites.
            donated = ()

        def run(connection: Connection, runner: Runner, hosts: Hosts, held: Held) -> list[Resident]:
            if isinstance(runner, Streamer):
                return self._stream_to_host(connection, runner, hosts, held, tally)
            results = runner.keep(connection, hosts, held, donated, returned, tally)
            self._device.keep_reserve(connection, spared.union(results))
            return results

        results = self._run(run, hosts, held, tally)
        if tally.is_timed:
            self._report(tally, started, [arrays[k] for k in arrays if k not in held], [])
        return results

    def _look_up(self, arrays: Mapping[int, np.ndarray]) -> tuple[Hosts, Held]:
        """Their bytes, and the residents that any of them are the host copies of."""
        hosts = {k: as_bytes(array) for k, array in arrays.items()}
        found = ((k, self._device.residents.find(host)) for k, host in hosts.items())
        return hosts, {k: resident for k, resident in found if resident}

    def _stream_to_host(
        self, connection: Connection, stream: Streamer, hosts: Hosts, held: Held, tally: Tally
    ) -> list[Resident]:
        buffers = self._program.buffers
        outputs = [aligned_bytes(buffers[k].nbytes) for k in self._program.outputs]
        stream(connection, hosts, outputs, held, tally)
        for operand, output, positions in self._donations:
            if positions is not None:
                element, table = f"V{buffers[operand].dtype.itemsize}", hosts[operand]
                patched = aligned_copy(table)
                patched.view(element)[outputs[positions].view("u4")] = outputs[output].view(element)
                outputs[output] = patched
        results = []
        for host in outputs[: count_results(len(outputs), self._donations)]:
            results.append(self._device.residents.new(host.size))
            results[-1].receive(host)
        return results

    def _run(
        self,
        run: Callable[[Connection, Runner, Hosts, Held], T],
        hosts: Hosts,
        held: Held,
        tally: Tally,
    ) -> T:
        """Call `run` with the device. If that has no room, try again in ever smaller pieces."""
        device, limit, used = self._device, self._memory_limit, held

        def work(connection: Connection) -> T:
            if tally.is_timed:
                connection.bus.settle()
                tally.began, tally.first_submit = time.perf_counter(), 0.0
            connection.pool.begin_call(limit)
            self._prepare(connection, runner, hosts, held, used, tally)
            if not self._is_straight:
                tally.progress = Progress(self._name, None)
            elif isinstance(runner, Streamer) or runner.work > device.target.submit_work:
                tally.progress = Progress(self._name, runner.work)
            try:
                result = run(connection, runner, hosts, used)
            finally:
                if tally.progress:
                    tally.progress.close()
            if tally.is_timed:
                tally.ended, tally.device_seconds = time.perf_counter(), connection.seconds(tally)
            return result

        runner, limits = self._runner(limit, frozenset(used)), self._ever_smaller_limits()
        while True:
            try:
                return device.run_making_room(work, set(used.values()))
            except OutOfMemoryError as refusal:
                used = {k: x for k, x in held.items() if x.pages and not x.is_evictable}
                try:
                    runner = self._runner(limit := next(limits), frozenset(used))
                except (
                    StopIteration,
                    TooLargeError,
                    UnsupportedError,
                ):  # It cannot be cut so small.
                    raise self._out_of_memory(refusal) from None

    def _ever_smaller_limits(self) -> Iterator[int | None]:
        yield (limit := self._memory_limit)
        limit = min(limit or DEFAULT_MEMORY_LIMIT, 2 * self._program.nbytes)
        while (limit := limit // 4) >= MIN_MEMORY_LIMIT:
            yield limit

    def _prepare(
        self,
        connection: Connection,
        runner: Runner,
        hosts: Hosts,
        held: Held,
        used: Held,
        tally: Tally,
    ) -> None:
        """Give the device those residents that it is to use, and `hosts` the rest."""
        residents, is_streamed = self._device.residents, isinstance(runner, Streamer)
        if limit := self._memory_limit:  # Results that wait for other calls count against it.
            own = sum(x.nbytes for x in used.values())
            room = 0 if isinstance(runner, Streamer) else max(0, limit + own - runner.plan.nbytes)
            residents.evict(connection, lambda nbytes: nbytes - room, set(used.values()))
        now = next(residents.clock)
        for k, resident in held.items():
            resident.last_use = now
            if len(resident.pages) == 1 and not is_streamed and k in used:
                continue
            if k not in hosts:
                hosts[k] = residents.read(connection, resident)
            if k in used and not resident.pages:
                with resident.new_pages(connection) as pages:
                    resident.upload(connection, hosts[k], pages)
                tally.bytes_uploaded += resident.nbytes

    def _out_of_memory(self, refusal: OutOfMemoryError) -> TooLargeError:
        given = format_bytes(self._memory_limit or DEFAULT_MEMORY_LIMIT)
        return TooLargeError(
            f"{self._device.adapter} is out of memory. {self._name} works on "
            f"{format_bytes(self._program.nbytes)} under a memory_limit of {given}, and even in "
            f"its smallest pieces found no room for {refusal}. Arrays made by jaxwgpu.put hold "
            f"{format_bytes(self._device.residents.nbytes(evictable=False))}: drop some, or close "
            "other programs that use the GPU."
        )

    def _report(
        self,
        tally: Tally,
        started: float,
        sent: Sequence[np.ndarray],
        fetched: Sequence[np.ndarray],
    ) -> None:
        seconds = time.perf_counter() - started
        up, down, kernels = tally.bytes_uploaded, tally.bytes_downloaded, tally.device_seconds
        count(
            self._device.adapter,
            callbacks=1,
            dispatches=tally.dispatches,
            bytes_uploaded=up,
            bytes_downloaded=down,
            device_seconds=kernels,
        )
        if self._logs_timings:
            debug.log(
                f"{self._name}: {seconds * 1e3:.3f} ms, kernels {kernels * 1e3:.3f} ms, "
                f"dispatches {tally.dispatches}, up {format_bytes(up)}, down {format_bytes(down)}"
            )
        if is_profiling():
            crossed = crossings(sent, fetched, self._device.residents.has_one_of)
            record(tally.as_record(self._name), crossed)
