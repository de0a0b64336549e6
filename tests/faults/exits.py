"""Scenarios in which the process forks, or ends with work pending."""

import atexit
import functools
import multiprocessing
import threading
import time
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from tests.faults.presses import long_call
from tests.faults.routes import X, still_works


def in_a_child(compiled, unread):
    assert (np.asarray(unread) == X + X).all()
    for call in (lambda: jw.sum(X), compiled, lambda: jw.put(X), jw.adapters):
        with pytest.raises(Exception, match="spawn"):
            jax.block_until_ready(call())


def fork():
    compiled = functools.partial(jax.jit(jw.softmax), jnp.asarray(X))
    compiled().block_until_ready()
    warnings.simplefilter("ignore")  # JAX and Python both warn of a fork among threads.
    arguments = compiled, jw.add(jw.put(X), X)
    child = multiprocessing.get_context("fork").Process(target=in_a_child, args=arguments)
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


def exit_with_direct_calls_under_way():
    x = jw.put(X)
    for _ in range(5):
        x = jw.softmax(x)
    atexit.register(lambda: np.testing.assert_allclose(np.asarray(x).sum(1), 1, 1e-4))
    jw.softmax(x)


def exit_with_work_from_a_thread():
    thread = threading.Thread(target=queue_work)
    thread.start()
    thread.join()


def exit_with_work_from_an_exit_handler():
    atexit.register(queue_work)


def exit_under_a_daemon_thread():
    threading.Thread(target=long_call(), daemon=True).start()
    time.sleep(0.5)
