"""Numbers, types and tables as plain text."""

import textwrap
from collections.abc import Sequence

import numpy as np


def counted(count: int, noun: str) -> str:
    return f"{count:,} {plural(count, noun)}"


def plural(count: int, noun: str) -> str:
    return noun + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def format_seconds(seconds: float) -> str:
    for unit, size in [("us", 1e-6), ("ms", 1e-3), ("s", 1)]:
        if 0 < seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:,.0f} s"


def array_type(shape: Sequence[int], dtype: np.dtype) -> str:
    return f"{dtype}[{','.join(map(str, shape))}]"


def paragraph(text: str) -> str:
    return textwrap.fill(text, 80, break_long_words=False)


def table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """The lines of a table. `alignments` has a `<` or a `>` for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments, widths, strict=True)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]
