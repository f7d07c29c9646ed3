"""Evaluating one network, exactly and by Stable-Baselines3's episodes; and reports, from cold.

With `--against DIR`, the reports of another checkout are timed in turn with ours.
"""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import median
from unittest import mock

from benchmarks.measuring import POT, Cost, from_cold, is_quick, seconds_of, show, spread

ROOT = Path(__file__).parents[1]
REPEATS = 3 if is_quick() else 9
ROUNDS = 5 if is_quick() else 20
REPORTS = {
    "scc-evaluate": "",
    f"scc-evaluate, a match of {ROUNDS} rounds": f"--env match --rounds {ROUNDS}",
}


def one_network() -> None:
    """Each way gets a new env, so that the model is built and solved each time."""
    # Imported late: a child's peak memory would otherwise start from this process's.
    import gymnasium
    from stable_baselines3 import PPO
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.monitor import Monitor

    from scc_agents import evaluate

    model = PPO("MlpPolicy", gymnasium.make(POT), seed=0, device="cpu").learn(4096)

    def exactly() -> None:
        evaluate(model, gymnasium.make(POT))

    def by_episodes() -> None:
        evaluate_policy(model, Monitor(gymnasium.make(POT)), n_eval_episodes=1000)

    times = [(seconds_of(exactly), seconds_of(by_episodes)) for _ in range(REPEATS)]
    ratios = [other / own for own, other in times]
    own, other = map(median, zip(*times, strict=True))
    figures = f"{1e3 * own:.0f} ms, 1,000 episodes {1e3 * other:.0f} ms: {spread(ratios, '.0f')}"
    show("evaluate", f"{figures} times faster")


def report_cost(checkout: Path, flags: str) -> Cost:
    path = os.pathsep.join(str(checkout / folder) for folder in (".", "agents", "training"))
    with tempfile.TemporaryDirectory() as out, mock.patch.dict(os.environ, PYTHONPATH=path):
        return from_cold(checkout / "training" / "evaluate.py", *flags.split(), "--out", out)


def main(against: Path | None = None) -> None:
    for work, flags in REPORTS.items():
        ours = report_cost(ROOT, flags)
        figures = f"{ours.seconds:.1f} s, {ours.megabytes:.0f} MB"
        if against:
            theirs = report_cost(against.resolve(), flags)
            figures += f"; {against}: {theirs.seconds:.1f} s, {theirs.megabytes:.0f} MB"
            figures += f"; {ours.seconds / theirs.seconds:.2f} of its time"
        show(work, figures)
    one_network()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="DIR", help="a checkout of another release")
    parser.add_argument("--quick", action="store_true", help="a shorter match, and fewer repeats")
    main(parser.parse_args().against)
