"""A class's folder from start to end: finding its entries, grading each, and writing results."""

import os
import warnings
from collections.abc import Callable, Collection, Generator, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from joblib import cpu_count

from scc_agents.io.progress import progress
from scc_env.checks import InputError, whole_number
from scc_training.classes.entries import find_entries
from scc_training.classes.gradebook import Graded, checked_scale, grades_csv, gradescope_json
from scc_training.classes.main_file import first_few, function_name
from scc_training.classes.submissions import Grader, Submission
from scc_training.processes.confinement import confinement_for
from scc_training.processes.messages import Conditions, checked_limits
from scc_training.processes.pool import CannotSend, WorkerLost, run_in_workers
from scc_training.report.data import Entry, Report
from scc_training.report.files import GRADES, printed_file, printed_files, results_folder
from scc_training.report.roster import PAGES, page_links
from scc_training.runs.run_files import REPORT_FILES, refuse_run_folder

R = TypeVar("R")
TIME_LIMIT = 30.0
MEMORY_LIMIT = 2000.0
MOST_JOBS = 8  # by default, since each may use all of the memory limit
_NAMED_IN_WARNING = 20


class Assignment:
    """Making one checks every argument, finds the entries and checks `out`, before any grading.

    :param kind: of the results, as `ResultsFolder` takes it
    :param default_out: without `out`, results go to a numbered folder of this name in reports/
    :param full_marks: the regret up to which an entry gets all of `points`
    :param confined: whether the system must keep each entry's code to its own folder
    :param index_files: those that `write` will be given, other than the students' pages
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        out: str | os.PathLike[str] | None,
        *,
        kind: str,
        default_out: str,
        function: str,
        seed: int = 0,
        time_limit: float = TIME_LIMIT,
        memory_limit: float = MEMORY_LIMIT,
        jobs: int | None = None,
        points: float | None = None,
        full_marks: float = 0.0,
        confined: bool = True,
        index_files: Iterable[str] = REPORT_FILES,
    ) -> None:
        self.function, self.seed = function_name(function), whole_number("seed", seed, 0)
        limits = checked_limits(time_limit, memory_limit)
        self.jobs = whole_number(
            "jobs", min(cpu_count(), MOST_JOBS) if jobs is None else jobs, 1, 256
        )
        self.scale = checked_scale(points, full_marks)
        if not os.fspath(folder):  # an unset shell variable, which would mean the working folder
            raise InputError("'' is not a folder")
        source, target = Path(folder).expanduser(), None if out is None else Path(out).expanduser()
        if target and source.resolve() in (target.resolve(), (target / PAGES).resolve()):
            raise InputError(
                f"the report would land among the entries of {source}: write it elsewhere"
            )
        self.name = source.resolve().name
        self.conditions = Conditions(limits, confinement_for(source, target, confined))
        self.entries, self.not_graded = find_entries(source, target, self.function)
        self.links = page_links(self.entries)
        self._printed: dict[str, str] = {}
        scores = map(self._score_file, self.entries) if self.scale else ()
        printed = printed_files(dict.fromkeys(self.entries, "?"), self.links)
        if target:
            refuse_run_folder(target)
        self._results = results_folder(target, default_out, kind)
        self._results.check([*index_files, GRADES, *self.links.values(), *scores, *printed])
        self.folder = self._results.path
        if self.not_graded:
            names = first_few(list(self.not_graded), _NAMED_IN_WARNING)
            warnings.warn(f"not graded, as no student's entry: {names}", stacklevel=3)

    def grade_each(self, grade: Callable[[Submission], R]) -> dict[str, R]:
        """What `grade` returns for each entry, broken ones too. It is sent once to each worker."""
        results = {}
        graded = self._graded(grade)
        with progress("Grading", len(self.entries)) as advance, closing(graded):
            for name, (result, printed) in graded:
                results[name], self._printed[name] = result, printed
                advance()
        return {name: results[name] for name in self.entries}

    def _graded(
        self, grade: Callable[[Submission], R]
    ) -> Generator[tuple[str, tuple[R, str]], None, None]:
        grader = Grader(grade, self.function, self.conditions, self.seed)
        left = dict(self.entries)
        if min(self.jobs, len(left)) > 1:
            results = run_in_workers(grader, self.entries.items(), self.jobs)
            with suppress(CannotSend), closing(results):  # an opponent that only this process has
                for result in results:
                    name, error = result.task[0], result.error
                    if error and not isinstance(error, WorkerLost):
                        raise error
                    del left[name]
                    lost = Submission(name, error=f"the process that graded it {error}")
                    yield name, (grade(lost), "") if error else result.value
        with grader:
            for name, entry in left.items():
                yield name, grader((name, entry))

    def report_on(self, entries: Iterable[Entry], bots: Report) -> Report:
        """Add the graded entries to a report on the bots, with links to their pages and output."""
        printed = {name: printed_file(self.links[name]) for name, x in self._printed.items() if x}
        linked = [replace(e, page=self.links[e.name], printed=printed.get(e.name)) for e in entries]
        policies = [*linked, *bots.policies]
        return replace(bots, policies=policies, title=self.name, not_graded=self.not_graded)

    def write(self, graded: Collection[Graded], index: Mapping[str, bytes | str]) -> None:
        """Replace any earlier results by the index, the grades and each student's files."""
        files = {**index, **printed_files(self._printed, self.links)}
        files[GRADES] = grades_csv((each.entry for each in graded), scored=bool(self.scale))
        for entry, page, feedback in graded:
            files[self.links[entry.name]] = page
            if self.scale:
                files[self._score_file(entry.name)] = gradescope_json(entry, feedback)
        self._results.write(files)

    def _score_file(self, name: str) -> str:
        return f"{self.links[name].removesuffix('.html')}.json"
