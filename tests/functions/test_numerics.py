"""The promises of docs/numerics.md."""

import jax
import numpy as np
import pytest

import jaxwgpu as jw
from tests.support import INF, NAN, WITH_AXIS, assert_close, assert_equal, f32, in_float64, noise

LAYOUTS = [
    ((10_000_000,), 0),
    ((1, 10_000_000), 1),
    ((10_000_000, 1), 0),
    ((10_000_000, 2), 0),
    ((2, 10_000_001), 1),
    ((70_001, 131), 0),
    ((131, 70_001), 1),
    ((300, 7, 3000), (0, 2)),
]


@pytest.mark.parametrize(("shape", "axis"), LAYOUTS, ids=str)
def test_sums_stay_within_4e_6_of_the_magnitudes(shape, axis):
    tenths = np.full(shape, 0.1, np.float32)
    # Each addend is just under half an ulp of the first, so a serial sum would lose them all.
    lost = np.full(shape, 2.0**-24 * 0.99, np.float32)
    lost.flat[0] = 1
    for x in (tenths, lost, noise(shape)):
        error = np.abs(np.asarray(jw.sum(x, axis)) - x.sum(axis, dtype=np.float64))
        assert np.all(error <= 4e-6 * np.abs(x).sum(axis, dtype=np.float64))


@pytest.mark.parametrize(("shape", "axis"), [((2, 10_000_000), 1), ((10_000_000, 2), 0)], ids=str)
@pytest.mark.parametrize("name", WITH_AXIS)
def test_ten_million_elements(name, shape, axis):
    x = np.random.default_rng(0).random(shape, np.float32)
    x[-1, -1], x[0, -1], x[-1, 0] = 7, -5, -5
    rtol = 2e-5 if name == "softmax" else 4e-6
    assert_close(getattr(jw, name)(x, axis), in_float64(name, x, axis), rtol, atol=0)


