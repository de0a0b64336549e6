"""Each dtype's loads, stores and conversions, and the table in docs/dtypes.md."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.errors import UnsupportedError
from jaxwgpu.ir.casts import cast
from jaxwgpu.ir.dtypes import STORAGE
from jaxwgpu.ir.nodes import Buffer
from jaxwgpu.ir.tensors import Computation, argument
from jaxwgpu.schedule.target import Target
from tests.oracle import widest
from tests.support import (
    INF,
    NAN,
    NUMBERS,
    ROOT,
    assert_close,
    assert_equal,
    device,
    in_float64,
    noise,
    record_plans,
    require,
    run_on_device,
    schedule,
)

HALVES = [jnp.float16, jnp.bfloat16]
NARROW = [*HALVES, jnp.int8, jnp.uint8, jnp.int16, jnp.uint16]


@pytest.fixture
def x64():
    require("float64")
    with jax.enable_x64():
        yield


def cast_on_device(x, dtypes):
    results = tuple((cast(argument(0, x.shape, x.dtype), dtype), dtype) for dtype in dtypes)
    plan = schedule(Computation((Buffer(x.size, x.dtype),), results), Target())
    return run_on_device(plan, [x])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("source", NUMBERS, ids=str)
def test_every_conversion_is_xlas(source):
    require(source)
    floats = [0, 0.5, -0.5, 2.5, -129.9, 255.5, 65520, 2.0**31, -(2.0**31), 2.0**63, INF, -INF, NAN]
    integers = [0, 1, -1, 127, -129, 300, 70_000, 2**31 - 1, 2**31, -(2**40), 2**63 - 1]
    x = np.array(integers if source.kind in "iub" else floats).astype(source)
    targets = [dtype for dtype in NUMBERS if STORAGE[dtype].features <= device().features]
    for target, actual in zip(targets, cast_on_device(x, targets), strict=True):
        with jax.enable_x64():
            expected = np.asarray(jax.lax.convert_element_type(jnp.asarray(x), target))
        exact = target.kind in "iub"
        assert_equal(actual if exact else widest(actual), expected if exact else widest(expected))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", list(map(np.dtype, HALVES)), ids=str)
def test_every_half_loads_exactly_and_every_midpoint_rounds_to_even(dtype):
    every = np.arange(2**16, dtype=np.uint16).view(dtype)
    (wide,) = cast_on_device(every, [np.dtype(np.float32)])
    assert_equal(wide, every.astype(np.float32))
    middles = wide[:-1] / 2 + wide[1:] / 2
    x = np.concatenate(
        [wide, middles, np.nextafter(middles, 0), np.nextafter(middles, 2 * middles)]
    )
    assert_equal(widest(cast_on_device(x, [dtype])[0]), widest(x.astype(dtype)))


@pytest.mark.parametrize("shape", [(64, 512), (67, 514), (69, 1001), (70_001, 3)], ids=str)
@pytest.mark.parametrize("dtype", NARROW)
def test_narrow_dtypes_cross_the_bus_at_their_own_width(dtype, shape):
    x = noise(shape, dtype)
    with jw.profile() as counted:
        results = jax.device_get([jw.max(x, 0), jw.min(x, 1), jw.add(x, x[0])])
    assert counted.bytes_uploaded == 3 * x.nbytes + x[0].nbytes
    assert counted.bytes_downloaded == sum(result.nbytes for result in results)
    for actual, expected in zip(results, [x.max(0), x.min(1), x + x[0]], strict=True):
        assert actual.dtype == dtype
        assert_equal(widest(actual), widest(expected))


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", ["mean", "var", "std", "softmax", "logsumexp", "prod", "max"])
def test_half_derivatives_are_rounded_once(name, dtype):
    x = (noise((4, 50)) / 9 + 1).astype(dtype)
    y, pull_back = jax.vjp(lambda x: getattr(jw, name)(x, 1), x)
    weights = noise(y.shape, dtype)
    in_jax = getattr(jnp, name, None) or getattr(jax.nn, name)
    with jax.enable_x64():
        (expected,) = jax.vjp(lambda x: in_jax(x, 1), widest(x))[1](widest(weights))
    limits = jnp.finfo(dtype)
    assert_close(pull_back(weights)[0], expected, rtol=float(limits.eps) * 0.51, atol=1e-7)


def test_narrow_integers_wrap():
    x = np.array([100, 100, 100], np.int8)
    assert (jw.sum(x), jw.sum(x, promote_integers=False), jw.prod(x, dtype=np.int8)) == (
        300,
        44,
        64,
    )
    assert_equal(jw.add(x, x), [-56] * 3)
    assert jw.max(x, where=x < 0, initial=-128) == -128


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "var", "std", "add"])
def test_complex_derivatives(name):
    x = noise((3, 4)) + 1j * noise((3, 4), seed=1)

    def derivatives(module):
        def loss(x):
            y = getattr(module, name)(x, x[0] if name == "add" else 1)
            return jnp.abs(y + 1).sum()

        return np.array(jax.jvp(jax.grad(loss), (x,), (x * x,)))

    assert_close(derivatives(jw), derivatives(jnp), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", ["sum", "mean", "max", "var", "softmax", "logsumexp", "argmin"])
def test_float64_keeps_its_precision(x64, name, axis):
    x = 30 * np.abs(noise((70_001, 3), np.float64)) + 1e3
    assert_close(getattr(jw, name)(x, axis), in_float64(name, x, axis), rtol=1e-12, atol=0)


def test_two_tests_of_64_bits_are_both_made(x64):
    """NVIDIA's driver would make only one."""
    values = np.array([0, 1, np.inf, -np.inf, np.nan, 2.0**60, -(2.0**60), 2.0**40])
    x, y = np.repeat(values, 8), np.tile(values, 8)

    def tests(x, y):
        a, b = (jnp.where(abs(z) < 2.0**62, z, 5).astype("int64") for z in (x, y))
        pairs = [jnp.isfinite(x) & jnp.isfinite(y), jnp.isnan(x) | jnp.isnan(y)]
        pairs += [(a < 2**50) & (b < 2**50), (a.astype("u8") < 2**50) & (b.astype("u8") < 2**50)]
        return [(pair * 2 ** jnp.arange(64, dtype="uint64")).sum() for pair in pairs]

    assert_equal(np.array(jw.fuse(tests)(x, y)), np.array(tests(x, y)))
    assert np.isnan(jw.var(np.array([[0, np.inf, 1], [0, 1, np.inf]]), 1)).all()


