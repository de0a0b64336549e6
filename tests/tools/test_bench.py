import importlib.util
import itertools
import json
import math
import sys
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.tools.bench import command, data, libraries, report, timing, trials, worker
from jaxwgpu.tools.bench.case import judged
from jaxwgpu.tools.bench.catalogue import Size, catalogue
from jaxwgpu.tools.bench.reductions import streamed_case
from jaxwgpu.tools.cli import main

GIB = 2**30


def cases(kind, nbytes=GIB):
    return catalogue(Size(nbytes, is_full=False))[kind]


def is_right(case, results):
    return case.is_right(case.sample(results), case.expected_sample())


def results_in_xla(case):
    return list(map(np.asarray, jax.tree.leaves(jax.jit(case.function)(*case.inputs()))))


def test_the_cases_have_the_promised_sizes():
    sweep = cases("sweep")
    assert len({case.name for case in sweep}) == len(sweep) > 80
    for case in sweep:
        assert 1 <= math.prod(case.shapes[0]) * np.dtype(case.dtype).itemsize / (GIB / 4) < 1.02
    sizes = sorted({4 * math.prod(case.shapes[0]) for case in cases("sizes")})
    assert sizes == [4**k for k in range(5, 17)]
    assert sum("tinygrad" in case.peers for case in cases("functions")) >= 10


