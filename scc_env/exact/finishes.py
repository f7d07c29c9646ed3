"""The probability of each finish of a round, for games in which the earliest winner matters.

A *finish* is the earliest winner's place, how many are best, and whether the agent is among them.
A *stage* is a value of the variant's own fields, which opponents may play by.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from scc_env.arrays import Floats, Ints
from scc_env.exact.rounds import (
    STANDINGS,
    next_standing,
    opponent_scores,
    situations_at,
    standings_after,
)
from scc_env.game.rules import SCORES, Players
from scc_env.settings import AGENT, TableSettings


class Finishes(NamedTuple):
    faced: Floats  # (stages, standings): the probability that the agent faces each
    probs: Floats  # (stages, standings, SCORES, earliest, how many, with the agent)


def _raises(standings: int) -> Floats:
    """(standings, SCORES): 1 where the score beats the point."""
    return np.asarray(np.array(SCORES) > STANDINGS[:standings, :1], dtype=np.float64)


@cache
def _onward(place: int) -> Floats:
    """(standings before, SCORES, standings after): 1 where the score at this place leads."""
    return np.eye(standings_after(place + 1))[next_standing()[: standings_after(place)]]


def _turn(table: TableSettings, order: Players, place: int, stages: Ints) -> tuple[Floats, Floats]:
    """The probabilities that an opponent's turn leaves the point as it is, and that it raises it.

    Each is (stages, standings before, standings after).
    """
    situations = situations_at([(place, len(order) - 1 - place)], stages)
    scores = opponent_scores(table, order[place], situations).reshape(len(stages), -1, len(SCORES))
    raises, onward = _raises(scores.shape[1]), _onward(place)
    held, raised = (np.einsum("ksc,sct->kst", scores * x, onward) for x in (1 - raises, raises))
    return held, raised


def _rest(table: TableSettings, order: Players, first: int, stages: Ints) -> Floats:
    """From place `first` on: (stages, standings before it, who last raises the point, how many).

    The last "who" stands for nobody.
    """
    size = len(order)
    point, leaders = STANDINGS[: standings_after(size)].T
    rest = np.zeros((len(stages), len(point), size + 1, size + 1))
    rest[:, :, -1] = np.eye(size + 1)[np.where(point, leaders, size)]  # if all bust, all are best
    for place in reversed(range(first, size)):
        held, raised = _turn(table, order, place, stages)
        flat, shape = rest.reshape(*rest.shape[:2], -1), (*held.shape[:2], size + 1, size + 1)
        rest, after_raise = (held @ flat).reshape(shape), (raised @ flat).reshape(shape)
        rest[:, :, :-1] += after_raise[:, :, :-1]
        rest[:, :, place] += after_raise[:, :, -1]
    return rest


def finishes_without_agent(table: TableSettings, order: Players, stages: Ints) -> Floats:
    """(stages, earliest, how many): the probability of each finish when the agent sits out."""
    rest = _rest(table, order, 0, stages)[:, 0]
    rest[:, 0] += rest[:, -1]  # all bust
    return rest[:, :-1]


def finishes(table: TableSettings, order: Players, stages: Ints) -> Finishes:
    seat = order.index(AGENT)
    joint = np.zeros((len(stages), 1, len(order)))  # (stages, standings, earliest leader)
    joint[:, 0, 0] = 1
    for place in range(seat):
        held, raised = _turn(table, order, place, stages)
        new_leader = np.einsum("ksf,kst->kt", joint, raised)
        joint = held.swapaxes(1, 2) @ joint
        joint[:, :, place] += new_leader
    faced = joint.sum(axis=2)

    # The agent cannot see which earlier player leads, so average over them.
    raises = _raises(faced.shape[1])[:, :, None]  # (standings, SCORES, 1)
    earlier = (joint / faced[:, :, None])[:, :, None]
    earliest = raises * np.eye(len(order))[seat] + (1 - raises) * earlier  # if nobody later raises
    among_best = np.array(SCORES) >= STANDINGS[: faced.shape[1], :1]  # likewise
    rest = _rest(table, order, seat + 1, stages)[:, next_standing()[: faced.shape[1]]]
    unraised = earliest[..., None] * rest[:, :, :, -1:]  # (stages, standings, SCORES, .., how many)
    probs = unraised[..., None] * np.eye(2)[among_best.astype(int)][:, :, None, None]
    probs[..., 0] += rest[:, :, :, :-1]
    return Finishes(faced, probs)
