"""The manual's examples run, and print what it says that they print.

A page's `python` blocks share one namespace. One that starts with `# name.py` is saved as that
file. A `text` block straight after one is its output. In a `console` block, `...` skips lines.
"""

import re
import shlex
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)


def read(page):
    return page.read_text(encoding="utf-8")


def lines(text):
    """Without blank lines, the rules of tables, or space at the ends."""
    return [line.rstrip() for line in text.splitlines() if line.strip(" ─")]


def run_command(block, command):
    typed, *shown = lines(block)
    name, *words = shlex.split(typed.removeprefix("$ "))
    outcome = command(entry_points(group="console_scripts")[name].load(), *words)
    assert outcome.code == 0, outcome.err
    pattern = "".join(r"(.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown)
    assert re.fullmatch(pattern, "\n".join(lines(outcome.out)) + "\n"), outcome.out


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(read(p))], ids=lambda p: p.name
)
def test_the_examples_print_what_the_page_shows(page, command, capsys, monkeypatch, request):
    if page.name == "jax.md":
        pytest.importorskip("gymnax")  # which CI installs in an environment of its own
    else:
        request.getfixturevalue("light_runs")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "my_bot", raising=False)
    namespace = {}
    for language, block, shown in EXAMPLE.findall(read(page)):
        if language == "console":
            run_command(block, command)
        elif file := re.match(r"# (\w+\.py)\n", block):
            Path(file[1]).write_text(block)
        else:
            exec(compile(block, page.name, "exec"), namespace)
            printed = capsys.readouterr().out
            assert not shown or lines(printed) == lines(shown)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#]*)#?([^)]*)\)", read(page))
    assert links
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
