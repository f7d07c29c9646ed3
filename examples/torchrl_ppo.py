"""TorchRL's PPO, evaluated exactly at the end."""

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from scc_agents import batched, evaluate

GAMES, STEPS, UPDATES, MINIBATCHES = 256, 16, 50, 8

torch.manual_seed(0)
# TorchRL wants floats, and games that restart in the step that ends them.
games = gymnasium.make_vec(
    "scc_env:ShipCaptainCrew-v0", GAMES, observation="features", autoreset_mode="SameStep"
)
env = GymWrapper(games, categorical_action_encoding=True)
env.set_seed(0)

features, moves = games.single_observation_space.shape[0], int(games.single_action_space.n)
net = MLP(features, moves, num_cells=[32, 32], activation_class=torch.nn.ReLU)
actor = ProbabilisticActor(
    TensorDictModule(net, in_keys=["observation"], out_keys=["logits"]),
    in_keys=["logits"],
    distribution_class=torch.distributions.Categorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(features, 1, num_cells=[32, 32], activation_class=torch.nn.ReLU))
add_advantages = GAE(gamma=1.0, lmbda=0.3, value_network=critic)
ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.03, normalize_advantage=True)
optimizer = torch.optim.Adam(ppo.parameters(), 5e-3)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, UPDATES)

frames = GAMES * STEPS
rollouts = Collector(
    env,
    actor,
    frames_per_batch=frames,
    total_frames=frames * UPDATES,
    auto_register_policy_transforms=False,
)
for rollout in rollouts:
    with torch.no_grad():
        steps = add_advantages(rollout).reshape(-1)
    for rows in torch.randperm(frames).chunk(MINIBATCHES):
        losses = ppo(steps[rows])
        optimizer.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimizer.step()
    schedule.step()

print(evaluate(batched(net, output="logits", greedy=True), games))
