"""What there is to show, apart from how it is drawn."""

from collections.abc import Sequence
from typing import NamedTuple

from scc_env.engine.dealer import Dealer
from scc_env.game.rules import FULL_CREW, Faces, Turn
from scc_env.variants.base import Variant
from scc_env.words import count

ROLES = ("ship", "captain", "crew")

# Where the pips of each face lie, on a grid of three by three: (column, row).
_PAIRS = [((0, 0), (2, 2)), ((2, 0), (0, 2)), ((0, 1), (2, 1))]
PIPS = {
    face: {pip for pair in _PAIRS[: face // 2] for pip in pair} | ({(1, 1)} if face % 2 else set())
    for face in range(1, 7)
}


class Row(NamedTuple):
    name: str
    score: str
    total: str
    leading: bool
    throwing: bool


class Scene(NamedTuple):
    title: str
    rows: list[Row]
    faces: Faces
    captured: int
    status: str
    outcome: str


def describe_turn(turn: Turn) -> str:
    crewed = turn.captured == FULL_CREW
    if not turn.rolls_left:
        return f"scores {turn.cargo}" if crewed else "busts"
    has = f"has cargo {turn.cargo}" if crewed else f"needs a {ROLES[turn.captured]}"
    return f"{has}, {count(turn.rolls_left, 'roll')} left"


def make_scene(variant: Variant, names: Sequence[str], dealer: Dealer, player: int) -> Scene:
    """The table with this player's dice. A game that is over shows its last round."""
    game, earlier, turn = dealer.game, dealer.rounds, dealer.view(player)[2].turn
    contest, winners = game.contest, game.contest.winners if len(names) > 1 else ()
    round_ = earlier.pop() if contest.winners else game.round
    scores = [str(score or "bust") for score in round_.scores] + ["-"] * len(round_.order)
    rows = [
        Row(names[each], score, margin, each in (winners or round_.leaders), each == game.player)
        for each, score, margin in zip(
            round_.order, scores, variant.margins(contest, round_), strict=False
        )
    ]
    outcome = f"{len(winners)} players share the win" if winners else ""
    outcome = f"{names[winners[0]]} wins" if len(winners) == 1 else outcome
    asked = "is asked to stay in" if contest.asking == player else "sits out"
    status = f"{names[player]} {describe_turn(turn) if turn.faces else asked}"
    title = variant.heading(contest, round_, earlier)
    return Scene(title, rows, turn.faces, turn.captured, status, outcome)
