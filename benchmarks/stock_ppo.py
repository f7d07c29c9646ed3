"""Stable-Baselines3's own PPO as an algorithm, for the table in docs/benchmarks.md."""

from stable_baselines3 import PPO

from scc_training import Task


def learn(task: Task) -> None:
    # Its defaults, but for the sizes of rollouts and batches, with which it takes far longer.
    envs = task.make_sb3(64)
    model = PPO("MlpPolicy", envs, n_steps=64, batch_size=512, seed=task.seed, device="cpu")
    task.watch(model)
    model.learn(task.steps)
