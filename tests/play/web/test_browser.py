"""The page in Chromium and in Firefox, held to the Python game and to the solver."""

import io
import json
import re
from bisect import bisect
from dataclasses import replace
from functools import cache
from itertools import accumulate, product
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

from scc_agents import evaluate, solve
from scc_env import Move, Observation, bots
from scc_env.engine.dice import Dice
from scc_env.engine.table_setup import make_table
from scc_env.game.rules import FACES, face_probs
from scc_env.variants.pot import POT
from scc_play.advice.card_text import card_text
from scc_play.terminal.coach import Coach
from scc_play.terminal.ending import ending
from scc_play.terminal.modes import MODES, Setup
from scc_play.terminal.moments import Kind, advance
from scc_play.terminal.narrator import Narrator
from scc_play.terminal.players import Player, computers, usual_styles
from scc_play.web.page import LUCKS, joined_script

EITHER = {"throws": 5, "reroll": "either", "ties": "playoff", "start": "rotate", "bankroll": 3}
SPLIT = {"throws": 2, "ties": "split", "ante": 3, "bankroll": 7}
SHORT = {"throws": 2, "reroll": "either", "bankroll": 2}
SAVED = json.loads((Path(__file__).parents[2] / "fixtures/format_1/page.json").read_bytes())
TRIO = ["Ann", "Bo", "Cy"]
LEVEL = 1e-7  # The page calls a move that loses less than this as good as the best.


@pytest.fixture
def visit(tab, written):
    """Open a page with nothing saved. It may raise no error, and ask for no other file."""

    def go(settings=(), part=None):
        tab.open(written(**dict(settings)).as_uri())
        if part:
            tab.call("goTo", part)
        return tab

    tab.faults.clear()
    yield go
    tab.call("() => { window.name = ''; localStorage.clear() }")
    assert not tab.faults


def pick(page, **values):
    names = (name.replace("_", "-") for name in values)
    page.call("tap", *map("[name={}][value='{}']".format, names, values.values()))


def start(page, people=("Ann", "Bo"), cast=0, pots=5, faces="", draws=()):
    scripted = [(int(face) - 0.5) / 6 for face in faces.replace(" ", "")]
    page.call("start", people, cast, pots, [*scripted, *draws])
    page.call("pass", 600)


def press(page, keys, wait=10_000):
    """Press each key, and then let so many milliseconds pass."""
    for key in keys:
        page.press(key)
        page.call("pass", wait)


def shown(page, selector="#table"):
    """The text that can be seen in all that match."""
    return " ".join(page.call("seen", selector).split())


def from_module(page, module, function, *arguments):
    """Call a function, which is written out, with a module's exports and these arguments."""
    address = f"data:text/javascript,{quote(joined_script(module))}"
    caller = f"async (address, ...rest) => ({function})(await import(address), ...rest)"
    return page.call(caller, address, *arguments)


@cache
def table(players, throws=3, reroll="both", ties="ride", **_):
    return make_table(POT, players=players, throws=throws, reroll=reroll, ties=ties)


def move_names(cargo, high=None):
    keep = f"Keep {cargo}"
    return ["Roll both", keep, f"Roll the {cargo - high}"] if high else ["Roll", keep]


def best_moves(values):
    return [bool(max(values) - value < LEVEL) for value in values]


def verdict_on(names, values):
    if all(is_best := best_moves(values)):
        return "No difference"
    best = sorted((names[move] for move in np.flatnonzero(is_best)), key=lambda n: "Keep" not in n)
    return " or ".join(best).capitalize()


def check_figure(text, value):
    sign, figure, decimals = re.search(r"([<>]?)(\d+(?:\.(\d+))?)%", text).groups()
    within = 10 ** -len(decimals) * (1 if sign else 0.5) if decimals else 0
    assert float(figure) == pytest.approx(100 * value, abs=within + 200 * LEVEL), text


def check_figures(lines, names, values):
    """Each line has a move and its figure. Only a move that is as good has the best's figure."""
    by_move = [next(line for line in lines if line.startswith(f"{name} ")) for name in names]
    assert len(lines) == len(names)
    for line, value in zip(by_move, values, strict=True):
        check_figure(line, value)
    figures = [line.split()[-1] for line in by_move]
    assert [figure == figures[np.argmax(values)] for figure in figures] == best_moves(values)


