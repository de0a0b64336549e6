"""Faults that could end or hang a process: `python -m tests.faults.scenarios NAME...` runs some."""

import atexit
import contextlib
import functools
import logging
import multiprocessing
import random
import signal
import sys
import tempfile
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import wgpu

import jaxwgpu as jw
from jaxwgpu.errors import DeviceLostError
from jaxwgpu.runtime import interrupts, native
from tests.faults.routes import direct, routes, small_chunks
from tests.support import assert_close, connection, counted, in_float64, noise

X = noise((1024, 512))
ONES = np.ones(1000, np.float32)


def still_works(x=X):
    assert_close(jw.softmax(x), in_float64("softmax", X, 1))


@contextlib.contextmanager
def memory_of(nbytes):
    """A card that has room for this much, of which the pool's idle buffers take their share."""
    gpu, live = connection().gpu, set(connection().pool._idle)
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
        with pytest.raises(Exception, match=r"out of memory.* 4 MiB.*memory_limit of 1 GiB"):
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


def long_call():
    """Compiled, and minutes of work for any GPU."""

    def pairs(x):
        return jnp.exp(-((x[:, None] - x[None]) ** 2)).sum(1)

    x = jnp.asarray(noise(2**20 if jw.adapters()[0].kind == "software" else 2**24))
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


def in_a_child(compiled):
    for call in (lambda: jw.sum(X), compiled, lambda: jw.put(X), jw.adapters):
        with pytest.raises(Exception, match="spawn"):
            jax.block_until_ready(call())


def fork():
    compiled = functools.partial(jax.jit(jw.softmax), jnp.asarray(X))
    compiled().block_until_ready()
    warnings.simplefilter("ignore")  # JAX and Python both warn of a fork among threads.
    child = multiprocessing.get_context("fork").Process(target=in_a_child, args=[compiled])
    child.daemon = True
    child.start()
    child.join(30)
    assert child.exitcode == 0
    still_works()


def queue_work():
    """The callbacks wait for a matrix product, so JAX returns before they run."""
    slow, step = jax.jit(lambda a: a @ a @ a @ a), jax.jit(jw.softmax)
    a = jnp.full((1024, 1024), 2.0**-10)
    step(slow(a)).block_until_ready()
    y = slow(a)
    for _ in range(5):
        y = step(y)
    return y


def exit_with_results_kept():
    globals()["kept"] = queue_work()


def exit_with_results_dropped():
    queue_work()


def exit_with_work_from_a_thread():
    thread = threading.Thread(target=queue_work)
    thread.start()
    thread.join()


def exit_with_work_from_an_exit_handler():
    atexit.register(queue_work)


def exit_under_a_daemon_thread():
    threading.Thread(target=long_call(), daemon=True).start()
    time.sleep(0.5)


if __name__ == "__main__":
    loses = {"device_loss", "a_submit_that_never_runs", "a_gpu_that_never_answers"} & {*sys.argv}
    logging.getLogger("wgpu").setLevel(logging.CRITICAL if loses else "WARNING")
    for scenario in sys.argv[1:]:
        globals()[scenario]()
