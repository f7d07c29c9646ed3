import gc
import os
from typing import NamedTuple

import gymnasium
import pytest
from hypothesis import settings

import scc_env  # noqa: F401 (registers the ids)

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "dummy"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """By now torch and its like are imported. Collecting garbage need not go through them again."""
    gc.freeze()
    gc.set_threshold(50_000)


IDS = {
    "pot": "ShipCaptainCrew-v0",
    "solo": "ShipCaptainCrewSolo-v0",
    "match": "ShipCaptainCrewMatch-v0",
    "race": "ShipCaptainCrewRace-v0",
    "night": "ShipCaptainCrewNight-v0",
}


@pytest.fixture(scope="session")
def make():
    return lambda game="pot", **settings: gymnasium.make(IDS[game], **settings)


@pytest.fixture(scope="session")
def make_vec():
    return lambda count, game="pot", **settings: gymnasium.make_vec(IDS[game], count, **settings)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    def refused(self, *words):
        """Exit code 2, and one line that has all these words."""
        assert self.code == 2, self
        assert len(self.err.splitlines()) == 1, self.err
        return all(word in self.err for word in words) or pytest.fail(self.err)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run a command's main() in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(main, *words):
        return Outcome(main([str(word) for word in words]), *capsys.readouterr())

    return run


@pytest.fixture
def unpaced_window(monkeypatch):
    """Gymnasium's checker tries the `human` mode, whose window waits between frames."""
    monkeypatch.setattr("scc_env.render.FPS", 1000)


@pytest.fixture
def light_runs(monkeypatch):
    """Fewer evaluations, and reports on fewer dice and table sizes, which no flag sets."""
    monkeypatch.setattr("scc_training.runs.trainer.EVALUATIONS", 4)
    monkeypatch.setattr("scc_training.runs.trainer.SIMULATED_EPISODES", 200)
    monkeypatch.setattr("scc_training.report.table_sizes.SIZES", (2, 3))
    monkeypatch.setattr("scc_training.report.reference.SIMULATED_TURNS", 400)
