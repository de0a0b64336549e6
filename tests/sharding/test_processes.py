"""JAX fixes its devices when it starts, so all that needs several runs in other processes."""

import re
import sys

import pytest

from tests.support import ROOT, python


@pytest.mark.once
def test_four_devices():
    """Alone: JAX_NUM_CPU_DEVICES=4 pytest tests/sharding/*_on_four_devices.py"""
    result = python(
        *(
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            *map(str, ROOT.glob("tests/*/*_on_four_*.py")),
        ),
        JAX_NUM_CPU_DEVICES="4",
        JAX_PLATFORMS="cpu",
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.once
@pytest.mark.skipif(sys.platform == "win32", reason="jaxlib has no Gloo on Windows")
def test_the_example_spreads_a_job_over_two_processes():
    result = python("examples/two_processes.py", seconds=180)
    assert result.returncode == 0, result.stderr
    reports = re.findall(r"process (\d) matches float64: (\d+) callbacks", result.stdout)
    assert sorted(reports) == [("0", "4"), ("1", "4")]
