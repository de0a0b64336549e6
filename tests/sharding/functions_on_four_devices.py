"""Named functions on sharded arrays. `test_processes.py` runs this."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P

import jaxwgpu as jw
from jaxwgpu.frontend import lowering
from jaxwgpu.frontend.primitive import Operation
from jaxwgpu.frontend.runs_as import runs_as
from jaxwgpu.ir.reducer import Reducer
from jaxwgpu.ir.tensors import apply
from tests.sharding.meshes import (
    AUTOMATIC,
    LINE,
    MASK,
    MIXED,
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
    INF,
    NAN,
    ROOT,
    assert_close,
    assert_equal,
    counted,
    f32,
    in_float64,
    in_jax,
)
from tests.test_examples import check_page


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


@pytest.mark.skipif(
    "out_sharding" not in inspect.signature(jnp.sum).parameters, reason="this JAX lacks it"
)
def test_out_sharding(interpreted):
    with jax.set_mesh(LINE):
        result = jw.sum(cut(X[:, :4], "i"), 0, out_sharding=P("i"))
    assert_close(result, in_float64("sum", X[:, :4], 0))
    assert types(result) == ["float32[4@i]"] and interpreted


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
