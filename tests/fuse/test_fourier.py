"""FFTs in regions, against float64 NumPy.

Set RANDOM_TRANSFORMS for a longer run.
"""

import os
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.ir import fourier
from jaxwgpu.ir.nodes import extent
from tests.fuse.checks import check, error_of
from tests.support import (
    NAN,
    PORTABLE,
    assert_close,
    assert_same_trees,
    complex_noise,
    computation_of,
    noise,
    plans_of,
    run_on_device,
    schedule,
)
from tests.typical_calls import array

TRANSFORMS = int(os.environ.get("RANDOM_TRANSFORMS", "16"))


def random_transform(seed):
    """A function of one array, with its gradient, and such an array."""
    rng = random.Random(seed)
    name, rank = rng.choice(["fftn", "ifftn", "rfftn", "irfftn"]), rng.choice([1, 1, 2, 3])
    shape = [rng.randint(1, [300, 40, 12][rank - 1]) for _ in range(rank)]
    shape += rng.choices([1, 2, 5], k=rng.randint(0, 2))
    rng.shuffle(shape)
    axes = rng.sample(range(len(shape)), rank)
    lengths = [max(2, shape[axis] + rng.choice([0, 0, -1, 3])) for axis in axes]
    norm = rng.choice([None, "ortho", "forward"])

    def both(x):
        value, pull_back = jax.vjp(lambda x: getattr(jnp.fft, name)(x, lengths, axes, norm), x)
        return value, pull_back(jnp.roll(value, 1) * 2 + value.conj())

    return both, (noise if name == "rfftn" else complex_noise)(shape, seed=seed)


@pytest.mark.once
@pytest.mark.parametrize("seed", range(TRANSFORMS))
def test_random_transforms_on_the_interpreter(ran, monkeypatch, seed):
    if seed % 2:  # Short rows then take the paths that are meant for long ones.
        monkeypatch.setattr(fourier, "BLOCK", 28)
        monkeypatch.setattr(fourier, "MAX_PRIME", 7)
    check(*random_transform(seed))


@pytest.mark.parametrize("seed", range(1000, 1000 + TRANSFORMS // 4))
def test_random_transforms_on_the_device(seed):
    check(*random_transform(seed))


@pytest.mark.parametrize("length", [2, 16, 31, 60, 97, 1000, 1024, 2187, 4096, 44_100, 70_001])
def test_errors_are_near_those_of_xla(length):
    x = complex_noise((max(2, 600 // length), length))
    expected = np.fft.fft(x.astype(complex))
    assert error_of(jw.fuse(jnp.fft.fft)(x), expected) <= 4 * error_of(jnp.fft.fft(x), expected)


@pytest.mark.parametrize("length", [1, 2, 97, 255, 1031])
def test_real_signals_of_any_length_come_back(length):
    x = noise((2, length))
    assert_close(jw.fuse(lambda x: jnp.fft.irfft(jnp.fft.rfft(x), length))(x), x, atol=3e-6)


@pytest.mark.parametrize("length", [8, 9])
def test_imaginary_parts_that_no_real_signal_has_are_ignored(length):
    x = complex_noise((2, 5))
    expected = np.fft.irfft(x, length)
    x.imag[:, [0, -1][: 2 - length % 2]] = NAN
    assert_close(jw.fuse(lambda x: jnp.fft.irfft(x, length))(x), expected)


@pytest.mark.parametrize("length", [12, 37])
def test_nan_spoils_only_its_own_row(length):
    x = noise((5, length))
    x[2, 3] = NAN
    assert_close(abs(jw.fuse(jnp.fft.rfft)(x)), abs(np.fft.rfft(x)), atol=1e-5)


@pytest.mark.once
def test_the_arithmetic_round_a_transform_joins_its_region(ran):
    def correlation(x, y):
        spectrum = jnp.fft.fft2(x) * jnp.fft.fft2(y).conj()
        return abs(jnp.fft.ifft2(jnp.exp(1j * jnp.angle(spectrum)))).max()

    args = noise((3, 8, 10)), noise((3, 8, 10), seed=1)
    check(jax.vmap(jax.value_and_grad(correlation)), *args)
    assert len(ran) == 1 and "In XLA" not in str(jw.explain(correlation)(*args))


@pytest.mark.once
def test_a_transform_in_a_loop(ran):
    def diffuse(u):
        damping = jnp.exp(-jnp.arange(19.0) / 9)
        return lax.fori_loop(0, 3, lambda _, u: jnp.fft.irfft(jnp.fft.rfft(u * u) * damping), u)

    check(diffuse, noise((2, 36)))
    assert len(ran) == 1


@pytest.mark.parametrize("shape", [(300, 512), (1, 150_000)])
def test_what_is_larger_than_the_memory_is_streamed(shape):
    x = complex_noise(shape)
    with jw.options(memory_limit="1MiB"):
        assert_same_trees(jw.fuse(jnp.fft.fft)(x), jnp.fft.fft(x))


@pytest.mark.once
def test_a_prime_length_is_not_quadratic(monkeypatch):
    (plan,) = plans_of(monkeypatch, jw.fuse(jnp.fft.fft), array(1_000_003, dtype="complex64"))
    assert sum(extent(kernel.rows + kernel.columns) for kernel in plan.kernels) < 30 * 1_000_003


@pytest.mark.parametrize("length", [97, 70_001, 2**27 + 29])
def test_a_chirp_is_exact_however_large_its_square(length):
    k = np.linspace(0, length - 1, 500).astype(np.uint32)
    plan = schedule(computation_of(lambda k: [fourier._chirp(k, length)], k), PORTABLE)
    expected = np.exp(-1j * np.pi * (k.astype(np.int64) ** 2 % (2 * length)) / length)
    assert_close(run_on_device(plan, [k])[0], expected, rtol=0, atol=1.5e-7)


def test_the_gradient_of_a_peak_finds_it_again():
    def peaks(x):
        return (abs(jnp.fft.rfft(x) * jnp.fft.rfft(x[0])).max(1) + jnp.fft.irfft(x).max(1)).sum()

    x = noise((200, 12))  # Under `jit`, XLA itself may miss a peak, and give NaN.
    assert_same_trees(jw.fuse(jax.grad(peaks))(x), jax.grad(peaks)(x))
