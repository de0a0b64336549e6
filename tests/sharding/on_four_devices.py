"""Sharded arrays and `shard_map`. `test_processes.py` runs this file with four host devices.

Tests that take `interpreted` check how calls are cut up, so NumPy interprets their kernels.
"""

import functools
import inspect
import os
import random
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import jaxwgpu as jw
from jaxwgpu.frontend import lowering
from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import runs_as
from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.tensors import apply
from tests.support import (
    INF,
    NAN,
    ROOT,
    assert_close,
    assert_equal,
    counted,
    f32,
    in_float64,
    in_jax,
    interpret_plans,
    noise,
)
from tests.test_examples import check_page

LINE, SQUARE = jax.make_mesh((4,), ("i",)), jax.make_mesh((2, 2), ("i", "j"))
AUTOMATIC = jax.make_mesh((4,), ("i",), (AxisType.Auto,))
MIXED = jax.make_mesh((2, 2), ("i", "j"), (AxisType.Explicit, AxisType.Auto))
X, W = noise((16, 6)), noise(6, seed=1)
MASK = noise(X.shape, bool) & (np.arange(16) >= 4)[:, None]  # Nothing of the first shard counts.


@pytest.fixture
def interpreted(monkeypatch):
    return interpret_plans(monkeypatch)


def cut(x, *spec, mesh=LINE):
    return jax.device_put(x, NamedSharding(mesh, P(*spec)))


def run(function, *args):
    """The results, and the shapes that the compiled program gathers."""
    compiled = jax.jit(lambda *args: function(*args)).lower(*args).compile()
    gathered = re.findall(r"\[([\d,]*)\]\S* all-gather", compiled.as_text())
    return jax.block_until_ready(compiled(*args)), gathered


def assert_alike(ours, theirs):
    jax.tree.map(functools.partial(assert_close, rtol=1e-4, atol=1e-5), ours, theirs)


def types(tree):
    return [jax.typeof(x).str_short() for x in jax.tree.leaves(tree)]


def gradient(function):
    def total(*args):
        return sum(jnp.sin(y).sum() for y in jax.tree.leaves(function(*args)))

    return jax.grad(total, (0, 1))


@pytest.mark.parametrize(("name", "passes"), [("var", 1), ("softmax", 2)])
def test_a_sharded_axis_matches_float64_far_from_zero(name, passes):
    x = X + f32(2**20)
    (result, gathered), profile = counted(run, lambda x: getattr(jw, name)(x, 0), cut(x, "i"))
    assert_close(result, in_float64(name, x, 0), atol=0)
    assert types(result) == types(jax.jit(lambda x: in_jax(name)(x, 0))(cut(x, "i")))
    assert (gathered, profile.callbacks) == ([], 4 * passes)
    assert profile.bytes_uploaded < (passes + 1) * x.nbytes


def test_the_docs(capsys):
    check_page(ROOT / "docs" / "devices.md", capsys)


def everything(np_, nn, x, axis):
    """Each function that JAX has too, with the keywords that touch the merge."""
    plain = ["sum", "mean", "max", "min", "std", "any", "all", "argmax", "argmin"]
    skipping = ["nansum", "nanmean", "nanmax", "nanmin", "nanvar", "nanstd"]
    return {
        **{name: getattr(np_, name)(x, axis) for name in plain + skipping},
        "initial": np_.sum(x, axis, initial=2.0, where=MASK, keepdims=True),
        "masked max": np_.max(x, axis, initial=-9.0, where=MASK),
        "masked var": np_.var(x, axis, ddof=1, where=MASK),
        "integers": np_.sum(np_.add(x > 0, np.arange(6)), axis),
        "logsumexp": nn.logsumexp(x, axis, W, return_sign=True),
        "softmax": nn.softmax(x, axis, MASK),
        "log_softmax": nn.log_softmax(x, axis),
    }


def awkward():
    x = X.copy()
    x[13, 0] = x[6, 0] = NAN
    x[:4, 1], x[:, 2], x[9, 3] = -INF, -INF, INF
    x[:, 4] = [-1] * 5 + [-0.0] + [-1] * 4 + [0.0] * 6
    return x


@pytest.mark.parametrize(
    ("x", "axis", "mesh", "spec"),
    [(awkward(), 0, LINE, ("i",)), (X.round(1), None, SQUARE, ("j", "i"))],
    ids=["awkward values", "two axes"],
)
def test_every_function_exchanges_only_states(interpreted, x, axis, mesh, spec):
    sharded = cut(x, *spec, mesh=mesh)
    ours, gathered = run(lambda x: everything(jw, jw, x, axis), sharded)
    assert gathered == [] and interpreted
    theirs = jax.jit(lambda x: everything(jnp, jax.nn, x, axis))
    assert_alike(ours, theirs(x))
    assert types(ours) == [aval.str_short() for aval in theirs.trace(sharded).jaxpr.out_avals]


