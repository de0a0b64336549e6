"""A process may fork or exit at any moment, and wgpu survives neither."""

import ctypes
import os
import threading

from jaxwgpu.errors import Error

_owner: int | None = None
_is_exiting = False


def claim_gpu() -> None:
    """Note that this process has loaded the drivers."""
    global _owner
    _owner = os.getpid()


def is_forked() -> bool:
    return _owner not in (None, os.getpid())


def refuse_if_forked() -> None:
    """Raise in a forked child. It lacks the drivers' threads, so even a new device would hang."""
    if is_forked():
        raise Error(
            "This process was forked from one that had opened the GPU, and cannot use it. "
            'Start workers with multiprocessing.get_context("spawn").'
        )


def never_free(thing: object) -> None:
    """Keep a destructor from running, even at exit. That of a lost device aborts the process, and
    in a forked child any would free the parent's memory."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))


def begin_exit() -> None:
    global _is_exiting
    _is_exiting = True


def _is_on_xla_thread() -> bool:
    """Whether Python did not start this thread, which its name shows."""
    return threading.current_thread().name.startswith("Dummy-")


def is_abandoned() -> bool:
    """Whether this is a daemon thread, which the exiting interpreter is about to kill."""
    return _is_exiting and threading.current_thread().daemon and not _is_on_xla_thread()
