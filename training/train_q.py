"""Train by tabular Q-learning: the same as `scc-train --algo q`."""

from scc_training.commands.start import train

if __name__ == "__main__":
    raise SystemExit(train(algo="q"))
