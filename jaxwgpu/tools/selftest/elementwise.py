"""Each elementwise function at its awkward values. Many share a kernel, since compiling is slow."""

import functools
import importlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax

import jaxwgpu as jw
from jaxwgpu.ir.ops import OPS
from jaxwgpu.tools.selftest.compare import Comparison

INF, NAN = np.inf, np.nan
_SIZES = [0, 1e-30, 1e-6, 0.3, 0.5, 0.9999999, 1, 1.0000001, 2, 2.5, 3, np.pi, 27, 50, 88, 200]
_SIZES += [5000.5, 1e10, 3e38, INF, NAN]


class Function(NamedTuple):
    ours: Callable[..., Any]
    reference: Callable[..., Any]
    epsilons: float = 0
    """The relative error that docs/numerics.md allows."""
    atol: float = 0


def _alike(epsilons: float, *names: str) -> dict[str, Function]:
    return {name: Function(getattr(jnp, name), getattr(np, name), epsilons) for name in names}


def _both(function: Callable[..., Any]) -> Function:
    """A function of operators only, which JAX and NumPy both have, as its reference too."""
    return Function(function, function)


def _side_by_side(functions: Mapping[str, Function], *operands: np.ndarray) -> Iterator[Comparison]:
    """Run all `functions` in one kernel. Operands are vectors, whose dtype the results have."""
    dtype, rows = operands[0].dtype, list(functions.values())

    @jw.fuse
    def chosen(which: Any, *operands: Any) -> Any:
        result = lax.select_n(which, *(row.ours(*operands).astype(dtype) for row in rows))
        # This changes no value, but without it `fuse` would leave the arithmetic to XLA.
        return jw.add(result, -np.zeros((), dtype))

    which = np.arange(len(rows), dtype=np.int32).repeat(len(operands[0]))
    results = np.asarray(chosen(which, *(np.tile(x, len(rows)) for x in operands)))
    is_inexact = dtype.kind in "fc"
    wide = [x.astype(np.promote_types(dtype, np.float64)) if is_inexact else x for x in operands]
    # GPUs may flush subnormal numbers to zero.
    epsilon, tiny = (np.finfo(dtype).eps, np.finfo(dtype).tiny) if is_inexact else (0, 0)
    for (name, row), actual in zip(functions.items(), results.reshape(len(rows), -1), strict=True):
        expected = row.reference(*wide).astype(dtype)
        yield Comparison(name, actual, expected, row.epsilons * epsilon, row.atol + tiny, operands)


def _awkward(dtype: type, *more: float) -> np.ndarray:
    sizes = np.array([*_SIZES, *more], dtype)
    return np.concatenate([sizes, -sizes])


def _every_pair(values: np.ndarray) -> list[np.ndarray]:
    return [x.ravel() for x in np.meshgrid(values, values)]


def exponentials(dtype: type = np.float32) -> Iterator[Comparison]:
    functions = {
        # The hardware's `exp` errs in proportion to its argument.
        **_alike(92 if dtype == np.float32 else 4, "exp"),
        "precise exp": Function(
            functools.partial(lax.exp, accuracy=lax.AccuracyMode.HIGHEST), np.exp, 4
        ),
        "exp2": Function(lax.exp2, np.exp2, 2),
        **_alike(3, "expm1"),
        **_alike(4, "log", "log1p", "sinh", "cosh", "tanh"),
        **_alike(5, "log2"),  # Some releases of JAX divide two logarithms.
        **_alike(2, "sqrt", "cbrt"),
        "rsqrt": Function(lax.rsqrt, lambda x: 1 / np.sqrt(x), 3),
        "logistic": Function(lax.logistic, lambda x: 1 / (1 + np.exp(-x)), 94),
        **_alike(0, "rint", "floor", "ceil", "abs", "sign", "negative", "isnan", "isfinite"),
    }
    return _side_by_side(functions, _awkward(dtype))


def trigonometry() -> Iterator[Comparison]:
    functions = _alike(3, "sin", "cos") | _alike(4, "asin", "acos", "atan") | _alike(6, "tan")
    for name in filter(functools.partial(hasattr, lax), ("sinpi", "cospi")):
        functions[name] = Function(getattr(lax, name), OPS[name].numpy, 3)
    return _side_by_side(functions, _awkward(np.float32, np.pi / 2, 4095, 4096))


def special_functions() -> Iterator[Comparison]:
    special = importlib.import_module("scipy.special")  # It is slow to import.
    functions = {
        "erf": Function(lax.erf, special.erf, 3),
        "erfc": Function(lax.erfc, special.erfc, 8),
        "erf_inv": Function(lax.erf_inv, special.erfinv, 4),
        "lgamma": Function(
            lax.lgamma, lambda x: special.gammaln(np.where(x == -INF, INF, x)), 8, 1e-5
        ),
        "digamma": Function(lax.digamma, special.digamma, 8, 1e-5),
        "bessel_i0e": Function(lax.bessel_i0e, special.i0e, 8),
        "bessel_i1e": Function(lax.bessel_i1e, special.i1e, 8),
    }
    return _side_by_side(functions, _awkward(np.float32, 9))


