"""`fuse` in the place of `jax.jit`, `nnx.jit` and `eqx.filter_jit`."""

import gc
import inspect
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax.ad_checkpoint import checkpoint_name, print_saved_residuals
from jax.experimental import jet, sparse

import jaxwgpu as jw
from jaxwgpu.frontend import models
from jaxwgpu.frontend.array import GpuArray
from tests.support import assert_close, assert_same_trees, noise

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("ran")]
X, W = noise((6, 3)), noise((3, 3), seed=1)


def energy(x):
    return jnp.sin(x @ W).sum(1)


@pytest.mark.parametrize(
    "keywords",
    [
        lambda: {"keep_unused": True, "inline": True},
        lambda: {"in_shardings": None, "out_shardings": None},
        lambda: {"out_shardings": jnp.ones(1).sharding},
        lambda: {"compiler_options": {"xla_cpu_enable_fast_math": False}},
    ],
)
def test_the_keywords_of_jit(ran, keywords):
    actual, expected = (wrap(energy, **keywords())(X) for wrap in (jw.fuse, jax.jit))
    assert_same_trees(actual, expected)
    assert ran and actual.committed == expected.committed


def test_an_unknown_keyword_is_refused():
    with pytest.raises(TypeError, match="static_argnum"):
        jw.fuse(energy, static_argnum=0)


@pytest.mark.parametrize("outer", [lambda f: f, jax.vmap])
def test_fusing_afresh_traces_nothing_and_keeps_nothing_alive(outer):
    traces = []

    def function(x):
        traces.append(1)
        return x.sum()

    for _ in range(3):
        assert_close(outer(jw.fuse(function))(X).sum(), X.sum())
    reference = weakref.ref(function)
    del function
    gc.collect()
    assert len(traces) == 1 and reference() is None


def test_fusing_a_function_of_a_model_afresh_traces_nothing():
    traces, model = [], eqx.nn.MLP(3, 2, 4, 1, key=jax.random.key(0))

    def function(model, x):
        traces.append(1)
        return model(x).sum()

    for _ in range(3):
        assert_close(jw.fuse(function)(model, X[0]), model(X[0]).sum())
    assert len(traces) == 1


def test_attributes():
    def function(x, scale=2):
        """Scales."""
        return x.sum() * scale

    function.colour = "red"
    fused = jw.fuse(function)
    assert (fused.__wrapped__, fused.__doc__, fused.colour) == (function, "Scales.", "red")
    assert inspect.signature(fused) == inspect.signature(function)
    assert jw.fuse(lambda x: x.sum(0)).eval_shape(X).shape == (3,)


POLICIES = jax.checkpoint_policies


@pytest.mark.parametrize(
    "policy",
    [None, POLICIES.dots_saveable, POLICIES.save_only_these_names("hidden")],
    ids=["nothing", "products", "a name"],
)
def test_a_checkpoint_policy_outside_is_honoured(ran, capsys, policy):
    def network(x, w):
        return jnp.sin(checkpoint_name(jnp.tanh(x @ w).sum(0), "hidden")).sum()

    def saved(wrap):
        print_saved_residuals(jax.checkpoint(wrap(network), policy=policy), X, W)
        return sorted(line.split()[0] for line in capsys.readouterr().out.splitlines())

    assert saved(jw.fuse) == saved(jax.jit)
    actual = jax.grad(jax.checkpoint(jw.fuse(network), policy=policy), (0, 1))(X, W)
    assert_same_trees(actual, jax.grad(network, (0, 1))(X, W))
    assert ran


def test_jet_and_sparsify_see_through_it():
    series = ((X, 2 * X, -X),)
    assert_same_trees(*(jet.jet(f, (jnp.asarray(X),), series) for f in (jw.fuse(energy), energy)))
    product = sparse.sparsify(jw.fuse(lambda m, w: (m @ w).sum(0)))
    assert_close(product(sparse.BCOO.fromdense(X), W), (X @ W).sum(0))


@pytest.fixture
def nnx():
    return pytest.importorskip("flax.nnx", exc_type=(ImportError, AttributeError))


