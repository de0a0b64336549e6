"""Cholesky's factorisation, triangular solves and LU in regions, against float64 and JAX.

Set RANDOM_SOLVES for a longer run.
"""

import dataclasses
import itertools
import os
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from jax import lax
from jax.scipy.linalg import cho_solve, solve_triangular
from jax.scipy.stats import multivariate_normal

import jaxwgpu as jw
from jaxwgpu.ir import factorisations
from tests.fuse.checks import check, error_of
from tests.support import (
    NAN,
    assert_close,
    assert_equal,
    assert_same_trees,
    complex_noise,
    counted,
    device,
    f32,
    noise,
    plans_of,
    require,
)
from tests.typical_calls import array

SOLVES = int(os.environ.get("RANDOM_SOLVES", "18"))


def positive(*shape, seed=0, make=noise):
    x = make((*shape, shape[-1]), seed=seed)
    return (x @ x.conj().mT / shape[-1] + np.eye(shape[-1])).astype(x.dtype)


def random_call(seed, largest):
    """A function with its gradients, and its arguments."""
    rng = random.Random(seed)
    make, kind = rng.choice([noise, noise, complex_noise]), seed % 3
    batch = rng.choices([1, 2, 3], k=rng.choice([0, 1, 1, 2]))
    size, count = rng.randint(1, min(largest, 32) if kind == 2 else largest), rng.randint(1, 20)
    a, b = positive(*batch, size, seed=seed, make=make), make((*batch, size, count), seed=seed + 1)
    names = "left_side", "lower", "transpose_a", "conjugate_a", "unit_diagonal"
    options = {name: rng.random() < 0.5 for name in names}

    def function(a, b):
        if kind == 0:
            return jnp.linalg.cholesky(a, upper=options["lower"]) @ b
        if kind == 1:
            return lax.linalg.triangular_solve(
                a / 2, b if options["left_side"] else b.mT, **options
            )
        return jnp.linalg.solve(a[..., ::-1, :], b) * jnp.linalg.slogdet(a)[1][..., None, None]

    def both(a, b):
        value, pull_back = jax.vjp(function, a, b)
        return value, pull_back(jnp.roll(value, 1))

    return both, a, b


@pytest.mark.once
@pytest.mark.parametrize("seed", range(SOLVES))
def test_random_calls_on_the_interpreter(ran, monkeypatch, seed):
    if seed % 2:  # Small matrices then take panels and loops.
        monkeypatch.setattr(factorisations, "BLOCK", 4)
        monkeypatch.setattr(factorisations, "PANELS", 3)
    check(*random_call(seed, 40))
    assert len(ran) == 1


