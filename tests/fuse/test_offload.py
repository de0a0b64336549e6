"""The cost model's choices, on made-up machines."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.frontend.regions import policy
from jaxwgpu.tools.bench.programs import PROGRAMS, distances
from tests.fuse.checks import with_gradient
from tests.fuse.generator import random_program
from tests.support import (
    DESKTOP,
    LAPTOP,
    SOFTWARE,
    Machine,
    assert_equal,
    assert_same_trees,
    counted,
    device,
    in_xla,
    noise,
    pretend,
)

pytestmark = pytest.mark.once


def array(*shape):
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def kernel_sum(x):
    return jnp.exp(-distances(x, x)).sum(1)


def row_sums(x):
    return (x * x).sum(1)


def recurrence(w, xs):
    return jax.lax.scan(lambda h, x: (jnp.tanh(w @ h + x), None), xs[0], xs)[0]


def layer(x, w):
    return jax.lax.conv(x, w, (1, 1), "SAME")


CHOICES = {  # Whether each of a desktop, a laptop and a software adapter offloads it.
    "a small sum": (row_sums, [array(100, 100)], [False, False, False]),
    "a small sum, put": (row_sums, [jw.put(array(100, 100))], [False, False, False]),
    "a large sum": (row_sums, [array(2**16, 1024)], [False, False, False]),
    "a large sum, put": (row_sums, [jw.put(array(2**15, 1024))], [True, False, False]),
    "few pairs": (kernel_sum, [array(200, 3)], [False, False, False]),
    "many pairs": (kernel_sum, [array(10_000, 3)], [True, True, False]),
    "pairs beyond memory": (kernel_sum, [array(200_000, 3)], [True, True, True]),
    "a small product": (jnp.matmul, [array(100, 100)] * 2, [False, False, False]),
    "a large product": (jnp.matmul, [array(4096, 4096)] * 2, [True, True, False]),
    "a small layer": (layer, [array(8, 3, 28, 28), array(16, 3, 3, 3)], [False, False, False]),
    "a short filter": (jnp.convolve, [array(5000), array(9)], [False, False, False]),
    "a short FFT": (jnp.fft.rfft, [array(8, 1024)], [False, False, False]),
    "a small factor": (jnp.linalg.cholesky, [array(200, 200)], [False, False, False]),
    "many small steps": (recurrence, [array(16, 16), array(50_000, 16)], [False, False, False]),
    "a named function": (lambda x: jw.sum(x * x), [array(10)], [True, True, True]),
    "its gradient": (jax.grad(lambda x: jw.var(x * x)), [array(10)], [True, True, True]),
    "one in a loop": (lambda x: jax.lax.map(jw.sum, x), [array(99, 10)], [True, True, True]),
}


@pytest.mark.parametrize("name", CHOICES)
def test_each_machine_chooses(monkeypatch, name):
    function, args, expected = CHOICES[name]
    chosen = []
    for machine in (DESKTOP, LAPTOP, SOFTWARE):
        pretend(monkeypatch, machine)
        chosen.append(jw.explain(jw.fuse(function))(*args).callbacks > 0)
    assert chosen == expected


def test_a_desktop_takes_large_layers_factors_and_transforms(monkeypatch):
    pretend(monkeypatch, DESKTOP)
    assert jw.explain(layer)(array(32, 256, 28, 28), array(256, 256, 3, 3)).callbacks
    assert jw.explain(lambda a: jnp.linalg.cholesky(a).sum())(jw.put(array(4096, 4096))).callbacks
    assert jw.explain(lambda x: abs(jnp.fft.rfft(x)).sum(0))(jw.put(array(4096, 4096))).callbacks


def test_a_sampler_of_a_regression_on_many_rows_is_offloaded(monkeypatch):
    """XLA has one core for the gradient, so the waits of nested loops, as in NUTS, are worth it."""
    pretend(monkeypatch, DESKTOP, round_trip=1e-4)

    def repeat(step):
        return lambda w: jax.lax.while_loop(lambda w: w[0] < 1, step, w)

    def sample(x, w):
        slope = jax.grad(lambda w: jnp.cos(x @ w).sum())
        return repeat(repeat(lambda w: repeat(jnp.exp)(w - slope(w))))(w)

    assert jw.explain(sample)(jw.put(array(10**6, 100)), array(100)).callbacks == 1


def test_fewer_cores_and_a_faster_card_offload_sooner(monkeypatch):
    def least_size(machine):
        pretend(monkeypatch, machine)
        sizes = (round(100 * 1.2**k) for k in range(30))
        return next(n for n in sizes if jw.explain(kernel_sum)(array(n, 3)).callbacks)

    few_cores = least_size(Machine("discrete", 2, 2**34))
    assert few_cores < least_size(Machine("discrete", 64, 2**34))
    assert few_cores < least_size(Machine("integrated", 2, 2**34))


@pytest.mark.parametrize("insist", [{"offload": "always"}, {"fallback": "error"}])
def test_options_insist(monkeypatch, insist):
    pretend(monkeypatch, DESKTOP)
    x, function = noise((4, 5)), jw.fuse(row_sums)
    assert counted(function, x)[1].callbacks == 0
    with jw.options(**insist):
        assert counted(function, x)[1].callbacks == 1


@pytest.mark.parametrize("name", PROGRAMS)
def test_what_xla_runs_has_the_bits_of_jit(monkeypatch, name):
    pretend(monkeypatch, SOFTWARE)
    function, args = PROGRAMS[name](-0.25)
    actual, profile = counted(jw.fuse(function), *args)
    assert profile.callbacks == 0 and profile.adapter == device().adapter
    assert_same_trees(actual, jax.jit(function)(*args), tolerance=1e-6)


def test_a_small_gradient_from_outside_makes_no_callback(monkeypatch):
    pretend(monkeypatch, DESKTOP)
    function, args = PROGRAMS["hidden_markov"](0.8)
    gradient = jax.jit(jax.value_and_grad(jw.fuse(function), (0, 1)))
    assert "callback" not in gradient.lower(*args).compile().as_text().partition("ENTRY")[2]
    assert_same_trees(gradient(*args), jax.value_and_grad(function, (0, 1))(*args), 1e-4)


@pytest.mark.parametrize("outer", [lambda f: f, jax.jit, lambda f: jax.jit(jax.checkpoint(f))])
def test_one_compiled_function_chooses_by_what_is_put(monkeypatch, outer):
    pretend(monkeypatch, Machine("discrete", 1, 2**34), upload=1e6)
    host, function = noise((8192, 1024)), outer(jw.fuse(row_sums))
    for x, callbacks in [(host, 0), (jw.put(host), 1), (host, 0)]:
        actual, profile = counted(function, x)
        assert profile.callbacks == jw.explain(function)(x).callbacks == callbacks
        assert profile.bytes_uploaded == 0
        assert_same_trees(actual, row_sums(host))


def test_a_value_that_two_regions_compare_has_the_same_bits_in_both(monkeypatch):
    """The first is dear enough to offload, and the second alone is not."""

    def count_nearest(x, y):
        d = jnp.exp(-distances(x, y))
        best = d.max(1) + 0 * in_xla(jnp.sin(d[:, :, None] * jnp.arange(20.0)).sum((1, 2)))
        return (d == best[:, None]).sum(1)

    pretend(monkeypatch, Machine("discrete", 1, 2**34))
    actual, profile = counted(jw.fuse(count_nearest), noise((300, 3)), noise((400, 3), seed=1))
    assert profile.callbacks > 0
    assert_equal(actual, np.ones(300))


def test_what_xla_would_store_is_offloaded_within_its_loops_too(monkeypatch):
    def iterate(x):
        k = jnp.exp(-distances(x, x))
        return jax.lax.scan(lambda v, _: (in_xla(k @ v), None), x[:, 0], length=3)[0]

    pretend(monkeypatch, SOFTWARE)
    for function in (iterate, jax.grad(lambda x: jw.fuse(iterate)(x).sum())):
        found = jw.explain(function)(array(100_000, 3))
        assert found.callbacks >= 3 and found.host_bytes < 2**25


@pytest.mark.parametrize("also", [lambda d: 0, lambda d: in_xla(d[0]).sum()])
def test_a_value_that_a_loop_in_xla_compares_has_the_same_bits_outside(monkeypatch, also):
    def count_nearest(x, y):
        d = jnp.exp(-distances(x, y))
        best = d.max(1)

        def step(carry, _):
            return in_xla(carry), (d == (best + 0 * carry)[:, None]).sum(1)

        return jax.lax.scan(step, best + also(d), length=2)[1]

    pretend(monkeypatch, SOFTWARE)
    monkeypatch.setattr(policy, "LARGE", 2**16)
    actual, profile = counted(jw.fuse(count_nearest), noise((300, 3)), noise((400, 3), seed=1))
    assert_equal(actual, np.ones((2, 300)))
    assert bool(profile.callbacks) == (also(np.ones((1, 1))) == 0)


def assert_same_bits(actual, expected):
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert np.asarray(ours).tobytes() == np.asarray(theirs).tobytes()


def test_no_rewrite_of_a_mask_reaches_xla(monkeypatch):
    def function(v):
        return (v.astype("bfloat16") * jnp.isfinite(v)).sum()

    pretend(monkeypatch, DESKTOP)
    v = np.float32([1, np.nan, 2])
    assert_same_bits(jw.fuse(function)(v), jax.jit(function)(v))


@pytest.mark.parametrize("seed", range(0, 500, 100))
def test_what_stays_in_xla_has_the_bits_of_jit(monkeypatch, seed):
    pretend(monkeypatch, DESKTOP)
    programs = map(random_program, itertools.count(seed))
    function, arguments = next(
        (f, args) for f, args in programs if "jaxwgpu" not in str(jax.make_jaxpr(f)(*args))
    )
    function = with_gradient(function)
    actual, profile = counted(jw.fuse(function), *arguments)
    assert not profile.callbacks
    assert_same_bits(actual, jax.jit(function)(*arguments))
