"""Other people's functions, unchanged, give plain JAX's values and gradients when fused."""

import equinox as eqx
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import optax
import pytest

import jaxwgpu as jw
from tests.fuse.fields import FIELDS
from tests.fuse.problems import forces, k_means, log_density, sinkhorn
from tests.support import assert_same_trees, counted, labels, noise

IMAGES, LOGITS, X, Y = noise((4, 3, 8)), noise((6, 10)), noise((37, 3)), noise((45, 3), seed=1)
LABELS = np.array([3, 0, 9, 9, 1, 4])
GAPPY = np.where(noise((6, 10), seed=1) > 1, np.nan, LOGITS)


def layer(module, **keywords):
    """Its variables are random, since scales of one and offsets of zero would hide faults."""
    types, structure = jax.tree.flatten(jax.eval_shape(module.init, jax.random.key(0), IMAGES))
    variables = structure.unflatten(noise(x.shape, seed=k) for k, x in enumerate(types))
    return lambda variables, x: module.apply(variables, x, **keywords), variables, IMAGES


CASES = {
    "LayerNorm": lambda: layer(nn.LayerNorm()),
    "RMSNorm": lambda: layer(nn.RMSNorm()),
    "GroupNorm": lambda: layer(nn.GroupNorm(2)),
    "BatchNorm": lambda: layer(nn.BatchNorm(False, momentum=0.5), mutable=["batch_stats"]),
    "cross-entropy": lambda: (optax.softmax_cross_entropy, LOGITS, jax.nn.softmax(LOGITS[::-1])),
    "integer labels": lambda: (
        lambda x: optax.softmax_cross_entropy_with_integer_labels(x, LABELS),
        LOGITS,
    ),
    "global norm": lambda: (optax.tree.norm, {"a": IMAGES, "b": [LOGITS, np.float32(2)]}),
    "norm": lambda: (lambda x: [jnp.linalg.norm(x), jnp.linalg.norm(x, 1, axis=0)], LOGITS),
    "average": lambda: (lambda x, w: jnp.average(x, 1, w), LOGITS, 1 + noise(10) ** 2),
    "nanmean": lambda: (lambda x: jnp.nanmean(x, 1), GAPPY),
    "standardize": lambda: (jax.nn.standardize, LOGITS),
    "kernel density": lambda: (log_density, X, Y, 0.7),
    "k-means": lambda: (k_means, X, Y[:5]),
    "N-body": lambda: (forces, X[:7], 1 + noise(7) ** 2),
    "Sinkhorn": lambda: (sinkhorn, X[:4, :2], Y[:3, :2]),
}


def weighted(function):
    """A loss with a different weight for every element of the results."""

    def loss(*args):
        reals = [x for x in jax.tree.leaves(function(*args)) if x.dtype == "float32"]
        return sum((x * noise(x.shape, seed=7)).sum() for x in reals)

    return loss


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name):
    function, *args = CASES[name]()
    for transform in (lambda f: f, lambda f: jax.grad(weighted(f), range(len(args)))):
        actual, profile = counted(jax.jit(transform(jw.fuse(function))), *args)
        assert_same_trees(actual, jax.jit(transform(function))(*args))
        assert profile.callbacks > 0


@pytest.mark.parametrize(
    "transform", [lambda f: f, lambda f: jax.value_and_grad(weighted(f), (0, 1))]
)
def test_layer_norm_is_one_callback(transform):
    function, *args = CASES["LayerNorm"]()
    actual, profile = counted(jw.fuse(transform(function)), *args)
    assert_same_trees(actual, jax.jit(transform(function))(*args))
    assert profile.callbacks == 1
    assert profile.bytes_uploaded < 2.5 * IMAGES.nbytes


