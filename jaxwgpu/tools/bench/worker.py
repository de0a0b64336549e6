"""Time one peer in a process of its own, where it can hang or crash and harm nothing else."""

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
from typing import IO

from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.measure import Figures, measure
from jaxwgpu.tools.bench.peers import PEERS

# XLA CUDA's compiler can hang for minutes. Nothing else takes a third of this on a gibibyte.
STALL_SECONDS = 25.0


def time_peer(
    name: str, cases: Sequence[Case], batch_bytes: int, seconds: float
) -> Iterator[tuple[Case, Figures]]:
    """Each case's figures or its `error`, as they arrive. A stall or a crash costs one case."""
    left, deadline = list(cases), time.monotonic() + seconds
    while left:
        suspect, error = yield from _attempt(name, left, batch_bytes, deadline)
        if time.monotonic() >= deadline:
            suspect, error = None, f"stopped after {seconds:g} s"
        # With no suspect, the peer could not start or has no time left.
        for case in [suspect] if suspect else list(left):
            left.remove(case)
            yield case, {"error": error}


def _attempt(
    name: str, left: list[Case], batch_bytes: int, deadline: float
) -> Generator[tuple[Case, Figures], None, tuple[Case | None, str]]:
    """Remove cases from `left` as one process times them. Returns where it stopped, and why."""
    cases, suspect = tuple(left), None
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile("w+", errors="replace") as log:
        pickle.dump((cases, batch_bytes), request)
        request.seek(0)
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, name],
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | PEERS[name].environment(),
        )
        lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(process.stdout, lines), daemon=True).start()
        try:
            has_started = False
            while left:
                # Importing a library from a cold disk is slow, and no stall.
                seconds = max(0, deadline - time.monotonic())
                line = lines.get(timeout=min(seconds, STALL_SECONDS) if has_started else seconds)
                if line is None:
                    break
                step, has_started = json.loads(line), True
                suspect = cases[step["position"]]
                if step["figures"]:
                    left.remove(suspect)
                    yield suspect, step["figures"]
                    suspect = left[0] if left else None
        except queue.Empty:
            return suspect, f"stalled for {STALL_SECONDS:g} s"
        finally:
            process.kill()
            process.wait()
        log.seek(0)
        return suspect, (log.read().strip().splitlines() or ["it crashed"])[-1]


def _relay(pipe: IO[bytes], lines: queue.SimpleQueue[bytes | None]) -> None:
    """A pipe cannot be read with a time limit on every system, and a queue can."""
    with pipe:
        for line in pipe:
            if line.startswith(b'{"position"'):
                lines.put(line)
    lines.put(None)


def _serve(name: str) -> None:
    cases, batch_bytes = pickle.load(sys.stdin.buffer)
    for position, figures in measure(PEERS[name].load(), cases, batch_bytes):
        print(json.dumps({"position": position, "figures": figures}), flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
