"""Whole programs: all pairs, gradients, and the ways in which data reach the GPU."""

import functools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw
from jaxwgpu.tools.selftest.compare import Comparison, noise, softmax64
from jaxwgpu.tools.selftest.reductions import together, whole_numbers


def _distances(x: Any, y: Any) -> Any:
    return ((x[:, None] - y) ** 2).sum(-1)


def all_pairs() -> Iterator[Comparison]:
    @jw.fuse
    def density(x: Any, y: Any) -> Any:
        return jax.nn.logsumexp(-_distances(x, y), 1)

    x, y = noise(300, 3), noise(2501, 3, seed=1)
    exponents = -_distances(x.astype(np.float64), y)
    yield Comparison("log density", density(x, y), np.logaddexp.reduce(exponents, 1), rtol=2e-5)
    gradient = jax.grad(lambda x: density(x, y).sum())(x)
    expected = 2 * (softmax64(exponents, 1) @ y - x)
    yield Comparison("gradient of log density", gradient, expected, atol=1e-4)


def shared_divisors() -> Iterator[Comparison]:
    """Check that `x / x` is 1, as it is if the driver keeps a reciprocal's steps in order."""
    x = np.ldexp(noise(2000), np.arange(2000) % 220 - 95)
    errors = jw.fuse(lambda x, y: abs((x[:, None] + y) / x[:, None] - 1).sum(1))
    yield Comparison("x / x - 1", errors(x, np.zeros(3, np.float32)), np.zeros(2000))


def many_runs_of_pairs() -> Iterator[Comparison]:
    """Check so many columns that workgroups take turns at merging into the same totals, and then so
    many rows that a thread takes several."""
    for rows, columns in [(32, 8_400_001), (300, 120_001)]:
        x, y = np.arange(rows, dtype=np.int32), whole_numbers((columns,), np.int32)
        actual = jw.fuse(lambda x, y: (x[:, None] ^ y).sum(1))(x, y)
        yield Comparison("sum over pairs", actual, (x[:, None] ^ np.arange(8)) @ np.bincount(y))


def many_features() -> Iterator[Comparison]:
    """Check distances that run as a product, which is reduced on its way out."""
    x, y = noise(140, 131), noise(150, 131, seed=1)
    actual = jw.fuse(lambda x, y: _distances(x, y).min(1))(x, y)
    yield Comparison("least distance", actual, _distances(x.astype(np.float64), y).min(1), 2e-5)


def loops_within_pairs() -> Iterator[Comparison]:
    """Check a loop in each thread. It is no product, as each term needs many values of its pair."""

    def largest(x: Any, y: Any, stack: Any) -> Any:
        return stack([(x[:, None] + k) * (y - k) for k in range(17)]).sum(0).max(1)

    x, y = whole_numbers((40,), np.int32), whole_numbers((50,), np.int32)
    actual = jw.fuse(lambda x, y: largest(x, y, jnp.stack))(x, y)
    yield Comparison("largest sum of a stack", actual, largest(x, y, np.stack))


def products() -> Iterator[Comparison]:
    """Check products of whole numbers, so that one term lost among thousands shows."""
    cases = (131, 70, 150, "f4"), (520, 500, 530, "f4"), (9, 20_001, 7, "f2")
    for rows, depth, columns, dtype in cases:
        x, y = whole_numbers((rows, depth), dtype), whole_numbers((depth, columns), dtype)[::-1]
        actual = jw.fuse(lambda x, y: jnp.matmul(x, y, preferred_element_type="f4"))(x, y)
        label = f"product of {x.dtype}{list(x.shape)} and {list(y.shape)}"
        yield Comparison(label, actual, x.astype(np.float64) @ y)
    x = whole_numbers((2100, 5, 520))
    yield Comparison("batched product", jw.fuse(lambda x: x @ x.mT)(x), x @ x.mT)
    x = whole_numbers((9, 21)) > 6
    yield Comparison("product of booleans", jw.fuse(lambda x: x @ x.T)(x), x @ x.T)


def attention() -> Iterator[Comparison]:
    """Check attention whose weights pass through a few slabs."""
    q, k, v = (noise(640, 20, seed=seed) for seed in range(3))
    with jw.options(memory_limit="4MiB"):
        actual = jw.fuse(lambda q, k, v: jax.nn.softmax(q @ k.T) @ v)(q, k, v)
    yield Comparison("attention", actual, softmax64(q.astype(np.float64) @ k.T, 1) @ v, 2e-5)


def stored_and_reduced() -> Iterator[Comparison]:
    """Check rows that many workgroups share, and store as they reduce them."""
    x = whole_numbers((2, 100_001), np.int8)
    squares, largest = jw.fuse(lambda x: (x * x, (x * x).max(1)))(x)
    yield Comparison("squares", squares, x * x)
    yield Comparison("largest squares", largest, (x * x).max(1))


def indexing() -> Iterator[Comparison]:
    table, keys = whole_numbers((8, 5), np.int8), whole_numbers((301,), np.int32) * 3 - 7
    actual = jw.fuse(lambda table, keys: jnp.take(table, keys, 0, mode="clip").max(1))(table, keys)
    yield Comparison("rows of a table", actual, table.take(keys, 0, mode="clip").max(1))


