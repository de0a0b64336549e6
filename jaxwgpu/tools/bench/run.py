"""Run the benchmark: choose sizes, time each library, check each answer."""

import functools
import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxwgpu.errors import OptionError
from jaxwgpu.frontend.options import current_options
from jaxwgpu.runtime.device import Device, open_device
from jaxwgpu.runtime.yardsticks import device_copy, has_room
from jaxwgpu.tools.bench import ours
from jaxwgpu.tools.bench.alone import time_alone
from jaxwgpu.tools.bench.cases import Case, cases
from jaxwgpu.tools.bench.fused import fused_cases, large_cases
from jaxwgpu.tools.bench.peers import PEERS
from jaxwgpu.tools.bench.report import OURS, tables
from jaxwgpu.tools.bench.timing import CLOCK_SECONDS, median, warm
from jaxwgpu.tools.bench.worker import time_peer
from jaxwgpu.tools.doctor import versions

_BYTES_BY_KIND = {"discrete": 2**30, "integrated": 2**28, "other": 2**26, "software": 2**23}
# `add` holds two resident inputs, two uploaded ones and a result; the copy holds two more.
_ARRAYS_AT_ONCE = 7


def bench(
    *,
    nbytes: int | None,
    only: Sequence[str],
    peers: Sequence[str] | None,
    peer_seconds: float,
    json_path: str | None,
) -> int:
    """Print the results, and return the exit status."""
    if json_path and not Path(json_path).parent.is_dir():
        raise OptionError(f"--json names {json_path}, whose folder does not exist.")
    device = open_device(current_options().adapter)
    nbytes = nbytes or _fitting_size(device)
    listed, large = [*cases(nbytes), *fused_cases(nbytes)], large_cases(nbytes)
    chosen, chosen_large = (
        [case for case in own if not only or any(text in case.name for text in only)]
        for own in (listed, large)
    )
    if not chosen and not chosen_large:
        names = ", ".join(case.name for case in listed + large)
        raise OptionError(f"--only matches no case. The cases are: {names}.")
    if peers is None:
        peers = [name for name, peer in PEERS.items() if peer.is_installed()]

    results = _measure(device, listed[0].inputs()[0], chosen, peers, peer_seconds)
    results["large_cases"] = []
    for case in chosen_large:
        _progress(f"{OURS}: {case.name}")
        results["large_cases"].append(time_alone(case, device.adapter.index))
    _progress("done\n" if sys.stderr.isatty() else "done")
    if json_path != "-":
        print(tables(results))
    if json_path == "-":
        print(json.dumps(results, indent=1))
    elif json_path:
        Path(json_path).write_text(json.dumps(results, indent=1) + "\n")
    figures = [case["seconds"][OURS] for case in results["cases"]] + results["large_cases"]
    return int(any("error" in own for own in figures))


def _fitting_size(device: Device) -> int:
    nbytes = min(_BYTES_BY_KIND[device.adapter.kind], device.limits.binding_bytes)
    while nbytes > 2**20 and not has_room(device, nbytes, _ARRAYS_AT_ONCE):
        nbytes //= 2
    return nbytes


def _measure(
    device: Device,
    data: np.ndarray,
    chosen: Sequence[Case],
    peers: Sequence[str],
    peer_seconds: float,
) -> dict[str, Any]:
    _progress("computing the expected answers")
    expected = {case: case.expected_sample() for case in chosen}
    seconds: dict[Case, dict[str, Any]] = {case: {} for case in chosen}
    found = versions()

    def record(library: str, own: Sequence[Case], timed: Iterable[dict[str, Any]]) -> None:
        _progress(f"{library}: uploading, compiling and warming up")
        for number, (case, figures) in enumerate(zip(own, timed, strict=True)):
            _progress(f"{library}: {case.name} ({number + 1} of {len(own)})")
            if "version" in figures:
                found[library] = figures.pop("version")
            is_right = "error" in figures or case.is_right(figures.pop("sample"), expected[case])
            seconds[case][library] = figures if is_right else {"error": "wrong answer"}

    with device_copy(device, data) as copy:
        # Only work without gaps convinces the driver to raise the clock.
        busy = functools.partial(copy, 1 if device.limits.software else 20)
        warm(busy, CLOCK_SECONDS)
        ceiling = 2 * data.nbytes / median(copy)
        record(OURS, chosen, ours.time_cases(chosen, busy))
    small_call = ours.time_small_call(device)
    for name in peers:
        if own := [case for case in chosen if case.suits(name)]:
            record(name, own, time_peer(name, own, peer_seconds))
    return {
        "adapter": str(device.adapter),
        "is_software": device.limits.software,
        "cpu_count": os.cpu_count(),
        "versions": found,
        "input_bytes": data.nbytes,
        "copy_bytes_per_second": ceiling,
        "small_call_seconds": small_call,
        "cases": [
            {"name": case.name, "shapes": case.shapes, "bytes": case.nbytes, "seconds": figures}
            for case, figures in seconds.items()
        ],
    }


def _progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{text:<60}", end="", file=sys.stderr, flush=True)
    else:
        print(text, file=sys.stderr, flush=True)
