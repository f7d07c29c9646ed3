import hashlib
import json
import math
import re
import resource
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from scc_env import bots
from scc_training.commands.evaluate import main
from scc_training.report import table_sizes

RUN = Path(__file__).parents[2] / "fixtures" / "format_1" / "ppo"
PLANTED = """
import gymnasium
from scc_agents import solve
best = solve(gymnasium.make("ShipCaptainCrew-v0")).policy
def play(o):
    return o == (3, 2, 7, 0, 0, 0, 3) or best(o)
"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def grade(command, monkeypatch):
    monkeypatch.setattr(table_sizes, "SIZES", (2, 3))

    def run(*words):
        outcome = command(main, *words, "--out", "out", "--episodes", 300)
        return outcome, json.loads(Path("out/report.json").read_text())

    return run


def test_with_no_policy_it_ranks_the_bots(command):
    code, out, _ = command(main)
    folder = Path("reports/ShipCaptainCrew-v0_1")
    report = json.loads((folder / "report.json").read_text())
    entries = {entry["name"]: entry for entry in report["policies"]}
    assert code == 0 and set(entries) == {*bots.NAMES, "optimal"}
    assert report["optimal"] == pytest.approx(0.285988980, abs=1e-8)
    assert "steady wins 28.074% of the pot against an optimum of 28.599%" in out
    assert "a regret of 0.525 pp, which closes 85.4% of the gap" in out

    for bot in bots.CHARACTERS:
        entry = entries[bot.name]
        assert sum(slip["cost"] for slip in entry["mistakes"]) == pytest.approx(entry["regret"])
        low, high = entry["simulated"]["interval"]
        assert abs(entry["simulated"]["value"] - entry["value"]) < high - low < 0.02
        assert len(entry["seats"]) == 4 and len(entry["strategy"]) == 8
    sizes = {size["players"]: size["value"] + size["regret"] for size in entries["bar"]["sizes"]}
    assert (sizes[2], sizes[10]) == pytest.approx((0.527915327, 0.119618777), abs=1e-8)
    names, values = report["head_to_head"].values()
    assert values[names.index("steady")][names.index("bar")]["value"] == entries["steady"]["value"]
    assert [row[i]["value"] for i, row in enumerate(values)] == pytest.approx([0.25] * 6)

    html = (folder / "report.html").read_text()
    page = Page(html)
    assert "script" not in page.tags and not re.search(r"url\(|@import|https?:", html)
    assert page.links and all(link.startswith(("data:", "#")) for link in page.links)


def test_a_planted_mistake_is_listed_in_words_and_marked_on_the_chart(grade):
    Path("bot.py").write_text(PLANTED)
    outcome, report = grade("bot.py:play")
    entry = report["policies"][0]
    [slip] = entry["mistakes"]
    assert slip["cost"] == pytest.approx(entry["regret"])
    line = (
        f"keeps 7 with two throws left and three players to come: costs {100 * slip['cost']:.3f} pp"
    )
    for text in (
        outcome.out,
        Path("out/report.md").read_text(),
        Path("out/report.html").read_text(),
    ):
        assert line in text
    marks = [mark for chart in entry["strategy"] for row in chart["marks"] for mark in row]
    assert marks[7 - 2] == sum(marks) == 2


def test_the_same_inputs_give_the_same_files(grade):
    def contents():
        grade("random", RUN)
        written = {path.name: path.read_bytes() for path in Path("out").iterdir()}
        shutil.rmtree("out")
        return written

    first = contents()
    assert first == contents() and len(first) == 4
    other = grade("random", "--seed", 1)[1]["policies"][0]
    assert other["simulated"] != json.loads(first["report.json"])["policies"][0]["simulated"]


def test_every_policy_faces_the_same_dice(grade):
    def width(figure):
        low, high = figure["interval"]
        return high - low

    # Equal policies would agree on any dice from one seed. Unlike ones must stay in step too.
    _, report = grade("steady", "threshold-8", "bar", "--ties", "split")
    steady, twin, bar = report["policies"][:3]
    assert steady["simulated"] == twin["simulated"] != bar["simulated"]
    unpaired = math.hypot(width(steady["simulated"]), width(bar["simulated"]))
    assert 0 < width(steady["over_bar"]) < 0.6 * unpaired


def test_a_run_has_its_curve_its_hash_and_a_warning_at_another_table(grade):
    outcome, report = grade(RUN, "--players", 3)
    assert "differs from the one it was trained at" in outcome.out
    digest = hashlib.sha256((RUN / "model.zip").read_bytes()).hexdigest()
    assert report["policies"][0]["sha256"] == digest
    assert report["policies"][1]["name"].endswith("(sampled)")
    curve = json.loads((RUN / "run.json").read_text())["curve"]
    assert report["curves"][0]["steps"] == [point["steps"] for point in curve]
    assert report["curves"][0]["median"] == [point["regret"] for point in curve]
    assert "--players 3" in report["command"] and "torch" in report["versions"]
    assert not grade(RUN)[1]["warnings"]


@pytest.mark.parametrize("name", ["<b>x|y", "[red]*a*_$b^$_`c`\\&amp;"])
def test_a_name_stays_text(grade, name):
    shutil.copytree(RUN, name)
    outcome, _ = grade(name)
    assert f"{name} wins" in outcome.out
    markdown = MarkdownIt().enable("table").render(Path("out/report.md").read_text())
    for html in (markdown, Path("out/report.html").read_text()):
        page = Page(html)
        assert not page.tags & {"b", "em"} and name in page.texts


@pytest.mark.parametrize(("limit", "code"), [(0.53, 0), (0.52, 1)])
def test_max_regret_is_in_pp(grade, limit, code):
    assert grade("steady", "--max-regret", limit)[0].code == code


def test_max_regret_is_in_points_for_the_solo_env(grade):
    assert grade("steady", "--env", "solo", "--max-regret", 0)[0].code == 0
    assert grade("bar", "--env", "solo", "--max-regret", 0.61)[0].code == 0
    assert grade("bar", "--env", "solo", "--max-regret", 0.59)[0].code == 1


def test_broken_policies_do_not_stop_the_others(grade):
    Path("a.py").write_text("play = lambda o: 7")
    Path("b.py").write_text("import sys\nplay = lambda o: sys.exit()")
    outcome, report = grade("a.py:play", "steady", "gone.zip", "b.py:play")
    assert outcome.code == 2 and outcome.err.count("broken") == 3
    broken = [(entry["value"] is None, bool(entry["error"])) for entry in report["policies"][:4]]
    assert broken == [(True, True), (False, False), (True, True), (True, True)]


def test_a_policy_that_breaks_late_in_a_large_match(grade):
    Path("a.py").write_text("play = lambda o: 1 / o.rounds_left")
    outcome, report = grade(
        "a.py:play", "steady", *["--env", "match", "--players", "3", "--rounds", "2"]
    )
    assert outcome.code == 2 and "ZeroDivisionError" in report["policies"][0]["error"]
    assert report["policies"][1]["interval"]


def test_with_no_exact_model_it_simulates_and_says_so(grade, command):
    words = ["steady", "--ties", "playoff", "--opponents", "bar,bold"]
    outcome, report = grade(*words)
    assert outcome.code == 0 and "95% interval" in outcome.out
    assert report["optimal"] is None
    assert all(entry["regret"] is None and entry["interval"] for entry in report["policies"])
    assert command(main, *words, "--max-regret", 1).refused("no exact model")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["gone.zip"], "does not exist"),
        ([RUN, "--env", "match"], "another env"),
        (["--max-regret", "nan"], "--max-regret"),
        (["--players", "21"], "not 21"),
        (["--episodes", "1"], "not 1"),
        (["--out", RUN / "run.json" / "x"], "cannot write"),
    ],
)
def test_bad_input(command, words, reason):
    assert command(main, *words).refused(reason)
    assert not list(Path().iterdir())


def test_a_table_too_large_for_the_memory_is_refused_before_it_is_solved(command, monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (450_000_000, -1))
    words = ["bar", "--env", "race", "--target", 15, "--throws", 5, "--reroll", "either"]
    assert command(main, *words).refused("of memory", "0.4 GiB is available")
    assert not list(Path().rglob("*_1"))
