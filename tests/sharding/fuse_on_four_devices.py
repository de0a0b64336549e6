"""`fuse` on sharded arrays. `test_processes.py` runs this."""

import functools
import os
import random
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P

import jaxwgpu as jw
from tests.sharding.meshes import (
    LINE,
    MASK,
    SQUARE,
    W,
    X,
    assert_alike,
    cut,
    gradient,
    mapped,
    run,
    types,
)
from tests.support import (
    assert_close,
    assert_equal,
    in_float64,
    noise,
)


def test_fuse_stores_no_pairs_and_gathers_nothing(interpreted):
    def density(x, y):
        distances = ((x[:, None] - y[None]) ** 2).sum(-1) + 9 * jnp.eye(16)
        return jax.nn.logsumexp(-distances / 3, axis=0)

    x, y = X[:, :2], X[:, 2:4]
    with jax.set_mesh(LINE):
        ours, gathered = run(gradient(jw.fuse(density)), cut(x, "i"), y)
    assert_alike(ours, jax.jit(gradient(density))(x, y))
    assert gathered == [] and interpreted
    results = (p.buffers[k] for p in interpreted for k in p.outputs)
    assert max(buffer.size for buffer in results) < 4 * 16


def test_fuse_multiplies_by_masks_that_are_sharded_otherwise(interpreted):
    def function(x, whole, mask):
        return (x * mask).sum(0) + (whole * (x > 0)).sum(0)

    ours, gathered = run(jw.fuse(function), cut(X, "i"), X[::-1], MASK)
    assert_alike(ours, function(X, X[::-1], MASK))
    assert gathered == [] and len(interpreted) == 4


def test_fuse_leaves_moving_shards_to_xla(interpreted):
    def function(x):
        turned = jax.sharding.reshard(jnp.sin(x), P(None, "i"))
        return turned.sum(0), (x[::-1] * x).argmax(0), jnp.stack([x, x * x], 2)[:, 1:].T.max((0, 2))

    with jax.set_mesh(LINE):
        x = cut(X[:, :4], "i")
        ours, theirs = jw.fuse(function)(x), jax.jit(function)(x)
    assert_alike(ours, theirs)
    assert types(ours) == types(theirs) and interpreted


def random_spec(rng, rank):
    axes = [[] for _ in range(rank + 1)]
    for name in rng.sample(SQUARE.axis_names, 2):
        rng.choice(axes).append(name)
    return [tuple(own) or None for own in axes[:rank]]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHARDED_PRODUCTS", "8"))))
def test_products_however_they_are_cut(interpreted, seed):
    rng = random.Random(seed)
    sizes = dict(zip("bmnkl", rng.choices([4, 8, 12], k=5), strict=True))
    x_dims, y_dims, dims = rng.choice(["mk kn mn", "kbm nkb bmn", "lmk kl m", "m n mn"]).split()
    x, y = (noise([sizes[dim] for dim in own], seed=seed) for own in (x_dims, y_dims[::-1]))
    numbers = [
        [
            [own.index(d) for d in x_dims if d in y_dims and (d in dims) == is_batch]
            for own in (x_dims, y_dims)
        ]
        for is_batch in (False, True)
    ]

    def function(x, y, spec=None):
        return jnp.tanh(jax.lax.dot_general(jnp.sin(x), y, numbers, out_sharding=spec) / 4)

    sharded = functools.partial(function, spec=P(*random_spec(rng, len(dims))))
    with jax.set_mesh(SQUARE):
        cuts = [cut(z, *random_spec(rng, z.ndim), mesh=SQUARE) for z in (x, y.T)]
        ours = jax.jit(lambda *z: (jw.fuse(sharded)(*z), gradient(jw.fuse(sharded))(*z)))
        assert "dot_general" not in ours.lower(*cuts).as_text()
        results = jax.block_until_ready(ours(*cuts))
        assert types(results) == types((jax.jit(sharded)(*cuts), cuts))
    assert_alike(results, jax.jit(lambda *z: (function(*z), gradient(function)(*z)))(x, y.T))
    assert interpreted


