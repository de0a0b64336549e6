"""Lay a profile's calls end to end, with a lane for each phase."""

import itertools
import math
from typing import NamedTuple

from jaxwgpu.runtime.history import History, Phase, Record
from jaxwgpu.tools.display.text import counted, format_seconds, paragraph

_PHASES = ("upload", "kernels", "download")
_COLUMNS = 60


class Bar(NamedTuple):
    start: float
    width: float
    """Both are fractions of the timeline."""
    name: str
    tooltip: str
    is_streamed: bool


class Timeline:
    def __init__(self, history: History) -> None:
        self._records, self._calls_per_record = history.records, history.calls_per_record
        *self._starts, self.seconds = itertools.accumulate(
            (record.seconds for record in history.records), initial=0.0
        )

    @property
    def calls(self) -> list[Bar]:
        return [
            self._bar(start, record, Phase(0, record.seconds), "in all")
            for start, record in zip(self._starts, self._records, strict=True)
        ]

    @property
    def lanes(self) -> dict[str, list[Bar]]:
        return {
            phase: [
                self._bar(start, record, record.phases[k], phase)
                for start, record in zip(self._starts, self._records, strict=True)
                if record.phases[k].seconds > 0
            ]
            for k, phase in enumerate(_PHASES)
        }

    @property
    def totals(self) -> dict[str, float]:
        """Each phase's seconds. Those of streams overlap, so they have no sum."""
        if any(record.streamed for record in self._records):
            return {}
        return {
            phase: self.seconds * sum(bar.width for bar in bars)
            for phase, bars in self.lanes.items()
        }

    def caption(self, streamed_look: str) -> str:
        text = "Calls are laid end to end. Download includes submitting and waiting."
        if self._calls_per_record > 1:
            text += f" Each bar adds up {self._calls_per_record:,} calls."
        if any(record.streamed for record in self._records):
            text += (
                f" {streamed_look} bars hold streams: the stages overlap, and a bar shows when "
                "one was under way, not how busy it was."
            )
        return text

    def lines(self) -> list[str]:
        totals = {phase: f" {format_seconds(seconds)}" for phase, seconds in self.totals.items()}
        lanes = [
            f"{phase:<9}|{_drawn(bars)}|{totals.get(phase, '')}"
            for phase, bars in self.lanes.items()
        ]
        axis = f"{'':<9}0{format_seconds(self.seconds):>{_COLUMNS + 1}}"
        return [*lanes, axis, paragraph(self.caption("Wavy"))]

    def _bar(self, start: float, record: Record, phase: Phase, what: str) -> Bar:
        calls = f", {counted(record.calls, 'call')}" * (record.calls > 1)
        spread = "spread over " * (record.streamed > 0 and what in _PHASES)
        tooltip = f"{record.name}{calls}: {what} {spread}{format_seconds(phase.seconds)}"
        scale = 1 / self.seconds if self.seconds else 0
        left, width = (start + phase.start) * scale, phase.seconds * scale
        return Bar(left, width, record.name, tooltip, record.streamed > 0)


def _drawn(bars: list[Bar]) -> str:
    """One lane as text. A column that is less than half covered gets a dot."""
    covered, marks = [0.0] * _COLUMNS, ["#"] * _COLUMNS
    for bar in bars:
        left, right = bar.start * _COLUMNS, (bar.start + bar.width) * _COLUMNS
        for column in range(int(left), min(math.ceil(right), _COLUMNS)):
            covered[column] += min(right, column + 1) - max(left, column)
            if bar.is_streamed:
                marks[column] = "~"
    pairs = zip(covered, marks, strict=True)
    return "".join(mark if part >= 0.5 else "." if part else " " for part, mark in pairs)
