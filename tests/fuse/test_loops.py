"""Loops, branches and solvers run inside one callback, with the work before and after them."""

import jax
import jax.numpy as jnp
import pytest
from jax import lax
from jax.scipy.sparse.linalg import bicgstab, cg

import jaxwgpu as jw
from jaxwgpu.frontend.regions import steps
from jaxwgpu.ir.flow import Repeat, flows
from jaxwgpu.schedule.target import Target
from tests.fuse.problems import squared_distances
from tests.support import (
    assert_equal,
    assert_same_trees,
    counted,
    interpret_plans,
    noise,
    record_plans,
    watch_plans,
)

X, W = noise((7, 5)), noise((5, 5), seed=1) / 3


def recurrent(x, w, **how):
    def step(state, row):
        state = jnp.tanh(state @ w + row)
        return state, (state.sum(), state > 0, row[:3].astype("float16"))

    return lax.scan(step, x.mean(0), 2 * x, **how)


def swapping(x, w):
    def step(pair, _):
        return (pair[1], pair[0] @ w, pair[2]), pair[0]

    return lax.scan(step, (x, jnp.ones_like(x), jnp.float32(3)), length=3)


def nested(x, w):
    def outer(state, row):
        state, sums = lax.scan(lambda s, r: (jnp.tanh(s @ w + r * row), s.sum()), state, x)
        return state, sums

    return lax.scan(outer, x[0], x[:3])


def until_small(x, w):
    def step(state):
        return state[0] + 1, jnp.tanh(state[1] @ w) / 2

    return lax.while_loop(lambda state: abs(state[1]).max() > 0.01, step, (0, x))


def branches(x, w):
    arms = [lambda y: y @ w, lambda y: jnp.zeros_like(y), lambda y: jax.nn.softmax(y) + x]

    def step(y, k):
        return lax.switch(k + (y.sum() > 0), arms, y), None

    return lax.scan(step, x, jnp.arange(-1, 4))[0]


def solved(solver):
    def solve(x, w):
        kernel = jnp.exp(-squared_distances(x @ w, x @ w))
        return solver(lambda v: kernel @ v + 2 * v, x[:, 0], tol=1e-6, maxiter=30)[0]

    return solve


def root(x, w):
    def excess(y):
        return y - jnp.tanh(y @ w / 2 + x[0])

    def solve(f, y):
        return lax.fori_loop(0, 30, lambda _, y: y - f(y), y)

    def by_steps(f, b):
        return solve(lambda y: f(y) - b, b)

    def solve_linear(f, b):
        return lax.custom_linear_solve(f, b, by_steps, by_steps)

    return lax.custom_root(excess, jnp.zeros(5), solve, solve_linear)


DIFFERENTIABLE = {
    "scan": recurrent,
    "reversed": lambda x, w: recurrent(x, w, reverse=True),
    "one step": lambda x, w: recurrent(x[:1], w),
    "no steps": lambda x, w: (recurrent(x[:0], w)[1][0].sum(), x @ w),
    "carries that swap": swapping,
    "nested": nested,
    "under vmap": lambda x, w: jax.vmap(lambda s: recurrent(x * s, w))(w[0]),
    "checkpointed": jax.checkpoint(recurrent),
    "fori_loop": lambda x, w: lax.fori_loop(1, 6, lambda k, y: jnp.sin(y @ w + x[k]), x),
    "no reduction inside": lambda x, w: lax.fori_loop(0, 70, lambda _, y: jnp.cos(y), x @ w).sum(),
    "cond": lambda x, w: lax.cond(x.sum() > 0, lambda: x @ w, lambda: x - x.max()).sum(0),
    "switch in a scan": branches,
    "cg": solved(cg),
    "bicgstab": solved(bicgstab),
    "custom_root": root,
}
WHILES = {
    "while": until_small,
    "while, never entered": lambda x, w: until_small(0 * x, w),
    "while under vmap": lambda x, w: jax.vmap(until_small, (0, None))(
        x * 3.0 ** -(x[:, :1] ** 2), w
    ),
    "while in a scan": lambda x, w: lax.scan(
        lambda y, row: (y + until_small(row + y, w)[0], y), x[0], x
    ),
    "while in a while": lambda x, w: lax.while_loop(
        lambda s: s[0] < 9, lambda s: (s[0] + until_small(s[1], w)[0], s[1] / 2), (0, x)
    ),
    "fori_loop to a computed end": lambda x, w: lax.fori_loop(
        0, x[0].argmax() + 2, lambda _, y: y @ w, x
    ),
}


def loss_of(function):
    def loss(*args):
        reals = (y for y in jax.tree.leaves(function(*args)) if y.dtype == "float32")
        return sum((y * noise(y.shape)).sum() for y in reals)

    return loss


@pytest.fixture
def real_branches(monkeypatch):
    monkeypatch.setattr(steps, "SMALL_BRANCH", 0)


