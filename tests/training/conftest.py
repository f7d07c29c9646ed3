import pytest

from scc_training.report import reference, table_sizes
from scc_training.runs import trainer


@pytest.fixture
def light_runs(monkeypatch):
    """Fewer evaluations, and reports on fewer dice and table sizes, which no flag sets."""
    monkeypatch.setattr(trainer, "EVALUATIONS", 4)
    monkeypatch.setattr(table_sizes, "SIZES", (2, 3))
    monkeypatch.setattr(reference, "SIMULATED_TURNS", 400)
    monkeypatch.setattr(trainer, "SIMULATED_EPISODES", 200)
