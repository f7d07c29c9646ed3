"""Run the benchmarks one after another, each in a fresh process. Keep the machine idle."""

import argparse
import os
import platform
import subprocess
import sys

from scc_training.runs.record import versions

BENCHMARKS = {
    "envs": "steps per second beside Blackjack and CartPole, and simulation (three minutes)",
    "solving": "solves and commands from cold (a minute)",
    "evaluation": "reports from cold, and evaluate beside SB3's evaluate_policy (two minutes)",
    "classes": "classes of 100 and of 1,000, from cold (five minutes)",
    "algorithms": "the cost of checkpoints, and a class of 30 Q-learners (two minutes)",
    "comparison": "our learners and stock PPO at the six standard tasks (five minutes)",
    "update_checks": "check_returns and check_loss on planted faults (a minute)",
    "checkup": "the check-up's verdicts on planted faults and on right learners (five minutes)",
    "ppo": "the default run on ten seeds, beside stock PPO (ten minutes)",
    "learners": "the other learners and tables, three seeds each (25 minutes)",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n".join(f"{name:>13}: {text}" for name, text in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    parser.add_argument(
        "--quick", action="store_true", help="fewer seeds and repeats: a few minutes in all"
    )
    args = parser.parse_args()
    names = args.names or list(BENCHMARKS)
    for name in set(names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {name!r}: choose from {', '.join(BENCHMARKS)}")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    print(", ".join(f"{name} {number}" for name, number in versions().items()))
    flags = ["--quick"] if args.quick else []
    for name in names:
        print(f"\n{name}: {BENCHMARKS[name]}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *flags], check=True)


if __name__ == "__main__":
    main()
