"""Every primitive under JAX's transformations, against JAX's own function."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.frontend import lowering
from tests.support import NAN, WITH_AXIS, assert_close, assert_equal, f32, in_jax, noise

NAMES = [*WITH_AXIS, "add", "prod", "logsumexp", "log_softmax", "nanstd"]


def pair(name):
    """Ours and JAX's, as functions of one matrix."""
    if name == "add":
        return [lambda x, add=add: add(x, x[0] * 2) for add in (jw.add, jnp.add)]
    return [functools.partial(function, axis=1) for function in (getattr(jw, name), in_jax(name))]


def scalar(f):
    return lambda x: jnp.sum(jnp.sin(f(x)))


def scanned(f):
    return lambda x: jax.lax.scan(lambda c, k: (c + k * scalar(f)(c), f(c)), x, f32([0.1, 0.2]))[0]


def branched(f):
    return lambda x: jax.lax.cond(x[0, 0] > 0, f, lambda x: -f(2 * x), x)


TRANSFORMATIONS = {
    "jit": jax.jit,
    "grad": lambda f: jax.grad(scalar(f)),
    "jvp": lambda f: lambda x: jax.jvp(f, (x,), (jnp.cos(x),))[1],
    "hessian": lambda f: jax.jit(jax.hessian(scalar(f))),
    "reverse twice": lambda f: jax.jit(jax.jacrev(jax.grad(scalar(f)))),
    "vmap first": lambda f: lambda x: jax.vmap(f)(jnp.stack([x, x * x])),
    "vmap last": lambda f: lambda x: jax.vmap(f, 2, 1)(jnp.stack([x, x * x], 2)),
    "vmap of grad": lambda f: lambda x: jax.vmap(jax.grad(scalar(f)), 1)(jnp.stack([x, -x], 1)),
    "grad of scan": lambda f: jax.grad(scalar(scanned(f))),
    "grad of cond": lambda f: jax.grad(scalar(branched(f))),
    "grad of checkpoint": lambda f: jax.jit(jax.grad(jax.checkpoint(scalar(f)))),
}


@pytest.mark.parametrize("transformation", TRANSFORMATIONS)
@pytest.mark.parametrize("name", NAMES)
def test_matches_jax(name, transformation):
    x = jnp.asarray(noise((3, 4)))
    ours, theirs = (TRANSFORMATIONS[transformation](f)(x) for f in pair(name))
    assert_close(ours, theirs, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_shows_in_a_jaxpr_under_its_own_name(name):
    equations = jax.make_jaxpr(pair(name)[0])(noise((3, 4))).eqns
    assert f"jaxwgpu_{name}" in [equation.primitive.name for equation in equations]


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("sum", "prod")])
def test_derivatives_run_on_the_gpu(name):
    x = noise((3, 4))
    y, pull_back = jax.vjp(pair(name)[0], x)
    y.block_until_ready()
    with jw.profile() as counted:
        jax.block_until_ready(pull_back(y))
    assert (counted.callbacks, counted.dispatches) == (1, 1)


@pytest.mark.parametrize(
    "function",
    [jw.var, jw.prod, scalar(jw.softmax), lambda x: jw.reduce(x, 0.0, jnp.hypot, [0])],
)
def test_an_eager_derivative_is_lowered_only_once(function, monkeypatch):
    x = jnp.asarray(noise(5))
    first = jax.hessian(function)(x)
    monkeypatch.setattr(lowering, "_compile", None)
    assert_equal(jax.hessian(function)(x), first)


def test_a_repeated_cotangent_crosses_the_bus_once():
    with jw.profile() as counted:
        assert_equal(jax.jit(jax.grad(jw.mean))(noise((64, 64))), np.full((64, 64), 1 / 4096))
    assert counted.bytes_uploaded == counted.bytes_downloaded == 4


@pytest.mark.parametrize("name", ["sum", "mean", "add"])
def test_linear_transpose(name):
    x = noise((3, 4))
    ours, theirs = (jax.linear_transpose(f, x)(f(x))[0] for f in pair(name))
    assert_close(ours, theirs)


@pytest.mark.parametrize("name", ["max", "min", "var", "std", "softmax"])
def test_gradients_at_ties_and_nan(name):
    x = f32([[1, 3, 3, 1], [2, 2, 2, 2], [0, NAN, 1, 2]])
    ours, theirs = (jax.grad(scalar(f))(x) for f in pair(name))
    assert_close(ours, theirs)


