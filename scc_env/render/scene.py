"""What there is to show, apart from how it is drawn."""

from collections.abc import Sequence
from typing import NamedTuple

from scc_env.episode import Episode
from scc_env.game.rules import FULL_CREW, Contest, Faces, Match, Round, Turn, highest
from scc_env.policy import name_of
from scc_env.table import AGENT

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


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def describe_turn(turn: Turn) -> str:
    crewed = turn.captured == FULL_CREW
    if not turn.rolls_left:
        return f"scores {turn.cargo}" if crewed else "busts"
    has = f"has cargo {turn.cargo}" if crewed else f"needs a {ROLES[turn.captured]}"
    return f"{has}, {count(turn.rolls_left, 'roll')} left"


def make_scene(
    names: Sequence[str],
    contest: Contest,
    round_: Round,
    finished_rounds: Sequence[Round],
    player: int,
    turn: Turn,
    faces: Faces,
) -> Scene:
    """The table while `player` holds `turn`."""
    title = f"Point {round_.standing[0]}" if round_.leaders else "No point yet"
    totals = [""] * len(round_.order)
    if isinstance(contest, Match):
        sums = contest.totals if contest.winners else contest.running_totals(round_.scores)
        totals = [f"total {total}" for total in sums]
        left = contest.rounds_left
        title += f", {count(left, 'round')} to follow" if left else ", last round"
    elif earlier := finished_rounds[: -1 if contest.winners else None]:
        tied = len(highest(*earlier[-1]))
        title += f", {'playoff' if contest.ties == 'playoff' else 'riding'} after {tied} tied"
    scores = [str(score or "bust") for score in round_.scores] + ["-"] * len(round_.order)
    thrower = None if round_.over else round_.thrower
    leaders = contest.winners if contest.winners and len(names) > 1 else round_.leaders
    rows = [
        Row(names[each], score, total, each in leaders, each == thrower)
        for each, score, total in zip(round_.order, scores, totals, strict=False)
    ]
    outcome = ""
    if len(names) == 1:
        title = "Solo"
    elif len(contest.winners) == 1:
        outcome = f"{names[contest.winners[0]]} wins"
    elif contest.winners:
        outcome = f"{len(contest.winners)} players share the win"
    status = f"{names[player]} {describe_turn(turn)}"
    return Scene(title, rows, faces, turn.captured, status, outcome)


def episode_scene(episode: Episode) -> Scene:
    opponents = enumerate(episode.table.opponents, 1)
    names = ["Agent", *(f"{name_of(policy)} {number}" for number, policy in opponents)]
    state = (episode.contest, episode.round, episode.finished_rounds)
    return make_scene(names, *state, AGENT, episode.turn, episode.faces)
