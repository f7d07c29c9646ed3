"""docs/api.md lists every public name, and no other."""

import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^## `(scc_[\w.]+)`\n(.*?)(?=^## |\Z)", PAGE, re.M | re.S))


def exported():
    """By module. The source is read, since one module needs an extra that may not be here."""
    for root in ROOT, ROOT / "agents", ROOT / "training":
        for path in root.glob("scc_*/**/*.py"):
            if names := re.search(r"^__all__ = \[(.*?)\]", path.read_text("utf-8"), re.M | re.S):
                module = ".".join(path.relative_to(root).with_suffix("").parts)
                yield module.removesuffix(".__init__"), re.findall(r'"(\w+)"', names[1])


def test_the_page_lists_each_modules_exports():
    cells = {name: re.findall(r"^\|.*?\|", text, re.M) for name, text in SECTIONS.items()}
    listed = {name: re.findall(r"[ \[]`(\w+)", "".join(first)) for name, first in cells.items()}
    assert {m: sorted(names) for m, names in listed.items()} == {
        module: sorted(names) for module, names in exported()
    }


@pytest.mark.parametrize("module", ["scc_env", "scc_agents", "scc_training"])
def test_each_export_exists(module):
    assert [
        name for name in dict(exported())[module] if not hasattr(import_module(module), name)
    ] == []
