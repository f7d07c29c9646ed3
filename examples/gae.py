"""The bias and variance of generalised advantage estimation (GAE), against the exact advantage.

A pot has about one choice in an episode, so this plays a match of five rounds. The critic is half
trained: it has come halfway from 0 to the exact value of random play.
"""

import gymnasium
import numpy as np
from scipy.stats import linregress

from scc_agents import values

GAMES, STEPS, LONGEST = 4096, 1000, 15  # a match is over within five turns of three steps

env = gymnasium.make("scc_env:ShipCaptainCrewMatch-v0", observation="index")
exact = values("random", env)
rng = np.random.default_rng(0)
critic = 0.5 * exact.v

games = gymnasium.make_vec(env.spec.id, GAMES, observation="index", autoreset_mode="SameStep")
state, _ = games.reset(seed=0)
steps = []
for _ in range(STEPS):
    action = rng.integers(2, size=GAMES)
    following, reward, done, _, _ = games.step(action)
    steps.append((state, action, reward + ~done * critic[following] - critic[state], done))
    state = following
states, actions, td_errors, dones = map(np.array, zip(*steps, strict=True))

# Only real choices have an advantage to estimate. The last steps' episodes are cut short.
used = exact.is_choice[states]
used[-LONGEST:] = False
advantages = exact.advantages[states[used], actions[used]]

print("lambda   bias, as a share of the advantage   variance")
for gae_lambda in (0, 0.5, 0.8, 0.95, 1):
    gae = td_errors.copy()
    for t in reversed(range(STEPS - 1)):
        gae[t] += gae_lambda * ~dones[t] * gae[t + 1]
    fit = linregress(advantages, gae[used])  # an unbiased estimate has a slope of 1
    variance = np.var(gae[used] - fit.slope * advantages)
    print(f"{gae_lambda:6.2f}   {fit.slope - 1:+19.3f} ± {2 * fit.stderr:.3f} {variance:16.4f}")
