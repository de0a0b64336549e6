import itertools
import json
import sys
from dataclasses import replace

import jax
import numpy as np
import pytest

from jaxwgpu.tools.bench import report, steps
from jaxwgpu.tools.bench.case import judged
from jaxwgpu.tools.cli import main
from tests.support import counted, device, python

pytestmark = pytest.mark.once
CASES = {case.op: case for kind in steps.KINDS for case in steps.application_cases(kind, False)}


def sample(case, spoil=lambda state, new, result: (new, result)):
    """What XLA's first steps give, if `spoil` changes what each returns."""
    step, *arguments = case.function()

    def spoilt(state, *others):
        return spoil(state, *step(state, *others))

    trial = steps.Steps("xla-cpu", replace(case, function=lambda: (spoilt, *arguments)))
    trial.prepare()
    return next(trial.figures())


def verdict(case, ours, theirs):
    figures = judged(case, {"jaxwgpu": ours, "xla-cpu": theirs}, None)["jaxwgpu"]
    return figures.get("error") or figures["agrees_with"]


def bench(capsys, *only):
    assert main(["bench", "--size=1MiB", "--only", *only, "--peers", "xla-cpu", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_every_application_has_a_case():
    from jaxwgpu.tools.bench import long_steps  # noqa: F401
    from jaxwgpu.tools.bench.applications import APPLICATIONS

    assert list(CASES) == list(APPLICATIONS)


def test_an_application_is_checked_timed_and_counted(capsys):
    results = bench(capsys, "deconvolution")
    (row,) = results["cases"]["applications"]
    ours = row["figures"]["jaxwgpu"]
    assert ours["agrees_with"] == ["xla-cpu"] and ours["dispatches"] > 0
    assert ours["device_bytes"] >= 40 * 40 * 4 and ours["bytes_downloaded"] >= 4
    ours["step"] = 1
    row["figures"] |= {"xla-cpu": {"step": 4}, "xla-cuda": {"step": 0.5}}
    text = " ".join(report.tables(results).split())
    assert "| 1000 | 4000 | 500 | 2.00 | 0.25 |" in text
    assert "| first call | callbacks | dispatches | up | down | GPU buffers |" in text


def test_steps_that_are_planned_again_do_not_set_the_figure(monkeypatch):
    times = itertools.chain([2.4, 1.9], itertools.repeat(0.3))
    monkeypatch.setattr(steps, "seconds_of", lambda _: next(times))
    trial = steps.Steps("jaxwgpu", CASES["deconvolution"])
    monkeypatch.setattr(trial, "configure", lambda: None)
    monkeypatch.setenv("JAXWGPU_ADAPTER", str(device().adapter.index))
    trial.prepare()
    assert next(x["step"] for x in trial.figures() if "step" in x) == 0.3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["text_generation", "physics_informed"])
def test_tokens_and_training_agree_with_xla(capsys, name):
    (row,) = bench(capsys, name)["cases"]["applications"]
    assert row["figures"]["jaxwgpu"]["agrees_with"] == ["xla-cpu"]


@pytest.mark.slow
@pytest.mark.parametrize("name", steps.LONG_STEPS)
def test_a_long_step_is_one_callback_and_agrees_with_xla(name):
    case = CASES[name]
    ours = steps.Steps("jaxwgpu", case)
    ours.prepare()
    assert verdict(case, ours._first_steps(), sample(case)) == ["xla-cpu"]
    assert counted(ours.step)[1].callbacks == 1


def test_the_check_sees_one_wrong_token_row_or_weight():
    def make():
        def step(state, *_):
            cache, weights, at = state
            weights = {name: x + 1e-4 for name, x in weights.items()}
            return (cache.at[at].set(1), weights, at + 1), 50_000 + at

        weights = {"large": np.ones(10**5, "f4"), "small": np.ones(50, "f4")}
        return step, (np.zeros((10**4, 8), "f4"), weights, np.int32(77)), None, None

    case = replace(CASES["resnet_training"], function=make)  # Its tolerance is the loosest.
    right = sample(case)
    assert verdict(case, sample(case), right) == ["xla-cpu"]
    for spoil in [
        lambda old, new, token: (new, token + 1),
        lambda old, new, token: ((new[0].at[78].set(0), *new[1:]), token),
        lambda old, new, token: ((new[0].at[5, 5].set(np.nan), *new[1:]), token),
        lambda old, new, token: ((new[0], new[1] | {"small": old[1]["small"]}, new[2]), token),
    ]:
        assert verdict(case, sample(case, spoil), right) == "wrong answer"


def test_the_check_allows_rounding_and_sees_a_complex_state():
    case = CASES["turbulence"]
    right = sample(case)
    rounded = sample(
        case, lambda _, new, result: (jax.numpy.fft.ifft(jax.numpy.fft.fft(new)), result)
    )
    assert rounded != right and verdict(case, rounded, right) == ["xla-cpu"]
    stuck = sample(case, lambda old, new, result: (new.real + 1j * old.imag, result))
    assert (
        verdict(case, {"sample": [right["sample"][0], stuck["sample"][1]]}, right) == "wrong answer"
    )


@pytest.mark.parametrize("package", ["flax.linen", "optax"])
def test_applications_are_skipped_without_flax_or_optax(monkeypatch, package):
    monkeypatch.delitem(sys.modules, "jaxwgpu.tools.bench.applications", raising=False)
    monkeypatch.setitem(sys.modules, package, None)
    trial = steps.Steps("jaxwgpu", CASES["wave_equation"])
    trial.prepare()
    (figures,) = trial.figures()
    assert package in figures["skipped"] and "pip install 'jaxwgpu[bench]'" in figures["skipped"]


def test_listing_the_cases_imports_neither_flax_nor_optax():
    code = (
        "import sys, jaxwgpu.tools.cli\n"
        "from jaxwgpu.tools.bench.catalogue import Size, catalogue\n"
        "assert catalogue(Size(2**20, False))['applications']\n"
        "print({'flax', 'optax'} & set(sys.modules))"
    )
    assert python("-c", code).stdout.strip() == "set()"
