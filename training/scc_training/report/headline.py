"""The head of a report, on the terminal."""

from collections.abc import Iterator
from pathlib import Path

from scc_agents.io.terminal import one_line
from scc_training.report import console
from scc_training.report.blocks import Block
from scc_training.report.data import Report
from scc_training.report.sections import learning, policy_play, ranking, submission, verdict
from scc_training.report.sections.cells import ranked

TERMINAL_ROWS = 40


def show(report: Report, folder: Path) -> None:
    """Print the summary of a report that was written to `folder`."""
    console.show(summary(report))
    print(f"Full report: {one_line(folder / 'report.html')}")


def summary(report: Report) -> Iterator[Block]:
    """What matters most comes last, by the prompt."""
    report = submission.apart_from_bots(report)
    graded = report.graded
    yield verdict.table(report)
    yield verdict.terms(report)
    if report.is_index:
        yield from ranking.ranks(report, TERMINAL_ROWS)
        yield from ranking.troubles(report, TERMINAL_ROWS)
        yield ranking.tally(report)
    else:
        yield ranking.leaderboard(report)
        for entry in [*ranked(graded), *(entry for entry in graded if entry.error)]:
            yield verdict.verdict(entry, report)
            yield from verdict.caveats(entry)
            yield from verdict.fixes(entry, report, 3, explained=False)
        if any(entry.fixes for entry in graded):
            yield verdict.HOW_TO_FIX
    if len(graded) == 1:
        yield from policy_play.worst_mistakes(graded[0], report)
        yield from verdict.against_bots(graded[0], report)
    yield from learning.outcomes(report)
    yield from learning.saved_models(report)
    yield from verdict.warnings(report)