@pytest.mark.parametrize("seed", range(1000, 1000 + SOLVES // 3))
def test_random_calls_on_the_device(seed):
    check(*random_call(seed, 70))


@pytest.mark.parametrize("seed", range(2000, 2003))
def test_loops_that_leave_out_what_is_finished(monkeypatch, seed):
    target = dataclasses.replace(device().target, compiles_slowly=False)
    monkeypatch.setattr(device(), "target", target)
    function, *args = random_call(seed, 9)
    check(lambda *args: function(*args)[0], *args)


def ill_conditioned(count, size, condition):
    basis = np.linalg.qr(noise((count, size, size), np.float64))[0]
    a = f32(basis * np.geomspace(1, 1 / condition, size) @ basis.mT)
    return (a + a.mT) / 2


def smooth_kernel(size):
    x = np.linspace(0, 8, size)
    return f32(np.exp(-((x[:, None] - x) ** 2)) + 1e-3 * np.eye(size))[None]


MATRICES = {
    "tiny": lambda: ill_conditioned(200, 5, 1e5),
    "a block": lambda: ill_conditioned(20, 64, 1e5),
    "panels": lambda: ill_conditioned(2, 600, 1e5),
    "a smooth kernel": lambda: smooth_kernel(600),
}


def assert_as_accurate_as_xla(function, expected, *args):
    ours, theirs = (error_of(wrap(function)(*args), expected) for wrap in (jw.fuse, jax.jit))
    assert ours <= 4 * theirs


@pytest.mark.parametrize("name", MATRICES)
def test_errors_are_near_those_of_xla(name):
    a = MATRICES[name]()
    factor = np.linalg.cholesky(a.astype(float))
    assert_as_accurate_as_xla(jnp.linalg.cholesky, factor, a)
    factor, b = f32(factor), a @ noise((*a.shape[:2], 3))
    expected = np.linalg.solve(factor.astype(float), b)
    assert_as_accurate_as_xla(lambda a, b: solve_triangular(a, b, lower=True), expected, factor, b)


@pytest.mark.parametrize("size", [4, 32])
def test_errors_of_lu_are_near_those_of_xla(size):
    a = ill_conditioned(100, size, 1e5)[:, ::-1]
    assert_as_accurate_as_xla(jnp.linalg.inv, np.linalg.inv(a.astype(float)), a)


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize(
    ("size", "row", "value"), [(5, 2, -1), (5, 4, NAN), (1, 0, 0), (70, 66, -1)]
)
def test_a_matrix_that_is_not_positive_spoils_only_its_own_triangle(size, row, value, upper):
    a = positive(3, size)
    expected = np.linalg.cholesky(a, upper=upper)
    expected[1] = (np.triu if upper else np.tril)(np.full_like(a[1], NAN))
    a[1, row, row] = value
    assert_same_trees(jw.fuse(lambda a: jnp.linalg.cholesky(a, upper=upper))(a), expected)


@pytest.mark.once
@pytest.mark.parametrize("size", [6, 150])
def test_the_unused_triangle_and_a_unit_diagonal_are_never_read(ran, size):
    a, b = positive(size) / 9, noise((size, 2))
    for lower, unit in itertools.product([False, True], repeat=2):
        is_used = np.tri(size, k=-unit, dtype=bool)
        spoilt = np.where(is_used if lower else is_used.T, a, NAN)
        solve = jw.fuse(solve_triangular, static_argnames=["lower", "unit_diagonal"])
        expected = scipy.linalg.solve_triangular(a, b, lower=lower, unit_diagonal=unit)
        assert_same_trees(solve(spoilt, b, lower=lower, unit_diagonal=unit), expected)
    factor = jw.fuse(lambda a: lax.linalg.cholesky(a, symmetrize_input=False))
    assert_same_trees(factor(np.where(np.tri(size), a, NAN)), np.linalg.cholesky(a))


@pytest.mark.parametrize("size", [5, 70])
def test_a_zero_on_the_diagonal_spoils_only_the_later_rows(size):
    a, b = np.tril(positive(2, size)), noise((2, size, 1))
    expected = np.linalg.solve(a, b)
    a[0, 3, 3] = 0
    x = np.asarray(jw.fuse(lambda a, b: solve_triangular(a, b, lower=True))(a, b))
    assert not np.isfinite(x[0, 3:]).any()
    assert_close(np.append(x[0, :3], x[1]), np.append(expected[0, :3], expected[1]), atol=1e-5)


def test_zero_pivots_and_singular_matrices_give_what_jax_gives():
    def function(a):
        return lax.linalg.lu(a), jnp.linalg.slogdet(a), jnp.linalg.solve(a, jnp.ones(2))

    a = f32(
        [[[0, 1], [1, 0]], [[1, 2], [2, 4]], [[0, 0], [0, 0]], [[0, 1], [0, 3]], [[4, 1], [2, 3]]]
    )
    check(function, a)
    assert_equal(jw.fuse(jnp.linalg.slogdet)(a)[0], f32([-1, 0, 0, 0, 1]))


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (3, 7), (9, 4)])
def test_lu_of_any_shape(shape):
    check(lax.linalg.lu, noise((2, *shape)))


