"""Time each library on each stage's cases, check their answers, and save figures as they come."""

import contextlib
import functools
import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jaxwgpu.runtime.baselines import device_copy
from jaxwgpu.runtime.device import Device
from jaxwgpu.tools.bench import data, ours
from jaxwgpu.tools.bench.alone import time_alone
from jaxwgpu.tools.bench.cases import Case, cases
from jaxwgpu.tools.bench.measure import Figures, measure
from jaxwgpu.tools.bench.ours import OURS
from jaxwgpu.tools.bench.summary import STAGES, summarise
from jaxwgpu.tools.bench.timing import median, warm_after
from jaxwgpu.tools.bench.worker import time_peer
from jaxwgpu.tools.doctor import versions

ARRAYS_IN_A_BATCH = 3


def save(results: dict[str, Any], json_path: str | None) -> None:
    if json_path and json_path != "-":
        Path(json_path).write_text(json.dumps(results, indent=1) + "\n")


class Run:
    def __init__(self, device: Device, nbytes: int, json_path: str | None) -> None:
        self._device, self._nbytes, self._json_path = device, nbytes, json_path
        self._started = time.perf_counter()
        self.results: dict[str, Any] = {
            "adapter": str(device.adapter),
            "is_software": device.limits.software,
            "cpu_count": os.cpu_count(),
            "versions": versions(),
            **{stage: [] for stage in (*STAGES, "large_cases")},
        }

    @contextlib.contextmanager
    def yardsticks(self) -> Iterator[Callable[[], object]]:
        """Time the copy and the small call. Gives a function that keeps the GPU busy."""
        self.progress("the copy ceiling and a small call")
        (x,) = cases(self._nbytes)[0].inputs()
        with device_copy(self._device, x) as copy:
            # Only work without gaps convinces the driver to raise the clock.
            times = 1 if self._device.limits.software else 20
            busy = functools.partial(copy, times)
            warm_after(math.inf, busy)
            self.results["input_bytes"] = x.nbytes
            self.results["copy_bytes_per_second"] = (
                2 * x.nbytes * times / median(lambda: copy(times))
            )
            self.results["small_call_seconds"] = ours.time_small_call(self._device)
            self._save()
            yield busy

    def time_stage(
        self,
        stage: str,
        chosen: Sequence[Case],
        busy: Callable[[], object],
        peers: Sequence[str],
        peer_seconds: float,
    ) -> None:
        if not chosen:
            return
        self.progress("computing the expected answers")
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            answers = pool.map(lambda case: case.expected_sample(), chosen)
            expected = dict(zip(chosen, answers, strict=True))
        seconds: dict[Case, dict[str, Figures]] = {case: {} for case in chosen}
        self.results[stage] = [
            dict(name=case.name, op=case.op, shapes=case.shapes, bytes=case.nbytes, seconds=own)
            for case, own in seconds.items()
        ]

        def record(library: str, count: int, timed: Iterable[tuple[Case, Figures]]) -> None:
            self.progress(f"{library}: uploading, compiling and warming up")
            for number, (case, figures) in enumerate(timed, 1):
                if version := figures.pop("version", None):
                    self.results["versions"][library] = version
                if "sample" in figures and not case.is_right(figures.pop("sample"), expected[case]):
                    figures = {"error": "wrong answer"}
                seconds[case][library] = figures
                remark = f": {figures['error']}" if "error" in figures else ""
                self.progress(f"{library}: {case.name} ({number} of {count}){remark}")
            self._save()

        batch_bytes = ARRAYS_IN_A_BATCH * self._nbytes
        steps = measure(ours.library(busy), chosen, batch_bytes)
        record(OURS, len(chosen), ((chosen[k], figures) for k, figures in steps if figures))
        # Leave the peers room. The GPU's next work frees what `put` left there.
        data.forget()
        busy()
        for name in peers:
            if own := [case for case in chosen if case.suits(name)]:
                record(name, len(own), time_peer(name, own, batch_bytes, peer_seconds))

    def time_large(self, chosen: Sequence[Case]) -> None:
        for case in chosen:
            self.progress(f"{OURS}: {case.name}")
            self.results["large_cases"].append(time_alone(case, self._device.adapter.index))
            self._save()

    def progress(self, text: str, *, is_last: bool = False) -> None:
        line = f"{time.perf_counter() - self._started:5.1f} s  {text}"
        if sys.stderr.isatty():
            print(f"\r{line:<79.79}", end="\n" * is_last, file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def _save(self) -> None:
        """A run that is cut short still leaves its figures."""
        summarise(self.results)
        save(self.results, self._json_path)
