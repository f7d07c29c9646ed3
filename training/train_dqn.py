"""Train Stable-Baselines3 DQN: the same as `scc-train --algo dqn`."""

from scc_training.commands.train import main

if __name__ == "__main__":
    raise SystemExit(main(algo="dqn"))
