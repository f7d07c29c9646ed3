"""The parts that a document is made of. All their strings are plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from scc_training.report.data import Strategy


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["plain", "verdict", "warning", "note"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Grid:
    """A table. Its first `text_columns` hold words and the rest figures."""

    header: list[str]
    rows: list[list[str]]
    stressed: list[int] = field(default_factory=list)
    text_columns: int = 1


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


@dataclass(frozen=True)
class Charts:
    charts: list[Chart]


@dataclass(frozen=True)
class Strategies:
    name: str
    charts: list[Strategy]
    folded: bool


Block = Heading | Paragraph | Bullets | Grid | Charts | Strategies
