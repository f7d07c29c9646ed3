"""A cache of game transitions, so that the rules compute each of them once.

A game is held in two parts, since the ways to combine them are too many to remember: a `Stage`
is the game as a turn begins, and a `Throw` is how far that turn has come. Each is a dict from
what can happen to what follows, which asks the rules when it does not know.
"""

from functools import cache
from typing import Any

from scc_env.game.rules import Contest, Faces, House, Move, Round, Scores, Turn
from scc_env.game.state import Game
from scc_env.observations.layout import SPOT_FIELDS, Row, turn_fields

MOST_STAGES = 60_000  # and links between them
OFTEN = 3  # times that a stage is met before it starts to remember


class Throw(dict[Faces | Move, "Throw"]):
    """A turn in progress, as a mapping from the faces thrown or the move made to the next."""

    __slots__ = ("cargo", "dice_in_hand", "faces", "head", "house", "moves", "tail", "turn")

    def __init__(self, turn: Turn, house: House) -> None:
        self.turn, self.house, self.moves = turn, house, turn.moves(house)
        self.dice_in_hand, self.faces, self.cargo = turn.dice_in_hand, turn.faces, turn.cargo
        self.head, self.tail = turn_fields(turn, house)

    def __missing__(self, event: Faces | Move) -> "Throw":
        if isinstance(event, tuple):
            self[event] = throw_of(self.turn.after_throw(event), self.house)
        else:
            move = event if event in self.moves else Move.ROLL
            self[event] = throw_of(self.turn.after_move(move, self.house), self.house)
        return self[event]

    def __reduce__(self) -> tuple[Any, ...]:
        return throw_of, (self.turn, self.house)


@cache
def throw_of(turn: Turn, house: House) -> Throw:
    return Throw(turn, house)


@cache
def _spot_after(spot: Row, score: int) -> Row:
    point, leaders, before, after = spot
    return (*Round((), (point,) * leaders).after_turn(score).standing, before + 1, after - 1)


class Stage(dict[int, "Stage"]):
    """A game as a turn begins, as a mapping from the turn's score to the next stage.

    Most stages of a large game are met only once. So they are cheap to make, and only one that is
    met often remembers what follows it. If its contest does not count scores, a stage may hold
    those below the point as 0, and stand for every round that differs only in them.
    """

    __slots__ = (
        "_shown",
        "contest",
        "first",
        "is_question",
        "kin",
        "misses",
        "player",
        "scores",
        "spot",
    )
    player: int | None
    spot: Row  # the situation, but for what the contest shows
    kin: dict[Scores, "Stage"]  # the remembered stages of its round

    def __init__(self, first: Throw, contest: Contest, scores: Scores, spot: Row = ()) -> None:
        self.first, self.contest, self.scores, self.misses = first, contest, scores, 0
        if spot:
            self.player, self.is_question = contest.order[len(scores)], False
            self._shown, self.spot = None, spot
        else:
            game, self.kin = self.game, {}
            self.player, self.is_question = game.player, contest.asking is not None
            self._shown = () if self.player is None else game.situation
            self.spot = self._shown[:SPOT_FIELDS]

    @property
    def game(self) -> Game:
        round_ = Round(self.contest.order, self.scores)
        return Game(self.first.house, self.contest, round_, self.first.turn)

    @property
    def situation(self) -> Row:
        if self._shown is None:
            self._shown = self.spot + self.contest.shown(Round(self.contest.order, self.scores))
        return self._shown

    def __missing__(self, score: int) -> "Stage":
        first, contest, scores = self.first, self.contest, (*self.scores, score)
        self.misses += 1
        remembers = self.misses > OFTEN
        if len(scores) < len(contest.order):
            spot = _spot_after(self.spot, score)
            if not contest.counts_scores and (remembers or self.kin):
                scores = tuple([each * (each == spot[0]) for each in scores])
            if (following := self.kin.get(scores)) is None:
                following = Stage(first, contest, scores, spot)
                following.kin = self.kin
                if remembers:
                    self.kin[scores] = following
        elif remembers:
            following = stage_of(self.game.after_turn(score))
        else:
            following = Stage(first, contest.after_round(scores), ())
        if remembers:
            _make_room()
            _PARENTS.append(self)
            self[score] = following
        return following

    def __reduce__(self) -> tuple[Any, ...]:
        return stage_of, (self.game,)


_STAGES: dict[Game, Stage] = {}
_PARENTS: list[Stage] = []  # once for each stage that one of them remembers


def stage_of(game: Game) -> Stage:
    """The stage of a game whose turn at hand has yet to begin."""
    if (stage := _STAGES.get(game)) is None:
        _make_room()
        first = throw_of(game.turn, game.house)
        stage = _STAGES[game] = Stage(first, game.contest, game.round.scores)
    return stage


def _make_room() -> None:
    if len(_STAGES) + len(_PARENTS) >= MOST_STAGES:
        for stage in _PARENTS:
            stage.clear()
            stage.kin.clear()
            stage.misses = 0
        _PARENTS.clear()
        _STAGES.clear()
