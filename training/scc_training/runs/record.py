"""The record of a run, run.json: its settings, its status and its learning curve."""

import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import msgspec

from scc_agents.io.output import write_atomically
from scc_agents.loading.archive import FORMAT
from scc_agents.loading.loading import MODEL, RUN_RECORD, load_table, read_run_record
from scc_env.checks import InputError, one_of, whole_number
from scc_env.settings import HOUSE_RULES
from scc_env.table import Table
from scc_env.variants import variant_named
from scc_env.variants.base import Variant
from scc_env.words import Units
from scc_training.learners.hyperparams import ALGORITHMS
from scc_training.runs.run_files import as_json

BEST_MODEL = "best_model.zip"
Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class _Seating(TypedDict, total=False):
    """The types of the seating settings, which have no `Setting.check` of their own to do that."""

    players: int
    seat: int | None
    opponents: list[str]
    opponent_luck: list[Finite]


class _Seatings(TypedDict):
    tables: list[_Seating]


class _SeedGroup(TypedDict):
    runs: Annotated[list[str], msgspec.Meta(min_length=1)]


def versions() -> dict[str, str]:
    """The versions of Python and of the installed packages that affect results."""
    found = {"python": platform.python_version()}
    for package in ("scc-env", "gymnasium", "stable-baselines3", "torch", "numpy"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def tables_for(env: str, settings: dict[str, Any]) -> list[Table]:
    """Make a run's table, or one for each size if `players` is a range such as "2-10"."""
    variant = variant_named(env)
    span = re.fullmatch(r"(\d+)\s*-\s*(\d+)", str(settings.get("players")))
    if not span:
        return [load_table(variant, settings)]
    low, high = int(span[1]), int(span[2])
    if not variant.shared_sizes or low > high:
        raise InputError(f"players {span[0]!r}: a range must rise, and only the pot env takes one")
    return [load_table(variant, settings | {"players": n}) for n in range(low, high + 1)]


@dataclass(frozen=True)
class Point:
    """One evaluation of the greedy policy, averaged over the run's tables."""

    steps: int
    value: Finite
    regret: Finite | None  # None where there is no exact model
    exploitability: Finite | None  # in self-play, where it is the regret too
    interval: list[Finite] | None  # 95%, for a simulated value

    @property
    def merit(self) -> float:
        """The figure by which the best model is chosen. Higher is better."""
        return self.value if self.regret is None else -self.regret

    def describe(self, units: Units) -> str:
        """Describe the point in words, such as "4,096 steps, regret 0.012 pp"."""
        if self.regret is None:
            low, high = self.interval or (self.value, self.value)
            figure = f"simulated {units.value(low)} to {units.value(high)} (95%)"
        else:
            name = "regret" if self.exploitability is None else "exploitability"
            figure = f"{name} {units.gap(self.regret)}"
        return f"{self.steps:,} steps, {figure}"


@dataclass
class Run:
    """The contents of one seed's run.json. A key that a release adds needs a default."""

    algo: str
    env: str
    env_kwargs: dict[str, Any]
    self_play: bool
    hyperparams: dict[str, Any]  # n_timesteps counts from the very start, across resumes
    seed: Annotated[int, msgspec.Meta(ge=0)]
    command: str
    device: str
    resumed_from: str | None
    status: Literal["running", "interrupted", "finished"]
    timesteps: int
    seconds: Finite
    curve: list[Point]
    tables: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]  # defaults included
    versions: dict[str, str]
    opponents_digest: str | None = None  # detects a change: see opponents.py
    opponents_sha256: str | None = None  # proves that there is none

    def record(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    def save(self, folder: Path) -> None:
        write_atomically(folder / RUN_RECORD, as_json(self.record()))

    @staticmethod
    def open(folder: Path) -> "Run":
        """Read a run.json. Whatever is wrong with it, the error is an `InputError` of one line."""
        record = read_run_record(folder)
        with reading(folder):
            run = msgspec.convert(record, Run)
            msgspec.convert(record, _Seatings)
            _require_sound(run)
        return run


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Report a value that the block refuses as damage to the folder's run.json."""
    try:
        yield
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(
            f"is damaged ({error})", str(folder / RUN_RECORD), f"mend it, or use {MODEL} by itself"
        ) from error


def _require_sound(run: Run) -> None:
    """Check the conditions that reports and resuming rely on, and that types cannot express."""
    run.algo = one_of("algo", run.algo, list(ALGORITHMS))
    variant = variant_named(run.env, "env")
    whole_number("hyperparams.n_timesteps", run.hyperparams.get("n_timesteps"), 1)
    for settings in run.tables:
        _require_table(variant, settings)
    for index, point in enumerate(run.curve):
        exact = run.curve[0].regret is not None
        figure = point.exploitability if run.self_play else point.regret
        if figure is None if exact or run.self_play else len(point.interval or ()) != 2:
            raise InputError(f"curve[{index}] lacks its regret or its interval")


def _require_table(variant: Variant, settings: dict[str, Any]) -> None:
    """Check a table's settings without loading its opponents, which may be code, or be gone."""
    checked = (*variant.settings, *(rule for rule in HOUSE_RULES if rule.name in settings))
    for setting in checked:
        name = f"tables[].{setting.name}"
        if setting.name not in settings:
            raise InputError(f"{name} is missing")
        setting.check(name, settings[setting.name])


def run_folders(folder: Path) -> list[Path]:
    """List the runs in a folder that has a run.json: the folder itself, or one for each seed."""
    record = read_run_record(folder)
    if "runs" not in record:
        return [folder]
    with reading(folder):
        names = msgspec.convert(record, _SeedGroup)["runs"]
    return [folder / name for name in names]
