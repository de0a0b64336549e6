"""Gathers and scatters inside regions: JAX's answers, in one callback."""

import operator
import os
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.frontend.rules import scatters
from jaxwgpu.schedule.target import Target
from tests.fuse.checks import check, in_a_region, with_gradient
from tests.fuse.problems import squared_distances as distances
from tests.support import interpret_plans, labels, noise, record_plans, require

EXPRESSIONS = int(os.environ.get("RANDOM_INDEXING", "40"))
MODES = ["clip", "fill", "drop", "promise_in_bounds", None]


def random_expression(seed):
    """NumPy's indexing in any mix, read or updated, perhaps under `vmap`."""
    rng = random.Random(seed)
    shape = tuple(rng.choice([1, 2, 3, 5, 8, 13]) for _ in range(rng.randint(1, 3)))
    listed = rng.choice([(), (1,), (3,), (7,), (40,), (2, 3), (5, 9)])
    mode, action = rng.choice(MODES), rng.choice(["get", "get", "add", "add", "min", "max", "set"])
    dtype = rng.choice(["float32"] * 6 + ["int32", "int8", "uint32", "bool", "complex64"])
    action = "add" if dtype == "complex64" and action in ("min", "max") else action
    action = "max" if dtype == "bool" and action == "add" else action
    arrays, parts, is_batched = [], [], rng.random() < 0.3
    for k, size in enumerate(shape):
        kind = rng.choice(["array"] * 3 + ["whole", "slice", "arange", "number"]) if k else "array"
        if kind == "array":
            own = tuple(n if rng.random() < 0.8 else 1 for n in listed)
            beyond = 0 if mode == "promise_in_bounds" else 3
            parts.append(operator.itemgetter(len(arrays)))
            arrays.append(labels(own, -size - beyond, size + beyond, seed + k))
        elif kind == "arange" and listed and listed[-1] <= size:
            parts.append(lambda _, first=size - listed[-1]: first + jnp.arange(listed[-1]))
        else:
            start = rng.randrange(size)
            fixed = {"slice": slice(start, None, rng.choice([1, 1, 2])), "number": start}
            own = fixed.get(kind, slice(None))
            parts.append(lambda _, own=own: own)
    order = rng.sample(range(len(shape)), len(shape))

    def indexed(x, *arrays):
        return x.transpose(order).at[tuple(parts[k](arrays) for k in order)]

    def apply(x, updates, *arrays):
        own = indexed(x + x, *arrays)
        return own.get(mode=mode) if action == "get" else getattr(own, action)(updates, mode=mode)

    x = noise(shape, dtype, seed)
    taken = jax.eval_shape(lambda *own: indexed(*own).get(), x, *arrays).shape
    arguments = [x, noise(taken if rng.random() < 0.8 else (), dtype, seed + 9), *arrays]
    if not is_batched:
        return apply, arguments
    axes = [rng.choice([0, None]) for _ in arguments]
    axes[rng.randrange(len(axes))] = 0
    stacked = [
        x if axis is None else np.stack([x, np.flip(x), np.roll(x, 1)])
        for x, axis in zip(arguments, axes, strict=True)
    ]
    return jax.vmap(apply, axes), stacked


@pytest.mark.once
@pytest.mark.parametrize("seed", range(EXPRESSIONS))
def test_random_expressions_in_the_interpreter(monkeypatch, seed):
    monkeypatch.setattr(scatters, "MAX_TESTED", [1, 32][seed % 2])
    ran = interpret_plans(monkeypatch, Target(threads=[4, 256][seed % 3 > 0]))
    function, arguments = random_expression(seed)
    check(with_gradient(in_a_region(function)), *arguments)
    assert len(ran) == 1


