"""Loops of arithmetic with no reduction, and the rolls and paddings that stencils are made of."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.frontend.offload.xla import xla_seconds
from jaxwgpu.frontend.rules.xla_work import Cpu
from jaxwgpu.ir.flow import flows, nested
from jaxwgpu.ir.nodes import Apply, extent
from jaxwgpu.schedule.target import Target
from tests.fuse.checks import check, in_a_region, with_gradient
from tests.support import (
    DESKTOP,
    assert_equal,
    assert_same_trees,
    counted,
    device,
    emit_plan,
    noise,
    plans_of,
    pretend,
)


def array(*shape):
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def laplacian(u, xp=jnp):
    return sum(xp.roll(u, by, axis) - u for by in (1, -1) for axis in range(u.ndim))


def heat(u, steps=1000):
    return lax.fori_loop(0, steps, lambda _, u: u + 0.1 * laplacian(u), u)


def wave(before, u, speed, steps=20):
    def advance(_, fields):
        before, u = fields
        return u, (2 * u - before + speed * laplacian(u)).at[0].set(0)

    return lax.fori_loop(0, steps, advance, (before, u))


def fields(shape, count=3):
    return [noise(shape, seed=seed) / 8 for seed in range(count)]


def dispatches(plan):
    return sum(extent(counters) for _, counters in nested(plan.steps))


def padding(mode):
    def step(u, _):
        p, inside = jnp.pad(u, 1, mode), [slice(1, -1)] * u.ndim
        sides = [(axis, side) for axis in range(u.ndim) for side in (slice(2, None), slice(-2))]
        return u + 0.1 * sum(p[(*inside[:a], side, *inside[a + 1 :])] - u for a, side in sides)

    return step


def every_axis(u, shift):
    return jnp.roll(u, (shift,) * u.ndim, range(u.ndim))


STENCILS = {  # Each takes an array and a traced integer.
    "rolls": lambda u, _: u + 0.1 * laplacian(u),
    "diagonals": lambda u, _: (2 * u + every_axis(u, 1) + every_axis(u, -2)) / 4,
    "only rolls": lambda u, _: every_axis(u, 3),
    "traced rolls": lambda u, k: (u + every_axis(u, k)) / 2,
    "fluxes": lambda u, _: u - 0.1 * (jnp.roll(u * u, 1, 0) - jnp.roll(u * u, -1, 1)),
    "walls": lambda u, _: jnp.concatenate([u[:1], (u[2:] + u[1:-1] + u[:-2]) / 3, u[-1:]]),
    "an interior": lambda u, _: u.at[1:-1].set((u[2:] + u[:-2]) / 2),
    **{mode: padding(mode) for mode in ("constant", "edge", "wrap")},
}


@pytest.mark.parametrize(("shape", "steps"), [((32, 64), 8), ((37, 41), 7)])
def test_a_wave_matches_numpy(shape, steps):
    before, u, speed = arrays = fields(shape)
    actual, profile = counted(jw.fuse(functools.partial(wave, steps=steps)), *arrays)
    before, u = before.astype("float64"), u.astype("float64")
    for _ in range(steps):
        before, u = u, 2 * u - before + speed * laplacian(u, np)
        u[0] = 0
    assert_same_trees(actual, (before.astype("float32"), u.astype("float32")))
    assert (profile.callbacks, profile.dispatches) == (1, steps)
    assert_equal(arrays, fields(shape))


def test_a_wave_of_packed_bytes():
    def slosh(a, b):
        return lax.fori_loop(0, 7, lambda _, c: (c[1], jnp.roll(c[1], 1) - c[0]), (a, b))

    a, b = (noise(1031, "int8", seed) for seed in range(2))
    assert check(slosh, a, b).dispatches == 7


def test_a_wave_in_slices_updates_each_element_once(monkeypatch):
    """Each of two slices has five workgroups, in a grid of six."""
    function, arrays = functools.partial(wave, steps=6), fields((160, 256))
    with monkeypatch.context() as patch:
        (plan,) = plans_of(patch, jw.fuse(function), *arrays)
    speeds = Target.speeds._replace(dispatch=1e-9, arithmetic=1e6)
    seconds = emit_plan(plan, Target(submit_seconds=1e9, speeds=speeds))[0].seconds
    limits = dict(grid_side=3, submit_seconds=0.55 * seconds, speeds=speeds)
    small = dataclasses.replace(device().target, **limits)
    monkeypatch.setattr(device(), "target", small)
    assert check(function, *arrays).dispatches == 2 * 6


def test_a_wave_runs_in_pieces():
    with jw.options(memory_limit=2**19):
        profile = check(functools.partial(wave, steps=7), *fields((257, 160)))
    assert profile.dispatches > 7


@pytest.mark.parametrize("name", STENCILS)
def test_stencils_on_the_device(name):
    def loop(u, k):
        return lax.fori_loop(0, 3, lambda _, u: STENCILS[name](u, k) * 0.9, u)

    profile = check(loop, noise((33, 35)) / 4, np.int32(-40))
    assert profile.callbacks == 1 and profile.dispatches <= 3 + 2


@pytest.mark.parametrize("name", STENCILS)
def test_stencils_and_their_gradients(ran, name):
    def loop(u, k):
        return lax.fori_loop(0, 6, lambda _, u: STENCILS[name](u, k) * 0.9, u)

    args = noise((9, 11, 13)) / 4, np.int32(5)
    assert_same_trees(jw.fuse(with_gradient(loop))(*args), jax.jit(with_gradient(loop))(*args))
    assert any(any(flows(plan.steps)) for plan in ran)


@pytest.mark.parametrize("shape", [(19, 21), (7, 9, 10)])
@pytest.mark.parametrize("name", STENCILS)
def test_stencils_in_a_python_loop(ran, name, shape):
    function = in_a_region(lambda u, k: functools.reduce(STENCILS[name], [k] * 7, u))
    args = noise(shape) / 4, np.int32(4)
    assert_same_trees(jw.fuse(function)(*args), jax.jit(function)(*args))
    assert ran


@pytest.mark.once
@pytest.mark.parametrize("shape", [(64, 64), (2048, 2048), (12, 12, 12), (128, 128, 128)])
@pytest.mark.parametrize("name", STENCILS)
def test_repeated_stencils_share_their_shaders(monkeypatch, name, shape):
    def repeated(u, k):
        return functools.reduce(STENCILS[name], [k] * 20, u).sum()

    (plan,) = plans_of(monkeypatch, jw.fuse(repeated), array(*shape), np.int32(1))
    assert len(plan.kernels) <= 24 and max(len(kernel.nodes) for kernel in plan.kernels) < 160
    assert len({shader.source for shader in emit_plan(plan, Target())}) <= 6


@pytest.mark.parametrize("shift", [-12, -1, 0, 3, 5, 2**31 - 1])
def test_a_traced_roll_takes_one_load(ran, shift):
    x = noise((5, 7))
    rolled, _ = jw.fuse(in_a_region(every_axis))(x, np.int32(shift))[0]
    assert_equal(rolled, np.roll(x, (shift, shift), (0, 1)))
    assert max(len(kernel.lookups) for kernel in ran[0].kernels) == 1


CARRIES = {  # From three carries to the next three.
    "a leapfrog": lambda a, b, c: (b, laplacian(b) / 4 - a, c / 2),
    "a backward one": lambda a, b, c: (laplacian(a) / 4 - b, a, c),
    "the older is shifted": lambda a, b, c: (b, laplacian(a) / 4 - b, c),
    "the older is read twice": lambda a, b, c: (b, laplacian(b) / 4 - a, (a + c[::-1]) / 2),
    "the older is unread": lambda a, b, c: (b, laplacian(b) / 4, c),
    "three levels": lambda a, b, c: (b, c, laplacian(c) / 4 - a + b / 2),
    "three backwards": lambda a, b, c: (laplacian(a) / 4 - c + b / 2, a, b),
    "two copies": lambda a, b, c: (c, c, laplacian(c) / 4 - a + b / 2),
    "an exchange": lambda a, b, c: (b, a, laplacian(c) / 4 + a),
    "a rotation": lambda a, b, c: (b, c, jnp.roll(a, 1) * 0.9),
    "a transpose": lambda a, b, c: (b.T, laplacian(b) / 4 - a, c),
}


@pytest.mark.parametrize("steps", [2, 6, 7])
@pytest.mark.parametrize("name", CARRIES)
def test_carries_that_take_each_others_values(ran, name, steps):
    def loop(*carries):
        return lax.fori_loop(0, steps, lambda _, c: CARRIES[name](*c), carries)

    def others(a, b, c):  # Carries that start alike or computed, and end unused or used again.
        first, second, third = loop(a, a, b + c)
        return second, first * 2, loop(third, second, a)[2]

    for function in (loop, others):
        arrays = fields((33, 33))
        assert_same_trees(jw.fuse(function)(*arrays), jax.jit(function)(*arrays))
        assert_equal(arrays, fields((33, 33)))
    assert len(ran) == 2


@pytest.mark.parametrize("reverse", [False, True])
def test_a_counter_takes_no_dispatch_at_each_step(reverse):
    def driven(u, start):
        def step(carry, push):
            k, u = carry
            return (k + 3, u + 0.1 * laplacian(u) + push * jnp.sin(k / 9)), None

        return lax.scan(step, (start, u), noise(20), reverse=reverse)[0]

    assert check(driven, noise((33, 35)), np.int32(-7)).dispatches <= 20 + 4


def test_a_while_loop_of_stencils():
    assert check(heat, noise((33, 35)), np.int32(5)).callbacks == 1


def test_frames_of_a_stencil(ran):
    def film(*arrays):
        def frame(state, _):
            state = wave(*state, arrays[2], 5)
            return state, state[1][7]

        return lax.scan(frame, arrays[:2], length=3)

    arrays = fields((33, 35))
    assert_same_trees(jw.fuse(film)(*arrays), jax.jit(film)(*arrays))
    assert len(ran) == 1


TRANSFORMATIONS = {
    "grad": with_gradient,
    "jvp": lambda f: lambda *x: jax.jvp(f, x, x),
    "vmap": lambda f: (
        lambda a, b, c: jax.vmap(f, (0, None, 1))(jnp.stack([a, b]), b, jnp.stack([c, a], 1))
    ),
    "checkpoint": lambda f: with_gradient(jax.checkpoint(f)),
}


@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_transformations_of_a_wave(ran, name):
    transform, function = TRANSFORMATIONS[name], functools.partial(wave, steps=7)
    expected = jax.jit(transform(function))(*(arrays := fields((33, 35))))
    for fused in (jw.fuse(transform(function)), transform(jw.fuse(function))):
        ran.clear()
        assert_same_trees(fused(*arrays), expected)
        assert any(any(flows(plan.steps)) for plan in ran)


@pytest.mark.once
@pytest.mark.parametrize("steps", [20, 1000])
def test_a_step_is_one_dispatch_and_nothing_is_copied(monkeypatch, steps):
    function = jw.fuse(functools.partial(wave, steps=steps))
    (plan,) = plans_of(monkeypatch, function, *[array(2048, 2048)] * 3)
    assert dispatches(plan) == steps and len(plan.kernels) == 5 and len(plan.held) <= 7
    for kernel in plan.kernels:
        assert len(kernel.stores) == 1
        assert not {node.op for node in kernel.nodes if isinstance(node, Apply)} & {"div", "rem"}


def fill(u):
    return lax.fori_loop(0, len(u) - 1, lambda k, u: u.at[k + 1].set(u[k] * 2), u)


NO_REGION = {
    "scalars": (lambda x: lax.fori_loop(0, 1000, lambda _, x: jnp.cos(x), x), ()),
    "a tiny stencil": (heat, (8, 8)),
    "a short loop in each element": (lambda x: lax.fori_loop(0, 9, lambda _, x: x * x, x), (4096,)),
    "a search": (lambda x: jnp.searchsorted(x, x), (4096,)),
    "one element at a time": (fill, (4096,)),
}


@pytest.mark.parametrize("name", NO_REGION)
def test_loops_that_start_no_region(monkeypatch, name):
    function, shape = NO_REGION[name]
    assert not plans_of(monkeypatch, jw.fuse(function), array(*shape))


def record(u):
    def step(k, carry):
        return carry[0] * 0.9, carry[1].at[k].set(carry[0])

    return lax.fori_loop(0, 4096, step, (u, jnp.zeros((4096, *u.shape))))


@pytest.mark.once
@pytest.mark.parametrize(
    ("function", "arguments", "is_offloaded"),
    [
        (heat, [array(1024, 1024)], True),
        (heat, [array(128, 128)], False),
        (wave, [array(2048, 2048)] * 3, True),
        (wave, [array(48, 48)] * 3, False),
        (record, [array(2048)], False),
    ],
)
def test_the_cost_model_chooses(monkeypatch, function, arguments, is_offloaded):
    pretend(monkeypatch, DESKTOP)
    assert bool(plans_of(monkeypatch, jw.fuse(function), *arguments)) == is_offloaded


@pytest.mark.once
def test_xla_is_charged_for_copying_carries():
    """A Xeon of 16 cores takes 0.11 s, and the estimate should lean low."""
    assert 0.04 < xla_seconds(jax.make_jaxpr(wave)(*[array(2048, 2048)] * 3), Cpu(16)) < 0.11
