"""Inputs that have broken other array libraries, each with its right answer."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from tests.support import INF, NAN, assert_close, assert_equal, f32, in_float64, noise


def test_nan_is_not_dropped():
    x = f32([4, NAN, -2, NAN, 9])
    assert np.isnan(jw.max(x)) and np.isnan(jw.min(x))
    assert jw.argmax(x) == jw.argmin(x) == 1


def test_identities_are_infinite():
    assert jw.max(f32([-INF] * 5)) == -INF
    assert jw.min(f32([INF] * 5)) == INF
    assert jw.argmax(f32([-INF] * 5)) == jw.argmin(f32([INF] * 5)) == 0


def test_infinite_arithmetic():
    x = f32([[INF, 2, 3], [-INF, 2, 3], [INF, -INF, 1]])
    assert_equal(jw.sum(x, 1), [INF, -INF, NAN])
    assert_equal(jw.mean(x, 1), [INF, -INF, NAN])
    assert_equal(jw.prod(x, 1), [INF, -INF, -INF])


def test_infinite_logits():
    x = f32([[1, INF], [-INF, -INF], [-INF, 3], [500, 500]])
    assert_equal(jw.softmax(x), [[NAN, NAN], [NAN, NAN], [0, 1], [0.5, 0.5]])
    assert_close(jw.logsumexp(x, 1), [INF, -INF, 3, 500 + np.log(2)], rtol=1e-7)


def test_a_mask():
    x, where = f32([2, 5, 2]), np.array([True, False, True])
    assert_equal(jw.softmax(x, where=where), [0.5, 0, 0.5])
    assert_close(jw.log_softmax(x, where=where), [-np.log(2), -INF, -np.log(2)])


@pytest.mark.parametrize("hidden", [400, INF, NAN])
def test_a_masked_value_reaches_no_gradient(hidden):
    def loss(x):
        return jw.softmax(x, where=np.array([True, False, True])) @ f32([1, 2, 3])

    assert_close(jax.grad(loss)(f32([0, hidden, 0])), [-0.5, 0, 0.5])


def test_a_half_gradient_does_not_overflow():
    x = (np.arange(80_000) % 4 / 8).astype(np.float16)
    expected = in_float64("log_softmax", x)
    assert_close(jw.log_softmax(x), expected, rtol=2**-11)
    slope = jax.grad(lambda x: jw.log_softmax(x).astype(np.float32).sum())(x)
    assert_close(slope, 1 - x.size * np.exp(expected), rtol=2**-10)


def test_half_squares_do_not_overflow():
    x = np.array([0] * 511 + [1024], np.float16)
    assert jw.var(x) == 2044 and jw.std(x) == np.float16(2044**0.5)
    assert jw.std(np.array([400, -400], np.float16)) == 400


@pytest.mark.parametrize("dtype", [jnp.float16, jnp.bfloat16])
def test_halves_accumulate_in_float32(dtype):
    x = np.tile([1, 3], 35_000).astype(dtype)
    assert jw.mean(x) == 2 and jw.var(x) == 1
    assert_equal(jw.softmax(np.ones(70_000, dtype))[:2], np.full(2, 1 / 70_000).astype(dtype))


def test_complex_variance_is_real():
    x = np.array([2, 2j, -2, -2j], np.complex64)
    assert (jw.var(x), jw.std(x), jw.var(x).dtype, jw.std(x).dtype) == (4, 2, "float32", "float32")


def test_cancellation():
    x = 2**20 + 3 * noise(4099)
    assert_close(jw.var(x), in_float64("var", x))


@pytest.mark.parametrize("limit", [None, "1MiB"])
@pytest.mark.parametrize("shape", [(3, 100), (3, 100_003)])
def test_the_mean_of_equal_values_is_that_value(shape, limit):
    values = f32([1.7e9, np.finfo("f4").max, -1.1e-37])
    x = np.broadcast_to(values[:, None], shape)
    with jw.options(memory_limit=limit):
        assert_equal(jw.mean(x, 1), values)
        assert_equal(jw.describe(x, 1).mean, values)
        assert_equal(jw.nanmean(np.where(np.arange(shape[1]) % 7, x, NAN), 1), values)


@pytest.mark.parametrize(
    "value",
    [np.complex64(1.7e9 - 3e38j), np.int16(32_001), np.int32(2**24 - 1), jnp.bfloat16(3e38)],
)
def test_the_mean_of_equal_values_of_other_dtypes(value):
    assert jw.mean(np.full(30_011, value)) == value


def test_a_mean_lies_within_its_data():
    x = np.full((64, 1001), 1.7e9, np.float32) + 4096 * f32(range(64))[:, None]
    x[:, 0] -= 128
    mean = np.asarray(jw.mean(x, 1))
    assert np.all((x.min(1) <= mean) & (mean <= x.max(1)))
    assert_equal(jw.mean(f32([3e38, 3e38, -3e38, -3e38] * 25)), 0)
    assert_equal(jw.mean(f32([3e38, 3e38, -INF])), -INF)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "complex64"])
@pytest.mark.parametrize("repeats", [2, 50_001])
def test_a_spread_does_not_overflow_on_the_way(dtype, repeats):
    sizes = np.array([1e19, 3e38, 1e17, 1, 1e-17]).astype(dtype)
    x = np.tile(np.stack([sizes, -sizes], 1), repeats)
    sizes, rtol = sizes.real.astype("f8"), 2**-8 if dtype == "bfloat16" else 1e-5
    squares = np.where(sizes > 1e20, INF, sizes**2)
    for keywords in ({}, {"mean": np.zeros((5, 1), dtype)}):
        assert_close(jw.std(x, 1, **keywords), sizes, rtol, atol=0)
        assert_close(jw.var(x, 1, **keywords), squares, rtol, atol=0)


@pytest.mark.parametrize("hidden", [0.25, 400, INF, NAN])
def test_a_weight_of_zero_has_a_gradient(hidden):
    a, b = f32([0.5, -1, 2, hidden]), f32([3, 0, 1, 0])
    value, (by_a, by_b) = jax.value_and_grad(lambda a, b: jw.logsumexp(a, b=b), (0, 1))(a, b)
    shares = np.exp(a[:3]) / (b[:3] @ np.exp(a[:3]))
    assert_close(value, 2 - np.log(shares[2]))
    assert_close(by_a, [*(b[:3] * shares), 0])
    assert_close(by_b[:3], shares)
    if hidden == 0.25:
        assert_close(by_b[1::2], [0.0298, 0.1041], atol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float16", "complex64"])
@pytest.mark.parametrize("length", [2, 4, 4096])
def test_negative_zeros_add_up_to_a_positive_one(dtype, length):
    x = -np.zeros((3, length), dtype)
    totals = [
        jw.sum(x, 1),
        jw.mean(x, 1),
        jw.fuse(lambda x: (x[:, None] * abs(x)).sum(-1).sum(1))(x),
    ]
    assert not np.signbit(np.real(totals)).any()


@pytest.mark.parametrize("find", [jnp.argmin, jnp.argmax, jnp.nanargmin, jw.argmin])
def test_an_index_that_would_wrap_is_refused(find):
    with pytest.raises(jw.Error, match=r"4,356,000,000 elements.*enable_x64"):
        jw.fuse(lambda x: find(x[:, None] + x[None]))(-np.arange(66_000, dtype="float32"))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int16", "complex64"])
def test_narrow_results_land_in_their_own_bytes(dtype):
    """FXC miscompiled the shift of an odd position."""
    x = (np.arange(100_002) % 4 == 3).astype(dtype)
    assert_equal(jw.fuse(lambda x: x == x.real.max())(x), x == 1)


@pytest.mark.parametrize("dtype", ["float32", "int32", "uint32", "complex64"])
def test_a_negated_value_is_swapped_with_another(dtype):
    """FXC refused such a pair of choices, which the gradient of `abs` makes."""

    def swapped(x, y, is_first, where=jnp.where):
        negated = -(x * y)
        return (where(is_first, negated, y) * x + where(is_first, y, negated) * y).sum(1)

    x, y = np.arange(120).reshape(2, 3, 20).astype(dtype)
    is_first = noise((3, 20)) > 0
    assert_equal(jw.fuse(swapped)(x, y, is_first), swapped(x, y, is_first, np.where).astype(dtype))


def test_negative_axes():
    x = noise((3, 5, 2))
    for axis, shape in [(-3, (5, 2)), (-2, (3, 2)), ((-1, 0), (5,))]:
        assert jw.std(x, axis).shape == shape
        assert_close(jw.std(x, axis), in_float64("std", x, axis))


def test_ddof_is_not_ignored():
    assert_close(jw.var(f32([1, 2, 6])), 14 / 3)
    assert_close(jw.var(f32([1, 2, 6]), ddof=1), 7)


def test_odd_byte_counts():
    x = np.ones((3, 1, 3, 1, 3), bool)
    x.flat[-1] = False
    for axis in (None, 0):
        for every, some in [(jw.all, jw.any), (jw.min, jw.max)]:
            assert_equal(every(x, axis), x.all(axis))
            assert_equal(some(~x, axis), (~x).any(axis))


def test_empty_axes():
    x = np.zeros((2, 0), np.float32)
    assert_equal(jw.sum(x, 1), [0, 0])
    assert_equal(jw.prod(x, 1), [1, 1])
    assert_equal(jw.all(x, 1), [True, True])
    assert_equal(jw.mean(x, 1), [NAN, NAN])
    assert jw.sum(x, 0).shape == (0,)
    assert jw.add(x, x).shape == (2, 0)


def test_integers_do_not_pass_through_floats():
    x = np.array([1, 3, 2], np.int32) + 2**29
    assert (jw.max(x), jw.min(x), jw.sum(x)) == (2**29 + 3, 2**29 + 1, 3 * 2**29 + 6)
    assert jw.argmax(x) == 1


def test_past_the_smallest_binding_limit():
    x = np.zeros(2**25 + 5, np.float32)
    x[-1] = 3
    assert jw.sum(x) == 3 and jw.argmax(x) == 2**25 + 4
    assert np.array_equal(jw.add(x, 1), x + 1)


def test_transpose_rules():
    def loss(x, b):
        return jw.sum(jw.mean(jw.add(x, b), 0))

    by_x, by_b = jax.jit(jax.grad(loss, (0, 1)))(noise((2, 3)), noise(3))
    assert_equal(by_x, np.full((2, 3), 0.5))
    assert_equal(by_b, np.ones(3))
    assert_close(jax.hessian(jw.var)(noise(4)), (np.eye(4) - 1 / 4) / 2)


def test_batching_rules():
    assert_close(jax.jacfwd(jw.softmax)(jnp.zeros(4)), np.eye(4) / 4 - 1 / 16)


def test_queued_steps_do_not_deadlock():
    step = jax.jit(lambda x: jw.add(x, jw.max(x * 0 + 1, 0)))
    x = jnp.zeros((300, 300))
    for _ in range(100):
        x = step(x)
    assert_equal(x, np.full((300, 300), 100))


@pytest.mark.parametrize("name", ["sum", "mean", "var"])
@pytest.mark.parametrize("axis", [None, 1])
def test_every_run_gives_the_same_bits(name, axis):
    x = noise((4, 257, 129))
    assert len({np.asarray(getattr(jw, name)(x, axis)).tobytes() for _ in range(40)}) == 1


def test_the_gradient_of_a_variance_does_not_repeat_the_variance():
    found = jw.explain(jax.grad(lambda x: jw.var(x, 1)[0]), verbose=True)(noise((4, 127)))
    assert ": sum, then sum, then sum over 127 columns" in str(found)