def float_arithmetic(dtype: type = np.float32) -> Iterator[Comparison]:
    functions = {
        **_alike(0, "add", "subtract", "multiply", "maximum", "minimum"),
        **_alike(0, "equal", "not_equal", "less", "less_equal"),
        **_alike(2.5, "divide"),
        **_alike(4 if dtype == np.float32 else 32, "power"),
        **(_alike(0, "fmod") | _alike(4, "atan2") if dtype == np.float32 else {}),
    }
    return _side_by_side(functions, *_every_pair(_awkward(dtype)))


def cancellation() -> Iterator[Comparison]:
    """Check algebra that holds for real numbers only, and results that people floor or compare."""
    single = np.float32
    functions = {
        "x - x": _both(lambda x, _: x - x),
        "x / x": _both(lambda x, _: x / x),
        "x * 0": _both(lambda x, _: x * 0),
        "x == x": _both(lambda x, _: x == x),
        "x + y - x": Function(lambda x, y: x + y - x, lambda x, y: single(x + y) - x),
        "x - y + y": Function(lambda x, y: x - y + y, lambda x, y: single(x - y) + y),
    }
    values = np.array([0, 1, -3, 1e-9, 2**24, 1e30, INF, NAN], single)
    yield from _side_by_side(functions, *_every_pair(values))
    whole = np.arange(1, 256, dtype=single)
    exact = {
        "divide": Function(jnp.divide, np.divide),
        "sqrt": Function(lambda _, y: jnp.sqrt(y), lambda _, y: np.sqrt(y)),
    }
    yield from _side_by_side(exact, whole**3, whole**2)


def conversions() -> Iterator[Comparison]:
    def through(dtype: Any) -> Function:
        return _both(lambda x: x.astype(dtype))

    def saturated(dtype: type) -> Function:
        limits = np.iinfo(dtype)
        return Function(
            lambda x: x.astype(dtype),
            lambda x: np.trunc(np.nan_to_num(x)).clip(limits.min, limits.max),
        )

    functions = {jnp.dtype(d).name: through(d) for d in (np.float16, jnp.bfloat16, np.bool_)}
    for dtype in (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32):
        functions[dtype.__name__] = saturated(dtype)
    ties = [1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, 1 + 3 * 2**-8, 3 * 2**-25, 65_519, 65_520]
    return _side_by_side(functions, _awkward(np.float32, *ties, 2**31, 2**32))


def integer_arithmetic(dtype: type = np.int32) -> Iterator[Comparison]:
    limits = np.iinfo(dtype)

    def quotient(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.where(y == 0, -1, (x - np.fmod(x, y)) // y)

    def each(count: Callable[[int], int]) -> Callable[..., np.ndarray]:
        return lambda x, _: np.array([count(int(value) % 2**limits.bits) for value in x])

    functions = {
        **_alike(0, "add", "subtract", "multiply", "maximum", "minimum", "less"),
        **_alike(0, "bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"),
        "div": Function(lax.div, quotient),
        "rem": Function(lax.rem, lambda x, y: np.where(y == 0, x, np.fmod(x, y))),
        **{
            f"as {name}": _both(lambda x, _, name=name: x.astype(name))
            for name in ("int8", "uint8", "int16", "uint16")
        },
        "abs": _both(lambda x, _: abs(x)),
        "invert": _both(lambda x, _: ~x),
        "population_count": Function(lambda x, _: lax.population_count(x), each(int.bit_count)),
        "clz": Function(lambda x, _: lax.clz(x), each(lambda x: limits.bits - x.bit_length())),
    }
    values = [0, 1, -1, 2, 7, -7, 31, 32, 2**24 + 1, limits.max, limits.min]
    return _side_by_side(functions, *_every_pair(np.array(values, dtype)))


def complex_arithmetic() -> Iterator[Comparison]:
    functions = {
        **_alike(0, "add", "multiply", "equal"),
        "divide": Function(lambda x, y: x / (y + 9), lambda x, y: x / (y + 9), 8),
        "abs": Function(lambda x, _: abs(x), lambda x, _: abs(x), 3),
        "conj": _both(lambda x, _: x.conj()),
        "x != x": _both(lambda x, _: x != x),
    }
    values = np.array([0, 1, 2 - 3j, 0.5j, -5 + 12j, complex(NAN, 1), complex(1, NAN)], "c8")
    return _side_by_side(functions, *_every_pair(values))
