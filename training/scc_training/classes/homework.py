"""Grading a class's algorithms: each student's function learns under the same budget."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from scc_agents import evaluate
from scc_env import PolicyError
from scc_env.policies.tabulated import Tabulated
from scc_env.table import Table
from scc_training.benchmarking.algorithms import Algorithm
from scc_training.benchmarking.report import TABLES, remarks, tables_of
from scc_training.benchmarking.results import Benchmark
from scc_training.benchmarking.running import RunOrder
from scc_training.benchmarking.store import BenchmarkRun
from scc_training.benchmarking.task import Budget
from scc_training.benchmarking.tasks import TaskSpec
from scc_training.classes.assignment import Assignment
from scc_training.classes.gradebook import Graded
from scc_training.classes.homework_pages import Homework, class_notes, student_page
from scc_training.classes.submissions import Submission
from scc_training.report import document, headline
from scc_training.report.blocks import Block
from scc_training.report.data import Entry
from scc_training.report.error_text import about
from scc_training.report.evaluating import add_play
from scc_training.report.markdown import as_markdown
from scc_training.report.page.html import as_html
from scc_training.report.reference import Reference

SEEDS = 1
TIME_LIMIT = 120.0  # for each seed


class GradedHomework(NamedTuple):
    entries: list[Entry]
    overview: list[Block]
    folder: Path


def unlearned_regret(table: Table) -> float:
    """The regret that scores 0: random play's, or that of the best policy of one constant move."""
    states = table.exact_model.states
    moves = np.eye(table.layout.moves)
    # Where its move is illegal, a constant policy rolls.
    constants = (np.where(states.legal()[:, [i]], move, moves[0]) for i, move in enumerate(moves))
    regrets = (evaluate(Tabulated("constant", states, each), table).regret for each in constants)
    return min(evaluate("random", table).regret, *regrets)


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
        index_files=("report.html", "report.md", *TABLES),
        **{"time_limit": TIME_LIMIT * len(seeds), **options},
    )
    reference = Reference(task.table, seed=seeds[0])
    bots = reference.report([])  # They are evaluated here, once for all the workers.
    floor = unlearned_regret(task.table)
    homework = Homework(task, seeds, budget, key, floor, assignment.scale, reference)
    results = assignment.grade_each(partial(_grade, homework)).values()
    graded = [each for each, _ in results]
    runs = {each.entry.name: own for each, own in results}
    report = assignment.report_on([each.entry for each in graded], bots)
    notes = class_notes(runs, homework)
    index = document.full(report, notes)
    files = tables_of(Benchmark([run for own in runs.values() for run in own], Path()))
    files |= {"report.html": as_html(index), "report.md": as_markdown(index)}
    assignment.write(graded, files)
    return GradedHomework(report.graded, [*headline.summary(report), *notes], assignment.folder)


def _grade(homework: Homework, submission: Submission) -> tuple[Graded, list[BenchmarkRun]]:
    """Run and mark one student's algorithm. Their page says nothing of any other."""
    name, code, table = submission.name, submission.code, homework.task.table
    entry, runs = Entry(name, "policy", file=submission.file), []
    try:
        if code is None:
            cause = "it is a trained model, and this assignment asks for the code that learns"
            raise PolicyError(submission.error or cause)
        order_for = partial(RunOrder, Algorithm(name, "", ""), homework.task)
        orders = [order_for(seed, homework.budget, homework.scramble) for seed in homework.seeds]
        outcomes = [order.run_in(code) for order in orders]  # each in a fresh copy of the entry
    except PolicyError as error:
        entry.error = about(error)
    else:
        runs = [order.record(outcome) for order, outcome in zip(orders, outcomes, strict=True)]
        last: list[Any] = [run.curve[-1] for run in runs]
        homework.reference.score(entry, fmean(x.value for x in last), fmean(x.regret for x in last))
        probs = np.frombuffer(outcomes[0].probs).reshape(-1, table.layout.moves)
        add_play(entry, evaluate(Tabulated(name, table.exact_model.states, probs), table))
        entry.read_as = outcomes[0].read_as
        entry.notes += (f"{text[0].upper()}{text[1:]}." for text in remarks(runs))
    entry.notes += submission.notes
    entry.skipped = code.skipped if code else ()
    if scale := homework.scale:
        entry.score, entry.points = scale.score(entry.regret, homework.floor), scale.points
    function = f"{Path(str(code.launch.code)).name}:{code.launch.function}" if code else None
    return Graded(entry, *student_page(entry, runs, function, homework)), runs
