"""Stable-Baselines3's own PPO as an algorithm, for the table in docs/benchmarks.md."""

from stable_baselines3 import PPO

from scc_training import Task


def learn(task: Task) -> None:
    # Its defaults, but for these sizes, which were chosen for speed and not tuned for regret.
    envs = task.make_sb3(128, observation="features")
    model = PPO("MlpPolicy", envs, n_steps=16, batch_size=512, n_epochs=4, seed=task.seed)
    task.watch(model)
    model.learn(task.steps)
