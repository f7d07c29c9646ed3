"""Grading by real dice: for tables with no exact model, and as a check on those that have one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scc_agents.policies.loading import policy_for
from scc_env.adapting import Agent
from scc_env.arrays import Floats
from scc_env.checks import whole_number
from scc_env.dice import Dice
from scc_env.game.rules import Faces, highest
from scc_env.players import Computer
from scc_env.policy import Policy, PolicyError, is_function
from scc_env.table import AGENT, Table
from scc_env.unwrap import AnyEnv, table_of

Z_95 = 1.959964


class Estimate(NamedTuple):
    """A mean and its 95% interval, by the normal approximation."""

    value: float
    low: float
    high: float


def estimate(samples: Floats) -> Estimate:
    mean = float(samples.mean())
    margin = Z_95 * float(samples.std(ddof=1)) / len(samples) ** 0.5
    return Estimate(mean, mean - margin, mean + margin)


class Tape(Dice):
    """Dice that can be wound back, so that one policy after another meets the same throws.

    Throws of each size have their own track. A policy that rerolls its cargo therefore shifts
    only later cargoes, and everyone still finds the same ships, captains and crews.
    """

    def __init__(self, generator: np.random.Generator) -> None:
        super().__init__(generator)
        self._tracks: dict[tuple[int, float], list[Faces]] = defaultdict(list)
        self._played: dict[tuple[int, float], int] = defaultdict(int)
        self._draws: list[float] = []
        self._drawn = 0

    def throw(self, count: int, luck: float = 0.0) -> Faces:
        key = (count, luck)
        track, position = self._tracks[key], self._played[key]
        if position == len(track):
            track.append(super().throw(count, luck))
        self._played[key] = position + 1
        return track[position]

    def fraction(self) -> float:
        if self._drawn == len(self._draws):
            self._draws.append(super().fraction())
        self._drawn += 1
        return self._draws[self._drawn - 1]

    def rewind(self) -> None:
        self._played.clear()
        self._drawn = 0

    def erase(self) -> None:
        self._tracks.clear()
        self._draws.clear()


@dataclass(frozen=True, eq=False)
class Record:
    """One entry per episode. All but `rewards` mean what they do in `Seat`."""

    rewards: Floats
    seats: Floats
    wins: Floats
    ties: Floats
    busts: Floats
    chips: Floats


def play_same_dice(
    policies: Sequence[Policy],
    table: Table,
    episodes: int,
    seed: int,
    failures: dict[int, PolicyError] | None = None,
) -> list[Record]:
    """Given `failures`, a policy that fails is noted there by its index, and the rest play on."""
    tape = Tape(np.random.default_rng(seed))
    results = np.zeros((len(policies), episodes, 6))
    computers = [Computer(policy, table.layout) for policy in policies]
    for episode in range(episodes):
        tape.erase()
        for index, computer in enumerate(computers):
            if failures and index in failures:
                continue
            tape.rewind()
            try:
                results[index, episode] = _play(computer, table, tape)
            except PolicyError as error:
                if failures is None:
                    raise
                failures[index] = error
    return [Record(*each.T) for each in results]


def _play(computer: Computer, table: Table, dice: Dice) -> tuple[float, ...]:
    dealer, variant = table.deal(dice, computer), table.variant
    rounds, contest = dealer.rounds, dealer.stage.game.contest
    seat = rounds[0].order.index(AGENT)
    reward = contest.worth(AGENT) - variant.roll_cost * dealer.rerolls
    best, judged = (
        (contest.winners, rounds) if variant.judged_whole else (highest(*rounds[0]), rounds[:1])
    )
    busts = sum(not each.scores[seat] for each in judged) / len(judged)
    chips = variant.chips(table, reward, len(rounds)) or 0
    return reward, seat, best == (AGENT,), AGENT in best and len(best) > 1, busts, chips


def simulate(policy: Agent | str, env: AnyEnv, episodes: int = 10_000, seed: int = 0) -> Estimate:
    """A policy's mean reward over games with real dice, with its 95% interval.

    This works at every table, and for policies that are random or have memory.
    """
    table, player = table_of(env), policy_for(policy, env)
    episodes, seed = whole_number("episodes", episodes, 2), whole_number("seed", seed, 0)
    player = player if is_function(player) else table.prepare(player)
    return estimate(play_same_dice([player], table, episodes, seed)[0].rewards)
