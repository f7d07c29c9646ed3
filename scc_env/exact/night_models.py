"""The exact models of a night, from the probabilities of a round's finishes and the money rules.

A *stage* is a row of (rides, pots_left). The nodes are the openings by seat and stage, and then
likewise the questions, which only a stage with rides has.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array

from scc_env.arrays import Floats, Ints
from scc_env.exact.finishes import finishes, finishes_without_agent
from scc_env.exact.looped import LoopedModel
from scc_env.exact.model import END, ExactModel, diagonal, scattered, stacked
from scc_env.exact.rounds import Place, situations_at
from scc_env.exact.turn import throws_of
from scc_env.game.money import Night
from scc_env.game.rules import SCORES, Players, ring
from scc_env.observations.states import States
from scc_env.settings import AGENT, TableSettings

RIDES_ON = -1  # in place of an outcome, for a pot that the agent has left
NEVER_DRAWN = 1e-12  # a probability well below the step of a 32-bit draw


def places_of(players: int) -> list[Place]:
    return [(before, players - 1 - before) for before in range(players)]


class Consequences(NamedTuple):
    """The outcome that the money rules give, whatever the dice and the opponents."""

    stages: Ints
    nodes: Ints  # (nodes, 3): whether each is a question, its seat and its rides
    thrown: Ints  # (seats, stages, earliest, how many, with the agent): after each finish
    stayed: Ints  # (seats, stages): after staying in for that stage's round
    left: Ints  # (seats, stages, earliest, how many): after each finish without the agent
    rewards: Floats  # (outcomes,)
    leads_to: Ints  # (outcomes,): a node, or END


def _each_finish(night: Night) -> Iterator[tuple[Any, Night]]:
    """Each finish of the round at hand as an index, and the night after it.

    The first index stands for every finish, since a tie that rides does so whoever tied.
    """
    order, groups = night.order, {}
    yield np.s_[:, :], night.after_round((0,) * len(order))
    for earliest, first in enumerate(order):
        later = sorted(order[earliest + 1 :], key=lambda player: player != AGENT)
        sizes = range(len(later) + 1 if night.rides == night.most_rides else 1)
        for pool, size in product((later, later[::-1]), sizes):  # with the agent, and without
            best = {first, *pool[:size]}
            groups[earliest, len(best), int(AGENT in best)] = best
    for finish, best in groups.items():
        yield finish, night.after_round(tuple(int(player in best) for player in order))


def consequences(
    new_night: Callable[[Players, int], Night], players: int, stages: Ints
) -> Consequences:
    """Run the money rules on every finish. `new_night` takes a throwing order and the pots."""
    listed = list(map(tuple, stages.tolist()))
    keys = [k for k in product((False, True), range(players), listed) if k[2][0] or not k[0]]
    nodes = {key: node for node, key in enumerate(keys)}  # by (is a question, seat, stage)
    outcomes: dict[tuple[float, int], int] = {}

    def outcome(before: Night, after: Night) -> int:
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
    for seat, (stage, (rides, pots_left)) in product(range(players), enumerate(listed)):
        if not rides:
            night = new_night(ring(players, -seat), pots_left + 1)
        else:
            asked = night.after_round((0,) * players)
            night, rest = asked.after_answer(stays=True), asked.after_answer(stays=False)
            stayed[seat, stage] = outcome(asked, night)
            left[seat, stage] = outcome(asked, rest)  # which holds if one player is left
            for finish, after in _each_finish(rest) if players > 2 else ():
                left[seat, stage][finish[:2]] = outcome(asked, after)
        for finish, after in _each_finish(night):
            thrown[seat, stage][finish] = outcome(night, after)
    described = np.array([(is_question, seat, rides) for is_question, seat, (rides, _) in keys])
    rewards, leads_to = map(np.array, zip(*outcomes, strict=True))
    return Consequences(stages, described, thrown, stayed, left, rewards, leads_to)


def exact_night(table: TableSettings, states: States, rules: Consequences) -> ExactModel:
    players, stages, width = table.players, rules.stages, len(rules.rewards)
    openings, endings, answers, firsts = [], [], [], []
    for seat in range(players):
        faced, probs = finishes(table, ring(players, -seat), stages)
        openings.append(scattered(faced, np.arange(faced.size).reshape(faced.shape), faced.size))
        outcomes = np.broadcast_to(rules.thrown[seat][:, None, None], probs.shape)
        rows = (faced.size * len(SCORES), -1)
        endings.append(scattered(probs.reshape(rows), outcomes.reshape(rows), width))
        by_count = probs[..., 1].sum(axis=3).reshape(-1, len(SCORES), players + 1)
        firsts.append(np.stack([by_count[..., 1], by_count[..., 2:].sum(axis=2)], axis=2))

        pairs = np.zeros((len(stages), 2, width))  # after staying in, and after sitting out
        pairs[np.arange(len(stages)), 0, rules.stayed[seat]] = 1
        pairs[:, 1] = _sitting_out(table, seat, stages, rules)
        answers.append(csr_array(pairs[stages[:, 0] > 0].reshape(-1, width)))
    return ExactModel(
        states=states,
        throws=throws_of(table.layout, table.luck),
        openings=diagonal(openings),
        endings=stacked(endings + answers),
        rewards=rules.rewards,
        leads_to=rules.leads_to,
        starts={seat: seat * len(stages) for seat in table.seats},
        firsts=np.vstack(firsts),
    )


def looped_night(table: TableSettings, rules: Consequences, pots: int) -> LoopedModel:
    """Build the looped model of a night among bots, from `rules` for its last two pots."""
    loops = max(pots - 2, 0)
    players, stages, width = table.players, rules.stages, len(rules.rewards)
    asked, kinds = stages[:, 0] > 0, rules.thrown[0, 0].size
    openings, rounds, endings = [], [], [eye_array(width, format="csr")]
    for seat in range(players):
        faced, probs = finishes(table, ring(players, -seat), stages[:1])
        openings.append(csr_array(faced.repeat(len(stages), axis=0)))
        rounds.append(csr_array((probs * (probs > NEVER_DRAWN)).reshape(-1, kinds)))
        endings.append(csr_array(_sitting_out(table, seat, stages[:1], rules)[asked]))
    answers = np.eye(2, kinds)[np.tile(np.arange(len(SCORES)).clip(max=1), players)]
    answered = np.zeros((players * asked.sum(), kinds), dtype=np.int64)
    answered[:, 0] = rules.stayed[:, asked].ravel()
    answered[:, 1] = width + np.arange(len(answered))  # sitting out has rows of its own

    places = places_of(players)
    fields = np.vstack([stages] * players + [stages[asked]] * players)
    loops_to = np.arange(len(fields))
    if loops:  # from the last pot's first opening, to the same seat's in the pot before
        loops_to[~fields.any(axis=1)] -= len(stages) // 2
    return LoopedModel(
        layout=table.layout,
        throws=throws_of(table.layout, table.luck),
        spots=np.vstack([situations_at(places), [(0, 0, *place) for place in places]]),
        first_question=len(situations_at(places)),
        fields=fields,
        openings=diagonal(openings + [csr_array(np.ones((asked.sum(), 1)))] * players),
        finishes=stacked([*rounds, csr_array(answers)]),
        ending_rows=np.vstack([rules.thrown.reshape(-1, kinds), answered]),
        endings=stacked(endings),
        rewards=rules.rewards,
        leads_to=rules.leads_to,
        starts=np.array(table.seats) * len(stages),
        loops_to=loops_to,
        loops=loops,
    )


def _sitting_out(table: TableSettings, seat: int, played: Ints, rules: Consequences) -> Floats:
    """(stages, outcomes): the probability of each outcome of a pot that the agent sits out.

    They play as at the stages `played`: either all of them, or one that stands for all.
    """
    others = tuple(player for player in ring(table.players, -seat) if player != AGENT)
    left = rules.left[seat]
    probs = finishes_without_agent(table, others, played) if others[1:] else np.array([0.0, 1.0])
    probs = np.broadcast_to(probs, left.shape)
    ends = np.zeros((len(left) + 1, len(rules.rewards) + 1))  # the last column is RIDES_ON
    for stage in reversed(range(len(left))):
        np.add.at(ends[stage], left[stage], probs[stage])
        ends[stage, :-1] += ends[stage, RIDES_ON] * ends[stage + 1, :-1]
    return ends[:-1, :-1]
