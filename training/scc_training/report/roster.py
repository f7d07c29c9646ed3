"""Many policies at once: a page for each, and a ranked index that links to them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from scc_training.report import document
from scc_training.report.data import Entry, Report
from scc_training.report.files import PAGES, write_files
from scc_training.report.page.html import as_html
from scc_training.report.reference import Reference

LONGEST_STEM = 120  # bytes
_UNSAFE = re.compile(r'[<>:"/\\|?*]|^[ .]|[ .]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)  # on Windows


def page_links(names: Iterable[str]) -> dict[str, str]:
    """A file for each name that any system can store, and that differs by more than case.

    A name that is safe as it stands keeps it, so that a teacher can send NAME.html to NAME.
    """
    links: dict[str, str] = {}
    taken: set[str] = set()
    clashes: Counter[str] = Counter()
    for name in sorted(names, key=lambda name: _safe(name) != name):
        file = stem = _safe(name)
        while (key := unicodedata.normalize("NFC", file).casefold()) in taken:
            clashes[stem] += 1
            file = f"{stem}-{clashes[stem] + 1}"
        taken.add(key)
        links[name] = f"{PAGES}/{file}.html"
    return links


def _safe(name: str) -> str:
    shown = "".join(letter if letter.isprintable() else "_" for letter in name)
    stem = _UNSAFE.sub("_", shown.encode()[:LONGEST_STEM].decode(errors="ignore")) or "_"
    return f"_{stem}" if _DEVICE.match(stem) else stem


def student_page(entry: Entry, reference: Reference) -> str:
    """One policy's page. It says nothing of any other, so it can be handed to its author."""
    return as_html(document.own_page(entry, reference.report([])))


def write_class(
    entries: Sequence[Entry], links: Mapping[str, str], reference: Reference, folder: Path
) -> Report:
    """Write the index to pages that are already there. `links` gives each entry's, by name."""
    report = reference.report([replace(entry, page=links[entry.name]) for entry in entries])
    write_files(report, folder)
    return report
