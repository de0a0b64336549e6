"""JAX's elementwise primitives through a kernel, at the values where drivers go wrong."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special

from jaxwgpu.frontend.fused import fused
from jaxwgpu.frontend.options import current_options
from tests.support import INF, NAN, assert_close, assert_equal, require

SPECIAL = [0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 3, -3, 2.5, -7.5, 1e-20, -1e-6, 30, INF, -INF, NAN]
FLOATS = {
    jnp.floor: np.floor,
    jnp.ceil: np.ceil,
    jnp.rint: np.rint,
    jnp.sign: np.sign,
    jnp.expm1: np.expm1,
    jnp.exp2: np.exp2,
    jnp.tanh: np.tanh,
    jnp.arctanh: np.arctanh,
    jax.lax.logistic: scipy.special.expit,
    jax.lax.rsqrt: lambda x: 1 / np.sqrt(x),
    jax.lax.pow: np.power,
    jax.lax.sub: np.subtract,
}


def on_device(function, *arrays):
    return fused(current_options())(lambda *args: [function(*args)], arrays)[0]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("function", FLOATS, ids=lambda function: function.__name__)
def test_functions_of_floats(function, dtype):
    require(dtype)
    reference = FLOATS[function]
    values = np.array([*SPECIAL, *np.linspace(-5, 5, 100), *np.geomspace(1e-8, 20, 100)], dtype)
    arrays = np.meshgrid(*[values] * getattr(reference, "nin", 1))
    with jax.enable_x64():
        actual = np.asarray(on_device(function, *arrays))
    expected = reference(*(x.astype(np.float64) for x in arrays)).astype(dtype)
    uses_exp = function in (jnp.expm1, jnp.exp2, jax.lax.logistic, jax.lax.pow)
    rtol = 1e-12 if dtype == "float64" else 2e-5 if uses_exp else 1e-6
    assert_close(actual, expected, rtol, atol=np.finfo(dtype).tiny)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64"])
@pytest.mark.parametrize(
    "name",
    ["div", "rem", "shift_left", "shift_right_logical", "shift_right_arithmetic", "mul", "sub"],
)
def test_functions_of_integers_wrap_as_xlas_do(name, dtype):
    require(dtype)
    limits = np.iinfo(dtype)
    values = np.array([0, 1, -1, 2, 7, -7, 8, 31, 32, 100, limits.min, limits.max]).astype(dtype)
    function, arrays = getattr(jax.lax, name), np.meshgrid(values, values)
    with jax.enable_x64():
        assert_equal(on_device(function, *arrays), function(*arrays))
