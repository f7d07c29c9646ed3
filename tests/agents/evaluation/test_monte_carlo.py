"""Games in batches, and games by the dealer, fall exactly alike."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy.stats import binom, chisquare

from scc_agents import PolicyError, evaluate, simulate
from scc_agents.evaluation import monte_carlo
from scc_agents.evaluation.monte_carlo import estimate, play_common_dice
from scc_env import bots
from scc_env.engine.table_setup import make_table, prepare
from scc_env.game.rules import face_probs
from scc_env.policies.adapting import adapt
from scc_env.sampling.common_dice import CommonDice, game_keys
from scc_env.sampling.playout import batched_contests
from scc_env.variants import VARIANTS


def table_for(name, **settings):
    return make_table(VARIANTS[name], **settings)


def fickle(o):
    return (0.1, 0.4, 0.2, 0.3) if o.rides else (0, 1, 0, 0) if o.cargo > 7 else (0, 0, 1, 0)


class Trailing:
    def predict(self, observations, deterministic):
        return observations[:, 2] > 5 + observations[:, -1] % 5, None


@pytest.mark.parametrize(
    ("name", "policy", "settings"),
    [
        ("solo", bots.random, {"luck": -0.3, "throws": 5}),
        ("pot", bots.sharp, {"opponent_luck": [0.5, 0, -1]}),
        ("pot", bots.picky, {"ties": "playoff", "opponents": ["random", "bold", "picky"]}),
        ("pot", bots.picky, {"ties": "split", "reroll": "either", "throws": 2, "seat": 2}),
        ("match", Trailing(), {"rounds": 2, "opponents": ["bar", lambda o: o.leads[1] < 0]}),
        ("race", bots.bar, {"target": 12, "opponents": [lambda o: o.total < o.totals[1], "bold"]}),
        ("night", fickle, {"pots": 2, "players": 3, "reroll": "either"}),
    ],
)
def test_a_batch_falls_as_the_dealers_games_do(monkeypatch, name, policy, settings):
    table = table_for(name, **settings)
    policy = prepare(table, adapt(policy, table))
    with monkeypatch.context() as patch:
        patch.setattr(monte_carlo, "BLOCK", 128)
        patch.delattr(monte_carlo, "deal")
        [batched] = play_common_dice([policy], table, 200, seed=3)
    monkeypatch.setattr(monte_carlo, "batched_contests", lambda table, count: None)
    [dealt] = play_common_dice([policy], table, 200, seed=3)
    assert len(set(dealt.rewards)) > 1
    np.testing.assert_array_equal(astuple(batched), astuple(dealt))


def test_a_games_dice_depend_only_on_the_seed_and_its_number():
    table = table_for("pot")
    [bar], [other] = (play_common_dice([bots.bar], table, 2000, seed) for seed in (0, 1))
    sharp, again = play_common_dice([lambda o: bots.sharp(o), bots.bar], table, 500, seed=0)
    assert np.array_equal(again.rewards, bar.rewards[:500])
    assert np.corrcoef(sharp.rewards, again.rewards)[0, 1] > 0.7
    assert abs(np.corrcoef(other.rewards, bar.rewards)[0, 1]) < 0.1


@pytest.mark.parametrize("luck", [0, 0.6])
def test_common_dice_have_the_right_probabilities_and_owe_nothing_to_each_other(luck):
    pairs = np.zeros((3, 6, 6))
    for key in game_keys(0, 3000).tolist():
        tape, faces = CommonDice(key), []
        for round_, player in (0, 0), (0, 1), (1, 0):
            tape.hand_to(round_, player, luck)
            faces.append([tape.throw(1, luck)[0] - 1 for _ in range(2)])
        (first, second), (neighbour, _), (later, _) = faces
        pairs[[0, 1, 2], first, [second, neighbour, later]] += 1
    expected = 3000 * np.outer(face_probs(luck), face_probs(luck)).ravel()
    assert all(chisquare(each.ravel(), expected).pvalue > 0.001 for each in pairs)


def test_a_function_is_asked_in_the_order_of_play(make):
    asked = []
    simulate(lambda o: asked.append(o.rolls_left) or False, make("solo", luck=1), 100)
    assert asked != sorted(asked, reverse=True)


def test_an_opponent_whose_memory_shows_only_late_plays_live():
    seen = []

    def late(o):
        seen.append(o.cargo)
        return o.rounds_left == 0 and o.cargo > seen[-2]

    assert batched_contests(table_for("match", players=3, opponents=late), 1) is None
    assert batched_contests(
        table_for("match", players=3, opponents=lambda o: o.rounds_left == 0), 1
    )


def test_a_variant_with_its_own_contest_does_not_play_by_the_batched_form_that_it_inherits():
    table = table_for("checkup")
    assert table.variant.batched and batched_contests(table, 1) is None
    value, low, high = simulate("bar", table, 500)
    assert abs(value - evaluate("bar", table).value) < high - low


def test_a_policy_that_fails_is_noted_and_the_rest_play_on():
    table, failures = table_for("pot"), {}
    policies = [lambda o: 1 / 0, bots.bar]
    assert play_common_dice(policies, table, 50, 0, failures)[1].rewards.any()
    assert list(failures) == [0]
    with pytest.raises(PolicyError, match="ZeroDivisionError"):
        play_common_dice(policies, table, 50, 0)


@pytest.mark.parametrize("games", [30, 100, 400])
def test_an_interval_holds_a_rare_or_a_common_share_at_least_94_times_in_100(games):
    wins = np.arange(games + 1)
    _, low, high = np.transpose(
        [estimate(1.0 * (np.arange(games) < each), is_share=True) for each in wins]
    )
    assert low[0] == 0 and high[-1] == 1 and high[0] == pytest.approx(3.84 / games, abs=1e-4)
    for truth in (0.001, 0.0128, 0.03, 0.1, 0.25, 0.5, 0.99):
        assert binom.pmf(wins, games, truth) @ ((low <= truth) & (truth <= high)) >= 0.94
    assert high[games // 2] - 0.5 < 1.07 * 0.98 / games**0.5  # and it is no wider than it must be


@pytest.mark.parametrize("game", ["pot", "night", "solo"])
def test_an_interval_allows_for_a_win_that_was_never_seen(make, game):
    settings = {"pot": {"players": 6}, "night": {"players": 6, "pots": 1}, "solo": {}}[game]
    env = make(game, luck=-1, **settings)
    truth = evaluate("bold", env).value
    found = [simulate("bold", env, episodes=12, seed=seed) for seed in range(20)]
    assert sum(each.low <= truth <= each.high for each in found) >= 19
    assert all(each.low < each.high for each in found)
