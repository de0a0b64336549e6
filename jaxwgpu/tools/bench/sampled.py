"""A case on any axes of any shape, and its answer in float64 on a sample."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.data import Shape, repeats

_SAMPLED_GROUPS, _SAMPLED_ELEMENTS = 5, 9


@dataclass(frozen=True)
class SampledCase(Case):
    """Only a few groups are checked. A group is the elements that are reduced together."""

    axes: Shape = ()

    @property
    def keywords(self) -> dict[str, Any]:
        return {"axis": self.axes if self.axes[1:] else self.axes[0]} if self.axes else {}

    @property
    def measures(self) -> tuple[str, ...]:
        return ("kernel",)

    def suits(self, peer: str) -> bool:
        return peer in ("xla-cuda", "torch")

    @property
    def nbytes(self) -> int:
        result = self.shapes[0] if self._keeps_shape else kept_shape(self.shapes[0], self.axes)
        return sum(map(math.prod, [*self.shapes, result])) * jnp.dtype(self.dtype).itemsize

    @property
    def tolerance(self) -> float:
        """Peers round between steps: a bfloat16 logsumexp near 10 moves its gradient by 6%."""
        if self.dtype == "bfloat16":
            return 0.1 if self.gradient else 3e-2
        return super().tolerance

    def sample(self, results: Sequence[np.ndarray]) -> list[list[float]]:
        (y,) = results
        if self._keeps_shape:
            parts = [self._group(y, at).flat[self._shown(at)] for at in self._groups()]
        else:
            parts = [y[at] for at in self._groups()]
        return [np.array(parts).astype(np.float64).ravel().tolist()]

    def expected_sample(self) -> Iterable[np.ndarray]:
        return [np.ravel([self._answer(at) for at in self._groups()])]

    @property
    def _keeps_shape(self) -> bool:
        return self.op in ("add", "softmax") or self.gradient > 0

    @property
    def _group_axes(self) -> Shape:
        """`add` reduces nothing, and is checked by rows."""
        return self.axes or (len(self.shapes[0]) - 1,)

    @property
    def _group_size(self) -> int:
        return math.prod(self.shapes[0][axis] for axis in self._group_axes)

    def _groups(self) -> list[Shape]:
        kept = kept_shape(self.shapes[0], self._group_axes)
        spread = np.unique(_spread(math.prod(kept), _SAMPLED_GROUPS))
        return [tuple(map(int, np.unravel_index(k, kept))) for k in spread]

    def _group(self, x: np.ndarray, at: Shape) -> np.ndarray:
        axes = self._group_axes
        return np.moveaxis(x, axes, range(-len(axes), 0))[at]

    def _counts(self) -> np.ndarray:
        """Adjacent axes make one strided run, whose first period stands for all of it."""
        axes, size = self._group_axes, self._group_size
        return repeats(size) if axes[-1] - axes[0] < len(axes) else np.ones(size)

    def _values(self, x: np.ndarray, at: Shape) -> np.ndarray:
        return self._group(x, at).flat[: self._counts().size].astype(np.float64)

    def _shown(self, at: Shape) -> np.ndarray:
        """Positions in a group. The gradient of `max` is zero almost anywhere but at the peak."""
        shown = _spread(self._group_size, _SAMPLED_ELEMENTS)
        if self.op == "max":
            return np.append(shown, self._values(self.inputs()[0], at).argmax())
        return shown

    def _answer(self, at: Shape) -> np.ndarray:
        operand, *others = self.inputs()
        x, counts = self._values(operand, at), self._counts()
        if self.op == "add":
            y = x + self._values(np.broadcast_to(others[0], operand.shape), at)
        elif self.op == "softmax":
            y = _reduced("logsumexp", x, counts)[1]
            if self.gradient:
                g = self._values(others[0], at)
                y = y * (g - (counts * y * g).sum())
        elif self.gradient:
            y = _reduced(self.op, x, counts)[1] * float(others[0][at])
        else:
            return np.array(_reduced(self.op, x, counts)[0])
        return y[self._shown(at) % y.size]


def _reduced(op: str, x: np.ndarray, counts: np.ndarray) -> tuple[float, np.ndarray]:
    """The reduction of `counts` copies of each of `x`, and its derivative in any one copy."""
    size, total = counts.sum(), (counts * x).sum()
    if op == "max":
        # Ties share the gradient equally, in JAX and in PyTorch's `amax` alike.
        is_peak = x == x.max()
        return x.max(), is_peak / counts[is_peak].sum()
    if op == "var":
        deviations = x - total / size
        return (counts * deviations**2).sum() / size, 2 * deviations / size
    if op == "logsumexp":
        value = np.log((counts * np.exp(x)).sum())
        return value, np.exp(x - value)
    divisor = size if op == "mean" else 1
    return total / divisor, np.full_like(x, 1 / divisor)


def _spread(size: int, count: int) -> np.ndarray:
    return np.arange(count, dtype=np.int64) * (size - 1) // (count - 1)


def kept_shape(shape: Shape, axes: Shape) -> Shape:
    return tuple(length for axis, length in enumerate(shape) if axis not in axes)
