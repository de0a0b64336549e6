"""Sorts, `top_k` and quantiles: JAX's order, by the cheapest way that gives what is wanted."""

import os
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.ir import orders
from jaxwgpu.ir.nodes import Sort
from jaxwgpu.schedule.target import Target
from tests.fuse.checks import assert_linear, check, left_in_xla, with_gradient
from tests.fuse.problems import squared_distances as distances
from tests.support import (
    INF,
    NAN,
    assert_equal,
    assert_same_trees,
    f32,
    labels,
    noise,
    record_plans,
    require,
)

CALLS = int(os.environ.get("RANDOM_CALLS", "40"))
DTYPES = ["float32"] * 6 + ["float16", "bfloat16", "int32", "uint32", "int8", "bool"]
AWKWARD = f32([0.0, -0.0, NAN, -NAN, INF, -INF, 1, -1, -0.0, 0.0, 3e38, -3e38, 2e-38, -2e-38])


def with_ties(shape, dtype, rng):
    x = noise(shape, dtype, rng.randrange(99))
    if jnp.issubdtype(x.dtype, jnp.floating) and rng.random() < 0.6:
        few = AWKWARD[labels(shape, 0, rng.choice([2, 10]), rng.randrange(99))].astype(dtype)
        x = np.where(noise(shape, seed=7) > rng.choice([-9, 0, 2]), few, x)
    return x


