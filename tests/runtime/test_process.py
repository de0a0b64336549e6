"""What only a fresh process shows: importing, debug output and exit."""

import pytest

from tests.support import python

CALL = "import jaxwgpu as jw, numpy as np; print(jw.sum(np.ones(8, 'f4')))"


def test_importing_opens_nothing_and_prints_nothing():
    script = """
        import sys, threading, jaxwgpu
        assert "wgpu.backends.wgpu_native" not in sys.modules and threading.active_count() == 1
    """
    result = python("-c", script)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("backend", ["wgpu", "xla"])
def test_the_gpu_is_opened_while_a_slow_function_is_traced(backend):
    script = """
        import os, threading, time, numpy as np, jaxwgpu as jw
        from jaxwgpu.runtime.device import _devices

        def slow(x):
            deadline = time.monotonic() + (60 if os.environ["JAXWGPU_BACKEND"] == "wgpu" else 0.5)
            while not _devices and time.monotonic() < deadline:
                time.sleep(0.01)
            print(len(_devices))
            return (x * x).sum()

        print(jw.fuse(slow)(np.ones(8, "f4")))
        assert not any(isinstance(x, threading.Timer) for x in threading.enumerate())
    """
    result = python("-c", script, JAXWGPU_BACKEND=backend)
    assert result.returncode == 0
    assert result.stdout.split()[-2:] == [str(int(backend == "wgpu")), "8.0"]


@pytest.mark.parametrize("level", [0, 1, 2, 3])
@pytest.mark.once
def test_debug_levels(level):
    result = python("-c", CALL, JAXWGPU_DEBUG=str(level))
    assert result.stdout == "8.0\n"
    printed = [text in result.stderr for text in ("ms, kernels", "kernel rows(", "@compute")]
    assert printed == [level >= 1, level >= 2, level >= 3]
