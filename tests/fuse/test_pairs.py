"""Work over all pairs takes linear memory. Nothing here runs, so the sizes can be huge."""

import jax
import jax.numpy as jnp
import pytest

import jaxwgpu as jw
from jaxwgpu.errors import TooLargeError
from jaxwgpu.ir.nodes import ceil_div
from jaxwgpu.schedule import blocks
from jaxwgpu.schedule.cost import loop_iterations
from jaxwgpu.schedule.target import SOFTWARE_ITERATIONS, Target
from tests.fuse.checks import assert_linear
from tests.fuse.problems import PAIRS, gaussian, log_density, sinkhorn
from tests.support import emit_plan, record_plans


def points(*shape):
    return jax.ShapeDtypeStruct(shape, "float32")


def gradient(function):
    return jax.grad(lambda x, y: jnp.sin(function(x, y)).sum(), (0, 1))


def hessian_times_vector(function):
    return lambda x, y: jax.jvp(gradient(function), (x, y), (x, y))[1]


@pytest.mark.parametrize("name", PAIRS)
def test_a_million_points(monkeypatch, name):
    function = jw.fuse(PAIRS[name])
    both = lambda x, y: (function(x, y), gradient(function)(x, y))  # noqa: E731
    assert_linear(monkeypatch, both, points(10**6, 3), points(10**6, 3))


@pytest.mark.parametrize(
    ("function", "features"),
    [
        (gradient(jw.fuse(log_density)), 64),
        (gradient(jw.fuse(PAIRS["Chamfer"])), 200),
        (gradient(jw.fuse(PAIRS["times features"])), 200),
        (jw.fuse(gradient(log_density)), 3),
        (jw.fuse(gradient(jw.fuse(sinkhorn))), 3),
        (hessian_times_vector(jw.fuse(log_density)), 3),
        (jw.fuse(hessian_times_vector(log_density)), 3),
    ],
)
def test_features_and_derivatives(monkeypatch, function, features):
    assert_linear(monkeypatch, function, points(150_000, features), points(100_001, features))


def test_xla_keeps_no_large_temporaries(monkeypatch):
    plans = record_plans(monkeypatch)
    lowered = jax.jit(gradient(jw.fuse(sinkhorn))).lower(points(10**5, 3), points(10**5, 3))
    assert lowered.compile().memory_analysis().temp_size_in_bytes < 400 * 10**5
    assert plans


@pytest.mark.parametrize("software", [False, True])
@pytest.mark.parametrize(("count", "features"), [(10**6, 3), (10**5, 200), (20_000, 1500)])
def test_submits_and_loops_are_short(monkeypatch, software, count, features):
    target = Target(software=software)
    plans = record_plans(monkeypatch, target)
    jw.fuse(log_density).lower(points(count, features), points(count, features))
    (plan,) = plans
    times = [shader.seconds for shader in emit_plan(plan, target)]
    assert max(times) <= target.submit_seconds < count**2 * features / 1.5e11 <= sum(times)
    for kernel, tiling in zip(plan.kernels, plan.tilings, strict=True):
        steps = ceil_div(kernel.run_length, tiling.columns.span)
        assert steps * (1 + loop_iterations(kernel)) < SOFTWARE_ITERATIONS // 2


def powers(x, y):
    return [(abs(x[:, None] - y) ** k).sum(-1) for k in range(1, 6)]


def test_loops_that_a_software_adapter_would_cut_short(monkeypatch):
    x = points(20_000, 16_000)
    plans = record_plans(monkeypatch, Target(software=True))
    monkeypatch.setattr(blocks, "MAX_REGISTERS", 0)  # So that none is a product.
    jw.fuse(lambda x, y: [d.min(1) for d in powers(x, y)]).lower(x, x)
    assert 0 < max(map(loop_iterations, plans[0].kernels)) < SOFTWARE_ITERATIONS
    with pytest.raises(TooLargeError, match=r"80,000 steps.*Use a GPU"):
        jw.fuse(lambda x, y: sum(powers(x, y)).min(1)).lower(x, x)


def test_three_sets_are_too_many_to_count():
    with pytest.raises(TooLargeError):
        jw.fuse(lambda x: jnp.sin(gaussian(x, x)[..., None] * x[:, 0]).sum()).lower(
            points(10**5, 1)
        )
