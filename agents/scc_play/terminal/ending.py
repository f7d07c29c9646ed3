"""How a game came out: who won, the closing table, and the coach's review."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from scc_agents.io.terminal import legible
from scc_env.game.rules import highest
from scc_env.words import count
from scc_play.terminal.narrator import Narrator
from scc_play.terminal.players import Player, joined

_LEAST_NAME = 6


class Ending(NamedTuple):
    verdict: list[str]
    players: Sequence[Player]
    results: dict[str, Sequence[int]]  # columns by player. The last decides.
    review: list[str]

    def lines(self, width: int = 200, spell: Callable[[str], str] = legible) -> list[str]:
        """`spell` gives a name as the terminal will show it, so that it can be measured."""
        review = ["", "The coach's review", *self.review] if self.review else []
        return [*self.verdict, "", *self._table(width, spell), *review]

    def _table(self, width: int, spell: Callable[[str], str]) -> list[str]:
        """Best first. Where it is too wide it loses the styles, the luck, and then names' ends."""
        *_, result = self.results.values()
        ranked = sorted(range(len(self.players)), key=lambda player: -result[player])
        columns = {
            "player": [spell(player.name) for player in self.players],
            "style": [spell(player.style) for player in self.players],
            "luck": [f"{player.luck:+g}" if player.luck else "0" for player in self.players],
            **{
                title: [f"{n:+}" if n and title == "gain" else str(n) for n in numbers]
                for title, numbers in self.results.items()
            },
        }
        widths = {title: max(map(cell_len, [title, *cells])) for title, cells in columns.items()}
        for spare in "style", "luck", "player":
            over = sum(widths.values()) + 2 * (len(widths) - 1) - width
            if over > 0 and spare == "player":
                widths[spare] = max(widths[spare] - over, _LEAST_NAME)
            elif over > 0:
                del widths[spare]

        def cell(title: str, text: str) -> str:
            is_text = title in ("player", "style")
            return set_cell_size(text, widths[title]) if is_text else text.rjust(widths[title])

        rows = [{t: t for t in widths}, *({t: columns[t][p] for t in widths} for p in ranked)]
        return ["  ".join(cell(title, text) for title, text in row.items()) for row in rows]


def ending(narrator: Narrator) -> Ending:
    """Close the game wherever it stands."""
    scoreboard, players = narrator.scoreboard, narrator.players
    settled, results = scoreboard.close(), scoreboard.results(narrator.round)
    *_, result = results.values()
    best = highest(scoreboard.everyone, tuple(result))
    verbs = ("wins", "share the win") if narrator.finished else ("leads", "share the lead")
    verb = "scores" if len(players) == 1 else f"{verbs[len(best) > 1]} with"
    held = {narrator.tallies[player] for player in best}
    # After a buy-in, the most chips and the largest gain are two things.
    amount = count(max(result), scoreboard.unit)
    plainly = held == {max(narrator.tallies)}
    amount = count(held.pop(), scoreboard.unit) if plainly else f"a gain of {amount}"
    verdict = [*settled, f"{joined(players, best)} {verb} {amount}."]
    return Ending(verdict, players, results, narrator.coach.review())
