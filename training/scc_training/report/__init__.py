"""Reports: `build` gathers the figures, `document` words them, and three writers lay them out."""

from dataclasses import asdict
from pathlib import Path

from scc_agents.commands.cli import one_line
from scc_training.report import document, terminal
from scc_training.report.data import Report
from scc_training.report.markdown import as_markdown
from scc_training.runs.files import as_json, write_atomically


def publish(report: Report, folder: Path) -> None:
    """Write report.json, report.md and report.html, and print the summary."""
    from scc_training.report.html import as_html  # matplotlib is slow to import

    blocks = document.full(report)
    write_atomically(folder / "report.json", as_json(asdict(report)))
    write_atomically(folder / "report.md", as_markdown(blocks))
    write_atomically(folder / "report.html", as_html(blocks))
    terminal.show(document.summary(report))
    print(f"Full report: {one_line(folder / 'report.html')}")
