"""What the benchmark times, its data, and the answers that it expects."""

import functools
import math
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np

from jaxwgpu.tools.selftest import softmax64

ROW_LENGTH = 4096
REDUCTIONS = ("sum", "mean", "max", "min", "var", "std")
_LAYOUTS = {"all": None, "rows": 1, "columns": 0}


_NARROW_DTYPES = ("bfloat16", "float16", "int8")


@functools.lru_cache(3)
def _data(shape: tuple[int, ...], dtype: str, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    if dtype == "int8":
        # Small enough that the sum of 2**30 of them fits JAX's int32.
        return rng.integers(-2, 5, shape, np.int8)
    data = np.empty(shape, jnp.dtype(dtype))
    for piece in np.array_split(data.reshape(-1), _PIECES):
        noise = rng.random(piece.size, np.float32)
        # Small enough that the sum of 2**29 of them fits a float16.
        piece[:] = noise * 2**-13 if dtype == "float16" else noise
    return data


def _reduce_whole(op: str, x: np.ndarray) -> float:
    """A float64 reduction of everything, without a float64 copy of everything."""
    pieces = (piece.astype(np.float64) for piece in np.array_split(x.reshape(-1), _PIECES))
    sums, squares, lows, highs = zip(*((p.sum(), p @ p, p.min(), p.max()) for p in pieces), strict=True)
    mean = sum(sums) / x.size
    var = sum(squares) / x.size - mean**2
    return dict(sum=sum(sums), mean=mean, min=min(lows), max=max(highs), var=var, std=var**0.5)[op]


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    shapes: tuple[tuple[int, ...], ...]
    axis: int | None = None
    dtype: str = "float32"

    def inputs(self) -> list[np.ndarray]:
        return [_data(tuple(shape), self.dtype, seed) for seed, shape in enumerate(self.shapes)]

    @property
    def keywords(self) -> dict[str, int | None]:
        return {} if self.op == "add" else {"axis": self.axis}

    @property
    def nbytes(self) -> int:
        """The least that a kernel must read and write."""
        sizes = [math.prod(shape) for shape in self.shapes]
        if self.op in ("add", "softmax"):
            sizes.append(sizes[0])
        elif self.axis is not None:
            sizes.append(sizes[0] // self.shapes[0][self.axis])
        return sum(sizes) * jnp.dtype(self.dtype).itemsize

    def sample(self, result: np.ndarray) -> list[float]:
        """A few rows or columns of a result, the first and last among them."""
        if result.ndim:
            result = _ends_and_middle(result, 1 if result.ndim == 2 and self.axis == 0 else 0)
        return result.astype(np.float64).ravel().tolist()

    def expected_sample(self) -> np.ndarray:
        x, *others = self.inputs()
        if self.op == "add":
            y = np.broadcast_to(others[0], x.shape)
            return np.add(self.sample(x), self.sample(y))
        if self.axis is None:
            wide = {} if self.op in ("max", "min") else {"dtype": np.float64}
            return np.ravel(getattr(np, self.op)(x, **wide)).astype(np.float64)
        part = _ends_and_middle(x, 1 - self.axis).astype(np.float64)
        return np.ravel(getattr(np, self.op, softmax64)(part, self.axis))


def _ends_and_middle(array: np.ndarray, axis: int) -> np.ndarray:
    return array.take([0, array.shape[axis] // 2, -1], axis)


def cases(nbytes: int) -> list[Case]:
    """The cases for inputs of about `nbytes`."""
    shape = (max(1, nbytes // (4 * ROW_LENGTH)), ROW_LENGTH)
    return [
        *(
            Case(f"{op} {layout}", op, (shape,), axis)
            for op in REDUCTIONS
            for layout, axis in _LAYOUTS.items()
        ),
        Case("softmax rows", "softmax", (shape,), 1),
        Case("softmax columns", "softmax", (shape,), 0),
        Case("add", "add", (shape, shape)),
        Case("add a row", "add", (shape, shape[1:])),
    ]
