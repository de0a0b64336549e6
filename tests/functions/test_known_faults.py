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
