import gymnasium
import numpy as np
import pytest

from scc_agents import NoExactModel, PolicyError, evaluate, simulate, solve
from scc_agents.solving.ordering import TOLERANCE
from scc_env import Observation, bots
from scc_env.exact.turn import throws_of
from scc_env.game.rules import House
from scc_env.observations.layout import Layout


def test_the_chance_of_a_full_crew():
    roll = throws_of(Layout(House()), 0.0).after[0]
    assert roll[0, 3:].sum() == pytest.approx(205 / 1296, abs=1e-12)
    assert (roll[0] @ roll @ roll)[3:].sum() == pytest.approx(0.539975108, abs=1e-8)


@pytest.mark.parametrize(
    ("policy", "settings", "value"),
    [
        (lambda o: True, {"game": "solo"}, 3.483727796),
        ("steady", {"game": "solo"}, 4.084579617),
        ("random", {}, 0.224751392),
        ("bar", {}, 0.25),
        (lambda o: o.cargo >= 8, {}, 0.280736598),
        ("steady", {"luck": 0.5}, 0.379224212),
    ],
)
def test_reference_values(make, policy, settings, value):
    assert evaluate(policy, make(**settings)).value == pytest.approx(value, abs=1e-8)


@pytest.mark.parametrize(
    ("settings", "value"),
    [
        ({"game": "solo"}, 4.084579617),
        ({}, 0.285988980),
        ({"ties": "split"}, 0.278851021),
        ({"ties": "playoff"}, 0.281730875),
        ({"players": 2}, 0.527915327),
        ({"players": 10}, 0.119618777),
        ({"game": "match"}, 0.503448733),
    ],
)
def test_reference_optima(make, settings, value):
    env = make(**settings)
    best = solve(env)
    result = evaluate(best.policy, env)
    assert best.value == pytest.approx(value, abs=1e-8)
    assert (result.value, result.regret, result.mistakes) == (best.value, 0, [])


@pytest.mark.parametrize("ties", ["ride", "playoff", "split"])
def test_twenty_like_players_share_evenly(make, ties):
    assert evaluate("bar", make(players=20, ties=ties)).value == pytest.approx(1 / 20, abs=1e-12)


def test_a_match_of_ten_rounds(make):
    result = evaluate("steady", make("match", rounds=10))
    assert result.value == pytest.approx(0.5, abs=1e-10)
    assert result.regret > 0.001


def test_a_match_of_one_round_is_a_pot_that_splits(make):
    pot = make(players=2, ties="split", opponents="steady")
    assert solve(make("match", rounds=1)).value == pytest.approx(solve(pot).value, abs=1e-12)


def test_sharp_is_the_best_bot(make):
    env = make()
    regrets = {name: evaluate(name, env).regret for name in bots.NAMES}
    assert min(regrets, key=regrets.get) == "sharp"
    assert len({round(regrets[bot.name], 9) for bot in bots.CHARACTERS}) == len(bots.CHARACTERS)


@pytest.mark.parametrize("bot", ["random", "bar", "sharp"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"ties": "playoff", "seat": 2},
        {"ties": "split"},
        {"game": "solo"},
        {"game": "match", "rounds": 2},
    ],
)
def test_mistakes_add_up_to_the_regret(make, settings, bot):
    result = evaluate(bot, make(**settings))
    costs = [mistake.cost for mistake in result.mistakes]
    assert sum(costs) == pytest.approx(result.regret, abs=1e-12)
    assert np.diff(costs).max() <= TOLERANCE and costs[-1] > 0
    assert np.mean([seat.regret for seat in result.seats]) == pytest.approx(result.regret)


def test_one_planted_mistake_is_the_only_one(make):
    env, planted = make(), Observation(3, 2, 7, 0, 0, 0, 3)
    best = solve(env)
    result = evaluate(lambda o: o == planted or best.policy(o), env)
    [mistake] = result.mistakes
    roll, keep = best.q(planted)
    assert mistake.observation == planted
    assert (
        mistake.cost
        == pytest.approx(result.regret)
        == pytest.approx(mistake.visits * (roll - keep))
    )


