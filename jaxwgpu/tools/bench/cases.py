"""What the benchmark times, its data, and the answers that it expects."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw
from jaxwgpu.tools.selftest import softmax64

ROW_LENGTH = 4096
REDUCTIONS = ("sum", "mean", "min", "max", "var", "std")
_LAYOUTS = {"all": None, "rows": 1, "columns": 0}
_TORCH_INT8 = ("sum", "max", "min")
_NARROW_DTYPES = ("bfloat16", "float16", "int8")
# Data repeat after this many elements, which is quick to make. A prime, so that rows differ.
_PERIOD = 4_194_301

Shape = tuple[int, ...]


@functools.lru_cache(4)
def _data(shape: Shape, dtype: str, seed: int) -> np.ndarray:
    """Random, with a mean that lets the sum of a gibibyte fit its result's dtype."""
    noise = np.random.default_rng(seed).random(min(_PERIOD, math.prod(shape)))
    if dtype == "int8":
        noise = np.floor(noise * 8) - 3
    elif dtype == "float16":
        noise += 2.0**-14 - noise.mean()
    return np.resize(noise.astype(jnp.dtype(dtype)), shape)


@functools.cache
def _whole_answers(shape: Shape, dtype: str) -> dict[str, float]:
    """Reductions of everything in float64, from one period and the ragged end."""
    x = _data(shape, dtype, 0).reshape(-1)
    period, end = (x[:stop].astype(np.float64) for stop in (_PERIOD, x.size % _PERIOD))
    total = period.sum() * (x.size // _PERIOD) + end.sum()
    mean = total / x.size
    var = (((period - mean) ** 2).sum() * (x.size // _PERIOD) + ((end - mean) ** 2).sum()) / x.size
    return dict(sum=total, mean=mean, min=period.min(), max=period.max(), var=var, std=var**0.5)


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    shapes: tuple[Shape, ...]
    axis: int | None = None
    dtype: str = "float32"

    def inputs(self) -> list[np.ndarray]:
        return [_data(tuple(shape), self.dtype, seed) for seed, shape in enumerate(self.shapes)]

    @property
    def keywords(self) -> dict[str, int | None]:
        return {} if self.op == "add" else {"axis": self.axis}

    def in_jaxwgpu(self) -> Callable[..., Any]:
        return functools.partial(getattr(jw, self.op), **self.keywords)

    def in_jax(self) -> Callable[..., Any]:
        if self.op == "describe":
            return lambda x: tuple(getattr(jnp, op)(x, self.axis) for op in REDUCTIONS)
        op = jax.nn.softmax if self.op == "softmax" else getattr(jnp, self.op)
        return functools.partial(op, **self.keywords)

    def suits(self, peer: str) -> bool:
        """Whether to time this peer on it."""
        return {
            "xla-cpu": not self.is_kernel_only,
            "torch": self.op != "describe" and (self.dtype != "int8" or self.op in _TORCH_INT8),
            "tinygrad": self.op in ("sum", "var", "softmax", "add") and not self.is_kernel_only,
        }.get(peer, True)

    @property
    def is_kernel_only(self) -> bool:
        """The bus takes as long for a gibibyte of any dtype, so it is timed for one."""
        return self.dtype != "float32"

    @property
    def nbytes(self) -> int | None:
        """What a kernel must read and write, counting one result of the input's dtype."""
        sizes = [math.prod(shape) for shape in self.shapes]
        if self.op in ("add", "softmax"):
            sizes.append(sizes[0])
        elif self.axis is not None:
            sizes.append(sizes[0] // self.shapes[0][self.axis])
        return sum(sizes) * jnp.dtype(self.dtype).itemsize

    @property
    def tolerance(self) -> float:
        """Loose enough for any library's arithmetic. A wrong answer is off by far more."""
        return {"bfloat16": 2e-2, "float16": 4e-3}.get(self.dtype, 1e-3)

    def sample(self, results: Sequence[np.ndarray]) -> list[list[float]]:
        """A few rows or columns of each result, the first and last among them."""
        parts = (ends_and_middle(y, -1 if self.axis == 0 else 0) if y.ndim else y for y in results)
        return [part.astype(np.float64).ravel().tolist() for part in parts]

    def expected_sample(self) -> Iterable[np.ndarray]:
        x, *others = self.inputs()
        ops = REDUCTIONS if self.op == "describe" else [self.op]
        if self.op == "add":
            return np.add(self.sample([x]), self.sample([np.broadcast_to(others[0], x.shape)]))
        if self.axis is None:
            return np.array([[_whole_answers(x.shape, self.dtype)[op]] for op in ops])
        part = ends_and_middle(x, 1 - self.axis).astype(np.float64)
        return np.array([np.ravel(getattr(np, op, softmax64)(part, self.axis)) for op in ops])

    def is_right(self, sample: list[list[float]], expected: Iterable[np.ndarray]) -> bool:
        return all(
            np.all(np.abs(own - wanted) <= self.tolerance * np.abs(wanted).max())
            for own, wanted in zip(sample, expected, strict=True)
        )


def ends_and_middle(array: np.ndarray, axis: int) -> np.ndarray:
    return array.take([0, array.shape[axis] // 2, -1], axis)


def cases(nbytes: int) -> list[Case]:
    """The cases for inputs of about `nbytes`."""

    def shape_of(dtype: str) -> Shape:
        return max(1, nbytes // (jnp.dtype(dtype).itemsize * ROW_LENGTH)), ROW_LENGTH

    def reductions(ops: Sequence[str], dtype: str, suffix: str = "") -> list[Case]:
        return [
            Case(f"{op} {layout}{suffix}", op, (shape_of(dtype),), axis, dtype)
            for op in ops
            for layout, axis in _LAYOUTS.items()
        ]

    shape = shape_of("float32")
    return [
        *reductions([*REDUCTIONS, "describe"], "float32"),
        Case("softmax rows", "softmax", (shape,), 1),
        Case("softmax columns", "softmax", (shape,), 0),
        Case("add", "add", (shape, shape)),
        Case("add a row", "add", (shape, shape[1:])),
        *(case for dtype in _NARROW_DTYPES for case in reductions(REDUCTIONS, dtype, f" {dtype}")),
    ]
