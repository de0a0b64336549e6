import gc

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from tests.support import assert_close, assert_equal, assert_same_trees, counted, device, noise


@pytest.mark.parametrize(
    "function",
    [
        jw.var,
        jax.jit(lambda x: jw.var(x, 1, ddof=1)),
        jax.jit(lambda x: jw.max(x.reshape(4, -1), 0)),
        jax.vmap(jw.softmax, 1, 1),
        jax.jit(jax.grad(jw.std)),
        jax.jit(lambda x: jw.add(x, x)),
    ],
)
def test_a_put_array_is_not_uploaded_again(function):
    host = noise((40, 50))
    x = jw.put(host)
    result, profile = counted(function, x)
    assert profile.bytes_uploaded <= 4, "at most a scalar cotangent"
    assert_equal(result, function(host))


def test_it_is_an_ordinary_array_and_a_copy():
    host = np.arange(12.0).reshape(3, 4).T
    x = jw.put(host)
    host[:] = -1
    assert isinstance(x, jax.Array) and x.dtype == jnp.float32
    assert_equal(x, np.arange(12).reshape(3, 4).T)
    assert (jw.sum(x), jw.sum(x + 1), jw.sum(x[:1])) == (66, 78, 12)


@pytest.mark.parametrize(
    "value", [2.5, np.zeros((0, 3), np.float32), np.array([True] * 5)], ids=str
)
def test_scalars_empty_arrays_and_odd_sizes(value):
    assert jw.sum(jw.put(value)) == np.sum(value)


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.parametrize("backend", ["wgpu", "xla"])
@pytest.mark.parametrize("number", [2.0, 2, 2j, True, np.float32(2)], ids=repr)
def test_weak_types_are_kept(number, backend, x64):
    with jw.options(backend=backend), jax.enable_x64(x64):
        for x in (number, jnp.full(3, number), jnp.full(0, number)):
            assert jax.typeof(jw.put(x)) == jax.typeof(x)
            for narrow in (jnp.ones((), "bfloat16"), jnp.ones((), "int8")):
                assert_same_trees(jw.put(x) * narrow, x * narrow)


@pytest.mark.parametrize("value", [2.0, jnp.full(5000, 2.0)], ids=["scalar", "array"])
@pytest.mark.parametrize("function", [jw.var, jax.jit(lambda x: jw.add(x, x)), jw.fuse(jw.std)])
def test_a_weak_array_is_resident(function, value):
    result, profile = counted(function, jw.put(value))
    assert (profile.callbacks, profile.bytes_uploaded) == (1, 0)
    assert_same_trees(result, function(value))


def test_the_gpu_copy_dies_with_the_array_and_is_never_stale():
    def residents():
        gc.collect()
        jnp.zeros(1).block_until_ready()  # JAX drops host memory during its next call.
        return device().residents.nbytes(evictable=False)

    before = residents()
    for value in range(20):
        x = jw.put(np.full(5000, value, np.float32))
        assert jw.max(x) == value
        del x
        assert jw.max(np.full(5000, -value, np.float32)) == -value
    assert residents() <= before


@pytest.mark.parametrize("zero", [np.float32(0), 0.0], ids=["strong", "weak"])
def test_donation_does_not_leave_a_stale_copy(zero):
    step = jax.jit(lambda x: x + 1, donate_argnums=0)
    x = jw.put(jnp.full(5000, zero))
    for count in (1, 2, 3):
        x = step(x)
        assert_close(jw.mean(x), count)


def test_misuse_is_explained():
    with pytest.raises(TypeError, match="Call it outside"):
        jax.jit(jw.put)(1.0)
    with pytest.raises(TypeError, match="not str"):
        jw.put(["one", "two"])
    with pytest.raises(jw.Error, match=r"no room for 64 TiB.*without `put`"):
        jw.put(np.broadcast_to(np.float32(0), 2**44))
    assert jw.sum(jw.put(np.ones(3))) == 3


def test_a_pytree_keeps_its_structure():
    tree = {"a": [noise((40, 50)), None], "b": np.float32(2), "key": jax.random.key(0)}
    placed = jw.put(tree)
    assert jax.tree.structure(placed) == jax.tree.structure(tree)
    total, profile = counted(jw.fuse(lambda t: (t["a"][0] * t["b"]).sum()), placed)
    assert profile.bytes_uploaded == 0
    assert_close(total, 2 * tree["a"][0].sum(), atol=1e-4)


def test_the_gradient_of_an_integer_is_kept_as_it_is():
    assert jw.put(np.zeros(3, jax.dtypes.float0)).dtype == jax.dtypes.float0


def test_a_put_array_is_put_again_for_nothing():
    x = jw.put(noise((40, 50)))
    assert jw.put(x) is x


@pytest.mark.parametrize(
    "part",
    [
        lambda x: x.T,
        lambda x: x[:100],
        lambda x: x[:, 3],
        lambda x: x[::-7, 5:].T,
        lambda x: x.T[2],
        lambda x: jax.lax.dynamic_slice_in_dim(x, x.shape[0] // 2, 64),
    ],
)
def test_a_part_of_a_put_array_is_not_uploaded(part):
    host, function = noise((1024, 600)), jw.fuse(lambda x: part(x).var(0))
    result, profile = counted(function, jw.put(host))
    assert (profile.callbacks, profile.bytes_uploaded) == (1, 0)
    assert_close(result, np.asarray(part(host), np.float64).var(0))


@pytest.mark.parametrize("outer", [lambda f: f, jax.jit])
def test_a_value_and_its_gradient_share_an_operand_only_if_it_is_put(outer):
    def loss(w, x):
        return jnp.tanh(x @ w).mean()

    w, x = noise(30), noise((500, 30))
    function = outer(jax.value_and_grad(jw.fuse(loss)))
    for data, uploads in ((x, 2), (jw.put(x), 0)):
        actual, profile = counted(function, w, data)
        assert profile.bytes_uploaded // x.nbytes == uploads
        assert_same_trees(actual, jax.value_and_grad(loss)(w, x))
        assert jw.explain(function)(w, data).bytes_uploaded == profile.bytes_uploaded