def trained(nnx, wrap):
    rngs = nnx.Rngs(0)
    layers = nnx.Linear(3, 4, rngs=rngs), nnx.BatchNorm(4, rngs=rngs), nnx.Dropout(0.3, rngs=rngs)
    model = nnx.Sequential(*layers)
    optimiser = nnx.Optimizer(model, optax.sgd(0.1, 0.9), wrt=nnx.Param)

    @wrap
    def step(model, optimiser, x):
        loss, gradients = nnx.value_and_grad(lambda m: ((m(x) - 1) ** 2).mean())(model)
        optimiser.update(model, gradients)
        return loss

    losses = [step(model, optimiser, X) for _ in range(3)]
    state = nnx.state((model, optimiser), nnx.Not(nnx.RngKey))
    return losses, jax.tree.leaves(state)


@pytest.mark.parametrize("how", ["alone", "donated", "inside nnx.jit"])
def test_changes_to_nnx_objects_reach_the_caller(ran, nnx, how):
    wraps = {
        "alone": jw.fuse,
        "donated": jw.fuse(donate_argnums=(0, 1)),
        "inside nnx.jit": lambda f: nnx.jit(jw.fuse(f)),
    }
    assert_same_trees(trained(nnx, wraps[how]), trained(nnx, nnx.jit), terms=1)
    assert len(ran) == 3


def test_an_nnx_model_under_plain_transformations(nnx):
    model, apply = nnx.Linear(3, 2, rngs=nnx.Rngs(0)), jw.fuse(lambda model, x: model(x).sum())
    assert_close(jax.jit(lambda x: apply(model, x))(X), model(X).sum())
    assert_close(jax.grad(apply)(model, X).bias[...], np.full(2, 6.0))
    assert jw.explain(apply)(model, X).callbacks == 1


def test_put_keeps_the_ties_in_an_nnx_model(nnx):
    layer = nnx.Linear(3, 3, rngs=nnx.Rngs(0))
    model = jw.put(nnx.Sequential(layer, jnp.tanh, layer))
    assert model.layers[0] is model.layers[2] is not layer
    assert isinstance(model.layers[0].kernel.get_value(), GpuArray)


def test_an_equinox_model_trains(ran):
    def make(key):
        return eqx.nn.Sequential([eqx.nn.MLP(3, 2, 4, 1, key=key), eqx.nn.Dropout(0.2)])

    def step(model, x, key, name):
        def loss(model):
            return (jax.vmap(lambda x: model(x, key=key))(x) ** 2).mean()

        changes = jax.tree.map(lambda g: -0.1 * g, eqx.filter_grad(loss)(model))
        return eqx.apply_updates(model, changes), name.upper()

    key, models = jax.random.key(0), []
    for wrap, put in [(jw.fuse, jw.put), (eqx.filter_jit, lambda x: x)]:
        model, fused = put(wrap(make)(key)), wrap(step)
        for _ in range(2):
            model, name = fused(model, X, key, "step")
        assert name == "STEP" and model[1].inference is False and model[1].p == 0.2
        models.append(eqx.filter(model, eqx.is_array))
    assert_same_trees(*models)
    assert ran


def test_each_static_leaf_has_a_trace_of_its_own():
    apply = jw.fuse(lambda tree: tree["f"](tree["x"]).sum())
    for function in (jnp.sin, jnp.cos):
        assert_close(apply({"f": function, "x": X}), function(X).sum())
        assert_close(jax.jit(lambda x, f=function: apply({"f": f, "x": x}))(X), function(X).sum())
    with pytest.raises(jw.Error, match="no hash"):
        apply({"f": set(), "x": X})


def test_later_edits_of_a_closed_over_array_do_not_show():
    c = np.full(3, 2, "f4")
    function = jw.fuse(lambda x: (x @ c, jax.lax.zeta(c, abs(x[0]) + 1), c))
    before = jax.tree.map(np.array, function(X))
    c[:] = 5
    assert_same_trees(function(X), before)
    assert_same_trees(function(jw.put(X)), before)


