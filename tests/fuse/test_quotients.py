"""Quotients over all pairs are as right as divisions, on the device."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from tests.support import INF, NAN, assert_close, assert_equal, f32

COUNT = 600
ZEROS = np.zeros(COUNT, np.float32)


def quotients(numerators, divisors):
    """Each row is one quotient many times, so that its divisor is shared."""
    shared = jw.fuse(lambda x, d, t: ((x[:, None] + t) / d[:, None]).sum(1))
    return shared(numerators, divisors, f32([0, 0, 0, 0])) / 4


def test_no_element_is_less_than_the_least():
    def function(s, t):
        d = abs(s[:, None] - t)
        return jnp.sqrt(jnp.log(d / d.min(1, keepdims=True))).sum(1)

    s = np.linspace(1, 2, COUNT, dtype=np.float32)
    assert_close(jw.fuse(function)(s, -s), function(s, -s), rtol=1e-4)


def test_a_number_over_itself_is_one():
    rng = np.random.default_rng(0)
    x = np.ldexp(rng.uniform(1, 2, 50_000), rng.integers(-126, 127, 50_000)) * rng.choice([-1, 1])
    x = f32([*x, 1, 2 - 2**-23, np.finfo("f4").max, np.finfo("f4").tiny])
    ones = jw.fuse(lambda x, t: (((x[:, None] + t) / x[:, None] - 1) ** 2).sum(1))
    assert_equal(ones(x, f32([0, 0, 0])), np.zeros_like(x))


@pytest.mark.parametrize("divisor", [3.0, 41.0, 0.1, 1e38])
def test_a_number_over_an_equal_constant_is_one(divisor):
    ones = jw.fuse(lambda x, t: (((x[:, None] + t) / divisor - 1) ** 2).sum(1))
    assert_equal(ones(np.full(5, divisor, "f4"), f32([0, 0, 0])), np.zeros(5))


def test_a_quotient_is_rounded_once_across_the_range():
    rng = np.random.default_rng(1)
    x, d = f32(np.ldexp(rng.uniform(1, 2, (2, 50_000)), rng.integers(-126, 127, (2, 50_000))))
    exact = x.astype("f8") / d
    fits = (exact > 2.0**-70) & (exact < 2.0**125)
    assert_close(np.asarray(quotients(x, d))[fits], exact[fits], rtol=2**-23, atol=0)


def test_zeros_and_infinities_divide_as_in_numpy():
    x, d = (z.ravel() for z in np.meshgrid(*[f32([0, 1, -3, 1e30, INF, -INF, NAN])] * 2))
    with np.errstate(all="ignore"):
        assert_close(quotients(x, d), x / d, atol=0)


def test_a_huge_divisor():
    def total(s, t):
        e = jnp.exp(s[:, None] + t)
        return (e / e.sum(1, keepdims=True)).sum(1)

    assert_close(jw.fuse(total)(ZEROS + 81.8, ZEROS), ZEROS + 1)


@pytest.mark.parametrize(
    ("power", "distance"),
    [
        (lambda d: d**-3, 5e12),
        (lambda d: 1 / d**3, 5e12),
        (lambda d: d**-2, 1.1e19),
        (lambda d: 1 / d, 1.25e38),
    ],
)
def test_a_power_that_is_too_small_for_a_float(power, distance):
    def field(s, t):
        return (1e30 * power(s[:, None] + t)).sum(1)

    expected = COUNT * 1e30 * power(distance)
    assert_close(jw.fuse(field)(ZEROS + distance, ZEROS), ZEROS + expected, atol=0)


@pytest.mark.parametrize(("base", "exponent"), [(1e-19, -2.0), (5e-16, -2.5), (3e-26, -1.5)])
def test_a_negative_power_fits_where_the_positive_one_is_subnormal(base, exponent):
    actual = jw.fuse(lambda x: (x**exponent).max())(f32([base, 1]))
    assert_close(actual, float(np.float32(base)) ** exponent)


def test_the_gradient_of_a_normalised_row():
    def loss(s, t):
        e = jnp.exp(s[:, None] * t)
        return (e / e.sum(1, keepdims=True) * t).sum()

    s, t = np.linspace(-3, 3, 50, dtype="f4"), np.linspace(-2, 2, 70, dtype="f4")
    assert_close(jax.grad(jw.fuse(loss))(s, t), jax.grad(loss)(s, t), rtol=1e-4)


def test_a_finite_number_over_a_complex_infinity_is_zero():
    divisors = np.complex64([complex(a, b) for a in (INF, -INF, 2) for b in (INF, -INF)])
    assert_equal(jw.fuse(lambda y: abs((1 + 2j) / y).sum())(divisors), 0)


@pytest.mark.parametrize("scale", [1e-30, 1.0, 2e38])
def test_quotients_that_may_round_twice_keep_their_range(scale):
    def function(s, t, h):
        d = s[:, None] + t
        return jnp.exp(-d / h).sum(1), (d / h * (t / h - s[:, None] / h)).sum(1)

    s = np.linspace(0.1, 0.7, 50)
    actual = jw.fuse(function)(f32(s * scale), f32(s[:9] * 2 * scale), f32(scale))
    for ours, expected in zip(actual, function(s, s[:9] * 2, 1.0), strict=True):
        assert_close(ours, expected, atol=1e-5)
