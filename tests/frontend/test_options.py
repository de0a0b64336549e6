"""Options, the XLA back end and the fallback policy."""

import threading
import types

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import wgpu

import jaxwgpu as jw
from jaxwgpu.frontend.options import current_options
from jaxwgpu.runtime import adapters
from tests.support import NAN, WITH_AXIS, assert_close, counted, device, f32, in_float64, noise


@pytest.fixture
def no_adapter(monkeypatch):
    monkeypatch.setattr(adapters, "_found", [])
    monkeypatch.setattr("jaxwgpu.frontend.options._warned", set())
    jax.clear_caches()
    yield
    jax.clear_caches()


@pytest.mark.parametrize("name", WITH_AXIS)
def test_the_xla_back_end_gives_the_same_answers_without_the_gpu(name):
    x = noise((3, 5000))
    x[0, 4500] = NAN
    with jw.options(backend="xla"), jw.profile() as profile:
        assert_close(getattr(jw, name)(x, 1), in_float64(name, x, 1), rtol=1e-4)
        jax.grad(lambda x: getattr(jw, name)(x).sum())(x).block_until_ready()
    assert profile.callbacks == 0


def test_the_xla_back_end_under_strict_promotion():
    x = np.zeros(2, np.complex64)
    with jw.options(backend="xla"), jax.numpy_dtype_promotion("strict"):
        assert jw.softmax(x).tolist() == [0.5, 0.5]


def test_the_xla_back_end_can_be_exported():
    with jw.options(backend="xla"):
        exported = jax.export.export(jax.jit(jax.grad(jw.var)))(jnp.zeros(2))
    assert_close(exported.call(jnp.array([1.0, 3.0])), [-1, 1])


def test_options_are_part_of_the_jit_cache_key():
    function, x, callbacks = jax.jit(lambda x: jw.sum(x)), noise(5), []
    for backend in ("wgpu", "xla", "wgpu"):
        with jw.options(backend=backend), jw.profile() as profile:
            function(x).block_until_ready()
        callbacks.append(profile.callbacks)
    assert callbacks == [1, 0, 1]


def test_blocks_nest_and_stay_in_their_thread():
    seen = []
    with jw.options(backend="xla"), jw.options(memory_limit="1.5KiB"):
        assert (current_options().backend, current_options().memory_limit) == ("xla", 1536)
        thread = threading.Thread(target=lambda: seen.append(current_options().backend))
        thread.start()
        thread.join()
    assert seen == ["wgpu"] == [current_options().backend]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"backend": "cuda"}, "'wgpu' or 'xla'"),
        ({"fallback": "ignore"}, "'warn' or 'error'"),
        ({"memory_limit": -1}, "positive number of bytes"),
        ({"memory_limit": 0}, "positive number of bytes"),
        ({"memory_limit": "lots"}, "positive number of bytes"),
        ({"adapter": "no such card"}, "from: 0: "),
        ({"adapter": 99}, "from: 0: "),
        ({"adapter": 1.5}, "an index"),
    ],
)
def test_bad_options_name_the_valid_choices(keywords, message):
    with pytest.raises(jw.Error, match=message), jw.options(**keywords):
        pass


def test_a_misspelt_name_is_refused_with_the_right_ones(monkeypatch):
    with pytest.raises(TypeError, match=r"'adaptor'.* adapter, backend, fallback, memory_limit"):
        jw.options(adaptor=0)
    monkeypatch.setenv("JAXWGPU_RESULTS_FOLDER", "mine")
    current_options()
    monkeypatch.setenv("JAXWGPU_MEMORYLIMIT", "1GiB")
    with pytest.raises(jw.Error, match=r"JAXWGPU_MEMORYLIMIT.* JAXWGPU_MEMORY_LIMIT"):
        current_options()


def test_the_environment_gives_defaults(monkeypatch):
    monkeypatch.setenv("JAXWGPU_MEMORY_LIMIT", "2GB")
    assert current_options().memory_limit == 2 * 10**9
    monkeypatch.setenv("JAXWGPU_BACKEND", "gpu")
    with pytest.raises(jw.Error, match="JAXWGPU_BACKEND is 'gpu'"):
        current_options()


def test_an_adapter_can_be_chosen_by_index_name_or_itself():
    first = jw.adapters()[0]
    for choice in (0, first.name[:5].upper(), first):
        with jw.options(adapter=choice), jw.profile() as profile:
            assert jw.sum(np.ones(3, np.float32)) == 3
        assert profile.adapter == first


def test_a_memory_limit_too_small_for_any_piece_is_refused():
    with jw.options(memory_limit=1000):
        assert jw.sum(np.ones(300, np.float32)) == 300
    with jw.options(memory_limit=10), pytest.raises(jw.Error, match=r"memory_limit is 10\. Raise"):
        jw.sum(np.ones(300, np.float32))


def test_without_an_adapter_xla_computes_and_warns_once(no_adapter):
    with jw.options(fallback="warn"):
        with pytest.warns(jw.FallbackWarning, match="No WebGPU adapter .*(driver|macOS)"):
            assert jw.sum(np.ones(3, np.float32)) == 3
        assert jw.max(jw.put(np.ones(4, np.float32))) == 1


def test_without_an_adapter_error_raises(no_adapter):
    for function in (jw.sum, jw.put):
        with pytest.raises(jw.Error, match="No WebGPU adapter"):
            function(np.ones(3, np.float32))


