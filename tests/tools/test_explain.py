import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.tools.bench.programs import PROGRAMS
from tests.support import DESKTOP, counted, device, in_xla, noise, pretend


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
    "a gradient": jax.jit(jax.grad(lambda x: jw.fuse(log_density)(x, x, 2.0).sum())),
    "primitives": lambda x: jw.sum(jw.softmax(x), 0) + jw.var(x),
    "static": lambda x: jw.fuse(jnp.sum, static_argnums=1)(x, 1),
}


@pytest.mark.parametrize("place", [jnp.asarray, jw.put])
@pytest.mark.parametrize("outer", [lambda f: f, jax.jit], ids=["direct", "jit"])
@pytest.mark.parametrize("name", CALLS)
def test_it_runs_nothing_and_foretells_the_profile(name, outer, place):
    x, function = place(noise((40, 3))), outer(CALLS[name])
    with jw.profile() as profile:
        found = jw.explain(function)(x)
    assert profile.callbacks == profile.pipelines_compiled == profile.bytes_uploaded == 0
    with jw.profile() as profile:
        jax.block_until_ready(function(x))
    assert found.callbacks == profile.callbacks > 0
    assert found.bytes_downloaded == profile.bytes_downloaded
    assert found.bytes_uploaded == profile.bytes_uploaded


@pytest.mark.parametrize("wrap", [jax.jit, jw.fuse])
def test_it_counts_only_what_a_solver_runs(wrap):
    x = noise((40, 3))
    found = jw.explain(wrap(one_step_of_cg))(x)
    with jw.profile() as profile:
        jax.block_until_ready(wrap(one_step_of_cg)(x))
    assert found.callbacks == profile.callbacks == (1 if wrap is jw.fuse else 2)
    assert found.bytes_uploaded == profile.bytes_uploaded


def test_a_plain_function_is_shown_as_fuse_would_run_it():
    arguments = array(50_000, 3), array(40_000, 3), 0.5
    plain, fused = (
        str(jw.explain(f, verbose=True)(*arguments)) for f in (log_density, jw.fuse(log_density))
    )
    assert plain.startswith("fuse(log_density) on ")
    for text in (plain, fused):
        assert "exp_sum over 40,000 columns for 50,000 rows" in text
        assert "columns staged" in text
        assert "probably be faster" not in text
        assert "@compute" not in text


def test_a_large_program_fits_one_screen():
    def network(x, weights):
        for w in weights:
            x = jax.nn.standardize(jnp.tanh(x @ w))
        return jnp.linalg.eigvalsh(x.T @ x).max()

    arguments = array(4096, 40), [array(40 + k, 41 + k) for k in range(20)]
    short, full = (str(jw.explain(network, verbose=x)(*arguments)) for x in (False, True))
    assert len(short.splitlines()) <= 36 < len(full.splitlines()) / 3
    assert re.search(r"It runs partly on the GPU, .* is XLA's. XLA alone would take", short)
    assert "Largest kernels:" in short and "no kernel for `eigh`" in short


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
        y = jnp.linalg.eigvalsh(x) * x + jax.random.normal(key, x.shape)
        return jax.scipy.special.zeta(y.sum(0), 1.0)[jnp.array([1, 0])], x + 1

    text = str(jw.explain(mixed)(array(4, 4), jax.random.key(0, impl="rbg")))
    for reason in ("an effect", "eigh", "random numbers"):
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
        with jw.profile() as profile:
            jw.softmax(x, None).block_until_ready()
    assert "streamed, " in str(found)
    assert found.bytes_uploaded == profile.bytes_uploaded > 2 * x.nbytes
    assert found.bytes_downloaded == profile.bytes_downloaded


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


def test_a_region_says_where_it_runs_and_why(monkeypatch):
    pretend(monkeypatch, DESKTOP)
    small, large = (str(jw.explain(log_density)(*[array(n, 3)] * 2, 1)) for n in (20, 20_000))
    assert "runs in XLA: the GPU is not clearly faster" in small
    assert re.search(r"at test_explain\.py:\d+ stores float32\[20,20,3\]", small)
    assert "runs on the GPU: it is faster there" in large
    for text in (small, large):
        assert re.search(r"estimated [\d.]+ .?s in XLA, [\d.]+ .?s on the GPU", text)


def test_it_hides_nothing_that_xla_stores():
    def likelihood(x):
        k = jnp.exp(-((x[:, None] - x) ** 2))
        return jnp.log(jnp.diag(jax.lax.linalg.lu(k)[0])).sum()

    found = jw.explain(likelihood)(array(200_000))
    line = likelihood.__code__.co_firstlineno + 2
    assert f"lu at test_explain.py:{line} stores float32[200000,200000], 149 GiB" in str(found)
    assert found.host_bytes >= 4 * 200_000**2
    assert "outside `fuse`" not in str(found)


def test_the_attributes():
    found = jw.explain(log_density)(array(50_000, 3), jw.put(array(40_000, 3)), 0.5)
    assert found.adapter == device().adapter
    assert found.bytes_uploaded == 4 * 50_000 * 3 + 4
    assert 4 * 50_000 <= found.host_bytes < 2**20 < found.device_bytes < 2**26
    with jw.options(backend="xla"):
        found = jw.explain(log_density)(array(50_000, 3), array(40_000, 3), 0.5)
    assert (found.adapter, found.device_bytes) == (None, 0)


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit, jw.fuse])
def test_it_foretells_the_upload_of_what_is_closed_over(wrap):
    x = jw.put(noise((40, 30)))
    function = wrap(lambda y: jw.sum(x, 0) + y)
    found, (_, profile) = jw.explain(function)(np.ones(30)), counted(function, np.ones(30))
    assert found.bytes_uploaded == profile.bytes_uploaded


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(PROGRAMS) - {"kernel_ridge"}))  # Its steps vary.
def test_it_foretells_the_profile_of_each_program(name):
    function, args = PROGRAMS[name](-0.1)
    args = jax.tree.map(lambda x: jw.put(x) if x.nbytes > 2**12 else x, args)
    found, (_, profile) = jw.explain(function)(*args), counted(jw.fuse(function), *args)
    for count in ("callbacks", "bytes_uploaded", "bytes_downloaded"):
        assert getattr(found, count) == getattr(profile, count), count
