"""JAX's elementwise primitives through a kernel, at the values where drivers go wrong."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special
from jax import lax
from jax.ad_checkpoint import checkpoint_name

from jaxwgpu.errors import UnsupportedError
from jaxwgpu.frontend.fused import fused
from jaxwgpu.frontend.options import current_options
from jaxwgpu.frontend.translate import translate
from jaxwgpu.ir.tensors import argument
from tests.support import INF, NAN, assert_close, assert_equal, f32, require

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SPECIAL = [0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 3, -3, 2.5, -7.5, 1e-20, -1e-6, 30, INF, -INF, NAN]
WIDTHS = ["float32", "float64"]


def exp_error(x):
    return 4 + np.minimum(np.abs(x), 1000) * (x.dtype == np.float32)


def maximum(x, y):
    """NumPy's may take either of two zeros."""
    return np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y))


def log_gamma(x):
    return np.where(x == -INF, INF, scipy.special.gammaln(x))


def gamma_error(reference):
    """The reflection cancels beside the zeros on the negative side."""
    return lambda x: 8 + np.where(x < 0, 1e-5 * 2**23 / np.abs(reference(x.astype(float))), 0)


# The function, its reference, and the epsilons of relative error that docs/numerics.md states.
UNARY = {
    "floor": (lax.floor, np.floor, 0),
    "ceil": (lax.ceil, np.ceil, 0),
    "rint": (jnp.rint, np.rint, 0),
    "round": (lax.round, lambda x: np.copysign(np.trunc(abs(x)) + (abs(x) % 1 >= 0.5), x), 0),
    "sign": (lax.sign, lambda x: np.copysign(np.sign(x), x), 0),
    "neg": (lax.neg, np.negative, 0),
    "abs": (lax.abs, np.abs, 0),
    "sqrt": (lax.sqrt, np.sqrt, 2),
    "rsqrt": (lax.rsqrt, lambda x: 1 / np.sqrt(x), 3),
    "cbrt": (lax.cbrt, lambda x: np.cbrt(x.astype(np.longdouble)).astype(x.dtype), 2),
    "exp": (lax.exp, np.exp, exp_error),
    "logistic": (lax.logistic, scipy.special.expit, lambda x: exp_error(np.minimum(x, 0)) + 2),
    "precise_exp": (lambda x: lax.exp(x, accuracy=lax.AccuracyMode.HIGHEST), np.exp, 2),
    "exp2": (lax.exp2, np.exp2, 2),
    "expm1": (lax.expm1, np.expm1, 3),
    "log": (lax.log, np.log, 4),
    "log2": (jnp.log2, np.log2, 4),
    "log1p": (lax.log1p, np.log1p, 4),
    "sinh": (lax.sinh, np.sinh, 4),
    "cosh": (lax.cosh, np.cosh, 4),
    "tanh": (lax.tanh, np.tanh, 4),
    "asinh": (lax.asinh, np.arcsinh, 6),
    "acosh": (lax.acosh, np.arccosh, 6),
    "atanh": (lax.atanh, np.arctanh, 6),
    "sin": (lax.sin, np.sin, 3),
    "cos": (lax.cos, np.cos, 3),
    "tan": (lax.tan, np.tan, 6),
    "asin": (lax.asin, np.arcsin, 4),
    "acos": (lax.acos, np.arccos, 4),
    "atan": (lax.atan, np.arctan, 4),
    "erf": (lax.erf, scipy.special.erf, 3),
    "erfc": (lax.erfc, scipy.special.erfc, 8),
    "erf_inv": (lax.erf_inv, lambda x: np.copysign(scipy.special.erfinv(x), x), 4),
    "lgamma": (lax.lgamma, log_gamma, gamma_error(log_gamma)),
    "digamma": (lax.digamma, scipy.special.digamma, gamma_error(scipy.special.digamma)),
}
BINARY = {
    "sub": (lax.sub, np.subtract, 0.5),
    "max": (lax.max, maximum, 0),
    "min": (lax.min, lambda x, y: -maximum(-x, -y), 0),
    "rem": (lax.rem, np.fmod, 0),
    "atan2": (lax.atan2, np.arctan2, 4),
    "pow": (lax.pow, np.power, lambda x: 4 if x.dtype == np.float32 else 32),
}
FLOAT32_ONLY = {"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "rem"}
FLOAT32_ONLY |= {"erf", "erfc", "erf_inv", "lgamma", "digamma"}


def cases(table):
    return [(n, d) for n in table for d in WIDTHS if d == "float32" or n not in FLOAT32_ONLY]


def on_device(function, *arrays):
    """The result of `function`, or the list of its results."""
    with jax.enable_x64(any(x.dtype.name in ("float64", "int64", "uint64") for x in arrays)):
        results = fused(current_options())(lambda *args: jax.tree.leaves(function(*args)), arrays)
        return np.asarray(results[0]) if len(results) == 1 else list(map(np.asarray, results))


def anywhere(dtype, count, seed=0):
    """Normal numbers of both signs, spread evenly over all exponents."""
    rng, limits = np.random.default_rng(seed), np.finfo(dtype)
    mantissas = rng.uniform(1, 2 - limits.eps, count) * rng.choice([-1, 1], count)
    return np.ldexp(mantissas, rng.integers(limits.minexp, limits.maxexp, count)).astype(dtype)


def sweep(dtype):
    limits = np.finfo(dtype)
    top = float(np.log(limits.max))
    near_one = np.geomspace(limits.eps / 2, 0.5, 2000)
    sizes = np.concatenate(
        [
            [*SPECIAL, limits.max, limits.tiny, 0.5 - limits.eps / 4, 1 / limits.eps - 0.5],
            *(np.linspace(0, end, 20_001) for end in (1.5, 12, 1.5 * top, 10_000)),
            np.linspace(top - 1, top + 1, 1001),
            1 - near_one,
            1 + near_one,
        ]
    ).astype(dtype)
    return np.concatenate([sizes, -sizes, anywhere(dtype, 100_000)])


def assert_within(actual, expected, epsilons):
    """NaN, infinities and the signs of zeros must match. Subnormal results may be flushed."""
    limits = np.finfo(actual.dtype)
    rounded = expected.astype(actual.dtype)
    assert_equal(np.isnan(actual), np.isnan(rounded))
    is_zero = expected == 0
    assert_equal(np.signbit(actual[is_zero]), np.signbit(expected[is_zero]))
    allowed = epsilons * limits.eps * np.abs(expected)
    allowed = np.where(np.abs(expected) < 1.0001 * limits.tiny, 1.0001 * limits.tiny, allowed)
    is_close = np.isfinite(expected) & (np.abs(actual - expected) <= allowed)
    is_wrong = ~(is_close | (actual == rounded) | np.isnan(rounded))
    assert_equal(actual[is_wrong], expected[is_wrong])


def check(row, *arrays):
    function, reference, epsilons = row
    expected = reference(*(x.astype(np.float64) for x in arrays))
    allowed = epsilons(arrays[0]) if callable(epsilons) else epsilons
    assert_within(on_device(function, *arrays), expected, allowed)


@pytest.mark.parametrize(("name", "dtype"), cases(UNARY))
def test_functions_of_one_float(name, dtype):
    require(dtype)
    check(UNARY[name], sweep(dtype))


@pytest.mark.parametrize(("name", "dtype"), cases(BINARY))
def test_functions_of_two_floats(name, dtype):
    require(dtype)
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    edges = [*SPECIAL, limits.max, -limits.max, limits.tiny, 2 / limits.eps - 1, 1 + limits.eps]
    bases = np.abs([*anywhere(dtype, 50_000), *rng.uniform(0.5, 2, 50_000)])
    pairs = [
        np.reshape(np.meshgrid(edges, edges), (2, -1)),
        [anywhere(dtype, 100_000, seed) for seed in (1, 2)],
        rng.uniform(-10, 10, (2, 50_000)),
        # Powers of every size, up to overflow.
        [bases, rng.uniform(-1.1, 1.1, bases.size) * limits.maxexp / np.log2(bases)],
    ]
    check(BINARY[name], *np.concatenate(pairs, axis=1).astype(dtype))


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_trigonometry_is_accurate_beside_its_zeros(name):
    # The denominators of a continued fraction give each binade's nearest approaches to one.
    hardest = []
    for exponent in range(-12, 105):
        turns = math.atan(math.tan(2.0 ** (exponent + 1))) / math.pi % 1
        before, significand = 0, 1
        while significand < 2**24:
            hardest.append(significand * 2.0**exponent)
            whole, turns = divmod(1 / turns, 1)
            before, significand = significand, int(whole) * significand + before
    check(UNARY[name], f32([*hardest, *np.arange(20_000) * math.pi / 2]))


@pytest.mark.parametrize("dtype", WIDTHS)
def test_roots_that_a_float_holds_are_exact(dtype):
    require(dtype)
    roots = np.outer(np.arange(4096), 2.0 ** np.array([-30, -1, 0, 30])).astype(dtype)
    short = np.outer(np.arange(-255, 256), 2.0 ** np.array([-30, -1, 0, 30])).astype(dtype)
    actual = on_device(lambda x, y: [jnp.sqrt(x), x**0.5, jnp.cbrt(y)], roots**2, short**3)
    for result, expected in zip(actual, [roots, roots, short], strict=True):
        assert_equal(result, expected)


@pytest.mark.parametrize("dtype", WIDTHS)
def test_powers_that_a_float_holds_are_exact(dtype):
    require(dtype)
    limits = np.finfo(dtype)
    most = 2 ** (limits.nmant + 1)
    rows = [(b, k, b**k) for b in range(-4096, 4097) for k in range(34) if abs(b**k) <= most]
    rows += [(b * b, k / 2, b**k) for b, k, _ in rows if b > 0]
    rows += [(10, k, 10**k) for k in range(23) if 5**k < most]
    rows += [(x, 1, x) for x in anywhere(dtype, 50_000)]
    rows += [(2, k, 2.0**k) for k in range(limits.minexp, limits.maxexp)]
    x, y, expected = np.array(rows, dtype).T
    assert_equal(on_device(lax.pow, x, y), expected)

    k = np.arange(limits.minexp, limits.maxexp).astype(dtype)
    for result in on_device(lambda k: [jnp.exp2(k), 2.0**k, lax.pow(k * 0 + 2, k.astype(int))], k):
        assert_equal(result, np.ldexp(1.0, k.astype(int)))


@pytest.mark.parametrize("dtype", WIDTHS)
def test_literal_exponents(dtype):
    require(dtype)
    exponents = [-3.0, -2.5, -2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0]
    x = sweep(dtype)
    powers = on_device(lambda x: [x**y for y in exponents], x)
    for y, actual in zip(exponents, powers, strict=True):
        epsilons = 10 if y in (-0.5, -1.5) else 4
        assert_within(actual, np.power(x.astype(np.float64), np.full(x.shape, y)), epsilons)


def test_the_gradient_of_a_literal_power_takes_the_short_way():
    closed = jax.make_jaxpr(jax.grad(lambda x: x**-1.5))(f32(1))
    unread = translate(closed, argument(0, (), np.dtype("float32")))
    while unread:
        tensor = unread.pop()
        assert getattr(tensor, "op", "") != "pow"
        unread += getattr(tensor, "args", ())


def test_values_that_people_compare_are_exact():
    ones = [lax.cos, lax.cosh, lax.exp, lax.erfc, lambda x: 2 * lax.logistic(x)]
    assert_equal(on_device(lambda x: [f(x) for f in ones], f32([0, -0.0])), np.ones((5, 2)))
    limits = [lax.tanh, lax.erf, lambda x: 1 - lax.erfc(x), lambda x: 2 * lax.logistic(x) - 1]
    x = f32([-INF, -100, 100, INF])
    assert_equal(on_device(lambda x: [f(x) for f in limits], x), [np.sign(x)] * 4)


@pytest.mark.parametrize("dtype", WIDTHS)
def test_drivers_do_not_simplify_nan_away(dtype):
    require(dtype)

    def identities(x, xp=jnp):
        return [
            x - x,
            x * x - x * x,
            x + -x,
            -x + x,
            x * 0,
            x * xp.zeros_like(x),
            x * (x < 0).astype("int32").astype(dtype),
            x * xp.where(x < 0, 1, 0).astype(dtype),
            xp.sqrt(x) ** 2,
            (lax.rsqrt(x) if xp is jnp else 1 / np.sqrt(x)) ** 2,
            xp.exp(xp.log(x)),
            xp.clip(x, 0, 1),
            xp.clip(1, x, 5),
            xp.clip(1, -5, x),
            xp.where(x > 0, x, 0),
            xp.where(x < 1, 1, x),
        ]

    x = np.array([0, 1, -1, 4, INF, -INF, NAN], dtype)
    assert_close(on_device(identities, x), identities(x, np))


def test_a_narrowing_that_is_widened_again_still_rounds():
    require("float64")
    x = np.array([0.1, 1e300])
    assert_equal(on_device(lambda x: x.astype("float32").astype(x.dtype), x), f32(x))


@pytest.mark.parametrize("dtype", WIDTHS)
def test_functions_of_the_bits_of_floats(dtype):
    require(dtype)
    limits = np.finfo(dtype)
    edges = [*SPECIAL, -NAN, limits.max, limits.tiny, 65519, 65520, 6.1e-5, 1 + 2**-8, 1 + 3 / 256]
    x, y = np.meshgrid(*[np.array(edges, dtype)] * 2)

    def function(x, y):
        return [
            lax.nextafter(x, y),
            jnp.copysign(x, y),
            jnp.signbit(x),
            lax.bitcast_convert_type(x, dtype.replace("float", "uint")),
            *(order.bind(x, y) for order in (lax.eq_to_p, lax.lt_to_p, lax.le_to_p)),
            *(lax.reduce_precision(x, *bits) for bits in [(5, 10), (8, 7), (4, 0), (11, 52)]),
            checkpoint_name(x, "x"),
        ]

    with jax.enable_x64():
        for actual, expected in zip(
            on_device(function, x, y), jax.jit(function)(x, y), strict=True
        ):
            assert_equal(actual, expected)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64"])
def test_functions_of_integers_wrap_as_xlas_do(dtype):
    require(dtype)
    limits = np.iinfo(dtype)
    values = np.array([0, 1, -1, 2, 7, -7, 8, 31, 32, 100]).astype(dtype)
    x, y = np.meshgrid(*[np.append(values, np.array([limits.min, limits.max], dtype))] * 2)
    shifts = [lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic]
    other_sign = dtype[1:] if dtype[0] == "u" else "u" + dtype

    def function(x, y):
        results = [
            *(f(x, y) for f in (lax.div, lax.rem, lax.mul, lax.sub, lax.max, lax.min, *shifts)),
            *(f(x) for f in (lax.neg, jnp.abs, lax.sign, lax.population_count, lax.clz)),
            x**3,
            lax.bitcast_convert_type(x, other_sign),
            lax.select_n(x, y, ~y, y + 1),
        ]
        return [*results, lax.mul(x, y, out_dtype="int32")]

    def reveal(results):
        """A store alone would hide a register that holds more than the dtype does."""
        return [z ^ (z >> 1) ^ (z < 0) for z in results]

    with jax.enable_x64(limits.bits == 64):
        truth = reveal(map(np.asarray, jax.jit(function)(x, y)))
        ours = on_device(lambda x, y: reveal(function(x, y)), x, y)
        for actual, expected in zip(ours, truth, strict=True):
            assert_equal(actual, expected)


def test_functions_of_complex_numbers():
    sizes = [0, 1, -3, 4, 5, 12, 1e-30, -2e-37, 1e-12, 1e12, 1e30, 2e38, 89, -80, INF, -INF, NAN]
    z = np.stack(np.meshgrid(f32(sizes), f32(sizes)), -1).view(np.complex64).ravel()
    size, sign, grown, nothing = on_device(lambda z: [abs(z), jnp.sign(z), jnp.exp(z), z - z], z)
    wide = z.astype(np.complex128)
    assert_within(size, np.hypot(wide.real, wide.imag), 3)
    assert_equal(size[z == 5 + 12j], [13])
    assert_equal(nothing.view(np.float32), (z - z).view(np.float32))
    is_finite = np.isfinite(z)
    assert_close(sign[is_finite], np.sign(wide[is_finite]), 4 * 2**-23, atol=0)
    has_angle = np.isfinite(z.imag) & ~np.isnan(z.real)
    expected = np.exp(wide)
    expected.imag[z.imag == 0] = 0  # On Windows, NumPy multiplies that zero by an overflow.
    for part in (np.real, np.imag):
        assert_within(part(grown[has_angle]), part(expected[has_angle]), 8)
    assert np.isnan(grown[~has_angle].real).all()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_halves_take_the_functions_of_float32(dtype):
    x = np.array([*SPECIAL, *np.linspace(-5, 5, 101)]).astype(jnp.dtype(dtype))
    rows = [UNARY[name] for name in ("erf", "round")]
    for actual, row in zip(on_device(lambda x: [f(x) for f, *_ in rows], x), rows, strict=True):
        assert_close(actual, row[1](x.astype(np.float64)), float(jnp.finfo(dtype).eps), atol=1e-7)


@pytest.mark.parametrize(
    "function",
    [
        *(jax.nn.gelu, jax.nn.silu, jax.nn.softplus, jax.nn.elu, jax.nn.mish, jax.nn.hard_swish),
        *(jnp.sinc, jnp.arcsinh, jnp.arctan, jax.scipy.special.erf, jax.scipy.special.ndtr),
        lambda x: jax.nn.gelu(x, approximate=False),
        lambda x: jnp.hypot(x, 2) + x % 1.5 + x // 0.7,
    ],
)
def test_composite_functions_and_their_gradients(function):
    x = np.linspace(-6, 6, 200, dtype=np.float32)
    both = jax.vmap(jax.value_and_grad(function))
    with jax.enable_x64():
        expected = jax.jit(both)(x.astype(np.float64))
    assert_close(on_device(both, x), expected, atol=5e-6)


@pytest.mark.parametrize(
    ("function", "dtype"),
    [
        *(((UNARY | BINARY)[name][0], "float64") for name in sorted(FLOAT32_ONLY)),
        *((f, "complex64") for f in (lax.sqrt, lax.log, lax.sin, lax.tanh, lax.logistic)),
        *((f, "complex64") for f in (lax.pow, lax.max, lax.asinh, lax.rsqrt, lax.exp2)),
        (lax.nextafter, "float16"),
        (lambda x: lax.reduce_precision(x, 4, 3), "bfloat16"),
        (lambda x: lax.bitcast_convert_type(x, "int16"), "float16"),
        (lambda x: lax.bitcast_convert_type(x, "int8"), "int32"),
    ],
)
def test_what_has_no_kernel_is_refused(function, dtype):
    count = 2 if function in (lax.atan2, lax.rem, lax.pow, lax.max, lax.nextafter) else 1
    with jax.enable_x64():
        closed = jax.make_jaxpr(function)(*[jnp.ones(2, dtype)] * count)
    with pytest.raises(UnsupportedError):
        translate(closed, *(argument(k, (2,), jnp.dtype(dtype)) for k in range(count)))