def groups() -> Iterator[Comparison]:
    """Check with a slot for each key in workgroup memory, and then with too many keys for that."""

    def summary(x: Any, keys: Any, count: int) -> Any:
        return jax.ops.segment_sum(x, keys, count), jax.ops.segment_min(x, keys, count)

    for count in (90, 9000):
        keys = np.arange(60_000, dtype=np.int32) ** 2 % 251 * np.arange(60_000) % count
        x = ((noise(60_000) + 1) * 10.0 ** (keys % 5 * 10 - 20)).astype(np.float32)
        x[[3, 4, 5]] = np.inf, -np.inf, np.nan
        sums, least = jw.fuse(summary, static_argnums=2)(x, keys, count)
        yield Comparison(f"sums of {count} groups", sums, np.bincount(keys, x, count), rtol=1e-6)
        expected = np.full(count, np.inf, np.float32)
        with np.errstate(invalid="ignore"):
            np.minimum.at(expected, keys, x)
        yield Comparison(f"minima of {count} groups", least, expected)


def sums_of_rows() -> Iterator[Comparison]:
    """Check so many groups of such long rows that their keys are sorted. One has most rows."""
    x, keys = (
        whole_numbers((1500, 2100)),
        np.maximum(np.arange(1500, dtype=np.int32) ** 2 % 997, 600),
    )
    actual = jw.fuse(lambda x, keys: jax.ops.segment_sum(x, keys, 1000))(x, keys)
    yield Comparison("sums of rows", actual, (keys == np.arange(1000)[:, None]) @ x)


def cold_softmax() -> Iterator[Comparison]:
    """Check that a second kernel finds each peak again. It misses if it rounds otherwise."""
    x, y = noise(40, 3), noise(50, 3, seed=1)
    actual = jw.fuse(lambda x, y: jax.nn.softmax(-1e12 * _distances(x, y)) @ y)(x, y)
    yield Comparison("softmax", actual, y[_distances(x.astype(np.float64), y).argmin(1)], 1e-6)


def recomputed_minimum() -> Iterator[Comparison]:
    """Check a gradient that finds each minimum by computing the distances again, and comparing."""
    x, y = noise(40, 2), noise(50, 2, seed=1)
    gradient = jax.grad(jw.fuse(lambda x: _distances(x, y).min(1).sum()))(x)
    nearest = y[_distances(x.astype(np.float64), y).argmin(1)]
    yield Comparison("gradient of least distance", gradient, 2 * (x - nearest), atol=1e-6)


def tied_gradient() -> Iterator[Comparison]:
    x = whole_numbers((300,))
    is_largest = x == x.max()
    yield Comparison("gradient of max", jax.grad(jw.max)(x), is_largest / is_largest.sum(), 2e-5)


def many_operands() -> Iterator[Comparison]:
    """Check more arrays than most adapters bind, so a kernel takes as many as this one claims."""
    arrays = list(whole_numbers((40, 2)))
    actual = jw.fuse(lambda xs: jnp.sum(sum(xs)))(arrays)
    yield Comparison("sum of 40 arrays", actual, np.sum(arrays))


def transfers() -> Iterator[Comparison]:
    x = noise(1500, 2048)
    yield Comparison("add from the host", jw.add(x, x[0]), x + x[0])
    yield Comparison("add after put", jw.add(jw.put(x), x[0]), x + x[0])


def donation() -> Iterator[Comparison]:
    @functools.partial(jw.fuse, donate_argnums=(0, 1))
    def step(x: Any, table: Any, row: Any) -> Any:
        return x - x.min(1, keepdims=True) + 1, table.at[row].add(1)

    x, table = whole_numbers((300, 70)), whole_numbers((300, 70), np.int8)
    actual = step(*step(*jw.put((x, table)), 3), 3)
    table[3] += 2
    expected = x - x.min(1, keepdims=True) + 1, table
    yield from map(Comparison, ("an array overwritten", "a row updated"), actual, expected)


def streaming() -> Iterator[Comparison]:
    x = whole_numbers((6000, 64))
    with jw.options(memory_limit="1MiB"):
        yield from together(x, 0, "sum")
        yield from together(jw.put(x), 0, "sum")
        yield Comparison("add", jw.add(x, x[0]), x + x[0])


def repeatability() -> Iterator[Comparison]:
    """Check that runs agree, since a race between threads seldom gives the same bits twice."""
    x = jw.put(noise(2, 200_000))
    first, *later = (np.asarray(jw.softmax(x)) for _ in range(9))
    yield Comparison("softmax", first, softmax64(np.asarray(x, np.float64), 1), rtol=2e-5)
    yield Comparison("softmax, run again,", np.stack(later), np.stack([first] * len(later)))


def float64_reductions() -> Iterator[Comparison]:
    return together(noise(3, 1000).astype(np.float64) / 3, 1, "var", "logsumexp", rtol=1e-13)
