import jax
import pytest

from tests.support import interpret_plans


@pytest.fixture
def ran(monkeypatch):
    """The plans that have run. The interpreter runs them, which spares compiling any WGSL."""
    return interpret_plans(monkeypatch)


@pytest.fixture(autouse=True)
def quick_xla():
    """Most of these tests' time would go to optimising references that run once."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)
