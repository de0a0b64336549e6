"""One trip to the GPU: for a host callback, or for a direct call whose results stay there."""

import contextlib
import math
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from jaxwgpu.errors import OutOfMemoryError, TooLargeError, UnsupportedError, format_bytes
from jaxwgpu.ir.flow import is_straight
from jaxwgpu.ir.plan import Program
from jaxwgpu.runtime import debug
from jaxwgpu.runtime.connection import Connection
from jaxwgpu.runtime.counters import Tally, count, is_profiling, record
from jaxwgpu.runtime.execute import Executable
from jaxwgpu.runtime.history import crossings
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.runtime.memory import UNKNOWN_BYTES
from jaxwgpu.runtime.planner import WORTH_OVERLAPPING, Planner
from jaxwgpu.runtime.progress import Progress
from jaxwgpu.runtime.resident import Resident

# A call returns while this many, itself among them, may still be running.
MAX_CALLS_UNDER_WAY = 2
# Pieces that need less than this take longer to dispatch than the whole call is worth.
MIN_MEMORY_LIMIT = 2**16
# A plan that was refused its memory is followed by ones with these shares of it, and then quarters.
RETRIED_SHARES = (3 / 4, 1 / 2)
# One that was short of memory is chosen again after 1, 2, 4... calls, and then after this many.
MAX_CALLS_BETWEEN_REVIEWS = 64

T = TypeVar("T")
Hosts = dict[int, np.ndarray]
Held = dict[int, Resident]
"""These two have a call's inputs by position: their bytes on the host, and the residents."""


@dataclass
class _Runner:
    """What runs with some inputs resident."""

    executable: Executable
    resident: frozenset[int]
    """Those that it takes from the device."""
    on_host: Set[int]
    """The inputs that it reads from the host."""
    nbytes: int
    calls_left: float


