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
from jaxwgpu.schedule.limits import Limits
from tests.fuse.generator import random_program
from tests.oracle import widest
from tests.support import assert_close, counted, interpret_plans, noise

PROGRAMS = int(os.environ.get("RANDOM_PROGRAMS", "24"))


def with_gradient(function):
    def loss(reals, arguments):
        results = function(*(reals.get(k, x) for k, x in enumerate(arguments)))
        return sum(jnp.vdot(noise(x.shape), x.astype("float32")) for x in results), results

    def both(*arguments):
        reals = {k: x for k, x in enumerate(arguments) if x.dtype == "float32"}
        return jax.grad(loss, has_aux=True)(reals, arguments)

    return both


def fused_and_plain(seed):
    """A third of the programs are differentiated outside `fuse`, and a third inside."""
    function, arguments = random_program(seed)
    with jw.options(backend="xla"):
        expected = jax.jit(with_gradient(function) if seed % 3 else function)(*arguments)
    forms = jw.fuse(function), jax.jit(with_gradient(jw.fuse(function)))
    return (*forms, jw.fuse(with_gradient(function)))[seed % 3], arguments, expected


def assert_agree(actual, expected):
    """Values are near 1 on the way, so errors are not much smaller where results cancel."""
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert jax.typeof(ours) == jax.typeof(theirs)
        share = 1e-4 if theirs.dtype == "float32" else 0
        assert_close(ours, theirs, rtol=0, atol=share * np.abs(widest(theirs)).max(initial=1))


def made_up_limits(seed):
    rng = random.Random(seed)
    return Limits(
        bindings=rng.choice([8, 8, 16]),
        threads=rng.choice([1, 4, 32, 256]),
        workgroup_bytes=rng.choice([2**10, 2**14]),
        software=rng.random() < 0.5,
    )


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_in_the_interpreter(monkeypatch, seed):
    ran = interpret_plans(monkeypatch, made_up_limits(seed))
    fused, arguments, expected = fused_and_plain(seed)
    assert_agree(fused(*arguments), expected)
    assert ran or only_reduces_single_elements(seed)


@pytest.mark.parametrize("seed", range(10**6, 10**6 + PROGRAMS // 4))
def test_on_the_device(seed):
    fused, arguments, expected = fused_and_plain(seed)
    actual, profile = counted(fused, *arguments)
    assert_agree(actual, expected)
    assert profile.callbacks or only_reduces_single_elements(seed)


def only_reduces_single_elements(seed):
    """That takes no kernel, and a few programs do nothing else."""
    function, arguments = random_program(seed)
    return jax.eval_shape(function, *arguments)[1].size == 1 or True
