"""Grading a class's algorithms: each student's function learns under the same budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from scc_agents import evaluate
from scc_agents.solving.ordering import sorted_best_first
from scc_env import PolicyError
from scc_env.arrays import Floats
from scc_env.policies.tabulated import Tabulated
from scc_env.table import Table
from scc_env.variants import VARIANTS
from scc_env.words import Units
from scc_training.benchmarking import report
from scc_training.benchmarking.algorithms import Algorithm
from scc_training.benchmarking.results import Benchmark
from scc_training.benchmarking.running import RunOrder
from scc_training.benchmarking.store import BenchmarkRun
from scc_training.benchmarking.task import Budget
from scc_training.benchmarking.tasks import TaskSpec, bot_regrets
from scc_training.classes.assignment import Assignment
from scc_training.classes.gradebook import Grade, Scale
from scc_training.classes.submissions import Submission
from scc_training.report.blocks import (
    Block,
    Bullets,
    Charts,
    Document,
    Grid,
    Heading,
    Paragraph,
    Remark,
    Remarks,
)
from scc_training.report.error_text import about
from scc_training.report.markdown import as_markdown
from scc_training.report.page.html import as_html

SEEDS = 1
TIME_LIMIT = 120.0  # for each seed


class GradedHomework(NamedTuple):
    grades: list[Grade]
    overview: list[Block]
    folder: Path


class SeedResult(NamedTuple):
    """What one seed of a student's algorithm ended with."""

    run: BenchmarkRun  # with its seed and curve
    probs: Floats  # the final agent's, by the table's states and moves, with any scramble undone
    read_as: str
    printed: str  # the end of it


def unlearned_regret(table: Table) -> float:
    """The regret that scores 0: random play's, or that of the best policy of one constant move."""
    states = table.exact_model.states
    moves = np.eye(table.layout.moves)
    # Where its move is illegal, a constant policy rolls.
    constants = (np.where(states.legal()[:, [i]], move, moves[0]) for i, move in enumerate(moves))
    regrets = (evaluate(Tabulated("constant", states, each), table).regret for each in constants)
    return min(bot_regrets(table)["random"], *regrets)


def grade_homework(
    folder: str,
    out: Path | None,
    task: TaskSpec,
    seeds: Sequence[int],
    budget: Budget,
    key: str | None,
    **options: Any,
) -> GradedHomework:
    """Write grades.csv, a page for each student and an index. `options` are an `Assignment`'s."""
    assignment = Assignment(
        folder,
        out,
        kind="a class's benchmark",
        default_out="homework",
        index_files=("report.html", "report.md", *report.TABLES),
        **{"time_limit": TIME_LIMIT * len(seeds), **options},
    )
    bots, floor = bot_regrets(task.table), unlearned_regret(task.table)
    grader = AlgorithmGrader(task, seeds, budget, key, bots, floor, assignment.scale)
    graded = assignment.grade_each(grader).values()
    grades = [grade for grade, _, _ in graded]
    overview = [Heading(assignment.name, level=1), *grader.index(grades, assignment)]
    index = Document(assignment.name, overview)
    files = report.tables_of(Benchmark([run for _, runs, _ in graded for run in runs], Path()))
    files |= {assignment.links[grade.name]: page for grade, _, page in graded}
    files |= {"report.html": as_html(index), "report.md": as_markdown(index)}
    assignment.write(grades, files)
    return GradedHomework(grades, overview, assignment.folder)


