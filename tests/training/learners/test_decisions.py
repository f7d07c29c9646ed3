"""Playing the forced throws changes nothing that a learner could see."""

import numpy as np
import pytest

from scc_training.learners.decisions import DecisionEnv, TransitionBatch
from scc_training.learners.env_group import EnvGroup
from scc_training.learners.packing import pack
from scc_training.learners.ppo import gae


class Recorded(EnvGroup):
    """It notes every step, and pays in mid-episode too."""

    def reset(self, seed):
        self.last, self.log = super().reset(seed), []
        return self.last

    def step(self, actions):
        steps = super().step(actions)
        steps = steps._replace(rewards=steps.rewards + steps.observations[:, 0] - 1)
        self.log.append((*self.last, actions, steps.rewards, steps.dones, steps.observations))
        self.last = steps[:2]
        return steps


def transitions_by_hand(log, game, gamma, space):
    steps = [[each[game] for each in step] for step in log]
    offers = [mask.sum() > 1 for _, mask, *_ in steps]
    for start in np.flatnonzero(offers):
        total = 0
        for time in range(start, len(steps) - 1):
            *_, reward, over, after = steps[time]
            total += gamma ** (time - start) * reward
            if over or offers[time + 1]:
                discount = 0 if over else gamma ** (time + 1 - start)
                observation, following = pack(np.array([steps[start][0], after]), space)
                yield [observation, steps[start][2], total, discount, following if discount else 0]
                break


@pytest.mark.parametrize("gamma", [1, 0.8, 0])
@pytest.mark.parametrize("settings", [{"game": "match", "rounds": 2}, {"reroll": "either"}])
def test_a_transition_sums_up_the_steps_from_one_choice_to_the_next(make, settings, gamma):
    envs = Recorded.at([make(**settings).unwrapped.table], 4)
    env, generator = DecisionEnv(envs, gamma, seed=0), np.random.default_rng(0)
    rows = []
    for _ in range(150):
        assert (env.pending.masks.sum(axis=1) > 1).all()
        transitions = env.step(generator.integers(envs.n_actions, size=len(env.pending.env_ids)))
        rows.append(np.column_stack(transitions))
    rows = np.concatenate(rows[:-1])
    rows[rows[:, 4] == 0, -1] = 0  # with no discount, what follows means nothing
    for game in range(envs.num_envs):
        expected = np.array(
            list(transitions_by_hand(envs.log, game, gamma, envs.observation_space))
        )
        assert len(expected) > 15 and rows[rows[:, 0] == game, 1:] == pytest.approx(
            expected, rel=0, abs=1e-5
        )


def test_advantages_follow_each_game_and_stop_at_its_end():
    def step(games, discounts):
        return TransitionBatch(
            np.array(games, dtype=int), None, None, None, np.array(discounts), None
        )

    steps = [step([0, 1], [0.5, 0]), step([], []), step([1], [1]), step([0, 1], [1, 1])]
    advantages = gae(np.array([1.0, 2, 4, 8, 16]), steps, gae_lambda=0.5, num_envs=2)
    assert advantages.tolist() == [1 + 0.25 * 8, 2, 4 + 0.5 * 16, 8, 16]