class DrawnDice(Dice):
    """Dice and coins from a list of draws, as the page would turn them into faces and moves."""

    def __init__(self, draws):
        super().__init__(np.random.default_rng(0))
        self.draws = iter(draws)

    def throw(self, count, luck=0.0):
        edges = list(accumulate(face_probs(luck)))
        return tuple(1 + bisect(edges, next(self.draws)) for _ in range(count))

    def fraction(self):
        return 1 - next(self.draws)  # a low one rolls on the page, and keeps for the dealer


def python_night(people, cast, settings, draws, moves):
    """The table after every round, as the terminal game has it. People stay in and buy nothing."""
    styles = usual_styles(Setup((), MODES["night"], settings).house)
    players = (*map(Player, people), *computers(LUCKS[:cast], styles, people, bots.get))
    game = Narrator(Setup(players, MODES["night"], settings), DrawnDice(draws))
    moments, answer, moves, rounds = game.play(), None, iter(moves), []
    while moment := advance(moments, answer):
        answer = Move.SIT_OUT if moment.kind is Kind.BUY else Move.ROLL
        if moment.kind is Kind.CHOOSE:
            answer = Move(next(moves) % len(moment.keys))
        if re.search("tie on|Everyone busts|the pot of", moment.text):
            scores = {p: str(score or "bust") for p, score in zip(*game.round, strict=True)}
            seats = {"scores": list(map(scores.get, range(len(players))))}
            rounds.append(seats | {"chips": list(game.tallies), "pot": game.scoreboard.night.chips})
    return rounds, game


def seeded(seed):
    """The draws and the moves for a night."""
    generator = np.random.default_rng(seed)
    draws = generator.integers(2**20, size=4000) / 2**20
    return draws.tolist(), generator.integers(6, size=200).tolist()


# Playing


@pytest.mark.parametrize(
    ("settings", "people", "cast"),
    [({}, ["Ann", "Bo"], 10), (EITHER, ["Ann"], 4), (SPLIT, TRIO, 1), (SHORT, TRIO, 2)],
    ids=["usual", "either", "split", "short"],
)
def test_a_night_has_the_chips_the_coaching_and_the_review_of_python(visit, settings, people, cast):
    draws, moves = seeded(cast)
    rounds, game = python_night(people, cast, {**settings, "pots": 5}, draws, moves)
    start(page := visit(settings), people, cast, draws=draws)
    played = page.call("playOut", moves, cast > 4)  # It skips the turns of many computers.
    assert played["rounds"] == rounds
    results = ending(game).results
    rows = re.findall(r"(\w\w+) (\d+) (\d+) ", shown(page, "#standings"))
    theirs = zip(game.players, results["pots"], results["chips"], strict=True)
    assert sorted(rows) == sorted((each.name, str(won), str(chips)) for each, won, chips in theirs)

    # The terminal's coach takes people to play as the page takes everyone to.
    coach = Coach(replace(game.setup, players=(Player(""),) * len(game.players)))
    choices, losses = [made for made in game.coach.made if made[0].game], []
    for (decision, move), coached in zip(choices, played["coached"], strict=True):
        values = [option.value for option in coach.advise(decision).options.values()]
        turn = decision.game.turn
        names = move_names(turn.cargo, "reroll" in settings and max(turn.loose))
        assert coached["said"].startswith(f"Coach: {verdict_on(names, values)}.")
        assert coached["stars"] == best_moves(values)
        check_figures(coached["lines"], names, values)
        if not coached["stars"][move]:
            losses.append((decision.player, max(values) - values[move]))
    by_player = sorted(losses, key=lambda loss: loss[0])
    for cost, (_, loss) in zip(page.call("texts", ".cost"), by_player, strict=True):
        check_figure(cost, loss)


def test_skipping_and_reloading_change_nothing(visit):
    draws, moves = seeded(5)
    rounds, _ = python_night(["Ann"], 3, {"pots": 3}, draws, moves)
    start(page := visit(), ["Ann"], 3, 3, draws=draws)
    assert page.call("playOut", moves, True)["rounds"] == rounds
    result = shown(page, "#result")
    page.reload()
    assert shown(page, "#result") == result
    page.call("pass")
    press(page, "z")
    assert "Pot 1 of 3" in shown(page)


