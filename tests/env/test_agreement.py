"""Monte Carlo, the vector env and the exact model are three routes to the same numbers."""

import numpy as np
import pytest

import scc_env
from scc_agents import evaluate, solve
from scc_agents.evaluation import monte_carlo
from scc_agents.evaluation.monte_carlo import play_common_dice
from scc_env import bots
from scc_env.engine.computer import Computer
from scc_env.engine.dealer import deal
from scc_env.engine.table_setup import prepare
from scc_env.sampling import exact_samplers, playout
from scc_env.sampling.common_dice import CommonDice, game_keys
from scc_env.settings import AGENT

UNLIKE = {"opponents": ["bold", "random", "cautious"], "opponent_luck": [0.8, 0, -0.8]}
TABLES = [
    {},
    {"ties": "split", "luck": -0.7},
    {"ties": "playoff", "luck": 0.5, "opponent_luck": 0.9, "players": 5},
    {"ties": "playoff", "seat": 1, "opponents": "bold"},
    {**UNLIKE, "seat": 1},
    {**UNLIKE, "ties": "split"},
    {"players": 9, "luck": 1},
    {"game": "solo", "luck": 0.4},
    {"game": "match", "rounds": 2, "luck": 0.3},
    {"game": "match", "rounds": 3, "seat": 0, "opponents": lambda o: o.cargo + o.leads[0] > 8},
]


def close(samples, exact):
    """Within four standard errors."""
    return abs(np.mean(samples) - exact) <= 4 * np.std(samples) / len(samples) ** 0.5 + 1e-12


def policy(o):
    return (o.cargo >= o.point) & (o.cargo >= 5 + o.rolls_left + (o.after > 1))


def vector_episodes(env, episodes_each):
    """The rewards and final observations of each env's first episodes.

    All envs step until the slowest is done, so few envs with many episodes waste least.
    """
    observations, _ = env.reset(seed=0)
    played = np.zeros(env.num_envs, dtype=int)
    rewards, finals = [], []
    while played.min() < episodes_each:
        keeps = policy(scc_env.Observation(*observations.T[:7]))
        observations, paid, over, _, info = env.step(keeps)
        counted = over & (played < episodes_each)
        played += over
        rewards.append(paid[counted])
        finals.append(info.get("final_obs", observations)[counted])
    return np.concatenate(rewards), np.concatenate(finals)


def last_turns(monkeypatch, table, episodes):
    """Monte Carlo in batches: the rewards, and each game's last row from `cargo` on."""
    rows, thrown = np.zeros((episodes, len(table.layout.sizes) - 2), int), playout.thrown

    def watched(games, player, seated, some, draws):
        scores = thrown(games, player, seated, some, draws)
        if player == AGENT:
            rows[some] = np.vstack([scores, games.situations(player)]).T[some]
        return scores

    monkeypatch.setattr(playout, "thrown", watched)
    monkeypatch.setattr(monte_carlo, "BLOCK", episodes)
    return play_common_dice([prepare(table, policy)], table, episodes, seed=0)[0].rewards, rows


@pytest.mark.parametrize("settings", [*TABLES, {"players": 15, "ties": "split"}])
def test_monte_carlo_and_the_vector_env_meet_the_exact_value(make_vec, monkeypatch, settings):
    envs = make_vec(5000, **settings)
    table, value = envs.table, evaluate(policy, envs).value
    rewards, rows = last_turns(monkeypatch, table, 20_000)
    assert close(rewards, value)
    # The single env's dealer plays those very games, only slower.
    for game, key in enumerate(game_keys(0, 100).tolist()):
        dealer = deal(table, CommonDice(key), Computer(policy, table.layout))
        assert dealer.game.contest.payoff(AGENT) == rewards[game]
        assert dealer.view(AGENT)[0][2:] == (*rows[game],)

    sampled, finals = vector_episodes(envs, 100)
    assert close(sampled, value)
    for field, mean in zip(rows.T, (finals.mean(axis=0) + table.layout.lows)[2:], strict=True):
        assert close(field, mean)


@pytest.mark.parametrize("settings", [{"game": "solo", "luck": 0.4}, UNLIKE])
def test_the_single_env_with_its_own_dice_agrees_too(make, make_vec, monkeypatch, settings):
    env = make(**settings).unwrapped
    rewards, finals = [], []
    env.reset(seed=0)
    for _ in range(15_000):
        observation, over = env.reset()[0], False
        while not over:
            keep = policy(scc_env.Observation(*observation.tolist()))
            observation, reward, over, *_ = env.step(keep)
        rewards.append(reward)
        finals.append(observation)
    assert close(rewards, evaluate(policy, env).value)
    for most_direct in 0, 10**6:
        monkeypatch.setattr(exact_samplers, "MOST_DIRECT_STATES", most_direct)
        means = vector_episodes(make_vec(5000, **settings), 40)[1].mean(axis=0)
        assert all(map(close, np.transpose(finals), means))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("most_direct", [0, 10**6])
def test_both_samplers_in_both_autoreset_modes(make_vec, monkeypatch, mode, most_direct):
    monkeypatch.setattr(exact_samplers, "MOST_DIRECT_STATES", most_direct)
    env = make_vec(5000, ties="playoff", luck=0.2, autoreset_mode=mode)
    assert close(vector_episodes(env, 160)[0], evaluate(policy, env).value)


@pytest.mark.parametrize(
    "settings", [UNLIKE, {"ties": "playoff"}, {"ties": "split"}, {"game": "match", "rounds": 2}]
)
def test_rates_and_chips_by_seat(make, settings):
    env = make(**settings)
    [record] = play_common_dice([bots.sharp], env.unwrapped.table, 30_000, seed=0)
    for seat in evaluate(bots.sharp, env).seats:
        here = record.seats == seat.seat
        assert close(record.rewards[here], seat.value)
        assert close(record.wins[here], seat.win)
        assert close(record.ties[here], seat.tie)
        assert close(record.busts[here], seat.bust)
        assert seat.chips is None or close(record.chips[here], seat.chips)


@pytest.mark.parametrize("settings", TABLES)
def test_every_row_of_the_model_is_a_distribution(make, settings):
    model = make(**settings).unwrapped.table.exact_model
    for matrix in (model.throws.after[0], model.openings, model.endings):
        np.testing.assert_allclose(matrix.sum(axis=1), 1, atol=1e-12)


@pytest.mark.parametrize("settings", TABLES)
def test_plain_value_iteration_on_the_tabular_form_finds_the_optimum(make, settings):
    env = make(**settings)
    mdp, best = scc_env.tabular(env), solve(env)
    values = np.zeros(len(mdp.observations))
    for _ in range(100):
        q = mdp.rewards + np.stack([matrix @ values for matrix in mdp.transitions], axis=1)
        before, values = values, q.max(axis=1)
        if np.abs(values - before).max() < 1e-13:
            break
    assert mdp.start @ values == pytest.approx(best.value, abs=1e-10)
    np.testing.assert_allclose(q[::13], [best.q(o) for o in mdp.observations[::13]], atol=1e-10)


def test_the_tabular_form_states_its_limit(make):
    with pytest.raises(ValueError, match="stops at 30,000,000"):
        scc_env.tabular(make(players=20))
