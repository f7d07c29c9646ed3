"""What a report says, at each kind of table."""

import html
import re

import pytest

from scc_agents import evaluate
from scc_training.report.data import Entry
from scc_training.report.headline import show
from scc_training.report.sections.verdict import against_bots


def test_the_fixes_stand_by_the_verdict_in_every_form(written, make, capsys):
    one = written("one")
    result = evaluate(lambda o: o.cargo >= 9, make())
    assert result.fixes
    listed = [(fix["text"], fix["saves"]) for fix in one.json["policies"][0]["fixes"]]
    assert listed == [(fix.text, fix.saves) for fix in result.fixes]
    show(*one)
    for text in capsys.readouterr().out, one.text(), one.text("report.html"):
        text = html.unescape(text)
        words = [f"{fix.text}: saves {100 * fix.saves:.3f} pp" for fix in result.fixes]
        lines = [x for said, fix in zip(words, result.fixes, strict=True) for x in (said, fix.code)]
        lines.append("from scc_env import Move")
        places = [text.index(part) for part in ("wins 27.842%", *lines, "ostliest mistakes")]
        assert places == sorted(places)


def test_a_report_ranks_once_and_says_which_bots_a_policy_beats(written, capsys):
    show(*written("one"))
    out, page = capsys.readouterr().out, written("one").text()
    names = re.findall(r"^ (\S+) +\d+\.\d+ ", out, re.M)
    assert names == ["optimal", "sharp", "steady", "nine", "bold", "bar", "cautious", "random"]
    assert len(out.splitlines()) < 32 and page.count("| Gap closed |") == 1
    for text in out, page:
        assert "it beats bold, bar, cautious and random. It loses to sharp and steady." in text


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ({"value": 0.25, "regret": 0.036}, "beats cautious and random. It ties bar. It loses"),
        ({"value": 0.26, "interval": (0.245, 0.275)}, "It cannot be told from bold and bar. It"),
    ],
)
def test_a_bot_is_beaten_only_beyond_a_tie_or_an_interval(written, figures, words):
    [said] = against_bots(Entry("mine", "policy", **figures), written("one").report)
    assert words in said.text


@pytest.mark.parametrize("case", ["one", "few", "class", "match"])
def test_the_terms_are_defined_at_the_top(written, case):
    top = written(case).text().partition("\n## ")[0]
    assert "A pp is a" in top and "Regret is what" in top and "bar is the baseline" in top


def test_each_report_has_its_own_title(written):
    cases = "one", "few", "class", "match", "solo", "twenty"
    titles = {re.search("<title>(.*)</title>", written(c).text("report.html"))[1] for c in cases}
    assert len(titles) == len(cases)


def test_a_match_says_how_ties_count(written):
    [seat, _] = written("match").report.graded[0].seats
    assert seat.value == pytest.approx(seat.win + seat.tie / 2)
    assert "counts as half" in written("match").text().partition("\n## ")[0]


def test_solo_has_no_point_and_nobody_to_come(written):
    assert not re.search(r"\bpoint\b|to come|\bpp\b|Head to head", written("solo").text())


def test_with_no_model_it_says_why_and_that_mistakes_are_unknown(written):
    page = written("dice").text()
    assert "too large to solve" in page and "mistakes are unknown" in page
    assert "</svg> mistake" not in written("dice").text("report.html") and "Simulate it" not in page


def test_left_out_positions_are_owned_up_to(written):
    assert "The charts show a few positions, from its costliest" in written("twenty").text()
    assert "left out" not in written("one").text()


def test_a_night_is_told_in_antes_with_all_its_moves(written):
    page = written("night").text()
    assert "antes a night" in page and not re.search(r"\bpp\b|Value, %", page)
    assert "vs picky" in page and "throws the lower die" in written("night").text("report.html")