def test_the_quick_pace_is_remembered_and_stops_only_at_choices_and_results(visit):
    draws, moves = seeded(7)
    rounds, _ = python_night(["Ann"], 3, {"pots": 5}, draws, moves)
    (page := visit()).call("tap", "[name=quick]")
    page.reload()
    start(page, ["Ann"], 3, draws=draws)
    played = page.call("playOut", moves)
    assert played["rounds"] == rounds
    assert played["taps"] <= len(rounds) + len(played["coached"])
    assert played["seconds"] < 25  # on the driver's clock


def test_a_reload_goes_on_with_the_same_dice(visit):
    start(page := visit(), faces="65444 61122 5433")
    press(page, "zxz")
    press(page, "z", wait=0)  # while the dice are still in the air
    page.reload()
    page.call("pass")
    assert "Rolls left 1 Point 8 Keep 6 or roll again, Bo?" in shown(page)
    assert shown(page, ":focus") == "Roll"


def test_who_drops_out_of_a_tie_is_told_and_so_is_why_a_bust_wins(visit):
    start(page := visit(SHORT), TRIO, faces=f"65466 {'1' * 30} 65455 65455")
    press(page, "zxzzzzz")  # Ann wins the first pot, and the others ante their last chips.
    press(page, "zzzxzc")
    assert "Coach: Roll the 5. You cannot ante again." in shown(page)
    assert "Keep 10 wins 0%" in shown(page)
    press(page, "x")
    assert "Bo and Cy cannot pay another ante, and must drop out. Go on" in shown(page)
    press(page, "z")
    assert "Ann won the pot of 3 chips, as nobody else could ante after the tie." in shown(page)


def test_a_playoff_is_named_while_it_is_played(visit):
    start(page := visit(EITHER), faces="65466 65466 65466 65411")
    press(page, "zxzxz")
    assert "Playoff" in shown(page, ".heading") and "turn in the playoff, Ann" in shown(page)
    press(page, "zxzxz")
    assert "Playoff" not in shown(page, ".heading")


def test_ending_the_night_asks_first_and_says_who_gets_the_pot(visit):
    start(page := visit(), faces="65412")
    press(page, "zx")
    page.call("tap", "#table .open-rules", "#end-night", "#ending-buttons > :last-child")
    assert "pot of 2 chips will be shared by Ann and Bo" in shown(page, "#ending-note")
    page.call("pass")
    page.call("dismiss", "#ending-buttons > :first-child")
    assert "Your turn, Bo" in shown(page)
    page.call("endNight")
    assert "was shared by Ann and Bo" in shown(page, "#result")
    assert shown(page, "#standings") == "A Ann 0 10 0 B Bo 0 10 0"


def test_steady_tapping_gets_through_but_leaves_a_cargo_on_show(visit):
    start(page := visit(), faces="65466 11")
    drum = """gap => Array.from({length: 4000 / 50}, (_, step) => {
        if (step * 50 % gap == 0) tap("#play-buttons button");
        pass(50);
        return texts("#status")[0];
    })"""
    statuses = page.call(drum, 250)
    assert 50 * sum(status.startswith("Keep 12") for status in statuses) >= 600
    assert any(status.startswith("Keep 2") for status in statuses)


def test_a_double_tap_does_not_press_what_it_uncovers(visit):
    start(page := visit(), faces="65466 65411 65466")
    press(page, "zxzx")
    press(page, "zz", wait=300)
    page.call("pass")
    assert "Pot 2 of 5" in shown(page) and "Your turn, Ann" in shown(page)
    press(page, "z")
    page.call("tap", "#table .open-rules")
    page.call("dismiss", "#rules .big")
    page.call("tap", "#play-buttons button")
    assert "Rolls left 2 Point none Keep 12" in shown(page)
    page.call("endNight")
    page.call("pass")
    page.call("tap", "#result-buttons > :last-child", "#start")
    assert "Start the night" in shown(page, "#setup")


# The setup


def test_people_take_the_computers_seats_and_enter_starts_nothing(visit):
    (page := visit()).call("tap", "#add-person")
    assert "computers: Bosun and Cookie." in shown(page, "#seated")
    assert "2 people and 2 computers" in shown(page, "#start")
    page.call("tap", "#no-computers")
    page.call("() => document.querySelector('[name=person]').focus()")
    page.call("() => document.execCommand('insertText', false, 'Player  2')")
    press(page, ["Enter", "z"])
    assert page.call("() => document.activeElement.value") == "z"
    page.call("() => document.execCommand('delete')")
    press(page, ["Enter", "Enter"])
    assert shown(page, "#start") == "Start the night 2 people"
    press(page, "z")
    assert page.call("texts", ".seat .name") == ["Player 2", "Player 3"]


