"""Train by tabular Q-learning: the same as `scc-train --algo q`."""

from scc_training.commands.train import main

if __name__ == "__main__":
    raise SystemExit(main(algo="q"))
