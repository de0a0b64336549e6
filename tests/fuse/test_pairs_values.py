"""Work over all pairs gives the right answers, however it is cut up."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.schedule import blocks, placement, plain, staging
from tests.fuse.problems import PAIRS, chamfer, gaussian, log_density, squared_distances
from tests.support import (
    INF,
    NAN,
    SPEEDS,
    assert_close,
    assert_same_trees,
    counted,
    device,
    f32,
    noise,
    watch_plans,
)

X, Y = noise((132, 3)), noise((140, 3), seed=1)


@pytest.fixture
def plans(monkeypatch):
    return watch_plans(monkeypatch)


def staged_kernels(plans):
    pairs = (pair for p in plans for pair in zip(p.kernels, p.tilings, strict=True))
    return [kernel for kernel, tiling in pairs if tiling.staging]


def with_gradient(function):
    def loss(x, y):
        result = function(x, y)
        return (result * noise(result.shape)).sum(), result

    return jax.jit(jax.grad(loss, (0, 1), has_aux=True))


@pytest.mark.parametrize("name", [name for name in PAIRS if name != "Sinkhorn"])
def test_values_and_gradients(ran, name):
    with jw.options(backend="xla"):
        expected = with_gradient(PAIRS[name])(X, Y)
    assert_same_trees(with_gradient(jw.fuse(PAIRS[name]))(X, Y), expected)
    assert staged_kernels(ran)


@pytest.mark.parametrize("software", [False, True])
def test_many_submits_and_runs_that_wrap_round_their_parts(monkeypatch, plans, software):
    target = replace(
        device().target,
        submit_seconds=1e-4,
        speeds=SPEEDS["software"],
        grid_side=2,
        software=software,
    )
    monkeypatch.setattr(device(), "target", target)
    for name, value in {"MIN_PARTS": 3, "BUSY_GROUPS": 1, "MAX_RUN_STEPS": 8}.items():
        monkeypatch.setattr(staging, name, value)
    x, y = noise((1031, 3)), noise((1301, 3), seed=1)
    actual, profile = counted(jw.fuse(log_density), x, y)
    assert_same_trees(actual, jax.jit(log_density)(x, y))
    assert all(kernel.runs > 2 * kernel.parts.axis.size for kernel in staged_kernels(plans))
    assert profile.dispatches > 20


def other_dtypes(x, y):
    gaps, waves = x[:, None] - y, jnp.exp(1j * y) * x[:, None]
    close = (abs(gaps) < 1) & (y > 0)
    mixed = gaps.astype("int8") * (y % 3).astype("int8")
    return close.any(1), close.sum(1), mixed.max(1), abs(gaps).argmin(1), waves.sum(1)


@pytest.mark.parametrize("sizes", [(33, 35), (129, 257), (600, 1023)])
def test_ragged_tiles_with_states_and_staged_values_of_every_kind(monkeypatch, plans, sizes):
    monkeypatch.setattr(staging, "MIN_PARTS", 1)
    monkeypatch.setattr(staging, "BUSY_GROUPS", 1)
    monkeypatch.setattr(staging, "MAX_RUN_STEPS", 16)
    x, y = noise(sizes[0], "int32") * 2, noise(sizes[1], "int32", seed=1)
    assert_same_trees(jw.fuse(other_dtypes)(x, y), jax.jit(other_dtypes)(x, y))
    assert staged_kernels(plans)


def test_more_columns_than_a_software_adapter_will_loop_over(plans):
    def function(x, y):
        return gaussian(x, y).sum(1), squared_distances(x, y).argmin(1)

    x, y = noise((33, 1)), noise((600_001, 1), seed=1)
    y[-33:] = x = x + 9 * (np.arange(33, dtype="float32")[:, None] % 2)
    total, nearest = jw.fuse(function)(x, y)
    assert_close(total, [np.exp(-((y.astype("float64") - at) ** 2)).sum() for at in x])
    assert list(nearest) == [abs(y - at).argmin() for at in x]
    assert staged_kernels(plans)


@pytest.mark.parametrize("is_looped", [False, True])
def test_a_minimum_is_found_again_by_its_gradient(monkeypatch, plans, is_looped):
    """Were the distances to differ by a bit the second time, none would equal the minimum."""
    if is_looped:
        monkeypatch.setattr(placement, "MAX_COPIES", 2)
        monkeypatch.setattr(blocks, "MAX_REGISTERS", 0)
        monkeypatch.setattr(staging, "LOOPED_COLUMNS", 4)
    assert_same_trees(jw.fuse(jax.grad(chamfer))(X, Y), jax.grad(chamfer)(X, Y))
    assert any(kernel.loops for kernel in staged_kernels(plans)) == is_looped


def test_reciprocals_over_pairs_keep_their_special_values():
    def function(x, y):
        return (1 / (x[:, None] * y)).sum(1), ((x[:, None] * y) ** -3).sum(1)

    x, y = f32([0, -0.0, INF, -INF, NAN, 1, -4, 0.3, 1e-9]), f32([1, 2, 3])
    assert_close(np.stack(jw.fuse(function)(x, y)), np.stack(jax.jit(function)(x, y)), 1e-6, 0)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8"])
def test_points_are_transposed_for_a_kernel_that_stores_their_pairs(monkeypatch, ran, dtype):
    def function(x, y):
        return abs(x[:, None] - y).max(-1)

    monkeypatch.setattr(plain, "MIN_LOADS", 1)
    x, y = ((3 * own).astype(dtype) for own in (X, Y))
    assert_same_trees(jw.fuse(function)(x, y), jax.jit(function)(x, y), 0)
    assert [len(kernel.stores) for kernel in ran[0].kernels] == [3, 1]
