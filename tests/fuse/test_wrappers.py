"""Primitives that only wrap a jaxpr do not end a region, and keep their rules."""

import jax
import jax.numpy as jnp
import pytest
from jax import lax
from jax.experimental import hijax, scheduling_groups, xla_metadata

import jaxwgpu as jw
from tests.support import assert_same_trees, noise

X = noise((3, 4))


def spread(x):
    return jnp.sin(x - (x * x).sum(-1, keepdims=True) / 4)


class Spread(getattr(hijax, "HiPrim", None) or hijax.VJPHiPrimitive):
    def __init__(self, x):
        self.in_avals, self.out_aval, self.params = (jax.typeof(x),), jax.typeof(x), {}
        super().__init__()

    def expand(self, x):
        return spread(x)


# No rule here is the true one, so a rule that was lost would show.
class Forward(Spread):
    def jvp(self, primals, tangents):
        return self(*primals), tangents[0] * primals[0].sum(0)


class Reverse(Spread):
    def vjp_fwd(self, _, x):
        return self(x), x

    def vjp_bwd_retval(self, x, change):
        return (change * x.max(0),)


class Both(Forward, Reverse):
    pass


def with_vmap(x):
    custom = jax.custom_batching.custom_vmap(spread)
    custom.def_vmap(lambda _, __, x: (x * x.sum(0), True))
    return custom(x)


def with_transpose(x):
    return jax.custom_derivatives.linear_call(
        lambda _, x: x - x.mean(0), lambda _, change: change * 2, (), x
    )


def with_optimised_remat(x):
    custom = jax.custom_vjp(spread)
    custom.defvjp(lambda x: (spread(x), x), lambda x, change: (x * change,), optimize_remat=True)
    return custom(x)


def between_reductions(function):
    return lambda x: (function(x - x.mean()) * X).sum()


def forward(function):
    return lambda x: jax.jvp(function, (x,), (X,))


def batched(function):
    return lambda x: jax.vmap(function)(jnp.stack([x, x * x]))


WRAPPERS = {
    "hijax, forward": (lambda x: Forward(x)(x), forward),
    "hijax, reverse": (lambda x: Reverse(x)(x), jax.grad),
    "ldexp and frexp": (lambda x: jnp.ldexp(jnp.frexp(x)[0], 3), jax.grad),
    "custom_root": (
        lambda x: lax.custom_root(lambda y: y - x, x, lambda *_: x, lambda _, y: y),
        jax.grad,
    ),
    "custom_vmap": (with_vmap, batched),
    "linear_call": (with_transpose, jax.grad),
    "optimize_remat": (with_optimised_remat, jax.grad),
    "composite": (lax.composite(spread, "tests.spread"), jax.jit),
    "named_call": (jax.named_call(spread), jax.grad),
    "metadata of a call": (scheduling_groups.scheduling_group("group")(spread), jax.grad),
    "metadata of a value": (lambda x: xla_metadata.set_xla_metadata(x, key="value"), jax.grad),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_one_region_with_the_rules_kept(ran, name):
    wrapper, transform = WRAPPERS[name]
    function = between_reductions(wrapper)
    assert_same_trees(jw.fuse(function)(X), jax.jit(function)(X))
    assert len(ran) == 1
    expected = jax.jit(transform(function))(X)
    assert_same_trees(jw.fuse(transform(function))(X), expected)
    assert len(ran) == 2
    assert_same_trees(jax.jit(transform(jw.fuse(function)))(X), expected)


@pytest.mark.parametrize(
    "wrapper", [lambda x: Both(x)(x), jax.checkpoint(lambda x: Both(x)(x))], ids=["bare", "remat"]
)
def test_rules_that_disagree_are_both_kept(ran, wrapper):
    function = between_reductions(wrapper)
    for transform in (forward, jax.grad):
        actual, expected = (jax.jit(transform(f))(X) for f in (jw.fuse(function), function))
        assert_same_trees(actual, expected)
    assert ran


def test_xla_gets_what_has_no_kernel_and_all_of_a_fallback(ran, monkeypatch):
    def function(x):
        return Forward(x)(x).sum() + jnp.searchsorted(jnp.arange(4.0), x.sum(0))

    def refuse(*_):
        raise jw.errors.UnsupportedError("There is no adapter.")

    assert_same_trees(jw.fuse(function)(X), function(X))
    assert ran
    monkeypatch.setattr("jaxwgpu.frontend.regions.support.open_device", refuse)
    monkeypatch.setattr("jaxwgpu.frontend.options._warned", set())
    with jw.options(fallback="warn", offload="always"), pytest.warns(jw.FallbackWarning):
        assert_same_trees(jw.fuse(function)(X), function(X))
