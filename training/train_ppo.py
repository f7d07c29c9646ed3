"""Train Stable-Baselines3 PPO: the same as `scc-train --algo ppo`."""

from scc_training.commands.train import main

if __name__ == "__main__":
    raise SystemExit(main(algo="ppo"))
