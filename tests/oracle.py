"""True answers from float64 NumPy and SciPy, for every function and keyword."""

import warnings

import jax.numpy as jnp
import numpy as np
import scipy.special


def is_inexact(dtype):
    return jnp.issubdtype(dtype, jnp.inexact)


def widest(x):
    x = np.asarray(x)
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)


def _exact(x, dtype):
    """`x` converted to an integer or bool `dtype` by XLA's rules, or else as wide as can be."""
    x = np.asarray(x)
    if is_inexact(dtype):
        return widest(x) if np.dtype(dtype).kind == "c" else widest(x).real
    if is_inexact(x.dtype) and np.dtype(dtype).kind != "b":
        limits = np.iinfo(dtype)
        x = np.clip(
            np.nan_to_num(widest(x).real, posinf=1e30, neginf=-1e30), limits.min, limits.max
        )
    return x.astype(dtype)


def answer(name, x, axis, dtype, keywords):
    """What `name` should give for a result of `dtype`, before that is rounded."""
    keywords = dict(keywords)
    x = widest(x) if is_inexact(x.dtype) else x
    if "scale" in keywords:
        x = x * keywords["scale"] if is_inexact(x.dtype) else _scaled(x, keywords["scale"])
    x, where = np.broadcast_arrays(x, keywords.get("where", True))
    if name.startswith("nan"):
        name, where = name[3:], where & ~np.isnan(x)
        if name in ("max", "min") and "initial" not in keywords and is_inexact(dtype):
            found = _reduction(name, x, axis, dtype, where, keywords)
            return np.where(where.any(axis, keepdims=True), found, np.nan)
    with warnings.catch_warnings(action="ignore"):
        return _reduction(name, x, axis, dtype, where, keywords)


def _scaled(x, scale):
    dtype = jnp.result_type(scale, x)
    return (
        widest(x) * scale if is_inexact(dtype) else x.astype(dtype) * np.array(scale).astype(dtype)
    )


def _reduction(name, x, axis, dtype, where, keywords):
    shared = {"axis": axis, "keepdims": True}
    if name in ("any", "all"):
        return getattr(np, name)(x.real, where=where, **shared)
    if name in ("argmax", "argmin"):
        return getattr(np, name)(x, **shared)
    if name in ("sum", "prod", "max", "min"):
        x = _exact(x, dtype)
        options = {"dtype": x.dtype} if name in ("sum", "prod") else {}
        if "initial" in keywords:
            options["initial"] = _exact(keywords["initial"], dtype)[()]
        elif name in ("max", "min") and is_inexact(dtype):
            options["initial"] = -np.inf if name == "max" else np.inf
        masks = {} if where.all() else {"where": where}
        return getattr(np, name)(x, **masks, **options, **shared)
    count = where.sum(**shared)
    if name == "mean":
        total = np.where(where, _exact(x, dtype), 0).sum(**shared)
        if is_inexact(dtype):
            return total / count
        total, count = total.astype(dtype), count.astype(dtype)
        return np.where(count == 0, ~np.zeros((), dtype), (total - np.fmod(total, count)) // count)
    if name in ("var", "std"):
        x = np.where(where, widest(x), 0)
        centre = widest(keywords["mean"]) if "mean" in keywords else x.sum(**shared) / count
        gaps = np.where(where, x - centre, 0)
        freedom = count - np.float64(keywords.get("correction", keywords.get("ddof", 0)))
        squares = (gaps.real**2 + gaps.imag**2).sum(**shared)
        variance = np.where(freedom > 0, squares / freedom, np.nan)
        return variance if name == "var" else np.sqrt(variance)
    x = np.where(where, widest(x), -np.inf)
    if name == "logsumexp":
        return _logsumexp(x, np.where(where, widest(keywords.get("b", 1)), 0), shared, keywords)
    return _softmax(name, x, axis, dtype, where, keywords)


def _logsumexp(x, b, shared, keywords):
    """In long doubles and with no shift: the elements that the tests draw are small."""
    total = np.where(b != 0, b * np.exp(x.astype(np.longdouble)), 0).sum(**shared).astype(float)
    return (np.log(abs(total)), np.sign(total)) if keywords.get("return_sign") else np.log(total)


def _softmax(name, x, axis, dtype, where, keywords):
    if x.size == 0:
        return x
    y = getattr(scipy.special, name)(x, axis)
    peak = x.max(axis, keepdims=True)
    y = np.where(np.isfinite(peak), y, np.nan)
    if keywords.get("inf_as_zero"):
        y = np.where(peak == -np.inf, 0, y)
    y = np.where(where, y, 0 if name == "softmax" else -np.inf) * keywords.get("out_scale", 1)
    return y if is_inexact(dtype) else _exact(np.rint(y), dtype)
