"""Off-policy evaluation from a Minari dataset, beside the exact answer.

One policy plays, and its probability of each action is logged. Importance sampling then estimates
the value of another policy from the dataset alone.
"""

import os
import tempfile
import warnings

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer

from scc_agents import evaluate
from scc_env import bots

EPISODES, DATASET = 4000, "scc/pot/hesitant-v0"

folder = tempfile.TemporaryDirectory()
os.environ["MINARI_DATASETS_PATH"] = folder.name  # without this, it is kept under ~/.minari
env = gymnasium.make("scc_env:ShipCaptainCrew-v0", opponents=bots.steady)
rng = np.random.default_rng(0)


def hesitant(observation):
    """The logging policy's probability of KEEP. It must give every move some probability."""
    return 0.2 + 0.6 * bots.cautious(observation)


def prob_of(action, policy, observation):
    """Without a full crew, which is 3 captured, everyone rolls."""
    keep = policy(observation) if observation[0] == 3 else 0.0
    return keep if action else 1 - keep


def play(seed):
    observations, actions, rewards, probs = [env.reset(seed=seed)[0]], [], [], []
    terminated = False
    while not terminated:
        action = int(rng.random() < prob_of(1, hesitant, observations[-1]))
        probs.append(prob_of(action, hesitant, observations[-1]))
        observation, reward, terminated, _, _ = env.step(action)
        observations.append(observation)
        actions.append(action)
        rewards.append(reward)
    return EpisodeBuffer(
        seed=seed,
        observations=observations,
        actions=actions,
        rewards=rewards,
        terminations=[False] * (len(actions) - 1) + [True],
        truncations=[False] * len(actions),
        infos={"action_prob": np.array([*probs, 1.0])},  # one for each observation
    )


warnings.filterwarnings("ignore", ".* is set to None")  # name an author and code, if you publish it
minari.create_dataset_from_buffers(
    DATASET,
    [play(seed) for seed in range(EPISODES)],
    env=env,
    eval_env=env,
    algorithm_name="hesitant",
    description="A noisy cautious bot, with the probability of each action that it took.",
)

dataset, weighted = minari.load_dataset(DATASET), []
for episode in dataset.iterate_episodes():
    steps = zip(episode.actions, episode.observations, episode.infos["action_prob"], strict=False)
    weight = np.prod([prob_of(a, bots.sharp, obs) / logged for a, obs, logged in steps])
    weighted.append(weight * episode.rewards.sum())

margin = 1.96 * np.std(weighted, ddof=1) / len(weighted) ** 0.5
exact = evaluate(bots.sharp, dataset.recover_environment()).value
print(f"estimate={np.mean(weighted):.4f}, margin={margin:.4f}, exact={exact:.4f}")
