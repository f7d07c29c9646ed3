"""One immutable state for any game: who acts, which moves are legal, and what follows."""

from typing import NamedTuple

from scc_env.game.rules import Contest, Faces, House, Move, Round, Turn

THE_DICE = -1  # as an actor, beside the players 0, 1, 2...


class Game(NamedTuple):
    """A state of play. `new_game` makes the first, and the `after_` methods give the next."""

    house: House
    contest: Contest
    round: Round
    turn: Turn

    @property
    def player(self) -> int | None:
        """Whose turn or question it is, or None when the game is over."""
        if self.contest.winners:
            return None
        asking = self.contest.asking
        return self.round.order[len(self.round.scores)] if asking is None else asking

    @property
    def moves(self) -> tuple[Move, ...]:
        """What the player may do. There are none while the dice act."""
        if self.contest.asking is not None:
            return (Move.ROLL, Move.SIT_OUT)
        return self.turn.moves(self.house)

    @property
    def actor(self) -> int | None:
        """The player, THE_DICE, or None when the game is over."""
        return self.player if self.moves or self.player is None else THE_DICE

    @property
    def situation(self) -> tuple[int, ...]:
        """All that the player sees but their own dice. It stays fixed during a turn."""
        order, scores = self.round
        asking = self.contest.asking
        before = len(scores) if asking is None else order.index(asking)
        place = (before, len(order) - before - 1)
        return self.round.standing + place + self.contest.shown(self.round)

    def after_throw(self, faces: Faces) -> "Game":
        return self._with(self.turn.after_throw(faces))

    def after_move(self, move: Move) -> "Game":
        if self.contest.asking is not None:
            return new_game(self.house, self.contest.after_answer(stays=move != Move.SIT_OUT))
        return self._with(self.turn.after_move(move, self.house))

    def after_turn(self, score: int) -> "Game":
        """The game once the turn at hand has scored this, however its dice fell."""
        round_ = self.round.after_turn(score)
        if round_.over:
            return new_game(self.house, self.contest.after_round(round_.scores))
        return Game(self.house, self.contest, round_, Turn(self.house.throws))

    def _with(self, turn: Turn) -> "Game":
        return self._replace(turn=turn) if turn.rolls_left else self.after_turn(turn.cargo)


def new_game(house: House, contest: Contest, scores: tuple[int, ...] = ()) -> Game:
    """The game at the start of a contest's next round, or after some of that round's turns."""
    return Game(house, contest, Round(contest.order, scores), Turn(house.throws))
