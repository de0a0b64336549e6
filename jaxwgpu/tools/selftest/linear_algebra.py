"""FFTs, factorisations and solves."""

from collections.abc import Iterator

import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw
from jaxwgpu.tools.selftest.compare import Comparison, noise


def transforms() -> Iterator[Comparison]:
    """Check rows and columns, with an odd radix among their passes."""
    x = noise(24, 200) - 1.5
    actual = jw.fuse(lambda x: jnp.fft.rfft2(x, norm="ortho"))(x)
    yield Comparison("rfft2", actual, np.fft.rfft2(x.astype(np.float64), norm="ortho"), atol=2e-6)


def cholesky() -> Iterator[Comparison]:
    """Check a matrix of several blocks, beside one that is not positive."""
    x = noise(2, 70, 70) - 1.5
    a = x @ x.mT / 70 + np.eye(70, dtype=np.float32)
    expected = np.linalg.cholesky(a.astype(np.float64))
    a[1, 5, 5], expected[1] = -1, np.tril(np.full((70, 70), np.nan))
    yield Comparison("cholesky", jw.fuse(jnp.linalg.cholesky)(a), expected, atol=2e-6)


def pivoting() -> Iterator[Comparison]:
    """Check small complex matrices, whose largest elements lie off their diagonals."""
    a = (noise(9, 3, 3, 2) - 1.5).view(np.complex64)[..., 0] + 6 * np.eye(3, dtype=np.float32)[::-1]
    expected = np.linalg.inv(a.astype(np.complex128))
    yield Comparison("inverse", jw.fuse(jnp.linalg.inv)(a), expected, atol=1e-6)
