"""What has an order: loops, sorts, running sums, windows and random numbers."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import jaxwgpu as jw
from jaxwgpu.tools.selftest.compare import Comparison, noise
from jaxwgpu.tools.selftest.reductions import whole_numbers


def loops() -> Iterator[Comparison]:
    @jw.fuse
    def walk(rows: Any) -> Any:
        last, peaks = lax.scan(lambda x, row: (row - x.min(), x.max()), rows[0], rows)
        return lax.while_loop(lambda x: x.sum() < 9999, lambda x: x + 3, last), peaks

    rows = whole_numbers((70, 33), np.int32)
    x, peaks = rows[0], []
    for row in rows:
        x, peaks = row - x.min(), [*peaks, x.max()]
    while x.sum() < 9999:
        x = x + 3
    yield from map(Comparison, ("while", "scan"), walk(rows), (x, np.array(peaks)))


def sorts() -> Iterator[Comparison]:
    x = whole_numbers((3, 100)) - 3
    x[0, :3] = np.nan, np.inf, -np.inf
    yield Comparison("argsort of rows", jw.fuse(jnp.argsort)(x), x.argsort(stable=True))
    x = (noise(5001) * 1e6).astype(np.int32)
    yield Comparison("sort of a long row", jw.fuse(jnp.sort)(x), np.sort(x))
    yield Comparison("middle of a long row", jw.fuse(lambda x: x.sort()[2500])(x), np.median(x))


def shortlists() -> Iterator[Comparison]:
    x, y = whole_numbers((40,)) * 9, np.round(noise(700) * 50)
    apart = abs(x[:, None] - y)
    expected = apart.argsort(stable=True)[:, :3]
    yield Comparison("top_k of rows", jw.fuse(lambda d: lax.top_k(-d, 3)[1])(apart), expected)
    actual = jw.fuse(lambda x, y: lax.top_k(-abs(x[:, None] - y), 3)[1])(x, y)
    yield Comparison("top_k of pairs", actual, expected)


def running() -> Iterator[Comparison]:
    x = whole_numbers((2, 5003))
    yield Comparison("cumsum", jw.fuse(lambda x: jnp.cumsum(x, 1))(x), x.cumsum(1))
    x = np.maximum(noise(2, 5003) - 1.5, 0)
    rises = np.sign(np.diff(jw.fuse(lambda x: jnp.cumsum(x, 1))(x)))
    yield Comparison("steps of a cumsum at zeros", rises * (x[:, 1:] == 0), 0 * rises)

    def rolling(x: Any) -> Any:
        return lax.reduce_window(x, -np.inf, lax.max, (40,), (1,), "VALID")

    x = noise(300)
    winners = [k + x[k : k + 40].argmax() for k in range(261)]
    actual = jw.fuse(lambda x: jax.jvp(rolling, (x,), (-x,)))(x)
    expected = np.stack([x[winners], -x[winners]])
    yield Comparison("rolling maximum and its tangent", np.stack(actual), expected)


def random_bits() -> Iterator[Comparison]:
    def peaks(key: Any) -> list[Any]:
        draws = (jax.random.uniform(key, (5, 9), dtype) for dtype in ("f4", "f2", jnp.bfloat16))
        return [x.max(1) for x in draws]

    key = jax.random.key(7, impl="threefry2x32")
    yield from map(Comparison, ["uniform"] * 3, jw.fuse(peaks)(key), peaks(key))
