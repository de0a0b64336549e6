import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from tests.support import INF, NAN, assert_close, assert_equal, noise


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8", "uint32", "bool"])
@pytest.mark.parametrize("axis", [None, 0, (1,)])
def test_each_field_is_what_its_function_gives(axis, dtype):
    x = noise((30, 41), dtype)
    stats = jw.describe(x, axis, keepdims=axis == 0, ddof=1)
    assert stats._fields == ("sum", "mean", "min", "max", "var", "std")
    for name, actual in stats._asdict().items():
        ddof = {"ddof": 1} if name in ("var", "std") else {}
        expected = getattr(jw, name)(x, axis, keepdims=axis == 0, **ddof)
        assert actual.dtype == expected.dtype
        assert_close(actual, expected)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(("shape", "axis"), [((300, 1000), 1), ((70_000, 8), 0), ((10**6,), 0)])
def test_one_upload_and_the_kernels_of_one_sum(shape, axis, masked):
    x, where, costs = noise(shape), noise(shape, bool) if masked else None, []
    for function in (jw.sum, jw.describe):
        with jw.profile() as counted:
            jax.block_until_ready(function(x, axis, where=where))
        costs.append((counted.callbacks, counted.dispatches, counted.bytes_uploaded))
    assert costs[0] == costs[1]


def test_where():
    x = np.array([[1, NAN, 3], [4, 5, 6]], np.float32)
    stats = jw.describe(x, 1, where=np.array([[1, 0, 1], [0, 0, 0]], bool))
    assert_equal(np.array(stats), [[4, 0], [2, NAN], [1, INF], [3, -INF], [1, NAN], [1, NAN]])
    for dtype in (np.int8, np.uint32):
        empty = jw.describe(np.ones(3, dtype), where=np.zeros(3, bool))
        assert (int(empty.min), int(empty.max)) == (np.iinfo(dtype).max, np.iinfo(dtype).min)


def test_it_differentiates_and_batches():
    def in_jax(x, ddof):
        plain = [f(x, 1) for f in (jnp.sum, jnp.mean, jnp.min, jnp.max)]
        return [*plain, jnp.var(x, 1, ddof=ddof), jnp.std(x, 1, ddof=ddof)]

    def transformed(f):
        hessian = jax.hessian(lambda x, ddof: sum(jnp.sin(y).sum() for y in f(x, ddof)))
        return jax.jit(jax.vmap(hessian, (None, 0)))(noise((2, 3)), np.arange(2.0))

    ours = transformed(lambda x, ddof: jw.describe(x, 1, ddof=ddof))
    assert_close(ours, transformed(in_jax), rtol=1e-4, atol=1e-5)


def test_nothing_has_no_description():
    with pytest.raises(ValueError, match="zero-size"):
        jw.describe(np.zeros(0, np.float32))
