"""A night at the bar among computer players, with real dice."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scc_env.dice import Dice
from scc_env.episode import play_turn
from scc_env.game import money
from scc_env.game.money import Night
from scc_env.game.rules import Pot, Round
from scc_env.observation import situation_of
from scc_env.policy import PolicyFunction


class Regular(NamedTuple):
    policy: PolicyFunction
    luck: float = 0.0


class PlayedPot(NamedTuple):
    rounds: list[Round]
    night: Night  # once the pot has been paid


def play_round(order: tuple[int, ...], regulars: Sequence[Regular], dice: Dice) -> Round:
    pot, round_ = Pot(order), Round(order)
    for player in order:
        policy, luck = regulars[player]
        round_ = round_.after_turn(play_turn(policy, situation_of(pot, round_), dice, luck))
    return round_


def play_night(
    night: Night, regulars: Sequence[Regular], pots: int, dice: Dice
) -> Iterator[PlayedPot]:
    """Play so many pots, or until one player is left. All who can pay stay in a riding pot."""
    for _ in range(pots):
        if night.over:
            return
        night, rounds = money.open_pot(night), []
        while night.order:
            rounds.append(play_round(night.order, regulars, dice))
            night = money.after_round(night, rounds[-1].scores)
            if night.tied:
                night = money.ride(night, night.invited)
        yield PlayedPot(rounds, night)
