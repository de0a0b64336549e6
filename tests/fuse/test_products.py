"""`dot_general` in regions: JAX's types and conventions, and float64's values.

Set RANDOM_PRODUCTS for a longer run.
"""

import functools
import os
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxwgpu as jw
from jaxwgpu.schedule import blocks
from tests.oracle import widest
from tests.support import (
    NUMBERS,
    assert_close,
    assert_equal,
    assert_same_trees,
    device,
    noise,
)

PRODUCTS = int(os.environ.get("RANDOM_PRODUCTS", "8"))
X, W = noise((5, 6)), noise((6, 4), seed=1)


@pytest.fixture(autouse=True)
def every_dtype(monkeypatch):
    """The interpreter has them all."""
    monkeypatch.setattr(device(), "require_dtypes", lambda _: None)


@pytest.fixture(autouse=True)
def large_tiles(monkeypatch):
    """A GPU gives them only to products that are too large to check quickly."""
    monkeypatch.setattr(blocks, "FEW_TERMS", 0)


def random_product(seed):
    """The dimension numbers, the same product as an `einsum`, and the operands' shapes."""
    rng = random.Random(seed)
    batch, summed, left, right = (own[: rng.randint(0, 2)] for own in ("ab", "kl", "mn", "pq"))
    sizes = {dim: rng.choice([1, 2, 3, 3, 4, 5]) for dim in "abklmnpq"}
    sizes["k"] = rng.choice([1, 3, 7, 150])
    dims = [
        "".join(rng.sample(own, len(own)))
        for own in (batch + summed + left, batch + summed + right)
    ]
    numbers = [[[own.index(dim) for dim in shared] for own in dims] for shared in (summed, batch)]
    free = "".join(dim for dim in dims[0] + dims[1] if dim in left + right)
    return numbers, f"{dims[0]},{dims[1]}->{batch}{free}", [[sizes[d] for d in own] for own in dims]


def operand(shape, dtype, seed):
    is_complex = jnp.dtype(dtype).kind == "c"
    return (
        noise(shape, dtype, seed) + 1j * noise(shape, dtype, seed + 9)
        if is_complex
        else noise(shape, dtype, seed)
    )


def check(seed, left, right, preferred=None):
    numbers, formula, shapes = random_product(seed)
    x, y = operand(shapes[0], left, seed), operand(shapes[1], right, seed + 1)
    product = functools.partial(
        lax.dot_general, dimension_numbers=numbers, preferred_element_type=preferred
    )
    actual, theirs = jw.fuse(product)(x, y), jax.jit(product)(x, y)
    assert jax.typeof(actual) == jax.typeof(theirs)
    if not jnp.issubdtype(actual.dtype, jnp.inexact):
        return assert_equal(actual, theirs)
    x, y = (widest(z if left == right else z.astype(actual.dtype)) for z in (x, y))
    expected, scale = np.einsum(formula, x, y), np.einsum(formula, abs(x), abs(y))
    # A half is summed in float32, and rounded once.
    own = float(jnp.finfo(actual.dtype).eps)
    bound = (
        own * abs(expected)
        + 4 * min(own, 2**-23) * scale
        + jnp.finfo(actual.dtype).smallest_subnormal
    )
    return np.testing.assert_array_less(abs(widest(actual) - expected), bound + 1e-300)


