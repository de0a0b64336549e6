"""Take one library through a list of cases, leaving its GPU idle as seldom as possible."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxwgpu.tools.bench.cases import MEASURES, Case
from jaxwgpu.tools.bench.timing import LONG_SECONDS, median, stopwatch, warm_after

Call = Callable[[], Any]
Figures = dict[str, Any]
Outcome = tuple[int, Figures | None]
"""A case's position, with its figures, or with None before each piece of work on it."""


@dataclass(frozen=True)
class Library:
    version: str
    compile: Callable[[Case], Callable[..., Any]]
    upload: Callable[[np.ndarray], Any]
    fetch: Callable[[Any], np.ndarray]
    kernel_seconds: Callable[[Call], float]
    keep_busy: Callable[[Call], object] | None
    """Gives its GPU, if any, some milliseconds of work without gaps. It may use the call."""
    adopt: Callable[[np.ndarray], Any] | None = None
    """Wraps host memory, if the library's calls can take that without an `upload`."""
    measures: tuple[str, ...] = (*MEASURES, "program")
    threads: int = 0
    """How many may compile and upload at once, if the library is safe on other threads."""
    compiles_for_host: bool = False
    """Whether its first call from host memory may compile again, as ours does to stream."""


def compiled(function: Callable[..., Any], case: Case) -> Callable[..., Any]:
    return jax.jit(function).lower(*case.types).compile()


def adopted(x: np.ndarray) -> jax.Array:
    return jax.device_put(x, may_alias=True)


def measure(library: Library, cases: Sequence[Case], batch_bytes: int) -> Iterator[Outcome]:
    """Compiling, uploading and checking idle the GPU, so each batch does those first."""
    last_busy = -math.inf
    for batch in _batches(cases, batch_bytes):
        trials = yield from _prepare(library, batch)
        for name in library.measures:
            due = [trial for trial in trials if name in trial.pending]
            for trial in due:
                yield trial.position, None
                with trial.guarded():
                    if trial is due[0] and name != "host" and library.keep_busy:
                        idle_seconds = time.perf_counter() - last_busy
                        warm_after(idle_seconds, functools.partial(library.keep_busy, trial.call))
                    trial.time(name)
                if name == "kernel":
                    last_busy = time.perf_counter()
                if not trial.pending:
                    yield trial.position, trial.figures
        while trials:
            trials.pop().release()


class _Trial:
    """One case on one library."""

    def __init__(self, library: Library, position: int, case: Case) -> None:
        self._library, self._case, self.position = library, case, position
        self.pending = [name for name in case.measures if name in library.measures]
        self.figures: Figures = {}

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """A failure costs this case alone."""
        try:
            yield
        except Exception as error:
            self.figures = {"error": f"{type(error).__name__}: {error}".splitlines()[0]}
            self.pending = []

    def start(self, function: Callable[..., Any], inputs: list[Any]) -> None:
        self._function, self._inputs = function, inputs
        started, results = time.perf_counter(), self._fetched(inputs)
        self._first_seconds = time.perf_counter() - started
        self.figures = {"sample": self._case.sample(results), "version": self._library.version}

    def release(self) -> None:
        self._inputs = []

    def call(self) -> Any:
        return self._function(*self._inputs)

    def time(self, name: str) -> None:
        if name == "kernel":
            self.figures[name] = self._library.kernel_seconds(self.call)
        elif (
            name == "program" and not self._library.keep_busy and self._first_seconds > LONG_SECONDS
        ):
            # XLA CPU has no clock to raise, and nothing left to compile.
            self.figures[name] = self._first_seconds
        else:
            call = self._whole_call(name)
            if name == "host" and self._library.compiles_for_host:
                call()
            self.figures[name] = median(stopwatch(call))
        self.pending.remove(name)

    def _whole_call(self, name: str) -> Call:
        library, on_host = self._library, self._case.inputs()
        if name != "host":
            return functools.partial(self._fetched, self._inputs)
        if library.adopt:
            return functools.partial(self._fetched, list(map(library.adopt, on_host)))
        return lambda: self._fetched(list(map(library.upload, on_host)))

    def _fetched(self, inputs: list[Any]) -> list[np.ndarray]:
        results = self._function(*inputs)
        return list(map(self._library.fetch, results if isinstance(results, tuple) else [results]))


_Batch = list[tuple[int, Case, dict[Hashable, np.ndarray]]]


def _batches(cases: Sequence[Case], most_bytes: int) -> Iterator[_Batch]:
    """Runs of cases whose distinct inputs fit in `most_bytes`, or else are the first case's."""
    batch: _Batch = []
    held: dict[Hashable, np.ndarray] = {}
    for position, case in enumerate(cases):
        own: dict[Hashable, np.ndarray] = {(x.ctypes.data, x.shape): x for x in case.inputs()}
        is_full = sum(x.nbytes for x in (held | own).values()) > most_bytes
        if batch and is_full and not own.keys() <= held.keys():
            yield batch
            batch, held = [], {}
        batch.append((position, case, own))
        held |= own
    if batch:
        yield batch


def _prepare(library: Library, batch: _Batch) -> Generator[Outcome, None, list[_Trial]]:
    trials = []
    with ThreadPoolExecutor(library.threads or 1) as pool:

        def ahead(work: Callable[[Any], Any], subject: object) -> Call:
            if library.threads:
                return pool.submit(work, subject).result
            return functools.cache(functools.partial(work, subject))

        arrays = {key: x for _, _, own in batch for key, x in own.items()}
        uploads = {key: ahead(library.upload, x) for key, x in arrays.items()}
        functions = [ahead(library.compile, case) for _, case, _ in batch]
        # XLA times kernels as it compiles, and might choose badly if calls ran meanwhile.
        for (position, _, _), function in zip(batch, functions, strict=True):
            yield position, None
            with contextlib.suppress(Exception):  # Raised again, and recorded, below.
                function()
        for (position, case, own), function in zip(batch, functions, strict=True):
            yield position, None
            trials.append(trial := _Trial(library, position, case))
            with trial.guarded():
                trial.start(function(), [uploads[key]() for key in own])
            if not trial.pending:
                yield position, trial.figures
    return trials
