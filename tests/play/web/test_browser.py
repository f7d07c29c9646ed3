"""The page in Chromium, held to the Python game and to the solver."""

import io
import json
import re
from bisect import bisect
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest

from scc_agents import solve
from scc_env import Move, Observation, bots
from scc_env.engine.dice import Dice
from scc_env.game.rules import face_probs
from scc_env.policies.unwrapping import table_of
from scc_play.advice.card_text import card_text
from scc_play.terminal.ending import ending
from scc_play.terminal.modes import MODES, Setup
from scc_play.terminal.moments import Kind, advance
from scc_play.terminal.narrator import Narrator
from scc_play.terminal.players import Player, computers, usual_styles
from scc_play.web.page import LUCKS

EITHER = {"throws": 5, "reroll": "either", "ties": "playoff", "start": "rotate", "bankroll": 3}
SPLIT = {"throws": 2, "ties": "split", "ante": 3, "bankroll": 7}
SHORT = {"throws": 2, "bankroll": 2}
SAVED = json.loads((Path(__file__).parents[2] / "fixtures/format_1/page.json").read_bytes())
OVERFLOWS = "document.documentElement.scrollWidth > 360"


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_page(viewport={"width": 360, "height": 640}, reduced_motion="reduce")
    page.add_init_script(path=Path(__file__).with_name("driver.js"))
    return page