def test_xla_adopts_the_data_without_a_copy():
    (x,) = data.arrays(((100, 7),))
    assert libraries.adopted(x).unsafe_buffer_pointer() == x.ctypes.data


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
def test_the_sweep_tells_right_from_wrong(name):
    (case,) = (case for case in cases("sweep", 2**20) if case.name == f"sweep {name}")
    (y,) = results_in_xla(case)
    assert is_right(case, [y]) and not is_right(case, [y * 1.01])
    assert not is_right(case, [np.roll(y, y.size // 3)])


@pytest.mark.parametrize("drift", [0, 0.25])
def test_the_statistics_of_data_that_repeat(drift):
    values = data.period("float32", 0)[:1009].astype(np.float64)
    x, found = (make(values, (70, 100), drift) for make in (data.repeated, data.statistics))
    for op in ("sum", "mean", "var", "std"):
        assert found[op] == pytest.approx(getattr(x, op)())


@pytest.mark.once
def test_products_pairs_and_attention_have_the_promised_sizes():
    square, *awkward = cases("products")
    assert square.flops == 2 * 4096**3 and len(awkward) >= 30
    for nbytes in (GIB, GIB // 4, GIB // 128):
        assert max(math.prod(s) for c in cases("products", nbytes) for s in c.shapes) <= nbytes / 2
    assert [case.shapes[0] for case in cases("keops")] == [(131072, 3)] * 5 + [(32768, 64)] * 5
    assert [x.shape for x in cases("large", 2**22)[-1].inputs()] == [(4, 512, 64)] * 3
    assert cases("large")[-1].name.endswith("(4 x 131,072 x 64)")


@pytest.mark.once
@pytest.mark.parametrize(
    "case",
    [*cases("products", 2**20)[3::4], cases("keops", 2**14)[4], cases("large", 2**18)[-1]],
    ids=lambda case: case.op,
)
def test_products_argmin_and_attention_tell_right_from_wrong(case):
    *others, last = results_in_xla(case)
    assert is_right(case, [*others, last]) and not is_right(case, [*others, last * 1.01])


@pytest.mark.once
@pytest.mark.parametrize(
    ("nbytes", "spare", "is_full"), [(GIB, 100, True), (GIB, 8, False), (2**23, 100, False)]
)
def test_programs_shrink_to_fit_the_machine(monkeypatch, nbytes, spare, is_full):
    monkeypatch.setattr(command, "spare_memory", lambda: spare * GIB)
    device = SimpleNamespace(target=SimpleNamespace(binding_bytes=GIB))
    assert command._size(device, nbytes) == (nbytes, is_full)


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
    found = {name: {"sample": [[1e3, 1, x]], "resident": 1} for name, x in answers.items()}
    checked = judged(cases("programs")[0], found, None).values()
    assert [figures.get("error") or figures["agrees_with"] for figures in checked] == verdicts
    assert all(("resident" in figures) != ("error" in figures) for figures in checked)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The file of a run that times a few cases of most kinds."""
    path = tmp_path_factory.mktemp("bench") / "bench.json"
    only = ["products square", "products dot", "products vector-matrix", "keops argmin (256 x 3)"]
    only += ["sweep var gradient (N, 3)", "sweep sum (N, 3)", "KiB sum of"]
    only += ["offload small_likelihood"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")  # As in this process.
        assert main(["bench", "--size=4KiB", "--only", *only, "--peers", f"--json={path}"]) == 0
    return path


@pytest.mark.once
def test_the_square_product_is_shown_but_left_out_of_the_mean(saved):
    results = json.loads(saved.read_text())
    for row, seconds in zip(results["cases"]["products"], (9, 1, 4), strict=True):
        row["flops"] = 36e12
        row["figures"] = {"jaxwgpu": {"kernel": seconds}, "torch": {"kernel": 1}}
    (pairs,) = (row["figures"] for row in results["cases"]["keops"])
    assert set(pairs["jaxwgpu"]) == {"kernel", "resident"}
    pairs["keops"] = {"kernel": 2 * pairs["jaxwgpu"]["kernel"]}
    text = " ".join(report.tables(results).split())
    assert "| PyTorch CUDA | ratio | of ceiling | TFLOP/s |" in text
    assert "| 9000 | 1000 | 9.00 | 0% | 4 |" in text
    assert (
        "2 cases that ran on the GPU: geometric mean 2.00, median 2.50, worst 4.00 (products dot"
        in text
    )
    assert "worst 0.500 (keops argmin" in text


def test_a_streamed_answer_depends_on_every_chunk():
    case = streamed_case(2**16, 20)
    (x,) = case.inputs()
    assert is_right(case, [x.var(dtype=np.float64)])
    assert not is_right(case, [x[:-4].var(dtype=np.float64)])


def test_a_case_too_large_for_the_machine_is_skipped(monkeypatch):
    monkeypatch.setattr(trials, "free_bytes", lambda: 8 * GIB)
    (figures,) = trials.FirstCall("jaxwgpu", streamed_case(GIB, 20)).figures()
    assert "needs 21 GiB" in figures["skipped"]


def test_the_gpu_is_kept_busy_by_one_call_of_many_kernels():
    x = jw.put(np.ones(2**16, np.float32))
    with jw.profile() as counted:
        assert libraries.busy_work(x) == 0
    assert (counted.callbacks, counted.bytes_downloaded) == (1, 4) and counted.dispatches > 50


def test_the_gpu_is_warmed_for_as_long_as_it_idled_and_a_second_at_most(monkeypatch):
    now = [0.0]

    def work(_):
        now[0] += 1 / 64

    monkeypatch.setattr(timing, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    warm = timing.warmer(work)
    for idle, expected in [(0, 1), (0.25, 0.25), (0, 0), (60, 1)]:
        started = now[0] = now[0] + idle
        warm(None)
        assert now[0] - started == expected + 1 / 64


def test_queued_calls_are_timed_without_their_latency(monkeypatch):
    now = [0.0]

    def run(times):
        now[0] += 5e-3 + times * 1e-4

    monkeypatch.setattr(timing, "time", type("time", (), {"perf_counter": lambda: now[0]}))
    assert timing.queued_seconds(run) == pytest.approx(1e-4)


@pytest.mark.parametrize(
    ("mishap", "error"), [("time.sleep(60)", "stalled for 0.5 s"), ("sys.exit()", "it crashed")]
)
def test_a_peer_that_stalls_or_crashes_loses_one_case(monkeypatch, tmp_path, mishap, error):
    (tmp_path / "fake_peer.py").write_text(
        "import sys, time\n"
        "def serve(job, pipe):\n"
        "    pipe.send((None, None))\n"
        "    pipe.recv()\n"
        "    for name in job.names:\n"
        "        pipe.send((name, None))\n"
        f"        if name == 'b': {mishap}\n"
        "        pipe.send((name, dict(host=1)))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "fake_peer", raising=False)
    monkeypatch.setattr(worker, "_serve", importlib.import_module("fake_peer").serve)
    # A real `Job` would make each process import JAX.
    limits = dict(seconds=60, stall_seconds=0.5)
    job = SimpleNamespace(library="xla-cpu", names=list("abc"), adapter=0, **limits)
    timed = {name: figures for _, name, figures in worker.run_in_turns([job])}
    assert timed == {"a": {"host": 1}, "b": {"error": error}, "c": {"host": 1}}


@pytest.mark.once
def test_the_sweeps_are_saved_summarised_and_drawn(saved, tmp_path, capsys):
    results = json.loads(saved.read_text())
    for row, ratio in zip(results["cases"]["sweep"], (2, 1 / 8), strict=True):
        seconds = row["figures"]["jaxwgpu"]["kernel"] / ratio
        row["figures"] |= {"torch": {"kernel": seconds}, "xla-cuda": {"kernel": 2 * seconds}}
    assert len(results["cases"]["sizes"]) == 3 and results["cases"]["offload"]
    for row in results["cases"]["offload"]:
        callbacks = row["figures"]["jaxwgpu"]["callbacks"]
        assert callbacks["always put"] == 1 and callbacks["auto put"] == 0
    text = report.tables(results)
    assert "mean 0.500, median 1.06, worst 2.00 (sweep var gradient (N, 3) over 1)" in text
    assert "The default's choices" in text

    (tmp_path / "changed.json").write_text(json.dumps(results))
    has_matplotlib = importlib.util.find_spec("matplotlib")
    plots = ["--plots", str(tmp_path / "plots")] if has_matplotlib else []
    assert main(["bench", "--from", str(tmp_path / "changed.json"), *plots]) == 0
    assert capsys.readouterr().out == text + "\n"
    drawn = {path.stem for path in tmp_path.glob("plots/*.svg")}
    assert drawn == ({"offload", "shapes", "sizes"} if has_matplotlib else set())


def test_plots_without_matplotlib_are_refused_at_once(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(["bench", "--plots", str(tmp_path)]) == 1
    assert capsys.readouterr().err.startswith("error: --plots needs matplotlib")


def test_each_way_follows_every_other_as_often():
    order = [way for turn in range(4) for way in trials.in_turn("abcde", turn)]
    pairs = itertools.pairwise([*order, order[0]])
    assert sorted(pairs) == list(itertools.permutations("abcde", 2))
