"""Reports that several tests read. Each is written when it is first asked for."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from scc_env import bots
from scc_env.policies.unwrapping import table_of
from scc_training.report import table_sizes
from scc_training.report.data import Entry, Report
from scc_training.report.entrants import Entrant
from scc_training.report.evaluating import evaluate_entrant
from scc_training.report.files import report_files, results_folder
from scc_training.report.reference import Reference
from scc_training.report.roster import page_links
from scc_training.report.writing import write_report


def nine(o):
    return o.cargo >= 9


def small_tables_only(o):
    return o.cargo >= [7, 8, 9, 9][o.before + o.after]


class Written(NamedTuple):
    report: Report
    folder: Path

    def text(self, name="report.md"):
        return (self.folder / name).read_text(encoding="utf-8")

    @property
    def json(self):
        return json.loads(self.text("report.json"))


SIZES = {"one": range(2, 10), "few": (2, 5, 6), "class": (5,)}
CASES = {
    "one": ([nine], "pot", {}),
    "few": ({"a long name/" * 4: nine, "small": small_tables_only, "gone": "gone.zip"}, "pot", {}),
    "match": ([nine], "match", {"rounds": 2}),
    "solo": ([nine], "solo", {}),
    "dice": ([nine], "match", {"rounds": 1, "players": 3}),
    "night": ([nine], "night", {"players": 2, "pots": 1, "reroll": "either", "throws": 2}),
    "twenty": ([nine], "pot", {"players": 20}),
}


def write_students(table, folder):
    reference = Reference(table, "scc-evaluate --class pupil-files", episodes=100)
    policies = {f"pupil-{n}": lambda o, n=n: o.cargo >= n for n in (6, 7, 9)}
    policies |= {"steady": nine, "<b> #1?": small_tables_only}
    entries = [
        evaluate_entrant(Entrant(name, policy), reference) for name, policy in policies.items()
    ]
    entries.append(Entry("pupil-0", "policy", error="it asks for input, on line 3"))
    links = page_links(entry.name for entry in entries)
    report = reference.report([replace(entry, page=links[entry.name]) for entry in entries])
    results_folder(folder, "").write(report_files(report))
    return report


@pytest.fixture(scope="session")
def written(make, tmp_path_factory):
    @cache
    def write(case):
        folder = tmp_path_factory.mktemp(case)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(table_sizes, "SIZES", SIZES.get(case, ()))
            if case not in ("one", "few", "dice"):  # the widest tables, which the browser sees
                patch.setattr(bots, "CHARACTERS", ())
            if case == "class":
                return Written(write_students(table_of(make()), folder), folder)
            policies, game, settings = CASES[case]
            report = write_report(policies, make(game, **settings), folder, episodes=100)
            return Written(report, folder)

    return write
