"""Value iteration on `P[s][a]`, just as for FrozenLake or Taxi."""

import gymnasium
import numpy as np

from scc_agents import evaluate

env = gymnasium.make("scc_env:ShipCaptainCrew-v0", observation="index")
P, states, actions = env.unwrapped.P, env.observation_space.n, env.action_space.n


def action_value(outcomes, v):
    # There is no discount: every game ends, and a pot has the same value whenever it is won.
    return sum(prob * (reward + (0 if done else v[s])) for prob, s, reward, done in outcomes)


v, change = [0.0] * states, 1.0
while change > 1e-9:
    q = np.array([[action_value(P[s][a], v) for a in range(actions)] for s in range(states)])
    change = np.abs(q.max(axis=1) - v).max()
    v = q.max(axis=1).tolist()

print(f"The value of a new game is {env.unwrapped.initial_state_distrib @ v:.6f}.")
print(evaluate(q, env))
