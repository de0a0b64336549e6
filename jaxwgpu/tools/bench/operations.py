"""Single operations that only `fuse` offers, made and timed as the whole programs are."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxwgpu.tools.bench.programs import distances, noise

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


_OF_ROWS: dict[str, Callable[..., Any]] = {
    "cumsum": lambda x: jnp.cumsum(x, 1),
    "top_10": lambda x: jax.lax.top_k(x, 10),
    "median": lambda x: jnp.median(x, 1),
}


def _of_rows(name: str, length: int, full: bool) -> Program:
    """A gibibyte of them."""
    return _OF_ROWS[name], (noise(2**28 // length if full else 3, length),)


def _of_one_array(function: Callable[..., Any], full: bool) -> Program:
    return function, (noise(2**26 if full else 9000),)


def _nearest(count: int, features: int, full: bool) -> Program:
    shape = count if full else 300, features
    return lambda x, y: jax.lax.top_k(-distances(x, y), 10)[1], (
        noise(*shape),
        noise(*shape, seed=1),
    )


def _large_sinkhorn(full: bool) -> Program:
    count = 32768 if full else 100

    def cost(x: Any, y: Any) -> Any:
        c = distances(x, y)

        def step(g: Any, _: None) -> tuple[Any, Any]:
            f = -0.1 * jax.nn.logsumexp((g - c) / 0.1, 1, b=1 / count)
            g = -0.1 * jax.nn.logsumexp((f[:, None] - c) / 0.1, 0, b=1 / count)
            return g, f.mean() + g.mean()

        return jax.lax.scan(step, jnp.zeros(count), length=100 if full else 20)[1][-1]

    return cost, (noise(count, 3), noise(count, 3, seed=1))


OPERATIONS: dict[str, Callable[[bool], Program]] = {
    **{
        f"segment_sum {count:,} {spread}": partial(_segment_sum, count, spread)
        for count in (1024, 2**20)
        for spread in _SPREADS
    },
    **{
        f"{name} of rows of {length:,}": partial(_of_rows, name, length)
        for name in _OF_ROWS
        for length in (1024, 16384)
    },
    "median of one array": partial(_of_one_array, jnp.median),
    "sort of one array": partial(_of_one_array, jnp.sort),
    "nearest 131,072 x 3": partial(_nearest, 131_072, 3),
    "nearest 32,768 x 64": partial(_nearest, 32_768, 64),
    "sinkhorn 32,768": _large_sinkhorn,
}
