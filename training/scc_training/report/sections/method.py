"""Why the figures can be trusted: the check with real dice, and how the report was made."""

from collections.abc import Iterator

from scc_env.variants import VARIANTS
from scc_training.report.blocks import Block, Bullets, Grid, Heading, Paragraph
from scc_training.report.data import Report
from scc_training.report.sections.cells import cell, interval


def cross_check(report: Report) -> Iterator[Block]:
    units = VARIANTS[report.game].units
    rows = []
    for entry in report.policies:
        if (check := entry.simulated) and check.interval and entry.regret is not None:
            exact = entry.value or 0
            inside = "yes" if check.interval[0] <= exact <= check.interval[1] else "no"
            figures = [units.value(exact), units.value(check.value), interval(check, units)]
            rows.append([entry.name, *figures, inside, cell(entry.over_bar, units.scale, "+")])
    if not rows:
        return
    yield Heading("Cross-check with real dice")
    yield Paragraph(
        f"{report.episodes:,} games each, every policy facing the same dice. By chance alone, "
        "one 95% interval in twenty misses the exact value. Since the dice are shared, misses "
        "tend to cluster.",
        "note",
    )
    over_bar = f"Over bar, {units.of_gap} (95%)"
    yield Grid(["Policy", "Exact", "Simulated", "95% interval", "Inside", over_bar], rows)


def bots(report: Report) -> Iterator[Block]:
    yield Heading("The bots", 3)
    described = [e for e in report.policies if e.description and not e.name.startswith("threshold")]
    yield Bullets(
        [*(f"{e.name}: {e.description}" for e in described), "threshold-N: Keeps N or more."]
    )


def provenance(report: Report) -> Iterator[Block]:
    versions = ", ".join(f"{name} {number}" for name, number in report.versions.items())
    yield Heading("How this was made")
    yield Bullets(
        [
            f"Rules: {report.env}, {report.rules}",
            *([f"Command: {report.command}"] if report.command else []),
            f"Seed: {report.seed}",
            f"Versions: {versions}",
            *(
                f"SHA-256 of {entry.name}: {entry.sha256}"
                for entry in report.policies
                if entry.sha256 and not entry.page
            ),
        ]
    )