def test_a_table_that_cannot_be_says_why(visit):
    page = visit()
    faults = (["Ann"], 0, "takes two"), (["Bosun"], 1, "called Bosun"), (["A", "B"], 11, "seats 12")
    for people, cast, fault in faults:
        start(page, people, cast)
        assert fault in shown(page, "#setup-fault")


def test_one_size_serves_every_tab_and_is_remembered(visit):
    sizes = "() => [...document.querySelectorAll('[name$=players]:checked')].map(i => +i.value)"
    page = visit()
    assert page.call(sizes) == [4, 4, 4]  # Advice has not been told.
    for picker, size in ("card_players", 4), ("players", 12), ("setup_players", 9):
        pick(page, **{picker: size})  # The 4 is lit already.
        page.reload()
        assert page.call(sizes) == [size] * 4
    page.call("goTo", "drill")
    assert "a table of 9" in shown(page, "#drill-answer")


# Advice


@pytest.mark.parametrize("settings", [{}, EITHER, SPLIT], ids=["ride", "playoff", "split"])
def test_the_values_are_the_solvers(visit, settings):
    page = visit(settings)
    for players in 2, 5, 12:
        best = solve(table(players, **settings))
        states = best.policy.states
        full = np.flatnonzero(states.situations[:, 2:].sum(axis=1) + 1 == players)[:: players - 1]
        found = from_module(
            page,
            "odds.js",
            """({moveValues}, all) => all.map(([point, leaders, before, after]) =>
                moveValues({point, leaders, before, after}).reverse().flat(2))""",
            states.situations[full].tolist(),
        )
        values, legal = (states.by_turn(x)[full] for x in (best.action_values, states.legal()))
        assert np.abs(np.ravel(found) - values[legal]).max() < 1e-9


def fitting(given, settings):
    """The table, the moves' names and the observation of each position that fits what was given."""
    cargo, point, after = given["cargo"], given["point"], given["after"]
    highs = [h for h in FACES if 0 < cargo - h <= h] if "reroll" in settings else [0]
    for players, leaders, high in product(range(2, 13), range(12), highs):
        told = {"players": players, "leaders": leaders, "high": high}
        before = players - 1 - after
        if bool(leaders) == bool(point) and leaders <= before and told | given == given | told:
            row = [cargo, point, leaders, before, after, *[high] * bool(high)]
            yield table(players, **settings), move_names(cargo, high), row


@pytest.mark.parametrize("settings", [{}, SHORT], ids=["usual", "either"])
def test_advice_says_what_holds_for_the_taps_and_no_more(visit, settings):
    generator = np.random.default_rng(0)
    choices = {"cargo": range(5, 13), "point": [0, 7, 8, 9, 10, 12]}
    choices |= {"leaders": [1, 1, 2, 3, 7], "after": [0, 0, 1, 2, 3, 5, 11]}
    choices |= {"high": FACES[2:]} if "reroll" in settings else {}
    first = generator.choice(list(choices), 10)  # before the size is given
    choices["players"] = range(2, 13)
    names = [*first, *generator.choice(list(choices), 150)]
    taps = [(str(name), int(generator.choice(choices[name]))) for name in names]
    given, kinds = {}, set()
    for (name, value), seen in zip(taps, visit(settings).call("adviceAfter", taps), strict=True):
        if seen["isOffered"]:
            given[name] = value
            given.pop({"cargo": "high", "point": "leaders"}.get(name), None)
            too_many = [
                n for n in ("leaders", "after") if given.get(n, 0) >= given.get("players", 12)
            ]
            given = {n: given[n] for n in given.keys() - too_many}
        assert seen["lit"] == given
        is_whole = given.keys() >= {"cargo", "point", "after"}
        positions = list(fitting(given, settings)) if is_whole else []
        assert len(seen["panels"]) == bool(positions) * (settings.get("throws", 3) - 1)
        for left, panel in enumerate(reversed(seen["panels"]), 1):
            judged = [(moves, solve(at).q([3, left, *row])) for at, moves, row in positions]
            verdict, *others = {verdict_on(*each) for each in judged}
            assert panel["verdict"] == ("It depends" if others else verdict)
            assert panel["lines"] or (len(judged) > 1 and "Tap" in seen["text"])
            for each in judged if panel["lines"] else ():
                check_figures(panel["lines"], *each)
            kinds.add((bool(others), bool(panel["lines"])))
    assert kinds == {(False, True), (False, False), (True, False)}


