"""Why the figures can be trusted: the Monte Carlo cross-check, and how the report was made."""

from collections.abc import Iterable, Iterator
from statistics import NormalDist
from typing import NamedTuple

from scc_agents.evaluation.monte_carlo import Z_95
from scc_env.bots import Bot
from scc_env.variants import VARIANTS
from scc_training.report.blocks import Block, Bullets, Grid, Heading, Paragraph
from scc_training.report.data import Entry, Report
from scc_training.report.sections.cells import cell, unit

FALSE_ALARMS = 1e-4  # the probability that chance alone makes some row of a report disagree


class CrossCheck(NamedTuple):
    entry: Entry
    simulated: float
    difference: float  # simulated less exact
    allowed: float  # by chance, in that direction

    @property
    def agrees(self) -> bool:
        return abs(self.difference) <= self.allowed + 1e-12


def _cross_checks(report: Report) -> Iterator[CrossCheck]:
    """Bonferroni's correction holds however closely the rows' errors go together."""
    checked = [e for e in report.policies if e.simulated and e.regret is not None]
    for entry in checked:
        assert entry.simulated and entry.simulated.interval and entry.value is not None
        z = -NormalDist().inv_cdf(FALSE_ALARMS / (2 * len(checked)))
        simulated, (low, high) = entry.simulated.value, entry.simulated.interval
        margin = simulated - low if simulated > entry.value else high - simulated
        yield CrossCheck(entry, simulated, simulated - entry.value, margin * z / Z_95)


def disagreements(report: Report) -> Iterator[str]:
    for check in _cross_checks(report):
        if not check.agrees:
            yield (
                f"the simulated value of {check.entry.name} is further from the exact one than "
                "chance allows, so trust neither: see the cross-check."
            )


def cross_check(report: Report) -> Iterator[Block]:
    if not (checks := list(_cross_checks(report))):
        return
    units = VARIANTS[report.game].units
    yield Heading("Monte Carlo cross-check")
    yield Paragraph(
        f"{report.episodes:,} games each, with every die thrown. All policies meet the same dice "
        "(common random numbers), so a lucky or unlucky run moves every row the same way. Chance "
        f"alone passes the allowance in about one report in {1 / FALSE_ALARMS:,.0f}.",
        "note",
    )
    header = ["Policy", f"Exact, {unit(units)}", f"Simulated, {unit(units)}"]
    header += [f"Difference, {units.of_gap}", f"Allowance, {units.of_gap}", "Agrees"]
    rows = [
        [
            check.entry.name,
            cell(check.entry.value, units.scale),
            cell(check.simulated, units.scale),
            cell(check.difference, units.scale, "+"),
            cell(check.allowed, units.scale),
            "yes" if check.agrees else "NO",
            cell(check.entry.over_bar, units.scale, "+"),
        ]
        for check in checks
    ]
    yield Grid([*header, f"Over bar, {units.of_gap} (95%)"], rows)


def bots(described: Iterable[Entry | Bot]) -> Iterator[Block]:
    yield Heading("The bots")
    yield Bullets([f"{bot.name}: {bot.description}" for bot in described])


def provenance(report: Report) -> Iterator[Block]:
    versions = ", ".join(f"{name} {number}" for name, number in report.versions.items())
    yield Heading("How this was made")
    lines = [f"Command: {report.command}"] if report.command else []
    if any(entry.simulated for entry in report.policies):
        lines.append(f"Seed: {report.seed}")
    hashed = [entry for entry in report.policies if entry.sha256 and not entry.page]
    hashes = [f"SHA-256 of {entry.name}: {entry.sha256}" for entry in hashed]
    yield Bullets([*lines, f"Versions: {versions}", *hashes])
