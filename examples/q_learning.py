"""Tabular Q-learning over the states that `P` numbers. It sees only steps and rewards."""

import gymnasium
import numpy as np

from scc_agents import evaluate

EPISODES, EPSILON = 150_000, 0.5

env = gymnasium.make("scc_env:ShipCaptainCrew-v0", observation="index")
rng = np.random.default_rng(0)
q = np.zeros((env.observation_space.n, env.action_space.n))
visits = np.zeros(q.shape)

env.reset(seed=0)
for _ in range(EPISODES):
    state, _ = env.reset()
    terminated = False
    while not terminated:
        action = rng.integers(q.shape[1]) if rng.random() < EPSILON else q[state].argmax()
        next_state, reward, terminated, _, _ = env.step(action)
        target = reward if terminated else reward + q[next_state].max()
        visits[state, action] += 1
        q[state, action] += (target - q[state, action]) / visits[state, action] ** 0.9
        state = next_state

print(evaluate(q, env))