@pytest.mark.parametrize("seed", range(10**6, 10**6 + EXPRESSIONS // 5))
def test_random_expressions_on_the_device(monkeypatch, seed):
    monkeypatch.setattr(scatters, "MAX_TESTED", [1, 32][seed % 2])
    function, arguments = random_expression(seed)
    assert check(with_gradient(in_a_region(function)), *arguments).callbacks == 1


X, V, ROWS, KEYS = noise((9, 6)), noise(50), labels(50, -9, 9), labels(50, -2, 8)
EDGES = np.sort(noise(21, seed=3))


def windows(x, starts):
    return jax.vmap(lambda at: lax.dynamic_slice(x, (at, at + 1), (3, 2)))(starts)


def updated_windows(x, starts):
    return jax.vmap(lambda at: lax.dynamic_update_slice(x, -x[:2, :3], (at, 2 - at)))(starts)


IDIOMS = {
    "take": (lambda x, i: jnp.take(x, i, 1, fill_value=7), X, KEYS),
    "take from a reshape": (lambda x, i: jnp.sin(x.T[::-1]).ravel()[i], X, ROWS),
    "take from a padded array": (lambda x, i: jnp.pad(x, 2)[i, i], X, ROWS),
    "padded take": (lambda x, i: jnp.pad(x[i], 3), X, ROWS),
    "take_along_axis": (lambda x, i: jnp.take_along_axis(x, i, 1), X, ROWS[:45].reshape(9, 5)),
    "narrow indices": (lambda x, i: x[i.astype("int8")] + x[i.astype("uint16") % 9], X, ROWS),
    "a computed index": (lambda x: x[x.argmax(0)], X),
    "a table over pairs": (lambda x, s: x[s[:, None], s[None] % 6].sum(1), X, ROWS),
    "rows in a product": (lambda x, i: x[i] @ x.T, X, ROWS),
    "diag": (lambda x: [jnp.diag(x @ x.T), jnp.diagonal(x, 1), jnp.diag(x[0]), x.trace()], X),
    "fill_diagonal": (lambda x: jnp.fill_diagonal(x @ x.T, 9, inplace=False), X),
    "dynamic_slice": (lambda x, i: lax.dynamic_slice(x, (i[0], i[1]), (4, 6)), X, KEYS),
    "batched dynamic_slice": (windows, X, KEYS),
    "dynamic_update_slice": (lambda x, i: lax.dynamic_update_slice(x, x[:2], (i[2], 0)), X, KEYS),
    "batched dynamic_update_slice": (updated_windows, X, KEYS[:4]),
    "segment_sum": (lambda x, i: jax.ops.segment_sum(x[:, None] * X[0], i, 7), V, KEYS),
    "one segment": (lambda x, i: jax.ops.segment_sum(x, i, 1), V, KEYS),
    "segment_max": (lambda x, i: jax.ops.segment_max(x, i, 12), V, KEYS),
    "subtract": (lambda x, i: x.at[i].subtract(x), V, ROWS),
    "many updates to set": (lambda x, i: X[0, :3] * jnp.ones(3).at[i].set(x), V, KEYS),
    "bincount": (lambda x, i: [jnp.bincount(i, w, length=6) for w in (None, x)], V, KEYS),
    "histogram": (lambda x: [jnp.histogram(x, 5, weights=w)[0] for w in (None, x)], V),
    "histogram2d": (lambda x: jnp.histogram2d(x, x * x, 3)[0], V),
    "searchsorted": (lambda x, e: jnp.searchsorted(e, x, side="right"), V, EDGES),
    "interp": (lambda x, e: jnp.interp(x, e, e * e), V, EDGES),
    "a loop in each element": (lambda x: lax.fori_loop(0, 5, lambda k, y: y * x + k, x), V),
    "polyval": (lambda x, p: jnp.polyval(p[:4], x), V, EDGES),
}


@pytest.mark.once
@pytest.mark.parametrize("name", IDIOMS)
def test_idioms_and_their_gradients(ran, name):
    function, *arguments = IDIOMS[name]
    check(with_gradient(in_a_region(function)), *arguments)
    assert len(ran) == 1


def contrastive(x, y):
    scores = jax.nn.log_softmax(x @ y.T)
    return -jnp.diag(scores).mean() - scores[jnp.arange(len(x)), jnp.arange(len(x))].mean()


def chosen_partner(x, y):
    chosen = (x[:, 0] * 100).astype(int) % len(y)
    return jnp.take_along_axis(jax.nn.log_softmax(x @ y.T), chosen[:, None], 1).mean()


def nearest_other(x, y):
    return jnp.fill_diagonal(distances(x, x + y), jnp.inf, inplace=False).min(1).sum()


def by_species(x, y):
    kind = (y[:, 0] > 0).astype(int)
    return (x[:2, :2][kind[:, None], kind[None]] * jnp.exp(-distances(x, y))).sum()


def radial_distribution(x, y):
    d = distances(x, y)
    return (jnp.histogram(d, 9, (0, 9))[0] * jnp.histogram(d, 9, weights=jnp.exp(-d))[0]).sum()


OVER_PAIRS = [contrastive, chosen_partner, nearest_other, by_species, radial_distribution]


@pytest.mark.once
@pytest.mark.parametrize("features", [3, 24])
@pytest.mark.parametrize("function", OVER_PAIRS)
def test_indexing_all_pairs_takes_linear_memory(monkeypatch, function, features):
    both = jax.value_and_grad(function, (0, 1))
    interpret_plans(monkeypatch, Target(scratch_bytes=2**12))
    check(both, *(noise((45, features), seed=seed) / features**0.5 for seed in range(2)))

    plans, points = record_plans(monkeypatch), jax.ShapeDtypeStruct((2**17, features), "float32")
    jw.fuse(both).lower(points, points)
    (plan,) = plans
    assert plan.nbytes < 2**29


@pytest.mark.once
def test_a_few_rows_of_a_large_array_are_taken_and_set_on_the_host():
    table, rows = jax.ShapeDtypeStruct((2**16, 64), "float32"), labels(100, 0, 2**16)
    assert jw.explain(lambda x, i: x[i].sum())(table, rows).bytes_uploaded == 100 * 64 * 4
    assert jw.explain(lambda x, i: x.at[0].set(i.sum()))(table, rows).bytes_downloaded == 64 * 4
    assert jw.explain(lambda x, i: x[i].sum() + x.sum())(table, rows).bytes_uploaded == 2**24 + 400


def test_64_bit_division_and_what_is_built_on_it():
    require("int64")

    def function(k, key):
        draws = jax.random.randint(key, (5,), 0, 2**40 + 7)
        taken = jnp.take(k, k, mode="wrap")
        return [x.sum() for x in (k // 7, k % 7, draws, taken, *jnp.unravel_index(k % 12, (3, 4)))]

    with jax.enable_x64(True):
        check(function, np.array([0, 6, 7, -8, 2**53 + 1, -(2**62) - 3]), jax.random.key(0))
