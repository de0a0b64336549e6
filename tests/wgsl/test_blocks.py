"""The product's skeleton on the device, with the tiles that a card gets, and in slabs."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.ir.flow import Repeat, leaves
from jaxwgpu.schedule import blocks, slabs
from tests.fuse.problems import squared_distances
from tests.support import (
    INF,
    NAN,
    assert_close,
    assert_equal,
    assert_same_trees,
    device,
    noise,
    require,
    watch_plans,
)


@pytest.fixture
def plans(monkeypatch):
    return watch_plans(monkeypatch)


def limit(monkeypatch, **changes):
    monkeypatch.setattr(device(), "target", replace(device().target, **changes))


def products(plans):
    return [step for plan in plans for step in leaves(plan.steps) if step.tiling.kind == "product"]


def fused(function):
    return jw.fuse(lambda *operands: function(*operands))


@pytest.mark.parametrize(
    ("subscripts", "left", "right", "registers"),
    [
        ("ik,kj->ij", (130, 37), (37, 70), 64),
        ("ki,jk->ji", (21, 40), (300, 21), 32),
        ("bik,bjk->bij", (3, 9, 40), (3, 6, 40), 16),
        ("aikl,ljkb->iabj", (3, 5, 4, 7), (7, 2, 4, 3), 16),
    ],
)
def test_layouts(monkeypatch, plans, subscripts, left, right, registers):
    limit(monkeypatch, registers=registers, grid_side=2)
    x, y = noise(left, "int32"), noise(right, "int32", seed=1)
    assert_equal(
        fused(lambda x, y: jnp.einsum(subscripts, x, y))(x, y), np.einsum(subscripts, x, y)
    )
    assert products(plans)


@pytest.mark.parametrize("dtype", ["bfloat16", "int8", "bool", "complex64", "float64"])
def test_dtypes(plans, dtype):
    require(dtype)
    x = noise((9, 21), "int32") * (noise((9, 21)) > 1)
    x = (x * (1 + 2j) if dtype == "complex64" else x).astype(dtype)
    with jax.enable_x64(dtype == "float64"):
        assert_equal(fused(lambda x: x @ x[:7].T)(x), jnp.matmul(x, x[:7].T))
    assert products(plans)


def test_padding_adds_nothing_beside_infinity_and_nan():
    x, y = np.ones((9, 21), "float32"), np.ones((21, 7), "float32")
    x[8, 20], x[0, 0], y[20, 6] = INF, NAN, 0
    with np.errstate(invalid="ignore"):
        assert_equal(fused(jnp.matmul)(x, y), (x[:, :, None] * y).sum(1))


@pytest.mark.parametrize("depth", [512, 16_384, 1_000_003])
def test_the_error_of_a_long_product(plans, depth):
    """Equal terms are the worst case, since every rounding goes the same way."""
    x = np.full((5, depth), 0.1, "float32")
    expected = np.full((5, 5), depth * float(x[0, 0]) ** 2)
    assert_close(fused(lambda x: x @ x.T)(x), expected, rtol=1e-5, atol=0)
    assert products(plans)


def test_runs_take_turns_at_their_parts(monkeypatch, plans):
    limit(monkeypatch, registers=16)
    for name, value in {"MAX_RUN": 32, "PARTS_BYTES": 2**10}.items():
        monkeypatch.setattr(blocks, name, value)
    x, y = noise((40, 20), "int32"), noise((300, 20), "int32", seed=1)

    def function(x, y):
        return y.T @ y, squared_distances(x, y).argmin(1)

    assert_same_trees(fused(function)(x, y), function(jnp.asarray(x), y))
    kernels = [dispatch.kernel for dispatch in products(plans)]
    assert [kernel.runs > kernel.parts.axis.size for kernel in kernels] == [True] * 2


def test_slabs_of_rows_and_of_columns(monkeypatch, plans):
    limit(monkeypatch, scratch_bytes=2**14)
    monkeypatch.setattr(slabs, "MIN_ROWS", 64)
    x, y = noise((2, 128, 17)), noise((2, 192, 17), seed=1)

    def function(x, y):
        return jnp.tanh(x @ y.mT + jnp.tri(128, 192)) @ y

    assert_same_trees(fused(function)(x, y), function(x, y))
    assert max(buffer.nbytes for buffer in plans[0].buffers) <= y.nbytes
    assert any(isinstance(step, Repeat) for step in plans[0].steps)


def test_a_streamed_product_between_pairs_stores_none_on_the_host():
    x, y = noise((1500, 17)), noise((1400, 17), seed=1)

    def function(x, y):
        return jax.nn.softmax(x @ y.T) @ y

    with jw.options(memory_limit="1MiB"), jw.profile() as counted:
        assert_same_trees(fused(function)(x, y), function(x, y))
    assert counted.bytes_downloaded < 1500 * 1400
