"""Keep measured speeds in the user's cache folder, so that every run makes the same choices.

A measurement may have been taken while the machine was busy. So it is first trusted for an hour,
and then for as long again as later ones have agreed with it, up to a week.
"""

import contextlib
import hashlib
import json
import math
import os
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import platformdirs

MIN_TRUSTED_SECONDS, MAX_TRUSTED_SECONDS = 3600, 7 * 24 * 3600
# A figure stands until a new one differs by this factor.
AGREEMENT = 1.5
# Figures are rounded to this many steps in each doubling.
STEPS = 3


class _Record(NamedTuple):
    figures: Sequence[float]
    first_measured: float
    last_measured: float

    def is_trusted(self) -> bool:
        agreed = self.last_measured - self.first_measured
        trusted = min(max(agreed, MIN_TRUSTED_SECONDS), MAX_TRUSTED_SECONDS)
        return 0 <= time.time() - self.last_measured < trusted


def remembered(
    subject: str, count: int, measure: Callable[[], Sequence[float]], *, afresh: bool = False
) -> Sequence[float]:
    """The `count` figures that `measure` gives for a subject, from the cache if it has them."""
    name = hashlib.sha256(subject.encode()).hexdigest()[:16]
    path = platformdirs.user_cache_path("jaxwgpu", appauthor=False) / f"speeds-{name}.json"
    old = _read(path, count)
    if old and old.is_trusted() and not afresh:
        return old.figures
    figures = [2 ** (round(STEPS * math.log2(x)) / STEPS) for x in measure()]
    now = first_measured = time.time()
    if old:
        pairs = list(zip(old.figures, figures, strict=True))
        figures = [a if 1 / AGREEMENT < a / b < AGREEMENT else b for a, b in pairs]
        first_measured = min(old.first_measured, now) if figures == old.figures else now
    _write(path, {"subject": subject, **_Record(figures, first_measured, now)._asdict()})
    return figures


def _read(path: Path, count: int) -> _Record | None:
    """The record in a file, or None if that is missing or damaged."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, OverflowError):
        fields = json.loads(path.read_bytes())
        figures, *times = (fields[name] for name in _Record._fields)
        record = _Record(list(map(float, figures)), *map(float, times))
        if len(figures) == count and all(1e-9 < x < 1e18 for x in (*record.figures, *times)):
            return record
    return None


def _write(path: Path, fields: object) -> None:
    """Replace a file in one step, so that another process never reads a part of it."""
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    with contextlib.suppress(OSError):  # Then each process measures for itself.
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(json.dumps(fields))
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
