"""Cases that vary the size: from a kibibyte, to far more than the GPU is allowed to hold."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from jaxwgpu.errors import format_bytes
from jaxwgpu.tools.bench import data
from jaxwgpu.tools.bench.cases import ROW_LENGTH, Case

_OPS = ("sum", "var", "softmax")
_MIN_BYTES = 1024
_MIN_ROWS = 4


class SizeCase(Case):
    @property
    def measures(self) -> tuple[str, ...]:
        return "resident", "host"

    def suits(self, peer: str) -> bool:
        return peer == "xla-cpu"


def size_cases(nbytes: int) -> list[Case]:
    """From 1 KiB to four times `nbytes`, in steps of four."""
    sizes = [_MIN_BYTES]
    while sizes[-1] < 4 * nbytes:
        sizes.append(4 * min(sizes[-1], nbytes))
    found: list[Case] = []
    for size in sizes:
        length = min(ROW_LENGTH, size // (4 * _MIN_ROWS))
        shape = size // (4 * length), length
        found += [
            SizeCase(f"size {format_bytes(size)} {op} of rows", op, (shape,), 1) for op in _OPS
        ]
    return found


@dataclass(frozen=True)
class StreamedCase(Case):
    """`var` of everything. The data drift, so that a lost or repeated chunk changes the answer."""

    memory_limit: int = 0

    @property
    def _size(self) -> int:
        return math.prod(self.shapes[0])

    @property
    def _values(self) -> np.ndarray:
        """Short enough for even a small input to drift in many steps."""
        return data.period(self.dtype, 0)[: max(1, self._size // 101)]

    @property
    def _drift(self) -> float:
        return self._values.size / self._size

    def inputs(self) -> list[np.ndarray]:
        return [data.repeated(self._values, self._size, self._drift).reshape(self.shapes[0])]

    def expected_sample(self) -> Iterable[np.ndarray]:
        values = self._values.astype(np.float64)
        turns, rest = divmod(self._size, values.size)
        # The count, mean and variance of each whole turn, and of the ragged end.
        moments = np.tile([values.size, values.mean(), values.var()], (turns + 1, 1))
        moments[-1] = (rest, values[:rest].mean(), values[:rest].var()) if rest else 0
        counts, means, variances = moments.T
        means = means + self._drift * np.arange(turns + 1)
        spread = (means - np.average(means, weights=counts)) ** 2
        return np.array([[np.average(variances + spread, weights=counts)]])


def streamed_cases(nbytes: int) -> list[Case]:
    rows = max(1, nbytes // (4 * ROW_LENGTH))
    return [
        StreamedCase(
            f"large var of {format_bytes(times * rows * 4 * ROW_LENGTH)}",
            "var",
            ((times * rows, ROW_LENGTH),),
            memory_limit=nbytes,
        )
        for times in (2, 20)
    ]
