import json
import re
import sys
from types import SimpleNamespace

import pytest

from jaxwgpu.errors import DeviceLostError, DriverError, Error
from jaxwgpu.frontend.offload import speeds
from jaxwgpu.runtime import adapters
from jaxwgpu.runtime.call import Call
from jaxwgpu.tools import doctor
from jaxwgpu.tools.bench import report
from jaxwgpu.tools.bench.case import Case
from jaxwgpu.tools.cli import main
from jaxwgpu.tools.selftest import checks_for
from jaxwgpu.wgsl.templates import library
from tests.support import DESKTOP, SOFTWARE, SPEEDS, device, pretend, python, xeon

QUICK = ["bench", "--size", "256KiB", "--only", "describe all", "softmax columns", "add a"]


def only_check(monkeypatch, name):
    monkeypatch.setattr(doctor, "checks_for", lambda features: {name: checks_for(features)[name]})


def test_doctor_passes_and_reports_the_adapter():
    """The suite's only run of the whole self-test."""
    result = python("-m", "jaxwgpu", "doctor", "--json", JAXWGPU_MEMORY_LIMIT="1KiB")
    assert result.returncode == 0, result.stderr
    found, adapter = json.loads(result.stdout), device().adapter
    assert found["passed"] and found["error"] is None
    assert found["checks"] == [
        {"name": name, "passed": True, "blame": None, "message": ""}
        for name in checks_for(device().features)
    ]
    assert found["settings"]["JAXWGPU_MEMORY_LIMIT"] == "1KiB"
    assert found["adapters"][adapter.index].items() <= found["chosen"].items()
    assert found["chosen"]["driver"] == adapter.driver
    assert found["chosen"]["features"] == sorted(device().features)
    assert found["chosen"]["limits"]["bindings"] == device().target.bindings
    assert f"All {len(found['checks'])} checks passed." in result.stderr


def test_doctor_names_the_adapter(monkeypatch, capsys):
    only_check(monkeypatch, "many operands")
    assert main(["doctor"]) == 0
    output = capsys.readouterr().out
    assert f"Chosen: {device().adapter}" in output and "ok    many operands" in output
    assert ("software adapter" in output) == (device().adapter.kind == "software")


def test_doctor_names_the_function_that_a_driver_gets_wrong(monkeypatch, capsys):
    only_check(monkeypatch, "exponentials, roots and rounding")
    overflowing = "fn tanh_f32(x: f32) -> f32 { return sinh_f32(x) / cosh_f32(x); }"
    monkeypatch.setitem(library(), "tanh_f32", overflowing)
    assert main(["doctor", "--json"]) == 1
    captured = capsys.readouterr()
    found = json.loads(captured.out)
    (check,) = found["checks"]
    assert not found["passed"] and not check["passed"]
    assert check["message"].startswith("tanh(") and "\n" not in check["message"]
    assert "FAIL  exponentials" in captured.err and adapters.driver_remedy() in captured.err
    assert check["blame"] == "adapter" and "do not trust" in captured.err


def assert_doctor_blames(blame, cause, capsys):
    assert main(["doctor", "--json"]) == 1
    captured = capsys.readouterr()
    (check,) = json.loads(captured.out)["checks"]
    assert check["blame"] == blame and cause in check["message"] and cause in captured.err
    assert ("do not trust" in captured.err) == (blame == "adapter")
    assert ("its installation" in captured.err) == (blame == "jaxwgpu")


def test_doctor_does_not_blame_the_adapter_for_a_missing_package(monkeypatch, capsys):
    only_check(monkeypatch, "error and gamma functions")
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    assert_doctor_blames("jaxwgpu", "scipy", capsys)


@pytest.mark.parametrize(
    ("error", "blame"),
    [
        (DriverError, "adapter"),
        (DeviceLostError, "adapter"),
        (Error, "jaxwgpu"),
        (KeyError, "jaxwgpu"),
    ],
)
def test_doctor_tells_whose_fault_an_exception_in_a_callback_is(monkeypatch, capsys, error, blame):
    def fail(*_):
        raise error("the cause")

    only_check(monkeypatch, "many operands")
    monkeypatch.setattr(Call, "_run", fail)
    assert_doctor_blames(blame, "the cause", capsys)


@pytest.mark.parametrize(("features", "compiler"), [(set(), "FXC"), ({"shader-f16"}, "DXC")])
def test_doctor_names_the_compiler_on_direct3d(monkeypatch, capsys, features, compiler):
    card = adapters.Adapter(0, "Card", "discrete", "D3D12", "", SimpleNamespace(features=features))
    opened = device()
    monkeypatch.setattr(doctor, "open_device", lambda _: opened)
    monkeypatch.setattr(doctor, "checks_for", lambda _: {})
    monkeypatch.setattr(adapters, "_found", [card])
    assert main(["doctor", "--json", "--adapter", "Card"]) == 0
    captured = capsys.readouterr()
    assert json.loads(captured.out)["chosen"]["compiler"] == compiler
    assert f"compiler: {compiler}\n" in captured.err and f"* 0: {card}\n" in captured.err