@pytest.mark.parametrize("axis", [0, 1, None])
@pytest.mark.parametrize("name", ["max", "std", "softmax"])
def test_gradients_over_split_axes(name, axis):
    x = noise((70_001, 3)) if axis == 0 else noise((3, 70_001))
    weights = np.cos(in_jax(name)(x * 2, axis) * 1000)
    ours, theirs = (
        jax.vjp(lambda x, f=f: f(x, axis), x)[1](weights)[0]
        for f in (getattr(jw, name), in_jax(name))
    )
    assert_close(ours, theirs, rtol=1e-4, atol=1e-5 * np.abs(theirs).max())


@pytest.mark.parametrize("in_axes", [(0, None), (None, 0), (1, 0), (0, 1)])
def test_vmap_of_add_with_operands_of_different_rank(in_axes):
    x = noise((4, 4, 4)) if in_axes[0] is not None else noise((4, 4))
    y = noise((4, 4), seed=1) if in_axes[1] is not None else noise(4, seed=1)
    assert_equal(jax.vmap(jw.add, in_axes)(x, y), jax.vmap(jnp.add, in_axes)(x, y))


def test_ddof_can_be_traced_batched_and_differentiated():
    x, ddof = noise((3, 5)), f32([0, 1.5, 2])
    ours, theirs = (
        jax.vmap(jax.value_and_grad(lambda ddof, f=f: f(x, 1, ddof=ddof).sum()))(ddof)
        for f in (jw.var, jnp.var)
    )
    assert_close(np.array(ours), np.array(theirs))


def test_initial_ties_with_a_half_as_it_would_be_stored():
    x = np.array([0.1, 0], np.float16)
    assert_equal(jax.grad(lambda x: jw.max(x, initial=0.1))(x), [0.5, 0])


def test_integer_results_have_no_tangent():
    def loss(x):
        return jw.sum(x * jw.sum(x > 0))

    assert_equal(jax.grad(loss)(f32([1, -1, 2])), [2, 2, 2])


@pytest.mark.parametrize("function", [jw.sum, jw.fuse(lambda x: (x * x).sum() / 2)])
def test_vmap_over_something_else(function):
    scaled = jax.vmap(lambda k: k * function(jnp.full(3, 2.0)), axis_name="i")
    with jax.disable_jit():  # A `jit` with no batched operand would hide the primitive.
        assert scaled(jnp.arange(2.0)).tolist() == [0, 6]


def test_gradients_of_empty_arrays():
    for name in ("sum", "mean", "var", "softmax"):
        assert jax.grad(scalar(pair(name)[0]))(jnp.zeros((0, 3))).shape == (0, 3)


@jax.tree_util.register_pytree_node_class
class Wrapper:
    """As a Flax parameter is."""

    def __init__(self, value):
        self.value = value

    def __jax_array__(self):
        return self.value

    def tree_flatten(self):
        return [self.value], None

    @classmethod
    def tree_unflatten(cls, _, values):
        return cls(*values)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: jw.add(x, 1, alpha=2),
        lambda x: jw.max(x, where=np.array([True, False]), initial=0.5, scale=2.0),
        lambda x: jw.var(x, mean=2.0) + jw.sum(3.0) + jw.describe(x).std + jw.argmax(x),
        lambda x: jw.softmax(x, where=np.array([True, True]), out_scale=2),
        lambda x: jw.logsumexp(x, b=2.0) + jw.reduce(x, 0.0, jnp.add, [0]),
    ],
)
def test_disable_jit_and_wrapped_arrays(call):
    x = jnp.array([1.0, 3.0])
    assert_equal(call(Wrapper(x)), call(x))
    with jax.disable_jit():
        eager = call(x), jax.grad(scalar(call))(x)
    assert_close(eager[0], call(x))
    assert_close(eager[1], jax.grad(scalar(call))(x))


def test_the_gradient_of_std_is_accurate_far_from_zero():
    near = f32([1, 2, 6])
    assert_close(jax.grad(jw.std)(near + 2**23), jax.grad(jnp.std)(near))


@pytest.mark.parametrize("name", ["var", "std", "nanvar", "nanstd"])
def test_the_gradient_of_an_undefined_variance_is_jaxs(name):
    ours, theirs = (jax.grad(getattr(m, name))(f32([1, 2]), ddof=2) for m in (jw, jnp))
    assert_equal(ours, theirs)
