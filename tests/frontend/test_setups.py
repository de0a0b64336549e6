"""The ways in which JAX can be set up, other than the usual."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.frontend import callbacks
from tests.support import (
    NAN,
    assert_close,
    assert_equal,
    assert_same_trees,
    counted,
    f32,
    in_float64,
    noise,
    python,
)

X = noise((6, 50))


def standardised(x):
    return (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)


def mixture(x):
    return jax.grad(lambda x: jw.var(jw.softmax(x)))(x) + jw.fuse(standardised)(x)


def plain_mixture(x):
    return jax.grad(lambda x: jnp.var(jax.nn.softmax(x)))(x) + standardised(x)


def test_the_callback_of_a_gpu_platform(monkeypatch):
    monkeypatch.setattr(callbacks, "_in_place_callback", callbacks._copying_callback)
    result, counts = counted(jax.jit(lambda x: mixture(x)), X)
    assert_close(result, plain_mixture(X), atol=1e-5)
    assert counts.callbacks > 0


def test_export_needs_the_xla_back_end_and_then_takes_any_shape(monkeypatch):
    with pytest.raises(jw.Error, match=r"jax\.export cannot"):
        jax.export.export(jax.jit(lambda x: mixture(x)))(X)
    monkeypatch.setattr("jaxwgpu.frontend.options._warned", set())
    with jw.options(fallback="warn"), pytest.warns(jw.FallbackWarning, match='backend="xla"'):
        exported = jax.export.export(jax.jit(lambda x: mixture(x)))(X)
    assert_close(exported.call(X), plain_mixture(X), atol=1e-5)
    anything = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, m"), X.dtype)
    with pytest.raises(jw.Error, match=r"jax\.export cannot"):
        jax.export.export(jw.fuse(plain_mixture))(anything)
    with jw.options(fallback="warn"):
        assert_close(jax.export.export(jw.fuse(plain_mixture))(anything).call(X), plain_mixture(X))
    with jw.options(backend="xla"):
        others = jax.jit(lambda x: (mixture(x), jw.argmax(x), jw.reduce(x, 0.0, jnp.hypot, [0])))
        exported = jax.export.export(others, platforms=("cpu", "cuda"))(anything)
    expected = plain_mixture(X), X.argmax(), np.linalg.norm(X, axis=0)
    assert_same_trees(exported.call(X), jax.tree.map(jnp.asarray, expected))


@pytest.mark.parametrize("make", [jnp.array, jw.put])
def test_donation(make):
    step, x = jax.jit(lambda x: jw.add(jw.softmax(x), x), donate_argnums=0), make(X)
    expected = X
    for _ in range(3):
        x, expected = step(x), in_float64("softmax", expected, 1) + expected
    assert_close(x, expected)


def test_disable_jit():
    with jax.disable_jit():
        result, counts = counted(mixture, X)
    assert_close(result, plain_mixture(X), atol=1e-5)
    assert counts.callbacks > 0


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit, jw.fuse], ids=["eager", "jit", "fuse"])
def test_debug_nans(wrap):
    with jax.debug_nans():
        assert_close(wrap(mixture)(X), plain_mixture(X), atol=1e-5)
        with pytest.raises(FloatingPointError):
            wrap(jw.sum)(f32([np.inf, -np.inf]))
        x = jnp.ones(2)
    x = x.at[0].set(NAN)
    with jax.debug_nans():
        assert wrap(jw.nansum)(x) == 1


def test_the_persistent_cache_never_swaps_one_kernel_for_another(tmp_path):
    """To XLA the two programs are the same, but for the callback that each is given."""
    script = """
        import sys, jax, numpy as np, jaxwgpu as jw
        print(jax.jit(lambda x: getattr(jw, sys.argv[1])(x))(np.arange(5.0)))
    """
    cache = dict(
        JAX_COMPILATION_CACHE_DIR=str(tmp_path), JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0"
    )
    results = [python("-c", script, name, **cache) for name in ("sum", "max")]
    assert [(own.stdout, own.stderr) for own in results] == [("10.0\n", ""), ("4.0\n", "")]


@pytest.mark.parametrize("limit", [None, "256KiB"])
def test_inputs_in_memory_that_cannot_be_written(tmp_path, limit):
    x = noise((1100, 256))
    x.tofile(tmp_path / "x")
    protected = jax.device_put(np.memmap(tmp_path / "x", x.dtype, "r", shape=x.shape))
    with jw.options(memory_limit=limit):
        assert_close(jw.softmax(protected), in_float64("softmax", x, 1))
    assert_equal(protected, x)
