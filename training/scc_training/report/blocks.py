"""The parts that a document is made of. All their strings are plain text."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

import numpy as np

from scc_agents.solving.ordering import exceeds
from scc_training.report.data import Strategy

MOST_SERIES = 7  # a chart has no more colours
MOST_BANDS = 5  # on one chart of learning curves
FLOOR = 1e-4  # where a regret of zero is drawn on a log scale
T = TypeVar("T")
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
    quotes: Mapping[int, list[str]] = field(default_factory=dict)  # to show under an item


@dataclass(frozen=True)
class Steps:
    """A numbered list of words, each with a line of code under it."""

    items: list[tuple[str, str]]


@dataclass(frozen=True)
class Remark:
    name: str
    link: str | None
    text: str
    printed: str | None = None  # a link to what its code printed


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

    def parts(self, most: int) -> Iterator["Grid"]:
        """Split the table so that no part has more than `most` columns of figures."""
        words = range(self.text_columns)
        for figures in _split(range(self.text_columns, len(self.header)), most):
            header, *rows = (
                [row[i] for i in (*words, *figures)] for row in (self.header, *self.rows)
            )
            yield replace(self, header=header, rows=rows)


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
    span: tuple[float, ...] = ()  # more values for the vertical axis to cover

    @property
    def levels(self) -> list[float]:
        """Every value that the vertical axis must cover, but for the guides."""
        lines = (line for series in self.series for line in (series.y, *(series.band or ())))
        return [*self.span, *(y for line in lines for y in line)]

    def parts(self) -> list["Chart"]:
        """Split a crowded chart into several with one vertical scale, so that bands stay apart.

        Guides below the first that no curve reaches are dropped, since they would squash the rest.
        """
        most = MOST_BANDS if len(self.series) <= MOST_BANDS else MOST_BANDS - 1
        least = min(y for series in self.series for y in series.y)
        goal = max((y for y in self.guides.values() if y < least), default=0)
        guides = {label: y for label, y in self.guides.items() if not exceeds(goal, y)}
        whole = replace(self, guides=guides, span=(min(self.levels), max(self.levels)))
        return [replace(whole, series=[*part]) for part in _split(self.series, most)]


def _split(items: Sequence[T], most: int) -> Iterator[Sequence[T]]:
    """Cut a sequence into the fewest parts of at most `most` items, as evenly as can be."""
    for part in np.array_split(range(len(items)), math.ceil(len(items) / most)):
        yield items[part[0] : part[-1] + 1]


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