def test_float64():
    require("float64")
    with jax.enable_x64():
        a, b = positive(70).astype(float) / 3, noise((70, 2), float)
        x = jw.fuse(lambda a, b: cho_solve((jnp.linalg.cholesky(a), True), b))(a, b)
        assert_close(x, np.linalg.solve(a, b), rtol=0, atol=1e-13)
        assert_close(jw.fuse(jnp.linalg.inv)(a[:7, :7]), np.linalg.inv(a[:7, :7]), 0, 1e-13)


def kalman_step(covariance, seen):
    gain = jnp.linalg.solve(covariance + jnp.eye(len(seen)), covariance).T
    return covariance - gain @ covariance, gain @ seen


USES = {
    "a density": jax.value_and_grad(lambda a, x: multivariate_normal.logpdf(x, x[0], a).sum()),
    "samples": lambda a, x: jax.random.multivariate_normal(jax.random.key(0), x[0], a, (9,)),
    "a determinant": jax.value_and_grad(lambda a, x: jnp.linalg.det(a + x.T @ x)),
    "one matrix for a batch": lambda a, x: jax.vmap(solve_triangular, (None, 0))(a, x),
    "one side for a batch": lambda a, x: jax.vmap(solve_triangular, (0, None))(
        a + x[:, None], x[0]
    ),
    "a filter in a loop": lambda a, x: lax.scan(kalman_step, a, x),
    "halves": lambda a, x: solve_triangular(
        2 * jnp.eye(5, dtype="bfloat16"), x.T.astype("bfloat16")
    ),
}


@pytest.mark.once
@pytest.mark.parametrize("name", USES)
def test_uses_are_one_region(ran, name):
    check(USES[name], positive(5), noise((4, 5)) / 9)
    assert len(ran) == 1


@pytest.mark.once
def test_a_gaussian_process_with_its_gradient_outside(ran):
    def loss(scale, x, y):
        factor = jnp.linalg.cholesky(jnp.exp(-(((x[:, None] - x) / scale) ** 2)) + jnp.eye(len(x)))
        return y @ cho_solve((factor, True), y) + jnp.log(factor.diagonal()).sum()

    args = np.float32(0.7), noise(70), noise(70, seed=1)
    assert_close(jax.jit(jax.grad(jw.fuse(loss)))(*args), jax.grad(loss)(*args), rtol=1e-4)
    assert len(ran) == 1


def test_a_batch_larger_than_the_memory_is_streamed():
    a = positive(2000, 12)
    with jw.options(memory_limit="1MiB"):
        assert_same_trees(jw.fuse(jnp.linalg.cholesky)(a), np.linalg.cholesky(a))


def test_a_matrix_larger_than_the_memory_is_paged():
    a = positive(600)
    with jw.options(memory_limit="2MiB"):
        assert_same_trees(jw.fuse(jnp.linalg.cholesky)(a), np.linalg.cholesky(a))


@pytest.mark.parametrize(
    "routine", [jnp.linalg.inv, jnp.linalg.eigvalsh, lambda a: jnp.linalg.qr(a)[1]]
)
def test_only_the_operands_and_results_of_other_routines_cross_the_bus(routine):
    function, x = jw.fuse(lambda x: (x @ routine(x.T @ x).T).max(0)), jw.put(noise((5000, 40)))
    function(x)
    _, profile = counted(function, x)
    assert profile.bytes_uploaded + profile.bytes_downloaded <= 4 * (4 * 40 * 40)


@pytest.mark.once
def test_planning_does_not_grow_with_the_size(monkeypatch):
    def kernels(size):
        function = jw.fuse(lambda a, b: cho_solve((jnp.linalg.cholesky(a), True), b))
        (plan,) = plans_of(monkeypatch, function, array(size, size), array(size))
        return len(plan.kernels)

    assert kernels(16_384) <= 1.1 * kernels(1024)
