"""Cases of the applications, and how to check and time a step that is called in a loop."""

import importlib
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import numpy as np

import jaxwgpu as jw
from jaxwgpu.tools.bench.case import Case, Figures, Sample
from jaxwgpu.tools.bench.libraries import OURS, loaded
from jaxwgpu.tools.bench.programs import noise
from jaxwgpu.tools.bench.timing import median, seconds_of
from jaxwgpu.tools.bench.trials import Trial, counts, load_compilers, with_peak_memory

_TOLERANCE = 1e-3
# Adam takes a whole step on a gradient that is little more than rounding. So right answers for the
# graph's weights differ by 0.2%, and for the GPT's, whose keys' biases have no gradient, by 0.8%.
_ADAM_TOLERANCE = 3e-2
# A change in the inputs' last bit flips ReLUs, and so moves XLA's own momentum by 2%.
_RESNET_TOLERANCE = 0.1
# XLA leaves out some of the roundings to bfloat16, each of which is up to 0.4%.
_BFLOAT16_TOLERANCE = 5e-2
# Listed here, since `applications` imports Flax. Each has its tolerance for the state's change.
TOLERANCES = {
    "gpt_training": _ADAM_TOLERANCE,
    "text_generation": _TOLERANCE,
    "resnet_training": _RESNET_TOLERANCE,
    "resnet_inference": _TOLERANCE,
    "diffusion_sampling": _TOLERANCE,
    "deconvolution": _TOLERANCE,
    "wave_equation": _TOLERANCE,
    "turbulence": _TOLERANCE,
    "physics_informed": _TOLERANCE,
    "gaussian_process": _TOLERANCE,
    "kalman_filters": _TOLERANCE,
    "graph_network": _ADAM_TOLERANCE,
}
LONG_STEPS = {
    "lstm_training": _TOLERANCE,
    "bfloat16_transformer": _BFLOAT16_TOLERANCE,
    "policy_gradient": _TOLERANCE,
    "radiance_field": _TOLERANCE,
    "molecular_dynamics": _TOLERANCE,
}
KINDS = {"applications": TOLERANCES, "long_steps": LONG_STEPS}
"""Each is a module of this package."""
_CHECKED_STEPS = 3
_SUMS = 251
_TIMED_SECONDS = 0.5
# A step of ours that is short of memory may be planned again, which takes a second or two.
_FEWEST_OF_OUR_STEPS = 7
_COMPILERS = ThreadPoolExecutor()


def application_cases(kind: str, is_full: bool) -> Iterator[Case]:
    """Yields cases whose function makes the application: its step, state, constants and batch."""
    for op, tolerance in KINDS[kind].items():
        name = f"{kind} {op}"
        yield Case(
            name,
            op,
            partial(_made, kind, op, is_full),
            inputs=list,
            check=None,
            agree=partial(_agree, tolerance),
            measures=("step",),
            peers=["xla-cpu", "xla-cuda"],
            # At their full size, they run as they would for a user.
            options={"fallback": "warn"} if is_full else {},
            process=name,
        )


def _made(kind: str, op: str, is_full: bool) -> Any:
    return getattr(importlib.import_module(f"jaxwgpu.tools.bench.{kind}"), op)(is_full)


class Steps(Trial):
    """An application on one library. Each step is given the last one's state, and donates it."""

    _missing: ImportError | None = None

    def prepare(self) -> Future[Any] | None:
        try:
            step, self._state, self._constants, self._batch = self.case.function()
        except ImportError as error:
            self._missing = error
            return None
        if self._library == OURS:  # It compiles in its turn, since its first call is a figure.
            load_compilers()
            self._function = jw.fuse(step, donate_argnums=0)
            return None
        lowered = jax.jit(step, donate_argnums=0).lower(self._state, self._constants, self._batch)
        self._compiled = _COMPILERS.submit(lowered.compile)
        return self._compiled

    def launch(self) -> Any:
        self._state, result = self._function(self._state, self._constants, self._batch)
        return result

    def step(self) -> np.ndarray:
        return np.asarray(self.launch())

    def figures(self) -> Iterator[Figures]:
        if self._missing:
            remedy = "install Flax and optax with `pip install 'jaxwgpu[bench]'`"
            yield {"skipped": f"an import failed ({self._missing}): {remedy}"}
            return
        is_ours = self._library == OURS
        self.configure()
        yield self._first_steps()
        if is_ours:  # Before warming, which has buffers of its own.
            self._whole_step()
            yield {"device_bytes": with_peak_memory(self._whole_step)[2]}
        if warm := loaded(self._library).warm:
            warm(self.launch)
            self.step()  # Warming may have displaced the step's buffers.
        fewest = _FEWEST_OF_OUR_STEPS if is_ours else 1
        yield {"step": median(lambda: seconds_of(self.step), _TIMED_SECONDS, fewest)}
        if is_ours:
            jax.block_until_ready(self._state)
            yield counts(self._whole_step)

    def _first_steps(self) -> Figures:
        """Returns the first call's time, and a sample of a few steps' results and of the state."""
        before, is_ours = _summed(self._state), self._library == OURS
        if not is_ours:
            self._function = self._compiled.result()
        put = jw.put if is_ours else partial(jax.device_put, may_alias=False)
        self._state, self._constants = jax.block_until_ready(put((self._state, self._constants)))
        started, results = time.perf_counter(), [self.step()]
        figures = {"first_call": time.perf_counter() - started} if is_ours else {}
        results += [self.step() for _ in range(_CHECKED_STEPS - 1)]
        # Weights move so little that they would look right if they had not moved at all.
        changes = map(np.subtract, _summed(self._state), before)
        return figures | {"sample": [x.tolist() for x in (np.ravel(results), *changes)]}

    def _whole_step(self) -> None:
        self.step()
        jax.block_until_ready(self._state)


def _summed(state: Any) -> list[np.ndarray]:
    """Returns a few random sums of each part of the state, in which every element counts.

    A dictionary, such as a model's weights, is one part. Alone, a bias that has no effect would
    never agree: its gradient is nothing but rounding.
    """
    parts = jax.tree.leaves(state, is_leaf=lambda part: isinstance(part, dict))
    return [np.concatenate([_sums(x) for x in jax.tree.leaves(part)]) for part in parts]


def _sums(x: Any) -> np.ndarray:
    if jax.numpy.issubdtype(x.dtype, jax.dtypes.prng_key):
        x = jax.random.key_data(x)
    flat: Any = np.asarray(x).ravel()
    if flat.dtype.kind in "iu":
        return flat.astype(np.int64)
    flat = flat.view(flat.real.dtype).astype(np.float64)
    sums = np.bincount(np.arange(flat.size) % _SUMS, flat * noise(flat.size))
    return sums / np.sqrt(flat.size)  # So a small array counts as much as a large one.


def _agree(tolerance: float, sample: Sample, other: Sample) -> bool:
    """Returns whether the results and each part's change are close in norm, and integers equal."""

    def is_close(a: list[float], b: list[float], tolerance: float) -> bool:
        if len(a) != len(b) or isinstance(b[0], int):
            return a == b
        return bool(np.linalg.norm(np.subtract(a, b)) <= tolerance * np.linalg.norm(b) < np.inf)

    tolerances = [_TOLERANCE] + [tolerance] * len(other)
    return len(sample) == len(other) and all(map(is_close, sample, other, tolerances))