@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_every_dtype(ran, dtype):
    seeds = range(100 * NUMBERS.index(dtype), 10**6)[: PRODUCTS // 4]
    with jax.enable_x64():
        for seed in seeds:
            check(seed, dtype, dtype)
    assert ran


@pytest.mark.parametrize(
    "dtypes",
    [
        "bfloat16 bfloat16 float32",
        "float16 float16 float32",
        "float32 float32 bfloat16",
        "float32 float32 float64",
        "float64 float64 float32",
        "int8 int8 int32",
        "uint8 uint8 uint32",
        "int8 int8 float32",
        "int32 int32 int64",
        "bool bool int32",
        "bool bool float32",
        "float32 bfloat16",
        "float16 float32 float32",
        "int8 float32 float32",
        "uint8 int8 int32",
        "bool float32 float32",
        "float32 complex64 complex64",
        "float32 float16 float16",
        "int8 int8 bfloat16",
        "int16 int8",
    ],
)
def test_mixed_and_preferred_dtypes(ran, dtypes):
    with jax.enable_x64():
        for seed in range(2, 2 + PRODUCTS // 8):
            check(seed, *dtypes.split())
    assert ran


@pytest.mark.parametrize("seed", range(PRODUCTS))
def test_first_and_second_derivatives(ran, seed):
    numbers, _, shapes = random_product(seed)
    dtype = "complex64" if seed % 4 == 3 else "float32"
    operands = tuple(operand(shape, dtype, seed + k) / 4 for k, shape in enumerate(shapes))

    def loss(x, y):
        return jnp.sin(lax.dot_general(x, y * y, numbers).real).sum()

    def derivatives(function):
        return jax.jit(lambda *at: jax.jvp(jax.grad(function, (0, 1)), at, at))(*operands)

    assert_same_trees(derivatives(jw.fuse(loss)), derivatives(loss))
    assert ran


@pytest.mark.parametrize(("left", "right"), [((3, 0), (0, 2)), ((0, 3), (3, 2)), ((0,), (0,))])
def test_empty_operands(ran, left, right):
    def function(x, y):
        return x @ y, jnp.sum(X)

    x, y = noise(left), noise(right)
    assert_same_trees(jw.fuse(function)(x, y), function(x, y))
    assert len(ran) == 1


def test_halves_are_not_rounded_term_by_term(ran):
    x = np.float16([300, 300, 1])
    assert_equal(jw.fuse(jnp.dot)(x, np.float16([300, -300, 1])), 1)
    ones = np.ones(1024, jnp.bfloat16)
    assert_equal(jw.fuse(jnp.dot)(ones, ones), 1024)
    assert len(ran) == 2


@pytest.mark.parametrize("precision", ["default", "highest", ("high", "default"), "F32_F32_F32"])
def test_every_precision_is_true_float32(ran, precision):
    actual = jw.fuse(functools.partial(jnp.dot, precision=precision))(X, W)
    assert_close(actual, widest(X) @ widest(W))
    assert len(ran) == 1


@pytest.mark.parametrize(
    "precision",
    ["F16_F16_F16", lax.DotAlgorithm(jnp.float16, jnp.float16, jnp.float16)],
    ids=["preset", "own"],
)
def test_an_algorithm_that_rounds_is_left_to_xla(precision):
    found = jw.explain(functools.partial(jnp.dot, precision=precision))(X, W)
    assert found.callbacks == 0 and "a product by the algorithm" in str(found)


@pytest.mark.parametrize(
    ("half", "precision"), [("bfloat16", "BF16_BF16_F32"), ("float16", "F16_F16_F32")]
)
def test_an_algorithm_that_rounds_only_operands(ran, half, precision):
    """`jax.nn.dot_product_attention` asks for these."""
    x, w = (jnp.asarray(z).astype(half).astype("float32") for z in (X, W))
    product = jw.fuse(functools.partial(jnp.dot, precision=precision))(X, W)
    assert_close(product, x @ w, rtol=0, atol=1e-5)
    assert len(ran) == 1


def test_the_gradient_of_a_network_is_one_callback(ran):
    def loss(weights, x):
        for layer in weights:
            x = jax.nn.relu(x @ layer)
        return jax.nn.logsumexp(x, 1).mean()

    weights, x = [noise((8, 8), seed=k) for k in range(3)], noise((50, 8))
    expected = jax.jit(jax.grad(loss))(weights, x)
    for function in (jax.jit(jax.grad(jw.fuse(loss))), jw.fuse(jax.grad(loss))):
        ran.clear()
        assert_same_trees(function(weights, x), expected)
        ((up, down),) = (plan.traffic() for plan in ran)
        assert down == 3 * 8 * 8 * 4 and up <= down + x.nbytes + 4