def group_effects(parameters, group, x, y):
    def model():
        normal, sample = numpyro.distributions.Normal, numpyro.sample
        spread = sample("spread", numpyro.distributions.HalfNormal(1))
        with numpyro.plate("groups", 7):
            intercept = sample("intercept", normal(0, spread))
        with numpyro.plate("rows", len(x)):
            sample("y", normal(intercept[group] + parameters["slope"] * x, 1), obs=y)

    return numpyro.infer.util.log_density(model, (), {}, parameters)[0]


SCALARS = 16  # Bytes, of constants that the library closes over.
INDEXING = {
    "optax": (
        lambda x, y: optax.softmax_cross_entropy_with_integer_labels(x, y).mean(),
        (LOGITS, LABELS),
    ),
    "NumPyro": (
        group_effects,
        (
            {"spread": np.float32(0.7), "slope": np.float32(2), "intercept": noise(7)},
            *(labels(90, 0, 7), noise(90), noise(90, seed=1)),
        ),
    ),
}


@pytest.mark.parametrize("name", INDEXING)
def test_a_loss_that_indexes_is_one_callback_with_its_gradient(name):
    function, args = INDEXING[name]
    actual, profile = counted(jw.fuse(jax.value_and_grad(function)), *args)
    assert_same_trees(actual, jax.jit(jax.value_and_grad(function))(*args))
    assert profile.callbacks == 1
    assert profile.bytes_uploaded <= sum(x.size * 4 for x in jax.tree.leaves(args)) + SCALARS
    assert profile.bytes_downloaded <= sum(x.nbytes for x in jax.tree.leaves(actual))


def test_an_epoch_of_flax_and_adam_is_one_callback():
    model, adam = nn.Sequential([nn.Dense(12), nn.relu, nn.Dense(10)]), optax.adam(1e-2)

    def loss(params, x, y):
        return optax.softmax_cross_entropy_with_integer_labels(model.apply(params, x), y).mean()

    def step(state, batch):
        value, gradient = jax.value_and_grad(loss)(state[0], *batch)
        updates, moments = adam.update(gradient, state[1])
        return (optax.apply_updates(state[0], updates), moments), value

    def epoch(params, *batches):
        return jax.lax.scan(step, (params, adam.init(params)), batches)[1]

    args = model.init(jax.random.key(0), X), noise((5, 16, 3)), labels((5, 16), 0, 10)
    actual, profile = counted(jw.fuse(epoch), *args)
    assert_same_trees(actual, jax.jit(epoch)(*args))
    assert profile.callbacks == 1


def test_an_nnx_module_goes_in_and_comes_out():
    if jax.__version_info__ >= (0, 12):  # It lags the newest JAX, but must run on the oldest.
        pytest.importorskip("flax.nnx", exc_type=ImportError)
    from flax import nnx

    class Scaled(nnx.Module):
        def __init__(self):
            self.linear, self.calls = (
                nnx.Linear(3, 4, rngs=nnx.Rngs(0)),
                nnx.Variable(jnp.zeros(())),
            )

        def __call__(self, x):
            self.calls[...] += 1
            return self.linear(x).mean(0)

    @jw.fuse
    def apply(model, x):
        return model(x), nnx.state(model)

    model = Scaled()
    (actual, state), profile = counted(apply, model, X)
    nnx.update(model, state)
    assert profile.callbacks == 1 and model.calls[...] == 1
    assert_same_trees(actual, model(X))


def test_an_equinox_module_is_split_as_for_jit():
    model = eqx.nn.MLP(3, 2, 8, 1, key=jax.random.key(0))
    arrays, rest = eqx.partition(model, eqx.is_array)
    apply = jw.fuse(lambda arrays, x: jax.vmap(eqx.combine(arrays, rest))(x))
    actual, profile = counted(apply, arrays, X)
    assert profile.callbacks == 1
    assert_same_trees(actual, jax.vmap(model)(X))


@pytest.mark.once
@pytest.mark.parametrize("make", FIELDS)
def test_a_program_from_another_field_is_one_callback(ran, make):
    function, args = make(0)
    assert_same_trees(jw.fuse(function)(*args), jax.jit(function)(*args), 1e-4)
    assert len(ran) == 1
