"""What a check is made of: results from the adapter, beside those from NumPy."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxwgpu.errors import DeviceLostError, DriverError

Axes = int | tuple[int, ...] | None

_DRIVER_ERRORS = (DriverError, DeviceLostError)


@dataclass(frozen=True)
class Comparison:
    label: str
    actual: ArrayLike
    expected: ArrayLike
    rtol: ArrayLike = 0
    atol: ArrayLike = 0
    operands: Sequence[np.ndarray] = ()
    """For each result, what it was computed from. Without them, a fault gives its position."""

    def fault(self) -> str | None:
        """Words for what went wrong and where it first did, or None if all is right."""
        actual, expected = np.asarray(self.actual), np.asarray(self.expected)
        if actual.shape != expected.shape:
            return f"{self.label} has shape {actual.shape}, not {expected.shape}"
        if jnp.issubdtype(actual.dtype, jnp.inexact):
            # Rounding first lets a result overflow where it should.
            expected = expected.astype(actual.dtype)
            wide = np.promote_types(actual.dtype, "f4")
            actual, expected = actual.astype(wide), expected.astype(wide)
        is_right = (actual == expected) | ((actual != actual) & (expected != expected))
        if actual.dtype.kind in "fc":
            allowed = np.abs(expected) * self.rtol + self.atol
            is_right |= np.isfinite(expected) & (np.abs(actual - expected) <= allowed)
        if is_right.all():
            return None
        at = np.unravel_index(np.argmin(is_right), is_right.shape)
        if self.operands:
            values = (str(np.broadcast_to(x, actual.shape)[at]) for x in self.operands)
            call = f"{self.label}({', '.join(values)})"
        else:
            call = f"{self.label} at {list(map(int, at))}" if at else self.label
        return (
            f"{call} is {actual[at]!s}, not {expected[at]!s}; "
            f"{np.count_nonzero(~is_right):,} of {is_right.size:,} values are wrong"
        )


Check = Callable[[], Iterable[Comparison]]


def faults(check: Check) -> list[str]:
    """Run the check, and list what the adapter did wrong. Raises if only something else failed."""
    found = []
    try:
        with np.errstate(all="ignore"):
            for comparison in check():
                if fault := comparison.fault():
                    found.append(fault)
    except Exception as error:
        text = described(error)
        # XLA wraps what a callback raises, and keeps only its text.
        if not found and not any(f"{kind.__name__}: " in text for kind in _DRIVER_ERRORS):
            raise
        found.append(text)
    return found


def described(error: Exception) -> str:
    """An error's text, without the frames that XLA lists before it, which would bury it."""
    return re.sub(r"Traceback .*\n(  File .*\n)*", "", f"{type(error).__name__}: {error}").strip()


def noise(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).uniform(1, 2, shape).astype(np.float32)


def softmax64(x: np.ndarray, axis: Axes) -> np.ndarray:
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)
