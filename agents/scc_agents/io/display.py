"""Results as small tables in a notebook, and as pandas frames."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from enum import Enum
from html import escape
from typing import Any, SupportsIndex, TypeVar, overload

from scc_env.words import name_of

Record = TypeVar("Record")
IN_A_TABLE, IN_A_REPR = 10, 3  # rows


class Rows(list[Record]):
    """A list of dataclasses that shows only its first few."""

    @overload
    def __getitem__(self, where: SupportsIndex) -> Record: ...
    @overload
    def __getitem__(self, where: slice) -> "Rows[Record]": ...
    def __getitem__(self, where: Any) -> Any:
        found = super().__getitem__(where)
        return Rows(found) if isinstance(where, slice) else found

    def __repr__(self) -> str:
        shown = len(self) if len(self) <= 2 * IN_A_REPR else IN_A_REPR
        rest = [f"... and {len(self) - shown:,} more"] if len(self) > shown else []
        return "[" + ",\n ".join([*map(repr, self[:shown]), *rest]) + "]"

    def _repr_html_(self) -> str:
        shown = len(self) if len(self) <= 2 * IN_A_TABLE else IN_A_TABLE
        note = f"The first {shown} of {len(self):,}" if len(self) > shown else ""
        return html_table(list(map(_columns, self[:shown])), note) if self else "<p>None</p>"

    def to_frame(self) -> Any:
        """A pandas frame with a column for each field, and for each field of an observation."""
        import pandas

        return pandas.DataFrame(list(map(_columns, self)))


def _columns(record: Any) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for field in fields(record):
        value = getattr(record, field.name)
        plain = value.name if isinstance(value, Enum) else value
        columns |= value._asdict() if hasattr(value, "_asdict") else {field.name: plain}
    return columns


def html_table(rows: Sequence[Mapping[str, Any]], caption: str = "") -> str:
    """Its look is left to the notebook."""
    lines = [f"<caption>{escape(caption)}</caption>"] * bool(caption)
    lines.append(f"<tr>{''.join(f'<th>{escape(name)}</th>' for name in rows[0])}</tr>")
    lines += [f"<tr>{''.join(map(_cell, row.values()))}</tr>" for row in rows]
    return f"<table>{''.join(lines)}</table>"


def _cell(value: Any) -> str:
    if isinstance(value, float):
        value = f"{value:.0f}" if value.is_integer() else f"{value:.6f}"
    text = "" if value is None else name_of(value) if callable(value) else str(value)
    return f"<td>{escape(text)}</td>"