def random_call(seed):
    rng = random.Random(seed)
    length = rng.choice([1, 2, 3, 7, 16, 33, 100, 129, 300, 700])
    shape = [rng.choice([1, 2, 5]) for _ in range(rng.randrange(3))]
    shape.insert(axis := rng.randint(0, len(shape)), length)
    x, y = (with_ties(shape, rng.choice(DTYPES), rng) for _ in range(2))
    k, falls = min(length, rng.choice([1, 2, 5, 10, 32, 40])), rng.random() < 0.3
    start = rng.choice([0, 0, length - k, (length - k) // 2])
    q, method = rng.choice([0.3, f32([0, 0.5, 1])]), rng.choice(["linear", "lower", "nearest"])

    def part(x):
        return lax.slice_in_dim(x, start, start + k, 1, axis)

    def real(x):
        return x.astype("float32")

    calls = [
        lambda x, _: jnp.sort(x, axis, descending=falls),
        lambda x, _: jnp.argsort(x, axis, descending=falls),
        lambda x, _: part(jnp.sort(x, axis, descending=falls)),
        lambda x, _: part(jnp.argsort(x, axis, descending=falls)),
        lambda x, y: part(jnp.take_along_axis(y, jnp.argsort(x, axis), axis)),
        lambda x, y: lax.sort((x, y), axis),
        lambda x, y: lax.sort((x, y, real(y) * 2), axis, num_keys=2),
        lambda x, _: lax.top_k(real(x), k, axis=axis),
        lambda x, _: lax.top_k(x + 0 if x.dtype == bool else x, k, axis=axis)[1],
        lambda *_: lax.approx_min_k(noise(shape) + jnp.nan_to_num(real(x > 0)), k, axis),
        lambda x, _: jnp.median(real(x), axis),
        lambda x, _: jnp.quantile(real(x), q, axis, method=method),
        lambda x, _: jnp.nanmedian(real(x), axis),
        lambda x, _: jnp.nanpercentile(real(x), q * 100, axis, method=method),
    ]
    call = calls[seed % len(calls)]
    return with_gradient(call) if rng.random() < 0.4 else call, x, y


def check_call(monkeypatch, seed):
    """Half of the time, blocks are so small that these rows are long."""
    if random.Random(seed).random() < 0.5:
        monkeypatch.setattr(orders, "BLOCK_BYTES", 512)
    check(*random_call(seed))


@pytest.mark.parametrize("seed", range(CALLS))
def test_random_calls_in_the_interpreter(monkeypatch, ran, seed):
    check_call(monkeypatch, seed)


@pytest.mark.parametrize("seed", range(1000, 1000 + CALLS // 3))
def test_random_calls_on_the_device(monkeypatch, seed):
    check_call(monkeypatch, seed)


def assert_same_bits(actual, expected):
    """But for those of NaNs."""
    assert_equal(actual, expected)
    assert_equal(np.signbit(actual) & (actual == 0), np.signbit(expected) & (expected == 0))


@pytest.mark.parametrize("length", [14, 5000])
def test_zeros_keep_their_signs_in_their_order(length):
    x = AWKWARD[labels((length,), 0, len(AWKWARD))]
    middle = int((x < 0).sum() + (x == 0).sum() // 2)
    for function in (jnp.sort, lambda x: jnp.sort(x)[middle], lambda x: lax.top_k(x, 14)[0]):
        assert_same_bits(np.asarray(jw.fuse(function)(x)), np.asarray(function(x)))


def test_a_negated_nan_is_the_least_for_top_k():
    assert_equal(jw.fuse(lambda d: lax.top_k(-d, 2)[1])(f32([NAN, 3, 1, 2])), [2, 3])


@pytest.mark.parametrize("dtype", ["float64", "int64", "complex64"])
def test_wide_dtypes(dtype):
    require(dtype)
    x = (noise((3, 50)) * 1e12 + 1j * noise((3, 50), seed=1)).astype(dtype if "x" in dtype else "D")
    with jax.enable_x64(dtype != "complex64"):
        check(
            lambda x: (jnp.sort(x), jnp.sort(-x)[:, :3]),
            x if "x" in dtype else x.real.astype(dtype),
        )


def test_one_long_row():
    x = labels((21_001,), -5000, 5000).astype("f4")
    order, middle, best = jw.fuse(lambda x: (x.argsort(), jnp.median(-x), lax.top_k(x, 50)[1]))(x)
    assert_equal(order, x.argsort(stable=True))
    assert_equal(middle, np.median(-x))
    assert_equal(best, (-x).argsort(stable=True)[:50])


def test_empty_axes():
    def function(x):
        return (
            jnp.sort(x, 0),
            jnp.argsort(x, 1),
            lax.top_k(x.T, 2),
            lax.top_k(x, 0),
            jnp.cumsum(x, 1),
        )

    assert_same_trees(jw.fuse(function)(noise((3, 0))), function(noise((3, 0))))


NEAREST = {
    "top_k": lambda x, y: lax.top_k(-distances(x, y), 10)[0],
    "approx_min_k": lambda x, y: lax.approx_min_k(distances(x, y), 5)[0],
    "sort": lambda x, y: jnp.sort(distances(x, y))[:, :32],
    "the end of a sort": lambda x, y: jnp.sort(distances(x, y), 0)[-3:],
    "argsort": lambda x, y: y[jnp.argsort(distances(x, y))[:, 1:4]].mean(1),
}


@pytest.mark.parametrize("features", [3, 40])
@pytest.mark.parametrize("name", ["top_k", "argsort"])
def test_the_nearest(name, features):
    assert (
        check(
            with_gradient(NEAREST[name]), noise((70, features)), noise((333, features), seed=1)
        ).callbacks
        == 1
    )


@pytest.mark.once
@pytest.mark.parametrize("name", NEAREST)
def test_the_nearest_take_linear_memory(monkeypatch, name):
    points, function = jax.ShapeDtypeStruct((10**6, 3), "float32"), NEAREST[name]

    def gradient(function):
        return jax.value_and_grad(lambda x, y: jnp.sin(function(x, y)).sum(), (0, 1))

    for fused in (jw.fuse(gradient(function)), gradient(jw.fuse(function))):
        assert_linear(monkeypatch, fused, points, points, times=128)


@pytest.mark.once
@pytest.mark.parametrize(
    ("function", "shape", "sorts"),
    [
        (jnp.median, (2**26,), 0),
        (lambda x: jnp.median(distances(x, x)), (30_000, 3), 0),
        (lambda x: jnp.median(x, 1), (2**16, 1000), 1),
        (lambda x: jnp.median(distances(x, x[:1000]), 1), (10**6, 3), 1),
    ],
)
def test_a_median_stores_no_sorted_array(monkeypatch, function, shape, sorts):
    plans = record_plans(monkeypatch, Target(binding_bytes=2**31))
    monkeypatch.setattr("jaxwgpu.frontend.regions.support.Support.large_table", lambda *_: None)
    jw.fuse(function).lower(jax.ShapeDtypeStruct(shape, "float32"))
    (plan,) = plans
    assert sum(isinstance(node, Sort) for k in plan.kernels for node in k.nodes) == sorts
    assert plan.nbytes < 4 * np.prod(shape) * (1.05 if shape[1:] != (3,) else 8)


def test_rows_are_streamed():
    def function(x):
        return jnp.sort(x)[:, ::7], jnp.median(x.ravel()), lax.top_k(x.ravel(), 3), jnp.cumsum(x)

    x = labels((400, 300), -999, 999).astype("f4")
    with jw.options(memory_limit="1MiB"):
        assert_same_trees(jw.fuse(function)(x), function(x))
        assert not left_in_xla(function, x) and "streamed" in str(jw.explain(function)(x))


def test_a_row_too_long_to_gather_from_is_left_to_xla():
    x = noise(300_000)
    with jw.options(memory_limit="1MiB"):
        assert_same_trees(jw.fuse(lax.sort)((x, -x)), lax.sort((x, -x)))


@pytest.mark.once
def test_the_ten_nearest_of_a_million_points_hold_their_lists_once(monkeypatch):
    plans, points = record_plans(monkeypatch), jax.ShapeDtypeStruct((10**6, 3), "float32")
    jw.fuse(lambda x, y: lax.top_k(-distances(x, y), 10)[1]).lower(points, points)
    assert plans[0].nbytes < 140 * 2**20
