"""The score of a game as its players see it, in chips or in points, and the news of each round."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from scc_env.game.money import Night, Stakes
from scc_env.game.rules import BEST_SCORE, Contest, Move, Players, Round, Tally, ring
from scc_env.words import count
from scc_play.terminal.moments import Moment, news, pause
from scc_play.terminal.players import Player, joined


@dataclass(frozen=True, kw_only=True)
class RecordedNight(Night):
    """The dealer goes from the end of one round straight to the start of the next. This night keeps
    the two states that its rules passed through on the way, so that they can be shown.
    """

    # Once the round or the answer is in, and once a riding pot has been anted again or paid.
    passed: tuple[Self, ...] = ()

    def resumed(self) -> Self:
        settled = replace(self, passed=())
        ridden = settled.ridden()
        return replace(Night.resumed(ridden), passed=(settled, ridden))


class Scoreboard(ABC):
    unit: str
    column: str  # the title of `tallies`
    stakes: str  # what is played for
    stage = ""  # such as "Pot 2 of 5"
    contest: Contest  # for the dealer to start from

    def __init__(self, players: Sequence[Player]) -> None:
        self.players, self.everyone = players, ring(len(players), 0)

    @abstractmethod
    def tallies(self, round_: Round) -> tuple[int, ...]:
        """Each player's chips or points."""

    @abstractmethod
    def open_round(self, contest: Any) -> str:
        """Take the dealer's contest, and announce the round."""

    @abstractmethod
    def close_round(self, round_: Round, following: Any) -> Iterator[Moment]:
        """Tell how a round came out. `following` is the dealer's contest after it."""

    @abstractmethod
    def results(self, round_: Round) -> dict[str, Sequence[int]]:
        """The columns of the closing table. The last decides who wins."""

    def close(self) -> list[str]:
        """End the game wherever it stands, and say what that settles."""
        return []

    def is_broke(self, player: int) -> bool:
        return False

    def may_buy_in(self) -> Players:
        """The people who are to be offered more chips."""
        return ()

    def obvious_move(self, round_: Round, cargo: int) -> Move | None:
        """KEEP if no throw could do better, and ROLL if the cargo is of no use."""
        return Move.KEEP if cargo == BEST_SCORE else None


class PointsScoreboard(Scoreboard):
    """The scoreboard of a match or a race."""

    unit, column = "point", "total"
    contest: Tally

    def __init__(
        self, players: Sequence[Player], contest: Tally, stakes: str, of: str = ""
    ) -> None:
        super().__init__(players)
        self.contest, self.stakes, self._of, self._rounds = contest, stakes, of, 0

    def tallies(self, round_: Round) -> tuple[int, ...]:
        return self.contest.running_totals(round_.scores)

    def open_round(self, contest: Tally) -> str:
        self.contest, self._rounds = contest, self._rounds + 1
        self.stage = f"Round {self._rounds}{self._of}"
        return f"{self.stage}."

    def close_round(self, round_: Round, following: Tally) -> Iterator[Moment]:
        totals = zip(self.players, self.tallies(round_), strict=True)
        yield pause(f"Totals: {', '.join(f'{player.name} {n}' for player, n in totals)}.")

    def results(self, round_: Round) -> dict[str, Sequence[int]]:
        return {"total": self.tallies(round_)}


