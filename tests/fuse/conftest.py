import pytest

from tests.support import interpret_plans


@pytest.fixture
def ran(monkeypatch):
    """The plans that have run. The interpreter runs them, which spares compiling any WGSL."""
    return interpret_plans(monkeypatch)
