"""Every row of the op table, on the device, at the values where drivers go wrong."""

import numpy as np
import pytest

from jaxwgpu.ir.interpret import interpret
from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.tensors import apply
from jaxwgpu.schedule.target import Target
from tests.support import (
    INF,
    NAN,
    assert_close,
    assert_equal,
    computation_of,
    f32,
    require,
    run_on_device,
    schedule,
)
from tests.wgsl.op_kernels import ops_by_dtype

SPECIAL = [0, -0.0, 1, -1, 1.0001, 2.5, 3, -7.5, 1e-20, 80, INF, -INF, NAN, -NAN]
EDGES = {
    "float32": f32([*SPECIAL, 3e38, -3e38]),
    "float64": np.array([*SPECIAL, 1e308, -1e308, 1e-300, 709.7, -700.3, 2.0**60 + 2**8]),
    "complex64": np.array([0, 1, 2 - 3j, 0.5j, complex(NAN, 1), complex(1, NAN)], np.complex64),
    "bool": np.array([False, True]),
    **{
        name: np.array([0, 1, 7, -1, -7, 300, np.iinfo(name).max // 2 + 1, -(2**63)]).astype(name)
        for name in ("int32", "uint32", "int64", "uint64")
    },
}
# What docs/numerics.md states, where that is more than the other ops are held to.
EPSILONS = {
    **dict.fromkeys(("rsqrt", "expm1", "sin", "cos", "sinpi", "cospi", "erf"), 3),
    **dict.fromkeys(("log2", "pow", "sinh", "cosh", "tanh", "asin", "acos", "atan", "atan2"), 4),
    "tan": 6,
    "erf_inv": 4,
    **dict.fromkeys(("erfc", "lgamma", "digamma", "bessel_i0e", "bessel_i1e"), 8),
}


def operands(name, dtype):
    values = EDGES[dtype]
    if name.startswith("quick"):
        values = values[np.abs(values) < 1e30]
    if name == "decay":
        values = values[values <= 0]
    if name == "lgamma":
        values = values[values != -INF]  # SciPy's answer there is not XLA's.
    if name in ("div", "rem") and values.dtype.kind == "u":
        return np.meshgrid(values, values[values != 0])
    if name.startswith("shift"):
        return np.meshgrid(values, np.array([0, 1, 31], dtype))
    if name == "root_of_unity":
        k, n = np.meshgrid(np.arange(1000, dtype=dtype), np.array([1000, 1001, 2**29], dtype))
        return f32(np.pi / 2 / n), k * (n // 1000), n
    if name == "select":
        return np.meshgrid(EDGES["bool"], values, values)
    return np.meshgrid(*[values] * (2 if "{1}" in OPS[name].expression(values.dtype.kind) else 1))


@pytest.mark.parametrize(("name", "dtype"), ops_by_dtype(EDGES))
def test_op_matches_numpy(name, dtype):
    require(dtype)
    arrays = operands(name, dtype)
    plan = schedule(computation_of(lambda *args: [apply(name, *args)], *arrays), Target())
    (actual,), (expected,) = run_on_device(plan, arrays), interpret(plan, arrays)
    if expected.dtype.kind in "fc":
        limits = np.finfo(expected.dtype)
        ulps = 80 if name in ("exp", "decay") and dtype == "float32" else EPSILONS.get(name, 2.5)
        # GPUs may flush subnormal numbers to zero.
        assert_close(actual, expected, rtol=ulps * limits.eps, atol=limits.tiny)
    else:
        assert_equal(actual, expected)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("exp", "float64"), *((name, f) for name in ("log", "log1p") for f in ("float32", "float64"))],
)
def test_our_own_functions_are_accurate_everywhere(name, dtype):
    require(dtype)
    limits = np.finfo(dtype)
    logs = np.linspace(np.log(limits.tiny) + 0.1, np.log(limits.max) - 0.1, 20_001)
    x = logs if name == "exp" else np.exp(logs)
    x = np.concatenate([x, np.linspace(0.001, 2, 20_001) - (name != "log")]).astype(dtype)
    plan = schedule(computation_of(lambda x: [apply(name, x)], x), Target())
    expected = getattr(np, name)(x.astype(np.float64))
    assert_close(run_on_device(plan, [x])[0], expected, rtol=4 * limits.eps, atol=0)


@pytest.mark.parametrize("name", ["sinpi", "cospi", "bessel_i0e", "bessel_i1e"])
def test_functions_of_likelihoods_are_accurate_everywhere(name):
    x = f32([*np.linspace(-40, 40, 40_001), *np.geomspace(1e-30, 1e30, 4001)])
    plan = schedule(computation_of(lambda x: [apply(name, x)], x), Target())
    expected = OPS[name].numpy(x.astype(np.float64))
    assert_close(run_on_device(plan, [x])[0], expected, EPSILONS[name] * 2.0**-23, atol=0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_log2_of_a_power_of_two_is_exact(dtype):
    require(dtype)
    exponents = np.arange(np.finfo(dtype).minexp, np.finfo(dtype).maxexp).astype(dtype)
    plan = schedule(computation_of(lambda x: [apply("log2", x)], exponents), Target())
    assert_equal(run_on_device(plan, [np.exp2(exponents)])[0], exponents)


@pytest.mark.parametrize("name", ["div", "eq", "le"])
def test_an_op_on_one_value_twice_is_not_folded(name):
    x = EDGES["float32"]
    plan = schedule(computation_of(lambda x: [apply(name, x, x)], x), Target())
    assert_equal(run_on_device(plan, [x])[0], interpret(plan, [x])[0])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_two_tests_of_finiteness_are_not_merged(dtype):
    require(dtype)
    x, y = (z.ravel() for z in np.meshgrid(EDGES[dtype], EDGES[dtype]))
    both = computation_of(lambda x, y: [apply("is_finite", x) & apply("is_finite", y)], x, y)
    (actual,) = run_on_device(schedule(both, Target()), [x, y])
    assert_equal(actual, np.isfinite(x) & np.isfinite(y))


def test_exact_quotients_are_exact():
    divisors, quotients = np.meshgrid(f32(range(1, 2000)), f32([1, 2, 3, 7, 255]))
    arrays = [divisors * quotients, divisors]
    plan = schedule(computation_of(lambda a, b: [a / b], *arrays), Target())
    assert_equal(run_on_device(plan, arrays)[0], quotients.ravel())


@pytest.mark.parametrize("name", ["div", "rem"])
def test_long_division_is_exact_at_every_size(name):
    require("uint64")
    rng = np.random.default_rng(0)
    a, b = (
        rng.integers(0, 2**64, 50_000, np.uint64) >> rng.integers(0, 64, 50_000, np.uint64)
        for _ in range(2)
    )
    b = np.tile(np.maximum(b, 1), 3)
    multiples = a // b[: a.size] * b[: a.size]
    a = np.concatenate([a, multiples, multiples - 1])
    plan = schedule(computation_of(lambda a, b: [apply(name, a, b)], a, b), Target())
    assert_equal(run_on_device(plan, [a, b])[0], OPS[name].numpy(a, b))