def test_opengl_without_compute_shaders_comes_last_and_is_explained(monkeypatch):
    def handle(kind, api, driver):
        info = dict(device=api, adapter_type=kind, backend_type=api, description=driver)
        return types.SimpleNamespace(info=info)

    found = [handle("Unknown", "OpenGL", "3.3.0 NVIDIA 580"), handle("CPU", "Vulkan", "1.2")]
    monkeypatch.setattr(adapters, "_found", None)
    monkeypatch.setattr(wgpu.gpu, "enumerate_adapters_sync", lambda: found)
    assert [adapter.api for adapter in jw.adapters()] == ["Vulkan", "OpenGL"]
    with jw.options(adapter=1), pytest.raises(jw.Error, match=r"need OpenGL 4\.3.*3\.3\.0"):
        jw.put(np.ones(3))


def test_a_dtype_without_kernels_follows_the_policy(monkeypatch):
    monkeypatch.setattr("jaxwgpu.frontend.options._warned", set())
    x = jnp.ones(3, jnp.float8_e4m3fn)
    with pytest.raises(jw.Error, match="float8_e4m3fn"):
        jw.max(x)
    with jw.options(fallback="warn"), pytest.warns(jw.FallbackWarning, match="float8_e4m3fn"):
        assert jw.max(x).dtype == x.dtype


def test_a_dtype_that_the_adapter_lacks_is_never_narrowed(monkeypatch):
    monkeypatch.setattr("jaxwgpu.frontend.options._warned", set())
    monkeypatch.setattr(device(), "features", set())
    x = np.array([1, 2.0**-40, 0, 0, 0, 0, 0])
    with jax.enable_x64():
        with pytest.raises(jw.Error, match=r"float64: it lacks shader-f64"):
            jw.sum(x)
        with jw.options(fallback="warn"), pytest.warns(jw.FallbackWarning, match="float64"):
            assert jw.sum(x) == 1 + 2.0**-40
        # Python's numbers and default indices are 64-bit here, and must not need the feature.
        small = np.arange(7, dtype=np.float32)
        assert jw.sum(small, scale=0.5, initial=1.0) == 11.5 and jw.argmax(small) == 6
        assert jw.add(small, 1.0, alpha=2.5)[0] == 2.5
        assert_close(jw.var(small, ddof=jnp.asarray(3)), 7)
        assert jax.grad(lambda x: jw.logsumexp(jw.softmax(x, scale=2.0), b=2.0))(small).size == 7


@pytest.mark.parametrize(
    ("call", "cause", "expected"),
    [
        (lambda x: jw.sum(x, ("i",)), "`sum` with a named axis", [2, 2]),
        (lambda x: jw.softmax(x, ("i",), out_scale=2), "`softmax` with a named axis", [1, 1]),
        (lambda x: jw.var(x * f32([0, 2]), ddof=f32([0, 1])), "an array as `ddof`", [[1, 2]] * 2),
        (lambda x: jw.describe(x[None], ddof=f32([0])).var, "an array as `ddof`", [[0], [0]]),
    ],
)
def test_calls_that_only_jax_has_follow_the_policy(monkeypatch, call, cause, expected):
    monkeypatch.setattr("jaxwgpu.frontend.options._warned", set())
    with pytest.raises(jw.Error, match=cause):
        jax.vmap(call, axis_name="i")(jnp.ones(2))
    with jw.options(fallback="warn"), pytest.warns(jw.FallbackWarning, match=cause):
        assert jax.vmap(call, axis_name="i")(jnp.ones(2)).tolist() == expected


def test_a_platform_without_callbacks_follows_the_policy():
    traced = jax.jit(jw.sum).trace(jnp.ones(3))
    with pytest.raises(jw.Error, match="JAX_PLATFORMS=cpu"):
        traced.lower(lowering_platforms=("cpu", "tpu"))


def test_configure_holds_in_every_thread_and_yields_to_a_block():
    function, seen = jax.jit(lambda x: jw.sum(x)), []
    assert counted(function, noise(5))[1].callbacks == 1
    try:
        jw.configure(backend="xla")
        jw.configure(memory_limit="1MiB")
        assert counted(function, noise(5))[1].callbacks == 0
        thread = threading.Thread(target=lambda: seen.append(current_options()))
        thread.start()
        thread.join()
        assert [(own.backend, own.memory_limit) for own in seen] == [("xla", 2**20)]
        with jw.options(backend="wgpu"):
            assert counted(function, noise(5))[1].callbacks == 1
        with pytest.raises(jw.Error, match="'auto' or 'always'"):
            jw.configure(offload="never")
    finally:
        jw.configure(backend=None, memory_limit=None)
    assert (current_options().backend, current_options().memory_limit) == ("wgpu", None)


def test_one_block_can_be_entered_again():
    small = jw.options(memory_limit="64kB")
    for _ in range(2):
        with small, small:
            assert current_options().memory_limit == 64_000
        assert current_options().memory_limit is None


def test_options_that_are_never_entered_warn():
    with pytest.warns(UserWarning, match=r"without `with`.*jaxwgpu\.configure"):
        jw.options(backend="xla")
    assert jw.options(backend="xla")(current_options)().backend == "xla"


def test_fuse_warns_of_no_adapter_even_for_what_xla_would_run(no_adapter):
    with jw.options(fallback="warn"), pytest.warns(jw.FallbackWarning, match="No WebGPU adapter"):
        assert jw.fuse(jnp.sum)(np.ones(3, np.float32)) == 3
