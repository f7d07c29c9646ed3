"""What a report says about how its models were trained."""

import json
from collections.abc import Sequence
from typing import Literal

import numpy as np

from scc_agents.io.descriptions import describe_table
from scc_env.table import Table
from scc_env.variants import variant_named
from scc_training.report.data import Curve
from scc_training.report.entrants import Entrant
from scc_training.runs.record import Run


def learning_curves(entrants: Sequence[Entrant]) -> list[Curve]:
    groups: dict[str, dict[int, tuple[str, Run]]] = {}
    for entrant in entrants:
        if (run := entrant.run) and run.curve:
            recipe = json.dumps([run.algo, run.env, run.tables, run.self_play, run.hyperparams])
            recipe += str(run.curve[0].steps)  # A resumed run's curve may start late.
            groups.setdefault(recipe, {}).setdefault(run.seed, (entrant.name, run))
    return [_curve(*zip(*group.values(), strict=True)) for group in groups.values()]


def _curve(names: Sequence[str], runs: Sequence[Run]) -> Curve:
    first = min(runs, key=lambda run: run.curve[-1].steps)
    measure: Literal["regret", "exploitability", "value"]
    measure = "value" if first.curve[0].regret is None else "regret"
    measure = "exploitability" if first.self_play else measure
    steps = [point.steps for point in first.curve]
    lines = [
        np.interp(steps, [p.steps for p in run.curve], [getattr(p, measure) for p in run.curve])
        for run in runs
    ]
    label = names[0] if len(runs) == 1 else f"{first.algo}, {len(runs)} seeds"
    median, low, high = np.percentile(lines, [50, 0, 100], axis=0).tolist()
    if len(runs) == 1 and measure == "value":
        low, high = np.array([point.interval for point in first.curve]).T.tolist()
    seeds = [run.seed for run in runs]
    return Curve(label, measure, variant_named(first.env).name, seeds, steps, median, low, high)


def run_warnings(entrants: Sequence[Entrant], table: Table) -> list[str]:
    warnings = []
    for entrant in entrants:
        if not (run := entrant.run):
            continue
        if run.status != "finished":
            planned = run.hyperparams["n_timesteps"]
            warnings.append(f"{entrant.name} has made only {run.timesteps:,} of {planned:,} steps.")
        # Self-play has no opponents of its own, so any will do.
        ignored = {"opponents": None} if run.self_play else {}
        trained = [settings | ignored for settings in run.tables]
        if run.env != table.variant.env_id or table.settings() | ignored not in trained:
            was = describe_table(variant_named(run.env), trained[0])
            sizes = f" (and up to {trained[-1]['players']} players)" if len(trained) > 1 else ""
            warnings.append(
                f"{entrant.name} is evaluated at a table that differs from the one it was "
                f"trained at, which was {run.env}: {was}{sizes}."
            )
    return warnings
