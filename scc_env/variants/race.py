"""A race: scores add up until, at the end of a round, someone has reached the target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, NamedTuple, Self

from scc_env.arrays import Bools, Ints
from scc_env.game.rules import BEST_SCORE, Players, Round, Scores, Tally, highest
from scc_env.observations.layout import AnyObservation, Field
from scc_env.settings import Setting, TableSettings, number
from scc_env.variants.conditions import lead_after_keeping, sized
from scc_env.variants.tally import GOAL, Tallies, TallyVariant
from scc_env.words import listed

MAX_TARGET = 1000
MAX_EXACT_TARGET = 100
USUAL_SCORE = 4  # of a turn, busts included
TARGET = Setting[int](
    "target", 50, f"of a race, 1 to {MAX_TARGET}", "a race to {}".format, number(1, MAX_TARGET)
)


class RaceObservation(NamedTuple):
    """What a policy sees in a race: `Observation`'s fields, and the totals of finished turns."""

    captured: int
    rolls_left: int
    cargo: int
    point: int
    leaders: int
    before: int
    after: int
    total: int
    totals: tuple[int, ...]  # the opponents', going round the table


@dataclass(frozen=True)
class Race(Tally):
    target: int = 0

    def with_totals(self, totals: Scores) -> Self:
        winners = highest(self.order, totals) if max(totals) >= self.target else ()
        return replace(self, totals=totals, winners=winners)

    def shown(self, round_: Round) -> tuple[int, ...]:
        return self.totals_from_thrower(round_)


class Races(Tallies):
    rules = Race

    def ends(self, games: Bools) -> Bools:
        reached: Bools = self.totals.max(axis=0) >= self.first.target
        return games & reached

    def shown(self, player: int, scores: Ints) -> list[Ints]:
        return self.totals_from(player, scores)


def new_race(order: Players, target: int) -> Race:
    return Race(order, (0,) * len(order), target)


class RaceVariant(TallyVariant):
    """Rounds until a total reaches `target`. The reward is 1 for the best, shared on a tie."""

    name, env_id = "race", "ShipCaptainCrewRace-v0"
    settings = (TARGET, *TallyVariant.seating)
    observation, batched, achievement = RaceObservation, Races, "wins {} of races"
    quantities = (
        lead_after_keeping("o.total - o.totals[0]"),
        sized("o.total + o.cargo", "keeping brings your total to {}"),
        sized("o.totals[0]", "the other player has {}"),
    )

    def contest(self, table: TableSettings, order: Players) -> Race:
        return new_race(order, table[TARGET])

    def fields(self, values: Mapping[str, Any]) -> tuple[Field, ...]:
        size = values["target"] + BEST_SCORE  # an earlier player may just have passed the target
        return Field(size), Field(size, length=values["players"] - 1)

    def settings_behind(self, sizes: Sequence[int]) -> dict[str, Any]:
        return {"target": max(sizes[0] - BEST_SCORE, 1), "players": len(sizes)}

    def too_large(self, table: TableSettings) -> str:
        if table.players > 2 or table[TARGET] > MAX_EXACT_TARGET:
            return (
                f"a race of {table.players} players to {table[TARGET]} is too large to solve: "
                f"the limit is 2 players and a target of {MAX_EXACT_TARGET}"
            )
        return ""

    def usual_rounds(self, table: TableSettings) -> int:
        return ceil(table[TARGET] / USUAL_SCORE)

    def goal(self, table: TableSettings) -> str:
        return GOAL.format(f"until a round ends with a total of {table[TARGET]} or more")

    def told(self, obs: AnyObservation) -> str:
        each = (f"opponent {number} has {total}" for number, total in enumerate(obs.totals, 1))
        return f"Counting all finished turns, {listed([f'you have {obs.total}', *each])}."

    def standing(self, obs: AnyObservation) -> str:
        return f"on {obs.total} against {max(obs.totals)}"

    def lead(self, obs: AnyObservation) -> int:
        return int(obs.total - max(obs.totals))

    def phase(self, table: TableSettings, obs: AnyObservation) -> str:
        near = max(table[TARGET] - BEST_SCORE, 0)  # from where one turn can end the race
        if max(obs.total, *obs.totals) < near:
            return f"while all totals are under {near}"
        return f"once a total is {near} or more" if near else ""

    def heading(self, contest: Race, round_: Round, earlier: Sequence[Round]) -> str:
        return f"{super().heading(contest, round_, earlier)}, race to {contest.target}"


RACE = RaceVariant()
