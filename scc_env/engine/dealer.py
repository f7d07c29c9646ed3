"""The one loop that plays a game throw by throw. Every env, the terminal and `simulate` use it."""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from scc_env.engine.computer import Computer
from scc_env.engine.dice import Dice
from scc_env.engine.transition_cache import Stage, Throw, stage_of, throw_of
from scc_env.game.rules import Contest, Move, Round, Turn
from scc_env.game.state import Game
from scc_env.observations.layout import Row
from scc_env.observations.states import QUESTION_MOVES
from scc_env.table import Table

ROLL = Move.ROLL


class Seated(NamedTuple):
    """A player and their luck. If `computer` is None, the dealer waits for their move."""

    computer: Computer | None = None
    luck: float = 0.0


def afresh(players: Sequence[Seated]) -> list[Seated]:
    """The players for a new game, with a new computer for each policy that has memory."""
    return [
        Seated(Computer(c.policy, c.layout) if c is not None and c.watches else c, luck)
        for c, luck in players
    ]


_SEATED: WeakKeyDictionary[Table, tuple[list[Seated], list[Stage]]] = WeakKeyDictionary()


def _seated_and_starts(table: Table) -> tuple[list[Seated], list[Stage]]:
    """The table's players and first stages, cached so that computers keep their answers."""
    if (known := _SEATED.get(table)) is None:
        computers = {id(policy): Computer(policy, table.layout) for policy in table.opponents}
        others = zip(table.opponents, table.opponent_luck, strict=True)
        players = [Seated(None, table.luck), *(Seated(computers[id(p)], x) for p, x in others)]
        known = _SEATED[table] = players, [stage_of(table.game(seat)) for seat in table.seats]
    return known


def seated_at(table: Table) -> list[Seated]:
    """Everyone at the table. The dealer waits for the agent."""
    return _seated_and_starts(table)[0]


def deal(table: Table, dice: Dice, agent: Computer | None = None) -> "Dealer":
    """Draw the agent's seat, and play until it must act. A computer plays to the end."""
    players, starts = _seated_and_starts(table)
    if agent is not None:
        players = [Seated(agent, table.luck), *players[1:]]
    if table.impurity or agent is not None:
        players = afresh(players)
    start = starts[int(dice.fraction() * len(starts)) if len(starts) > 1 else 0]
    dealer = Dealer(start, players, dice, table.variant.roll_cost)
    dealer.play_on()
    return dealer


class Dealer:
    """Throws the dice and plays for the computers, until someone else must act."""

    def __init__(
        self, stage: Stage, players: Sequence[Seated], dice: Dice, roll_cost: float = 0.0
    ) -> None:
        self.players, self.dice, self.roll_cost = players, dice, roll_cost
        self.stage, self.throw = stage, stage.first
        self.finished: dict[int, tuple[Stage, Throw]] = {}  # each player's latest turn
        self.scores = list(stage.scores)  # of the round at hand
        self.closings: list[tuple[Contest, list[int]]] = []  # each round that is over
        self.rerolls = -1  # the throws since the game's first

    @property
    def game(self) -> Game:
        contest, throw = self.stage.contest, self.throw
        return Game(throw.house, contest, Round(contest.order, tuple(self.scores)), throw.turn)

    @property
    def rounds(self) -> list[Round]:
        """The rounds that are over."""
        return [Round(contest.order, tuple(scores)) for contest, scores in self.closings]

    def payoff(self, player: int) -> float:
        """This player's rewards so far."""
        return self.stage.contest.payoff(player) - self.roll_cost * self.rerolls

    def view(self, player: int) -> tuple[Row, tuple[Move, ...], Throw]:
        """A player's row, moves and dice: in the turn at hand, or as their last turn ended."""
        if self.stage.player == player:
            stage, throw = self.stage, self.throw
            moves = QUESTION_MOVES if stage.is_question else throw.moves
        else:
            (stage, throw), moves = self.finished[player], ()
        return throw.head + stage.situation + throw.tail, moves, throw

    def act(self, move: Move) -> None:
        """Make the move of the player whose turn it is. One that is not legal is a ROLL."""
        stage, throw = self.stage, self.throw
        if stage.is_question:
            self.stage = self._answered(stage, move)
        else:
            self.throw = throw[move]

    def play_on(self, once: bool = False) -> None:
        """Play until the game ends or needs a move. `once` stops after a throw, score or move."""
        stage, throw, dice, scores = self.stage, self.throw, self.dice, self.scores
        while (player := stage.player) is not None:
            computer, luck = self.players[player]
            drawn = dice.hand_to(len(self.closings), player, luck)
            if stage.is_question:
                if computer is None:
                    break
                stage = self._answered(stage, self._move(computer, stage, throw))
            else:
                while True:
                    if throw.moves:
                        if computer is None:
                            self.stage, self.throw = stage, throw
                            return
                        is_asked = throw.cargo or computer.watches
                        throw = throw[self._move(computer, stage, throw) if is_asked else ROLL]
                    elif count := throw.dice_in_hand:
                        ready = drawn[count]
                        throw = throw[ready.pop() if ready else dice.throw(count, luck)]
                        self.rerolls += 1
                    else:
                        break
                    if once:
                        self.stage, self.throw = stage, throw
                        return
                self.finished[player] = stage, throw
                scores.append(throw.cargo)
                contest, stage = stage.contest, stage[throw.cargo]
                if not stage.scores:
                    self.closings.append((contest, scores))
                    self.scores = scores = []
            throw = stage.first
            if once:
                break
        self.stage, self.throw = stage, throw

    def _move(self, computer: Computer, stage: Stage, throw: Throw) -> Move:
        obs = stage.situation if computer.layout.added else stage.spot
        move = computer[throw.head + obs + throw.tail]
        if isinstance(move, tuple):
            return Move((1 + bisect(move, self.dice.fraction())) % (1 + len(move)))
        return move

    def _answered(self, stage: Stage, move: Move) -> Stage:
        assert stage.player is not None
        self.finished[stage.player] = stage, throw_of(Turn(0), stage.first.house)
        return stage_of(stage.game.after_move(move))
