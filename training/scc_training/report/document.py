"""The order of a report's sections: for one policy, for a few, and as an index to many."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from scc_training.report.blocks import Beside, Block, Document, Heading
from scc_training.report.data import Entry, Kind, Report
from scc_training.report.sections import (
    learning,
    method,
    other_tables,
    policy_play,
    ranking,
    submission,
    verdict,
)
from scc_training.report.sections.cells import ranked, shown_bots


def full(report: Report, notes: Iterable[Block] = ()) -> Document:
    """Return the whole report, for HTML and Markdown. `notes` go under its rules."""
    report = submission.apart_from_bots(report)
    graded = report.graded
    if report.is_index:
        subject, body = f"{len(graded):,} {'entry' if len(graded) == 1 else 'entries'}", _index
        subject = f"{report.title}: {subject}" if report.title else subject
    else:
        subject, body = _subject(graded), _one if len(graded) == 1 else _few
    blocks = [Heading(subject, 1), verdict.table(report), *notes, *body(report)]
    blocks += method.provenance(report)
    return Document(f"{subject} · {report.env}: {report.rules}", blocks)


def _subject(entries: list[Entry]) -> str:
    """Their names, but runs by their algorithm: "PPO (5 seeds), mine.py"."""
    seeds: dict[str, list[int]] = {}
    for algo, seed in (entry.run for entry in entries if entry.run):
        seeds.setdefault("Q-learning" if algo == "q" else algo.upper(), []).append(seed)
    parts = []
    for algo, own in seeds.items():
        several = f"{len(own)} {'seeds' if len(set(own)) == len(own) else 'runs'}"
        parts.append(f"{algo} ({several if own[1:] else f'seed {own[0]}'})")
    return ", ".join([*parts, *(entry.name for entry in entries if not entry.run)])


def own_page(entry: Entry, report: Report) -> Document:
    """One policy among the bots. It leaves out all that could tell of the others."""
    alone = [replace(entry, page=None)]
    for other in report.policies:
        if other.description and other is not entry:  # built in, though it may have been named
            kind: Kind = "optimal" if other.name == "optimal" else "bot"
            alone.append(replace(other, kind=kind, page=None))
        elif other.kind == "sampled" and other.name == f"{entry.name} (sampled)":
            alone.append(other)
    starts = (f"{entry.name} is evaluated ", f"{entry.name} has made ")
    own = [warning for warning in report.warnings if warning.startswith(starts)]
    return full(
        replace(report, policies=alone, head_to_head=None, curves=[], warnings=own, command="")
    )


def opening(entry: Entry, report: Report) -> Iterator[Block]:
    """Yield the head of one policy's page: how good it is, and what was graded."""
    yield verdict.verdict(entry, report)
    yield from verdict.against_bots(entry, report)
    yield from submission.as_run(entry)
    yield verdict.terms(report)
    yield from verdict.caveats(entry)


def _one(report: Report) -> Iterator[Block]:
    [entry] = report.graded
    yield from opening(entry, report)
    if entry.error:
        return
    yield from verdict.warnings(report)
    yield from learning.outcomes(report)
    yield from learning.learning(report)
    fixes = list(verdict.fixes(entry, report, 2))
    placing: list[Block] = [Heading("Leaderboard"), ranking.leaderboard(report)]
    yield from [Beside(fixes, placing)] if fixes else placing
    yield from policy_play.mistakes(entry, report, 2)
    yield from policy_play.strategy(entry, 2)
    yield from policy_play.seats(entry, report, 2)
    yield from other_tables.sizes([entry], report)
    yield from _background(report)


def _few(report: Report) -> Iterator[Block]:
    working = ranked(report.graded)
    anchors = {entry.name: f"policy-{number}" for number, entry in enumerate(working, 1)}
    yield ranking.leaderboard(report, {name: f"#{anchor}" for name, anchor in anchors.items()})
    yield verdict.terms(report)
    yield from (verdict.verdict(entry, report) for entry in report.graded if entry.error)
    yield from verdict.warnings(report)
    yield from learning.outcomes(report)
    yield from learning.learning(report)
    for entry in working:
        yield Heading(entry.name, 2, anchors[entry.name])
        yield verdict.verdict(entry, report)
        yield from verdict.against_bots(entry, report)
        yield from verdict.caveats(entry)
        yield from verdict.fixes(entry, report, 3)
        yield from submission.as_run(entry)
        yield from policy_play.mistakes(entry, report, 3)
        yield from policy_play.strategy(entry, 3)
        yield from policy_play.seats(entry, report, 3)
    yield from other_tables.sizes(working, report)
    yield from _background(report)


def _index(report: Report) -> Iterator[Block]:
    yield ranking.tally(report)
    yield verdict.terms(report)
    yield from learning.outcomes(report)
    ranks = [Heading("Ranking"), *rows] if (rows := list(ranking.ranks(report))) else []
    troubles = [*ranking.troubles(report), *submission.not_graded(report)]
    yield from [Beside(ranks, troubles)] if ranks and troubles else ranks + troubles
    yield from verdict.warnings(report)
    yield from learning.learning(report)
    yield from other_tables.head_to_head(report)
    yield from method.bots(shown_bots(report))
    yield ranking.leaderboard(report)


def _background(report: Report) -> Iterator[Block]:
    yield from other_tables.head_to_head(report)
    yield from method.cross_check(report)
    yield from method.bots(shown_bots(report))
