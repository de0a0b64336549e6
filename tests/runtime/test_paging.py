"""Calls whose stored arrays do not all fit: they move out and back, and the rest runs whole."""

import os
import random
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.ir.flow import Feed, Spill
from jaxwgpu.runtime import planner
from jaxwgpu.runtime.diagnostics import buffer_bytes
from jaxwgpu.runtime.launch import Launcher
from jaxwgpu.schedule.chunk import waves_of
from tests.support import (
    DESKTOP,
    assert_equal,
    assert_same_trees,
    connection,
    counted,
    device,
    labels,
    noise,
    pretend,
    watch_plans,
)

KIB, LAYERS = 1024, 12
X = noise((512, 32))  # 64 KiB, as each layer's result is.
WEIGHTS = [noise((32, 32), seed=k) / 6 for k in range(LAYERS)]


def loss(weights, x):
    for w in weights:
        x = jnp.tanh(x @ w)
    return (x**2).mean()


def step(weights, x):
    value, gradients = jax.value_and_grad(loss)(weights, x)
    return jax.tree.map(lambda w, g: w - 0.1 * g, weights, gradients), value


def with_free_memory(monkeypatch, nbytes):
    """Give the device this much, which may be changed."""
    free = [nbytes]
    monkeypatch.setattr(planner, "LEAST_BYTES", 0)
    monkeypatch.setattr(device(), "room_beside", lambda operands: free[0] - operands)
    return free


