"""Ties are broken by rule: noise of 1e-13 changes nothing that is chosen, ranked or printed."""

import itertools
from weakref import WeakKeyDictionary

import numpy as np
import pytest

from scc_agents import evaluate, solve
from scc_agents.evaluation import fixes
from scc_agents.solving import chain, solver
from scc_agents.solving.ordering import best_first, exceeds, first_best, places, rounded
from scc_env import Move
from scc_env.policies.unwrapping import table_of
from scc_play.advice.card import make_card
from scc_play.advice.move_text import advice_text
from scc_play.web.export import export
from scc_training.report.mistakes import list_mistakes

NOISE = 1e-13


def noisy(values, rng):
    return values + rng.uniform(-NOISE, NOISE, np.shape(values))


@pytest.mark.parametrize("seed", range(5))
def test_a_tie_goes_to_the_first(seed):
    rng = np.random.default_rng(seed)
    values = noisy(np.array([0.2, 0.7, 0.2, 0.7, 0.7 - 1e-10, 0.7]), rng)
    assert first_best(values) == 1
    assert first_best([values, values[::-1]]).tolist() == [1, 0]
    assert places(values).tolist() == [4, 0, 4, 0, 3, 0]
    assert best_first(values).tolist() == [1, 3, 5, 4, 0, 2]
    assert exceeds(values[1], values).tolist() == [True, False, True, False, True, False]
    assert rounded(noisy(np.full(9, 1 / 256), rng), 7).tolist() == [0.0039063] * 9
    moves = dict(zip(Move, noisy(np.ones(3), rng), strict=False))
    assert solver.ranked_moves(moves) == [Move.KEEP, Move.ROLL, Move.ROLL_LOW]


def test_many_small_steps_are_not_one_tie():
    values = np.arange(1000) * 4e-13
    assert np.abs(values[best_first(values)] - values[::-1]).max() < 1e-12
    assert best_first([]).tolist() == []


@pytest.fixture
def under_noise(monkeypatch):
    """Call a function as it is, and then twice with noise in every action value."""

    def results(function):
        yield function()
        rng = np.random.default_rng(0)
        for module in solver, fixes:
            monkeypatch.setattr(
                module, "action_values", lambda *given: noisy(chain.action_values(*given), rng)
            )
        for _ in range(2):
            monkeypatch.setattr(solver, "_SOLUTIONS", WeakKeyDictionary())
            yield function()

    return lambda function: list(results(function))


def tutorial_bot(o):
    return o.cargo >= 7 and o.cargo >= o.point


TABLES = [
    {},
    {"players": 2, "reroll": "either", "ties": "split"},
    {"game": "solo"},
    {"game": "match", "rounds": 2},
    {"game": "race", "target": 8},
    {"game": "night", "players": 2, "pots": 1, "luck": -1},
]


@pytest.mark.parametrize("settings", TABLES, ids=str)
def test_noise_changes_no_move_fix_mistake_card_or_advice(make, under_noise, settings):
    table = table_of(make(**settings))

    def choices():
        found = {"moves": solve(table).policy.array.argmax(axis=1).tolist()}
        for bot in tutorial_bot, "random":
            result = evaluate(bot, table)
            mistakes = result.costliest(50)
            found[bot] = (
                [fix.text for fix in result.fixes],
                [(each.observation, each.move, each.best) for each in mistakes],
                [slip.text for slip in list_mistakes(result)[0]],
                [advice_text(table, each.observation).split()[0] for each in mistakes[:5]],
            )
        card = make_card(table)
        return found | {"card": (card.keep, card.hold, card.stay)}

    for one, other in itertools.pairwise(under_noise(choices)):
        assert one == other


@pytest.mark.parametrize("settings", [{}, {"reroll": "either", "ties": "split"}], ids=str)
def test_noise_changes_nothing_in_the_page(make, under_noise, settings):
    tables = [table_of(make(players=players, **settings)) for players in (2, 3)]
    plain, *others = under_noise(lambda: export(tables, []))
    assert all(other == plain for other in others)
