"""Long stacks and concatenations: in a region over all pairs, and otherwise in XLA."""

import jax
import jax.numpy as jnp
import pytest
from jax import lax

import jaxwgpu as jw
from tests.fuse.test_pairs import assert_linear, gradient, points
from tests.support import assert_same_trees, noise

JOINS = {
    "stack": lambda pieces: jnp.stack(pieces, -1),
    "concatenate": lambda pieces: lax.concatenate(pieces, 1),
}


def mixture(join, count=17):
    def function(x, y):
        distances = ((x[:, None] - y) ** 2).sum(-1)
        joined = JOINS[join]([-distances / width for width in range(1, count + 1)])
        return jax.nn.logsumexp(joined, tuple(range(1, joined.ndim)))

    return function


@pytest.mark.parametrize("join", JOINS)
@pytest.mark.parametrize("count", [17, 40])
def test_pairs_take_linear_memory(monkeypatch, join, count):
    function = jw.fuse(mixture(join, count))
    both = lambda x, y: (function(x, y), gradient(function)(x, y))  # noqa: E731
    assert_linear(monkeypatch, both, points(10**6, 3), points(10**6, 3))


@pytest.mark.parametrize("join", JOINS)
def test_pairs_have_their_values(ran, join):
    x, y, function = noise((9, 2)), noise((7, 2), seed=1), mixture(join)
    assert_same_trees(jw.fuse(gradient(function))(x, y), jax.jit(gradient(function))(x, y))
    assert len(ran) == 1


@pytest.mark.parametrize(("count", "operands"), [(16, 16), (17, 1)])
def test_xla_joins_many_plain_arrays(ran, count, operands):
    pieces = list(noise((count, 5)))
    total = jw.fuse(lambda pieces: lax.concatenate(pieces, 0).sum())(pieces)
    assert_same_trees(total, jnp.sum(jnp.stack(pieces)))
    assert [len(plan.inputs) for plan in ran] == [operands]
