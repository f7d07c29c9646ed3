"""How figures are shown: shares of a pot in per cent and their gaps in pp, or else score points."""

from typing import NamedTuple

from scc_env.table import Game


class Units(NamedTuple):
    scale: int
    of_value: str
    of_gap: str

    def value(self, value: float) -> str:
        return f"{self.scale * value:.3f}{self.of_value}"

    def gap(self, gap: float) -> str:
        shown = self.scale * gap
        if 1e-10 < shown < 0.00005:
            return f"under 0.0001 {self.of_gap}"
        return f"{shown:.{4 if 1e-10 < abs(shown) < 0.01 else 3}f} {self.of_gap}"


SHARES = Units(100, "%", "pp")
POINTS = Units(1, " points", "points")


def units_of(game: Game) -> Units:
    return POINTS if game == "solo" else SHARES
