import pytest

from tests.support import interpret_plans


@pytest.fixture
def interpreted(monkeypatch):
    """For tests of how calls are cut up, NumPy interprets the kernels."""
    return interpret_plans(monkeypatch)
