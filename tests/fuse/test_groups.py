"""Reductions by key on the device: their accuracy, their tables, and their limits."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.ir.nodes import extent
from jaxwgpu.schedule import tables
from tests.support import (
    INF,
    NAN,
    assert_close,
    assert_equal,
    assert_same_trees,
    counted,
    f32,
    labels,
    noise,
    record_plans,
    require,
    watch_plans,
)

segment_sum = jw.fuse(jax.ops.segment_sum, static_argnums=2)


def exact_sums(x, keys, count):
    sums = np.zeros((count, *x.shape[1:]), np.longdouble)
    np.add.at(sums, keys, x)
    return sums.astype(np.float64)


@pytest.mark.parametrize(
    ("shape", "count", "is_hashed"),
    [
        ((70_000,), 300, False),
        ((70_001,), 40_000, True),
        ((3000, 3), 11, False),
        ((3000, 37), 100, False),
        ((3000, 37), 5000, True),
    ],
)
def test_each_group_is_accurate_to_its_own_size(monkeypatch, shape, count, is_hashed):
    """The first holds most elements, and sizes run from 1e-30 to 1e30."""
    plans = watch_plans(monkeypatch)
    keys = labels(shape[0], 0, count) * (noise(shape[0], seed=1) > 0.5)
    x = ((1 + noise(shape)).T * 10.0 ** (keys % 7 * 10 - 30)).T.astype(np.float32)
    first, *later = (np.asarray(segment_sum(x, keys, count)) for _ in range(3))
    assert_close(first, exact_sums(x, keys, count), rtol=2e-7, atol=0)
    assert_equal(np.stack(later), np.stack([first] * 2))
    assert [own.table.is_hashed for own in plans[0].tilings if own.table][-1] == is_hashed


def test_a_dear_factor_of_whole_rows_is_computed_once_for_each(monkeypatch):
    def weighted(x, weights, keys):
        return jax.ops.segment_sum(x * jnp.sin(weights)[:, None], keys, 5000)

    plans = record_plans(monkeypatch)
    shapes = [((2**18, 64), "float32"), ((2**18,), "float32"), ((2**18,), "int32")]
    jw.fuse(weighted).lower(*(jax.ShapeDtypeStruct(*own) for own in shapes))
    with_sine = [k for k in plans[0].kernels if "sin" in {getattr(x, "op", 0) for x in k.nodes}]
    assert [extent(k.rows + k.columns) for k in with_sine] == [2**18]


GROUPS = [
    ([1, NAN, INF], NAN),
    ([INF, 2, INF], INF),
    ([-INF, 3e38], -INF),
    ([-INF, INF, 1], NAN),
    ([], 0),
    ([3e38, 3e38, -3e38], 3e38),
    ([3e38, 3e38], INF),
    ([2**30, 1, -(2**30)], 1),
    ([1.5e-38, 2e-38], 3.5e-38),
    ([1, *[2**-26] * 64], 1 + 2**-20),
    ([2**27, 0.5, 1.5, -(2**27), -0.5, 2.5], 4),
]


def test_what_is_not_finite_stays_in_its_group_and_nothing_is_lost_on_the_way():
    x = f32([value for values, _ in GROUPS for value in values])
    keys = np.repeat(np.arange(len(GROUPS)), [len(values) for values, _ in GROUPS])
    expected = f32([total for _, total in GROUPS])
    assert_close(segment_sum(x, keys, len(GROUPS)), expected, rtol=1e-7, atol=0)
    for name, start in [("max", -INF), ("min", INF)]:
        found = jw.fuse(getattr(jax.ops, f"segment_{name}"), static_argnums=2)(x, keys, len(GROUPS))
        extreme = getattr(np, name)
        assert_equal(found, f32([extreme(f32(values), initial=start) for values, _ in GROUPS]))


def by_every_op(x, keys):
    start = jnp.ones(5, x.dtype)
    ops = ["add", "set"] if x.dtype.kind == "c" else ["add", "min", "max", "set"]
    results = [getattr(start.at[keys], op)(x) for op in ops]
    return results, results[-1].real.max()


@pytest.mark.parametrize("dtype", ["int8", "uint32", "complex64", "int64", "uint64", "float64"])
def test_dtypes(dtype):
    require(dtype)
    keys, rng = labels(300, -6, 7), np.random.default_rng(0)
    with jax.enable_x64(dtype[-2:] == "64" and dtype != "complex64"):
        x = noise(300, dtype) + (1j * noise(300, seed=1) if dtype == "complex64" else 0)
        x = np.frombuffer(rng.bytes(x.nbytes), dtype) if x.dtype.kind in "iu" else x
        actual, profile = counted(jw.fuse(by_every_op), x, keys)
        tolerance = 1e-14 if dtype == "float64" else 1e-6
        assert_same_trees(actual, jax.jit(by_every_op)(x, keys), tolerance)
        assert profile.callbacks == 1


def test_halves_are_rounded_once():
    ones, keys = jnp.ones(9000, jnp.bfloat16), np.arange(9000) % 2
    assert_equal(segment_sum(ones, keys, 2), jnp.full(2, 4500, jnp.bfloat16))


def statistics(x, keys, table):
    mean = jax.ops.segment_sum(x + table[keys], keys, 50) / jnp.bincount(keys, length=50)[:, None]
    last = table.at[keys].set(x)
    return x - mean[keys], jax.ops.segment_min(x, keys, 50), last, last.sum()


@pytest.mark.parametrize("place", [np.asarray, jw.put])
def test_indices_and_updates_are_streamed(place):
    arguments = noise((60_000, 3)), labels(60_000, 0, 50), noise((50, 3))
    with jw.options(memory_limit="1MiB"):
        actual, profile = counted(jw.fuse(statistics), *map(place, arguments))
        explained = str(jw.explain(statistics)(*arguments))
    assert_same_trees(actual, jax.jit(statistics)(*arguments))
    assert profile.callbacks == 1
    assert "streamed" in explained
    assert "In XLA" not in explained


def test_a_table_too_large_to_stream_is_left_to_xla():
    def function(table, keys):
        return table[keys].sum(), jax.ops.segment_sum(jnp.sin(keys), keys, len(table))

    arguments = noise(300_000), labels(100_000, 0, 300_000)
    with jw.options(memory_limit="1MiB"):
        assert_same_trees(jw.fuse(function)(*arguments), jax.jit(function)(*arguments))
        assert "gather, scatter-add: it needs at once an array too large" in str(
            jw.explain(function)(*arguments)
        )


def test_more_updates_than_a_counter_holds_go_in_slabs(monkeypatch):
    monkeypatch.setattr(tables, "MAX_POSITIONS", 1000)
    keys = labels(71, 0, 4)
    count = jw.fuse(lambda k: jnp.bincount((k[:, None] + k).ravel(), length=7))
    assert_equal(count(keys), np.bincount((keys[:, None] + keys).ravel()))