def test_an_axis_that_is_whole_needs_no_collective(interpreted):
    def calls(x):
        return jw.softmax(x, scale=W), jw.describe(x, 1), jw.add(W, x, alpha=2), jax.vmap(jw.var)(x)

    sharded = cut(X, "i", mesh=MIXED)
    assert "all-reduce" not in jax.jit(calls).lower(sharded).compile().as_text()
    results = jax.block_until_ready(calls(sharded))
    assert len(interpreted) == 4 * 4
    assert {jax.typeof(y).sharding.spec[0] for y in jax.tree.leaves(results)} == {"i"}
    assert_alike(results, jax.jit(calls)(X))


def test_a_product_does_not_overflow_within_a_shard(interpreted):
    x = f32([[2.0**100, 0], [2.0**100, 1]] * 2 + [[2.0**-100, 1], [-(2.0**-99), 1]] * 2)
    result, gathered = run(lambda x: jw.prod(x, 0), cut(x, "i"))
    assert_equal(result, [4, 0])
    assert set(gathered) == {"4,1,2"} and len(interpreted) == 4


def test_means_and_spreads_stay_in_range_across_shards(interpreted):
    x = f32([[1.7e9, 2.0**126, 1e19, 3e38, -0.0], [1.7e9, 2.0**126, -1e19, -3e38, -0.0]]).repeat(
        50, 0
    )
    stats, _ = run(lambda x: jw.describe(x, 0), cut(x, "i"))
    means, _ = run(lambda x: [jw.mean(x, 0), jw.nanmean(x, 0)], cut(x, "i"))
    for mean in (stats.mean, *means):
        assert_equal(mean[:2], x[0, :2])
    assert_close(stats.std, [0, 0, 1e19, 3e38, 0])
    assert_close(stats.var, [0, 0, 1e38, INF, 0])
    assert not np.signbit(run(jw.sum, cut(x[:4, 4], "i"))[0]) and interpreted


def test_a_new_reducer_is_merged_by_its_own_rule_or_refused(interpreted, monkeypatch):
    def function_of(plain, **finish):
        reducer = Reducer(
            "new", lambda _: [0], lambda x: [x * x], lambda a, b: [a[0] + b[0]], **finish
        )
        operation = Operation(
            "new", runs_as(reducer)(lambda x, axes: [plain((x * x).sum(axes, keepdims=True))])
        )
        return lambda x: operation(x, like=jax.typeof(x.sum(0)), axes=(0,))

    assert_close(run(function_of(jnp.positive), cut(X, "i"))[0], (X * X).sum(0))
    assert len(interpreted) == 4
    root = function_of(jnp.log, finish=lambda state, _: [apply("log", state[0])])
    with pytest.raises(jw.Error, match="cannot merge `new` across shards"):
        run(root, cut(X, "i"))
    monkeypatch.setattr("jaxwgpu.frontend.options._warned", set())
    with jw.options(fallback="warn"), pytest.warns(jw.FallbackWarning):
        assert_close(run(root, cut(X, "i"))[0], np.log((X * X).sum(0)))


def soft_sum(x, axis):
    return jw.reduce(x, 0.5, lambda a, b: jnp.logaddexp(2 * a, 2 * b) / 2, [axis])


def test_trees_of_derivatives_gather_only_each_shards_result(interpreted):
    def function(x, w):
        return soft_sum(x * w, 0), jw.prod(x, 0)

    with jax.set_mesh(LINE):
        ours, gathered = run(gradient(function), cut(X[:8], "i"), W)
    assert all(np.prod([int(n) for n in shape.split(",")]) == 4 * 6 for shape in gathered)

    def plain(x, w):
        return jnp.logaddexp(jax.nn.logsumexp(2 * x * w, 0), 1) / 2, x.prod(0)

    assert_alike(ours, jax.jit(gradient(plain))(X[:8], W))


def statistics(np_, nn):
    return lambda x, w: (np_.var(x * w, 0), nn.softmax(x, 0), np_.max(np_.add(x, w)))


@pytest.mark.parametrize(
    "transform",
    [gradient, lambda f: gradient(lambda x, w: jax.jvp(f, (x, w), (x, w))[1])],
    ids=["first order", "second order"],
)
def test_derivatives_exchange_only_states(interpreted, transform):
    with jax.set_mesh(SQUARE):
        ours, gathered = run(transform(statistics(jw, jw)), cut(X, "i", "j", mesh=SQUARE), W)
    assert_alike(ours, jax.jit(transform(statistics(jnp, jax.nn)))(X, W))
    assert not {"16,6", "16,3", "8,6"} & set(gathered)
    assert types(ours) == ["float32[16@i,6@j]", "float32[6]"] and interpreted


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


