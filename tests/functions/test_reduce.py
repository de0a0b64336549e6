from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from tests.support import INF, assert_close, assert_equal, device, f32, in_float64, noise

LAYOUTS = [((7,), (0,)), ((5, 300_001), (1,)), ((70_001, 4), (0,)), ((6, 5, 9), (2, 0))]


@pytest.mark.parametrize(("shape", "dimensions"), LAYOUTS, ids=str)
def test_a_function_of_one_array(shape, dimensions):
    x = noise(shape)
    assert_close(
        jw.reduce(x, -INF, jnp.logaddexp, dimensions), in_float64("logsumexp", x, dimensions)
    )
    assert_close(
        jw.reduce(x, 0.0, jnp.hypot, dimensions), in_float64("sum", x * x, dimensions) ** 0.5
    )


@pytest.mark.parametrize(("shape", "dimensions"), LAYOUTS, ids=str)
def test_a_pytree_of_mixed_dtypes(shape, dimensions):
    def lowest(a, b):
        takes_a = (a["value"] < b["value"]) | ((a["value"] == b["value"]) & (a["tag"] < b["tag"]))
        return jax.tree.map(lambda x, y: jnp.where(takes_a, x, y), a, b)

    operands = {"value": noise(shape, np.float16), "tag": noise(shape, np.int8, seed=1)}
    initial = {"value": np.float16(INF), "tag": np.int8(0)}
    ours, theirs = (f(operands, initial, lowest, dimensions) for f in (jw.reduce, jax.lax.reduce))
    jax.tree.map(assert_equal, ours, theirs)


@pytest.mark.parametrize(
    ("dtype", "initial", "computation"),
    [
        ("uint8", 0, jax.lax.bitwise_xor),
        ("int8", 0, jax.lax.add),
        ("int8", 0, jnp.add),
        ("float32", INF, jnp.minimum),
        ("complex64", 0, jnp.add),
        ("bool", True, jnp.logical_and),
        ("float32", -INF, jax.lax.max),
        ("int32", 1, lambda a, b: (a * b) % 1009),
        ("uint8", 0, lambda a, b: jnp.where(a + b < a, np.uint8(255), a + b)),
        ("int32", 0, lambda a, b: jnp.clip(abs(a) + abs(b), 0, jnp.int32(500))),
        ("complex64", 0, jax.lax.add),
    ],
)
def test_it_matches_lax_reduce(dtype, initial, computation):
    x = noise((4, 70), dtype)
    x = np.where(x == 0, np.ones_like(x), x) if dtype == "int32" else x
    ours, theirs = (
        f(x, np.array(initial, dtype), computation, [1]) for f in (jw.reduce, jax.lax.reduce)
    )
    assert jax.typeof(ours) == jax.typeof(theirs)
    assert_close(ours, theirs, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("length", [0, 1, 5, 1_000_001])
def test_the_initial_value_is_merged_once(length):
    total = jax.jit(lambda start: jw.reduce(jnp.ones((2, length), int), start, jnp.add, [1]))
    assert_equal(total(10), [10 + length] * 2)


def test_it_is_one_callback_and_is_split():
    with jw.profile() as counted:
        assert jw.reduce(np.ones(10**6, np.float32), 0, jnp.add, [0]) == 10**6
    assert counted.callbacks == 1 and counted.dispatches > 1


def test_it_differentiates_and_batches():
    def weighted(a, b):
        return a[0] + b[0] + a[0] * b[0], a[1] + b[1]

    def ours(x):
        grown, count = jw.reduce((x, jnp.ones(x.shape, int)), (0.0, 0), weighted, [1])
        return grown / count

    def transformed(f):
        return jax.jit(jax.vmap(jax.hessian(lambda x: jnp.sin(f(x)).sum()), 2))(noise((2, 5, 3)))

    expected = transformed(lambda x: (jnp.prod(1 + x, 1) - 1) / 5)
    assert_close(transformed(ours), expected, rtol=1e-4, atol=1e-5)


def test_a_function_with_powers():
    def norm(a, b):
        return (a**2.5 + b**2.5) ** 0.4

    x = np.abs(noise(9))
    value, slope = jax.value_and_grad(lambda x: jw.reduce(x, 0, norm, [0]))(x)
    assert_close(value, np.linalg.norm(x, 2.5))
    assert_close(slope, (x / value) ** 1.5, rtol=1e-4)


def test_the_gradient_runs_on_the_gpu_and_reaches_the_initial_value():
    slopes = jax.grad(lambda x, start: jw.reduce(x, start, jnp.logaddexp, [0]), (0, 1))
    with jw.profile() as counted:
        by_x, by_start = jax.block_until_ready(slopes(f32([1, 2, 3]), 4.0))
    assert_close(np.append(by_x, by_start), in_float64("softmax", [1, 2, 3, 4]))
    assert counted.callbacks == 2


def test_an_operation_without_a_kernel_is_named():
    x = np.array([12, 18], np.int32)
    with pytest.raises(jw.Error, match="`while`"):
        jw.reduce(x, 0, jnp.gcd, [0])
    with jw.options(backend="xla"):
        assert jw.reduce(x, 0, jnp.gcd, [0]) == 6


@pytest.mark.parametrize(
    "arguments",
    [
        ((f32([1]), f32([1])), 0.0, jnp.add, [0]),
        ((f32([1]), f32([1, 2])), (0.0, 0.0), lambda a, b: a, [0]),
        (f32([1]), np.int32(0), jnp.add, [0]),
        (f32([1]), f32([0, 0]), jnp.add, [0]),
        (f32([1]), 0.0, jax.lax.add, [1]),
    ],
)
def test_bad_input_raises_what_jax_raises(arguments):
    with pytest.raises(Exception) as expected:
        jax.lax.reduce(*arguments)
    with pytest.raises(expected.type):
        jw.reduce(*arguments)


def test_more_operands_than_bindings(monkeypatch):
    def total(*dtypes):
        arrays = tuple(noise((3, 50), dtype, seed) for seed, dtype in enumerate(dtypes))
        sums = jw.reduce(arrays, (1,) * len(arrays), lambda a, b: tuple(map(jnp.add, a, b)), [1])
        for actual, x in zip(sums, arrays, strict=True):
            assert_equal(actual, x.sum(1, x.dtype) + 1)

    monkeypatch.setattr(device(), "target", replace(device().target, bindings=3))
    total("int32", "int8", "int8", "int32")
    with pytest.raises(jw.Error, match=r"needs \d arrays in one kernel, .* binds 3"):
        total("int32", "int8", "uint32")


def test_the_operations_that_jax_knows_keep_their_derivatives():
    slope = jax.grad(lambda x: jw.reduce(x, -INF, jax.lax.max, [0]))(f32([1, 3, 3, 3]))
    assert_close(slope, [0, 1 / 3, 1 / 3, 1 / 3])
    transposed = jax.linear_transpose(lambda x: jw.reduce(x, 0.0, jax.lax.add, [0]), f32([1, 2]))
    assert_equal(transposed(np.float32(3))[0], [3, 3])
    assert jw.reduce(np.array([False, True]), 0, jax.lax.bitwise_or, [0])


def test_arrays_inside_a_computation_follow_the_fallback_policy():
    with pytest.raises(jw.Error, match="only scalars"):
        jw.reduce(f32([1, 2]), 0, lambda a, b: jnp.where(jnp.arange(2) == 0, a, b).sum(), [0])


def test_a_computation_that_changes_the_dtype_is_refused():
    with pytest.raises(jw.Error, match="one scalar for each operand"):
        jw.reduce(np.ones(3, np.int32), 0, lambda a, b: a / b, [0])
