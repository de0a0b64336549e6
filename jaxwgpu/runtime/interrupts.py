"""Ctrl-C. A call stops only between two operations on the device, so that it can clean up.

XLA runs a callback on the main thread, where Python would raise `KeyboardInterrupt` anywhere, or
on a thread of its own, while the main thread waits and handles no signal.
"""

import math
import os
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from types import FrameType
from typing import Any, Self

from jaxwgpu.errors import Error
from jaxwgpu.runtime import process

# A call that ends this soon after Ctrl-C is left to, since its result may be someone's progress.
GRACE_SECONDS = 0.2


def _on_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


class _Listener:
    """Lets any thread see that the signal has come, through the socket that Python writes it to."""

    def __init__(self) -> None:
        self._sockets: tuple[socket.socket, socket.socket] | None = None
        self._latest = -math.inf

    def start(self) -> None:
        if self._sockets is None:
            self._sockets = socket.socketpair()
            for end in self._sockets:
                end.setblocking(False)
            process.never_free(self._sockets)
            if hasattr(os, "register_at_fork"):
                os.register_at_fork(after_in_child=self._stop)
        self._replace(-1, self._sockets[1].fileno())

    def _stop(self) -> None:
        if self._sockets:
            self._replace(self._sockets[1].fileno(), -1)

    def _replace(self, expected: int, descriptor: int) -> None:
        """A process has one such socket, and an event loop may own it."""
        if (found := signal.set_wakeup_fd(descriptor, warn_on_full_buffer=False)) != expected:
            signal.set_wakeup_fd(found, warn_on_full_buffer=False)

    def latest(self) -> float:
        """When the latest Ctrl-C was first seen."""
        with suppress(OSError):
            while self._sockets and (numbers := self._sockets[0].recv(4096)):
                if signal.SIGINT in numbers:
                    self._latest = time.monotonic()
        return self._latest


_listener = _Listener()


def listen() -> None:
    if _on_main_thread():
        with suppress(ValueError, OSError):  # A program that embeds Python may keep signals.
            _listener.start()


class Interrupts:
    """A block in which Ctrl-C takes effect only in `check`, or at the end."""

    def __enter__(self) -> Self:
        self._is_due, self._is_main = False, _on_main_thread()
        self._heard = -math.inf if self._is_main else _listener.latest()
        self._handler: Any = None
        if self._is_main and callable(signal.getsignal(signal.SIGINT)):
            self._defer()
        return self

    def __exit__(self, *_: object) -> None:
        if self._handler is not None:
            self._restore()
            self._deliver()

    def check(self) -> None:
        """Raise if the call should stop."""
        if self._is_due:
            self._restore()  # The program's handler may install another.
            try:
                self._deliver()
            finally:
                self._defer()
        elif not self._is_main and self._is_overdue():
            raise Error("Ctrl-C stopped this call (KeyboardInterrupt).")
        elif process.is_abandoned():
            raise Error("The interpreter is exiting.")

    def _defer(self) -> None:
        with suppress(ValueError):  # As in `listen`.
            self._handler = signal.signal(signal.SIGINT, self._note)

    def _note(self, *_: object) -> None:
        self._is_due = True

    def _restore(self) -> None:
        signal.signal(signal.SIGINT, self._handler)

    def _deliver(self) -> None:
        if self._is_due:
            self._is_due = False
            if callable(self._handler):
                self._handler(signal.SIGINT, sys._getframe())

    def _is_overdue(self) -> bool:
        """A program with a handler of its own decides for itself what Ctrl-C means."""
        latest = _listener.latest()
        is_old = latest != self._heard and time.monotonic() > latest + GRACE_SECONDS
        return is_old and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def raise_in_caller(interrupt: BaseException) -> None:
    """Call this as `interrupt` leaves a callback, to raise it again in the code that called XLA.

    XLA would turn it into a `ValueError`, which `except KeyboardInterrupt` misses and
    `except Exception` swallows. Only a trace function can replace an exception in flight.
    """
    if not _on_main_thread() or sys.gettrace():
        return
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(2))]

    def on_event(frame: FrameType, event: str, details: Any) -> None:
        if event == "exception" and details[1] is interrupt:
            frame.f_trace = None  # This frame is JAX's wrapper, still inside the callback.
            return
        for outer in frames:
            outer.f_trace = None
        raise interrupt  # Which also ends the tracing.

    for frame in frames:
        frame.f_trace = on_event
    sys.settrace(lambda *_: None)