@pytest.mark.once
@pytest.mark.parametrize("name", DIFFERENTIABLE | WHILES)
def test_values_and_gradients_take_one_callback(ran, real_branches, name):
    function = (DIFFERENTIABLE | WHILES)[name]
    assert_same_trees(jw.fuse(function)(X, W), jax.jit(function)(X, W), terms=1)
    if name in DIFFERENTIABLE:
        expected = jax.jit(jax.grad(loss := loss_of(function), (0, 1)))(X, W)
        assert_same_trees(jw.fuse(jax.grad(loss, (0, 1)))(X, W), expected, 3e-5)
        assert_same_trees(jax.jit(jax.grad(jw.fuse(loss), (0, 1)))(X, W), expected, 3e-5)
    assert len(ran) == (3 if name in DIFFERENTIABLE else 1)


@pytest.mark.parametrize("name", ["reversed", "nested", "switch in a scan", "while in a scan"])
def test_on_the_device(real_branches, name):
    function = (DIFFERENTIABLE | WHILES)[name]
    actual, profile = counted(jw.fuse(function), X, W)
    assert_same_trees(actual, jax.jit(function)(X, W), terms=1)
    assert (profile.callbacks, profile.bytes_uploaded) == (1, X.nbytes + W.nbytes)


def test_a_while_takes_exactly_its_steps_but_looks_seldom():
    @jw.fuse
    def count_to(x, end):
        return lax.while_loop(lambda y: y.sum() < end, lambda y: y + 1, x)

    for steps_taken in (0, 1, 2, 7, 1000):
        actual, profile = counted(count_to, jnp.zeros(2, int), 2 * steps_taken)
        assert_equal(actual, [steps_taken] * 2)
    assert profile.bytes_downloaded < 4 * 1000 / 10


def by_rows(x, y):
    return lax.map(lambda row: jnp.exp(-((row - y) ** 2).sum(1)).sum(), x)


def row_by_row(x, y):
    def step(k, state):
        d = ((x[k] - y) ** 2).sum(1)
        nearest, total, peak, counts = state
        return (
            nearest.at[k].set(d.min()),
            total + d + 1,
            jnp.maximum(peak, lax.stop_gradient(d[0])),
            counts.at[k % 3].add(d[1]),
        )

    return lax.fori_loop(0, len(x), step, (jnp.zeros(len(x)), jnp.ones(len(y)), 0.0, jnp.ones(3)))