@pytest.mark.skipif(
    "out_sharding" not in inspect.signature(jnp.sum).parameters, reason="this JAX lacks it"
)
def test_out_sharding(interpreted):
    with jax.set_mesh(LINE):
        result = jw.sum(cut(X[:, :4], "i"), 0, out_sharding=P("i"))
    assert_close(result, in_float64("sum", X[:, :4], 0))
    assert types(result) == ["float32[4@i]"] and interpreted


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


def test_xla_merges_the_same_states_when_it_stands_in(monkeypatch):
    def refuse(*_):
        raise jw.errors.UnsupportedError("There is no adapter.")

    def calls(x):
        return jw.var(x + 1000, 0, where=MASK), jw.prod(x, 0), jw.argmax(x), jw.logsumexp(x)

    monkeypatch.setattr(lowering, "_compile", refuse)
    monkeypatch.setattr("jaxwgpu.frontend.options._warned", set())
    with jw.options(fallback="warn"), pytest.warns(jw.FallbackWarning):
        ours, _ = run(calls, cut(X, "i", "j", mesh=SQUARE))
    with jw.options(backend="xla"):
        assert_alike(ours, jax.jit(calls)(X))


def mapped(function):
    return jax.shard_map(function, mesh=LINE, in_specs=(P("i"), P()), out_specs=P())


@pytest.mark.parametrize(
    "function",
    [
        mapped(lambda x, w: jnp.sum(x)),
        mapped(lambda x, w: jw.sum(x)),
        mapped(lambda x, w: jw.var(w, scale=x[0])),
        mapped(lambda x, w: jw.softmax(w, where=x[0] > 0)),
        mapped(lambda x, w: jw.add(w, x)),
        mapped(lambda x, w: jw.argmax(x)),
        mapped(lambda x, w: jw.describe(x).min),
        mapped(lambda x, w: soft_sum(x, 0)),
        mapped(jw.fuse(lambda x, w: (x * w).sum())),
        jw.fuse(mapped(lambda x, w: (x * w).sum())),
        mapped(jw.fuse(lambda x, w: x @ w)),
    ],
)
def test_a_missing_psum_is_refused(function):
    with pytest.raises(ValueError, match="require replication which can't be statically inferred"):
        jax.jit(function).trace(cut(X, "i"), W)


def test_functions_under_shard_map(interpreted):
    def local(x, w):
        y = jw.softmax(jw.add(x, w), scale=w)
        return jax.lax.psum((jw.var(y, 0, ddof=1), jw.sum(x, 0, initial=1.0), soft_sum(y, 0)), "i")

    with jax.set_mesh(LINE):
        ours, _ = run(gradient(mapped(local)), cut(X[:8], "i"), W)
        assert interpreted
        with jw.options(backend="xla"):
            assert_alike(ours, run(gradient(mapped(local)), cut(X[:8], "i"), W)[0])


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


def test_explicit_axes_inside_a_map_over_others(interpreted):
    function = jax.shard_map(
        lambda x: jw.var(x, 1), in_specs=P("i"), out_specs=P("i"), axis_names={"i"}
    )
    with jax.set_mesh(SQUARE):
        x = cut(X, "i", "j", mesh=SQUARE)
        assert_close(run(function, x)[0], in_float64("var", X, 1))
        assert jw.explain(function)(x).bytes_uploaded == X.nbytes


@pytest.mark.parametrize(("mesh", "copies"), [(LINE, 1), (AUTOMATIC, 4)])
def test_explain_counts_what_every_device_does(mesh, copies):
    x = cut(X, "i", mesh=mesh)
    result, profile = counted(jw.var, x, 0)
    found = jw.explain(lambda x: jw.var(x, 0))(x)
    assert_close(result, in_float64("var", X, 0))
    assert found.callbacks == profile.callbacks == 4
    assert found.bytes_uploaded == profile.bytes_uploaded == copies * X.nbytes
    assert found.bytes_downloaded == profile.bytes_downloaded


def test_put_gathers_a_sharded_array():
    kept = jw.put(cut(X, "i"))
    assert len(kept.devices()) == 1
    assert_equal(kept, X)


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
        assert "gather" not in str(jw.explain(both)(*arguments))
        assert "scatter" not in str(jw.explain(both)(*arguments))
    assert not gathered


def test_a_sum_by_group_across_shards_is_left_to_xla(interpreted):
    def sums(x, keys):
        return jnp.zeros((3, 6)).at[keys].add(x / x.sum(), out_sharding=P())

    with jax.set_mesh(LINE):
        arguments = cut(X + 3, "i"), cut(np.arange(16) % 3, "i")
        assert_alike(jw.fuse(sums)(*arguments), jax.jit(sums)(*arguments))
        assert "scatter-add: a change of sharding" in str(jw.explain(sums)(*arguments))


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