class ChipsScoreboard(Scoreboard):
    """The scoreboard of a night."""

    unit, column = "chip", "chips"
    contest: RecordedNight

    def __init__(self, players: Sequence[Player], stakes: Stakes, pots: int, bankroll: int) -> None:
        super().__init__(players)
        self.pots, self.bankroll = pots, bankroll
        self.bought, self.won = [bankroll] * len(players), [0] * len(players)
        people = tuple(index for index in self.everyone if players[index].is_person)
        self.night = RecordedNight(
            (), stakes=stakes, bankrolls=tuple(self.bought), pots_left=pots, choosers=people
        )
        self.contest = self.night.resumed()
        self._in_the_pot: Players = ()  # when it was opened

    @property
    def stakes(self) -> str:  # type: ignore[override]
        ante, ties, _ = self.night.stakes
        return f"{count(self.night.chips, 'chip')} · ante {ante} · ties: {ties}"

    def tallies(self, round_: Round) -> tuple[int, ...]:
        return self.night.bankrolls

    def open_round(self, contest: RecordedNight) -> str:
        self._in_the_pot = self._in_the_pot if self.night.order else contest.order
        self.night, self.stage = contest, f"Pot {self.pots - contest.pots_left} of {self.pots}"
        starter = self.players[contest.order[0]].name
        return f"{self.stage} holds {count(contest.chips, 'chip')}. {starter} starts."

    def close_round(self, round_: Round, following: RecordedNight) -> Iterator[Moment]:
        self.night = night = following.passed[0]
        if night.order:
            point, tied = round_.standing[0], round_.leaders
            tie = f"{joined(self.players, tied)} tie on {point}." if point else "Everyone busts."
            yield pause(f"{tie} {'The pot rides.' if night.tied else 'They go to a playoff.'}")
        for player in night.order if night.tied else ():
            if not night.can_pay(player):
                yield news(f"{self.players[player].name} cannot pay, and sits out.")
        yield from self._tell_if_paid(following)

    def note_answer(self, following: RecordedNight) -> Iterator[Moment]:
        """`following` is the dealer's contest once a person has said whether they stay in."""
        self.night = following.passed[0]
        yield from self._tell_if_paid(following)

    def staying(self) -> Night:
        """Return the night if all who are yet to answer stay in. It has no order if one is left."""
        night = self.night
        while night.asking is not None:
            night = night.answered(stays=True)
        return night.ridden()

    def may_buy_in(self) -> Players:
        """The people whom the last pot broke, if it is paid and another is to come."""
        between_pots = not self.night.order and self.night.pots_left
        return tuple(p for p in self._broken() if between_pots and self.players[p].is_person)

    def buy_in(self, player: int) -> None:
        """Sell a person as many chips as they began with. The dealer must start from `contest`."""
        self.bought[player] += self.bankroll
        chips = (n + self.bankroll * (p == player) for p, n in enumerate(self.night.bankrolls))
        self.night = replace(self.night, bankrolls=tuple(chips))
        self.contest = self.night.resumed()

    def results(self, round_: Round) -> dict[str, Sequence[int]]:
        chips = self.night.bankrolls
        gains = [end - paid for end, paid in zip(chips, self.bought, strict=True)]
        return {"pots": self.won, "bought": self.bought, "chips": chips, "gain": gains}

    def close(self) -> list[str]:
        if not self.night.chips:
            return []
        self.night = self.night.closed()
        return [f"The night ends with a pot on the table. {self._note_payout()}"]

    def is_broke(self, player: int) -> bool:
        return player not in self.night.order and not self.night.can_pay(player)

    def obvious_move(self, round_: Round, cargo: int) -> Move | None:
        point, is_last = round_.standing[0], len(round_.scores) + 1 == len(round_.order)
        if cargo < point:
            return Move.ROLL
        return Move.KEEP if is_last and cargo > point else super().obvious_move(round_, cargo)

    def _broken(self) -> Players:
        return tuple(filter(self.is_broke, self._in_the_pot))

    def _tell_if_paid(self, following: RecordedNight) -> Iterator[Moment]:
        if (night := following.passed[1]).order:
            return
        self.night = night
        text = self._note_payout()
        if broke := self._broken():
            text += f" {joined(self.players, broke)} {'are' if broke[1:] else 'is'} broke."
        yield pause(text)

    def _note_payout(self) -> str:
        assert self.night.payout
        winners, chips = self.night.payout
        for winner in winners:
            self.won[winner] += 1
        verb = "share" if len(winners) > 1 else "wins"
        return f"{joined(self.players, winners)} {verb} the pot of {count(sum(chips), 'chip')}."
