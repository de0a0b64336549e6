"""An operand that callbacks share is uploaded once. Its copy must never stand for another array."""

import jax
import jax.numpy as jnp
import pytest
from jax import lax

import jaxwgpu as jw
from tests.support import assert_same_trees, counted, in_xla, noise

pytestmark = pytest.mark.once

X = noise((3, 80, 64))


def loss(x):
    return jnp.tanh(x).sum(1).var()


def pull_backs_of_a_batch_one_by_one(f):
    pull_backs = jax.vmap(lambda x: jax.vjp(f, x)[1])(X)
    return lax.map(lambda pull_back: pull_back(1.0), pull_backs)


def a_pull_back_whose_arrays_were_changed(f):
    def doubled(x):
        return 2 * x if x.shape == X[0].shape else x

    return jax.tree.map(doubled, jax.vjp(f, jnp.asarray(X[0]))[1])(1.0)


@pytest.mark.parametrize("outer", [lambda f: f, jax.jit])
def test_each_member_of_a_batch_has_its_own_copy(outer):
    actual = outer(lambda: pull_backs_of_a_batch_one_by_one(jw.fuse(loss)))()
    assert_same_trees(actual, pull_backs_of_a_batch_one_by_one(loss))


@pytest.mark.parametrize("outer", [lambda f: f, jax.jit])
def test_a_changed_residual_is_uploaded_anew(outer):
    (actual,) = outer(lambda: a_pull_back_whose_arrays_were_changed(jw.fuse(loss)))()
    assert_same_trees(actual, jax.grad(loss)(2 * X[0]))


def test_a_second_derivative_can_be_transposed():
    def transposed(f):
        def curvature(v):
            return jax.grad(lambda x: jax.jvp(f, (x,), (v,))[1])(X[0])

        return jax.linear_transpose(curvature, X[1])(X[2])

    assert_same_trees(transposed(jw.fuse(loss)), transposed(loss), 1e-4)


def test_a_linear_loop_that_xla_runs_can_be_transposed():
    def linear(x):
        return lax.scan(lambda v, _: (in_xla(v) + x.sum(0), None), x[0], length=3)[0]

    actual, expected = (jax.linear_transpose(f, X[0])(X[1, 0]) for f in (jw.fuse(linear), linear))
    assert_same_trees(actual, expected)


def test_a_gradient_within_another_fuse_takes_one_callback():
    actual, profile = counted(jw.fuse(lambda x: jax.grad(jw.fuse(loss))(x - x.mean())), X[0])
    assert profile.callbacks == 1
    assert_same_trees(actual, jax.grad(loss)(X[0] - X[0].mean()))
