"""A night of pots, played for chips. When a pot rides, the agent may sit out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from math import lcm
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from scc_env.arrays import Floats, Ints
from scc_env.exact.finishes import finishes, finishes_without_agent
from scc_env.exact.model import END, ExactModel, diagonal, scattered, stacked
from scc_env.exact.rounds import situations_at
from scc_env.exact.turn import throws_of
from scc_env.game.batched_money import BatchedNights
from scc_env.game.money import Night, Stakes
from scc_env.game.rules import SCORES, Players, Round, ring
from scc_env.observations.layout import MAX_PLAYERS, AnyObservation, Field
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
        """An ante counts as lost only once its round is over."""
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
        """The start moves round the table, so that any seat leads to every place."""
        stages, places = _stages(table[POTS]), _places(table.players)
        if is_agent:
            questions = [(0, 0, *place, *stage) for place in places for stage in stages if stage[0]]
            return States(table.layout, situations_at(places, stages), np.array(questions))
        without_agent = _places(table.players - 1) if table.players > 2 else []
        return States(table.layout, situations_at(places + without_agent, stages))

    def build_model(self, table: TableSettings) -> ExactModel:
        return _exact_model(table)

    def usual_rounds(self, table: TableSettings) -> int:
        return table[POTS]

    def fair_value(self, table: TableSettings) -> float:
        return 0.0

    def best_win(self, table: TableSettings) -> float:
        return table.players

    def chips(self, table: TableSettings, value: Any, rounds: Any) -> Any:
        return value / table[POTS]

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


def _places(players: int) -> list[tuple[int, int]]:
    return [(before, players - 1 - before) for before in range(players)]


RIDES_ON = -1  # in place of an outcome, for a pot that the agent has left


class _Consequences(NamedTuple):
    """The outcome that the money rules give, whatever the dice and the opponents."""

    thrown: Ints  # (seats, stages, earliest, how many, with the agent): after each finish
    stayed: Ints  # (seats, stages): after staying in for that stage's round
    left: Ints  # (seats, stages, earliest, how many): after each finish without the agent
    rewards: Floats  # (outcomes,)
    leads_to: Ints  # (outcomes,): the openings by seat and stage, then the questions likewise


def _each_finish(night: NightForAntes) -> Iterator[tuple[tuple[int, int, int], NightForAntes]]:
    """Each finish of the round at hand, and the night after it."""
    order = night.order
    groups = (best for size in range(len(order)) for best in combinations(order, size + 1))
    distinct = {(order.index(best[0]), len(best), int(AGENT in best)): best for best in groups}
    for finish, best in distinct.items():
        yield finish, night.after_round(tuple(int(player in best) for player in order))


@lru_cache(maxsize=4)
def _consequences(players: int, pots: int, start: str) -> _Consequences:
    stages = list(map(tuple, _stages(pots).tolist()))
    keys = [k for k in product((False, True), range(players), stages) if k[2][0] or not k[0]]
    nodes = {key: node for node, key in enumerate(keys)}  # by (is a question, seat, stage)
    outcomes: dict[tuple[float, int], int] = {}

    def outcome(before: NightForAntes, after: NightForAntes) -> int:
        node = END
        if not after.winners:
            if AGENT not in after.order:
                return RIDES_ON
            node = nodes[bool(after.tied), after.order.index(AGENT), (after.rides, after.pots_left)]
        return outcomes.setdefault(
            (after.payoff(AGENT) - before.payoff(AGENT), node), len(outcomes)
        )

    thrown = np.zeros((players, len(stages), players, players + 1, 2), dtype=np.int64)
    stayed = np.zeros(thrown.shape[:2], dtype=np.int64)
    left = np.zeros((*stayed.shape, players - 1, players), dtype=np.int64)
    for seat, (stage, (rides, pots_left)) in product(range(players), enumerate(stages)):
        if not rides:
            night = _new_night(ring(players, -seat), pots_left + 1, start)
        else:
            asked = night.after_round((0,) * players)
            night, rest = asked.after_answer(stays=True), asked.after_answer(stays=False)
            stayed[seat, stage] = outcome(asked, night)
            left[seat, stage] = outcome(asked, rest)  # which holds if one player is left
            for finish, after in _each_finish(rest) if players > 2 else ():
                left[seat, stage][finish[:2]] = outcome(asked, after)
        for finish, after in _each_finish(night):
            thrown[seat, stage][finish] = outcome(night, after)
    return _Consequences(thrown, stayed, left, *map(np.array, zip(*outcomes, strict=True)))


def _exact_model(table: TableSettings) -> ExactModel:
    """The dice say how a round finishes, and the money rules say what follows from that."""
    players, stages = table.players, _stages(table[POTS])
    rules = _consequences(players, table[POTS], table[START])
    width = len(rules.rewards)
    openings, endings, answers, firsts = [], [], [], []
    for seat in range(players):
        order = ring(players, -seat)
        faced, probs = finishes(table, order, stages)
        openings.append(scattered(faced, np.arange(faced.size).reshape(faced.shape), faced.size))
        outcomes = np.broadcast_to(rules.thrown[seat][:, None, None], probs.shape)
        rows = (faced.size * len(SCORES), -1)
        endings.append(scattered(probs.reshape(rows), outcomes.reshape(rows), width))
        by_count = probs[..., 1].sum(axis=3).reshape(-1, len(SCORES), players + 1)
        firsts.append(np.stack([by_count[..., 1], by_count[..., 2:].sum(axis=2)], axis=2))

        pairs = np.zeros((len(stages), 2, width))  # after staying in, and after sitting out
        pairs[np.arange(len(stages)), 0, rules.stayed[seat]] = 1
        pairs[:, 1] = _sitting_out(table, order, stages, rules.left[seat], width)
        answers.append(csr_array(pairs[stages[:, 0] > 0].reshape(-1, width)))
    return ExactModel(
        states=NIGHT.states(table, table.seats, is_agent=True),
        throws=throws_of(table.layout, table.luck),
        openings=diagonal(openings),
        endings=stacked(endings + answers),
        rewards=rules.rewards,
        leads_to=rules.leads_to,
        starts={seat: seat * len(stages) for seat in table.seats},
        firsts=np.vstack(firsts),
    )


def _sitting_out(
    table: TableSettings, order: Players, stages: Ints, left: Ints, width: int
) -> Floats:
    """(stages, outcomes): how a pot ends that the others play on from each stage."""
    others = tuple(player for player in order if player != AGENT)
    alone = np.broadcast_to([[0.0, 1.0]], (len(stages), 1, 2))
    probs = finishes_without_agent(table, others, stages) if others[1:] else alone
    ends = np.zeros((len(stages) + 1, width + 1))  # the last column is RIDES_ON
    for stage in reversed(range(len(stages))):
        np.add.at(ends[stage], left[stage], probs[stage])
        ends[stage, :-1] += ends[stage, RIDES_ON] * ends[stage + 1, :-1]
    return ends[:-1, :-1]
