"""Ctrl-C and other signals. A call stops only between two operations on the device, so that it
can clean up. XLA may run it on the main thread, where a handler could raise anywhere, or on a
thread of its own, while the main thread waits and handles nothing.
"""

import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from types import FrameType
from typing import Any, Self

from jaxwgpu.errors import Error
from jaxwgpu.runtime import process
from jaxwgpu.runtime.listener import Listener

# A call that ends this soon after a signal is left to, since its result may be someone's progress.
GRACE_SECONDS = 0.2
# For this long, Ctrl-C also stops the later callbacks of a loop that the main thread waits for.
ECHO_SECONDS = 1.0

# Those whose handlers commonly raise.
_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGALRM") if hasattr(signal, n)]
_listener = Listener()


def _on_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def listen() -> None:
    if _on_main_thread():
        _listener.start()


def guard() -> "_Deferring | _Watching":
    """A block in which signals take effect only in its `check`, or at its end."""
    return _Deferring() if _on_main_thread() else _Watching()


class _Deferring:
    def __enter__(self) -> Self:
        _listener.start()  # An event loop that has ended leaves no socket.
        self._handlers: dict[int, Any] = {}
        self._due: dict[int, float] = {}
        self._defer()
        return self

    def __exit__(self, *_: object) -> None:
        self._deliver()

    def check(self) -> None:
        """Raise if the call should stop."""
        if self._due and time.monotonic() >= min(self._due.values()):
            try:
                self._deliver()
            finally:
                self._defer()

    def _defer(self) -> None:
        with suppress(ValueError):  # A program that embeds Python may keep its signals.
            for number in _SIGNALS:
                if callable(signal.getsignal(number)):
                    self._handlers[number] = signal.signal(number, self._note)

    def _note(self, number: int, _: object) -> None:
        # A program's own handler may call jaxwgpu, which it can do once a short call has ended.
        is_own = self._handlers.get(number) is not signal.default_int_handler
        self._due.setdefault(number, time.monotonic() + GRACE_SECONDS * is_own)

    def _deliver(self) -> None:
        handlers, self._handlers = self._handlers, {}
        for number, handler in handlers.items():
            signal.signal(number, handler)
        while self._due:
            number, _ = self._due.popitem()
            handlers[number](number, sys._getframe())


class _Watching:
    def __enter__(self) -> Self:
        self._heard = _listener.latest()
        return self

    def __exit__(self, *_: object) -> None:
        # A signal from before the block may have been handled long ago.
        if _listener.latest() != self._heard and process.is_on_xla_thread():
            _listener.await_handling()

    def check(self) -> None:
        if process.is_abandoned():
            raise SystemExit  # Which ends a thread quietly.
        latest = _listener.latest()
        age = time.monotonic() - latest
        echoes = _listener.is_unhandled and age < ECHO_SECONDS and process.is_on_xla_thread()
        # A program with a handler of its own decides for itself what Ctrl-C means.
        is_due = age > GRACE_SECONDS and (latest != self._heard or echoes)
        if is_due and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            raise Error("Ctrl-C stopped this call (KeyboardInterrupt).")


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
