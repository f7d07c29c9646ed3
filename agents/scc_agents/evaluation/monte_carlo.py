"""Monte Carlo evaluation: for tables with no exact model, and as a check on those that have one."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, inf, sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from scc_agents.loading.loading import policy_for
from scc_env.arrays import Floats
from scc_env.checks import PolicyError, whole_number
from scc_env.engine.computer import Computer
from scc_env.engine.dealer import Seated, deal, seated_at
from scc_env.engine.table_setup import is_pure, prepare
from scc_env.game.rules import highest
from scc_env.policies.adapting import Agent, read_as
from scc_env.policies.guards import warn_if_constant
from scc_env.policies.protocol import Adapted, Policy
from scc_env.policies.tabulated import Tabulated
from scc_env.policies.unwrapping import AnyEnv, table_of
from scc_env.sampling.common_dice import SEAT_SLOT, CommonDice, Keys, fractions, game_keys
from scc_env.sampling.playout import BLOCK, batched_contests, play_out
from scc_env.settings import AGENT
from scc_env.table import Table
from scc_env.words import SHARES

Z_95 = 1.959964


class _Interval(NamedTuple):
    value: float
    low: float
    high: float


class Estimate(_Interval):
    """A mean and its 95% interval."""

    read_as = ""  # from `simulate`: how the agent was read, as in an `Evaluation`


def estimate(samples: Floats, swing: float = 1.0, is_share: bool = False) -> Estimate:
    """Student's t interval, widened as a score interval is for results that are rare or unseen.

    `swing` is how far such a result could lie from the mean. A share stays within 0 and 1. For
    wins and losses this is close to Wilson's interval: no win in n games gives 0 to 3.84 / n.
    """
    n, mean, variance = len(samples), float(samples.mean()), float(samples.var(ddof=1))
    t_margin = float(stdtrit(n - 1, 0.975)) * sqrt(variance / n)

    def margin(room: float) -> float:
        # Had the rare result a little more probability, it would move the mean by some d, and
        # add d * slope to the variance. The margin solves d² = t_margin² + z² d slope / n.
        if (reach := min(swing, room)) <= 0:
            return 0.0
        half = Z_95**2 * max(reach - variance / reach, 0) / (2 * n)
        return min(half + hypot(half, t_margin), room)

    below, above = (mean, 1 - mean) if is_share else (inf, inf)
    return Estimate(mean, mean - margin(below), mean + margin(above))


def estimate_value(rewards: Floats, table: Table) -> Estimate:
    return estimate(rewards, table.variant.best_win(table), table.variant.units is SHARES)


@dataclass(frozen=True, eq=False)
class Record:
    """One entry per episode. All but `rewards` mean what they do in `Seat`."""

    rewards: Floats
    seats: Floats
    wins: Floats
    ties: Floats
    busts: Floats
    chips: Floats


def play_common_dice(
    policies: Sequence[Policy],
    table: Table,
    episodes: int,
    seed: int,
    failures: dict[int, PolicyError] | None = None,
) -> list[Record]:
    """Each policy's games. The dice of a game depend only on the seed and on its number.

    Given `failures`, a policy that fails is noted there by its index, and the rest play on.
    """
    keys, results = game_keys(seed, episodes), np.zeros((len(policies), 6, episodes))
    for index, policy in enumerate(policies):
        try:
            results[index] = _results(policy, table, keys)
        except PolicyError as error:
            if failures is None:
                raise
            failures[index] = error
    return [Record(*each) for each in results]


class _Facts(NamedTuple):
    """Of one game, or of many as arrays. The judged rounds are all of them, or the first."""

    reward: Any
    seat: Any
    rounds: Any
    is_best: Any  # over the judged rounds
    best: Any  # how many are
    busts: Any  # in the judged rounds


def _results(policy: Policy, table: Table, keys: Keys) -> list[Any]:
    computer, variant = Computer(policy, table.layout), table.variant
    # A function may have a memory that no trial shows, so it plays one game after another.
    if batched_contests(table, 1) and (
        computer.pure or (not computer.adapted.is_function and is_pure(table, policy))
    ):
        blocks = (keys[start : start + BLOCK] for start in range(0, len(keys), BLOCK))
        facts = _Facts(*np.hstack([_in_a_batch(computer, table, block) for block in blocks]))
    else:
        facts = _Facts(*np.transpose([_dealt(computer, table, key) for key in keys.tolist()]))
    wins, ties = facts.is_best * (facts.best == 1), facts.is_best * (facts.best > 1)
    busts = facts.busts / (facts.rounds if variant.judged_whole else 1)
    chips = variant.chips(table, facts.reward, facts.rounds)
    return [facts.reward, facts.seat, wins, ties, busts, 0 * wins if chips is None else chips]


def _dealt(computer: Computer, table: Table, key: int) -> _Facts:
    dealer, variant = deal(table, CommonDice(key), computer), table.variant
    rounds, contest = dealer.rounds, dealer.stage.contest
    seat = rounds[0].order.index(AGENT)
    reward = dealer.payoff(AGENT)
    best, judged = (
        (contest.winners, rounds) if variant.judged_whole else (highest(*rounds[0]), rounds[:1])
    )
    busts = sum(not each.scores[seat] for each in judged)
    return _Facts(reward, seat, len(rounds), AGENT in best, len(best), busts)


def _in_a_batch(computer: Computer, table: Table, keys: Keys) -> _Facts:
    contests, whole = batched_contests(table, len(keys)), table.variant.judged_whole
    assert contests is not None
    seats = np.take(table.seats, (fractions(keys, SEAT_SLOT) * len(table.seats)).astype(np.intp))
    contests.starter[:] = -seats % table.players
    players = [Seated(computer, table.luck), *seated_at(table)[1:]]
    best, (rounds, busts) = contests.winners, np.zeros((2, len(keys)))
    for number, (games, scores) in enumerate(play_out(contests, players, keys)):
        rounds += games
        if whole or not number:
            busts += games & (scores[AGENT] == 0)
            best = contests.winners if whole else scores == scores.max(axis=0)
    return _Facts(contests.payoff(AGENT), seats, rounds, best[AGENT], best.sum(axis=0), busts)


def simulate(policy: Agent | str, env: AnyEnv, episodes: int = 10_000, seed: int = 0) -> Estimate:
    """A policy's mean reward over simulated games, with its 95% interval.

    This works at every table, and for policies that are random or have memory.
    """
    table, player = table_of(env), policy_for(policy, env)
    episodes, seed = whole_number("episodes", episodes, 2), whole_number("seed", seed, 0)
    is_function = isinstance(player, Adapted) and player.is_function
    ready = player if is_function else prepare(table, player)
    if isinstance(ready, Tabulated):
        warn_if_constant(player, ready.states, ready.array)
    result = estimate_value(play_common_dice([ready], table, episodes, seed)[0].rewards, table)
    result.read_as = read_as(player)
    return result
