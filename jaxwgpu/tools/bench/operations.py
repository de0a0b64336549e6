"""Single operations that only `fuse` offers, made and timed as the whole programs are."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from jaxwgpu.tools.bench.programs import noise

Program = tuple[Callable[..., Any], tuple[Any, ...]]

# Each turns numbers in [0, 1) into keys.
_SPREADS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "uniform": lambda u, count: u * count,
    "zipf": lambda u, count: (count + 1) ** u - 1,
    "lopsided": lambda u, count: np.maximum(u - 0.99, 0) * 100 * count,
}


def _segment_sum(count: int, spread: str, full: bool) -> Program:
    size = 2**26 if full else 5000
    keys = _SPREADS[spread](np.random.default_rng(0).random(size, np.float32), count)
    return partial(jax.ops.segment_sum, num_segments=count), (noise(size), keys.astype(np.int32))


OPERATIONS: dict[str, Callable[[bool], Program]] = {
    f"segment_sum {count:,} {spread}": partial(_segment_sum, count, spread)
    for count in (1024, 2**20)
    for spread in _SPREADS
}
