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
from jaxwgpu.tools.bench import data, offload, ours
from jaxwgpu.tools.bench.alone import time_alone, time_in_turns
from jaxwgpu.tools.bench.cases import Case, cases
from jaxwgpu.tools.bench.measure import Figures, measure
from jaxwgpu.tools.bench.ours import OURS
from jaxwgpu.tools.bench.programs import PROGRAMS
from jaxwgpu.tools.bench.summary import STAGES, summarise
from jaxwgpu.tools.bench.timing import median, warm_after
from jaxwgpu.tools.bench.whole import cross_checked, is_full_size
from jaxwgpu.tools.bench.worker import Worker, started, time_peer
from jaxwgpu.tools.doctor import versions

ARRAYS_IN_A_BATCH = 3
# A whole program, or a formula of KeOps, may rightly take this many times as long to compile.
_PATIENCE = {"program_cases": 4, "keops_cases": 4}

_Times = dict[Case, dict[str, Figures]]
_Keep = Callable[[str, Case, Figures], None]


def save(results: dict[str, Any], json_path: str | None) -> None:
    if json_path and json_path != "-":
        Path(json_path).write_text(json.dumps(results, indent=1) + "\n")


def _checked(case: Case, figures: Figures, expected: Callable[[], Iterable[Any]]) -> Figures:
    is_wrong = "sample" in figures and not case.is_right(figures.pop("sample"), expected())
    return {"error": "wrong answer"} if is_wrong else figures


class Run:
    def __init__(
        self,
        device: Device,
        nbytes: int,
        json_path: str | None,
        peers: Sequence[str],
        peer_seconds: float,
    ) -> None:
        self._peers, self._peer_seconds = peers, peer_seconds
        self._batch_bytes = ARRAYS_IN_A_BATCH * nbytes
        self._device, self._nbytes, self._json_path = device, nbytes, json_path
        self._started = time.perf_counter()
        self.results: dict[str, Any] = {
            "adapter": str(device.adapter),
            "is_software": device.target.software,
            "cpu_count": os.cpu_count(),
            "versions": versions(),
            **{stage: [] for stage in (*STAGES, "program_cases", "large_cases", "choices")},
        }

    @contextlib.contextmanager
    def baselines(self) -> Iterator[Callable[[], object]]:
        """Time the copy and the small call. Gives a function that keeps the GPU busy."""
        self.progress("the copy ceiling and a small call")
        (x,) = cases(self._nbytes)[0].inputs()
        with device_copy(self._device, x) as copy:
            # Only work without gaps convinces the driver to raise the clock.
            times = 1 if self._device.target.software else 20
            busy = functools.partial(copy, times)
            warm_after(math.inf, busy)
            self.results["input_bytes"] = x.nbytes
            self.results["copy_bytes_per_second"] = (
                2 * x.nbytes * times / median(lambda: copy(times))
            )
            self.results["small_call_seconds"] = ours.time_small_call(self._device)
            self._save()
            yield busy

    def time_stage(self, stage: str, chosen: Sequence[Case], busy: Callable[[], object]) -> None:
        if not chosen:
            return
        with self._workers(chosen) as workers:
            self.progress("computing the expected answers")
            with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
                answers = pool.map(lambda case: case.expected_sample(), chosen)
                expected = dict(zip(chosen, answers, strict=True))
            seconds = self._listed(stage, chosen)

            def keep(library: str, case: Case, figures: Figures) -> None:
                seconds[case][library] = _checked(case, figures, lambda: expected[case])

            steps = measure(ours.library(busy), chosen, self._batch_bytes)
            timed = ((chosen[k], figures) for k, figures in steps if figures)
            self._record(OURS, len(chosen), timed, keep, seconds)
            # Leave the peers room. The GPU's next work frees what `put` left there.
            data.forget()
            busy()
            self._time_peers(stage, workers, keep, seconds)

    def time_programs(self, chosen: Sequence[Case]) -> None:
        seconds = self._listed("program_cases", chosen)
        found: _Times = {case: {} for case in chosen}

        def keep(library: str, case: Case, figures: Figures) -> None:
            found[case][library] = figures
            seconds[case].update(cross_checked(found[case]))

        with self._workers(chosen) as workers:
            in_turns = time_in_turns(chosen, self._device.adapter.index, self._peer_seconds)
            timed = zip(chosen, in_turns, strict=True)
            self._record(OURS, len(chosen), timed, keep, seconds)
            self._time_peers("program_cases", workers, keep, seconds)

    def time_large(self, chosen: Sequence[Case]) -> None:
        for case in chosen:
            self.progress(f"{OURS}: {case.name}")
            alone = time_alone(case, self._device.adapter.index, self._peer_seconds)
            figures = _checked(case, alone, case.expected_sample)
            self.results["large_cases"].append({"name": case.name} | figures)
            self._save()

    def time_choices(self, names: Sequence[str]) -> None:
        scales = [own for own in offload.SCALES if own <= 0 or is_full_size(self._nbytes)]
        makers, adapter = {name: PROGRAMS[name] for name in names}, self._device.adapter.index
        for cores in offload.core_counts() if names else ():
            self.progress(f"the cost model's choices on {cores} cores")
            self.results["choices"] += offload.time_choices(makers, scales, cores, adapter)
            self._save()

    def _listed(self, stage: str, chosen: Sequence[Case]) -> _Times:
        """The part of the results in which each case's figures go."""
        seconds: _Times = {case: {} for case in chosen}
        self.results[stage] = [case.facts | {"seconds": own} for case, own in seconds.items()]
        return seconds

    @contextlib.contextmanager
    def _workers(self, chosen: Sequence[Case]) -> Iterator[list[Worker]]:
        with contextlib.ExitStack() as stack:
            names = [name for name in self._peers if any(case.suits(name) for case in chosen)]
            yield [stack.enter_context(started(name)) for name in names]

    def _time_peers(self, stage: str, workers: list[Worker], keep: _Keep, seconds: _Times) -> None:
        for worker in workers:
            own = [case for case in seconds if case.suits(worker.name)]
            timed = time_peer(
                worker, own, self._batch_bytes, self._peer_seconds, _PATIENCE.get(stage, 1)
            )
            self._record(worker.name, len(own), timed, keep, seconds)

    def _record(
        self,
        library: str,
        count: int,
        timed: Iterable[tuple[Case, Figures]],
        keep: _Keep,
        seconds: _Times,
    ) -> None:
        self.progress(f"{library}: uploading, compiling and warming up")
        for number, (case, figures) in enumerate(timed, 1):
            if version := figures.pop("version", None):
                self.results["versions"][library] = version
            keep(library, case, figures)
            remark = f": {error}" if (error := seconds[case][library].get("error")) else ""
            self.progress(f"{library}: {case.name} ({number} of {count}){remark}")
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
