"""The one loop that plays a game with real dice. Every env, the terminal and `simulate` use it."""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from scc_env.dice import Dice
from scc_env.game.rules import Move, Round, Turn
from scc_env.game.state import Game
from scc_env.observation import Row
from scc_env.players import Computer
from scc_env.shortcuts import Stage, Throw, stage_of, throw_of
from scc_env.states import QUESTION_MOVES

ROLL = Move.ROLL


class Seated(NamedTuple):
    """A player. The dealer waits for one who is no computer."""

    computer: Computer | None = None
    luck: float = 0.0


def afresh(players: Sequence[Seated]) -> list[Seated]:
    """The players for a new game: what a model remembers is for one game and seat."""
    return [
        Seated(Computer(c.policy, c.layout) if c is not None and c.watches else c, luck)
        for c, luck in players
    ]


class Dealer:
    """Throws the dice and plays for the computers, until someone else must act."""

    def __init__(self, stage: Stage, players: Sequence[Seated], dice: Dice) -> None:
        self.players, self.dice = players, dice
        self.stage, self.throw = stage, stage.first
        self.finished: dict[int, tuple[Stage, Throw]] = {}  # each player's latest turn
        self.closings: list[tuple[Stage, Throw]] = []  # each round's last turn
        self.rerolls = -1  # the throws since the game's first

    @property
    def game(self) -> Game:
        return self.stage.game._replace(turn=self.throw.turn)

    @property
    def rounds(self) -> list[Round]:
        """Those that are over."""
        return [Round(at.contest.order, (*at.scores, throw.cargo)) for at, throw in self.closings]

    def view(self, player: int) -> tuple[Row, tuple[Move, ...], Throw]:
        """A player's row, moves and dice: in the turn at hand, or as their last turn ended."""
        if self.stage.player == player:
            stage, throw = self.stage, self.throw
            moves = QUESTION_MOVES if stage.asks else throw.moves
        else:
            (stage, throw), moves = self.finished[player], ()
        return throw.head + stage.situation + throw.tail, moves, throw

    def act(self, move: Move) -> None:
        """Make the move of the player whose turn it is. One that is not on offer is a ROLL."""
        stage, throw = self.stage, self.throw
        if stage.asks:
            self.stage = self._answered(stage, move)
        else:
            self.throw = throw[move if move in throw.moves else ROLL]

    def play_on(self, once: bool = False) -> None:
        """Play until the game is over or waits. With `once`, stop after a throw, score or move."""
        stage, throw, dice = self.stage, self.throw, self.dice
        while (player := stage.player) is not None:
            computer, luck = self.players[player]
            if throw is stage.first:
                dice.begin_turn(len(self.closings), player)
            while not stage.asks:
                if throw.dice_in_hand:
                    throw = throw[dice.throw(throw.dice_in_hand, luck)]
                    self.rerolls += 1
                elif not throw.moves or computer is None:
                    break
                else:
                    asked = throw.cargo or computer.watches
                    move = self._move(computer, stage, throw) if asked else ROLL
                    throw = throw[move if move in throw.moves else ROLL]
                if once:
                    self.stage, self.throw = stage, throw
                    return
            if not stage.asks and not throw.moves:
                self.finished[player] = turn = stage, throw
                stage = stage[throw.cargo]
                if not stage.scores:
                    self.closings.append(turn)
            elif computer is None:
                break
            else:
                stage = self._answered(stage, self._move(computer, stage, throw))
            throw = stage.first
            if once:
                break
        self.stage, self.throw = stage, throw

    def _move(self, computer: Computer, stage: Stage, throw: Throw) -> Move:
        seen = stage.situation if computer.layout.added else stage.spot
        move = computer[throw.head + seen + throw.tail]
        if isinstance(move, tuple):
            return Move((1 + bisect(move, self.dice.fraction())) % (1 + len(move)))
        return move

    def _answered(self, stage: Stage, move: Move) -> Stage:
        assert stage.player is not None
        self.finished[stage.player] = stage, throw_of(Turn(0), stage.first.house)
        return stage_of(stage.game.after_move(move))
