"""What a run sets out to do, and its record on disk: run.json."""

import platform
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Literal

from scc_agents.policies.archive import FORMAT
from scc_agents.policies.loading import RUN_RECORD, load_table, read_run_record
from scc_env.checks import InputError
from scc_env.table import Table
from scc_env.variants import variant_named
from scc_training.runs.files import as_json, write_atomically

BEST_MODEL = "best_model.zip"


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in ("scc-env", "gymnasium", "stable-baselines3", "torch", "numpy"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def tables_for(env: str, settings: dict[str, Any]) -> list[Table]:
    """One table, or one for each size if `players` is a range such as "2-10"."""
    variant = variant_named(env)
    span = re.fullmatch(r"(\d+)\s*-\s*(\d+)", str(settings.get("players")))
    if not span:
        return [load_table(variant, settings)]
    low, high = int(span[1]), int(span[2])
    if not variant.any_size or low > high:
        raise InputError(f"players {span[0]!r}: a range must rise, and only the pot env takes one")
    return [load_table(variant, {**settings, "players": n}) for n in range(low, high + 1)]


@dataclass(frozen=True)
class Point:
    """One grading of the greedy policy, averaged over the run's tables."""

    steps: int
    value: float
    regret: float | None = None  # None where there is no exact model
    exploitability: float | None = None  # in self-play, where it is the regret too
    interval: list[float] | None = None  # 95%, for a simulated value

    @property
    def merit(self) -> float:
        return self.value if self.regret is None else -self.regret


@dataclass
class Run:
    algo: str
    env: str
    env_kwargs: dict[str, Any]
    self_play: bool
    hyperparams: dict[str, Any]  # n_timesteps counts from the very start, across resumes
    seed: int
    command: str
    device: str = "cpu"
    resumed_from: str | None = None
    status: Literal["running", "interrupted", "finished"] = "running"
    timesteps: int = 0
    seconds: float = 0.0
    curve: list[Point] = field(default_factory=list)
    tables: list[dict[str, Any]] = field(default_factory=list)  # in full, defaults included
    versions: dict[str, str] = field(default_factory=versions)

    def record(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    def save(self, folder: Path) -> None:
        write_atomically(folder / RUN_RECORD, as_json(self.record()))

    @staticmethod
    def open(folder: Path) -> "Run":
        record = read_run_record(folder)
        try:
            curve = [Point(**point) for point in record["curve"]]
            known = {each.name for each in fields(Run)}
            return Run(**{**{k: v for k, v in record.items() if k in known}, "curve": curve})
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder / RUN_RECORD} is damaged: {error!r}") from error


def group_record(members: list[str]) -> dict[str, Any]:
    """The run.json of a folder that holds one run for each seed."""
    return {"format": FORMAT, "runs": members}


def run_folders(folder: Path) -> list[Path]:
    """The runs in a folder that has a run.json: itself, or its seeds."""
    members = read_run_record(folder).get("runs")
    return [folder / str(name) for name in members] if isinstance(members, list) else [folder]
