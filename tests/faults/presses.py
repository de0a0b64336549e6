"""Scenarios of Ctrl-C, and of other exceptions that may land anywhere."""

import functools
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.runtime import interrupts, native
from tests.faults.routes import ONES, X, direct, routes, small_chunks, still_works
from tests.support import counted, noise


def long_call():
    """Compiled, and many seconds of work for any GPU."""

    def pairs(x):
        return jnp.exp(-((x[:, None] - x[None]) ** 2)).sum(1)

    # Days of work would take minutes just to cut into submits.
    x = jnp.asarray(noise({"software": 2**20, "discrete": 2**24}.get(jw.adapters()[0].kind, 2**21)))
    compiled = jax.jit(jw.fuse(pairs)).lower(x).compile()
    return lambda before=lambda x: x: compiled(before(x)).block_until_ready()


def press_ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def await_ctrl_c():
    for _ in range(6000):  # One long sleep would miss a signal that came just before it.
        time.sleep(0.01)


def interrupted(call, presses=(3,)):
    """Press Ctrl-C after these submits, and see that the call then submits next to nothing."""
    submit, submits, pressed = native.Queue.submit, [], []

    def press(*args):
        submit(*args)
        submits.append(time.monotonic())
        if len(submits) in presses:
            assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
            pressed.append(submits[-1])
            press_ctrl_c()
            time.sleep(0.02)  # On a fast GPU the call could end before the signal arrived.

    forget_presses()
    with mock.patch.object(native.Queue, "submit", press):
        with pytest.raises((KeyboardInterrupt, ValueError, RuntimeError)) as caught:
            call()
        assert "KeyboardInterrupt" in repr(caught.value) and not sys.gettrace()
        assert jw.sum(ONES) == ONES.size  # At once, so XLA may queue it behind the stopped call.
    assert len([when for when in submits[:-1] if when > pressed[-1] + 1]) <= 2
    still_works()


def forget_presses():
    interrupts._listener.latest()
    interrupts._listener._latest = -np.inf


def on_xlas_thread(x):
    """JAX returns before this is ready, so a call that needs it is queued."""
    return x + 0 * jnp.sort(jnp.asarray(noise(2**19)))[0]


def ctrl_c():
    interrupted(long_call())
    with jw.options(memory_limit="256KiB"):
        interrupted(lambda: counted(jw.softmax, X, 0))
    unread = jw.softmax(jw.put(X)).block_until_ready()
    interrupted(lambda: np.asarray(unread), presses=(1,))
    assert abs(np.asarray(unread).sum() - len(X)) < 0.1
    endless = jw.fuse(lambda x: jax.lax.while_loop(jnp.any, lambda x: x / x.max(), x))
    interrupted(functools.partial(counted, endless.lower(ONES).compile(), ONES))


def ctrl_c_while_xla_runs_the_callback_elsewhere():
    call = long_call()
    assert jw.sum(ONES) == ONES.size

    def wait(call):
        try:
            call()
        except Exception:  # XLA's error may come first, if the callback was on one of its threads.
            time.sleep(1)
            raise

    def loop(start):
        return jax.lax.fori_loop(0, 10**7, lambda _, total: jw.sum(X + total) * 1e-9, start)

    def in_a_worker():
        with ThreadPoolExecutor(1) as worker:
            futures.append(worker.submit(call))
            await_ctrl_c()

    looping = jax.jit(loop).lower(on_xlas_thread(np.float32(0))).compile()
    interrupted(lambda: wait(lambda: call(on_xlas_thread)))
    interrupted(lambda: wait(lambda: np.asarray(looping(on_xlas_thread(np.float32(0))))), (3, 30))
    futures = []
    interrupted(in_a_worker)
    assert "Ctrl-C" in str(futures[0].exception())


