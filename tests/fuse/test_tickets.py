"""An operand that callbacks share is uploaded once. Its copy must never stand for another array."""

import operator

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


def steps_of_xla(w, x):
    return lax.scan(lambda w, _: (in_xla((x @ w) @ x) / 999, None), w, length=3)[0].sum()


def counted_steps_of_xla(w, x):
    """JAX runs a `while` again for its derivative, here with a region that has no tangent."""

    def step(carry):
        count, w = carry
        return count + 1, w * in_xla((x + count).sum(0))

    return lax.while_loop(lambda carry: carry[0] < 2, step, (0, w))[1].sum()


def saving_everything(w, x):
    def scaled(w, x):
        return w.sum() * counted_steps_of_xla(jnp.ones_like(w), x)

    return jax.checkpoint(scaled, policy=jax.checkpoint_policies.everything_saveable)(w, x)


def pulled_back(f, w, x):
    return jax.vjp(lambda w: f(w, x), w)[1], 1.0


def pushed_forward(f, w, x):
    return jax.linearize(lambda w: f(w, x), w)[1], w


@pytest.mark.parametrize("outer", [lambda f: f, jax.jit])
def test_each_member_of_a_batch_has_its_own_copy(outer):
    actual = outer(lambda: pull_backs_of_a_batch_one_by_one(jw.fuse(loss)))()
    assert_same_trees(actual, pull_backs_of_a_batch_one_by_one(loss))


@pytest.mark.parametrize("outer", [lambda f: f, jax.jit])
@pytest.mark.parametrize(
    ("function", "derivative"),
    [
        (lambda w, x: (x @ w).sum(), pulled_back),
        (steps_of_xla, pulled_back),
        (counted_steps_of_xla, pushed_forward),
        (saving_everything, pulled_back),
    ],
)
def test_a_residual_that_changes_in_one_place_is_uploaded_anew(outer, function, derivative):
    w, x = jnp.asarray(X[1, 0]), jnp.asarray(X[0])

    def changed(array):
        return array.at[1, 5].add(99) if jnp.shape(array) == x.shape else array

    def before_and_after_the_change(w, x):
        linear, direction = derivative(jw.fuse(function), w, x)
        return linear(direction), jax.tree.map(changed, linear)(direction)

    expected = tuple(operator.call(*derivative(function, w, data)) for data in (x, changed(x)))
    assert_same_trees(outer(before_and_after_the_change)(w, x), expected, 1e-4)


def test_a_residual_whose_nan_is_removed_gives_a_finite_gradient():
    x = jnp.ones((512, 64)).at[1, 5].set(jnp.nan)
    _, pull_back = jax.vjp(jw.fuse(lambda w, x: (x @ w).sum()), jnp.ones(64), x)
    assert jax.tree.map(jnp.nan_to_num, pull_back)(1.0)[0][5] == 511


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
