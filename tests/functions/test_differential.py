"""Seeded random calls: types and errors against JAX, values against float64, and derivatives.

Set DIFFERENTIAL_CALLS for a longer run.
"""

import contextlib
import inspect
import os
import random
import warnings
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.errors import UnsupportedError
from tests import oracle
from tests.support import device, in_jax

CALLS = int(os.environ.get("DIFFERENTIAL_CALLS", "180"))
SOFTMAXES = ["softmax", "log_softmax"]
SMOOTH = ["sum", "prod", "mean", "max", "min", "var", "std", "logsumexp", *SOFTMAXES]
SMOOTH += ["nansum", "nanmean", "nanmax", "nanmin", "nanvar", "nanstd"]
NAMES = [*SMOOTH, "any", "all", "argmax", "argmin"]
FLOATS = ["float32", "float16", "bfloat16"]
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32"]
WIDE = ["float64", "int64", "uint64"]
EXTRAS = ["scale", "inf_as_zero", "out_scale"]


@dataclass
class Call:
    name: str
    x: np.ndarray
    axis: object
    keywords: dict

    def ours(self, x=None, **changes):
        keywords = self.keywords | changes
        return getattr(jw, self.name)(self.x if x is None else x, self.axis, **keywords)

    def jax(self, x=None, **changes):
        """The same call with our own keywords spelt out in JAX."""
        x, keywords = self.x if x is None else x, self.keywords | changes
        scale, _, out_scale = (keywords.pop(name, None) for name in EXTRAS)
        dtype = keywords.pop("dtype", None) if self.name in SOFTMAXES else None
        y = in_jax(self.name)(x if scale is None else jnp.multiply(scale, x), self.axis, **keywords)
        y = y if out_scale is None else y * out_scale
        return y if dtype is None else y.astype(dtype)

    def __repr__(self):
        shown = {
            k: jax.typeof(v) if isinstance(v, np.ndarray) else v for k, v in self.keywords.items()
        }
        return f"{self.name}({self.x.dtype}{list(self.x.shape)}, {self.axis}, {shown})"


def draw_array(rng, shape, dtype, specials=()):
    numbers, dtype = np.random.default_rng(rng.getrandbits(32)), jnp.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(numbers.random(shape) < rng.choice([0.05, 0.7, 0.95]))
    if dtype.kind in "iu":
        return np.asarray(numbers.integers(0 if dtype.kind == "u" else -40, 40, shape), dtype)
    x = np.asarray(numbers.uniform(0.5, 1.7, shape) * numbers.choice([-1, 1], shape))
    for special in specials:
        x[numbers.random(shape) < 0.1] = special
    return np.asarray(x + 1j * numbers.uniform(-0.5, 0.5, shape) if dtype.kind == "c" else x, dtype)


def draw_call(rng, name, dtypes, *, smooth=False):
    sizes = [1, 2, 3, 4] if smooth else [1, 2, 3, 4, 5, 8, 16, 33] * 3 + [0]
    shape = [rng.choice(sizes) for _ in range(rng.choice([1, 2] if smooth else [0, 1, 2, 2, 3, 3]))]
    if shape and not smooth and name != "prod" and rng.random() < 0.15:
        shape[rng.randrange(len(shape))] = rng.choice([1001, 2048])
    specials = [np.nan] if name.startswith("nan") else []
    if not smooth and rng.random() < 0.2:
        specials.append(rng.choice([np.nan, np.inf, -np.inf, 0]))
    dtype = rng.choice(dtypes)
    x = draw_array(rng, shape, dtype, specials if "complex" not in dtype else ())
    axes = [dim - len(shape) * rng.randrange(2) for dim in range(len(shape)) if rng.random() < 0.6]
    axis = rng.choice([None, *axes] + ([] if name.startswith("arg") else [tuple(axes)] * 2))

    floats = [dtype for dtype in dtypes if "float" in dtype]
    choices = {
        "keepdims": True,
        "where": draw_array(rng, [n if rng.random() < 0.8 else 1 for n in shape], "bool"),
        "initial": rng.choice([1, 2, np.float32(1.5)]),
        "dtype": rng.choice(floats if smooth or "var" in name or "std" in name else dtypes),
        "promote_integers": False,
        rng.choice(["ddof", "correction"]): rng.choice([1, 0.5, np.int32(1), np.float32(0.5)]),
        "mean": draw_array(rng, [rng.choice([1, n]) for n in shape], rng.choice(floats)),
        "b": draw_array(rng, shape[-1:], "float32", [0]),
        "return_sign": True,
        "scale": rng.choice([0.5, -1.5, 2, np.float32(0.25)]),
        "inf_as_zero": not smooth,
        "out_scale": rng.choice([100, 2.5]),
    }
    accepted = {*inspect.signature(in_jax(name)).parameters, *EXTRAS, "dtype"}
    accepted &= set(inspect.signature(getattr(jw, name)).parameters)
    keywords = {k: v for k, v in choices.items() if k in accepted and rng.random() < 0.3}
    if name in SOFTMAXES and keywords.get("dtype") in ("bool", "complex64"):
        del keywords["dtype"]
    if smooth and "where" in keywords and "initial" in accepted:
        keywords["initial"] = 1
    return Call(name, x, axis, keywords)


