"""Imports go one way, modules and classes have names of their own, and tests mirror packages."""

import ast
import re
from collections import Counter, defaultdict
from functools import cache
from graphlib import TopologicalSorter
from itertools import combinations
from pathlib import Path

import pytest

from scc_env.variants import VARIANTS

ROOT = Path(__file__).parents[1]
PACKAGES = ["scc_env", "agents/scc_agents", "agents/scc_play", "training/scc_training"]
# From the bottom up. A part of scc_env imports only from the lines above its own.
LAYERS = [
    "arrays checks global_generators words",
    "game",
    "observations",
    "bots settings",
    "exact specs",
    "variants",
    "table",
    "policies",
    "engine mdp old_pickles text",
    "render sampling",
    "base_env multiagent",
    "envs",
    "gymnax vector",
]
TEST_FOLDERS = dict(zip(["env", "agents", "play", "training"], PACKAGES, strict=True))
# The names that modules may share, because each does this one job for its own layer.
SHARED_NAMES = {
    "base": "the base class of its folder",
    "checkup": "the check-up: its variant, and its command",
    "factory": "choosing among the classes of its folder",
    "features": "the thermometer features: in NumPy, and in torch",
    "result": "the class that its folder's public function returns",
    "text": "the game as text: for a terminal, and for a language model",
}


@cache
def trees():
    """Each of our modules, parsed."""
    return {
        ".".join(path.relative_to((ROOT / package).parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): ast.parse(path.read_text(encoding="utf-8"))
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
    }


def imported(tree):
    """Our modules, wherever in the file they are imported."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name in trees())
        elif isinstance(node, ast.ImportFrom) and node.module in trees():
            names = (f"{node.module}.{each.name}" for each in node.names)
            yield from (name if name in trees() else node.module for name in names)


@cache
def imports():
    return {module: set(imported(tree)) for module, tree in trees().items()}


def edges():
    return [(module, other) for module, others in imports().items() for other in others]


def test_no_modules_import_each_other():
    assert len(list(TopologicalSorter(imports()).static_order())) == len(trees())


def test_no_folders_import_each_other():
    """Each import counts between the two neighbours, folders or files, where its ends part."""
    graph = defaultdict(set)
    for module, other in edges():
        for depth in 1, 2, 3:
            mine, theirs = tuple(module.split(".")[:depth]), tuple(other.split(".")[:depth])
            if mine != theirs and mine[:-1] == theirs[:-1]:
                graph[mine].add(theirs)
    assert list(TopologicalSorter(graph).static_order())
    for low, high in combinations([(Path(package).name,) for package in PACKAGES], 2):
        assert high not in graph[low]


def test_scc_env_keeps_its_layers():
    height = {f"scc_env.{part}": i for i, line in enumerate(LAYERS) for part in line.split()}
    parts = {tuple(".".join(end.split(".")[:2]) for end in edge) for edge in edges()}
    inside = [(a, b) for a, b in parts if a.startswith("scc_env.") and a != b]
    assert [(a, b) for a, b in inside if height.get(b, len(LAYERS)) >= height[a]] == []


def test_only_commands_import_commands():
    assert [(a, b) for a, b in edges() if ".commands" in b and ".commands" not in a] == []


def test_no_two_classes_share_a_name():
    nodes = (node for tree in trees().values() for node in ast.walk(tree))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_two_modules_share_a_name_unless_they_do_one_job():
    names = Counter(path.stem for each in PACKAGES for path in (ROOT / each).rglob("[!_]*.py"))
    assert {name for name, count in names.items() if count > 1} == SHARED_NAMES.keys()


def test_no_code_tests_which_variant_it_has():
    """Nothing is compared with a variant, with one of its attributes, or with its class."""
    names = {
        name for each in VARIANTS.values() for name in (each.name.upper(), type(each).__name__)
    }

    def is_a_test(node):
        called = isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance"
        return called or isinstance(node, ast.Compare)

    found = [
        f"{module}: {ast.unparse(node)}"
        for module, tree in trees().items()
        for node in filter(is_a_test, ast.walk(tree))
        if names & {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    ]
    assert found == []


@pytest.mark.parametrize(("folder", "package"), TEST_FOLDERS.items())
def test_the_tests_mirror_the_package(folder, package):
    """A test file is named for a module or folder, or its docstring says what it tests."""
    tests, source = ROOT / "tests" / folder, ROOT / package
    for path in tests.rglob("test_*.py"):
        home = source / path.parent.relative_to(tests)
        assert (home / "__init__.py").exists(), f"{path} mirrors no folder"
        subjects = {home.name, *(each.stem for each in home.iterdir())}
        docstring = ast.get_docstring(ast.parse(path.read_text(encoding="utf-8")))
        assert path.stem.removeprefix("test_") in subjects or docstring, f"{path} names no module"
    folders = [path.parent.name for path in source.glob("*/__init__.py")]
    assert [name for name in folders if not any((tests / name).rglob("test_*.py"))] == []


def test_the_tests_import_nothing_from_the_benchmarks():
    importing = re.compile(r"^\s*(from|import) benchmarks\b", re.MULTILINE)
    paths = (ROOT / "tests").rglob("*.py")
    assert [path for path in paths if importing.search(path.read_text(encoding="utf-8"))] == []
