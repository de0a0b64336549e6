"""`x * mask` hides a NaN where it does under `jit`."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from tests.support import INF, NAN, assert_equal, assert_same_trees, f32, in_xla, noise

X, W = noise((5, 6)), noise((6, 3), seed=1)

HIDING = {
    "a broadcast": lambda v, m: (v[None] * m).sum(),
    "a reshape": lambda v, m: (v[:, None] * m.astype(float)[:, None]).sum(),
    "two reshapes": lambda v, m: (m.astype(float).reshape(1, 3).reshape(3, 1) * v[:, None]).sum(),
    "stop_gradient": lambda v, m: (v * lax.stop_gradient(m.astype(float))).sum(),
    "a call": lambda v, m: jax.jit(jnp.multiply)(v, m.astype(float)).sum(),
    "a product with one": lambda v, m: (v * (m * 1.0)).sum(),
    "a dot": lambda v, m: v @ m.astype(float),
    "a dot the other way": lambda v, m: jnp.vdot(m, v),
    "a batch of dots": lambda v, m: jnp.einsum("bi,bi->b", v[None], m.astype(float)[None])[0],
    "complex numbers": lambda v, m: (v.astype("complex64") * m).sum().real,
    "float16": lambda v, m: (v.astype("float16") * m).sum(),
}


@pytest.mark.parametrize("special", [NAN, INF])
@pytest.mark.parametrize("name", HIDING)
def test_a_mask_hides_what_is_not_finite(ran, name, special):
    def function(v):
        return HIDING[name](v, jnp.isfinite(v))

    v = f32([1, special, 2])
    assert_equal(jax.jit(function)(v), 3)
    assert_equal(jw.fuse(function)(v), 3)
    assert ran


def test_a_mask_that_is_cast_before_a_loop(ran):
    def function(v):
        mask = jnp.isfinite(v).astype(float)
        return lax.fori_loop(0, 100, lambda _, total: total / 2 + (v * mask).sum(), 6.0)

    v = f32([1, NAN, 2])
    assert_equal(jw.fuse(function)(v), jax.jit(function)(v))
    assert ran


@pytest.mark.parametrize(
    "function",
    [
        lambda x, mask: (jnp.log(x) * mask).sum(1),
        lambda x, mask: (mask * jnp.log(x[0])).sum(1),
        lambda x, mask: (jnp.log(x) * mask[0]).sum(1),
        lambda x, mask: (jnp.log(x * mask) * jax.nn.one_hot(x.argmax(1), 6)).sum(1),
        lambda x, mask: (jnp.log(x) * mask).sum() + (mask.astype(float) @ W).sum(),
        lambda x, mask: (jnp.log(x) * mask).sum() + in_xla(mask.astype(float)).sum(),
        lambda x, mask: jnp.sqrt(x * mask).sum() + (mask * 2.0).max(),
    ],
)
def test_values_and_gradients_are_those_of_jit(ran, function):
    for transform in (lambda f: f, lambda f: jax.grad(lambda *args: f(*args).sum())):
        actual, expected = (jax.jit(transform(f))(X, X > 0) for f in (jw.fuse(function), function))
        assert_same_trees(actual, expected)
    assert ran


@pytest.mark.parametrize("special", [NAN, INF])
def test_a_mask_hides_nothing_from_a_product_of_matrices(ran, special):
    x = f32([1, special, 2])
    assert np.isnan(jw.fuse(lambda x: jnp.stack([x < 9, x < 9]).astype(x.dtype) @ x)(x)).all()
    assert ran
