import importlib.util
import itertools
import json
import math
import sys

import jax
import numpy as np
import pytest

from jaxwgpu.tools.bench import alone, data, offload, report, summary, timing, whole, worker
from jaxwgpu.tools.bench.cases import cases
from jaxwgpu.tools.bench.fused import keops_cases, large_cases
from jaxwgpu.tools.bench.measure import adopted
from jaxwgpu.tools.bench.products import product_cases
from jaxwgpu.tools.bench.shapes import sweep_cases
from jaxwgpu.tools.bench.sizes import size_cases, streamed_cases
from jaxwgpu.tools.cli import main

GIB = 2**30


@pytest.fixture(autouse=True)
def cold(monkeypatch):
    monkeypatch.setattr(timing, "CLOCK_SECONDS", 0)


def test_the_cases_have_the_promised_sizes():
    sweep = sweep_cases(GIB)
    assert len({case.name for case in sweep}) == len(sweep) > 80
    for case in sweep:
        assert 1 <= math.prod(case.shapes[0]) * np.dtype(case.dtype).itemsize / (GIB / 4) < 1.02
    sizes = sorted({4 * math.prod(case.shapes[0]) for case in size_cases(GIB)})
    assert sizes == [4**k for k in range(5, 17)]
    assert sum(case.suits("tinygrad") for case in cases(GIB)) >= 10


def test_xla_adopts_the_data_without_a_copy():
    x = data.array((100, 7), "float32", 0)
    assert adopted(x).unsafe_buffer_pointer() == x.ctypes.data


@pytest.mark.parametrize(
    "name",
    [
        "max gradient (N, 1000003) over 1",
        "softmax gradient (N, 262144) over 1",
        "var gradient (N, 224, 224, 3) over 0,1,2",
        "logsumexp (33, N, 127) over 0,2",
        "add (N, 1025) + (N, 1)",
    ],
)
def test_the_sweep_tells_right_from_wrong_on_data_that_repeat(monkeypatch, name):

    monkeypatch.setattr(data, "PERIOD", 1009)
    monkeypatch.setattr(data, "period", data.period.__wrapped__)
    monkeypatch.setattr(data, "_made", {})
    (case,) = (case for case in sweep_cases(2**20) if case.name == f"sweep {name}")
    (y,) = map(np.asarray, jax.tree.leaves(jax.jit(case.in_jax())(*case.inputs())))
    assert case.is_right(case.sample([y]), case.expected_sample())
    assert not case.is_right(case.sample([y * 1.01]), case.expected_sample())


