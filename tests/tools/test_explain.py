import jax
import jax.numpy as jnp
import pytest

import jaxwgpu as jw
from tests.support import in_xla, noise


def array(*shape):
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def log_density(x, y, h):
    return jax.nn.logsumexp(-((x[:, None] - y[None]) ** 2).sum(-1) / h, axis=1)


def two_layers(x):
    return jax.nn.softmax(in_xla(jax.nn.standardize(x)) @ x.T), x.max()


def in_a_loop(x):
    return jax.lax.scan(lambda x, _: (x - x.mean(0), x.max()), x, length=3)


def one_step_of_cg(x):
    """`explain` counts a `while` once."""
    product = jw.fuse(lambda v: jnp.exp(-((x[:, None] - x) ** 2).sum(-1)) @ v + v)
    return jax.scipy.sparse.linalg.cg(product, x[:, 0], maxiter=1)[0]


CALLS = {
    "two regions": jw.fuse(two_layers),
    "a loop": jw.fuse(in_a_loop),
    "a gradient": jax.grad(lambda x: jw.fuse(log_density)(x, x, 2.0).sum()),
    "primitives": lambda x: jw.sum(jw.softmax(x), 0) + jw.var(x),
    "static": lambda x: jw.fuse(jnp.sum, static_argnums=1)(x, 1),
}


@pytest.mark.parametrize("place", [jnp.asarray, jw.put])
@pytest.mark.parametrize("name", CALLS)
def test_it_runs_nothing_and_foretells_the_profile(name, place):
    x = place(noise((40, 3)))
    with jw.profile() as counted:
        found = jw.explain(CALLS[name])(x)
    assert counted.callbacks == counted.pipelines_compiled == counted.bytes_uploaded == 0
    with jw.profile() as counted:
        jax.block_until_ready(jax.jit(CALLS[name])(x))
    assert found.callbacks == counted.callbacks > 0
    assert found.bytes_downloaded == counted.bytes_downloaded
    assert found.bytes_uploaded == counted.bytes_uploaded


@pytest.mark.parametrize("wrap", [jax.jit, jw.fuse])
def test_it_counts_only_what_a_solver_runs(wrap):
    x = noise((40, 3))
    found = jw.explain(wrap(one_step_of_cg))(x)
    with jw.profile() as counted:
        jax.block_until_ready(wrap(one_step_of_cg)(x))
    assert found.callbacks == counted.callbacks == (1 if wrap is jw.fuse else 2)
    assert found.bytes_uploaded == counted.bytes_uploaded


def test_a_plain_function_is_shown_as_fuse_would_run_it():
    arguments = array(50_000, 3), array(40_000, 3), 0.5
    plain, fused = (str(jw.explain(f)(*arguments)) for f in (log_density, jw.fuse(log_density)))
    assert plain.startswith("fuse(log_density) on ")
    for text in (plain, fused):
        assert "exp_sum over 40,000 columns for 50,000 rows" in text
        assert "columns staged" in text
        assert "probably be faster" not in text
        assert "@compute" not in text


def test_wgsl_on_request():
    assert "var<workgroup> shelf" in str(jw.explain(log_density, wgsl=True)(*[array(99, 3)] * 2, 1))


def test_static_arguments_and_keywords():
    def total(x, axis, *, kind):
        return getattr(jnp, kind)(x, axis)

    for function in (total, jw.fuse(total, static_argnums=1, static_argnames="kind")):
        assert "min over 7 columns for 5 rows" in str(
            jw.explain(function)(array(5, 7), 1, kind="min")
        )


def test_what_stays_in_xla_has_a_reason():
    def mixed(x, key):
        jax.debug.print("{}", x[0, 0])
        y = jnp.convolve(x[0], x[1], "same") * x + jax.random.normal(key, x.shape)
        return jax.scipy.special.zeta(y.sum(0), 1.0)[jnp.array([1, 0])], x + 1

    text = str(jw.explain(mixed)(array(4, 4), jax.random.key(0, impl="rbg")))
    for reason in ("an effect", "a convolution", "random numbers"):
        assert reason in text
    assert "no kernel for `zeta`" in text
    assert "reduce_max: outside `fuse`" in str(
        jw.explain(lambda x: jw.sum(x, 0).max())(array(4, 4))
    )


@pytest.mark.parametrize(
    ("shape", "advice"), [((4096, 4096), "moves much data"), ((10, 10), "too little work")]
)
def test_it_says_when_xla_will_be_faster(shape, advice):
    assert advice in str(jw.explain(lambda x: (x * x).sum(1))(array(*shape)))


def test_it_foretells_streaming():
    x = noise((300, 301))
    with jw.options(memory_limit="256KiB"):
        found = jw.explain(lambda x: jw.softmax(x, None))(x)
        with jw.profile() as counted:
            jw.softmax(x, None).block_until_ready()
    assert "streamed, " in str(found)
    assert found.bytes_uploaded == counted.bytes_uploaded > 2 * x.nbytes
    assert found.bytes_downloaded == counted.bytes_downloaded


def test_it_foretells_a_refusal():
    with jw.options(memory_limit=10):
        assert "memory_limit" in str(jw.explain(jnp.sum)(array(1024, 1024)))


def test_the_xla_backend():
    with jw.options(backend="xla"):
        found = jw.explain(lambda x: jw.sum(x) + jw.fuse(jnp.max)(x))(array(4))
    assert found.callbacks == 0
    assert 'the backend is "xla"' in str(found)


def test_a_result_in_place_of_a_function_is_refused():
    with pytest.raises(jw.Error, match=r"explain\(f\)\(x\)"):
        jw.explain(jnp.ones(3))