def test_64_bit_integers_are_exact(x64):
    x = np.array([1, 3, 2], np.int64) + 2**61
    assert (jw.sum(x), jw.max(x), jw.argmax(x)) == (3 * 2**61 + 6, 2**61 + 3, 1)
    assert jw.min(x.astype(np.uint64) + np.uint64(2**63)) == np.uint64(2**63 + 2**61 + 1)
    assert jw.sum(np.full(3, 2**31 - 1, np.int32)) == 3 * (2**31 - 1)
    assert_close(jw.var(x), 2 / 3, rtol=1e-14)


def documented_cells():
    page = (ROOT / "docs" / "dtypes.md").read_text(encoding="utf-8")
    table = page[page.index("| Function") :].split("\n\n")[0].splitlines()
    (_, *columns), _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table)
    return {
        (name, dtype): cell
        for functions, *cells in rows
        for name in re.findall(r"`(\w+)`", functions)
        for column, cell in zip(columns, cells, strict=True)
        for dtype in column.split(", ")
    }


def how_it_runs(monkeypatch, name, dtype):
    """A cell of the table, from the code. It needs no adapter with any feature."""
    plans = record_plans(monkeypatch)

    def call(x):
        if name == "reduce":
            return jw.reduce(x, x[0], jnp.multiply, [0])
        return jw.add(x, x) if name == "add" else getattr(jw, name)(x)

    def lowered(fallback):
        with jax.enable_x64(dtype.endswith(("t64", "128"))), jw.options(fallback=fallback):
            jax.jit(call).lower(jax.ShapeDtypeStruct((5,), jnp.dtype(dtype)))

    try:
        try:
            lowered("error")
        except UnsupportedError:
            lowered("warn")
            return "XLA"
    except TypeError:
        return "refused"
    used = [dtype for plan in plans for dtype in plan.register_dtypes]
    features = set().union(*(STORAGE[dtype].features for dtype in used))
    return "f64" if "shader-f64" in features else "int64" if features else "yes"


@pytest.mark.filterwarnings("ignore")
def test_the_table_in_the_docs_is_true_and_complete(monkeypatch):
    documented = documented_cells()
    functions = {name for name in jw.__all__ if "functions" in getattr(jw, name).__module__}
    functions.remove("fuse")
    assert set(documented) >= {(name, str(dtype)) for name in functions for dtype in NUMBERS}
    jax.clear_caches()
    try:
        assert {key: how_it_runs(monkeypatch, *key) for key in documented} == documented
    finally:
        jax.clear_caches()
