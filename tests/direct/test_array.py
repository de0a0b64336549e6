"""A result that stayed on the GPU is a `jax.Array` to everyone."""

import copy
import html
import io
import operator
import pickle
import sys
import warnings
import weakref

import equinox as eqx
import flax.linen as nn
import flax.serialization
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jaxwgpu as jw
from tests.support import NUMBERS, assert_equal, counted, device, noise, require

V = np.arange(6.0, dtype="f4").reshape(2, 3)
double = jax.jit(lambda a: a * 2)
_copy = jw.fuse(lambda x: jnp.flip(jnp.flip(x)))


def on_gpu(x):
    """The same values, which the host has no copy of."""
    result, profile = counted(_copy, jw.put(x))
    assert (profile.callbacks, profile.bytes_downloaded) == (1, 0)
    return result


def in_nnx(x):
    nnx = pytest.importorskip("flax.nnx", exc_type=Exception)
    layer = nnx.Linear(2, 3, rngs=nnx.Rngs(0))
    layer.kernel = nnx.Param(x)
    return nnx.jit(lambda layer: layer(jnp.ones(2)))(layer)


def through_a_file(save, load):
    def use(x):
        save(file := io.BytesIO(), x)
        file.seek(0)
        return load(file)

    return use


USES = {
    "jit": double,
    "compiled": lambda x: double.lower(x).compile()(x),
    "donated to jit": jax.jit(lambda a: a + 1, donate_argnums=0),
    "closed over": lambda x: jax.jit(lambda a: [a + x, jax.lax.add(a, x)])(V),
    "jnp": lambda x: [f(x) for f in (jnp.sum, jnp.asarray, jnp.array, jnp.zeros_like, jnp.sort)],
    "joined": lambda x: [jnp.stack([x, x]), jnp.array([x, x]), jnp.concatenate([x, V])],
    "lax": lambda x: [jax.lax.sin(x), jax.lax.dot(x, V.T), jax.lax.stop_gradient(x)],
    "nn": lambda x: [jax.nn.softmax(x), jax.nn.relu(x)],
    "grad": lambda x: [jax.grad(lambda a: (a**2).sum())(x), jax.grad(lambda a: (a * x).sum())(V)],
    "jvp": lambda x: jax.jvp(jnp.sin, (x,), (x,)),
    "vjp": lambda x: jax.vjp(jnp.sin, x)[1](x),
    "vmap": jax.vmap(jnp.sum),
    "scan": lambda x: jax.lax.scan(lambda total, row: (total + row, row), V[0], x),
    "carry": lambda x: jax.lax.fori_loop(0, 2, lambda _, a: a + 1, x),
    "cond": lambda x: jax.lax.cond(True, jnp.sin, jnp.cos, x),
    "device_put": lambda x: [jax.device_put(x), jax.device_put(x, jax.devices()[0])],
    "device_get": jax.device_get,
    "numpy": lambda x: [np.asarray(x), np.array(x, "f8"), np.mean(x), V + x, np.sin(x)],
    "operators": lambda x: [x + V, 2 - x, -x, abs(x), x**2, x // 2, x % 2, x @ V.T, x + x, x < 3],
    "reflected": lambda x: [jnp.asarray(V) + x, jnp.asarray(V.T) @ x, jnp.asarray(V) == x],
    "indexing": lambda x: [x[1], x[:, ::2], x.at[0].set(1), jnp.asarray(V).at[:].set(x)],
    "as an index": lambda x: jnp.arange(9)[x.astype(int)],
    "iteration": lambda x: [*x, *reversed(x), len(x)],
    "methods": lambda x: [x.mean(0), x.T, x.reshape(-1), x.astype("i4"), x.copy(), x.tolist()],
    "bytes": lambda x: np.frombuffer(x.tobytes(), "u1"),
    "printing": lambda x: [ord(letter) for letter in f"{x} {x!r} {x!s}"],
    "pickle": lambda x: pickle.loads(pickle.dumps(x)),
    "copies": lambda x: [copy.copy(x), copy.deepcopy(x)],
    "dlpack": np.from_dlpack,
    "np.save": through_a_file(np.save, np.load),
    "linear algebra": lambda x: [jnp.einsum("ab,cb", x, x), jnp.linalg.svd(x)[1]],
    "random": lambda x: jax.random.categorical(jax.random.key(0), x),
    "references": lambda x: jax.new_ref(x)[...],
    "shards": lambda x: [shard.data for shard in x.addressable_shards],
    "optax": lambda x: optax.adam(0.1).update({"w": x}, optax.adam(0.1).init({"w": x}))[0],
    "linen": lambda x: nn.Dense(3, False).apply({"params": {"kernel": x}}, jnp.ones(2)),
    "flax's checkpoints": lambda x: flax.serialization.from_bytes(
        {"w": V}, flax.serialization.to_bytes({"w": x})
    ),
    "nnx": in_nnx,
    "equinox": lambda x: eqx.filter_jit(lambda pair: pair[0] + 1)((x, "text")),
    "equinox's checkpoints": through_a_file(
        eqx.tree_serialise_leaves, lambda file: eqx.tree_deserialise_leaves(file, jnp.zeros_like(V))
    ),
}
if sys.version_info >= (3, 12):  # Only from there can a Python class have a buffer.
    USES["memoryview"] = lambda x: list(bytes(memoryview(x)))


def assert_same(actual, expected):
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert jax.typeof(ours) == jax.typeof(theirs)
        if jax.dtypes.issubdtype(jax.typeof(ours).dtype, jax.dtypes.prng_key):
            ours, theirs = jax.random.key_data(ours), jax.random.key_data(theirs)
        assert_equal(ours, theirs)


@pytest.mark.parametrize("make", [on_gpu, jw.put])
@pytest.mark.parametrize("use", USES)
def test_it_serves_wherever_an_array_does(use, make):
    assert_same(USES[use](make(V)), USES[use](jnp.array(V)))


@pytest.mark.parametrize("value", [np.float32(2.5), np.int32(3), np.True_, np.complex64(1j), 2.5])
@pytest.mark.parametrize(
    "use",
    [
        *(bool, int, float, complex, operator.index, round, hash, len, list),
        *(lambda x: x.item(), lambda x: f"{x:.2f}", lambda x: x * jnp.ones((), "bfloat16")),
    ],
)
def test_a_scalar_converts_or_refuses_as_jax_does(use, value):
    try:
        expected = use(jnp.asarray(value))
    except (TypeError, ValueError, DeprecationWarning) as refusal:
        with pytest.raises(type(refusal)):
            use(jw.put(value))
    else:
        assert repr(use(jw.put(value))) == repr(expected)


KEY_USES = [
    jax.random.split,
    jax.random.key_data,
    jax.random.clone,
    lambda key: jax.random.fold_in(key, 3),
    lambda key: jax.random.normal(key, (3,)),
    lambda key: jax.random.wrap_key_data(np.ones(2, "u4"), impl=jax.random.key_impl(key)),
    jax.jit(jax.random.uniform),
    lambda key: [key == key, key[None], key.reshape(1), jnp.stack([key, key]), key.itemsize],
    lambda key: [ord(letter) for letter in repr(key)],
    lambda key: pickle.loads(pickle.dumps(key)),
    lambda key: jax.device_get(key),
    lambda key: jax.jit(lambda: jax.random.bits(key))(),
    lambda key: jw.fuse(lambda k: jax.random.bits(jax.random.fold_in(key, k), (9,)).max())(1),
    lambda key: nn.Dense(2).init(key, V),
    lambda key: eqx.nn.Linear(2, 2, key=key),
]


@pytest.mark.parametrize("use", KEY_USES)
def test_a_random_key_serves_as_one(use):
    def step(key, x):
        return jax.random.fold_in(key, 1), x.sum()

    key, _ = jw.fuse(step)(jax.random.key(0), V)
    assert counted(jw.fuse(step), key, jw.put(V))[1].bytes_uploaded == 0
    assert_same(use(key), use(step(jax.random.key(0), V)[0]))


def test_nothing_is_fetched_until_it_is_read_and_then_once():
    x = on_gpu(noise((300, 200)))
    with jw.profile() as profile:
        assert isinstance(x, jax.Array) and jax.block_until_ready([x])[0].is_ready()
        assert (x.shape, x.dtype, x.ndim, x.size, x.nbytes) == ((300, 200), "f4", 2, 60000, 240000)
        assert (len(x), x.weak_type, x.is_deleted()) == (300, False, False)
        assert (x.sharding, x.devices()) == (jnp.ones(1).sharding, jnp.ones(1).devices())
        assert jax.typeof(x) == jax.typeof(jnp.ones((300, 200), "f4"))
        assert jax.eval_shape(double, x).shape == np.shape(x)
        assert not hasattr(x, "no_such_thing")
        jw.explain(jw.fuse(jnp.var))(x), copy.deepcopy(x), weakref.ref(x)
        assert profile.bytes_downloaded == 0
        np.asarray(x), x + 1, double(x), str(x)
        assert profile.bytes_downloaded == x.nbytes
        jax.block_until_ready([jw.sum(x), jax.jit(jw.sum)(x), jax.grad(jw.var)(x)])
    assert profile.bytes_uploaded <= 4, "at most a scalar cotangent"


def test_large_results_that_are_read_during_the_wait_are_fetched_one_by_one():
    values = noise((600, 500))
    function = jw.fuse(lambda x: [x + 1, x * 2, -x])
    first, second, third = function(jw.put(values))
    assert_equal(second, values * 2)
    with jw.profile() as profile:
        assert_equal(third, -values)
    assert profile.bytes_downloaded == values.nbytes
    assert_equal(first, values + 1)


def test_many_small_results_are_fetched_together():
    leaves = jw.fuse(lambda xs: [x + 1 for x in xs])(jw.put([noise(k + 1) for k in range(40)]))
    with jw.profile() as profile:
        fetched = jax.device_get(leaves)
    assert profile._history.by_name["fetching results"].calls == 2
    for k, x in enumerate(fetched):
        assert_equal(x, noise(k + 1) + 1)


@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_every_dtype_comes_back(dtype):
    require(dtype)
    with jax.enable_x64(True):
        x = on_gpu(values := noise((5, 7), dtype))
        assert x.dtype == x.T.dtype == dtype
        assert_equal(x.T, values.T)
    assert_equal(x, values)


def test_numpy_cannot_change_it():
    x = on_gpu(V)
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(x)[0] = 9
    np.array(x)[0] = 9
    assert_equal(x, V)


def test_a_deleted_array_says_so_and_leaves_its_copies():
    x = on_gpu(V)
    kept = copy.deepcopy(x)
    x.delete()
    assert x.is_deleted() and "deleted" in repr(x)
    for use in (np.asarray, double, jw.sum, _copy, lambda x: x + 1, jax.block_until_ready):
        with pytest.raises(RuntimeError, match="deleted"):
            use(x)
    assert_equal(kept, V)


def test_a_notebook_shows_where_it_is():
    x = on_gpu(V)
    shown = x._repr_html_()
    assert f"float32[2,3], on {device().adapter.name}" in html.unescape(shown)
    assert "[0., 1., 2.]" in shown


def test_64_bits_outside_x64_mode_are_narrowed_as_jax_narrows_them():
    require("int64")
    with jax.enable_x64(True):
        x = jnp.arange(4, dtype="int64")
    for ours, theirs in [(jw.sum, jnp.sum), (jw.max, jnp.max), (jw.fuse(jnp.sum), jnp.sum)]:
        with warnings.catch_warnings(action="ignore"):
            assert ours(x) == theirs(x)