@pytest.fixture
def visit(tab, written):
    """Open a page with nothing saved. It may raise no error, and ask for no other file."""
    faults, addresses = [], set()

    def go(settings=(), part="play"):
        addresses.add(address := written(**dict(settings)).as_uri())
        if not tab.url.startswith(address):  # loading a page takes longer than most tests
            tab.goto(address)
        tab.evaluate("part => afresh(part)", part)
        return tab

    listeners = {
        "pageerror": lambda error: faults.append(error.stack),
        "request": lambda sent: sent.url.split("#")[0] in addresses or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield go
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


def tap(page, *selectors):
    page.evaluate("selectors => selectors.forEach(tap)", selectors)


def start(page, people=("Ann", "Bo"), cast=0, pots=5, faces="", draws=()):
    scripted = [(int(face) - 0.5) / 6 for face in faces.replace(" ", "")]
    given = json.dumps([people, cast, pots, [*scripted, *draws]])
    page.evaluate("given => start(...JSON.parse(given))", given)


def press(page, keys, wait=10_000):
    """Each key, and then so many milliseconds."""
    for key in keys:
        page.keyboard.press(key)
        page.evaluate(f"pass({wait})")


def shown(page, selector="#table"):
    """The text that can be seen in all that match."""
    return " ".join(page.evaluate("selector => seen(selector)", selector).split())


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
            table = {"scores": list(map(scores.get, range(len(players))))}
            rounds.append(table | {"chips": list(game.tallies), "pot": game.scoreboard.night.chips})
    return rounds, game


def test_skipping_and_reloading_change_nothing(visit):
    draws = (np.random.default_rng(5).integers(2**20, size=1000) / 2**20).tolist()
    rounds, _ = python_night(["Ann"], 3, {"pots": 3}, draws, [1] * 50)
    page = visit()
    start(page, ["Ann"], 3, 3, draws=draws)
    assert page.evaluate("moves => playOut(moves, true)", [1] * 50) == rounds
    result = shown(page, "#result")
    tap(page, "#result-buttons button")  # the second half of a double tap
    page.reload()
    assert shown(page, "#result") == result


def test_a_reload_goes_on_with_the_same_dice(visit):
    start(page := visit(), faces="65444 61122 5433")
    press(page, "zxz")
    press(page, "z", wait=0)  # while the dice are still in the air
    page.reload()
    page.evaluate("pass()")
    assert "Rolls left 1 Point 8 Keep 6 or roll again, Bo?" in shown(page)
    assert shown(page, ":focus") == "Roll"


@pytest.mark.parametrize("name", SAVED)
def test_what_a_released_page_saved_opens_as_it_was_left(visit, name):
    """The fixture has the storage that 1.2.0's page wrote, and the figures that it then showed."""
    saved = SAVED[name]
    page = visit(saved["settings"])
    page.evaluate("stored => Object.assign(localStorage, stored)", saved["storage"])
    page.reload()
    page.evaluate("pass()")
    for selector, texts in saved["texts"].items():
        assert page.locator(selector).all_text_contents() == texts, selector
    assert shown(page, saved["screen"])
    page.evaluate("afresh('play')")
    page.reload()  # The drill's record would otherwise stay for the next test.


def test_the_coach_and_the_review_give_the_solvers_figures(visit, make):
    start(page := visit(), faces="65412 65466")
    roll, keep = solve(make(players=2)).q(Observation(3, 2, 3, 0, 0, 0, 1))
    press(page, "zc")
    assert shown(page, "#play-buttons") == f"Roll wins {roll:.1%} Keep 3 wins {keep:.1%}"
    assert "until they tie the point" in shown(page)
    press(page, "xzx")
    tap(page, "#table .open-rules", "#end-night")
    review = shown(page, "#result")
    assert "Bo won the night" in review and "Bo: no mistakes in 1 choice" in review
    assert "Ann: 1 mistake in 1 choice" in review and f"{roll - keep:.1%} of the pot" in review


def test_ending_in_mid_round_gives_the_antes_back(visit):
    start(page := visit(), faces="65412")
    press(page, "zx")
    tap(page, "#table .open-rules", "#end-night")
    assert shown(page, "#standings") == "A Ann 0 10 0 B Bo 0 10 0"


@pytest.mark.parametrize("gap", [50, 300, 550])
def test_no_run_of_taps_throws_away_a_cargo_that_was_not_seen(visit, gap):
    start(page := visit(), faces="61111 5466")
    drum = "gap => { for (let i = 0; i < 5000 / gap; i++) { drummed.click(); pass(gap) } }"
    page.evaluate("window.drummed = document.querySelector('#play-buttons button')")
    page.evaluate(drum, gap)
    assert "Rolls left 1 Point none Keep 12 or roll again, Ann?" in shown(page)


def test_a_double_tap_does_not_press_what_it_uncovers(visit):
    start(page := visit(), faces="65466")
    press(page, "z")
    tap(page, "#table .open-rules", "#rules .big", "#play-buttons button")
    assert "Rolls left 2 Point none Keep 12" in shown(page)
    tap(page, "#end-night")
    page.evaluate("pass()")
    page.mouse.dblclick(*page.evaluate("centre('#result-buttons > :last-child')"))
    assert "Start the night" in shown(page, "#setup")


def test_names_stay_text_and_the_page_stays_in_its_width(visit):
    names = ["<img src=x onerror=alert(1)>", "W" * 40, *"ABCDEF"]
    start(page := visit(), names, faces="65466")
    press(page, "z")
    assert f"roll again, {names[0]}?" in shown(page) and not page.evaluate(OVERFLOWS)
    tap(page, "#end-night")
    assert f"{names[0]}: no choices" in shown(page, "#result")
    assert not page.evaluate(OVERFLOWS) and not page.evaluate("document.images.length")


@pytest.mark.parametrize(
    ("people", "cast", "fault"),
    [(["Ann"], 0, "takes two"), (["A", "B"], 7, "seats 8"), (["Bosun"], 1, "called Bosun")],
)
def test_a_table_that_cannot_be_says_why(visit, people, cast, fault):
    start(page := visit(), people, cast)
    assert fault in shown(page, "#setup")


def test_all_the_cards_print_on_one_sheet(visit):
    pypdf = pytest.importorskip("pypdf", reason="pypdf is not installed")
    tap(page := visit(part="card"), "[name=card-players][value='0']")
    [sheet] = pypdf.PdfReader(io.BytesIO(page.pdf(format="Letter"))).pages  # shorter than A4
    assert sheet.extract_text().count("This card wins") == 7
    tap(page, "[name=card-players][value='4']")


def check_advice(lines, values):
    """`lines` are the moves, best first, each with its chance."""
    moves = [1 if "Keep" in line else 2 if "the" in line else 0 for line in lines]
    assert sorted(moves) == list(range(len(values)))
    assert values[moves[0]] == pytest.approx(max(values), abs=1e-7)
    for move, line in zip(moves, lines, strict=True):
        figure = re.search(r"(\d+(?:\.(\d+))?)%", line)
        within = 0.5 * 10 ** -len(figure[2]) if figure[2] else 0
        assert float(figure[1]) == pytest.approx(100 * values[move], abs=within + 1e-5)


def test_advice_takes_four_taps_and_no_scrolling(visit, make):
    (page := visit()).reload()
    taps = {"cargo": 8, "point": 8, "after": 2}
    for target in "[href='#advice']", *(f"[name={n}][value='{v}']" for n, v in taps.items()):
        assert not shown(page, ".verdicts")
        page.mouse.click(*page.evaluate("selector => centre(selector)", target))
    roll, keep = solve(make()).q(Observation(3, 1, 8, 8, 1, 1, 2))
    assert f"1 roll left Roll Roll {roll:.1%} Keep 8 {keep:.1%}" in shown(page, "#advice-answer")
    assert page.evaluate("scrollY") == 0 and not page.evaluate(OVERFLOWS)


def test_the_drill_keeps_the_mean_loss_between_visits(visit, make):
    page, best, losses = visit(part="drill"), solve(make()), []
    page.once("dialog", lambda question: question.accept())
    tap(page, "#drill-reset")
    for draw in 0.1, 0.35, 0.6, 0.85:
        tap(page, "[name=drill-players][value='3']")
        page.evaluate(f"draws = [{draw}]")
        tap(page, "[name=drill-players][value='4']")
        asked = shown(page, "#drill-tab .quiz")
        assert "wins" not in asked
        patterns = (r"(\d) rolls? left", r"Cargo (\d+)", r"point of (\d+)", r"(\d) players? to")
        left, cargo, point, after = (int((re.findall(p, asked) or [0])[0]) for p in patterns)
        leaders = int((re.findall(r"(\d) players share", asked) or [point > 0])[0])
        values = best.q(Observation(3, left, cargo, point, leaders, 3 - after, after))
        losses.append(max(values) - values[Move.KEEP])
        press(page, "x")
        check_advice(re.findall(r"[RK][^!%]*? wins \S+%", shown(page, "#drill-answer")), values)
    page.reload()
    assert 0 < losses.count(0) < 4
    assert f"{losses.count(0)} of 4 right {np.mean(losses):.2%} mean" in shown(page, "#drill-tab")


def test_damaged_or_blocked_storage_does_not_stop_it(visit):
    start(page := visit(), faces="65412")
    press(page, "z")
    page.evaluate("pass()")
    tap(page, "#drill-buttons button", "#advice-form [name=players][value='5']")
    saved = page.evaluate("({...localStorage})")
    wrong = {"night": ("[6,5,4", "[6,5,9"), "setup": ('"Ann"', "7"), "drill": ("}", "")}
    wrong["players"] = ("5", "50")
    damaged = {key: text.replace(*wrong.pop(key.split("-")[-1])) for key, text in saved.items()}
    assert not wrong
    page.evaluate("saved => Object.assign(localStorage, saved)", damaged)
    page.reload()
    assert "4 at the table" in shown(page, "#start")

    page.evaluate("window.name = 'blocked'")
    page.reload()
    start(page, faces="65412")
    press(page, "z")
    assert "Keep 3 or roll again" in shown(page)
    page.evaluate("window.name = ''")


@pytest.fixture(
    scope="module", params=[{}, EITHER, SPLIT, SHORT], ids=["usual", "either", "split", "short"]
)
def settings(request):
    return request.param


@pytest.fixture
def house(settings):
    return {name: settings[name] for name in ("throws", "reroll", "ties") if name in settings}


def test_the_page_is_under_a_megabyte(written, settings):
    assert written(**settings).stat().st_size < 1_000_000


@pytest.mark.parametrize(
    ("people", "cast"), [(["Ann"], 7), (["Ann", "Bo", "Cy"], 0), (["Ann", "Bo"], 1)]
)
def test_a_night_has_every_score_and_chip_of_the_python_game(visit, settings, people, cast):
    generator = np.random.default_rng(cast)
    draws = (generator.integers(2**20, size=3000) / 2**20).tolist()
    moves = generator.integers(6, size=200).tolist()
    rounds, game = python_night(people, cast, {**settings, "pots": 5}, draws, moves)
    page = visit(settings)
    start(page, people, cast, draws=draws)
    assert page.evaluate("moves => playOut(moves)", moves) == rounds
    results = ending(game).results
    rows = re.findall(r"(\w\w+) (\d+) (\d+) ", shown(page, "#standings"))
    theirs = zip(game.players, results["pots"], results["chips"], strict=True)
    assert sorted(rows) == sorted((each.name, str(won), str(chips)) for each, won, chips in theirs)


def test_advice_is_the_solvers(visit, make, settings, house):
    generator, positions, expected = np.random.default_rng(0), [], []
    for players in 2, 5, 8:
        best = solve(make(players=players, **house))
        rows = best.policy.states.rows()
        rows = rows[(rows[:, 2] > 0) & (rows[:, 5] + 1 + rows[:, 6] == players)]
        for row in generator.choice(rows, 20).tolist():
            _, _, cargo, point, leaders, _, after, *high = row
            taps = {"cargo": cargo} | ({"high": high[0]} if high else {})
            taps |= {"point": point, "after": after}
            positions += [{"point": 0}, taps | {"leaders": leaders or 1, "players": players}]
            lefts = range(house.get("throws", 3) - 1, 0, -1)
            expected.append([best.q([3, left, *row[2:]]) for left in lefts])
    answers = visit(settings, "advice").evaluate("all => adviceFor(all)", positions)[1::2]
    for answer, by_rolls_left in zip(answers, expected, strict=True):
        for lines, values in zip(answer, by_rolls_left, strict=True):
            check_advice(lines, values)


def test_the_card_is_that_of_scc_advise(visit, make, settings, house):
    page, text = visit(settings, "card"), card_text(table_of(make(**house)))
    rows = [line for line in text.splitlines() if re.match(r" *\d+( to \d+)?  ", line)]
    assert shown(page, ".card tbody").replace("–", "-") == " ".join(" ".join(rows).split())
    assert len(rows) >= 4 and not page.evaluate(OVERFLOWS)
