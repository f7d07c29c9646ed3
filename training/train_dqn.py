"""Train Stable-Baselines3 DQN: the same as `scc-train --algo dqn`."""

from scc_training.commands.start import train

if __name__ == "__main__":
    raise SystemExit(train(algo="dqn"))
