"""`fuse` composes with JAX's transformations and control flow, inside and outside."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from tests.support import INF, assert_same_trees, f32, in_xla, noise, python

X, W = noise((3, 4)), noise((4, 4), seed=1)
ORDER = np.array([2, 0, 0, 3])


def spread(x):
    return jnp.sin(x - (x * x).sum(-1, keepdims=True) / 4)


def total(function):
    return lambda x: (function(x) * X).sum()


def repeated(function):
    return lambda x: lax.scan(lambda c, w: (function(c * w), c.max()), x, W, reverse=True)[0]


def until_small(function):
    def loop(x):
        def goes_on(state):
            return state[1] < (state[0] ** 2).sum()

        return lax.while_loop(goes_on, lambda s: (function(s[0]) * 0.9, s[1] + 0.7), (x, 0.0))

    return loop


def either(function):
    return lambda x: lax.cond(x.sum() > 0, function, lambda x: function(2 * x), x)


TRANSFORMS = {
    "jit": jax.jit,
    "fuse": lambda f: lambda x: f(x) + jw.fuse(f)(2 * x),
    "grad": lambda f: jax.grad(total(f)),
    "jvp": lambda f: lambda x: jax.jvp(f, (x,), (jnp.cos(x),)),
    "transpose": lambda f: lambda x: jax.linear_transpose(jax.linearize(f, x)[1], x)(X),
    "vmap": lambda f: jax.vmap(f, 1, 1),
    "vmap of grad": lambda f: jax.vmap(jax.grad(total(f))),
    "hessian": lambda f: jax.hessian(total(f)),
    "grad of grad": lambda f: jax.grad(total(jax.grad(total(f)))),
    "checkpoint": lambda f: jax.grad(total(jax.checkpoint(f))),
    "scan": repeated,
    "grad of scan": lambda f: jax.grad(total(repeated(f))),
    "checkpoint of scan": lambda f: jax.grad(total(jax.checkpoint(repeated(f)))),
    "while": until_small,
    "vmap of while": lambda f: jax.vmap(until_small(f)),
    "jvp of while": lambda f: jax.jacfwd(lambda x: until_small(f)(x)[0]),
    "grad of cond": lambda f: jax.grad(total(either(f))),
    "vmap of cond": lambda f: jax.vmap(either(f)),
    "a traced closure": lambda f: jax.grad(lambda x: total(lambda y: f(y * x))(X)),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_inside_and_outside(ran, name):
    transform = TRANSFORMS[name]
    with jw.options(backend="xla"):
        expected = jax.jit(transform(spread))(X)
    for function in (jax.jit(transform(jw.fuse(spread))), jw.fuse(transform(spread))):
        ran.clear()
        assert_same_trees(function(X), expected)
        assert ran


def test_a_closure_over_tracers(ran):
    def function(x, wrap):
        return jax.vmap(lambda w: wrap(lambda y: spread(y * w + x))(X))(W).sum()

    actual, expected = (jax.grad(function)(X, wrap) for wrap in (jw.fuse, jax.jit))
    assert_same_trees(actual, expected)
    assert ran


@pytest.mark.parametrize(
    ("function", "callbacks"),
    [
        (lambda x: jax.jit(spread)(jw.fuse(spread)(jax.checkpoint(spread)(jw.softmax(x)))), 1),
        (lambda x: spread(in_xla(spread(x))) + spread(in_xla(x)), 2),
        (lambda x: spread(spread(x) @ W) + spread(x @ W), 1),
        (repeated(spread), 1),
        (lambda x: lax.fori_loop(0, 2, lambda _, x: repeated(spread)(x), x), 1),
        (lambda x: lax.switch(x[0, 0].astype(int), [spread, jnp.sin], x), 1),
        (lambda x: lax.map(spread, x), 1),
        (lambda x: lax.map(lambda row: spread(in_xla(row)), x), 3),
        (lambda x: spread(jnp.sort(spread(x))) + jnp.cumsum(x, 0), 1),
        (lambda x: jnp.sin(in_xla(x)) + 1, 0),
    ],
)
def test_regions_are_as_large_as_can_be(ran, function, callbacks):
    with jw.options(backend="xla"):
        expected = jax.jit(function)(X)
    assert_same_trees(jw.fuse(function)(X), expected)
    assert len(ran) == callbacks


def with_jvp(function, rule):
    custom = jax.custom_jvp(function)
    custom.defjvp(lambda x, t: (custom(*x), rule(*x, *t)))
    return custom


def with_vjp(function, rule):
    custom = jax.custom_vjp(function)
    custom.defvjp(lambda x: (function(x), jnp.cos(x)), lambda kept, ct: (rule(kept, ct),))
    return custom


def settled(step):
    return lax.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, step(s[1])), (0, X))[1]


# None of these is the true derivative, so a rule that was lost would show.
RULED = {
    "relu at 0": lambda x: jax.nn.relu(x * (X > 0)),
    "stop_gradient": lambda x: x * lax.stop_gradient(x.sum(0)),
    "stop_gradient in a while": lambda x: x * settled(lambda y: spread(y + lax.stop_gradient(x))),
    "stop_gradient after a while": lambda x: (
        x + lax.stop_gradient(settled(lambda y: RULED["vjp"](y + x)))
    ),
    "stop_gradient after a while in a scan": repeated(
        lambda x: x + lax.stop_gradient(settled(lambda y: spread(y + x)))
    ),
    "jvp": with_jvp(spread, lambda x, t: t * x.sum(0)),
    "elementwise jvp": with_jvp(jnp.floor, lambda x, t: t * x),
    "jvp by matmul": with_jvp(spread, lambda x, t: (t * x) @ W),
    "jvp by a gather": with_jvp(spread, lambda x, t: (t * x)[:, ORDER]),
    "jvp by einsum": with_jvp(jnp.sin, lambda x, t: jnp.einsum("ij,ik,kj->ij", t, x, W)),
    "jvp by a loop": with_jvp(jnp.sin, lambda x, t: t * repeated(jax.nn.softmax)(x)),
    "jvp around a matmul": with_jvp(lambda x: spread(x @ W), lambda x, t: t * x),
    "jvp around XLA's work": with_jvp(lambda x: spread(in_xla(x)), lambda x, t: t * x),
    "jvp around a loop": with_jvp(repeated(lambda x: x - x.mean()), lambda x, t: t * x),
    "vjp": with_vjp(spread, lambda kept, ct: ct * kept.sum(0)),
    "elementwise vjp": with_vjp(lambda x: x, lambda kept, ct: jnp.clip(ct * kept, -0.1, 0.1)),
    "vjp by a gather": with_vjp(spread, lambda kept, ct: (ct * kept)[:, ORDER]),
    "vjp by einsum": with_vjp(spread, lambda kept, ct: jnp.einsum("ij,jk->ik", ct * kept, W)),
}


@pytest.mark.parametrize("name", RULED)
def test_custom_derivatives_are_kept(ran, name):
    def loss(x):
        return jnp.sin(RULED[name](x * x.mean()) * X).sum()

    def derivatives(function):
        return jax.jit(lambda x: jax.jvp(jax.value_and_grad(function), (x,), (X,)))

    assert_same_trees(derivatives(jw.fuse(loss))(X), derivatives(loss)(X))
    assert ran


@pytest.mark.parametrize("kind", ["jvp", "vjp"])
def test_an_effect_in_a_derivative_rule_runs_once(ran, kind):
    log = []

    def rule(x, change):
        jax.debug.callback(log.append, x.sum())
        return change * 2

    custom = (with_jvp if kind == "jvp" else with_vjp)(jnp.sin, rule)
    loss = total(lambda x: spread(in_xla(spread(custom(spread(x))))))
    expected = jax.jit(jax.value_and_grad(loss))(X)
    jax.effects_barrier()
    assert_same_trees(jax.jit(jax.value_and_grad(jw.fuse(loss)))(X), expected)
    jax.effects_barrier()
    assert_same_trees(log[1:], log[:1])
    assert ran


def test_a_linear_function_that_also_computes_constants_can_be_transposed(ran):
    def linear(v):
        weights = jnp.exp(X[:, :1] - X[:, 1])
        return (weights * v).sum(1) @ (weights / weights.sum(0))

    actual, expected = (
        jax.linear_transpose(f, X[:, 0])(X[:, 2]) for f in (jw.fuse(linear), linear)
    )
    assert_same_trees(actual, expected)
    assert ran


def test_a_fused_function_as_a_derivative_rule(ran):
    custom = jax.custom_jvp(spread)
    custom.defjvp(jw.fuse(lambda x, t: jax.jvp(spread, x, t)))
    assert_same_trees(jax.grad(total(custom))(X), jax.jit(jax.grad(total(spread)))(X))
    assert ran


def test_a_rule_whose_value_cannot_be_parted_from_its_tangent(ran):
    custom = jax.custom_jvp(jnp.sin)
    custom.defjvp(lambda x, t: jax.pure_callback(lambda x, t: (np.sin(x), 2 * t), x + t, *x, *t))
    function = total(lambda x: custom(spread(x)))
    actual, expected = (jax.jvp(f, (X,), (X,)) for f in (jw.fuse(function), function))
    assert_same_trees(actual, expected)
    assert ran


def test_what_has_no_tangent_makes_no_nan(ran):
    def function(x, y, wrap):
        first, second = wrap(lambda x, y: (x.sum(), y.sum()))(x, y)
        return first + jnp.sqrt(second)

    for derivative in (jax.grad, jax.jacfwd):
        actual = jax.jit(derivative(function), static_argnums=2)(X, np.zeros_like(X), jw.fuse)
        assert_same_trees(actual, np.ones_like(X))
    unused = jax.grad(lambda x: jw.fuse(lambda x: (x[1:].sum(), (x * x).max()))(x)[0])
    assert_same_trees(unused(f32([INF, 1])), f32([0, 1]))
    assert ran


def test_sharded_arrays():
    result = python(
        "-c",
        """
        import jax, jax.numpy as jnp, numpy as np, jaxwgpu as jw, pytest
        from jax.sharding import AxisType, NamedSharding, PartitionSpec as P
        from tests.support import assert_close, interpret_plans, noise

        ran = interpret_plans(pytest.MonkeyPatch())

        def local(x, w):
            y = jnp.sin(x * w - (x * w).max(1, keepdims=True)) + (w * w).sum()
            y = jax.lax.fori_loop(0, 2, lambda _, y: y - (y * w).mean(0), y)
            return jax.lax.psum((y * y * (x > 0)).sum(), "i")

        def whole(x, w):
            return (jnp.sin(x * w - x.mean(0) * (x > 0)).max(1) * x.sum(1)).sum()

        for kind in (AxisType.Auto, AxisType.Explicit):
            mesh = jax.make_mesh((2,), ("i",), (kind,))
            x, w = jax.device_put(noise((6, 4)), NamedSharding(mesh, P("i"))), noise(4)
            mapped = jax.shard_map(mesh=mesh, in_specs=(P("i"), P()), out_specs=P())

            def derivatives(wrap):
                loss = lambda x, w: mapped(wrap(local))(x, w) + wrap(whole)(x, w)
                with jax.set_mesh(mesh):
                    return jax.jit(jax.value_and_grad(loss, (0, 1)))(x, w)

            ours, theirs = derivatives(jw.fuse), derivatives(jax.jit)
            jax.tree.map(lambda a, b: assert_close(a, b, atol=1e-5), ours, theirs)
            assert jax.tree.map(jax.typeof, ours) == jax.tree.map(jax.typeof, theirs)
        assert ran
        """,
        JAX_NUM_CPU_DEVICES="2",
        JAX_DISABLE_MAX_OPTIMIZATIONS="1",
    )
    assert result.returncode == 0, result.stderr
