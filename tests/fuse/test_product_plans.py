"""What products cost: memory, work and code. Nothing here runs, so the sizes can be huge."""

import jax
import jax.numpy as jnp
import pytest

import jaxwgpu as jw
from jaxwgpu.ir.flow import Repeat, nested
from jaxwgpu.ir.graph import sweeps
from jaxwgpu.ir.nodes import extent
from jaxwgpu.schedule.target import Target
from jaxwgpu.tools.bench.programs import expanded_distances
from tests.fuse.problems import log_density, squared_distances
from tests.support import PORTABLE, emit_plan, plans_of, record_plans

CARD = Target(binding_bytes=2**31, workgroup_bytes=2**15, registers=128, scratch_bytes=2**28)


@pytest.fixture
def plan_of(monkeypatch):
    plans = record_plans(monkeypatch, CARD)

    def lower(function, *shapes):
        plans.clear()
        jw.fuse(function).lower(*(jax.ShapeDtypeStruct(shape, "float32") for shape in shapes))
        (plan,) = plans
        return plan

    return lower


def count_terms(plan):
    """How many terms the plan's products add up, counting each time that they run."""
    kernels = ((step.kernel, loops) for step, loops in nested(plan.steps) if step.tiling.block)
    return sum(
        extent(k.rows + k.columns + loops) * max(1, sum(extent(loop.axes) for loop in k.loops))
        for k, loops in kernels
    )


def causal_attention(q, k, v):
    scores = jnp.where(jnp.tri(q.shape[1], dtype=bool), q @ k.mT / 8, -jnp.inf)
    return ((jax.nn.softmax(scores) @ v) ** 2).sum()


def test_long_attention_and_its_gradient_take_linear_memory(plan_of):
    plan = plan_of(jax.value_and_grad(causal_attention, (0, 1, 2)), *[(4, 131_072, 64)] * 3)
    assert plan.nbytes < 2 * 2**30 and len(plan.kernels) < 40
    assert any(isinstance(step, Repeat) for step in plan.steps)
    assert count_terms(plan) <= 10 * 4 * 131_072**2 * 64


def test_a_second_derivative_of_attention_takes_linear_memory(plan_of):
    slope = jax.grad(causal_attention)
    plan = plan_of(jax.grad(lambda *x: (slope(*x) ** 2).sum()), *[(1, 100_001, 32)] * 3)
    assert plan.nbytes < 2**30


def test_the_gradient_of_a_network_within_each_pair_takes_linear_memory(plan_of):
    def loss(x, y, *weights):
        hidden = x[:, None] - y
        for layer in weights:
            hidden = jnp.tanh(hidden @ layer)
        return (hidden.sum(1) ** 2).sum()

    plan = plan_of(jax.grad(loss, (0, 2)), (16_384, 32), (16_384, 32), *[(32, 32)] * 3)
    assert plan.nbytes < 2**31  # One layer of all the pairs is 32 GiB.


@pytest.mark.parametrize(
    "function", [jax.nn.logsumexp, lambda s, axis: jax.nn.softmax(s, axis)[:, 0]]
)
def test_softmax_finds_its_peak_and_its_sum_in_one_pass(plan_of, function):
    plan = plan_of(lambda x, y: function(x @ y.T, 1), (50_000, 40), (50_000, 40))
    (kernel,) = [k for k in plan.kernels if extent(k.rows + k.columns) > 10**9]
    names = [[reduce.monoid.name for reduce in sweep.values()] for sweep in sweeps(kernel)]
    assert names == [["exp_sum"]]


@pytest.mark.parametrize("first", [jnp.tanh, jax.nn.relu])
@pytest.mark.parametrize("batch", [4096, 2**20])
def test_hidden_layers_are_stored_and_not_computed_again(plan_of, batch, first):
    def loss(a, b, c, x):
        return jax.nn.logsumexp(jax.nn.gelu(first(x @ a) @ b) @ c, 1).sum()

    plan = plan_of(jax.grad(loss, (0, 1, 2)), (200, 400), (400, 400), (400, 10), (batch, 200))
    assert count_terms(plan) <= batch * 400 * (2 * 200 + 3 * 400 + 3 * 10)


def test_a_layer_too_large_to_store_is_made_in_slabs(plan_of):
    batch = 2**21
    loss = jax.grad(lambda a, b, x: (jnp.tanh(jnp.tanh(x @ a) @ b) ** 2).sum(), (0, 1))
    plan = plan_of(loss, (32, 1024), (1024, 16), (batch, 32))
    assert plan.nbytes < 2**30 + 2**28 and count_terms(plan) <= 3 * batch * 1024 * (2 * 32 + 3 * 16)


def test_the_gradients_of_a_wide_layer_compute_it_once_between_them(plan_of):
    loss = jax.grad(lambda x, w, b: jax.nn.logsumexp(x @ w + b, -1).sum(), (0, 1, 2))
    plan = plan_of(loss, (32, 500, 256), (256, 50_000), (50_000,))
    assert plan.nbytes < 2**30 and count_terms(plan) == 4 * 32 * 500 * 256 * 50_000


