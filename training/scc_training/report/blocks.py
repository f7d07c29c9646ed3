"""The parts that a document is made of. All their strings are plain text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from scc_training.report.data import Strategy

MOST_SERIES = 7  # a chart has no more colours
_MOVES = {
    "KEEP": "keeps",
    "ROLL": "rolls",
    "ROLL_LOW": "throws the lower die",
    "SIT_OUT": "sits out",
}


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["plain", "verdict", "warning", "note"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Steps:
    """A numbered list of words, each with a line of code under it."""

    items: list[tuple[str, str]]


@dataclass(frozen=True)
class Remark:
    name: str
    link: str | None
    text: str


@dataclass(frozen=True)
class Remarks:
    """A list whose items each start with a name."""

    items: list[Remark]


@dataclass(frozen=True)
class Grid:
    """A table. Its first `text_columns` hold words and the rest figures."""

    header: list[str]
    rows: list[list[str]]
    stressed: list[int] = field(default_factory=list)
    text_columns: int = 1
    links: dict[int, str] = field(default_factory=dict)  # where a row's name leads, by row
    name_column: int = 0


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    log: bool = False
    guides: dict[str, float] = field(default_factory=dict)  # level lines, by label

    def parts(self) -> Iterator["Chart"]:
        """As many charts as it takes to give each series its own colour."""
        for start in range(0, len(self.series), MOST_SERIES):
            yield replace(self, series=self.series[start : start + MOST_SERIES])


@dataclass(frozen=True)
class Charts:
    charts: list[Chart]


@dataclass(frozen=True)
class Strategies:
    charts: list[Strategy]

    @property
    def moves(self) -> dict[str, str]:
        """What each move on the charts does, by its name."""
        others = {move for chart in self.charts for move in chart.other_moves}
        moves = {move: does for move, does in _MOVES.items() if move in {"KEEP", "ROLL", *others}}
        return moves | ({"ROLL": "rolls, or stays in"} if "SIT_OUT" in moves else {})

    @property
    def mixed(self) -> bool:
        """Is any move made only some of the time?"""
        grids = (grid for c in self.charts for grid in (c.keep, *c.other_moves.values()))
        return any(0 < prob < 1 for grid in grids for row in grid for prob in row)

    @property
    def dotted(self) -> bool:
        """Is any mistake made only when players share the point?"""
        return any(1 in row for chart in self.charts for row in chart.marks or ())


@dataclass(frozen=True)
class Beside:
    """Two columns where there is room for them. Elsewhere the left one comes first."""

    left: list["Block"]
    right: list["Block"]


Block = Heading | Paragraph | Bullets | Steps | Remarks | Grid | Charts | Strategies | Beside


@dataclass(frozen=True)
class Document:
    title: str
    blocks: list[Block]


def flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks in one column."""
    for block in blocks:
        yield from [*block.left, *block.right] if isinstance(block, Beside) else [block]
