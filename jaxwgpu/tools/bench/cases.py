"""What the benchmark times, and the answers that it expects."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw
from jaxwgpu.tools.bench import data
from jaxwgpu.tools.bench.data import Shape
from jaxwgpu.tools.selftest.compare import softmax64

MEASURES = ("kernel", "resident", "host")
ROW_LENGTH = 4096
REDUCTIONS = ("sum", "mean", "min", "max", "var", "std")
_LAYOUTS = {"all": None, "rows": 1, "columns": 0}
_TORCH_INT8 = ("sum", "max", "min")
_NARROW_DTYPES = ("bfloat16", "float16", "int8")


@functools.cache
def _whole_answers(size: int, dtype: str) -> dict[str, float]:
    """Reductions of everything in float64, from one period."""
    x, counts = data.period(dtype, 0)[:size].astype(np.float64), data.repeats(size)
    total = (counts * x).sum()
    var = (counts * (x - total / size) ** 2).sum() / size
    return dict(sum=total, mean=total / size, min=x.min(), max=x.max(), var=var, std=var**0.5)


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    shapes: tuple[Shape, ...]
    axis: int | None = None
    dtype: str = "float32"
    gradient: int = 0
    """In how many of the first operands, if any. The last operand is then the cotangent."""

    def inputs(self) -> list[np.ndarray]:
        return [data.array(shape, self.dtype, seed) for seed, shape in enumerate(self.shapes)]

    @property
    def types(self) -> list[jax.ShapeDtypeStruct]:
        return [jax.ShapeDtypeStruct(shape, self.dtype) for shape in self.shapes]

    @property
    def keywords(self) -> dict[str, Any]:
        return {} if self.op == "add" else {"axis": self.axis}

    def in_jaxwgpu(self) -> Callable[..., Any]:
        return self._transformed(functools.partial(getattr(jw, self.op), **self.keywords))

    def in_jax(self) -> Callable[..., Any]:
        if self.op == "describe":
            return lambda x: tuple(getattr(jnp, op)(x, self.axis) for op in REDUCTIONS)
        op = getattr(jax.nn if self.op in ("softmax", "logsumexp") else jnp, self.op)
        return self._transformed(functools.partial(op, **self.keywords))

    def _transformed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def pulled_back(*operands: Any) -> Any:
            moving, fixed = operands[: self.gradient], operands[self.gradient : -1]
            return jax.vjp(lambda *own: function(*own, *fixed), *moving)[1](operands[-1])

        return pulled_back if self.gradient else function

    def suits(self, peer: str) -> bool:
        """Whether to time this peer on it."""
        return {
            "xla-cpu": not self.is_kernel_only,
            "torch": self.op != "describe" and (self.dtype != "int8" or self.op in _TORCH_INT8),
            "tinygrad": self.op in ("sum", "var", "softmax", "add") and not self.is_kernel_only,
            "keops": False,
        }.get(peer, True)

    @property
    def is_kernel_only(self) -> bool:
        """The bus takes as long for a gibibyte of any dtype, so it is timed for one."""
        return self.dtype != "float32"

    @property
    def measures(self) -> tuple[str, ...]:
        return ("kernel",) if self.is_kernel_only else MEASURES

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
    def facts(self) -> dict[str, Any]:
        """What is saved beside its times."""
        return dict(name=self.name, op=self.op, shapes=self.shapes, bytes=self.nbytes)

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
            return np.array([[_whole_answers(x.size, self.dtype)[op]] for op in ops])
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
