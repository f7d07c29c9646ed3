"""The table of docs/benchmarks.md: our learners and stock PPO at the six standard tasks.

Its runs are kept in reports/, so it goes on where it stopped. The figure is curves.png there.
"""

from pathlib import Path

from benchmarks.measuring import is_quick
from scc_training import Benchmark, benchmark
from scc_training.benchmarking.tasks import ALL, STANDARD

ALGORITHMS = {name: name for name in ("ppo", "a2c", "dqn", "q")}
ALGORITHMS["stock PPO"] = str(Path(__file__).with_name("stock_ppo.py"))


def print_table(done: Benchmark) -> None:
    cells = {}
    for row in done.summary:
        cell = f"{row.iqm:.3f} ({row.low:.3f}–{row.high:.3f})"
        if row.task != ALL:
            steps = (done.steps_to_pass(row.algorithm, row.task, b) for b in ("steady", "sharp"))
            cell += "<br>" + " / ".join(f"{each // 1000}k" if each else "no" for each in steps)
        cells[row.task, row.algorithm] = cell
    print(f"| Task | {' | '.join(done.algorithms)} |\n|---|{'--:|' * len(done.algorithms)}")
    for task in *done.tasks, ALL:
        print(f"| `{task}` | {' | '.join(cells[task, name] for name in done.algorithms)} |")


def main() -> None:
    tasks, seeds, steps = (["pot"], 2, 10_000) if is_quick() else (list(STANDARD), 5, 100_000)
    out = f"reports/comparison_{steps}"
    print_table(benchmark(ALGORITHMS, tasks, seeds, steps, out, checkpoints=10))


if __name__ == "__main__":
    main()
