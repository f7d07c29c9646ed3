"""Report on policies: the same as `scc-evaluate`."""

from scc_training.commands.evaluate import main

if __name__ == "__main__":
    raise SystemExit(main())
