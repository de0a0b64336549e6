"""Long calls show progress to a person, and to nobody else."""

import os
import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import replace
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.frontend.translate import translate
from jaxwgpu.frontend.work import to_computation
from jaxwgpu.runtime import progress
from jaxwgpu.runtime.call import Call
from jaxwgpu.runtime.planner import Planner
from tests.support import assert_close, device, in_float64, noise

pty = pytest.importorskip("pty")
X = noise((128, 256))


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0)


@contextmanager
def standard_error(make_ends):
    """Gives an object whose `text` is what arrived at the other end."""
    (reader, writer), seen = make_ends(), SimpleNamespace(text="")

    def read():
        with suppress(OSError):  # That is how a terminal ends.
            while data := os.read(reader, 4096):
                seen.text += data.decode()

    thread = threading.Thread(target=read)
    thread.start()
    try:
        with open(writer, "w") as stream, redirect_stderr(stream):
            yield seen
    finally:
        thread.join()
        os.close(reader)


def slow_down(monkeypatch, instructions):
    speeds = device().target.speeds._replace(arithmetic=instructions)
    monkeypatch.setattr(device(), "target", replace(device().target, speeds=speeds))


def stream():
    with jw.options(memory_limit="96KiB"):
        return jw.sum(X).block_until_ready()


def stream_on_this_thread():
    """Through JAX, XLA would choose the thread."""
    computation, _ = to_computation(jax.make_jaxpr(jnp.sum)(X), translate)
    Call(Planner("sum", computation, device(), 96 * 1024), {})([X], [np.empty(1, np.float32)])


def assert_shown_and_erased(text):
    percents = list(map(int, re.findall(r"(\d+)%", text)))
    assert percents == sorted(percents) and 0 < percents[0] < percents[-1] < 100
    line = ""
    for drawn in text.split("\r"):
        line = drawn + line[len(drawn) :]
    assert not line.strip() and text.endswith("\r") and "\n" not in text
    return percents


def test_a_terminal_shows_a_stream():
    with standard_error(pty.openpty) as seen:
        assert_close(stream(), in_float64("sum", X), atol=1e-3)
    assert "jaxwgpu: sum [" in seen.text
    assert assert_shown_and_erased(seen.text)[-1] > 80


def test_a_terminal_shows_a_call_in_slices(monkeypatch):
    slow_down(monkeypatch, 1e6)
    with standard_error(pty.openpty) as seen:
        jax.jit(lambda x: jw.sum(x, 1))(noise((2049, 257))).block_until_ready()
    assert_shown_and_erased(seen.text)


@pytest.mark.parametrize(
    "loop",
    [
        lambda x: jax.lax.fori_loop(0, 40, lambda _, x: x / x.max() + 1, x),
        lambda x: jax.lax.while_loop(lambda x: x.min() < 40, lambda x: x + 1, x),
    ],
    ids=["counted", "while"],
)
def test_a_terminal_shows_a_loop(monkeypatch, loop):
    slow_down(monkeypatch, 1e7)
    with standard_error(pty.openpty) as seen:
        assert_close(jw.fuse(loop)(X).block_until_ready(), loop(X))
    assert seen.text.count("jaxwgpu: a region of") > 2 and seen.text.endswith("\r")


def test_a_call_on_another_thread():
    with standard_error(pty.openpty) as seen, ThreadPoolExecutor(1) as worker:
        worker.submit(stream_on_this_thread).result()
    assert_shown_and_erased(seen.text)


def test_a_pipe_shows_nothing():
    with standard_error(os.pipe) as seen:
        stream()
    assert seen.text == ""


def test_a_short_call_shows_nothing(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 3600)
    with standard_error(pty.openpty) as seen:
        stream()
    assert seen.text == ""


@pytest.mark.parametrize(
    ("stop", "raised"),
    [
        (lambda: 1 / 0, ZeroDivisionError),
        (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt),
    ],
    ids=["an error", "Ctrl-C"],
)
def test_a_stopped_call_cleans_up(monkeypatch, stop, raised):
    begin, steps = progress.Progress.begin, iter(range(1000))
    monkeypatch.setattr(
        progress.Progress, "begin", lambda *args: stop() if next(steps) == 4 else begin(*args)
    )
    with standard_error(pty.openpty) as seen, pytest.raises(raised):
        stream_on_this_thread()
    assert assert_shown_and_erased(seen.text)[-1] < 80
    assert not progress._screen_lock.locked()


def in_a_notebook(monkeypatch, publish):
    shell = SimpleNamespace(kernel=object(), display_pub=SimpleNamespace(publish=publish))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))


def test_a_notebook_has_one_output_that_ends_empty(monkeypatch):
    sent = []
    in_a_notebook(monkeypatch, lambda data, **how: sent.append((data["text/html"], how["update"])))
    shown = progress.Progress("<script>", 3)
    for _ in range(3):
        shown.begin(1)
    shown.close()
    assert [update for _, update in sent] == [False, True, True]
    assert "&lt;script&gt; 33%" in sent[0][0] and sent[-1][0] == ""


def test_a_broken_screen_fails_no_call(monkeypatch):
    in_a_notebook(monkeypatch, lambda *_, **__: 1 / 0)
    assert_close(stream(), in_float64("sum", X), atol=1e-3)
    assert not progress._screen_lock.locked()
