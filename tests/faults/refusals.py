"""Scenarios in which a call lacks memory, or is given what it cannot take."""

import contextlib
import tempfile
from unittest import mock

import jax
import numpy as np
import pytest
import wgpu

import jaxwgpu as jw
from tests.faults.routes import X, still_works
from tests.support import connection, counted


@contextlib.contextmanager
def memory_of(nbytes):
    """A card that has room for this much, of which the pool's idle buffers take their share."""
    gpu, live = connection().gpu, {buffer for buffer, _ in connection().pool.idle()}
    create, destroy = gpu.create_buffer, type(connection().queue._counter).destroy

    def create_buffer(*, size, **how):
        if sum(buffer.size for buffer in live) + size > nbytes:
            raise wgpu.GPUOutOfMemoryError("injected")
        live.add(buffer := create(size=size, **how))
        return buffer

    with (
        mock.patch.object(gpu, "create_buffer", create_buffer),
        mock.patch.object(
            type(connection().queue._counter), "destroy", lambda b: live.discard(b) or destroy(b)
        ),
    ):
        yield


def out_of_memory():
    with memory_of(2**12):
        with pytest.raises(Exception, match=r"out of memory.* 4 MiB.*no room"):
            counted(jw.softmax, X)
        with pytest.raises(jw.Error, match="no room for 2 MiB"):
            jw.put(X)
    with memory_of(2**21):
        assert counted(still_works)[1].dispatches > 4
    assert counted(still_works)[1].dispatches == 1
    with memory_of(2**21 + 2**19):  # The pool holds more than that.
        assert counted(jw.sum, X[1:300], 1)[1].dispatches == 1
    still_works()
    with memory_of(2**22):
        resident = jw.put(X)
    still_works(resident)


def results_that_fill_the_card():
    for donated in [(), (1,)]:
        step = jw.fuse(lambda x, y: (x + 1, y + x.max()), donate_argnums=donated)
        with memory_of(2**22):
            kept, total = [jw.put(np.zeros(2**16, "i4"))], np.zeros(2**16, "i4")
            for _ in range(40):
                x, total = step(kept[-1], total)
                kept.append(x)
            assert ["on the host" in x._repr_html_() for x in (kept[1], x)] == [True, False]
            assert jw.max(jw.put(np.ones(2**18, "i4"))) == 1
            assert [jw.min(x) for x in kept] == [x[-1] for x in kept] == list(range(41))
            assert (total == sum(range(40))).all()


def bad_options():
    for keywords, choices in [
        ({"adaptor": 0}, "adapter, backend, fallback, memory_limit"),
        ({"backend": "wgup"}, "'wgpu' or 'xla'"),
        ({"adapter": "no such card"}, "from: 0: "),
    ]:
        with pytest.raises(jw.Error, match=choices), jw.options(**keywords):
            pass
        still_works()


def inputs_that_cannot_be_written():
    """A write to these pages would end the process."""
    with tempfile.TemporaryFile() as file:
        X.tofile(file)
        protected = jax.device_put(np.memmap(file, X.dtype, "r", shape=X.shape), may_alias=True)
        for limit in (None, "4MiB"):
            with jw.options(memory_limit=limit):
                still_works(protected)
