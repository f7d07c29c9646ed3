"""A homework's pages, from the sections of a report on policies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from scc_agents.io.terminal import command_line
from scc_env.words import Units
from scc_training.benchmarking.results import regrets_of
from scc_training.benchmarking.store import BenchmarkRun
from scc_training.benchmarking.task import Budget
from scc_training.benchmarking.tasks import STANDARD, TaskSpec
from scc_training.classes.gradebook import Scale
from scc_training.report import document
from scc_training.report.blocks import Beside, Block, Charts, Document, Heading, Paragraph, Steps
from scc_training.report.console import as_text
from scc_training.report.curve_reading import read_curve
from scc_training.report.data import Curve, Entry
from scc_training.report.page.html import as_html
from scc_training.report.reference import Reference
from scc_training.report.sections import learning, method, policy_play, submission, verdict
from scc_training.report.sections.cells import shown_bots

Runs = Sequence[BenchmarkRun]  # one student's, with a run for each seed


@dataclass(frozen=True)
class Homework:
    """What every student's algorithm is given, and how it is marked."""

    task: TaskSpec
    seeds: Sequence[int]
    budget: Budget
    scramble: str | None  # the key, which no page may show
    floor: float  # the regret that scores 0
    scale: Scale | None
    reference: Reference

    @property
    def units(self) -> Units:
        return self.task.table.variant.units


def student_page(
    entry: Entry, runs: Runs, function: str | None, homework: Homework
) -> tuple[str, str]:
    """Return a student's page, and its gist as text. `function` is their code, as FILE:NAME."""
    report = submission.apart_from_bots(homework.reference.report([entry]))
    [entry] = report.graded
    head = [verdict.table(report), *document.opening(entry, report), *_conditions(homework)]
    words: list[Block] = [*_checkup(function, homework)] if function else []
    body = words
    if runs:
        head += _spread({entry.name: runs}, homework)
        steps, regrets = regrets_of(runs)
        words.insert(0, Paragraph(read_curve(regrets, homework.floor, homework.units)))
        lines = np.percentile(regrets, [50, 0, 100], axis=1).tolist()
        label = "median and range of the seeds" if runs[1:] else f"seed {runs[0].seed}"
        curve = Curve(label, "regret", report.game, list(homework.seeds), steps, *lines)
        last = homework.units.gap(regrets[-1, 0])
        body = [
            Heading("Learning"),
            Beside([Charts(learning.chart([curve], report).parts())], words),
            Heading(f"The final agent from seed {runs[0].seed}: a regret of {last}"),
            *policy_play.mistakes(entry, report, 3),
            *policy_play.strategy(entry, 3),
            *method.bots(shown_bots(report)),
        ]
    page = Document(entry.name, [Heading(entry.name, 1), *head, *body])
    return as_html(page), as_text([*head, *words, *policy_play.worst_mistakes(entry, report)])


def class_notes(runs: Mapping[str, Runs], homework: Homework) -> list[Block]:
    """Return what the teacher's page says beside its ranking."""
    return [*_conditions(homework), *_spread({n: r for n, r in runs.items() if r}, homework)]


def _conditions(homework: Homework) -> Iterator[Block]:
    """State the budget, the seeds and the scale."""
    first, *others = homework.seeds
    seeds = f"each of seeds {first} to {others[-1]}" if others else f"seed {first}"
    text = f"An algorithm learns for {homework.budget.steps:,} steps from {seeds}"
    text += ", on scrambled observations." if homework.scramble else "."
    text += f" Its final agent is evaluated exactly{', and the mean counts' if others else ''}."
    if scale := homework.scale:
        text += (
            f" A regret of {homework.units.gap(scale.full_marks)} or less scores {scale.points:g}. "
            f"The score falls in a line to 0 at {homework.units.gap(homework.floor)}, which takes "
            "no learning to reach. A broken entry scores 0."
        )
    yield Paragraph(text, "note")


def _spread(runs: Mapping[str, Runs], homework: Homework) -> Iterator[Block]:
    """Say how far the marks of single seeds lie apart: at the widest, and in the median entry."""
    scale = homework.scale
    mark, show = ("score", "{:.2f}".format) if scale else ("regret", homework.units.gap)
    if len(homework.seeds) == 1:
        yield Paragraph(f"One seed cannot tell how far a {mark} moves by luck.", "note")
    elif runs:
        marks = {name: regrets_of(own)[1][-1].tolist() for name, own in runs.items()}
        if scale:
            marks = {name: [scale.score(x, homework.floor) for x in marks[name]] for name in marks}
        ranges = {name: max(own) - min(own) for name, own in marks.items()}
        widest = max(ranges, key=ranges.__getitem__)
        text = f"from {show(min(marks[widest]))} to {show(max(marks[widest]))}"
        if len(runs) > 1:
            usual = show(median(ranges.values()))
            text = f"by {usual} in the median entry, and most for {widest}: {text}"
        yield Paragraph(f"Between seeds, the {mark} moves {text}.")


def _checkup(function: str, homework: Homework) -> Iterator[Block]:
    words = ["scc-checkup", function, "--steps", str(homework.budget.steps)]
    words += ["--task", homework.task.name] if homework.task.name in STANDARD else []
    yield Steps([("To look for a bug, run this in the folder of your file:", command_line(words))])
