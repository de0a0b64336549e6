"""A donated array's buffer is reused, and nothing reads it afterwards."""

import copy

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.ir.nodes import extent
from jaxwgpu.runtime.diagnostics import buffer_bytes
from tests.support import (
    assert_equal,
    assert_same_trees,
    counted,
    interpret_plans,
    labels,
    noise,
    watch_plans,
)

X, ROWS = noise((200, 200)), np.array([7, -1, 7, 500, 30], "i4")

DENSE = {
    "map": lambda x: x * 2 + 1,
    "rows": lambda x: x - x.mean(1, keepdims=True),
    "after a total": lambda x: x / jnp.abs(x).max(),
    "a product's result": lambda x: x - 0.1 * (X @ X),
    "a loop": lambda x: lax.fori_loop(0, 3, lambda _, y: y.T / y.max(), x),
}
OVERLAPPING = {
    "transpose": lambda x: x + x.T,
    "shift": lambda x: x.at[1:].set(x[:-1]),
    "roll": lambda x: jnp.roll(x, 1, 1) + x,
    "square": lambda x: x @ x / 200,
    "first row": lambda x: x - x[0],
    "gather": lambda x: x[labels(200, 0, 200)],
    "running sum": lambda x: x.cumsum(1) / 20,
}
SPARSE = {
    "a row": lambda x, i: x.at[i[0]].set(1),
    "a column": lambda x, i: x.at[:, i[1]].set(x[3]),
    "a fixed row": lambda x, _: x.at[5].set(2),
    "rows that meet or miss": lambda x, i: x.at[i].set(x[:5] * 2),
    "sums that meet": lambda x, i: x.at[i].add(x[5:10]),
    "clipped": lambda x, i: x.at[i].max(x[i[::-1]], mode="clip"),
    "elements": lambda x, i: x.at[i, i[::-1]].add(1),
    "many elements": lambda x, _: x.at[labels(99, 0, 9), labels(99, 0, 9, 1)].add(1),
    "a window": lambda x, i: lax.dynamic_update_slice(x, x[:3, :9] + 1, (i[3], i[0])),
    "a swap": lambda x, i: x.at[i[0]].set(x[i[4]]).at[i[4]].set(x[i[0]]),
    "a batch": lambda x, i: jax.vmap(lambda row, k: row.at[k].set(3))(x, jnp.tile(i, 40)),
}


def run_twice(function, first, *rest):
    """Two donating steps from an array that is `put`, checked against `jit`."""
    fused, x = jw.fuse(function, donate_argnums=0), jw.put(first)
    actual, profile = counted(fused, fused(x, *rest), *rest)
    assert x.is_deleted()
    assert_same_trees(actual, jax.jit(function)(jax.jit(function)(first, *rest), *rest))
    return profile


@pytest.mark.parametrize("name", DENSE)
def test_the_buffer_is_overwritten(monkeypatch, name):
    plans = watch_plans(monkeypatch)
    assert run_twice(DENSE[name], X).bytes_downloaded == 0
    (plan,) = plans
    assert set(plan.outputs) <= set(plan.inputs)


@pytest.mark.parametrize("name", OVERLAPPING)
def test_old_values_are_read_where_the_result_overlaps_them(name):
    run_twice(OVERLAPPING[name], X)


@pytest.mark.parametrize("is_interpreted", [False, True])
@pytest.mark.parametrize("name", SPARSE)
def test_a_small_update_writes_only_itself(monkeypatch, name, is_interpreted):
    plans = (interpret_plans if is_interpreted else watch_plans)(monkeypatch)
    run_twice(SPARSE[name], X, ROWS)
    (table,) = plans[0].outputs
    written = [extent(kernel.rows) for kernel in plans[0].kernels if table in kernel.writes]
    assert table in plans[0].inputs and 0 < sum(written) <= 1000


@pytest.mark.parametrize("dtype", ["bool", "int8", "bfloat16", "complex64"])
def test_every_width_is_updated_in_place(dtype):
    x = noise((131, 129), dtype)
    run_twice(lambda x, i: x.at[:, i].set(x[:, :5]), x, ROWS)
    run_twice(lambda x: jnp.where(jnp.arange(129) % 3 == 0, x, ~(x == 0)).astype(dtype), x)


def test_the_same_call_reads_the_updated_array():
    def step(cache, at):
        cache = cache.at[at].set(cache[at - 1] + 1)
        return cache, cache.sum(1)

    fused, cache, expected = jw.fuse(step, donate_argnums=0), X.copy(), X
    for at in range(3):
        (cache, sums), (expected, wanted) = fused(cache, at), jax.jit(step)(expected, at)
        assert_same_trees(sums, wanted)
    assert_equal(cache, expected)


def test_a_streamed_call_is_patched_on_the_host():
    def step(x, data):
        return x.at[3].set(data.sum(0))

    with jw.options(memory_limit="4MiB"):
        assert run_twice(step, X, noise((8000, 200))).dispatches > 4


def test_it_takes_no_more_memory():
    x = jw.put(noise((1024, 1000)))
    step = jw.fuse(lambda x: x + 1, donate_argnums=0)
    before = buffer_bytes()
    step(step(x)).block_until_ready()
    assert buffer_bytes() - before < x.nbytes / 4


@pytest.mark.parametrize("update", [lambda x: x + 1, lambda x: x.at[0].add(1)])
@pytest.mark.parametrize(
    "alias",
    [
        copy.deepcopy,
        np.asarray,
        jw.put,
        jnp.asarray,
        jw.fuse(lambda x: x),
        lambda x: jw.fuse(lambda x: (x, x.sum()))(x)[0],
        lambda x: jw.fuse(lambda x: (x.reshape(-1), x.sum()))(x)[0],
    ],
)
def test_another_array_with_the_same_bytes_keeps_them(alias, update):
    x = jw.add(jw.put(X), 0.0)
    other = alias(x)
    assert_equal(jw.fuse(update, donate_argnums=0)(x), update(jnp.asarray(X)))
    assert_equal(np.ravel(other), X.ravel())
    assert jw.max(other) == jax.jit(jw.max)(other) == X.max()


def test_one_array_may_be_given_or_returned_twice():
    x = jw.add(jw.put(X), 0.0)
    y, same = jw.fuse(lambda a, b: [a + b.T] * 2, donate_argnums=0)(x, x)
    y, old = jw.fuse(lambda a: (a * 2, a), donate_argnums=0)(y)
    assert_same_trees([y, old, same], [2 * (X + X.T), X + X.T, X + X.T])


def test_donated_arrays_are_deleted_as_under_jit():
    step = jw.fuse(lambda x, y: (x + y.sum(), y.max()), donate_argnums=(0, 1))
    for x, y in [(jnp.array(X), jnp.array(X[0])), jw.put((X, X[0]))]:
        step(x, y)
        assert (x.is_deleted(), y.is_deleted()) == (True, False), "no result can take the second"
        with pytest.raises(RuntimeError, match="deleted"):
            step(x, y)
