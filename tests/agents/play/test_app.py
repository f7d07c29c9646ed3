"""The full-screen game, played through Textual's Pilot."""

import asyncio

import numpy as np
import pytest

from scc_agents.play import app as screens
from scc_agents.play.app import PlayApp, ResultScreen
from scc_agents.play.narrator import Kind
from scc_agents.play.setup import Options, interview
from scc_env.dice import Dice


def crews(*cargoes):
    return [face for cargo in cargoes for face in (6, 5, 4, cargo // 2, cargo - cargo // 2)]


def drive(script, dice=(), animate=False, **options):
    questions = interview(Options(**options), np.random.default_rng(0))
    app = PlayApp(questions, Dice(np.random.default_rng(0), dice), animate)

    async def run():
        async with app.run_test(size=(80, 24)) as pilot:
            await pilot.pause()
            await script(pilot)

    asyncio.run(run())
    return app


def shown(pilot):
    return "\n".join(strip.text for strip in pilot.app.screen._compositor.render_strips())


async def sees(pilot, keys, *texts):
    await pilot.press(*keys.split())
    await pilot.pause()
    for text in texts:
        assert text in shown(pilot), shown(pilot)


def test_the_questions_lead_to_a_game():
    async def script(pilot):
        await sees(pilot, "", "How many people want to play?")
        await sees(pilot, "a b c enter", "Sorry", "'abc'")
        await sees(pilot, "space 1 space enter enter", "Name of player 1?")
        await pilot.press(*"[red]Zoë", "enter")
        await sees(pilot, "", "Luck for [red]Zoë")
        await sees(pilot, "enter " * 5, "[red]Zoë to roll", "Bosun", "steady", "luck", "4 chips")

    drive(script)


def test_a_ride_with_a_player_sitting_out_and_one_going_broke():
    async def script(pilot):
        await sees(pilot, "z", "cargo 9", "ship", "captain", "crew", "rolls left: 2", "●")
        await sees(pilot, "c", "Coach: KEEP. Keeping wins", "stays in")
        await sees(pilot, "x enter z x", "Point 9, held by Ann and Bo")
        await sees(pilot, "enter z x", "Ann and Bo tie on 9. The pot rides.")
        await sees(pilot, "enter", "Ann: pay 1 chip to stay in?", "pay in", "sit out")
        await sees(pilot, "y y n", "Cy sits out.", "holds 5 chips", "out")
        await sees(pilot, "z x enter z x", "Bo wins the pot of 5 chips. Ann is broke.")
        await sees(pilot, "enter", "Bo starts", "broke")
        await sees(pilot, "z x enter z x", "Cy is broke.")
        await sees(
            pilot, "enter", "Bo wins with 6 chips.", "Ann: 1 mistake in 2 choices.", "kept 3"
        )
        await pilot.press("q")

    app = drive(script, crews(9, 9, 4, 3, 10, 12, 5), names=["Ann", "Bo", "Cy"], bankroll=2)
    assert (app.narrator.tallies, app.return_code) == ((0, 6, 0), 0)


def test_a_playoff():
    async def script(pilot):
        await sees(pilot, "z x enter", "Ann and Cookie tie on 10. They go to a playoff.")
        await sees(pilot, "enter z x enter", "Cookie wins the pot of 3 chips.")
        await sees(pilot, "enter", "Cookie wins with 12 chips.")

    options = {"opponents": ["steady"] * 2, "ties": "playoff", "pots": 1}
    drive(script, crews(10, 8, 10, 9, 11), names=["Ann"], **options)


def test_a_double_press_throws_no_turn_away():
    async def script(pilot):
        await sees(pilot, "z enter enter space", "Ann: keep 7, or roll again?")
        await sees(pilot, "x x x z z", "Ann scores 7.")
        await sees(pilot, "space space enter x", "Bo to roll.", "rolls left: 3")

    drive(script, crews(7), names=["Ann", "Bo"])


def test_the_animation_changes_no_die(monkeypatch):
    for name in ("FRAME_SECONDS", "READING_SECONDS"):
        monkeypatch.setattr(screens, name, 0.001)

    async def script(pilot):
        while not isinstance(pilot.app.screen, ResultScreen):
            keys = {Kind.ROLL: "z", Kind.CHOOSE: "x", Kind.PAUSE: "enter"}
            key = keys.get(pilot.app.screen.moment.kind)
            await (pilot.press(key) if key else pilot.pause(0.01))

    on, off = (
        drive(script, animate=animate, people=1, opponents=["random"], rounds=2)
        for animate in (True, False)
    )
    assert on.result == off.result and on.narrator.finished
    assert on.dice.throw(5) == off.dice.throw(5)


def test_dice_tumble_until_enter_skips_it(monkeypatch):
    monkeypatch.setattr(screens, "FRAME_SECONDS", 1000)

    async def script(pilot):
        await sees(pilot, "z z x")
        assert "cargo" not in shown(pilot)
        await sees(pilot, "enter", "cargo 7", "rolls left: 2")

    drive(script, crews(7), animate=True, people=2)


@pytest.mark.parametrize(("players", "last"), [(10, "Stoker"), (100, "players 1 to 16 of 100")])
def test_a_large_table_fits_the_screen(players, last):
    async def script(pilot):
        await sees(pilot, "", last, "Z  roll", "X  keep", "Enter  continue", "quit")

    drive(script, people=2, players=players)


@pytest.mark.parametrize(("keys", "code"), [("ctrl+c", 130), ("ctrl+d", 0), ("q q q", 0)])
def test_ways_to_leave(keys, code):
    assert drive(lambda pilot: pilot.press(*keys.split()), people=2).return_code == code


def test_a_wrong_table_ends_the_app_with_its_error():
    app = drive(lambda pilot: pilot.pause(), people=3, players=2)
    assert "--players is 2" in str(app.error)
