"""Hear of Ctrl-C on any thread. Python runs a signal's handler only on the main one, and not
while that waits for XLA, but it writes the signal's number to a socket at once."""

import ctypes
import math
import os
import signal
import socket
import time
from contextlib import suppress

from jaxwgpu.runtime import process

_PendingCall = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


class Listener:
    def __init__(self) -> None:
        self._sockets: tuple[socket.socket, socket.socket] | None = None
        self._latest = -math.inf
        self.is_unhandled = False
        """Whether the main thread has run no Python since `await_handling`."""
        self._on_handled = _PendingCall(self._handled)

    def start(self) -> None:
        """Only the main thread may call this."""
        with suppress(ValueError, OSError):  # A program that embeds Python may keep its signals.
            if self._sockets is None:
                self._sockets = socket.socketpair()
                for end in self._sockets:
                    end.setblocking(False)
                process.never_free(self)
                if hasattr(os, "register_at_fork"):
                    os.register_at_fork(after_in_child=lambda: self._send_to(-1))
            self._send_to(self._sockets[1].fileno())

    def _send_to(self, descriptor: int) -> None:
        """A process has one such socket, so an event loop's is left in place."""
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

    def await_handling(self) -> None:
        self.is_unhandled = True
        if ctypes.pythonapi.Py_AddPendingCall(self._on_handled, None):
            self.is_unhandled = False

    def _handled(self, _: object) -> int:
        self.is_unhandled = False
        return 0
