"""`profile`, and how what it counted reads."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from jaxwgpu.errors import format_bytes
from jaxwgpu.runtime.counters import Counters, recording, snapshot
from jaxwgpu.runtime.history import History, Step
from jaxwgpu.tools.display.html import render
from jaxwgpu.tools.display.text import counted, format_seconds, paragraph, table
from jaxwgpu.tools.display.timeline import Timeline
from jaxwgpu.tools.hints import hints

_HEADINGS = ("function", "calls", "time", "in kernels", "uploaded", "downloaded")
_MAX_ROWS = 12
_NO_CALLS = (
    "No call reached the GPU. JAX runs calls in the background, so wait for results inside the "
    "block, as with `jax.block_until_ready`."
)


@dataclass(eq=False, repr=False)
class Profile(Counters):
    """What jaxwgpu did, on every thread, while a `profile` block was open. Print or display it."""

    def __post_init__(self) -> None:
        self._history = History()

    def __repr__(self) -> str:
        history = snapshot(self._history)
        lines = [
            "Profile" + (f" on {self.adapter}" if self.adapter else ""),
            f"{counted(self.callbacks, 'callback')}, {counted(self.dispatches, 'dispatch')}, "
            f"{format_seconds(self.device_seconds)} in kernels, "
            f"{counted(self.pipelines_compiled, 'kernel')} compiled",
            f"{format_bytes(self.bytes_uploaded)} up, {format_bytes(self.bytes_downloaded)} down",
        ]
        if history.steps:
            lines += ["", *Timeline(history).lines()]
            lines += ["", *table([_HEADINGS, *_rows(history)], "<>>>>>")]
        for note in self._notes(history):
            lines += ["", paragraph(note)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        history = snapshot(self._history)
        return render(
            "profile.html",
            counters=self,
            timeline=Timeline(history) if history.steps else None,
            headings=_HEADINGS,
            rows=_rows(history),
            notes=self._notes(history),
        )

    def _notes(self, history: History) -> list[str]:
        return [_NO_CALLS] * (not self.callbacks) + list(hints(history, self.pipelines_compiled))


def _rows(history: History) -> list[Sequence[str]]:
    """By function, the slowest first."""
    totals = sorted(history.by_name.items(), key=lambda item: -item[1].seconds)
    if len(totals) > _MAX_ROWS:
        rest = [step for _, step in totals[_MAX_ROWS - 1 :]]
        totals[_MAX_ROWS - 1 :] = [(f"{len(rest)} others", functools.reduce(Step.plus, rest))]
    return [
        (
            name,
            f"{step.calls:,}",
            *map(format_seconds, (step.seconds, step.device_seconds)),
            *map(format_bytes, (step.bytes_uploaded, step.bytes_downloaded)),
        )
        for name, step in totals
    ]


@contextmanager
def profile() -> Iterator[Profile]:
    """Count callbacks, dispatches, bytes over the bus, compilations and kernel time.

    JAX runs calls in the background, so wait for results inside the block. Printed, or displayed
    in a notebook, the result adds a timeline, a table by function, and hints.

    >>> with jw.profile() as counted:
    ...     _ = jw.sum(jnp.ones(1000)).block_until_ready()
    >>> counted.callbacks, counted.bytes_uploaded, counted.bytes_downloaded
    (1, 4000, 4)
    """
    counters = Profile()
    with recording(counters, counters._history):
        yield counters
