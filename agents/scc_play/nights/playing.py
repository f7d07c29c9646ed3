"""Playing many nights at the bar: in batches, or one by one for those who must. The dice agree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

import numpy as np

from scc_env.arrays import Ints
from scc_env.engine.dealer import Dealer, Seated, afresh
from scc_env.engine.transition_cache import stage_of
from scc_env.game.batched_contest import head_count
from scc_env.game.batched_money import BatchedNights
from scc_env.game.money import Night
from scc_env.game.rules import House, Round
from scc_env.game.state import new_game
from scc_env.sampling.common_dice import CommonDice, Keys, game_keys
from scc_env.sampling.playout import BLOCK, play_out
from scc_env.variants.night import ROUNDS

FEWEST_IN_A_BATCH = 30  # the dealer plays fewer nights faster


@dataclass(frozen=True, kw_only=True)
class BarNight(Night):
    """A night whose pots may ride without limit. Policies see at most the night env's rides."""

    def shown(self, round_: Round) -> tuple[int, ...]:
        return min(self.rides, ROUNDS - 1), self.pots_left


class BarNights(BatchedNights):
    rules = BarNight

    def shown(self, player: int, scores: Ints) -> list[Ints]:
        return [np.minimum(self.rides, ROUNDS - 1), self.pots_left]


class Ledger:
    """What came of each night. The nights are on every array's last axis."""

    def __init__(self, players: int, nights: int) -> None:
        self.wins = np.zeros((players, nights))  # pots, with a split pot shared
        self.bankrolls = np.zeros((players, nights))  # at the end
        self.pots: dict[int, Ints] = defaultdict(lambda: np.zeros(nights, np.int32))  # by size


def play_nights(
    night: BarNight, house: House, regulars: Sequence[Seated], nights: int, seed: int, live: bool
) -> Ledger:
    """The first pot's starter goes round the table from night to night.

    `night` has yet to be opened. With `live`, the nights are played one after another.
    """
    ledger, keys = Ledger(len(regulars), nights), game_keys(seed, nights)
    if live or nights < FEWEST_IN_A_BATCH:
        for index, key in enumerate(keys.tolist()):
            opened = replace(night, starter=index % len(regulars)).resumed()
            dealer = Dealer(stage_of(new_game(house, opened)), afresh(regulars), CommonDice(key))
            _deal(dealer, ledger, index)
    else:
        for start in range(0, nights, BLOCK):
            _play_batch(night.resumed(), regulars, keys[start : start + BLOCK], ledger, start)
    return ledger


def _deal(dealer: Dealer, ledger: Ledger, index: int) -> None:
    dealer.play_on()
    nights = [cast(Night, contest) for contest, _ in dealer.closings]
    nights.append(cast(Night, dealer.stage.contest))
    for before, after in pairwise(nights):
        if after.payout and (after.winners or after.pots_left < before.pots_left):
            ledger.pots[sum(after.payout.chips)][index] += 1
            for winner in after.payout.winners:
                ledger.wins[winner, index] += 1 / len(after.payout.winners)
    ledger.bankrolls[:, index] = nights[-1].bankrolls


def _play_batch(
    night: BarNight, regulars: Sequence[Seated], keys: Keys, ledger: Ledger, start: int
) -> None:
    nights, part = BarNights(night, len(regulars), len(keys)), slice(start, start + len(keys))
    nights.starter[:] = np.arange(part.start, part.stop) % len(regulars)
    for games, _ in play_out(nights, regulars, keys):
        winners, paid = nights.paid_to & games, nights.paid * games
        ledger.wins[:, part] += winners / np.maximum(head_count(winners), 1)
        for size in np.unique(paid[paid > 0]).tolist():
            ledger.pots[size][part] += paid == size
    ledger.bankrolls[:, part] = nights.bankrolls
