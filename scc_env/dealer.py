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
        return [stage.game.round.after_turn(throw.cargo) for stage, throw in self.closings]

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
        if stage.asks and stage.player is not None:
            self.finished[stage.player] = stage, throw_of(Turn(0), throw.house)
            self.stage = stage_of(stage.game.after_move(move))
        else:
            self.throw = throw[move if move in throw.moves else ROLL]

    def play_on(self, once: bool = False) -> None:
        """Play until the game is over or waits. With `once`, stop after a throw, score or move."""
        stage, throw, dice = self.stage, self.throw, self.dice
        while (player := stage.player) is not None:
            computer, luck = self.players[player]
            if throw.dice_in_hand and not stage.asks:
                throw = throw[dice.throw(throw.dice_in_hand, luck)]
                self.rerolls += 1
            elif not throw.moves and not stage.asks:
                self.finished[player] = stage, throw
                if stage.closes_round:
                    self.closings.append((stage, throw))
                stage = stage[throw.cargo]
                throw = stage.first
            elif computer is None:
                break
            elif throw.cargo or stage.asks or computer.watches:
                move = computer[throw.head + stage.situation + throw.tail]
                if isinstance(move, tuple):
                    move = Move((1 + bisect(move, dice.fraction())) % (1 + len(move)))
                self.stage, self.throw = stage, throw
                self.act(move)
                stage, throw = self.stage, self.throw
            else:
                throw = throw[ROLL]
            if once:
                break
        self.stage, self.throw = stage, throw
