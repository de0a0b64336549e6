"""Rewrites keep a program's meaning, and tilings keep to their budgets."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxwgpu.ir.interpret import interpret
from jaxwgpu.ir.plan import Plan
from jaxwgpu.schedule import scheduler
from jaxwgpu.schedule.cut import cut
from jaxwgpu.schedule.kinds import KINDS, expand
from jaxwgpu.schedule.target import Target
from jaxwgpu.schedule.tuning import MAX_STEPS
from jaxwgpu.wgsl.emit import SOURCES, emit_kernels
from tests import programs
from tests.support import assert_close, computation_of, noise, schedule


@st.composite
def layouts(draw, sizes):
    shape = tuple(draw(st.lists(st.sampled_from(sizes), min_size=1, max_size=3)))
    return shape, tuple(sorted(draw(st.sets(st.integers(0, len(shape) - 1), min_size=1))))


def unallocated(shape):
    return np.broadcast_to(np.float32(0), shape)


@pytest.mark.parametrize("function", programs.PROGRAMS)
@given(layouts([1, 2, 3, 8, 37, 100]), st.sampled_from([1, 2, 8]), st.booleans())
def test_scheduling_under_tiny_limits_changes_no_answer(function, layout, threads, software):
    shape, dims = layout
    x = noise(shape)
    computation = computation_of(lambda x: function(x, dims), x)
    plan = schedule(computation, Target(threads=threads, software=software))
    expected = programs.PROGRAMS[function](x.astype(np.float64), dims)
    for program in (cut(computation, Target()), plan):
        for actual, wanted in zip(
            interpret(program, [x] * len(program.inputs)), expected, strict=True
        ):
            assert_close(actual, np.ravel(wanted), atol=1e-6 * np.abs(wanted).max() + 1e-5)


@settings(max_examples=150)
@pytest.mark.parametrize("function", [programs.siblings, programs.softmax])
@given(layouts([1, 3, 5, 64, 1001, 4096, 70_000, 10**7]), st.booleans())
def test_tilings_keep_to_the_portable_limits_and_short_loops(function, layout, software):
    shape, dims = layout
    if np.prod(shape, dtype=object) > 2**31:
        shape, dims = shape[:1], (0,)
    target = Target(software=software)
    plan = schedule(computation_of(lambda x: function(x, dims), unallocated(shape)), target)
    for kernel, tiling in zip(plan.kernels, plan.tilings, strict=True):
        assert tiling.rows.threads * tiling.columns.threads <= target.threads
        assert kernel.run_length <= MAX_STEPS * tiling.columns.span
        assert len(kernel.reads | kernel.writes) <= target.bindings


@pytest.mark.parametrize(
    ("function", "shape", "dims", "kernels"),
    [
        (programs.siblings, (65536, 4096), (1,), 1),
        (programs.siblings, (65536, 4096), (0,), 2),
        (programs.siblings, (65536, 4096), (0, 1), 2),
        (programs.softmax, (65536, 4096), (1,), 1),
        (programs.two_sweeps, (65536, 4096), (1,), 1),
        (lambda x, dims: programs.softmax(x, dims)[:1], (4, 10**7), (1,), 3),
    ],
)
def test_kernel_counts(function, shape, dims, kernels):
    plan = schedule(computation_of(lambda x: function(x, dims), unallocated(shape)), Target())
    assert len(plan.kernels) == kernels


def test_adjacent_axes_are_coalesced():
    computation = computation_of(
        lambda x: [programs.SUM(x, (2, 3, 4))], unallocated((2, 3, 4, 5, 6, 7, 8))
    )
    (kernel,) = schedule(computation, Target(software=True)).kernels
    assert [axis.size for axis in kernel.rows + kernel.columns] == [6, 56, 120]


def test_every_kind_has_a_source():
    assert SOURCES.keys() == KINDS.keys()


def power_method(x):
    """Multiply a vector by `x` and its transpose in turn, so that every other kernel repeats."""
    vector = programs.SUM(x, (1,))
    for step in range(20):
        vector = programs.SUM(x * vector, (step % 2,))
    return [vector]


def test_a_kernel_that_repeats_is_tiled_once(monkeypatch):
    x, expanded = noise((70, 90)) / 16, []
    monkeypatch.setattr(scheduler, "expand", lambda *args: expanded.append(args) or expand(*args))
    computation = computation_of(power_method, x)
    plan = schedule(computation, Target(threads=2))
    assert len(expanded) < len(plan.kernels) / 2
    (expected,) = interpret(cut(computation, Target()), [x])
    assert_close(interpret(plan, [x])[0], expected, atol=1e-5 * np.abs(expected).max())


def test_a_kernel_that_repeats_gets_the_shaders_that_it_would_alone():
    target = Target(threads=2)
    plan = schedule(computation_of(power_method, unallocated((70, 90))), target)
    for step, shaders in zip(plan.steps, emit_kernels(plan, target), strict=True):
        (alone,) = emit_kernels(Plan(plan.buffers, (step,), (), ()), target)
        assert list(map(vars, shaders)) == list(map(vars, alone))


def test_a_long_chain_does_not_overflow_the_stack():
    def chain(x):
        for _ in range(3000):
            x = x + 1
        return [programs.SUM(x, (0,))]

    x = np.zeros(2, np.float32)
    assert interpret(schedule(computation_of(chain, x), Target()), [x])[0] == 6000
