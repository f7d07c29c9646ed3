"""PPO in one file of plain torch, evaluated exactly at the end."""

import gymnasium
import torch
from torch import nn

from scc_agents import batched, evaluate

GAMES, STEPS, UPDATES, MINIBATCHES = 512, 16, 100, 8
LEARNING_RATE, GAE_LAMBDA, CLIP, ENT_COEF = 5e-3, 0.3, 0.2, 0.03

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
def collect(obs):
    """Play STEPS steps of every game. Gives the last observations, and columns of experience."""
    steps = []
    for _ in range(STEPS):
        policy = torch.distributions.Categorical(logits=actor(obs))
        action = policy.sample()
        next_obs, reward, terminated, _, _ = games.step(action.numpy())
        reward, nonterminal = torch.tensor(reward, dtype=torch.float32), torch.tensor(~terminated)
        steps.append((obs, action, policy.log_prob(action), reward, nonterminal))
        obs = torch.tensor(next_obs)

    rows, advantage, next_value = [], 0, critic(obs)[:, 0]
    for step_obs, action, log_prob, reward, nonterminal in reversed(steps):
        value = critic(step_obs)[:, 0]
        # There is no discount: every game ends, and a pot has the same value whenever it is won.
        advantage = reward + nonterminal * (next_value + GAE_LAMBDA * advantage) - value
        rows.append((step_obs, action, log_prob, advantage, value + advantage))
        next_value = value
    return obs, [torch.cat(column) for column in zip(*rows, strict=True)]


def learn(obs, action, old_log_prob, advantage, target):
    policy = torch.distributions.Categorical(logits=actor(obs))
    ratio = (policy.log_prob(action) - old_log_prob).exp()
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    surrogate = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
    value_loss = (critic(obs)[:, 0] - target).square()
    optimizer.zero_grad()
    (0.5 * value_loss - surrogate - ENT_COEF * policy.entropy()).mean().backward()
    optimizer.step()


obs = torch.tensor(games.reset(seed=0)[0])
for _ in range(UPDATES):
    obs, columns = collect(obs)
    for rows in torch.randperm(GAMES * STEPS).chunk(MINIBATCHES):
        learn(*(column[rows] for column in columns))
    schedule.step()

print(evaluate(batched(actor, output="logits", greedy=True), games))
