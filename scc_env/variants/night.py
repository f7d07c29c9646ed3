"""A night of pots, played for chips. When a pot rides, the agent may sit out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.exact.model import ExactModel
from scc_env.exact.night_models import Consequences, consequences, exact_night, places_of
from scc_env.exact.rounds import situations_at
from scc_env.game.batched_money import BatchedNights
from scc_env.game.money import Night, Stakes
from scc_env.game.rules import Players, Round, ring
from scc_env.observations.layout import MAX_PLAYERS, AnyObservation, Field, Row
from scc_env.observations.states import QUESTION_MOVES, States
from scc_env.settings import (
    AGENT,
    LUCK,
    OPPONENT_LUCK,
    OPPONENTS,
    PLAYERS,
    SEAT,
    START,
    Setting,
    TableSettings,
    number,
)
from scc_env.variants.base import Variant
from scc_env.variants.conditions import counted
from scc_env.words import Units, count, spelled

MAX_POTS = 100
MAX_EXACT_PLAYERS, MAX_EXACT_POTS = 6, 20
ROUNDS = 10  # in a pot, at most
ANTE = lcm(*range(1, MAX_PLAYERS + 1))  # in chips so small that any share of a pot is whole
BANKROLL = ANTE * ROUNDS * (MAX_POTS + 1)  # more than a night can cost
POTS = Setting[int](
    "pots", 10, f"in a night, 1 to {MAX_POTS}", lambda n: spelled(n, "pot"), number(1, MAX_POTS)
)


class NightObservation(NamedTuple):
    """What a policy sees in a night. When asked to stay in, it has all its throws left."""

    captured: int
    rolls_left: int
    cargo: int
    point: int
    leaders: int
    before: int
    after: int
    rides: int  # this pot's ties so far
    pots_left: int  # after this one


@dataclass(frozen=True, kw_only=True)
class NightForAntes(Night):
    """A night at which nobody runs out of chips."""

    def shown(self, round_: Round) -> tuple[int, ...]:
        return self.rides, self.pots_left

    def payoff(self, player: int) -> float:
        """The player's gain in antes. An ante counts as lost only once its round is over."""
        staked = player in self.order and not self.tied
        return (self.bankrolls[player] - BANKROLL) / ANTE + staked


class NightsForAntes(BatchedNights):
    rules = NightForAntes

    def shown(self, player: int, scores: Ints) -> list[Ints]:
        return [self.rides, self.pots_left]

    def payoff(self, player: int) -> Floats:
        staked = self.seated[player] & ~self.tied.any(axis=0)
        return np.asarray((self.bankrolls[player] - BANKROLL) / ANTE + staked)


def _new_night(order: Players, pots: int, start: Any) -> NightForAntes:
    return NightForAntes(
        (),
        stakes=Stakes(ANTE, "ride", start),
        bankrolls=(BANKROLL,) * len(order),
        pots_left=pots,
        choosers=(AGENT,),
        most_rides=ROUNDS - 1,
        starter=order[0],
    ).resumed()


