"""The demo, the notebooks, and every example in the README, the docs and the docstrings."""

import doctest
import json
import re

import jax
import jax.numpy as jnp
import pytest

import jaxwgpu as jw
from tests.support import ROOT, python

# tests/sharding runs the page that needs four devices.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs" / "devices.md"})]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.slow
def test_the_demo_is_as_accurate_as_plain_jax():
    result = python("examples/digits.py")
    assert result.returncode == 0, result.stderr
    ours, plain = map(float, re.findall(r"([\d.]+)%", result.stdout))
    assert ours == plain > 95
    assert int(re.search(r"dispatches: (\d+)", result.stdout)[1]) > 1000
    assert "from 151 calls" in result.stdout  # A product in XLA would split a step in two.


@pytest.mark.slow
def test_distilgpt2_writes_the_same_words_as_under_jit():
    pytest.importorskip("huggingface_hub")
    result = python("examples/generate_text.py", "--tokens=4")
    assert result.returncode == 0, result.stderr
    ours, plain = re.findall(r"ms a token: '(.*)'", result.stdout)
    assert ours == plain == "The history of computing begins with the introduction of"


@pytest.mark.slow
def test_resnet_18_sees_the_same_as_under_jit():
    import sklearn.datasets

    pytest.importorskip("huggingface_hub")
    result = python(
        "examples/classify_photographs.py", sklearn.datasets.load_sample_images().filenames[0]
    )
    assert result.returncode == 0, result.stderr
    ours, plain = map(float, re.findall(r"china.jpg: bell cote.* ([\d.]+)%", result.stdout))
    assert abs(ours - plain) < 0.015 and ours > 50


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
@pytest.mark.slow
def test_notebook_runs_and_plots(path, as_for_a_user):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbclient.execute(nbformat.read(path, as_version=4), path.parent, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_notebook_is_saved_with_its_outputs(path):
    cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not any(own["output_type"] == "error" or own.get("name") == "stderr" for own in outputs)


@pytest.fixture
def as_for_a_user(monkeypatch):
    monkeypatch.delenv("JAXWGPU_FALLBACK")


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_page_prints_what_its_comments_say(page, capsys, as_for_a_user):
    check_page(page, capsys)


def check_page(page, capsys):
    code = "\n".join(examples(page))
    try:
        exec(code, {})
    finally:
        jw.configure(offload=None)
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)


def test_docstring_examples(as_for_a_user):
    runner, names = doctest.DocTestRunner(), {"jax": jax, "jnp": jnp, "jw": jw}
    for name in jw.__all__:
        for example in doctest.DocTestFinder().find(getattr(jw, name), name, globs=dict(names)):
            runner.run(example)
    assert runner.failures == 0 < runner.tries


def test_the_api_page_covers_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in jw.__all__ if not re.search(rf"`(jw\.)?{name}\b", page)] == []
