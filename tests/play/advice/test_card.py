"""Each card is read back from its printed text, as a player would follow it, and then graded."""

import re

import pytest

from scc_agents import evaluate
from scc_env import Move
from scc_env.policies.unwrapping import table_of
from scc_play.advice.card_text import card_text

WORDS = {"any": 0, "-": 0, "never": 99}
ROW = re.compile(r" *(under \S+|\S+ or more|\S+ to \S+|-?\d+)((?: {2,}(?:\d+|any|never|-))+)")


def grid_after(heading, text):
    """{(low, high): numbers} for the rows of the grid under a heading."""
    rows = {}
    for line in text.split(heading)[1].split("\n\n")[1].splitlines():
        if row := ROW.fullmatch(line):
            label = row[1]
            ends = [int(n) for n in re.findall(r"-?\d+", label)]
            span = (-999, ends[0] - 1) if "under" in label else (ends[0], ends[-1])
            cells = [WORDS[c] if c in WORDS else int(c) for c in row[2].split()]
            rows[span[0], 999 if "more" in label else span[1]] = cells
    return lambda key: next((cells for (a, b), cells in rows.items() if a <= key <= b), [0] * 8)


def rolling(text, throws, by_point=True):
    if "lower die" not in text:
        return lambda o: Move.ROLL
    if not by_point:  # its one row has no label
        text = re.sub(r"(higher is at least:\n\n.*\n)", r"\g<1>0", text)
    hold = grid_after("if the higher is at least", text)
    return lambda o: Move(2 * (o.high >= hold(o.point * by_point)[throws - 1 - o.rolls_left]))


def check(text, policy, env, scale):
    stated = float(re.search(r"regret is (\S+) ", text)[1])
    assert stated == pytest.approx(scale * evaluate(policy, env).regret, abs=5e-4)
    assert len(text.splitlines()) <= 50 and max(map(len, text.splitlines())) <= 80
    return stated


@pytest.mark.parametrize(
    ("game", "settings", "most"),
    [
        ("pot", {"players": 2}, 0.1),
        ("pot", {"players": 12}, 0.1),
        ("pot", {"players": 3, "throws": 5, "ties": "playoff"}, 0.1),
        ("pot", {"throws": 2, "reroll": "either"}, 0.2),
        ("pot", {"reroll": "either"}, 0.2),
        ("night", {"pots": 2, "players": 3}, 0.01),
        ("night", {"pots": 1, "luck": -1}, 0.01),
    ],
)
def test_a_card_by_the_point(make, game, settings, most):
    env, throws = make(game, **settings), settings.get("throws", 3)
    text = card_text(table_of(env))
    keep, roll = grid_after("Below the point, roll", text), rolling(text, throws)
    assert ("always stay in" in text) == (game == "night" and "luck" not in settings)
    ties = re.search(r"^ +ties (.*)", text, re.M)

    def by_the_card(o):
        if not o.cargo:
            return Move.SIT_OUT if ties and o.rides < int(ties[1].split()[o.before]) else Move.ROLL
        least = keep(o.after)[(throws - 1) * (1 + (o.cargo == o.point)) - o.rolls_left]
        return Move.KEEP if o.cargo >= max(o.point, least) else roll(o)

    assert check(text, by_the_card, env, 1 if game == "night" else 100) < most


def by_lead(text, headings, standing):
    """`standing` gives the lead, which heading applies, and the leads after keeping that end it."""
    grids, roll = [grid_after(h, text) for h in headings], rolling(text, 3, by_point=False)

    def by_the_card(o):
        lead, late, wins, loses = standing(o)
        keeps = o.cargo >= grids[late](lead)[2 * o.before + 2 - o.rolls_left]
        return Move.KEEP if wins or (keeps and not loses) else roll(o)

    return by_the_card


@pytest.mark.parametrize("reroll", ["both", "either"])
def test_a_card_for_a_match(make, reroll):
    def standing(o):
        [lead], last = o.leads, not o.rounds_left
        return lead, last, last and lead + o.cargo > 12 * o.after, last and lead + o.cargo < 0

    env = make("match", rounds=2, reroll=reroll)
    text = card_text(table_of(env))
    policy = by_lead(text, ["Before the last round", "In the last round"], standing)
    assert check(text, policy, env, 100) < evaluate("steady", env).regret * 100 / 2


def test_a_card_for_a_race(make):
    def standing(o):
        kept, [other] = o.total + o.cargo, o.totals
        wins, loses = kept >= 15 and kept > other + 12 * o.after, other >= 15 and kept < other
        return o.total - other, max(o.total, other) >= 3, wins, loses

    env = make("race", target=15)
    text = card_text(table_of(env))
    policy = by_lead(text, ["While all totals are under 3", "Once a total is 3"], standing)
    assert check(text, policy, env, 100) < evaluate("steady", env).regret * 100 / 2


def test_a_card_for_one_turn_alone(make):
    text = card_text(table_of(make("solo")))
    assert re.search(r"^ +8 +7$", text, re.M) and "regret is 0.000 points" in text