class NightVariant(Variant):
    """Pot after pot. The reward is chips, in antes: each round pays its winnings less its ante."""

    name, env_id = "night", "ShipCaptainCrewNight-v0"
    settings = (POTS, START, PLAYERS, SEAT, OPPONENTS, LUCK, OPPONENT_LUCK)
    observation, batched, question = NightObservation, NightsForAntes, QUESTION_MOVES
    pot_by_pot = True
    opponents_note = "Opponents always stay in."
    units, achievement = Units(1, " antes", "antes"), "gains {} a night"
    quantities = (counted("rides", "tie", "so far"), counted("pots_left", "pot", "to follow"))
    rest_words = " over the rest of the night"
    seat_note = (
        "The seat is that of the first pot. Win (alone in first place), tie (sharing it) and bust "
        "are for the night's first round. Chips are the mean gain per pot, in antes."
    )

    def contest(self, table: TableSettings, order: Players) -> NightForAntes:
        return _new_night(order, table[POTS], table[START])

    def contest_at(self, table: TableSettings, situation: Row, is_question: bool) -> NightForAntes:
        _, _, before, _, rides, pots_left = situation
        night = _new_night(ring(table.players, -before), pots_left + 1, table[START])
        while night.rides < rides:
            night = night.after_round((0,) * table.players)  # If all bust, the pot rides.
            if night.rides < rides or not is_question:
                night = night.after_answer(stays=True)
        return night

    def fields(self, values: Mapping[str, Any]) -> tuple[Field, ...]:
        return Field(ROUNDS), Field(values["pots"])

    def settings_behind(self, sizes: Sequence[int]) -> dict[str, Any]:
        return {"pots": min(sizes[-1], MAX_POTS)}

    def too_large(self, table: TableSettings) -> str:
        if table.players > MAX_EXACT_PLAYERS or table[POTS] > MAX_EXACT_POTS:
            return (
                f"a night of {table.players} players and {table[POTS]} pots is too large to solve: "
                f"the limit is {MAX_EXACT_PLAYERS} players and {MAX_EXACT_POTS} pots"
            )
        return ""

    def states(self, table: TableSettings, seats: Sequence[int], is_agent: bool) -> States:
        """The states of every seat, since the start moves round the table."""
        stages, places = _stages(table[POTS]), places_of(table.players)
        if is_agent:
            questions = [(0, 0, *place, *stage) for place in places for stage in stages if stage[0]]
            return States(table.layout, situations_at(places, stages), np.array(questions))
        without_agent = places_of(table.players - 1) if table.players > 2 else []
        return States(table.layout, situations_at(places + without_agent, stages))

    def build_model(self, table: TableSettings) -> ExactModel:
        rules = _consequences(table.players, table[POTS], table[START])
        return exact_night(table, self.states(table, table.seats, is_agent=True), rules)

    def repeated_pots(self, table: TableSettings) -> tuple[Consequences, int]:
        return _consequences(table.players, min(table[POTS], 2), table[START]), table[POTS]

    def usual_rounds(self, table: TableSettings) -> int:
        return table[POTS]

    def fair_value(self, table: TableSettings) -> float:
        return 0.0

    def best_win(self, table: TableSettings) -> float:
        return table.players

    def chips(self, table: TableSettings, value: Any, rounds: Any) -> Any:
        return value / table[POTS]

    def goal(self, table: TableSettings) -> str:
        starter = {
            "winner": "A pot's winner, or the earliest of those who share it, starts the next",
            "rotate": "The start moves on by one player with each pot",
        }[table[START]]
        return (
            f"The night has {count(table[POTS], 'pot')}. Each round costs its players an ante "
            "of 1 chip, and its best score wins the pot. If that is tied, even at 0, the pot stays "
            "for another round in the same order. You may then ROLL to ante again, or SIT_OUT "
            f"until the next pot. Opponents always ante again. Those tied in a pot's {ROUNDS}th "
            f"round share it. {starter}. Make your average gain of chips as high as you can."
        )

    def told(self, obs: AnyObservation) -> str:
        return (
            f"This pot has had {count(obs.rides, 'tied round')}. "
            f"The night has {count(obs.pots_left, 'pot')} after this one."
        )

    def position(self, obs: AnyObservation, players: int = 0) -> str:
        if obs.cargo:
            return super().position(obs)
        return f"with {spelled(obs.after, 'player')} to come, {self.standing(obs)}"

    def standing(self, obs: AnyObservation) -> str:
        left = obs.pots_left
        when = f"with {spelled(left, 'pot')} to follow" if left else "in the last pot"
        return f"after {spelled(obs.rides, 'tie')} {when}" if obs.rides else when

    def heading(self, contest: NightForAntes, round_: Round, earlier: Sequence[Round]) -> str:
        if contest.winners:
            return "The night is over"
        left = f"{count(contest.pots_left, 'pot')} to follow" if contest.pots_left else "last pot"
        return f"{super().heading(contest, round_, earlier)}, {contest.chips // ANTE} antes, {left}"

    def margins(self, contest: NightForAntes, round_: Round) -> list[str]:
        return [f"net {contest.payoff(player):+.3g}" for player in round_.order]


NIGHT = NightVariant()


def _stages(pots: int) -> Ints:
    """Every (rides, pots_left), in the order in which a night can reach them."""
    return np.array([(rides, left) for left in reversed(range(pots)) for rides in range(ROUNDS)])


@lru_cache(maxsize=4)
def _consequences(players: int, pots: int, start: str) -> Consequences:
    return consequences(partial(_new_night, start=start), players, _stages(pots))
