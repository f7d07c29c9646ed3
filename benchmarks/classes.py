"""`scc-evaluate --class` on generated classes, from cold. `--quick` grades a small one."""

import csv
import json
import resource
import tempfile
from pathlib import Path

from benchmarks.measuring import from_cold, is_quick, show

SIZES = (100, 1000)
QUICK = 20
RUN = "from scc_training.commands.evaluate import main; raise SystemExit(main())"


def hand_in(folder: Path, number: int) -> None:
    """No two play alike. Of each ten, one is a notebook, one a folder, and one imports NumPy."""
    low, step, last = 5 + number % 7, number // 7 % 13 / 4, 2 + number // 91
    code = (
        "def play(o):\n"
        "    if o.cargo <= o.point:\n"
        "        return False\n"
        f"    return o.cargo >= ({low} + {step} * (o.rolls_left - 1) if o.after else {last})\n"
    )
    entry = folder / f"student{number:04}"
    if number % 10 == 0:
        cells = [{"cell_type": "code", "source": text} for text in ("%matplotlib inline", code)]
        entry.with_suffix(".ipynb").write_text(json.dumps({"cells": cells}))
    elif number % 10 == 1:
        entry.mkdir()
        (entry / "rules.py").write_text(code.replace("play", "keeps"))
        (entry / "bot.py").write_text("import rules\n\nplay = rules.keeps\n")
    else:
        entry.with_suffix(".py").write_text("import numpy, scc_env\n" * (number % 10 == 2) + code)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(size: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "class"), Path(scratch, "marks")
        folder.mkdir()
        for number in range(size):
            hand_in(folder, number)
        before = cpu_seconds()
        cost = from_cold("-c", RUN, "--class", folder, "--out", out)
        with (out / "grades.csv").open() as file:
            exact = sum(row["status"] == "exact" for row in csv.DictReader(file))
        if not exact == len(list(out.glob("students/*.html"))) == size:
            raise RuntimeError(f"only {exact} of {size} got an exact grade and a page")
    figures = (
        f"{cost.seconds:.1f} s, {cpu_seconds() - before:.1f} s of CPU, {cost.megabytes:.0f} MB"
    )
    show(f"a class of {size:,}", figures)


def main() -> None:
    for size in [QUICK] if is_quick() else SIZES:
        measure(size)


if __name__ == "__main__":
    main()