@pytest.mark.parametrize(
    ("machine", "gain"), [(DESKTOP, r"about \d+ to \d+ times as fast"), (SOFTWARE, "no gain")]
)
def test_doctor_gives_the_memory_and_the_speeds(monkeypatch, capsys, machine, gain):
    asked = []

    def figures(subject, count, _, afresh):
        asked.append(afresh)
        return xeon(16) if subject.startswith("XLA") else SPEEDS[machine.kind]

    pretend(monkeypatch, machine)
    monkeypatch.setattr(speeds, "remembered", figures)
    monkeypatch.setattr(doctor, "checks_for", lambda _: {})
    assert main(["doctor", "--json"]) == 0
    captured = capsys.readouterr()
    found = json.loads(captured.out)
    assert asked == [True, True] and 0 < found["memory"]["free"] <= found["memory"]["total"]
    assert found["speeds"]["gpu"]["memory"] == SPEEDS[machine.kind].memory
    for pattern in (r"Memory: .*iB", r"\d GFLOP/s +[\d,]+ GFLOP/s", r"\d GB/s +\d+ GB/s", gain):
        assert re.search(pattern, captured.err)


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["--adapter", "no such GPU"], {}, "No adapter matches 'no such GPU'"),
        ([], {"JAXWGPU_ADAPTER": "99"}, "No adapter matches 99"),
        ([], {"JAXWGPU_MEMORY_LIMIT": "lots"}, "JAXWGPU_MEMORY_LIMIT is 'lots'"),
    ],
)
def test_doctor_reports_a_bad_option(monkeypatch, capsys, arguments, settings, message):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert main(["doctor", "--json", *arguments]) == 1
    found = json.loads(capsys.readouterr().out)
    assert message in found["error"] and found["adapters"]
    assert (found["chosen"], found["checks"], found["passed"]) == (None, [], False)


@pytest.mark.parametrize(
    ("platform", "remedy"), [("win32", "Direct3D"), ("darwin", "macOS"), ("linux", "libvulkan1")]
)
def test_doctor_without_an_adapter(monkeypatch, capsys, platform, remedy):
    monkeypatch.setattr(adapters, "_found", [])
    monkeypatch.setattr(adapters, "sys", type("sys", (), {"platform": platform}))
    assert main(["doctor"]) == 1
    assert remedy in capsys.readouterr().err
    assert main(["doctor", "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert remedy in found["error"] and found["adapters"] == [] and not found["passed"]


@pytest.mark.once
def test_bench_times_us_and_a_peer(capsys):
    assert main([*QUICK, "--peers", "xla-cpu", "--json"]) == 0
    captured = capsys.readouterr()
    results = json.loads(captured.out)
    (copy,) = results["cases"]["ceiling"]
    assert copy["figures"]["jaxwgpu"]["kernel"] > 0 and len(results["cases"]["functions"]) == 3
    for case in results["cases"]["functions"]:
        assert set(case["figures"]["jaxwgpu"]) == {"kernel", "resident", "host"}
        assert case["figures"]["xla-cpu"]["host"] > 0
        assert case["name"] in captured.err and case["name"] in report.tables(results)


@pytest.mark.once
def test_bench_checks_and_times_kernels_of_narrow_dtypes(capsys):
    assert main([*QUICK[:4], "sum all ", "std columns ", "--peers", "--json"]) == 0
    timed = json.loads(capsys.readouterr().out)["cases"]["functions"]
    assert [list(case["figures"]["jaxwgpu"]) for case in timed] == [["kernel"]] * 6


@pytest.mark.once
def test_bench_checks_and_times_fused_functions(capsys):
    only = ["--only", "logsumexp gradient (256 x 3)", "gradient in all", "large gaussian ("]
    assert main(["bench", "--size", "64KiB", *only, "--peers", "xla-cpu", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    *norms, pairs = results["cases"]["functions"]
    assert pairs["figures"]["xla-cpu"]["host"] > 0 and len(norms) == 1
    assert all(case["figures"]["jaxwgpu"]["kernel"] > 0 for case in (*norms, pairs))
    (large,) = results["cases"]["large"]
    assert large["figures"]["jaxwgpu"]["device_bytes"] > 0
    assert "host memory | GPU buffers" in report.tables(results)


@pytest.mark.once
def test_bench_checks_a_program_against_xla_and_counts_what_it_does(capsys):
    only = ["--only", "kernel_product"]
    assert main(["bench", "--size", "1MiB", *only, "--peers", "xla-cpu", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    (case,) = results["cases"]["programs"]
    ours = case["figures"]["jaxwgpu"]
    assert ours["agrees_with"] == ["xla-cpu"] and ours["callbacks"] == 1
    assert (ours["bytes_uploaded"], ours["bytes_downloaded"]) == (700 * 19 * 4, 700 * 16 * 4)
    assert "XLA CPU" in report.tables(results) and "?" not in report.tables(results)
    ours["agrees_with"] = []
    assert "? |" in report.tables(results)


@pytest.mark.once
def test_bench_stops_a_program_that_takes_too_long_and_goes_on(capsys):
    only = ["--only", "programs sinkhorn", "kmeans"]
    assert main(["bench", *only, "--peers", "--peer-seconds", "0.01"]) == 1
    assert "stopped after 0.01 s (programs sinkhorn; programs kmeans)" in capsys.readouterr().out


def test_bench_reports_wrong_answers_and_slow_peers_in_place_of_times(monkeypatch, capsys):
    monkeypatch.setattr(Case, "expected_sample", lambda _: [[-1.0]])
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
