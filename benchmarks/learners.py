"""Final regret over five seeds, beside `steady`'s. Seeds train side by side, one to a core."""

import tempfile
from pathlib import Path

from benchmarks.measuring import command, show, spread
from scc_env import bots
from scc_training.runs.record import Run, run_folders, tables_for
from scc_training.runs.training import grade

STEADY = "steady"
# The flags of each run, and the regret that its worst seed should stay under.
RUNS: dict[str, float | str | None] = {
    "--algo dqn": STEADY,
    "--algo a2c": STEADY,
    "--algo q": STEADY,
    "--players 2": 0.05,
    "--players 10": 0.05,
    "--players 2-10": None,
    "--self-play": 0.05,
    "--env match": None,
    "--env solo": None,
}


def measure(flags: str, goal: float | str | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command("scc-train", *flags.split(), "--seeds", "5", "--out", scratch)
        runs = [Run.open(folder) for folder in run_folders(Path(scratch))]
    tables = tables_for(runs[0].env, runs[0].env_kwargs)
    units = tables[0].variant.units
    points = [grade(bots.steady, tables, 0, runs[0].self_play), *(run.curve[-1] for run in runs)]
    steady, *regrets = (units.scale * point.regret for point in points if point.regret is not None)
    seconds = spread([run.seconds for run in runs], ".0f")
    figures = f"{spread(regrets, '.4f')} {units.of_gap} in {seconds} s, steady {steady:.4f}"
    limit = goal if isinstance(goal, float) else steady
    show(flags, figures, f"under {goal}" if goal else "", max(regrets) < limit)


def main() -> None:
    for flags, goal in RUNS.items():
        measure(flags, goal)


if __name__ == "__main__":
    main()
