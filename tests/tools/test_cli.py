import json

import numpy as np
import pytest

from jaxwgpu.runtime import adapters
from jaxwgpu.tools import selftest
from jaxwgpu.tools.bench import cases, report, timing
from jaxwgpu.tools.cli import main
from tests.support import device, python

QUICK = ["bench", "--size", "256KiB", "--only", "describe all", "softmax columns", "add a"]


@pytest.fixture(autouse=True)
def cold(monkeypatch):
    monkeypatch.setattr(timing, "CLOCK_SECONDS", 0)


def test_doctor_passes_and_names_the_adapter():
    result = python("-m", "jaxwgpu", "doctor")
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"Chosen: {device().adapter}" in result.stdout
    assert ("software adapter" in result.stdout) == (device().adapter.kind == "software")


def test_doctor_fails_with_a_remedy_when_a_check_does(monkeypatch, capsys):
    monkeypatch.setattr(selftest.jw, "max", lambda x, axis: np.nanmax(x, axis))
    for name in set(selftest.CHECKS) - {"NaN"}:
        monkeypatch.delitem(selftest.CHECKS, name)
    assert main(["doctor"]) == 1
    output = capsys.readouterr().out
    assert "FAIL  NaN" in output and adapters.driver_remedy() in output


@pytest.mark.parametrize(
    ("platform", "remedy"), [("win32", "Direct3D"), ("darwin", "macOS"), ("linux", "libvulkan1")]
)
def test_doctor_without_an_adapter(monkeypatch, capsys, platform, remedy):
    monkeypatch.setattr(adapters, "_found", [])
    monkeypatch.setattr(adapters, "sys", type("sys", (), {"platform": platform}))
    assert main(["doctor"]) == 1
    assert remedy in capsys.readouterr().err


def test_bench_times_us_and_a_peer(capsys):
    assert main([*QUICK, "--peers", "xla-cpu", "--json"]) == 0
    captured = capsys.readouterr()
    results = json.loads(captured.out)
    assert results["copy_bytes_per_second"] > 0 and len(results["cases"]) == 3
    for case in results["cases"]:
        assert set(case["seconds"]["jaxwgpu"]) == {"kernel", "resident", "host"}
        assert case["seconds"]["xla-cpu"]["host"] > 0
        assert case["name"] in captured.err and case["name"] in report.tables(results)


def test_bench_checks_and_times_kernels_of_narrow_dtypes(capsys):
    assert main([*QUICK[:4], "sum all ", "std columns ", "--peers", "--json"]) == 0
    timed = [case["seconds"]["jaxwgpu"] for case in json.loads(capsys.readouterr().out)["cases"]]
    assert [list(figures) for figures in timed] == [["kernel"]] * 6


def test_bench_checks_and_times_fused_functions(capsys):
    only = ["--only", "logsumexp gradient (256 x 3)", "gradient in all", "large gaussian ("]
    assert main(["bench", "--size", "64KiB", *only, "--peers", "xla-cpu", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    *norms, pairs = results["cases"]
    assert pairs["seconds"]["xla-cpu"]["host"] > 0 and len(norms) == 1
    assert all(case["seconds"]["jaxwgpu"]["kernel"] > 0 for case in results["cases"])
    assert [case["device_bytes"] > 0 for case in results["large_cases"]] == [True]
    assert "host memory | GPU buffers" in report.tables(results)


def test_bench_reports_wrong_answers_and_slow_peers_in_place_of_times(monkeypatch, capsys):
    monkeypatch.setattr(cases.Case, "expected_sample", lambda _: np.array([[-1.0]]))
    assert main([*QUICK[:5], "--peers", "xla-cpu", "--peer-seconds", "0.01"]) == 1
    output = capsys.readouterr().out
    assert "jaxwgpu: wrong answer" in output and "XLA CPU: stopped after 0.01 s" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "nothing"], "The cases are: sum all"),
        (["--size", "big"], "--size is 'big'"),
        (["--size", "1TiB"], "can bind"),
        (["--json", "no/such/folder.json"], "does not exist"),
        (["--from", "no/such/file.json"], "cannot read"),
        (["--from", __file__], "did not write"),
    ],
)
def test_bench_refuses_bad_arguments(capsys, arguments, message):
    assert main(["bench", *arguments]) == 1
    assert message in capsys.readouterr().err
