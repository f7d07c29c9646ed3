"""Tianshou's DQN, evaluated exactly at the end."""

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from scc_agents import evaluate

GAMES, STEPS, STEPS_PER_UPDATE = 64, 100_000, 128


def make():
    return gymnasium.make("scc_env:ShipCaptainCrew-v0", observation="features")


np.random.seed(0)  # noqa: NPY002 (Tianshou explores with the global generator)
torch.manual_seed(0)
env = make()
games = DummyVectorEnv([make] * GAMES)  # Tianshou wants its own form of vector env
games.seed(0)

net = Net(
    state_shape=env.observation_space.shape, action_shape=env.action_space.n, hidden_sizes=[32, 32]
)
policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.5)
optimizer = AdamOptimizerFactory(lr=3e-3).with_lr_scheduler_factory(
    LRSchedulerFactoryLinear(1, STEPS, STEPS_PER_UPDATE)
)
DQN(policy=policy, optim=optimizer, gamma=1.0, target_update_freq=50).run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(
            policy, games, VectorReplayBuffer(STEPS, GAMES), exploration_noise=True
        ),
        max_epochs=1,
        epoch_num_steps=STEPS,
        collection_step_num_env_steps=STEPS_PER_UPDATE,
        update_step_num_gradient_steps_per_sample=1 / STEPS_PER_UPDATE,
        batch_size=512,
        show_progress=False,
    )
)

print(evaluate(policy, env))
