"""Grading one network: exactly, and by Stable-Baselines3's episodes. Each gets a new env."""

from statistics import median

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from benchmarks.measuring import POT, seconds_of, show, spread
from scc_agents import evaluate

REPEATS = 9


def main() -> None:
    model = PPO("MlpPolicy", gymnasium.make(POT), seed=0, device="cpu").learn(4096)

    def exactly() -> None:
        evaluate(model, gymnasium.make(POT))  # so the model is built and solved each time

    def by_episodes() -> None:
        evaluate_policy(model, Monitor(gymnasium.make(POT)), n_eval_episodes=1000)

    times = [(seconds_of(exactly), seconds_of(by_episodes)) for _ in range(REPEATS)]
    ratios = [other / own for own, other in times]
    own, other = map(median, zip(*times, strict=True))
    figures = f"{1e3 * own:.0f} ms, 1,000 episodes {1e3 * other:.0f} ms: {spread(ratios, '.0f')}"
    show("evaluate", f"{figures} times faster", "10 times", median(ratios) >= 10)


if __name__ == "__main__":
    main()