def test_a_new_point_has_its_own_holders_and_the_table_never_grows(visit):
    pick(page := visit(part="advice"), players=6, cargo=9, point=8, leaders=2, after=0)
    pick(page, cargo=10, point=10)
    assert "It depends" in shown(page, ".verdicts") and "how many hold" in shown(page, ".request")
    pick(page, leaders=1)
    assert page.call("texts", ".verdicts strong") == ["Keep 10"] * 2
    pick(page, after=5)
    assert "A table of 6 has no room" in shown(page, "#advice-answer")


def test_two_level_moves_of_three_are_both_named(visit):
    pick(page := visit(SHORT, "advice"), players=2, cargo=7, high=6, point=6, after=0)
    assert page.call("texts", ".verdicts strong") == ["Keep 7 or roll the 1"]


def test_advice_needs_no_scrolling_and_nothing_moves_under_the_thumb(visit):
    pick(page := visit(part="advice"), players=6)
    page.reload()
    taps = {"cargo": 8, "point": 8, "after": 2, "leaders": 1}
    for place in [page.call("centre", f"[name={n}][value='{v}']") for n, v in taps.items()]:
        page.click(*place)
    roll, keep = solve(table(6)).q(Observation(3, 1, 8, 8, 1, 3, 2))
    assert f"1 roll left Roll Roll {roll:.1%} Keep 8 {keep:.1%}" in shown(page, "#advice-answer")


# The drill and the cards


def test_a_close_call_weighs_what_getting_it_wrong_costs(visit):
    calls = from_module(visit(), "close-calls.js", "({closeCalls}) => closeCalls(3)")
    best, weights = solve(table(3)), {}
    for call in calls:
        at = call["position"]
        seen = (at[name] for name in ("point", "leaders", "before", "after"))
        weights[Observation(3, at["rollsLeft"], at["hand"] - 1, *seen)] = call["weight"]
    assert all(0 < abs(roll - keep) <= 0.1 for roll, keep in map(best.q, weights))
    assert not any(o.cargo < o.point or (o.cargo > o.point and not o.after) for o in weights)

    def regret_per_weight(wrong):
        def policy(o):
            return o.cargo and (best.policy(o) == Move.KEEP) != (o == wrong)

        return evaluate(policy, table(3)).regret / weights[wrong]

    ranked = sorted(weights, key=weights.get, reverse=True)
    assert regret_per_weight(ranked[0]) == pytest.approx(regret_per_weight(ranked[20]), rel=0.02)


def test_the_drill_keeps_the_mean_loss_between_visits(visit):
    page, losses = visit(part="drill"), []
    for draw in 0.1, 0.35, 0.6, 0.85:
        pick(page, drill_players=3)
        page.call("draw => draws = [draw]", draw)
        pick(page, drill_players=10)
        asked = shown(page, "#drill-tab .quiz")
        assert "wins" not in asked
        patterns = (r"(\d) rolls? left", r"Cargo (\d+)", r"point of (\d+)", r"(\d) players? to")
        left, cargo, point, after = (int((re.findall(p, asked) or [0])[0]) for p in patterns)
        leaders = int((re.findall(r"(\d) players share", asked) or [point > 0])[0])
        values = solve(table(10)).q(Observation(3, left, cargo, point, leaders, 9 - after, after))
        losses.append(max(values) - values[Move.KEEP])
        press(page, "x")
        lines = re.findall(r"[RK][^!%]*? wins \S+%", shown(page, "#drill-answer"))
        check_figures(lines, move_names(cargo), values)
    page.reload()
    assert 0 < losses.count(0) < 4
    assert f"{losses.count(0)} of 4 right {np.mean(losses):.2%} mean" in shown(page, "#drill-tab")


