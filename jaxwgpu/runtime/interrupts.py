"""Hear of Ctrl-C on any thread.

Python raises `KeyboardInterrupt` only on the main one, and not while that waits for XLA. But it
writes the signal's number to a socket at once, which a call on another thread can read.
"""

import math
import os
import signal
import socket
import threading
import time
from contextlib import suppress

from jaxwgpu.errors import Error
from jaxwgpu.runtime import process

# A call that ends this soon after Ctrl-C is left to, since its result may be someone's progress.
MAX_GRACE_SECONDS = 0.2
# A second Ctrl-C this soon gives no grace, which is what stops a loop of short callbacks.
MAX_SECONDS_BETWEEN_PRESSES = 5.0


class _Listener:
    def __init__(self) -> None:
        self._sockets: tuple[socket.socket, socket.socket] | None = None
        self._latest = -math.inf

    def start(self) -> None:
        with suppress(ValueError, OSError):  # A program that embeds Python may keep its signals.
            if self._sockets is None:
                sockets = socket.socketpair()
                for end in sockets:
                    end.setblocking(False)
                self._sockets = sockets
                process.never_free(self)
                if hasattr(os, "register_at_fork"):
                    os.register_at_fork(after_in_child=lambda: self._send_to(-1))
            self._send_to(self._sockets[1].fileno())

    def _send_to(self, descriptor: int) -> None:
        """Have signals written to `descriptor`, unless an event loop has the one such socket."""
        found = signal.set_wakeup_fd(descriptor, warn_on_full_buffer=False)
        if self._sockets and found not in (-1, self._sockets[1].fileno()):
            signal.set_wakeup_fd(found, warn_on_full_buffer=False)

    def latest(self) -> float:
        """When the latest Ctrl-C was first seen, by `time.monotonic`."""
        with suppress(OSError):
            while self._sockets and (numbers := self._sockets[0].recv(4096)):
                if signal.SIGINT in numbers:
                    self._latest = time.monotonic()
        return self._latest


_listener = _Listener()


def listen() -> None:
    """Start to listen for Ctrl-C, which only the main thread can do."""
    if threading.get_ident() == threading.main_thread().ident:
        _listener.start()


class Watch:
    """Tells one call whether to stop. Only a Ctrl-C that comes after this is made counts."""

    def __init__(self) -> None:
        self._earlier, self._started = _listener.latest(), time.monotonic()
        is_second = self._started - self._earlier < MAX_SECONDS_BETWEEN_PRESSES
        self._grace = 0.0 if is_second else MAX_GRACE_SECONDS

    def check(self) -> None:
        """Raise if the call should stop."""
        if process.is_abandoned():
            raise SystemExit  # Which ends a thread quietly.
        if time.monotonic() - self._started < self._grace:
            return
        latest = _listener.latest()
        is_due = latest != self._earlier and time.monotonic() - latest >= self._grace
        # A program that has set a handler decides for itself what Ctrl-C means.
        if is_due and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            raise Error("Ctrl-C stopped this call (KeyboardInterrupt).")
