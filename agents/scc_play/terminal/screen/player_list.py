"""The list of players on the full screen."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from scc_play.terminal.narrator import Narrator
from scc_play.terminal.screen.style import DIM, GOLD, fitted, legible

_COLUMN = 38  # the least width of one of several
_WIDEST_COLUMN = 78
_GAP = "  "


def roster(narrator: Narrator, width: int, height: int) -> list[Text]:
    """At most `height` lines: everyone in one column or several, or else those who matter most."""
    everyone, rows = len(narrator.players), max(height - 1, 1)
    columns = max(min(-(-everyone // rows), (width + len(_GAP)) // (_COLUMN + len(_GAP))), 1)
    shown = sorted(_by_interest(narrator)[: rows * columns])
    title = "player" if len(shown) == everyone else f"{len(shown)} of {everyone}"
    each, across = -(-len(shown) // columns), (width - len(_GAP) * (columns - 1)) // columns
    parts = [
        _column(narrator, shown[i : i + each], min(across, _WIDEST_COLUMN), "" if i else title)
        for i in range(0, len(shown), each)
    ]
    lines = [Text(_GAP).join(row) for row in zip_longest(*parts, fillvalue=Text())]
    return lines[-height:] if height > 0 else []


def _by_interest(narrator: Narrator) -> list[int]:
    """The next person, the thrower, a leader, the other people, and the thrower's neighbours."""
    everyone = len(narrator.players)
    here = narrator.round.order[0] if narrator.active is None else narrator.active
    onward = [(here + step) % everyone for step in range(everyone)]
    people = [player for player in onward if narrator.players[player].is_person]
    near = sorted(onward, key=lambda player: abs(player - here))
    return list(dict.fromkeys([*people[:1], here, *narrator.round.leaders[:1], *people, *near]))


def _column(narrator: Narrator, players: Sequence[int], width: int, title: str) -> list[Text]:
    tallies, leaders = narrator.tallies, narrator.round.leaders
    digits = max(len(str(max(tallies))), len("chips"))
    room = width - len("> ") - len("  luck  score ") - digits
    names = max(cell_len(legible(player.name)) for player in narrator.players)
    name_width = min(max(names + 1, room // 2), room)
    style_width = room - name_width if room - name_width >= len("cautious") else 0

    def line(mark: str, name: str, style: str, luck: str, tally: object, score: str) -> str:
        left = fitted(name, room - style_width) + fitted(style, style_width)
        return f"{mark} {left}{luck:>6} {tally!s:>{digits}}{score:>7}"

    lines = [Text(line(" ", title, "style", "luck", narrator.scoreboard.column, "score"), DIM)]
    scores = dict(zip(*narrator.round, strict=False))
    for index in players:
        player, playing = narrator.players[index], index in narrator.round.order
        if index in scores:
            score = f"{'★' if index in leaders else ''}{scores[index] or 'bust'}"
        else:
            score = "" if playing else "broke" if narrator.scoreboard.is_broke(index) else "out"
        colour = GOLD if index in leaders else "" if playing else DIM
        mark, weight = ("▶", "bold") if index == narrator.active else (" ", "")
        luck = f"{round(player.luck, 2):+g}" if player.luck else "0"
        text = line(mark, player.name, player.style, luck, tallies[index], score)
        lines.append(Text(text, f"{colour} {weight}".strip()))
    return lines
