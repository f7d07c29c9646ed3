"""The commands that would make a benchmark's whole report again."""

import json
from collections import defaultdict
from collections.abc import Sequence

from scc_agents.io.terminal import command_line
from scc_training.benchmarking.store import BenchmarkRun
from scc_training.benchmarking.tasks import STANDARD


def commands_for(runs: Sequence[BenchmarkRun]) -> str:
    """One command, or several if the algorithms differ in their tasks or seeds."""
    seeds = defaultdict(list)  # by algorithm, task and table flags
    for run in {run.key: run for run in runs if run.source}.values():
        word = run.source if run.source == run.algorithm else f"{run.algorithm}={run.source}"
        settings = (f"{name}:{value!r}" for name, value in json.loads(run.settings).items())
        table = () if run.task in STANDARD else ("--env", run.variant, "--env-kwargs", *settings)
        seeds[word, run.task, table].append(run.seed)
    algorithms = defaultdict(list)  # by task and flags
    for (word, task, table), numbers in seeds.items():
        given = len(numbers) if numbers == list(range(len(numbers))) else numbers
        algorithms[task, (*table, "--seeds", str(given))].append(word)
    tasks = defaultdict(list)  # by the rest of the command
    for (task, flags), words in algorithms.items():
        tasks[*words, *flags].append(task)
    run = min(runs, key=lambda run: bool(run.error))
    rest = ["--steps", str(run.steps), "--checkpoints", str(run.checkpoints), "--out", "again"]
    rest += ["--scramble", "KEY"] if run.scramble else []
    lines = []
    for start, names in tasks.items():
        standard = ["--tasks", ",".join(names)] if names[0] in STANDARD else []
        lines.append(command_line(["scc-benchmark", *start, *standard, *rest]))
    if live := dict.fromkeys(run.algorithm for run in runs if not run.source):
        lines.append(f"scc_training.benchmark, called from Python, for {', '.join(live)}")
    return "; ".join(lines)
