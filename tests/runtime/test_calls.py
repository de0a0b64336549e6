"""What a call costs, in counts: compilations, submits, buffers and bytes."""

import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.runtime import buffers, native, transfer
from tests.support import assert_close, assert_equal, connection, in_float64, noise, spy


def test_profile_counts_a_call():
    x = noise((100, 300))
    with jw.profile() as outer, jw.profile() as counted:
        np.asarray(jw.softmax(x))
    jw.softmax(x).block_until_ready()
    assert (counted.callbacks, counted.dispatches, outer.callbacks) == (1, 1, 1)
    assert counted.bytes_uploaded == counted.bytes_downloaded == x.nbytes
    assert counted.device_seconds > 0


@pytest.mark.parametrize("rows", [1, 64])
def test_sixty_row_lengths_share_twelve_pipelines(rows):
    connection().pipelines.clear()
    with jw.profile() as counted:
        for length in np.random.default_rng(0).choice(range(1000, 8001), 60, replace=False):
            x = noise((rows, length))
            assert_close(jw.sum(x, 1), in_float64("sum", x, 1), atol=1e-4)
    assert 0 < counted.pipelines_compiled <= 12


def test_a_repeated_small_call_is_one_submit_and_allocates_nothing(monkeypatch):
    x = noise(1000)
    jw.var(x).block_until_ready()
    submits = spy(monkeypatch, native.Queue, "submit")
    created = spy(monkeypatch, connection().gpu, "_create_buffer")
    with jw.profile() as counted:
        jw.var(x).block_until_ready()
    assert (len(submits), len(created), counted.pipelines_compiled) == (1, 0, 0)


@pytest.mark.parametrize("nbytes", [4097, 8192, 8193, 12_287, 50_001])
def test_the_staging_ring_moves_every_byte(monkeypatch, nbytes):
    for name in ("SMALL_BYTES", "MIN_CHUNK_BYTES", "MAX_CHUNK_BYTES"):
        monkeypatch.setattr(transfer, name, 4096)
    x, y = noise(nbytes, bool), noise(nbytes, bool, seed=1)
    assert_equal(jw.add(x, y), x | y)


def test_the_pool_is_bounded(monkeypatch):
    monkeypatch.setattr(buffers, "SPARE_BYTES", 2**16)
    monkeypatch.setattr(buffers, "RECENT_CALLS", 1)
    for length in range(20_000, 60_000, 4000):
        jw.sum(noise(length)).block_until_ready()
    idle = [x.size for x, _ in connection().pool.idle() if x.usage == buffers.DEVICE_ONLY]
    assert sum(idle) <= 2**16 + 5 * 60_000


def test_a_repeated_stream_of_unequal_pieces_allocates_nothing(monkeypatch):
    x = noise((1001, 517))
    with jw.options(memory_limit="2MiB"):
        for _ in range(2):
            jw.softmax(x, 0).block_until_ready()
        created = spy(monkeypatch, connection().gpu, "_create_buffer")
        assert_close(jw.softmax(x, 0), in_float64("softmax", x, 0))
    assert created == []


def test_a_failed_call_leaves_the_device_usable(monkeypatch):
    def fail(*_):
        raise RuntimeError("injected")

    x = np.ones(2**19, np.float32)
    with monkeypatch.context() as patch:
        patch.setattr(native.Queue, "view", fail)
        with pytest.raises(Exception, match="injected"):
            jw.sum(x).block_until_ready()
    assert jw.sum(x) == x.size


def test_a_broadcast_too_long_to_count_is_refused():
    with pytest.raises(jw.Error, match="343,000,000,000,000 elements"):
        x = np.ones(70_000, np.float32)
        jw.sum(x[:, None, None], where=x[None, :, None] > 0, scale=x[None, None])
