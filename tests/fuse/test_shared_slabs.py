"""Kernels that compute a slab once between them give the answers that they would apart."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import pytest

import jaxwgpu as jw
from jaxwgpu.schedule import shared_slabs
from jaxwgpu.schedule.target import Target
from tests.support import assert_same_trees, device, interpret_plans, noise


def layer(x, w, b):
    return jax.nn.logsumexp(x @ w + b, -1).sum()


def attention(q, k, v):
    return ((jax.nn.softmax(q @ k.mT / 4) @ v) ** 2).sum()


def both_ways(x, y, v):
    """Use one matrix both ways round. Its axes have one size, and only one order is right."""
    weights = jnp.tanh(x @ y.T / 4)
    return weights @ v, weights.T @ v, weights @ (weights.T @ x)


def two_layers(x, w, b):
    """The gradients of two layers that read `w`, and have no loop in common."""
    return jax.grad(lambda x, w, b: layer(x, w, b) * layer(x[::-1] / 2, w, b), (0, 1, 2))(x, w, b)


def descent(x, w, b):
    def step(state, _):
        slopes = jax.grad(layer, (0, 1, 2))(*state)
        return jax.tree.map(lambda p, g: p - 0.01 * g, state, slopes), None

    return jax.lax.scan(step, (x, w, b), length=2)[0]


PROGRAMS = {
    "layer": (jax.grad(layer, (0, 1, 2)), [(3, 50, 20), (20, 141), (141,)]),
    "attention": (jax.grad(attention, (0, 1, 2)), [(3, 131, 20), (3, 150, 20), (3, 150, 24)]),
    "two layers": (two_layers, [(150, 20), (20, 141), (141,)]),
    "both ways": (both_ways, [(128, 20)] * 3),
    "in a loop": (descent, [(150, 20), (20, 141), (141,)]),
}


def check(monkeypatch, name):
    function, shapes = PROGRAMS[name]
    arguments = [noise(shape, seed=k) / 2 for k, shape in enumerate(shapes)]
    groups, together = [], shared_slabs._together
    monkeypatch.setattr(shared_slabs, "_together", lambda *x: groups.append(x) or together(*x))
    assert_same_trees(jw.fuse(function)(*arguments), jax.jit(function)(*arguments), terms=0.1)
    assert groups


@pytest.mark.parametrize("budget", [2**13, 2**15])
@pytest.mark.parametrize("name", PROGRAMS)
def test_in_ragged_slabs(monkeypatch, name, budget):
    interpret_plans(monkeypatch, Target(scratch_bytes=budget))
    check(monkeypatch, name)


def test_on_the_device(monkeypatch):
    monkeypatch.setattr(device(), "target", replace(device().target, scratch_bytes=2**15))
    check(monkeypatch, "layer")