@dataclass(frozen=True)
class AlgorithmGrader:
    """Gives a submission's grade, its runs and its page, which says nothing of any other."""

    task: TaskSpec
    seeds: Sequence[int]
    budget: Budget
    scramble: str | None  # the key
    bots: dict[str, float]
    floor: float  # the regret that scores 0
    scale: Scale | None

    def __call__(self, submission: Submission) -> tuple[Grade, list[BenchmarkRun], str]:
        name, runs = submission.name, []
        try:
            runs = [self._run(submission, seed).run for seed in self.seeds]
        except PolicyError as error:
            grade = Grade(name, "broken", None, None, about(error))
        else:
            last: list[Any] = [run.curve[-1] for run in runs]
            value, regret = fmean(x.value for x in last), fmean(x.regret for x in last)
            grade = Grade(name, "exact", value, regret, "; ".join(report.remarks(runs)))
        if self.scale:
            grade = replace(grade, score=self.scale.score(grade.regret, self.floor))
        verdict = list(self._verdict(grade))
        page: list[Block] = [Heading(name, level=1), *verdict]
        if runs:
            page.append(Charts(report.charts(Benchmark(runs, Path()))))
        page += [self._conditions(), *_what_was_run(submission)]
        feedback = "\n".join(each.text for each in (*verdict, self._conditions()))
        return replace(grade, feedback=feedback), runs, as_html(Document(name, page))

    def _run(self, submission: Submission, seed: int) -> SeedResult:
        """Run one seed in a fresh copy of the entry. Raises `PolicyError` if it fails."""
        if submission.code is None:
            cause = "it is a trained model, and this assignment asks for the code that learns"
            raise PolicyError(submission.error or cause)
        algorithm = Algorithm(submission.name, "", "")
        order = RunOrder(algorithm, self.task, seed, self.budget, self.scramble)
        outcome = order.run_in(submission.code)
        probs = np.frombuffer(outcome.probs).reshape(-1, self.task.table.layout.moves)
        return SeedResult(order.record(outcome), probs, outcome.read_as, submission.code.printed())

    @property
    def _units(self) -> Units:
        return VARIANTS[self.task.variant].units

    def _verdict(self, grade: Grade) -> Iterator[Paragraph]:
        score = f" Score: {grade.score:.2f} of {self.scale.points:g}." if self.scale else ""
        if grade.regret is None:
            yield Paragraph(f"Broken: {grade.message}.{score}", "warning")
            return
        yield Paragraph(f"Regret: {self._units.gap(grade.regret)}.{score}", "verdict")
        if grade.message:
            yield Paragraph(f"Note: {grade.message}.", "warning")
        bots = ", ".join(f"{bot} {self._units.gap(regret)}" for bot, regret in self.bots.items())
        yield Paragraph(f"The bots' regrets: {bots}.")

    def _conditions(self) -> Paragraph:
        mean = f", as the mean of {len(self.seeds)} seeds" if len(self.seeds) > 1 else ""
        scrambled = " Observations were scrambled." if self.scramble else ""
        return Paragraph(
            f"Regret is how far the agent is from optimal play after {self.budget.steps:,} steps"
            f"{mean}. The task is {report.task_text(self.task.variant, self.task.settings)}."
            f"{scrambled}",
            "note",
        )

    def index(self, grades: Sequence[Grade], assignment: Assignment) -> Iterator[Block]:
        """The class in rank order, and then whatever needs a look."""
        yield self._conditions()
        regrets = {grade: grade.regret for grade in grades if grade.regret is not None}
        if ranked := sorted_best_first(regrets, lambda grade: -regrets[grade]):
            header = ["Name", "Regret", "Over random play's", *(["Score"] if self.scale else [])]
            rows = [
                [
                    grade.name,
                    self._units.gap(regrets[grade]),
                    f"{regrets[grade] / self.bots['random']:.3f}",
                    *([] if grade.score is None else [f"{grade.score:.2f}"]),
                ]
                for grade in ranked
            ]
            links = dict(enumerate(assignment.links[grade.name] for grade in ranked))
            yield Grid(header, rows, links=links)
        for title, status in ("Broken", "broken"), ("Notes", "exact"):
            if listed := [grade for grade in grades if grade.status == status and grade.message]:
                yield Heading(title)
                yield Remarks([Remark(g.name, assignment.links[g.name], g.message) for g in listed])
        if assignment.not_graded:
            yield Heading("Not graded")
            yield Remarks([Remark(item, None, why) for item, why in assignment.not_graded.items()])


def _what_was_run(submission: Submission) -> Iterator[Block]:
    if submission.file:
        yield Paragraph(f"Graded file: {submission.file}", "note")
    skipped = submission.code.skipped if submission.code else ()
    if lines := [*submission.notes, *(f"Skipped {line}" for line in dict.fromkeys(skipped))]:
        yield Bullets(lines)