@pytest.mark.parametrize("spec", [(), ("i",)], ids=["whole", "sharded"])
@pytest.mark.parametrize("rows", [(), ("i",)], ids=["whole rows", "sharded rows"])
def test_a_product_of_all_pairs_stores_none(interpreted, rows, spec):
    def function(x, v, y):
        return jnp.exp(x @ y.T / 4) @ v

    x, v, y = noise((64, 2)), noise(48, seed=1), noise((48, 2), seed=2)
    with jax.set_mesh(LINE):
        ours, gathered = run(gradient(jw.fuse(function)), cut(x, *rows), cut(v, *spec), y)
    assert_alike(ours, jax.jit(gradient(function))(x, v, y))
    assert set(gathered) <= ({"48"} if spec else set())
    assert max(p.buffers[k].size for p in interpreted for k in p.outputs) <= x.size


@pytest.mark.parametrize(
    ("dtype", "column", "expected"),
    [
        ("float16", [6e4, 6e4, 1, 0, 0, 0, -6e4, -6e4], 1),
        ("int8", [100] * 8, 32),
        ("bool", [1] * 8, 1),
    ],
)
def test_terms_are_summed_across_shards_as_on_one_device(interpreted, dtype, column, expected):
    with jax.set_mesh(LINE):
        x, ones = (cut(np.array(own, dtype), "i") for own in (column, [1] * 8))
        result, gathered = run(jw.fuse(functools.partial(jnp.dot, out_sharding=P())), x, ones)
    assert_equal(result, np.array(expected, dtype))
    assert (result.dtype, gathered, len(interpreted)) == (dtype, [], 4)


def test_a_product_that_is_left_unreduced_stays_in_xla():
    def function(x):
        return jax.sharding.reshard(jnp.dot(x.T, x, out_sharding=P(unreduced={"i"})), P())

    with jax.set_mesh(LINE):
        assert_alike(jw.fuse(function)(cut(X, "i")), X.T @ X)
        assert re.search(
            "dot_general.*: a change of sharding", str(jw.explain(function)(cut(X, "i")))
        )


def spread(x, w):
    mean = jax.lax.pmean((x * w).mean(0), "i")
    return jax.lax.psum(jnp.square(x * w - mean).sum(0), "i")


@pytest.mark.parametrize(
    "function", [mapped(jw.fuse(spread)), jw.fuse(mapped(spread))], ids=["inside", "outside"]
)
def test_fuse_runs_regions_between_collectives(interpreted, function):
    with jax.set_mesh(LINE):
        result, _ = run(function, cut(X, "i"), W)
        assert len(interpreted) == jw.explain(function)(cut(X, "i"), W).callbacks == 2 * 4
        gradients, _ = run(gradient(function), cut(X, "i"), W)
    assert_close(result, 16 * in_float64("var", X * W, 0))
    assert_alike(gradients, jax.jit(gradient(lambda x, w: 16 * jnp.var(x * w, 0)))(X, W))


@pytest.mark.parametrize("is_inside", [True, False])
def test_products_under_shard_map(interpreted, is_inside):
    """One mesh axis is manual, and the other is still explicit."""

    def local(x, w):
        return jax.lax.psum(jnp.tanh(jnp.dot(x, w, out_sharding=P())) @ x, "i")

    over_rows = jax.shard_map(in_specs=(P("i"), P()), out_specs=P(), axis_names={"i"})
    function = over_rows(jw.fuse(local)) if is_inside else jw.fuse(over_rows(local))
    with jax.set_mesh(SQUARE):
        operands = cut(X, "i", "j", mesh=SQUARE), cut(W, "j", mesh=SQUARE)
        ours, _ = run(gradient(function), *operands)
    assert_alike(ours, jax.jit(gradient(lambda x, w: jnp.tanh(x @ w) @ x))(X, W))
    assert interpreted


def indexes_whole_arrays():
    """Before 0.12, JAX reshards the operands of an index that is given an `out_sharding`."""
    with jax.set_mesh(LINE):
        take = jax.make_jaxpr(lambda y: jnp.asarray(W).at[y].get(out_sharding=P("i")))
        return "reshard" in str(take(cut(np.arange(16) % 6, "i")))


