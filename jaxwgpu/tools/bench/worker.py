"""Time one peer in a process of its own, where it can hang or crash and harm nothing else."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.peers import PEERS, Library
from jaxwgpu.tools.bench.timing import median, stopwatch, warm

# Launches are queued this deep, which hides their cost and leaves the kernels'.
QUEUED_CALLS = 10


def time_peer(name: str, cases: Sequence[Case], seconds: float) -> Iterator[dict[str, Any]]:
    """Each case's figures or its `error`, as they arrive."""
    request = pickle.dumps(cases).hex()
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            [sys.executable, "-m", __name__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=os.environ | PEERS[name].environment(),
        ) as process,
    ):
        assert process.stdin and process.stdout
        deadline = threading.Timer(seconds, process.kill)
        deadline.start()
        try:
            with process.stdin:
                process.stdin.write(request)
            answered = 0
            for line in process.stdout:
                if line.startswith("{"):
                    answered += 1
                    yield json.loads(line)
            log.seek(0)
            last_words = (log.read().strip().splitlines() or ["it crashed"])[-1]
            error = last_words if deadline.is_alive() else f"stopped after {seconds:g} s"
            yield from ({"error": error} for _ in cases[answered:])
        finally:
            deadline.cancel()
            process.kill()


def _time_case(library: Library, case: Case, inputs: list[Any], has_bus: bool) -> dict[str, Any]:
    function = library.function(case)

    def fetched(arguments: Iterable[Any]) -> list[np.ndarray]:
        results = function(*arguments)
        return list(map(library.fetch, results if isinstance(results, tuple) else [results]))

    def resident() -> Any:
        return fetched(inputs)

    def queued() -> None:
        for _ in range(QUEUED_CALLS - 1):
            function(*inputs)
        library.wait(function(*inputs))

    figures: dict[str, Any] = {"sample": case.sample(resident()), "version": library.version}
    if not has_bus:
        return figures | {"host": median(stopwatch(resident))}
    warm(queued, 0.2)
    figures["kernel"] = median(stopwatch(queued)) / QUEUED_CALLS
    if not case.is_kernel_only:
        figures["resident"] = median(stopwatch(resident))
        figures["host"] = median(stopwatch(lambda: fetched(map(library.upload, case.inputs()))))
    return figures


def _serve(name: str) -> None:
    cases = pickle.loads(bytes.fromhex(sys.stdin.read()))
    library = PEERS[name].load()
    uploaded: dict[int, tuple[np.ndarray, Any]] = {}
    for case in cases:
        try:
            on_host = case.inputs()
            uploaded = {id(x): uploaded.get(id(x)) or (x, library.upload(x)) for x in on_host}
            inputs = [uploaded[id(x)][1] for x in on_host]
            figures = _time_case(library, case, inputs, PEERS[name].has_bus)
        except Exception as error:
            figures = {"error": f"{type(error).__name__}: {error}".splitlines()[0]}
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
