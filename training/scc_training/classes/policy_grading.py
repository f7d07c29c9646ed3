"""Grading a class's policies: `grade_class`, which is all that `scc-evaluate --class` does."""

import math
import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from scc_agents.solving.ordering import TOLERANCE
from scc_env.checks import InputError, whole_number
from scc_env.engine.table_setup import make_table
from scc_env.policies.unwrapping import AnyEnv, table_of, view_of
from scc_env.variants import VARIANTS
from scc_training.classes.assignment import MEMORY_LIMIT, TIME_LIMIT, Assignment
from scc_training.classes.gradebook import Graded, Scale
from scc_training.classes.proxies import enter_code
from scc_training.classes.submissions import Submission
from scc_training.report.data import Entry, Report
from scc_training.report.entrants import FUNCTION, Entrant, entrant_from, model_entrant
from scc_training.report.evaluating import evaluate_entrant
from scc_training.report.files import CLASS_GRADES, index_files
from scc_training.report.reference import Reference, require_room_for_report
from scc_training.report.roster import student_page
from scc_training.report.writing import EPISODES

READY_MADE = ("optimal", "sharp")  # strong policies that a student need only import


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
    points: float | None = None,
    full_marks: float = 0.0,
    confined: bool = True,
) -> GradedClass:
    """Grade each .py file, notebook, model and folder in `folder`, at an env's table.

    Each submission's code runs in a process of its own, for at most `time_limit` seconds and in
    `memory_limit` MB, `jobs` at a time. It is confined to a copy of its own files. Where the
    system cannot do that, this raises unless `confined` is False. A broken submission does not
    raise: its entry has an `error`. With `points`, each entry has a `score`: all of them at a
    `regret` of `full_marks` or less, and none at random play's. The rest is as in `write_report`.

        graded = grade_class("handed_in", env, out="marks")
        print({entry.name: entry.regret for entry in graded.report.graded})
    """
    if view_of(env).maps:
        raise InputError(
            "a class is graded on the env's own fields: pass it without wrappers or observation=. "
            "A model or a table is shown the encoding that it was trained on"
        )
    table = table_of(env)
    episodes = None if episodes is None else whole_number("episodes", episodes, *EPISODES)
    if points is not None and not table.is_exact:
        raise InputError("points are given by regret, and this table has no exact model")
    assignment = Assignment(
        folder,
        out,
        kind=CLASS_GRADES,
        default_out=table.variant.env_id,
        function=function,
        seed=seed,
        time_limit=time_limit,
        memory_limit=memory_limit,
        jobs=jobs,
        points=points,
        full_marks=full_marks,
        confined=confined,
    )
    require_room_for_report(table)
    reference = Reference(table, command, assignment.seed, episodes)
    graded = assignment.grade_each(PolicyGrader(reference, assignment.scale)).values()
    report = assignment.report_on([each.entry for each in graded], reference.report([]))
    assignment.write(graded, index_files(report))
    return GradedClass(report, assignment.folder)


@dataclass(frozen=True)
class PolicyGrader:
    """Grades each submission as a policy."""

    reference: Reference
    scale: Scale | None

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickled table has only its opponents' answers, which do not serve at other sizes.
        table, reference = self.reference.table, self.reference
        rest = reference.command, reference.seed, reference.episodes
        return _unpickled, (table.variant.name, dict(table.values), rest, self.scale)

    def __call__(self, submission: Submission) -> Graded:
        entry = evaluate_entrant(self._entrant(submission), self.reference)
        entry.file, entry.sha256 = submission.file, submission.sha256
        entry.skipped = submission.code.skipped if submission.code else ()
        entry.notes += submission.notes
        if twin := self._ready_made_twin(entry):
            entry.notes.append(f"It plays exactly as the built-in {twin} does at this table.")
        if self.scale:
            self._score(entry, self.scale)
        return Graded(entry, *student_page(entry, self.reference))

    def _entrant(self, submission: Submission) -> Entrant:
        name, table = submission.name, self.reference.table
        if submission.code:
            return enter_code(name, submission.code, table)
        if not submission.model:
            return Entrant(name, error=submission.error)
        entrant = entrant_from(name, partial(model_entrant, name, submission.model, table))
        folder = f"{submission.model.parent}{os.sep}"  # a student has no use for the teacher's path
        notes = tuple(note.replace(folder, "") for note in entrant.notes)
        return replace(
            entrant, error=entrant.error and entrant.error.replace(folder, ""), notes=notes
        )

    def _ready_made_twin(self, entry: Entry) -> str | None:
        """A choice that changes the value at all changes it by far more than this tolerance."""
        for name in READY_MADE if entry.regret is not None else ():
            regret = self.reference.reference(name).regret
            if math.isclose(entry.regret or 0, regret or 0, rel_tol=0, abs_tol=TOLERANCE):
                return name
        return None

    def _score(self, entry: Entry, scale: Scale) -> None:
        regret = entry.regret
        if regret is None and entry.value is not None:
            regret = (self.reference.reference("optimal").value or 0) - entry.value
            entry.notes.append("Its score comes from an estimate, and would differ with the seed.")
        entry.score = scale.score(regret, self.reference.reference("random").regret or 0)
        entry.points = scale.points


def _unpickled(
    variant: str, settings: dict[str, Any], rest: tuple[Any, ...], scale: Scale | None
) -> PolicyGrader:
    return PolicyGrader(Reference(make_table(VARIANTS[variant], **settings), *rest), scale)
