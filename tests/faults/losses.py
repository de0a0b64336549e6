"""Scenarios in which the device is lost, drops a submit, or never answers."""

import contextlib
from unittest import mock

import jax
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.errors import DeviceLostError
from jaxwgpu.runtime import native
from tests.faults.routes import ONES, X, routes, small_chunks, still_works
from tests.support import connection, counted


def device_loss():
    resident, tiny = jw.put(X), np.full(3, 2.0**-130, np.float32)
    subnormal = np.asarray(jw.sum(tiny))
    for lost_in in (lambda: jw.softmax(resident), lambda: jw.put(X), lambda: jw.argmin(X)):
        still_works()
        connection().gpu.destroy()
        with pytest.raises(Exception, match=r"was lost.*Call again"):
            counted(lost_in)
        assert counted(still_works, resident)[1].bytes_uploaded == X.nbytes
        assert counted(still_works, resident)[1].bytes_uploaded == 0
        assert np.asarray(jw.sum(tiny)) == subnormal


def results_on_a_lost_device():
    step = jw.fuse(lambda x: x + 1, donate_argnums=0)
    read, unread, kept = (step(jw.put(X)) for _ in range(3))
    np.asarray(read)
    with dropping(1):
        dropped = step(kept)
    with pytest.raises(DeviceLostError, match="did not run"):
        dropped.block_until_ready()
    for lost in (dropped, unread):
        for use in (np.asarray, jw.sum, step, jax.block_until_ready, lambda x: x + 1):
            with pytest.raises(DeviceLostError, match="only on the GPU"):
                use(lost)
        assert "lost" in repr(lost)
    assert (step(read) == X + 1 + 1).all()


def device_loss_at_each_step():
    for name in ("request", "view", "submit", "unmap"):
        for due in (1, 6):
            original, calls = getattr(native.Queue, name), []

            def lose(queue, *args, original=original, calls=calls, due=due, **keywords):
                if len(calls) == due:
                    queue._gpu.destroy()
                calls.append(None)
                return original(queue, *args, **keywords)

            with jw.options(memory_limit="4MiB"):
                losing = mock.patch.object(native.Queue, name, lose)
                with losing, pytest.raises(Exception, match="was lost"):
                    counted(jw.softmax, X)
                still_works()


@contextlib.contextmanager
def dropping(due):
    """Let one submit vanish, as macOS does. Yield a list that has an item for each."""
    library, submits = native._api().libf, []
    submit = library.wgpuQueueSubmit

    def drop(queue, count, commands):
        submits.append(None)
        submit(queue, 0 if len(submits) == due else count, commands)

    with mock.patch.object(library, "wgpuQueueSubmit", drop):
        yield submits


def a_submit_that_never_runs():
    counts = {}
    with small_chunks():
        for name, check in routes().items():
            with dropping(None) as submits:
                check()
            counts[name] = len(submits)
            # Not each in turn, since a driver opens only so many devices for one process.
            for due in sorted({1, (counts[name] + 1) // 2, counts[name]}):
                with dropping(due), pytest.raises(DeviceLostError, match="did not run"):
                    check()
                check()
    assert counts["small"] == 1, counts
    assert all(counts[name] > 2 for name in counts if name.startswith(("st", "sliced"))), counts
    resident = jw.put(X)
    with dropping(1), pytest.raises(Exception, match=r"did not run.*Call again"):
        counted(jw.sum, ONES)
    assert counted(still_works, resident)[1].bytes_uploaded == X.nbytes
    with dropping(1), pytest.raises(DeviceLostError):
        jw.put(ONES)


def a_gpu_that_never_answers():
    limits = dict.fromkeys(("MAX_WAIT_SECONDS", "MAX_SOFTWARE_WAIT_SECONDS"), 0.001)
    with small_chunks():
        for check in routes().values():
            with (
                mock.patch.multiple(native, **limits),
                mock.patch.object(connection().queue, "_statuses", Forgetful()),
                pytest.raises(DeviceLostError, match="did not answer"),
            ):
                check()
            check()


class Forgetful(dict):
    def __setitem__(self, *_):
        pass
