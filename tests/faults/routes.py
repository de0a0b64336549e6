"""One call for each way in which work reaches the GPU, on new data each time."""

import contextlib
import itertools
from dataclasses import replace
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np

import jaxwgpu as jw
from jaxwgpu.frontend.translate import translate
from jaxwgpu.frontend.work import to_computation
from jaxwgpu.runtime import buffers, host, transfer
from jaxwgpu.runtime.call import Call
from jaxwgpu.runtime.planner import Planner
from tests.support import SPEEDS, assert_close, connection, device, in_float64, noise

X = noise((1024, 512))
ONES = np.ones(1000, np.float32)


def direct(function, x, memory_limit=None):
    """A call on the caller's thread, whose exceptions keep their type."""
    computation, _ = to_computation(jax.make_jaxpr(function)(x), translate)
    call, result = (
        Call(Planner("test", computation, device(), memory_limit), {}),
        jax.eval_shape(function, x),
    )

    def run(x):
        output = np.empty(result.shape, result.dtype)
        call([x], [output])
        return output

    return run


@contextlib.contextmanager
def small_chunks():
    """Make kilobytes move as megabytes do: in several chunks, which helper threads copy."""
    chunks = dict.fromkeys(("MIN_CHUNK_BYTES", "MAX_CHUNK_BYTES"), 2**15)
    try:
        with (
            mock.patch.multiple(transfer, SMALL_BYTES=4096, **chunks),
            mock.patch.multiple(host, HELPER_BYTES=2**13, MIN_SHARE_BYTES=2**12),
        ):
            yield
    finally:  # Routes change these.
        held = connection()
        held._features = device().features


def routes():
    """Functions that each check one call. Use them under `small_chunks`."""
    numbers, small, large = itertools.count(1), (4, 64), (257, 64)

    def route(shape, *, keeps=False, is_staged=False, memory_limit=None, submit_seconds=0.05):
        speeds = SPEEDS["software"]._replace(dispatch=1e-9)
        target = replace(device().target, submit_seconds=submit_seconds, speeds=speeds)
        with mock.patch.object(device(), "target", target):
            call = direct(lambda x: x + jnp.max(x, 1, keepdims=True), new(shape), memory_limit)
        features = device().features - ({buffers.UNIFIED_FEATURE} if is_staged else set())

        def check():
            held, x = connection(), new(shape)
            held._features = features
            own = np.asarray(jnp.asarray(jw.put(x))) if keeps else x
            assert (call(own) == x + x.max(1, keepdims=True)).all()

        return check

    def new(shape):
        return np.arange(np.prod(shape), dtype=np.int32).reshape(shape) + next(numbers)

    return {
        "small": route(small),
        "small put": route(small, keeps=True),
        "large put": route(large, keeps=True),
        "mapped": route(large),
        "staged": route(large, is_staged=True),
        "sliced": route(large, submit_seconds=4e-6),
        "streamed": route(large, is_staged=True, memory_limit=2**17),
        "streamed and mapped": route(large, memory_limit=2**17),
    }


def still_works(x=X):
    assert_close(jw.softmax(x), in_float64("softmax", X, 1))