@pytest.mark.parametrize(
    "wrap",
    [jw.fuse, lambda f: jw.fuse(f, donate_argnums=0), lambda f: jax.jit(jw.fuse(f))],
    ids=["kept", "donated", "under jit"],
)
def test_training_in_half_the_memory_has_the_same_bits(monkeypatch, wrap):
    def train():
        function, weights = wrap(lambda *x: step(*x)), jw.put(WEIGHTS)
        for _ in range(3):
            (weights, value), profile = counted(function, weights, X)
        explained = jw.explain(function)(weights, X)
        return jax.tree.map(np.array, (weights, value)), profile, explained

    expected, whole, roomy = train()
    with_free_memory(monkeypatch, roomy.device_bytes * 6 // 10)
    plans = watch_plans(monkeypatch)
    actual, paged, explained = train()
    jax.tree.map(assert_equal, actual, expected)
    assert paged.dispatches == whole.dispatches and not any(map(waves_of, plans))
    assert 0 < paged.bytes_downloaded - whole.bytes_downloaded < roomy.device_bytes * 2 // 3
    assert explained.bytes_uploaded == paged.bytes_uploaded
    assert explained.bytes_downloaded == paged.bytes_downloaded
    assert "paged, in" in str(explained) and "short of memory" in str(explained)


def test_an_array_is_downloaded_once_and_uploaded_only_for_a_use(monkeypatch):
    plans = watch_plans(monkeypatch)
    with jw.options(memory_limit=600 * KIB):
        assert_same_trees(jw.fuse(step)(WEIGHTS, X), step(WEIGHTS, X))
    (steps,) = (plan.steps for plan in plans)
    spilled = [step.buffer for step in steps if isinstance(step, Spill)]
    assert spilled and len(spilled) == len(set(spilled))
    for n, feed in enumerate(steps):
        if isinstance(feed, Feed):
            user = next(step for step in steps[n:] if not isinstance(step, Feed))
            assert feed.target in user.kernel.buffers


def test_the_limit_holds_while_it_runs(monkeypatch):
    with jw.options(memory_limit=600 * KIB):
        function = jw.fuse(step)
        jax.block_until_ready(function(WEIGHTS, X))
        device().run(lambda held: held.free_memory())
        before, seen, submit = buffer_bytes(), [], Launcher._submit
        monkeypatch.setattr(
            Launcher, "_submit", lambda *a, **k: seen.append(buffer_bytes()) or submit(*a, **k)
        )
        jax.block_until_ready(function(WEIGHTS, X))
    stages = sum(x.size for x, _ in connection().pool.idle() if x.usage & 3)
    assert 300 * KIB < max(seen) - before - stages <= 600 * KIB


def test_a_state_larger_than_the_limit_lives_on_the_host():
    def decay(state, x):
        return [0.5 * a + (a * x).mean() for a in state]

    state = expected = [noise(X.shape, seed=k) for k in range(10)]
    with jw.options(memory_limit=300 * KIB):
        function = jw.fuse(decay, donate_argnums=0)
        for _ in range(3):
            (state, profile), expected = counted(function, state, X), decay(expected, X)
            # The state goes up twice and X once. Each piece, of 64 elements or more, adds its sums.
            assert profile.bytes_uploaded <= 21 * X.nbytes * (1 + 4 / 64)
    assert_same_trees(state, expected)


@pytest.mark.parametrize("place", [np.asarray, jw.put])
def test_one_array_past_a_binding_streams_alone(monkeypatch, place):
    def shifted_step(weights, x, large):
        return step(weights, x + large.mean(0))

    monkeypatch.setattr(device(), "target", replace(device().target, binding_bytes=512 * KIB))
    large = noise((8192, 32))
    actual, profile = counted(jw.fuse(shifted_step), *jw.put((WEIGHTS, X)), place(large))
    assert profile.bytes_downloaded < 4 * KIB
    assert profile.bytes_uploaded < 4 * KIB + large.nbytes * (place is np.asarray)
    assert_same_trees(actual, shifted_step(WEIGHTS, X, large))


@pytest.mark.parametrize("rows", [100, 40_000])
def test_a_table_of_a_quarter_of_the_limit_stays_on_the_gpu(rows):
    def looked_up(table, index):
        return (table[index] ** 2).sum(1)

    table, index = noise((1024, 16)), labels(rows, 0, 1024)
    with jw.options(memory_limit=4 * table.nbytes + 8 * KIB):
        assert "In XLA" not in str(jw.explain(looked_up)(jw.put(table), index))
        assert_same_trees(jw.fuse(looked_up)(table, index), looked_up(table, index))


def test_a_loop_that_does_not_fit_streams_only_what_uses_its_stacks(monkeypatch):
    def epoch(weights, xs):
        return jax.lax.scan(step, weights, xs)

    xs, plans = noise((3, *X.shape)), watch_plans(monkeypatch)
    with jw.options(memory_limit=900 * KIB):
        assert_same_trees(jw.fuse(epoch)(WEIGHTS, xs), epoch(WEIGHTS, xs))
    assert 0 < len(waves_of(plans[0])) <= 5 and len(plans[0].kernels) > 2 * LAYERS


def test_a_call_runs_whole_again_when_the_memory_is_back(monkeypatch):
    free, function = with_free_memory(monkeypatch, 700 * KIB), jw.fuse(lambda *x: step(*x))
    assert counted(function, WEIGHTS, X)[1].bytes_downloaded > X.nbytes
    free[0] = 2**30
    assert counted(function, WEIGHTS, X)[1].bytes_downloaded < X.nbytes


def test_a_call_that_xla_took_for_lack_of_memory_returns_to_the_gpu(monkeypatch):
    pretend(monkeypatch, DESKTOP, upload=1e9, download=1e9)
    monkeypatch.setattr("jaxwgpu.frontend.direct.dispatch.REVIEW_SECONDS", 0)
    free, function = with_free_memory(monkeypatch, 100 * 2**20), jw.fuse(lambda *x: step(*x))
    weights, x = jw.put(([noise((64, 64)) / 8] * LAYERS, noise((2**16, 64))))
    assert type(jax.tree.leaves(function(weights, x))[0]) is not type(x)
    free[0] = 2**30
    assert type(jax.tree.leaves(function(weights, x))[0]) is type(x)


def test_the_plan_that_will_run_is_priced_and_memory_is_blamed(monkeypatch):
    pretend(monkeypatch, DESKTOP, upload=1e9, download=1e9)
    weights = jw.put([jax.ShapeDtypeStruct((64, 64), "f4")] * LAYERS)
    x = jw.put(jax.ShapeDtypeStruct((2**16, 64), "f4"))
    assert jw.explain(step)(weights, x).callbacks == 1
    with jw.options(memory_limit="80MiB"):
        limited = jw.explain(step)(weights, x)
    with_free_memory(monkeypatch, 100 * 2**20)
    for found in (limited, jw.explain(lambda *x: step(*x))(weights, x)):
        assert found.callbacks == 0 and "runs in XLA: the GPU lacks memory" in str(found)


def random_layers(seed):
    """A function of arrays of one shape, with long lives, loops, branches and updates."""

    def function(state, x):
        rng = random.Random(seed)

        def layers(live, count, depth):
            live = list(live)
            for _ in range(count):
                a, b, inner = rng.choice(live), rng.choice(live), rng.getstate()
                kind = rng.choice(["rows", "columns", "rows", "join", *["flow"] * (depth < 2)])

                def body(a, b=b, inner=inner):
                    rng.setstate(inner)
                    return sum(layers([a, b], 3, depth + 1)[-2:]) / 2

                if kind == "join":
                    a = jnp.concatenate([a[40:] - a.mean(), b[:40]])
                elif kind != "flow":
                    a = jnp.sin(a + (a * b).mean(int(kind == "rows"), keepdims=True))
                else:
                    a = rng.choice(FLOWS)(body, a, b)
                live.append(a)
            return live

        live = layers([*state, x], 7, 0)
        return [state[0].at[3].set(live[-1][5]), live[-1] + live[-3], live[-2]], live[-4].sum()

    return function


def stacked(body, a, b):
    last, rows = jax.lax.scan(lambda a, k: (body(a) * k, a), a, b[0, :3])
    return last + rows.mean(0)


FLOWS = [
    lambda body, a, b: jax.lax.fori_loop(0, 3, lambda _, a: body(a), a),
    lambda body, a, b: jax.lax.cond(b[0, 0] > 0, body, lambda a: a - a.mean(), a),
    lambda body, a, b: jax.lax.while_loop(
        lambda s: s[0] < 2, lambda s: (s[0] + 1, body(s[1])), (0, a)
    )[1],
    lambda body, a, b: sum(jax.lax.fori_loop(0, 7, lambda _, s: (s[1], s[1] - s[0]), (a, b))),
    stacked,
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_PROGRAMS", 6))))
def test_random_programs_under_random_limits(monkeypatch, seed):
    function, rng = random_layers(seed), random.Random(seed)
    x, *expected = (noise(X.shape, seed=k) for k in range(4))
    if seed % 4 == 3:
        monkeypatch.setattr(device(), "target", replace(device().target, binding_bytes=128 * KIB))
    with jw.options(memory_limit=rng.randrange(160, 700) * KIB):
        fused = [jw.fuse(function, donate_argnums=0), jw.fuse(function), jax.jit(jw.fuse(function))]
        state = rng.choice([jw.put, list])(expected)
        for _ in range(2):
            state, total = fused[seed % 3](state, x)
            expected, expected_total = jax.jit(function)(expected, x)
            assert_same_trees(state, expected, 1e-4)
            assert_same_trees(total, expected_total, 1e-5, terms=X.size)
