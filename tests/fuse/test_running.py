"""Cumulative reductions, and those over windows."""

import os
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.ir import prefixes, windows
from jaxwgpu.schedule.cost import element_cost
from jaxwgpu.schedule.target import Target
from tests.fuse.checks import check, with_gradient
from tests.support import INF, NAN, assert_close, assert_equal, f32, labels, noise, record_plans

CALLS = int(os.environ.get("RANDOM_CALLS", "40"))
DTYPES = ["float32"] * 5 + ["int32", "uint32", "int8"]
CUMULATIVE = [lax.cumsum, lax.cumprod, lax.cummax, lax.cummin, lax.cumlogsumexp]


def random_values(shape, dtype, rng, *, is_finite):
    x = noise(shape, dtype, rng.randrange(99))
    if dtype == "float32":
        x = np.round(x * 2) / 2 if rng.random() < 0.4 else x
        for value in rng.sample([INF, -INF, NAN], 0 if is_finite else rng.choice([0, 1, 2])):
            x.flat[rng.randrange(x.size)] = value
    return x


def cumulative_call(rng):
    shape = [rng.choice([1, 2, 5, 36]) for _ in range(rng.randrange(3))]
    function, has_gradient = rng.choice(CUMULATIVE), rng.random() < 0.4
    # JAX differentiates all but a sum level by level, which is slow to trace.
    lengths = [1, 2, 3, 7, 16, 33, 100, 129, 300][: 6 if has_gradient else None]
    shape.insert(axis := rng.randint(0, len(shape)), rng.choice(lengths))
    dtype = "float32" if function is lax.cumlogsumexp else rng.choice(DTYPES)
    x = random_values(shape, dtype, rng, is_finite=has_gradient)
    x = 1 + x / 16 if function is lax.cumprod and dtype == "float32" else x
    reverse = rng.random() < 0.5

    def call(x):
        return function(x, axis, reverse)

    return with_gradient(call) if has_gradient else call, x


def window_call(rng):
    shape = [rng.choice([1, 3, 8, 21, 70]) for _ in range(rng.randint(1, 3))]
    dtype, has_gradient = rng.choice(DTYPES[:-1]), rng.random() < 0.5
    op = rng.choice([lax.add, lax.max, lax.min])
    limits = (-INF, INF) if dtype == "float32" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    start = np.array({lax.add: 0, lax.max: limits[0], lax.min: limits[1]}[op], dtype)
    can_dilate = op is lax.add or not has_gradient
    moving = rng.sample(range(len(shape)), min(len(shape), rng.randint(1, 2)))
    each = []
    for dim, length in enumerate(shape):
        stride, base, gap = (rng.choice([1, 1, 1, 2, 3]) for _ in range(3))
        base, gap = (base, gap) if can_dilate else (1, 1)
        padding = rng.choice([0, 0, 1, 4]), rng.choice([0, 0, 2])
        room = ((length - 1) * base + sum(padding)) // gap + 1
        own = min(room, rng.choice([1, 2, 3, 5, 9, 30])), stride, padding, base, gap
        each.append(own if dim in moving else (1, 1, (0, 0), 1, 1))

    def call(x):
        return lax.reduce_window(x, start, op, *zip(*each, strict=True))

    x = random_values(shape, dtype, rng, is_finite=has_gradient)
    if has_gradient and dtype == "float32" and rng.random() < 0.3:
        return lambda x: jax.jvp(call, (x,), (noise(shape, seed=1),)), x
    return with_gradient(call) if has_gradient else call, x


def check_call(monkeypatch, seed):
    """Half of the time, these rows and windows count as long."""
    rng = random.Random(seed)
    if rng.random() < 0.5:
        monkeypatch.setattr(prefixes, "BLOCK_BYTES", 256)
        monkeypatch.setattr(windows, "MAX_WRITTEN_OUT", 2)
        monkeypatch.setattr(windows, "MAX_OVERLAP", 2)
    check(*(window_call if seed % 2 else cumulative_call)(rng))


@pytest.mark.parametrize("seed", range(CALLS))
def test_random_calls_in_the_interpreter(monkeypatch, ran, seed):
    check_call(monkeypatch, seed)