def test_equal_values_are_kept_and_are_no_mistake(make):
    env, sure_win = make(), Observation(3, 2, 2, 0, 0, 3, 0)
    best = solve(env)
    assert best.q(sure_win) == pytest.approx((1, 1))
    assert best.policy(sure_win) == 1
    assert evaluate(lambda o: o != sure_win and best.policy(o), env).mistakes == []


def test_a_policy_is_asked_about_each_choice_and_nothing_else(make):
    asked = []
    evaluate(lambda o: asked.append(o) or True, make())
    assert len(set(asked)) == len(set(asked[: 70 * 22])) == 70 * 22
    assert all(o.captured == 3 and o.rolls_left and type(o.cargo) is int for o in asked)


def test_a_model_is_asked_greedily_in_one_batch_and_checked_once(make):
    class Model:
        batches = 0

        def predict(self, observations, deterministic=False):
            self.batches += observations.size > 9  # some rows are also asked alone, as a check
            assert deterministic and (observations >= 0).all()
            return (observations[:, 2] >= 8).astype(int), None

    model, env = Model(), make("match", rounds=2)
    assert evaluate(model, env).value == evaluate("steady", env).value
    assert model.batches == 2
    assert solve(make(opponents=Model())).value == solve(make(opponents="steady")).value


def test_a_solved_policy_raises_outside_its_table(make):
    best = solve(make())
    for ask in (best.policy, best.q):
        with pytest.raises(PolicyError, match="another table"):
            ask(Observation(3, 2, 8, 0, 0, 0, 7))
        with pytest.raises(PolicyError, match="no move"):
            ask(Observation(3, 2, 13, 0, 0, 0, 3))
    with pytest.raises(PolicyError, match="another table"):
        evaluate(best.policy, make(players=5))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ties": "playoff", "opponents": ["bar", "bold"]}, "hides who is left"),
        ({"ties": "playoff", "opponent_luck": [0, 0, 0.1]}, "hides who is left"),
        ({"game": "match", "players": 3}, "2 players and 20 rounds.*Simulate"),
        ({"game": "match", "rounds": 21}, "2 players and 20 rounds.*Simulate"),
    ],
)
def test_tables_with_no_exact_model_can_still_be_simulated(make, settings, message):
    env = make(**settings)
    for grade in (solve, lambda env: evaluate("bar", env)):
        with pytest.raises(NoExactModel, match=message):
            grade(env)
    value, low, high = simulate("steady", env, episodes=1500)
    # Like players share evenly, and a playoff is worth about what a split is.
    like = 1 / settings.get("players", 2)
    near = (
        like
        if "game" in settings
        else evaluate("steady", make(**settings | {"ties": "split"})).value
    )
    assert abs(value - near) < high - low  # four standard errors
    assert high - low == pytest.approx(2 * 1.96 * (value * (1 - value) / 1500) ** 0.5, rel=0.05)


def test_opponents_who_play_alike_have_an_exact_playoff(make):
    alike = make(ties="playoff", opponents=["steady", "threshold-8", lambda o: o.cargo > 7])
    assert evaluate("steady", alike).value == pytest.approx(0.25)


def test_only_harmless_wrappers_are_seen_through(make):
    from stable_baselines3.common.monitor import Monitor

    wrappers = gymnasium.wrappers
    assert solve(Monitor(wrappers.RecordEpisodeStatistics(make()))).value == solve(make()).value
    assert (
        solve(wrappers.TransformReward(make(), lambda reward: -reward)).value == solve(make()).value
    )
    with pytest.raises(ValueError, match="TransformAction"):
        solve(Monitor(wrappers.TransformAction(make(), lambda action: 1 - action, None)))
    with pytest.raises(ValueError, match="TimeLimit"):
        solve(make(max_episode_steps=2))
    with pytest.raises(ValueError, match="Blackjack"):
        solve(gymnasium.make("Blackjack-v1"))
