"""The figures in a report. These classes, field for field, are report.json in format 1."""

from dataclasses import dataclass, field
from typing import Any, Literal

from scc_agents import Seat
from scc_agents.policies.archive import FORMAT


@dataclass(frozen=True)
class Figure:
    """Exact, or simulated if it has a 95% `interval`."""

    value: float
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Slip:
    """A mistake. The last in a long list has no observation, and stands for all the rest."""

    text: str
    cost: float
    observation: dict[str, Any] | None = None
    visits: float | None = None


@dataclass(frozen=True)
class SimulatedSeat:
    seat: int
    value: Figure
    win: Figure
    tie: Figure
    bust: Figure
    chips: Figure | None


@dataclass(frozen=True)
class Strategy:
    """One chart. Rows are `points`, held by one player, and columns are the cargoes 2 to 12."""

    seat: int
    rolls_left: int
    points: list[int]
    keep: list[list[float]]
    optimal: list[list[int]] | None
    marks: list[list[int]] | None  # 2 a mistake; 1 a mistake only if more players hold the point


@dataclass(frozen=True)
class Size:
    players: int
    value: float
    regret: float


@dataclass
class Entry:
    """A row of the leaderboard. Only those of kind "policy", the ones asked about, have detail."""

    name: str
    kind: Literal["policy", "sampled", "bot", "optimal"]
    value: float | None = None
    regret: float | None = None
    interval: tuple[float, float] | None = None
    error: str | None = None
    description: str | None = None
    sha256: str | None = None
    gap_closed: float | None = None  # of the gap from bar to optimal
    exploitability: float | None = None
    simulated: Figure | None = None
    over_bar: Figure | None = None  # the simulated difference, game by game on the same dice
    mistakes: list[Slip] = field(default_factory=list)
    seats: list[Seat] = field(default_factory=list)
    simulated_seats: list[SimulatedSeat] = field(default_factory=list)
    strategy: list[Strategy] = field(default_factory=list)
    sizes: list[Size] = field(default_factory=list)


@dataclass(frozen=True)
class HeadToHead:
    """`values[row][column]`: the row's value when every opponent plays as the column does."""

    names: list[str]
    values: list[list[Figure | None]]


@dataclass(frozen=True)
class Curve:
    """Runs that differ only in seed: their median at each step, and their range.

    For a single run whose value is simulated, `low` and `high` are its 95% interval.
    """

    label: str
    measure: Literal["regret", "exploitability", "value"]
    game: str  # the variant's name
    seeds: list[int]
    steps: list[int]
    median: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True, kw_only=True)
class Report:
    format: int = FORMAT
    env: str
    game: str  # the variant's name
    table: dict[str, Any]
    rules: str
    optimal: float | None
    policies: list[Entry]
    head_to_head: HeadToHead | None
    curves: list[Curve]
    warnings: list[str]
    command: str
    seed: int
    episodes: int
    versions: dict[str, str]

    @property
    def graded(self) -> list[Entry]:
        return [entry for entry in self.policies if entry.kind == "policy"]
