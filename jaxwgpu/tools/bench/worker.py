"""Time each library in a separate process, where it can hang or crash and harm nothing else.

A process sends a message when it has prepared, and waits for one back. It then names a case before
each piece of work, and sends the case's figures when it has them all.
"""

import contextlib
import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from typing import Any, NamedTuple
from unittest import mock

from jaxwgpu.frontend.offload.speeds import cpu_speeds, gpu_speeds
from jaxwgpu.runtime.device import open_device
from jaxwgpu.tools.bench.case import Figures
from jaxwgpu.tools.bench.catalogue import PEER_TRIALS, TRIALS, Size, catalogue
from jaxwgpu.tools.bench.libraries import LIBRARIES, OURS, loaded
from jaxwgpu.tools.bench.trials import Trial, free_bytes, keep_to_cores

# A process that waits for its turn holds about this much at most.
_WAITING_BYTES = 3 * 2**30


class Job(NamedTuple):
    """The cases that one process times. It finds them by name in the catalogue for this size."""

    library: str
    names: list[str]
    """Of the cases that are still to be timed."""
    size: Size
    adapter: int
    seconds: float
    """The limit for all the cases."""
    stall_seconds: float
    """The limit for one piece of work."""


def run_in_turns(jobs: Sequence[Job]) -> Iterator[tuple[str, str, Figures]]:
    """Yields a library, the name of a case and its figures, as they arrive.

    Processes prepare side by side. Then each has the machine to itself.
    """
    at_once = max(1, min(os.cpu_count() or 1, free_bytes() // _WAITING_BYTES))
    for first in range(0, len(jobs), at_once):
        with contextlib.ExitStack() as stack:
            started = time.monotonic()
            workers = [(job, *_start(job, stack)) for job in jobs[first : first + at_once]]
            for job, _, pipe in workers:
                with contextlib.suppress(OSError):  # It has crashed, which is reported below.
                    pipe.poll(max(0, started + job.seconds - time.monotonic()))
            for job, process, pipe in workers:
                deadline = time.monotonic() + job.seconds
                while job.names:
                    for name, figures in _receive(job, pipe, deadline):
                        job.names.remove(name)
                        yield job.library, name, figures
                    _end(process)
                    if job.names:  # A stall or a crash costs one case.
                        process, pipe = _start(job, stack)


def measure_machine(adapter: int, cores: int) -> None:
    """Has the machine's speeds put in the cache now, since the workers will keep it busy."""
    process = multiprocessing.get_context("spawn").Process(target=_measure, args=(adapter, cores))
    with mock.patch.dict(os.environ, LIBRARIES[OURS].environment):
        process.start()
    process.join()


def _measure(adapter: int, cores: int) -> None:
    keep_to_cores(cores)
    gpu_speeds(open_device(adapter))
    cpu_speeds()


def _start(job: Job, stack: contextlib.ExitStack) -> tuple[Any, Any]:
    """Returns a new process, which ends with the `stack` at the latest, and the pipe to it."""
    pipe, far_end = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(job, far_end))
    environment = LIBRARIES[job.library].environment | {"JAXWGPU_ADAPTER": str(job.adapter)}
    with far_end, mock.patch.dict(os.environ, environment):
        process.start()
    stack.callback(_end, process)
    return process, stack.enter_context(pipe)


def _end(process: Any) -> None:
    process.kill()
    process.join()


def _receive(job: Job, pipe: Any, deadline: float) -> Iterator[tuple[str, Figures]]:
    """Yields one process's figures until no case is left, or else errors for where it stopped."""
    left, suspect, error = job.names, None, f"stopped after {job.seconds:g} s"
    try:
        pipe.send("It is your turn")
        while left:
            seconds = min(max(0, deadline - time.monotonic()), job.seconds)
            # Loading a library from a cold disk is slow, and no stall.
            if suspect and job.stall_seconds < seconds and not pipe.poll(job.stall_seconds):
                error = f"stalled for {job.stall_seconds:g} s"
                break
            if not pipe.poll(seconds):
                suspect = None
                break
            suspect, figures = pipe.recv()
            if figures:
                yield suspect, figures
                suspect = left[0] if left else None
    except (EOFError, OSError):
        error = "it crashed"
    # With no suspect, the library could not start or has no time left.
    yield from ((name, {"error": error}) for name in ([suspect] if suspect else left.copy()))


def _serve(job: Job, pipe: Any) -> None:
    """Times the job's cases in this process."""
    os.dup2(2, 1)  # The command's output may be JSON, and KeOps prints as it builds.
    trials = [
        (TRIALS if job.library == OURS else PEER_TRIALS).get(kind, Trial)(job.library, case)
        for kind, cases in catalogue(job.size).items()
        for case in cases
        if case.name in job.names
    ]
    wait([pending for trial in trials if (pending := trial.prepare())])
    pipe.send((None, None))
    pipe.recv()
    loaded(job.library)
    while trials:
        trial, figures = trials.pop(0), {}  # This frees the inputs of the trial before.
        pipe.send((trial.case.name, None))
        try:
            for more in trial.figures():
                figures |= more
                pipe.send((trial.case.name, None))
        except Exception as error:  # It costs this case alone.
            figures = {"error": f"{type(error).__name__}: {error}".splitlines()[0]}
        pipe.send((trial.case.name, figures))
