"""PPO in one file of plain torch, graded exactly at the end."""

import gymnasium
import torch
from torch import nn

from scc_agents import batched, evaluate

GAMES, STEPS, UPDATES, MINIBATCHES = 512, 16, 100, 8
LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY = 5e-3, 0.3, 0.2, 0.03

torch.manual_seed(0)
# A game that ends restarts in the same step, so every step is a real transition.
games = gymnasium.make_vec(
    "scc_env:ShipCaptainCrew-v0", GAMES, observation="features", autoreset_mode="SameStep"
)
features, moves = games.single_observation_space.shape[0], games.single_action_space.n


def network(outputs):
    return nn.Sequential(
        nn.Linear(features, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, outputs)
    )


actor, critic = network(moves), network(1)
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], LEARNING_RATE)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, UPDATES)


@torch.no_grad()
def collect(seen):
    """Play STEPS steps of every game. Gives the last observations, and columns of experience."""
    steps = []
    for _ in range(STEPS):
        policy = torch.distributions.Categorical(logits=actor(seen))
        action = policy.sample()
        after, reward, over, _, _ = games.step(action.numpy())
        reward, goes_on = torch.tensor(reward, dtype=torch.float32), torch.tensor(~over)
        steps.append((seen, action, policy.log_prob(action), reward, goes_on))
        seen = torch.tensor(after)

    rows, advantage, next_value = [], 0, critic(seen)[:, 0]
    for before, action, log_chance, reward, goes_on in reversed(steps):
        value = critic(before)[:, 0]
        # There is no discount: every game ends, and a pot is worth the same whenever it is won.
        advantage = reward + goes_on * (next_value + GAE_LAMBDA * advantage) - value
        rows.append((before, action, log_chance, advantage, value + advantage))
        next_value = value
    return seen, [torch.cat(column) for column in zip(*rows, strict=True)]


def learn(seen, action, old_log_chance, advantage, target):
    policy = torch.distributions.Categorical(logits=actor(seen))
    ratio = (policy.log_prob(action) - old_log_chance).exp()
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
    error = (critic(seen)[:, 0] - target).square()
    optimizer.zero_grad()
    (0.5 * error - gain - ENTROPY * policy.entropy()).mean().backward()
    optimizer.step()


seen = torch.tensor(games.reset(seed=0)[0])
for _ in range(UPDATES):
    seen, columns = collect(seen)
    for rows in torch.randperm(GAMES * STEPS).chunk(MINIBATCHES):
        learn(*(column[rows] for column in columns))
    schedule.step()

print(evaluate(batched(actor, output="logits", greedy=True), games))
