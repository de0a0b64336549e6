"""Sums of rows by sorted keys, and the sparse products that use them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import sparse

import jaxwgpu as jw
from jaxwgpu.ir import segments
from jaxwgpu.ir.nodes import Sort
from tests.fuse.checks import check, with_gradient
from tests.support import (
    INF,
    NAN,
    assert_close,
    assert_equal,
    assert_same_trees,
    complex_noise,
    f32,
    labels,
    noise,
    plans_of,
    watch_plans,
)
from tests.typical_calls import array

segment_sum = jw.fuse(jax.ops.segment_sum, static_argnums=2)


@pytest.fixture
def always_sorts(monkeypatch):
    for name in ("MIN_GROUPS", "MIN_COLUMNS", "MIN_ELEMENTS"):
        monkeypatch.setattr(segments, name, 0)
    jax.clear_caches()


def sorts(plan):
    return sum(isinstance(node, Sort) for kernel in plan.kernels for node in kernel.nodes)


@pytest.mark.parametrize("share", [0, 0.9, 1])
def test_one_group_may_have_most_of_the_rows(always_sorts, monkeypatch, share):
    plans, keys = watch_plans(monkeypatch), labels(70_001, -1, 901)
    keys[noise(70_001) ** 2 < 9 * share**12] = 77
    x, expected = f32(noise((70_001, 3), "int8")), np.zeros((902, 3))
    np.add.at(expected, keys, x)
    assert_equal(segment_sum(x, keys, 900), expected[:900])
    assert sorts(plans[0]) and not any(kernel.by_key for kernel in plans[0].kernels)


def test_errors_are_small_and_the_same_on_every_run(always_sorts):
    x, keys = 1 + noise((70_001, 3)) / 9, labels(70_001, 0, 900) // 800
    first, *later = (np.asarray(segment_sum(x, keys, 900)) for _ in range(3))
    assert_close(first[:2], [x[keys == k].sum(0, float) for k in (0, 1)], rtol=1e-6)
    assert all(np.array_equal(first, other) for other in later)


def test_what_is_not_finite_reaches_only_its_own_group_and_an_empty_one_changes_no_zero(
    always_sorts,
):
    x, keys = noise((300, 2)), labels(300, 0, 4)
    x[:4, 0], keys[:4] = [NAN, INF, INF, -INF], [0, 1, 2, 2]
    function, start = lambda start, x: start.at[keys].add(x), np.full((5, 2), -0.0, "f4")
    actual = jw.fuse(function)(start, x)
    assert_same_trees(actual, jax.jit(function)(start, x))
    assert np.signbit(actual[4]).all()


KEYS, OTHERS = labels((30, 7), -2, 11), labels((30, 7), 0, 3, seed=1)
FORMS = {
    "keys in the middle": lambda x: jnp.zeros((3, 9, 4)).at[:, KEYS].add(x),
    "two indices": lambda x: jnp.ones((9, 3, 4)).at[KEYS, OTHERS].subtract(x[0], mode="clip"),
    "an embedding": lambda x: jnp.sin(x.reshape(-1, 12)[KEYS + 2]),
    "under vmap": jax.vmap(lambda x: jax.ops.segment_sum(x.reshape(-1, 4), KEYS.ravel(), 9)),
    "keys for each": jax.vmap(lambda x: jnp.zeros((2, 4)).at[(x[..., 0] > 0) * 1].add(x)),
    "complex": lambda x: abs(jnp.zeros((9, 4), "c8").at[KEYS].add(x[0] * complex_noise(4)) + 1),
    "in a loop": lambda x: jax.lax.map(lambda x: jnp.zeros((9, 4)).at[KEYS].add(x), x),
}


@pytest.mark.once
@pytest.mark.parametrize("name", FORMS)
def test_forms_and_their_gradients(ran, always_sorts, monkeypatch, name):
    monkeypatch.setattr(segments, "BLOCK_BITS", 2)
    check(with_gradient(FORMS[name]), noise((3, 30, 7, 4)))


@pytest.mark.once
def test_layers_share_one_sort_and_store_no_messages(monkeypatch):
    def plan_of(layers):
        def network(x, senders, receivers):
            for _ in range(layers):
                x = jnp.tanh(jax.ops.segment_sum(x[senders], receivers, len(x)))
            return x

        edges = array(200_000, dtype="int32")
        return plans_of(monkeypatch, jw.fuse(network), array(20_000, 128), edges, edges)[0]

    assert sorts(plan_of(3)) == sorts(plan_of(1)) > 0
    assert max(buffer.size for buffer in plan_of(3).buffers) == 20_000 * 128


def test_rows_larger_than_the_memory_are_still_streamed(always_sorts):
    x, keys = noise((40_000, 8)), labels(40_000, 0, 300)
    with jw.options(memory_limit="1MiB"):
        assert_same_trees(segment_sum(x, keys, 300), jax.ops.segment_sum(x, keys, 300))


@pytest.mark.once
@pytest.mark.parametrize("layout", [sparse.BCOO, sparse.BCSR])
def test_sparse_products_and_their_gradients(ran, always_sorts, layout):
    matrix = layout.fromdense(noise((30, 20)) * (noise((30, 20), seed=1) > 0.5))
    values, structure = jax.tree.flatten(matrix)

    def function(data, x):
        matrix = structure.unflatten([data, *values[1:]])
        return matrix @ x, matrix @ x[:, 0]

    args = values[0], noise((20, 3))
    check(with_gradient(function), *args)
    assert len(ran) == 1 and sorts(ran[0])
    assert "no kernel" not in str(jw.explain(with_gradient(function))(*args))
