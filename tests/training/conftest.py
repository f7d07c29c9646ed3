import pytest

from scc_training.report import reference, table_sizes
from scc_training.runs import training


@pytest.fixture
def light_runs(monkeypatch):
    """Fewer gradings, and reports on fewer dice and table sizes: scc-train has no flags for it."""
    monkeypatch.setattr(training, "GRADINGS", 4)
    monkeypatch.setattr(table_sizes, "SIZES", (2, 3))
    monkeypatch.setattr(reference, "SIMULATED_TURNS", 400)
    monkeypatch.setattr(training, "SIMULATED_EPISODES", 200)
