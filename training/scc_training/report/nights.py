"""Many nights at the bar, summed up: who won what, and how large the pots grew."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.special import stdtrit

from scc_agents import Estimate
from scc_env.arrays import Floats
from scc_env.dealer import Dealer, Seated
from scc_env.dice import Dice
from scc_env.game.money import Night, Stakes
from scc_env.game.rules import House
from scc_env.game.state import new_game
from scc_env.shortcuts import stage_of


@dataclass(frozen=True)
class PlayerResult:
    name: str
    luck: float
    wins: Estimate  # the share of all pots, with a split pot shared
    chips: Estimate  # net, per night
    chips_per_pot: Estimate
    broke: Estimate  # the share of nights ended without enough for an ante


@dataclass(frozen=True)
class PotSize:
    chips: int
    count: int
    share: Estimate
    at_least: Estimate  # the share of pots this large or larger


@dataclass(frozen=True)
class Nights:
    pots_played: int
    players: list[PlayerResult]
    pot_sizes: list[PotSize]


def _rate(amounts: Floats, per: Floats, is_share: bool = False) -> Estimate:
    """A ratio of totals. Pots in one night depend on each other, so the nights are the sample."""
    nights = len(per)
    rate = float(amounts.sum() / per.sum())
    error = float((amounts - rate * per).std(ddof=1) / per.mean()) / nights**0.5
    margin = float(stdtrit(nights - 1, 0.975)) * error
    if not is_share:
        return Estimate(rate, rate - margin, rate + margin)
    if rate in (0, 1):  # never or always seen: no spread to go by, so use the binomial bound
        margin = 1 - 0.025 ** (1 / nights)
    return Estimate(rate, max(rate - margin, 0.0), min(rate + margin, 1.0))


def simulate_nights(
    names: Sequence[str],
    regulars: Sequence[Seated],
    stakes: Stakes,
    bankroll: int,
    nights: int,
    pots: int,
    seed: int,
) -> Nights:
    """The first pot's starter goes round the table from night to night."""
    dice, bankrolls = Dice(np.random.default_rng(seed)), (bankroll,) * len(names)
    wins, chips = np.zeros((2, len(names), nights))
    sizes: list[Counter[int]] = [Counter() for _ in range(nights)]
    for index in range(nights):
        night = Night(
            (), stakes=stakes, bankrolls=bankrolls, pots_left=pots, starter=index % len(names)
        )
        dealer = Dealer(stage_of(new_game(House(), night.resumed())), regulars, dice)
        dealer.play_on()
        for (stage, _), round_ in zip(dealer.closings, dealer.rounds, strict=True):
            night = cast(Night, stage.game.contest).settled(round_.scores).ridden()
            if night.order or not night.payout:
                continue
            sizes[index][sum(night.payout.chips)] += 1
            for winner in night.payout.winners:
                wins[winner, index] += 1 / len(night.payout.winners)
        chips[:, index] = night.bankrolls

    played, once = np.array([float(each.total()) for each in sizes]), np.ones(nights)
    players = [
        PlayerResult(
            name,
            regular.luck,
            wins=_rate(won, played, is_share=True),
            chips=_rate(left - bankroll, once),
            chips_per_pot=_rate(left - bankroll, played),
            broke=_rate(1.0 * (left < stakes.ante), once, is_share=True),
        )
        for name, regular, won, left in zip(names, regulars, wins, chips, strict=True)
    ]
    spread, larger = [], played.copy()
    for size in sorted(set().union(*sizes)):
        counts = np.array([each[size] for each in sizes], dtype=float)
        shares = _rate(counts, played, is_share=True), _rate(larger, played, is_share=True)
        spread.append(PotSize(size, int(counts.sum()), *shares))
        larger -= counts
    return Nights(int(played.sum()), players, spread)
