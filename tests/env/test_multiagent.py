import warnings

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from scc_env import Observation, bots, multiagent
from scc_env.engine.computer import Computer
from scc_env.engine.dealer import Dealer, Seated
from scc_env.engine.dice import Dice
from scc_env.engine.transition_cache import stage_of
from scc_env.game.money import Night, Stakes
from scc_env.game.rules import House
from scc_env.game.state import new_game
from scc_env.observations.encodings import ENCODINGS
from scc_env.observations.layout import Layout
from scc_env.settings import TIE_RULES


def play_pot(env, policies):
    rewards, seen = {}, []
    for agent in env.agent_iter():
        observation, reward, over, *_ = env.last()
        seen.append((agent, observation.tolist()))
        rewards[agent] = reward
        policy = policies[env.possible_agents.index(agent)]
        env.step(None if over else int(policy(Observation(*observation))))
    return [rewards[agent] for agent in env.possible_agents], seen


@pytest.mark.parametrize("ties", TIE_RULES)
@pytest.mark.parametrize("players", [2, 20])
def test_pettingzoos_own_tests(players, ties):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "Action mask numpy array is all zeros")
        api_test(multiagent.env(players, ties), num_cycles=200)
        seed_test(lambda: multiagent.env(players, ties))


def test_one_seed_settles_many_games_in_a_row():
    def games(seed):
        env = multiagent.env()
        return [
            env.reset(seed=None if n else seed) or play_pot(env, [bots.bar] * 4) for n in range(9)
        ]

    assert games(0) == games(0) != games(1)


@pytest.mark.parametrize("ties", TIE_RULES)
def test_the_same_dice_make_the_same_rounds_everywhere(make, ties):
    policies = [bots.steady, bots.bar, bots.bold, bots.sharp]
    single = make(seat=1, ties=ties, opponents=[bots.bold, bots.sharp, bots.steady])
    zoo, tied = multiagent.env(4, ties), 0
    for seed in range(60):
        script = np.random.default_rng(seed).integers(1, 7, 600).tolist()
        zoo.reset(options={"dice": script})
        shares, seen = play_pot(zoo, policies)

        observations, over = [single.reset(options={"dice": script})[0].tolist()], False
        while not over:
            observation, reward, over, *_ = single.step(bots.bar(Observation(*observations[-1])))
            observations.append(observation.tolist())

        night = Night((), stakes=Stakes(ties=ties), bankrolls=(99,) * 4, pots_left=1).resumed()
        players = [Seated(Computer(policy, Layout(House()))) for policy in policies]
        bar = Dealer(
            stage_of(new_game(House(), night)), players, Dice(np.random.default_rng(), script)
        )
        bar.play_on()
        winners = bar.game.contest.payout.winners

        assert observations == [fields for agent, fields in seen if agent == "player_1"]
        assert reward == shares[1]
        assert winners == tuple(np.flatnonzero(shares))
        scores = [each.scores for each in single.unwrapped.dealer.rounds]
        assert scores == [each.scores for each in bar.rounds]
        tied += len(bar.rounds) > 1 or len(winners) > 1
    assert tied > 3


@pytest.mark.parametrize("observation", ENCODINGS)
def test_players_see_what_the_single_env_shows(make, observation):
    single = make(players=3, observation=observation).unwrapped
    plain, encoded = multiagent.env(3), multiagent.env(3, observation=observation)
    for seed in range(20):
        plain.reset(seed=seed), encoded.reset(seed=seed)
        for agent in plain.agent_iter():
            fields, _, over, *_ = plain.last()
            assert np.array_equal(encoded.last()[0], single.encoding.one(tuple(fields.tolist())))
            assert encoded.observation_space(agent) == single.observation_space
            assert all(encoded.observe(each) in single.observation_space for each in plain.agents)
            plain.step(None if over else 1), encoded.step(None if over else 1)


def test_a_player_may_reply_in_words():
    game = multiagent.env(2, observation="text")
    game.reset(options={"dice": [6, 5, 4, 3, 3, 6, 5, 4, 1, 1, 6, 6]})
    game.step("I keep it."), game.step("Hmm."), game.step("[KEEP]")
    assert game.rewards == {"player_0": 0, "player_1": 1}
    game.reset(seed=0)
    game.step("Hmm.")
    assert game.infos["player_0"]["unreadable"]


def test_bad_input():
    with pytest.raises(ValueError, match="not 21"):
        multiagent.env(players=21)
    with pytest.raises(ValueError, match="PettingZoo env has no argument 'seat'"):
        multiagent.env(seat=1)
    env = multiagent.env()
    with pytest.raises(ValueError, match="cannot start from a state"):
        env.reset(options={"state": Observation(3, 2, 9, 0, 0, 0, 3)})
    env.reset(seed=0)
    with pytest.raises(ValueError, match="not 2"):
        env.step(2)


@pytest.mark.parametrize("cut", [["player_0", "player_1", "player_2"], ["player_1"]])
def test_a_truncation_ends_the_pot_and_the_class_has_metadata(cut):
    game = multiagent.env(players=3)
    game.reset(seed=0)
    game.unwrapped.truncations |= dict.fromkeys(cut, True)
    for _ in game.agent_iter(max_iter=10):
        _, reward, terminated, truncated, _ = game.last()
        assert not (reward or terminated)
        game.step(None if truncated else 0)
    assert not game.agents
    assert multiagent.raw_env.metadata["name"] == "ship_captain_crew_v0"
