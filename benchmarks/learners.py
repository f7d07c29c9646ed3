"""Final regret over three seeds, beside `steady`'s. Seeds train side by side, one to a core.

`python -m benchmarks.learners race night` measures only the rows that have one of these words.
`--quick` trains one short seed of a few rows.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measuring import is_quick, show, spread
from scc_env import bots
from scc_training import train
from scc_training.runs.record import Run, run_folders, tables_for
from scc_training.runs.trainer import curve_point

# The flags of scc-train, and the same as arguments of `train`.
RUNS: dict[str, dict[str, Any]] = {
    "--algo q": {"algo": "q"},
    "--algo dqn": {"algo": "dqn"},
    "--algo a2c": {"algo": "a2c"},
    "--players 2": {"env_kwargs": {"players": 2}},
    "--players 10": {"env_kwargs": {"players": 10}},
    "--players 2-10": {"env_kwargs": {"players": "2-10"}},
    "--self-play": {"self_play": True},
    "--throws 4": {"env_kwargs": {"throws": 4}},
    "--reroll either": {"env_kwargs": {"reroll": "either"}},
    "--env solo": {"env": "solo"},
    "--env match": {"env": "match"},
    "--env race": {"env": "race"},
    "--env night": {"env": "night"},
    "--env night --algo a2c": {"env": "night", "algo": "a2c"},
    "--env night --algo dqn": {"env": "night", "algo": "dqn"},
}
QUICK_RUNS = ("--algo q", "--algo dqn", "--algo a2c", "--reroll either", "--env match")
QUICK = {"seeds": 1, "n_timesteps": 2_000_000}


def measure(flags: str, arguments: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        train(**arguments, out=scratch, report=False, verbose=False)
        runs = [Run.open(folder) for folder in run_folders(Path(scratch))]
    tables = tables_for(runs[0].env, runs[0].env_kwargs)
    units = tables[0].variant.units
    points = [
        curve_point(bots.steady, tables, 0, runs[0].self_play),
        *(run.curve[-1] for run in runs),
    ]
    steady, *regrets = (units.scale * point.regret for point in points if point.regret is not None)
    seconds = spread([run.seconds for run in runs], ".0f")
    figures = f"{spread(regrets, '.4f')} {units.of_gap} in {seconds} s, steady {steady:.4f}"
    closed = f", {1 - median(regrets) / steady:.1%} of its gap closed" if steady > 1e-9 else ""
    show(f"{flags}, {runs[0].timesteps / 1e6:.0f}M steps", figures + closed)


def main() -> None:
    words = {word for word in sys.argv[1:] if word != "--quick"}
    named = [flags for flags in RUNS if words & set(flags.lstrip("-").split())]
    if words and not named:
        sys.exit(f"no row has such a word: the rows are {', '.join(RUNS)}")
    for flags in named or (QUICK_RUNS if is_quick() else RUNS):
        measure(flags, RUNS[flags] | (QUICK if is_quick() else {"seeds": 3}))


if __name__ == "__main__":
    main()
