"""The full-screen game, played through Textual's Pilot."""

import asyncio
import io
import re

import numpy as np
import pytest
from textual import events

from scc_env.engine.dice import Dice
from scc_play.terminal.interview import PlayFlags, interview
from scc_play.terminal.moments import Kind
from scc_play.terminal.screen import table_screen as table
from scc_play.terminal.screen.app import PlayApp
from scc_play.terminal.screen.pages import ResultScreen
from scc_play.terminal.screen.style import legible


@pytest.fixture(autouse=True)
def quick_eyes(monkeypatch):
    monkeypatch.setattr("scc_play.terminal.screen.base.GLANCE_SECONDS", -1000)
    monkeypatch.setattr("textual.pilot.wait_for_idle", lambda *_: asyncio.sleep(0))


def crews(*cargoes):
    return [face for cargo in cargoes for face in (6, 5, 4, cargo // 2, cargo - cargo // 2)]


def drive(script, dice=(), animate=False, size=(80, 24), **options):
    who = {name: options.pop(name) for name in PlayFlags.__annotations__ if name in options}
    questions = interview(PlayFlags(**who, settings=options), np.random.default_rng(0))
    app = PlayApp(questions, Dice(np.random.default_rng(0), dice), animate)

    async def run():
        async with app.run_test(size=size) as pilot:
            await pilot.pause()
            await script(pilot)

    asyncio.run(run())
    return app


def shown(pilot):
    return "\n".join(strip.text for strip in pilot.app.screen._compositor.render_strips())


async def sees(pilot, keys, *texts):
    for key in keys.split():  # without Pilot.press, which sleeps
        pilot.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await pilot.pause()
    await pilot.pause()
    await pilot.pause()
    for text in texts:
        assert text in shown(pilot), shown(pilot)


def test_the_questions_lead_to_a_game():
    async def script(pilot):
        await sees(pilot, "", "How many people want to play?")
        await sees(pilot, "a tab", "Sorry", "'a'")
        for key in ["enter", "enter", *"[red]Zoë", "enter"]:  # all at once, as when pasted
            pilot.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await sees(pilot, "", "even dice", "a six falls")
        await sees(pilot, "enter", "Luck for [red]Zoë")
        await sees(pilot, "enter " * 5, "the ante?")
        await sees(pilot, "3 tab", "[red]Zoë to roll", "steady", "12 chips", "Luck loads")

    drive(script)


def test_a_ride_a_buy_in_a_quick_finish_and_a_rematch():
    async def script(pilot):
        await sees(pilot, "z", "cargo 9", "ship", "captain", "crew", "rolls left: 2", "●")
        await sees(pilot, "c", "Coach: KEEP. Keeping wins", "times in 100")
        await sees(pilot, "enter", "your call", "Ann: keep 9")
        await sees(pilot, "x z x", "Point 9, held by Ann and Bo")
        await sees(pilot, "z x", "The pot rides.", "Ann: pay 1 chip to stay in?", "sit out")
        await sees(pilot, "y enter n", "Cy sits out.", "holds 5 chips")
        await sees(pilot, "z x z x", "Bo wins the pot of 5 chips. Ann is broke.", "buy 2 chips")
        await sees(pilot, "n", "Bo starts", "broke")
        await sees(pilot, "z x z x n", "Bo wins with 6 chips.", "Ann: 1 mistake in 3", "+4")
        await sees(pilot, "r", "Pot 1 of 5", "Ann to roll")

    app = drive(script, crews(9, 9, 4, 3, 10, 12, 5), names=["Ann", "Bo", "Cy"], bankroll=2)
    assert app.result.results["gain"] == [-2, 4, -2]


def test_a_broke_player_finishes_at_once():
    async def script(pilot):
        await sees(pilot, "f z x", "Ann: buy 1 chip more", "F  finish")
        await sees(pilot, "f", "wins with")
        await sees(pilot, "enter")

    app = drive(script, crews(2, 12, 9), names=["Ann"], computers=2, bankroll=1)
    assert app.return_code == 0


def test_a_playoff():
    async def script(pilot):
        await sees(pilot, "z x", "Ann and Cookie tie on 10. They go to a playoff.")
        await sees(pilot, "enter z x", "Cookie wins the pot of 3 chips.")
        await sees(pilot, "enter", "Cookie wins with 12 chips.")

    options = {"opponents": ["steady"] * 2, "ties": "playoff", "pots": 1}
    drive(script, crews(10, 8, 10, 9, 11), names=["Ann"], **options)


def test_one_die_is_thrown_in_a_race_and_the_help_says_how():
    async def script(pilot):
        await sees(pilot, "z", "race to 20", "Ann: keep 7, roll both, or roll the 1?", "picky")
        await sees(pilot, "h", "someone on 20 or more", "holds the higher die")
        await sees(pilot, "enter l", "Ann holds the 6, throws 5 and has cargo 11")

    drive(script, [6, 5, 4, 1, 6, 5], names=["Ann"], target=20, reroll="either")


def test_a_double_press_throws_no_unseen_cargo_away(monkeypatch):
    async def script(pilot):
        monkeypatch.setattr("scc_play.terminal.screen.base.GLANCE_SECONDS", 1000)
        await sees(pilot, "z z z enter", "Ann: keep 7, or roll again?", "rolls left: 2")
        await sees(pilot, "x x x", "Bo to roll.", "rolls left: 3")
        await sees(pilot, "enter enter", "Bo: keep 5", "rolls left: 2")
        monkeypatch.setattr("scc_play.terminal.screen.base.GLANCE_SECONDS", -1000)
        await sees(pilot, "enter", "rolls left: 1")

    drive(script, crews(7, 5), names=["Ann", "Bo"])


def test_the_animation_changes_no_die(monkeypatch):
    for name, value in ("FRAME_SECONDS", 0.001), ("READING_SECONDS", 0.001), ("FRAMES", 2):
        monkeypatch.setattr(table, name, value)

    async def script(pilot):
        while not isinstance(pilot.app.screen, ResultScreen):
            keys = {Kind.ROLL: "z", Kind.CHOOSE: "x", Kind.PAUSE: "enter"}
            await sees(pilot, keys.get(pilot.app.screen.moment.kind, ""))

    on, off = (
        drive(script, animate=animate, people=1, opponents=["random"], rounds=1)
        for animate in (True, False)
    )
    assert on.result == off.result
    assert on.dice.throw(5) == off.dice.throw(5)


def test_dice_tumble_until_enter_skips_to_the_next_choice(monkeypatch):
    monkeypatch.setattr(table, "FRAME_SECONDS", 1000)

    async def script(pilot):
        await sees(pilot, "z z x")
        assert "cargo" not in shown(pilot)
        await sees(pilot, "enter", "cargo 7", "rolls left: 1", "throws 1 1 1 1 1")

    drive(script, [1] * 5 + crews(7), animate=True, people=2)


@pytest.mark.parametrize(
    ("size", "encoding", "dice"),
    [
        ((100, 30), "utf-8", "▄▄▄▄▄▄▄▄▄"),
        ((60, 20), "ascii", "+-------+ +-------+ +-------+    +-------+ +-------+"),
        ((40, 12), "utf-8", "[6] [5] [4]  (3) (4) cargo 7"),
    ],
)
def test_any_screen_shows_the_dice_the_prompt_and_the_players_row(size, encoding, dice):
    async def script(pilot):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("sys.__stdout__", io.TextIOWrapper(io.BytesIO(), encoding))
            await sees(pilot, "z", dice, "keep 7, or roll again?", "keep", "quit")
            await sees(pilot, "x", " of 100", "Enter")
            lines = legible(shown(pilot)).splitlines()
        assert any(re.match(r" +Ann +(person +)?0 +9 +7 ", line) for line in lines)
        assert {len(line) for line in lines} == {size[0]}

    drive(script, crews(7), size=size, names=["Ann"], players=100, ties="split")


@pytest.mark.parametrize(("keys", "code"), [("ctrl+c", 130), ("ctrl+d", 0), ("q q q", 0)])
def test_ways_to_leave(keys, code):
    assert drive(lambda pilot: sees(pilot, keys), people=2).return_code == code


def test_a_wrong_table_ends_the_app_with_its_error():
    app = drive(lambda pilot: pilot.pause(), people=3, players=2)
    assert "--players is 2" in str(app.error)
