"""Reports: `build` gathers the figures, `document` words them, and three writers lay them out."""

from pathlib import Path

from scc_agents.terminal import one_line
from scc_training.report import document, terminal
from scc_training.report.data import Report
from scc_training.report.files import write_files, write_pages


def show(report: Report, folder: Path) -> None:
    """Print the summary of a report that was written to `folder`."""
    terminal.show(document.summary(report))
    print(f"Full report: {one_line(folder / 'report.html')}")


def publish(report: Report, folder: Path) -> None:
    """Write a report's files, and print its summary."""
    write_pages(report, folder)
    write_files(report, folder)
    show(report, folder)