def test_a_reciprocal_that_is_spread_over_pairs_is_computed_once(plan_of):
    def weights(x, mean, variance):
        return jax.nn.softmax(-((x[:, None] - mean) ** 2 / variance).sum(-1)).sum(0)

    plan = plan_of(weights, (2**19, 16), (64, 16), (64, 16))
    dividing = [k for k in plan.kernels if "reciprocal" in {getattr(x, "op", 0) for x in k.nodes}]
    assert max(extent(k.rows) for k in dividing if not k.columns) <= 2**19


def test_distances_in_three_dimensions_are_recomputed(plan_of):
    plan = plan_of(jax.grad(lambda x, y: log_density(x, y).sum(), (0, 1)), (4000, 3), (4000, 3))
    assert max(buffer.size for buffer in plan.buffers) < 4000**2 / 10


@pytest.mark.parametrize(
    "function",
    [
        jax.grad(lambda x, y: log_density(x, y).sum(), (0, 1)),
        lambda x, y: squared_distances(x, y).argmin(1),
        lambda x, y: jnp.einsum("ijk,kl,ijl->ij", x[:, None] - y, x.T @ x, x[:, None] - y).min(1),
    ],
)
def test_code_does_not_grow_with_the_number_of_features(plan_of, function):
    plans = [plan_of(function, (2**16, features), (2**16, features)) for features in (256, 2048)]
    few, many = (max(len(kernel.nodes) for kernel in plan.kernels) for plan in plans)
    assert many <= few < 100


def test_a_broadcast_sum_is_the_same_kernel_as_a_product(plan_of):
    functions = lambda x, y: x @ y.T, lambda x, y: (x[:, None] * y).sum(-1)
    one, other = (plan_of(function, (2048, 4096), (2048, 4096)) for function in functions)
    assert one.tilings == other.tilings and one.tilings[0].block


@pytest.mark.parametrize("width", [64, 512])
def test_a_softmax_of_an_array_is_stored_for_the_product_that_takes_it(plan_of, width):
    def attend(scores, values):
        return jax.nn.softmax(jnp.where(jnp.tri(256, dtype=bool), scores, -1e9)) @ values

    plan = plan_of(attend, (192, 256, 256), (192, 256, width))
    (product,) = (step.kernel for step in plan.steps if step.tiling.block)
    assert len(product.loads) == 2


def test_only_a_large_product_takes_large_tiles(plan_of):
    tilings = [plan_of(jnp.matmul, (n, n), (n, n)).steps[0].tiling for n in (256, 2048)]
    assert [(x.rows.unroll, x.columns.unroll) for x in tilings] == [(4, 4), (8, 8)]


def test_a_product_takes_in_what_is_before_and_after_it(plan_of):
    plan = plan_of(lambda x, w, b: jax.nn.relu((x - 1) @ w + b), (16_384, 512), (512, 512), (512,))
    assert len(plan.kernels) == 1


def test_each_submit_of_a_huge_product_is_short(monkeypatch):
    plans, x = record_plans(monkeypatch), jax.ShapeDtypeStruct((5000, 5000), "float32")
    jw.fuse(jnp.matmul).lower(x, x)
    times = [shader.seconds for shader in emit_plan(plans[0], Target())]
    assert max(times) <= Target.submit_seconds < 5000**3 / Target.speeds.products <= sum(times)


def test_a_loss_over_pairs_shares_its_pass_with_its_gradient(monkeypatch):
    def loss(x, y):
        return jnp.exp(-expanded_distances(x, y)).sum()

    def passes(function):
        plans = record_plans(monkeypatch)
        jw.fuse(function).lower(*(jax.ShapeDtypeStruct((n, 64), "float32") for n in (3000, 2000)))
        return sum(bool(kernel.loops) for kernel in plans[0].kernels)

    assert passes(jax.value_and_grad(loss)) == passes(jax.grad(loss))


@pytest.mark.once
def test_a_layer_before_a_relu_is_not_slowed_by_fences(monkeypatch):
    shapes = [jax.ShapeDtypeStruct(shape, "float32") for shape in [(4096, 128), (128, 128)]]
    (plan,) = plans_of(monkeypatch, jw.fuse(lambda x, w: (x @ w > 0).sum()), *shapes)
    assert not any(getattr(node, "op", "") == "fence" for node in plan.kernels[0].nodes)


@pytest.mark.once
def test_a_mixture_and_its_gradient_are_products_in_linear_memory(monkeypatch):
    def likelihood(x, means, factors):
        whitened = jnp.einsum("nkd,kde->nke", x[:, None] - means, factors)
        return jax.nn.logsumexp(-(whitened**2).sum(-1), 1).sum()

    shapes = [jax.ShapeDtypeStruct(x, "float32") for x in [(2**16, 16), (64, 16), (64, 16, 16)]]
    (plan,) = plans_of(monkeypatch, jw.fuse(jax.value_and_grad(likelihood, (1, 2))), *shapes)
    assert max(len(kernel.nodes) for kernel in plan.kernels) < 100
    assert max(buffer.nbytes for buffer in plan.buffers) <= PORTABLE.scratch_budget
