"""The money rules of a night at the bar, over whole chips that are never lost.

The corners:

- Whoever cannot pay the ante sits out. The night is over when fewer than two can.
- A starter who sits out passes the first throw to the next player round the table.
- A playoff settles the round that was tied, and costs no ante.
- If just one player stays in a riding pot, it is theirs without an ante or a throw.
- If nobody stays in, or the night ends first, those who tied in its last round share it.
- Chips that do not divide evenly go to the earliest throwers among those who share.
- Under `winner`, the earliest thrower among those who share a pot starts the next.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from scc_env.game.rules import Contest, Players, Pot, Scores, Ties, highest, ring


class Stakes(NamedTuple):
    ante: int = 1
    ties: Ties = "ride"
    start: Literal["winner", "rotate"] = "winner"


class Payout(NamedTuple):
    winners: Players
    chips: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Night(Contest):
    """Pot after pot. `settled` and `resumed` are the two halves of `after_round`.

    Between them, `order` is empty if the pot has been paid, and `tied` is not if it rides.
    A new night has an empty `order` too, and `resumed` starts its first pot.
    """

    stakes: Stakes
    bankrolls: tuple[int, ...]
    pots_left: int  # that have yet to start
    choosers: Players = ()  # those who are asked whether they stay in. The rest always do.
    most_rides: int | None = None  # after which a tie shares the pot
    starter: int = 0
    chips: int = 0  # in the pot
    rides: int = 0
    tied: Players = ()
    answers: tuple[bool, ...] = ()  # so far, to whether the choosers stay in
    payout: Payout | None = None  # of the pot that was won last
    counts_scores = False

    def can_pay(self, player: int) -> bool:
        return self.bankrolls[player] >= self.stakes.ante

    @property
    def asked(self) -> Players:
        """The players who are asked whether to stay in the riding pot, in throwing order."""
        return tuple(p for p in self.order if self.tied and p in self.choosers and self.can_pay(p))

    @property
    def asking(self) -> int | None:
        return next(iter(self.asked[len(self.answers) :]), None) if self.tied else None

    def after_round(self, scores: Scores) -> Self:
        return self.settled(scores).resumed()

    def after_answer(self, stays: bool) -> Self:
        return self.answered(stays).resumed()

    def answered(self, stays: bool) -> Self:
        return replace(self, answers=(*self.answers, stays))

    def settled(self, scores: Scores) -> Self:
        """Pay the pot out, narrow it to a playoff, or leave it riding."""
        ties = "split" if self.rides == self.most_rides else self.stakes.ties
        pot = Pot(self.order, ties=ties).after_round(scores)
        if pot.winners:
            return self._paid(pot.winners)
        if ties == "playoff":
            return replace(self, order=pot.order)
        return replace(self, tied=highest(self.order, scores), rides=self.rides + 1)

    def ridden(self) -> Self:
        """Take another ante from each player who stays in the riding pot and can pay it."""
        if not self.tied or self.asking is not None:
            return self
        out = {p for p, stays in zip(self.asked, self.answers, strict=True) if not stays}
        order = tuple(p for p in self.order if p not in out and self.can_pay(p))
        return self._anted(order) if order[1:] else self._paid(order or self.tied)

    def resumed(self) -> Self:
        """Go on to a question, to the next round of this pot or the next, or to the end."""
        night = self.ridden()
        return night if night.order else night._opened()

    def _opened(self) -> Self:
        order = tuple(filter(self.can_pay, ring(len(self.bankrolls), self.starter)))
        if not self.pots_left or not order[1:]:
            return self.closed()
        return replace(self, starter=order[0], pots_left=self.pots_left - 1)._anted(order)

    def closed(self) -> Self:
        """End the night. A pot that is cut short in mid-round is shared by all who are in it."""
        night = self._paid(self.tied or self.order) if self.order else self
        return replace(night, winners=highest(ring(len(self.bankrolls), 0), night.bankrolls))

    def _anted(self, order: Players) -> Self:
        ante = self.stakes.ante
        bankrolls = tuple(chips - ante * (p in order) for p, chips in enumerate(self.bankrolls))
        chips = self.chips + ante * len(order)
        return replace(self, order=order, bankrolls=bankrolls, chips=chips, tied=(), answers=())

    def _paid(self, winners: Players) -> Self:
        each, odd = divmod(self.chips, len(winners))
        shares = {winner: each + (place < odd) for place, winner in enumerate(winners)}
        bankrolls = tuple(chips + shares.get(p, 0) for p, chips in enumerate(self.bankrolls))
        rotated = (self.starter + 1) % len(bankrolls)
        starter = winners[0] if self.stakes.start == "winner" else rotated
        paid = replace(self, bankrolls=bankrolls, payout=Payout(winners, tuple(shares.values())))
        return replace(paid, order=(), starter=starter, chips=0, rides=0, tied=(), answers=())
