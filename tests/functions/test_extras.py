"""jaxwgpu's own keywords."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from tests.support import INF, NAN, WITH_AXIS, assert_close, assert_equal, f32, in_float64, noise


def cost(function):
    with jw.profile() as counted:
        jax.block_until_ready(function())
    return counted.callbacks, counted.dispatches


@pytest.mark.parametrize("name", [*WITH_AXIS, "log_softmax"])
def test_scale_dequantises_in_the_same_kernel(name):
    x, function = noise((6, 300), np.int8), getattr(jw, name)
    scaled = jax.jit(lambda scale: function(x, 1, scale=scale))
    assert_close(scaled(-0.25), in_float64(name, x * -0.25, 1))
    assert cost(lambda: scaled(3.0)) == (1, 1)
    assert_close(jax.vmap(scaled)(f32([1, 2]))[1], in_float64(name, x * 2.0, 1), rtol=2e-5)


def test_scale_may_differ_by_channel():
    x, scale = noise((50, 3), np.uint8), f32([0.5, 1, 2])
    assert_close(jw.mean(x, 0, scale=scale), x.mean(0) * scale)


def test_a_scaled_half_is_not_rounded_on_the_way():
    assert jw.mean(np.array([60_000, -59_904], np.float16), scale=10) == 480


def test_huge_scaled_logits_stay_normalised():
    assert_close(jw.softmax(noise((50, 20)) * 1e9, scale=1 / 3).sum(1), np.ones(50))


def test_a_learnt_temperature_survives_masking_by_infinity():
    def slope(softmax, x):
        return jax.grad(lambda scale: softmax(x, scale)[0])(0.7)

    ours = slope(lambda x, scale: jw.softmax(x, scale=scale), f32([1, 2, -INF]))
    assert_close(ours, slope(lambda x, scale: jax.nn.softmax(scale * x), f32([1, 2])))


def test_inf_as_zero():
    def loss(x, scale):
        return (jw.softmax(x, scale=scale, inf_as_zero=True)[:2] * f32([1, 3])).sum()

    x = f32([[-INF, -INF], [0, 0], [NAN, -INF], [INF, 0]])
    assert_equal(jw.softmax(x, inf_as_zero=True), [[0, 0], [0.5, 0.5], [NAN, NAN], [NAN, NAN]])
    by_x, by_scale = jax.grad(loss, (0, 1))(x[:2], 1.0)
    assert_equal(by_x, [[0, 0], [-0.5, 0.5]])
    assert by_scale == 0 and np.isfinite(jax.hessian(loss)(x[:2], 1.0)).all()
    assert cost(lambda: jw.softmax(x, inf_as_zero=True)) == (1, 1)


def test_quantised_results_round_to_nearest_and_saturate():
    x = f32([[0, 0, 0, 0], [0, -INF, -INF, -INF], [NAN, 0, 0, 0]])
    quantised = jax.jit(lambda t: jw.softmax(x, out_scale=t, dtype=np.int8))
    assert_equal(quantised(203.0), [[51] * 4, [127, 0, 0, 0], [0] * 4])
    assert_equal(quantised(-10.0)[0], [-2] * 4)
    assert_equal(jw.log_softmax(x, out_scale=16, dtype=np.int8)[:2], [[-22] * 4, [0] + [-128] * 3])
    assert jw.softmax(x, out_scale=2.0**31, dtype=np.int32)[1, 0] == 2**31 - 1
    with jw.profile() as counted:
        quantised(1.0).block_until_ready()
    assert (counted.dispatches, counted.bytes_downloaded) == (1, x.size)


def test_out_scale_is_differentiable():
    slope = jax.grad(lambda t: jw.softmax(f32([0, 0]), out_scale=t, dtype=jnp.bfloat16)[0] * 1.0)
    assert slope(3.0) == 0.5


def test_a_mask_leaves_the_gradient_of_out_scale_finite():
    x, where = f32([1, 2, 3]), np.array([True, False, True])
    slope = jax.grad(lambda t: jw.log_softmax(x, where=where, out_scale=t)[0])(2.0)
    assert_close(slope, in_float64("log_softmax", [1, 3])[0])


@pytest.mark.filterwarnings("ignore:Explicitly requested dtype")
def test_a_float64_dtype_is_not_mistaken_for_none():
    x = np.ones(11, np.int32)
    dtypes = [jw.add(x, x, dtype=dtype).dtype for dtype in (None, np.dtype("float64"), None)]
    assert dtypes == ["int32", "float32", "int32"]


def test_a_number_is_scaled_before_it_is_rounded_to_a_half():
    assert jw.add(np.float16(1), 1e5, alpha=1e-3) == 101


def test_add_with_alpha():
    x, y = noise((4, 5)), noise(5, seed=1)
    assert_close(jw.add(x, y, alpha=-0.3), x - 0.3 * y)
    assert cost(lambda: jw.add(x, y, alpha=-0.3)) == (1, 1)
    by_y, by_alpha = jax.grad(lambda y, a: jw.add(x, y, alpha=a).sum(), (0, 1))(y, 0.5)
    assert_close(by_y, np.full(5, 2))
    assert_close(by_alpha, 4 * y.sum())


@pytest.mark.parametrize(
    ("dtype", "keywords", "expected", "result"),
    [
        ("int8", {"alpha": 2}, 44, "int8"),
        ("int8", {"alpha": 2.0}, 44, "int8"),
        ("uint8", {"alpha": -1}, 0, "uint8"),
        ("int8", {"dtype": "int32"}, 200, "int32"),
        ("int32", {"dtype": "int8"}, -56, "int8"),
        ("int8", {"alpha": 3, "dtype": "float16"}, 400, "float16"),
        ("float16", {"alpha": 1000.5, "dtype": "float32"}, 100_150, "float32"),
        ("float32", {"dtype": "bfloat16"}, 200, "bfloat16"),
        ("float32", {"dtype": "complex64"}, 200, "complex64"),
        ("complex64", {"alpha": 1j}, 100 + 100j, "complex64"),
        ("bool", {"alpha": True}, True, "bool"),
        ("bool", {"dtype": "int32"}, 2, "int32"),
    ],
)
def test_add_dtypes(dtype, keywords, expected, result):
    x = np.full(3, 100).astype(dtype)
    total = jw.add(x, x, **keywords)
    assert total.dtype == result and total.tolist() == [expected] * 3


INTEGERS, FLOATS = np.ones(3, np.int32), np.ones(3, np.float32)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jw.add(INTEGERS, INTEGERS, alpha=0.5), "whole"),
        (lambda: jax.jit(lambda a: jw.add(INTEGERS, 1, alpha=a))(2.0), "whole"),
        (lambda: jw.add(FLOATS, FLOATS, alpha=1j), "real"),
        (lambda: jw.add(FLOATS, FLOATS, alpha=[1]), "not list"),
        (lambda: jw.add(FLOATS, FLOATS, alpha=np.ones(2)), "does not broadcast"),
        (lambda: jw.add(FLOATS, INTEGERS, dtype=np.int32), "lower kind"),
        (lambda: jw.add(INTEGERS, INTEGERS, dtype=bool), "lower kind"),
        (lambda: jw.softmax(FLOATS, dtype=bool), "floating or an integer"),
        (lambda: jw.softmax(FLOATS, out_scale=np.ones((2, 3))), "does not broadcast"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(jw.Error, match=message):
        call()
