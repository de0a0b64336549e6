"""Measuring the machine once, remembering that, and sizing submits by it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import platformdirs
import pytest

import jaxwgpu as jw
from jaxwgpu.errors import OutOfMemoryError
from jaxwgpu.frontend.offload import probes, speeds
from jaxwgpu.frontend.offload.remembered import remembered
from jaxwgpu.frontend.rules.xla_work import Cpu, Work
from jaxwgpu.runtime.launch import Launcher
from jaxwgpu.schedule.target import SLOW_GPU, Target
from tests.support import (
    DESKTOP,
    SPEEDS,
    assert_equal,
    counted,
    device,
    emit_plan,
    noise,
    plans_of,
    pretend,
    python,
    spy,
    xeon,
)

pytestmark = pytest.mark.once
HOUR, DAY = 3600, 86_400


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


def recalled(figure, subject="card", **how):
    """What is believed, if measuring now would give `figure`."""
    return remembered(subject, 1, lambda: [figure], **how)[0]


def test_figures_are_rounded_and_kept_for_each_subject(folder):
    assert [recalled(63), recalled(8), recalled(8, "other"), recalled(1)] == [64, 64, 8, 64]
    assert [recalled(80, afresh=True), recalled(256, afresh=True), recalled(1)] == [64, 256, 256]


def test_a_busy_measurement_does_not_stay(monkeypatch, folder):
    def after(seconds, figure):
        later = time.time() + seconds
        monkeypatch.setattr(time, "time", lambda: later)
        return recalled(figure)

    assert [after(0, 2), after(HOUR / 2, 64), after(HOUR, 64)] == [2, 2, 64]
    assert [after(100 * DAY, 70), after(6 * DAY, 2), after(2 * DAY, 2)] == [64, 64, 2]
    assert after(-DAY, 16) == 16  # The clock was wrong.


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b"\xff{",
        b"[1]",
        b"null",
        {"figures": [1, 2]},
        {"figures": [0]},
        {"figures": ["x"]},
        {"figures": [np.nan]},
        {"figures": 3},
        {"last_measured": "1"},
        {"figures": [10**400]},
    ],
)
def test_a_damaged_file_is_measured_again(folder, damage):
    recalled(64)
    (file,) = folder.iterdir()
    changed = isinstance(damage, dict) and json.dumps(json.loads(file.read_text()) | damage)
    file.write_bytes(changed.encode() if changed else damage)
    assert [recalled(8), recalled(2)] == [8, 8]


def test_a_folder_that_cannot_be_written_is_harmless(folder):
    folder.write_text("A file is in its place.")
    assert [recalled(64), recalled(8)] == [64, 8]


def test_many_may_measure_at_once(folder):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: recalled(64, afresh=True), range(200))) == {64}
    assert len(list(folder.iterdir())) == 1


def test_a_second_process_measures_nothing_and_says_the_same(tmp_path):
    script = """
        import jax, jaxwgpu as jw
        x = jax.ShapeDtypeStruct((2000, 2000), "float32")
        with jax.enable_x64(), jw.profile() as counted:
            print(jw.explain(lambda x: x @ x)(x))
        print(counted.pipelines_compiled > 0)
    """
    cache = dict.fromkeys(("XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(tmp_path))
    first, second = (python("-c", script, **cache).stdout.splitlines() for _ in range(2))
    assert first[:-1] == second[:-1] and (first[-1], second[-1]) == ("True", "False")


@pytest.fixture
def measurements(monkeypatch):
    """The subjects that are asked for, on a card that has not been measured."""
    pretend(monkeypatch, DESKTOP)
    monkeypatch.setattr(device(), "target", replace(device().target, speeds=SLOW_GPU))
    monkeypatch.setattr(speeds, "_cpu_speeds", {})
    return spy(monkeypatch, speeds, "remembered")


def test_only_work_that_may_gain_is_measured_for(measurements):
    x = noise((100, 100))
    jax.block_until_ready([jw.fuse(lambda x: (x @ x).sum())(x), jw.var(x), jax.jit(jw.softmax)(x)])
    assert not measurements
    for side in (2000, 3000):
        jw.fuse(lambda x: x @ x).lower(jax.ShapeDtypeStruct((side, side), "f4"))
    assert len(measurements) == 2


def test_a_long_call_is_measured_for_whatever_its_route(measurements):
    with jw.options(offload="always"):
        jw.fuse(lambda x: x @ x).lower(jax.ShapeDtypeStruct((3000, 3000), "f4"))
    assert len(measurements) == 1


def test_a_card_too_full_to_measure_is_taken_to_be_slow(monkeypatch, folder, measurements):
    def refuse(*_):
        raise OutOfMemoryError(1)

    monkeypatch.setattr(speeds, "remembered", remembered)
    monkeypatch.setattr(probes, "measure_gpu", refuse)
    assert speeds.gpu_speeds(device()) == SLOW_GPU and not folder.exists()


def test_a_slow_cpu_is_slow_only_in_what_was_measured_so():
    """A container may show 64 cores, and give the time of two."""
    starved = Cpu(64, xeon(2))
    large, small = Work("product", 1e12), Work("arithmetic", 100, repeats=10**6)
    assert large.seconds(starved) == pytest.approx(large.seconds(Cpu(2)))
    assert small.seconds(starved) == pytest.approx(small.seconds(Cpu(2)), rel=0.01)


def array(*shape, dtype="f4"):
    return jax.ShapeDtypeStruct(shape, dtype)


LONG_CALLS = {  # Each with the least seconds that a weak GPU can take.
    "bytes": (lambda x: x.sum(1), [array(2**18, 2**11)], 2**31 / 25e9),
    "lookups": (
        lambda x, i: x[(i[:, None] * i) % x.size].sum(),
        [array(2**24), array(40_000, dtype="i4")],
        1.6e9 * 32 / 25e9,
    ),
    "instructions": (jnp.matmul, [array(8192, 8192)] * 2, 2 * 8192**3 / 3e11),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_dispatches_suit_the_speed_of_the_gpu(monkeypatch, name):
    function, arguments, least = LONG_CALLS[name]
    weak = Target(binding_bytes=2**31, speeds=SLOW_GPU)
    (plan,) = plans_of(monkeypatch, jw.fuse(function), *arguments)
    times = [shader.seconds for shader in emit_plan(plan, weak)]
    assert max(times) <= weak.submit_seconds and sum(times) >= least
    assert len(emit_plan(plan, replace(weak, speeds=SPEEDS["discrete"]))) <= 4


def test_submits_are_sized_in_time_and_change_no_bit(monkeypatch):
    def power(a):
        return jax.lax.fori_loop(0, 9, lambda _, v: jnp.tanh(a @ v), a[0])

    a, results = noise((700, 700)), []
    for memory in (1e12, 1e7):
        target = replace(device().target, speeds=SPEEDS["discrete"]._replace(memory=memory))
        monkeypatch.setattr(device(), "target", target)
        with monkeypatch.context() as patch:
            submits = spy(patch, Launcher, "_encode")
            results.append(counted(jw.fuse(lambda a: power(a)), a)[0])
        assert all(batch.seconds <= target.submit_seconds for _, batch in submits)
        assert len(submits) == 1 if memory > 1e9 else len(submits) >= 9 * 4
    assert_equal(*results)
