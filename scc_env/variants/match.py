"""A match: a fixed number of rounds whose scores add up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from scc_env.arrays import Bools, Ints
from scc_env.game.rules import BEST_SCORE, Players, Round, Scores, Tally, highest
from scc_env.observations.layout import AnyObservation, Field
from scc_env.settings import Setting, TableSettings, number
from scc_env.variants.conditions import counted, lead_after_keeping
from scc_env.variants.tally import GOAL, Tallies, TallyVariant
from scc_env.words import count, listed, spelled

MAX_ROUNDS = 100
MAX_EXACT_ROUNDS = 20
ROUNDS = Setting[int](
    "rounds",
    5,
    f"in a match, 1 to {MAX_ROUNDS}",
    lambda n: spelled(n, "round"),
    number(1, MAX_ROUNDS),
)


class MatchObservation(NamedTuple):
    """What a policy sees in a match: `Observation`'s fields, and two more."""

    captured: int
    rolls_left: int
    cargo: int
    point: int
    leaders: int
    before: int
    after: int
    rounds_left: int  # after this one
    leads: tuple[int, ...]  # over each opponent, going round the table; negative when behind


@dataclass(frozen=True)
class Match(Tally):
    rounds_left: int = 0  # after the one at hand

    def with_totals(self, totals: Scores) -> Self:
        if self.rounds_left:
            return replace(self, totals=totals, rounds_left=self.rounds_left - 1)
        return replace(self, totals=totals, winners=highest(self.order, totals))

    def shown(self, round_: Round) -> tuple[int, ...]:
        own, *others = self.totals_from_thrower(round_)
        return (self.rounds_left, *(own - total for total in others))


class Matches(Tallies):
    rules = Match

    def __init__(self, first: Match, players: int, count: int) -> None:
        super().__init__(first, players, count)
        self.rounds_left = self.each(first.rounds_left, np.int16)

    def ends(self, games: Bools) -> Bools:
        last: Bools = self.rounds_left == 0
        self.rounds_left -= games & ~last
        return games & last

    def shown(self, player: int, scores: Ints) -> list[Ints]:
        own, *others = self.totals_from(player, scores)
        return [self.rounds_left, *(own - total for total in others)]


def new_match(order: Players, rounds: int) -> Match:
    return Match(order, totals=(0,) * len(order), rounds_left=rounds - 1)


class MatchVariant(TallyVariant):
    """Rounds whose scores add up. The reward is 1 for the best total, shared on a tie."""

    name, env_id = "match", "ShipCaptainCrewMatch-v0"
    settings = (ROUNDS, *TallyVariant.seating)
    observation, batched = MatchObservation, Matches
    achievement = "wins {} of matches"
    quantities = (
        counted("rounds_left", "round", "to follow"),
        lead_after_keeping("o.leads[0]"),
    )

    def contest(self, table: TableSettings, order: Players) -> Match:
        return new_match(order, table[ROUNDS])

    def fields(self, values: Mapping[str, Any]) -> tuple[Field, ...]:
        most = BEST_SCORE * values["rounds"]
        return Field(values["rounds"]), Field(2 * most + 1, -most, length=values["players"] - 1)

    def settings_behind(self, sizes: Sequence[int]) -> dict[str, Any]:
        return {"rounds": sizes[0], "players": len(sizes)}

    def too_large(self, table: TableSettings) -> str:
        if table.players > 2 or table[ROUNDS] > MAX_EXACT_ROUNDS:
            return (
                f"a match of {table.players} players and {table[ROUNDS]} rounds is too large to "
                f"solve: the limit is 2 players and {MAX_EXACT_ROUNDS} rounds"
            )
        return ""

    def usual_rounds(self, table: TableSettings) -> int:
        return table[ROUNDS]

    def goal(self, table: TableSettings) -> str:
        return GOAL.format(f"for {count(table[ROUNDS], 'round')}")

    def told(self, obs: AnyObservation) -> str:
        each = (f"{_margin(lead)} against opponent {n}" for n, lead in enumerate(obs.leads, 1))
        return (
            f"The match has {count(obs.rounds_left, 'round')} after this one. "
            f"Counting all finished turns, you are {listed(each)}."
        )

    def standing(self, obs: AnyObservation) -> str:
        left = obs.rounds_left
        when = f"with {spelled(left, 'round')} to follow" if left else "in the last round"
        return f"{_margin(min(obs.leads))} {when}"

    def lead(self, obs: AnyObservation) -> int:
        return int(min(obs.leads))

    def phase(self, table: TableSettings, obs: AnyObservation) -> str:
        return "before the last round" if obs.rounds_left else "in the last round"

    def heading(self, contest: Match, round_: Round, earlier: Sequence[Round]) -> str:
        left = contest.rounds_left
        when = f"{count(left, 'round')} to follow" if left else "last round"
        return f"{super().heading(contest, round_, earlier)}, {when}"


MATCH = MatchVariant()


def _margin(lead: int) -> str:
    return f"{abs(lead)} {'ahead' if lead > 0 else 'behind'}" if lead else "level"
