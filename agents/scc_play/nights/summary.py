"""Many nights at the bar, summed up: who won what, and how large the pots grew."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scc_agents.evaluation.monte_carlo import Estimate, estimate
from scc_env.arrays import Floats
from scc_env.engine.dealer import Seated
from scc_env.game.money import Stakes
from scc_play.nights.playing import BarNight, play_nights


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
class NightsSummary:
    pots_played: int
    players: list[PlayerResult]
    pot_sizes: list[PotSize]


def _rate(amounts: Floats, per: Floats, swing: float = 1.0, is_share: bool = False) -> Estimate:
    """A ratio of totals, by the delta method. `swing` is what one more pot adds to an amount.

    Pots in one night depend on each other, so the nights are the sample.
    """
    rate, usual = float(amounts.sum() / per.sum()), float(per.mean())
    _, low, high = estimate(rate + (amounts - rate * per) / usual, swing / usual, is_share)
    return Estimate(rate, min(low, rate), max(high, rate))


def simulate_nights(
    names: Sequence[str],
    regulars: Sequence[Seated],
    stakes: Stakes,
    bankroll: int,
    nights: int,
    pots: int,
    seed: int,
    live: bool = False,
) -> NightsSummary:
    """Computers on a night's observations choose whether to sit out, and the rest stay in.

    `live` is for a table where someone is random or has memory.
    """
    layouts = [each.computer.layout for each in regulars if each.computer is not None]
    night = BarNight(
        (),
        stakes=stakes,
        bankrolls=(bankroll,) * len(names),
        pots_left=pots,
        choosers=tuple(player for player, layout in enumerate(layouts) if layout.question),
    )
    ledger = play_nights(night, layouts[0].house, regulars, nights, seed, live)
    wins, chips = ledger.wins, ledger.bankrolls
    once, pot = np.ones(nights), stakes.ante * len(names)
    played = once * sum(ledger.pots.values())
    players = [
        PlayerResult(
            name,
            regular.luck,
            wins=_rate(won, played, is_share=True),
            chips=_rate(left - bankroll, once, pot),
            chips_per_pot=_rate(left - bankroll, played, pot),
            broke=_rate(1.0 * (left < stakes.ante), once, is_share=True),
        )
        for name, regular, won, left in zip(names, regulars, wins, chips, strict=True)
    ]
    spread, larger = [], played.copy()
    for size in sorted(ledger.pots):
        counts = ledger.pots[size].astype(float)
        shares = _rate(counts, played, is_share=True), _rate(larger, played, is_share=True)
        spread.append(PotSize(size, int(counts.sum()), *shares))
        larger -= counts
    return NightsSummary(int(played.sum()), players, spread)