def _loan_bytes(memory_limit: int | None) -> int:
    """What the device may keep from one step of a loop to the next."""
    return (memory_limit or UNKNOWN_BYTES) // 2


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
        self._runners: dict[frozenset[int], _Runner] = {}
        self._compiled: dict[int, Executable] = {}
        self._review_after = 1
        self._logs_timings = debug.level() >= debug.TIMINGS
        self._program, self._donated = planner.program, {x.operand for x in planner.donations or ()}
        self._is_straight = is_straight(self._program.steps)
        self.inputs = self._program.inputs
        self._tickets = lent_inputs(self._program, tickets, memory_limit)
        self.operands = (*self.inputs, *self._tickets.values())
        """The positions of the operands that it needs."""
        if self._program.nbytes < WORTH_OVERLAPPING:
            self._runner(frozenset())

    def _runner(self, resident: frozenset[int]) -> _Runner:
        runner = self._runners.get(resident)
        if runner is None or runner.calls_left <= 0:
            runner = self._runners[resident] = self._new_runner(self._memory_limit, resident)
        return runner

    def _new_runner(self, memory_limit: int | None, resident: frozenset[int]) -> _Runner:
        """What runs under a limit. Each plan is compiled once."""
        if memory_limit not in self._planners:
            self._planners[memory_limit] = self._planners[self._memory_limit].under(memory_limit)
        planner, device = self._planners[memory_limit], self._device
        plan, resident, shortage = planner.choose(resident)
        if id(plan) not in self._compiled:  # Its executable keeps it, and so its id, alive.
            self._compiled[id(plan)] = Executable(self._name, plan, device, device.target)
        executable, calls = self._compiled[id(plan)], math.inf
        if memory_limit != self._memory_limit or (shortage and shortage[1] != memory_limit):
            calls = self._review_after
        on_host = executable.needs_on_host(resident).union(set(self.inputs) - resident)
        return _Runner(executable, resident, on_host, planner.needed(plan, resident), calls)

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

        def run(connection: Connection, executable: Executable, hosts: Hosts, held: Held) -> None:
            executable(connection, hosts, results, held, tally)

        self._run(run, hosts, held, tally)
        if tally.is_timed:
            self._report(tally, started, [arrays[k] for k in arrays if k not in held], outputs)

    def start(
        self,
        arrays: Mapping[int, np.ndarray],
        residents: Mapping[int, Resident],
        donated: Collection[int],
        returned: Sequence[int],
    ) -> list[Resident]:
        """Start the call, and return its results. See `Executable.start`.

        Each input is among the `arrays` or the `residents`. Results that the device has no room for
        are on the host.
        """
        started, tally = time.perf_counter(), Tally(is_profiling() or self._logs_timings)
        hosts, held = self._look_up(arrays)
        held |= residents
        if len(set(held.values())) < len(held):  # It would read what it overwrites.
            donated = ()

        def run(
            connection: Connection, executable: Executable, hosts: Hosts, held: Held
        ) -> list[Resident]:
            results = executable.start(connection, hosts, held, donated, returned, tally)
            connection.bus.settle(but_for=MAX_CALLS_UNDER_WAY)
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

    def _run(
        self,
        run: Callable[[Connection, Executable, Hosts, Held], T],
        hosts: Hosts,
        held: Held,
        tally: Tally,
    ) -> T:
        """Call `run` with the device. If that has no room, try again with ever less memory."""
        device, runner = self._device, self._runner(key := frozenset(held))
        smaller = self._smaller_runners(runner.nbytes, held)

        def work(connection: Connection) -> T:
            executable = runner.executable
            if tally.is_timed:
                connection.bus.settle()
                tally.began, tally.first_submit = time.perf_counter(), 0.0
            connection.pool.begin_call(self._memory_limit)
            self._prepare(connection, runner, hosts, held, used, tally)
            if not self._is_straight:
                tally.progress = Progress(self._name, None)
            elif executable.is_streamed or executable.seconds > device.target.submit_seconds:
                tally.progress = Progress(self._name, executable.seconds)
            try:
                result = run(connection, executable, hosts, used)
            finally:
                if tally.progress:
                    tally.progress.close()
            if tally.is_timed:
                tally.ended, tally.device_seconds = time.perf_counter(), connection.seconds(tally)
            return result

        while True:
            used = held if runner.resident == key else {k: held[k] for k in runner.resident}
            try:
                result = device.run_making_room(work, used.values())
            except OutOfMemoryError as refusal:
                try:
                    runner = next(smaller)
                except (StopIteration, TooLargeError, UnsupportedError):  # None is small enough.
                    raise self._out_of_memory(refusal) from None
                continue
            self._runners[key], runner.calls_left = runner, runner.calls_left - 1
            if runner.calls_left == 0:
                self._review_after = min(2 * self._review_after, MAX_CALLS_BETWEEN_REVIEWS)
            return result

    def _smaller_runners(self, refused_bytes: int, held: Held) -> Iterator[_Runner]:
        """What to try after a refusal. In the end, operands that can leave the device do so."""
        yield self._new_runner(self._memory_limit, frozenset(held))  # Less may be free by now.
        state = sum(held[k].nbytes for k in self._donated.intersection(held))
        for share in RETRIED_SHARES:
            with contextlib.suppress(TooLargeError, UnsupportedError):
                yield self._new_runner(state + int(share * refused_bytes) + 1, frozenset(held))
        limit = min(self._memory_limit or math.inf, 2 * max(refused_bytes, self._program.nbytes))
        staying = frozenset(k for k, x in held.items() if x.pages and not x.is_evictable)
        while (limit := int(limit // 4)) >= MIN_MEMORY_LIMIT:
            yield self._new_runner(limit, staying)

    def _prepare(
        self,
        connection: Connection,
        runner: _Runner,
        hosts: Hosts,
        held: Held,
        used: Held,
        tally: Tally,
    ) -> None:
        """Give the device those residents that it is to use, and `hosts` the rest."""
        residents = self._device.residents
        if limit := self._memory_limit:  # Results that wait for other calls count against it.
            room = max(0, limit - runner.nbytes)
            residents.evict(connection, lambda nbytes: nbytes - room, set(used.values()))
        now = next(residents.clock)
        for k, resident in held.items():
            resident.last_use = now
            if resident.pages and k not in runner.on_host:
                continue
            if k not in hosts:
                hosts[k] = residents.read(connection, resident)
            if k in used and not resident.pages:
                with resident.new_pages(connection) as pages:
                    resident.upload(connection, hosts[k], pages)
                tally.bytes_uploaded += resident.nbytes

    def _out_of_memory(self, refusal: OutOfMemoryError) -> TooLargeError:
        return TooLargeError(
            f"{self._device.adapter} is out of memory. {self._name} works on "
            f"{format_bytes(self._program.nbytes)}, and even in its smallest pieces found no room "
            f"for {refusal}. Arrays made by jaxwgpu.put hold "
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
