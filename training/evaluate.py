"""Report on policies: the same as `scc-evaluate`."""

from scc_training.commands.start import evaluate

if __name__ == "__main__":
    raise SystemExit(evaluate())
