"""`fuse` takes and gives what `jit` does, keeps effects in order, and follows the options."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import io_callback

import jaxwgpu as jw
from jaxwgpu.errors import ArgumentError, TooLargeError, UnsupportedError
from tests.support import (
    assert_close,
    assert_same_trees,
    counted,
    device,
    in_xla,
    noise,
)

X, W = noise((5, 6)), noise(6, seed=1)


def centre(x):
    return x - x.mean(-1, keepdims=True)


CALLS = {
    "pytrees": (lambda t: {"s": (t["a"] * t["b"][0]).sum(1), "n": None}, {"a": X, "b": [W, None]}),
    "a closure": (lambda x: (x * W + jnp.asarray(X)).max(0), X),
    "weak types": (lambda x, k: (x.sum(), k * 2, jnp.full(3, k).max() + k, 1.5), X, 2.0),
    "weak integers": (lambda x, k: (x.astype("int8").max() + k, jnp.sum(k)), X, 2),
    "operands as results": (lambda x, w: (x, x.sum(), w, x, x.sum(), x.T, W), X, W),
    "empty arrays": (lambda x, e: (x.sum() + e.sum(), e.sum(1), e.sum(0) + x.max()), X, X[:0]),
    "an empty slice": (lambda x: jnp.concatenate([centre(x)[:0], centre(x)]).sum(0) + 1, X),
    "no arguments": (lambda: jnp.arange(7.0).sum(),),
    "unused arguments": (lambda x, _: x.min(), X, W),
    "a constant's sum": (lambda x: jnp.ones_like(x).sum(0), X),
    "float0": (jax.grad(lambda x, k: (centre(x) ** 2 * k).sum(), (0, 1), allow_int=True), X, 3),
}


@pytest.mark.parametrize("name", CALLS)
def test_arguments_and_results(ran, name):
    function, *args = CALLS[name]
    assert_same_trees(jw.fuse(function)(*args), jax.jit(function)(*args))
    assert ran


@pytest.mark.parametrize("result", [None, (), {}, [None, 3]])
def test_results_that_take_no_work(ran, result):
    assert jw.fuse(lambda x: (x.sum(), result)[1])(X) == result
    assert not ran


def test_decorators_keywords_and_static_arguments(ran):
    @jw.fuse(static_argnums=1, static_argnames="name")
    def reduce(x, axis, *, name, scale=1.0):
        """Its own words."""
        return getattr(jnp, name)(x * scale, axis)

    assert_close(reduce(X, 0, name="sum", scale=W), (X * W).sum(0))
    assert_close(reduce(X, 1, name="max"), X.max(1))
    assert_close(jw.fuse(jnp.sum, static_argnames="axis")(X, 1), X.sum(1))
    assert (reduce.__name__, reduce.__doc__, len(ran)) == ("reduce", "Its own words.", 3)


def test_methods_and_other_callables(ran):
    @dataclass(frozen=True)
    class Power:
        order: int

        @jw.fuse(static_argnums=0)
        def total(self, x):
            return (x**self.order).sum()

        def __call__(self, x):
            return (x**self.order).sum()

    callables = [Power(2), Power(2).__call__, functools.partial(Power.__call__, Power(2))]
    for function in [Power(2).total, *map(jw.fuse, [*callables, jax.jit(Power(2))])]:
        assert_close(function(X), (X**2).sum())
    assert len(ran) == 5


def test_what_is_no_function_is_refused():
    with pytest.raises(ArgumentError, match="takes a function"):
        jw.fuse(X)


def test_a_second_call_traces_nothing(ran):
    traces = []
    function = jw.fuse(lambda x: (traces.append(x), x.sum())[1])
    assert_close([function(X), function(X + 1)], [X.sum(), X.sum() + X.size])
    assert (len(traces), len(ran)) == (1, 2)


def test_random_keys(ran):
    def function(key, x):
        key, own = jax.random.split(key)
        return jnp.stack([key, own])[::-1], centre(x * jax.random.normal(own, x.shape))

    for key in (jax.random.key(1), jax.random.PRNGKey(1)):
        (keys, values), expected = jw.fuse(function)(key, X), function(key, X)
        assert (keys == expected[0]).all()
        assert_close(values, expected[1])
    assert len(ran) == 2


@pytest.mark.parametrize("transform", [jax.jit, jax.grad])
@pytest.mark.parametrize("in_loop", [False, True])
@pytest.mark.parametrize(
    "call", [jax.debug.callback, lambda f, x, **k: io_callback(f, None, x, **k)]
)
def test_effects_run_once_and_in_order(ran, transform, in_loop, call):
    log = []

    def step(x, _=None):
        y = jnp.sin(centre(x))
        for value in (y.max(), 1.0, in_xla(y * W)[:, 0].sum(), x.sum(), 2.0):
            call(lambda v: log.append(float(v)), jax.lax.stop_gradient(value), ordered=True)
        return y, None

    def function(x):
        return ((jax.lax.scan(step, x, length=2) if in_loop else step(x))[0] ** 2).sum()

    def run(function):
        log.clear()
        result = jax.block_until_ready(transform(function)(X))
        jax.effects_barrier()
        return result, np.float32(log)

    assert_same_trees(run(jw.fuse(function)), run(function))
    assert ran


@pytest.mark.parametrize("in_loop", [False, True])
def test_references(ran, in_loop):
    def function(x, argument, closed_over):
        own = jax.new_ref(x)

        def step(*_):
            own[...] = centre(own[...])
            before = argument[...]
            argument[...] += own[...].max(0)
            closed_over[...] = W
            closed_over[0] += (before * argument[...]).sum()

        jax.lax.fori_loop(0, 2, step, None) if in_loop else step()
        return own[...].min(0)

    def run(wrap):
        first, second = jax.new_ref(jnp.ones(6)), jax.new_ref(jnp.ones(6))
        return wrap(lambda x, ref: function(x, ref, second))(X, first), first[...], second[...]

    assert_same_trees(run(jw.fuse), run(jax.jit))
    assert ran


def test_x64_mode_needs_no_wide_adapter_for_float32():
    def function(x):
        return centre(x * 0.1).argmax(1), jax.nn.logsumexp(x, 1), x.var(0)

    with jax.enable_x64():
        actual, profile = counted(jw.fuse(function), X)
        assert_same_trees(actual, jax.jit(function)(X))
    assert profile.callbacks == 1


def test_float64_runs_where_it_can_and_else_follows_the_fallback_policy(monkeypatch):
    monkeypatch.setattr("jaxwgpu.frontend.options._warned", set())
    x = 1 + noise((5, 6), "float64") * 1e-9
    with jax.enable_x64():
        if "shader-f64" in device().features:
            actual, profile = counted(jw.fuse(centre), x)
            assert_close(actual, centre(x), atol=1e-15)
            assert profile.callbacks == 1
            monkeypatch.setattr(device(), "features", frozenset())
            jax.clear_caches()
        with pytest.raises(UnsupportedError, match="float64"):
            jw.fuse(centre)(x)
        insisting = jw.options(fallback="warn", offload="always")
        with insisting, pytest.warns(jw.FallbackWarning, match="float64"):
            actual, profile = counted(jw.fuse(lambda x, y: (centre(x), centre(y))), x, X)
        assert_close(actual[0], centre(x), atol=1e-15)
        assert_close(actual[1], centre(X))
        assert profile.callbacks == 1


def test_options_are_read_at_each_call():
    function = jw.fuse(centre)
    for backend, callbacks in [("wgpu", 1), ("xla", 0), ("wgpu", 1)]:
        with jw.options(backend=backend):
            actual, profile = counted(function, X)
        assert_close(actual, centre(X))
        assert profile.callbacks == callbacks
    with jw.options(memory_limit=10), pytest.raises(TooLargeError, match="memory_limit"):
        function(X)


def test_options_inside_the_function(ran):
    def function(x):
        with jw.options(backend="xla"):
            return jw.sum(x, 0) + jw.fuse(lambda x: jw.max(x, 0))(x)

    assert_close(jw.fuse(function)(X), X.sum(0) + X.max(0))
    assert not ran


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_halves_are_rounded_after_each_operation(dtype):
    def function(x):
        y = (x * 1.7 + 100) - 100
        return y, y.max(1), (x * x / 3 == (x * x / 3).max()).sum(), (x * 300 * 300).max()

    x = jnp.asarray(noise((5, 6), dtype))
    actual, profile = counted(jw.fuse(function), x)
    assert_same_trees(actual, function(x), tolerance=0)
    assert profile.callbacks == 1


def test_a_long_division_in_xla_hides_its_constant():
    """Compiling would otherwise take time in proportion to the array."""

    def function(x):
        return jax.lax.reduce(x % 7 + x // 3, 0, lambda a, b: a ^ b ^ 0, [0]) + x.max()

    x = np.arange(2**20 + 1, dtype="int32")
    main, *called = jw.fuse(function).lower(x).as_text().split("func.func")[1:]
    for name in ("stablehlo.remainder", "stablehlo.divide"):
        assert name not in main and name in "".join(called)
    assert jw.fuse(function)(x) == function(x)


@pytest.mark.parametrize("how", [{"donate_argnums": 0}, {"donate_argnames": "x"}])
def test_donation(how):
    x, y = jnp.asarray(noise((5, 4))) + 0, jnp.ones(4)
    expected = np.array(x - x.mean(0) * y)
    assert_same_trees(jw.fuse(lambda x, y: x - x.mean(0) * y, **how)(x, y), jnp.asarray(expected))
    assert x.is_deleted() and not y.is_deleted()


def test_methods():
    class Plain:
        @jw.fuse(static_argnums=0)
        def total(self, x):
            return x.sum()

        def largest(self, x):
            return x.max()

    class Tree(NamedTuple):
        scale: float

        @jw.fuse
        def total(self, x):
            return self.scale * x.sum()

    calls = [(Plain().total, 6), (jw.fuse(Plain().largest), 3), (Tree(2.0).total, 12)]
    for method, expected in calls:
        actual, profile = counted(method, jnp.arange(4.0))
        assert (actual, profile.callbacks) == (expected, 1)
