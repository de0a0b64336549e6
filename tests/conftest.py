import gc
import importlib
import os
import signal

import jax
import platformdirs
import pytest
from hypothesis import HealthCheck, settings

# A test must never pass because XLA stood in for a kernel.
os.environ["JAXWGPU_FALLBACK"] = "error"
# Most of the tests' time goes to Mesa's software adapters compiling kernels that run once.
os.environ.setdefault("LP_NATIVE_VECTOR_WIDTH", "128")
os.environ.setdefault("GALLIVM_PERF", "nopt")
# Much of the rest would go to optimising references, and to compiling modules in new processes.
jax.config.update("jax_disable_most_optimizations", True)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# JAX's caches grow through a run, and each full collection walks them all.
gc.set_threshold(10_000, 20, 100)
if "JAX_PLATFORMS" not in os.environ:
    os.environ["JAX_PLATFORMS"] = "cpu"
    jax.config.update("jax_platforms", "cpu")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# These run no kernel, so a second adapter would show nothing new.
_WITHOUT_A_DEVICE = (
    "tests/fuse/test_pairs.py",
    "tests/ir/",
    "tests/schedule/",
    "tests/test_golden.py",
    "tests/tools/test_selftest.py",
)


def pytest_itemcollected(item):
    if item.nodeid.startswith(_WITHOUT_A_DEVICE):
        item.add_marker(pytest.mark.once)


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite tests/golden")


@pytest.fixture(scope="session", autouse=True)
def hears_ctrl_c():
    """A shell starts a background job with Ctrl-C ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def measures_nothing(tmp_path_factory):
    """Speeds are made up, so that no count depends on them. A new process measures its own."""
    from jaxwgpu.frontend.offload import speeds
    from tests.support import SPEEDS, xeon

    def figures(subject, *_, afresh):
        if subject.startswith("XLA"):
            return xeon(speeds.Host.current().cores)
        return SPEEDS["software" if "(software" in subject else "discrete"]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(speeds, "remembered", figures)
        patch.setenv("MESA_SHADER_CACHE_DIR", str(platformdirs.user_cache_path()))
        for name in ("XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(name, str(tmp_path_factory.getbasetemp()))
        yield


@pytest.fixture(autouse=True)
def fuses_afresh():
    """A test's plans may be for a made-up device, so no later test may find them."""
    yield
    importlib.import_module("jaxwgpu.functions.fuse")._known.clear()
