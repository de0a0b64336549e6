"""JAX's tools for finding faults see a fused function as they see a jitted one."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import checkify

import jaxwgpu as jw
from tests.support import INF, assert_same_trees, counted, f32, in_xla, python

pytestmark = pytest.mark.once


def with_a_check(x, i):
    checkify.check(x.sum() < 100, "too large: {}", x.sum())
    return (x[i] / i).sum()


def looping(step):
    return lambda x, i: lax.scan(lambda c, _: (step(c)[i].sum() * x, None), x, length=3)[0]


PROGRAMS = {
    "index": lambda x, i: x[i].sum(),
    "nan": lambda x, i: jnp.log(x).sum(),
    "hidden nan": lambda x, i: jnp.where(x > 0, jnp.log(x), 0).sum(),
    "division": lambda x, i: (7 // i).sum(),
    "scatter": lambda x, i: x.at[i].add(1).max(),
    "unused": lambda x, i: (jnp.sqrt(x), x[i], x.sum())[2],
    "unused loss": lambda x, i: jax.grad(lambda x: jnp.log(x).sum())(x) / x.sum(),
    "no reduction": lambda x, i: (jnp.log(x), x + 1)[1],
    "user's": with_a_check,
    "loop": looping(jnp.sqrt),
    "XLA's loop": looping(in_xla),
    "rule": lambda x, i: jax.nn.relu(jnp.sqrt(x)).sum(),
}
GOOD = f32([1, 2, 3]), np.array([1, 2])
INPUTS = [GOOD, (f32([-1, 200, 3]), GOOD[1]), (GOOD[0], np.array([9, 1])), (GOOD[0], GOOD[1] - 1)]


def batched(f):
    return lambda x, i: jax.vmap(f, (0, None))(jnp.stack([GOOD[0], x]), i)


def differentiated(f):
    return jax.value_and_grad(lambda x, i: f(x, i).sum().astype(float))


@pytest.mark.parametrize(
    ("name", "transform"),
    [(name, lambda f: f) for name in PROGRAMS]
    + [("index", batched), ("unused", batched), ("index", differentiated), ("nan", differentiated)],
)
def test_checkify_finds_what_it_finds_under_jit(ran, name, transform):
    ours, theirs = (
        jax.jit(checkify.checkify(transform(compiled(PROGRAMS[name])), checkify.all_checks))
        for compiled in (jw.fuse, jax.jit)
    )
    messages = set()
    for arguments in INPUTS:
        (error, actual), (expected_error, expected) = ours(*arguments), theirs(*arguments)
        assert error.get() == expected_error.get()
        assert_same_trees(actual, expected)
        messages.add(error.get())
    assert None in messages and len(messages) > 1


@pytest.mark.parametrize("function", [jw.sum, jax.grad(jw.std), jw.fuse(jw.sum)])
def test_checkify_finds_nan_from_a_named_function(ran, function):
    checked = checkify.checkify(function, checkify.nan_checks)
    assert "nan" in checked(f32([INF, -INF]))[0].get()
    error, result = checked(GOOD[0])
    assert error.get() is None
    assert_same_trees(result, function(GOOD[0]))


def test_checkify_sees_no_fault_in_a_nan_that_a_named_function_masks(ran):
    masked = checkify.checkify(lambda x: jw.nanvar(x), checkify.float_checks)
    error, result = masked(f32([1, np.nan, 3]))
    assert (error.get(), result) == (None, 1)


def test_all_else_works_without_the_private_name():
    done = python(
        "-c",
        """
        import jax._src.checkify, jax.numpy as jnp
        del jax._src.checkify.error_checks
        import jaxwgpu as jw
        print(jw.fuse(lambda x: (jnp.log(x), x.sum())[1])(jnp.arange(3.0)))
        """,
    )
    assert done.stdout.strip() == "3.0", done.stderr


def test_disable_jit_runs_the_function_eagerly():
    seen = []

    @jw.fuse
    def branching(x):
        seen.append(np.asarray(lax.stop_gradient(x)).tolist())
        return x.sum() if x.sum() > 0 else x.max()

    with jax.disable_jit():
        assert (branching(jnp.arange(3.0)), branching(-jnp.arange(1.0, 3.0))) == (3, -1)
        assert jax.grad(branching)(jnp.arange(3.0)).tolist() == [1, 1, 1]
    assert seen[:2] == [[0, 1, 2], [-1, -2]]


def test_a_trace_under_disable_jit_does_not_keep_later_calls_off_the_gpu():
    fused, x = jw.fuse(lambda x: (x * x).sum()), jnp.arange(3.0)
    with jax.disable_jit():
        jax.eval_shape(fused, x)
        assert counted(fused, x)[1].callbacks == 0
    assert counted(fused, x)[1].callbacks == 1
