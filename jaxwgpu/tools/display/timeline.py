"""Lay a profile's calls end to end, with a lane for each stage."""

import itertools
import math
from typing import NamedTuple

from jaxwgpu.runtime.history import History, Stage, Step
from jaxwgpu.tools.display.text import counted, format_seconds, paragraph

_STAGES = ("upload", "kernels", "download")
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
        self._steps, self._calls_per_step = history.steps, history.calls_per_step
        *self._starts, self.seconds = itertools.accumulate(
            (step.seconds for step in history.steps), initial=0.0
        )

    @property
    def calls(self) -> list[Bar]:
        return [
            self._bar(start, step, Stage(0, step.seconds), "in all")
            for start, step in zip(self._starts, self._steps, strict=True)
        ]

    @property
    def lanes(self) -> dict[str, list[Bar]]:
        return {
            stage: [
                self._bar(start, step, step.stages[k], stage)
                for start, step in zip(self._starts, self._steps, strict=True)
                if step.stages[k].seconds > 0
            ]
            for k, stage in enumerate(_STAGES)
        }

    @property
    def totals(self) -> dict[str, float]:
        """Each stage's seconds. Those of streams overlap, so they have no sum."""
        if any(step.streamed for step in self._steps):
            return {}
        return {
            stage: self.seconds * sum(bar.width for bar in bars)
            for stage, bars in self.lanes.items()
        }

    def caption(self, streamed_look: str) -> str:
        text = "Calls are laid end to end. Download includes submitting and waiting."
        if self._calls_per_step > 1:
            text += f" Each bar adds up {self._calls_per_step:,} calls."
        if any(step.streamed for step in self._steps):
            text += (
                f" {streamed_look} bars hold streams: the stages overlap, and a bar shows when "
                "one was under way, not how busy it was."
            )
        return text

    def lines(self) -> list[str]:
        totals = {stage: f" {format_seconds(own)}" for stage, own in self.totals.items()}
        lanes = [
            f"{stage:<9}|{_drawn(bars)}|{totals.get(stage, '')}"
            for stage, bars in self.lanes.items()
        ]
        axis = f"{'':<9}0{format_seconds(self.seconds):>{_COLUMNS + 1}}"
        return [*lanes, axis, paragraph(self.caption("Wavy"))]

    def _bar(self, start: float, step: Step, stage: Stage, what: str) -> Bar:
        calls = f", {counted(step.calls, 'call')}" * (step.calls > 1)
        spread = "spread over " * (step.streamed > 0 and what in _STAGES)
        tooltip = f"{step.name}{calls}: {what} {spread}{format_seconds(stage.seconds)}"
        scale = 1 / self.seconds if self.seconds else 0
        return Bar(
            (start + stage.start) * scale,
            stage.seconds * scale,
            step.name,
            tooltip,
            step.streamed > 0,
        )


def _drawn(bars: list[Bar]) -> str:
    """A column that is less than half covered gets a dot."""
    covered, marks = [0.0] * _COLUMNS, ["#"] * _COLUMNS
    for bar in bars:
        left, right = bar.start * _COLUMNS, (bar.start + bar.width) * _COLUMNS
        for column in range(int(left), min(math.ceil(right), _COLUMNS)):
            covered[column] += min(right, column + 1) - max(left, column)
            if bar.is_streamed:
                marks[column] = "~"
    pairs = zip(covered, marks, strict=True)
    return "".join(mark if part >= 0.5 else "." if part else " " for part, mark in pairs)
