"""Matrix products: one that suits any tile, and many that people meet and that do not."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import jaxwgpu as jw
from jaxwgpu.tools.bench import data
from jaxwgpu.tools.bench.cases import Case

SQUARE = "square"

# The batch, rows, contraction and columns for a gibibyte, where 0 leaves the axis out, and which
# of the operands are stored transposed.
_PRODUCTS = {
    SQUARE: (0, 4096, 4096, 4096, ""),
    "medium": (0, 1024, 1024, 1024, ""),
    "left transposed": (0, 2048, 2048, 2048, "a"),
    "right transposed": (0, 2048, 2048, 2048, "b"),
    "both transposed": (0, 2048, 2048, 2048, "ab"),
    "decimal": (0, 3000, 1000, 2000, ""),
    "odd": (0, 2047, 2049, 2051, ""),
    "odd transposed": (0, 1531, 3001, 1277, "ab"),
    "just over a tile": (0, 16385, 513, 129, ""),
    "dense layer": (0, 4096, 784, 1024, ""),
    "dense layer's weights": (0, 784, 4096, 1024, "a"),
    "vocabulary": (0, 256, 768, 50257, "b"),
    "8 rows": (0, 8, 4096, 11008, "b"),
    "64 rows": (0, 64, 8192, 8192, ""),
    "10 classes": (0, 2**20, 256, 10, ""),
    "10 classes' weights": (0, 256, 2**20, 10, "a"),
    "tall": (0, 2**18, 64, 64, ""),
    "tall and odd": (0, 100_003, 301, 50, ""),
    "block of vectors": (0, 8192, 8192, 16, ""),
    "rotation": (0, 2**22, 3, 3, "b"),
    "points": (0, 4096, 3, 4096, "b"),
    "low rank": (0, 4096, 16, 4096, ""),
    "centres": (0, 65536, 32, 256, "b"),
    "Gram": (0, 512, 2**17, 512, "a"),
    "narrow Gram": (0, 20, 2**22, 20, "a"),
    "long rows": (0, 64, 2**20, 64, "b"),
    "scores": (48, 512, 64, 512, "b"),
    "values": (32, 1024, 1024, 64, ""),
    "patches": (384, 197, 64, 197, "b"),
    "experts": (8, 512, 1024, 2048, ""),
    "batched Gram": (1024, 32, 1000, 32, "a"),
    "batched 32": (16384, 32, 32, 32, ""),
    "batched 8": (2**17, 8, 8, 8, ""),
    "batched 3": (2**18, 3, 3, 3, ""),
    "batched vector": (4096, 128, 128, 1, ""),
    "matrix-vector": (0, 8192, 8192, 0, ""),
    "tall matrix-vector": (0, 2**22, 20, 0, ""),
    "vector-matrix": (0, 0, 8192, 8192, ""),
    "vector-tall matrix": (0, 0, 2**20, 100, ""),
    "dot": (0, 0, 2**25, 0, ""),
}


@dataclass(frozen=True)
class ProductCase(Case):
    lengths: tuple[int, ...] = ()
    """The batch, rows, contraction and columns, with 1 for an axis that is left out."""
    transposed: str = ""

    def inputs(self) -> list[np.ndarray]:
        """Centred, since long sums of positive terms are all alike, whether right or wrong."""
        return [data.array(shape, self.dtype, k, -0.5) for k, shape in enumerate(self.shapes)]

    def _operands(self, a: Any, b: Any) -> tuple[Any, Any]:
        return a.mT if "a" in self.transposed else a, b.mT if "b" in self.transposed else b

    def multiply(self, a: Any, b: Any) -> Any:
        """In JAX and in PyTorch alike."""
        a, b = self._operands(a, b)
        return a @ b

    def in_jaxwgpu(self) -> Callable[..., Any]:
        return jw.fuse(self.multiply)

    def in_jax(self) -> Callable[..., Any]:
        return self.multiply

    def suits(self, peer: str) -> bool:
        return peer == "torch"

    @property
    def measures(self) -> tuple[str, ...]:
        return ("kernel",)

    @property
    def nbytes(self) -> int:
        batch, m, k, n = self.lengths
        return 4 * batch * (m * k + k * n + m * n)

    @property
    def facts(self) -> dict[str, Any]:
        return super().facts | {"flops": 2 * math.prod(self.lengths)}

    def sample(self, results: Sequence[np.ndarray]) -> list[list[float]]:
        batch, m, _, n = self.lengths
        y = results[0].reshape(batch, m, n)
        return [y[np.ix_(*map(_shown, y.shape))].ravel().tolist()]

    def expected_sample(self) -> Iterable[np.ndarray]:
        batch, m, k, n = self.lengths
        a, b = self._operands(*self.inputs())
        rows, columns = (
            x[np.ix_(*map(_shown, x.shape[:2]))]
            for x in (a.reshape(batch, m, k), b.reshape(batch, k, n).mT)
        )
        return [np.einsum("bik,bjk->bij", rows, columns, dtype=np.float64).ravel()]


def _shown(length: int) -> list[int]:
    return sorted({0, length // 2, length - 1})


def product_cases(nbytes: int) -> list[Case]:
    """For a quarter of the bytes, the longest axis is halved three times. Odd ones stay odd."""
    found: list[Case] = []
    for label, (*lengths, transposed) in _PRODUCTS.items():
        for _ in range(round(1.5 * math.log2(2**30 / nbytes))):
            longest = max(lengths)
            lengths[lengths.index(longest)] = longest // 2 | longest % 2
        batch, m, k, n = lengths
        shapes, texts = [], []
        for name, own in {"a": (m, k), "b": (k, n)}.items():
            shapes.append(tuple(filter(None, (batch, *(own[::-1] if name in transposed else own)))))
            texts.append(f"({', '.join(map(str, shapes[-1]))})" + ".mT" * (name in transposed))
        found.append(
            ProductCase(
                f"products {label} {' @ '.join(texts)}",
                label,
                tuple(shapes),
                lengths=tuple(max(1, length) for length in lengths),
                transposed=transposed,
            )
        )
    return found
