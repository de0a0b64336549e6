"""A costly operand is computed once, and not for each element of the larger array that takes it."""

import dataclasses

import jax
import jax.numpy as jnp
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.ir.graph import column_stores, free_axes
from jaxwgpu.ir.nodes import Apply, extent
from tests.fuse.checks import check, in_a_region, with_gradient
from tests.support import assert_equal, device, noise, plans_of


def costly(x):
    return jnp.sin(jnp.log1p(x * x))


def edges(x):
    y = costly(x)
    return y.at[0].set(y[-2]).at[:, -1].set(y[:, 1])


# With how many elements of the square `x` each needs `costly`, given its side.
FUNCTIONS = {
    "wrapped": (lambda x: jnp.pad(costly(x), 1, "wrap"), lambda n: n * n),
    "edges": (edges, lambda n: n * n),
    "differenced": (lambda x: (y := costly(x)) - jnp.roll(y, 1, 0), lambda n: n * n),
    "joined": (lambda x: jnp.concatenate([costly(x[:2]), x]), lambda n: 2 * n),
    "updated": (lambda x: lax.dynamic_update_slice(x, costly(x[:1]), (x.argmax(), 0)), lambda n: n),
    "scaled": (lambda x: x * costly(x[0]), lambda n: n),
    "weighted": (lambda x: costly(x[:, 0]) @ x, lambda n: n),
    "gathered": (lambda x: x[(3 * costly(x[:, 0])).astype(int)], lambda n: n),
}


def sines(plan):
    """How many its kernels compute, if their threads share none."""
    return sum(
        extent((*kernel.rows, *kernel.columns))
        for kernel in plan.kernels
        for node, axes in zip(kernel.nodes, free_axes(kernel), strict=True)
        if isinstance(node, Apply) and node.op == "sin" and axes
    )


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_is_not_computed_again(monkeypatch, name):
    (function, needed), side = FUNCTIONS[name], 4096
    x = jax.ShapeDtypeStruct((side, side), jnp.float32)
    (plan,) = plans_of(monkeypatch, jw.fuse(in_a_region(function)), x)
    assert needed(side) <= sines(plan) <= 1.1 * needed(side)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
def test_a_state_is_not_computed_again_for_its_norm(monkeypatch, dtype):
    step = in_a_region(lambda x: jnp.pad(costly(x), 1, "wrap").astype(dtype))
    x = jax.ShapeDtypeStruct((4097, 4097), jnp.float32)
    (plan,) = plans_of(monkeypatch, jw.fuse(step), x)
    assert x.size <= sines(plan) <= 1.1 * x.size


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16", "int8", "uint16", "bool"])
def test_a_norm_takes_the_state_as_it_was_before_and_after_its_narrowing(monkeypatch, dtype):
    def step(x):
        y = x * 37 + 1
        z = y.astype(dtype)
        return z, z.astype(int).sum(), y.sum(), (y - z.astype(int)).max()

    monkeypatch.setattr("jaxwgpu.schedule.plain.stores_badly", lambda k, *_: column_stores(k))
    x = noise((33, 35), "int32") * 101 % 1500
    actual = jw.fuse(step)(x)
    with jax.disable_jit():  # XLA would leave out the rounding to halves.
        jax.tree.map(assert_equal, actual, step(jnp.asarray(x)))


def margins(x):
    y = costly(x) ** x
    return y.sum(0), y.sum(1)


def test_kernels_that_cannot_merge_share_a_costly_array(monkeypatch):
    x = jax.ShapeDtypeStruct((4096, 4096), jnp.float32)
    (plan,) = plans_of(monkeypatch, jw.fuse(margins), x)
    assert sines(plan) == x.size


def test_a_streamed_array_does_not_come_back_to_the_host():
    x = noise((1024, 1024))
    with jw.options(memory_limit=x.nbytes):
        assert check(margins, abs(x) / 4).bytes_downloaded < x.nbytes / 8


def test_a_long_draw_is_not_stored(monkeypatch):
    def estimate(key):
        x = jax.random.normal(key, (2**28,))
        return x.reshape(2**14, -1).max(0), x.sum(), (x - jnp.roll(x, 1)).max()

    (plan,) = plans_of(monkeypatch, jw.fuse(estimate), jax.random.key(0))
    assert max(buffer.size for buffer in plan.buffers) < 2**22


def test_a_small_array_takes_no_more_kernels(monkeypatch):
    (plan,) = plans_of(monkeypatch, jw.fuse(in_a_region(edges)), noise((32, 32)))
    assert len(plan.kernels) == 1


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_gradients_when_it_is_stored(monkeypatch, name):
    eager = dataclasses.replace(device().target, byte_cost=0, dispatch_cost=0)
    monkeypatch.setattr(device(), "target", eager)
    check(with_gradient(in_a_region(FUNCTIONS[name][0])), noise((21, 21)))
