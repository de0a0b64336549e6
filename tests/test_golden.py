"""The plans and WGSL of typical calls, so that a refactor shows as an empty diff.

After a deliberate change, run `python dev.py test tests/test_golden.py --update-golden`.
"""

import hashlib

import pytest

from tests.support import ROOT
from tests.typical_calls import CALLS, compiled, listing

KEPT_IN_FULL = ["add", "sum_rows", "layer_norm", "sort", "loop"]


def assert_unchanged(request, name, text):
    path = ROOT / "tests" / "golden" / name
    if request.config.getoption("--update-golden"):
        path.write_text(text, newline="\n")
    assert text == path.read_text()


def outline(name):
    """A call's kernels and tilings, under a digest of its whole listing."""
    lines = compiled(name)[0].splitlines()
    headings = [line for line in lines if line.split()[:1] in (["kernel"], ["tiling"])]
    digest = hashlib.sha256(listing(name).encode()).hexdigest()[:12]
    return "\n".join([f"# {name} {digest}", *headings, ""])


def test_the_outline_of_every_call(request):
    assert_unchanged(request, "outlines.txt", "\n".join(map(outline, CALLS)))


@pytest.mark.parametrize("name", KEPT_IN_FULL)
def test_a_listing(request, name):
    assert_unchanged(request, f"{name}.wgsl", listing(name))
