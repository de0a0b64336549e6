"""The benchmark's inputs: periodic, so that they and their answers are quick to make."""

import functools
import math
import threading
from concurrent.futures import ThreadPoolExecutor

import jax.numpy as jnp
import numpy as np

# A prime, so that rows differ, and so that a run of any stride has this period too.
PERIOD = 4_194_301
# XLA adopts host memory without copying only if it is aligned to this.
_ALIGNMENT = 64

Shape = tuple[int, ...]

_lock = threading.Lock()
_made: dict[tuple[str, int, float], np.ndarray] = {}


@functools.lru_cache(8)
def period(dtype: str, seed: int) -> np.ndarray:
    """Random, with a mean that lets the sum of a gibibyte fit its result's dtype."""
    noise = np.random.default_rng(seed).random(PERIOD)
    if dtype == "int8":
        noise = np.floor(noise * 8) - 3
    elif dtype == "float16":
        noise += 2.0**-14 - noise.mean()
    return noise.astype(jnp.dtype(dtype))


def repeats(size: int) -> np.ndarray:
    """How often each element of the first period occurs in a run of `size`."""
    return size // PERIOD + (np.arange(min(size, PERIOD)) < size % PERIOD)


def repeated(values: np.ndarray, size: int, drift: float = 0) -> np.ndarray:
    """`values` over and over, each time greater by `drift`, in memory that XLA can adopt."""
    memory = np.empty(size * values.itemsize + _ALIGNMENT, np.uint8)
    flat = memory[-memory.ctypes.data % _ALIGNMENT :][: size * values.itemsize].view(values.dtype)

    def fill(turn: int) -> None:
        part = flat[turn * values.size :][: values.size]
        part[:] = values[: part.size]
        if drift:
            part += turn * drift

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(math.ceil(size / values.size))))
    return flat


def array(shape: Shape, dtype: str, seed: int, shift: float = 0) -> np.ndarray:
    """A view of the one array that every shape of this dtype, seed and shift shares."""
    size, key = math.prod(shape), (dtype, seed, shift)
    with _lock:
        if key not in _made or _made[key].size < size:
            values = period(dtype, seed) + shift if shift else period(dtype, seed)
            # The margin serves the shapes that are only just larger.
            _made[key] = repeated(values, size + size // 32)
        return _made[key][:size].reshape(shape)


def forget() -> None:
    with _lock:
        _made.clear()