def test_the_card_is_that_of_scc_advise_and_its_picker_stays_put(visit):
    page, text = visit(SHORT, "card"), card_text(table(12, **SHORT))
    place = page.call("centre", "[name=card-players][value='12']")
    page.click(*place)
    assert page.call("centre", "[name=card-players]:checked") == place
    rows = [line for line in text.splitlines() if re.match(r" *\d+( to \d+)?  ", line)]
    assert shown(page, ".card tbody").replace("–", "-") == " ".join(" ".join(rows).split())
    assert len(rows) >= 12


@pytest.mark.parametrize(("size", "cards", "sheets"), [(12, 1, 1), (0, 11, 2)])
def test_the_cards_print_with_their_note(visit, size, cards, sheets):
    pypdf = pytest.importorskip("pypdf", reason="pypdf is not installed")
    pick(page := visit(part="card"), card_players=size)
    printed = pypdf.PdfReader(io.BytesIO(page.pdf())).pages
    text = " ".join(" ".join(sheet.extract_text() for sheet in printed).split())
    assert len(printed) == sheets and text.count("This card wins") == cards
    assert "The point is the best cargo" in text


# Small screens


@pytest.mark.parametrize("screen", [(320, 568), (568, 320)], ids=["upright", "sideways"])
def test_nothing_is_covered_or_too_wide_and_names_stay_text(visit, tab, request, screen):
    request.addfinalizer(lambda: tab.resize(360, 640))
    tab.resize(*screen)
    page = visit(EITHER)
    pick(page, players=12, cargo=10, high=6, point=10, leaders=1, after=3)
    for part in "advice", "drill", "card", "play":
        page.call("goTo", part)
        assert not page.call("layoutFaults"), part
    names = ["<img src=x onerror=alert(1)>", "W" * 40]
    start(page, names, 10, faces="65412")
    press(page, "z")
    assert f"or both, {names[0]}?" in shown(page)
    press(page, "c")
    assert not page.call("layoutFaults")
    press(page, "x")
    page.call("tap", "#table .open-rules")
    assert not page.call("layoutFaults")
    page.call("endNight")
    assert f"{names[0]}: 1 mistake" in shown(page, "#result")
    assert not page.call("layoutFaults") and not page.call("() => document.images.length")


# What is saved


@pytest.mark.parametrize("name", SAVED)
def test_what_a_released_page_saved_opens_as_it_was_left(visit, name):
    """The fixture has the storage that 1.2.0's page wrote, and the figures that it then showed."""
    saved = SAVED[name]
    page = visit(saved["settings"])
    page.call("stored => void Object.assign(localStorage, stored)", saved["storage"])
    page.reload()
    page.call("pass")
    for selector, texts in saved["texts"].items():
        assert page.call("texts", selector) == texts, selector
    assert shown(page, saved["screen"])


def test_two_tabs_add_to_one_record_and_play_one_night(visit, written, request):
    start(first := visit(), faces="65466")
    request.addfinalizer((second := first.another()).close)
    second.open(written().as_uri())
    second.call("until", "#status", "Your turn, Ann")
    for answered, page, other in (1, first, second), (2, second, first):
        page.call("goTo", "drill")
        page.call("tap", "#drill-buttons button")
        other.call("goTo", "drill")
        other.call("until", "#drill-right", f"of {answered}")
    for page in first, second:
        page.call("() => { goTo('play'); pass(); draws = [0.9, 0.7, 0.6, 0.9, 0.9] }")
    first.call("() => { tap('#play-buttons button'); pass() }")
    second.call("until", "#status", "another tab")
    second.call("() => { tap('#play-buttons button'); pass() }")
    assert "Keep 12 or roll again, Ann?" in shown(second)


def test_damaged_or_blocked_storage_does_not_stop_it(visit):
    start(page := visit(), faces="65412")
    press(page, "z")
    page.call("() => { goTo('drill'); tap('#drill-buttons button'); goTo('play') }")
    saved = page.call("() => ({...localStorage})")
    wrong = {"night": ("[6,5,4", "[6,5,9"), "setup": ('"Ann"', "7"), "drill": ("}", "")}
    wrong["players"] = ("2", "20")
    damaged = {key: text.replace(*wrong.pop(key.split("-")[-1])) for key, text in saved.items()}
    assert not wrong
    page.call("saved => void Object.assign(localStorage, saved)", damaged)
    page.reload()
    assert "1 person and 3 computers" in shown(page, "#start")

    page.call("() => window.name = 'blocked'")
    page.reload()
    start(page, faces="65412")
    press(page, "z")
    assert "Keep 3 or roll again" in shown(page)