@pytest.mark.once
def test_products_pairs_and_attention_have_the_promised_sizes():
    square, *awkward = product_cases(GIB)
    assert square.facts["flops"] == 2 * 4096**3 and len(awkward) >= 30
    for nbytes in (GIB, GIB // 4, GIB // 128):
        assert max(4 * math.prod(s) for c in product_cases(nbytes) for s in c.shapes) <= 2 * nbytes
    assert [case.shapes[0] for case in keops_cases(GIB)] == [(131072, 3)] * 5 + [(32768, 64)] * 5
    assert large_cases(GIB)[-1].shapes == ((4, 131072, 64),) * 3


@pytest.mark.once
@pytest.mark.parametrize(
    "case",
    [*product_cases(2**20)[3::4], keops_cases(2**14)[4], large_cases(2**18)[-1]],
    ids=lambda case: case.op,
)
def test_products_argmin_and_attention_tell_right_from_wrong(case):
    results = list(map(np.asarray, jax.tree.leaves(jax.jit(case.in_jax())(*case.inputs()))))
    assert case.is_right(case.sample(results), case.expected_sample())
    results[-1] = results[-1] * 1.01
    assert not case.is_right(case.sample(results), case.expected_sample())


@pytest.mark.once
@pytest.mark.parametrize(
    ("nbytes", "spare", "is_full"), [(GIB, 100, True), (GIB, 8, False), (2**23, 100, False)]
)
def test_programs_shrink_to_fit_the_machine(monkeypatch, nbytes, spare, is_full):
    monkeypatch.setattr(whole, "spare_memory", lambda: spare * GIB)
    assert {case.is_full for case in whole.program_cases(nbytes)} == {is_full}


@pytest.mark.once
@pytest.mark.parametrize(
    ("answers", "verdicts"),
    [
        ({"jaxwgpu": 1, "keops": 1}, [["keops"], ["jaxwgpu"]]),
        ({"jaxwgpu": 1, "keops": 2}, [[], []]),
        ({"jaxwgpu": -math.inf, "xla-cpu": -math.inf}, [["xla-cpu"], ["jaxwgpu"]]),
        ({"jaxwgpu": 1, "xla-cpu": 1}, [["xla-cpu"], ["jaxwgpu"]]),
        ({"jaxwgpu": 1.01, "xla-cpu": 1, "keops": 1}, ["wrong answer", ["keops"], ["xla-cpu"]]),
        ({"jaxwgpu": math.nan, "xla-cuda": 1}, ["wrong answer", []]),
        ({"jaxwgpu": 1, "xla-cpu": 2, "xla-cuda": 1}, [["xla-cuda"], [], ["jaxwgpu"]]),
    ],
)
def test_a_program_is_right_only_if_it_agrees_with_xla(answers, verdicts):
    found = {name: {"sample": [[1e3, 1, x]], "program": 1} for name, x in answers.items()}
    checked = whole.cross_checked(found).values()
    assert [own.get("error") or own["agrees_with"] for own in checked] == verdicts
    assert all(("program" in own) != ("error" in own) for own in checked)


@pytest.mark.once
def test_the_square_product_is_shown_but_left_out_of_the_mean(capsys):
    only = ["products square", "products dot", "products vector-matrix", "keops argmin (256 x 3)"]
    assert main(["bench", "--size", "4KiB", "--only", *only, "--peers", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    for case, seconds in zip(results["product_cases"], (9, 1, 4), strict=True):
        case["flops"] = 36e12
        case["seconds"] = {"jaxwgpu": {"kernel": seconds}, "torch": {"kernel": 1}}
    (pairs,) = results["keops_cases"]
    assert set(pairs["seconds"]["jaxwgpu"]) == {"kernel", "resident"}
    pairs["seconds"]["keops"] = {"kernel": 2 * pairs["seconds"]["jaxwgpu"]["kernel"]}
    summary.summarise(results)
    text = " ".join(report.tables(results).split())
    assert "| TFLOP/s | PyTorch CUDA | ratio |" in text and "| 4 | 1000 | 9.00 |" in text
    assert "2 of 2 cases: geometric mean 2.00, worst 4.00 (products dot" in text
    assert "worst 0.50 (keops argmin" in text


def test_a_streamed_answer_depends_on_every_chunk():
    case = streamed_cases(2**16)[1]
    (x,) = case.inputs()
    assert case.is_right([[x.var(dtype=np.float64)]], case.expected_sample())
    assert not case.is_right([[x[:-4].var(dtype=np.float64)]], case.expected_sample())


def test_a_case_too_large_for_the_machine_is_skipped(monkeypatch):
    monkeypatch.setattr(alone, "_free_bytes", lambda: 8 * GIB)
    assert "needs 21 GiB" in alone.time_alone(streamed_cases(GIB)[1], 0)["skipped"]


def test_queued_calls_are_timed_without_their_latency(monkeypatch):
    now = [0.0]

    def run(times):
        now[0] += 5e-3 + times * 1e-4

    monkeypatch.setattr(timing, "time", type("time", (), {"perf_counter": lambda: now[0]}))
    assert timing.queued_seconds(run) == pytest.approx(1e-4)


@pytest.mark.parametrize(
    ("mishap", "error"), [("time.sleep(60)", "stalled for 0.5 s"), ("sys.exit('lost')", "lost")]
)
def test_a_peer_that_stalls_or_crashes_loses_one_case(monkeypatch, tmp_path, mishap, error):
    (tmp_path / "fake_peer.py").write_text(
        "import json, pickle, sys, time\n"
        "for position, name in enumerate(pickle.load(sys.stdin.buffer)[0]):\n"
        "    print(json.dumps(dict(position=position, figures=None)), flush=True)\n"
        f"    if name == 'b': {mishap}\n"
        "    print(json.dumps(dict(position=position, figures=dict(host=1))), flush=True)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(worker, "__name__", "fake_peer")
    monkeypatch.setattr(worker, "STALL_SECONDS", 0.5)
    with worker.started("xla-cpu") as peer:
        timed = dict(worker.time_peer(peer, "abc", 1, 60))
    assert timed == {"a": {"host": 1}, "b": {"error": error}, "c": {"host": 1}}


def test_both_sweeps_are_saved_summarised_and_drawn(tmp_path, capsys):
    saved = tmp_path / "bench.json"
    only = ["sweep var gradient (N, 3)", "sweep sum (N, 3)", "KiB sum of"]
    assert main(["bench", "--size", "4KiB", "--only", *only, "--peers", "--json", str(saved)]) == 0
    results = json.loads(saved.read_text())
    for case, ratio in zip(results["sweep_cases"], (2, 1 / 8), strict=True):
        seconds = case["seconds"]["jaxwgpu"]["kernel"] / ratio
        case["seconds"] |= {"torch": {"kernel": seconds}, "xla-cuda": {"kernel": 2 * seconds}}
    for case, seconds in zip(results["size_cases"], (9, 1, 3), strict=True):
        case["seconds"] = {"jaxwgpu": {"resident": 2, "host": 4}, "xla-cpu": {"host": seconds}}
    summary.summarise(results)
    assert results["overtakes"] == {"sum": {"host": None, "resident": 16384}}
    assert "mean 0.50, worst 2.00 (sweep var gradient (N, 3) over 1)" in report.tables(results)

    saved.write_text(json.dumps(results))
    capsys.readouterr()
    has_matplotlib = importlib.util.find_spec("matplotlib")
    plots = ["--plots", str(tmp_path / "plots")] if has_matplotlib else []
    assert main(["bench", "--from", str(saved), *plots]) == 0
    assert capsys.readouterr().out == report.tables(results) + "\n"
    assert len(list(tmp_path.glob("plots/*.svg"))) == len(plots)


def test_plots_without_matplotlib_are_refused_at_once(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(["bench", "--plots", str(tmp_path)]) == 1
    assert capsys.readouterr().err.startswith("error: --plots needs matplotlib")


@pytest.mark.once
def test_the_choices_are_timed_summarised_and_drawn(tmp_path, capsys):
    only = ["--only", "offload small_likelihood", "--peers", "--plots", str(tmp_path)]
    assert main(["bench", "--size", "4KiB", *only, "--json", str(tmp_path / "saved")]) == 0
    assert "The default's choices" in capsys.readouterr().out
    for point in json.loads((tmp_path / "saved").read_text())["choices"]:
        assert point["callbacks"]["always put"] == 1 and point["callbacks"]["auto put"] == 0
    assert (tmp_path / "offload.svg").exists()


def test_each_way_follows_every_other_as_often():
    order = [way for turn in range(4) for way in offload.in_turn("abcde", turn)]
    pairs = itertools.pairwise([*order, order[0]])
    assert sorted(pairs) == list(itertools.permutations("abcde", 2))
