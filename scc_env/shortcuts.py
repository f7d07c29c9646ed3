"""The rules' results, remembered, so that the dealer looks up what it would else work out.

A game is held in two parts, since the ways to combine them are too many to remember: a `Stage`
is the game as a turn begins, and a `Throw` is how far that turn has come. Each is a dict from
what can happen to what follows, which asks the rules the first time.
"""

from functools import cache
from typing import Any

from scc_env.game.rules import Faces, House, Move, Turn
from scc_env.game.state import Game
from scc_env.observation import turn_fields

MOST_STAGES = 30_000


class Throw(dict[Faces | Move, "Throw"]):
    """A turn. Look up the faces that fall, or the move that is made."""

    __slots__ = ("cargo", "dice_in_hand", "faces", "head", "house", "moves", "tail", "turn")

    def __init__(self, turn: Turn, house: House) -> None:
        self.turn, self.house, self.moves = turn, house, turn.moves(house)
        self.dice_in_hand, self.faces, self.cargo = turn.dice_in_hand, turn.faces, turn.cargo
        self.head, self.tail = turn_fields(turn, house)

    def __missing__(self, event: Faces | Move) -> "Throw":
        if isinstance(event, tuple):
            self[event] = throw_of(self.turn.after_throw(event), self.house)
        else:
            self[event] = throw_of(self.turn.after_move(event, self.house), self.house)
        return self[event]

    def __reduce__(self) -> tuple[Any, ...]:
        return throw_of, (self.turn, self.house)


@cache
def throw_of(turn: Turn, house: House) -> Throw:
    return Throw(turn, house)


class Stage(dict[int, "Stage"]):
    """A game as a turn begins. Look up the score that the turn ends in."""

    __slots__ = ("asks", "closes_round", "first", "game", "player", "situation")

    def __init__(self, game: Game) -> None:
        self.game, self.player, self.first = game, game.player, throw_of(game.turn, game.house)
        self.situation = () if self.player is None else game.situation
        self.asks = game.contest.asking is not None
        self.closes_round = len(game.round.scores) + 1 == len(game.round.order)

    def __missing__(self, score: int) -> "Stage":
        self[score] = following = stage_of(self.game.after_turn(score))
        return following

    def __reduce__(self) -> tuple[Any, ...]:
        return stage_of, (self.game,)


_STAGES: dict[Game, Stage] = {}


def stage_of(game: Game) -> Stage:
    if len(_STAGES) >= MOST_STAGES:
        for stage in list(_STAGES.values()):
            stage.clear()
        _STAGES.clear()
    known = _STAGES.get(game)
    return _STAGES.setdefault(game, Stage(game)) if known is None else known
