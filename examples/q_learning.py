"""Tabular Q-learning over the states that `P` numbers. It sees only steps and rewards."""

import gymnasium
import numpy as np

from scc_agents import evaluate

EPISODES, EXPLORATION = 150_000, 0.5

env = gymnasium.make("scc_env:ShipCaptainCrew-v0", observation="index")
rng = np.random.default_rng(0)
q = np.zeros((env.observation_space.n, env.action_space.n))
lessons = np.zeros(q.shape)

env.reset(seed=0)
for _ in range(EPISODES):
    state, _ = env.reset()
    over = False
    while not over:
        action = rng.integers(q.shape[1]) if rng.random() < EXPLORATION else q[state].argmax()
        following, reward, over, _, _ = env.step(action)
        target = reward if over else reward + q[following].max()
        lessons[state, action] += 1
        q[state, action] += (target - q[state, action]) / lessons[state, action] ** 0.9
        state = following

print(evaluate(q, env))