def in_blocks(x, y):
    def step(k, out):
        block = lax.dynamic_slice_in_dim(x, 4 * k, 4)
        return lax.dynamic_update_slice_in_dim(out, squared_distances(block, y).min(1), 4 * k, 0)

    return lax.fori_loop(0, len(x) // 4, step, jnp.zeros(len(x)))


def iterated(x, y):
    cost = squared_distances(x, y)

    def step(g, _):
        f = -jax.nn.logsumexp(g - cost, 1)
        return -jax.nn.logsumexp(f[:, None] - cost, 0), f.mean()

    return lax.scan(step, jnp.zeros(len(y)), length=3)


def filtered(x, y):
    def step(state, row):
        return jnp.exp(-((row + state - y) ** 2).sum(1)).mean(), state

    return lax.scan(step, 0.0, x)


def moving(x, y):
    def step(x, _):
        return x + jax.nn.softmax(-squared_distances(x, y)) @ y / 2, None

    return lax.scan(lambda x, _: (lax.scan(step, x, length=2)[0], None), x, length=2)[0]


def branching(x, y):
    cost = squared_distances(x, y)
    return lax.cond(x.sum() > 0, lambda: jnp.exp(-cost).sum(1), lambda: jnp.sin(cost).mean(1))


def ridge(x, y):
    kernel = jnp.exp(-squared_distances(x, x))
    return cg(lambda v: kernel @ v + 3 * v, x[:, 0] + y.mean(), tol=1e-6)[0]


def in_place(x, y):
    def step(k, x):
        return x.at[k].set(jax.nn.softmax(y @ x[k]) @ y)

    return lax.fori_loop(0, len(x), step, x)


INDEPENDENT = [by_rows, row_by_row, in_blocks]


@pytest.mark.once
@pytest.mark.parametrize("function", [*INDEPENDENT, iterated, filtered, moving, branching, ridge])
@pytest.mark.parametrize("is_inside", [True, False])
def test_gradients_of_loops_over_pairs_take_linear_memory(monkeypatch, function, is_inside):
    def transformed(wrap):
        def loss(x, y):
            return sum(jnp.log1p(z * z).sum() for z in jax.tree.leaves(function(x, y)))

        return wrap(jax.grad(loss, (0, 1))) if is_inside else jax.jit(jax.grad(wrap(loss), (0, 1)))

    interpret_plans(monkeypatch, Target(scratch_bytes=2**12))
    x, y = noise((120, 2)), noise((110, 2), seed=1)
    assert_same_trees(transformed(jw.fuse)(x, y), transformed(jax.jit)(x, y), 1e-4)

    plans, points = record_plans(monkeypatch), jax.ShapeDtypeStruct((2**16, 2), "float32")
    transformed(jw.fuse).lower(points, points)
    (plan,) = plans
    assert plan.nbytes < 2**27
    assert function not in INDEPENDENT or not any(flows(plan.steps))


def from_the_row_before(x, y):
    return lax.fori_loop(1, len(x), lambda k, x: x.at[k].set(jnp.tanh(y @ x[k - 1])), x)


@pytest.mark.once
@pytest.mark.parametrize("function", [in_place, from_the_row_before])
def test_a_loop_that_updates_rows_in_place_is_kept_only_if_they_meet(ran, function):
    assert_same_trees(jw.fuse(function)(X, W), jax.jit(function)(X, W))
    assert any(flows(ran[0].steps)) == (function is from_the_row_before)


@pytest.mark.once
def test_a_plan_does_not_grow_with_its_steps(monkeypatch):
    plans = record_plans(monkeypatch)
    for length in (100, 10**9):
        jw.fuse(lambda x, n=length: lax.fori_loop(0, n, lambda _, y: y @ W, x)).lower(X)
    assert (plans[0].buffers, plans[0].kernels) == (plans[1].buffers, plans[1].kernels)


@pytest.mark.once
def test_what_every_step_would_repeat_runs_once(ran):
    def repeating(x, w):
        return lax.fori_loop(0, 9, lambda _, y: jnp.tanh(y @ (w.T @ w)), x)

    assert_same_trees(jw.fuse(repeating)(X, W), jax.jit(repeating)(X, W))
    (loop,) = flows(ran[0].steps)
    assert isinstance(loop, Repeat)
    assert not any(ran[0].inputs[1] in step.kernel.reads for step in loop.steps)


def smoothed(rows, scales, **how):
    def step(state, row):
        state = state / 2 + (row[0] * row[1]).mean(0)
        return state, state.sum()

    return lax.scan(step, jnp.zeros(rows.shape[2]), (rows, scales), **how)


@pytest.mark.parametrize("reverse", [False, True])
def test_stacks_larger_than_the_memory_limit_are_fed_to_the_loop(monkeypatch, reverse):
    plans, stacks = watch_plans(monkeypatch), (noise((301, 40, 33)), noise((301, 33), "int8"))
    with jw.options(memory_limit="1MiB"):
        actual, profile = counted(jw.fuse(lambda *x: smoothed(*x, reverse=reverse)), *stacks)
    assert_same_trees(actual, smoothed(*stacks, reverse=reverse))
    assert (profile.callbacks, profile.bytes_uploaded) == (1, sum(x.nbytes for x in stacks))
    assert plans[0].nbytes < 2**18


def test_a_loop_over_an_array_larger_than_the_memory_limit_is_streamed(real_branches):
    def powered(x, scales):
        def step(v, scale):
            v = lax.while_loop(lambda v: abs(v).max() > 1, lambda v: v / 9, x @ v @ x * scale)
            return lax.cond(v[0] > 0, lambda: v - v.mean(), lambda: v), v.sum()

        return lax.scan(step, x[0], scales)

    arguments = noise((90_000, 4)), noise(3)
    with jw.options(memory_limit="1MiB"):
        actual, profile = counted(jw.fuse(powered), *arguments)
        assert "streamed" in str(jw.explain(powered)(*arguments))
    assert_same_trees(actual, jax.jit(powered)(*arguments), 1e-4)
    assert profile.callbacks == 1


def with_a_factorisation(x, w):
    def step(q, _):
        return jnp.linalg.qr(x.T @ (x @ q))[0], None

    return lax.scan(step, w, length=6)[0]


def test_a_loop_that_holds_work_for_xla_uploads_what_its_steps_share_once():
    fused, x = jw.fuse(with_a_factorisation), noise((4000, 5))
    for own in (x, 2 * x[::-1] ** 2):
        actual, profile = counted(fused, own, W)
        assert_same_trees(actual, jax.jit(with_a_factorisation)(own, W), 1e-4)
        assert (profile.callbacks, profile.bytes_uploaded) == (6, x.nbytes + 6 * W.nbytes)
    found = jw.explain(with_a_factorisation)(x, W)
    assert (found.callbacks, found.bytes_uploaded) == (6, profile.bytes_uploaded)
    assert "scan: XLA takes its steps, for `qr`" in str(found)


@pytest.mark.parametrize(
    "function", [jw.prod, lambda x: jw.reduce(x, 0.0, lambda a, b: a + b - a * b, [0])]
)
def test_the_derivative_of_a_tree_takes_one_callback(function):
    x = 1 + noise(37) / 9
    actual, profile = counted(jax.jit(jax.grad(function)), x)
    with jw.options(backend="xla"):
        assert_same_trees(actual, jax.grad(function)(x))
    assert profile.callbacks == 1
