"""Seeded random programs, fused and plain: the same values, and the same gradients.

Set RANDOM_PROGRAMS for a longer run.
"""

import os
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.frontend.regions import fission, partition
from jaxwgpu.frontend.rules import scatters
from jaxwgpu.ir import factorisations, segments
from jaxwgpu.schedule import merge, placement, plain, product, slabs, staging, tuning
from jaxwgpu.schedule.target import Target
from tests.fuse.generator import random_program
from tests.oracle import widest
from tests.support import assert_close, counted, interpret_plans, noise

PROGRAMS = int(os.environ.get("RANDOM_PROGRAMS", "12"))
# With these, a small program takes the paths that are meant for large ones.
LOW_THRESHOLDS = [
    (factorisations, "BLOCK", 16),
    (segments, "BLOCK_BITS", 2),
    (segments, "MIN_GROUPS", 0),
    (segments, "MIN_COLUMNS", 0),
    (segments, "MIN_ELEMENTS", 0),
    (partition, "MAX_REPEATED", 2),
    (fission, "MIN_TERMS", 0),
    (fission, "MIN_STEPS", 2),
    (placement, "MAX_UNROLLED", 2),
    (placement, "MAX_CHAINED", 5),
    (placement, "MAX_SHORT_CHAIN", 2),
    (placement, "MAX_GENERATIONS", 1),
    (placement, "MAX_SITES", 1),
    (placement, "MAX_NESTED", 1),
    (placement, "FREE_MAPPED_COST", 0),
    (placement, "COSTLY_ELEMENT", 2),
    (product, "MAX_THIN_SIDE", 1),
    (slabs, "MIN_ROWS", 4),
    (slabs, "MIN_SIDE", 2),
    (merge, "MAX_NODES", 30),
    (scatters, "MAX_TESTED", 1),
    (plain, "MIN_LOADS", 1),
    (plain, "MIN_REUSE", 0),
    (staging, "WAVE", 2),
    (staging, "MIN_PARTS", 2),
    (staging, "MAX_RUN_STEPS", 2),
    (staging, "LOOPED_COLUMNS", 2),
    (tuning, "LARGE_ELEMENTS", 1),
]


def with_gradient(function):
    def loss(reals, arguments):
        results = function(*(reals.get(k, x) for k, x in enumerate(arguments)))
        return sum(jnp.vdot(noise(x.shape), x.astype("float32")) for x in results), results

    def both(*arguments):
        reals = {k: x for k, x in enumerate(arguments) if x.dtype == "float32"}
        return jax.grad(loss, has_aux=True)(reals, arguments)

    return both


def assert_agree(actual, expected):
    """Values are near 1 on the way, so errors are no smaller where results cancel."""
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert jax.typeof(ours) == jax.typeof(theirs)
        share = 1e-4 if theirs.dtype == "float32" else 0
        assert_close(ours, theirs, rtol=0, atol=share * np.abs(widest(theirs)).max(initial=1))


def check(monkeypatch, seed):
    """A third of the programs are differentiated outside `fuse`, and a third inside."""
    for threshold in random.Random(seed).sample(LOW_THRESHOLDS, seed % 2 * 10):
        monkeypatch.setattr(*threshold)
    function, arguments = random_program(seed)
    plain = with_gradient(function) if seed % 3 else function
    fused = jax.jit(with_gradient(jw.fuse(function))) if seed % 3 == 1 else jw.fuse(plain)
    actual, profile = counted(fused, *arguments)
    with jw.options(backend="xla"):
        try:
            assert_agree(actual, jax.jit(plain)(*arguments))
        except (AssertionError, jax.errors.JaxRuntimeError):
            # XLA may compute a value twice, differently, and so miss a maximum in its gradient.
            # It also fails on some layouts of an FFT.
            with jax.disable_jit():
                assert_agree(actual, plain(*arguments))
    return profile


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_in_the_interpreter(monkeypatch, seed):
    rng = random.Random(seed)
    target = Target(
        bindings=rng.choice([8, 8, 16]),
        threads=rng.choice([1, 4, 32, 256]),
        workgroup_bytes=rng.choice([2**10, 2**14]),
        software=rng.random() < 0.5,
        scratch_bytes=rng.choice([2**11, 2**14, 2**25]),
        byte_cost=rng.choice([0, Target.byte_cost]),
        dispatch_cost=rng.choice([0, Target.dispatch_cost]),
    )
    ran = interpret_plans(monkeypatch, target)
    check(monkeypatch, seed)
    assert ran


def device_seeds():
    """A few run on every adapter. The others take minutes, so they run with the slow tests."""
    seeds, quick = range(10**6 + 2, 10**6 + 2 + max(40, PROGRAMS // 6)), PROGRAMS // 6
    return [*seeds[:quick], *(pytest.param(s, marks=pytest.mark.slow) for s in seeds[quick:])]


@pytest.mark.parametrize("seed", device_seeds())
def test_on_the_device(monkeypatch, seed):
    assert check(monkeypatch, seed).callbacks
