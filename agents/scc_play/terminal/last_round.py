"""The values of moves in a round that may end a match or a race, at a table of any size.

A whole game of three or more is too large to solve, but the rest of one round is not.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from scc_agents.solving.chain import action_values
from scc_env import bots
from scc_env.arrays import Floats
from scc_env.engine.table_setup import make_table
from scc_env.exact.rounds import STANDINGS, next_standing, opponent_scores, situations_at
from scc_env.game.rules import BEST_SCORE, SCORES, Tally
from scc_env.game.state import Game
from scc_env.observations.layout import turn_fields
from scc_env.variants.pot import POT
from scc_env.variants.race import USUAL_SCORE
from scc_env.variants.solo import SOLO
from scc_play.terminal.players import Player

_POINTS_PER_LOGIT = 5  # in the estimate of what a lead is worth if the game goes on


class LastRound(NamedTuple):
    values: tuple[float, ...]  # each move's share of the win
    is_exact: bool  # or else the game may go on, or a later player is a model that sees the totals


class _Prospect(NamedTuple):
    """All that matters of the turns so far, to the thrower and to those who follow."""

    standing: int  # in STANDINGS
    level: int | None  # how many others have the thrower's total, or None if one has more
    ends: bool  # whether the game will end with this round


def last_round(game: Game, players: Sequence[Player]) -> LastRound | None:
    """What the thrower's choice does to the game's result, or None if it cannot end this round."""
    contest, (order, scores) = game.contest, game.round
    if not isinstance(contest, Tally):
        return None
    thrower, *later = (players[player] for player in order[len(scores) :])
    if not contest.after_round(scores + (BEST_SCORE,) * (1 + len(later))).winners:
        return None
    turns = list(_score_probs(game, later))
    wins, goes_on = np.transpose([_outcome(game, contest, score, turns) for score in SCORES])
    estimates = wins + goes_on * _lead_values(contest, game)
    least, values, most = (
        _move_values(game, thrower, x) for x in (wins, estimates, wins + goes_on)
    )
    are_known = all(each.is_person or bots.is_built_in(each.policy) for each in later)
    return LastRound(values, are_known and least == most)


def _score_probs(game: Game, later: Sequence[Player]) -> Iterator[Floats]:
    """(standings, SCORES) for each. One who is none of our bots is taken for `bar`."""
    for place, player in enumerate(later, len(game.round.scores) + 1):
        policy = player.policy if bots.is_built_in(player.policy) else bots.bar
        table = make_table(
            POT, players=2, opponents=policy, opponent_luck=player.luck, **game.house._asdict()
        )
        after = len(game.round.order) - 1 - place
        yield opponent_scores(table, 1, situations_at([(place, after)]))


def _outcome(game: Game, contest: Tally, score: int, turns: list[Floats]) -> tuple[float, float]:
    """The thrower's share of a win in this round, and the probability that the game goes on."""
    round_, seat = game.round.after_turn(score), len(game.round.scores)
    totals, following = contest.running_totals(round_.scores), next_standing().tolist()
    own, earlier = totals[seat], totals[:seat]
    first = _Prospect(
        STANDINGS.tolist().index(list(round_.standing)),
        None if max(earlier, default=0) > own else earlier.count(own),
        bool(contest.with_totals(totals).winners),
    )
    prospects = {first: 1.0}
    for place, probs in enumerate(turns, seat + 1):
        reached: dict[_Prospect, float] = defaultdict(float)
        for column, theirs in enumerate(totals[place] + each for each in SCORES):
            ends = bool(
                contest.with_totals((*totals[:place], theirs, *totals[place + 1 :])).winners
            )
            for (standing, level, ended), prob in prospects.items():
                level = None if level is None or theirs > own else level + (theirs == own)
                prospect = _Prospect(following[standing][column], level, ended or ends)
                reached[prospect] += prob * probs[standing, column]
        prospects = reached
    return (
        sum(p / (1 + x.level) for x, p in prospects.items() if x.ends and x.level is not None),
        sum(p for x, p in prospects.items() if not x.ends),
    )


def _lead_values(contest: Tally, game: Game) -> Floats:
    """(SCORES,): an estimate of the thrower's share of the win if the game goes on."""
    seat = len(game.round.scores)
    totals = np.tile(contest.running_totals(game.round.scores), (len(SCORES), 1))
    totals[:, seat] += SCORES
    totals[:, seat + 1 :] += USUAL_SCORE
    return np.asarray(softmax(totals / _POINTS_PER_LOGIT, axis=1)[:, seat])


def _move_values(game: Game, thrower: Player, by_score: Floats) -> tuple[float, ...]:
    """One turn alone, played for these rewards in place of its score."""
    model = make_table(SOLO, luck=thrower.luck, **game.house._asdict()).exact_model
    values = action_values(replace(model, rewards=by_score), np.zeros(model.nodes))
    head, tail = turn_fields(game.turn, game.house)
    return tuple(values[model.states.number((*head, 0, 0, 0, 0, *tail))].tolist())
