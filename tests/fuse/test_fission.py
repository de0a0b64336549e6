"""Products that the next step does not wait for leave their loop."""

import os

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.frontend.regions import fission
from jaxwgpu.ir.flow import flows, leaves
from jaxwgpu.ir.nodes import extent
from tests.fuse.checks import with_gradient
from tests.support import assert_same_trees, noise

STEPS, BATCH, WIDTH = 5, 3, 4


def random_loop(seed):
    """A recurrent network, with some of the things that such loops carry, read and stack."""
    has, is_reversed = np.random.default_rng(seed).random(12) < 0.5, seed % 2 == 1

    def network(xs, u, w, v):
        def step(carry, x):
            h, at, same, total, peak, table = carry
            x = xs[at] if has[0] else x
            inner = (jnp.sin(x) @ u) @ same if has[1] else x @ u
            new = jnp.tanh(inner + h @ w)
            out = jnp.einsum("bi,ij->jb", h if has[2] else new, v).T
            gram = new.T @ (x if has[3] else out)
            total += gram[::-1] if has[4] else jnp.split(jnp.tile(new, 2).T @ h, 2)[1]
            total = total + gram.T if has[5] else total
            peak = jnp.maximum(peak, out if has[6] else h)
            table = table.at[(new.argmax() if has[7] else at) % 3].set(out[0] + at)
            rows = jax.nn.log_softmax(out + inner), at, 2.0, new if has[8] else out, out
            return (new + out if has[9] else new, at + 1, same, total, peak, table), rows

        first = xs[0], 0, w.T, u, xs[1], v[:3]
        body = jax.checkpoint(step) if has[10] else step
        ends, rows = lax.scan(body, first, xs, reverse=is_reversed)
        return (ends, rows) if has[11] else (ends[3], rows[0])

    return network


@pytest.mark.once
@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_LOOPS", 8))))
def test_random_loops_agree_with_jit(seed, ran, monkeypatch):
    monkeypatch.setattr(fission, "MIN_TERMS", 0)
    runs, run = [], fission._run
    monkeypatch.setattr(fission, "_run", lambda *args: runs.append(1) or run(*args))
    args = noise((STEPS, BATCH, WIDTH)), *noise((3, WIDTH, WIDTH), seed=1) / 2
    function = with_gradient(random_loop(seed))
    assert_same_trees(jw.fuse(function)(*args), jax.jit(function)(*args), terms=1)
    assert runs


@pytest.mark.parametrize("cell", [nn.OptimizedLSTMCell, nn.GRUCell])
def test_a_step_of_a_recurrent_network_multiplies_only_its_state(cell, ran):
    model, xs = nn.RNN(cell(32)), noise((6, STEPS, 40))
    weights = model.init(jax.random.key(0), xs)
    function = jax.grad(lambda weights, xs: (model.apply(weights, xs) ** 2).sum(), (0, 1))
    assert_same_trees(jw.fuse(function)(weights, xs), jax.jit(function)(weights, xs), terms=1)
    kernels = [step.kernel for loop in flows(ran[0].steps) for step in leaves([loop])]
    sizes = {extent(kernel.rows) for kernel in kernels} | {extent(k.columns) for k in kernels}
    assert kernels and not any(size % 40 == 0 or size % 32**2 == 0 for size in sizes)


def test_a_loop_keeps_products_that_would_take_much_memory(ran, monkeypatch):
    monkeypatch.setattr(fission, "MAX_STACKED", 1000)

    def last(xs, u):
        return lax.scan(lambda h, x: (jnp.tanh(x @ u + h), None), jnp.zeros((8, 64)), xs)[0]

    args = noise((20, 8, 16)), noise((16, 64))
    assert_same_trees(jw.fuse(last)(*args), jax.jit(last)(*args), terms=1)
    assert max(buffer.size for buffer in ran[0].buffers) == args[0].size
