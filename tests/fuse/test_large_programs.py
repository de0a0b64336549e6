"""Many operands and long chains work, and their plans grow no faster than they do."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.runtime import pipelines
from tests.support import (
    PORTABLE,
    assert_close,
    assert_same_trees,
    connection,
    counted,
    noise,
    record_plans,
)

X = noise((24, 40))


def repeat(step, count):
    def function(x):
        for k in range(count):
            x = step(x, k)
        return x

    return function


def count_nodes(plans):
    sizes = [len(kernel.nodes) for plan in plans for kernel in plan.kernels]
    return max(sizes), sum(sizes)


def test_more_operands_than_bindings():
    def function(arrays):
        return sum(x * (k + 1) for k, x in enumerate(arrays)).sum(1)

    shapes = [(24, 40), (24, 1), (40,)]
    arrays = [noise(shapes[k % 3], ["float32", "int8"][k % 2], k) for k in range(30)]
    actual, profile = counted(jw.fuse(function), arrays)
    assert_same_trees(actual, jax.jit(function)(arrays))
    assert profile.callbacks == 1


def test_two_hundred_leaves(ran):
    def clip(leaves):
        norm = sum((x * x).sum() for x in leaves) ** 0.5
        return [x / norm for x in leaves]

    leaves = [noise((2 + k % 3, 5), seed=k) for k in range(200)]
    assert_same_trees(jw.fuse(clip)(leaves), clip(leaves))
    (plan,) = ran
    assert max(len(kernel.buffers) for kernel in plan.kernels) <= PORTABLE.bindings


def test_siblings_read_their_input_once(ran):
    def function(x):
        y = jnp.tanh(x)
        return [(y**k).sum(1) + 1 for k in range(1, 4)], y.max(1) - y.min(1), y.var(1)

    assert_same_trees(jw.fuse(function)(X), function(X))
    ((kernel,),) = [plan.kernels for plan in ran]
    assert len(kernel.loads) == 1


def test_thousands_of_operations(ran):
    chain = repeat(lambda x, k: jax.lax.add(jax.lax.neg(x), np.int32(k)), 1500)
    x = noise((3, 5), "int32")
    assert_same_trees(jw.fuse(lambda x: chain(x).sum(1))(x), (x + 750).sum(1, dtype="int32"))
    assert count_nodes(ran)[0] < 500


def test_a_chain_of_two_live_values_is_cut_across_both_at_once(ran):
    def bisect(target):
        low, high = jnp.zeros_like(target), abs(target) + 1
        for _ in range(40):
            middle = (low + high) // 2
            is_over = middle * middle > target
            low, high = jnp.where(is_over, low, middle), jnp.where(is_over, middle, high)
        return (low + high).sum()

    target = np.arange(2**17, dtype=np.int32) % 1000
    assert_same_trees(jw.fuse(bisect)(target), jax.jit(bisect)(target))
    (plan,) = ran
    assert len(plan.kernels) <= 7 and count_nodes(ran)[1] < 1400


@pytest.mark.parametrize("axes", [(1,), (0, 1)])
def test_hundreds_of_reductions_that_need_each_other(ran, axes):
    chain = repeat(lambda x, k: 1 - x + x.mean(axes[k % len(axes)], keepdims=True) / 4, 200)
    assert_same_trees(jw.fuse(chain)(X), chain(X.astype("float64")).astype("float32"))
    assert count_nodes(ran)[1] < 200 * 60


def diffuse(x, k):
    return (x + jnp.roll(x, 1, k % 2) + jnp.roll(x, -1, k % 2)) / 3


def butterfly(x, k):
    a, b = jnp.unstack(x.reshape(-1, 2, 2**k), axis=1)
    return jnp.stack([a + b, a - b], 1).ravel()


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (lambda x: repeat(diffuse, 16)(x[:, None] * jnp.sin(x)), (40,)),
        (lambda x: repeat(lambda x, _: x[::2] + x[1::2], 10)(x[:, None] * x[:40] + 1), (1024,)),
        (repeat(butterfly, 9), (512,)),
    ],
)
def test_stencils_upon_stencils_do_not_multiply(ran, function, shape):
    def norm(x):
        return (function(x) ** 2).sum()

    assert_same_trees(jw.fuse(norm)(noise(shape)), jax.jit(norm)(noise(shape)))
    assert count_nodes(ran)[0] < 2000


def test_a_long_chain_over_all_pairs_is_not_stored(monkeypatch):
    plans = record_plans(monkeypatch)
    chain = repeat(lambda x, k: jax.lax.sin(x), 400)
    jw.fuse(lambda x: chain(x[:, None] - x).sum(1)).lower(noise(10**4))
    assert max(buffer.size for buffer in plans[0].buffers) < 10**4 * 100


def test_slices_share_a_pipeline_and_a_live_program_keeps_its_own(monkeypatch):
    monkeypatch.setattr(pipelines, "SPARE_PIPELINES", 1)
    monkeypatch.setattr(pipelines, "SPARE_BIND_GROUPS", 1)
    connection().pipelines.clear()
    x = noise((40, 24))
    of_rows = jw.fuse(lambda x: sum(x[i].max() for i in range(40)))
    of_offsets = jw.fuse(lambda x: [x[i : i + 21].max() for i in range(0, 20, 4)])
    assert counted(of_rows, x)[1].pipelines_compiled <= 6
    assert counted(of_offsets, x.T.ravel()[:40])[1].pipelines_compiled == 1
    monkeypatch.setattr(connection().gpu, "create_bind_group", None)
    total, profile = counted(of_rows, x)
    assert_close(total, x.max(1).sum())
    assert profile.pipelines_compiled == 0


def test_the_gradient_of_a_deep_network_keeps_little_for_each_layer(monkeypatch):
    def loss(weights, x):
        for w in weights:
            x = jax.nn.gelu(x @ w)
        return x.sum()

    plans, x = record_plans(monkeypatch), jax.ShapeDtypeStruct((8192, 64), "f4")
    jw.fuse(jax.grad(loss)).lower([noise((64, 64))] * 20, x)
    assert plans[0].nbytes < 2.5 * 20 * 4 * x.size


def test_the_results_of_one_kernel_never_share_more_than_a_binding(monkeypatch):
    def statistics(x):
        peak = x.max(1, keepdims=True)
        others = (x - peak).sum(1), jnp.sin(x - peak).sum(1), jnp.cos(x - peak).sum(1)
        return sum(y @ y[::-1] for y in (peak[:, 0], *others))

    target = dataclasses.replace(PORTABLE, binding_bytes=2**20)
    plans = record_plans(monkeypatch, target)
    jw.fuse(statistics).lower(noise((2**17, 2)))
    assert max(buffer.nbytes for buffer in plans[0].buffers) <= target.binding_bytes
