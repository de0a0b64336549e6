"""Calls that are larger than a binding or than `memory_limit`, on the device."""

import functools
import tracemalloc
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.runtime import native, planner, transfer
from jaxwgpu.runtime.diagnostics import buffer_bytes
from jaxwgpu.schedule.chunk import Pass
from tests.support import assert_close, assert_equal, counted, device, in_float64, noise, require


@pytest.fixture
def small_bindings(monkeypatch):
    monkeypatch.setattr(device(), "target", replace(device().target, binding_bytes=40_000))
    monkeypatch.setattr(transfer, "SMALL_BYTES", 4096)
    yield
    jax.clear_caches()


@pytest.mark.parametrize(
    ("name", "shape", "axis"),
    [
        ("var", (301, 203), 1),
        ("var", (1024, 64), 0),
        ("max", (3, 20_480), 0),
        ("softmax", (2, 32_768), 1),
        ("argmin", (60_001,), 0),
        ("sum", (16, 32, 128), (0, 2)),
    ],
)
def test_past_the_binding_limit_from_the_host_and_from_put(small_bindings, name, shape, axis):
    x = noise(shape)
    for array in (x, jw.put(x)):
        with jw.profile() as counts:
            result = np.asarray(getattr(jw, name)(array, axis))
        assert_close(result, in_float64(name, x, axis), atol=1e-4 if name == "sum" else 1e-9)
        assert counts.callbacks == 1 and counts.dispatches > 4 and counts.device_seconds > 0
        assert (counts.bytes_uploaded < x.nbytes / 10) == (array is not x)


@pytest.mark.parametrize("dtype", ["int8", "bfloat16", "bool", "complex64"])
def test_packed_and_wide_dtypes_of_odd_lengths(small_bindings, dtype):
    x, row = noise((3, 20_001), dtype), noise(20_001, dtype, seed=1)
    for array in (x, jw.put(x)):
        assert_equal(jw.add(array, row), jnp.add(x, row))


def test_fused_regions_and_their_gradients():
    def loss(x, y):
        d2 = ((x[:, None] - y[None]) ** 2).sum(-1)
        steps = jnp.concatenate([x[:1], x[1:] - x[:-1]])
        return (jax.nn.logsumexp(-d2, 1) * steps.sum(1)).mean()

    x, y = noise((48, 2)), noise((1536, 2), seed=1)
    with jw.options(memory_limit="10KiB"), jw.profile() as counts:
        actual = jax.block_until_ready(jw.fuse(jax.value_and_grad(loss))(x, y))
    assert counts.callbacks == 1 and counts.bytes_uploaded > 3 * (x.nbytes + y.nbytes)
    jax.tree.map(assert_close, actual, jax.value_and_grad(loss)(x, y))


def test_an_index_past_32_bits(monkeypatch):
    """Only the last piece of each pass runs, since the others would take minutes."""
    require("int64")
    boxes = Pass._boxes
    monkeypatch.setattr(Pass, "_boxes", lambda *args, **how: list(boxes(*args, **how))[-1:])
    with jax.enable_x64():
        tail = jw.fuse(lambda: (jnp.arange(2**32 + 5) * (jnp.arange(2**32 + 5) > 2**32)).max())
        monkeypatch.setattr(np, "empty", np.zeros)
        assert tail() == 2**32 + 4


def test_memory_stays_within_the_limit_and_a_memmap_is_not_copied(tmp_path):
    x = np.memmap(tmp_path / "x", np.float32, "w+", shape=(4096, 2048))
    x[:] = noise(2048)
    x.flush()
    x = np.memmap(tmp_path / "x", np.float32, "r", shape=x.shape)
    with jw.options(memory_limit="4MiB"):
        variance = jax.jit(jw.var).lower(x).compile()
    seen = []
    with pytest.MonkeyPatch.context() as patch:
        find = device().residents.find
        patch.setattr(device().residents, "find", lambda a: seen.append(a.ctypes.data) or find(a))
        before = buffer_bytes()
        tracemalloc.start()
        result = np.asarray(variance(x))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert_close(result, in_float64("var", x[0]))
    assert seen == [x.ctypes.data]
    assert buffer_bytes() - before <= 4 * 2**20 and peak < x.nbytes / 10


