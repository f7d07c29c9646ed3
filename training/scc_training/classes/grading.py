"""Grading every entry of a folder, and writing the report, grades.csv and a page for each."""

import os
import tempfile
import warnings
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from joblib import cpu_count

from scc_agents.output import numbered_folder, writable_folder, write_atomically
from scc_env.checks import InputError, whole_number
from scc_env.policies.unwrapping import AnyEnv, table_of, view_of
from scc_training.classes.finding import GRADES, find_entries, function_name, listed
from scc_training.classes.job import checked_limits
from scc_training.classes.pool import mark_all
from scc_training.classes.sheet import as_csv
from scc_training.progress import progress
from scc_training.report.data import Report
from scc_training.report.entrants import FUNCTION
from scc_training.report.files import PAGES
from scc_training.report.reference import Reference
from scc_training.report.roster import page_links, write_class
from scc_training.report.writing import EPISODES
from scc_training.runs import files

PRINTED = "printed"  # the folder of what the submissions printed
TIME_LIMIT = 30.0
MEMORY_LIMIT = 2000.0
MOST_JOBS = 8  # by default, since each may use all of the memory limit


@dataclass(frozen=True)
class GradedClass:
    """`report.graded` has an entry for each submission, and `folder` holds the files."""

    report: Report
    folder: Path


def grade_class(
    folder: str | os.PathLike[str],
    env: AnyEnv,
    out: str | os.PathLike[str] | None = None,
    *,
    function: str = FUNCTION,
    time_limit: float = TIME_LIMIT,
    memory_limit: float = MEMORY_LIMIT,
    jobs: int | None = None,
    seed: int = 0,
    episodes: int | None = None,
    command: str = "",
) -> GradedClass:
    """Grade each .py file, notebook, model and folder in `folder`, at an env's table.

    Each submission's code runs in a process of its own, for at most `time_limit` seconds and in
    `memory_limit` MB, `jobs` at a time. That guards against accidents, and is no sandbox. A broken
    submission does not raise: its entry has an `error`. The rest is as in `write_report`.

        graded = grade_class("handed_in", env, out="marks")
        print({entry.name: entry.regret for entry in graded.report.graded})
    """
    if view_of(env).maps:
        raise InputError(
            "a class is graded on the env's own fields: pass it without wrappers or observation=. "
            "A model or a table is shown the form that it was trained on"
        )
    function, limits = function_name(function), checked_limits(time_limit, memory_limit)
    jobs = min(cpu_count(), MOST_JOBS) if jobs is None else whole_number("jobs", jobs, 1, 256)
    episodes = None if episodes is None else whole_number("episodes", episodes, *EPISODES)
    reference = Reference(table_of(env), command, whole_number("seed", seed, 0), episodes)
    if not os.fspath(folder):  # an unset shell variable, which would mean the working folder
        raise InputError("'' is not a folder")
    source, target = Path(folder).expanduser(), None if out is None else Path(out).expanduser()
    if target and source.resolve() in (target.resolve(), (target / PAGES).resolve()):
        raise InputError(f"the report would land among the entries of {source}: write it elsewhere")
    entries, others = find_entries(source, target)
    target = report_folder(target, reference.table.variant.env_id)
    if others:
        what = "no .py file, notebook, model or folder"
        warnings.warn(f"not graded, as {what}: {listed(others, source, 20)}", stacklevel=2)

    links, graded, printed = page_links(entries), {}, {}
    # The pages wait in a draft, so that Ctrl-C leaves an earlier report whole.
    with tempfile.TemporaryDirectory(prefix=".", dir=target) as draft:
        with (
            progress("Grading", len(entries)) as advance,
            closing(mark_all(entries, function, limits, reference, jobs)) as results,
        ):
            for entry, page, text in results:
                graded[entry.name], printed[entry.name] = entry, text
                write_atomically(Path(draft, Path(links[entry.name]).name), page)
                advance()
        pages = writable_folder(target / PAGES)
        for file in Path(draft).iterdir():
            file.replace(pages / file.name)
    ordered = [graded[name] for name in entries]
    write_printed(printed, target)
    write_atomically(target / GRADES, as_csv(ordered))
    return GradedClass(write_class(ordered, links, reference, target), target)


def report_folder(out: Path | None, env_id: str) -> Path:
    if out is None:
        return numbered_folder(Path("reports"), env_id)
    files.refuse_run_folder(out)
    return writable_folder(out)


def write_printed(printed: dict[str, str], folder: Path) -> None:
    """A text file for each name that printed anything, and none for the others."""
    for name, link in page_links(printed).items():
        file = folder / PRINTED / f"{Path(link).stem}.txt"
        if printed[name]:
            writable_folder(file.parent)
            write_atomically(file, printed[name])
        elif file.is_file():
            file.unlink()
