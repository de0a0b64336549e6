"""Short checks of the things that drivers get wrong, against float64 NumPy."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw

INF, NAN = np.inf, np.nan


def softmax64(x: np.ndarray, axis: int | tuple[int, ...] | None) -> np.ndarray:
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


_REFERENCES = {"softmax": softmax64, "logsumexp": np.logaddexp.reduce}


def _noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(1, 2, shape).astype(np.float32)


def _expect(label: str, actual: object, expected: object) -> None:
    actual, expected = (np.asarray(x).astype(np.float64) for x in (actual, expected))
    np.testing.assert_allclose(actual, expected, rtol=2e-5, err_msg=label)


def _compare(x: np.ndarray, axis: int | tuple[int, ...] | None, *names: str) -> None:
    for name in names:
        ours = getattr(jw, name)
        reference = _REFERENCES.get(name) or getattr(np, name)
        with np.errstate(all="ignore"):
            _expect(name, ours(x, axis), reference(x.astype(np.float64), axis))


def _special(*rows: list[float]) -> None:
    _compare(np.array(rows, np.float32), 1, "sum", "mean", "max", "min", "std", "softmax")


def _tiling(shape: tuple[int, ...], axis: int | tuple[int, ...]) -> Callable[[], None]:
    return lambda: _compare(_noise(*shape), axis, "sum", "var", "softmax")


def _integers() -> None:
    x = np.array([1, 3, 2], np.int32) + 2**29
    assert (jw.sum(x), jw.max(x)) == (x.sum(), x.max()), "integers were rounded"
    flags = _noise(7, 11) > 1.5
    _expect("sum of bools", jw.sum(flags, 0), flags.sum(0))
    _expect("add of bools", jw.add(flags, flags[0]), flags | flags[0])


def _narrow_dtypes() -> None:
    for dtype in (jnp.float16, jnp.bfloat16, jnp.int8, jnp.uint16):
        x = (_noise(33, 35) * 40).astype(dtype)
        _compare(x, 0, "max", "argmin")
        _expect(f"add of {x.dtype}", jw.add(x, x[0]), x + x[0])
    _expect("a half that overflows", jw.sum(np.full(3, 30_000, np.float16)), INF)


def _wide_dtypes() -> None:
    x = _noise(3, 1000).astype(np.float64) / 3
    with jax.enable_x64():
        np.testing.assert_allclose(jw.logsumexp(x, 1), np.log(np.exp(x).sum(1)), rtol=1e-13)
        assert jw.sum(np.array([2**60, 1])) == 2**60 + 1, "64-bit integers were rounded"


def _gradient() -> None:
    x = _noise(300)
    _expect("gradient of max", jax.grad(jw.max)(x), x == x.max())


def _transfers() -> None:
    x = _noise(1500, 2048)
    _expect("add", jw.add(jw.put(x), x[0]), x + x[0])


CHECKS: dict[str, Callable[[], None]] = {
    "NaN": functools.partial(_special, [4, NAN, -2], [-NAN, 1, 2], [1, 2, NAN]),
    "infinity": functools.partial(_special, [INF, 2, 3], [-INF, 2, 3], [INF, -INF, 1], [-INF] * 3),
    "a long axis": lambda: _compare(_noise(3_000_001), None, "sum", "max", "var"),
    "variance far from zero": lambda: _compare(_noise(4099) + 2**20, None, "var"),
    "short rows": _tiling((5000, 3), 1),
    "rows held in registers": _tiling((40, 4096), 1),
    "rows read in a loop": _tiling((9, 10_001), 1),
    "rows split over workgroups": _tiling((2, 200_000), 1),
    "columns": _tiling((3000, 132), 0),
    "a middle axis": _tiling((9, 70, 3), 1),
    "axes that are not adjacent": _tiling((9, 7, 33), (0, 2)),
    "integers and booleans": _integers,
    "8- and 16-bit dtypes": _narrow_dtypes,
    "products and logarithms": lambda: _compare(_noise(9, 50), 1, "prod", "logsumexp"),
    "a gradient": _gradient,
    "large transfers and put": _transfers,
}
WIDE_CHECKS: dict[str, Callable[[], None]] = {"64-bit dtypes": _wide_dtypes}