def spoil(rng, call):
    """Make the call one that JAX is likely to refuse."""
    faults = {
        "where": rng.choice([np.ones(7, bool), np.ones((), np.float32), [True]]),
        "initial": np.ones(2, np.float32),
        "out": np.ones(2),
    }
    name = rng.choice(["axis", *faults])
    if name in inspect.signature(in_jax(call.name)).parameters and name != "axis":
        call.keywords[name] = faults[name]
    else:
        call.axis = rng.choice([call.x.ndim, -call.x.ndim - 1, (0, 0)])


def may_fall_back(call, x64):
    """Whether docs/dtypes.md lets XLA compute this call."""
    is_complex = "complex64" in (call.x.dtype, call.keywords.get("dtype"))
    has_complex = call.name.removeprefix("nan") in (
        "sum",
        "prod",
        "mean",
        "var",
        "std",
        "any",
        "all",
    )
    return (x64 and "shader-f64" not in device().features) or (is_complex and not has_complex)


def assert_near(actual, expected, call):
    actual, expected = np.asarray(actual), np.reshape(expected, actual.shape)
    if not oracle.is_inexact(actual.dtype):
        # A softmax within its tolerance may round to the next integer.
        slack = call.name in SOFTMAXES
        assert np.all(actual == expected) or (
            slack and abs(oracle.widest(actual) - expected).max() <= 1
        )
        return
    operands = [
        call.x,
        *(v for v in call.keywords.values() if isinstance(v, np.generic | np.ndarray)),
    ]
    is_double = jnp.finfo(actual.dtype).bits == 64 and all(x.dtype == np.float64 for x in operands)
    error = 1e-12 if is_double else 2e-5
    terms = call.x.size // max(actual.size, 1) if "sum" in call.name else 1
    # Only products and softmax are accurate relative to a result that is near zero.
    floor = 0 if call.name in ("prod", "softmax") else error * max(terms, 1) ** 0.5
    floor *= np.abs(oracle.widest(call.x)).max(initial=1, where=np.isfinite(call.x))
    limits = jnp.finfo(actual.dtype)
    overflows = np.abs(expected) > float(limits.max) * (1 + float(limits.eps) / 4)
    expected = np.where(overflows, expected.astype(actual.dtype), expected)
    rtol, atol = error + float(limits.eps) / 2, floor + 100 * float(limits.tiny)
    np.testing.assert_allclose(oracle.widest(actual), oracle.widest(expected), rtol, atol)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(CALLS))
def test_a_random_call(seed):
    rng = random.Random(seed)
    x64 = rng.random() < 0.25
    dtypes = FLOATS * 2 + INTEGERS + ["bool", "complex64"] + (WIDE * 3 if x64 else [])
    name = NAMES[seed % len(NAMES)]
    if name.startswith("arg"):
        dtypes.remove("complex64")  # JAX refuses it only while lowering.
    call = draw_call(rng, name, dtypes)
    if rng.random() < 0.1:
        spoil(rng, call)
    print(call, f"{x64=}")
    with contextlib.ExitStack() as modes:
        modes.enter_context(jax.enable_x64(x64))
        if rng.random() < 0.2:
            modes.enter_context(jax.numpy_dtype_promotion("strict"))
            modes.enter_context(jax.numpy_rank_promotion("raise"))
            call.keywords.pop("out_scale", None)
        try:
            types = jax.eval_shape(lambda: call.jax())
        except Exception as refusal:
            with pytest.raises(type(refusal)):
                call.ours()
            return
        try:
            results = call.ours()
        except UnsupportedError:
            assert may_fall_back(call, x64)
            with jw.options(fallback="warn"):
                results = call.ours()
    for result, wanted in zip(jax.tree.leaves(results), jax.tree.leaves(types), strict=True):
        assert (result.shape, result.dtype) == (wanted.shape, wanted.dtype)
        assert result.weak_type == wanted.weak_type
    if call.x.dtype.kind == "c" and may_fall_back(call, False):
        return
    with jax.enable_x64(x64):
        expected = oracle.answer(call.name, call.x, call.axis, result.dtype, call.keywords)
    for result, wanted in zip(jax.tree.leaves(results), jax.tree.leaves(expected), strict=True):
        assert_near(result, wanted, call)


@pytest.mark.parametrize("seed", range(CALLS // 5))
def test_random_derivatives_to_second_order(seed):
    """Against JAX in float64, with respect to the array and every float keyword."""
    rng = random.Random(seed)
    call = draw_call(rng, SMOOTH[seed % len(SMOOTH)], ["float32"], smooth=True)
    print(call)
    numbers = {k: v for k, v in call.keywords.items() if k in ("initial", "mean", "b", "scale")}
    point = jax.tree.map(np.float32, {"x": call.x, **numbers})
    call.keywords.pop("dtype", None)

    def derivatives(function, point):
        def loss(point):
            y = jax.tree.leaves(function(**point))[0]
            return jnp.sum(jnp.sin(jnp.where(jnp.isfinite(y), y, 0) / 3))

        direction = jax.tree.map(lambda x: jnp.cos(jnp.nan_to_num(x) * 5), point)
        return jax.jit(lambda point: jax.jvp(jax.grad(loss), (point,), (direction,)))(point)

    actual = derivatives(call.ours, point)
    with jax.enable_x64(), warnings.catch_warnings(action="ignore"):
        expected = derivatives(call.jax, jax.tree.map(np.float64, point))
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        # JAX lets NaN through from elements that take no part; we need not.
        known = np.isfinite(theirs := np.asarray(theirs))
        atol = 1e-4 * np.abs(theirs).max(initial=1, where=known)
        np.testing.assert_allclose(np.asarray(ours)[known], theirs[known], rtol=1e-3, atol=atol)
