"""Train Stable-Baselines3 PPO: the same as `scc-train --algo ppo`."""

from scc_training.commands.start import train

if __name__ == "__main__":
    raise SystemExit(train(algo="ppo"))