@pytest.mark.parametrize("seed", range(1000, 1000 + CALLS // 3))
def test_random_calls_on_the_device(monkeypatch, seed):
    check_call(monkeypatch, seed)


def test_what_is_not_finite_leaves_earlier_entries_alone():
    x = f32([[-INF, -INF, 1, 2], [1, 2, INF, 3], [1, 2, NAN, 3], [1, INF, -INF, 1]])
    sums, logs, peaks = jw.fuse(
        lambda x: [f(x, 1) for f in (lax.cumsum, lax.cumlogsumexp, lax.cummax)]
    )(x)
    with np.errstate(invalid="ignore"):
        assert_equal(sums, np.cumsum(x, 1))
        assert_close(logs, np.logaddexp.accumulate(x, 1))
        assert_equal(peaks, np.maximum.accumulate(x, 1))


def test_a_product_does_not_overflow_on_the_way():
    x = f32([1e-30, 1e30, 1e30, 1e-30, 0, 1e30, 1e30, 1e30])
    assert_close(jw.fuse(jnp.cumprod)(x), np.cumprod(x, dtype=float), atol=0)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_the_error_of_a_long_running_sum(dtype):
    """A serial sum in float32 is off by 1% here."""
    x = np.full(1_000_003, 0.05, dtype)
    rtol = 1e-6 if dtype == "float32" else 2.0**-11
    assert_close(jw.fuse(jnp.cumsum)(x), np.cumsum(x, dtype=float), rtol, atol=0)


def moving(op, start, size):
    return lambda x: lax.reduce_window(x, start, op, (size,), (1,), "VALID")


def test_a_long_window_forgets_what_has_left_it():
    x = labels((9000,), 0, 9).astype("f4")
    x[[100, 4000]] = 1e30, INF
    view = np.lib.stride_tricks.sliding_window_view(x, 3000)
    assert_close(jw.fuse(moving(lax.add, 0.0, 3000))(x), view.sum(1, dtype=float), 1e-6)
    assert_equal(jw.fuse(moving(lax.max, -INF, 3000))(x), view.max(1))


@pytest.mark.once
@pytest.mark.parametrize("size", [100, 100_000])
@pytest.mark.parametrize(("op", "start"), [(lax.add, 0.0), (lax.max, -INF)])
def test_a_long_window_does_not_cost_its_length(monkeypatch, op, start, size):
    plans, length = record_plans(monkeypatch, Target(binding_bytes=2**31)), 10**7
    jw.fuse(with_gradient(moving(op, start, size))).lower(jax.ShapeDtypeStruct((length,), "f4"))
    (plan,) = plans
    elements = (np.prod([axis.size for axis in k.rows + k.columns]) for k in plan.kernels)
    assert sum(map(np.multiply, elements, map(element_cost, plan.kernels))) < 1000 * length


def recurrence(x):
    def joined(early, late):
        return early[0] * late[0], late[0] * early[1] + late[1]

    return lax.associative_scan(joined, (jnp.tanh(x), x - x.mean()), axis=1)[1].sum(1)


@pytest.mark.parametrize("length", [1, 2, 8, 11])
@pytest.mark.parametrize("function", [recurrence, lambda x: lax.cumlogsumexp(x, 1).sum(1)])
def test_a_scan_by_levels_and_its_gradient_are_one_region(ran, function, length):
    """The last level may be of empty arrays."""
    check(with_gradient(lambda x: function(x - x.sum(0))), noise((3, length)))
    assert len(ran) == 1


def weights_with_zeros(shape):
    rng = np.random.default_rng(0)
    return f32(rng.uniform(0.01, 1, shape) ** 4 * (rng.random(shape) < 0.5))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("shape", "axis"), [((300, 9), 1), ((7, 1000), 1), ((700_001,), 0), ((5000, 12), 0)]
)
def test_a_running_sum_never_falls_and_never_moves_at_a_zero(shape, axis, reverse):
    """Terms that follow from a reduction are computed once, and others twice."""

    def running(x):
        return lax.cumsum(x / x.max() if reverse == (len(shape) == 1) else x * x, axis, reverse)

    x = weights_with_zeros(shape)
    sums = jw.fuse(running)(x)
    assert_close(sums, running(x), rtol=1e-4, atol=0)
    x, sums = (np.moveaxis(np.asarray(z), axis, 0)[:: -1 if reverse else 1] for z in (x, sums))
    steps = np.diff(sums, axis=0)
    assert (steps >= 0).all()
    assert (steps[x[1:] == 0] == 0).all()


def test_a_short_running_sum_ends_level():
    *_, before, last = jw.fuse(jnp.cumsum)(f32([0, 0, 0, 0.4, 0.8, 0, 0, 0.7, 0]))
    assert before == last


def test_choice_never_draws_a_weight_of_zero():
    p = weights_with_zeros(200_000)
    draw = jw.fuse(lambda key, p: jax.random.choice(key, len(p), (200_000,), p=p / p.sum()))
    assert p[draw(jax.random.key(0), p)].all()
