"""Time one peer in a process of its own, where it can hang or crash and harm nothing else."""

import contextlib
import importlib
import json
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.measure import Figures, measure
from jaxwgpu.tools.bench.peers import PEERS

# XLA CUDA's compiler can hang for minutes. Nothing else takes a third of this on a gibibyte.
STALL_SECONDS = 25.0


@dataclass(frozen=True)
class Worker:
    name: str
    process: subprocess.Popen[bytes]
    log: IO[str]


@contextlib.contextmanager
def started(name: str) -> Iterator[Worker]:
    """It imports its library, which KeOps may first have to build, and then waits for cases."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | PEERS[name].environment(),
        )
        with process:
            try:
                yield Worker(name, process, log)
            finally:
                process.kill()


def time_peer(
    worker: Worker, cases: Sequence[Case], batch_bytes: int, seconds: float, patience: float = 1
) -> Iterator[tuple[Case, Figures]]:
    """Each case's figures or its `error`, as they arrive. A stall or a crash costs one case."""
    left, deadline, stall = list(cases), time.monotonic() + seconds, patience * STALL_SECONDS
    own = contextlib.nullcontext(worker)
    while left:
        with own as worker:
            suspect, error = yield from _attempt(worker, left, batch_bytes, deadline, stall)
        own = started(worker.name)
        if time.monotonic() >= deadline:
            suspect, error = None, f"stopped after {seconds:g} s"
        # With no suspect, the peer could not start or has no time left.
        for case in [suspect] if suspect else list(left):
            left.remove(case)
            yield case, {"error": error}


def _attempt(
    worker: Worker, left: list[Case], batch_bytes: int, deadline: float, stall: float
) -> Generator[tuple[Case, Figures], None, tuple[Case | None, str]]:
    """Remove cases from `left` as one process times them. Returns where it stopped, and why."""
    cases, suspect, process = tuple(left), None, worker.process
    lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    request = pickle.dumps((cases, batch_bytes))
    relay = threading.Thread(target=_relay, args=(process, request, lines), daemon=True)
    relay.start()
    try:
        has_started = False
        while left:
            # Importing a library from a cold disk is slow, and no stall.
            seconds = max(0, deadline - time.monotonic())
            line = lines.get(timeout=min(seconds, stall) if has_started else seconds)
            if line is None:
                break
            step, has_started = json.loads(line), True
            suspect = cases[step["position"]]
            if step["figures"]:
                left.remove(suspect)
                yield suspect, step["figures"]
                suspect = left[0] if left else None
    except queue.Empty:
        return suspect, f"stalled for {stall:g} s"
    finally:
        process.kill()
        process.wait()
        relay.join(stall)
    worker.log.seek(0)
    return suspect, (worker.log.read().strip().splitlines() or ["it crashed"])[-1]


def _relay(
    process: subprocess.Popen[bytes], request: bytes, lines: queue.SimpleQueue[bytes | None]
) -> None:
    """A pipe cannot be used with a time limit on every system, and a queue can."""
    assert process.stdin and process.stdout
    # A process that has already failed says why in its log.
    with contextlib.suppress(OSError), process.stdin:
        process.stdin.write(request)
    with process.stdout:
        for line in process.stdout:
            if line.startswith(b'{"position"'):
                lines.put(line)
    lines.put(None)


def _serve(name: str) -> None:
    importlib.import_module(PEERS[name].module)
    cases, batch_bytes = pickle.load(sys.stdin.buffer)
    for position, figures in measure(PEERS[name].load(), cases, batch_bytes):
        print(json.dumps({"position": position, "figures": figures}), flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
