"""The benchmark's inputs: periodic, so that they and their answers are quick to make."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor

import jax.numpy as jnp
import numpy as np

from jaxwgpu.tools.bench.case import Arrays, Shape

# A prime, so that rows differ.
PERIOD = 4_194_301
# XLA adopts host memory without copying only if it is aligned to this.
_ALIGNMENT = 64
ROW_LENGTH = 4096


def matrix_shape(nbytes: int, dtype: str = "float32") -> Shape:
    return max(1, nbytes // (jnp.dtype(dtype).itemsize * ROW_LENGTH)), ROW_LENGTH


@functools.lru_cache(8)
def period(dtype: str, seed: int) -> np.ndarray:
    """Returns random values, with a mean that lets the sum of a gibibyte fit its result's dtype."""
    noise = np.random.default_rng(seed).random(PERIOD)
    if dtype == "int8":
        noise = np.floor(noise * 8) - 3
    elif dtype == "float16":
        noise += 2.0**-14 - noise.mean()
    return noise.astype(jnp.dtype(dtype))


def repeated(values: np.ndarray, shape: Shape, drift: float = 0) -> np.ndarray:
    """Returns `values` over and over, each time greater by `drift`, in memory that XLA adopts."""
    nbytes = math.prod(shape) * values.itemsize
    memory = np.empty(nbytes + _ALIGNMENT, np.uint8)
    flat = memory[-memory.ctypes.data % _ALIGNMENT :][:nbytes].view(values.dtype)

    def fill(turn: int) -> None:
        part = flat[turn * values.size :][: values.size]
        part[:] = values[: part.size]
        if drift:
            part += turn * drift

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(math.ceil(flat.size / values.size))))
    return flat.reshape(shape)


@functools.lru_cache(1)
def arrays(shapes: tuple[Shape, ...], dtype: str = "float32", shift: float = 0) -> Arrays:
    """Returns a different periodic array for each shape."""
    periods = (period(dtype, seed) for seed in range(len(shapes)))
    return list(map(repeated, (x + shift if shift else x for x in periods), shapes))


def statistics(values: np.ndarray, shape: Shape, drift: float = 0) -> dict[str, np.ndarray]:
    """Returns reductions of all of `repeated`'s array in float64, without making it.

    The least and the greatest leave the drift out.
    """
    size = math.prod(shape)
    x = values[:size].astype(np.float64)
    counts = size // x.size + (np.arange(x.size) < size % x.size)
    # The occurrences of each value are an arithmetic series, with this mean and variance.
    means, variances = x + drift * (counts - 1) / 2, drift**2 * (counts**2 - 1) / 12
    mean = np.average(means, weights=counts)
    var = np.average(variances + (means - mean) ** 2, weights=counts)
    found = dict(sum=mean * size, mean=mean, min=x.min(), max=x.max(), var=var, std=var**0.5)
    return {op: np.array(value) for op, value in found.items()}
