"""Show how far a long call has come, where a person is watching."""

import html
import os
import sys
import threading
import time
import uuid
from contextlib import suppress
from typing import Any, TextIO

QUIET_SECONDS = 3.0
REDRAW_SECONDS = 0.2
_BAR_WIDTH = 20

# Calls on several devices would write over each other, so the first has the screen.
_screen_lock = threading.Lock()


class _Terminal:
    """A progress line, rewritten without escape codes, which not every console knows."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._width = stream, 0

    def draw(self, name: str, fraction: float, status: str) -> None:
        bar = ("#" * int(fraction * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-")
        # A line that wrapped could not be taken back.
        room = (os.get_terminal_size(self._stream.fileno()).columns or 80) - 1
        line = f"jaxwgpu: {name} [{bar}] {status}"
        line = line if len(line) <= room else f"jaxwgpu: {status}"
        line = line.ljust(self._width)[:room]
        self._width = len(line)
        print(f"\r{line}", end="", file=self._stream, flush=True)

    def clear(self) -> None:
        print(f"\r{' ' * self._width}\r", end="", file=self._stream, flush=True)


class _Notebook:
    """One output of the running cell, updated in place."""

    def __init__(self, publisher: Any) -> None:
        self._publisher, self._id, self._is_shown = publisher, uuid.uuid4().hex, False

    def draw(self, name: str, fraction: float, status: str) -> None:
        text = f"jaxwgpu: {name} {status}"
        self._publish(text, f'<progress value="{fraction:.3f}"></progress> {html.escape(text)}')

    def clear(self) -> None:
        self._publish("", "")

    def _publish(self, text: str, markup: str) -> None:
        self._publisher.publish(
            {"text/plain": text, "text/html": markup},
            transient={"display_id": self._id},
            update=self._is_shown,
        )
        self._is_shown = True


def _find_screen() -> _Terminal | _Notebook | None:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if shell is not None and getattr(shell, "kernel", None) is not None:
        return _Notebook(shell.display_pub)
    return _Terminal(sys.stderr) if sys.stderr and sys.stderr.isatty() else None


class Progress:
    """One call's progress bar, shown after a few seconds. A broken screen fails no call."""

    def __init__(self, name: str, work: float | None) -> None:
        # `work` is None if it is unknown, as that of a `while` or a branch is.
        self._name, self._work, self._done = name, work, 0.0
        self._started = time.monotonic()
        self._due = self._started + QUIET_SECONDS
        self._screen: _Terminal | _Notebook | None = None

    def begin(self, work: float) -> None:
        """Note that this much more work is about to be submitted, and redraw if that is due."""
        if self._done and (now := time.monotonic()) >= self._due:
            self._due = now + REDRAW_SECONDS
            with suppress(Exception):
                self._draw(now - self._started)
        self._done += work

    def close(self) -> None:
        if self._screen:
            with suppress(Exception):
                self._screen.clear()
            self._screen = None
            _screen_lock.release()

    def _draw(self, seconds: float) -> None:
        if not self._screen and (found := _find_screen()) and _screen_lock.acquire(blocking=False):
            self._screen = found
        if self._screen and not self._work:
            self._screen.draw(self._name, seconds % 5 / 5, f"{seconds:.0f} s so far")
        elif self._screen and self._work:
            fraction = min(self._done / self._work, 0.99)
            left = max(seconds * (1 - fraction) / fraction, 1)
            wait = f"{left:.0f} s" if left < 120 else f"{left / 60:.0f} min"
            self._screen.draw(self._name, fraction, f"{fraction:.0%}, about {wait} left")