def test_rows_and_labels_are_taken_shard_by_shard(interpreted):
    def loss(x, table, y):
        rows = table.at[y].get(out_sharding=P("i", None))
        return jnp.take_along_axis(jax.nn.log_softmax(x + rows), y[:, None], 1).mean()

    table, y = noise((6, 6)), np.arange(16) % 6
    with jax.set_mesh(LINE):
        arguments = cut(X, "i"), table, cut(y, "i")
        both = jax.value_and_grad(loss)
        actual, gathered = run(jw.fuse(both), *arguments)
        assert_alike(actual, jax.jit(both)(*arguments))
        assert "gather" not in str(jw.explain(both)(*arguments)) or indexes_whole_arrays()
        assert "scatter" not in str(jw.explain(both)(*arguments))
    assert not gathered


def test_a_sum_by_group_across_shards_is_left_to_xla(interpreted):
    def sums(x, keys):
        return jnp.zeros((3, 6)).at[keys].add(x / x.sum(), out_sharding=P())

    with jax.set_mesh(LINE):
        arguments = cut(X + 3, "i"), cut(np.arange(16) % 3, "i")
        assert_alike(jw.fuse(sums)(*arguments), jax.jit(sums)(*arguments))
        explained = str(jw.explain(sums)(*arguments))
    assert "scatter-add: a change of sharding" in explained or indexes_whole_arrays()


ALONG_AN_AXIS = {
    "sort": jnp.sort,
    "cumsum": jnp.cumsum,
    "cummax": jax.lax.cummax,
    "top_k": lambda x, axis: jax.lax.top_k(x, 4, axis=axis)[0],
    "reduce_window": lambda x, axis: jax.lax.reduce_window(
        x, 0.0, jax.lax.add, (3, 1) if axis == 0 else (1, 3), (1, 1), "SAME"
    ),
}


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", ALONG_AN_AXIS)
def test_orders_and_running_sums_along_whole_and_sharded_axes(interpreted, name, axis):
    def function(x):
        return ALONG_AN_AXIS[name](x - x.mean(), axis)

    with jax.set_mesh(LINE):
        try:
            expected = jax.jit(function)(cut(X, "i"))
        except Exception as refusal:
            with pytest.raises(type(refusal)):
                jw.fuse(function)(cut(X, "i"))
            return
        assert_alike(jw.fuse(function)(cut(X, "i")), expected)
        assert (
            axis == 0 or name not in str(jw.explain(function)(cut(X, "i"))).partition("In XLA")[2]
        )


def test_sharded_random_numbers_and_loops(interpreted):
    def function(x, key):
        x += jax.random.uniform(key, x.shape, out_sharding=P("i"))
        return jax.lax.fori_loop(0, 3, lambda _, x: x - x.max(0) / 2, x)

    with jax.set_mesh(LINE):
        arguments = cut(X, "i"), jax.random.key(0)
        assert_alike(jw.fuse(function)(*arguments), jax.jit(function)(*arguments))
        with jw.options(fallback="warn"):
            assert_alike(jw.fuse(function)(*arguments), jax.jit(function)(*arguments))


REWRITTEN = {
    "argmax": lambda x: jnp.argmax(x, 1) + x.sum(1),
    "mask": lambda x: (x * (x > 0)).sum(1),
    "random": lambda x: (x + jax.random.normal(jax.random.key(0), x.shape)).sum(1),
}


@pytest.mark.parametrize("name", REWRITTEN)
def test_equations_are_rewritten_under_their_own_mesh(interpreted, name):
    def function(x):
        return jax.sharding.auto_axes(REWRITTEN[name], out_sharding=P("i"))(x)

    with jax.set_mesh(LINE), jax.enable_x64(name == "argmax"):
        assert_alike(jw.fuse(function)(cut(X, "i")), jax.jit(function)(cut(X, "i")))


def test_layers_transforms_and_solves_run_shard_by_shard(interpreted):
    def function(x):
        y = jax.lax.conv(x[:, None], noise((2, 1, 3)), (1,), "SAME")
        y = abs(jnp.fft.rfft(y))
        # Some releases cannot mask a sharded factor, as `cholesky` itself does.
        factors = jax.lax.linalg.cholesky_p.bind(y @ y.mT + jnp.eye(2))
        return jax.scipy.linalg.solve_triangular(factors, y, lower=True)

    with jax.set_mesh(LINE):
        ours, gathered = run(jw.fuse(function), cut(X, "i"))
    assert_alike(ours, function(X))  # Under `jit`, XLA's FFT refuses a convolution's layout.
    assert gathered == [] and len(interpreted) == 4
