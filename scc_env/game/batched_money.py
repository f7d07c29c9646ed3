"""The money rules for many nights at once: `game.money.Night`, method for method."""

from typing import ClassVar

import numpy as np

from scc_env.arrays import Bools, Ints
from scc_env.game.batched_contest import Contests, blend, head_count, highest
from scc_env.game.money import Night


class BatchedNights(Contests):
    """Many nights. `paid` and `paid_to` describe the pot that the latest round settled, if any."""

    rules: ClassVar[type[Night]] = Night

    def __init__(self, first: Night, players: int, count: int) -> None:
        super().__init__(first, players, count)
        self.bankrolls = self.each(first.bankrolls, np.int64)
        self.pots_left = self.each(first.pots_left, np.int64)
        self.chips, self.paid = self.each(first.chips, np.int64), self.each(0, np.int64)
        self.rides = self.each(first.rides, np.int32)
        self.tied, self.paid_to = np.zeros((2, players, count), dtype=bool)

    @property
    def shrinks(self) -> bool:
        return True

    def can_pay(self) -> Bools:
        return np.asarray(self.bankrolls >= self.first.stakes.ante)

    def after_round(self, games: Bools, scores: Ints) -> None:
        ties, best = self.first.stakes.ties, highest(self.seated, scores)
        won = (head_count(best) == 1) | (ties == "split")
        if self.first.most_rides is not None:
            won |= self.rides == self.first.most_rides
        level = games & ~won
        self.paid *= ~games
        self.paid_to &= ~games
        self._pay(games & won, best)
        if ties == "playoff":
            blend(self.seated, level, best)
        elif level.any():
            self.tied |= best & level
            self.rides += level
            choosers = self.mask(self.first.choosers)[:, None]
            self.asked |= level & choosers & self.seated & self.can_pay()
            self.after_answers(level & ~self.asked.any(axis=0), np.zeros_like(best))

    def after_answers(self, games: Bools, out: Bools) -> None:
        if games.any():
            staying = self.seated & ~out & self.can_pay()
            count = head_count(staying)
            self.asked &= ~games
            self._pay(games & (count < 2), staying | self.tied & (count == 0))
            self._ante(games & (count >= 2), staying)

    def _pay(self, games: Bools, winners: Bools) -> None:
        """Pay these pots out, and open the next."""
        if not games.any():
            return
        winners = winners & games
        each, odd = np.divmod(self.chips, np.maximum(head_count(winners), 1))
        self.bankrolls += winners * each
        if (odd * games).any():
            for player, has_won in enumerate(winners):
                self.bankrolls[player] += has_won & (self.ahead_of(player, winners) < odd)
        self.paid += self.chips * games
        self.paid_to |= winners
        rotated = (self.starter + 1) % self.players
        by_winner = self.first.stakes.start == "winner"
        blend(self.starter, games, self.earliest(winners) if by_winner else rotated)
        self.chips *= ~games
        self.rides *= ~games
        self.tied &= ~games

        able = self.can_pay()
        over = games & ((self.pots_left == 0) | (head_count(able) < 2))
        if len(ended := over.nonzero()[0]):
            self.winners[:, ended] = highest(True, self.bankrolls.take(ended, axis=1))
        self.seated &= ~over
        games = games & ~over
        if not able.all():
            blend(self.starter, games, self.earliest(able))
        self.pots_left -= games
        self._ante(games, able)

    def _ante(self, games: Bools, players: Bools) -> None:
        ante = np.int64(self.first.stakes.ante)
        blend(self.seated, games, players)
        self.bankrolls -= (players & games) * ante
        self.chips += (head_count(players) * games) * ante
        self.tied &= ~games
