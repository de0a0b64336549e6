"""The device against the interpreter, with tilings forced that the tuning might never choose."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.ir.dtypes import STORAGE
from jaxwgpu.ir.graph import column_stores
from jaxwgpu.ir.interpret import interpret
from jaxwgpu.ir.nodes import Axis, Parts, ceil_div, extent
from jaxwgpu.ir.tiling import Spread, Tiling
from jaxwgpu.schedule import plain
from jaxwgpu.schedule.target import Target
from jaxwgpu.schedule.tuning import choose_tiling
from tests import programs
from tests.support import (
    assert_close,
    assert_equal,
    computation_of,
    device,
    emit_plan,
    in_float64,
    noise,
    plans_of,
    run_on_device,
    schedule,
    watch_plans,
)

TILINGS = {
    "one thread": Tiling(Spread(), Spread(), False),
    "thread per row": Tiling(Spread(8, 2), Spread(1, 2), False),
    "lanes": Tiling(Spread(2), Spread(8, 2), False),
    "lanes, vectors": Tiling(Spread(2, 2), Spread(4, 1, 4), False),
    "in registers": Tiling(Spread(), Spread(128, 2, 4), False),
    "across": Tiling(Spread(3), Spread(4, 2), True),
    "across, vectors": Tiling(Spread(4, 2, 4), Spread(2), True),
}


def force(monkeypatch, tiling, is_split):
    """Use `tiling` for the first reducing kernel, and split it into parts of two steps."""
    pending = [tiling]

    def choose(kernel, buffers, target):
        return (
            pending.pop() if pending and kernel.columns else choose_tiling(kernel, buffers, target)
        )

    def parts(kernel, chosen, _target):
        length = 2 * tiling.columns.span
        part = Axis("part", ceil_div(extent(kernel.columns), length))
        return Parts(part, length) if is_split and chosen is tiling else None

    monkeypatch.setattr(plain, "choose_tiling", choose)
    monkeypatch.setattr(plain, "choose_parts", parts)


@pytest.mark.parametrize(
    "function", [programs.siblings, programs.softmax, programs.two_sweeps, programs.indexed]
)
@pytest.mark.parametrize(
    ("name", "is_split"),
    [
        (name, split)
        for name in TILINGS
        for split in (False, True)
        if name != "in registers" or not split
    ],
)
def test_forced_tilings(monkeypatch, function, name, is_split):
    tiling = TILINGS[name]
    # Two axes on each side, none a multiple of a span, with the tiling's own side contiguous.
    x, dims = noise((5, 3, 7, 12)), (0, 2) if tiling.rows_fastest else (1, 3)
    if not tiling.rows_fastest:
        x = noise((5, 3, 7, 28))
    force(monkeypatch, tiling, is_split)
    plan = schedule(computation_of(lambda x: function(x, dims), x), Target())
    assert plan.tilings[0] is tiling
    assert (plan.kernels[0].parts is not None) == is_split
    for actual, expected in zip(run_on_device(plan, [x]), interpret(plan, [x]), strict=True):
        assert_close(actual, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "axis", "dtype", "software"),
    [((3, 5001), 1, "int8", False), ((9004,), 0, "f4", True), ((2001, 12), 0, "f2", False)],
)
def test_a_split_kernel_stores_what_it_reduces(monkeypatch, shape, axis, dtype, software):
    def function(x):
        return (y := x * x + x), y.max(axis), y - y.min(axis, keepdims=True)

    target = replace(device().target, threads=8, software=software)
    monkeypatch.setattr(device(), "target", target)
    plans, x = watch_plans(monkeypatch), jnp.round(3 * noise(shape)).astype(dtype)
    jax.tree.map(assert_equal, jw.fuse(function)(x), function(x))
    assert plans[0].kernels[0].parts and column_stores(plans[0].kernels[0])


@pytest.mark.parametrize("dims", [(0,), (1,)])
@pytest.mark.parametrize("shape", [(301, 523), (304, 528), (308, 532)])
def test_packed_loads_and_stores(shape, dims):
    x = noise(shape) > 2.5
    computation = computation_of(lambda x: [programs.MAX(x, dims), x ^ programs.MAX(x, dims)], x)
    plan = schedule(computation, Target(threads=16))
    some, flipped = run_on_device(plan, [x])
    assert_equal(some, x.any(dims))
    assert_equal(flipped, (x ^ x.any(dims, keepdims=True)).ravel())


@pytest.mark.parametrize("dtype", [dtype for dtype in STORAGE if dtype.itemsize <= 4], ids=str)
def test_every_dtype_moves_in_vectors(monkeypatch, dtype):
    """One at a time, narrow elements are stored by atomics, and take several times as long."""
    x = jax.ShapeDtypeStruct((4096, 1024), dtype)
    (plan,) = plans_of(monkeypatch, jw.add, x, x)
    (shader,) = emit_plan(plan, Target())
    assert shader.source.count("array<vec4<") == 3


@pytest.mark.parametrize(
    ("name", "shape", "axis", "dtype"),
    [
        ("softmax", (7, 33), 1, "float32"),
        ("softmax", (3, 5, 37), 2, "bfloat16"),
        ("softmax", (5, 1027), 1, "float16"),
        ("log_softmax", (9, 3), 1, "bfloat16"),
        ("argmax", (9, 131), 1, "int8"),
        ("softmax", (2, 9001), 1, "float32"),
        ("softmax", (301, 33), 0, "float16"),
        ("var", (3, 1025), 1, "float32"),
        ("sum", (1001, 3), 1, "bfloat16"),
        ("max", (7, 3, 11), 1, "int8"),
        ("any", (1001, 2), 1, "bool"),
    ],
)
def test_tilings_cut_to_a_large_arrays_shape(monkeypatch, name, shape, axis, dtype):
    monkeypatch.setattr("jaxwgpu.schedule.tuning.LARGE_ELEMENTS", 1)
    x = noise(shape, dtype)
    actual = getattr(jw, name)(x, axis)
    rounding = float(jnp.finfo(dtype).eps) if "16" in dtype else 2e-5
    assert_close(actual, in_float64(name, x, axis), rtol=rounding)


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_rows_that_start_within_a_word(monkeypatch, dtype):
    def centred(x, y):
        x = x[1:, 2:]
        return x - (x * y).max(1, keepdims=True), x.astype(np.float32) / x.sum(1, keepdims=True)

    monkeypatch.setattr("jaxwgpu.schedule.tuning.LARGE_ELEMENTS", 1)
    for width in (39, 41):
        x, y = np.abs(noise((14, width), dtype)) + 1, noise(width - 2, dtype, seed=1)
        assert "shifted columns" in str(jw.explain(centred, verbose=True)(x, y))
        jax.tree.map(assert_close, jw.fuse(centred)(x, y), centred(x, y))
        assert_equal(jw.fuse(lambda x: x - x.min(1)[:, None])(x), x - x.min(1)[:, None])


@pytest.mark.parametrize("dtype", ["int8", "float16", "bfloat16", "float32"])
@pytest.mark.parametrize("other", [(7,), (5, 1), (3, 1, 1)])
def test_flat_vectors_run_across_the_ends_of_axes(other, dtype):
    x, y = noise((3, 5, 7), dtype), noise(other, dtype, seed=1)
    assert_equal(jw.add(x, y), x + y)


@pytest.mark.parametrize("dims", [(0,), (1,)])
def test_a_grid_of_two_dimensions_with_surplus_workgroups(monkeypatch, dims):
    target = Target(threads=4, grid_side=7)
    monkeypatch.setattr(device(), "target", replace(device().target, grid_side=7))
    x = noise((1031, 301))
    plan = schedule(computation_of(lambda x: programs.softmax(x, dims), x), target)
    expected = programs.softmax_in_numpy(x.astype(np.float64), dims)
    for actual, wanted in zip(run_on_device(plan, [x]), expected, strict=True):
        assert_close(actual, wanted.ravel())
