"""A step that a Python loop calls moves only its batch and its result."""

import copy
import dataclasses
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jaxwgpu as jw
from jaxwgpu.runtime import native
from jaxwgpu.runtime.diagnostics import buffer_bytes
from tests.support import (
    DESKTOP,
    assert_close,
    assert_equal,
    assert_same_trees,
    connection,
    counted,
    in_xla,
    noise,
    pretend,
    spy,
)

MODEL, OPTIMISER = nn.Sequential([nn.Dense(8), jnp.tanh, nn.Dense(1)]), optax.adam(0.01)
BATCH = noise((16, 5))
either_way = pytest.mark.parametrize("donated", [(), (0,)], ids=["kept", "donated"])


def train(state, batch):
    weights, moments, key = state
    key, used = jax.random.split(key)

    def loss(weights):
        return ((MODEL.apply(weights, batch) - jax.random.uniform(used, (16, 1))) ** 2).mean()

    value, gradients = jax.value_and_grad(loss)(weights)
    updates, moments = OPTIMISER.update(gradients, moments)
    return (optax.apply_updates(weights, updates), moments, key), value


def first_state():
    weights = MODEL.init(jax.random.key(0), BATCH)
    return weights, OPTIMISER.init(weights), jax.random.key(1)


def traffic(found):
    return found.callbacks, found.bytes_uploaded, found.bytes_downloaded


@either_way
def test_a_steady_step_moves_its_batch_and_its_loss_and_makes_nothing(monkeypatch, donated):
    step, state, expected = jw.fuse(train, donate_argnums=donated), first_state(), first_state()
    for number in range(40):
        if number == 30:
            made = [
                spy(monkeypatch, connection().gpu, x)
                for x in ("_create_buffer", "create_bind_group")
            ]
        state, loss = step(state, BATCH)
        expected, wanted = jax.jit(train)(expected, BATCH)
        assert_close(float(loss), wanted, rtol=1e-4)
    assert made == [[], []]
    assert_same_trees(state[:2], expected[:2], 1e-4)
    state, _ = step(state, BATCH)
    explained = jw.explain(step)(state, BATCH)
    assert traffic(counted(step, state, BATCH)[1]) == traffic(explained) == (1, BATCH.nbytes, 4)


def test_the_first_steps_share_one_plan_and_one_trace():
    traces = []
    step, state = jw.fuse(lambda *x: traces.append(0) or train(*x)), first_state()
    state, _ = step(state, BATCH)
    with jw.profile() as profile:
        state, _ = step(step(state, BATCH)[0], BATCH)
    assert (len(traces), profile.pipelines_compiled) == (1, 0)


def test_a_call_returns_before_the_gpu_is_waited_for(monkeypatch):
    x = jw.softmax(jw.softmax(jw.put(BATCH))).block_until_ready()
    waits = spy(monkeypatch, native.Queue, "_wait")
    y = jw.softmax(x)
    assert not waits
    y.block_until_ready()
    assert len(waits) == 1


@either_way
def test_a_thousand_steps_leave_memory_flat(donated):
    step = jw.fuse(lambda x: (x / x.max() + 1, x.sum()), donate_argnums=donated)

    def footprint(x):
        for _ in range(500):
            x, _ = step(x)
        gc.collect()
        return x, np.array([buffer_bytes(), len(gc.get_objects())])

    x, before = footprint(jw.put(noise((40, 50))))
    grown_bytes, grown_objects = footprint(x)[1] - before
    assert grown_bytes < 2 * x.nbytes and grown_objects < 100


@pytest.mark.parametrize("make", [np.array, jnp.array, jw.put, lambda x: jw.add(x, 0 * x)])
def test_an_array_that_is_closed_over_is_uploaded_once(make):
    data = make(values := noise((500, 30)))
    function = jw.fuse(lambda w: jnp.tanh(data @ w).sum(0))
    with jw.profile() as profile:
        for seed, place in enumerate([np.asarray, np.asarray, jw.put, np.asarray]):
            w = noise(30, seed=seed)
            assert_close(function(place(w)), np.tanh(values @ w).sum(), atol=1e-4)
    assert jw.explain(function)(w).bytes_uploaded == w.nbytes
    assert profile.bytes_uploaded // values.nbytes == (make in (np.array, jnp.array))


@either_way
def test_a_leaf_that_comes_back_unchanged_is_uploaded_once(donated):
    def step(state):
        return jnp.tanh(state[0] @ state[1]), state[1]

    frozen = noise((70, 70))
    fused, expected = jw.fuse(step, donate_argnums=donated), (noise(70), frozen.copy())
    state = fused((noise(70), frozen))
    frozen[:] = 0
    for _ in range(2):
        state, profile = counted(fused, state)
        assert traffic(profile) == (1, 0, 0)
    assert_same_trees(state, step(step(step(expected))), 1e-3)


def test_a_later_edit_of_what_is_closed_over_does_not_show():
    data = noise((500, 30))
    function, expected = jw.fuse(lambda w: (data * w).sum()), data.sum()
    function(1.0)
    data[:] = 0
    with jw.options(memory_limit="1MiB"):
        jw.sum(noise(2**18))  # Which evicts it.
    assert_close(function(1.0), expected, atol=1e-3)