def test_a_large_result_is_downloaded_while_the_input_is_uploaded(monkeypatch):
    monkeypatch.setattr(planner, "WORTH_OVERLAPPING", 2**16)
    monkeypatch.setattr(transfer, "MIN_CHUNK_BYTES", 2**16)
    monkeypatch.setattr(transfer, "MAX_CHUNK_BYTES", 2**16)
    is_write, request = [], native.Queue.request

    def spy(*args, for_writing=False):
        is_write.append(for_writing)
        return request(*args, for_writing=for_writing)

    monkeypatch.setattr(native.Queue, "request", spy)
    x = noise((1025, 256))
    assert_close(jax.jit(jw.softmax)(x), in_float64("softmax", x, 1))
    assert is_write.index(False) <= 3 and sum(is_write) > 4


def test_a_failure_in_mid_stream_leaves_the_device_usable(monkeypatch):
    x, view, calls = noise((512, 128)), native.Queue.view, []

    def fail_later(*args):
        calls.append(None)
        if len(calls) == 7:
            raise RuntimeError("injected")
        return view(*args)

    monkeypatch.setattr(native.Queue, "view", fail_later)
    with jw.options(memory_limit="256KiB"):
        with pytest.raises(Exception, match="injected"):
            jw.softmax(x).block_until_ready()
        assert_close(jw.softmax(x), in_float64("softmax", x, 1))


def test_many_states_share_a_binding_and_merge_in_rounds(monkeypatch):
    monkeypatch.setattr(device(), "target", replace(device().target, bindings=8))
    x = noise((1024, 128))
    with jw.options(memory_limit="128KiB"):
        stats = jw.fuse(lambda x: (jw.describe(x, 0, where=x > -1), jw.var(x * x, 0)))(x)
    assert_close(stats[0].var, np.var(x, 0, np.float64, where=x > -1))
    assert_close(stats[1], in_float64("var", x * x, 0))


def test_a_stream_that_cannot_run_is_not_chosen_for_its_overlap(monkeypatch):
    def refuse(*_):
        raise planner.UnsupportedError("injected")

    monkeypatch.setattr(planner, "WORTH_OVERLAPPING", 1)
    monkeypatch.setattr(planner, "stream", refuse)
    x = noise((9, 11))
    assert_close(jw.softmax(x), in_float64("softmax", x, 1))


def test_a_concatenation_uploads_each_array_about_once():
    arrays = [noise(16_384, seed=seed) for seed in range(4)]
    with jw.options(memory_limit="128KiB"), jw.profile() as counts:
        assert jw.fuse(lambda *x: jnp.concatenate(x).argmax())(*arrays) == np.argmax(arrays)
    assert counts.bytes_uploaded < 1.1 * 4 * arrays[0].nbytes


def test_an_index_that_may_not_fit_is_refused():
    with pytest.raises(jw.Error, match="enable_x64"):
        jax.eval_shape(jw.argmax, jax.ShapeDtypeStruct((2**31 + 1,), np.int8))


def test_a_put_array_streams_in_larger_pieces_than_one_on_the_host(monkeypatch):
    monkeypatch.setattr(device(), "target", replace(device().target, binding_bytes=2**18))
    monkeypatch.setattr(planner, "chunk_bytes", lambda _: 2**14)
    x = noise((1000, 259))
    with jw.options(memory_limit="64MiB"):
        (_, small), (result, large) = (counted(jw.var, array, 1) for array in (x, jw.put(x)))
    assert_close(result, in_float64("var", x, 1))
    assert large.bytes_uploaded == 0 and 4 * large.dispatches < small.dispatches


@pytest.mark.parametrize("shape", [(3, 20_001), (3, 20_000), (60_001, 1)])
def test_explain_counts_what_a_put_array_uploads_again(small_bindings, shape):
    x, total = jw.put(noise(shape, "int8")), functools.partial(jw.max, axis=0)
    result, counts = counted(total, x)
    assert_equal(result, np.max(np.asarray(x), 0))
    assert jw.explain(total)(x).bytes_uploaded == counts.bytes_uploaded
    assert (counts.bytes_uploaded > 1000) == (shape == (3, 20_001))