def a_short_call_elsewhere_outlives_ctrl_c():
    submit, total = native.Queue.submit, direct(jnp.sum, ONES)

    def press(*args):
        press_ctrl_c()
        submit(*args)

    forget_presses()
    with (
        mock.patch.object(interrupts, "MAX_GRACE_SECONDS", 60),
        mock.patch.object(native.Queue, "submit", press),
        ThreadPoolExecutor(1) as worker,
    ):
        ready = threading.Lock()
        ready.acquire()
        worker.submit(ready.acquire)
        future = worker.submit(total, ONES)
        with pytest.raises(KeyboardInterrupt):
            ready.release()
            await_ctrl_c()
    assert future.result() == ONES.size


def handlers_of_the_programs_own():
    heard, submit, total = [], native.Queue.submit, direct(jnp.sum, ONES)

    def pressing(number):
        def press(*args):
            signal.raise_signal(number)
            submit(*args)

        return mock.patch.object(native.Queue, "submit", press)

    signal.signal(signal.SIGINT, lambda *_: heard.append(jw.adapters()))
    with pressing(signal.SIGINT), mock.patch.object(interrupts, "MAX_GRACE_SECONDS", 0):
        assert total(ONES) == ONES.size
    assert heard == [jw.adapters()]
    signal.signal(signal.SIGINT, lambda *_: jw.put(X))
    with pressing(signal.SIGINT), pytest.raises(jw.Error, match="A signal handler called"):
        total(ONES)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with pressing(signal.SIGTERM), pytest.raises(SystemExit):
        total(ONES)
    still_works()


def raising_at(moment, call):
    """Raise where a signal's handler could: as a function starts, or as one in C returns.

    Return the exception, or if there were too few such moments, their number.
    """
    passed = 0

    def count(_frame, event, _):
        nonlocal passed
        passed += event in ("call", "c_return")
        if passed == moment:
            raise KeyboardInterrupt

    try:
        sys.setprofile(count)
        call()
        sys.setprofile(None)
    except KeyboardInterrupt as error:
        return error
    return passed


def an_exception_at_any_moment(tries=60):
    sys.unraisablehook = lambda _: None  # Some land in destructors.
    with small_chunks(), ThreadPoolExecutor(1) as worker:
        for name, check in routes().items():
            check()
            moments = range(1, raising_at(-1, check))
            for moment in random.Random(0).sample(moments, min(tries, len(moments))):
                kept = raising_at(moment, check)  # As a notebook keeps it, with its frames.
                sys.setprofile(None)
                assert worker.submit(check).exception(60) is None, (name, moment, kept)
    sys.unraisablehook = sys.__unraisablehook__


def an_exception_while_jax_takes_a_result():
    """JAX's settings stay as they were. Left on, x64 would change all later dtypes."""
    sys.unraisablehook = lambda _: None
    before, double = dict(jax.config.values), jw.fuse(lambda x: 2 * x / x.max())

    def taking_a_result():
        result = double(jw.put(ONES))
        np.asarray(result)
        return result.__jax_array__

    taking_a_result()()
    for moment in range(1, raising_at(-1, taking_a_result())):
        raising_at(moment, taking_a_result())
        sys.setprofile(None)
        assert dict(jax.config.values) == before, moment
    sys.unraisablehook = sys.__unraisablehook__


def an_exception_in_a_step(tries=150):
    """A step that is cut short leaves its state right, or else deleted if that was donated."""
    sys.unraisablehook = lambda _: None
    ones, state = np.ones((150, 150), "i4"), []

    def add_one(x):
        return [x[0] + 1, x[1].at[0].add(1)], x[0].max()

    for donated in [(), (0,)]:
        step = jw.fuse(add_one, donate_argnums=donated)

        def call(step=step):
            state[:], most = step(state)
            assert most == np.asarray(state[1])[0, 0] - 1

        state[:] = jw.put([ones, ones])
        call(), call()
        moments = range(1, raising_at(-1, call))
        for moment in random.Random(0).sample(moments, min(tries, len(moments))):
            before = state[:] = step(jw.put([ones, ones]))[0]
            raising_at(moment, call)
            sys.setprofile(None)
            assert donated or not any(x.is_deleted() for x in state)
            for x, old in zip(state, before, strict=True):
                assert x.is_deleted() or (np.asarray(x)[0] == (2 if x is old else 3)).all(), moment
    sys.unraisablehook = sys.__unraisablehook__