@either_way
def test_xla_may_work_between_regions(donated):
    def step(state):
        x, other = state
        spectrum = in_xla(x.sum(0))
        jax.debug.callback(lambda: effects.append(0))
        return (x * 0.5 + spectrum / jnp.abs(spectrum).max(), other * 2), spectrum[0]

    effects, expected = [], (noise((300, 16)), noise(5000))
    fused, state = jw.fuse(step, donate_argnums=donated), jw.put(expected)
    for _ in range(3):
        explained = jw.explain(fused)(state)
        (state, _), profile = counted(fused, state)
        assert traffic(profile) == traffic(explained)
        assert profile.bytes_uploaded + profile.bytes_downloaded < 400
        expected, _ = step(expected)
    jax.effects_barrier()
    assert len(effects) == 6
    assert_same_trees(state, expected)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * 2 + 1,
        lambda x: x.T,
        lambda x: jnp.roll(x, 1, 0) - x,
        lambda x: [x.at[3].set(0), x[:5], jnp.zeros_like(x), x.reshape(-1), x, 1.5],
        lambda x: x.astype("bfloat16"),
    ],
)
def test_arithmetic_follows_its_data(function):
    host = noise((100, 90))
    fused, expected = jw.fuse(function), jax.jit(function)(host)
    actual, profile = counted(fused, jw.put(host))
    assert (profile.callbacks, profile.bytes_uploaded) == (1, 0)
    assert_same_trees(actual, expected)
    assert counted(fused, host)[1].callbacks == 0


def test_the_cost_model_knows_where_arrays_are(monkeypatch):
    pretend(monkeypatch, DESKTOP)
    small, large = (jax.ShapeDtypeStruct((n,), "f4") for n in (1000, 2**24))

    def callbacks(function, x, **keywords):
        return jw.explain(jw.fuse(function, **keywords))(x).callbacks

    assert [callbacks(jnp.tanh, x) for x in (large, jw.put(large), jw.put(small))] == [0, 1, 0]
    assert callbacks(jnp.tanh, large, donate_argnums=0) == 1
    assert callbacks(lambda x: x.astype("i4"), jw.put(large)) == 0, "its result may be read"


def test_what_stays_in_xla_takes_any_array_and_gives_ordinary_ones(monkeypatch):
    result = jw.add(jw.put(BATCH), BATCH)
    pretend(monkeypatch, DESKTOP)
    function = jw.fuse(lambda x, axis, *, scale: x.sum(axis) * scale, static_argnums=1)
    for x in (result, jw.put(2 * BATCH), 2 * BATCH):
        for axis in (0, 1):
            actual, profile = counted(function, x, axis, scale=2)
            assert profile.callbacks == 0 and type(actual) is type(jnp.ones(1))
            assert_close(actual, 4 * BATCH.sum(axis), atol=1e-5)


def test_a_route_is_never_taken_for_other_statics_or_settings():
    @jw.fuse(static_argnames="how")
    def function(x, how):
        return (x * how * jnp.ones((), float)).sum()

    x = jw.put(np.ones(4, "i1"))
    assert [function(x, how) for how in (1, 2, 2.5, True)] == [4, 8, 10, 4]
    assert [function(x, how=how) for how in (3, 1)] == [12, 4]
    with jax.numpy_dtype_promotion("strict"), pytest.raises(ValueError, match="strict"):
        function(jw.put(np.ones(4, "i1")), np.float32(1))
    with jax.numpy_rank_promotion("raise"), pytest.raises(ValueError, match="rank_promotion"):
        jw.add(jw.put(BATCH), BATCH[0])
    with pytest.raises(ValueError, match="hashable"):
        function(x, [1])
    with jax.debug_nans(), pytest.raises(FloatingPointError):
        function(x, np.nan)


@jw.fuse
def total(x):
    return x.sum()


def test_it_is_still_like_a_jitted_function():
    @dataclasses.dataclass(frozen=True)
    class Model:
        scale: int

        @jw.fuse(static_argnums=0)
        def apply(self, x):
            return self.scale * x.sum()

    x = jw.put(np.ones(3, "f4"))
    assert (Model(2).apply(x), Model(3).apply(x), total.lower(x).compile()(x)) == (6, 9, 3)
    assert pickle.loads(pickle.dumps(total))(x) == copy.deepcopy(total)(x) == 3
    rebuild, parts = jw.fuse(lambda x, n: x.sum() * n, static_argnums=np.int64(1)).__reduce__()
    assert rebuild(*parts)(x, 2) == 6
    assert total.__name__ == "total" and total.eval_shape(x).shape == ()


@either_way
def test_threads_each_keep_their_own_state(donated):
    step = jw.fuse(lambda x, shared: (x + shared, x.max()), donate_argnums=donated)
    shared = jw.add(jw.put(np.ones(5000, "i4")), 0)

    def loop(start):
        x = np.full(5000, start, "i4")
        for count in range(30):
            x, most = step(x, shared)
            assert count % 7 or (most, shared[0]) == (start + count, 1)
        return x

    with ThreadPoolExecutor(6) as threads:
        for start, x in zip(range(0, 600, 100), threads.map(loop, range(0, 600, 100)), strict=True):
            assert_equal(x, np.full(5000, start + 30))


def test_old_results_move_to_the_host_under_a_memory_limit():
    with jw.options(memory_limit="1MiB"):
        step, kept = jw.fuse(lambda x: x + 1), [jw.put(np.zeros(2**15, "i4"))]
        held = []
        for _ in range(60):
            kept.append(step(kept[-1]))
            held.append(buffer_bytes())
        assert held[-1] - held[20] <= 2**18
        assert "on the host until" in kept[1]._repr_html_()
        assert [counted(jw.max, kept[1])[1].bytes_uploaded for _ in range(2)] == [2**17, 0]
    for number, x in enumerate(kept):
        assert_equal(x, np.full(2**15, number))
