"""The money rules of a night at the bar: pure functions, over whole chips that are never lost.

The corners:

- Whoever cannot pay the ante sits out. The night is over when fewer than two can.
- A starter who sits out passes the first throw to the next player round the table.
- A playoff settles the round that was tied, and costs no ante.
- If just one player stays in a riding pot, it is theirs without an ante or a throw.
- If nobody stays in, or the night ends first, those who tied in its last round share it.
- Chips that do not divide evenly go to the earliest throwers among those who share.
- Under `winner`, the earliest thrower among those who share a pot starts the next.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

from scc_env.game.rules import Players, Pot, Ties, highest, ring

Start = Literal["winner", "rotate"]
START_RULES: tuple[Start, ...] = get_args(Start)


class House(NamedTuple):
    ante: int = 1
    ties: Ties = "ride"
    start: Start = "winner"


class Payout(NamedTuple):
    winners: Players
    chips: tuple[int, ...]


class Night(NamedTuple):
    """Between pots, `order` is empty. While a pot rides, `tied` is not."""

    house: House
    bankrolls: tuple[int, ...]
    starter: int = 0
    pot: int = 0
    order: Players = ()  # who throws in the round at hand
    tied: Players = ()
    payout: Payout | None = None  # of the pot that has just been won

    def can_pay(self, player: int) -> bool:
        return self.bankrolls[player] >= self.house.ante

    @property
    def invited(self) -> Players:
        """Those who may ante for the next round, in throwing order."""
        present = self.order or ring(len(self.bankrolls), self.starter)
        return tuple(filter(self.can_pay, present))

    @property
    def over(self) -> bool:
        return not self.order and len(self.invited) < 2


def open_pot(night: Night) -> Night:
    if night.order or night.over:
        raise ValueError("a pot opens only when the last is won and two players can pay")
    return _collect_antes(night._replace(starter=night.invited[0]), night.invited)


def after_round(night: Night, scores: tuple[int, ...]) -> Night:
    """Pay the pot out, narrow it to a playoff, or leave it riding."""
    result = Pot(night.order, night.house.ties).after_round(scores)
    if result.winners:
        return _pay(night, result.winners)
    if night.house.ties == "playoff":
        return night._replace(order=result.order)
    return night._replace(tied=highest(night.order, scores))


def ride(night: Night, staying: Collection[int]) -> Night:
    """Those who stay in a riding pot, and can pay, ante again. The rest sit out until it is won."""
    if not night.tied:
        raise ValueError("no pot is riding")
    order = tuple(player for player in night.invited if player in staying)
    return _collect_antes(night, order) if len(order) > 1 else _pay(night, order or night.tied)


def close(night: Night) -> Night:
    """End the night. A pot that is cut short in mid-round is shared by all who are in it."""
    return _pay(night, night.tied or night.order) if night.order else night


def _collect_antes(night: Night, order: Players) -> Night:
    ante, paying = night.house.ante, set(order)
    bankrolls = tuple(chips - ante * (i in paying) for i, chips in enumerate(night.bankrolls))
    return Night(night.house, bankrolls, night.starter, night.pot + ante * len(order), order)


def _pay(night: Night, winners: Players) -> Night:
    each, odd = divmod(night.pot, len(winners))
    shares = {winner: each + (place < odd) for place, winner in enumerate(winners)}
    bankrolls = tuple(chips + shares.get(i, 0) for i, chips in enumerate(night.bankrolls))
    rotated = (night.starter + 1) % len(bankrolls)
    starter = winners[0] if night.house.start == "winner" else rotated
    return Night(night.house, bankrolls, starter, payout=Payout(winners, tuple(shares.values())))
