"""What was handed in: the file that was graded, its score, and all that was left out."""

from collections.abc import Iterator
from dataclasses import replace

from scc_training.report.blocks import Block, Bullets, Heading, Paragraph, Remark, Remarks
from scc_training.report.data import Entry, Report


def as_run(entry: Entry) -> Iterator[Block]:
    if entry.score is not None:
        yield Paragraph(f"Score: {entry.score:,.2f} out of {entry.points:,g}.", "verdict")
    if entry.file:
        yield Paragraph(f"The file that was graded: {entry.file}", "note")
    if entry.skipped:
        yield Paragraph("These parts of its code were skipped:", "note")
        yield Bullets(list(entry.skipped))


def not_graded(report: Report) -> Iterator[Block]:
    if report.not_graded:
        yield Heading("Not graded")
        yield Remarks([Remark(name, None, why) for name, why in report.not_graded.items()])


def apart_from_bots(report: Report) -> Report:
    """A student's bar.py is shown as "bar (student)", where the bot of that name is shown too."""
    bots = {entry.name for entry in report.policies if entry.description}
    policies = [
        replace(e, name=f"{e.name} (student)") if e.name in bots and not e.description else e
        for e in report.policies
    ]
    return replace(report, policies=policies)
