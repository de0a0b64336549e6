"""What a host callback runs."""

import functools
import time
from collections.abc import Callable, Mapping, Sequence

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
from jaxwgpu.runtime.host import as_bytes
from jaxwgpu.runtime.planner import WORTH_OVERLAPPING, Planner
from jaxwgpu.runtime.progress import Progress
from jaxwgpu.runtime.resident import Loan, Resident
from jaxwgpu.runtime.stream import Streamer

# Pieces that need less than this take longer to dispatch than the whole call is worth.
MIN_MEMORY_LIMIT = 2**16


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
        self._runners: dict[tuple[int | None, frozenset[int]], Executable | Streamer] = {}
        self._compiled: dict[int, Executable | Streamer] = {}
        self._logs_timings = debug.level() >= debug.TIMINGS
        self._program = planner.program
        self._is_straight = is_straight(self._program.steps)
        self.inputs = self._program.inputs
        self._tickets = lent_inputs(self._program, tickets, memory_limit)
        self.operands = (*self.inputs, *self._tickets.values())
        """The positions of the operands that it needs."""
        if self._program.nbytes < WORTH_OVERLAPPING:
            self._runner(memory_limit, frozenset())

    def _runner(self, memory_limit: int | None, resident: frozenset[int]) -> Executable | Streamer:
        """What runs under a limit with these inputs resident. Each plan is compiled once."""
        if memory_limit not in self._planners:
            computation = self._planners[self._memory_limit].computation
            self._planners[memory_limit] = Planner(
                self._name, computation, self._device, memory_limit
            )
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
        started = time.perf_counter()
        tally = Tally(is_profiling() or self._logs_timings)
        inputs, tickets = inputs[: len(self.inputs)], inputs[len(self.inputs) :]
        hosts = dict(zip(self.inputs, map(as_bytes, inputs), strict=True))
        found = ((k, self._device.residents.find(host)) for k, host in hosts.items())
        residents = {k: resident for k, resident in found if resident}
        wanted = zip(self._tickets, tickets, strict=True)
        loans = self._borrow({k: t for k, t in wanted if k not in residents and t.any()}, hosts)
        residents |= {k: loan.resident for k, loan in loans.items()}
        run = functools.partial(self._run, hosts, list(map(as_bytes, outputs)), tally)
        try:
            run(residents, self._memory_limit)
        except OutOfMemoryError as error:
            self._run_in_less_memory(run, residents, error)
        if tally.is_timed:
            self._report(tally, time.perf_counter() - started)
        if tally.is_timed and is_profiling():
            sent = [x for k, x in zip(self.inputs, inputs, strict=True) if k not in residents]
            crossed = crossings(sent, outputs, self._device.residents.has_one_of)
            record(tally.as_record(self._name), crossed)

    def _borrow(
        self, tickets: Mapping[int, np.ndarray], hosts: Mapping[int, np.ndarray]
    ) -> dict[int, Loan]:
        device, room = self._device, _loan_bytes(self._memory_limit)
        wanted = [(ticket.tobytes(), hosts[k].size) for k, ticket in tickets.items()]
        loans = device.residents.lend(wanted, room, device.target.binding_bytes)
        return dict(zip(tickets, loans, strict=True))

    def _run(
        self,
        hosts: Mapping[int, np.ndarray],
        outputs: Sequence[np.ndarray],
        tally: Tally,
        residents: Mapping[int, Resident],
        memory_limit: int | None,
    ) -> None:
        runner = self._runner(memory_limit, frozenset(residents))

        def work(connection: Connection) -> None:
            if tally.is_timed:
                tally.began, tally.first_submit = time.perf_counter(), 0.0
            for k, resident in residents.items():
                if not resident.pages:
                    resident.fill(connection, functools.partial(np.asarray, hosts[k]))
                    tally.bytes_uploaded += resident.nbytes
            if not self._is_straight:
                tally.progress = Progress(self._name, None)
            elif isinstance(runner, Streamer) or runner.work > self._device.target.submit_work:
                tally.progress = Progress(self._name, runner.work)
            try:
                runner(connection, list(hosts.values()), outputs, residents, tally)
            finally:
                if tally.progress:
                    tally.progress.close()
            if tally.is_timed:
                tally.ended, tally.device_seconds = time.perf_counter(), connection.seconds(tally)

        self._device.run(work, memory_limit)

    def _run_in_less_memory(
        self,
        run: Callable[[Mapping[int, Resident], int | None], None],
        residents: Mapping[int, Resident],
        refusal: OutOfMemoryError,
    ) -> None:
        """Try again with the pool empty, and then in ever smaller pieces."""
        limit = self._memory_limit
        while True:
            self._device.run(Connection.free_memory)
            try:
                return run({k: held for k, held in residents.items() if held.pages}, limit)
            except OutOfMemoryError as error:
                refusal = error
            except (TooLargeError, UnsupportedError):  # It cannot be cut so small.
                break
            limit = min(limit or DEFAULT_MEMORY_LIMIT, 2 * self._program.nbytes) // 4
            if limit < MIN_MEMORY_LIMIT:
                break
        given = format_bytes(self._memory_limit or DEFAULT_MEMORY_LIMIT)
        raise TooLargeError(
            f"{self._device.adapter} is out of memory. {self._name} works on "
            f"{format_bytes(self._program.nbytes)} under a memory_limit of {given}, and even in "
            f"its smallest pieces found no room for {refusal}. Arrays made by jaxwgpu.put hold "
            f"{format_bytes(self._device.residents.nbytes)}: drop some, or close other programs "
            "that use the GPU."
        )

    def _report(self, tally: Tally, seconds: float) -> None:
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
