"""The figures in a report. These classes, field for field, are report.json in format 1."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from scc_agents import Estimate, Seat
from scc_agents.io.display import html_table
from scc_agents.loading.archive import FORMAT

NOTEBOOK_ROWS = 20
Kind = Literal["policy", "sampled", "bot", "optimal"]


@dataclass(frozen=True)
class Figure:
    """Exact, or simulated if it has a 95% `interval`."""

    value: float
    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        return cls(estimate.value, (estimate.low, estimate.high))


@dataclass(frozen=True)
class Slip:
    """A mistake, made in `count` states. The observation is the costliest of them.

    The last in a long list has no observation, and stands for all the rest.
    """

    text: str
    cost: float
    observation: dict[str, Any] | None = None
    visits: float | None = None
    count: int = 1
    prompt: str = ""  # the position as a language model was shown it
    reply: str = ""  # the first of its replies that made the mistake


@dataclass(frozen=True)
class Change:
    """A fix, and what it saves when made on top of those before it."""

    text: str
    saves: float
    code: str = ""


@dataclass(frozen=True)
class SimulatedSeat:
    seat: int
    value: Figure
    win: Figure | None
    tie: Figure | None
    bust: Figure
    chips: Figure | None


@dataclass(frozen=True)
class Strategy:
    """One chart. Its grids have a row for each of `points`, and a column for each of `columns`."""

    seat: int
    rolls_left: int
    points: list[int]
    keep: list[list[float]]  # the probability of KEEP
    optimal: list[list[int]] | None  # the best move
    marks: list[list[int]] | None  # 2 a mistake; 1 a mistake only if more players hold the point
    title: str
    columns: list[str]
    axes: tuple[str, str]  # what the rows and the columns count
    other_moves: dict[str, list[list[float]]]  # the probabilities of moves past KEEP, by name


@dataclass(frozen=True)
class Size:
    players: int
    value: float
    regret: float


@dataclass
class Entry:
    """A row of the leaderboard. Only those of kind "policy", the ones asked about, have detail."""

    name: str
    kind: Kind
    value: float | None = None
    regret: float | None = None
    interval: tuple[float, float] | None = None
    error: str | None = None
    description: str | None = None  # of a bot or the optimum
    sha256: str | None = None
    gap_closed: float | None = None  # of the gap from bar to optimal
    exploitability: float | None = None
    simulated: Figure | None = None
    over_bar: Figure | None = None  # the simulated difference, with common random numbers
    mistakes: list[Slip] = field(default_factory=list)
    seats: list[Seat] = field(default_factory=list)
    simulated_seats: list[SimulatedSeat] = field(default_factory=list)
    strategy: list[Strategy] = field(default_factory=list)
    sizes: list[Size] = field(default_factory=list)
    fixes: list[Change] = field(default_factory=list)
    reason: str | None = None  # what shows that this policy is random or has memory
    notes: list[str] = field(default_factory=list)  # what is missing from its sections, and why
    charted: str = ""  # which positions the strategy charts show, if not all
    read_as: str = ""  # how the agent was read, such as "a torch module, greedy, on features"
    warnings: tuple[str, ...] = ()  # those raised while it was loaded or evaluated
    one_table: bool = False  # it holds answers for this table only, as a Q table by index does
    run: tuple[str, int] | None = None  # the algorithm and the seed that trained it
    page: str | None = None  # its own page, beside the report, if there are many policies
    file: str | None = None  # the one that was graded, of those handed in
    skipped: tuple[str, ...] = ()  # the parts of its code that were not run
    score: float | None = None
    points: float | None = None  # the highest score
    printed: str | None = None  # the file, beside the report, of what its code printed
    system_prompt: str = ""  # if it is a language model
    unreadable: float | None = None  # the share of a language model's replies

    def __repr__(self) -> str:
        return f"<Entry {self.name!r}: {self.status}, value={self.value}, regret={self.regret}>"

    @property
    def status(self) -> str:
        """One of exact, estimated and broken."""
        return "broken" if self.error else "estimated" if self.regret is None else "exact"

    @property
    def message(self) -> str:
        """All that there is to say beside the figures."""
        return self.error or " ".join(filter(None, [self.reason, *self.warnings, *self.notes]))


@dataclass(frozen=True)
class HeadToHead:
    """`values[row][column]`: the row's value when every opponent plays as the column does."""

    names: list[str]
    values: list[list[Figure | None]]

    @property
    def simulated(self) -> bool:
        """Is any figure a Monte Carlo estimate?"""
        return any(figure and figure.interval for row in self.values for figure in row)


@dataclass(frozen=True)
class Curve:
    """Runs that differ only in seed: their median at each step, and their range.

    For a single run whose value is simulated, `low` and `high` are its 95% interval.
    """

    label: str
    measure: Literal["regret", "exploitability", "value"]
    game: str
    seeds: list[int]
    steps: list[int]
    median: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True, kw_only=True)
class Report:
    format: int = FORMAT
    env: str
    game: str
    table: dict[str, Any]
    rules: str
    optimal: float | None
    no_model: str | None  # why the table has no exact model
    fair_value: float | None  # what each of a table of equals gets
    policies: list[Entry]
    head_to_head: HeadToHead | None
    curves: list[Curve]
    warnings: list[str]
    command: str
    seed: int
    episodes: int
    versions: dict[str, str]
    title: str = ""  # a class's is the name of its folder
    not_graded: dict[str, str] | None = None  # the items of that folder that are no entry, and why

    def __repr__(self) -> str:
        return f"<Report on {len(self.graded)} at {self.env}: {self.rules}>"

    def _repr_html_(self) -> str:
        names = ("name", "status", "value", "regret", "error")
        shown = (self.graded or self.policies)[:NOTEBOOK_ROWS]
        return html_table([{name: getattr(e, name) for name in names} for e in shown], self.rules)

    @property
    def graded(self) -> list[Entry]:
        """The policies that the report is about."""
        return [entry for entry in self.policies if entry.kind == "policy"]

    @property
    def is_index(self) -> bool:
        """Whether its policies have pages of their own."""
        return any(entry.page for entry in self.policies)