@pytest.mark.parametrize("length", [3, 1000, 5001, 300_000])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", ["sum", "max", "min", "var", "softmax"])
def test_nan_and_infinity_anywhere(name, axis, length):
    specials = [(value, at) for value in (NAN, -NAN, INF, -INF) for at in (0, length // 2, -1)]
    x = noise((len(specials) + 3, length))
    for row, (value, at) in enumerate(specials):
        x[row, at] = value
    x[-3], x[-2], x[-1, :2] = INF, -INF, (INF, -INF)
    x = x if axis else x.T.copy()
    atol = 4e-6 * length if name == "sum" else 0
    assert_close(getattr(jw, name)(x, axis), in_float64(name, x, axis), 2e-5, atol)


@pytest.mark.parametrize("length", [2, 100, 4096, 50_000, 1_000_000])
@pytest.mark.parametrize("spread", [0.01, 3, 12])
def test_softmax_stays_within_2e_5_above_underflow(length, spread):
    x = noise((3, length)) * spread + 1000
    x[0].sort()
    assert_close(jw.softmax(x), in_float64("softmax", x, -1), rtol=2e-5, atol=2e-38)


@pytest.mark.parametrize("offset", [0, 2**20, -1e7])
@pytest.mark.parametrize("axis", [0, 1, None])
def test_variance_does_not_depend_on_the_mean(offset, axis):
    x = 3 * noise((300, 4099)) + np.float32(offset)
    assert_close(jw.var(x, axis), in_float64("var", x, axis), rtol=1e-5, atol=0)


@pytest.mark.parametrize("value", [0.1, 1e30, -3e38])
def test_equal_numbers_have_no_variance(value):
    assert jw.var(np.full(5001, value, np.float32)) == 0


def test_a_variance_too_large_is_infinite_not_nan():
    assert jw.var(f32([3e38, -3e38, 0, 1, -3e38])) == INF


def test_one_element_that_is_not_finite_has_no_variance():
    assert np.isnan(jw.var(f32([[INF], [NAN]]), 1)).all()


@pytest.mark.parametrize("dtype", ["int32", "uint32"])
def test_large_integers_keep_their_differences(dtype):
    x = np.array([1, 3, 2], dtype) + np.array(2**31 - 300, dtype)
    assert_close(jw.var(x), 2 / 3)
    assert_close(jw.softmax(x), in_float64("softmax", [1, 3, 2]))


def test_integer_sums_wrap():
    assert jw.sum(np.full(3, 2**31 - 1, np.int32)) == 2**31 - 3
    assert jw.add(np.uint32(2**32 - 1), np.uint32(2)) == 1


def test_extremes_keep_subnormals_and_the_sign_of_zero():
    x = f32([[1e-45, 0], [-0.0, 0], [-1e-45, -0.0]])
    assert_equal(np.asarray(jw.max(x, 1)).view(np.uint32), f32([1e-45, 0, -0.0]).view(np.uint32))


@pytest.mark.parametrize(("ddof", "expected"), [(0.5, 5.6), (-1, 3.5), (3, NAN), (4, NAN)])
def test_ddof(ddof, expected):
    for given in (ddof, np.float32(ddof)):
        assert_close(jw.var(f32([1, 2, 6]), ddof=given), expected)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_first_of_tied_extremes_wins_across_workgroups(axis):
    x = np.zeros((5, 300_001), np.float32)
    x[0, [70_000, 299_999]] = 1
    x[1, [5, 200_000, 250_000]] = INF, -NAN, NAN
    x[2, :100_000] = -0.0
    x[3, -1] = 1e-45
    x[4] = -INF
    x = x if axis else x.T.copy()
    assert_equal(jw.argmax(x, axis), [70_000, 200_000, 0, 300_000, 0])
    assert_equal(jw.argmin(-x, axis), [70_000, 200_000, 0, 300_000, 0])


def test_a_product_overflows_only_if_its_result_does():
    assert jw.prod(np.tile(f32([2.0**100, 2.0**-100]), 50_001)) == 1
    assert jw.prod(np.repeat([1024, 1 / 1024], 500).astype(np.float16)) == 1
    x = f32([[2**127, 1.5, 1], [2**127, -2, 1], [2**-126, 1, 1], [1e-30, 1e-30, 1], [0, INF, 1]])
    assert_equal(jw.prod(x, 1), f32([1.5 * 2**127, -INF, 2**-126, 0, NAN]))
    assert jw.prod(np.full(5_000_000, 2**127, np.float32)) == INF


def test_the_gradient_of_a_product_is_right_at_zeros():
    x = f32([[2, 0, 3], [0, 0, 3], [1e-30, 1e-30, 1]])
    slopes = jax.grad(lambda x: jw.prod(x, 1).sum())(x)
    assert_equal(slopes, f32([[0, 6, 0], [0, 0, 0], [1e-30, 1e-30, 0]]))
    assert_equal(jax.hessian(jw.prod)(x[1]), [[0, 3, 0], [3, 0, 0], [0, 0, 0]])


def test_weighted_logsumexp_at_the_edges():
    a = f32([[1, 1], [1, 2], [INF, 2], [INF, INF], [NAN, 2], [-INF, -INF]])
    b = f32([[1, -1], [1, -1], [0, 1], [1, -2], [0, 1], [1, 1]])
    value, sign = jw.logsumexp(a, 1, b, return_sign=True)
    assert_close(value, [-INF, np.log(np.e**2 - np.e), 2, NAN, 2, -INF])
    assert_equal(sign, [0, -1, 1, NAN, 1, 0])
    assert np.isnan(jw.logsumexp(a, 1, b)[1])


def test_the_derivative_of_var_along_a_tangent_far_from_zero():
    x, change = noise(1000), noise(1000, seed=1) + np.float32(1e4)
    deviations = x - x.mean(dtype=np.float64)
    assert_close(jax.jvp(jw.var, (x,), (change,))[1], 2 * np.mean(deviations * change), atol=0)
