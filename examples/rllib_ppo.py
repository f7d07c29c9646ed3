"""RLlib's PPO, evaluated exactly at the end. It runs in one process, and listens on no port."""

import os

# ray.init() listens on the network, and asks cloud metadata servers where it is even with the
# dashboard and usage statistics off. So Ray must not start by itself.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # its address is loopback, on Linux too

import gymnasium
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

from scc_agents import batched, evaluate

ENV_ID, SETTINGS = "scc_env:ShipCaptainCrew-v0", {"observation": "features"}
BATCH, UPDATES = 4096, 10

# RLlib stores its config in Ray for remote workers, even when there are none. To use workers,
# replace this line with ray.init().
ray.put = lambda config: config

algorithm = (
    PPOConfig()
    .environment(ENV_ID, env_config=SETTINGS)
    .env_runners(num_env_runners=0, num_envs_per_env_runner=64)
    .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[32, 32], fcnet_activation="relu"))
    .training(
        gamma=1.0,
        lambda_=0.3,
        lr=[[0, 5e-3], [BATCH * UPDATES, 5e-4]],
        train_batch_size_per_learner=BATCH,
        minibatch_size=512,
        num_epochs=3,
        entropy_coeff=0.03,
        use_kl_loss=False,
    )
    .debugging(seed=0)
    .build_algo()
)
for _ in range(UPDATES):
    algorithm.train()


def logits(observations):
    return algorithm.get_module()({"obs": torch.tensor(observations)})["action_dist_inputs"]


print(evaluate(batched(logits, "logits", greedy=True), gymnasium.make(ENV_ID, **SETTINGS)))
