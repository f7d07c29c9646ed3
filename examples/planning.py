"""Planning by rollouts: set each choice up, try each move many times, and take the better mean.

A rollout plays on by the plan so far, so the choices with one roll left are planned first. A tie
replays the round, which makes a second sweep worthwhile. The planner sees only fresh dice, never
the game's own future, so its exact value rises towards the optimum and cannot pass it.
"""

import gymnasium
import numpy as np

from scc_agents import evaluate

ENV_ID, ROLLOUTS, SWEEPS = "scc_env:ShipCaptainCrew-v0", (1, 4, 16, 64, 256), 2

env = gymnasium.make(ENV_ID, observation="index")
named = [env.unwrapped.decode(state) for state in range(env.observation_space.n)]


def mean_returns(choices, q, rollouts, seed):
    """(choices, 2): the mean return of ROLL and of KEEP, when greedy play by `q` follows."""
    starts, first_actions = np.repeat(choices, 2), np.tile([0, 1], len(choices))
    envs = gymnasium.make_vec(ENV_ID, len(starts), observation="index")
    envs.reset(seed=seed)
    totals = np.zeros(len(starts))
    for _ in range(rollouts):
        envs.reset(options={"state": starts})
        actions, playing = first_actions, np.ones(len(starts), dtype=bool)
        while playing.any():
            states, rewards, done, _, _ = envs.step(actions)
            totals += rewards * playing
            actions, playing = q[states].argmax(axis=1), playing & ~done
    return totals.reshape(-1, 2) / rollouts


def plan(rollouts):
    q = np.zeros((len(named), 2))
    for seed, rolls_left in enumerate([1, 2] * SWEEPS):
        choices = [s for s, obs in enumerate(named) if obs.cargo and obs.rolls_left == rolls_left]
        q[choices] = mean_returns(choices, q, rollouts, seed)
    return q


for rollouts in ROLLOUTS:
    print(f"{rollouts:4} rollouts of each move: {evaluate(plan(rollouts), env)}")
