"""What a fused function leaves behind when it is dropped."""

import gc
import weakref

import jax
import jax.numpy as jnp
import pytest
from jax import lax
from jax.extend.core import JaxprEqn

import jaxwgpu as jw
from tests.support import in_xla, noise

pytestmark = pytest.mark.once


def in_a_product(data):
    return lambda w: jnp.tanh(data @ w).sum()


def in_a_loop(data):
    return lambda w: lax.scan(lambda w, _: (jnp.tanh(data @ w) @ data, None), w, length=3)[0].sum()


def in_a_loop_that_xla_runs(data):
    return lambda w: lax.scan(lambda w, _: (in_xla(data @ w) @ data, None), w, length=3)[0].sum()


def in_a_call_in_a_loop(data):
    step = jax.jit(lambda w: jnp.tanh(data @ w) @ data)
    return lambda w: lax.scan(lambda w, _: (step(w), None), w, length=3)[0].sum()


def in_a_rule(data):
    product = jax.custom_jvp(lambda w: (data @ w).sum())
    product.defjvp(lambda primals, tangents: ((data @ primals[0]).sum(), data.sum(0) @ tangents[0]))
    return lambda w: product(w) * w.sum()


def batched(function):
    return lambda w: jax.vmap(function)(jnp.stack([w, w]))


@pytest.fixture
def no_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


def is_freed(compiled, closing_over, transform):
    data = jnp.asarray(noise((300, 20)))
    alive = weakref.ref(data)
    jax.block_until_ready(transform(compiled(closing_over(data)))(jnp.ones(20)))
    del data
    return alive() is None


@pytest.mark.parametrize("offload", ["auto", "always"])
@pytest.mark.parametrize(
    "transform", [lambda f: f, jax.grad, batched], ids=["call", "grad", "vmap"]
)
@pytest.mark.parametrize(
    "closing_over",
    [in_a_product, in_a_loop, in_a_loop_that_xla_runs, in_a_call_in_a_loop, in_a_rule],
)
def test_a_dropped_function_frees_what_it_closes_over_at_once(
    no_collector, offload, transform, closing_over
):
    with jw.options(offload=offload, fallback="warn"):
        assert is_freed(jw.fuse, closing_over, transform) >= is_freed(
            jax.jit, closing_over, transform
        )


def count_equations():
    gc.collect()
    return sum(type(each) is JaxprEqn for each in gc.get_objects())


def test_clearing_jax_caches_frees_every_equation(ran):
    def use_everything():
        def attention(q):
            noisy = q + jax.random.normal(jax.random.key(0), q.shape)
            return (jax.nn.softmax(noisy @ q.T) @ q).sum() + jw.reduce(q, 0.0, jnp.hypot, [0, 1])

        for length in (5, 6):
            jax.grad(jw.fuse(attention))(jnp.ones((length, 3))).block_until_ready()

    jax.clear_caches()
    before = count_equations()
    use_everything()
    jax.clear_caches()
    assert count_equations() <= before
