"""Softmax and logsumexp in plain JAX take one pass, and still give JAX's answers."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.ir.text import plan_text
from tests.support import INF, NAN, assert_close, assert_same_trees, f32, noise

ROWS = f32(
    [[1, 2, 3], [-INF] * 3, [-INF, 0, 1], [INF, 0, 1], [NAN, 0, 1], [900, -900, 900], [INF] * 3]
)
WEIGHTS = f32([2, 0, -1])
FORMS = {
    "softmax": jax.nn.softmax,
    "log_softmax": jax.nn.log_softmax,
    "logsumexp": lambda x: jax.nn.logsumexp(x, 1),
    "scaled": lambda x: jax.nn.logsumexp(x, 1, b=0.5),
    "weighted": lambda x: jax.nn.logsumexp(x, 1, b=WEIGHTS, return_sign=True),
    "by hand": lambda x: (x.max(1), (WEIGHTS * jnp.exp(x - x.max(1, keepdims=True))).sum(1)),
    "another shift": lambda x: (jnp.exp(x - 1).sum(1), x.max(1)),
}


@pytest.mark.parametrize("name", FORMS)
def test_awkward_rows_are_as_in_jax(ran, name):
    jax.tree.map(assert_close, jw.fuse(FORMS[name])(ROWS), FORMS[name](jnp.asarray(ROWS)))
    assert "exp_sum" in plan_text(ran[0])


def test_awkward_rows_over_all_pairs_on_the_device():
    def function(rows, column):
        scores = jnp.repeat(rows, 12, 1)[:, None] + column[:, None]
        return jax.nn.logsumexp(scores, 2), scores.argmax(2), scores.argmin(2)

    column = np.zeros(40, "float32")
    jax.tree.map(assert_close, jw.fuse(function)(ROWS, column), function(ROWS, column))


MASKS = {
    "-inf": lambda scores, mask: jax.nn.softmax(jnp.where(mask, scores, -INF)),
    "where": lambda scores, mask: jax.nn.softmax(scores, where=mask),
    "the lowest float": lambda scores, mask: jax.nn.softmax(jnp.where(mask, scores, -3e38)),
}


@pytest.mark.parametrize("name", MASKS)
def test_attention_with_a_row_whose_keys_are_all_masked(ran, name):
    def attend(q, k, v):
        mask = jnp.arange(len(k)) < 30 * jnp.arange(len(q))[:, None]
        return MASKS[name](q @ k.T, mask) @ v

    def both(*operands):
        result, pull_back = jax.vjp(attend, *operands)
        return result, pull_back(jnp.ones_like(result))

    operands = noise((9, 4)), noise((300, 4), seed=1), noise((300, 2), seed=2)
    assert_same_trees(jw.fuse(both)(*operands), both(*operands))
    assert sum(len(kernel.nodes) for kernel in ran[0].kernels) < 900
