"""Many policies at once: a page for each, under a name that is safe for a file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from scc_training.report import document
from scc_training.report.console import as_text
from scc_training.report.data import Entry
from scc_training.report.page.html import as_html
from scc_training.report.reference import Reference

PAGES = "students"  # the folder of the policies' own pages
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


def student_page(entry: Entry, reference: Reference) -> tuple[str, str]:
    """Return one policy's page, and its head as text. They say nothing of any other policy."""
    bots = reference.report([])
    return as_html(document.own_page(entry, bots)), as_text(document.opening(entry, bots))