def test_a_masked_array_is_refused_even_after_a_plain_one():
    function = jw.fuse(energy)
    function(X)
    with pytest.raises(ValueError, match="masked"):
        function(np.ma.array(X, mask=X > 0))


def test_calls_that_are_not_direct_leave_no_routes():
    function = jw.fuse(lambda x, n: x * n, static_argnums=1)
    with jax.disable_jit():
        assert [function(np.float32(2), n) for n in range(3)] == [0, 2, 4]
    assert not function._routes.by_signature


def test_other_threads_keep_jit_while_nnx_is_given_fuse(monkeypatch):
    seen, nnx = [], SimpleNamespace()
    monkeypatch.setitem(sys.modules, "flax.nnx", nnx)
    with ThreadPoolExecutor(1) as other:
        nnx.jit = lambda f: seen.extend([jax.jit(f), other.submit(lambda: jax.jit(f)).result()])
        models.with_nnx_updates(energy, lambda _: "fused", {})
    assert seen[0] == "fused" and type(seen[1]) is type(jax.jit(energy))


def test_a_change_that_nnx_would_lose_is_refused(nnx):
    rngs = nnx.Rngs(0)
    teacher, step = nnx.Linear(3, 3, rngs=rngs), jw.fuse(lambda m, t: (m(X) - t(X)).sum())
    plain, noisy = nnx.Linear(3, 3, rngs=rngs), nnx.Dropout(0.5, rngs=rngs)
    assert_close(nnx.grad(lambda m: step(m, teacher))(plain).bias[...], np.full(3, 6.0))
    with pytest.raises(jw.Error, match="would be lost"):
        nnx.grad(lambda m: step(m, teacher))(noisy)


def test_nnx_changes_are_compiled_ahead_and_explained(nnx):
    def step(model, x):
        model.bias[...] += model(x).sum(0)

    model = nnx.Linear(3, 2, rngs=nnx.Rngs(0))
    assert [jw.explain(f)(model, X).callbacks for f in (step, jw.fuse(step))] == [1, 1]
    expected = model(X).sum(0)
    jw.fuse(step).lower(model, X).compile()(model, X)
    assert_close(model.bias[...], expected)


def test_a_model_that_is_made_inside_keeps_its_ties_and_settings(nnx):
    def tied():
        return nnx.Sequential(*[nnx.Linear(3, 3, rngs=nnx.Rngs(0))] * 2)

    for model in (jw.fuse(tied)(), nnx.jit(jw.fuse(tied))()):
        assert model.layers[0] is model.layers[1]
    dropout = jw.fuse(lambda: eqx.nn.Dropout(0.2))()
    assert dropout.inference is False and type(dropout.p) is float


def test_an_nnx_model_can_be_the_function(nnx):
    model = nnx.Linear(3, 2, rngs=nnx.Rngs(0))
    for function in (jw.fuse(model), jw.fuse(model.__call__)):
        function(X)
        model.kernel[...] *= 2
        assert_close(function(X), model(X))
        assert_close(function.lower(X).compile()(X), model(X))


def test_an_equinox_model_can_be_the_function():
    model = eqx.nn.Linear(3, 2, key=jax.random.key(0))
    assert_close(jw.fuse(eqx.filter_vmap(model))(X), jax.vmap(model)(X))
    slope = eqx.filter_grad(lambda model, n: model(X[n]).sum())
    assert_same_trees(jw.fuse(slope, static_argnums=1)(model, 2), slope(model, 2))
    assert_same_trees(*(jax.tree.leaves(slope(m, 0)) for m in (jw.fuse(model), model)))


def test_debug_nans_names_the_operation():
    with jax.debug_nans(True), pytest.raises(FloatingPointError, match="encountered in log"):
        jw.fuse(lambda x: jnp.log(x).sum())(X)


def test_the_bytes_of_a_result():
    assert bytes(jw.sum(np.ones((4, 2), "i4"), 0)) == np.array([4, 4], "i4").tobytes()
