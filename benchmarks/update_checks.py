"""What `check_returns` and `check_loss` say of faults that are planted in small learners.

python -m benchmarks.update_checks
"""

import time
from collections import Counter

from tests.agents.checking.planted.update_cases import (
    AROUND_UPDATES,
    IN_LOSSES,
    IN_TARGETS,
    RIGHT,
    Case,
)

SEEDS = range(100, 110)  # the tests, and the choice of tolerances, used lower ones


GROUPS = {
    "Right": RIGHT,
    "In targets": IN_TARGETS,
    "In losses": IN_LOSSES,
    "Around updates": AROUND_UPDATES,
}


def main() -> None:
    slowest, reported = 0.0, Counter[str]()
    for title, cases in GROUPS.items():
        print(f"\n{title}")
        totals: Counter[str] = Counter()
        for case in cases:
            found: Counter[str] = Counter()
            for seed in SEEDS:
                start = time.process_time()
                found[said := case.run(seed)] += 1
                slowest = max(slowest, time.process_time() - start)
                totals[_outcome(said, case)] += 1
            if case.reported:
                reported[_outcome(found.most_common()[0][0], case)] += case.reported.count(";") + 1
            tally = "; ".join(f"{count} {said}" for said, count in found.most_common())
            print(f"  {case!s:<52}{tally}", f"({case.reported})" if case.reported else "")
        print(", ".join(f"{count} {outcome}" for outcome, count in totals.most_common()))
    print("\nReported bugs, by their usual outcome:", dict(reported.most_common()))
    print(f"The slowest took {slowest:.2f} s of CPU, with its rollout.")


def _outcome(said: str, case: Case) -> str:
    if said in ("sound", "inconclusive", "unexplained", "refused"):
        return said
    return "named" if set(said.split(", ")) == set(case.expected.split(", ")) else "misnamed"


if __name__ == "__main__":
    main()
