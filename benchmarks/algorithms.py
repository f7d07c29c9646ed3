"""What checkpoints cost a run, and `scc-benchmark --class` on Q-learners, from cold."""

import csv
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.measuring import from_cold, is_quick, show, spread
from benchmarks.stock_ppo import learn as stock_ppo
from scc_agents.loading.code import load_object
from scc_training.benchmarking.algorithms import Learn, built_in
from scc_training.benchmarking.task import Budget, run_algorithm
from scc_training.benchmarking.tasks import task_specs

CHECKPOINTS, STUDENTS, STEPS = 20, 30, 200_000
RUN = "from scc_training.commands.benchmark import main; raise SystemExit(main())"
Q_LEARNING = """
import numpy as np

def learn(task):
    env = task.make(observation="index")
    rng = np.random.default_rng(task.seed)
    q = np.zeros((env.observation_space.n, env.action_space.n))
    visits = np.zeros(q.shape)
    task.watch(q)
    while True:
        (state, _), done = env.reset(), False
        while not done:
            action = rng.integers(2) if rng.random() < {epsilon} else q[state].argmax()
            following, reward, done, _, _ = env.step(action)
            target = reward if done else reward + q[following].max()
            visits[state, action] += 1
            q[state, action] += (target - q[state, action]) / visits[state, action] ** 0.9
            state = following
"""


def checkpoint_seconds(learn: Learn, seed: int) -> float:
    """All of a run's time that is not the algorithm's own."""
    [task] = task_specs("pot")
    start = time.perf_counter()
    outcome = run_algorithm(learn, task.table, seed, Budget(20_000, CHECKPOINTS))
    return time.perf_counter() - start - outcome.curve[-1].seconds


def main() -> None:
    students, seeds = (4, 1) if is_quick() else (STUDENTS, 3)
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "class"), Path(scratch, "marks")
        folder.mkdir()
        for number in range(students):
            (folder / f"s{number}.py").write_text(Q_LEARNING.format(epsilon=0.2 + number / 50))
        learners = {
            "a Q table": load_object("s0.py:learn", folder),
            "ppo": partial(built_in, "ppo"),
            "stock PPO": stock_ppo,
        }
        for name, learn in learners.items():
            seconds = [checkpoint_seconds(learn, seed) for seed in range(seeds)]
            show(f"{CHECKPOINTS} checkpoints of {name}", f"{spread(seconds, '.2f')} s")

        flags = ["--steps", str(STEPS), "--scramble", "key", "--points", "10"]
        cost = from_cold("-c", RUN, "--class", folder, "--out", out, *flags)
        with (out / "grades.csv").open() as file:
            regrets = [100 * float(row["regret"]) for row in csv.DictReader(file)]
        show(f"a class of {len(regrets)} Q-learners", f"{cost.seconds:.0f} s")
        show("their regrets", f"{spread(regrets, '.2f')} pp")


if __name__ == "__main__":
    main()
