"""Threefry's random numbers in regions: JAX's own bits, which are never stored."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax, random

import jaxwgpu as jw
from jaxwgpu.schedule.target import Target
from jaxwgpu.tools.bench.programs import PROGRAMS
from tests.fuse.checks import check, in_a_region, left_in_xla, with_gradient
from tests.support import assert_equal, assert_same_trees, counted, noise, record_plans

X = noise((5, 37))
DRAWS = {
    "bits": lambda key, _: [random.bits(key, (3, 7), dtype) for dtype in ("u1", "u2", "u4")],
    "split": lambda key, _: random.key_data(random.split(random.split(key, 5)[3], (2, 3))),
    "fold_in": lambda key, _: random.key_data(
        jax.vmap(random.fold_in, (None, 0))(key, jnp.arange(4))
    ),
    "uniform": lambda key, x: random.uniform(key, x.shape),
    "halves": lambda key, x: [random.uniform(key, x.shape, own) for own in ("float16", "bfloat16")],
    "randint": lambda key, _: [
        random.randint(key, (99,), -3, end) for end in (7, 100_003, 2**31 - 1)
    ],
    "bernoulli": lambda key, x: random.bernoulli(key, jax.nn.sigmoid(x)),
    "choice": lambda key, x: random.choice(key, x, (9,), axis=1),
    "weighted choice": lambda key, x: random.choice(key, 37, (50,), p=jax.nn.softmax(x[0])),
    "choice without replacement": lambda key, x: random.choice(key, 37, (4,), False, x[0] ** 2),
    "categorical": random.categorical,
    "permutation": lambda key, x: random.permutation(key, x, 1),
    "under vmap": lambda key, _: jax.vmap(lambda own: random.bits(own, (6,)))(random.split(key, 4)),
}


@pytest.mark.parametrize("name", DRAWS)
def test_the_same_bits_as_jax(name):
    function, key = in_a_region(DRAWS[name]), random.key(2**31 - 5)
    actual, profile = counted(jw.fuse(function), key, X)
    assert_same_trees(actual, jax.jit(function)(key, X), tolerance=0)
    assert profile.callbacks == 1 and not left_in_xla(function, key, X)


@pytest.mark.parametrize("name", ["bits", "split", "permutation"])
def test_the_older_counters_and_raw_keys(ran, name):
    with jax.threefry_partitionable(False):
        check(in_a_region(DRAWS[name]), random.PRNGKey(3), X)
    assert len(ran) == 1


def test_normal_and_dropout_with_gradients():
    def noisy(x, seed):
        first, second = random.split(random.key(seed))
        kept = jnp.where(random.bernoulli(first, 0.8, x.shape), x / 0.8, 0)
        return (kept * random.normal(second, x.shape)).sum(1)

    assert check(with_gradient(noisy), X, np.int32(-7)).callbacks == 1


def test_keys_are_carried_stacked_and_returned():
    def walk(key, x):
        def step(carry, own):
            key, x = carry
            key, fresh = random.split(key)
            return (key, x - x.mean() + random.normal(fresh, x.shape) * random.uniform(own)), key

        return lax.scan(step, (key, x), random.split(key, 20))

    def as_words(function):
        (key, x), keys = function(random.key(0), X)
        return random.key_data(key), x, random.key_data(keys)

    actual, profile = counted(as_words, jw.fuse(walk))
    assert_same_trees(actual, as_words(jax.jit(walk)))
    assert profile.callbacks == 1


def test_a_wide_draw_leaves_a_branch_as_its_key(ran):
    def function(key, x):
        def draw():
            return random.normal(random.fold_in(key, x.argmax()), (300, 200))

        return lax.cond(x.max() > 0, draw, lambda: jnp.ones((300, 200))).max(1)

    x = noise(5)
    for own in (x, -abs(x)):
        assert_same_trees(jw.fuse(function)(random.key(0), own), function(random.key(0), own))
    assert ran[0].nbytes < 300 * 200


def test_counters_past_32_bits(ran):
    """The far corner of a draw that no memory would hold."""
    key, shape = random.key(1), (3_000_001, 70_001)
    actual = jw.fuse(lambda key: random.bits(key, shape)[-2:, -3:].max(0))(key)
    counts = np.arange(shape[0] - 2, shape[0])[:, None] * shape[1] + np.arange(69_998, 70_001)
    words = jax.extend.random.threefry2x32_p.bind(
        *(np.full(counts.shape, word) for word in random.key_data(key)),
        (counts >> 32).astype("u4"),
        counts.astype("u4"),
    )
    assert_equal(actual, (words[0] ^ words[1]).max(0))


def test_other_generators_stay_in_xla(ran):
    def mean(key):
        return random.normal(key, (100,)).mean()

    key = random.key(0, impl="rbg")
    assert_same_trees(jw.fuse(mean)(key), mean(key))
    assert "other than Threefry" in str(jw.explain(mean)(key))


@pytest.mark.once
@pytest.mark.parametrize("name", ["bootstrap", "monte_carlo"])
def test_samples_are_never_stored(monkeypatch, name):
    plans, (function, arguments) = record_plans(monkeypatch, Target()), PROGRAMS[name](True)
    jw.fuse(function).lower(*arguments)
    (plan,) = plans
    assert plan.nbytes < 2**25
